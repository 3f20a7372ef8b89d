"""What must change no result: a factor on all weights, empty rows, the numbering of codes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.validation import has_fit_parameter

import catclust as cc
from tests.support import ESTIMATORS, make, tied_frame

WEIGHTED = [
    m for m in ESTIMATORS if hasattr(m, "predict") and has_fit_parameter(m, "sample_weight")
]


@pytest.mark.parametrize("method", WEIGHTED)
@pytest.mark.parametrize("unequal", [False, True])
def test_defaults_ignore_a_factor_on_all_weights(method, unequal):
    X, y = cc.datasets.make_clusters(200, 3, n_numeric=2, noise=0.15, random_state=0)
    weights = np.random.default_rng(0).lognormal(0, 0.5 * unequal, 200)
    model = make(method, n_init=2, n_clusters=method().get_params().get("n_clusters") and 3)
    expected = model.fit(X, y, sample_weight=weights).predict(X)
    assert expected.max() > 0
    for factor in (1 / 200, 1000):
        found = model.fit(X, y, sample_weight=factor * weights).predict(X)
        assert adjusted_rand_score(expected, found) > 0.95


@pytest.mark.parametrize("method", [cc.CACTUS, cc.TwoStep])
@pytest.mark.filterwarnings("ignore:CACTUS found no")
def test_large_weights_make_no_clusters_of_chance(method):
    X, model = tied_frame(0, 60, 4, 0), make(method, n_clusters=None)
    assert model.fit(X, sample_weight=1000).n_clusters_ == model.fit(X).n_clusters_


def test_leader_follower_on_mushroom_with_equal_weights():
    X, _ = cc.datasets.load_mushroom()
    assert cc.LeaderFollower().fit(X, sample_weight=1000).n_clusters_ == 14


def test_dbscan_takes_weights_as_copies_only_with_a_given_eps():
    X, _ = cc.datasets.make_clusters(5000, 4, n_numeric=2, random_state=0)
    plain = cc.DBSCAN().fit(X)
    assert plain.n_clusters_ == 4
    for weight in (5, 1 / 5000):
        assert_array_equal(cc.DBSCAN().fit_predict(X, sample_weight=weight), plain.labels_)
    assert cc.DBSCAN(0).fit(X[:50], sample_weight=5).n_clusters_ == 50


@pytest.mark.parametrize("last", ["z", None])
def test_rock_keeps_equal_rows_together(last):
    rows = [["a", "x"], ["b", "y"], ["c", last]] * 5
    matrix = squareform(cc.pdist(rows))
    for X, metric in (rows, "jaccard"), (matrix, "precomputed"):
        with pytest.warns(ConvergenceWarning, match="too few distinct rows for n_clusters=5"):
            assert cc.ROCK(5, metric=metric).fit_predict(X).tolist() == [0, 1, 2] * 5


@pytest.mark.parametrize("criterion", ["bic", "aic", "score"])
def test_empty_rows_are_no_evidence(criterion):
    X = tied_frame(0, 100)
    judge = getattr(cc.LatentClass(2, n_init=1, tol=1e-2, random_state=0).fit(X), criterion)
    padded = X.reindex(range(150))
    assert judge(padded) == pytest.approx(judge(X), rel=1e-12)
    assert judge(padded, sample_weight=2) == pytest.approx(judge(X, sample_weight=2), rel=1e-12)
    with pytest.raises(ValueError, match=r"(?i)observed|missing|no value"):
        judge(padded[100:])


def test_select_k_ignores_the_numbering_of_codes():
    X, _ = cc.datasets.make_clusters(150, 3, random_state=0, frame="pandas")
    codes = X.apply(lambda column: pd.factorize(column)[0]).to_numpy()
    first, second = (
        cc.select_k(cc.KModes(n_init=2), table, [2, 3], n_resamples=2, random_state=0)
        for table in (codes, np.array([3, 0, 9, 1, 4])[codes])
    )
    assert_allclose(first.silhouette, second.silhouette)
    assert_allclose(first.stability, second.stability)


@pytest.mark.parametrize(
    ("model", "metric"),
    [
        (cc.KModes(3, random_state=0), "matching"),
        (cc.KMeans(3, random_state=0), "euclidean"),
        (cc.FuzzyCMeans(3, random_state=0), "euclidean"),
        (cc.KPrototypes(3, random_state=0), "gower"),
        (cc.AgglomerativeClustering(3, linkage="ward"), "euclidean"),
    ],
)
def test_select_k_judges_in_the_estimators_metric(model, metric):
    X, _ = cc.datasets.make_clusters(100, 3, n_numeric=2, random_state=0)
    found = cc.select_k(model, X, [3], n_resamples=1, random_state=0)
    assert_allclose(found.silhouette, cc.metrics.silhouette_score(X, model.fit_predict(X), metric))


def test_goodalls_distances_obey_the_triangle_inequality():
    X = tied_frame(0, 60, 4, 0, n_levels=5)
    for metric in ("goodall1", "goodall2", "goodall3", "goodall4"):
        d = squareform(cc.pdist(X, metric))
        assert (d[:, None, :] <= d[:, :, None] + d[None] + 1e-12).all()
