"""Columns that come round again."""

from datetime import datetime, timedelta

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import circmean
from sklearn.metrics import adjusted_rand_score

import catclust as cc

HOURS = cc.Schema(cyclic={"hour": 24})


def shifts(n=150):
    """A night shift that spans midnight, and a day shift."""
    rng = np.random.default_rng(0)
    truth = np.arange(2 * n) % 2
    hours = (12 * truth + rng.normal(0, 0.8, 2 * n)) % 24
    return pd.DataFrame({"hour": hours, "site": "north"}), truth


def test_midnight_is_no_border():
    X = {"hour": [23, 1, 3]}
    assert_allclose(cc.pdist(X, schema=HOURS), [1 / 6, 1 / 3, 1 / 6])
    assert_allclose(cc.pdist(X, "manhattan", schema=HOURS), [2, 4, 2])
    chords = 24 / np.pi * np.sin(np.pi * np.array([2, 4, 2]) / 24)
    assert_allclose(cc.pdist(X, "euclidean", schema=HOURS), chords)
    assert_array_equal(cc.pdist({"hour": [0, 24, 1]}, "matching", schema=HOURS), [0, 1, 1])


@settings(max_examples=15, deadline=None)
@given(seed=st.integers(0, 99), period=st.sampled_from([7, 24, 2 * np.pi]), gaps=st.booleans())
def test_gower_and_its_neighbours_go_the_shorter_way(seed, period, gaps):
    rng = np.random.default_rng(seed)
    X = rng.integers(-30, 30, (300, 2)).astype(float)
    X[rng.random(300) < 0.2 * gaps, 0] = np.nan
    around = np.abs(X[:, None, 0] - X[:, 0]) % period
    arcs = np.minimum(around, period - around) / (period / 2)
    expected = np.nanmean([arcs, np.abs(X[:, None, 1] - X[:, 1]) / np.ptp(X[:, 1])], axis=0)
    schema = cc.Schema(cyclic={0: period})
    assert_allclose(cc.pairwise_distances(X, schema=schema), expected, atol=1e-12)
    found, _ = cc.NearestNeighbors(3, schema=schema).fit(X).kneighbors(X)
    assert_allclose(found, np.sort(expected)[:, :3], atol=1e-12)


@pytest.mark.parametrize(
    "method",
    [
        cc.KMeans,
        cc.KPrototypes,
        cc.LatentClass,
        cc.KMedoids,
        cc.TwoStep,
        cc.AgglomerativeClustering,
    ],
)
def test_methods_join_across_midnight_and_are_saved(method, tmp_path):
    X, truth = shifts()
    model = method(2, schema=HOURS).fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    cc.save(model, tmp_path / "model")
    later = X.assign(hour=X["hour"] + 48)
    assert_array_equal(cc.load(tmp_path / "model").predict(later), model.labels_)


def test_centres_are_circular_means():
    X, _ = shifts()
    for model in cc.KMeans(2, schema=HOURS).fit(X), cc.LatentClass(2, schema=HOURS).fit(X):
        means = [circmean(X["hour"][model.labels_ == c], 24) for c in range(2)]
        assert_allclose(model.cluster_centers_["hour"], means, atol=0.01)
    assert_allclose(model.means_["hour"], means, atol=0.01)
    months = cc.KMeans(1, schema=cc.Schema(cyclic={0: 12})).fit([[11], [12], [1]])
    assert_allclose(np.asarray(months.cluster_centers_, float), [[12]])


def test_arcs_span_midnight(tmp_path):
    X = {"hour": np.linspace(-5, 5, 100) % 24}
    model = cc.KModes(5, schema=HOURS, random_state=0).fit(X)
    assert_array_equal(model.schema_["hour"].counts, [20] * 5)
    cc.save(model, tmp_path / "model")
    labels = cc.load(tmp_path / "model").predict({"hour": [23.9, 0.1, 24.1, 4]})
    assert labels[0] == labels[1] == labels[2] != labels[3]


@pytest.mark.parametrize("method", [cc.KMeans, cc.KModes])
def test_parts_learn_what_the_whole_does(method):
    X, _ = shifts()
    whole = method(2, schema=HOURS).fit(X).schema_["hour"]
    parted = method(2, schema=HOURS).fit(dd.from_pandas(X, npartitions=3)).schema_["hour"]
    streamed = method(2, schema=HOURS).partial_fit(X[:100]).partial_fit(X[100:]).schema_["hour"]
    assert parted.levels == whole.levels
    for column in parted, streamed:
        assert (column.kind, column.counts.sum()) == (whole.kind, len(X))
        assert_allclose(column.spread, whole.spread)


def test_times_take_a_duration():
    X = {"at": [datetime(2024, 1, day, hour) for day, hour in [(1, 23), (5, 1), (9, 3)]]}
    daily = cc.Schema(cyclic={"at": timedelta(days=1)})
    assert_allclose(cc.pdist(X, schema=daily), [1 / 6, 1 / 3, 1 / 6])
    with pytest.raises(ValueError, match="period must be a duration"):
        cc.pdist(X, schema=cc.Schema(cyclic={"at": 24}))


@pytest.mark.parametrize(
    "cyclic", [["hour"], {"hour": 0}, {"hour": -1}, {"hour": np.inf}, {0: "24"}]
)
def test_a_period_is_a_positive_size(cyclic):
    with pytest.raises((TypeError, ValueError), match="period"):
        cc.Schema(cyclic=cyclic)
