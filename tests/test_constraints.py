import itertools
import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from catclust._fit.base import Sample
from catclust._fit.links import Links
from tests import oracles
from tests.support import interrupted, partition, tied_frame

NO_PAIRS = np.zeros((0, 2), int)
LINE = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]


def planted_pairs(rng, classes, n_pairs):
    """Must-links and cannot-links that the classes meet."""
    pairs = rng.integers(len(classes), size=(n_pairs, 2))
    agree = classes[pairs[:, 0]] == classes[pairs[:, 1]]
    return pairs[agree], pairs[~agree]


def are_apart(labels, pairs):
    return labels[..., pairs[:, 0]] != labels[..., pairs[:, 1]]


def links_of(apart):
    return Links.of(NO_PAIRS, apart, Sample(np.arange(0), apart.max() + 1))


@pytest.mark.parametrize("method", [cc.KMeans, cc.KModes, cc.KPrototypes])
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), k=st.integers(2, 5), missing=st.sampled_from([0, 0.2]))
def test_a_fit_meets_its_pairs_and_is_a_fixed_point(isa, method, seed, k, missing):
    rng = np.random.default_rng(seed)
    X = tied_frame(seed, 300, 5, 0 if method is cc.KModes else 2, missing)
    together, apart = planted_pairs(rng, rng.integers(k, size=len(X)), len(X) // 2)
    weights = rng.integers(1, 4, size=len(X))
    model = method(k, n_init=2, tol=0, random_state=seed)
    labels = model.fit(X, sample_weight=weights, must_link=together, cannot_link=apart).labels_
    assert not are_apart(labels, together).any()
    assert are_apart(labels, apart).all()
    assert len(set(labels)) == k
    blocks = oracles.indicators(X, weights)
    centres = oracles.centres_of(blocks, labels, k, weights)
    costs = oracles.centre_costs(blocks, centres, model._kind, getattr(model, "gamma", 1))
    assert model.inertia_ == pytest.approx(costs[np.arange(len(X)), labels] @ weights)
    free = np.setdiff1d(np.arange(len(X)), np.vstack([together, apart]))
    assert_array_equal(labels[free], model.predict(X)[free])


@settings(max_examples=150)
@given(seed=st.integers(0, 10**6), k=st.integers(1, 4), density=st.floats(0.2, 0.8))
def test_the_verdict_agrees_with_trying_every_labelling(seed, k, density):
    rng = np.random.default_rng(seed)
    pairs = np.transpose(np.triu_indices(7, 1))
    apart = pairs[(rng.random(len(pairs)) < density) | (np.arange(len(pairs)) == 0)]
    links, every = links_of(apart), np.indices([k] * 7).reshape(7, -1).T
    valid, costs = every[are_apart(every, apart).all(axis=1)], rng.random((links.n_groups, k))
    if not len(valid):
        with pytest.raises(ValueError, match="cannot all be met") as error:
            links.colour(costs)
        named = re.findall(r"\d+", str(error.value).split("rows")[1])
        among = apart[np.isin(apart, np.array(named, int)).all(axis=1)]
        assert not are_apart(every, among).all(axis=1).any()
        return
    colours, groups = links.colour(costs), np.arange(links.n_groups)
    before = costs[groups, colours].sum()
    links.improve(colours, costs)
    assert are_apart(colours, links.apart).all()
    least = costs[groups, valid[:, links.rows]].sum(axis=1).min()
    assert costs[groups, colours].sum() <= (least if k == 2 else before) + 1e-12


def test_the_dead_end_of_a_greedy_assignment():
    """Rows 0 and 3 take both clusters, if they choose before row 5 does."""
    model = cc.KMeans(2, init=[[1.0], [11.0]]).fit(LINE, cannot_link=[(0, 5), (3, 5)])
    assert model.labels_[0] == model.labels_[3] != model.labels_[5]


@pytest.mark.parametrize(("k", "n_pairs"), [(2, 3000), (3, 3000), (3, 6000), (5, 7000), (8, 12000)])
def test_many_pairs_that_the_columns_do_not_explain(k, n_pairs):
    rng = np.random.default_rng(0)
    _, apart = planted_pairs(rng, rng.integers(k, size=1000), n_pairs)
    model = cc.KMeans(k, n_init=1, random_state=0).fit(rng.random((1000, 2)), cannot_link=apart)
    assert are_apart(model.labels_, apart).all()


def test_pairs_choose_between_two_ways_to_split():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(200, 2))
    X = corners * [1.2, 1] + rng.normal(size=(200, 2)) / 20
    together, apart = planted_pairs(rng, corners[:, 1], 60)
    model = cc.KMeans(2, random_state=0)
    assert partition(model.fit_predict(X)) == partition(corners[:, 0])
    labels = model.fit_predict(X, must_link=together, cannot_link=apart)
    assert partition(labels) == partition(corners[:, 1])


def test_pairs_name_the_callers_rows():
    X, weights = [[None], [5.0], *LINE], [1, 0] + [1] * 6
    model = cc.KMeans(2, random_state=0).fit(X, sample_weight=weights, must_link={(4, 5)})
    assert model.labels_[0] == -1
    assert model.labels_[4] == model.labels_[5]
    with pytest.raises(ValueError, match="rows 2, 3, 7 cannot all"):
        model.fit(X, sample_weight=weights, cannot_link=itertools.combinations([2, 3, 7], 2))
    with pytest.raises(ValueError, match=r"Row 1 .* the fit leaves it out"):
        model.fit(X, sample_weight=weights, must_link=[(1, 2)])


def test_no_cluster_stays_empty_while_rows_can_part():
    model = cc.KMeans(3, init=[[0.0], [50.0], [90.0]])
    model.fit(LINE, must_link=[(0, 1), (2, 3), (4, 5)])
    assert_allclose(sorted(model.cluster_centers_), [[0.5], [6], [11.5]])
    with pytest.warns(UserWarning, match="so it gets 1"):
        model.fit(LINE, must_link=itertools.pairwise(range(6)))
    assert cc.KModes(2).fit([["a"], ["a"]], cannot_link=[(0, 1)]).n_clusters_ == 2


def test_no_pairs_change_nothing(heart):
    model = cc.KPrototypes(3, random_state=0)
    assert pickle.dumps(model.fit(heart[0])) == pickle.dumps(model.fit(heart[0], must_link=[]))


def test_a_small_contradiction_is_found_among_many_pairs():
    rng = np.random.default_rng(0)
    _, apart = planted_pairs(rng, rng.integers(3, size=2000), 6000)
    apart = np.vstack([apart, list(itertools.combinations([5, 600, 1200, 1999], 2))])
    with pytest.raises(ValueError, match="rows 5, 600, 1200, 1999 cannot all be met"):
        cc.KMeans(3).fit(rng.random((2000, 1)), cannot_link=apart)


@pytest.mark.parametrize(
    ("together", "apart", "message"),
    [
        (
            [(0, 4), (4, 2)],
            [(0, 2)],
            "Rows 0 and 2 cannot link, but must_link joins them: 0 - 4 - 2",
        ),
        (None, [(3, 3)], "row 3 with itself"),
        ([(0, 1)], [(0, 2), (2, 3), (3, 1), (4, 5)], "rows 0, 1, 2, 3 and the rows that they must"),
        ([(0, 6)], None, "must_link names row 6, but the rows of X are 0 to 5"),
        (None, [(0, -1)], "cannot_link names row -1"),
        ([(0, 1, 2)], None, "must_link must be a list of pairs"),
        ([(0, 1), (2,)], None, "must_link must be a list of pairs"),
        ([(0.5, 1)], None, "must_link must be a list of pairs"),
    ],
)
def test_bad_pairs_leave_the_model_as_it_was(together, apart, message):
    model = cc.KMeans(2).fit(LINE)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(LINE, must_link=together, cannot_link=apart)
    assert pickle.dumps(model) == before


def test_ctrl_c():
    _, apart = planted_pairs(np.random.default_rng(0), np.arange(500), 60_000)
    with interrupted():
        links_of(apart).colour(np.zeros((500, 30)))
