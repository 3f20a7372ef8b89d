import kmedoids
import pytest
from scipy.spatial.distance import pdist, squareform

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes
from bench.peers import gower_by_scipy

# Runs from different random starts end at different local optima.
AS_GOOD = 1.02


def test_kmedoids(race):
    X = workloads.mushroom()
    ours, theirs = race(
        "`KMedoids(23, n_init=1)`, matching, Mushroom",
        lambda: cc.KMedoids(23, metric="matching", n_init=1, random_state=0).fit(X).inertia_,
        "SciPy `pdist` + kmedoids `fasterpam`",
        lambda: kmedoids.fasterpam(squareform(pdist(X, "hamming")), 23, random_state=0).loss,
        must=45,
        aim=80,
    )
    assert ours <= theirs * AS_GOOD


def test_kmedoids_with_gaps(race):
    X = workloads.adult_with_gaps()[0][:4000]
    ours, theirs = race(
        "`KMedoids(8, n_init=1)`, Gower, 4,000 Adult rows with gaps",
        lambda: cc.KMedoids(8, metric="gower", n_init=1, random_state=0).fit(X).inertia_,
        "SciPy `pdist` + kmedoids `fasterpam`",
        lambda: kmedoids.fasterpam(squareform(gower_by_scipy(X)), 8, random_state=0).loss,
    )
    assert ours <= theirs * AS_GOOD


def test_awkward_tables(awkward):
    model = cc.KMedoids(23, metric="matching", n_init=1, random_state=0)
    awkward("`KMedoids`", model.fit, workloads.mushroom())


@pytest.mark.parametrize("k", [2, 8, 23])
def test_clara_cost(require, k):
    X = workloads.mushroom()
    whole = cc.KMedoids(k, metric="matching", random_state=0).fit(X).inertia_
    worst = max(cc.CLARA(k, metric="matching", random_state=s).fit(X).inertia_ for s in range(10))
    require(f"`CLARA({k})`, worst of 10 costs above `KMedoids`'", 100 * (worst / whole - 1), 2, "%")


def test_clara_growth(limit, require):
    X, model = workloads.grown(1_000_000), cc.CLARA(25, metric="matching", random_state=0)
    small, large = (best_seconds(lambda n=n: model.fit(X[:n])) for n in (100_000, len(X)))
    _, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    limit("`CLARA(25)`, time from 100,000 to 1M rows", large / small, 12, "x")
    require("`CLARA(25)`, memory added on 1M x 22 codes", gigabytes, 0.2, " GB")
