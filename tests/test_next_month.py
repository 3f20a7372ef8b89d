"""Drift, reference dates and match_labels."""

import io
from itertools import permutations

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import catclust as cc
from tests.saved import FOLDER
from tests.saved.cases import CASES

DAY, LATER = pd.Timestamp("2024-06-30"), pd.Timedelta(days=90)


def households(n, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=n)
    return pd.DataFrame(
        {
            "shop": np.array(["web", "mall"])[group ^ (rng.random(n) < 0.1)],
            "town": np.char.add("t", (rng.zipf(1.5, n) % 500).astype(str)),
            "spend": np.where(rng.random(n) < 0.1, np.nan, np.exp(2 * group + rng.normal(size=n))),
            "age": rng.normal(40 + 20 * group, 5),
            "tags": [["a", "b"][: j + 1] for j in group],
        }
    )


def reloaded(model):
    cc.save(model, file := io.BytesIO(), labels=False)
    return cc.load(io.BytesIO(file.getvalue()))


@pytest.fixture(scope="module")
def found():
    return reloaded(cc.segment(households(800, 0), 2, random_state=0))


@pytest.mark.parametrize("n_fitted", [20, 800])
def test_a_fresh_sample_has_no_drift(n_fitted):
    found = cc.segment(households(n_fitted, 0), 2, random_state=0)
    for seed, n in enumerate([1, 2, 5, 30, 300] * 4 + [20_000], 1):
        weights = np.random.default_rng(seed).lognormal(size=n) if seed % 2 else None
        drift = found.drift(households(n, seed), sample_weight=weights)
        assert (drift.flagged, drift.moved_segments) == ([], [])
    assert "No column has moved" in repr(drift)
    assert drift.to_frame().empty


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("shop", lambda x: x.mask(x.index % 10 == 0, "app"), "new levels"),
        ("shop", lambda x: x.mask(x.index % 2 == 0, "web"), "is "),
        ("spend", lambda x: x * 100, "out of range"),
        ("spend", lambda x: x.mask(x.index % 3 == 0), "missing"),
        ("age", lambda x: x * np.nan, "missing"),
        ("age", lambda x: 50 + (x - 50) / 2, "below|above"),
        ("tags", lambda x: x.map(lambda tags: [*tags, "c"]), "new levels"),
    ],
)
def test_only_the_column_that_moved_is_flagged(found, name, change, words):
    X = households(800, 1)
    drift = found.drift(X.assign(**{name: change(X[name])}))
    assert drift.flagged == [name]
    assert drift.to_frame()["change"].str.contains(words).any()


def test_shares_follow_the_weights(found):
    X = households(800, 1)
    weights = np.where(found.predict(X) == 0, 4, 1)
    drift = found.drift(X, sample_weight=weights)
    assert drift.shares == pytest.approx(np.bincount(found.predict(X), weights) / weights.sum())
    assert drift.moved_segments == [0, 1]


def test_drift_names_a_sparse_matrixs_own_columns():
    X = np.arange(300) % 2 == np.arange(200)[:, None] % 2
    found = cc.segment(scipy.sparse.csr_array(X), 2, random_state=0)
    X[:, 7] = True
    assert found.drift(scipy.sparse.csr_array(X)).flagged == [7]


@pytest.mark.filterwarnings("ignore::catclust.DataWarning")
@pytest.mark.parametrize("name", ["segment-kinds", "segment-texts", "segment-unnamed"])
def test_a_file_of_format_1_knows_its_own_rows(name):
    drift = cc.load(FOLDER / "format1" / f"{name}.catclust").drift(CASES[name].table())
    assert drift.flagged == []
    assert "no quantiles" in repr(drift)


def test_means_are_compared_where_there_are_no_quantiles(found):
    old, X = type(found)(**found.__getstate__() | {"tallies": None}), households(800, 1)
    assert old.drift(X).flagged == []
    assert "mean went from" in repr(old.drift(X.assign(age=X.age.clip(50))))


def orders(zone=None):
    rng, group = np.random.default_rng(0), np.arange(200) % 2
    days = pd.to_timedelta(rng.integers(30, size=200) + 100 * group, "D")
    return pd.DataFrame({"last": (DAY - days).tz_localize(zone), "size": rng.normal(size=200)})


@pytest.mark.parametrize(
    ("method", "zone"),
    [(None, None), (None, "Asia/Tokyo"), (cc.KModes(), None), (cc.KMedoids(), None)],
)
def test_dates_count_back_from_the_reference_date(method, zone):
    X = orders(zone)
    found = reloaded(cc.segment(X, 2, method=method, random_state=0))
    labels, later = found.predict(X), X.assign(last=X["last"] + LATER)
    assert found.reference_date_ == X["last"].max()
    assert np.array_equal(found.predict(later, reference_date="2024-09-28"), labels)
    lazy = found.predict(dd.from_pandas(later, 2), reference_date=DAY + LATER)
    assert np.array_equal(lazy.compute(), labels)
    assert found.drift(later, reference_date=DAY + LATER).flagged == []
    tool = reloaded(found.typing_tool(X, 2))
    assert np.array_equal(tool.predict(later, reference_date=DAY + LATER), tool.predict(X))
    for model in found, tool:
        with pytest.warns(
            cc.DataWarning, match="'last' has dates after 2024-06-30.*reference_date"
        ):
            model.predict(later)


def test_customers_who_stay_away_lapse():
    X = orders()
    found = cc.segment(X, 2, reference_date="2024-07-02", random_state=0)
    assert any("count back from 2024-07-02" in note for note in found.notes_)
    assert set(found.predict(X, reference_date=DAY + LATER)) == {found.labels_[1]}
    with pytest.warns(cc.DataWarning, match="years before"):
        cc.segment(X, 2, random_state=0).predict(X, reference_date="2044-01-01")
    with pytest.raises(ValueError, match="must be a date"):
        found.predict(X, reference_date="soon")
    with pytest.raises(ValueError, match="no column of dates"):
        cc.segment(X[["size"]], reference_date=DAY)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1, max_size=30))
def test_no_numbering_keeps_more_rows_in_place(pairs):
    old, new = np.array(pairs).T
    matched = cc.match_labels(old, new)
    best = max(np.sum(np.array([*order, -1])[new] == old) for order in permutations(range(4)))
    assert np.sum(np.asarray(matched) == old) == best
    assert matched.moved == pytest.approx(1 - best / len(old))
    assert len(set(matched.mapping_.values())) == len(matched.mapping_)
    assert np.array_equal(matched.counts, pd.crosstab(old, matched.labels_))


def test_a_number_that_is_gone_is_not_used_again():
    matched = cc.match_labels([0, 0, 0, 0, 0, 1, 1, 1, 2], [1, 1, 1, 2, 2, 0, 0, 0, 0])
    assert matched.mapping_ == {1: 0, 0: 1, 2: 3}
    assert "New: 3. Gone: 2." in repr(matched)
    assert cc.match_labels(["x", "y"], [1, 0]).labels_.tolist() == ["x", "y"]
    assert cc.match_labels([0, 0, 1], [0, 0, 0], sample_weight=[1, 1, 3]).mapping_ == {0: 1}


def test_results_on_other_rows_are_matched_through_x(found):
    X = households(300, 3)
    refit = cc.segment(X, 2, random_state=0)
    matched = cc.match_labels(found, refit, X)
    assert matched.moved < 0.02
    assert np.array_equal(matched.predict(X), matched.labels_)
    with pytest.raises(ValueError, match="same rows"):
        cc.match_labels([0, 1], refit)


def test_a_range_beyond_the_distinct_rows_warns():
    with pytest.warns(UserWarning, match="too few distinct rows"):
        cc.segment({"a": list("xyz") * 30}, range(5, 8), random_state=0)
