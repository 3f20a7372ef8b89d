"""What is peculiar to one container does not change what a table means."""

from collections import namedtuple
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from tests.support import ESTIMATORS, make, tied_frame

Point, Turned = namedtuple("Point", "x y"), namedtuple("Turned", "y x")
RECORDS = [{"a": "u", "b": 1.0}, {"a": "v", "b": 9.0}, {"a": "v", "b": 8.0}]


def test_named_tuples_are_matched_by_name():
    model = cc.KMeans(2, random_state=0).fit([Point(0.5, 9), Point(9, 0.5)])
    first, second = model.labels_
    assert model.predict([Turned(y=9, x=0.5)]) == [first]
    assert model.predict([Turned(y=0.5, x=9), Point(9, 0.5)]).tolist() == [second, second]


def test_tuples_with_renamed_fields_are_matched_by_position():
    frame = pd.DataFrame({"unit price": [1.5, 9], "n": [2.5, 7]})
    model = cc.KMeans(2, random_state=0).fit(frame)
    assert_array_equal(model.predict(list(frame.itertuples(index=False))), model.labels_)


def test_an_omitted_key_is_a_gap_alone_and_in_a_batch():
    model = cc.KPrototypes(2, random_state=0).fit(RECORDS)
    expected = model.transform([{"a": "u", "b": None}])
    assert_array_equal(model.transform([{"a": "u"}]), expected)
    assert_array_equal(model.transform([{"a": "u"}, RECORDS[1]])[:1], expected)
    assert model.predict([{}]) == [-1]
    assert model.predict([RECORDS[0] | {"id": 7}]) == model.labels_[0]
    assert model.partial_fit([{"a": "u"}, {"a": "v"}], sample_weight=[1, 0]).labels_.size == 2


@pytest.mark.parametrize("others", [[], RECORDS])
def test_an_unknown_key_beside_an_absent_one_gets_a_message(others):
    model = cc.KPrototypes(2, random_state=0).fit(RECORDS)
    with pytest.warns(cc.DataWarning, match=r"lacks \['b'\].*\['B'\]"):
        model.predict([*others, {"a": "u", "B": 1.0}])
    with pytest.raises(ValueError, match="lacks columns"):
        model.predict([{"z": 1}])


def test_a_named_pandas_index_is_passed_over_unless_the_fit_used_it(tmp_path):
    frame = pd.DataFrame(RECORDS, pd.Index([7, 3, 40], name="customer"))
    frame.to_parquet(tmp_path / "t.parquet")
    for table in pa.Table.from_pandas(frame), pq.read_table(tmp_path / "t.parquet"):
        assert cc.encode(table).schema.names == ("a", "b")
        model = cc.KPrototypes(2, random_state=0).fit(frame.reset_index())
        assert_array_equal(model.predict(table), model.labels_)


def ordered_chunks(*orders):
    chunks = [pa.DictionaryArray.from_arrays([0, 1], list(order), ordered=True) for order in orders]
    return pa.table({"size": pa.chunked_array(chunks)})


def test_the_orders_of_chunks_are_merged():
    table = ordered_chunks(["low", "high"], ["low", "mid", "high"])
    for X in table, table.to_reader():
        assert cc.encode(X).schema[0].levels == ("low", "mid", "high")
    with pytest.raises(ValueError, match=r"'size'.*different orders"):
        cc.encode(ordered_chunks("ab", "ba"))
    with pytest.warns(cc.DataWarning, match=r"'size' says which of \('b', 'c'\)"):
        cc.encode(ordered_chunks("ab", "ac"))


def test_series_are_aligned_as_pandas_does():
    for index in [1, 0], [1, 2]:
        columns = {"a": pd.Series(["u", "v"], [0, 1]), "b": pd.Series([1.5, 4], index)}
        assert cc.encode(columns).to_frame().equals(cc.encode(pd.DataFrame(columns)).to_frame())


@pytest.mark.parametrize(
    "call",
    [
        lambda masked: cc.KPrototypes(2).fit(RECORDS, sample_weight=masked),
        lambda masked: cc.describe(RECORDS, masked),
        lambda masked: cc.metrics.accuracy(masked, [0, 1, 1]),
        lambda masked: cc.ECCASClassifier().fit(RECORDS, masked),
    ],
)
def test_masked_weights_and_labels_are_refused(call):
    with pytest.raises(ValueError, match=r"Row 1 of \w+ is masked"):
        call(np.ma.array([1, 2, 1], mask=[0, 1, 0]))


@pytest.mark.parametrize(
    "column",
    [
        pd.cut([1, 5, 9, 9], [0, 3, 6, 10]),
        pd.Categorical(np.array([2**63 + 1, 2**63 + 2, 5, 5], np.uint64)),
        pd.Categorical(np.array([2**63 + 1, 2**63 + 2, 5, 5], np.uint64), ordered=True),
    ],
)
def test_unusual_levels_pass_through_arrow_and_back(column):
    frame = pd.DataFrame({"c": column})
    table = pa.Table.from_pandas(frame)
    assert cc.encode(table).schema[0].levels == cc.encode(frame).schema[0].levels
    model = cc.KModes(3, random_state=0).fit(table)
    assert_array_equal(model.predict(model.cluster_centers_), [0, 1, 2])


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_codes_over_2_to_the_63(container):
    X = container({"c": np.array([2**63 + 1, 2**63 + 2, 5, 5], np.uint64)})
    model = cc.KModes(3, random_state=0, schema=cc.Schema(nominal="all")).fit(X)
    assert_array_equal(model.predict(model.cluster_centers_), [0, 1, 2])


def test_sparse_half_floats():
    frame = pd.DataFrame({"x": pd.arrays.SparseArray(np.array([0, 1, 3], np.float16))})
    assert_allclose(cc.pdist(frame), [1 / 3, 1, 2 / 3])


@pytest.mark.parametrize("scale", [2, 7, 18])
def test_decimals_are_read_in_bulk_as_their_nearest_floats(scale):
    decimals = [Decimal(int(n)) / 100 for n in np.random.default_rng(0).integers(10**6, size=300)]
    table = pa.table({"x": pa.array([*decimals, None], pa.decimal128(30, scale))})
    for X in table, pl.from_arrow(table):
        (cells,) = cc.encode(X).cells
        assert cells.exact is None
        assert_array_equal(cells.values, [*map(float, decimals), np.nan])


@pytest.mark.parametrize("method", [m for m in ESTIMATORS if hasattr(m, "predict")])
@pytest.mark.filterwarnings("ignore:CACTUS found no cluster")
def test_no_rows_give_an_empty_result(method):
    frame = tied_frame(0, 40)
    model = make(method, n_init=1, n_epochs=2, max_iter=3, shape=(2, 2)).fit(frame, frame["c0"])
    for name in "predict", "predict_proba", "transform":
        if call := getattr(model, name, None):
            one = call(frame[:1])
            for X in frame[:0], [], np.empty((0, 6)), pl.from_pandas(frame).lazy().head(0):
                assert (call(X).shape, call(X).dtype) == (one[:0].shape, one.dtype)


def test_text_classes_from_dask_are_written_to_parquet(tmp_path):
    X = tied_frame(0, 60)
    model = cc.ECCASClassifier(random_state=0).fit(X, X["c0"].tolist())
    frame = dd.from_pandas(X, npartitions=2)
    frame.assign(c=model.predict(frame)).to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path)["c"].tolist() == model.predict(X).tolist()
