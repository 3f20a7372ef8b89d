import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kmodes import kmodes, kprototypes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, datasets
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import catclust as cc
from bench import workloads
from tests import oracles
from tests.support import CONTAINERS, partition, reference, reference_rows, tied_frame, tied_frames

KINDS = {
    cc.KMeans: "means",
    cc.KModes: "modes",
    cc.KPrototypes: "modes",
    cc.KHistograms: "histograms",
}
STARTS = ["auto", "k-means++", "cao", "huang", "random", "partition"]
each_method = pytest.mark.parametrize("method", KINDS)
READABLE = [["a", 1], ["a", 3], ["b", 11], ["b", 13]]


def as_method_sees(method, frame):
    return frame if method in {cc.KMeans, cc.KPrototypes} else frame.astype(object)


@each_method
@given(frame=tied_frames(), k=st.sampled_from([1, 3, 9, 13]), weighted=st.booleans())
def test_each_step_follows_the_definition(isa, method, frame, k, weighted):
    """Each step assigns to a nearest centre, and the next moves each centre to its rows."""
    frame["c"] = np.resize(list("abcdefghijklm"), len(frame))  # at least k distinct rows
    weights = (
        np.random.default_rng(0).integers(1, 9, len(frame)) / 4 if weighted else np.ones(len(frame))
    )
    blocks = oracles.indicators(as_method_sees(method, frame), weights)
    gamma = 0.5 if method is cc.KPrototypes else 1
    first, second = (
        method(k, init="k-means++", n_init=1, max_iter=steps, tol=0, random_state=0).fit(
            frame, None, weights
        )
        for steps in (3, 4)
    )
    costs = oracles.centre_costs(
        blocks, oracles.centres_of(blocks, first.labels_, k, weights), KINDS[method], gamma
    )
    if len(set(costs.argmin(axis=1))) == k:  # otherwise a centre was refilled
        assert_allclose(
            second.transform(frame) ** (2 if method is cc.KMeans else 1), costs, atol=1e-10
        )
        assert_allclose(costs[np.arange(len(frame)), second.labels_], costs.min(axis=1), atol=1e-10)
        assert second.inertia_ == pytest.approx(weights @ costs.min(axis=1))
    assert_array_equal(second.predict(frame), second.labels_)
    assert second.score(frame, sample_weight=weights) == pytest.approx(-second.inertia_)
    assert len(set(second.labels_)) == k


@pytest.mark.parametrize("method", [cc.KMeans, cc.KHistograms])
@pytest.mark.parametrize("k", [9, 32, 70])
@pytest.mark.parametrize(("n_columns", "n_levels"), [(5, 3), (4, 300), (300, 2)])
def test_rounding_and_skipping_change_no_label(isa, method, k, n_columns, n_levels):
    """Many steps in one fit give what the same steps give one by one, from exact costs."""
    X = tied_frame(0, 900, n_columns, 0, 0.1, n_levels)
    table = cc.encode(X, cc.Schema(nominal="all", weights={"c1": 0.01, "c2": 1.1}))
    settings = {"init": "random", "n_init": 1, "tol": 0, "random_state": 0}
    whole, step = (method(k, max_iter=n, **settings).fit(table) for n in (5, 1))
    for _ in range(4):
        costs = step.transform(table)
        assert_array_equal(costs[np.arange(len(X)), step.labels_], costs.min(axis=1))
        step = method(k, init=step, max_iter=1).fit(table)
    assert_array_equal(whole.labels_, step.labels_)
    assert whole.inertia_ == step.inertia_


def halfway(rng, shape):
    """Rows all but midway between two of the first nine, which floats cannot tell apart."""
    X = rng.normal(size=shape)
    pairs = X[rng.integers(9, size=(2, len(X[40::20])))]
    X[40::20] = pairs.mean(axis=0) + 1e-9 * X[40::20]
    return X


NUMBERS = {
    "halfway": halfway,
    "tied": lambda rng, shape: rng.integers(3, size=shape).astype(float),
    "bytes": lambda rng, shape: rng.integers(200, size=shape, dtype=np.uint8),
    "far from 0": lambda rng, shape: 1e9 + rng.normal(size=shape),
    "far apart": lambda rng, shape: rng.normal(size=shape) + 1e4 * rng.integers(2, size=(700, 1)),
    "outliers": lambda rng, shape: rng.normal(size=shape) * 1e25 ** (rng.random((700, 1)) < 0.02),
    "tiny": lambda rng, shape: 1e-60 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e60 * rng.normal(size=shape),
}


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize(("k", "n_columns", "weight"), [(9, 6, 1), (31, 40, 0.3)])
def test_single_precision_changes_no_label_or_cost(isa, numbers, k, n_columns, weight):
    X = NUMBERS[numbers](np.random.default_rng(0), (700, n_columns))
    schema = cc.Schema(numeric="all", weights={1: weight})
    table, settings = cc.encode(X, schema), {"init": X[:k], "tol": 0}
    on_rows = cc.KMeans(k, max_iter=1, schema=schema, **settings).fit(X[:k])
    whole, step = (cc.KMeans(k, max_iter=n, **settings).fit(table) for n in (5, 1))
    for model in (on_rows, whole):
        centres = model._model_
        tiles = centres.space.pack(X)
        (labels, costs), exact = centres.nearest(tiles), centres.assigner.costs(tiles)
        assert_array_equal(labels, exact.argmin(axis=1))
        assert_array_equal(costs, exact.min(axis=1))
    for _ in range(4):
        step = cc.KMeans(k, init=step, max_iter=1).fit(table)
    assert_array_equal(whole.labels_, step.labels_)


@pytest.mark.parametrize("init", ["auto", "cao"])
@pytest.mark.parametrize("method", [cc.KPrototypes, cc.KMeans])
def test_starts_by_counts_choose_the_rows_that_costs_do(isa, method, init):
    """A numeric column of one value adds nothing to any cost, but makes the costs doubles."""
    X = tied_frame(0, 700, 9, 0, 0.1, 4)
    settings = {"gamma": 1} if method is cc.KPrototypes else {}
    by_counts, by_costs = (
        method(12, init=init, n_init=4, max_iter=1, random_state=0, **settings).fit(table)
        for table in (X, cc.encode(X.assign(one=0.0), cc.Schema(numeric=["one"])))
    )
    assert_array_equal(by_counts.labels_, by_costs.labels_)


@pytest.mark.parametrize("k", [3, 30])
def test_kmeans_on_numbers_matches_scikit_learn(isa, k):
    X = datasets.make_blobs(3000, 7, centers=9, cluster_std=5, random_state=0)[0] * np.arange(1, 8)
    weights = np.random.default_rng(0).random(len(X))
    ours, theirs = (
        m(k, init=X[:k], n_init=1, tol=0).fit(X, sample_weight=weights)
        for m in (cc.KMeans, cluster.KMeans)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-9)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-6)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@pytest.mark.parametrize("case", ["lambda1", "lambda_auto"])
def test_kprototypes_matches_clustmixtype(isa, heart, case):
    results = reference("kproto_heart_cleveland")
    X, expected = reference_rows(heart[0], results), results["cases"][case]
    stretch = len(X) / (len(X) - 1)  # R standardised with the divisor n - 1
    schema = cc.Schema(nominal=["slope peak exc ST"])
    model = cc.KPrototypes(
        3, gamma=expected["lambda"] * stretch, init=X.iloc[[0, 19, 39]], tol=0, schema=schema
    ).fit(X)
    assert_array_equal(model.labels_ + 1, expected["labels"])
    assert model.inertia_ / stretch == pytest.approx(expected["tot_withinss"], rel=1e-12)


def test_the_cao_start_matches_the_kmodes_package(isa):
    X = workloads.grown(700)
    theirs = kmodes.init_cao(X, 12, kmodes.matching_dissim).astype(X.dtype)
    ours, given_start = (cc.KModes(12, init=init, max_iter=1).fit(X) for init in ("cao", theirs))
    assert_array_equal(ours.labels_, given_start.labels_)


@pytest.mark.parametrize("k", [2, 5, 12])
def test_default_kmodes_costs_no_more_than_the_kmodes_package(k):
    X = workloads.mushroom()
    assert (
        cc.KModes(k, random_state=0).fit(X).inertia_
        <= kmodes.KModes(k, random_state=0).fit(X).cost_
    )


def test_default_kprototypes_costs_no_more_than_the_kmodes_package():
    frame = workloads.adult()[:500]
    numbers, codes = workloads.split(frame)
    peer = kprototypes.KPrototypes(4, random_state=0)
    peer.fit(np.hstack([codes, workloads.standardised(numbers)]), categorical=list(range(8)))
    assert cc.KPrototypes(4, random_state=0).fit(frame).inertia_ <= peer.cost_ * (1 + 1e-9)


@each_method
@pytest.mark.parametrize("init", STARTS)
def test_every_start_finds_planted_clusters(method, init):
    X, y = cc.datasets.make_clusters(400, n_nominal=20, n_numeric=2, missing=0.05, random_state=1)
    assert cc.metrics.accuracy(y, method(3, init=init, random_state=0).fit_predict(X)) > 0.99


@each_method
@pytest.mark.parametrize("init", STARTS)
def test_few_distinct_rows(method, init):
    X = [["a", "b", 0.1]] * 300 + [["b", "a", 0.7]] * 3
    model = method(2, init=init, n_init=1, random_state=0).fit(X)
    assert (partition(model.labels_), model.inertia_) == (partition([0] * 300 + [1] * 3), 0)
    with pytest.warns(ConvergenceWarning, match="too few distinct rows"):
        model.set_params(n_clusters=4).fit(X)
    assert set(model.labels_) == {0, 1}
    assert len(model.cluster_centers_) == model.transform(X).shape[1] == 2


@each_method
def test_more_centres_than_a_byte_can_number(isa, method):
    X = tied_frame(0, 1000, 8, 0)
    model = method(300, n_init=1, max_iter=2, random_state=0).fit(X)
    assert len(set(model.labels_)) == 300
    assert_array_equal(model.labels_, model.transform(X).argmin(axis=1))


@pytest.mark.parametrize("method", [cc.KMeans, cc.KPrototypes])
def test_centres_are_readable_and_start_another_fit(method):
    model = method(2, random_state=0).fit(READABLE)
    assert sorted(model.cluster_centers_) == [["a", 2.0], ["b", 12.0]]
    for init in (model.cluster_centers_, model):
        assert_array_equal(clone(method(2, init=init)).fit(READABLE).labels_, model.labels_)
    gaps = method(2, random_state=0).fit([[1, "a"], [None, "a"], [9, "b"]])
    assert sorted(gaps.cluster_centers_) == [[1, "a"], [9, "b"]]
    weighted = method(1).fit([[0, "a"], [0, "a"], [10, "b"]], sample_weight=[1, 1, 8])
    assert weighted.cluster_centers_ == [[8, "b"]]


@each_method
def test_a_fitted_model_is_a_fixed_point_as_a_start(method, heart):
    model = method(4, tol=0, random_state=0).fit(heart[0])
    again = method(4, init=model, max_iter=1).fit(heart[0].iloc[::-1, ::-1])
    assert again.inertia_ == pytest.approx(
        model.inertia_, rel=0.01 if method is cc.KModes else 1e-9
    )


@pytest.mark.parametrize("container", CONTAINERS)
def test_centres_come_in_the_inputs_container(container):
    X = CONTAINERS[container](pd.DataFrame(READABLE, columns=["z", "n"]))
    centres = cc.KPrototypes(2, init="cao").fit(X).cluster_centers_
    assert type(centres) is type(X)
    assert cc.encode(centres).schema.names == cc.encode(X).schema.names
    assert np.asarray(cc.encode(centres)).tolist() == [["a", 2], ["b", 12]]


def test_an_unseen_level_mismatches_everything():
    X = [["a", "b"], ["b", "a"]]
    assert_array_equal(cc.KModes(2, init=X).fit(X).transform([["new", "a"]]), [[2, 1]])
    assert_allclose(cc.KMeans(2, init=X).fit(X).transform([["new", "a"]]) ** 2, [[4, 2]])
    for codes in ([[1, 2], [2, 1]], [[-5, 10**9], [10**9, -5]]):
        model = cc.KModes(2, init=codes).fit(np.array(codes))
        for new in (0, 1.5, 7, 1e12):
            assert_array_equal(model.transform(np.array([[new, codes[1][1]]])), [[2, 1]])


def test_many_levels():
    X = np.array([f"level {i}" for i in [*range(65_537), 65_536, 65_536]])[:, None]
    model = cc.KModes(1, n_init=1, schema=cc.Schema(nominal="all")).fit(X)
    assert (model.cluster_centers_.tolist(), model.inertia_) == ([["level 65536"]], 65_536)


@each_method
def test_a_weight_equals_copies(method):
    X = tied_frame(0, missing=0.1).assign(x1=np.random.default_rng(1).normal(size=300))
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weighted = method(4, init="cao").fit(X, sample_weight=weights)
    repeated = method(4, init="cao").fit(X.loc[X.index.repeat(weights)])
    assert_array_equal(weighted.labels_, repeated.predict(X))
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@each_method
def test_units_do_not_decide_a_mixed_result(method, heart):
    X = heart[0]
    stretched = X.assign(age=X["age"] * 1024 + 2**20)
    assert_array_equal(*(method(3, random_state=0).fit_predict(table) for table in (X, stretched)))


@each_method
def test_pipelines_and_grid_searches(method, heart):
    pipeline = make_pipeline(method(n_init=2, random_state=0), LogisticRegression(max_iter=1000))
    grid = {f"{method.__name__.lower()}__n_clusters": [2, 4]}
    for X in (heart[0], cc.datasets.load_heart()[0]):
        assert (
            GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, heart[1]).best_score_
            > 0.7
        )


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"n_clusters": 5}, ValueError, "n_clusters=5 is more than the rows"),
        ({"n_clusters": 0}, ValueError, "n_clusters must be from 1"),
        ({"n_clusters": 2.5}, TypeError, "n_clusters must be a whole number"),
        ({"init": "best"}, ValueError, "init must be one of"),
        ({"init": READABLE}, ValueError, "init has 4 centres"),
        ({"n_init": 0}, ValueError, "n_init"),
        ({"max_iter": 0}, ValueError, "max_iter"),
        ({"tol": -1}, ValueError, "tol"),
        ({"gamma": np.nan}, ValueError, "gamma"),
        ({"schema": {"nominal": "all"}}, TypeError, "catclust.Schema"),
    ],
)
def test_bad_settings_name_the_cause(settings, error, message):
    with pytest.raises(error, match=message):
        cc.KPrototypes(**{"n_clusters": 2} | settings).fit(READABLE)


def test_seeds_survive_a_column_of_many_levels():
    """The map's units are then grouped in fewer columns, at the same distances."""
    X, y = cc.datasets.make_clusters(1500, 5, noise=0.05, random_state=0, frame="pandas")
    X = X.assign(key=np.arange(1500) % 1200)
    model = cc.SeededKMeans(random_state=0, schema=cc.Schema(nominal="all")).fit(X)
    assert partition(model.labels_) == partition(y)
