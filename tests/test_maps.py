"""What the online methods all promise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import catclust as cc
from tests.map_oracles import blobs
from tests.support import interrupted, tied_frame

METHODS = [cc.SOM, cc.GrowingCellStructures, cc.LeaderFollower, cc.SeededKMeans]


@pytest.mark.parametrize(
    ("model", "least"),
    [(cc.SOM((5, 5)), 0.96), (cc.GrowingCellStructures(22), 0.93)],
    ids=["SOM", "GCS"],
)
def test_published_accuracy_on_mushroom(mushroom, model, least):
    X = cc.encode(mushroom[0])
    labels = [clone(model).set_params(random_state=seed).fit_predict(X) for seed in range(10)]
    assert np.median([cc.metrics.accuracy(mushroom[1], found) for found in labels]) >= least


@pytest.mark.parametrize(
    "model",
    [
        cc.LeaderFollower(),
        cc.LeaderFollower(2.5, learning_rate=0.1),
        cc.SOM((2, 2), algorithm="batch", init=tied_frame(9, 4)),
    ],
)
def test_a_weight_is_so_many_copies(model):
    frame = tied_frame(0, missing=0.1).assign(x0=np.random.default_rng(0).normal(size=300))
    weights = np.random.default_rng(0).integers(1, 4, 300)
    weighted = clone(model).fit(frame, sample_weight=weights)
    copied = clone(model).fit(frame.loc[frame.index.repeat(weights)])
    assert_allclose(weighted._model_.values, copied._model_.values, atol=1e-9)
    assert weighted.inertia_ == pytest.approx(copied.inertia_)


@pytest.mark.parametrize("method", METHODS)
def test_small_tables(method):
    model = method().set_params(**({} if method is cc.LeaderFollower else {"random_state": 0}))
    model.fit([["a", "b"]] * 3 + [["b", "a"]] * 3)
    assert model.labels_.tolist() in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    assert model.inertia_ == pytest.approx(0, abs=1e-3)
    assert model.fit([["a", 1]]).cluster_centers_ == [["a", 1]]
    model.fit([[1, "a"], [None, "a"], [9, "b"]])
    assert model.labels_[2] not in model.labels_[:2]
    assert np.isfinite(model._model_.values).all()


@pytest.mark.parametrize("method", METHODS)
def test_units_do_not_matter(method):
    X, _ = blobs(0, 200)
    model = method().set_params(**({} if method is cc.LeaderFollower else {"random_state": 0}))
    assert_array_equal(model.fit_predict(X * [1024, 1, 1 / 64]), model.fit_predict(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (cc.SOM(5), "shape must be a pair"),
        (cc.SOM((0, 5)), "Each side of shape"),
        (cc.SOM(topology="torus"), "topology must be one of"),
        (cc.SOM(algorithm="fast"), "algorithm must be one of"),
        (cc.SOM(learning_rate=2), "learning_rate must be"),
        (cc.SOM(radius=0), "radius must be"),
        (cc.SOM(n_epochs=0), "n_epochs must be"),
        (cc.SOM((2, 2), n_clusters=5), "more than the map's 4 units"),
        (cc.SOM((2, 2), init=tied_frame(0, 3)), "init has 3 prototypes"),
        (cc.GrowingCellStructures(3, dimension=3), "max_cells must be from 4"),
        (cc.GrowingCellStructures(label_by="edge"), "label_by must be one of"),
        (cc.LeaderFollower(-1), "threshold must be"),
        (cc.LeaderFollower(learning_rate=3), "learning_rate must be"),
        (cc.SeededKMeans("gas"), "seeder must be one of"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(tied_frame(0))


@pytest.mark.parametrize("model", [cc.SOM((40_000, 40_000)), cc.GrowingCellStructures(2 * 10**9)])
def test_too_many_units_are_refused(model):
    with pytest.raises(MemoryError, match="centres of"):
        model.fit(tied_frame(0))


@pytest.mark.parametrize(
    "model",
    [
        cc.SOM(n_epochs=10**6),
        cc.GrowingCellStructures(n_epochs=10**6),
        cc.LeaderFollower(0),
        cc.SeededKMeans(cc.SOM(n_epochs=10**6)),
    ],
)
def test_ctrl_c(model):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300_000, 4)))
    with interrupted():
        model.fit(X)
    assert not hasattr(model, "labels_")
