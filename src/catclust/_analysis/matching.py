"""Carrying cluster numbers over to a refit, by the assignment that keeps most rows in place."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from catclust._checks import check_weights
from catclust._machine import require_memory
from catclust._table.labels import code_labels
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, TableLike


@dataclass(frozen=True, eq=False, repr=False)
class Matching(Tabular):
    """The result of `match_labels`. It prints who moved: a row for each old cluster.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The new clusters under the old numbers. ``numpy.asarray`` gives the same.
    mapping_ : dict
        What each new label becomes.
    counts : ndarray of shape (len(old_clusters), len(new_clusters))
        The rows, or their weight, that went from each old cluster to each renumbered one.
    old_clusters, new_clusters : tuple
    moved : float
        The share of the rows whose label changed.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.match_labels([0, 0, 1, 1], [1, 1, 0, 1]).moved
    0.25
    """

    labels_: Array
    mapping_: dict[Hashable, Hashable]
    counts: Floats
    old_clusters: tuple[Hashable, ...]
    new_clusters: tuple[Hashable, ...]
    moved: float
    refit: Any

    def predict(self, X: TableLike, **arguments: Any) -> Array:
        """Label rows by the new result, under the old numbers. `arguments` go to its `predict`."""
        if not hasattr(self.refit, "predict"):
            raise TypeError("Only labels were matched, which cannot predict. Use mapping_.")
        found, codes = np.unique(self.refit.predict(X, **arguments), return_inverse=True)
        return _vector([self.mapping_.get(label, label) for label in found.tolist()])[codes]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.labels_, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.labels_)

    def _columns(self) -> dict[Hashable, list[Any]]:
        moves = zip(self.new_clusters, self.counts.T.tolist(), strict=True)
        return {"from": list(self.old_clusters), **{f"to {new}": counts for new, counts in moves}}

    def _shown(self) -> dict[Hashable, list[Any]]:
        digits = 0 if self.counts.sum() >= 100 or not (self.counts % 1).any() else 3
        return {
            name: cells if name == "from" else [f"{x:,.{digits}f}" for x in cells]
            for name, cells in self._columns().items()
        }

    def _remark(self) -> str:
        lines = [f"{self.moved:.1%} of the rows moved."]
        old, new = self.old_clusters, self.new_clusters
        for word, these, others in ("New", new, old), ("Gone", old, new):
            if only := [str(label) for label in these if label not in others and label != -1]:
                lines.append(f"{word}: {', '.join(only)}.")
        return " ".join(lines)


def _vector(labels: list[Any]) -> Array:
    return np.array(labels, np.int64 if set(map(type, labels)) <= {int} else object)


def _labels_of(given: Any, X: TableLike | None) -> Any:
    if X is not None and hasattr(type(given), "predict"):
        return given.predict(X)
    return (
        given.labels_ if hasattr(type(given), "predict") or hasattr(type(given), "fit") else given
    )


def match_labels(
    old: Any, new: Any, X: TableLike | None = None, *, sample_weight: ArrayLike | None = None
) -> Matching:
    """Give the clusters of a refit the numbers that they had before, and count who moved.

    Clusters are paired one to one, so that as many rows as possible keep their label. A new cluster
    with no partner gets a number that was never in use, and -1 stays -1.

    Parameters
    ----------
    old, new : labels, fitted clusterers or results of `segment`
        Of the same rows in the same order, unless there is an `X`.
    X : data frame, 2-D array, list of rows or Table, optional
        Rows for both results to predict, if they were fitted on different ones.
    sample_weight : array-like of shape (n_rows,), optional

    Returns
    -------
    Matching

    Examples
    --------
    >>> import catclust as cc
    >>> cc.match_labels([0, 0, 1, 1, 1], [2, 2, 0, 0, 1]).labels_.tolist()
    [0, 0, 1, 1, 2]
    """
    before, olds = code_labels(_labels_of(old, X), "old")
    after, news = code_labels(_labels_of(new, X), "new")
    if len(before) != len(after):
        raise ValueError(
            f"old has {len(before):,} labels and new has {len(after):,}, but they must be of the "
            "same rows. Pass two results, and an X for both to predict."
        )
    shape, weights = (len(olds), len(news)), check_weights(sample_weight, len(before))
    what = f"A table of {len(olds):,} by {len(news):,} clusters"
    require_memory(32 * len(olds) * len(news), what, "Are these cluster labels?")
    cells = np.ravel_multi_index((before, after), shape)
    counts = np.bincount(cells, weights, len(olds) * len(news)).reshape(shape).astype(float)
    overlaps = counts * np.outer([x != -1 for x in olds], [x != -1 for x in news])
    pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    mapping = {news[j]: olds[i] for i, j in pairs if overlaps[i, j] > 0}
    numbers = [int(x) for x in olds if isinstance(x, int | float)]
    unused = count(max([getattr(old, "n_clusters_", 0) - 1, *numbers]) + 1)
    for label in dict.fromkeys([*news, *range(getattr(new, "n_clusters_", 0))]):  # X may lack some
        if label not in mapping:
            mapping[label] = -1 if label == -1 else next(unused)
    renamed = [mapping[label] for label in news]
    ranks, clusters = code_labels(renamed, "new")
    stays = np.array([[a == b for b in renamed] for a in olds])
    return Matching(
        _vector(renamed)[after],
        mapping,
        counts[:, np.argsort(ranks)],
        tuple(olds),
        tuple(clusters),
        float(counts[~stays].sum() / counts.sum()),
        new,
    )
