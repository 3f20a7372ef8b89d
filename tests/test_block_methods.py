"""Sets and sparse rows in TwoStep, online methods, ensembles and ECCAS, against dense copies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import entr
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import catclust as cc

WIDTH = 260  # a narrower matrix is read column by column
CLUSTERERS = [
    cc.TwoStep(3, max_leaves=40),
    cc.TwoStep(max_leaves=60, noise=0.25),
    cc.SOM((3, 2), n_epochs=3, n_clusters=3, random_state=0),
    cc.SOM((3, 2), algorithm="batch", n_epochs=4, random_state=0),
    cc.GrowingCellStructures(6, n_epochs=3, random_state=0),
    cc.LeaderFollower(),
    cc.SeededKMeans(cc.SOM((1, 3), n_epochs=3), random_state=0),
    cc.ConsensusClustering(3, estimators=[cc.TwoStep(3, max_leaves=20)], n_runs=2, random_state=0),
]


def planted(kind, n_rows=300):
    """Give a dense matrix in which each of three classes favours its own columns, and weights."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_rows)
    X = rng.random((n_rows, WIDTH)) < np.where(np.arange(WIDTH) // 30 == y[:, None], 0.7, 0.02)
    X[:, -1] = False
    weights = rng.uniform(0.5, 3, n_rows)
    return X if kind == "flags" else X * rng.normal(2, 1, X.shape), y, weights


def as_sets(flags):
    return [tuple(np.flatnonzero(row).tolist()) for row in flags]


@pytest.mark.parametrize("kind", ["flags", "sparse"])
@pytest.mark.parametrize("model", CLUSTERERS, ids=repr)
def test_a_sparse_matrix_gives_what_its_dense_copy_does(model, kind):
    X, _, weights = planted(kind)
    ours = clone(model).fit(sparse.csr_array(X), sample_weight=weights)
    dense = clone(model).fit(X, sample_weight=weights)
    assert [column.kind for column in ours.schema_.columns] == [kind]
    assert_array_equal(ours.labels_, dense.labels_)
    assert_array_equal(ours.predict(sparse.csr_array(X[:, ::-1])), dense.predict(X[:, ::-1]))
    if hasattr(dense, "inertia_"):
        assert_allclose(ours.inertia_, dense.inertia_)
    if hasattr(dense, "selection_"):
        assert_allclose(ours.selection_["bic"], dense.selection_["bic"])


@pytest.mark.parametrize("kind", ["flags", "sparse"])
@pytest.mark.parametrize("model", [CLUSTERERS[i] for i in (0, 2, 3, 5)], ids=repr)
def test_a_sparse_stream_gives_what_a_dense_one_does(model, kind):
    X, _, _ = planted(kind, 600)
    weights = np.random.default_rng(1).uniform(1, 2, 600)
    ours, dense = clone(model), clone(model)
    for rows in (slice(400), slice(400, 600)):
        ours.partial_fit(sparse.csr_array(X[rows]), sample_weight=weights[rows])
        dense.partial_fit(X[rows], sample_weight=weights[rows])
    assert_array_equal(ours.labels_, dense.labels_)


@pytest.mark.parametrize("model", CLUSTERERS, ids=repr)
def test_sets_with_gaps_are_clustered_and_saved(model, tmp_path):
    X, y, _ = planted("flags")
    table = {"tags": [None, (), *as_sets(X[2:])], "same": ["a"] * 2 + [None] * (len(X) - 2)}
    fitted = clone(model).fit(table)
    counts = contingency_matrix(y[2:], fitted.labels_[2:])
    assert counts.max(axis=0).sum() > 0.95 * len(X)
    cc.save(fitted, tmp_path / "model")
    assert_array_equal(cc.load(tmp_path / "model").predict(table), fitted.labels_)
    new = {"tags": [(*table["tags"][5], "new", "newer"), None], "same": [None, None]}
    assert fitted.predict(new).tolist() == [fitted.labels_[5], -1]


def test_twostep_takes_items_as_yes_no_columns_that_count_as_one():
    X, _, _ = planted("flags", 100)
    sets = [None if row % 9 == 0 else items for row, items in enumerate(as_sets(X))]
    model = cc.TwoStep(3).fit({"tags": sets, "same": ["a"] * 100})
    seen = np.arange(100) % 9 > 0

    def cost(rows):
        shares = rows.mean(axis=0)
        return len(rows) * np.sum(entr(shares) + entr(1 - shares)) / (2 * X[seen].sum(1).mean())

    parts = sum(cost(X[seen & (model.labels_ == c)]) for c in range(3))
    bic = model.selection_["bic"]
    penalty = bic[0] - 2 * cost(X[seen])
    assert penalty > 0
    assert_allclose(bic[2], 2 * parts + 3 * penalty)


def test_followers_of_sets_are_the_running_means_of_their_items():
    X, y, _ = planted("flags")
    table = {"tags": [None if row == 200 else items for row, items in enumerate(as_sets(X))]}
    model = cc.LeaderFollower(1.25).fit(table)
    points, groups = X / np.sqrt(np.delete(X, 200, 0).sum(axis=1).mean()), []
    for row in np.delete(np.arange(len(X)), 200):
        distances = [np.linalg.norm(points[row] - points[g].mean(axis=0)) for g in groups]
        if min(distances, default=2) <= 1.25:
            groups[np.argmin(distances)].append(row)
        else:
            groups.append([row])
    assert adjusted_rand_score(y, model.labels_) > 0.9
    for item, shares in model.level_frequencies_["tags"].items():
        assert_allclose(shares, [X[g, item].mean() for g in groups], atol=1e-12)


@pytest.mark.parametrize("nominal", ["frequencies", "indicators"])
@pytest.mark.parametrize("kind", ["flags", "sparse"])
def test_eccas_votes_as_on_the_dense_copy(kind, nominal):
    X, y, weights = planted(kind, 200)
    y = np.where(np.arange(200) % 5, y, (y + 1) % 3)
    model = cc.ECCASClassifier(
        n_intervals=1,
        nominal=nominal,
        grouping=True,
        n_neighbors=4,
        outlier_threshold=0,
        random_state=0,
    )
    ours = clone(model).fit(sparse.csr_array(X[:150]), y[:150], weights[:150])
    dense = clone(model).fit(X[:150], y[:150], weights[:150])
    assert ours.schema_.columns[0].kind == kind
    assert ours.column_weights_[7] == pytest.approx(dense.column_weights_[7])
    new = X[150:] * (X[:150].any(axis=0))
    assert_allclose(ours.predict_proba(sparse.csr_array(new)), dense.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize("kind", ["set", "flags", "sparse"])
def test_eccas_learns_from_a_stream_that_comes_class_by_class(kind):
    X, y, _ = planted("sparse" if kind == "sparse" else "flags", 150)

    def hold(rows):
        return {"tags": as_sets(rows)} if kind == "set" else sparse.csr_array(rows)

    model = cc.ECCASClassifier(random_state=0)
    for label in range(3):
        model.partial_fit(hold(X[y == label]), y[y == label], classes=[0, 1, 2])
    assert model.score(hold(X), y) > 0.95


def test_cactus_refuses_sets_by_name():
    with pytest.raises(ValueError, match="CACTUS cannot use column 'tags'"):
        cc.CACTUS().fit({"tags": [("a", "b"), ("c",)] * 5, "size": ["s", "m"] * 5})
