"""Signs that a table comes from a misread file: stray headers, unsplit lines and totals."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from catclust._report import warn
from catclust._table.cells import Cells, Coded, Numbers
from catclust._table.column import Column
from catclust._table.diagnostics import FEW_VALUES
from catclust._table.errors import CellError
from catclust._table.looks import is_mostly, looks_numeric

_TOP_ROWS = 5  # where a header lands under a title
_BY_CHANCE = 1e-4


def check_index(n_unnamed_levels: int, names: Sequence[Hashable]) -> None:
    """Warn of a pandas frame whose data has gone into its index."""
    if n_unnamed_levels > len(names) > 0:
        warn(
            f"X has {n_unnamed_levels} unnamed index levels, which are not data, and only the "
            f"columns {list(names)}. read_csv gives that for a title above the header or a wrong "
            "separator."
        )


def check_layout(n_columns: int, undeclared: Mapping[Hashable, Cells]) -> None:
    """Look for unsplit lines and stray headers, before any column is typed."""
    if n_columns == len(undeclared) == 1:
        _refuse_unsplit(*next(iter(undeclared.items())))
    if message := _header(undeclared):
        warn(message)


def _refuse_unsplit(name: Hashable, cells: Cells) -> None:
    lines = cells.values[:10] if isinstance(cells, Coded) else [""]
    for separator in ";\t|," if isinstance(name, str) else "":
        # Beside decimal commas, pandas leaves only the last digits of each line in the column.
        is_header = separator != "," and str(name).count(separator) > 1
        if is_header or all(separator in str(line) for line in [name, *lines]):
            raise ValueError(
                f"X has one column, {name!r}, which holds whole lines of a file. Read the file "
                f"with {separator!r} as its separator, or declare the column's kind."
            )


def _header(columns: Mapping[Hashable, Cells]) -> str | None:
    """Look for a row of names or units. It is an error if it has turned numbers into text."""
    texts = {}
    for name, cells in columns.items():
        if isinstance(cells, Coded) and cells.origin == "text":
            texts[name] = cells
        elif not (isinstance(cells, Numbers) and all(map(math.isnan, cells.values[:_TOP_ROWS]))):
            return None
    if len(texts) < 2:
        return None
    name, first = next(iter(texts.items()))
    rows = list(range(_TOP_ROWS)) if len(first) > FEW_VALUES else []
    if rows and name in first.values:  # as where files were joined end to end
        rows.append(first.first_row(first.values.index(name)))
    for row in rows:
        if not all(_stands_out(name, cells, row) for name, cells in texts.items()):
            continue
        words = [cells.values[cells.codes[row]] for cells in texts.values()]
        message = (
            f"Row {{row}} looks like a header or a row of units, not data: it holds {words[:4]}. "
            "Read the file again with its names as the header, and without that row."
        )
        if words == list(texts) or any(is_mostly(c, looks_numeric) for c in texts.values()):
            raise CellError(row, message)
        chance = math.prod(np.mean(c.counts[c.codes] == 1) for c in texts.values())
        if chance < _BY_CHANCE and len(set(words)) == len(words) > 2:
            return str(CellError(row, message))
    return None


def _stands_out(name: Hashable, coded: Coded, row: int) -> bool:
    """Tell a word that is its column's name, or that no other row holds."""
    code = coded.codes[row]
    value = coded.values[code]
    is_word = isinstance(value, str) and not looks_numeric(value)
    return is_word and (coded.counts[code] == 1 or value == name)


def check_totals(columns: Sequence[Column], cells: Sequence[Cells | None]) -> None:
    """Warn if the last row holds the sum of the others in most columns of numbers that it fills."""
    filled = [
        (column, float(numbers.values[-1]))
        for column, numbers in zip(columns, cells, strict=True)
        if column.is_continuous and isinstance(numbers, Numbers) and len(numbers) > FEW_VALUES
    ]
    filled = [(column, last) for column, last in filled if not math.isnan(last)]
    totals = [column.name for column, last in filled if _is_total(column, last)]
    if 2 * len(totals) >= len(filled) > 0:
        warn(
            f"The last row looks like a row of totals: in column {totals[0]!r} it holds the sum of "
            "the others. Leave it out, or it will set the scale of that column."
        )


def _is_total(column: Column, last: float) -> bool:
    """Tell the sum of many smaller numbers, from the column's moments alone."""
    n = column.counts.item(0)
    other_squares = n * (column.mean**2 + column.std**2) - last**2
    return math.isclose(2 * last, n * column.mean, rel_tol=1e-4) and 10 * other_squares < last**2
