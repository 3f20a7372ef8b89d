"""Latent classes, against plain NumPy, scikit-learn and R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

import catclust as cc
from catclust._fit.em import e_step
from catclust._fit.rows import Partition
from tests.support import interrupted, tied_frame, tied_frames

PLAIN = {"distributions": "gaussian", "covariance": "diag"}
cluster_counts = st.sampled_from([1, 3, 5, 11])


def log_joint(model, X, column_weights):
    """Rows x classes, from the model's public attributes."""
    total = np.log(model.weights_)
    for name, column in X.items():
        if name in model.means_:
            spreads = np.sqrt(model.variances_[name])
            terms = norm.logpdf(column.to_numpy()[:, None], model.means_[name], spreads)
        else:
            terms = np.log(pd.DataFrame(model.level_frequencies_[name]).T.reindex(column).values)
        total = total + column_weights.get(name, 1) * np.nan_to_num(terms)
    return total


@given(X=tied_frames(), k=cluster_counts, smoothing=st.sampled_from([0.01, 1, 5]))
def test_an_iteration_of_em_follows_the_definition(isa, X, k, smoothing):
    X, column_weights = X.assign(z=np.sin(np.arange(len(X)))), {"c0": 2, "z": 3}
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    settings = PLAIN | {
        "smoothing": smoothing,
        "max_iter": 1,
        "schema": cc.Schema(weights=column_weights),
    }
    before = cc.LatentClass(k, n_init=1, random_state=0, **settings).fit(X, sample_weight=weights)
    joint = log_joint(before, X, column_weights)
    scores = logsumexp(joint, axis=1)
    posteriors = np.exp(joint - scores[:, None])
    assert_allclose(before.score_samples(X), scores, rtol=1e-11)
    assert_allclose(before.predict_proba(X), posteriors, atol=1e-11)
    assert before.log_likelihood_ == pytest.approx(scores @ weights, rel=1e-11)
    assert_allclose(joint[np.arange(len(X)), before.labels_], joint.max(axis=1))

    after = cc.LatentClass(k, init=before, **settings).fit(X, sample_weight=weights)
    shares = posteriors * weights[:, None]
    sizes = shares.sum(axis=0) + smoothing
    assert_allclose(after.weights_, sizes / sizes.sum())
    for name, column in X.items():
        seen = column.notna().to_numpy()
        cells, r = column[seen].to_numpy(), shares[seen]
        overall = pd.Series(weights[seen]).groupby(cells).sum() / weights[seen].sum()
        if name in after.means_:
            means = cells @ r / r.sum(axis=0)
            variance = np.cov(cells, aweights=weights[seen], ddof=0)
            squares = ((cells[:, None] - means) ** 2 * r).sum(axis=0) + smoothing * variance / k**2
            floor = variance * (overall**2).sum()
            assert_allclose(after.means_[name], means, atol=1e-10)
            assert_allclose(
                after.variances_[name], np.maximum(squares / (r.sum(axis=0) + smoothing), floor)
            )
        else:
            for level, found in after.level_frequencies_[name].items():
                count = (cells == level) @ r + smoothing * overall[level]
                assert_allclose(found, count / (r.sum(axis=0) + smoothing))


def test_numbers_alone_give_scikit_learns_diagonal_mixture():
    rng = np.random.default_rng(0)
    X = rng.normal([[0, 1e6], [3, 1e6 + 90]], [[1, 20], [2, 50]], (300, 2, 2)).reshape(-1, 2)
    ours = cc.LatentClass(2, smoothing=0, tol=1e-13, n_init=1, random_state=0, **PLAIN).fit(X)
    peer = GaussianMixture(
        2, covariance_type="diag", reg_covar=0, tol=1e-13, max_iter=500, random_state=0
    ).fit(X - [0, 1e6])
    for measure in ("score", "bic", "aic"):
        expected = getattr(peer, measure)(X - [0, 1e6])
        assert getattr(ours, measure)(X) == pytest.approx(expected, rel=1e-9)
    assert ours.converged_
    assert_allclose(np.sort(ours.variances_[1]), np.sort(peer.covariances_[:, 1]), rtol=1e-5)


def test_the_values_survey_has_its_published_likelihoods():
    """Stouffer and Toby's four questions (Goodman, 1974), with the figures of poLCA's manual."""
    patterns = np.array(list(np.ndindex(2, 2, 2, 2)), bool)
    counts = [42, 23, 6, 25, 6, 24, 7, 38, 1, 4, 1, 6, 2, 9, 2, 20]
    for k, expected in [(1, -543.6498), (2, -504.4677)]:
        model = cc.LatentClass(k, smoothing=0, tol=1e-11, max_iter=2000, n_init=2, random_state=0)
        model.fit(patterns, sample_weight=counts)
        assert model.log_likelihood_ == pytest.approx(expected, abs=1e-4)
        assert model.n_parameters_ == 5 * k - 1
        assert model.bic(patterns, counts) == pytest.approx(
            -2 * expected + (5 * k - 1) * np.log(216)
        )


def test_summaries_and_likelihoods_add_up_over_the_parts_of_a_table():
    X = tied_frame(0, 500, missing=0.1)
    classes = cc.LatentClass(3, n_init=1, random_state=0).fit(X)._model_
    space = classes.prior.space
    parts = (Partition(space, space.pack(x), len(x)) for x in (X, X[:99], X[99:]))
    whole, head, tail = (e_step(part, classes) for part in parts)
    assert_allclose((head[0] + tail[0]).values, whole[0].values, atol=1e-10)
    assert head[2] + tail[2] == pytest.approx(whole[2])


@pytest.mark.parametrize("smoothing", [0, 1])
def test_zero_heavy_and_few_valued_numbers_do_not_capture_the_classes(smoothing):
    X, y = cc.datasets.make_clusters(900, 2, n_nominal=6, noise=0.3, random_state=0, frame="pandas")
    rng = np.random.default_rng(0)
    X["refund"] = np.where(rng.random(900) < 0.85, 0, rng.lognormal(3, 0.5, 900))
    X["flag"], X["children"] = rng.integers(2, size=900), rng.poisson(0.5, 900)
    model = cc.LatentClass(2, smoothing=smoothing, random_state=0).fit(X)
    assert cc.metrics.accuracy(y, model.labels_) > 0.97


def test_columns_that_say_nothing_change_nothing():
    X = tied_frame(1, 200)
    padded = X.assign(constant=0.1, same="a", nothing=None, nan=np.nan, muted=np.arange(200) % 7)
    plain = cc.LatentClass(3, init=X[:3]).fit(X)
    model = cc.LatentClass(3, init=padded[:3], schema=cc.Schema(weights={"muted": 0})).fit(padded)
    assert_array_equal(model.labels_, plain.labels_)
    assert model.bic(padded.assign(constant=5.0, nothing="x")) == pytest.approx(plain.bic(X))


def test_neither_units_nor_the_scale_of_fractional_weights_decide_the_classes():
    X = tied_frame(2, 200)
    plain = cc.LatentClass(3, n_init=2, random_state=0).fit(X)
    scaled = cc.LatentClass(3, n_init=2, random_state=0)
    scaled.fit(X.assign(x0=X["x0"] * 2**40), sample_weight=np.full(200, 1 / 256))
    assert_allclose(scaled.weights_, plain.weights_)


def test_strange_rows_have_finite_likelihoods():
    X = tied_frame(0, 99, 2, 1)
    model = cc.LatentClass(2, smoothing=0, n_init=1, random_state=0).fit(X)
    rows = pd.DataFrame({"c0": ["new", None, "v0"], "c1": None, "x0": [np.nan, np.nan, 1e130]})
    assert_allclose(model.score_samples(rows)[:2], [np.log(1 / 100), 0], atol=1e-12)
    assert_allclose(model.predict_proba(rows)[:2], [model.weights_] * 2)
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


def test_ctrl_c():
    model = cc.LatentClass(3, init="random", n_init=1, max_iter=2**31 - 1, tol=0)
    with interrupted():
        model.fit(tied_frame(0))
    assert not hasattr(model, "labels_")
