"""Single linkage on the index, and silhouettes summed by column."""

import numpy as np
import pytest
import quitefastmst

import catclust as cc
from bench import workloads
from bench.measure import best_seconds

# Adult caps its capital gains at 99999, which looks like a code for no answer.
pytestmark = pytest.mark.filterwarnings("ignore::catclust.DataWarning")

CALLS = {
    "`linkage` single": lambda X: cc.linkage(X, "single"),
    "`silhouette_score`": lambda X: cc.metrics.silhouette_score(X, np.arange(len(X)) % 5),
}


def test_single_on_numbers(race):
    X = workloads.blobs(100_000)
    ours, theirs = race(
        "`linkage` single, Euclidean, 100,000 rows of blobs",
        lambda: cc.linkage(X, "single", "euclidean"),
        "quitefastmst `mst_euclid`",
        lambda: quitefastmst.mst_euclid(X),
        must=1,
        aim=2,
    )
    assert np.allclose(ours[:, 2], theirs[0], rtol=1e-9)


@pytest.mark.parametrize("name", CALLS)
def test_growth(limit, name):
    small, large = workloads.census(100_000), workloads.census(1_000_000)
    ratio = best_seconds(lambda: CALLS[name](large), 1) / best_seconds(lambda: CALLS[name](small))
    limit(f"{name}, Gower, time from 100,000 to 1M census rows", ratio, 15, "x")
