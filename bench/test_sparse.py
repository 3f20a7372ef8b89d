"""Sparse rows: speed against scikit-learn, and memory for each stored cell."""

import pytest
from sklearn import cluster

import catclust as cc
from bench import workloads
from bench.measure import seconds_and_gigabytes


def test_kmeans_on_documents(race):
    X = workloads.documents(50_000)
    settings = {"n_init": 1, "max_iter": 20, "tol": 0, "random_state": 0}
    ours, theirs = race(
        "`KMeans(20)`, 20 iterations, 50,000 x 50,000 tf-idf",
        lambda: cc.KMeans(20, **settings).fit(X).inertia_,
        "scikit-learn",
        lambda: cluster.KMeans(20, **settings).fit(X).inertia_,
        must=2,
        aim=5,
    )
    assert ours <= theirs * 1.02


@pytest.mark.parametrize(
    ("method", "dtype"), [("KMeans", "float"), ("KModes", "bool"), ("LatentClass", "bool")]
)
def test_memory_follows_the_stored_cells(method, dtype, require):
    X = workloads.documents(200_000).astype(dtype)
    model = getattr(cc, method)(20, n_init=1, max_iter=3, random_state=0)
    _, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    title = f"`{method}(20)`, memory a stored cell on 200,000 x 50,000 sparse {dtype}"
    require(title, gigabytes * 1e9 / X.nnz, 64, " bytes")
