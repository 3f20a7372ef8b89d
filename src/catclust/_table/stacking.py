"""Two tables as one, so that `cdist` can take ranges and frequencies over both."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from catclust._table.cells import (
    Cells,
    Coded,
    Numbers,
    as_coded,
    as_numbers,
    require_same_clock,
    require_same_unit,
    type_values,
)
from catclust._table.column import MISSING, Reading
from catclust._table.conform import without, without_gap_words
from catclust._table.kinds import Ignored, Nominal
from catclust._table.offsets import with_offset
from catclust._table.read.source import RawTable
from catclust._table.read.sparse import SparseTable
from catclust._table.schema import Schema
from catclust._table.sparse_rows import scipy_sparse
from catclust._table.values import as_number, in_other_precision
from catclust._typing import Array


def stack(
    queries: RawTable, rows: RawTable, schema: Schema, reading: Reading
) -> tuple[RawTable, int]:
    """Put the queries' cells above those of the rows, in the rows' columns."""
    named = rows if rows.named or not queries.named else queries
    if len(queries.names) != len(rows.names) and not (queries.named and rows.named):
        raise ValueError(f"A has {len(queries.names)} columns, but B has {len(rows.names)}.")
    if isinstance(queries, SparseTable) and isinstance(rows, SparseTable):
        both = scipy_sparse().vstack([queries.rows.matrix, rows.rows.matrix], "csr")
        return SparseTable(both), queries.n_rows
    positions = {name: j for j, name in enumerate(queries.names if queries.named else named.names)}
    declarations = schema.declarations(named.names)
    kinds = [said.kind for said in declarations]
    wanted = [kind is not Ignored for kind in kinds]
    pairs = list(zip(named.names, wanted, strict=True))
    if absent := [name for name, is_wanted in pairs if is_wanted and name not in positions]:
        raise ValueError(f"A lacks columns that B has: {absent}.")
    above = queries.read([positions[name] if is_wanted else None for name, is_wanted in pairs])
    below = rows.read([j if is_wanted else None for j, is_wanted in enumerate(wanted)])

    def read(j: int) -> Cells:
        first, second = above[j], below[j]
        assert first is not None
        assert second is not None
        # One stray word among the queries must not turn the rows' measurements into levels.
        is_measured = (kinds[j], reading) == (None, "mixed") and isinstance(second, Numbers)
        is_text = isinstance(first, Coded) and first.origin == "text"
        if is_measured and is_text and not second.missing().all():
            first = without(first, declarations[j].missing_values, named.names[j])
            first = as_numbers(without_gap_words(first), named.names[j])
        return _join(first, second, named.names[j])

    columns = named.names if named.named else len(named.names)
    return RawTable(named.container, queries.n_rows + rows.n_rows, columns, read), queries.n_rows


def _join(first: Cells, second: Cells, name: Hashable) -> Cells:
    """Join one column of two tables. Where they type a value differently, the second decides."""
    if isinstance(first, Numbers) and isinstance(second, Numbers):
        observed = [part for part in (second, first) if not part.missing().all()] or [second]
        require_same_unit(name, observed[0].unit, observed[-1].unit)
        if observed[0].unit == "datetime":
            require_same_clock(name, observed[0].timezone, observed[-1].timezone)
        first = with_offset(first, second.offset)
        if first.exact is None and second.exact is None:
            values = np.concatenate([_in_precision_of(second.values, first.values), second.values])
            has_clocks = first.clock is not None and second.clock is not None
            is_alike = has_clocks and first.clock.dtype == second.clock.dtype  # type: ignore[union-attr]
            clock = np.concatenate([first.clock, second.clock]) if is_alike else None
            return replace(observed[0], values=values, clock=clock)
    a, b = as_coded(first), as_coded(second)
    if a.order and b.order and a.order != b.order:
        raise ValueError(f"Column {name!r} has its categories in two orders: {a.order}, {b.order}.")
    codes = np.concatenate([a.codes, b.codes.astype(np.int32) + len(a.values)])
    counts = np.concatenate([a.counts, b.counts])
    joined = Coded(codes, _respell(a.values, b) + b.values, counts, "category", a.order or b.order)
    return joined if "category" in {a.origin, b.origin} else type_values(joined, name)


def _in_precision_of(known: Array, numbers: Array) -> Array:
    """Write float32's 0.1 as float64's, or the reverse, where `known` holds it that way."""
    if {known.dtype.name, numbers.dtype.name} != {"float32", "float64"}:
        return numbers
    twins = in_other_precision(numbers.astype(np.float64))
    return np.where(np.isin(twins, known) & ~np.isin(numbers, known), twins, numbers)


def _respell(values: list[Any], known: Coded) -> list[Any]:
    """Write values as `known` does, so that 7 meets "7" and 1.0 meets True, as in predict."""
    if known.origin == "boolean":
        return [bool(value) if value in {0, 1} else value for value in values]
    if known.origin == "number":
        numbers = [as_number(value) if isinstance(value, str | bool) else None for value in values]
        return [value if x is None else x for value, x in zip(values, numbers, strict=True)]
    column = Nominal(None, levels=tuple(dict.fromkeys(known.order or known.values)))
    return [
        value if code in {MISSING, column.unseen} else column.levels[code - 1]
        for value, code in zip(values, column.codes(values), strict=True)
    ]
