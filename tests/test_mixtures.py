"""Transforms, covariances and column selection in latent classes, against peers."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import catclust as cc
from tests import planted


def covariances(model):
    names = list(model.means_)
    stds = np.sqrt([model.variances_[name] for name in names])
    found = [
        [model.correlations_.get((a, b), np.ones(model.n_clusters_)) for b in names] for a in names
    ]
    return (np.array(found) * stds[:, None] * stds).transpose(2, 0, 1)


def customers(n_rows=400):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    size = rng.normal(size=n_rows)
    X = pd.DataFrame({
        "spend": np.exp(2 * y + size + rng.normal(0, 0.3, n_rows)),
        "length": 3 * size + rng.normal(size=n_rows),
        "refund": rng.lognormal(3, 1, n_rows) * (rng.random(n_rows) < 0.1 + 0.4 * y),
        "rating": np.clip(rng.normal(2 + 2 * y).round(), 1, 5),
        "plan": np.where(rng.random(n_rows) < 0.2 + 0.6 * y, "pro", "basic"),
        "noise": rng.choice(list("abc"), n_rows),
    })  # fmt: skip
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.mark.parametrize("covariance", ["tied", "full"])
def test_covariances_match_scikit_learn(covariance):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) + 4 * (np.arange(500) % 2)[:, None]
    settings = {"tol": 1e-13, "max_iter": 2000, "random_state": 0}
    ours = cc.LatentClass(2, covariance=covariance, smoothing=0, n_init=2, **settings).fit(X)
    start = np.column_stack(list(ours.means_.values())).round()
    peer = GaussianMixture(2, covariance_type=covariance, reg_covar=0, means_init=start, **settings)
    assert ours.bic(X) == pytest.approx(peer.fit(X).bic(X), rel=1e-8)
    assert_allclose(covariances(ours), np.broadcast_to(peer.covariances_, (2, 3, 3)), rtol=1e-4)


@given(seed=st.integers(0, 99), k=st.sampled_from([1, 3]), missing=st.sampled_from([0, 0.2]))
def test_an_iteration_with_gaps_follows_the_definition(isa, seed, k, missing):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(140, 3)) @ (np.eye(3) + 1)).round(2)
    X[:, 1:][rng.random((140, 2)) < missing] = np.nan
    weights = rng.integers(1, 4, len(X))
    settings = {"distributions": "gaussian", "covariance": "full", "smoothing": 0, "max_iter": 1}
    before = cc.LatentClass(k, n_init=1, random_state=0, **settings).fit(X, sample_weight=weights)
    means, matrices = np.column_stack(list(before.means_.values())), covariances(before)
    joint, filled = np.zeros((len(X), k)), np.tile(X, (k, 1, 1))
    doubts = np.zeros((k, len(X), 3, 3))
    for seen in np.unique(~np.isnan(X), axis=0):
        rows = (np.isnan(X) != seen).all(axis=1)
        for c, (mean, matrix) in enumerate(zip(means, matrices, strict=True)):
            own, cells = matrix[np.ix_(seen, seen)], X[rows][:, seen]
            joint[rows, c] = multivariate_normal(mean[seen], own).logpdf(cells)
            slopes = np.linalg.solve(own, matrix[seen])
            filled[c, rows] = mean + (cells - mean[seen]) @ slopes
            doubts[c, rows] = matrix - matrix[:, seen] @ slopes
    joint += np.log(before.weights_)
    assert_allclose(before.score_samples(X), logsumexp(joint, axis=1), rtol=1e-9)

    after = cc.LatentClass(k, init=before, **settings).fit(X, sample_weight=weights)
    shares = before.predict_proba(X).T * weights
    for c, found in enumerate(covariances(after)):
        expected = np.cov(filled[c].T, aweights=shares[c], ddof=0)
        assert_allclose(found, expected + np.average(doubts[c], 0, shares[c]), rtol=1e-7, atol=1e-9)


def test_a_transformed_density_is_one_in_the_columns_own_units():
    X = customers()[0][["refund"]]
    model = cc.LatentClass(2, n_init=1, random_state=0).fit(X)
    assert model.distributions_ == {"refund": "hurdle, log"}

    def density(x):
        return np.exp(model.score_samples([[x]])[0])

    above = quad(lambda t: density(np.exp(t)) * np.exp(t), -10, 15, epsabs=1e-4)[0]
    assert density(0) + above == pytest.approx(1, abs=0.01)


def test_results_are_told_in_the_tables_units():
    X, y = customers()
    model = cc.LatentClass(2, random_state=0).fit(X)
    assert (model.covariance_, model.distributions_.keys()) == ("correlation", {"spend", "refund"})
    assert adjusted_rand_score(y, model.labels_) > 0.85
    assert model.log_likelihood_ == pytest.approx(model.score_samples(X).sum())
    for name in model.distributions_:
        cells, shares = X[name].dropna(), model.predict_proba(X)[X[name].notna()].T
        means = shares @ cells / shares.sum(axis=1)
        assert_allclose([model.means_[name], model.cluster_centers_[name]], [means] * 2)
        assert_allclose(model.variances_[name], shares @ cells**2 / shares.sum(axis=1) - means**2)
    assert list(model.level_frequencies_) == ["plan", "noise"]
    assert np.ptp(model.variances_["rating"]) == 0
    assert np.isfinite(model.score_samples(X[:2].assign(spend=[-5, 1e130], refund=-1))).all()


def test_units_weights_dask_and_files_change_nothing():
    X, _ = customers()
    weights = 1 + np.arange(len(X)) % 3
    settings = {"init": X.dropna()[:2], "select_columns": True, "tol": 1e-10, "max_iter": 30}
    model = cc.LatentClass(2, **settings).fit(X, sample_weight=weights)
    assert set(X) - set(model.selected_columns_) >= {"noise"}
    expected, copies = model.predict_proba(X), X.loc[X.index.repeat(weights)]
    assert_allclose(cc.LatentClass(2, **settings).fit(copies).predict_proba(X), expected, atol=1e-3)
    parts = dd.from_pandas(X, 3), None, dd.from_pandas(pd.Series(weights), 3)
    on_dask = cc.LatentClass(2, **settings).fit(*parts)
    assert_allclose(on_dask.predict_proba(X), expected, atol=1e-6)
    assert_allclose(on_dask.means_["spend"], model.means_["spend"], rtol=1e-6)
    cents = X.assign(spend=X["spend"] * 100, refund=X["refund"] / 7)
    scaled = cc.LatentClass(2, **settings | {"init": cents.dropna()[:2]})
    assert_allclose(
        scaled.fit(cents, sample_weight=weights).predict_proba(cents), expected, atol=1e-6
    )
    cc.save(model, file := io.BytesIO())
    loaded = cc.load(io.BytesIO(file.getvalue()))
    assert_array_equal(loaded.predict_proba(X), expected)
    assert loaded.cluster_centers_.equals(model.cluster_centers_)


def test_selection_keeps_the_columns_that_differ():
    X, y = planted.mostly_noise(np.random.default_rng(0))
    model = cc.LatentClass(2, select_columns=True, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert set(model.selected_columns_) >= set(X.columns[:40])
    assert len(model.selected_columns_) < 65
    noise = X.drop(columns=model.selected_columns_).columns
    assert_allclose(
        model.predict_proba(X.assign(**dict.fromkeys(noise, 2))), model.predict_proba(X)
    )


@pytest.mark.parametrize("setting", ["distributions", "covariance", "select_columns"])
def test_bad_settings_are_named(setting):
    with pytest.raises((TypeError, ValueError), match=setting):
        cc.LatentClass(1, **{setting: "other"}).fit([[1.0]])
