"""Reading sources that yield their rows in batches, perhaps only once."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import narwhals.stable.v2 as nw
from narwhals.stable.v2 import dependencies

from catclust._table.cells import Cells, code_keys
from catclust._table.errors import NoRowsError
from catclust._table.read import frames
from catclust._table.read.chunks import ChunkedLabels
from catclust._table.read.source import RawTable

BATCH_ROWS = 65_536


def is_lazy(X: Any) -> bool:
    """Tell a Polars query, or an Arrow stream such as a DuckDB relation, from rows in memory."""
    if dependencies.is_pandas_dataframe(X):
        return False
    if hasattr(type(X), "to_native"):
        return is_lazy(X.to_native())
    if hasattr(type(X), "__arrow_c_stream__"):
        pyarrow = dependencies.get_pyarrow()
        return not (
            dependencies.is_into_dataframe(X)
            or dependencies.is_into_series(X)
            or (pyarrow and isinstance(X, pyarrow.RecordBatch))
        )
    return bool(dependencies.is_polars_lazyframe(X))


def batches(source: Any) -> Iterator[Any]:
    """Read a source once, as frames of about `BATCH_ROWS` rows. None is empty."""
    if hasattr(type(source), "to_native"):
        source = source.to_native()
    if type(source).__name__ == "DuckDBPyRelation":
        return _arrow_batches(source.select("*"))  # reading spends a relation in early versions
    if not dependencies.is_polars_lazyframe(source):
        return _arrow_batches(source)
    if hasattr(source, "collect_batches"):
        return filter(len, source.collect_batches(chunk_size=BATCH_ROWS))
    return filter(len, [source.collect()])  # before 1.34, Polars cannot pause a query


def _arrow_batches(source: Any) -> Iterator[Any]:
    pyarrow = import_module("pyarrow")
    waiting, n_rows = [], 0
    for batch in pyarrow.RecordBatchReader.from_stream(source):
        for first in range(0, len(batch), BATCH_ROWS):
            waiting.append(batch.slice(first, BATCH_ROWS))
            n_rows += len(waiting[-1])
            if n_rows >= BATCH_ROWS:
                yield pyarrow.Table.from_batches(waiting)
                waiting, n_rows = [], 0
    if waiting:
        yield pyarrow.Table.from_batches(waiting)


class _Column:
    """Gathers one column: labels as codes, and anything else as it came, to be typed whole."""

    def __init__(self, name: Hashable) -> None:
        self._name = name
        self._labels = ChunkedLabels(name)
        self._others: list[nw.DataFrame[Any]] = []

    def append(self, series: nw.Series[Any]) -> None:
        native = series.to_native()
        if isinstance(series.dtype, nw.String | nw.Categorical | nw.Enum):
            self._labels.append(frames.read_column(native, self._name), len(series))
            return
        if series.implementation.is_pyarrow():  # a view would keep all the batch's columns alive
            pyarrow = import_module("pyarrow")
            copy = pyarrow.chunked_array([pyarrow.concat_arrays(native.chunks)])
            series = nw.from_native(copy, series_only=True)
        self._others.append(series.alias("values").to_frame())

    def finish(self, n_rows: int) -> Cells:
        if not self._others:
            return code_keys([self._labels.join()], n_rows)[0]
        whole = frames.read_column(nw.concat(self._others)["values"], self._name)
        self._others.clear()
        if pyarrow := dependencies.get_pyarrow():  # or its pool would keep what the chunks took
            pyarrow.default_memory_pool().release_unused()
        return code_keys([whole], n_rows)[0]


def open_lazy(
    source: Any, needed: Sequence[Hashable], select: Callable[[Sequence[Hashable]], list[Hashable]]
) -> RawTable:
    """Read a source to its end, keeping only the columns that `select` picks by name."""
    columns: dict[Hashable, _Column] = {}
    container, names, n_rows = "", (), 0
    for batch in batches(source):
        if not n_rows:
            head = frames.open_frame(batch, needed)
            container, names = head.container, head.names  # type: ignore[assignment]
            columns = {name: _Column(name) for name in select(names)}
        frame = nw.from_native(batch, eager_only=True)
        for name, column in columns.items():
            column.append(frame[str(name)])
        n_rows += len(frame)
    if not n_rows:
        raise NoRowsError
    return RawTable(container, n_rows, names, cache(lambda j: columns[names[j]].finish(n_rows)))
