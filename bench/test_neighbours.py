import faiss
import numpy as np
import pytest
from scipy.spatial.distance import squareform
from sklearn import cluster, metrics

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes
from bench.peers import gower_by_scipy


def nearest(X, n_queries=10_000):
    return cc.NearestNeighbors(10, metric="matching").fit(X).kneighbors(X[:n_queries])[0]


def dbscan(X, eps=3.5 / 22):
    return cc.DBSCAN(eps, min_samples=10, metric="matching").fit(X)


def test_nearest(race):
    X = workloads.grown(100_000)
    bits = np.packbits(workloads.one_hot(X).astype(bool), axis=1)
    bits = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8)))  # Faiss is quickest on whole words

    def peer():
        index = faiss.IndexBinaryFlat(8 * bits.shape[1])
        index.add(bits)
        return index.search(bits[:10_000], 10)[0]

    ours, theirs = race(
        "10 nearest of 100,000 rows, for 10,000",
        lambda: nearest(X),
        "Faiss `IndexBinaryFlat`",
        peer,
        must=10,
        aim=30,
    )
    assert np.array_equal(np.rint(ours * 44), theirs)


def test_dbscan(race):
    X = workloads.grown(20_000)
    indicators = workloads.one_hot(X)
    ours, theirs = race(
        "`DBSCAN` matching, 20,000 rows",
        lambda: dbscan(X),
        "scikit-learn on one-hot",
        lambda: cluster.DBSCAN(7**0.5, min_samples=10).fit(indicators),
        must=40,
        aim=100,
    )
    cores = theirs.core_sample_indices_
    assert np.array_equal(ours.core_sample_indices_, cores)
    assert np.array_equal(ours.labels_[cores], theirs.labels_[cores])


def test_dbscan_with_gaps(race):
    X = workloads.adult_with_gaps()[0][:5000]
    peer = cluster.DBSCAN(0.03, min_samples=10, metric="precomputed")
    ours, theirs = race(
        "`DBSCAN` Gower, 5,000 Adult rows with gaps",
        lambda: cc.DBSCAN(0.03, min_samples=10, metric="gower").fit(X),
        "SciPy `pdist` + scikit-learn",
        lambda: peer.fit(squareform(gower_by_scipy(X))),
    )
    cores = theirs.core_sample_indices_
    assert np.array_equal(ours.core_sample_indices_, cores)
    assert np.array_equal(ours.labels_[cores], theirs.labels_[cores])


def test_silhouette(race):
    X = workloads.mushroom()
    labels = cc.KModes(23, random_state=0, n_init=1).fit_predict(X)
    ours, theirs = race(
        "`silhouette_score` matching, Mushroom, 23 clusters",
        lambda: cc.metrics.silhouette_score(X, labels, "matching"),
        "scikit-learn",
        lambda: metrics.silhouette_score(X, labels, metric="hamming"),
        must=250,
        aim=500,
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


def test_rock(limit):
    X = workloads.mushroom()
    model = cc.ROCK(20, theta=0.8, schema=cc.Schema(nominal="all"))
    ours = best_seconds(lambda: model.fit(X), 5)
    tree = best_seconds(lambda: cc.linkage(X, "average", "matching"), 5)
    assert model.n_clusters_ == 21
    limit("`ROCK` on Mushroom, against our average linkage", ours / tree, 5, "x")


def test_nearest_on_awkward_tables(awkward):
    awkward("`NearestNeighbors`", lambda X: nearest(X, 3000), workloads.grown(50_000))


def test_dbscan_on_awkward_tables(awkward):
    awkward("`DBSCAN`", dbscan, workloads.grown(20_000))


def test_silhouette_on_awkward_tables(awkward):
    X = workloads.mushroom()
    labels = cc.KModes(23, random_state=0, n_init=1).fit_predict(X)
    awkward("`silhouette_score`", lambda X: cc.metrics.silhouette_score(X, labels, "matching"), X)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("`DBSCAN` with every pair in reach", lambda X: dbscan(X, 1)),
        ("`NearestNeighbors`", nearest),
        (
            "`silhouette_score` Jaccard",
            lambda X: cc.metrics.silhouette_score(X, X[:, 4], "jaccard"),
        ),
    ],
    ids=["dbscan", "nearest", "silhouette"],
)
def test_memory(require, name, call):
    X = workloads.grown(40_000)
    call(X[:100])
    _, gigabytes = seconds_and_gigabytes(lambda: call(X))
    require(f"{name}, memory added on 40,000 rows", 1000 * gigabytes, 40, " MB")
