"""Into and out of each kind of container."""

from collections.abc import Hashable, Mapping, Sequence
from importlib import import_module
from numbers import Real
from types import ModuleType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2 import dependencies

from catclust._checks import check_choice
from catclust._table.read import arrays, frames, lazy
from catclust._table.read.source import RawTable
from catclust._table.read.sparse import SparseTable
from catclust._table.schema import Schema
from catclust._typing import Array, TableLike

UNNAMED = ("array", "objects", "rows")


def is_dask(X: Any) -> bool:
    """Tell a Dask collection, without importing Dask."""
    return hasattr(type(X), "npartitions")


def open_container(X: TableLike, schema: Schema | None = None, *, match: bool = False) -> RawTable:
    """Find out what holds a table, which is to be fitted under `schema`, or else to `match` it."""
    columns = schema.columns if schema and match and schema.named else ()
    needed = [column.name for column in columns if not column.is_ignored]

    def select(names: Sequence[Hashable]) -> list[Hashable]:
        if match:
            return [name for name in names if not needed or name in needed]
        pairs = zip(names, (schema or Schema()).declarations(names), strict=True)
        return [name for name, said in pairs if not (said.kind and said.kind.is_ignored)]

    if isinstance(X, np.ndarray):
        return arrays.open_array(np.asarray(X) if isinstance(X, np.matrix) else X)
    if isinstance(X, list | tuple):
        return arrays.open_rows(X, needed, [column.name for column in columns])
    if dependencies.is_pandas_dataframe(X):
        return frames.open_pandas(X)
    if is_dask(X):
        raise TypeError(
            "X must be in memory here; call its compute() first. A Dask frame can be passed to any "
            "predict, and to the fit of KMeans, KModes, KPrototypes, KHistograms, LatentClass, "
            "TwoStep and a batch SOM."
        )
    if lazy.is_lazy(X):
        return lazy.open_lazy(X, needed, select)
    if hasattr(X, "tocsc"):
        return SparseTable(X)
    if isinstance(X, Mapping):
        return arrays.open_columns(frames.align_series(dict(X)), frames.read_column)
    if hasattr(type(X), "to_native"):  # wrapped by any version of narwhals
        return open_container(X.to_native(), schema, match=match)
    if (pyarrow := dependencies.get_pyarrow()) and isinstance(X, pyarrow.RecordBatch):
        return frames.open_frame(pyarrow.Table.from_batches([X]), needed)
    if dependencies.is_pyarrow_table(X) or isinstance(
        nw.from_native(X, pass_through=True), nw.DataFrame | nw.LazyFrame
    ):
        return frames.open_frame(X, needed)
    if hasattr(X, "__array__"):
        return arrays.open_array(np.asarray(X))
    raise TypeError(
        f"X must be a data frame, a 2-D array, a list of rows or a Table, not {type(X).__name__}."
    )


def build_container(
    container: str,
    columns: dict[Hashable, list[Any]],
    orders: Mapping[Hashable, Sequence[Any]] | None = None,
) -> TableLike:
    """Put columns of Python values, with None for missing, in a container of the given kind.

    In a frame, the columns that have `orders` become ordered categories.
    """
    if container == "columns":
        return columns
    rows = zip(*columns.values(), strict=True)
    if container == "rows":
        return [list(row) for row in rows]
    if container == "dicts":
        return [dict(zip(columns, row, strict=True)) for row in rows]
    if container == "records":
        vectors = [_as_array([column])[:, 0] for column in columns.values()]
        return np.rec.fromarrays(vectors, formats=None, names=list(map(str, columns)))
    if container in UNNAMED:
        return _as_array(list(columns.values()), plain=container == "array")
    library = import_module(check_choice("library", container, ("pandas", "polars", "pyarrow")))
    series = {
        name: _ordered(library, column, orders[name]) if orders and name in orders else column
        for name, column in columns.items()
    }
    if container == "pandas":
        return library.DataFrame(series)
    typed = _unsigned if container == "polars" else _arrow_array
    named = {
        str(name): typed(library, column) if isinstance(column, list) else column
        for name, column in series.items()
    }
    return library.DataFrame(named, strict=False) if container == "polars" else library.table(named)


def _unsigned(library: ModuleType, column: list[Any]) -> Any:
    """Type whole numbers from 2^63 up, which Arrow and Polars would try to fit in an int64."""
    if not any(type(x) is int and x >= 2**63 for x in column):
        return column
    if not all(x is None or (type(x) is int and 0 <= x < 2**64) for x in column):
        return [None if x is None else str(x) for x in column]
    if library.__name__ == "pyarrow":
        return library.array(column, "uint64")
    return library.Series(column, dtype=library.UInt64)


def _arrow_array(pyarrow: ModuleType, values: list[Any]) -> Any:
    pandas = dependencies.get_pandas()
    if pandas and any(isinstance(x, pandas.Interval | pandas.Period) for x in values):
        return pyarrow.array(pandas.array(values))
    return _unsigned(pyarrow, values)


def _ordered(library: ModuleType, column: list[Any], order: Sequence[Any]) -> Any:
    levels = [level for level in order if level is not None]
    if library.__name__ == "pandas":
        return library.Categorical(column, levels, ordered=True)
    if library.__name__ == "pyarrow":
        index = {level: code for code, level in enumerate(levels)}
        codes = library.array(list(map(index.get, column)), "int32")
        return library.DictionaryArray.from_arrays(
            codes, _arrow_array(library, levels), ordered=True
        )
    is_text = all(isinstance(level, str) for level in levels)
    return library.Series(column, dtype=library.Enum(levels)) if is_text else column


def _as_array(columns: Sequence[list[Any]], *, plain: bool = True) -> Array:
    objects = np.stack([np.fromiter(column, object, len(column)) for column in columns], axis=1)
    types = set(map(type, objects.flat))
    if plain and types in ({str}, {int}, {bool}):
        return np.array(objects.tolist())
    if plain and all(issubclass(kind, Real | None) for kind in types):
        return objects.astype(np.float64)
    return objects
