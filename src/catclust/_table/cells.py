"""A column's cells, once out of their container: numbers, or codes into a list of values."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._native import scan
from catclust._state import State
from catclust._table.errors import CellError
from catclust._table.values import (
    Unit,
    as_number,
    from_number,
    normalise,
    timezone_name,
    unit_of_type,
)
from catclust._typing import Array, Floats, Mask

Origin: TypeAlias = Literal["text", "category", "boolean", "number", "empty"]


@dataclass(frozen=True, eq=False)
class Coded(State):
    """Cells as indices into `values`, which come in order of first appearance.

    A missing cell's value is None. A value may be listed twice, as when two spellings of it met.
    """

    codes: Array
    values: list[Any]
    counts: Array
    origin: Origin
    order: tuple[Any, ...] | None = None  # of an ordered category

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "Coded":
        """Select rows, and drop the values that they do not hold."""
        return self._recoded(self.codes[rows], self.values)

    def _recoded(self, codes: Array, values: list[Any]) -> "Coded":
        ((recoded, first_rows, counts),) = scan.factorize([codes], len(codes))
        kept = [values[code] for code in codes[first_rows].tolist()]
        return Coded(recoded, kept, counts, self.origin, self.order)

    def missing(self) -> Mask:
        """Flag the missing cells."""
        return np.array([value is None for value in self.values])[self.codes]

    def first_row(self, index: int) -> int:
        """Find where a value first appears."""
        return int(np.argmax(self.codes == index))

    def to_list(self) -> list[Any]:
        """Give each row's value."""
        return list(map(self.values.__getitem__, self.codes.tolist()))


@dataclass(frozen=True, eq=False)
class Numbers(State):
    """Cells as an array of any native dtype, often a view of the caller's. NaN is missing."""

    values: Array
    unit: Unit = "number"
    timezone: str | None = None
    exact: Coded | None = None  # the values as they were, where floats may not tell them apart

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Numbers":
        """Select rows."""
        exact = None if self.exact is None else self.exact.take(rows)
        return replace(self, values=self.values[rows], exact=exact)

    def missing(self) -> Mask:
        """Flag the missing cells."""
        missing: Mask = np.isnan(self.values)
        return missing

    def to_list(self) -> list[Any]:
        """Give each row's value."""
        return self.restore(self.values) if self.exact is None else self.exact.to_list()

    def restore(self, numbers: Array) -> list[Any]:
        """Give the values that some of this column's numbers stand for."""
        if numbers.dtype.kind != "f" or (self.unit == "number" and not np.isnan(numbers).any()):
            return list(numbers.tolist())
        return [from_number(number, self.unit, self.timezone) for number in numbers.tolist()]


Cells: TypeAlias = Coded | Numbers


@dataclass(frozen=True, eq=False)
class Keyed:
    """Cells that wait to be coded, so that a table's columns can be hashed in parallel."""

    keys: Any  # an array, whose items are compared as bytes, or an Arrow stream of text
    origin: Origin
    fetch: Callable[[Array], Sequence[Any]] | None = None  # the values at given rows of an array
    order: tuple[Any, ...] | None = None


def code_keys(columns: Sequence[Cells | Keyed], n_rows: int) -> list[Cells]:
    """Code all the columns that are waiting for it."""
    waiting = [column.keys for column in columns if isinstance(column, Keyed)]
    results = iter(scan.factorize(waiting, n_rows))

    def finish(column: Keyed) -> Coded:
        codes, found, counts = next(results)
        values = normalise(column.fetch(found) if column.fetch else found)
        return Coded(codes, values, counts, column.origin, column.order)

    return [finish(column) if isinstance(column, Keyed) else column for column in columns]


def code_numbers(columns: Sequence[Numbers], *, only_narrow: bool = False) -> list[Coded | None]:
    """Code numbers as levels. With `only_narrow`, give up on a column at 256 distinct ones."""
    waiting = [column.values for column in columns if column.exact is None]
    results = iter(scan.factorize(waiting, len(waiting[0]), only_narrow) if waiting else [])

    def finish(column: Numbers) -> Coded | None:
        if (result := next(results)) is None:
            return None
        codes, first_rows, counts = result
        return Coded(codes, column.restore(column.values[first_rows]), counts, "number")

    return [finish(column) if column.exact is None else column.exact for column in columns]


def as_coded(cells: Cells) -> Coded:
    """Code one column, if it is not coded yet."""
    coded = cells if isinstance(cells, Coded) else code_numbers([cells])[0]
    assert coded is not None
    return coded


def as_numbers(cells: Cells, name: Hashable) -> Numbers:
    """Read a column as numbers, or name the cell that is none."""
    if isinstance(cells, Numbers):
        return cells
    numbers = [math.nan if value is None else as_number(value) for value in cells.values]
    if None in numbers:
        index = numbers.index(None)
        raise CellError(
            cells.first_row(index),
            f"Column {name!r} is numeric, but row {{row}} holds "
            f"{cells.values[index]!r}. Write numbers plainly, as in 1234.5, and leave gaps empty.",
        )
    types = set(map(type, cells.values))
    sample = next((value for value in cells.values if value is not None), None)
    unit = unit_of_type(type(sample)) or "number"
    if unit == "date" and "datetime" in map(unit_of_type, types):
        unit = "datetime"
    timezone = timezone_name(getattr(sample, "tzinfo", None))
    exact = None if str in types else replace(cells, origin="number")  # "3" and "3.0" are one
    return Numbers(np.array(numbers)[cells.codes], unit, timezone, exact)


def type_values(coded: Coded, name: Hashable) -> Cells:
    """Type a column of Python objects by what they all are."""
    types = set(map(type, coded.values)) - {type(None)}
    units = {unit_of_type(kind) for kind in types}
    if not types or types == {bool}:
        return replace(coded, origin="boolean" if types else "empty")
    if None not in units and (len(units) == 1 or units == {"date", "datetime"}):
        return as_numbers(coded, name)
    if any(issubclass(kind, complex) for kind in types):
        raise ValueError(f"Complex data not supported: column {name!r} holds complex numbers.")
    return replace(coded, origin="text")


def from_objects(objects: Array, name: Hashable) -> Cells:
    """Read a 1-D array of Python objects."""
    try:
        codes, values, counts = scan.factorize_objects(objects)
    except TypeError:
        if any(cell is np.ma.masked for cell in objects):
            return from_list([None if cell is np.ma.masked else cell for cell in objects], name)
        for row, cell in enumerate(objects):
            if not isinstance(cell, Hashable) or isinstance(cell, tuple):
                raise TypeError(
                    f"Row {row} of column {name!r} holds an unhashable {type(cell).__name__}; each "
                    "cell of the argument must be a string, a number, a time or missing."
                ) from None
        raise
    return type_values(Coded(codes, normalise(values), counts, "text"), name)


def from_list(values: Sequence[Any], name: Hashable) -> Cells:
    """Read a sequence of Python objects."""
    return from_objects(np.fromiter(values, object, len(values)), name)


def require_same_unit(name: Hashable, expected: Unit, found: Unit) -> None:
    """Refuse to compare times with plain numbers."""
    if expected != found and {expected, found} != {"date", "datetime"}:
        raise ValueError(
            f"Column {name!r} holds {found}s here, but {expected}s in the other table."
        )


def weigh_values(coded: Coded, weights: Floats | None) -> Floats:
    """Total the row weights of each value."""
    totals = (
        coded.counts if weights is None else np.bincount(coded.codes, weights, len(coded.values))
    )
    return totals.astype(np.float64)
