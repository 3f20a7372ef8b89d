"""Scoring inside a database."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

import catclust as cc
from bench import report
from bench.measure import best_seconds
from bench.workloads import adult


def filled(dialect, X):
    if dialect == "sqlite":
        X.to_sql("t", database := sqlite3.connect(":memory:"), index=False)
    else:
        database = duckdb.connect(config={"threads": 2})
        database.from_df(X).create("t")
    return closing(database)


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_a_table(record, dialect):
    X = adult()[:20_000]
    model = cc.KPrototypes(8, n_init=1, random_state=0).fit(X)
    query = f"SELECT {cc.to_sql(model, dialect)} FROM t ORDER BY rowid"
    with filled(dialect, X) as database:
        assert [label for (label,) in database.execute(query).fetchall()] == model.labels_.tolist()
        seconds = best_seconds(lambda: database.execute(query).fetchall(), 2) / len(X)
    record("records", [f"`to_sql` in `{dialect}`, per row of {len(X):,}", report.duration(seconds)])
