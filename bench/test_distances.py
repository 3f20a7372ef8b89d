import gower
import numpy as np
import pytest
from scipy.spatial import distance
from sklearn import metrics

import catclust as cc
from bench import workloads
from bench.measure import best_seconds
from bench.peers import gower_by_scipy


def test_matching(race):
    X = workloads.mushroom()
    ours, theirs = race(
        "`pdist` matching, Mushroom",
        lambda: cc.pdist(X, "matching"),
        "SciPy `pdist`",
        lambda: distance.pdist(X, "hamming"),
        must=7,
    )
    assert np.array_equal(ours, theirs)


def test_gower(race):
    frame = workloads.adult()[:8000]

    def combined():
        numbers, codes = workloads.split(frame)
        total = distance.pdist(numbers / np.ptp(numbers, axis=0) / frame.shape[1], "cityblock")
        mismatches = distance.pdist(codes, "hamming")
        mismatches *= codes.shape[1] / frame.shape[1]
        return np.add(total, mismatches, out=total)

    ours, theirs = race(
        "`pdist` Gower, 8,000 Adult rows",
        lambda: cc.pdist(frame),
        "SciPy cityblock + hamming",
        combined,
        must=6,
        aim=8,
    )
    assert np.abs(ours - theirs).max() < 1e-12


def test_gower_with_gaps(race):
    frame = workloads.adult_with_gaps()[0][:6000]
    ours, theirs = race(
        "`pdist` Gower, 6,000 Adult rows with gaps",
        lambda: cc.pdist(frame),
        "SciPy cityblock + hamming",
        lambda: gower_by_scipy(frame),
    )
    assert np.abs(ours - theirs).max() < 1e-12


def test_silhouette_with_gaps(race):
    frame = workloads.adult_with_gaps()[0][:5000]
    labels = cc.KPrototypes(8, n_init=1, random_state=0).fit_predict(frame)
    ours, theirs = race(
        "`silhouette_score` Gower, 5,000 Adult rows with gaps, 8 clusters",
        lambda: cc.metrics.silhouette_score(frame, labels),
        "SciPy `pdist` + scikit-learn",
        lambda: metrics.silhouette_score(
            distance.squareform(gower_by_scipy(frame)), labels, metric="precomputed"
        ),
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


def test_nearly_empty_table(limit):
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(4000, 300)).astype(np.float32)
    sparse = np.where(rng.random(X.shape) < 0.99, np.nan, X)
    full, empty = (best_seconds(lambda T=T: cc.pdist(T, "matching")) for T in (X, sparse))
    limit("`pdist` matching on 300 columns, time with 99% missing over none", empty / full, 3, "x")


def test_gower_package(race):
    frame = workloads.adult()[:3000]
    objects, is_nominal = frame.to_numpy(object), (frame.dtypes == "category").to_numpy()
    ours, theirs = race(
        "`pairwise_distances` Gower, float32, 3,000 Adult rows",
        lambda: cc.pairwise_distances(frame, dtype=np.float32),
        "gower",
        lambda: gower.gower_matrix(objects, cat_features=is_nominal),
    )
    assert np.abs(ours - theirs).max() < 1e-5


def test_awkward_tables(awkward):
    awkward("`pdist` matching", lambda X: cc.pdist(X, "matching"), workloads.mushroom(), 7)
