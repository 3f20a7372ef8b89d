"""Queries and streams give what the same rows give in memory, and are read only once."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import catclust as cc
from catclust._table.read import lazy
from tests.support import ESTIMATORS, make, tied_frame

FRAME = tied_frame(0, 90, missing=0.1)
FRAME.iloc[70] = np.nan  # a fit leaves it out, and then returns to label it
TABLE = pa.Table.from_pandas(FRAME)


class Stream:
    """Has nothing but the protocol, and can be read once."""

    def __init__(self, table=TABLE):
        self.reader = table.to_reader(7)

    def __arrow_c_stream__(self, requested_schema=None):
        return vars(self).pop("reader").__arrow_c_stream__(requested_schema)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(lazy, "BATCH_ROWS", 32)


@pytest.mark.parametrize("method", [m for m in ESTIMATORS if hasattr(m, "predict")])
@pytest.mark.filterwarnings("ignore:CACTUS found no cluster")
def test_every_estimator_fits_and_scores_a_stream(method):
    y = np.arange(len(TABLE)) % 2
    ours, theirs = (
        make(method, n_init=1, n_epochs=2, max_iter=3, shape=(2, 2)).fit(X, y)
        for X in (Stream(), TABLE)
    )
    assert_array_equal(getattr(ours, "labels_", 0), getattr(theirs, "labels_", 0))
    for name in "predict", "predict_proba", "transform":
        if hasattr(ours, name):
            assert_array_equal(getattr(ours, name)(Stream()), getattr(theirs, name)(TABLE))
    if hasattr(ours, "partial_fit"):
        ours.partial_fit(Stream(), y), theirs.partial_fit(TABLE, y)
        assert_array_equal(ours.predict(TABLE), theirs.predict(TABLE))


def two_clusters():
    return cc.KPrototypes(2, n_init=1, random_state=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda X: cc.cdist(X, TABLE, schema=cc.Schema(missing="level")),
        lambda X: two_clusters().fit_transform(X),
        lambda X: cc.KMedoids(2, random_state=0).fit_transform(X),
        lambda X: two_clusters().fit(X, must_link=[(0, 1)]).labels_,
        lambda X: two_clusters().fit(TABLE).score(X),
        lambda X: cc.NearestNeighbors().fit(X).kneighbors()[1],
        lambda X: cc.metrics.silhouette_score(X, np.arange(90) % 2),
        lambda X: str(cc.describe(X, np.arange(90) % 2, outcomes=["x0"])),
        lambda X: str(cc.describe(X, two_clusters().fit(TABLE), schema=cc.Schema())),
        lambda X: cc.segment(X, 2, outcomes=["x0"], random_state=0).labels_,
    ],
)
def test_functions_read_a_stream_once(call):
    assert_array_equal(call(Stream()), call(TABLE))


@pytest.mark.parametrize("query", [pl.from_arrow(TABLE).lazy(), duckdb.from_arrow(TABLE)])
def test_a_query_can_be_fitted_and_then_scored(query):
    model = two_clusters().fit(query)
    assert_array_equal(model.labels_, two_clusters().fit(TABLE).labels_)
    assert_array_equal(model.predict(query), model.labels_)
    assert model.cluster_centers_.shape == (2, 6)


def test_codes_widen_as_levels_arrive_and_unused_columns_may_hold_anything():
    names = [f"v{i % 300}" for i in range(900)]
    table = pa.table({"name": names, "blob": [{"a": 1}] * 900})
    encoded = cc.encode(Stream(table), cc.Schema(ignore=["blob"]))
    assert np.asarray(encoded)[:, 0].tolist() == names


def test_an_error_counts_rows_from_the_start_of_the_stream():
    model = cc.KMeans(1).fit({"x": [0.5, 1]})
    with pytest.raises(ValueError, match="Row 80 of column 'x'"):
        model.predict(Stream(pa.table({"x": [0.5] * 80 + [np.inf]})))


def test_a_fit_needs_rows():
    with pytest.raises(ValueError, match="no rows"):
        two_clusters().fit(Stream(TABLE.slice(0, 0)))


@pytest.mark.parametrize("transformer", [cc.FAMD(), cc.NearestNeighbors(2)], ids=repr)
def test_fit_transform_reads_a_stream_once(transformer):
    table = pa.table({"pet": list("aabbcc"), "age": [1.5, 2, 3, 5, 8, 13]})
    expected = transformer.fit_transform(table)
    assert abs(transformer.fit_transform(table.to_reader()) - expected).max() < 1e-12
