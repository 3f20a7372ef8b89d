import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._cluster.twostep.merges import Merges, choose_n_clusters
from catclust._model.cluster_features import Likelihood
from catclust._model.leaves import Leaves
from catclust._model.summaries import Summaries
from catclust._native import runtime
from catclust._table.space import Space
from tests.support import interrupted, partition, tied_frame, tied_frames


class Definition:
    """The cost of a set of rows, straight from their cells. The last row given may be a new one."""

    def __init__(self, frame, column_weights=None):
        self.cells = [
            (cells.to_numpy(), cells.var()) if name[0] == "x" else (cells.factorize()[0], None)
            for name, cells in frame.items()
        ]
        self.weights = [(column_weights or {}).get(name, 1) for name in frame]

    def cost(self, rows):
        total = 0
        for (cells, variance), weight in zip(self.cells, self.weights, strict=True):
            values = cells[rows]
            values = values[values >= 0] if variance is None else values[~np.isnan(values)]
            if len(values) and variance is None:
                counts = np.bincount(values)
                total -= weight * np.log(counts[values] / len(values)).sum()
            elif len(values):
                total += weight * len(values) / 2 * math.log(variance + values.var())
        return total

    def distance(self, a, b):
        return self.cost([*a, *b]) - self.cost(a) - self.cost(b)


def leaves_of(X, groups, schema=None):
    table = cc.encode(X, schema)
    space = Space(table.schema, "standard")
    return Leaves(Summaries.of(space, space.pack(table), groups, max(groups) + 1), len(X))


def finished(leaves, **settings):
    model = cc.TwoStep(**settings)
    model._adopt(leaves.summaries.space.schema)
    model._finish(leaves)
    return model


def planted(n_rows, n_clusters, **settings):
    wanted = {"n_numeric": 3, "noise": 0.1, "random_state": 1, "frame": "pandas"} | settings
    return cc.datasets.make_clusters(n_rows, n_clusters, **wanted)


@given(X=tied_frames())
def test_every_merge_is_a_closest_pair_by_the_definition(isa, X):
    groups, column_weights = np.arange(len(X)) ** 2 % 19 % 11, {"c0": 2.5, X.columns[-1]: 0.5}
    groups = np.unique(groups, return_inverse=True)[1]
    leaves = leaves_of(X, groups, cc.Schema(weights=column_weights))
    definition = Definition(X, column_weights)
    live = {g: list(np.flatnonzero(groups == g)) for g in range(len(leaves))}
    linkage = Merges(Likelihood.of(leaves), leaves.summaries).linkage
    for node, (a, b, height, _) in enumerate(linkage, len(leaves)):
        least = min(definition.distance(live[p], live[q]) for p in live for q in live if p < q)
        assert height == pytest.approx(least, abs=1e-9)
        assert height == pytest.approx(definition.distance(live[a], live[b]), abs=1e-9)
        live[node] = live.pop(a) + live.pop(b)


@given(X=tied_frames(), k=st.sampled_from([2, 8, 11]))
def test_a_row_goes_to_the_cluster_at_the_least_distance(isa, X, k):
    groups = np.arange(len(X)) % k
    labels = finished(leaves_of(X, groups), n_clusters=k).predict(X)
    definition = Definition(X)
    for row in [*range(0, len(X), 41), len(X) - 1]:
        distances = [definition.distance(np.flatnonzero(groups == g), [row]) for g in range(k)]
        assert distances[labels[row]] == pytest.approx(min(distances), abs=1e-9)


def test_columns_of_many_levels(isa):
    X = tied_frame(0, 900, 2, 1, missing=0.1, n_levels=400)
    groups = np.arange(900) % 3
    leaves, definition = leaves_of(X, groups), Definition(X)
    rows = [np.flatnonzero(groups == g) for g in range(3)]
    a, b, height, _ = Merges(Likelihood.of(leaves), leaves.summaries).linkage[0]
    assert height == pytest.approx(definition.distance(rows[int(a)], rows[int(b)]))
    for row, label in enumerate(finished(leaves, n_clusters=3).predict(X[:20])):
        assert label == np.argmin([definition.distance(members, [row]) for members in rows])


@given(X=tied_frames(), most=st.sampled_from([4, 9, 100]), weighted=st.booleans())
def test_the_leaves_are_few_and_hold_every_row_once(isa, X, most, weighted):
    X = pd.concat([X] * 5).assign(z=np.sqrt(np.arange(5 * len(X))))
    weights = 0.5 + np.arange(len(X)) % 3 * weighted
    model = cc.TwoStep(1, max_leaves=most).fit(X, sample_weight=weights)
    whole, space = model._model_.summaries, model._leaves_.summaries.space
    assert most // 2 <= model.n_leaves_ <= most
    assert whole.weights[0] == weights.sum()
    for column, counts in zip(space.categorical, whole.level_counts, strict=True):
        assert_array_equal(counts[0], column.counts)
    assert_allclose(whole.means, 0, atol=1e-12)
    assert_allclose(whole.squares, whole.observed)


def test_rows_past_the_largest_round_are_read_once():
    X = np.random.default_rng(0).integers(3, size=(1_100_077, 2), dtype=np.uint8)
    model = cc.TwoStep(9, schema=cc.Schema(nominal="all")).fit(X)
    pairs = 3 * X[:, 0] + X[:, 1]
    assert sorted(model._model_.summaries.weights) == sorted(np.bincount(pairs))
    assert len(np.unique(9 * model.labels_ + pairs)) == 9


def test_threads_and_instruction_sets_change_no_bit():
    X, states, before = tied_frame(0, 20_000, 6, 2, missing=0.05), set(), runtime.current_isa()
    try:
        for name, n_threads in zip(runtime.available_isas() * 3, (1, 2, 3), strict=False):
            runtime.select_isa(name)
            with threadpool_limits(n_threads):
                states.add(pickle.dumps(cc.TwoStep().fit(X)))
    finally:
        runtime.select_isa(before)
    assert len(states) == 1


@pytest.mark.parametrize("seed", range(3))
def test_mushroom_in_two_clusters(mushroom, seed):
    X, y = mushroom
    counts = pd.crosstab(cc.TwoStep(2, random_state=seed).fit_predict(X), np.asarray(y))
    assert sorted(counts.to_numpy().tolist()) == [[0, 3024], [4208, 892]]  # 89.0%


def test_mushroom_from_its_23_components(mushroom):
    X, y = mushroom
    schema = cc.Schema(missing="level")
    leaves = leaves_of(X, cc.cut(cc.linkage(X, "single", "matching", schema=schema), 23), schema)
    merges = Merges(Likelihood.of(leaves), leaves.summaries)
    assert merges.likelihood.n_parameters() == 95
    assert merges.linkage[-1, 2] == pytest.approx(33163.056, abs=1e-3)
    model = finished(leaves)
    assert model.selection_["bic"][0] == pytest.approx(358428.159, abs=1e-3)
    assert np.argmax(model.selection_["change_ratio"] < 0.04) == 13
    assert_allclose(model.selection_["distance_ratio"][[3, 5]], [1.748, 1.626], atol=1e-3)
    assert model.n_clusters_ == 6
    for k, n_pure in [(2, 1), (4, 3), (6, 4)]:
        labels = finished(leaves, n_clusters=k).predict(X)
        assert round(cc.metrics.accuracy(y, labels), 3) == 0.890
        assert cc.metrics.pure_clusters(y, labels) == n_pure


def test_the_first_bic_that_spss_prints():
    rng = np.random.default_rng(0)
    cars = pd.DataFrame(rng.gamma(2, size=(152, 9))).assign(type=["car"] * 112 + ["truck"] * 40)
    assert cc.TwoStep().fit(cars).selection_["bic"][0] == pytest.approx(1214.377, abs=1e-3)
    flowers = np.column_stack([rng.normal(size=(150, 4)), np.full(150, 0.1)])
    assert cc.TwoStep().fit(flowers).selection_["bic"][0] == pytest.approx(453.970, abs=1e-3)


@pytest.mark.parametrize(("criterion", "per_parameter"), [("bic", math.log(600)), ("aic", 2)])
def test_the_criterion_is_that_of_the_clusters(criterion, per_parameter):
    X, y = planted(600, 3, n_numeric=0)
    model = finished(leaves_of(X, 4 * y + np.arange(600) % 4), criterion=criterion)
    assert model.n_clusters_ == 3
    cost = sum(
        200 * entropy(cells.value_counts()) for c in range(3) for _, cells in X[y == c].items()
    )
    expected = 2 * cost + per_parameter * 3 * (X.nunique() - 1).sum()
    assert model.selection_[criterion][2] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "jumps", "expected"),
    [
        ([-12942.7, -4151.5, -2848.3, -1591.0], [3.076, 1.444, 1.751, 1.008], 2),  # from SPSS
        ([-100, -50, -20, -10], [2, 1, 1.8, 1], 4),
        ([-100, -50, -3, -2], [1.5, 1.2, 9, 1], 2),
        ([-100, -1], [1, 5], 2),
        ([5, -50], [1, 5], 1),
    ],
)
def test_the_choice_from_a_table(changes, jumps, expected):
    change = np.array([np.nan, *changes])
    table = {
        "change": change,
        "change_ratio": change / change[1],
        "distance_ratio": np.array([np.nan, *jumps]),
    }
    assert choose_n_clusters(table) == expected


@pytest.mark.parametrize("batch", [20_000, 4000])
def test_sorted_rows_with_a_small_group_at_the_end(batch):
    X, y = planted(24_000, 6, missing=0.05)
    rows = np.argsort(y, kind="stable")[:20_600]
    X, y, model = X.iloc[rows], y[rows], cc.TwoStep(6)
    for first in range(0, len(X), batch):
        model.partial_fit(X[first : first + batch])
    assert model.n_leaves_ <= 512
    for labels in (model.predict(X), cc.TwoStep(6).fit_predict(X)):
        assert adjusted_rand_score(y, labels) > 0.99
        assert cc.metrics.accuracy(labels[-600:], y[-600:]) > 0.98
        assert np.bincount(labels).min() < 700


def test_batches_give_the_criterion_of_the_whole_table(heart):
    X, model = heart[0].sort_values("age"), cc.TwoStep()
    for first in range(0, len(X), 50):
        model.partial_fit(X[first : first + 50])
    assert model.selection_["bic"][0] == pytest.approx(cc.TwoStep().fit(X).selection_["bic"][0])


@pytest.mark.parametrize("n_rows", [400, 5000])
def test_noise_is_set_aside(n_rows):
    X, y = planted(n_rows, 3, noise=0.05)
    junk = planted(n_rows // 50, 1, noise=1)[0]
    junk[["numeric_0", "numeric_1"]] = np.random.default_rng(0).uniform(-15, 15, (len(junk), 2))
    both = pd.concat([X, junk])
    model = cc.TwoStep(noise=0.25).fit(both)
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(y, model.labels_[:n_rows]) > 0.99
    assert np.mean(model.labels_[n_rows:] == -1) > 0.85
    assert_array_equal(model.predict(both), model.labels_)
    assert cc.TwoStep().fit_predict(both).min() == 0


def test_a_weight_counts_as_copies_and_shares_as_rows():
    X, _ = planted(150, 3)
    weights = 1 + np.arange(150) % 3
    copied = cc.TwoStep().fit(X.loc[X.index.repeat(weights)])
    for expected, found in [
        (copied, cc.TwoStep().fit(X, sample_weight=weights)),
        (cc.TwoStep().fit(X), cc.TwoStep().fit(X, sample_weight=np.full(150, 2.0**-20))),
    ]:
        assert_allclose(found.selection_["bic"], expected.selection_["bic"])
        assert partition(found.predict(X)) == partition(expected.predict(X))


def test_huge_weights_lose_no_precision():
    X, y = planted(2000, 4)
    assert partition(cc.TwoStep(4).fit_predict(X, sample_weight=1e30)) == partition(y)


def test_small_cases():
    model = cc.TwoStep(2).fit([["a", 1], ["a", 3], ["b", 11], ["b", 13]])
    assert np.asarray(model.cluster_centers_, object).tolist() == [["a", 2], ["b", 12]]
    assert_array_equal(model.level_frequencies_[0]["a"], [1, 0])
    assert_array_equal(model.predict([["new", 12], ["new", 2], ["b", None]]), [1, 0, 1])
    assert_array_equal(cc.TwoStep(2).fit_predict([[1, "a"], [None, "a"], [9, "b"]]), [0, 0, 1])
    assert_array_equal(cc.TwoStep().fit_predict([["a", 1.5]]), [0])


def test_equal_rows_are_never_parted():
    X = [["a", 0.1], ["b", 0.7], ["c", 0.3]] * 300
    assert cc.TwoStep().fit(X).n_clusters_ == 3
    assert cc.TwoStep().fit(X[:1] * 500).n_clusters_ == 1
    assert cc.TwoStep(3).fit(X[:7]).set_params(n_clusters=5).partial_fit(X[2:]).n_clusters_ == 3
    with pytest.warns(ConvergenceWarning, match="so it gets 3"):
        assert partition(cc.TwoStep(5).fit_predict(X)) == partition(np.arange(900) % 3)


def test_more_clusters_than_leaves():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    assert len(set(cc.TwoStep(60, max_leaves=16).fit_predict(X))) == 60


@pytest.mark.parametrize(
    ("name", "value"),
    [("criterion", "icl"), ("noise", 2), ("max_leaves", 0), ("max_clusters", 0), ("n_clusters", 0)],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        cc.TwoStep(**{name: value}).fit([[1], [2]])


def test_a_tree_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"leaves.*GB.*Lower max_leaves"):
        cc.TwoStep(max_leaves=10**6).fit(np.arange(10.0**6)[:, None])


def test_ctrl_c():
    X = np.random.default_rng(0).normal(size=(10_000, 200))
    with interrupted():
        cc.TwoStep(max_leaves=10_000).fit(X)
