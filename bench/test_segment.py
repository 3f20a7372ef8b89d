import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from bench import workloads
from bench.measure import best_seconds
from tests import planted


def test_adult(limit):
    X, _ = workloads.adult_with_gaps()
    assert cc.segment(X, random_state=0).n_clusters_ > 1
    seconds = best_seconds(lambda: cc.segment(X, random_state=0))
    limit("`segment` on Adult, choosing k", seconds, 2, " s")


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("make", planted.FLOORS)
def test_planted_groups(make, seed, request):
    if (make, seed) == (planted.counts, 8):
        known_miss = pytest.mark.xfail(reason="light buyers make a fourth segment", strict=True)
        request.applymarker(known_miss)
    X, y = make(np.random.default_rng(seed))
    found = cc.segment(X, random_state=seed)
    assert found.n_clusters_ == y.max() + 1
    assert adjusted_rand_score(y, found.labels_) >= planted.FLOORS[make]


def test_profile_of_a_million_rows(limit):
    X, _ = cc.datasets.make_clusters(1_000_000, 5, n_numeric=4, random_state=0, frame="pandas")
    weights = np.random.default_rng(0).lognormal(0, 0.5, len(X))
    labels = cc.segment(X, 5, sample_weight=weights, random_state=0).labels_
    profile = best_seconds(lambda: cc.describe(X, labels, sample_weight=weights).profile())
    whole = best_seconds(lambda: cc.segment(X, 5, sample_weight=weights, random_state=0))
    fit = whole - profile  # segment describes its result too
    limit("Weighted profile of 1M rows, over the fit", profile / fit, 1, "x")
