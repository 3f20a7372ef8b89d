import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import catclust as cc
from tests.support import partition, tied_frames

each_method = pytest.mark.parametrize(
    "method", [cc.KMeans, cc.KModes, cc.KPrototypes, cc.KHistograms]
)


def feed(model, frame, size):
    for first in range(0, len(frame), size):
        model.partial_fit(frame[first : first + size])
    return model


@each_method
@given(frame=tied_frames())
def test_one_cluster_fed_in_batches_is_the_fit_of_all_rows(method, frame):
    frame = frame.sort_values("c0")  # so that levels come late
    frame["late number"] = np.r_[np.full(30, np.nan), np.arange(len(frame) - 30) % 7 / 2]
    frame["late text"] = [None] * 30 + ["p", "q", "q"] * 3 + [None] * (len(frame) - 39)
    frame["order"] = pd.Categorical(frame["c0"], ["v2", "v0", "v1"], ordered=True)
    whole, streamed = method(1).fit(frame), feed(method(1), frame, 17)
    for ours, theirs in zip(streamed.schema_.columns, whole.schema_.columns, strict=True):
        assert (ours.kind, ours.levels) == (theirs.kind, theirs.levels)
        assert_array_equal(ours.counts, theirs.counts)
        assert_allclose([ours.mean, ours.std], [theirs.mean, theirs.std], atol=1e-12)
    assert_allclose(streamed.transform(frame), whole.transform(frame), atol=1e-7)


@each_method
def test_batches_recover_planted_clusters(method):
    X, y = cc.datasets.make_clusters(
        3000, 4, n_nominal=15, n_numeric=2, missing=0.05, random_state=0, frame="pandas"
    )
    model = feed(method(4, random_state=0), X, 200)
    assert cc.metrics.accuracy(y, model.predict(X)) > 0.99
    assert_array_equal(model.labels_, model.predict(X[-200:]))


@each_method
def test_clusters_that_the_first_batch_lacked_are_added(method):
    X = pd.DataFrame({"c": np.repeat(list("abc"), 5), "x": np.repeat([0.1, 0.7, 2.0], 5)})
    with pytest.warns(ConvergenceWarning):
        model = feed(method(3), X, 5)
    assert partition(model.predict(X)) == partition(X["c"].factorize()[0])


def test_a_bad_batch_changes_nothing_and_an_empty_one_teaches_nothing():
    model = cc.KPrototypes(1).partial_fit({"c": ["a"], "x": [1.0]})
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="infinite"):
        model.partial_fit({"c": ["b"], "x": [np.inf]})
    assert pickle.dumps(model) == before
    assert model.partial_fit({"c": [None], "x": [None]}).labels_.tolist() == [-1]
    assert model.cluster_centers_ == {"c": ["a"], "x": [1.0]}


@pytest.mark.parametrize("missing", ["skip", "level"])
@pytest.mark.parametrize("method", [cc.KModes, cc.KPrototypes])
def test_a_column_that_gets_its_first_numbers_late_has_the_kind_of_a_whole_fit(method, missing):
    rows = [["a", None]] * 60 + [["a", age] for age in range(30)] * 2
    model = method(1, schema=cc.Schema(missing=missing))
    expected = model.fit(rows).schema_[1]
    found = model.fit(rows[:60]).partial_fit(rows[60:]).schema_[1]
    assert (found.kind, found.reason) == (expected.kind, expected.reason)
    assert found.kind != "nominal"


@pytest.mark.parametrize("missing", ["skip", "level"])
def test_a_grown_column_finds_levels_as_a_fresh_one_does(missing):
    batches = [["a", 7], ["7", 0.1, "b"], [None, 8, "a"], ["c", float(np.float32(0.3))]]
    probes = [None, "z", "8", 7.0, 0.3, float(np.float32(0.1)), *"abc"]
    model = cc.KModes(1, schema=cc.Schema(nominal="all", missing=missing))
    for batch in batches:
        before = getattr(model, "schema_", None)
        expected = before and before[0].codes(probes)
        column = model.partial_fit({"c": batch}).schema_[0]
        assert column.codes(probes) == pickle.loads(pickle.dumps(column)).codes(probes)
        assert expected == (before and before[0].codes(probes))
