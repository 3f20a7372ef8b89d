"""A schema that learns from a table in parts."""

import math
from dataclasses import replace

import numpy as np

from catclust._table.cells import Cells, Numbers, as_numbers, require_same_unit
from catclust._table.column import Column
from catclust._table.inference import infer, with_positions
from catclust._table.schema import Declared, Reading, Schema
from catclust._table.table import Table, match_table
from catclust._table.values import unit_of_type
from catclust._typing import Floats, TableLike


def grow_table(
    X: TableLike, schema: Schema, reading: Reading, weights: Floats | None, owner: str
) -> Table:
    """Read one more batch, with a schema that covers it and all before it.

    Kinds, orders and bins stay as they are. New levels come after the known ones.
    """
    batch = match_table(X, schema, owner)
    columns, cells = list(schema.columns), list(batch.cells)
    needs_bins = reading != "mixed" and not all(map(_holds_codes, columns))
    for j, declared in enumerate(schema.declarations(schema.names)):
        if (found := cells[j]) is None:
            continue
        # A column that gets its first numbers is typed by the whole table, not as a table of one.
        is_late = declared.kind is None and isinstance(found, Numbers) and _is_blank(columns[j])
        said = declared._replace(kind="numeric") if is_late and needs_bins else declared
        columns[j], cells[j] = _grow(columns[j], found, said, reading, weights, schema.missing)
    return Table(replace(schema, columns=tuple(columns)), tuple(cells), weights)


def _is_blank(column: Column) -> bool:
    """Tell whether a column has held only gaps so far, even if they count as a level."""
    return column.is_empty or column.levels == (None,)


def _holds_codes(column: Column) -> bool:
    return column.kind != "binned" and all(
        level is None or (unit_of_type(type(level)) == "number" and level % 1 == 0)
        for level in column.levels
    )


def _grow(
    known: Column,
    cells: Cells,
    declared: Declared,
    reading: Reading,
    weights: Floats | None,
    missing: str,
) -> tuple[Column, Cells | None]:
    if known.kind == "binned" and not known.is_empty:
        return _grow_bins(known, cells, weights), cells
    if not _is_blank(known):
        order = tuple(level for level in known.levels if level is not None)
        declared = Declared(known.kind, order if known.kind == "ordinal" else None)
    (column,), (typed,) = infer(
        [known.name],
        [cells],
        [declared],
        reading=reading,
        missing_is_level=missing == "level",
        weights=weights,
    )
    return merge_columns(known, replace(column, weight=known.weight)), typed


def _grow_bins(known: Column, cells: Cells, weights: Floats | None) -> Column:
    numbers = as_numbers(cells, known.name)
    gaps = numbers.missing()
    if gaps.any() and known.missing_is_level and None not in known.levels:
        known = replace(known, levels=(*known.levels, None), counts=np.append(known.counts, 0))
    codes = np.where(gaps, known.codes([None])[0], 1 + np.searchsorted(known.edges, numbers.values))
    return replace(known, counts=known.counts + np.bincount(codes, weights, known.unseen)[1:])


def merge_columns(first: Column, second: Column) -> Column:
    """Give what one fit would have learnt from the rows of two, in this order."""
    if second.is_empty or first.is_empty:
        return first if second.is_empty else second
    if first.kind != second.kind:
        if _is_blank(first) or _is_blank(second):
            return first if _is_blank(second) else second
        raise ValueError(
            f"Column {first.name!r} is {first.kind} in one part of the table and {second.kind} in "
            "another. Give it one dtype, or declare its kind in a Schema."
        )
    if first.kind == "numeric":
        return _merge_numbers(first, second)
    codes = np.array(first.codes(second.levels))
    new = np.flatnonzero(codes == first.unseen)
    if first.kind == "ordinal" and any(second.levels[i] is not None for i in new):
        raise ValueError(
            f"Ordinal column {first.name!r} has other levels in one part of the table than in "
            f"another. List them all: Schema(ordinal={{{first.name!r}: [lowest, ..., highest]}})."
        )
    codes[new] = first.unseen + np.arange(len(new))
    levels = first.levels + tuple(second.levels[i] for i in new)
    counts = np.pad(first.counts, (0, len(new))) + np.bincount(
        codes - 1, second.counts, len(levels)
    )
    merged = replace(first, levels=levels, counts=counts)
    return with_positions(merged) if merged.kind == "ordinal" else merged


def _merge_numbers(first: Column, second: Column) -> Column:
    require_same_unit(first.name, first.unit, second.unit)
    counts = first.counts + second.counts
    share, gap = float(second.counts[0] / counts[0]), second.mean - first.mean
    variance = (1 - share) * first.std**2 + share * second.std**2 + share * (1 - share) * gap**2
    return replace(
        first,
        counts=counts,
        low=min(first.low, second.low),
        high=max(first.high, second.high),
        mean=first.mean + share * gap,
        std=math.sqrt(variance),
    )
