"""The negative log-likelihood of each cell among the others of its group, by kind of column."""

from typing import Any

import numpy as np

from catclust._analysis.blocks import sums_by_group
from catclust._table.blocks import Block, Sparse
from catclust._typing import Array, Floats, Labels

_TAIL = 8  # Student's degrees of freedom: one skewed column must not drown all the others
_LEAST_VARIANCE = 0.01  # of the column's, so that a constant cluster's neighbours are not infinite


def categorical_loss(levels: Array, groups: Labels) -> Floats:
    """Score levels by their shares."""
    overall = np.bincount(levels)
    prior = (overall[levels] - 0.5) / len(levels)
    _, pairs, counts = np.unique(
        groups * np.int64(len(overall)) + levels, return_inverse=True, return_counts=True
    )
    loss: Floats = -np.log((counts[pairs] - 1 + prior) / np.bincount(groups)[groups])
    return loss


def student_loss(z: Floats, groups: Labels) -> Floats:
    """Score standardised numbers. The table's row adds 0 to a sum and 1 to a sum of squares."""
    n = np.bincount(groups)[groups]
    mean = (np.bincount(groups, z)[groups] - z) / n
    variance = (np.bincount(groups, z * z)[groups] - z * z + 1) / n - mean * mean
    return _student((z - mean) ** 2, np.maximum(variance, _LEAST_VARIANCE))


def circular_loss(angles: Floats, groups: Labels) -> Floats:
    """Open the circle opposite each group's mean direction, and judge it as a line."""
    points = np.exp(1j * angles)
    sums = np.bincount(groups, points.real) + 1j * np.bincount(groups, points.imag)
    arcs = np.angle(points * np.exp(-1j * np.angle(sums))[groups])
    return student_loss(arcs / (float(points.std().round(12)) or 1), groups)


def entry_rows(rows: Any) -> Array:
    """Give the row of each stored cell."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def entry_costs(block: Block, rows: Any, groups: Labels) -> tuple[Floats, Floats]:
    """Give what each stored cell costs, and what each row's absent ones do.

    An item costs its surprise. A number costs its squared difference from the mean of the others.
    """
    owners, sizes = entry_rows(rows), np.bincount(groups)
    sums = sums_by_group(rows, groups, np.ones(len(groups)), len(sizes))
    sums.sum_duplicates()
    own = np.asarray(sums[groups[owners], rows.indices]).ravel() if rows.nnz else np.zeros(0)
    n = sizes[groups[owners]]
    if isinstance(block, Sparse):
        # Leaving a row out moves the mean away from it, by the factor n / (n - 1).
        stretch = (sizes / np.maximum(sizes - 1, 1)) ** 2
        lengths = (sums * sums).sum(axis=1) / np.maximum(sizes, 1) ** 2
        absent = lengths[groups] - np.bincount(owners, (own / n) ** 2, len(groups))
        stored = np.where(n > 1, rows.data - own / n, rows.data - block.means[rows.indices]) ** 2
        alone = sizes[groups] == 1
        absent[alone] = (
            block.means @ block.means
            - np.bincount(owners, block.means[rows.indices] ** 2, len(groups))[alone]
        )
        return stored * stretch[groups[owners]], np.maximum(absent, 0) * stretch[groups]
    prior = (block.counts[rows.indices] - 0.5) / len(groups)
    is_empty = np.diff(rows.indptr) == 0  # having nothing is like having one more kind of item
    others = np.bincount(groups, is_empty)[groups] - 1 + (is_empty.sum() - 0.5) / len(groups)
    return -np.log((own - 1 + prior) / n), -np.log(np.where(is_empty, others / sizes[groups], 1))


def block_loss(block: Block, rows: Any, groups: Labels) -> Floats:
    """Score items by their mean surprise, so that size is no oddity, and numbers as one vector."""
    stored, absent = entry_costs(block, rows, groups)
    costs = np.bincount(entry_rows(rows), stored, len(groups)) + absent
    if not isinstance(block, Sparse):
        means: Floats = costs / np.maximum(np.diff(rows.indptr), 1)
        return means
    total = float(block.variances.sum()) or 1.0
    variance = (np.bincount(groups, costs)[groups] - costs + total) / np.bincount(groups)[groups]
    return _student(costs, np.maximum(variance, _LEAST_VARIANCE * total))


def _student(squares: Floats, variance: Floats) -> Floats:
    return (_TAIL + 1) / 2 * np.log1p(squares / (_TAIL * variance))
