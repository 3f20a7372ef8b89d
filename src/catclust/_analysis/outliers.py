"""Rows that are unlikely in their own cluster."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from catclust._analysis.blocks import rows_of_block
from catclust._analysis.grouping import Grouping
from catclust._analysis.losses import (
    block_loss,
    categorical_loss,
    circular_loss,
    entry_costs,
    entry_rows,
    student_loss,
)
from catclust._analysis.wording import format_column, format_level
from catclust._checks import check_count
from catclust._numeric import ratio
from catclust._table.blocks import Block, Set
from catclust._table.cells import as_coded
from catclust._table.column import Column
from catclust._table.schema import Schema
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, Labels, Mask, TableLike

# Gives the negative log-likelihood of each value, among the others of its group.
_Loss = Callable[[Labels], Floats]

_SHOWN_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Tabular):
    """The result of `outliers`. It prints the highest rows; ``to_frame`` gives all, in order.

    Attributes
    ----------
    scores : ndarray of shape (n_rows,)
        About 0 for a typical row. Each unit is a factor of e less likely than that.
    columns : ndarray of shape (n_rows, n_reasons)
        The names of the columns that add most to each score; None where no more add anything.
    contributions : ndarray of shape (n_rows, n_reasons)
        What they add.
    reasons : tuple of str
        The columns of the ten highest rows in words, with the schema's titles and labels.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.outliers([["a"], ["a"], ["b"], ["a"]]).top(1)
    array([2])
    """

    scores: Floats
    columns: Array
    contributions: Floats
    reasons: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.scores)

    def top(self, n: int = _SHOWN_ROWS) -> Array:
        """Give the positions of the `n` rows with the highest scores, the highest first."""
        return np.argsort(-self.scores, kind="stable")[:n]

    def _columns(self) -> dict[Hashable, list[Any]]:
        reasons = ((f"column_{i}", names.tolist()) for i, names in enumerate(self.columns.T, 1))
        return dict([("score", self.scores.tolist()), *reasons])

    def _shown(self) -> dict[Hashable, list[Any]]:
        rows = self.top()
        blamed = [", ".join(str(n) for n in names if n is not None) for names in self.columns[rows]]
        return {
            "row": rows.tolist(),
            "score": self.scores[rows].round(1).tolist(),
            "because of": list(self.reasons) or blamed,
        }


def outliers(
    X: TableLike, labels: Any = None, *, n_reasons: int = 3, schema: Schema | None = None
) -> Outliers:
    """Score how unlikely each row is in its cluster, and name the columns responsible.

    A cell scores its negative log-likelihood among the other rows of the cluster, less the mean of
    that over the cluster. A row's score is the weighted sum over its observed cells. Each cluster
    also counts one row like the whole table, so a row cannot hide in a cluster of its own.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,), or a fitted clusterer, optional
        Without them, and for the label -1, rows are judged against the whole table.
    n_reasons : int
        How many columns to name per row.
    schema : Schema, optional

    Returns
    -------
    Outliers
        With ``scores``, ``columns``, ``top(n)`` and ``to_frame()``.

    Examples
    --------
    >>> import catclust as cc
    >>> people = {"plan": ["basic"] * 5 + ["pro"] * 5, "age": [21, 22, 62, 24, 20, *range(60, 65)]}
    >>> found = cc.outliers(people, [0] * 5 + [1] * 5)
    >>> int(found.top(1)[0]), found.columns[2, 0]
    (2, 'age')
    """
    grouping = Grouping.of(X, labels, schema)
    n_rows, space = len(grouping.table), grouping.space
    matrix = space.schema._matrix
    named = range(matrix.width) if matrix else [column.name for column in space.columns]
    shape = n_rows, min(check_count("n_reasons", n_reasons), len(named))
    scores, contributions, blamed = np.zeros(n_rows), np.zeros(shape), np.full(shape, -1)
    for index, column in enumerate(space.columns):
        if column.is_empty:
            continue
        seen, loss_of = _losses(grouping, column)
        excess = np.zeros(n_rows)
        excess[seen] = column.weight * _excess(loss_of, grouping.codes[seen])
        scores += excess
        if not matrix:
            _keep_largest(contributions, blamed, excess, index)
    if matrix:
        blamed, shares = _blame_entries(grouping, matrix, shape[1])
        contributions = shares * np.maximum(scores, 0)[:, None]
        blamed[contributions == 0] = -1
    found = Outliers(scores, np.fromiter([*named, None], object)[blamed], contributions)
    return replace(found, reasons=_reasons(grouping, found))


def _losses(grouping: Grouping, column: Column) -> tuple[Mask, _Loss]:
    """Flag a column's observed cells, and say how to score them."""
    if isinstance(column, Block):
        rows, seen = rows_of_block(grouping.table, column)
        return seen, partial(block_loss, column, rows[np.flatnonzero(seen)])
    loss: Callable[[Floats, Labels], Floats]
    if math.isfinite(column.cycle) and column.is_continuous:
        values, loss = grouping.angles(column), circular_loss
    elif column.is_continuous:
        values, loss = (grouping.numbers(column) - column.mean) / (column.std or 1), student_loss
    else:
        cells = grouping.table.cells[grouping.table.schema.names.index(column.name)]
        assert cells is not None
        coded = as_coded(cells)
        codes = np.array(column.codes(coded.values))[coded.codes]
        return codes > 0, partial(categorical_loss, codes[codes > 0])
    return ~np.isnan(values), partial(loss, values[~np.isnan(values)])


def _reasons(grouping: Grouping, found: Outliers) -> tuple[str, ...]:
    """Put the columns of the highest rows in words; a set names its least likely item."""
    schema, top = grouping.table.schema, found.top()
    items = {
        block.name: _blame_entries(grouping, block, 1)[0][:, 0]
        for block in grouping.space.blocks
        if isinstance(block, Set)
    }

    def tell(name: Hashable, row: int) -> str:
        heading = format_column(name if schema._matrix else str(name), grouping.title(name))
        if name in items and items[name][row] >= 0:
            item = schema[name].levels[items[name][row]]
            return f"{heading} ({format_level(item, grouping.label(name, item))})"
        if name not in schema.value_labels or schema._matrix:
            return heading
        cells = grouping.table.cells[schema.names.index(name)]
        assert cells is not None
        (value,) = cells.take(np.array([row])).to_list()
        label = grouping.label(name, value)
        return heading if label is None else f"{heading} ({format_level(value, label)})"

    return tuple(
        ", ".join(tell(name, row) for name in found.columns[row] if name is not None) for row in top
    )


def _blame_entries(grouping: Grouping, block: Block, most: int) -> tuple[Array, Floats]:
    """Give each row's costliest stored items or columns, or -1, and their shares of its costs."""
    rows, seen = rows_of_block(grouping.table, block)
    owners = entry_rows(rows)
    groups, counted = grouping.codes + 1, np.flatnonzero(seen)
    own, plain = (
        entry_costs(block, rows[counted], labels[counted])[0] for labels in (groups, groups * 0)
    )
    costs = np.maximum(np.where(groups[owners] > 0, own, plain), 0)
    order = np.lexsort((-costs, owners))
    ranks = np.arange(rows.nnz) - rows.indptr[owners]
    kept = ranks < most
    blamed, shares = np.full((len(seen), most), -1), np.zeros((len(seen), most))
    where = owners[kept], ranks[kept]
    blamed[where] = rows.indices[order[kept]]
    shares[where] = ratio(costs[order[kept]], np.bincount(owners, costs)[owners[kept]])
    return blamed, shares


def _excess(loss_of: _Loss, codes: Labels) -> Floats:
    """Give each cell's loss above what is usual. A small cluster leans on the table's usual."""
    plain = loss_of(np.zeros_like(codes))
    own = np.where(codes < 0, plain, loss_of(codes + 1))
    others = np.bincount(codes + 1, own)[codes + 1] - own, np.bincount(codes + 1)[codes + 1] - 1
    excess: Floats = own - np.where(
        codes < 0, plain.mean(), (others[0] + plain.mean()) / (others[1] + 1)
    )
    return excess


def _keep_largest(largest: Floats, blamed: Array, values: Floats, index: int) -> None:
    """Insert each row's value into its descending list, and note the column that it came from."""
    sources = np.full(len(values), index)
    for rank in range(largest.shape[1]):
        higher = values > np.maximum(largest[:, rank], 1e-9)
        values, largest[:, rank] = np.where(
            higher, (largest[:, rank], values), (values, largest[:, rank])
        )
        sources, blamed[:, rank] = np.where(
            higher, (blamed[:, rank], sources), (sources, blamed[:, rank])
        )
