"""A Dask data frame as packed partitions, over which a step is mapped and reduced."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np
from dask.base import persist
from dask.dataframe import DataFrame

from catclust._checks import check_weights
from catclust._fit.dask_tasks import Task, add_up
from catclust._fit.rows import Partition, Result
from catclust._model.base import Model
from catclust._model.summaries import Summaries
from catclust._native.table import Tiles, concatenate
from catclust._sampling import sample_rows
from catclust._table.census import Census
from catclust._table.column import Reading
from catclust._table.errors import CellError, NothingObservedError
from catclust._table.read.source import RawTable
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table, match_table, open_table
from catclust._typing import Array, Floats

_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER = 200_000, 50


def _names(frame: Any) -> tuple[Any, ...]:
    if not isinstance(frame, DataFrame):
        raise TypeError(f"X must be a Dask data frame, not a Dask {type(frame).__name__}.")
    RawTable.require_unique(tuple(frame.columns))
    return tuple(frame.columns)


def _read(step: Callable[[RawTable, Floats | None], Any], frame: Any, sample_weight: Any) -> Any:
    """Take a step on the rows of positive weight in one pandas frame, if it has any."""
    if sample_weight is not None:
        if len(sample_weight) != len(frame):
            raise ValueError(
                f"A partition of X has {len(frame):,} rows, and that of sample_weight has "
                f"{len(sample_weight):,}."
            )
        kept = np.asarray(sample_weight, np.float64) != 0
        frame, sample_weight = frame[kept], sample_weight[kept]
    if not len(frame):
        return None
    try:
        return step(open_table(frame), check_weights(sample_weight, len(frame)))
    except CellError as error:
        label = frame.index[error.args[0]]
        error.add_note(f"Rows are counted within their partition. This one has the index {label}.")
        raise


def _survey(schema: Schema, reading: Reading, source: RawTable, weights: Floats | None) -> Census:
    return Census.take(source, weights, schema, reading)


def _on_table(
    step: Callable[[Table], Any], schema: Schema, source: RawTable, weights: Floats | None
) -> Any:
    table = Table(schema, match_table(source, schema).cells, weights)
    empty = table.empty_rows()
    if empty.all():
        return None
    return step(table.take(np.flatnonzero(~empty)) if empty.any() else table)


class Partitions:
    """A Dask frame to be fitted. Nothing is read until the schema is asked for."""

    def __init__(self, frame: Any, sample_weight: Any, schema: Schema, reading: Reading) -> None:
        schema.declarations(_names(frame))  # fails here, rather than on every worker
        self._declared, self._reading = schema, reading
        if sample_weight is None:
            self._frames = frame.to_delayed()
            self._weights = [None] * len(self._frames)
            return
        if getattr(sample_weight, "npartitions", None) != frame.npartitions:
            raise ValueError("sample_weight must be a Dask series with the partitions of X.")
        # The optimiser joins partitions of Parquet files, the more the fewer columns are read.
        self._frames = frame.to_delayed(optimize_graph=False)
        self._weights = sample_weight.to_delayed(optimize_graph=False)

    @cached_property
    def schema(self) -> Schema:
        """The schema that a fit on all the rows would have. Agreeing it reads the frame once."""
        census = add_up(self._map(Task(_survey, self._declared, self._reading)))
        if census is None:
            raise ValueError("X has no rows with a positive weight.")
        schema: Schema = census.fit(self._declared, self._reading)
        if all(column.is_empty for column in schema.columns if column.weight > 0):
            raise NothingObservedError
        return schema

    def reduce(self, step: Callable[[Table], Result]) -> Result:
        """Read the frame once more, and add up a step that needs the cells as they were given."""
        result: Result = add_up(self._map(Task(_on_table, step, self.schema)))
        return result

    def pack(self, space: Space) -> "Packed":
        """Read the frame once more, and keep it packed on the workers."""
        packing = Task(_on_table, Task(Partition.of, space), space.schema)
        return Packed(space, persist(*self._map(packing)))

    def _map(self, step: Task) -> list[Any]:
        return Task(_read, step).over(self._frames, self._weights)


def _measure(part: Partition | None) -> tuple[list[int], float]:
    return ([0], 0) if part is None else ([len(part)], part.weight)


def _take(part: Partition, rows: Array) -> list[Any]:
    return [part.tiles.take(np.require(rows, requirements="A")).dump()]


def _within(space: Space | EllipsisType, value: Any) -> Any:
    """Put this space in the place of any other. Tiles work only with the one that packed them."""
    if isinstance(value, Space | EllipsisType):
        return space
    if isinstance(value, tuple):
        return tuple(_within(space, entry) for entry in value)
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: _within(space, getattr(value, field.name)) for field in fields(value)}
        return replace(value, **parts)
    return value


def _apply(step: Callable[..., Any], arguments: tuple[Any, ...], part: Partition) -> Any:
    return step(part, *_within(part.space, arguments))


class Packed:
    """`Rows` that stay in the memory of the workers until this is dropped."""

    def __init__(self, space: Space, parts: Sequence[Any]) -> None:
        self.space = space
        sizes, self.weight = add_up(Task(_measure).over(parts))
        self._parts = [part for part, size in zip(parts, sizes, strict=True) if size]
        self._ends = np.cumsum([size for size in sizes if size])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def reduce(self, step: Callable[..., Result], *arguments: Any) -> Result:
        """Map the step over the partitions, and add its results up a tree."""
        task = Task(_apply, step, _within(..., arguments))  # the workers have the space already
        result: Result = _within(self.space, add_up(task.over(self._parts)))
        return result

    def sample(self, n_clusters: int, rng: np.random.Generator) -> Partition:
        """Fetch random rows, in order, whatever the partitioning; all if there are no more."""
        n_rows = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * n_clusters)
        rows = sample_rows(len(self), n_rows, rng)
        pieces = np.split(rows, np.searchsorted(rows, self._ends[:-1]))
        wanted = [
            (part, piece - first)
            for part, piece, first in zip(self._parts, pieces, [0, *self._ends[:-1]], strict=True)
            if len(piece)
        ]
        states = add_up(Task(_take).over(*zip(*wanted, strict=True)))
        tiles = concatenate([Tiles.restore(self.space.layout, state) for state in states])
        whole = Summaries.of(self.space, tiles, np.zeros(len(tiles), np.int32), 1)
        return Partition(self.space, tiles, float(whole.weights[0]))


def _predict(model: Model, owner: str, empty: Any, frame: Any) -> Any:
    labels: Any = model.predict(frame, owner) if len(frame) else []
    return type(empty)(labels, frame.index, empty.dtype, empty.name)


def predict_lazily(
    model: Model, schema: Schema, owner: str, frame: Any, dtype: np.dtype[Any]
) -> Any:
    """Plan a prediction for each partition, as a Dask series with the frame's index."""
    schema.match(RawTable.of_names("pandas", _names(frame)), owner)
    empty = frame._meta.index.to_series(name="label").iloc[:0]
    empty = type(empty)([], empty.index, "string" if dtype.kind in "UO" else dtype, "label")
    task = Task(_predict, model, owner, empty)
    return frame.map_partitions(task, meta=empty, enforce_metadata=False)
