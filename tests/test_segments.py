"""What `segment` makes of the kinds of table that users bring."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, mutual_info_score

import catclust as cc
from catclust._analysis import redundancy
from catclust._table import table as tables
from tests import planted


def draw(make, seed=0):
    return make(np.random.default_rng(seed))


@pytest.mark.parametrize("make", planted.FLOORS)
def test_planted_groups_are_found(make):
    """bench/test_segment.py holds each of these on ten seeds."""
    X, y = draw(make)
    found = cc.segment(X, random_state=0)
    assert found.n_clusters_ == y.max() + 1
    assert adjusted_rand_score(y, found.labels_) >= planted.FLOORS[make]
    assert found.has_clusters_ == y.any()
    assert (np.diff(np.bincount(found.labels_)) <= 0).all()
    assert_array_equal(found.predict(X), found.labels_)


@pytest.mark.parametrize(
    ("make", "note"),
    [
        (planted.no_answers, "Took 99 for no answer in: q0, q1"),
        (planted.store_codes, "codes and no quantities: store_id"),
        (planted.long_tails, "long tails: spend0"),
        (planted.one_cloud, "one cloud of correlated numbers fits it as well as any. These"),
        (planted.skipped_block, "any split is arbitrary. These segments are only bands"),
    ],
)
def test_notes_say_what_was_done(make, note):
    found = cc.segment(draw(make)[0], 2, random_state=0)
    assert found.n_clusters_ == 2
    assert note in " ".join(found.notes_)
    assert ("2 bands" in found.to_html()) == (not found.has_clusters_)


@pytest.mark.parametrize("method", [None, cc.KMeans(n_init=4)])
def test_neither_units_nor_the_order_of_rows_matter(method):
    X, _ = draw(planted.whole_numbers)
    X["x0"] = np.random.default_rng(1).normal(size=len(X))
    labels = cc.segment(X, 2, method=method, random_state=0).labels_
    other = cc.segment(X.assign(x0=X["x0"] * 1e6)[::-1], 2, method=method, random_state=1)
    assert_array_equal(other.labels_[::-1], labels)


@pytest.mark.parametrize("method", [None, cc.KMeans(n_init=2), cc.AgglomerativeClustering()])
def test_no_segment_is_under_the_least_share(method):
    X = np.random.default_rng(0).normal(np.arange(300)[:, None] % 2 * 5, size=(300, 3))
    X[0] = -1000
    found = cc.segment(X, 2, method=method, random_state=0)
    assert adjusted_rand_score(np.arange(300) % 2, found.labels_) > 0.95


def test_fewer_segments_where_more_would_be_too_small():
    with pytest.warns(ConvergenceWarning, match="min_share"):
        assert cc.segment({"c": ["x", "y"] * 200 + ["z"]}, 3, random_state=0).n_clusters_ == 2


@pytest.mark.parametrize("method", [cc.KModes(), cc.DBSCAN(), cc.LatentClass(n_init=2)])
def test_any_clusterer_can_be_the_method(method):
    X, y = cc.datasets.make_clusters(300, 3, noise=0.05, random_state=0, frame="pandas")
    X, y = X[y + np.arange(300) % 3 < 4], y[y + np.arange(300) % 3 < 4]
    ks = range(2, 5) if "n_clusters" in method.get_params() else None
    found = cc.segment(X, ks, method=method, random_state=0)
    assert type(found.model_) is type(method)
    assert adjusted_rand_score(y, found.labels_) > 0.9
    assert (np.diff(found.description_.sizes) <= 0).all()
    cc.save(found, file := io.BytesIO())
    assert_array_equal(cc.load(io.BytesIO(file.getvalue())).predict(X), found.predict(X))
    assert not hasattr(method, "labels_")


def test_a_range_bounds_k_and_its_chosen_row_is_the_model():
    X, _ = draw(planted.long_tails)
    found = cc.segment(X, range(4, 6), random_state=0)
    row = found.selection_.to_frame().set_index("k").loc[found.n_clusters_]
    assert found.selection_.k.tolist() == [4, 5]
    assert row["bic"] == pytest.approx(found.model_.bic(X))
    assert row["stability"] == found.stability_.jaccard.min()


def test_trials_do_not_type_the_table_again(monkeypatch):
    calls, infer = [], tables.infer
    monkeypatch.setattr(tables, "infer", lambda *a, **k: calls.append(1) or infer(*a, **k))
    cc.segment(draw(planted.ratings)[0], random_state=0)
    assert len(calls) <= 3


def test_redundancy_follows_its_definition():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abc"), (3000, 6)), columns=list("uvwxyz"))
    X["again"], X["coarse"] = X["x"].str.upper(), X["y"] == "a"
    shared = mutual_info_score(X["y"], X["coarse"]) / mutual_info_score(X["y"], X["y"])
    shared = (shared - 0.2) / 0.8
    repeats = {"x": 2, "again": 2, "y": 1 + shared, "coarse": 1 + shared}
    expected = {name: (1 + shared / 2) / count for name, count in repeats.items()}
    assert redundancy.discounts(cc.encode(X)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("seed", [6, 7, 9])
def test_columns_that_tell_the_same_groups_keep_their_say(seed):
    X, _ = planted.nested_groups(np.random.default_rng(seed))
    assert cc.segment(X, random_state=0).n_clusters_ == 4


def test_repeats_make_segments_only_if_nothing_else_does():
    X, y = cc.datasets.make_clusters(600, 2, noise=0.5, random_state=0, frame="pandas")
    rng = np.random.default_rng(0)
    region = rng.choice(["north", "south"], len(X))
    copies = {f"region{j}": region for j in range(8)}
    assert adjusted_rand_score(y, cc.segment(X.assign(**copies), 2, random_state=0).labels_) > 0.7
    shuffled = X.apply(lambda column: rng.permutation(column.to_numpy())).assign(**copies)
    assert adjusted_rand_score(region, cc.segment(shuffled, random_state=0).labels_) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 3, "min_share": 0.4}, "cannot each have"),
        ({"method": "KModes"}, "clusterers"),
        ({"method": cc.DBSCAN(), "n_clusters": 2}, "finds its own"),
        ({"method": cc.KMedoids(metric="precomputed")}, "the table itself"),
    ],
)
def test_bad_calls_name_the_cause(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cc.segment([["a"], ["b"]] * 5, **settings)
