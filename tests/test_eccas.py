import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats.contingency import association
from sklearn import datasets
from threadpoolctl import threadpool_limits

import catclust as cc
from bench.workloads import adult_with_gaps
from tests import oracles
from tests.support import CONTAINERS, interrupted, tied_frame

PLAIN = {"grouping": False, "outlier_threshold": 0, "n_neighbors": 3, "shuffle": False}
each_nominal = pytest.mark.parametrize("nominal", ["frequencies", "indicators"])


def labelled(seed, n_rows=300, n_classes=2, missing=0.0):
    """Tied categories and one continuous number, so that rounding decides no nearest cluster."""
    rng = np.random.default_rng(seed)
    X = tied_frame(seed, n_rows, 3, 1, missing).assign(z=rng.normal(size=n_rows))
    signal = X["z"] + (X["c0"] == "v0") + rng.normal(size=n_rows) / 3
    return X, pd.qcut(signal, n_classes, labels=False).to_numpy()


@dataclass
class Cluster:
    cell: tuple
    label: int
    rows: list
    centre: list


class Slow:
    """The method from its definition, one row and one cluster at a time."""

    def __init__(self, X, y, weights, nominal, n_intervals):
        self.y, self.weights, self.nominal = y, weights, nominal
        self.blocks = oracles.indicators(X, weights)
        self.relevance = [self.weigh(*block) for block in self.blocks]
        numbers = np.nan_to_num(np.hstack([b for is_number, b in self.blocks if is_number]))
        positions = (numbers - numbers.min(axis=0)) / np.ptp(numbers, axis=0) * n_intervals + 1e-9
        self.cells = list(map(tuple, np.minimum(positions.astype(int), n_intervals - 1)))

    def weigh(self, is_number, block):
        seen, floor = ~np.isnan(block[:, 0]), 10 / self.weights.sum()
        x, y = (np.repeat(v[seen], self.weights[seen], axis=0) for v in (block, self.y))
        if not is_number and self.nominal == "frequencies":
            return 2 * (association(pd.crosstab(x.argmax(axis=1), y).to_numpy()) ** 2 + floor)
        return pd.DataFrame(x).groupby(y).transform("mean").to_numpy().var(0) / x.var(0) + floor

    def centre(self, rows):
        return [
            oracles.block_mean(b[rows], self.weights[rows], oracles.block_mean(b, self.weights))
            for _, b in self.blocks
        ]

    def costs(self, point, clusters):
        total = np.zeros(len(clusters))
        for j, (x, (is_number, _)) in enumerate(zip(point, self.blocks, strict=True)):
            centres = np.array([cluster.centre[j] for cluster in clusters]).reshape(-1, len(x))
            if is_number or self.nominal == "indicators":
                total += np.nan_to_num((centres - x) ** 2 @ self.relevance[j])
            else:
                total += np.nan_to_num(self.relevance[j] * (1 - centres @ x))
        return total

    def scan(self, seeds, most=np.inf):
        clusters = [Cluster(seed.cell, seed.label, [], seed.centre) for seed in seeds]
        for row, (cell, label) in enumerate(zip(self.cells, self.y, strict=True)):
            near = [cluster for cluster in clusters if cluster.cell == cell]
            near = [c for c in near if c.label == label or len(clusters) < most]
            costs = self.costs([block[row] for _, block in self.blocks], near)
            home = near[costs.argmin()] if near else None
            if home is None or home.label != label:
                clusters.append(home := Cluster(cell, label, [], []))
            home.rows.append(row)
            home.centre = self.centre(home.rows)
        return [cluster for cluster in clusters if cluster.rows]

    def group(self, clusters):
        links = np.array([self.costs(cluster.centre, clusters) for cluster in clusters])
        np.fill_diagonal(links, np.inf)
        while pairs := [
            (a, b)
            for a, b in enumerate(links.argmin(axis=1))
            if a < b and links[b].argmin() == a and clusters[a].label == clusters[b].label
        ]:
            a, b = pairs[0]
            clusters[a].rows += clusters.pop(b).rows
            clusters[a].centre = self.centre(clusters[a].rows)
            links[a] = links[:, a] = np.minimum(links[a], links[b])
            links[a, a] = np.inf
            links = np.delete(np.delete(links, b, 0), b, 1)
        return clusters

    def check(self, model, X, clusters):
        z = [np.average(X["z"][c.rows], weights=self.weights[c.rows]) for c in clusters]
        order, expected = np.argsort(model.cluster_centers_["z"]), np.argsort(z)
        assert_allclose(model.cluster_centers_["z"][order], np.sort(z), atol=1e-9)
        assert_array_equal(model.cluster_classes_[order], [clusters[c].label for c in expected])
        sizes = np.array([self.weights[cluster.rows].sum() for cluster in clusters])
        assert_array_equal(model.cluster_weights_[order], sizes[expected])
        for row, shares in enumerate(model.predict_proba(X[:40])):
            costs = self.costs([block[row] for _, block in self.blocks], clusters) + 1e-25
            votes = np.zeros(len(shares))
            for c in np.argsort(costs)[:3]:
                votes[clusters[c].label] += 1 / costs[c]
            assert_allclose(shares, votes / votes.sum(), atol=1e-7)


@each_nominal
@settings(max_examples=3)
@given(
    seed=st.integers(0, 10**6),
    n_classes=st.integers(2, 4),
    missing=st.sampled_from([0.15, 0]),
    n_intervals=st.sampled_from([2, 1]),
    n_redistributions=st.sampled_from([1, 0]),
    heaviest=st.sampled_from([3, 1]),
)
def test_each_step_agrees_with_the_definition(
    isa, nominal, seed, n_classes, missing, n_intervals, n_redistributions, heaviest
):
    X, y = labelled(seed, 200, n_classes, missing)
    weights = np.random.default_rng(seed).integers(heaviest, size=len(y)) + 1
    slow, clusters = Slow(X, y, weights, nominal, n_intervals), []
    for _ in range(1 + n_redistributions):
        clusters = slow.scan(clusters)
    model = cc.ECCASClassifier(
        n_intervals, nominal=nominal, n_redistributions=n_redistributions, **PLAIN
    )
    slow.check(model.fit(X, y, weights), X, clusters)
    slow.check(model.set_params(grouping=True).fit(X, y, weights), X, slow.group(clusters))


def test_at_the_limit_rows_join_their_own_class(isa):
    X, y = labelled(0, n_classes=3)
    slow = Slow(X, y, np.ones(len(y), int), "frequencies", 1)
    model = cc.ECCASClassifier(1, n_redistributions=0, max_clusters=20, **PLAIN).fit(X, y)
    assert model.n_clusters_ == 20
    slow.check(model, X, slow.scan([], most=20))


def test_outliers_go_but_not_the_last_cluster_of_a_class():
    X, y = labelled(0)
    y = np.where(np.arange(len(y)) == 7, 2, y)
    every = cc.ECCASClassifier(**PLAIN).fit(X, y)
    model = cc.ECCASClassifier(**PLAIN | {"outlier_threshold": 4}).fit(X, y)
    weights = every.cluster_weights_
    assert weights.sum() == len(y)
    assert_array_equal(np.sort(model.cluster_weights_), [1, *np.sort(weights[weights >= 4])])
    assert model.cluster_classes_[model.cluster_weights_.argmin()] == 2


def test_one_pass_votes_for_every_threshold(isa):
    X, y = labelled(0)
    clusters = cc.ECCASClassifier(**PLAIN).fit(X, y)._model_.kept
    tiles, sizes, counts = clusters.summaries.space.pack(X), [2, 5, 8, 19, 30], [1, 4, 20]
    expected = [[clusters.first(s).vote(tiles, [s], [m])[0, 0] for m in counts] for s in sizes]
    assert_array_equal(clusters.vote(tiles, sizes, counts), expected)


@pytest.mark.filterwarnings("ignore:Column 'capital-gain' holds 99999")
def test_adult_in_any_order():
    X, y = adult_with_gaps()
    first, scores = np.arange(32_561), []
    for order in (first, np.argsort(y[first].to_numpy(), kind="stable")):
        model = cc.ECCASClassifier(random_state=0).fit(X.iloc[order], y[order])
        scores.append(model.score(X[32_561:], y[32_561:]))
        assert model.n_clusters_ < len(first) / 10
    assert min(scores) > 0.82
    assert np.ptp(scores) < 0.01


@pytest.mark.parametrize("shape", ["rings", "xor"])
def test_classes_that_no_single_column_predicts(shape):
    X, y = datasets.make_circles(1500, factor=0.7, noise=0.02, random_state=0)
    y = y if shape == "rings" else X[:, 0] * X[:, 1] > 0
    model = cc.ECCASClassifier(random_state=0).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.95


def test_equal_rows_vote_by_their_number():
    X, y = [["a"]] * 10 + [["b"]] * 10, ["no"] * 8 + ["yes"] * 9 + ["no"] * 3
    model = cc.ECCASClassifier(**PLAIN).fit(X, y)
    assert model.n_clusters_ == 4
    assert_allclose(
        model.predict_proba([["a"], ["b"], [None]]), [[0.8, 0.2], [0.3, 0.7], [0.55, 0.45]]
    )


def test_ordinal_levels_keep_their_order():
    schema = cc.Schema(ordinal={"size": ["S", "M", "L", "XL"]})
    model = cc.ECCASClassifier(schema=schema).fit({"size": ["S", "XL"] * 5}, [0, 1] * 5)
    assert_array_equal(model.predict({"size": ["M", "L"]}), [0, 1])


@each_nominal
def test_containers_columns_units_and_idle_rows_do_not_matter(nominal):
    X, y = labelled(1, missing=0.05)
    X = X.assign(constant=7, same="a", nothing=None, nan=np.nan)
    model = cc.ECCASClassifier(nominal=nominal, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    assert model.column_weights_["constant"] == model.column_weights_["same"] == 0
    others = [CONTAINERS[name](X) for name in ("polars", "arrow", "dicts")]
    for other in [*others, X.iloc[:, ::-1], X.assign(z=X["z"] * 1e6 + 5)]:
        assert_allclose(model.fit(other, y).predict_proba(other), expected, atol=1e-9)
    padded = pd.concat([X[:1].assign(z=1e3), X.reindex([-1]), X])
    model.fit(padded, [1, 1, *y], [0] + [1] * (len(y) + 1))
    assert_allclose(model.predict_proba(X), expected, atol=1e-9)
    assert_allclose(model.predict_proba(X.assign(c0="new", z=1e6)).sum(axis=1), 1)


def test_thread_count_changes_no_bit():
    X, y = labelled(0, 3000, 3, 0.05)
    states = set()
    for n_threads in (1, 2, 3):
        with threadpool_limits(n_threads):
            model = cc.ECCASClassifier(random_state=0).fit(X, y)
            states.add(pickle.dumps((model, model.predict_proba(X))))
    assert len(states) == 1


@pytest.mark.parametrize("by_class", [False, True])
def test_batches_learn_about_as_well_as_a_fit(by_class):
    X, y = labelled(0, 4000, 3, 0.05)
    order = np.argsort(-y[:3000], kind="stable") if by_class else np.arange(3000)
    whole, model = cc.ECCASClassifier(random_state=0), cc.ECCASClassifier(random_state=0)
    for rows in np.split(order, [3, *range(300, 3000, 300)]):
        model.partial_fit(X.iloc[rows], y[rows])
    whole.fit(X[:3000], y[:3000])
    assert model.column_weights_ == pytest.approx(whole.column_weights_)
    assert model.score(X[3000:], y[3000:]) > whole.score(X[3000:], y[3000:]) - 0.05


def test_a_batch_may_bring_levels_and_classes_to_a_full_model():
    X, y = labelled(0)
    model = cc.ECCASClassifier(max_clusters=16, random_state=0).partial_fit(X, y, classes=[0, 1, 5])
    assert_array_equal(model.predict_proba(X)[:, 2], 0)
    before, new = model.score(X, y), X[:50].assign(c0="new", z=X["z"][:50] + 9)
    model.partial_fit(new, [-1] * 50).partial_fit(X.reindex([-1]), [0])
    assert_array_equal(model.classes_, [-1, 0, 1, 5])
    assert_array_equal(model.predict(new), -1)
    assert model.score(X, y) > before - 0.1
    assert model.n_clusters_ <= 16 + 3 * model.n_intervals_**2


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, ["a", None] * 150, "Row 1 of y is missing"),
        ({}, [0, 1], "y has 2 rows, but X has 300"),
        ({}, np.arange(300) / 7, "Unknown label type"),
        ({"nominal": "A"}, [0, 1] * 150, "nominal must be one of"),
        ({"n_intervals": 0}, [0, 1] * 150, "n_intervals must be from 1"),
        ({"outlier_threshold": -1}, [0, 1] * 150, "outlier_threshold must be finite"),
    ],
)
@pytest.mark.parametrize("call", ["fit", "partial_fit"])
def test_a_failed_fit_leaves_the_model_as_it_was(settings, y, message, call):
    X, classes = labelled(0)
    model = cc.ECCASClassifier(**PLAIN).fit(X, classes).set_params(**settings)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        getattr(model, call)(X, y)
    assert pickle.dumps(model) == before


def test_too_many_clusters_are_refused():
    X = np.arange(400_000)[:, None]
    model = cc.ECCASClassifier(max_clusters=10**6, schema=cc.Schema(nominal="all"))
    with pytest.raises(MemoryError, match="Lower max_clusters"):
        model.fit(X, X.ravel() % 2)


def test_progress_and_ctrl_c(capsys):
    cc.ECCASClassifier(verbose=1).fit(*labelled(0))
    assert "100%" in capsys.readouterr().err
    rng = np.random.default_rng(0)
    model = cc.ECCASClassifier(1, max_clusters=10**6, **PLAIN)
    with interrupted():
        model.fit(rng.random((200_000, 3)), rng.integers(2, size=200_000))
    assert not hasattr(model, "classes_")
