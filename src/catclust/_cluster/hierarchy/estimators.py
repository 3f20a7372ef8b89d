"""The estimators that build a tree and cut it."""

from abc import abstractmethod

import numpy as np

from catclust._checks import check_choice, check_real
from catclust._cluster.hierarchy import linkage as hierarchy
from catclust._cluster.hierarchy.cutting import cut, tree_coefficient
from catclust._fit.base import warn_of_few_clusters
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._native.trees import METHODS
from catclust._table.cells import as_coded
from catclust._table.schema import Schema
from catclust._table.table import Table
from catclust._typing import Floats, Labels, Mask


class TreeClusterer(DistanceClusterer):
    """A clusterer that cuts a tree at a count or a height, and keeps its rows to predict from."""

    n_clusters: int | None
    distance_threshold: float | None

    @abstractmethod
    def _grow(self, distances: Distances) -> Floats:
        """Give the linkage matrix."""

    def _cluster(self, distances: Distances) -> Labels:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold must be None; to cut at a "
                "height, pass n_clusters=None."
            )
        if self.n_clusters is None:
            threshold = check_real("distance_threshold", self.distance_threshold)
            tree = self._grow(distances)
            k = _count_left(tree[:, 2] < threshold)
        else:
            wanted = distances.check_n_clusters(self.n_clusters)
            tree = self._grow(distances)
            k = min(wanted, self._count_distinct(distances, tree))
            warn_of_few_clusters(k, wanted)
        self.linkage_matrix_, self.leaves_ = tree, distances.rows
        self.coefficient_ = tree_coefficient(tree, distances.weights)
        labels = cut(tree, k)
        kept = np.flatnonzero(~distances.thin_rows(labels))
        if distances.n_cells is not None:  # so that the fullest row wins a tie
            kept = kept[np.argsort(-distances.n_cells[kept], kind="stable")]
        self._model_ = distances.keep(kept, labels[kept])
        return labels

    def _count_distinct(self, distances: Distances, tree: Floats) -> int:
        return _count_left(tree[:, 2] == 0)


def _count_left(allowed: Mask) -> int:
    """Count the clusters that there are before the first merge that is not allowed."""
    return 1 + int(np.count_nonzero(~np.logical_and.accumulate(allowed)))


def _count_unequal_rows(table: Table) -> int:
    codes = [as_coded(cells).codes for cells in table.cells if cells is not None]
    return len(np.unique(np.column_stack(codes), axis=0))


class AgglomerativeClustering(TreeClusterer):
    """Merge the two closest clusters again and again, and cut the tree.

    `predict` gives a row the cluster of the nearest fitted row, the fullest of them on a tie. It
    passes over those with under half the cells of their cluster's average row.

    Parameters
    ----------
    n_clusters : int or None
    linkage : str
        Any method of `linkage`.
    metric : str, optional
        As in `pdist`. By default Gower, or ``"euclidean"`` for ward, centroid and median linkage.
    distance_threshold : float, optional
        With ``n_clusters=None``, merging stops at the first height that is not below it.
    beta : float
        For flexible linkage.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n_leaves - 1, 4)
        The whole tree, as SciPy takes it.
    leaves_ : ndarray of shape (n_leaves,)
        The row of `X` at each leaf. Rows with no observed cell or no weight are not in the tree.
    coefficient_ : float
        The agglomerative coefficient; see `tree_coefficient`.
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> model = cc.AgglomerativeClustering(2).fit([["a", 1], ["a", 3], ["b", 11], ["b", 13]])
    >>> model.labels_.tolist(), model.predict([["b", 9]]).tolist()
    ([0, 0, 1, 1], [1])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: str = "average",
        metric: str | None = None,
        distance_threshold: float | None = None,
        beta: float = -0.25,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.beta = beta
        self.verbose = verbose
        self.schema = schema

    @property
    def _method(self) -> str:
        return check_choice("linkage", self.linkage, METHODS)

    @property
    def _metric(self) -> str:
        return hierarchy.default_metric(self._method) if self.metric is None else super()._metric

    def _grow(self, distances: Distances) -> Floats:
        beta = hierarchy.check_beta(self.beta)
        return hierarchy.agglomerate(
            distances.source, self._method, beta, distances.weights, self.verbose
        )

    def _count_distinct(self, distances: Distances, tree: Floats) -> int:
        # Through rows with gaps, single linkage joins at height 0 rows that are far apart.
        if self._method == "single" and distances.tiles is not None and distances.tiles.has_gaps:
            assert distances.table is not None
            return _count_unequal_rows(distances.table)
        return super()._count_distinct(distances, tree)


class DivisiveClustering(TreeClusterer):
    """Split the widest cluster again and again, as `diana` does, and cut the tree.

    `predict` is that of `AgglomerativeClustering`.

    Parameters
    ----------
    n_clusters : int or None
    metric : str
        As in `pdist`.
    distance_threshold : float, optional
        With ``n_clusters=None``, every cluster's diameter ends up below it.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_, n_clusters_, linkage_matrix_, leaves_, schema_
        As in `AgglomerativeClustering`.
    coefficient_ : float
        The divisive coefficient; see `tree_coefficient`.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.DivisiveClustering(2).fit_predict([["a", 1], ["a", 3], ["b", 11], ["b", 13]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "gower",
        distance_threshold: float | None = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.verbose = verbose
        self.schema = schema

    def _grow(self, distances: Distances) -> Floats:
        return hierarchy.divide(distances.source, distances.weights, self.verbose)
