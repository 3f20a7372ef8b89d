"""A column's cells, once out of their container: numbers, or codes into a list of values."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from datetime import timezone as fixed_offset
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._native import scan
from catclust._state import State, replace
from catclust._table.errors import CellError
from catclust._table.text import brief
from catclust._table.values import (
    Unit,
    as_number,
    from_number,
    normalise,
    parse,
    timezone_name,
    unit_of,
    unit_of_type,
)
from catclust._typing import Array, Floats, Mask

Origin: TypeAlias = Literal["text", "category", "boolean", "number", "ticks", "empty"]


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
    is_typed: bool = False  # a fit has read these cells, so a gap in them is a gap
    had_spaces: bool = False  # some gap was written as spaces

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "Coded":
        """Select rows, and drop the values that they do not hold."""
        return self._recoded(self.codes[rows], self.values)

    def _recoded(self, codes: Array, values: list[Any]) -> "Coded":
        ((recoded, first_rows, counts),) = scan.factorize([codes], len(codes))
        kept = [values[code] for code in codes[first_rows].tolist()]
        return replace(self, codes=recoded, values=kept, counts=counts)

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
    clock: Array | None = None  # times as they were, in a NumPy dtype
    offset: float = 0.0  # a whole number that has been taken from every value
    is_typed: bool = False  # as in Coded

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Numbers":
        """Select rows."""
        exact = None if self.exact is None else self.exact.take(rows)
        clock = None if self.clock is None else self.clock[rows]
        return replace(self, values=self.values[rows], exact=exact, clock=clock)

    def missing(self) -> Mask:
        """Flag the missing cells."""
        missing: Mask = np.isnan(self.values)
        return missing

    def to_list(self) -> list[Any]:
        """Give each row's value."""
        return self.restore(self.values) if self.exact is None else self.exact.to_list()

    def restore(self, numbers: Array) -> list[Any]:
        """Give the values that some of this column's numbers stand for."""
        numbers = numbers + self.offset if self.offset else numbers
        if numbers.dtype.kind != "f" or (self.unit == "number" and not np.isnan(numbers).any()):
            return list(numbers.tolist())
        return [from_number(number, self.unit, self.timezone) for number in numbers.tolist()]


Cells: TypeAlias = Coded | Numbers
_BLANK = Coded(np.empty(0), [], np.empty(0), "empty")  # to copy, which is quicker than to construct


@dataclass(eq=False, slots=True)
class Keyed:
    """Cells that wait to be coded, so that a table's columns can be hashed in parallel."""

    keys: Any  # an array, whose items are compared as bytes, or an Arrow stream of text
    origin: Origin
    fetch: Callable[[Array], Sequence[Any]] | None = None  # the values at given rows of an array
    order: tuple[Any, ...] | None = None


def _normalised(
    codes: Array, raw: Sequence[Any], counts: Array, origin: Origin, order: Any = None
) -> Coded:
    values = normalise(raw)
    had_spaces = None in values and any(type(x) is str and x.isspace() for x in raw)
    return replace(
        _BLANK,
        codes=codes,
        values=values,
        counts=counts,
        origin=origin,
        order=order,
        had_spaces=had_spaces,
    )


def code_keys(columns: Sequence[Cells | Keyed], n_rows: int) -> list[Cells]:
    """Code all the columns that are waiting for it."""
    waiting = [column.keys for column in columns if isinstance(column, Keyed)]
    results = iter(scan.factorize(waiting, n_rows))

    def finish(column: Keyed) -> Coded:
        codes, found, counts = next(results)
        values = column.fetch(found) if column.fetch else found
        return _normalised(codes, values, counts, column.origin, column.order)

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
    values = [parse(value) if isinstance(value, str) else value for value in cells.values]
    numbers = [math.nan if value is None else as_number(value) for value in values]
    sample = next((value for value in values if value is not None), None)
    units = [unit_of(value) or "number" for value in values]
    unit = unit_of(sample) or "number"
    if unit == "date" and "datetime" in units:
        unit = "datetime"
    for index, given in enumerate(cells.values):
        is_number = values[index] is not None and numbers[index] is not None
        if given is not None and not (is_number and _are_alike(units[index], unit)):
            raise CellError(
                cells.first_row(index),
                f"Column {name!r} is numeric, but row {{row}} holds {brief(given)}. Write numbers "
                "as 1234.5 and dates as 2024-03-31, and list what stands for a gap in "
                "Schema(missing_values=).",
            )
    timezone = timezone_name(getattr(sample, "tzinfo", None)) if unit == "datetime" else None
    is_text = str in set(map(type, cells.values))  # then "3" and "3.0" are one
    exact = None if is_text and unit == "number" else replace(cells, values=values, origin="number")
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
        if any(isinstance(cell, list | set | np.ndarray) for cell in objects):
            return from_list(list(map(_frozen, objects)), name)
        for row, cell in enumerate(objects):
            if not _is_hashable(cell):
                raise TypeError(
                    f"Row {row} of column {name!r} holds an unhashable {type(cell).__name__}; each "
                    "cell of the argument must be a string, a number, a time, a list of those "
                    "or missing."
                ) from None
        raise
    cells = type_values(_normalised(codes, values, counts, "text"), name)
    if isinstance(cells, Numbers) and cells.timezone and any(map(_comes_twice, values)):
        # Python holds the two 01:30s of the night that clocks go back to be equal.
        unfolded = [
            cell.replace(tzinfo=fixed_offset(cell.utcoffset())) if _comes_twice(cell) else cell
            for cell in objects
        ]
        return replace(as_numbers(from_list(unfolded, name), name), timezone=cells.timezone)
    return cells


def _comes_twice(value: Any) -> bool:
    """Tell a time whose offset from UTC depends on its fold."""
    if not (isinstance(value, datetime) and value.tzinfo):
        return False
    plain = datetime.combine(value.date(), value.timetz())
    return plain.replace(fold=0).utcoffset() != plain.replace(fold=1).utcoffset()


def _frozen(cell: Any) -> Any:
    """Make a list, a set or an array hashable."""
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return (
        tuple(cell)
        if isinstance(cell, list)
        else frozenset(cell)
        if isinstance(cell, set)
        else cell
    )


def _is_hashable(cell: Any) -> bool:
    return all(map(_is_hashable, cell)) if isinstance(cell, tuple) else isinstance(cell, Hashable)


def from_list(values: Sequence[Any], name: Hashable) -> Cells:
    """Read a sequence of Python objects."""
    return from_objects(np.fromiter(values, object, len(values)), name)


def _are_alike(first: Unit, second: Unit) -> bool:
    return first == second or {first, second} == {"date", "datetime"}


def require_same_unit(name: Hashable, expected: Unit, found: Unit) -> None:
    """Refuse to compare times with plain numbers."""
    are_ordinals = {expected[:6], found[:6]} == {"period", "number"}  # as Polars holds periods
    if not (_are_alike(expected, found) or are_ordinals):
        raise ValueError(
            f"Column {name!r} holds {found}s here, but {expected}s in the other table."
        )


def require_same_clock(name: Hashable, expected: str | None, found: str | None) -> None:
    """Refuse to compare times that have a zone with times that have none."""
    if (expected is None) != (found is None):
        raise ValueError(
            f"Column {name!r} mixes times in the zone {expected or found} with times that have no "
            "zone, and so could be any moment. Give them theirs, as with tz_localize."
        )


def weigh_values(coded: Coded, weights: Floats | None) -> Floats:
    """Total the row weights of each value."""
    totals = (
        coded.counts if weights is None else np.bincount(coded.codes, weights, len(coded.values))
    )
    return totals.astype(np.float64)
