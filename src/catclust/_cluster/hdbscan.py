"""HDBSCAN."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_choice, check_count, check_flag, is_auto
from catclust._fit.bridges import without_bridges
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._native.density import hdbscan
from catclust._numeric import row_weight
from catclust._report import progress, warn
from catclust._table.schema import Schema
from catclust._typing import Array, Floats, Labels, TableLike

_QUICKER = "Fit a sample and predict the other rows, or use KPrototypes, which takes linear time."
_FEW_ROWS, _MOST_SAMPLES = 5, 20  # bench/test_hdbscan.py holds these to their alternatives
_ROUNDING = 1e-10  # the relative error that is allowed in a distance
_EDGE = np.dtype([("parent", "i4"), ("child", "i4"), ("lambda_val", "f8"), ("child_size", "f8")])


class HDBSCAN(DistanceClusterer):
    """Find dense clusters of any shape and density, and call the rest noise (Campello, 2013).

    It follows DBSCAN's clusters through every `eps` at once, and keeps those that last longest.
    Tied distances are taken together, so the clusters do not depend on the order of the rows. A new
    row takes the label of its nearest fitted row, unless it is as far from that row as the cluster
    is from the next one.

    Parameters
    ----------
    min_cluster_size : int or "auto"
        The fewest rows that make a cluster. Whole-number weights are copies of a row, unless every
        row would then be a cluster by itself. "auto" is the largest of 1% of the rows, half their
        square root, and 5; a factor that all the weights share then changes nothing. It also keeps
        rows with gaps from joining clusters, by labelling them as it does new rows.
    min_samples : int, optional
        A row's core distance reaches this many rows, itself included. More gives smoother clusters
        and more noise, and takes longer. By default it is `min_cluster_size`; with "auto", a
        sixteenth of that, from 5 to 20.
    metric : str
        As in `pdist`.
    cluster_selection_method : {"eom", "leaf"}
        The clusters with the most excess of mass, or the finest ones.
    allow_single_cluster : bool
        Whether the root of the tree may be selected. As in scikit-learn, it then has only the rows
        that are still in it when it splits or dissolves.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in the order of their first rows, and noise is -1.
    n_clusters_, min_cluster_size_ : int
    probabilities_ : ndarray of shape (n_rows,)
        The strength of each row's membership: 1 if it lasts as long as its cluster, and 0 for noise
        or a row that was labelled as a new one.
    condensed_tree_ : record array
        A ``child`` of weight ``child_size`` leaves its ``parent`` at ``lambda_val``, which is 1 /
        distance. Nodes below n_rows are rows, n_rows is the root, and parents precede children.
    cluster_nodes_ : ndarray of shape (n_clusters,)
        The node of that tree for each label.
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 2], ["a", 3], ["b", 7], ["b", 9], ["b", 11], ["c", 30]]
    >>> model = cc.HDBSCAN(3, min_samples=2).fit(rows)
    >>> model.labels_.tolist(), model.predict([["b", 12], ["d", 25]]).tolist()
    ([0, 0, 0, 1, 1, 1, -1], [1, -1])
    """

    def __init__(
        self,
        min_cluster_size: int | Literal["auto"] = "auto",
        min_samples: int | None = None,
        *,
        metric: str = "gower",
        cluster_selection_method: Literal["eom", "leaf"] = "eom",
        allow_single_cluster: bool = False,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.metric = metric
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.verbose = verbose
        self.schema = schema

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Distances:
        distances = super()._prepare(X, sample_weight)
        is_automatic = is_auto("min_cluster_size", self.min_cluster_size)
        return without_bridges(distances) if is_automatic else distances

    def _cluster(self, distances: Distances) -> Labels:
        method = check_choice(
            "cluster_selection_method", self.cluster_selection_method, ["eom", "leaf"]
        )
        allow_root = check_flag("allow_single_cluster", self.allow_single_cluster)
        size, least, copies = self._count(distances)
        with progress(self.verbose, type(self).__name__, quicker=_QUICKER):
            clusters, row_clusters, row_lambdas, labels, strengths, firsts = hdbscan(
                distances.source,
                copies,
                min_cluster_size=size,
                min_samples=least,
                leaves=method == "leaf",
                allow_root=allow_root,
            )
        if labels.max() < 1 and not is_auto("min_cluster_size", self.min_cluster_size):
            _warn_of_bridges(distances, size)
        self.min_cluster_size_ = size
        self.probabilities_ = np.zeros(distances.n_given)
        self.probabilities_[distances.rows] = strengths
        self.condensed_tree_ = _tabulate(clusters, distances, row_clusters, row_lambdas, copies)
        # A selected cluster comes after all its parts, which share its label.
        found, from_root = np.unique(clusters["label"][::-1], return_index=True)
        self.cluster_nodes_ = distances.n_given + from_root[found >= 0]
        radii = _radii(clusters[::-1][from_root[found >= 0]])
        self._model_ = distances.keep(firsts, labels[firsts], cluster_radii=radii)
        return labels

    def _count(self, distances: Distances) -> tuple[int, int, Floats | None]:
        """Give the least cluster size, `min_samples`, and the rows that each row counts as."""
        weights = distances.weights
        copies = None if weights is None else weights / row_weight(weights)
        if is_auto("min_cluster_size", self.min_cluster_size):
            n_rows = distances.source.n_rows if copies is None else round(copies.sum())
            # Rows that repeat by chance grow with the table, and must not pass for a cluster.
            size = max(_FEW_ROWS, math.isqrt(n_rows) // 2, n_rows // 100)
            least = min(max(_FEW_ROWS, size // 16), _MOST_SAMPLES)
        else:
            size = least = check_count("min_cluster_size", self.min_cluster_size, 2)
            if weights is not None and weights.min() < size and not (weights % 1).any():
                copies = weights
        if self.min_samples is not None:
            least = check_count("min_samples", self.min_samples)
        return size, least, copies


def _warn_of_bridges(distances: Distances, min_cluster_size: int) -> None:
    """Name the rows that may be why a table large enough for two clusters never split."""
    cells = distances.n_cells
    if cells is None or len(cells) < 2 * min_cluster_size:
        return
    if n_thin := np.count_nonzero(2 * cells <= cells.max()):
        warn(
            f"HDBSCAN found no separate clusters, and half or more of the cells are missing in "
            f"{n_thin:,} of the rows. Such a row is near to all that agree with its few cells, so "
            "it can join clusters. Fit the complete rows and predict the others, as "
            'min_cluster_size="auto" does.'
        )


def _radii(selected: Array) -> Floats:
    """Give the distance from each cluster at which a new row is still in it."""
    is_root = selected["parent"] < 0
    lambdas = np.where(is_root, selected["death"], selected["birth"])
    radii: Floats = np.where(is_root, 1 + _ROUNDING, 1 - _ROUNDING) / lambdas
    return radii


def _tabulate(
    clusters: Array,
    distances: Distances,
    row_clusters: Labels,
    row_lambdas: Floats,
    copies: Floats | None,
) -> Array:
    """List the edges of the condensed tree: those to clusters, from the top, and then to rows."""
    root, below = distances.n_given, clusters[-2::-1]
    last_node = root + len(below)
    tree = np.empty(len(below) + len(row_clusters), _EDGE).view(np.recarray)
    branches, rows = tree[: len(below)], tree[len(below) :]
    branches["parent"], rows["parent"] = last_node - below["parent"], last_node - row_clusters
    branches["child"], rows["child"] = np.arange(root + 1, last_node + 1), distances.rows
    branches["lambda_val"], rows["lambda_val"] = below["birth"], row_lambdas
    branches["child_size"], rows["child_size"] = below["size"], 1 if copies is None else copies
    return tree
