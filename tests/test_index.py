"""The tree gives what a scan does, bit for bit."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._native.density import dbscan, find_components
from catclust._native.neighbours import Index, Search

METRICS = ["gower", "matching", "jaccard", "dice", "euclidean", "manhattan"]
COLUMNS = ["few", "other", "wide", "flag", "tied", "smooth", "angle"]


def awkward_frame(seed, columns, missing, n_rows=700):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "few": rng.choice(list("abc"), n_rows),
            "other": rng.choice(list("abcdefg"), n_rows),
            "wide": rng.integers(600, size=n_rows).astype(str),
            "flag": (rng.random(n_rows) < 0.3).astype(float),
            "tied": rng.integers(12, size=n_rows) / 10,
            "smooth": rng.lognormal(size=n_rows),
            "angle": rng.integers(24, size=n_rows).astype(float),
        }
    )[columns]
    frame = frame.mask(rng.random(frame.shape) < missing)
    return frame.iloc[np.where(rng.random(n_rows) < 0.2, 0, np.arange(n_rows))]


@st.composite
def sources(draw):
    """The distances among some rows, and those to them from new rows with gaps and new levels."""
    columns = draw(st.lists(st.sampled_from(COLUMNS), min_size=1, unique=True))
    seed, missing = draw(st.integers(0, 1000)), draw(st.sampled_from([0, 0, 0.03, 0.4]))
    metric, weights = draw(st.sampled_from(METRICS)), draw(st.sampled_from([[1], [1, 0.3, 7]]))
    schema = cc.Schema(
        nominal=[name for name in columns if name in COLUMNS[:3]],
        asymmetric=[name for name in columns if name == "flag"],
        cyclic={name: 24 for name in columns if name == "angle"},
        weights={name: weights[j % len(weights)] for j, name in enumerate(columns)},
    )
    with warnings.catch_warnings(action="ignore"):
        X = awkward_frame(seed, columns, missing)
        kept = cc.NearestNeighbors(metric=metric, schema=schema).fit(X)._model_
        new = awkward_frame(seed + 1, columns, draw(st.sampled_from([0, 0.2])), 60)
        return kept.source(), kept.measure(new, "test")[0]


def assert_routes_agree(call):
    for by_tree, by_scan in zip(call(route="tree"), call(route="scan"), strict=True):
        assert_array_equal(by_tree, by_scan)


@settings(max_examples=25)
@given(sources(), st.sampled_from([1, 9, 50]), st.sampled_from([1, 2, 3]))
def test_searches_match_the_scan(isa, both, k, n_threads):
    own, new = both
    rng = np.random.default_rng(k)
    labels, eligible = rng.integers(4, size=own.n_rows, dtype=np.int32), rng.random(own.n_rows)
    radius = np.median(Search(own, route="scan").find(k)[0])

    def search(route):
        index = Index(own) if route == "tree" else None
        yield from Search(own, skip_self=True, route=route).find(k)
        yield from Search(new, index=index, route=route).find(k)
        yield from Search(own, radius=radius, eligible=eligible < 0.3, route=route).find(k)
        yield Search(own, radius=radius, index=index, route=route).count()
        yield Search(new, radius=radius, index=index, route=route).vote(labels, np.ones(4))
        yield from dbscan(own, None, radius, k, route=route)
        yield find_components(own, radius, route=route)

    with threadpool_limits(n_threads, "openmp"):
        assert_routes_agree(search)


def test_an_index_serves_only_its_own_rows():
    X = np.random.default_rng(0).random((100, 2))
    first, second = (cc.NearestNeighbors().fit(X)._model_.source() for _ in range(2))
    with pytest.raises(ValueError):  # noqa: PT011
        Search(second, index=Index(first)).find(1)


def test_a_model_rebuilds_its_index_and_orders_many_queries():
    X, new = np.split(np.random.default_rng(0).normal(size=(34_000, 2)).round(2), [33_000])
    model = pickle.loads(pickle.dumps(cc.NearestNeighbors(3, metric="euclidean").fit(X)))
    distances, rows = model.kneighbors(new)
    assert model._model_.index is not None
    scanned = Search(model._model_.measure(new, "test")[0], route="scan").find(3)
    assert_array_equal(distances.ravel(), scanned[0])
    assert_array_equal(rows.ravel(), scanned[1])


def test_transform_stands_in_for_scikit_learns_transformer():
    rng = np.random.default_rng(0)
    X, new, y = rng.random((200, 3)), rng.random((50, 3)), rng.integers(3, size=200)
    ours, theirs = (
        make_pipeline(step, KNeighborsClassifier(4, metric="precomputed")).fit(X, y)
        for step in (
            cc.NearestNeighbors(4, metric="euclidean"),
            KNeighborsTransformer(n_neighbors=4),
        )
    )
    assert_array_equal(ours[0].transform(new).indices, theirs[0].transform(new).indices)
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_rock_finds_the_links_that_a_matrix_gives():
    rng = np.random.default_rng(0)
    X = rng.integers(60, size=(3000, 2)) + 100.0 * rng.integers(3, size=(3000, 1))
    X += rng.choice([0, 0.5], X.shape)
    settings = {"n_clusters": 3, "theta": 0.99, "sample_size": len(X)}
    indexed = cc.ROCK(metric="gower", **settings).fit(X)
    scanned = cc.ROCK(metric="precomputed", **settings).fit(cc.pdist(X))
    assert indexed.n_clusters_ > 1
    assert np.array_equal(indexed.labels_, scanned.labels_)
