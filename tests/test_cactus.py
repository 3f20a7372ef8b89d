import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2_contingency
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust import _machine
from catclust._cluster.cactus.strong_pairs import strong_pairs
from catclust._native import cactus as native
from catclust._table.space import Space
from tests.support import interrupted, tied_frame

LOW, MIDDLE, HIGH = range(10), range(5, 15), range(10, 20)


def planted(boxes, n_columns=4):
    rng = np.random.default_rng(0)
    parts = [rng.integers(100, size=(n, n_columns)) for n in [200_000] + [10_000] * len(boxes)]
    for part, box in zip(parts[1:], boxes, strict=True):
        for j, levels in box.items():
            part[:, j] = rng.choice(levels, len(part))
    return np.vstack(parts)


def as_sets(regions):
    return {frozenset((j, level) for j in region for level in region[j]) for region in regions}


def inside(X, region, tolerance):
    gaps = X[list(region)].isna().sum(axis=1)
    misses = len(region) - gaps - sum(X[name].isin(levels) for name, levels in region.items())
    return ((2 * gaps < len(region)) & (misses <= tolerance * len(region))).to_numpy()


def noisy(seed, n_rows, n_columns, missing=0.05):
    return cc.datasets.make_clusters(
        n_rows, n_nominal=n_columns, noise=0.2, missing=missing, random_state=seed, frame="pandas"
    )


@pytest.mark.parametrize("settings", [{}, {"alpha": 3}, {"alpha": 3, "min_levels": 2}])
@pytest.mark.parametrize("first", [HIGH, MIDDLE, LOW], ids=["apart", "overlapping", "coinciding"])
def test_planted_boxes(first, settings):
    boxes = [dict.fromkeys(range(4), LOW), {0: first, 1: HIGH, 2: HIGH, 3: HIGH}]
    X = planted(boxes)
    model = cc.CACTUS(**settings).fit(X)
    assert model.n_clusters_ == 2
    assert as_sets(model.regions_) == as_sets(boxes)
    for label, region in enumerate(model.regions_):
        assert_array_equal(model.labels_ == label, inside(pd.DataFrame(X), region, 0))
    if settings:
        assert_allclose(model.lifts_, model.supports_ / (len(X) * 0.1**4))


@pytest.mark.parametrize("alpha", [None, 3])
def test_subspace_clusters_share_rows(alpha):
    boxes = [dict.fromkeys([0, 1, 2], LOW), dict.fromkeys([3, 4], HIGH)]
    X = planted(boxes, 6)
    model = cc.CACTUS(alpha).fit(X)
    assert [as_sets([region]) for region in model.regions_] == [as_sets([box]) for box in boxes]
    assert_array_equal(
        model.predict([[0, 0, 0, 10, 10, 0], [0, 0, 500, 10, 10, 0], [0, 0, 50, 0, 0, 0]]),
        [0, 1, -1],
    )
    assert as_sets(cc.CACTUS(alpha, min_columns=3).fit(X).regions_) == as_sets(boxes[:1])


def test_strong_pairs_follow_a_g_test():
    X = noisy(0, 200, 4)[0].assign(constant="a")
    table = cc.encode(X)
    space = Space(table.schema, "none")
    found, bar, _ = strong_pairs(space, space.pack(table), 1.25, None, 1)
    levels = [
        (column.name, level, slots[i])
        for column, slots in zip(
            space.categorical, space.slots.levels(np.arange(space.slots.count)), strict=True
        )
        for i, level in enumerate(column.levels)
        if column.name != "constant"
    ]
    pairs = [(a, b) for a, b in itertools.combinations(levels, 2) if a[0] != b[0]]
    expected = np.zeros_like(found)
    for (first, a, i), (second, b, j) in pairs:
        rows = X[[first, second]].dropna()
        counts = np.bincount(2 * (rows[first] != a) + (rows[second] != b), minlength=4)
        test = chi2_contingency(counts.reshape(2, 2), correction=False, lambda_="log-likelihood")
        if counts[0] > 1.25 * test.expected_freq[0, 0] and test.pvalue < 0.05:
            expected[i, j] = expected[j, i] = test.statistic / 2
    assert expected.any()
    assert_allclose(bar, np.log(len(pairs)))
    assert_allclose(found, expected, rtol=1e-6)


@given(seed=st.integers(0, 10**6), density=st.sampled_from([0.3, 0.6, 0.9]))
def test_candidates_are_maximal_and_include_every_distinguished_region(seed, density):
    space = Space(cc.encode(tied_frame(0, 50, 4, 0)).schema, "none")
    owners = {
        s: j
        for j, slots in enumerate(space.slots.levels(np.arange(space.slots.count)))
        for s in slots
    }
    rng, strengths = np.random.default_rng(seed), np.zeros((20, 20), np.float32)
    for a, b in itertools.combinations(owners, 2):
        if owners[a] != owners[b] and rng.random() < density:
            strengths[a, b] = strengths[b, a] = rng.integers(1, 4)
    cliques = [frozenset()]
    for a, owner in owners.items():
        cliques += [
            c | {a} for c in cliques if all(owner == owners[b] or strengths[a, b] for b in c)
        ]
    cliques = set(cliques)
    maximal = {c for c in cliques if not any(c | {a} in cliques for a in owners if a not in c)}
    holders = [[c for c in maximal if {a, b} <= c] for a, b in np.argwhere(strengths).tolist()]

    regions = native.grow_regions(space.layout, strengths, np.flatnonzero(strengths), 0, 100)
    found = {frozenset(np.flatnonzero(region).tolist()) for region in regions}
    assert len(found) == len(regions)
    assert {held[0] for held in holders if len(held) == 1} <= found <= maximal


@given(
    seed=st.integers(0, 100),
    n_rows=st.sampled_from([300, 2048, 2049]),
    n_columns=st.integers(5, 20),
    tolerance=st.sampled_from([0.125, 0.25, 0.5]),
)
def test_labels_and_supports_follow_the_regions(seed, n_rows, n_columns, tolerance):
    X, weights = noisy(seed, n_rows, n_columns)[0], np.arange(n_rows) % 4 + 0.5
    model = cc.CACTUS(tolerance=tolerance).fit(X, sample_weight=weights)
    member = np.array([inside(X, region, tolerance) for region in model.regions_])
    assert_array_equal(model.labels_, np.where(member.any(axis=0), member.argmax(axis=0), -1))
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.supports_, member @ weights)
    assert (np.diff(model.lifts_) <= 0).all()


def test_expected_support_is_that_of_independent_columns():
    X = noisy(0, 600, 5, missing=0)[0]
    model = cc.CACTUS().fit(X)
    grid = pd.DataFrame(itertools.product(*(X[name].unique() for name in X)), columns=X.columns)
    chances = np.prod([grid[name].map(X[name].value_counts(normalize=True)) for name in X], axis=0)
    expected = [len(X) * chances @ inside(grid, region, 0.2) for region in model.regions_]
    assert_allclose(model.supports_ / model.lifts_, expected)


def test_rows_that_skipped_a_block_of_columns_hide_no_cluster():
    X = noisy(0, 600, 12, missing=0)[0]
    alone = cc.CACTUS().fit(X)
    survey = X.reindex(range(3000)).assign(asked="yes")
    among = cc.CACTUS().fit(survey)
    assert alone.n_clusters_ > 1
    assert among.regions_ == alone.regions_
    assert_allclose(among.lifts_, alone.lifts_)


@pytest.mark.parametrize("alpha", [None, 3])
def test_a_weight_counts_as_copies(heart, alpha):
    X, weights = heart[0], np.arange(303) % 3 + 1
    weighted = cc.CACTUS(alpha).fit(X, sample_weight=weights)
    copied = cc.CACTUS(alpha).fit(X.loc[X.index.repeat(weights)])
    assert weighted.regions_ == copied.regions_
    assert_allclose(weighted.lifts_, copied.lifts_)


def test_threads_change_no_bit():
    X, weights = noisy(0, 40_000, 30)[0], np.random.default_rng(0).random(40_000)
    table, found = cc.encode(X), []
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            model = cc.CACTUS().fit(table, sample_weight=weights)
        found.append((model.regions_, model.lifts_.tolist(), model.labels_.tobytes()))
    assert found[0] == found[1]


def test_defaults_on_real_and_on_wide_tables(mushroom):
    X, y = mushroom
    labels = cc.CACTUS().fit_predict(X)
    assert (labels >= 0).mean() > 0.7
    assert cc.metrics.accuracy(np.asarray(y)[labels >= 0], labels[labels >= 0]) > 0.95
    X, y = noisy(0, 1000, 60)
    assert adjusted_rand_score(y, cc.CACTUS().fit_predict(X)) > 0.7


def test_bins_unused_columns_and_many_levels():
    X = pd.DataFrame({"size": np.arange(3000) / 2, "kind": ["small"] * 600 + ["large"] * 2400})
    X["echo"], X["fixed"] = X["kind"], 1
    X["owner"] = [f"o{i // 4}" for i in range(2400)] + ["zoo"] * 600
    model = cc.CACTUS(schema=cc.Schema(weights={"echo": 0})).fit(X.sample(frac=1, random_state=0))
    assert {"size": [(None, 299.5)], "kind": ["small"]} in [
        {name: levels for name, levels in region.items() if name != "owner"}
        for region in model.regions_
    ]
    assert {"size": [(1199.5, None)], "owner": ["zoo"]} in model.regions_


@pytest.mark.parametrize(
    ("X", "settings", "reason"),
    [
        (np.random.default_rng(0).geometric(0.5, (20_000, 5)), {}, "look independent"),
        ([["a"], ["b"]], {}, "look independent"),
        ([[0, 0], [1, 1]] * 50, {"alpha": 3}, "Lower alpha"),
        ([[0, 0], [1, 1]] * 50, {"min_levels": 2}, "min_columns and min_levels"),
        ([[0, 0], [1, 1]] * 50, {"min_support": 0.6}, "Lower min_support"),
    ],
)
def test_it_says_why_it_found_nothing(X, settings, reason):
    with pytest.warns(ConvergenceWarning, match=reason):
        model = cc.CACTUS(**settings).fit(X)
    assert model.regions_ == []
    assert set(model.labels_) == set(model.predict(X)) == {-1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_candidates": 20}, "more than max_candidates=20 regions. Raise min_lift"),
        ({"alpha": 0.5}, "alpha must be finite and at least 1"),
        ({"tolerance": 0.9}, "tolerance must be"),
        ({"min_support": 30}, "min_support must be"),
        ({"min_columns": 1}, "min_columns must be"),
    ],
)
def test_refusals(mushroom, settings, message):
    with pytest.raises(ValueError, match=message):
        cc.CACTUS(**settings).fit(mushroom[0])


def test_a_summary_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(_machine, "available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"pairs of [\d,]+ levels would take"):
        cc.CACTUS().fit(np.random.default_rng(0).integers(100, size=(2000, 50)))


def test_ctrl_c():
    with interrupted():
        cc.CACTUS().fit(np.random.default_rng(0).integers(2, size=(20_000, 1000), dtype=np.uint8))
