"""What `to_sql` does with awkward names and cells, and what it refuses."""

import sqlite3
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import catclust as cc
from tests.databases import DIALECTS, in_sqlite, sql_labels

pytestmark = pytest.mark.filterwarnings("ignore::catclust.DataWarning")
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)

AWKWARD = ["O'Neil", 'say "hi"', "a`b", "back\\", "50%s", "a:b ?", "-- note", "two\nlines", "日本"]


def assert_same(model, new, dialect, **settings):
    new = pa.table(new)
    expected = model.predict(new, **settings).tolist()
    assert len(set(expected)) > 1
    assert sql_labels(model, new, dialect, **settings) == expected


def one_cluster_each(cells, **settings):
    return cc.KModes(len(cells), random_state=0, **settings).fit({"v": cells})


@each_dialect
def test_names_and_levels_stay_text(dialect):
    names = [*AWKWARD, "_0", "_1", "value", "select"]
    X = {name: np.roll(AWKWARD, j).tolist() for j, name in enumerate(names)}
    assert_same(cc.KModes(len(AWKWARD), random_state=0).fit(X), X, dialect)


@each_dialect
@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (["x", "7", "08"], [7.0, 8.0, 9.0]),
        ([1, 7, 8], ["7", "08", "7.0", "x"]),
        (["x", "7", "8"], ["7", "07", "8.0"]),
        ([0.5, 0.1, 0.2], pa.array([0.1, 0.2, 0.3, float("nan")], pa.float32())),
        ([2**60, 2**60 + 1, 2**60 + 2], [2**60 + 2, 2**60 + 1, 5]),
        ([False, True], [1, 0, 2]),
        ([date(2024, 1, d) for d in (1, 2, 3)], [date(2024, 1, d) for d in (2, 3, 4)]),
    ],
)
def test_levels_match_across_types_as_in_python(dialect, levels, cells):
    assert_same(one_cluster_each(levels, schema=cc.Schema(nominal="all")), {"v": cells}, dialect)


@each_dialect
def test_a_gap_can_be_a_level(dialect):
    model = one_cluster_each(["a", "b", None], schema=cc.Schema(missing="level"))
    assert_same(model, {"v": [None, " ", "b", "c"]}, dialect)


@each_dialect
def test_rounding_settles_ties_as_in_the_core(dialect):
    """Without fused multiply-adds, 1% of these rows would go to another medoid."""
    ratings = np.random.default_rng(1).integers(11, size=(5, 400)) * 1.0
    X = dict(zip("abcde", ratings, strict=True))
    assert_same(cc.KMedoids(9, random_state=0).fit(X), X, dialect)


@each_dialect
def test_skewed_and_correlated_numbers_with_any_gaps(dialect):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(400, 4)) + 2 * rng.normal(size=(400, 1))
    cells[:200] *= [1, -1, 0.5, 1]
    cells[:, 0], cells[:, 1] = np.exp(cells[:, 0]), np.maximum(cells[:, 1], 0) ** 2
    X = pd.DataFrame(cells, columns=list("abcd"))
    model = cc.LatentClass(3, covariance="full", n_init=1, random_state=0).fit(X)
    assert {bool(t.hurdle) for t in model._model_.prior.space.transforms} == {False, True}
    assert_same(model, X.mask(rng.random(X.shape) < 0.4), dialect)


@each_dialect
def test_dates_count_back_from_the_reference_date(dialect):
    days = [date(2024, 1, 1) + timedelta(d + 200 * (d % 2)) for d in range(60)]
    result = cc.segment({"seen": days}, 2, random_state=0)
    later = {"seen": [day + timedelta(365) for day in days]}
    assert_same(result, later, dialect, reference_date=max(later["seen"]))


@each_dialect
def test_a_number_that_python_refuses_gives_null(dialect):
    model = cc.KMeans(2, init=[[0], [9]]).fit({"v": [0.0, 0.0, 9.0, 9.0]})
    numbers = pa.table({"v": [np.inf, 1e200, np.nan, 1e-200, 8.0]})
    assert sql_labels(model, numbers, dialect) == [None, None, -1, 0, 1]
    assert sql_labels(model, pa.table({"v": ["8 kg", "8"]}), dialect) == [None, 1]


@each_dialect
def test_a_table_without_names_takes_columns(dialect):
    X = np.arange(12.0).reshape(6, 2)
    model = cc.KMeans(2, random_state=0).fit(X)
    table = pa.table({"b": X[:, 1], "a": X[:, 0]})
    labels = sql_labels(model, table, dialect, columns=["a", "b"], table="t")
    assert labels == model.labels_.tolist()
    with pytest.raises(ValueError, match="pass columns"):
        cc.to_sql(model, dialect)
    with pytest.raises(ValueError, match="1 names, but the model has 2"):
        cc.to_sql(model, dialect, columns=["a"])


def test_sqlite_does_not_take_an_absent_column_for_text():
    label = cc.to_sql(one_cluster_each(["a", "b"]), "sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column: v"):
        in_sqlite(f"SELECT {label} FROM t", pa.table({"w": ["a"]}))


@pytest.mark.parametrize(
    ("X", "dialect", "message"),
    [
        ({"v": ["a", "b"]}, "oracle", "'oracle'"),
        ({"v": [timedelta(1), timedelta(2)]}, "sqlite", "'v' holds durations, which sqlite"),
        (pd.DataFrame({"v": pd.period_range("2024", periods=2)}), "duckdb", "'v' holds periods"),
        ({"v": ["a", "b"], "V": ["c", "d"]}, "duckdb", "cannot tell column 'v' from 'V'"),
        ({"v": ["a\0", "b"]}, "postgres", "NUL"),
    ],
)
def test_what_a_dialect_cannot_express_is_refused_by_name(X, dialect, message):
    with pytest.raises(ValueError, match=message):
        cc.to_sql(cc.KPrototypes(2, random_state=0).fit(X), dialect)


@pytest.mark.parametrize("method", [cc.DBSCAN, cc.TwoStep])
def test_other_models_are_refused_by_name(method):
    with pytest.raises(TypeError, match=method.__name__):
        cc.to_sql(method().fit({"v": ["a", "b"] * 20}), "duckdb")
