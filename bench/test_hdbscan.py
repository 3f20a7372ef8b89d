from itertools import product

import fast_hdbscan
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from bench import workloads
from bench.measure import seconds_and_gigabytes
from bench.report import duration


def peer(coordinates):
    return fast_hdbscan.HDBSCAN(min_cluster_size=200, min_samples=10).fit(coordinates).labels_


def test_euclidean(race):
    X = workloads.blobs(100_000)
    ours, theirs = race(
        "`HDBSCAN(200, 10)` Euclidean, 100,000 x 4",
        lambda: cc.HDBSCAN(200, 10, metric="euclidean").fit(X).labels_,
        "fast_hdbscan",
        lambda: peer(X),
        must=8,
        aim=15,
    )
    assert adjusted_rand_score(ours, theirs) > 0.95


def test_gower(race):
    X = workloads.census(100_000)
    coordinates = workloads.gower_coordinates(X)
    ours, theirs = race(
        "`HDBSCAN(200, 10)` Gower, 100,000 census rows",
        lambda: cc.HDBSCAN(200, 10).fit(X).labels_,
        "fast_hdbscan, Euclidean on one-hot",
        lambda: peer(coordinates),
        must=4,
        aim=10,
    )
    # The peer has another metric, so the clusters can only be alike.
    assert adjusted_rand_score(ours, theirs) > 0.5


@pytest.mark.parametrize(("millions", "most"), [(1, 1.5), (10, 8)], ids=["1M", "10M"])
def test_memory(require, record, millions, most):
    X, model = workloads.census(millions * 1_000_000), cc.HDBSCAN(1000, 10)
    model.fit(X[:100])  # imports what it needs
    seconds, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    require(f"`HDBSCAN(1000, 10)`, memory added on {millions}M census rows", gigabytes, most, " GB")
    record("limits", [f"`HDBSCAN(1000, 10)`, time on {millions}M census rows", duration(seconds)])


@pytest.mark.parametrize("n_rows", [200, 1000, 4000, 16_000, 32_000])
def test_automatic_settings(require, n_rows):
    tables = [
        cc.datasets.make_clusters(n_rows, k, n_numeric=n_numeric, noise=noise, random_state=k)
        for k, n_numeric, noise in product([3, 8], [0, 2], [0.05, 0.2])
    ]

    def score(*settings):
        model = cc.HDBSCAN(*settings)
        return np.mean([adjusted_rand_score(y, model.fit_predict(X)) for X, y in tables])

    sizes = [5, max(5, n_rows // 100), round(n_rows**0.5), round(2 * n_rows**0.5)]
    best = max(score(*settings) for settings in product(sizes, [5, 10, 20]))
    title = f"`HDBSCAN()`, ARI below the best of 12 settings on {n_rows:,} planted rows"
    require(title, best - score(), 0.05, "")


@pytest.mark.parametrize("method", [cc.DBSCAN, cc.HDBSCAN])
def test_gaps_cost_little(require, method):
    def score(missing):
        found = []
        for (n_nominal, n_numeric), seed in product([(10, 0), (2, 2), (0, 4), (6, 3)], range(3)):
            shape = {"n_nominal": n_nominal, "n_numeric": n_numeric, "noise": 0.05}
            X, y = cc.datasets.make_clusters(2000, 4, **shape, missing=missing, random_state=seed)
            found.append(adjusted_rand_score(y, method().fit_predict(X)))
        return np.mean(found)

    lost = score(0) - min(score(missing) for missing in (0.03, 0.1))
    require(f"`{method.__name__}()`, ARI lost to 3% or 10% gaps in planted rows", lost, 0.05, "")
