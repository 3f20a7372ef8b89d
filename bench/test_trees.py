import fastcluster
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes
from bench.peers import gower_by_scipy


def test_average_on_a_table(race):
    X = workloads.mushroom()
    ours, theirs = race(
        "`linkage` average, matching, Mushroom",
        lambda: cc.linkage(X, "average", "matching"),
        "SciPy `pdist` + fastcluster",
        lambda: fastcluster.linkage(pdist(X, "hamming"), "average", preserve_input=False),
        must=12,
        aim=20,
    )
    assert ours[:, 2].sum() == pytest.approx(theirs[:, 2].sum(), rel=0.02)  # ties fall differently


def test_average_on_distances(race):
    distances = pdist(np.random.default_rng(0).random((8000, 10)))
    ours, theirs = race(
        "`linkage` average, condensed distances of 8,000 points",
        lambda: cc.linkage(distances, "average"),
        "fastcluster",
        lambda: fastcluster.linkage(distances, "average"),
        must=2,
        aim=3,
    )
    assert np.allclose(ours, theirs, rtol=1e-12)


def test_average_with_gaps(race):
    X = workloads.adult_with_gaps()[0][:5000]
    ours, theirs = race(
        "`linkage` average, Gower, 5,000 Adult rows with gaps",
        lambda: cc.linkage(X, "average", "gower"),
        "SciPy `pdist` + fastcluster",
        lambda: fastcluster.linkage(gower_by_scipy(X), "average", preserve_input=False),
    )
    assert ours[:, 2].sum() == pytest.approx(theirs[:, 2].sum(), rel=1e-3)


def test_single(race):
    X = workloads.grown(15_000)
    ours, theirs = race(
        "`linkage` single, matching, 15,000 rows",
        lambda: cc.linkage(X, "single", "matching"),
        "fastcluster `linkage_vector`",
        lambda: fastcluster.linkage_vector(X, "single", "hamming"),
        must=100,
        aim=200,
    )
    assert np.allclose(ours[:, 2], theirs[:, 2], rtol=1e-12)


def test_single_and_average_need_no_matrix(limit, require):
    X, seconds = workloads.grown(100_000), {}
    for method in ("single", "average"):
        seconds[method], gigabytes = seconds_and_gigabytes(
            lambda method=method: cc.linkage(X, method, "matching")
        )
        require(f"`linkage` {method}, matching, memory on 100,000 rows", gigabytes, 1, " GB")
    ratio = seconds["average"] / seconds["single"]
    limit("`linkage` average against single, time on 100,000 rows", ratio, 20, "x")


@pytest.mark.parametrize("kind", ["nominal", "numeric"])
def test_ward_needs_no_matrix(require, kind):
    X, schema = workloads.grown(100_000), cc.Schema(**{kind: "all"})
    _, gigabytes = seconds_and_gigabytes(lambda: cc.linkage(X, "ward", schema=schema))
    require(f"`linkage` ward, memory on 100,000 {kind} rows", gigabytes, 1, " GB")


def test_single_needs_no_matrix_on_mixed_columns(require):
    X, schema = workloads.grown(100_000), cc.Schema(nominal=list(range(18)))
    _, gigabytes = seconds_and_gigabytes(lambda: cc.linkage(X, "single", schema=schema))
    require("`linkage` single, Gower, memory on 100,000 mixed rows", gigabytes, 1, " GB")


def test_complete_keeps_bytes(require):
    X = workloads.grown(50_000)
    _, gigabytes = seconds_and_gigabytes(lambda: cc.linkage(X, "complete", "matching"))
    require("`linkage` complete, matching, memory on 50,000 rows", gigabytes, 3, " GB")


@pytest.mark.parametrize("method", ["single", "average"])
def test_awkward_tables(awkward, method):
    X = workloads.grown(8000)
    awkward(f"`linkage` {method}", lambda X: cc.linkage(X, method, "matching"), X, 2)


def test_diana(limit):
    X = workloads.mushroom()
    limit("`diana`, matching, Mushroom", best_seconds(lambda: cc.diana(X, "matching"), 2), 10, " s")
