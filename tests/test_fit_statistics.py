"""Fit statistics of latent classes, and their outcomes, against StepMix and the definitions."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import catclust as cc
from catclust._fit.em import e_step
from catclust._fit.rows import Partition
from catclust._model.simulation import PlainRows, simulate
from catclust._numeric import is_cheaper
from catclust._table.table import match_table

with warnings.catch_warnings():  # its docstrings have invalid escapes
    warnings.simplefilter("ignore")
    from stepmix.stepmix import StepMix


def weak_items(n, seed=0, gaps=0.0):
    """Five yes/no items at 30% against 70%, a risk of 10% against 40%, and a mean of 0 or 2."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    items = 1.0 * (rng.random((n, 5)) < 0.3 + 0.4 * y[:, None])
    items[:, 1:][rng.random((n, 4)) < gaps] = np.nan
    outcomes = {"risk": rng.random(n) < 0.1 + 0.3 * y, "spend": rng.normal(2 * y)}
    return pd.DataFrame(items, columns=list("abcde")), pd.DataFrame(outcomes)


def likeliest(X, k=2, weights=None):
    model = cc.LatentClass(
        k, smoothing=0, tol=1e-12, max_iter=2000, n_init=2, random_state=0,
        schema=cc.Schema(nominal="all"),
    )  # fmt: skip
    return model.fit(X, sample_weight=weights)


def test_statistics_and_outcomes_are_those_of_stepmix():
    X, Y = weak_items(800, gaps=0.1)
    peer = StepMix(
        2, measurement="binary_nan", structural="gaussian_unit", n_steps=3, correction="BCH",
        assignment="modal", abs_tol=1e-12, random_state=0, progress_bar=0,
    )  # fmt: skip
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        means = peer.fit(X.to_numpy(), Y[["spend"]].to_numpy()).get_parameters()["structural"]
        peer.set_params(n_steps=1, correction=None)
        peer = StepMix(**peer.get_params()).fit(cells := X.to_numpy())
        expected = [f(cells) for f in (peer.aic, peer.bic, peer.relative_entropy)]
        expected.append(expected[1] + 2 * peer.entropy(cells))
    model = likeliest(X)
    found = model.fit_statistics(X, n_starts=0)
    assert_allclose([found.aic, found.bic, found.entropy, found.icl], expected, rtol=1e-4)
    assert found.adjusted_bic == pytest.approx(found.bic + 11 * np.log(802 / 24 / 800))
    (spend,) = cc.describe(X, model, outcomes=Y[["spend"]]).outcome_profiles
    assert_allclose(np.sort(spend.values.ravel()), np.sort(means["means"].ravel()), atol=2e-3)


def test_residuals_are_pearsons_and_posteriors_are_means():
    X = weak_items(600)[0]
    X["a"] += X["b"]
    model = likeliest(X)
    found, frequencies = model.fit_statistics(X, n_starts=0), model.level_frequencies_
    for (a, b), residual in found.bivariate_residuals.items():
        table = pd.crosstab(X[a], X[b])
        rows, columns = ([frequencies[c][v] for v in sorted(set(X[c]))] for c in (a, b))
        expected = 600 * (np.array(rows) * model.weights_) @ np.transpose(columns)
        pearson = np.sum((table.to_numpy() - expected) ** 2 / expected) / (len(rows) - 1)
        assert residual == pytest.approx(pearson, abs=1e-3)
    means = pd.DataFrame(model.predict_proba(X)).groupby(model.labels_).mean()
    assert_allclose(found.mean_posteriors, means)
    assert len(found.to_frame()) == 8 + 2 + 10
    assert "adjusted BIC" in repr(found)


def mixed(n=600):
    rng = np.random.default_rng(0)
    y, shared = rng.integers(2, size=n), rng.normal(size=n)
    X = pd.DataFrame({
        "x": 6 * y + shared + rng.normal(size=n) / 2,
        "z": shared,
        "spend": np.exp(rng.normal(y, 1.2)) * (rng.random(n) < 0.5),
        "kind": np.where(rng.random(n) < 0.2 + 0.6 * y, "p", "q"),
        "rating": rng.binomial(4, 0.3 + 0.4 * y),
        "hour": rng.normal(12 * y, 2) % 24,
        "tags": [("s", "t")[: rng.binomial(2, 0.2 + 0.6 * c)] for c in y],
    })  # fmt: skip
    return X.mask(rng.random(X.shape) < 0.05), cc.Schema(cyclic={"hour": 24})


def test_residuals_find_a_correlation_until_it_is_modelled():
    X, schema = mixed()
    diag, joint = (
        cc.LatentClass(2, covariance=c, schema=schema, random_state=0)
        .fit(X)
        .fit_statistics(X, n_starts=0)
        .bivariate_residuals
        for c in ("diag", "correlation")
    )
    assert next(iter(diag)) == ("x", "z")
    assert diag["x", "z"] > 100
    assert max(joint.values()) < 8


def test_draws_have_the_models_parameters_and_the_tables_gaps():
    X, schema = mixed()
    model = cc.LatentClass(2, covariance="correlation", schema=schema, random_state=0).fit(X)
    mixture, table = model._model_, match_table(X, model.schema_)
    space, rows = mixture.prior.space, np.tile(np.arange(len(X)), 20)
    tiles = simulate(mixture, PlainRows.of(space, table), rows, np.random.default_rng(0))
    drawn = Partition(space, tiles, len(rows))
    again = model._em(mixture.prior).resume(drawn, mixture).mixture
    assert_allclose(again.values, mixture.values, atol=0.1)
    assert_allclose(again.covariances.matrices, mixture.covariances.matrices, atol=0.12)
    real, fake = (e_step(part, mixture)[0].total() for part in (Partition.of(space, table), drawn))
    assert_allclose(fake.observed / 20, real.observed, rtol=0.03)
    missing = space.slots.missing
    assert_allclose(fake.counts[:, missing] / 20, real.counts[:, missing])


def test_the_bootstrap_keeps_a_real_class_and_not_a_needless_one():
    X = weak_items(400, gaps=0.1)[0] == 1
    two, three = (
        cc.LatentClass(k, random_state=0)
        .fit(X)
        .fit_statistics(X, n_starts=3, n_bootstrap=4, random_state=0)
        for k in (2, 3)
    )
    assert (two.p_value, two.n_replicated, two.n_better) == (0.2, 3, 0)
    assert three.p_value > 0.2
    with pytest.raises(ValueError, match="at least 2"):
        cc.LatentClass(1).fit(X).fit_statistics(X, n_bootstrap=9)


@pytest.mark.parametrize("dtype", [bool, float])
def test_the_bootstrap_draws_sparse_rows(dtype):
    rng = np.random.default_rng(0)
    chances = np.where(np.arange(40)[:, None] % 2 == np.arange(300) % 2, 0.6, 0.02)
    X = sparse.csr_array(
        (rng.uniform(1, 2, (40, 300)) * (rng.random((40, 300)) < chances)).astype(dtype)
    )
    model = cc.LatentClass(2, random_state=0).fit(X)
    found = model.fit_statistics(X, n_starts=1, n_bootstrap=2, random_state=0)
    assert found.likelihood_ratio > 2 * found.bootstrap_ratios.max() > 0


def test_weights_are_copies():
    X = weak_items(200, gaps=0.1)[0]
    copies = np.arange(200) % 3
    model = likeliest(X, weights=copies)
    weighted = model.fit_statistics(X, copies, n_starts=0).to_frame()
    repeated = model.fit_statistics(X.loc[X.index.repeat(copies)], n_starts=0).to_frame()
    pd.testing.assert_frame_equal(weighted, repeated)


def test_a_poor_optimum_is_told():
    X = np.random.default_rng(0).normal(np.repeat([0, 30, 60], 50))[:, None]
    model = cc.LatentClass(3, init=[[-1], [1], [45]], distributions="gaussian").fit(X)
    found = model.fit_statistics(X, n_starts=3, random_state=0)
    assert found.n_better == 3
    assert "raise n_init" in repr(found)


def test_segment_corrects_outcomes():
    X, Y = weak_items(20_000)
    X = X == 1
    found = cc.segment(X.join(Y), 2, outcomes=list(Y), random_state=0)
    risk, spend = found.description_.outcome_profiles
    plain = cc.describe(X, found.labels_, outcomes=Y).outcome_profiles[0]
    yes = risk.levels.index(True)
    assert_allclose(np.sort(risk.values[:, yes]), [0.1, 0.4], atol=0.015)
    assert_allclose(np.sort(plain.values[:, yes]), [0.15, 0.35], atol=0.015)
    assert_allclose(np.sort(spend.values[:, 0]), [0, 2], atol=0.06)
    assert repr(found).count("95% interval") == 4
    cc.save(found, file := io.BytesIO())
    assert repr(cc.load(io.BytesIO(file.getvalue()))) == repr(found)
    assert found.fit_statistics(X, np.full(len(X), 7), n_starts=0).n_rows == pytest.approx(len(X))


def test_intervals_cover():
    model, hits = likeliest(weak_items(50_000)[0]), []
    high = np.argsort(model.level_frequencies_["a"][1.0])
    for seed in range(1, 41):
        X, Y = weak_items(500, seed)
        weights = np.random.default_rng(seed + 100).uniform(1, 9, 500)
        risk, spend = cc.describe(X, model, outcomes=Y, sample_weight=weights).outcome_profiles
        ends = np.vstack([risk.intervals[high, risk.levels.index(True)], spend.intervals[high, 0]])
        hits += list((ends[:, 0] < [0.1, 0.4, 0, 2]) & (ends[:, 1] > [0.1, 0.4, 0, 2]))
    assert 0.88 < np.mean(hits) < 0.995


def test_certain_classes_leave_every_kind_of_outcome_as_it_is():
    Y = mixed(200)[0].assign(day=pd.date_range("2020", periods=200), big=2**60 + np.arange(200))
    X = np.random.default_rng(0).normal(np.arange(200) % 2 * 100)[:, None]
    model = cc.LatentClass(2, random_state=0).fit(X)
    fixed, plain = (
        cc.describe(X, by, outcomes=Y).outcome_profiles for by in (model, model.labels_)
    )
    for one, other in zip(fixed, plain, strict=True):
        assert_allclose(one.values, other.values, atol=1e-9)
        assert (one.intervals[..., 0] <= one.values).all()
        assert other.intervals is None


@pytest.mark.parametrize("method", [None, cc.KMeans(), cc.FuzzyCMeans(), cc.DBSCAN()], ids=repr)
def test_every_segmentation_has_probabilities(method):
    X = np.random.default_rng(0).normal(np.repeat([[0, 0], [20, 0], [0, 20]], [20, 60, 40], 0))
    k = None if isinstance(method, cc.DBSCAN) else 3
    cc.save(cc.segment(X, k, method=method, random_state=0), file := io.BytesIO())
    found = cc.load(io.BytesIO(file.getvalue()))
    shares, labels = found.predict_proba(X), found.predict(X)
    assert shares.shape == (120, found.n_clusters_)
    assert_allclose(shares.sum(axis=1), labels >= 0)
    assert_array_equal(shares.argmax(axis=1)[labels >= 0], labels[labels >= 0])


def test_any_start_beats_one_that_left_a_class_empty():
    assert is_cheaper(1e300, np.inf)
    assert not is_cheaper(np.inf, np.inf)


def test_counts_of_copies_narrow_the_intervals():
    X, Y = weak_items(300)
    model, copies = likeliest(X), np.arange(300) % 4
    rows = X.index.repeat(copies)
    counted = cc.describe(X, model, outcomes=Y, frequency_weight=copies)
    repeated = cc.describe(X.loc[rows], model, outcomes=Y.loc[rows])
    assert_allclose(*([t.interval for t in d.outcomes] for d in (counted, repeated)))
