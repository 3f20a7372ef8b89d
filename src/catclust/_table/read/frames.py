"""Reading data frames without copying what can be read in place."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas, get_pyarrow

from catclust._table.cells import Cells, Keyed, Numbers, from_list, from_objects
from catclust._table.misread import check_index
from catclust._table.read.arrays import read_vector
from catclust._table.read.chunks import ChunkedLabels
from catclust._table.read.source import RawTable
from catclust._table.values import normalise, timezone_name
from catclust._typing import Array

_EXACT_IN_FLOAT = 2**53
_EXACT_IN_DECIMAL = 10**14  # so many units of the last digit outlast a few roundings
_EXACT_POWER = 22  # of ten, in a float
_FEW_CATEGORIES = 100  # listing so many takes no longer than selecting those in use
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")  # row labels, as Arrow and Parquet store them


def open_pandas(frame: Any) -> RawTable:
    """Open a pandas frame, whose object and extension columns need its own interface."""
    names = pandas_names(frame)
    check_index(0 if any(frame.index.names) else frame.index.nlevels, names)

    def read(j: int) -> Cells | Keyed:
        return _read_pandas(pandas_array(frame, j), names[j])

    return RawTable("pandas", len(frame), names, read)


def pandas_names(frame: Any) -> tuple[Hashable, ...]:
    """Name a frame's columns."""
    names = _index_values(frame.columns)
    return tuple([name if type(name) is str or not _is_nan(name) else None for name in names])


def pandas_array(frame: Any, j: int) -> Any:
    """Give a column's NumPy or extension array. A Series costs as much as typing a short column."""
    quick = getattr(type(frame), "_get_column_array", None)  # pandas does not promise it
    return quick(frame, j) if quick else frame.iloc[:, j].array


def _index_values(index: Any) -> list[Any]:
    """List an index. Arrow lists its own text several times as fast as pandas does."""
    dtype = index.dtype
    is_arrow = dtype.type is str and getattr(dtype, "storage", None) == "pyarrow"
    values: list[Any] = index.array.__arrow_array__().to_pylist() if is_arrow else index.tolist()
    return values


def _is_nan(name: Hashable) -> bool:
    """Tell a name that would not equal itself, as a pivot on a column with gaps leaves."""
    return not isinstance(name, str | bytes) and normalise([name]) == [None]


def open_frame(native: Any, needed: Sequence[Hashable] = ()) -> RawTable:
    """Open any other frame that narwhals knows, such as Polars' and Arrow's.

    A pandas index that Arrow holds as columns is passed over, unless a fitted schema needs them.
    """
    index: list[Any] = []
    if hasattr(native, "column_names"):
        RawTable.require_unique(native.column_names)
        index = (native.schema.pandas_metadata or {}).get("index_columns", [])
    frame = nw.from_native(native)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame with no Arrow stream; collect it first.")
    names = tuple(
        name
        for name in frame.columns
        if not (name in index or _PANDAS_INDEX.fullmatch(name)) or name in needed
    )
    return RawTable(
        str(frame.implementation), len(frame), names, lambda j: _read(frame[names[j]], names[j])
    )


def align_series(columns: dict[Hashable, Any]) -> dict[Hashable, Any]:
    """Line up any pandas series by their indexes, as a frame made of them would."""
    pandas = get_pandas()
    series = {k: v for k, v in columns.items() if pandas and isinstance(v, pandas.Series)}
    indexes = [column.index for column in series.values()]
    if all(index.equals(indexes[0]) for index in indexes):
        return columns
    frame = pandas.DataFrame(dict(enumerate(series.values())))
    return columns | {name: frame[j] for j, name in enumerate(series)}


def read_column(column: Any, name: Hashable) -> Cells | Keyed:
    """Read a column that stands alone: a series, an array or a list."""
    if hasattr(type(column), "to_native"):
        column = column.to_native()
    if isinstance(column, np.ndarray) and column.ndim == 1:
        return read_vector(column, name)
    pandas = get_pandas()
    if pandas and isinstance(column, pandas.Series | pandas.api.extensions.ExtensionArray):
        return _read_pandas(pandas.Series(column).array, name)
    if (pyarrow := get_pyarrow()) and isinstance(column, pyarrow.Array):
        column = pyarrow.chunked_array([column])
    series = nw.from_native(column, series_only=True, pass_through=True)
    return _read(series, name) if isinstance(series, nw.Series) else from_list(column, name)


def _from_codes(
    codes: Array, n_levels: int, take: Callable[[Array], list[Any]], *, ordered: bool
) -> Keyed:
    """Read category codes, where -1 is missing. `take` gives levels, and only those in use."""
    order = None
    if ordered:
        order = tuple(x for x in normalise(take(np.arange(n_levels))) if x is not None)

    def fetch(rows: Array) -> list[Any]:
        wanted = codes[rows]
        levels = iter(take(wanted[wanted >= 0]))
        return [next(levels) if code >= 0 else None for code in wanted.tolist()]

    return Keyed(codes, "category", fetch, order)


def _read_categorical(array: Any, dtype: Any) -> Keyed:
    codes, levels, ordered = array.codes, dtype.categories, dtype.ordered
    if len(levels) > _FEW_CATEGORIES or ordered:
        return _from_codes(codes, len(levels), lambda used: levels[used].tolist(), ordered=ordered)
    values = [*_index_values(levels), None]
    return Keyed(codes, "category", lambda rows: [values[code] for code in codes[rows].tolist()])


def _read_pandas(array: Any, name: Hashable) -> Cells | Keyed:
    if isinstance(array, np.ndarray):
        return read_vector(array, name)
    if (dtype := array.dtype).name == "category":
        return _read_categorical(array, dtype)
    pandas = get_pandas()
    if isinstance(dtype, np.dtype) or type(array) is pandas.arrays.NumpyExtensionArray:
        return read_vector(np.asarray(array), name)
    if getattr(dtype, "storage", None) == "pyarrow":
        chunks = array.__arrow_array__()
        if isinstance(dtype, pandas.StringDtype):
            return Keyed(chunks, "text")
        return _read(nw.from_native(chunks, series_only=True), name)
    series = pandas.Series(array, copy=False)
    if dtype.kind == "M":
        return _read(nw.from_native(series, series_only=True), name)
    if isinstance(dtype, pandas.SparseDtype):
        return read_vector(np.asarray(series), name)
    if dtype.kind in "iuf":
        numbers = series.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(numbers) >= _EXACT_IN_FLOAT).any():
            return read_vector(numbers if series.hasnans else np.asarray(series), name)
    return from_objects(np.asarray(series.astype(object)), name)


def _read(series: nw.Series[Any], name: Hashable) -> Cells | Keyed:
    dtype = series.dtype
    if dtype == nw.String:
        return Keyed(series.to_native(), "text")
    if isinstance(dtype, nw.Enum | nw.Categorical):
        return _read_category(series, name)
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
    if isinstance(dtype, nw.Decimal) and (floats := _decimals_as_floats(series)) is not None:
        return Numbers(floats)
    if series.implementation.is_pyarrow():
        if series.to_native().type == get_pyarrow().month_day_nano_interval():
            return _read_intervals(series.to_native().combine_chunks())
        return from_list(_arrow_values(series.to_native()), name)
    return from_list(series.to_list(), name)


def _read_intervals(array: Any) -> Numbers:
    """Read SQL intervals as durations. A month is 30 days, as when DuckDB compares them."""
    layout = [("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")]
    parts = np.frombuffer(array.buffers()[1], layout, array.offset + len(array))[array.offset :]
    seconds = 86400 * (30.0 * parts["months"] + parts["days"]) + parts["nanoseconds"] / 1e9
    seconds[array.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return Numbers(seconds, "duration")


def _decimals_as_floats(series: nw.Series[Any]) -> Array | None:
    """Give each decimal's nearest float, or None for whole numbers that floats would confuse."""
    native = series.to_native()
    scale = (native.type if series.implementation.is_pyarrow() else native.dtype).scale
    floats: Array = series.cast(nw.Float64).to_numpy()
    # A cast can be a bit off, but the quotient of two exact floats is the nearest.
    if 0 <= scale <= _EXACT_POWER and not (np.abs(floats) >= _EXACT_IN_DECIMAL / 10**scale).any():
        nearest: Array = np.rint(floats * 10.0**scale) / 10.0**scale
        return nearest
    if (np.abs(floats) >= _EXACT_IN_FLOAT).any():
        return None
    return series.cast(nw.String).cast(nw.Float64).to_numpy()


def _arrow_values(array: Any) -> list[Any]:
    """List an Arrow array, with the intervals and periods of pandas as pandas has them."""
    if getattr(array.type, "extension_name", "").startswith("pandas."):
        return list(array.type.to_pandas_dtype().__from_arrow__(array))
    return list(array.to_pylist())


def _read_dictionary(array: Any) -> Keyed:
    codes, levels = array.indices.cast("int64").fill_null(-1).to_numpy(), array.dictionary
    return _from_codes(
        codes,
        len(levels),
        lambda used: _arrow_values(levels.take(used)),
        ordered=array.type.ordered,
    )


def _read_category(series: nw.Series[Any], name: Hashable) -> Keyed:
    native = series.to_native()
    if series.implementation.is_pyarrow():
        labels = ChunkedLabels(name)
        for chunk in filter(len, native.chunks):
            labels.append(_read_dictionary(chunk), len(chunk))
        return labels.join()
    physical = nw.from_native(native.to_physical(), series_only=True)
    codes = physical.cast(nw.Int32).fill_null(-1).to_numpy()
    order = tuple(series.dtype.categories) if isinstance(series.dtype, nw.Enum) else None
    return Keyed(codes, "category", lambda rows: series[rows].to_list(), order)
