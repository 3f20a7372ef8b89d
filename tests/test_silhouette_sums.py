"""Silhouettes that are summed by column must be those of the full matrix of distances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import catclust as cc
from tests.support import tied_frame

N_ROWS = 1500  # enough to repay summing


def mixed(missing=0.0, n_levels=3):
    X = tied_frame(0, N_ROWS, 3, 2, missing, n_levels)
    return X.assign(x=np.random.default_rng(1).normal(size=N_ROWS))


def common_gaps():
    X = mixed(missing=0.01)
    X.loc[::2, "c0"] = None
    X.loc[::3, "x"] = np.nan
    return X


CASES = {
    "gower": (mixed(), "gower", None),
    "manhattan": (mixed(), "manhattan", None),
    "far from zero": (mixed().eval("x = x + 1e12"), "manhattan", None),
    "weights": (mixed(), "gower", cc.Schema(weights={"c0": 0.3, "c1": 0, "x": 7})),
    "many levels": (mixed(n_levels=300), "gower", None),
    "gaps": (common_gaps(), "gower", cc.Schema(weights={"c0": 2.5})),
    "gaps, scaled up": (common_gaps(), "manhattan", None),
    "absences": (
        mixed().assign(flag=np.arange(N_ROWS) % 3 == 0),
        "gower",
        cc.Schema(asymmetric=["flag"]),
    ),
    "cycles": (mixed().eval("x = x * 9"), "gower", cc.Schema(cyclic={"x": 24})),
    "unseen levels": (mixed(n_levels=4), "gower", cc.encode(mixed()).schema),
    "copies": (mixed().iloc[np.arange(N_ROWS) % 600], "gower", None),
}


def from_matrix(matrix, labels, weights):
    members = (labels[:, None] == np.arange(labels.max() + 1)) * weights[:, None]
    sums, sizes, rows = matrix @ members, members.sum(axis=0), np.arange(len(labels))
    own = sums[rows, labels] / (sizes[labels] - np.minimum(weights, 1))
    sums[rows, labels] = np.inf
    nearest = (sums / sizes).min(axis=1)
    return np.where(labels < 0, np.nan, (nearest - own) / np.maximum(nearest, own))


@pytest.mark.parametrize(("X", "metric", "schema"), CASES.values(), ids=CASES)
def test_against_the_matrix(X, metric, schema):
    frozen = cc.encode(X, schema=schema).schema  # or the weights would change the scales
    rng, settings = np.random.default_rng(2), {"metric": metric, "schema": frozen}
    matrix = cc.pairwise_distances(X, **settings)
    for n_clusters, weights in [(3, np.ones(N_ROWS)), (19, rng.integers(1, 9, N_ROWS) / 4)]:
        labels = rng.integers(-1, n_clusters, N_ROWS)[X.index]
        found = cc.metrics.silhouette_samples(X, labels, **settings, sample_weight=weights)
        assert_allclose(found, from_matrix(matrix, labels, weights), rtol=0, atol=1e-12)


def test_copies_in_different_clusters():
    X, labels = CASES["copies"][0], np.arange(N_ROWS) % 7
    expected = from_matrix(cc.pairwise_distances(X), labels, np.ones(N_ROWS))
    assert_allclose(cc.metrics.silhouette_samples(X, labels), expected, rtol=0, atol=1e-12)


def test_rows_with_no_column_in_common():
    X, labels = mixed()[["c0", "x"]].copy(), np.arange(N_ROWS) % 4
    X.loc[:99, "c0"], X.loc[100:199, "x"] = None, np.nan
    with pytest.warns(UserWarning, match="in common"):
        expected = from_matrix(cc.pairwise_distances(X), labels, np.ones(N_ROWS))
    with pytest.warns(UserWarning, match="in common"):
        assert_allclose(cc.metrics.silhouette_samples(X, labels), expected, rtol=0, atol=1e-12)


def test_threads_change_nothing():
    X, labels, found = tied_frame(0, 20_000, 3, 3, 0.02), np.arange(20_000) % 5, []
    X["x"] = np.random.default_rng(0).normal(size=len(X))
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            found.append(cc.metrics.silhouette_samples(X, labels))
    assert_array_equal(*found)
