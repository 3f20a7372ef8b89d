"""Searches on the index: neighbours, DBSCAN, and their growth with the rows."""

import numpy as np
import pynndescent
import pytest
import quitefastmst
from sklearn import cluster

import catclust as cc
from bench import workloads
from bench.measure import best_seconds

CALLS = {
    "10 nearest of every row": lambda X: cc.NearestNeighbors(10).fit(X).kneighbors(),
    "`DBSCAN(0.01, min_samples=10)`": lambda X: cc.DBSCAN(0.01, min_samples=10).fit(X),
    "`linkage` single": lambda X: cc.linkage(X, "single"),
    "`HDBSCAN(200, 10)`": lambda X: cc.HDBSCAN(200, 10).fit(X),
    "`silhouette_score`": lambda X: cc.metrics.silhouette_score(X, np.arange(len(X)) % 5),
}


def test_nearest_by_gower(race):
    X = workloads.census(100_000)
    coordinates = workloads.gower_coordinates(X)
    (ours, _), (rows, _) = race(
        "10 nearest of every row, Gower, 100,000 census rows",
        lambda: CALLS["10 nearest of every row"](X),
        "pynndescent, approximate, on one-hot",
        lambda: pynndescent.NNDescent(coordinates, "manhattan", n_neighbors=11).neighbor_graph,
        must=5,
        aim=15,
    )
    distances = cc.cdist(X[:100], X)
    assert np.array_equal(ours[:100], np.sort(distances)[:, 1:11])
    assert (ours[:100, -1] <= np.take_along_axis(distances, rows[:100], 1).max(1)).all()


def test_nearest_on_numbers(race):
    X = workloads.blobs(100_000)
    (ours, _), (theirs, _) = race(
        "10 nearest of every row, Euclidean, 100,000 x 4",
        lambda: cc.NearestNeighbors(10, metric="euclidean").fit(X).kneighbors(),
        "quitefastmst `knn_euclid`",
        lambda: quitefastmst.knn_euclid(X, 10),
        must=1,
        aim=2,
    )
    assert np.allclose(ours, theirs, rtol=1e-9)


def test_single_linkage_on_numbers(race):
    X = workloads.blobs(100_000)
    ours, theirs = race(
        "`linkage` single, Euclidean, 100,000 x 4",
        lambda: cc.linkage(X, "single", "euclidean"),
        "quitefastmst `mst_euclid`",
        lambda: quitefastmst.mst_euclid(X),
        must=1,
        aim=2,
    )
    assert np.allclose(ours[:, 2], theirs[0], rtol=1e-9)


def test_dbscan_on_numbers(race):
    X = workloads.blobs(100_000)
    ours, theirs = race(
        "`DBSCAN(0.3, min_samples=10)`, Euclidean, 100,000 x 4",
        lambda: cc.DBSCAN(0.3, min_samples=10, metric="euclidean").fit(X),
        "scikit-learn",
        lambda: cluster.DBSCAN(0.3, min_samples=10).fit(X),
        must=5,
        aim=15,
    )
    cores = theirs.core_sample_indices_
    assert np.array_equal(ours.core_sample_indices_, cores)
    assert np.array_equal(ours.labels_[cores], theirs.labels_[cores])


@pytest.mark.parametrize("gaps", [0, 0.03], ids=["whole", "gappy"])
@pytest.mark.parametrize("name", CALLS)
def test_growth(limit, name, gaps):
    def seconds(n_rows, repeats):
        X = workloads.census(n_rows)
        if gaps:
            X = X.mask(np.random.default_rng(0).random(X.shape) < gaps)
        return best_seconds(lambda: CALLS[name](X), repeats)

    title = f"{name}, Gower, time from 100,000 to 1M census rows{', 3% gaps' if gaps else ''}"
    limit(title, seconds(1_000_000, 1) / seconds(100_000, 3), 15, "x")
