"""Searches that rule out rows by their mismatches must find just what the full matrix holds."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

import catclust as cc
from tests.support import tied_frame

N_ROWS = 1100  # three strips


def near_copies(n_nominal, n_numeric=0, missing=0.0, n_levels=3):
    """Rows that differ in a few cells from one of 60, so that tight bounds still find some."""
    rng, shape = np.random.default_rng(0), (N_ROWS, n_nominal, n_numeric, missing, n_levels)
    X = tied_frame(1, *shape).iloc[rng.integers(60, size=N_ROWS)].reset_index(drop=True)
    return X.mask(rng.random(X.shape) < 0.1, tied_frame(2, *shape))


CASES = {
    "plain": (near_copies(11), "matching", None),
    "gaps": (near_copies(11, missing=0.2), "gower", None),
    "items": (near_copies(11, missing=0.1), "jaccard", None),
    "dice": (near_copies(16), "dice", None),
    "numbers": (near_copies(6, 3, missing=0.1), "gower", None),
    "squares": (near_copies(6, 2), "euclidean", None),
    "weights": (near_copies(9, 1), "gower", cc.Schema(weights={"c0": 0.3, "c1": 0, "c2": 7})),
    "shared bins": (near_copies(5, n_levels=400), "matching", None),
    "long counters": (near_copies(140), "matching", None),
    "absences": (
        near_copies(7).assign(flag=np.arange(N_ROWS) % 3 == 0),
        "gower",
        cc.Schema(asymmetric=["flag"]),
    ),
    "unseen levels": (near_copies(8), "matching", cc.encode(tied_frame(0, 9, 8, 0, 0, 2)).schema),
}


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES)
def case(request):
    X, metric, schema = request.param
    settings = {"metric": metric, "schema": schema}
    return X, settings, cc.NearestNeighbors(**settings).fit(X)


def test_nearest_rows(isa, case):
    X, settings, model = case
    matrix = cc.pairwise_distances(X, metric=settings["metric"], schema=model.schema_)
    np.fill_diagonal(matrix, np.inf)
    distances, rows = model.kneighbors(n_neighbors=6)
    assert_array_equal(rows, np.argsort(matrix, kind="stable")[:, :6])
    assert_array_equal(distances, np.take_along_axis(matrix, rows, axis=1))


@pytest.mark.parametrize("share", [0.005, 0.3])
def test_core_rows(isa, case, share):
    X, settings, model = case
    matrix = cc.pairwise_distances(X, metric=settings["metric"], schema=model.schema_)
    eps = np.quantile(matrix[matrix > 0], share, method="lower")
    counts = (matrix <= eps).sum(axis=1)
    least = int(np.median(counts))
    found = cc.DBSCAN(eps, min_samples=least, **settings).fit(X)
    assert_array_equal(found.core_sample_indices_, np.flatnonzero(counts >= least))


@pytest.mark.parametrize("n_rows", [300, N_ROWS])  # in one strip, edges are collected at once
def test_spanning_tree(isa, case, n_rows):
    X, settings = case[0][:n_rows], case[1]
    expected = linkage(squareform(cc.pairwise_distances(X, **settings)), "single")
    assert_array_equal(cophenet(cc.linkage(X, "single", **settings)), cophenet(expected))
