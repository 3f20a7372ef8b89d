"""Rows that are unlikely in their own cluster."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._analysis.grouping import Grouping
from catclust._analysis.tabular import Tabular
from catclust._analysis.wording import format_column, format_level
from catclust._checks import check_count
from catclust._table.cells import as_coded
from catclust._table.schema import Schema
from catclust._typing import Array, Floats, Labels, TableLike

# Gives the negative log-likelihood of each value, among the others of its group.
_Loss = Callable[[Array, Labels], Floats]

_SHOWN_ROWS = 10
_TAIL = 8  # Student's degrees of freedom: one skewed column must not drown all the others
_LEAST_VARIANCE = 0.01  # of the column's, so that a constant cluster's neighbours are not infinite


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
    shape = n_rows, min(check_count("n_reasons", n_reasons), len(space.columns))
    scores, contributions, blamed = np.zeros(n_rows), np.zeros(shape), np.full(shape, -1)
    for index, (j, column) in enumerate(zip(space.positions, space.columns, strict=True)):
        cells = grouping.table.cells[j]
        if cells is None or column.is_empty:
            continue
        loss_of: _Loss
        if column.is_continuous:
            numbers = grouping.numbers(column)
            if math.isfinite(column.cycle):
                values, loss_of = grouping.angles(column), _circular_loss
            else:
                values, loss_of = (numbers - column.mean) / (column.std or 1), _student_loss
            seen = ~np.isnan(values)
        else:
            coded = as_coded(cells)
            values = np.array(column.codes(coded.values))[coded.codes]
            seen, loss_of = values > 0, _categorical_loss
        excess = np.zeros(n_rows)
        excess[seen] = column.weight * _excess(loss_of, values[seen], grouping.codes[seen])
        scores += excess
        _keep_largest(contributions, blamed, excess, index)
    names = np.fromiter([*(column.name for column in space.columns), None], object)
    found = Outliers(scores, names[blamed], contributions)
    reasons = [
        ", ".join(_tell(grouping, name, row) for name in found.columns[row] if name is not None)
        for row in found.top()
    ]
    return replace(found, reasons=tuple(reasons))


def _tell(grouping: Grouping, name: Hashable, row: int) -> str:
    """Name a column, and the row's value if that has a label."""
    schema = grouping.table.schema
    heading = format_column(str(name), grouping.title(name))
    if name not in schema.value_labels or name not in schema.names:
        return heading
    cells = grouping.table.cells[schema.names.index(name)]
    assert cells is not None
    (value,) = cells.take(np.array([row])).to_list()
    label = grouping.label(name, value)
    return heading if label is None else f"{heading} ({format_level(value, label)})"


def _excess(loss_of: _Loss, values: Array, codes: Labels) -> Floats:
    """Give each cell's loss above what is usual. A small cluster leans on the table's usual."""
    plain = loss_of(values, np.zeros_like(codes))
    own = np.where(codes < 0, plain, loss_of(values, codes + 1))
    others = np.bincount(codes + 1, own)[codes + 1] - own, np.bincount(codes + 1)[codes + 1] - 1
    excess: Floats = own - np.where(
        codes < 0, plain.mean(), (others[0] + plain.mean()) / (others[1] + 1)
    )
    return excess


def _categorical_loss(levels: Array, groups: Labels) -> Floats:
    overall = np.bincount(levels)
    prior = (overall[levels] - 0.5) / len(levels)
    _, pairs, counts = np.unique(
        groups * np.int64(len(overall)) + levels, return_inverse=True, return_counts=True
    )
    loss: Floats = -np.log((counts[pairs] - 1 + prior) / np.bincount(groups)[groups])
    return loss


def _student_loss(z: Floats, groups: Labels) -> Floats:
    """`z` is standardised, so the table's row adds 0 to a sum and 1 to a sum of squares."""
    n = np.bincount(groups)[groups]
    mean = (np.bincount(groups, z)[groups] - z) / n
    variance = (np.bincount(groups, z * z)[groups] - z * z + 1) / n - mean * mean
    loss: Floats = (
        (_TAIL + 1)
        / 2
        * np.log1p((z - mean) ** 2 / (_TAIL * np.maximum(variance, _LEAST_VARIANCE)))
    )
    return loss


def _circular_loss(angles: Floats, groups: Labels) -> Floats:
    """Open the circle opposite each group's mean direction, and judge it as a line."""
    points = np.exp(1j * angles)
    sums = np.bincount(groups, points.real) + 1j * np.bincount(groups, points.imag)
    arcs = np.angle(points * np.exp(-1j * np.angle(sums))[groups])
    return _student_loss(arcs / (float(points.std().round(12)) or 1), groups)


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
