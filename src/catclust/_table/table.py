"""A table that has been read and typed once."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._native import scan
from catclust._state import State
from catclust._table.blocks import ALL_BLOCKS, NO_BLOCKS, kind_of_matrix, require_support
from catclust._table.cells import Cells, Coded, Numbers, as_numbers, type_values
from catclust._table.column import Observed, Reading
from catclust._table.conform import conform
from catclust._table.inference import infer
from catclust._table.misread import check_layout, check_totals
from catclust._table.read.containers import UNNAMED, build_container, open_container
from catclust._table.read.lazy import is_lazy
from catclust._table.read.source import RawTable
from catclust._table.read.sparse import SparseTable, sparse_rows
from catclust._table.schema import Schema, read_unless_ignored, undeclared_columns
from catclust._table.sparse_rows import SparseRows
from catclust._table.text import format_rows
from catclust._typing import Array, Floats, Mask, TableLike

_SHOWN_ROWS = 10
_UNDECLARED = Schema()


@dataclass(frozen=True, eq=False, repr=False)
class Table(State):
    """A table with its text hashed and its columns typed, as made by `encode`.

    Every function and estimator takes one in place of the original, and skips that work.
    ``len`` gives its rows, ``table[rows]`` selects some, and ``numpy.asarray`` gives its values.

    Attributes
    ----------
    schema : Schema
        The kind, levels and range of each column.
    shape : tuple of int

    Examples
    --------
    >>> import catclust as cc
    >>> table = cc.encode({"colour": ["red", None, "blue"], "size": [1.5, 2, 4]})
    >>> table[1:]
    colour  size
    -       2
    blue    4
    """

    schema: Schema
    cells: tuple[Cells | None, ...]  # None for a column that is ignored
    weights: Floats | None = None
    is_batch: bool = False  # the schema was learnt from other rows

    def __len__(self) -> int:
        return len(next(column for column in self.cells if column is not None))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self), self.schema._n_features

    @property
    def total_weight(self) -> float:
        """The sum of the row weights."""
        return len(self) if self.weights is None else float(self.weights.sum())

    def __getitem__(self, rows: Any) -> "Table":
        if isinstance(rows, tuple) and rows[-1] is Ellipsis:  # as scikit-learn indexes
            rows = rows[0]
        selected = np.arange(len(self))[rows]
        if selected.ndim != 1 or not len(selected):
            raise IndexError("A Table is indexed by a slice, a mask or a list of at least one row.")
        return fit_table(self.take(selected), None, "mixed", blocks=ALL_BLOCKS)

    def take(self, rows: Array) -> "Table":
        """Select rows, and keep the schema as it is."""
        cells = tuple(None if column is None else column.take(rows) for column in self.cells)
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, cells=cells, weights=weights)

    def empty_rows(self) -> Mask:
        """Flag the rows with no observed cell in a column that counts."""
        counted = []
        for column, cells in zip(self.schema.columns, self.cells, strict=True):
            if cells is None or column.weight == 0:
                continue
            if column.missing_is_level or (isinstance(cells, Coded) and None not in cells.values):
                return np.zeros(len(cells), bool)
            counted.append(cells)
        empty = np.ones(len(self), bool)
        for cells in counted:
            if not np.logical_and(empty, cells.missing(), out=empty).any():
                break
        return empty

    def to_frame(self, library: str = "pandas") -> TableLike:
        """Copy the values into a data frame.

        Parameters
        ----------
        library : {"pandas", "polars", "pyarrow"}

        Examples
        --------
        >>> import catclust as cc
        >>> cc.encode({"colour": ["red", "blue"]}).to_frame("polars").shape
        (2, 1)
        """
        orders = {c.name: c.levels for c in self.schema.columns if c.is_ordered}
        return build_container(library, self._columns(), orders)

    def decode(self) -> TableLike:
        """Copy the values into the kind of container that the schema was fitted on."""
        if isinstance(rows := self.cells[0], SparseRows):
            return rows.matrix.copy()
        return restore(self.schema, self._columns())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(build_container("array", self._columns()), dtype)

    def _columns(self) -> dict[Hashable, list[Any]]:
        if isinstance(rows := self.cells[0], SparseRows):
            return dict(enumerate(rows.matrix.T.toarray().tolist()))
        pairs = zip(self.schema.names, self.cells, strict=True)
        return {name: cells.to_list() for name, cells in pairs if cells is not None}

    def __repr__(self) -> str:
        shown = self.take(np.arange(min(len(self), _SHOWN_ROWS)))._columns()
        text = format_rows(list(shown), list(zip(*shown.values(), strict=True)))
        return f"{text}\n... {len(self):,} rows in all" if len(self) > _SHOWN_ROWS else text


def encode(X: TableLike, schema: Schema | None = None) -> Table:
    """Read and type a table once, to use it in many calls.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    schema : Schema, optional
        Overrides the kinds that the dtypes imply. A fitted one keeps its levels and ranges.

    Returns
    -------
    Table
        A copy: later changes to `X` do not reach it.

    Examples
    --------
    >>> import catclust as cc
    >>> table = cc.encode([["red", 1.5], ["blue", None], ["red", 4]])
    >>> len(table), table.schema[0].levels
    (3, ('red', 'blue'))
    """
    table = read_table(X, schema, "mixed", ALL_BLOCKS)
    cells = [
        replace(c, values=c.values.copy(), clock=None) if isinstance(c, Numbers) else c
        for c in table.cells
    ]
    return replace(table, cells=tuple(cells))


def gather(X: TableLike, schema: Schema | None = None, *, match: bool = False) -> TableLike:
    """Read a lazy source, so that it can be opened more than once. Any other X stays as it is."""
    return open_container(X, schema_of(X, schema), match=match) if is_lazy(X) else X


def open_table(X: TableLike, schema: Schema | None = None, *, match: bool = False) -> RawTable:
    """Open anything that can stand for a table, to be fitted under `schema` or to `match` it."""
    if isinstance(X, RawTable):
        return X
    if not isinstance(X, Table):
        return open_container(X, schema, match=match)

    def read(j: int) -> Cells:
        cells, name = X.cells[j], X.schema.names[j]
        if cells is None:
            raise ValueError(f"Column {name!r} was ignored when this Table was encoded.")
        if isinstance(cells, Coded) and cells.origin == "number":
            cells = type_values(cells, name)
        return replace(cells, is_typed=True) if isinstance(cells, Coded | Numbers) else cells

    columns = X.schema.names if X.schema.named else len(X.cells)
    rows = X.cells[0]
    source = (
        SparseTable(rows.matrix)
        if isinstance(rows, SparseRows)
        else RawTable(X.schema.container, len(X), columns, read)
    )
    source.schema = None if X.is_batch else X.schema
    return source


def schema_of(X: TableLike, schema: Schema | None) -> Schema:
    """Give the schema that applies: the one passed, or else a Table's own."""
    if schema is not None and not isinstance(schema, Schema):
        raise TypeError(f"schema must be a catclust.Schema, not {type(schema).__name__}.")
    return schema or (X.schema if isinstance(X, Table) else _UNDECLARED)


def fit_table(
    X: TableLike,
    schema: Schema | None,
    reading: Reading,
    weights: Floats | None = None,
    blocks: Collection[str] = NO_BLOCKS,
) -> Table:
    """Learn a schema from a table. Numbers may be views of the caller's memory.

    A wide sparse matrix stays sparse if its kind is among `blocks`.
    """
    schema = schema_of(X, schema)
    source = open_table(X, schema)
    if blocks and isinstance(source, SparseTable) and schema._names_no_column:
        rows, kind = source.rows, kind_of_matrix(source.rows, reading)
        if kind is not None and kind.kind in blocks:
            column = kind(0, "boolean" if rows.values.dtype == bool else "number")
            column = column.learn(Observed(rows, weights, None, None))
            return Table(
                replace(schema, columns=(column,), container="array", named=False), (rows,), weights
            )
    declarations = schema.declarations(source.names)
    cells = read_unless_ignored(source, declarations)
    check_layout(len(source.names), undeclared_columns(source, declarations, cells))
    columns, cells = infer(
        source.names,
        cells,
        declarations,
        reading=reading,
        missing_is_level=schema.missing == "level",
        weights=weights,
    )
    check_totals(columns, cells)
    return Table(schema.fitted(source, columns), tuple(cells), weights)


def match_table(X: TableLike, schema: Schema, owner: str = "the schema") -> Table:
    """Read new rows for a fitted schema."""
    if isinstance(X, Table) and X.schema is schema:
        return X
    source = open_table(X, schema, match=True)
    positions = schema.match(source, owner)
    if schema._matrix:
        return Table(schema, (sparse_rows(source),), is_batch=source.schema is not schema)
    pairs = zip(schema.columns, source.read(positions), strict=True)
    cells = tuple(None if found is None else conform(column, found) for column, found in pairs)
    return Table(schema, cells, is_batch=source.schema is not schema)


def read_table(
    X: TableLike, schema: Schema | None, reading: Reading, blocks: Collection[str] = NO_BLOCKS
) -> Table:
    """Keep what a fitted schema has frozen, and learn only what the reading needs beyond that."""
    schema = schema_of(X, schema)
    if not schema.columns:
        return fit_table(X, schema, reading, blocks=blocks)
    frozen = match_table(X, schema)
    if matrix := schema._matrix:
        if matrix.kind in blocks and matrix.suits(reading, missing_is_level=False):
            return frozen
        if frozen.is_batch:
            require_support(schema, "This metric", NO_BLOCKS)
        return fit_table(frozen, schema, reading, blocks=blocks)
    suits = [column.suits(reading, schema.missing == "level") for column in schema.columns]
    if all(suits):
        return frozen
    fresh = fit_table(frozen, schema, reading)
    if frozen.is_batch and reading != "mixed":
        _require_same_numbers(frozen, fresh.schema)
    columns = tuple((schema if ok else fresh.schema).columns[j] for j, ok in enumerate(suits))
    return replace(fresh, schema=replace(schema, columns=columns), is_batch=frozen.is_batch)


def _require_same_numbers(batch: Table, categories: Schema) -> None:
    """Refuse to take bins or frequencies from a batch, unless it holds the fit's own numbers."""
    for fitted, found, cells in zip(
        batch.schema.columns, categories.columns, batch.cells, strict=True
    ):
        # An item is there or not, whatever its frequency.
        if cells is None or not fitted.is_continuous or found.is_item:
            continue
        (seen,) = scan.profile([as_numbers(cells, fitted.name).values], None)
        expected = fitted.counts[0], fitted.low, fitted.high, fitted.mean
        moments = seen["weight"], seen["low"], seen["high"], seen["mean"]
        if not (fitted.is_empty or np.allclose(moments, expected, 1e-9, 1e-9 * fitted.std)):
            raise ValueError(
                f"This metric needs levels or bins for column {fitted.name!r}, but the fitted "
                "schema holds only its range. Pass a schema that was fitted for categories, such "
                "as NearestNeighbors(metric=...).fit(X).schema_, or declare the column nominal."
            )


def restore(schema: Schema, columns: dict[Hashable, list[Any]]) -> TableLike:
    """Put values of the columns in use in the order and container of the fitted table."""
    n_rows = len(next(iter(columns.values())))
    names: Sequence[Hashable] = schema.names
    if schema.container not in UNNAMED:  # only a position needs holding open
        names = [name for name in names if name in columns]
    ordered = {name: columns.get(name, [None] * n_rows) for name in names}
    orders = {c.name: c.levels for c in schema.columns if c.is_ordered and c.inferred_from}
    if schema.container == "table":
        return table_of(ordered, orders)
    return build_container(schema.container, ordered, orders)


def table_of(columns: dict[Any, Any], orders: dict[Any, tuple[Any, ...]]) -> Table:
    """Make a Table that stands for itself, as no other container ever held it."""
    source = open_container(columns)
    cells = source.read(range(len(columns)))

    def read(j: int) -> Cells:
        column, order = cells[j], orders.get(source.names[j])
        assert column is not None
        if isinstance(column, Numbers) or column.origin != "text":
            return column
        return replace(column, origin="category", order=order)

    return fit_table(RawTable("table", source.n_rows, source.names, read), None, "mixed")
