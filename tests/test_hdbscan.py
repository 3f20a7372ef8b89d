"""HDBSCAN, against scikit-learn and against its definition."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from catclust._native.distance import Source
from catclust._native.neighbours import k_distances
from tests.support import partition, tied_frame


def clouds(seed=0, n_rows=300):
    rng = np.random.default_rng(seed)
    groups = np.arange(n_rows) % 3
    spreads = np.array([0.3, 0.6, 1])[groups, None]
    return np.array([[0, 0], [6, 0], [0, 9]])[groups] + spreads * rng.normal(
        size=(n_rows, 2)
    ), groups


def assert_same_clusters(found, expected):
    assert_array_equal(found < 0, expected < 0)
    assert partition(found) == partition(expected)


def by_definition(d, size, min_samples, method, allow_root):
    """Lower eps through every value, and follow the components of the graph from the top down."""
    cores = np.sort(d, axis=1)[:, min_samples - 1]
    reach = np.maximum(d, np.maximum.outer(cores, cores))
    levels = np.union1d(cores, linkage(squareform(reach, checks=False))[:, 2])  # where it changes
    finest = min(levels[levels > 0], default=1)
    lambdas = np.zeros(len(d))

    def follow(rows, top, birth, may_win):
        """Give the best total stability, and the rows and deaths of the clusters that have it."""
        left, stability = rows, 0
        for eps in levels[levels < top][::-1]:
            death, near = 1 / max(eps, finest), reach[np.ix_(left, left)] < eps
            parts = connected_components(csr_array(near))[1]
            large = [left[parts == p] for p in np.flatnonzero(np.bincount(parts) >= size)]
            stability, birth = stability + len(left) * (death - birth), death
            lambdas[left] = death
            if len(large) != 1:
                break
            left = large[0]
        below = [follow(part, eps, death, True) for part in large]
        total = sum(value for value, _ in below)
        if may_win and (not below if method == "leaf" else stability >= total - 1e-9):
            return stability, [(rows if len(rows) < len(d) else left, death)]
        return total, [found for _, chosen in below for found in chosen]

    labels, strengths = np.full(len(d), -1), np.zeros(len(d))
    for label, (rows, death) in enumerate(follow(np.arange(len(d)), np.inf, 0, allow_root)[1]):
        labels[rows], strengths[rows] = label, np.minimum(lambdas[rows] / death, 1)
    return labels, strengths


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([30, 129, 200]),
    width=st.sampled_from([2, 5, 12]),
    size=st.integers(2, 9),
    min_samples=st.integers(1, 9),
    method=st.sampled_from(["eom", "leaf"]),
    allow_root=st.booleans(),
)
def test_ties_copies_and_weights_follow_the_definition(
    seed, n_rows, width, size, min_samples, method, allow_root
):
    rng = np.random.default_rng(seed)
    X = rng.integers(width, size=(n_rows, 2)) ** 2.0
    d = squareform(pdist(X, "cityblock"))
    labels, strengths = by_definition(d, size, min_samples, method, allow_root)
    model = cc.HDBSCAN(
        size, min_samples, cluster_selection_method=method, allow_single_cluster=allow_root
    )
    order = rng.permutation(n_rows)
    _, firsts, counts = np.unique(X, axis=0, return_index=True, return_counts=True)
    cases = [(np.arange(n_rows), None), (order, None)] + [(firsts, counts)] * int(
        counts.min() < size
    )
    for rows, weights in cases:
        model.set_params(metric="precomputed").fit(d[np.ix_(rows, rows)], sample_weight=weights)
        assert_same_clusters(model.labels_, labels[rows])
        assert_allclose(model.probabilities_, strengths[rows])


@pytest.mark.parametrize("metric", ["gower", "matching", "jaccard", "goodall1", "euclidean"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_table_gives_what_its_distances_do_in_any_order(metric, missing):
    X = tied_frame(1, 400, 4, int(metric in ("gower", "euclidean")), missing)
    model = cc.HDBSCAN(6, 3, metric=metric).fit(X)
    plain = cc.HDBSCAN(6, 3, metric="precomputed").fit(cc.pdist(X, metric))
    assert_array_equal(model.labels_, plain.labels_)
    assert_allclose(model.probabilities_, plain.probabilities_)
    assert_same_clusters(model.fit_predict(X[::-1])[::-1], plain.labels_)


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("min_samples", [1, 2, 8])
def test_scikit_learn_agrees(method, min_samples):
    d = squareform(pdist(clouds()[0]))
    shared = {"metric": "precomputed", "cluster_selection_method": method}
    ours = cc.HDBSCAN(8, min_samples, **shared).fit(d)
    theirs = cluster.HDBSCAN(8, min_samples, copy=True, **shared).fit(d)
    # Past 2, the edges of a row tie at its core distance. Where they alone join two clusters,
    # scikit-learn gives the row to one of them.
    same = (ours.labels_ < 0) == (theirs.labels_ < 0)
    assert (~same).sum() <= ours.n_clusters_ * (min_samples > 2)
    assert_same_clusters(ours.labels_[same], theirs.labels_[same])
    assert_allclose(ours.probabilities_[same], theirs.probabilities_[same])


def test_a_single_cluster_is_that_of_scikit_learn():
    d = squareform(pdist(np.random.default_rng(0).normal(size=(100, 2))))
    shared = {"metric": "precomputed", "allow_single_cluster": True}
    ours = cc.HDBSCAN(30, 2, **shared).fit(d)
    assert ours.n_clusters_ == 1
    assert_array_equal(ours.labels_, cluster.HDBSCAN(30, 2, copy=True, **shared).fit_predict(d))
    assert_array_equal(ours.predict(d), ours.labels_)


@pytest.mark.parametrize(("n_rows", "k", "size"), [(900, 4, 15), (2500, 4, 25), (16_000, 3, 160)])
def test_the_default_size_grows_past_chance_clumps(n_rows, k, size):
    X, groups = cc.datasets.make_clusters(n_rows, k, n_numeric=2, noise=0.1, random_state=0)
    model = cc.HDBSCAN().fit(X)
    assert (model.min_cluster_size_, model.n_clusters_) == (size, k)
    assert adjusted_rand_score(groups, model.labels_) > 0.8


def test_rounded_rows_are_not_split_into_their_copies():
    X, groups = clouds(n_rows=3000)
    found = cc.HDBSCAN(5, metric="euclidean").fit_predict(X.round())
    assert adjusted_rand_score(groups, found) > 0.95
    assert cc.HDBSCAN().fit_predict([["a"], ["b"], ["c"]] * 5).tolist() == [0, 1, 2] * 5


@pytest.mark.parametrize(("n_rows", "label"), [(1, -1), (4, -1), (5, 0)])
def test_equal_rows_are_one_cluster_only_if_allowed_and_enough(n_rows, label):
    X = [["a", "b"]] * n_rows
    assert cc.HDBSCAN().fit_predict(X).tolist() == [-1] * n_rows
    model = cc.HDBSCAN(allow_single_cluster=True).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [label] * n_rows


@pytest.mark.parametrize("weight", [1e-3, 0.1, 1000])
def test_a_shared_factor_drops_out(weight):
    X, model = clouds()[0], cc.HDBSCAN(20, 10)
    assert_array_equal(model.fit_predict(X, sample_weight=weight), model.fit_predict(X))


@pytest.mark.parametrize("weighted", [False, True])
def test_core_distances_in_batches_and_past_light_rows(weighted):
    X = clouds()[0]
    weights = np.where(X[:, 1] > 5, 0.01, 1) if weighted else None
    d = squareform(pdist(X))
    order = d.argsort(axis=1)
    totals = (np.ones(len(X)) if weights is None else weights)[order].cumsum(axis=1)
    expected = np.sort(d)[np.arange(len(X)), (totals < 19.995).sum(axis=1)]
    source = Source.of_matrix(d.ravel(), len(X), len(X), condensed=False)
    assert_array_equal(k_distances(source, weights, 19.995, np.arange(len(X)), 2000), expected)


def test_predict_repeats_the_fit_and_calls_far_rows_noise():
    X, _ = clouds()
    model = cc.HDBSCAN(20, metric="euclidean").fit(X)
    assert_array_equal(model.predict(X), model.labels_)
    cc.save(model, file := io.BytesIO(), labels=False)
    file.seek(0)
    for each in model, cc.load(file):
        assert each.predict([[0, 0], [6, 0], [0, 9], [-9, 0]]).tolist() == [0, 1, 2, -1]


def test_the_condensed_tree_holds_each_row_and_cluster():
    X, _ = clouds()
    X[7], X[8] = np.nan, X[9]
    model = cc.HDBSCAN(10, 3).fit(X)
    tree = model.condensed_tree_
    rows, branches = tree[tree.child < 300], tree[tree.child > 300]
    assert rows.child.tolist() == [row for row in range(300) if row != 7]
    assert model.probabilities_[7] == 0
    sizes = np.bincount(tree.parent, tree.child_size)
    assert_array_equal(sizes[branches.child], branches.child_size)
    assert (branches.parent < branches.child).all()
    assert_array_equal(sizes[model.cluster_nodes_], np.bincount(model.labels_ + 1)[1:])


def test_a_branch_is_drawn_with_the_area_of_its_stability():
    model = cc.HDBSCAN(10, 3).fit(clouds(n_rows=150)[0])
    tree = model.condensed_tree_
    outlines = cc.plot.condensed_tree(model, ax=Figure().subplots()).collections[1].get_paths()
    for branch in tree[tree.child > 150]:
        x, y = outlines[branch.child - 150].vertices.T
        below = tree[tree.parent == branch.child]
        stability = below.child_size @ (below.lambda_val - branch.lambda_val)
        assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(stability)
    ax = cc.plot.condensed_tree(model, max_branches=1, ax=Figure().subplots())
    assert 1 < len(ax.collections[1].get_paths()) < len(outlines)
    with pytest.raises(TypeError, match="must be a fitted HDBSCAN"):
        cc.plot.condensed_tree(cc.DBSCAN())


@pytest.mark.parametrize(
    ("name", "value"),
    [("min_cluster_size", 1), ("min_samples", 0), ("cluster_selection_method", "best")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        cc.HDBSCAN(**{name: value}).fit([["a"], ["b"]])


def test_a_row_that_bridges_all_clusters_is_named_as_the_cause():
    rows = [[level, "same"] for level in "ab" * 10] + [[None, "same"]]
    with pytest.warns(cc.DataWarning, match="missing in 1 of the rows"):
        assert cc.HDBSCAN(5).fit(rows).n_clusters_ == 0
    assert cc.HDBSCAN().fit(rows).n_clusters_ == 2
