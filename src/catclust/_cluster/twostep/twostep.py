"""TwoStep."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from catclust._checks import check_choice, check_count, check_real, check_seed, draw_seed
from catclust._cluster.twostep.merges import Merges, choose_n_clusters
from catclust._fit import streams
from catclust._fit.base import Clusterer, Training, check_n_clusters, warn_of_few_clusters
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres
from catclust._model.cluster_features import ClusterFeatures, Likelihood
from catclust._model.leaves import Leaves, require_room_for_leaves
from catclust._model.summaries import Summaries
from catclust._report import progress
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Floats, Labels, Mask, Seed, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_LEAVES_PER_CLUSTER = 4  # a rebuilt tree keeps at least half of its leaves
_ROWS_PER_LEAF = 10  # with fewer, the weight of a leaf says little of whether it is noise


class TwoStep(Clusterer):
    """Cluster a mixed table of any length in one pass, and choose the number of clusters.

    This is the method of SPSS (Chiu, Fang, Chen, Wang and Jeris, 2001). Rows are gathered into the
    leaves of a tree of bounded size, the leaves are merged, and each row goes to its nearest
    cluster. The distance is the log-likelihood that a merge loses, with columns independent,
    numbers normal and categories multinomial. A missing cell adds nothing to it.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is chosen from the criterion, and from the jumps in the distances of merges.
    max_clusters : int
        The most clusters that the choice considers.
    criterion : {"bic", "aic"}
    noise : float, optional
        Gives outliers the label -1. Leaves lighter than this share of the mean leaf take no part
        in the merging; 0.25 is a good start. A row is an outlier if uniform noise explains it
        better than its nearest cluster does.
    max_leaves : int
        Bounds the memory. It is raised to four per cluster if it is less.
    random_state : int, NumPy generator or None
        Sets the order in which the rows are read, in a table of over 128. It is 0 by default, so
        that a table always gives the same clusters.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    selection_ : dict of ndarray
        The table behind the choice, with a row for each ``"n_clusters"``: the ``"bic"`` or
        ``"aic"``, its ``"change"`` from one cluster fewer, the ``"change_ratio"`` of that to the
        first change, and the ``"distance_ratio"`` of the next merge to the last.
    cluster_centers_, level_frequencies_, schema_
        As in `KMeans`. The centres are those of the merged leaves.
    n_leaves_ : int

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.make_clusters(5000, 4, n_numeric=2, random_state=0)
    >>> model = cc.TwoStep().fit(X)
    >>> model.n_clusters_, int(model.selection_["distance_ratio"][1:].argmax()) + 2
    (4, 4)
    """

    _blocks = ALL_BLOCKS
    _leaves_: Leaves
    _model_: ClusterFeatures

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        max_clusters: int = 15,
        criterion: Literal["bic", "aic"] = "bic",
        noise: float | None = None,
        max_leaves: int = 512,
        random_state: Seed = 0,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.criterion = criterion
        self.noise = noise
        self.max_leaves = max_leaves
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    @property
    def n_leaves_(self) -> int:
        """The number of leaves in the tree."""
        return len(self._leaves_)

    @property
    def cluster_centers_(self) -> TableLike:
        """The centres, in the fitted table's columns, values and kind of container."""
        return Centres.of_summaries(self._model_.summaries, "modes").decode()

    @property
    def level_frequencies_(self) -> dict[Hashable, dict[Any, Floats]]:
        """``[column][level]`` is that level's share in each cluster."""
        return Centres.of_summaries(self._model_.summaries, "modes").level_frequencies()

    partial_fit = streams.partial_fit

    def _fit(self, training: Training) -> Labels:
        most = self._check_settings()
        k = 1 if self.n_clusters is None else training.check_n_clusters(self.n_clusters)
        rows = Partition.of(Space(training.table.schema, "standard"), training.table)
        self._learn(rows, most)
        labels = self._model_.assigner.assign(rows.tiles)
        if self._drop_unused(_flag_used(labels, self.n_clusters_), k):
            return self._model_.assigner.assign(rows.tiles)
        return labels

    def _fit_partitions(self, partitions: "Partitions") -> None:
        most = self._check_settings()
        rows = partitions.pack(Space(partitions.schema, "standard"))
        k = check_n_clusters(self.n_clusters or 1, len(rows))
        self._learn(rows, most)
        self._drop_unused(rows.reduce(_find_used, self._model_), k)

    def _absorb(self, training: Training) -> Labels:
        rows = Partition.of(Space(training.table.schema, "standard"), training.table)
        self._learn(rows, self._check_settings(), self._leaves_)
        return self._model_.assigner.assign(rows.tiles)

    def _learn(self, rows: Rows, most: int, past: Leaves | None = None) -> None:
        """Give the rows a tree of their own: an old one's threshold would swallow new groups."""
        with progress(self.verbose, type(self).__name__, 2) as advance:
            require_room_for_leaves(rows.space, min(most, len(rows)))
            seed = draw_seed(check_seed(self.random_state))
            leaves = rows.reduce(_grow, rows.weight / len(rows), most, seed).leaves
            advance()
            self._finish(leaves if past is None else past.absorb(leaves, most))

    def _drop_unused(self, used: Mask, n_wanted: int) -> bool:
        """Drop any cluster that lost all the rows of its leaves to others, and tell if one did."""
        has_unused = bool(used.any() and not used.all())
        if has_unused:
            self._model_ = replace(self._model_, summaries=self._model_.summaries.take(used))
        warn_of_few_clusters(self.n_clusters_, n_wanted)
        return has_unused

    def _check_settings(self) -> int:
        """Give the most leaves that a tree may have."""
        check_choice("criterion", self.criterion, ("bic", "aic"))
        if self.noise is not None:
            check_real("noise", self.noise, 0, 1)
        check_count("max_clusters", self.max_clusters)
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        return max(check_count("max_leaves", self.max_leaves), self._fewest_leaves)

    @property
    def _fewest_leaves(self) -> int:
        return _LEAVES_PER_CLUSTER * (self.n_clusters or self.max_clusters)

    def _finish(self, leaves: Leaves) -> None:
        """Set the fitted attributes, but for the schema and the labels, from the leaves alone."""
        likelihood = Likelihood.of(leaves)
        merges = Merges(likelihood, self._without_noise(leaves))
        self.selection_ = merges.table(self.criterion.lower(), self.max_clusters)
        k = min(self.n_clusters or choose_n_clusters(self.selection_), merges.n_distinct)
        self._leaves_ = leaves
        self._model_ = ClusterFeatures(likelihood, merges.clusters(k), self.noise is not None)

    def _without_noise(self, leaves: Leaves) -> Summaries:
        if self.noise is None:
            return leaves.summaries
        coarse = leaves.condensed(max(leaves.n_rows // _ROWS_PER_LEAF, self._fewest_leaves))
        weights = coarse.summaries.weights
        n_needed = min(self.n_clusters or 1, len(weights))
        least = min(self.noise * weights.mean(), np.sort(weights)[-n_needed])
        return coarse.summaries.take(weights >= least)


@dataclass(frozen=True)
class _Tree:
    """The leaves of one partition or of several. They add, and stay as few."""

    leaves: Leaves
    most: int

    def __add__(self, other: "_Tree") -> "_Tree":
        return _Tree(self.leaves.absorb(other.leaves, self.most), self.most)


def _grow(part: Partition, row_weight: float, most: int, seed: int) -> _Tree:
    leaves = Leaves.grow(part.space, part.tiles, row_weight, most, seed)
    return _Tree(replace(leaves, n_copies=part.weight / part.row_weight), most)


def _flag_used(labels: Labels, n_clusters: int) -> Mask:
    used = np.zeros(n_clusters + 1, bool)  # the last is for -1
    used[labels] = True
    return used[:-1]


def _find_used(part: Partition, clusters: ClusterFeatures) -> Mask:
    return _flag_used(clusters.assigner.assign(part.tiles), clusters.n_clusters)
