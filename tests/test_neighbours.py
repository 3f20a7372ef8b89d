from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KNeighborsClassifier

import catclust as cc
from catclust import _machine
from catclust._distance.metric import Metric
from catclust._model.exemplars import Exemplars
from tests.support import interrupted, tied_frame, tied_frames

metrics = st.sampled_from(["gower", "matching", "jaccard", "euclidean", "lin"])


def matrix_without_diagonal(X, metric="gower", schema=None):
    matrix = cc.pairwise_distances(X, metric=metric, schema=schema)
    np.fill_diagonal(matrix, np.inf)
    return matrix


def assert_nearest(found, matrix):
    distances, rows = found
    assert_array_equal(rows, np.argsort(matrix, kind="stable")[:, : rows.shape[1]])
    assert_array_equal(distances, np.sort(matrix)[:, : rows.shape[1]])


@given(tied_frames(), metrics, st.sampled_from([1, 7, 39]))
def test_k_nearest_is_a_stable_sort_of_the_matrix(isa, X, metric, k):
    model = cc.NearestNeighbors(k, metric=metric).fit(X)
    assert_nearest(model.kneighbors(), matrix_without_diagonal(X, metric))
    assert_nearest(model.kneighbors(X[:9]), cc.cdist(X[:9], X, metric, schema=model.schema_))


@given(tied_frames(), metrics, st.sampled_from([0, 0.02, 0.9]))
def test_a_radius_takes_the_rows_up_to_and_at_it(isa, X, metric, share):
    matrix = matrix_without_diagonal(X, metric)
    radius = np.quantile(matrix, share, method="lower")
    distances, rows = cc.NearestNeighbors(metric=metric).fit(X).radius_neighbors(radius=radius)
    counts = (matrix <= radius).sum(axis=1)
    inside = np.arange(len(X)) < counts[:, None]
    assert_array_equal(list(map(len, rows)), counts)
    assert_array_equal(np.concatenate(rows), np.argsort(matrix, kind="stable")[inside])
    assert_array_equal(np.concatenate(distances), np.sort(matrix)[inside])


def test_precomputed_distances_give_the_same_neighbours():
    X = tied_frame(0)
    square = cc.pairwise_distances(X)
    for given_as in (square.copy(), cc.pdist(X)):
        model = cc.NearestNeighbors(metric="precomputed").fit(given_as)
        given_as[:] = 0
        assert_nearest(model.kneighbors(), matrix_without_diagonal(X))
        assert_nearest(model.kneighbors(square[:5]), square[:5])


def test_ranges_are_frozen():
    model = cc.NearestNeighbors(2).fit([[0, 0], [10, 10]])
    for queries in ([[8, 3]], [[8, 3], [100, 3]]):
        assert_allclose(model.kneighbors(queries)[0][0], [0.45, 0.55])


def test_an_empty_row_has_no_neighbours_and_is_nobodys():
    X = [[None, None], [10, "a"], [20, "a"], [50, "b"]]
    model = cc.NearestNeighbors(2, radius=1).fit(X)
    assert_array_equal(model.kneighbors()[1], [[-1, -1], [2, 3], [1, 3], [2, 1]])
    assert_array_equal(model.kneighbors(X[:1]), [[[np.inf] * 2], [[-1] * 2]])
    assert_array_equal(model.radius_neighbors_graph(X).toarray(), np.pad(np.ones((3, 3)), (1, 0)))


def test_rows_with_no_column_in_common_are_named():
    X = pd.DataFrame({"a": [None, "x", "y", None], "b": [None, "u", "v", "v"]})
    with pytest.warns(cc.DataWarning, match="Rows 1 and 3"):
        cc.NearestNeighbors(1).fit(X).kneighbors(X.assign(b=None))


def test_scikit_learn_takes_the_graphs_as_precomputed():
    X, y = tied_frame(0, 400, 5, 0), np.arange(400) % 3
    model, matrix = cc.NearestNeighbors().fit(X), cc.pairwise_distances(X)
    dbscan = DBSCAN(0.1, min_samples=3, metric="precomputed")
    graph = model.radius_neighbors_graph(X, 0.25, mode="distance")
    assert_array_equal(dbscan.fit_predict(graph), dbscan.fit_predict(matrix))
    graph = model.kneighbors_graph(X, 5, mode="distance")
    found = KNeighborsClassifier(4, metric="precomputed").fit(graph, y).kneighbors(graph)
    assert_nearest(found, matrix)


def test_a_symmetric_graph_keeps_distances_of_zero():
    X = tied_frame(0, 200, 5, 0)
    model = cc.NearestNeighbors(3).fit(X)
    graph = model.kneighbors_graph(mode="distance", symmetric=True).tocoo()
    joined = model.kneighbors_graph().toarray() > 0
    assert set(zip(*graph.coords, strict=True)) == set(map(tuple, np.argwhere(joined | joined.T)))
    assert_array_equal(graph.data, cc.pairwise_distances(X)[graph.coords])
    assert graph.data.min() == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.kneighbors(n_neighbors=3), "only 2 rows"),
        (lambda model: model.kneighbors(n_neighbors=0), "n_neighbors must"),
        (lambda model: model.radius_neighbors(), "Give a radius"),
        (lambda model: model.radius_neighbors(radius=-1), "radius must"),
        (lambda model: model.kneighbors_graph(mode="weights"), "mode must"),
        (lambda model: model.kneighbors_graph([[1]], symmetric=True), "leave X out"),
    ],
)
def test_bad_queries(call, message):
    with pytest.raises(ValueError, match=message):
        call(cc.NearestNeighbors(1).fit([[1], [2], [3]]))


def test_a_result_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(_machine, "available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match="8,997,000 neighbours"):
        cc.NearestNeighbors().fit(np.zeros((3000, 1))).radius_neighbors(radius=0)


def test_a_search_can_be_interrupted():
    model = cc.NearestNeighbors().fit(np.random.default_rng(0).random((500_000, 1)))
    with interrupted():
        model.kneighbors()


@pytest.mark.parametrize("n_numeric", [0, 2])
def test_new_rows_take_the_label_of_the_nearest_kept_row_in_reach(isa, n_numeric):
    table, X = cc.encode(tied_frame(0, 200, 8, n_numeric)), tied_frame(1, 50, 8, n_numeric)
    rows = np.arange(200, dtype=np.int32)
    kept = Exemplars(Metric.fit("gower", table), table, rows, 200, rows)
    matrix = cc.cdist(X, table, schema=table.schema)
    radius = np.sort(matrix.min(axis=1))[20]
    expected = np.where(matrix.min(axis=1) <= radius, matrix.argmin(axis=1), -1)
    assert_array_equal(kept.predict(X, "test"), matrix.argmin(axis=1))
    assert_array_equal(replace(kept, radius=radius).predict(X, "test"), expected)
    assert_array_equal(kept.predict(X.reindex([0, -1]), "test"), [matrix[0].argmin(), -1])
