"""Reading NumPy arrays and plain Python rows."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from catclust._native.table import NATIVE_DTYPES
from catclust._table.cells import Cells, Keyed, Numbers, from_list, from_objects
from catclust._table.read.records import fields_of, warn_of_misspelt_keys
from catclust._table.read.source import RawTable
from catclust._typing import Array

_NOT_A_TABLE = (
    "X must be a 2-D table, not {}. Reshape your data: one row is [row], and one column is "
    "[[value] for value in column]."
)


def read_vector(vector: Array, name: Hashable) -> Cells | Keyed:
    """Read one column that is a 1-D array."""
    kind = vector.dtype.kind
    if isinstance(vector, np.ma.MaskedArray):
        if kind == "f" or not np.ma.is_masked(vector):
            return read_vector(vector.filled(np.nan) if kind == "f" else vector.data, name)
        if kind in "Mm":
            return read_vector(vector.filled(vector.dtype.type("NaT")), name)
        return from_list(vector.tolist(), name)
    if kind in "iuf":
        return Numbers(vector if vector.dtype in NATIVE_DTYPES else _widen(vector))
    if kind in "bUS":
        return Keyed(vector, "boolean" if kind == "b" else "text", vector.__getitem__)
    if kind in "Mm":
        if kind == "M" and np.datetime_data(vector.dtype)[0] in {"Y", "M", "W", "D"}:
            return Numbers(_seconds(vector.astype("M8[s]")), "date")
        return Numbers(_seconds(vector), "datetime" if kind == "M" else "duration", clock=vector)
    return from_objects(vector.astype(object, copy=False), name)


def _widen(vector: Array) -> Array:
    return vector.astype(np.float64 if vector.dtype.kind == "f" else vector.dtype.newbyteorder("="))


def _seconds(times: Array) -> Array:
    elapsed = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
    seconds: Array = elapsed / np.timedelta64(1, "s")
    return seconds


def open_array(array: Array) -> RawTable:
    """Open a 2-D array, or a 1-D array of records."""
    if array.dtype.names and array.ndim == 1:
        names = array.dtype.names
        return RawTable(
            "records", len(array), names, lambda j: read_vector(array[names[j]], names[j])
        )
    if array.ndim != 2:
        raise ValueError(_NOT_A_TABLE.format(f"an array of shape {array.shape}"))
    container = "objects" if array.dtype == object else "array"
    return RawTable(container, len(array), array.shape[1], lambda j: read_vector(array[:, j], j))


def open_records(
    records: Sequence[Mapping[Any, Any]], needed: Sequence[Hashable], known: Sequence[Hashable]
) -> RawTable:
    """Open a list of dictionaries, in which an absent key is a gap.

    `known` are the columns of a fitted schema, if there is one, and `needed` those that it uses.
    """
    keys = {name: None for record in records for name in record}
    if not needed or not (strangers := keys.keys() - set(known)):
        keys |= dict.fromkeys(needed)
    elif not keys.keys().isdisjoint(needed):  # otherwise it is another table, and is refused
        _warn_of_misspelling(records, set(needed), strangers)
        keys |= dict.fromkeys(needed)
    names = tuple(keys)
    return RawTable(
        "dicts",
        len(records),
        names,
        lambda j: from_list([record.get(names[j]) for record in records], names[j]),
    )


def _warn_of_misspelling(
    records: Sequence[Mapping[Any, Any]], needed: set[Hashable], strangers: set[Hashable]
) -> None:
    for keys in dict.fromkeys(map(frozenset, records)):
        if (absent := needed - keys) and (unknown := strangers & keys):
            warn_of_misspelt_keys(absent, unknown)
            return


def open_rows(
    rows: Sequence[Any], needed: Sequence[Hashable] = (), known: Sequence[Hashable] = ()
) -> RawTable:
    """Open a list of rows, each a sequence, a named tuple or a dictionary."""
    kinds = set(map(type, rows))
    if kinds and all(issubclass(kind, Mapping) for kind in kinds):
        return open_records(rows, needed, known)
    layouts = set(map(fields_of, kinds))
    if len(layouts) > 1 and all(layouts):
        return open_records([row._asdict() for row in rows], needed, known)
    for kind in kinds:
        if issubclass(kind, str | bytes | Mapping | set) or not hasattr(kind, "__len__"):
            raise ValueError(_NOT_A_TABLE.format(f"a list of {kind.__name__}"))
    lengths = list(map(len, rows))
    if len(set(lengths)) > 1:
        row = next(row for row, length in enumerate(lengths) if length != lengths[0])
        raise ValueError(
            f"The rows are ragged: row {row} has {lengths[row]} cells, but row 0 has {lengths[0]}."
        )
    columns = list(zip(*rows, strict=True))
    fields = layouts.pop() if len(layouts) == 1 else ()
    names = fields or range(len(columns))
    return RawTable(
        "rows", len(rows), fields or len(columns), lambda j: from_list(columns[j], names[j])
    )


def open_columns(
    columns: Mapping[Hashable, Any], read: Callable[[Any, Hashable], Cells | Keyed]
) -> RawTable:
    """Open a dictionary of columns."""
    names = tuple(columns)
    for name, column in columns.items():
        if isinstance(column, str) or not hasattr(column, "__len__"):
            raise ValueError(_NOT_A_TABLE.format(f"a dictionary of {type(column).__name__}"))
        if len(column) != len(columns[names[0]]):
            raise ValueError(f"The columns are ragged: {name!r} and {names[0]!r} differ in length.")
    n_rows = len(columns[names[0]]) if names else 0
    return RawTable("columns", n_rows, names, lambda j: read(columns[names[j]], names[j]))
