"""A schema that learns from a table in parts."""

from dataclasses import replace

from catclust._table.cells import Cells, Numbers
from catclust._table.column import Column, Reading
from catclust._table.diagnostics import check_growth
from catclust._table.inference import infer
from catclust._table.kinds import Numeric
from catclust._table.schema import Declared, Schema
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
    for j, declared in enumerate(schema.declarations(schema.names)):
        if (found := cells[j]) is None:
            continue
        # A column that gets its first numbers is typed by the whole table, not as a table of one.
        is_late = declared.kind is None and isinstance(found, Numbers) and _is_blank(columns[j])
        needs_bins = is_late and reading != "mixed" and not all(map(_holds_codes, schema.columns))
        said = declared._replace(kind=Numeric) if needs_bins else declared
        columns[j], cells[j] = _grow(columns[j], found, said, reading, weights, schema.missing)
        check_growth(schema.columns[j], columns[j])
    return Table(replace(schema, columns=tuple(columns)), tuple(cells), weights)


def _is_blank(column: Column) -> bool:
    """Tell whether a column has held only gaps so far, even if they count as a level."""
    return column.is_empty or column.levels == (None,)


def _holds_codes(column: Column) -> bool:
    return not column.is_measured and all(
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
    if (extended := known.extend(cells, weights)) is not None:
        return extended, cells
    if known.text == "exact" or (known.is_item and not _is_blank(known)):
        cells = replace(cells, is_typed=True)  # one batch does not change how the column is read
    if not _is_blank(known):
        order = tuple(x for x in known.levels if x is not None) if known.is_ordered else None
        declared = declared._replace(kind=type(known), order=order)
    (column,), (typed,) = infer(
        [known.name],
        [cells],
        [declared],
        reading=reading,
        missing_is_level=missing == "level",
        weights=weights,
    )
    return merge_columns(known, replace(column, weight=known.weight)), typed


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
    return first.merge(second)
