import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

import catclust as cc
from bench import workloads


def test_pairwise_cosine(race):
    X = workloads.documents(5000)
    ours, theirs = race(
        "`pairwise_distances` cosine, 5,000 documents",
        lambda: cc.pairwise_distances(X, metric="cosine"),
        "scikit-learn",
        lambda: pairwise_distances(X, metric="cosine"),
        must=2,
    )
    assert np.abs(ours - theirs).max() < 1e-12


def test_cosine_neighbours(race):
    X = workloads.documents(20_000)
    ours, theirs = race(
        "10 nearest by cosine, 2,000 of 20,000 documents",
        lambda: cc.NearestNeighbors(10, metric="cosine").fit(X).kneighbors(X[:2000])[0],
        "scikit-learn",
        lambda: NearestNeighbors(n_neighbors=10, metric="cosine").fit(X).kneighbors(X[:2000])[0],
        must=2,
    )
    assert np.abs(ours - theirs).max() < 1e-12
