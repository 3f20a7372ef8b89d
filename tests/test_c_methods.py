"""The methods of the C API, called as a C program would, against the estimators."""

import ctypes as c
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import catclust as cc
from catclust._native import runtime

LIBRARY = c.CDLL(runtime.__file__)  # which is linked to the core
TYPES = {
    "p": c.c_void_p,
    "b": c.c_bool,
    "i": c.c_int32,
    "l": c.c_int64,
    "d": c.c_double,
    "I": c.POINTER(c.c_int32),
    "L": c.POINTER(c.c_int64),
    "D": c.POINTER(c.c_double),
}
INVALID, FLOAT64, N_LEVELS = 1, 9, 4
SCHEMA = cc.Schema(nominal=[0, 1, 2], numeric=[3, 4])


def struct(types):
    """Make a struct with a letter for each field's type. The fields are named f0, f1 and so on."""
    fields = [(f"f{i}", TYPES[letter]) for i, letter in enumerate(types)]
    return type("Struct", (c.Structure,), {"_fields_": fields})


def status_of(name, *arguments):
    def passed(value):
        if isinstance(value, np.ndarray):
            return c.c_void_p(value.ctypes.data)
        if isinstance(value, c.Structure):
            return c.byref(value)
        return c.c_double(value) if isinstance(value, float) else value

    return getattr(LIBRARY, f"catclust_{name}")(*map(passed, arguments))


def call(name, *arguments):
    assert status_of(name, *arguments) == 0


def rows_with(seed, n_rows):
    """No row has so few cells that `KMedoids` would set it aside."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=(n_rows, 1))
    noise = rng.integers(N_LEVELS, size=(n_rows, 3))
    codes = 1 + np.where(rng.random((n_rows, 3)) < 0.8, groups, noise)
    X = np.hstack([codes, 2.5 * groups + rng.normal(size=(n_rows, 2))])
    X[:, 2:4][rng.random((n_rows, 2)) < 0.05] = np.nan
    return X


@pytest.fixture
def own():
    """Call a function that makes a handle in place of the ellipsis, and free that afterwards."""
    handles = []

    def make(kind, name, *arguments, types=None):
        handle = c.c_void_p() if types is None else c.POINTER(struct(types))()
        call(name, *(c.byref(handle) if each is ... else each for each in arguments))
        handles.append((kind, handle))
        return handle

    yield make
    for kind, handle in reversed(handles):
        status_of(f"{kind}_free", handle)


@pytest.fixture(params=["distinct", "copies", "weighted"])
def data(request, own):
    """Give rows, their table and their Gower distances."""
    X = rows_with(0, 1100)
    X = X[np.arange(1100) % 300] if request.param == "copies" else X
    weights = 1.0 + np.arange(len(X)) % 3 if request.param == "weighted" else None
    columns = (struct("iid") * 5)(*[(1, N_LEVELS, 1)] * 3, *[(0, 0, 1)] * 2)
    layout = own("layout", "layout_create", columns, c.c_int64(5), ...)

    def pack(rows, weights=None):
        inputs = (struct("pliddppli") * 5)(
            *[(cells.ctypes.data, rows.strides[0], FLOAT64) for cells in rows.T]
        )
        n_rows = c.c_int64(len(rows))
        return own("table", "table_create", layout, inputs, n_rows, weights, None, ..., None)

    table, ranges = pack(X, weights), np.empty(2)
    call("table_ranges", table, ranges)
    gower = struct("iidpbpdd")(0, 1, 1, None, False, ranges.ctypes.data)
    metric = own("metric", "metric_create", layout, gower, ...)
    return SimpleNamespace(
        X=X,
        weights=weights,
        pack=pack,
        table=table,
        metric=metric,
        source=source_of(metric, table),
        labels=np.empty(len(X), np.int32),
    )


def source_of(*fields):
    return struct("ppppllbp")(*fields)


def test_dbscan(data):
    model = cc.DBSCAN(0.03, min_samples=9, schema=SCHEMA).fit(data.X, sample_weight=data.weights)
    is_core = np.empty(len(data.X), bool)
    call("dbscan", data.source, None, 0.03, 9.0, data.labels, is_core, None)
    assert model.labels_.min() < 0 < model.labels_.max()
    assert_array_equal(data.labels, model.labels_)
    assert_array_equal(np.flatnonzero(is_core), model.core_sample_indices_)


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_hdbscan(data, own, method):
    model = cc.HDBSCAN(25, 6, cluster_selection_method=method, schema=SCHEMA)
    model.fit(data.X, sample_weight=data.weights)
    spec, strengths = struct("ddbb")(25, 6, method == "leaf"), np.empty(n := len(data.X))
    arguments = data.source, None, spec, data.labels, strengths, ..., None
    tree = own("condensed_tree", "hdbscan", *arguments, types="lpID").contents
    assert model.n_clusters_ > 1
    assert_array_equal(data.labels, model.labels_)
    assert_allclose(strengths, model.probabilities_)
    assert tree.f0 == len(model.condensed_tree_) - n + 1
    assert_allclose(tree.f3[:n], model.condensed_tree_.lambda_val[-n:])


@pytest.mark.parametrize("method", ["pam", "fasterpam"])
def test_kmedoids(data, method):
    model = cc.KMedoids(9, method=method, init="build", schema=SCHEMA)
    model.fit(data.X, sample_weight=data.weights)
    spec = struct("ipiiiibild")(9, None, 0, 0, 0, 1, method == "fasterpam", 300, 0, 1e8)
    medoids, result = np.empty(9, np.int64), struct("iid")()
    call("kmedoids", data.source, None, spec, medoids, data.labels, result, None)
    assert_array_equal(medoids, model.medoid_indices_)
    assert_array_equal(data.labels, model.labels_)
    assert (result.f0, result.f1, result.f2) == (9, model.n_iter_, pytest.approx(model.inertia_))


@pytest.mark.parametrize("is_kept", [False, True])
def test_neighbours(data, own, is_kept):
    model, new = cc.NearestNeighbors(4, schema=SCHEMA).fit(data.X), rows_with(1, 40)
    index = own("index", "index_create", data.metric, data.table, ..., None) if is_kept else None
    towards = source_of(data.metric, data.table, data.pack(new))
    for source, queries in (data.source, None), (towards, new):
        search = struct("pb")(index, queries is None)
        expected = model.kneighbors(queries)
        distances, rows = np.empty(expected[0].shape), np.empty(expected[1].shape, np.int64)
        call("nearest", source, search, c.c_int64(4), rows, distances, None)
        assert_allclose(distances, expected[0])
        assert_array_equal(rows, expected[1])
    found = own("neighbours", "within", towards, search, 0.05, ..., None, types="lLLD").contents
    distances, rows = model.radius_neighbors(new, 0.05)
    starts = found.f1[: found.f0 + 1]
    assert starts[-1] > len(new)
    assert_array_equal(np.diff(starts), list(map(len, rows)))
    assert_array_equal(found.f2[: starts[-1]], np.concatenate(rows))
    assert_allclose(found.f3[: starts[-1]], np.concatenate(distances))


def test_an_index_serves_only_its_own_rows(data, own):
    index = own("index", "index_create", data.metric, data.pack(data.X[:9]), ..., None)
    search, found = struct("pb")(index), c.c_void_p()
    assert status_of("within", data.source, search, 0.1, c.byref(found), None) == INVALID


def test_silhouette(data):
    labels = data.X[:, 0].astype(np.int32) - 2
    arguments = {"schema": SCHEMA, "sample_weight": data.weights}
    found, mean = np.empty(len(labels)), np.empty(1)
    call("silhouette", data.source, None, labels, 3, found, mean, None)
    assert_allclose(found, cc.metrics.silhouette_samples(data.X, labels, **arguments), atol=1e-12)
    assert_allclose(mean, cc.metrics.silhouette_score(data.X, labels, **arguments))
    assert status_of("silhouette", data.source, None, labels, 4, found, mean, None) == INVALID


def fit_classes(data, own, smoothing):
    spec, result = struct("iiiddlp")(3, 3, 500, 1e-13, smoothing), struct("dib")()
    arguments = data.table, spec, ..., data.labels, result, None
    return own("classes", "classes_fit", *arguments, types="piDDDd"), result


@pytest.mark.parametrize("smoothing", [0, 1])
def test_latent_classes(data, own, smoothing):
    model = cc.LatentClass(3, distributions="gaussian", covariance="diag", smoothing=smoothing)
    model.set_params(n_init=1, tol=1e-13, random_state=0, schema=SCHEMA)
    model.fit(data.X, sample_weight=data.weights)
    classes, result = fit_classes(data, own, smoothing)
    order = [model.labels_[data.labels == label][0] for label in range(3)]
    assert_array_equal(np.take(order, data.labels), model.labels_)
    assert (result.f0, result.f2) == (pytest.approx(model.log_likelihood_), True)
    assert_allclose(classes.contents.f2[:3], model.weights_[order], atol=1e-5)

    new = rows_with(1, 200)
    new[0, 0] = N_LEVELS + 1
    labels, posteriors, logs = np.empty(200, np.int32), np.empty((200, 3)), np.empty(200)
    call("classes_predict", classes, data.pack(new), labels, posteriors, logs, None)
    assert_array_equal(np.take(order, labels), model.predict(new))
    assert_allclose(posteriors, model.predict_proba(new)[:, order], atol=1e-4)
    assert_allclose(logs, model.score_samples(new), atol=1e-3)


def test_the_fields_of_latent_classes_give_their_likelihood(data, own):
    handle, result = fit_classes(data, own, 1)
    classes, slots = handle.contents, 3 * (N_LEVELS + 2)
    centres = np.reshape(classes.f3[: 3 * (slots + 2)], (3, -1))
    stds = np.sqrt(np.reshape(classes.f4[:6], (3, 2)))
    logs = np.log(classes.f2[:3]) + np.nansum(
        norm.logpdf(data.X[:, None, 3:], centres[:, slots:], stds), axis=2
    )
    for j, codes in enumerate(data.X.T[:3]):
        seen = ~np.isnan(codes)
        logs[seen] += np.log(centres[:, j * (N_LEVELS + 2) + codes[seen].astype(int)].T)
    weights = np.ones(len(logs)) if data.weights is None else data.weights
    assert_allclose(result.f0, weights @ logsumexp(logs, axis=1))
    call("classes_predict", handle, data.table, None, found := np.empty(logs.shape), None, None)
    assert_allclose(found, softmax(logs, axis=1), atol=1e-12)
