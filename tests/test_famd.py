"""FAMD against its definition and against prince, and the map that is drawn on it."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import prince
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._fit import lanczos
from tests.support import tied_frame


def standardised(X, weights):
    """The dense matrix of the definition, with 0 for a gap, and the column of each entry."""
    parts = []
    for _, cells in X.items():
        is_number, seen = cells.dtype == float, cells.notna().to_numpy()
        x = (cells.to_frame() if is_number else pd.get_dummies(cells)).to_numpy(float)
        mean = np.average(x[seen], 0, weights[seen])
        spread = np.average((x[seen] - mean) ** 2, 0, weights[seen]) if is_number else mean
        parts.append(np.where(seen[:, None], (x - mean) / np.sqrt(spread), 0))
    return np.hstack(parts), np.repeat(np.arange(len(parts)), [p.shape[1] for p in parts])


def assert_same_axes(found, expected):
    expected = np.asarray(expected)
    assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-6)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([3, 40]), st.sampled_from([1, 3, 9]), st.booleans())
def test_the_definition_with_gaps_and_weights(seed, n_levels, k, weighted):
    X = tied_frame(seed, 400, 5, 2, missing=0.1, n_levels=n_levels)
    weights = np.random.default_rng(seed).lognormal(0, weighted, len(X))
    Z, owners = standardised(X, weights)
    _, roots, vectors = np.linalg.svd(Z * np.sqrt(weights / weights.sum())[:, None], False)
    model = cc.FAMD(k).fit(X, sample_weight=weights)
    assert_same_axes(model.transform(X), Z @ vectors[:k].T)
    assert_allclose(model.explained_variance_, roots[:k] ** 2)
    assert_allclose(model.explained_variance_ratio_, roots[:k] ** 2 / (roots**2).sum())
    assert_allclose(model.contributions_, [np.bincount(owners, v**2) for v in vectors[:k]], 0, 1e-7)


@pytest.mark.parametrize("method", ["FAMD", "MCA", "PCA"])
def test_prince(method):
    mixed, _ = cc.datasets.make_clusters(300, 4, n_numeric=4, random_state=0, frame="pandas")
    numbers = mixed.select_dtypes(float)
    X = {"FAMD": mixed, "PCA": numbers, "MCA": mixed.drop(columns=numbers.columns)}[method]
    ours, theirs = cc.FAMD(3).fit(X), getattr(prince, method)(n_components=3, engine="scipy").fit(X)
    factor = X.shape[1] if method == "MCA" else 1  # MCA averages over the columns
    assert_same_axes(ours.transform(X), theirs.transform(X) * np.sqrt(factor))
    assert_allclose(ours.explained_variance_, theirs.eigenvalues_ * factor)
    assert_allclose(100 * ours.explained_variance_ratio_, theirs.percentage_of_variance_)
    if method == "FAMD":
        assert_allclose(ours.contributions_.T, theirs.variable_contributions_.loc[X.columns])


@pytest.mark.parametrize("dtype", [float, bool])
def test_wide_sparse_rows_are_standardised_numbers(dtype):
    rng = np.random.default_rng(0)
    X = (rng.random((400, 300)) * (rng.random((400, 300)) < 0.1)).astype(dtype)
    model, peer = cc.FAMD().fit(sparse.csr_array(X)), PCA(2, svd_solver="full")
    assert model.schema_.columns[0].is_block
    expected = peer.fit_transform((X - X.mean(axis=0)) / X.std(axis=0))
    assert_same_axes(model.transform(sparse.csr_array(X)), expected)
    assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_)
    assert_allclose(model.contributions_, peer.components_**2, atol=1e-8)


def test_a_set_is_its_items_over_its_mean_size():
    rng = np.random.default_rng(0)
    held, x = rng.random((300, 6)) < np.linspace(0.1, 0.8, 6), rng.normal(size=300)
    seen = np.arange(300) % 7 > 0
    sets = [
        np.flatnonzero(row).tolist() if ok else None for row, ok in zip(held, seen, strict=True)
    ]
    shares, peer = held[seen].mean(axis=0), PCA(3)
    Z = np.c_[(held - shares) / np.sqrt(shares * shares.sum()) * seen[:, None], x / x.std()]
    model = cc.FAMD(3)
    assert_same_axes(model.fit_transform({"s": sets, "x": x}), peer.fit_transform(Z))
    assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_)


def test_a_cycle_is_a_circle_and_one_column():
    model = cc.FAMD(schema=cc.Schema(cyclic={"hour": 24}))
    assert_allclose(np.hypot(*model.fit_transform({"hour": np.arange(24.0)}).T), 1)
    assert_allclose(model.contributions_, 1)


def test_a_column_weight_is_so_many_copies():
    X = tied_frame(0)
    weighted = cc.FAMD(schema=cc.Schema(weights={"c0": 2, "c1": 0})).fit_transform(X)
    assert_same_axes(weighted, cc.FAMD().fit_transform(X.assign(c1=X["c0"])))


def test_ten_thousand_levels():
    """With one number, the top eigenvalue is 1 plus the root of the correlation ratio."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": np.arange(30_000) % 10_000, "x": rng.normal(size=30_000)})
    ratio = X.groupby("shop")["x"].transform("mean").var() / X["x"].var()
    model = cc.FAMD().fit(X.astype({"shop": "category"}))
    assert_allclose(model.explained_variance_, [1 + np.sqrt(ratio), 1])


def test_threads_change_no_bit_of_a_wide_fit():
    X = np.random.default_rng(0).integers([3000, 4, 4], size=(12_000, 3))
    model, found = cc.FAMD(schema=cc.Schema(nominal=[0, 1, 2])), []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads):
            found.append(model.fit_transform(X))
    assert_array_equal(*found)


def test_an_unseen_level_is_a_gap_and_an_empty_row_is_central():
    X = tied_frame(0)
    model = cc.FAMD().fit(X)
    assert_array_equal(model.transform(X.assign(c0="new")), model.transform(X.assign(c0=None)))
    assert_array_equal(model.transform(X.reindex([-1])), 0)


def test_row_order_and_the_scale_of_weights_change_no_sign():
    X = tied_frame(1)
    expected = cc.FAMD(4).fit_transform(X)
    for seed, weight in enumerate([1e-3, 1, 1e3]):
        model = cc.FAMD(4).fit(X.sample(frac=1, random_state=seed), sample_weight=weight)
        assert_allclose(model.transform(X), expected, atol=1e-6)


@pytest.mark.parametrize(("cells", "variance"), [("aab", 1), ("aaa", 0), ("a", 0)])
def test_components_beyond_the_rank_are_zero(cells, variance):
    model = cc.FAMD(3)
    points = model.fit_transform({"c": list(cells), "same": [0.1] * len(cells)})
    assert_allclose(points.var(axis=0), [variance, 0, 0])
    assert_allclose(model.explained_variance_ratio_, [variance, 0, 0])


def test_a_search_that_does_not_settle_says_so(monkeypatch):
    monkeypatch.setattr(lanczos, "MOST_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="did not settle"):
        cc.FAMD().fit(tied_frame(0, n_levels=20))


def test_frames_come_out_of_a_pipeline_and_of_a_saved_model():
    X = tied_frame(0).rename(index=str)
    steps = make_pipeline(cc.FAMD().set_output(transform="pandas"), cc.KMeans(2)).fit(X)
    assert steps[1].feature_names_in_.tolist() == ["famd0", "famd1"]
    cc.save(steps[0], file := io.BytesIO())
    found = cc.load(io.BytesIO(file.getvalue())).transform(X)
    pd.testing.assert_frame_equal(found, steps[0].transform(X))
    assert found.index.equals(X.index)


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close("all")


def test_the_map_has_the_rows_and_centres_of_a_weighted_fit(ax):
    X, y = cc.datasets.make_clusters(200, 3, n_numeric=2, random_state=0)
    weights, y = np.arange(200) % 4, np.where(np.arange(200) < 8, -1, y)
    points = cc.FAMD().fit_transform(X, sample_weight=weights)
    (dots,) = cc.plot.scatter(X, y, sample_weight=weights, ax=ax).collections
    rows = np.abs(dots.get_offsets()[:, None] - points).sum(axis=2).argmin(axis=1)
    assert sorted(rows) == np.flatnonzero(weights).tolist()
    assert_allclose(dots.get_offsets(), points[rows], atol=1e-8)
    assert_allclose(dots.get_sizes() / dots.get_sizes().min(), weights[rows])
    assert len(np.unique(np.c_[dots.get_facecolors(), y[rows]], axis=0)) == 4
    centres = {text.get_text(): text.xy for text in ax.texts}
    for c in range(3):
        assert_allclose(centres[str(c)], np.average(points, 0, weights * (y == c)), atol=1e-8)
    assert ax.get_legend().get_texts()[-1].get_text() == "no cluster  (4.0%)"


def test_a_large_table_is_sampled_and_a_model_gives_the_labels(ax):
    X, _ = cc.datasets.make_clusters(3000, 3, n_numeric=2, random_state=0)
    cc.plot.scatter(X, cc.KMeans(3, n_init=1, random_state=0).fit(X), max_rows=100, ax=ax)
    assert ax.get_title() == "Map of 100 of 3,000 rows"
    assert (len(ax.collections[0].get_offsets()), len(ax.texts)) == (100, 3)


def test_equal_rows_are_one_dot_and_users_text_stays_text(ax):
    names = [r"$\bad$"] * 3 + ["_b"]
    cc.plot.scatter({r"$\worse$": names}, names, ax=ax).figure.canvas.draw()
    assert_allclose(np.sort(ax.collections[0].get_sizes()), [30, 90])
    assert ax.get_xlabel().endswith(r"$\worse$")
    assert [t.get_text() for t in ax.get_legend().get_texts()] == [
        r"$\bad$  (75.0%)",
        "_b  (25.0%)",
    ]
