"""The same values give the same result in every container, whatever the kind of column."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc

# For each kind, the value that a small whole number stands for, and what must be declared.
KINDS = {
    "text": (lambda i: f"level {'abcdefgh'[i]}", {}),
    "boolean": (lambda i: i % 2 == 0, {}),
    "number": (lambda i: i / 4, {}),
    "decimal": (lambda i: Decimal(115 * i).scaleb(-2), {}),
    "date": (lambda i: date(2024, 1, 1 + 3 * i), {}),
    "datetime": (lambda i: datetime(2024, 1, 1, i, tzinfo=ZoneInfo("Asia/Tokyo")), {}),
    "duration": (lambda i: timedelta(minutes=i), {}),
    "ordinal": (lambda i: "hgfedcba"[i], {"ordinal": {"v": list("hgfedcba")}}),
    "time of day": (lambda i: time(2 * i, i), {}),
    "period": (lambda i: pd.Period("2024-01", "M") + i, {}),
    "cyclic": (lambda i: 3 * i, {"cyclic": {"v": 24}}),
    "set": (lambda i: list("cabd"[i % 3 : i // 2 + 1]), {}),
    "set as text": (lambda i: ";".join("cabd"[i % 3 :]), {"sets": {"v": ";"}}),
    "missing code": (lambda i: 99 if i == 3 else i, {"missing_values": {"v": [99]}}),
    "missing word": (lambda i: "abcdefgh"[i], {"missing_values": ["d"]}),
}


def arrow(columns):
    is_period = any(isinstance(value, pd.Period) for value in columns["v"])
    return pa.table(columns | {"v": pa.array(pd.array(columns["v"]))} if is_period else columns)


def containers(columns):
    table, rows = arrow(columns), list(zip(*columns.values(), strict=True))
    yield pd.DataFrame(columns)
    yield pd.DataFrame(columns, dtype=object)
    yield [{k: v for k, v in zip(columns, row, strict=True) if v is not None} for row in rows]
    yield list(pd.DataFrame(columns, dtype=object).itertuples(index=False))
    yield table
    yield pa.concat_tables([table[:1], table[1:]])
    yield table.to_reader(3)
    if not isinstance(table["v"].type, pa.BaseExtensionType):  # only Arrow can hold pandas' types
        yield table.to_pandas(types_mapper=pd.ArrowDtype)
        yield pl.from_arrow(table)
        yield pl.from_arrow(table).lazy()
        yield duckdb.from_arrow(table)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.lists(st.none() | st.integers(0, 7), min_size=3, max_size=15))
def test_every_container_gives_the_same_distances_and_costs(kind, picks):
    value_of, declared = KINDS[kind]
    values = [None if i is None else value_of(i) for i in [0, 3, 7, None, *picks]]
    columns = {"v": values, "x": np.sqrt(np.arange(len(values)) + 0.5).tolist()}
    schema = cc.Schema(**declared)
    distances = cc.pdist(columns, schema=schema)
    model = cc.KPrototypes(2, n_init=1, random_state=0, schema=schema).fit(columns)
    for fitted, scored in zip(containers(columns), containers(columns), strict=True):
        assert_allclose(cc.pdist(fitted, schema=schema), distances, 1e-12, err_msg=repr(fitted))
        assert_array_equal(model.transform(scored), model.transform(columns), repr(scored))
