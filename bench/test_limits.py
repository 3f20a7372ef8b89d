"""Sizes past 32 bits, memory over many fits, and memory on sparse baskets."""

import numpy as np
import pytest
from scipy import sparse

import catclust as cc
from bench import workloads
from bench.measure import resident_gigabytes, seconds_and_gigabytes
from tests.support import ESTIMATORS, make


def test_more_than_2_to_the_31_pairs(require):
    X = workloads.grown(70_000)
    n, distances = len(X), cc.pdist(X, "matching", dtype=np.float32)
    assert len(distances) == 2_449_965_000
    worst = 0
    for row in [*range(0, n - 1, 97), n - 2]:
        first = row * (2 * n - row - 1) // 2
        expected = (X[row + 1 :] != X[row]).mean(axis=1)
        worst = max(worst, np.abs(distances[first : first + len(expected)] - expected).max())
    assert worst < 1e-7
    # Every pair counts in the total, which the level counts give.
    agreeing = sum((np.unique(column, return_counts=True)[1] ** 2).sum() for column in X.T)
    total = (n * n - agreeing / X.shape[1]) / 2
    error = float(abs(distances.sum(dtype=np.float64) / total - 1))
    require(
        "`pdist` past 2^31 pairs (70,000 rows), error of the float32 total",
        1e6 * error,
        0.1,
        " ppm",
    )


def test_many_fits_do_not_grow_memory(require):
    X, y = cc.datasets.make_clusters(60, 3, n_numeric=2, random_state=0, frame="pandas")
    models = [make(method, n_init=1, n_epochs=2, max_iter=3, shape=(2, 2)) for method in ESTIMATORS]

    def fit_in_turn(n_fits):
        for i in range(n_fits):
            models[i % len(models)].fit(X, y)
        return resident_gigabytes()

    before = fit_in_turn(1000)
    growth = 1000 * (fit_in_turn(10_000) - before)
    require("Memory gained over 10,000 fits, every estimator in turn", growth, 5, " MB")


def test_memory_that_a_call_takes_or_keeps_is_seen():
    def take_50_megabytes():
        return [np.ones(625) for _ in range(10_000)]

    spare = take_50_megabytes()[-1]  # leaves the heap with free memory below a live block
    assert seconds_and_gigabytes(take_50_megabytes)[1] > 0.04
    before = resident_gigabytes()
    kept = take_50_megabytes()
    assert resident_gigabytes() - before > 0.04
    del spare, kept


BASKET_JOBS = {
    "KModes": lambda X: cc.KModes(4, n_init=1, random_state=0).fit(X),
    "KMeans": lambda X: cc.KMeans(4, n_init=1, max_iter=5, random_state=0).fit(X),
    "CLARA": lambda X: cc.CLARA(4, random_state=0).fit(X),
    "cdist": lambda X: cc.cdist(X[:10], X, "jaccard"),
}


@pytest.mark.parametrize("dtype", [bool, float])
@pytest.mark.parametrize("job", BASKET_JOBS)
def test_sparse_baskets_take_less_than_a_dense_float_copy(job, dtype, require):
    call = BASKET_JOBS[job]
    X = sparse.random(50_000, 2000, 0.005, "csr", random_state=np.random.default_rng(0))
    X = X.astype(bool).astype(dtype)
    call(X[:100])  # imports what it needs
    _, gigabytes = seconds_and_gigabytes(lambda: call(X))
    title = f"`{job}`, memory a cell on 50,000 x 2,000 sparse {dtype.__name__} baskets"
    require(title, gigabytes * 1e9 / (X.shape[0] * X.shape[1]), 8, " bytes")
