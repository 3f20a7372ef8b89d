"""Agreeing one schema for all partitions, in one pass."""

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._table.cells import Cells, Coded, Numbers, Origin, as_coded, type_values, weigh_values
from catclust._table.column import Column, Reading
from catclust._table.diagnostics import FEW_VALUES, check_landmarks, landmarks
from catclust._table.growth import merge_columns
from catclust._table.inference import infer
from catclust._table.kinds import Ignored, Nominal, Numeric
from catclust._table.read.source import RawTable
from catclust._table.schema import Declared, Schema, read_unless_ignored
from catclust._typing import Floats

_MOST_VALUES = 5_000_000


@dataclass(frozen=True)
class _Values:
    """A column's distinct values by first appearance, with their rows and their weights."""

    counts: Counter[Any]
    weights: Counter[Any]
    origin: Origin
    order: tuple[Any, ...] | None

    @property
    def is_empty(self) -> bool:
        return self.counts.keys() <= {None}


@dataclass(frozen=True)
class Census:
    """All that typing needs of some rows. Adding two gives that of the rows of both, in order."""

    names: tuple[Hashable, ...]
    columns: tuple[Column | _Values | None, ...]  # measurements are summed up; levels are counted
    weight: float  # of all the rows
    n_rows: int
    marks: tuple[frozenset[float], ...]  # the landmarks of each measurement

    @classmethod
    def take(
        cls, source: RawTable, weights: Floats | None, schema: Schema, reading: Reading
    ) -> "Census":
        """Survey one partition."""
        declarations = schema.declarations(source.names)
        cells = read_unless_ignored(source, declarations)
        triples = zip(source.names, cells, declarations, strict=True)
        columns = tuple(_survey(*triple, weights, reading) for triple in triples)
        marks = tuple(
            landmarks(column, found)
            if isinstance(column, Column) and found is not None
            else frozenset()
            for column, found in zip(columns, cells, strict=True)
        )
        weight = source.n_rows if weights is None else weights.sum()
        return cls(source.names, columns, weight, source.n_rows, marks)

    def __add__(self, other: "Census") -> "Census":
        return Census(
            self.names,
            tuple(map(_merge, self.names, self.columns, other.columns)),
            self.weight + other.weight,
            self.n_rows + other.n_rows,
            tuple(a | b for a, b in zip(self.marks, other.marks, strict=True)),
        )

    def fit(self, schema: Schema, reading: Reading) -> Schema:
        """Type the columns as a fit on all the rows would."""
        all_whole = all(_is_whole(column) for column in self.columns if column is not None)
        columns = [
            _fit_column(name, found, declared, schema, reading, all_whole)
            for name, found, declared in zip(
                self.names, self.columns, schema.declarations(self.names), strict=True
            )
        ]
        has_labels = any(
            not (c.is_empty or (c.is_continuous and c.unit == "number")) for c in columns
        )
        has_labels |= any(_is_ticks(column, self.weight) for column in columns)
        columns = [_as_flag(column, self.weight, has_labels=has_labels) for column in columns]
        for column, marks in zip(columns, self.marks, strict=True):
            if self.n_rows > FEW_VALUES and not column.missing_values:
                check_landmarks(column, marks)
        return schema.fitted(RawTable.of_names("pandas", self.names), columns)


def _survey(
    name: Hashable,
    cells: Cells | None,
    declared: Declared,
    weights: Floats | None,
    reading: Reading,
) -> Column | _Values | None:
    if cells is None:
        return None
    kind = declared.kind or (Numeric if isinstance(cells, Numbers) else Nominal)
    if kind.is_continuous and reading == "mixed":
        (column,), _ = infer(
            [name],
            [cells],
            [declared._replace(kind=kind)],
            reading=reading,
            missing_is_level=False,
            weights=weights,
        )
        return column
    coded = as_coded(cells)
    found = _Values(Counter(), Counter(), coded.origin, coded.order)
    totals = weigh_values(coded, weights).tolist()
    for value, count, weight in zip(coded.values, coded.counts.tolist(), totals, strict=True):
        found.counts[value] += count
        found.weights[value] += weight
    return found


def _merge(
    name: Hashable, a: Column | _Values | None, b: Column | _Values | None
) -> Column | _Values | None:
    if a is None or b is None:
        return None
    if isinstance(a, Column) and isinstance(b, Column):
        return merge_columns(a, b)
    if isinstance(a, _Values) and isinstance(b, _Values):
        if a.order and b.order and a.order != b.order:
            raise ValueError(
                f"Column {name!r} has its categories in two orders: {a.order}, {b.order}."
            )
        origins = {found.origin for found in (a, b) if not found.is_empty} or {a.origin}
        origin: Origin = origins.pop() if len(origins) == 1 else "text"
        merged = _Values(a.counts + b.counts, a.weights + b.weights, origin, a.order or b.order)
        if len(merged.counts) > _MOST_VALUES:
            raise ValueError(
                f"Column {name!r} has over {_MOST_VALUES:,} distinct values, too many to count as "
                "levels. Round it, or leave it out with Schema(ignore=...)."
            )
        return merged
    if a.is_empty or b.is_empty:
        return b if a.is_empty else a
    raise ValueError(
        f"Column {name!r} holds numbers in one partition and labels in another. Give it one dtype, "
        "or declare its kind in a Schema."
    )


def _is_ticks(column: Column, weight: float) -> bool:
    is_plain = column.is_continuous and column.inferred_from and column.unit == "number"
    return bool(
        is_plain and column.low == column.high == 1 and column.counts[0] < weight * (1 - 1e-12)
    )


def _as_flag(column: Column, weight: float, *, has_labels: bool) -> Column:
    """Retype numbers whose moments show them to be ticks and blanks, or 0/1 beside labels."""
    if not (column.is_continuous and column.inferred_from and column.unit == "number"):
        return column
    # Of all numbers from 0 to 1 with a given mean, only those at the ends spread so widely.
    is_binary = math.isclose(column.std**2, column.mean * (1 - column.mean), rel_tol=1e-9)
    is_flag = has_labels and is_binary and (column.low, column.high, column.offset) == (0, 1, 0)
    if not (is_flag or _is_ticks(column, weight)):
        return column
    ones = column.mean * column.counts[0]
    return Nominal(
        column.name,
        "flag" if is_flag else "ticks",
        column.weight,
        levels=(0, 1),
        counts=np.array([(column.counts[0] if is_flag else weight) - ones, ones]),
        missing_values=column.missing_values,
        text="parsed",
    )


def _is_whole(found: Column | _Values) -> bool:
    return found.is_empty or (
        isinstance(found, _Values)
        and found.origin == "number"
        and all(isinstance(x, int | float) and x % 1 == 0 for x in found.counts if x is not None)
    )


def _fit_column(
    name: Hashable,
    found: Column | _Values | None,
    declared: Declared,
    schema: Schema,
    reading: Reading,
    all_whole: bool,
) -> Column:
    if found is None:
        return Ignored(name)
    if isinstance(found, Column):
        return replace(
            found, weight=declared.weight, inferred_from=None if declared.kind else "number"
        )
    # Each distinct value becomes one row that weighs as much as all that hold it.
    values, counts = list(found.counts), np.array(list(found.counts.values()))
    cells: Cells = Coded(
        np.arange(len(values), dtype=np.int32), values, counts, found.origin, found.order
    )
    if found.origin == "number" and isinstance(cells, Coded):
        cells = type_values(cells, name)
        may_be_levels = all_whole or set(values) == {1, None}
        declared = declared._replace(kind=declared.kind or (None if may_be_levels else Numeric))
    (column,), _ = infer(
        [name],
        [cells],
        [declared],
        reading=reading,
        missing_is_level=schema.missing == "level",
        weights=np.array(list(found.weights.values()), np.float64),
    )
    return column
