import numpy as np
import pytest
from sklearn import cluster, datasets, metrics

import catclust as cc
from bench import workloads


def peer(X, k, **settings):
    model = cluster.SpectralClustering(k, affinity="nearest_neighbors", random_state=0, **settings)
    return model.fit_predict(X)


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
def test_mixed_rows(race):
    frame = workloads.census(10_000)
    points = workloads.gower_coordinates(frame)
    ours, _ = race(
        "`SpectralClustering` Gower, 10,000 census rows, 8 clusters",
        lambda: cc.SpectralClustering(8, random_state=0).fit_predict(frame),
        "scikit-learn on one-hot, LOBPCG",
        lambda: peer(points, 8, eigen_solver="lobpcg"),
    )
    assert len(np.unique(ours)) == 8


def test_thin_shapes(race):
    X, moon = datasets.make_moons(100_000, noise=0.06, random_state=0)
    results = race(
        "`SpectralClustering` Euclidean, two moons of 100,000 points",
        lambda: cc.SpectralClustering(2, metric="euclidean", random_state=0).fit_predict(X),
        "scikit-learn",
        lambda: peer(X, 2),
    )
    for labels in results:
        assert metrics.adjusted_rand_score(moon, labels) > 0.98
