"""Agreement of clusters with known classes. Every measure is a view of the contingency table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from catclust._checks import check_lengths
from catclust._machine import require_memory
from catclust._table.labels import code_labels
from catclust._table.text import format_rows
from catclust._typing import Array, Mask


@dataclass(frozen=True, eq=False, repr=False)
class Contingency:
    """The rows of each class in each cluster, as made by `contingency_table`.

    Only cells that hold rows are stored, until `counts` or ``numpy.asarray`` asks for all.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.contingency_table(["a", "b", "b"], [0, 0, 1]).counts.tolist()
    [[1, 1], [0, 1]]
    """

    clusters: list[Any]
    classes: list[Any]
    cell_clusters: Array
    cell_classes: Array
    cell_counts: Array

    @cached_property
    def counts(self) -> Array:
        """Clusters x classes."""
        shape = len(self.clusters), len(self.classes)
        require_memory(
            8 * shape[0] * shape[1],
            f"A table of {shape[0]:,} clusters by {shape[1]:,} classes",
            "accuracy, pure_clusters and bcubed do not need it.",
        )
        counts = np.zeros(shape, np.int64)
        counts[self.cell_clusters, self.cell_classes] = self.cell_counts
        return counts

    @property
    def is_cluster(self) -> Mask:
        """False for the label -1."""
        return np.array([label != -1 for label in self.clusters])

    @property
    def cluster_sizes(self) -> Array:
        """The rows of each cluster."""
        return np.bincount(self.cell_clusters, self.cell_counts).astype(np.int64)

    @property
    def class_sizes(self) -> Array:
        """The rows of each class."""
        return np.bincount(self.cell_classes, self.cell_counts).astype(np.int64)

    @property
    def majorities(self) -> Array:
        """The rows of each cluster's commonest class."""
        largest = np.zeros(len(self.clusters), np.int64)
        np.maximum.at(largest, self.cell_clusters, self.cell_counts)
        return largest

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.counts, dtype, copy=copy)

    def __repr__(self) -> str:
        rows = zip(self.clusters, self.counts.tolist(), strict=True)
        return format_rows(["cluster", *self.classes], [[label, *row] for label, row in rows])


class BCubed(NamedTuple):
    """The result of `bcubed`.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.bcubed(["a", "b"], [0, 0]).precision
    0.5
    """

    precision: float
    recall: float
    f_score: float


def contingency_table(y: Any, labels: Any) -> Contingency:
    """Count the rows of each class in each cluster.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The known classes.
    labels : array-like of shape (n_rows,)
        The clusters. The label -1 gets a line like any other.

    Returns
    -------
    Contingency
        It prints as a table. `counts` is clusters x classes, in the sorted order of its `clusters`
        and `classes`.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.contingency_table(["a", "a", "b", "b"], [0, 0, 0, 1])
    cluster  a  b
    0        2  1
    1        0  1
    """
    (classes, names), (clusters, ids) = code_labels(y, "y"), code_labels(labels, "labels")
    check_lengths(y=len(classes), labels=len(clusters))
    cells, counts = np.unique(clusters * np.int64(len(names)) + classes, return_counts=True)
    return Contingency(ids, names, cells // len(names), cells % len(names), counts)


def accuracy(y: Any, labels: Any) -> float:
    """Give the share of rows that have the majority class of their cluster.

    Also called purity. It rises with the number of clusters, so compare it at equal numbers.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The known classes.
    labels : array-like of shape (n_rows,)
        The clusters. A row labelled -1 is in none, and counts as wrong.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.accuracy(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.75
    """
    table = contingency_table(y, labels)
    return float(table.majorities[table.is_cluster].sum() / len(y))


def pure_clusters(y: Any, labels: Any) -> int:
    """Count the clusters that hold one class only.

    Parameters
    ----------
    y, labels : array-like of shape (n_rows,)
        As in `accuracy`.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.pure_clusters(["a", "a", "b", "b"], [0, 0, 0, 1])
    1
    """
    table = contingency_table(y, labels)
    return int(np.count_nonzero((table.majorities == table.cluster_sizes) & table.is_cluster))


def bcubed(y: Any, labels: Any) -> BCubed:
    """Give the BCubed precision, recall and F-score (Bagga and Baldwin, 1998).

    A row's precision is the share of its cluster that has its class, and its recall is the share of
    its class that is in its cluster. Each is averaged over the rows, and F is their harmonic mean.

    Parameters
    ----------
    y, labels : array-like of shape (n_rows,)
        The known classes, and the clusters. A row labelled -1 counts as a cluster by itself.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.bcubed(["a", "a", "b", "b"], [1, 1, 1, 2])
    BCubed(precision=0.666..., recall=0.75, f_score=0.705...)
    """
    table = contingency_table(y, labels)
    counts, together = table.cell_counts, table.is_cluster[table.cell_clusters]
    agreeing = np.where(together, counts, 1)
    cluster_sizes = np.where(together, table.cluster_sizes[table.cell_clusters], 1)
    precision = float(np.average(agreeing / cluster_sizes, weights=counts))
    recall = float(np.average(agreeing / table.class_sizes[table.cell_classes], weights=counts))
    return BCubed(precision, recall, 2 * precision * recall / (precision + recall))
