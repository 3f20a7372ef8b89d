import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from catclust._cluster.spectral import _Graph, _leading_eigenpairs
from catclust._fit.distances import measure
from tests.support import partition, tied_frame, tied_frames, with_nearly_empty_rows


def spectral(X, k, metric="euclidean", sample_weight=None, **settings):
    model = cc.SpectralClustering(k, metric=metric, random_state=0, **settings)
    return model.fit(X, sample_weight=sample_weight).labels_


def dense_affinities(distances, weights, n_neighbors=10):
    directed = np.zeros_like(distances)
    for i, row in enumerate(distances):
        near = [j for j in np.argsort(row, kind="stable") if j != i][:n_neighbors]
        directed[i, near] = weights[i] * np.exp(-2 * (row[near] / (row[near].max() or 1)) ** 2)
    return directed + directed.T


def dense_spectrum(affinities):
    roots = np.sqrt(affinities.sum(axis=1))
    values, vectors = np.linalg.eigh(affinities / np.outer(roots, roots))
    return values[::-1], vectors[:, ::-1]


@settings(max_examples=8)
@given(tied_frames())
def test_folding_and_graph_follow_the_definition(X):
    distances = measure(cc.SpectralClustering(), X, None, "gower")
    firsts, inverse = distances.distinct_rows()
    assert_array_equal(firsts, np.flatnonzero(~X.duplicated()))
    assert X.iloc[firsts[inverse]].reset_index(drop=True).equals(X)
    weights = np.bincount(inverse) / np.bincount(inverse).max()
    expected = dense_affinities(cc.pairwise_distances(X)[np.ix_(firsts, firsts)], weights)
    assert_allclose(_Graph.of(distances, firsts, weights, 10).affinities().toarray(), expected)


@pytest.mark.parametrize(("n_rows", "most_fill"), [(150, 0), (600, 0), (600, 600)])
def test_weighted_clusters_are_those_of_a_dense_solver(n_rows, most_fill, monkeypatch):
    monkeypatch.setattr("catclust._cluster.spectral._MOST_FILL", most_fill)
    X, _ = datasets.make_blobs(n_rows, centers=4 * np.eye(4), random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 1, n_rows)
    affinities = dense_affinities(cc.pairwise_distances(X, metric="euclidean"), weights)
    values, vectors = dense_spectrum(affinities)
    graph = _Graph.of(measure(cc.KMeans(), X, None, "euclidean"), np.arange(n_rows), weights, 10)
    assert_allclose(_leading_eigenpairs(graph.affinities(), 4)[0], values[:4])
    points = vectors[:, :4] / np.sqrt(affinities.sum(axis=1, keepdims=True))
    expected = cluster.KMeans(4, n_init=5, random_state=0).fit(points, sample_weight=weights)
    assert partition(spectral(X, 4, sample_weight=weights)) == partition(expected.labels_)


def test_moons_are_cut_as_scikit_learn_cuts_them():
    X, moon = datasets.make_moons(600, noise=0.1, random_state=0)
    ours, peer = spectral(X, 2), cluster.SpectralClustering(2, random_state=0)
    affinities = dense_affinities(cc.pairwise_distances(X, metric="euclidean"), np.ones(600))
    same_graph = peer.set_params(affinity="precomputed").fit_predict(affinities)
    assert partition(ours) == partition(same_graph)
    assert adjusted_rand_score(ours, moon) > adjusted_rand_score(X[:, 0] > 0.5, moon)


def islands(*origins, size=30):
    return (np.array(origins)[:, None] + np.linspace(0, 1, size)).reshape(-1, 1)


def test_spare_pieces_join_those_near_them():
    labels = spectral(islands(0, 100, 3, 200, 103, 6, 203), 3)
    assert_array_equal(labels, np.repeat([0, 1, 0, 2, 1, 0, 2], 30))


@pytest.mark.parametrize("size", [30, 250])
def test_spare_clusters_go_to_the_pieces_that_are_nearly_two(size):
    halves = islands(0, 1 + 8 / size, size=size)
    labels = spectral(np.vstack([halves, halves + 50, islands(100, size=size)]), 5)
    assert_array_equal(labels, np.repeat(range(5), size))


def test_many_copies_do_not_break_the_graph():
    X = islands(0, 1.3)
    assert_array_equal(spectral(X.repeat(40, axis=0), 2), np.repeat([0, 1], 1200))


def test_few_distinct_rows():
    X = np.tile([[0.0], [1], [20], [21]], (9, 1))
    assert spectral(X, 2).tolist() == [0, 0, 1, 1] * 9
    with pytest.warns(ConvergenceWarning, match="gets 4"):
        assert spectral(X, 5).tolist() == [0, 1, 2, 3] * 9


@pytest.mark.parametrize("form", [cc.pdist, cc.pairwise_distances])
def test_precomputed_distances_fold_as_their_table_does(form):
    X = tied_frame(0, 300, 3, 1)
    assert_array_equal(spectral(form(X), 4, "precomputed"), spectral(X, 4, "gower"))


@pytest.mark.filterwarnings("ignore:Rows .* no observed column")
def test_nearly_empty_rows_are_no_bridges():
    X, groups = with_nearly_empty_rows()
    model = cc.SpectralClustering(2, random_state=0).fit(X)
    assert model._model_.rows[0] == 2
    assert adjusted_rand_score(groups, model.labels_) > 0.95


@pytest.mark.parametrize("name", ["n_clusters", "n_neighbors", "n_init"])
def test_a_bad_setting_is_named(name):
    with pytest.raises(ValueError, match=name):
        cc.SpectralClustering(**{name: 0}).fit(islands(0))
