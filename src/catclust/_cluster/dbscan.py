"""DBSCAN."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_count, check_real, is_auto
from catclust._distance.k_distance import sample_k_distances
from catclust._fit.bridges import without_bridges
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._knee import knee
from catclust._native.density import dbscan
from catclust._numeric import row_weight
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._typing import Labels, TableLike

_QUICKER = "Fit a sample and predict the other rows, or use KPrototypes, which takes linear time."
_CURVE_ROWS = 4096
_LEAST_RISE = 1.1  # a curve that rises less shows no outliers, however it bends
_SLACK = 1 - 1e-12  # ten weights of 0.1 make 1, however their sum rounds


class DBSCAN(DistanceClusterer):
    """Find clusters of any shape as dense regions, and call the rest noise (Ester et al., 1996).

    A core row has at least `min_samples` rows within `eps`, itself included. Core rows within `eps`
    of each other share a cluster. Any other row joins its nearest core row if that is within `eps`,
    and is otherwise labelled -1, and so is a new row. Memory is linear in the rows, whatever `eps`.

    Parameters
    ----------
    eps : float or "auto"
        "auto" takes the knee of the rows' sorted distances to their `min_samples`-th neighbour. It
        also keeps rows with gaps from joining clusters, by labelling them as it does new rows.
    min_samples : int
        With a given `eps` it is a total weight, as in scikit-learn. With "auto" it counts rows, so
        a factor that all the weights share changes nothing.
    metric : str
        As in `pdist`.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in the order of their first core rows.
    n_clusters_ : int
    core_sample_indices_ : ndarray
    eps_ : float
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 2], ["a", 3], ["b", 8], ["b", 9], ["c", 5]]
    >>> model = cc.DBSCAN(0.1, min_samples=2).fit(rows)
    >>> model.labels_.tolist(), model.predict([["b", 10], ["b", 1]]).tolist()
    ([0, 0, 0, 1, 1, -1], [1, -1])
    """

    def __init__(
        self,
        eps: float | Literal["auto"] = "auto",
        *,
        min_samples: int = 5,
        metric: str = "gower",
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.verbose = verbose
        self.schema = schema

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Distances:
        distances = super()._prepare(X, sample_weight)
        return without_bridges(distances) if is_auto("eps", self.eps) else distances

    def _cluster(self, distances: Distances) -> Labels:
        least = check_count("min_samples", self.min_samples)
        by_knee = is_auto("eps", self.eps)
        unit = row_weight(distances.weights) if by_knee else 1
        with progress(self.verbose, type(self).__name__, 1 + by_knee, quicker=_QUICKER) as advance:
            if by_knee:  # every row is at 0 from its first neighbour
                eps = _knee_eps(distances, max(least, 2) * (_SLACK * unit))
                advance()
            else:
                eps = check_real("eps", self.eps)
            labels, is_core = dbscan(distances.source, distances.weights, eps, least * unit)
        self.eps_ = eps
        self.core_sample_indices_ = distances.rows[is_core]
        kept = np.flatnonzero(is_core) if is_core.any() else np.arange(1)  # then all rows are noise
        self._model_ = distances.keep(kept, labels[kept], radius=eps)
        return labels


def _knee_eps(distances: Distances, total: float) -> float:
    """Find where the k-distance curve turns up towards the outliers, or else its top."""
    k_distances, weights = sample_k_distances(
        distances.source, distances.weights, total, _CURVE_ROWS
    )
    # The curve has a point at the end of each run of ties. Its lower half is left out, since it
    # may bend the other way.
    heights, runs = np.unique(k_distances, return_inverse=True)
    shares, firsts = np.unique(np.cumsum(np.bincount(runs, weights)), return_index=True)
    shares, heights = shares / shares[-1], heights[firsts]
    upper = shares > 0.5
    shares, heights = np.append(0.5, shares[upper]), np.append(heights[upper][0], heights[upper])
    turn = knee(shares, heights) if heights[-1] > _LEAST_RISE * heights[0] else None
    return float(heights[-1] if turn is None else heights[np.searchsorted(shares, turn)])
