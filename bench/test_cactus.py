import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes


def test_growth(limit, require):
    X, model = workloads.grown(1_000_000), cc.CACTUS()
    small, large = (best_seconds(lambda n=n: model.fit(X[:n])) for n in (100_000, len(X)))
    _, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    limit("`CACTUS`, time from 100,000 to 1M rows", large / small, 12, "x")
    require("`CACTUS`, memory added on 1M x 22 codes", gigabytes, 0.2, " GB")
