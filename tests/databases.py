"""Runs `to_sql`'s expression over an Arrow table, in each database."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import date, time

import duckdb
import pg8000.native
import pyarrow as pa

import catclust as cc

# `make test-postgres` starts a server, and then tests that alone.
PORT = os.environ.get("CATCLUST_POSTGRES_PORT")
DIALECTS = ["postgres"] if PORT else ["duckdb", "sqlite"]
POSTGRES_TYPES = {
    "string": "text",
    "large_string": "text",
    "null": "text",
    "bool": "boolean",
    "int64": "bigint",
    "float": "real",
    "double": "double precision",
    "date32": "date",
    "time64": "time",
    "duration": "interval",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_duckdb(query, table):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("given", table)
        database.execute("CREATE TABLE t AS SELECT * FROM given")
        return database.execute(query).fetchall()


def for_sqlite(cell):
    if isinstance(cell, list):
        return json.dumps(cell)
    return cell.isoformat() if isinstance(cell, date | time) else cell


def in_sqlite(query, table):
    rows = [list(map(for_sqlite, row.values())) for row in table.to_pylist()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, table.column_names))})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * table.num_columns)})", rows)
        return database.execute(query).fetchall()


def postgres_type(kind):
    if pa.types.is_list(kind):
        return postgres_type(kind.value_type) + "[]"
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    return POSTGRES_TYPES[str(kind).partition("[")[0]]


def in_postgres(query, table):
    password = os.environ["CATCLUST_POSTGRES_PASSWORD"]
    with pg8000.native.Connection("postgres", "127.0.0.1", port=int(PORT), password=password) as db:
        columns = ", ".join(f"{quoted(f.name)} {postgres_type(f.type)}" for f in table.schema)
        db.run(f"CREATE TEMPORARY TABLE t ({columns})")
        insert = db.prepare(
            f"INSERT INTO t VALUES ({', '.join(f':p{j}' for j in range(table.num_columns))})"
        )
        for row in table.to_pylist():
            insert.run(**{f"p{j}": cell for j, cell in enumerate(row.values())})
        return db.run(query)


def sql_labels(model, rows, dialect, **settings):
    label = cc.to_sql(model, dialect=dialect, **settings)
    table = rows.append_column("row number", pa.array(range(len(rows))))
    run = {"duckdb": in_duckdb, "sqlite": in_sqlite, "postgres": in_postgres}[dialect]
    return [row[0] for row in run(f'SELECT {label} FROM t ORDER BY "row number"', table)]
