import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import catclust as cc
from catclust import _machine
from catclust._cluster.medoids import pam
from catclust._distance.definitions import METRICS
from tests.support import (
    CONTAINERS,
    interrupted,
    partition,
    reference,
    tied_frame,
    tied_frames,
    with_nearly_empty_rows,
)

both = pytest.mark.parametrize("method", [cc.KMedoids, cc.CLARA])
SOME_METRICS = st.sampled_from(["gower", "matching", "jaccard", "dice", "euclidean", "lin"])


def costs_with_each_row(matrix, weights, medoids):
    nearest = matrix[medoids].min(axis=0, initial=np.inf)
    return np.minimum(matrix, nearest) @ weights


def costs_of_swaps(matrix, weights, medoids):
    """Candidates x medoids."""
    others = [medoids[:m] + medoids[m + 1 :] for m in range(len(medoids))]
    return np.column_stack([costs_with_each_row(matrix, weights, rest) for rest in others])


def first_lowest(costs):
    return int(np.argmax(costs.ravel() <= costs.min() * (1 + 1e-12)))


def slow_pam(matrix, weights, k):
    medoids = []
    for _ in range(k):
        medoids.append(first_lowest(costs_with_each_row(matrix, weights, medoids)))
    while True:
        costs = costs_of_swaps(matrix, weights, medoids)
        if costs.min() >= matrix[medoids].min(axis=0) @ weights * (1 - 1e-12):
            return sorted(medoids)
        row, m = divmod(first_lowest(costs), k)
        medoids[m] = row


@pytest.mark.parametrize("case", ["k2", "k3", "k4", "k5", "k8"])
def test_pam_matches_r(heart, case):
    X, expected = heart[0], reference("pam_heart")[case]
    k = len(expected["medoids"])
    built = cc.KMedoids(k, method="pam", max_iter=0).fit(X)
    assert_array_equal(built.medoid_indices_ + 1, sorted(expected["build_medoids"]))
    assert_allclose(built.inertia_ / len(X), expected["objective_mean_build"])
    model = cc.KMedoids(k, method="pam").fit(X)
    assert_array_equal(model.medoid_indices_ + 1, sorted(expected["medoids"]))
    assert_allclose(model.inertia_ / len(X), expected["objective_mean_swap"])
    assert partition(model.labels_) == partition(expected["labels"])
    assert cc.KMedoids(k, random_state=0).fit(X).inertia_ <= model.inertia_ * (1 + 1e-12)


@given(
    X=tied_frames().filter(lambda X: X.shape[1] > 3),
    metric=SOME_METRICS,
    k=st.integers(1, 6),
    weighted=st.booleans(),
)
def test_pam_follows_its_definition(isa, X, metric, k, weighted):
    weights = 1.0 + weighted * (np.arange(len(X)) % 3)
    model = cc.KMedoids(k, metric=metric, method="pam").fit(X, sample_weight=weights)
    matrix = cc.pairwise_distances(X, metric=metric, schema=model.schema_)
    medoids = slow_pam(matrix, weights, k)
    assert_array_equal(model.medoid_indices_, medoids)
    assert_allclose(model.inertia_, matrix[medoids].min(axis=0) @ weights)


@pytest.mark.parametrize(
    ("X", "metric", "k", "weighted"),
    [
        (tied_frame(0, 2100, 12, 0), "matching", 5, False),
        (tied_frame(1, 700, 127, 0), "dice", 1, False),
        (tied_frame(2, 700, 127, 0, n_levels=200), "dice", 2, False),
        (tied_frame(3, 600, 9, 0), "matching", 7, True),
        (tied_frame(4, 600, 9, 0), "jaccard", 40, False),
        (tied_frame(5, 600, 4, 2, missing=0.1), "gower", 6, True),
    ],
)
def test_no_swap_helps_whether_distances_are_kept_or_not(isa, monkeypatch, X, metric, k, weighted):
    weights = np.random.default_rng(0).uniform(0.1, 3, len(X)) if weighted else np.ones(len(X))
    start = np.arange(k) if X.isna().any(axis=None) else "random"  # a given one keeps thin rows
    model = cc.KMedoids(k, metric=metric, init=start, n_init=1, random_state=0)
    medoids = model.fit(X, sample_weight=weights).medoid_indices_.tolist()
    matrix = cc.pairwise_distances(X, metric=metric, schema=model.schema_)
    assert len(medoids) == k
    assert_allclose(costs_of_swaps(matrix, weights, medoids).min(), model.inertia_, rtol=1e-10)
    monkeypatch.setattr(pam, "available_memory", lambda: 0)
    assert_array_equal(model.fit(X, sample_weight=weights).medoid_indices_, medoids)


@both
@pytest.mark.parametrize("metric", METRICS)
def test_labels_costs_and_new_rows_agree(isa, method, metric):
    X = tied_frame(0, 300, 6, 0, missing=0.1 * (len(metric) % 2))
    model = method(11, metric=metric, random_state=0).fit(X)
    matrix = cc.cdist(X, X.iloc[model.medoid_indices_], metric, schema=model.schema_)
    assert_array_equal(model.transform(X), matrix)
    assert_array_equal(model.labels_, matrix.argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.predict(X[:3]), model.labels_[:3])
    assert_allclose(model.score(X, sample_weight=2), -2 * matrix.min(axis=1).sum())
    assert_allclose(model.inertia_, np.delete(matrix.min(axis=1), model.medoid_indices_).sum())


@pytest.mark.parametrize("model", [cc.KMedoids(4), cc.CLARA(4, sample_size=60)])
@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_precomputed_distances_give_the_same_result(heart, model, form):
    matrix, weights = cc.pairwise_distances(heart[0]), np.arange(303) % 3 + 1
    model = clone(model).set_params(random_state=0)
    expected = clone(model).fit(heart[0], sample_weight=weights)
    model.set_params(metric="precomputed").fit(form(matrix), sample_weight=weights)
    assert_array_equal(model.medoid_indices_, expected.medoid_indices_)
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.transform(matrix[:5]), matrix[:5, model.medoid_indices_])
    assert not hasattr(model, "cluster_centers_")
    model.fit(form(matrix), sample_weight=weights - 1)
    assert (weights[model.medoid_indices_] > 1).all()
    assert_array_equal(model.labels_, model.predict(matrix))


@pytest.mark.parametrize("method", ["fasterpam", "pam"])
def test_copies_are_searched_once_with_their_weight(method):
    X = tied_frame(0, 500_000, 2, 1)
    counts = X.value_counts(sort=False)
    firsts = X.drop_duplicates()
    weights = counts.loc[list(firsts.itertuples(index=False))]
    model = cc.KMedoids(5, method=method, init="build")
    expected = firsts.index[model.fit(firsts, sample_weight=weights).medoid_indices_]
    assert_array_equal(model.fit(X).medoid_indices_, expected)


def test_mushroom(mushroom):
    X, y = mushroom
    level = cc.Schema(missing="level")
    model = cc.KMedoids(2, random_state=0, schema=level).fit(X)
    assert round(cc.metrics.accuracy(y, model.labels_), 3) >= 0.879
    for k in (2, 8, 23):
        whole = cc.KMedoids(k, random_state=0, schema=level).fit(X)
        assert cc.CLARA(k, random_state=0, schema=level).fit(X).inertia_ <= 1.02 * whole.inertia_


@both
def test_small_cases(method):
    model = method(2, random_state=0).fit([[None], [0], [1], [2], [10], [11], [12]])
    assert_array_equal(model.medoid_indices_, [2, 5])
    assert_array_equal(model.labels_, [-1, 0, 0, 0, 1, 1, 1])
    assert_allclose(model.score([[None], [4]]), -3 / 12)
    assert method(1).fit([[0], [1], [10]], sample_weight=[1, 1, 8]).cluster_centers_ == [[10]]
    assert method(1).fit([["a"]]).cluster_centers_ == [["a"]]

    model = method(2, random_state=0).fit([[1, "a"], [None, "a"], [9, "b"]])
    assert model.cluster_centers_ == [[1, "a"], [9, "b"]]

    pairs = [["a", "b"]] * 3 + [["b", "a"]] * 3
    model = method(2, metric="matching").fit(pairs)
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 0, 1, 1, 1], 0)
    assert_array_equal(model.transform([["new", "a"]]), [[1, 0.5]])


@both
@pytest.mark.parametrize("metric", ["gower", "goodall3"])
def test_too_few_distinct_rows(method, metric):
    with pytest.warns(ConvergenceWarning, match="it gets 2"):
        model = method(4, metric=metric).fit([["a", "b"]] * 3 + [["b", "a"]] * 3)
    assert_array_equal(model.labels_, [0, 0, 0, 1, 1, 1])


@both
def test_rows_with_gaps_hide_no_cluster(method):
    X = [["a", None], ["b", None], *itertools.product("ab", "xy")]
    model = method(4, random_state=0).fit(X)
    assert len(set(model.labels_[2:])) == 4
    assert_array_equal(model.predict(X), model.labels_)


@both
def test_a_nearly_empty_row_is_no_medoid(method):
    X, y = with_nearly_empty_rows()
    classic = cc.KMedoids(2, method="pam").fit(X)
    assert classic.medoid_indices_.tolist() == [0, 1]
    model = method(2, random_state=0).fit(X)
    assert model.cluster_centers_.notna().all(axis=None)
    assert cc.metrics.accuracy(y, model.labels_) > 0.97 > cc.metrics.accuracy(y, classic.labels_)
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.inertia_, -model.score(X))


@both
def test_a_cluster_of_nearly_empty_rows_keeps_its_medoid(method):
    X = [["a"] * 6] * 20 + [["b"] * 6] * 20 + [["c"] + [None] * 5] * 5
    assert method(3, random_state=0).fit(X).medoid_indices_.tolist()[2] >= 40


@both
def test_rows_with_no_column_in_common_are_named(method):
    X = [[None, None], ["a", None], ["a", None], ["a", None], [None, "b"]]
    with pytest.warns(cc.DataWarning, match=r"Rows (1 and 4|4 and \d) have no observed") as caught:
        method(1, random_state=0).fit(X)
    assert len(caught) == 1


def test_clara_finds_rare_and_heavy_rows():
    X = np.zeros((20_000, 1))
    X[[7, 19_000], 0] = 5, 9
    model = cc.CLARA(3, sample_size=10, random_state=0).fit(X)
    assert_array_equal(np.sort(model.cluster_centers_.ravel()), [0, 5, 9])
    weights = np.where(X[:, 0] == 9, 1e5, 1)
    model = cc.CLARA(1, sample_size=10, random_state=0).fit(X, sample_weight=weights)
    assert_array_equal(model.medoid_indices_, [19_000])


@pytest.mark.parametrize("container", ["pandas", "polars", "arrow", "rows"])
def test_centres_are_rows_and_can_start_a_fit(heart, container):
    X = CONTAINERS[container](heart[0])
    model = cc.KMedoids(5, random_state=0).fit(X)
    assert type(model.cluster_centers_) is type(X)
    pd.testing.assert_frame_equal(
        cc.encode(model.cluster_centers_).to_frame().set_axis(heart[0].columns, axis=1),
        heart[0].iloc[model.medoid_indices_].reset_index(drop=True),
        check_dtype=False,
        check_categorical=False,
    )
    for init in (model, model.cluster_centers_, model.medoid_indices_):
        again = clone(cc.KMedoids(5, init=init, max_iter=0)).fit(X)
        assert_array_equal(again.medoid_indices_, model.medoid_indices_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (cc.KMedoids(4), "more than the rows"),
        (cc.KMedoids(2, method="clara"), "method must be one of"),
        (cc.KMedoids(2, init="cao"), "init must be one of"),
        (cc.KMedoids(2, init=[0, 3]), "init names row 3"),
        (cc.KMedoids(2, init=[0]), "init has 1 centres"),
        (cc.KMedoids(2, init=[[0], [1]], metric="precomputed"), "a name or row indices"),
        (cc.KMedoids(2, init=pd.Index([0, 3])), "init names row 3"),
        (cc.KMedoids(2, init=cc.DBSCAN().fit([[0], [1]])), "DBSCAN, which has no cluster_centers_"),
        (cc.KMedoids(2, n_init=0), "n_init must be from 1"),
        (cc.CLARA(2, sample_size=1), "sample_size must be from 2"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(1 - np.eye(3))


def test_a_search_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(_machine, "available_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"0\.8 GB.*CLARA"):
        cc.KMedoids(5000).fit(np.random.default_rng(0).random((16_000, 1)))


def test_ctrl_c():
    with interrupted():
        cc.KMedoids(5).fit(np.random.default_rng(0).random((400_000, 2)))
