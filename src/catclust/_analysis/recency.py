"""Dates as recency: they count back from a reference date, which moves on with the data."""

import copy
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from catclust._analysis.preparation import listed
from catclust._fit.base import Clusterer
from catclust._model.base import Model
from catclust._report import warn
from catclust._table.cells import as_numbers
from catclust._table.column import Column
from catclust._table.kinds import measurements
from catclust._table.schema import Schema
from catclust._table.table import Table, match_table
from catclust._table.values import as_number, from_number, normalise, parse
from catclust._typing import Array, TableLike

DateLike: TypeAlias = date | np.datetime64 | str | None

_LATE = 0.1  # of a column's spread, past the reference date
_LONG_AGO = 3 * 365 * 86400
_MANY = 0.02  # of the rows; fewer may be stand-ins for "never"


def _date_columns(schema: Schema) -> dict[int, Column]:
    """Find the dates that age: a cyclic one is a season or an hour."""
    return {
        j: c
        for j, c in enumerate(schema.columns)
        if c.is_measured and "date" in c.unit and c.weight and not (c.period or c.is_empty)
    }


def _check_date(given: DateLike, schema: Schema) -> date:
    """Read a date, and put one with no zone on the clock of the table's own."""
    (value,) = normalise([parse(given) if isinstance(given, str) else given])
    if not isinstance(value, date):
        raise ValueError(f"reference_date must be a date, such as '2024-03-31', not {given!r}.")
    if not (columns := _date_columns(schema).values()):
        raise ValueError("reference_date was given, but the segments rest on no column of dates.")
    zone = next(filter(None, (column.timezone for column in columns)), None)
    if zone is None or getattr(value, "tzinfo", None):
        return value
    moment = value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
    return moment.replace(tzinfo=ZoneInfo(zone))


def choose_reference(given: DateLike, table: Table, rows: Array, notes: list[str]) -> date | None:
    """Take the date that was given, or else the latest in these rows, and make a note of it."""
    columns = _date_columns(table.schema)
    if given is not None:
        reference = _check_date(given, table.schema)
    elif (reference := _latest(table, rows)) is None:  # type: ignore[assignment]
        return None
    origin = "" if given else ", the latest of them (give reference_date if the table is later)"
    names = listed((column.name for column in columns.values()), table.schema)
    notes.append(f"Dates count back from {reference:%Y-%m-%d}{origin}: {names}.")
    return reference


def _latest(table: Table, rows: Array) -> date | None:
    ends = []
    for j, column in _date_columns(table.schema).items():
        cells = table.cells[j]
        assert cells is not None
        if not np.isnan(end := np.fmax.reduce(measurements(column, cells)[rows])):
            ends.append((end + column.offset, column.unit, column.timezone))
    return from_number(*max(ends, key=lambda end: end[0])) if ends else None


@dataclass(frozen=True, eq=False)
class Backdated(Model):
    """A model that sees new dates as they stood to the fit's reference date."""

    model: Model
    schema: Schema
    reference: float  # the fit's, in seconds
    elapsed: float | None  # since then; None if the caller did not say

    @classmethod
    def of(cls, estimator: Clusterer, fitted: date | None, given: DateLike) -> "Backdated":
        """Count from the fit's reference date or, in a file that has none, its latest date."""
        schema = estimator.schema_
        latest = max((c.high + c.offset for c in _date_columns(schema).values()), default=0.0)
        reference = latest if fitted is None else _seconds(fitted)
        elapsed = None if given is None else _seconds(_check_date(given, schema)) - reference
        if reference == latest and (elapsed or 0) > _LONG_AGO:
            warn(
                f"The segments count back from {from_number(latest, 'date', None)}, the latest "
                "date that they saw, which is years before this reference_date. If their table "
                "was taken later, as with dates of birth, give segment that reference_date."
            )
        return cls(estimator._model_, schema, reference, elapsed)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.model.n_clusters

    def read(self, X: TableLike, owner: str) -> Table:
        """Read new rows, and move their dates back."""
        table = match_table(X, self.schema, owner)
        cells = list(table.cells)
        for j, column in _date_columns(self.schema).items():
            found = cells[j]
            assert found is not None
            if self.elapsed is None:
                self._warn_if_late(column, measurements(column, found))
            else:
                numbers = as_numbers(found, column.name)
                moved = numbers.values - self.elapsed
                cells[j] = replace(numbers, values=moved, exact=None, clock=None)
        return replace(table, cells=tuple(cells))

    def _warn_if_late(self, column: Column, seconds: Array) -> None:
        if self.model.n_clusters < 2:
            return
        spread = (
            column.std if column.is_continuous else np.std(column.edges if len(column.edges) else 0)
        )
        last = np.fmax(self.reference - column.offset, column.high)
        if np.sum(seconds > last + _LATE * spread) > _MANY * np.sum(~np.isnan(seconds)):
            day = from_number(self.reference, "datetime", column.timezone)
            warn(
                f"Column {column.name!r} has dates after {day:%Y-%m-%d}, from which the segments "
                "count back, so these rows seem more recent than they are. Pass reference_date, "
                "the day on which they were taken."
            )

    def predict(self, X: TableLike, owner: str) -> Array:
        """Label each row."""
        return self.model.predict(self.read(X, owner), owner)


def _seconds(moment: date) -> float:
    return as_number(moment) or 0.0


def predict_as_of(estimator: Clusterer, X: TableLike, fitted: date | None, given: DateLike) -> Any:
    """Predict as the estimator does, be it lazily, with the dates counted back."""
    if given is None and not _date_columns(estimator.schema_):
        return estimator.predict(X)
    twin = copy.copy(estimator)
    twin._model_ = Backdated.of(estimator, fitted, given)
    return twin._predict(X)
