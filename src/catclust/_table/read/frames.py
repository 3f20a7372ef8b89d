"""Reading data frames without copying what can be read in place."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow

from catclust._report import warn
from catclust._table.cells import Cells, Keyed, Numbers, from_list, from_objects
from catclust._table.read.arrays import read_vector
from catclust._table.read.source import RawTable
from catclust._table.values import normalise, timezone_name
from catclust._typing import Array

_EXACT_IN_FLOAT = 2**53
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")  # row labels, as Arrow and Parquet store them


def open_pandas(frame: Any) -> RawTable:
    """Open a pandas frame, whose object and extension columns need its own interface."""
    names = tuple(None if _is_nan(name) else name for name in frame.columns.tolist())
    index = frame.index
    if index.nlevels > len(names) > 0 and not any(index.names):
        warn(
            f"X has {index.nlevels} unnamed index levels, which are not data, and only the columns "
            f"{list(names)}. read_csv gives that for a title above the header or a wrong separator."
        )
    return RawTable("pandas", len(frame), names, lambda j: _read_pandas(frame.iloc[:, j], names[j]))


def _is_nan(name: Hashable) -> bool:
    """Tell a name that would not equal itself, as a pivot on a column with gaps leaves."""
    return not isinstance(name, str | bytes) and normalise([name]) == [None]


def open_frame(native: Any) -> RawTable:
    """Open any other frame that narwhals knows, such as Polars' and Arrow's."""
    if hasattr(native, "column_names"):
        RawTable.require_unique(native.column_names)
    frame = nw.from_native(native)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame; call its collect() first.")
    names = tuple(name for name in frame.columns if not _PANDAS_INDEX.fullmatch(name))
    return RawTable(
        str(frame.implementation), len(frame), names, lambda j: _read(frame[names[j]], names[j])
    )


def read_column(column: Any, name: Hashable) -> Cells | Keyed:
    """Read a column that stands alone: a series, an array or a list."""
    if isinstance(column, nw.Series):
        column = column.to_native()
    if isinstance(column, np.ndarray) and column.ndim == 1:
        return read_vector(column, name)
    pandas = get_pandas()
    if pandas and isinstance(column, pandas.Series | pandas.api.extensions.ExtensionArray):
        return _read_pandas(pandas.Series(column), name)
    if (pyarrow := get_pyarrow()) and isinstance(column, pyarrow.Array):
        column = pyarrow.chunked_array([column])
    series = nw.from_native(column, series_only=True, pass_through=True)
    return _read(series, name) if isinstance(series, nw.Series) else from_list(column, name)


def _from_codes(codes: Array, levels: Any, *, ordered: bool) -> Keyed:
    """Read category codes, where -1 is missing."""
    order = tuple(level for level in normalise(levels) if level is not None) if ordered else None

    def fetch(rows: Array) -> list[Any]:
        return [levels[code] if code >= 0 else None for code in codes[rows].tolist()]

    return Keyed(codes, "category", fetch, order)


def _read_pandas(series: Any, name: Hashable) -> Cells | Keyed:
    dtype, array = series.dtype, series.array
    if isinstance(dtype, np.dtype):
        return read_vector(series.to_numpy(), name)
    if dtype.name == "category":
        return _from_codes(array.codes, array.categories.tolist(), ordered=array.ordered)
    if getattr(dtype, "storage", None) == "pyarrow":
        return _read(nw.from_native(array.__arrow_array__(), series_only=True), name)
    if dtype.kind == "M":
        return _read(nw.from_native(series, series_only=True), name)
    if dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(numbers) >= _EXACT_IN_FLOAT).any():
            return Numbers(numbers if series.hasnans else np.asarray(series))
    return from_objects(np.asarray(series.astype(object)), name)


def _read(series: nw.Series[Any], name: Hashable) -> Cells | Keyed:
    dtype = series.dtype
    if dtype == nw.String:
        return Keyed(series.to_native(), "text")
    if isinstance(dtype, nw.Enum | nw.Categorical):
        return _read_category(series)
    if dtype == nw.Boolean:
        keys = series.cast(nw.Int8).fill_null(-1).to_numpy()
        return Keyed(keys, "boolean", lambda rows: [(False, True, None)[key] for key in keys[rows]])
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        times = read_vector(utc.to_numpy(), name)
        assert isinstance(times, Numbers)
        return replace(times, timezone=timezone_name(dtype.time_zone))
    if dtype.is_float() or isinstance(dtype, nw.Date | nw.Datetime | nw.Duration):
        return read_vector(series.to_numpy(), name)
    if dtype.is_integer() and not isinstance(dtype, nw.Int128 | nw.UInt128):
        numbers = series.to_numpy()
        if numbers.dtype.kind != "f" or not (np.abs(numbers) >= _EXACT_IN_FLOAT).any():
            return read_vector(numbers, name)
    return from_list(series.to_list(), name)


def _read_category(series: nw.Series[Any]) -> Keyed:
    native = series.to_native()
    if series.implementation.is_pyarrow():
        # Arrow joins dictionaries only if they hold no null and fit their index type. Encoding
        # each one anew moves its nulls to the indices, and makes those 32 bits wide.
        chunks = [c.dictionary.dictionary_encode().take(c.indices) for c in native.chunks]
        array = get_pyarrow().chunked_array(chunks).combine_chunks()
        codes = array.indices.fill_null(-1).to_numpy()
        return _from_codes(codes, array.dictionary.to_pylist(), ordered=native.type.ordered)
    physical = nw.from_native(native.to_physical(), series_only=True)
    codes = physical.cast(nw.Int32).fill_null(-1).to_numpy()
    order = tuple(series.dtype.categories) if isinstance(series.dtype, nw.Enum) else None
    return Keyed(codes, "category", lambda rows: series[rows].to_list(), order)
