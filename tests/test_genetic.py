import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs

import catclust as cc
from catclust._model.centres import Centres
from catclust._native.genetic import Population
from catclust._table.space import Space
from tests import oracles
from tests.support import interrupted, partition, tied_frame


class SplitMix:
    def __init__(self, state):
        self.state = state

    def bits(self):
        bits = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def unit(self):
        return (self.bits() >> 11) / 2**53

    def below(self, n):
        return int(self.unit() * n)


def slow_child(parents, fitness, rows, limits, random):
    """One child at rates of a half, and its Lloyd steps."""

    def tournament():
        return parents[max((random.below(len(parents)) for _ in "ab"), key=fitness.__getitem__)]

    child = list(tournament())
    if crosses := random.unit() < 0.5:
        father = list(tournament())
        n_pairs, combines = min(len(child), len(father)), random.unit() < 0.5
        cut = 1 + random.below(n_pairs - 1)
        for c in range(n_pairs):
            partner = father.pop(np.linalg.norm(father - child[c], axis=1).argmin())
            child[c] = child[c] + (random.unit() if combines else c >= cut) * (partner - child[c])
    replaces, shifts, adds, removes = (random.unit() < 0.5 for _ in range(4))
    adds, removes = adds and len(child) < limits[1], removes and len(child) > limits[0]
    if replaces:
        c = random.below(len(child))
        child[c] = rows[random.below(len(rows))]
    if shifts:
        c, row = random.below(len(child)), rows[random.below(len(rows))]
        child[c] = child[c] + 0.1 * random.unit() * (row - child[c])
    if removes:
        child[random.below(len(child))] = child[-1]
        child.pop()
    if adds:
        child.append(rows[random.below(len(rows))])
    is_changed = crosses or replaces or shifts or adds or removes
    return child, 2 if random.unit() < 0.5 else 0 if is_changed else -1


def populated(seed, limits, missing):
    """Twelve individuals of distinct rows, with the table and each row as a centre."""
    rng = np.random.default_rng(seed)
    X = tied_frame(seed, 300, 3, 1, missing).assign(z=rng.normal(size=300))
    table = cc.encode(X)
    space = Space(table.schema, "plain")
    rows = Centres.of_rows(space, "means", table).values
    population = Population(space.pack(table), space.centroid, 12, *limits)
    population.n_centres[:] = rng.integers(limits[0], limits[1] + 1, size=12)
    population.values[:] = rows[rng.permutation(300)[: 12 * limits[1]].reshape(12, -1)]
    return X, space, rows, population


def individuals(population):
    return [v[:k].copy() for v, k in zip(population.values, population.n_centres, strict=True)]


generations = given(
    seed=st.integers(0, 10**6),
    limits=st.sampled_from([(4, 4), (2, 10), (1, 1)]),
    missing=st.sampled_from([0, 0.2]),
)


@settings(max_examples=8)
@generations
def test_breeding_agrees_with_the_definition(seed, limits, missing):
    _, _, rows, population = populated(seed, limits, missing)
    population.score()
    parents, seeds = individuals(population), SplitMix(seed)
    expected = [(parents[population.fitness.argmax()], -1)] + [
        slow_child(parents, population.fitness, rows, limits, SplitMix(seeds.bits()))
        for _ in parents[1:]
    ]
    children = population.breed(0.5, 0.5, 0.5, seed)
    assert children.steps.tolist() == [steps for _, steps in expected]
    for child, (centres, _) in zip(individuals(children), expected, strict=True):
        assert_allclose(child, centres, atol=1e-12)


@settings(max_examples=6)
@generations
def test_fitness_agrees_with_the_definition(isa, seed, limits, missing):
    X, space, _, population = populated(seed, limits, missing)
    population.steps[::2] = 0
    starts, steps, blocks = individuals(population), population.steps.copy(), oracles.indicators(X)
    population.score()
    for values, n_steps, fitness in zip(starts, steps, population.fitness, strict=True):
        centres = space.slots.levels(values) + np.hsplit(values[:, -2:], 2)
        for _ in range(n_steps):
            labels = oracles.centre_costs(blocks, centres, "means").argmin(axis=1)
            centres = oracles.centres_of(blocks, labels, len(values), np.ones(len(X)))
        costs = oracles.centre_costs(blocks, centres, "means")
        if limits[0] == limits[1]:
            assert fitness == pytest.approx(-costs.min(axis=1).sum())
        else:
            a, b = np.sqrt(np.sort(costs)[:, :2]).T
            sizes = np.bincount(labels := costs.argmin(axis=1))
            assert fitness == pytest.approx(np.mean((b - a) / b * (sizes[labels] > 1)), abs=1e-6)


def test_mushroom(mushroom):
    X, y = cc.encode(mushroom[0]), mushroom[1]
    model = cc.GeneticClustering(4, random_state=0).fit(X)
    starts = cc.KMeans(4, init="k-means++", n_init=10, random_state=0).fit(X)
    assert model.inertia_ <= starts.inertia_ * (1 + 1e-12)
    assert cc.metrics.accuracy(y, model.labels_) >= 0.89
    assert model.score(X) == pytest.approx(-model.inertia_)


def test_the_best_fitness_rises_and_never_falls(heart):
    model = cc.GeneticClustering(random_state=0, max_iter=20, n_iter_no_change=50).fit(heart[0])
    history = model.fitness_history_
    assert len(history) == model.n_iter_ + 1 == 21
    assert (np.diff(history) >= 0).all()
    assert history[0] < history[-1] <= -model.inertia_


@pytest.mark.parametrize("k", [2, 5, 9])
def test_separate_blobs_give_their_number(k):
    X, y = make_blobs(400, 6, centers=k, cluster_std=0.5, random_state=0)
    assert partition(cc.GeneticClustering(None, random_state=0).fit(X).labels_) == partition(y)


def test_small_cases():
    rows = [["a", "b"]] * 3 + [["b", "a"]] * 3
    for k in (2, None):
        model = cc.GeneticClustering(k, random_state=0).fit(rows)
        assert (partition(model.labels_), model.inertia_) == (partition([0, 0, 0, 1, 1, 1]), 0)
    with pytest.warns(UserWarning, match="too few distinct rows"):
        assert cc.GeneticClustering(3).fit(rows).n_clusters_ == 2
    assert cc.GeneticClustering(None).fit(rows[:1]).n_clusters_ == 1
    model = cc.GeneticClustering(1).fit([[0, "a"], [0, "a"], [10, "b"]], sample_weight=[1, 1, 8])
    assert model.cluster_centers_ == [[8, "b"]]
    with pytest.raises(ValueError, match="mutation_rate must be finite and from 0 to 1"):
        cc.GeneticClustering(2, mutation_rate=2).fit(rows)
    with pytest.raises(MemoryError, match="Lower population_size"):
        cc.GeneticClustering(2, population_size=2**31 - 1).fit(rows)


@pytest.mark.parametrize("k", [50, 2000], ids=["among individuals", "within one"])
def test_ctrl_c(k):
    table = cc.encode(np.random.default_rng(0).random((100_000, 5)))
    space = Space(table.schema, "plain")
    population = Population(space.pack(table), space.centroid, 300, k, k)
    population.values[:] = np.random.default_rng(1).random((k, 5))
    with interrupted():
        population.score()
