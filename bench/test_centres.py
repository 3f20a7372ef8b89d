import kluster_fudge
import numpy as np
import pandas as pd
import pytest
from FasterKModes import FasterKPrototypes
from kmodes.kmodes import KModes
from sklearn import cluster, datasets

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes

# Runs from different random starts end at different local optima.
AS_GOOD = 1.02


def test_kmodes(race):
    X = workloads.grown(200_000)

    def peer():
        model = kluster_fudge.KModes(25, n_init=1, init_method="cao")
        model.fit(X)
        return model.cost_

    ours, theirs = race(
        "`KModes(25)`, Cao start, 200,000 rows",
        lambda: cc.KModes(25, init="cao").fit(X).inertia_,
        "kluster-fudge",
        peer,
        must=50,
        aim=100,
    )
    assert ours <= theirs * AS_GOOD


def test_kmodes_package(race):
    X = workloads.mushroom()
    ours, theirs = race(
        "`KModes(8)`, each library's defaults, Mushroom",
        lambda: cc.KModes(8, random_state=0).fit(X).inertia_,
        "kmodes",
        lambda: KModes(8, random_state=0).fit(X).cost_,
    )
    assert ours <= theirs


def test_kprototypes(race):
    frame = workloads.adult()
    numbers, codes = workloads.split(frame)
    numbers = workloads.standardised(numbers)
    X, categorical = np.hstack([codes, numbers]).astype(np.float32), list(range(codes.shape[1]))

    def peer():
        model = FasterKPrototypes(8, gamma=0.5, n_init=5, n_jobs=1, random_state=0, print_log=False)
        model.fit(X, categorical)
        return model

    ours, model = race(
        "`KPrototypes(8, n_init=5)`, Adult",
        lambda: cc.KPrototypes(8, gamma=0.5, n_init=5, random_state=0).fit(frame).inertia_,
        "FasterKModes",
        peer,
        must=70,
        aim=150,
    )
    squares = ((numbers[:, None] - model.Cnum) ** 2).sum(axis=2)
    theirs = (squares + 0.5 * (codes[:, None] != model.Ccat).sum(axis=2)).min(axis=1).sum()
    assert ours <= theirs * AS_GOOD


def test_kmeans_on_categories(race):
    X = workloads.grown(200_000)
    indicators, schema = workloads.one_hot(X), cc.Schema(nominal="all")
    settings = {"n_init": 3, "max_iter": 20, "tol": 0, "random_state": 0}
    ours, theirs = race(
        "`KMeans(25, n_init=3, max_iter=20)`, 200,000 nominal rows",
        lambda: cc.KMeans(25, schema=schema, **settings).fit(X).inertia_,
        "scikit-learn on float32 one-hot",
        lambda: cluster.KMeans(25, **settings).fit(indicators).inertia_,
        must=35,
        aim=60,
    )
    assert ours <= theirs * AS_GOOD


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "k", "dtype"),
    [(200_000, 20, 25, "float64"), (50_000, 128, 100, "float64"), (50_000, 128, 100, "float32")],
)
def test_kmeans_on_numbers(race, n_rows, n_columns, k, dtype):
    X = datasets.make_blobs(n_rows, n_columns, centers=k, cluster_std=12, random_state=0)[0].astype(
        dtype
    )
    settings = {"n_init": 1, "max_iter": 20, "tol": 0, "random_state": 0}
    ours, theirs = race(
        f"`KMeans({k}, n_init=1, max_iter=20)`, {n_rows:,} x {n_columns} {dtype}",
        lambda: cc.KMeans(k, **settings).fit(X).inertia_,
        "scikit-learn",
        lambda: cluster.KMeans(k, **settings).fit(X).inertia_,
        must=2 if n_columns == 128 else 1,
        aim=3,
    )
    assert ours <= theirs * AS_GOOD


def test_kmeans_on_a_mixed_table_with_gaps(race):
    """The peer cannot pass over a gap, so it gets the column's mean there."""
    frame = workloads.adult_with_gaps()[0]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    numbers = frame.select_dtypes("number")
    parts = [(numbers - numbers.mean()) / numbers.std(ddof=0)] + [
        pd.get_dummies(column, dtype=float).where(column.notna(), axis=0)
        for _, column in frame.select_dtypes("category").items()
    ]
    points = np.hstack(parts)
    filled = np.where(np.isnan(points), np.nanmean(points, axis=0), points).astype(np.float32)
    settings = {"n_init": 3, "max_iter": 20, "tol": 0, "random_state": 0}
    ours, theirs = race(
        "`KMeans(25, n_init=3, max_iter=20)`, Adult with 3% gaps",
        lambda: cc.KMeans(25, **settings).fit(frame),
        "scikit-learn on imputed float32 one-hot",
        lambda: cluster.KMeans(25, **settings).fit(filled),
    )

    def cost(labels):
        means = pd.DataFrame(points).groupby(labels).transform("mean").to_numpy()
        return np.nansum((points - means) ** 2)

    assert cost(ours.labels_) <= cost(theirs.labels_) * AS_GOOD


def test_predict_one_row(race):
    X = workloads.mushroom()
    indicators, model = workloads.one_hot(X), cc.KModes(25, init="cao").fit(X)
    peer = cluster.KMeans(25, n_init=1, random_state=0).fit(indicators)
    row, indicator_row = X[:1], indicators[:1]
    ours, theirs = race(
        "`KModes.predict`, one row",
        lambda: model.predict(row),
        "scikit-learn `KMeans.predict`",
        lambda: peer.predict(indicator_row),
        must=40,
        aim=100,
        repeats=1000,
    )
    assert (ours[0], theirs[0]) == (model.labels_[0], peer.labels_[0])


@pytest.mark.parametrize(
    "model",
    [
        cc.KModes(25, init="cao", max_iter=5, tol=0),
        cc.KMeans(
            25, n_init=1, max_iter=20, tol=0, random_state=0, schema=cc.Schema(nominal="all")
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_awkward_tables(awkward, model):
    awkward(f"`{type(model).__name__}`", model.fit, workloads.grown(200_000))


@pytest.mark.parametrize("method", [cc.KModes, cc.KHistograms, cc.KMeans, cc.KPrototypes])
def test_growth(limit, require, method):
    X = workloads.grown(10_000_000)
    model = method(25, n_init=1, max_iter=3, tol=0, random_state=0, schema=cc.Schema(nominal="all"))
    small = best_seconds(lambda: model.fit(X[:1_000_000]))
    large = best_seconds(lambda: model.fit(X), 2)
    _, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    limit(f"`{method.__name__}(25)`, time from 1M to 10M rows", large / small, 12, "x")
    require(f"`{method.__name__}(25)`, memory added on 10M x 22 codes", gigabytes, 1, " GB")


def test_genetic_growth(limit):
    X = workloads.grown(1_000_000)
    model = cc.GeneticClustering(4, max_iter=2, random_state=0, schema=cc.Schema(nominal="all"))
    small = best_seconds(lambda: model.fit(X[:100_000]), 2)
    large = best_seconds(lambda: model.fit(X), 1)
    limit("`GeneticClustering(4)`, time from 100,000 to 1M rows", large / small, 12, "x")


def test_growth_with_pairs(limit):
    X, rng = workloads.grown(1_000_000), np.random.default_rng(0)
    model = cc.KModes(8, n_init=1, max_iter=3, tol=0, random_state=0)

    def seconds(n_rows):
        together, apart = rng.permutation(n_rows)[: n_rows // 5].reshape(2, -1, 2)
        return best_seconds(lambda: model.fit(X[:n_rows], must_link=together, cannot_link=apart))

    job = "`KModes(8)` with a pair per ten rows, time from 100,000 to 1M rows"
    limit(job, seconds(1_000_000) / seconds(100_000), 12, "x")
