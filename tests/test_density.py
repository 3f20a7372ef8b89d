from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from catclust import _machine
from tests.support import interrupted, partition, reference, run_python, tied_frame, tied_frames


@given(
    tied_frames(),
    st.sampled_from(["gower", "matching", "jaccard", "euclidean", "iof"]),
    st.sampled_from([0.003, 0.02, 0.3]),
    st.sampled_from([1, 3, 8]),
    st.booleans(),
)
def test_dbscan_has_scikit_learns_cores_and_gives_borders_to_the_nearest(
    isa, X, metric, share, min_samples, weighted
):
    weights = np.random.default_rng(0).integers(1, 6, len(X)) / 2 if weighted else None
    schema = cc.DBSCAN(0, metric=metric).fit(X, sample_weight=weights).schema_
    matrix = cc.pairwise_distances(X, metric=metric, schema=schema)
    eps = max(1e-9, np.quantile(matrix, share, method="lower"))
    theirs = cluster.DBSCAN(eps, min_samples=min_samples, metric="precomputed")
    cores = theirs.fit(matrix, sample_weight=weights).core_sample_indices_
    expected = np.full(len(X), -1)
    if len(cores):
        expected = theirs.labels_[cores][matrix[:, cores].argmin(axis=1)]
        expected[theirs.labels_ == -1] = -1
    for data, name in ((X, metric), (matrix, "precomputed")):
        ours = cc.DBSCAN(eps, min_samples=min_samples, metric=name).fit(data, sample_weight=weights)
        assert_array_equal(ours.core_sample_indices_, cores)
        assert_array_equal(ours.labels_, expected)
        assert_array_equal(ours.predict(data), expected)


@pytest.mark.parametrize("case", reference("dbscan_heart")["cases"], ids=lambda case: case["eps"])
def test_dbscan_agrees_with_r(isa, heart, case):
    model = cc.DBSCAN(case["eps"], min_samples=case["minPts"]).fit(heart[0])
    cores, labels = np.array(case["core"]) - 1, np.array(case["labels_0_is_noise"]) - 1
    assert_array_equal(model.core_sample_indices_, cores)
    assert_array_equal(model.labels_[cores], labels[cores])
    assert_array_equal(model.labels_ == -1, labels == -1)


def test_dbscan_finds_the_species_of_mushroom_by_default(mushroom):
    X, y = mushroom
    model = cc.DBSCAN().fit(X)
    assert model.labels_.min() == 0
    assert model.n_clusters_ == cc.metrics.pure_clusters(y, model.labels_) == 23


def test_the_default_eps_parts_clusters_from_scattered_rows():
    X, y = cc.datasets.make_clusters(900, n_numeric=2, noise=0.1, random_state=0, frame="pandas")
    noise, _ = cc.datasets.make_clusters(30, n_numeric=2, noise=1, random_state=1, frame="pandas")
    labels = cc.DBSCAN().fit_predict(pd.concat([X, noise]))
    assert adjusted_rand_score(y, labels[:900]) > 0.85
    assert np.mean(labels[900:] == -1) > 0.9


def test_mostly_copies_match_scikit_learn():
    X = tied_frame(0, 150, 6, 0).sample(900, replace=True, random_state=0)
    ours = cc.DBSCAN(0.2, min_samples=14).fit(X)
    theirs = cluster.DBSCAN(0.2, min_samples=14, metric="precomputed").fit(cc.pairwise_distances(X))
    cores = theirs.core_sample_indices_
    assert 0 < len(cores) < len(X)
    assert_array_equal(ours.core_sample_indices_, cores)
    assert_array_equal(ours.labels_[cores], theirs.labels_[cores])


def test_dense_duplicates_take_a_few_megabytes():
    printed = run_python(
        """
        import resource, numpy as np, catclust as cc
        X = np.repeat([[0, 0], [1, 1]], 10_000, axis=0)
        cc.DBSCAN(0.1).fit(X[::100])
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        sizes = np.bincount(cc.DBSCAN(0.1).fit_predict(X))
        print(*sizes, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 10_000)
        """
    )
    assert printed == "10000 10000 True"


@pytest.mark.parametrize("model", [cc.DBSCAN(), cc.ROCK(3)], ids=repr)
def test_a_weight_counts_as_copies(model):
    X, _ = cc.datasets.make_clusters(300, noise=0.3, random_state=0, frame="pandas")
    weights = np.random.default_rng(0).integers(1, 4, 300)
    copies = model.fit_predict(X.iloc[np.repeat(np.arange(300), weights)])
    found = model.fit(X, sample_weight=weights).labels_
    assert found.max() > 0
    assert_array_equal(found, copies[np.cumsum(weights) - weights])


def test_fractions_of_a_row_add_up():
    model = cc.DBSCAN(0, min_samples=1).fit([["a"]] * 10 + [["b"]] * 9, sample_weight=0.1)
    assert_array_equal(model.labels_, [0] * 10 + [-1] * 9)


def slow_rock(matrix, theta, n_clusters):
    """The paper's merging, with ties going to the pair whose later cluster comes first."""
    near = (matrix <= 1 - theta + 1e-12) & ~np.eye(len(matrix), dtype=bool)
    links = near.astype(float) @ near
    powers = np.array(
        [n ** (1 + 2 * ((1 - theta) / (1 + theta))) for n in range(2 * len(near) + 1)]
    )
    labels, sizes = np.arange(len(near)), np.ones(len(near), int)
    for _ in range(len(near) - n_clusters):
        expected = powers[sizes + sizes[:, None]] - (powers[sizes] + powers[sizes, None])
        goodness = np.tril(links / expected, -1)
        high, low = np.unravel_index(goodness.argmax(), goodness.shape)
        if not goodness[high, low]:
            break
        links[low] += links[high]
        links[:, low] += links[:, high]
        links[high] = links[:, high] = 0
        sizes[low], labels[labels == high] = sizes[low] + sizes[high], low
    return np.unique(labels, return_inverse=True)[1]


@given(
    st.integers(0, 100),
    st.sampled_from([40, 129, 200]),
    st.sampled_from([0.3, 0.55, 0.8, 0.9]),
    st.sampled_from([2, 20]),
)
def test_rock_merges_as_the_paper_does(isa, seed, n_rows, theta, k):
    X = tied_frame(seed, n_rows, 4, 1, missing=0.1 * (seed % 2))
    matrix = cc.pairwise_distances(X)
    model = cc.ROCK(k, theta=theta, min_cluster_size=1, metric="gower")
    expected = slow_rock(matrix, theta, k)
    assert_array_equal(model.fit_predict(X), expected)
    assert_array_equal(model.set_params(metric="precomputed").fit_predict(matrix), expected)


def test_rock_counts_the_links_of_a_sparse_graph(isa):
    X = np.random.default_rng(0).random((300, 1)) + np.arange(300)[:, None] % 2 * 2
    model = cc.ROCK(40, theta=0.992, min_cluster_size=1, metric="gower")
    assert_array_equal(model.fit_predict(X), slow_rock(cc.pairwise_distances(X), 0.992, 40))


def test_a_row_is_not_its_own_neighbour():
    items = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]]
    assert_array_equal(cc.ROCK(1, theta=1 / 3).fit_predict(items), [0, 1, 0])


@pytest.mark.parametrize(("theta", "joins"), [(1 / 3, {2, 3}), (0.9, {0, 1, 2})])
def test_goodness_weighs_links_against_sizes(theta, joins):
    """Rows 0 to 3 are linked only through neighbours that each serve one pair.

    Rows 0 and 1 merge first. Then {0, 1} has 9 links with row 2, which has 5 with row 3. At theta
    1/3 the exponent is 2, and 9 / (9 - 4 - 1) = 2.25 loses to 5 / (4 - 2) = 2.5. At 0.9 it is
    1.105, and 9 / 0.2165 = 41.6 beats 5 / 0.1514 = 33.0. Other pairs have at most 2 links.
    """
    links = dict(zip(combinations(range(3), 2), [8, 5, 4], strict=True)) | {(2, 3): 5}
    pairs = [pair for pair, count in links.items() for _ in range(count)]
    matrix = 1 - np.eye(4 + len(pairs))
    for middle, pair in enumerate(pairs, 4):
        matrix[middle, pair] = matrix[pair, middle] = 0
    model = cc.ROCK(len(matrix) - 2, theta=theta, min_cluster_size=1, metric="precomputed")
    assert joins in partition(model.fit_predict(matrix))


def test_rock_gives_the_published_mushroom_table(mushroom):
    X, y = mushroom
    labels = cc.ROCK(20, theta=0.8).fit_predict(X)
    edible = [1728, 768, 704, 288, 192, 192, 96, 96, 48, 48, 16]
    poisonous = [1728, 1296, 288, 256, 192, 36, 32, 8, 8]
    published = [[n, 0] for n in edible] + [[0, n] for n in poisonous] + [[32, 72]]
    assert sorted(cc.metrics.contingency_table(y, labels).counts.tolist()) == sorted(published)
    assert partition(labels) == partition(reference("rock_mushroom")["labels"])


def test_rock_labels_the_rows_outside_its_sample_and_sets_outliers_aside():
    X, y = cc.datasets.make_clusters(3000, 4, noise=0.15, random_state=0, frame="pandas")
    X.iloc[7] = "odd"
    model = cc.ROCK(4, sample_size=300, random_state=0).fit(X)
    assert model.n_clusters_ == 4
    assert model.labels_[7] == -1
    assert adjusted_rand_score(y, model.labels_) > 0.9


@pytest.mark.parametrize(("n_in_large", "expected"), [(0, 1), (3, 1), (4, 0)])
def test_a_vote_is_divided_by_the_neighbours_expected(n_in_large, expected):
    """With f = 1/2, 2 / sqrt(3 + 1) lies between 3 / sqrt(11 + 1) and 4 / sqrt(11 + 1)."""
    groups = np.repeat([0, 1], [11, 3])
    model = cc.ROCK(2, theta=1 / 3, metric="precomputed").fit(groups != groups[:, None])
    query = np.ones(14)
    query[:n_in_large] = query[-2:] = 0
    assert_array_equal(model.predict([query, np.ones(14)]), [expected, -1])


def test_rock_warns_if_no_rows_are_linked():
    X = tied_frame(0, 60, 9, 0)
    with pytest.warns(ConvergenceWarning, match="found 0 clusters"):
        model = cc.ROCK(theta=0.99).fit(X)
    assert set(model.labels_) == set(model.predict(X)) == {-1}


def test_rock_samples_fewer_rows_under_an_automatic_theta(monkeypatch):
    X, y = cc.datasets.make_clusters(6000, 2, random_state=0)
    monkeypatch.setattr(_machine, "available_memory", lambda: 7e7)  # too little for 6,000 rows
    assert cc.metrics.accuracy(y, cc.ROCK(random_state=0).fit_predict(X)) > 0.95
    with pytest.raises(MemoryError, match="Lower sample_size"):
        cc.ROCK(theta=0.01).fit(X)


@pytest.mark.parametrize("model", [cc.DBSCAN(min_samples=3), cc.ROCK(2)], ids=repr)
def test_few_distinct_rows(model):
    assert_array_equal(model.fit_predict([["a", "b"]] * 3 + [["b", "a"]] * 3), [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (cc.DBSCAN(-1), "eps must"),
        (cc.DBSCAN(min_samples=0), "min_samples must"),
        (cc.ROCK(theta=1), "theta must be under 1"),
        (cc.ROCK(4), "n_clusters=4"),
        (cc.ROCK(sample_size=1), "sample_size must"),
        (cc.ROCK(min_cluster_size=0), "min_cluster_size must"),
        (cc.ROCK(metric="precomputed"), "from 0 to 1"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(5 - 5 * np.eye(3))


def test_links_that_would_not_fit_are_refused(monkeypatch):
    monkeypatch.setattr(_machine, "available_memory", lambda: 10**7)
    with pytest.raises(MemoryError, match=r"4,500 rows.*sample_size"):
        cc.ROCK(theta=0.5).fit(np.c_[np.full((4500, 9), 2), np.arange(4500) % 3])


def test_dbscan_can_be_interrupted():
    with interrupted():
        cc.DBSCAN(1e-9).fit(np.random.default_rng(0).random((500_000, 1)))
