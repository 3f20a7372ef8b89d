import numpy as np
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes

NOMINAL = cc.Schema(nominal="all")


def test_against_birch(race):
    """BIRCH is the same kind of tree, for numbers alone. Its threshold gives about 500 leaves."""
    table, classes = cc.datasets.make_clusters(
        100_000, 8, n_nominal=0, n_numeric=8, noise=0.3, random_state=0
    )
    X = np.asarray(table, float)
    ours, theirs = race(
        "`TwoStep(8)`, 100,000 x 8 numbers",
        lambda: cc.TwoStep(8).fit_predict(X),
        "scikit-learn `Birch`",
        lambda: cluster.Birch(n_clusters=8, threshold=0.72).fit_predict(X),
    )
    assert adjusted_rand_score(classes, ours) >= adjusted_rand_score(classes, theirs) - 0.01


def test_awkward_tables(awkward):
    awkward("`TwoStep`", cc.TwoStep(25, schema=NOMINAL).fit, workloads.grown(200_000), 2)


def test_growth(limit, require):
    X, model = workloads.grown(10_000_000), cc.TwoStep(25, schema=NOMINAL)
    fits = [lambda rows=rows: model.fit(rows) for rows in (X[:1_000_000], X)]
    seconds = [best_seconds(fit, 2) for fit in fits]
    gigabytes = [seconds_and_gigabytes(fit)[1] for fit in fits]
    limit("`TwoStep(25)`, time from 1M to 10M rows", seconds[1] / seconds[0], 12, "x")
    require("`TwoStep(25)`, memory from 1M to 10M rows", gigabytes[1] / gigabytes[0], 12, "x")
    require("`TwoStep(25)`, memory added on 10M x 22 codes", gigabytes[1], 1, " GB")
