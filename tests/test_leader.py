"""Leader-follower, and k-means from the clusters of a first pass."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from tests.map_oracles import Plain, few, moved
from tests.support import partition, tied_frame, tied_frames


@few
@given(tied_frames(), st.sampled_from([0.9, 2.1]), st.sampled_from([None, 0, 0.2]))
def test_leader_follower_step_for_step(isa, frame, threshold, rate):
    frame = frame.assign(x9=np.random.default_rng(0).normal(size=len(frame)))
    plain = Plain(frame)
    centres, sizes = plain.filled[:1], [1]
    for row, filled in zip(plain.rows[1:], plain.filled[1:], strict=True):
        costs = plain.costs(row, centres)
        nearest = costs.argmin()
        if costs[nearest] > threshold**2:
            centres, sizes = np.vstack([centres, filled]), [*sizes, 1]
        else:
            sizes[nearest] += 1
            share = 1 / sizes[nearest] if rate is None else rate
            centres = moved(centres, share * (np.arange(len(centres)) == nearest), row)
    used, labels = np.unique([plain.costs(r, centres).argmin() for r in plain.rows], False, True)
    model = cc.LeaderFollower(threshold, learning_rate=rate).fit(frame)
    assert_allclose(model._model_.values, plain.packed(centres[used]), atol=1e-9)
    assert_array_equal(model.labels_, labels)


def test_a_row_at_the_threshold_follows():
    frame = tied_frame(0, 2000, 3, 0)
    assert cc.LeaderFollower(0).fit(frame).n_clusters_ == len(frame.drop_duplicates())
    assert cc.LeaderFollower(2**0.5).fit([["a"]] * 999 + [["b"]]).n_clusters_ == 1


def test_leaders_in_batches_equal_one_pass():
    frame = tied_frame(0, 400, 6, 0, n_levels=9)
    whole, model = cc.LeaderFollower(2.9, learning_rate=0).fit(frame), cc.LeaderFollower(2.9)
    for rows in np.split(np.arange(400), [1, 3, 150]):
        model.set_params(learning_rate=0).partial_fit(frame.iloc[rows])
    assert_array_equal(model.predict(frame), whole.labels_)
    running = cc.LeaderFollower(1).partial_fit([["a", 1], ["a", 2], ["b", 90]])
    assert running.partial_fit([["a", 6]]).cluster_centers_ == [["a", 3], ["b", 90]]


@pytest.mark.parametrize(
    "model", [cc.LeaderFollower(), cc.SeededKMeans(random_state=0), cc.SeededKMeans("leader")]
)
@pytest.mark.parametrize("k", [2, 5, 9])
def test_defaults_find_planted_clusters(model, k):
    X, y = cc.datasets.make_clusters(3000, k, n_numeric=2, noise=0.1, random_state=k)
    assert adjusted_rand_score(y, clone(model).fit_predict(X)) > 0.98


@pytest.mark.parametrize(
    "model", [cc.LeaderFollower(), cc.SeededKMeans(random_state=0), cc.SeededKMeans("leader")]
)
@pytest.mark.parametrize("k", [2, 6])
def test_defaults_leave_clusters_on_a_line_whole(model, k):
    rng = np.random.default_rng(0)
    y = rng.integers(k, size=600)
    assert partition(clone(model).fit_predict(rng.normal(12 * y)[:, None])) == partition(y)
    rows = [["a", 1], ["a", 3], ["b", 11], ["b", 13]]
    assert sorted(clone(model).fit(rows).cluster_centers_) == [["a", 2], ["b", 12]]


def test_seeded_kmeans_is_kmeans_from_the_seeders_clusters():
    frame = tied_frame(3, missing=0.1)
    seeder = cc.SOM((2, 3), algorithm="batch", final_radius=0.01, random_state=1)
    model = cc.SeededKMeans(seeder).fit(frame)
    expected = cc.KMeans(6, init=clone(seeder).fit(frame), tol=0).fit(frame)
    assert_array_equal(model.labels_, expected.labels_)
    assert model.inertia_ == pytest.approx(expected.inertia_)
    assert not hasattr(seeder, "labels_")
