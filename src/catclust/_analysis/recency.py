"""Dates as recency: they count back from a reference date, which moves on with the data."""

import copy
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from catclust._analysis.preparation import listed
from catclust._fit.base import Clusterer
from catclust._fit.records import is_few, label_few, label_one, table_of_one
from catclust._model.base import Model
from catclust._report import warn
from catclust._table.cells import as_numbers
from catclust._table.column import Column
from catclust._table.kinds import measurements
from catclust._table.read.records import as_record, fields_of
from catclust._table.schema import Schema
from catclust._table.table import Table, match_table
from catclust._table.values import as_number, from_number, normalise, parse
from catclust._typing import Array, TableLike

DateLike: TypeAlias = date | np.datetime64 | str | None

_LATE = 0.1  # of a column's spread, past the reference date
_LONG_AGO = 3 * 365 * 86400
_MANY = 0.02  # of the rows; fewer may be stand-ins for "never"


def _check_date(given: DateLike, schema: Schema) -> date:
    """Read a date, and put one with no zone on the clock of the table's own."""
    (value,) = normalise([parse(given) if isinstance(given, str) else given])
    if not isinstance(value, date):
        raise ValueError(f"reference_date must be a date, such as '2024-03-31', not {given!r}.")
    if not (columns := schema._dates.values()):
        raise ValueError("reference_date was given, but the segments rest on no column of dates.")
    zone = next(filter(None, (column.timezone for column in columns)), None)
    if zone is None or getattr(value, "tzinfo", None):
        return value
    moment = value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
    return moment.replace(tzinfo=ZoneInfo(zone))


def choose_reference(given: DateLike, table: Table, rows: Array, notes: list[str]) -> date | None:
    """Take the date that was given, or else the latest in these rows, and make a note of it."""
    columns = table.schema._dates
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
    for j, column in table.schema._dates.items():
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
        latest = max((c.high + c.offset for c in schema._dates.values()), default=0.0)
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
        for j, column in self.schema._dates.items():
            found = cells[j]
            assert found is not None
            if self.elapsed is None:
                self._warn_if_late(column, measurements(column, found))
            else:
                numbers = as_numbers(found, column.name)
                moved = numbers.values - self.elapsed
                cells[j] = replace(numbers, values=moved, exact=None, clock=None)
        return replace(table, cells=tuple(cells))

    def move(self, record: Any) -> Any:
        """Do as `read` does to one record, or give None if that would warn or round otherwise."""
        schema = self.schema
        if schema.named and (fields := fields_of(type(record))):
            if not set(fields).issuperset(c.name for c in schema.columns if not c.is_ignored):
                return None
            record = dict(zip(fields, record, strict=True))
        is_dict = isinstance(record, dict)
        if not (schema.named if is_dict else len(record) == len(schema.columns)):
            return None
        moved: Any = dict(record) if is_dict else list(record)
        for j, column in schema._dates.items():
            key = column.name if is_dict else j
            (cell,) = normalise([moved.get(key) if is_dict else moved[key]])
            if cell is None:
                continue
            if (found := self._move_date(column, cell)) is None:
                return None
            moved[key] = found
        return moved

    def _move_date(self, column: Column, cell: Any) -> date | None:
        value = parse(cell) if isinstance(cell, str) else cell
        if not isinstance(value, date) or column.missing_values:
            return None
        if self.elapsed is None:
            return value if _seconds(value) - column.offset < self._late(column) - 1 else None
        if self.elapsed % 1 or _seconds(value) % 1 or column.offset:
            return None
        if not isinstance(value, datetime):
            value = datetime.combine(value, datetime.min.time())
        try:
            return (value.astimezone(UTC) if value.tzinfo else value) - timedelta(0, self.elapsed)
        except OverflowError:
            return None

    def _late(self, column: Column) -> float:
        """Give the number beyond which a date is later than the reference date allows."""
        spread = (
            column.std if column.is_continuous else np.std(column.edges if len(column.edges) else 0)
        )
        return float(np.fmax(self.reference - column.offset, column.high) + _LATE * spread)

    def _warn_if_late(self, column: Column, seconds: Array) -> None:
        if self.model.n_clusters < 2:
            return
        if np.sum(seconds > self._late(column)) > _MANY * np.sum(~np.isnan(seconds)):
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
    if given is None and not estimator.schema_._dates:
        return estimator.predict(X)
    model = Backdated.of(estimator, fitted, given)
    if type(X) is list and is_few(X):
        labels = label_few(estimator, list(map(model.move, X)))  # a None is no record
        if labels is not None:
            return labels
    twin = copy.copy(estimator)
    twin._model_ = model
    return twin._predict(X)


def predict_one_as_of(
    estimator: Clusterer, record: Any, fitted: date | None, given: DateLike
) -> int:
    """Label one record as the estimator does, with the dates counted back."""
    schema = estimator.schema_
    if given is None and not schema._dates:
        return estimator.predict_one(record)
    record, model = as_record(record, named=schema.named), Backdated.of(estimator, fitted, given)
    moved = model.move(record) if isinstance(record, dict | list | tuple) else None
    if moved is not None and (label := label_one(estimator, moved)) is not None:
        return label
    return int(model.predict(table_of_one(record), type(estimator).__name__)[0])
