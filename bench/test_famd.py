from io import BytesIO

import numpy as np
import prince
import pytest

import catclust as cc
from bench.measure import best_seconds


def planted(n_rows):
    return cc.datasets.make_clusters(n_rows, 5, n_numeric=4, random_state=0, frame="pandas")[0]


@pytest.mark.parametrize("method", ["FAMD", "MCA"])
def test_against_prince(race, method):
    name, X = "100k planted rows", planted(100_000)
    if method == "MCA":
        name, X = "Mushroom", cc.datasets.load_mushroom("pandas")[0].dropna(axis=1)
    ours, theirs = race(
        f"`FAMD` of {name}, 2 components",
        lambda: cc.FAMD(2).fit_transform(X),
        f"prince {method}",
        lambda: getattr(prince, method)(n_components=2, random_state=0).fit_transform(X),
    )
    # Its solver is randomised, so only the planes are compared, and loosely.
    planes = [np.linalg.qr(np.asarray(points))[0] for points in (ours, theirs)]
    assert np.linalg.svd(planes[0].T @ planes[1])[1].min() > 0.99


def test_a_map_takes_no_longer_than_the_fit(limit):
    X = planted(1_000_000)
    found = cc.segment(X, n_clusters=5, random_state=0)
    fit = best_seconds(lambda: cc.segment(X, n_clusters=5, random_state=0), 1)
    drawn = best_seconds(lambda: cc.plot.scatter(X, found).figure.savefig(BytesIO()), 3)
    limit("`plot.scatter` of 1M rows, over `segment` with k given", drawn / fit, 1, "x")


@pytest.mark.parametrize(
    ("name", "n_rows", "n_levels"),
    [
        ("10,000 x 2,000 categories of noise", 10_000, [4] * 2000),
        ("1M x 11 categories, one of 10,000 levels", 1_000_000, [10_000] + [4] * 10),
    ],
)
def test_wide_tables(limit, name, n_rows, n_levels):
    X = np.random.default_rng(0).integers(n_levels, size=(n_rows, len(n_levels)), dtype=np.int16)
    model = cc.FAMD(schema=cc.Schema(nominal=range(X.shape[1])))
    limit(f"`FAMD` of {name}", best_seconds(lambda: model.fit(X), 1), 10, " s")
