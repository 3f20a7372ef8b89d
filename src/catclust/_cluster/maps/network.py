"""What networks of units share: their starts, the order of their rows, and their results."""

import math
from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catclust._checks import check_count, draw_seed, is_auto
from catclust._fit.centres import CentreClusterer
from catclust._model.centres import Centres
from catclust._native import centres
from catclust._native import maps as native
from catclust._native.table import Tiles
from catclust._sampling import systematic_sample
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.errors import NothingObservedError
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Array, Floats, Labels, TableLike

_SHORTEST_CYCLE = 2**14  # visits before their order repeats


class MapClusterer(CentreClusterer):
    """A network whose units are grouped into clusters, perhaps one each.

    A unit that won no row has no cluster, so the model holds only the others. A row's cluster is
    that of the nearest of them.
    """

    _blocks = ALL_BLOCKS
    _units_: Centres
    _model_: Centres
    inertia_: float
    hits_: Floats

    @property
    @abstractmethod
    def edges_(self) -> Labels:
        """The pairs of adjacent units, each once, with the lower number first."""

    def _name_clusters(self, groups: Array, winners: Labels) -> Labels:
        """Make a cluster of each group of units that has hits, and label the winners."""
        is_hit = self.hits_.ravel() > 0
        clusters = np.unique(groups[is_hit], return_inverse=True)[1].astype(np.int32)
        self._model_ = replace(self._units_.take(is_hit), clusters=clusters)
        labels: Labels = self.unit_labels_.ravel()[winners]
        return labels

    @property
    def unit_labels_(self) -> Labels:
        """Each unit's cluster, or -1 if it won no row."""
        labels = np.full(self.hits_.shape, -1, np.int32)
        assert self._model_.clusters is not None
        labels[self.hits_ > 0] = self._model_.clusters
        return labels

    @property
    def prototypes_(self) -> TableLike:
        """Every unit, in the fitted table's columns, values and kind of container."""
        return self._units_.decode()

    @property
    def unit_frequencies_(self) -> dict[Hashable, dict[Any, Floats]]:
        """``[column][level]`` is that level's share in each unit."""
        return self._units_.level_frequencies()

    @property
    def u_matrix_(self) -> Floats:
        """Each unit's mean distance to the adjacent ones."""
        points, edges = self._units_.points(), self.edges_
        lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
        totals = np.bincount(edges.ravel(), lengths.repeat(2), len(points))
        degrees = np.bincount(edges.ravel(), minlength=len(points))
        means: Floats = totals / np.maximum(degrees, 1)
        return means.reshape(self.hits_.shape)

    @property
    def _cluster_centres(self) -> Centres:
        hits, clusters = self.hits_[self.hits_ > 0], self.unit_labels_[self.hits_ > 0]
        shares = hits / np.bincount(clusters, hits)[clusters]
        means = csr_array((shares, (clusters, np.arange(len(hits))))) @ self._model_.values
        return Centres(self._model_.space, "means", means)

    def winners(self, X: TableLike) -> Labels:
        """Give each row's nearest unit, as a position in ``prototypes_``; -1 for an empty row."""
        return self._units_.assigner.assign(self._units_.space.pack(X, type(self).__name__))

    def quantization_error(self, X: TableLike) -> float:
        """Give the mean distance of the non-empty rows from their nearest units."""
        winners, costs = self._units_.nearest(self._units_.space.pack(X, type(self).__name__))
        return _mean_of_observed(np.sqrt(costs), winners)

    def topographic_error(self, X: TableLike) -> float:
        """Give the share of the non-empty rows whose two nearest units are not adjacent."""
        tiles, assigner = self._units_.space.pack(X, type(self).__name__), self._units_.assigner
        first = assigner.assign(tiles)
        second = native.runners_up(assigner, tiles, first)
        n_units, (low, high) = np.int64(len(self._units_)), self.edges_.T
        pairs = np.minimum(first, second) * n_units + np.maximum(first, second)
        return _mean_of_observed((second >= 0) & ~np.isin(pairs, low * n_units + high), first)


def _mean_of_observed(values: Array, winners: Labels) -> float:
    if (winners < 0).all():
        raise NothingObservedError
    return float(np.mean(values[winners >= 0]))


def random_rows(space: Space, tiles: Tiles, count: int, rng: np.random.Generator) -> Centres:
    """Put a prototype on each of `count` rows, drawn by weight."""
    centroid = space.centroid
    values = np.empty((count, len(centroid)))
    centres.start(tiles, "means", values, centroid, "random", draw_seed(rng))
    return Centres(space, "means", values)


def count_epochs(n_epochs: int | str, automatic: float) -> int:
    """Check a user's argument; "auto" is the given number, rounded up."""
    if is_auto("n_epochs", n_epochs):
        return max(1, math.ceil(automatic))
    return check_count("n_epochs", n_epochs)


def plan_visits(table: Table, n_epochs: int, rng: np.random.Generator) -> tuple[Array, int]:
    """Give a shuffled list of rows to cycle through, and the number of steps."""
    n_rows = len(table)
    count = n_rows * min(n_epochs, math.ceil(_SHORTEST_CYCLE / n_rows))
    rows = systematic_sample(n_rows, table.weights, count)
    rng.shuffle(rows)
    return rows, n_rows * n_epochs
