"""Labelling a few records by the native scorer, with no table made of them.

The scorer answers only where a batch would give a label in silence. Any other record is left to
the batch route, so errors and warnings are worded in one place.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
from narwhals.stable.v2.dependencies import get_pandas

from catclust._model.scorer.compiler import NoScorerError
from catclust._model.scorer.native import scorer_of
from catclust._table.column import Column
from catclust._table.diagnostics import folded_levels, may_warn_of_unseen
from catclust._table.read.frames import pandas_array, pandas_names
from catclust._table.read.records import fields_of, picker
from catclust._table.schema import Schema
from catclust._typing import Labels, TableLike

_MOST_RECORDS, _MOST_FRAME_ROWS = 256, 16  # beyond which a batch is as quick
_PLAIN = frozenset({str, int, float, bool, type(None), date, datetime, time, timedelta})
_LISTS = frozenset({list, tuple})


class RecordScorer:
    """A native scorer, and what tells the records that it may answer for."""

    def __init__(self, estimator: Any) -> None:
        schema: Schema = estimator.schema_
        self._score = scorer_of(estimator).score
        self._named, self._names, self._columns = schema.named, schema.names, schema.columns
        self._keys = frozenset(schema.names)
        self._ignored = [j for j, column in enumerate(schema.columns) if column.is_ignored]
        self._needed = self._keys - {schema.names[j] for j in self._ignored}
        self._by_name = picker(schema.names)
        self._coded = [
            (j, column, frozenset({*column.levels, None}), folded_levels(column))
            for j, column in enumerate(schema.columns)
            if not (column.is_measured or column.is_block or column.is_ignored)
        ]

    @classmethod
    def of(cls, estimator: Any, *, at_once: bool = True) -> "RecordScorer | None":
        """Give the scorer that the model keeps, or None if it can have none.

        Unless it is wanted `at_once`, a model is compiled only when it is asked a second time. A
        stream, which has a new model after each batch, then never pays for that.
        """
        cache = estimator._model_.__dict__
        if "_record_scorer" not in cache:
            if not (at_once or "_was_asked" in cache):
                cache["_was_asked"] = True
                return None
            try:
                is_plain = hasattr(estimator, "schema_") and _has_plain_values(estimator.schema_)
                cache["_record_scorer"] = cls(estimator) if is_plain else None
            except NoScorerError:
                cache["_record_scorer"] = None
        scorer: RecordScorer | None = cache["_record_scorer"]
        return scorer

    def label(self, record: Any) -> int | None:
        """Label a dictionary, or a row in the schema's order. None leaves it to a batch."""
        if type(record) is dict:
            if not self._named:
                return None
            try:
                return self._label_cells(self._by_name(record))
            except KeyError:
                is_clear = record.keys() <= self._keys or record.keys() >= self._needed
                return self._label_cells(list(map(record.get, self._names))) if is_clear else None
        if self._named and (fields := fields_of(type(record))):
            is_whole = self._needed.issubset(fields)
            return self.label(dict(zip(fields, record, strict=True))) if is_whole else None
        is_row = isinstance(record, list | tuple) and len(record) == len(self._names)
        return self._label_cells(record) if is_row else None

    def _label_cells(self, cells: Sequence[Any]) -> int | None:
        if self._ignored or not _PLAIN.issuperset(map(type, cells)):
            cells = list(cells)
            for j in self._ignored:
                cells[j] = None
            if not _make_plain(cells, self._columns):
                return None
        try:
            label, has_unseen = self._score(cells)
        except ValueError:
            return None
        for j, column, levels, folded in self._coded if has_unseen else ():
            if cells[j] not in levels and may_warn_of_unseen(column, cells[j], folded):
                return None
        return label

    def label_all(self, X: Any) -> Labels | None:
        """Label what `is_few` accepts, or leave all of it to a batch."""
        labels = [self.label(record) for record in (X if type(X) is list else self._rows_of(X))]
        return None if None in labels else np.array(labels, np.int32)

    def _rows_of(self, frame: Any) -> list[Any]:
        names = pandas_names(frame)
        places = {name: j for j, name in enumerate(names)}
        is_clear = len(places) == len(names) and frame.index.nlevels == 1
        if not (is_clear and self._named and places.keys() >= self._needed):
            return [None]
        rows = range(len(frame))
        used = [name for name in names if name in self._needed]
        columns = [_cells_of(pandas_array(frame, places[name]), rows) for name in used]
        return [dict(zip(used, row, strict=True)) for row in zip(*columns, strict=True)]


def _cells_of(array: Any, rows: range) -> list[Any]:
    if type(array) is np.ndarray:
        cells: list[Any] = array.tolist() if array.dtype.kind in "biufO" else list(array)
        return cells
    return [array[row] for row in rows]


def _has_plain_values(schema: Schema) -> bool:
    """Rule out the likes of Decimal and Period, which are matched by Python's equality."""
    return all(
        _PLAIN.issuperset(map(type, column.levels)) and not column.unit.startswith("period")
        for column in schema.columns
    )


def _make_plain(cells: list[Any], columns: Sequence[Column]) -> bool:
    """Turn the scalars of NumPy and pandas into Python's, and tell whether all then are."""
    pandas = get_pandas()
    for j, cell in enumerate(cells):
        kind = type(cell)
        if kind in _PLAIN:
            continue
        if isinstance(cell, np.generic) and cell.dtype.kind in "biufU":
            cells[j] = cell.item()
        elif pandas and (cell is pandas.NA or cell is pandas.NaT):
            cells[j] = None
        elif pandas and kind is pandas.Timestamp and not cell.nanosecond:
            cells[j] = cell.to_pydatetime()
        elif not (kind in _LISTS and columns[j].is_block and _PLAIN.issuperset(map(type, cell))):
            return False
    return True


def is_few(X: TableLike) -> bool:
    """Tell a short list of dictionaries, or a short pandas frame."""
    if type(X) is list:
        return 0 < len(X) <= _MOST_RECORDS and type(X[0]) is dict and len(set(map(type, X))) == 1
    pandas = get_pandas()
    return bool(pandas and type(X) is pandas.DataFrame and 0 < len(X) <= _MOST_FRAME_ROWS)


def label_few(estimator: Any, X: TableLike) -> Labels | None:
    """Label a few rows by the scorer, or give None if they are for the batch route."""
    scorer = RecordScorer.of(estimator, at_once=False) if is_few(X) else None
    return scorer.label_all(X) if scorer else None


def label_one(estimator: Any, record: Any) -> int | None:
    """Label a record that `as_record` gave, or give None if it is for the batch route."""
    scorer = RecordScorer.of(estimator)
    return scorer.label(record) if scorer else None


def table_of_one(record: Any) -> TableLike:
    """Make a table of a record that `as_record` gave."""
    return record.reshape(1, -1) if hasattr(record, "tocsc") else [record]
