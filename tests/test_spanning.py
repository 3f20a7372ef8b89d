"""Every route to the minimum spanning tree gives the same edges, ties included."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import DisjointSet
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._native.neighbours import Search
from catclust._native.trees import spanning_tree
from tests.support import tied_frame
from tests.test_index import sources


def kruskal(matrix):
    lower, higher = np.triu_indices(len(matrix), 1)
    order, forest = (
        np.argsort(matrix[lower, higher], kind="stable"),
        DisjointSet(range(len(matrix))),
    )
    pairs = zip(lower[order].tolist(), higher[order].tolist(), strict=True)
    ends = np.array([pair for pair in pairs if forest.merge(*pair)])
    return ends, matrix[tuple(ends.T)]


def source_of(X, metric="gower"):
    return cc.NearestNeighbors(metric=metric).fit(X)._model_.source()


def assert_same_tree(found, expected):
    assert_array_equal(found[0], expected[0])
    assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("n_numeric", [0, 2])
@pytest.mark.parametrize("n_rows", [5, 300])
@pytest.mark.parametrize("k", [0, 4])
def test_against_kruskal(n_numeric, n_rows, k):
    X = tied_frame(0, n_rows, 6, n_numeric, missing=0.03)
    matrix = cc.pairwise_distances(X)
    cores = np.sort(matrix)[:, k].copy()
    expected = kruskal(np.maximum(matrix, np.maximum.outer(cores, cores)))
    for route in ("scan", "tree"):
        assert_same_tree(spanning_tree(source_of(X), cores if k else None, route=route), expected)


@pytest.mark.parametrize("k", [0, 4])
def test_tied_counts_against_kruskal(k):
    X = np.random.default_rng(0).choice(list("abc"), size=(600, 7))
    matrix = cc.pairwise_distances(X, metric="matching")
    cores = np.sort(matrix)[:, k].copy()
    found = spanning_tree(source_of(X, "matching"), cores if k else None, route="scan")
    assert_same_tree(found, kruskal(np.maximum(matrix, np.maximum.outer(cores, cores))))


def test_a_negative_zero_is_a_distance():
    assert_array_equal(cc.linkage(np.array([-0.0, 1, 3]), "average")[:, 2], [0, 2])


@settings(max_examples=40)
@given(sources(), st.sampled_from([1, 5, 40]), st.booleans(), st.sampled_from([1, 2, 3]))
def test_the_index_matches_the_scan(both, k, skip_self, n_threads):
    source = both[0]
    distances, rows = (
        found.reshape(-1, k + 1) for found in Search(source, skip_self=skip_self).find(k + 1)
    )
    near = distances < np.median(distances)
    lists = [(), (rows, distances), (np.where(near, rows, -1), np.where(near, distances, np.inf))]
    for cores in (None, distances[:, k - 1].copy()):
        expected = spanning_tree(source, cores, route="scan")
        with threadpool_limits(n_threads, "openmp"):
            for listed in lists:
                assert_same_tree(spanning_tree(source, cores, *listed, route="tree"), expected)


def test_single_linkage_of_many_rows_takes_the_edges_of_the_scan():
    rng = np.random.default_rng(0)
    X = rng.integers(90, size=(20_000, 2)) + 200.0 * rng.integers(3, size=(20_000, 2))
    ends, lengths = spanning_tree(source_of(X, "manhattan"), route="scan")
    tree = cc.linkage(X, "single", "manhattan")
    assert_array_equal(tree[:, 2], lengths)
    forest = DisjointSet(range(len(X)))
    for (a, b), size in zip(ends.tolist(), tree[:, 3], strict=True):
        forest.merge(a, b)
        assert forest.subset_size(a) == size


def test_bad_cores_and_neighbours_are_refused():
    source, rows = source_of(np.arange(8.0).reshape(4, 2)), np.full((4, 1), 4)
    with pytest.raises(ValueError, match="distance to each"):
        spanning_tree(source, None, rows, np.ones((3, 1)))
    for arguments in [(np.full(4, np.nan),), (-np.ones(4),), (None, rows, np.ones((4, 1)))]:
        with pytest.raises(ValueError, match=r"(?i)invalid"):
            spanning_tree(source, *arguments)
