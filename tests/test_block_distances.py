"""Distances between sets and between sparse rows, and the methods that are built on them."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import catclust as cc


def matrix(seed=0):
    """Tied values of both signs, over two tiles, with copies."""
    rng = np.random.default_rng(seed)
    dense = rng.integers(-3, 4, (150, 260)) / 10 * (rng.random((150, 260)) < 0.1)
    return np.vstack([dense, dense[:10]])


def baskets(seed, n=140):
    rng = np.random.default_rng(seed)
    return [frozenset(rng.choice(list("abcdefg"), rng.integers(4)).tolist()) for _ in range(n)]


def test_a_set_is_compared_by_its_items():
    frame = pd.DataFrame({"basket": [("tea", "jam"), ("jam", "tea"), ("tea", "egg")]})
    for metric in "gower", "matching", "jaccard":
        assert_allclose(cc.pdist(frame, metric), [0, 2 / 3, 2 / 3])
    for metric in "dice", "cosine":
        assert_allclose(cc.pdist(frame, metric), [0, 1 / 2, 1 / 2])
    with pytest.raises(ValueError, match="cannot use column 'basket'"):
        cc.pdist(frame, "lin")
    new = pd.DataFrame({"basket": [("tea", "ham", "rye")]})
    assert_allclose(cc.cdist(new, frame, schema=cc.encode(frame).schema), [[3 / 4] * 3])


@settings(max_examples=4, deadline=None)
@given(seed=st.integers(0, 99))
def test_a_set_counts_as_one_column(seed):
    sets, levels = baskets(seed), np.arange(140) % 3
    sets[::9] = [None] * len(sets[::9])
    frame = pd.DataFrame({"set": sets, "level": levels.astype(str)})
    jaccard = np.array(
        [[np.nan if None in (a, b) else len(a ^ b) / (len(a | b) or 1) for b in sets] for a in sets]
    )
    expected = np.nanmean([jaccard, levels[:, None] != levels], axis=0)
    schema = cc.Schema(nominal=["level"])
    assert_allclose(cc.pairwise_distances(frame, schema=schema), expected, atol=1e-14)
    found, _ = cc.NearestNeighbors(4, schema=schema).fit(frame).kneighbors(frame)
    assert_allclose(found, np.sort(expected)[:, :4], atol=1e-14)
    assert_allclose(
        cc.metrics.silhouette_samples(frame, np.arange(140) % 2, schema=schema),
        silhouette_samples(expected, np.arange(140) % 2, metric="precomputed"),
        atol=1e-12,
    )


@pytest.mark.parametrize("metric", ["gower", "jaccard", "dice", "euclidean", "cosine"])
def test_sets_of_one_item_are_levels(metric):
    frame = pd.DataFrame(np.random.default_rng(0).choice(list("xyz"), (30, 2)), columns=["a", "b"])
    sets = frame.assign(a=[(item,) for item in frame["a"]])
    assert_allclose(cc.pdist(sets, metric), cc.pdist(frame, metric), atol=1e-14)


@pytest.mark.parametrize("metric", ["gower", "euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("dtype", [float, bool])
def test_sparse_rows_are_as_far_apart_as_dense_ones(metric, dtype):
    dense = matrix().astype(dtype)
    rows = sparse.csr_array(dense)
    found = cc.pairwise_distances(rows, metric=metric)
    assert_allclose(found, cc.pairwise_distances(dense, metric=metric), atol=1e-13)
    assert_array_equal(found, found.T)
    assert not found[range(10), range(150, 160)].any()
    assert_allclose(cc.cdist(rows[:3], rows, metric), found[:3], atol=1e-13)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "hamming"])
def test_sparse_flags_are_scipys(metric):
    dense = matrix() != 0
    assert_allclose(cc.pdist(sparse.csr_array(dense), metric), distance.pdist(dense, metric))


def test_near_rows_keep_their_digits():
    dense = matrix()[[0, 0]] * 1e9
    dense[1, dense[0].argmax()] += 1
    assert cc.pdist(sparse.csr_array(dense), "euclidean")[0] == 1


@pytest.mark.parametrize(
    "model",
    [
        cc.KMedoids(3, metric="jaccard", random_state=0),
        cc.DBSCAN(eps=0.9, min_samples=3, metric="jaccard"),
        cc.AgglomerativeClustering(3, metric="jaccard", linkage="single"),
        cc.AgglomerativeClustering(3, metric="matching", linkage="average"),
        cc.ROCK(3, theta=0.2),
    ],
    ids=repr,
)
def test_methods_find_planted_baskets_in_sparse_rows(model, tmp_path):
    rng, truth = np.random.default_rng(0), np.arange(450) % 3
    items = np.tile(rng.random((150, 12)).argsort()[:, :8], (3, 1)) + 300 * truth[:, None]
    where = np.repeat(np.arange(450), 8), items.ravel()
    rows = sparse.csr_array((np.ones(items.size, bool), where), (450, 1000))
    assert adjusted_rand_score(truth, model.fit_predict(rows)) == 1
    cc.save(model, tmp_path / "model")
    assert_array_equal(cc.load(tmp_path / "model").predict(rows[:9]), model.labels_[:9])


def test_the_documents_example_lists_each_topics_words(capsys):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "documents.py"))
    lines = capsys.readouterr().out.splitlines()
    for topic in example["TOPICS"]:
        assert any(set(line.split(": ")[1].split(", ")) < set(topic.split()) for line in lines)
