"""A sparse matrix that stays sparse gives what its dense copy gives."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import catclust as cc
from catclust._model.summaries import Summaries
from catclust._native.table import Tiles, concatenate
from catclust._table.space import Space

N_COLUMNS = 260


def planted(seed, dtype, n_rows=300):
    rng = np.random.default_rng(seed)
    chances = 0.02 + 0.8 * (rng.random((3, N_COLUMNS)) < 0.1)
    X = rng.random((n_rows, N_COLUMNS)) < chances[np.arange(n_rows) % 3]
    X[:, 5], X[:, 6] = False, True
    return X if dtype is bool else X * rng.choice([1, 2.5, 3.1, -0.2], X.shape)


def assert_same_model(model, dense, X):
    assert model.schema_.columns[0].kind in {"flags", "sparse"}
    assert model.n_features_in_ == N_COLUMNS
    assert_array_equal(model.labels_, dense.labels_)
    assert_allclose(model.cluster_centers_, dense.cluster_centers_, 1e-7, 1e-9)
    assert_allclose(model.transform(sparse.csr_array(X)), dense.transform(X), 1e-7, 1e-9)
    assert_allclose(model.score(X), dense.score(X))
    assert_array_equal(model.predict(X), dense.predict(X))


@pytest.mark.parametrize("dtype", [bool, float])
@pytest.mark.parametrize("method", [cc.KMeans, cc.KPrototypes, cc.FuzzyCMeans, cc.LatentClass])
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 99), weighted=st.booleans())
def test_a_fit_equals_that_of_the_dense_copy(method, dtype, seed, weighted):
    X = planted(seed, dtype)
    weights = np.random.default_rng(seed).choice([0, 0.3, 1.7, 2.9], len(X)) if weighted else None
    plain = {"distributions": "gaussian"} if method is cc.LatentClass else {}
    model, dense = (
        method(3, init=X[:3], max_iter=5, tol=0, **plain).fit(rows, sample_weight=weights)
        for rows in (sparse.csr_array(X), X)
    )
    assert_same_model(model, dense, X)
    if method is cc.LatentClass:
        assert_allclose(model.bic(X), dense.bic(X))
        for name in ("means_", "variances_"):
            found, expected = (list(getattr(m, name).values()) for m in (model, dense))
            assert_allclose(found, expected, 1e-7, 1e-9)


@pytest.mark.parametrize("init", ["k-means++", "cao", "random", "auto"])
@pytest.mark.parametrize("method", [cc.KMeans, cc.KModes, cc.KHistograms])
def test_starts_equal_those_of_the_dense_copy(method, init):
    X = planted(0, bool)
    model, dense = (
        method(3, init=init, n_init=4, random_state=0).fit(rows)
        for rows in (sparse.coo_array(X), X)
    )
    assert_same_model(model, dense, X)
    assert_allclose(model.level_frequencies_[0][True], dense.level_frequencies_[0][True])


@pytest.mark.parametrize("dtype", [bool, float])
@pytest.mark.parametrize("method", [cc.KMeans, cc.KPrototypes])
def test_streams_and_links_equal_those_of_the_dense_copy(method, dtype):
    X = planted(1, dtype)
    model, dense = method(3, init=X[:3]), method(3, init=X[:3])
    for batch in np.split(X, 2):
        model.partial_fit(sparse.csr_array(batch)), dense.partial_fit(batch)
    assert_same_model(model, dense, X)
    links = {"must_link": [(0, 1)], "cannot_link": [(2, 5)]}
    assert_same_model(model.fit(sparse.csr_array(X), **links), dense.fit(X, **links), X)


def test_more_centres_than_a_batch_on_each_instruction_set(isa):
    X = planted(2, float) * np.random.default_rng(0).random((300, 1))
    model, dense = (
        cc.KMeans(11, n_init=1, random_state=0).fit(x) for x in (sparse.csr_array(X), X)
    )
    assert_same_model(model, dense, X)


def test_packed_rows_survive_taking_moving_and_joining():
    X = planted(3, float)
    table = cc.encode(sparse.csr_array(X))
    space = Space(table.schema, "plain")
    tiles = space.pack(table)
    moved = concatenate([Tiles.restore(space.layout, tiles.take([7, 200]).dump()), tiles.take([9])])
    del tiles
    (sums,) = space.slots.blocks(Summaries.of(space, moved, np.arange(3), 3).counts)
    assert_array_equal(sums, X[[7, 200, 9]])


@pytest.mark.parametrize("dtype", [bool, float])
@pytest.mark.parametrize("method", [cc.KPrototypes, cc.LatentClass, cc.FuzzyCMeans])
def test_a_model_is_saved(method, dtype, tmp_path):
    X = sparse.csr_array(planted(4, dtype, 60))
    model = method(n_clusters=3, random_state=0).fit(X)
    cc.save(model, tmp_path / "model")
    for twin in (cc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.transform(X), model.transform(X))


def test_a_table_holds_the_matrix_for_every_method():
    X = planted(5, float, 40)
    table = cc.encode(sparse.csr_array(X))
    assert table.shape == X.shape
    assert_array_equal(np.asarray(table[3:9]), X[3:9])
    assert_array_equal(cc.pdist(table, "hamming"), cc.pdist(X, "hamming"))
    assert_array_equal(*(cc.KModes(3, init="cao").fit_predict(rows) for rows in (table, X)))


def test_new_rows_that_a_sparse_fit_cannot_read_are_named():
    X = planted(6, float, 40)
    model = cc.KMeans(2, n_init=1).fit(sparse.csr_array(X))
    with pytest.raises(ValueError, match="has 259 features"):
        model.predict(sparse.csr_array(X[:, 1:]))
    X[4, 9] = np.nan
    with pytest.raises(cc.CellError, match="Row 4 of column 9 holds nan"):
        model.predict(sparse.csr_array(X))
    assert len(model.fit(sparse.csr_array(X)).schema_.columns) == N_COLUMNS


@pytest.mark.parametrize(
    ("method", "dtype"), [(cc.KMeans, float), (cc.KModes, bool), (cc.LatentClass, float)]
)
def test_memory_follows_the_stored_cells(method, dtype):
    X = sparse.eye(20_000, 50_000, dtype=dtype, format="csr")
    tracemalloc.start()
    method(2, n_init=1, max_iter=2, random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # a byte for each cell would be 1e9
