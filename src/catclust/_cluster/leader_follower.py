"""Leader-follower clustering (after Hartigan, 1975)."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.ndimage import minimum_filter1d

from catclust._checks import check_real, is_auto
from catclust._cluster.maps.grouping import tightening
from catclust._fit import streams
from catclust._fit.base import Training
from catclust._fit.centres import CentreClusterer
from catclust._model.centres import Centres, require_memory_for_centres
from catclust._native import maps as native
from catclust._native.table import Tiles
from catclust._numeric import row_weight, total_cost
from catclust._report import progress
from catclust._sampling import rows_at
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Floats, Labels

_CAPACITY = 120  # the centres that a pass first has room for, and the most that a trial may make
_HEAD, _SAMPLE = 512, 2048  # rows
_LADDER = np.geomspace(2, 0.05, 64)  # in root mean square distances from the overall mean


class LeaderFollower(CentreClusterer):
    """Cluster in one pass: a row joins the nearest centre if that is close, or else starts one.

    Distances are those of `KMeans` on standardised numbers, so rows that differ in one category
    are 1.41 apart. The result depends on the order of the rows. After the pass each row is labelled
    by its nearest centre, and `fit` drops any centre that is then left with no row.

    Parameters
    ----------
    threshold : float or "auto"
        The furthest that a row may be from the centre that it joins. ``"auto"`` tries a range of
        them on a sample of the rows, and takes the one that shrinks the rows' root mean square
        distance from their centres by the largest factor per added cluster.
    learning_rate : float from 0 to 1, optional
        The share of the way that a row moves its centre; 0 gives Hartigan's leader method. By
        default a centre follows the running mean of its rows. A missing cell moves nothing.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_, cluster_centers_, level_frequencies_, inertia_, schema_
        As in `KMeans`.
    threshold_ : float
    n_clusters_ : int

    Examples
    --------
    >>> import catclust as cc
    >>> model = cc.LeaderFollower().fit([["a", 1], ["a", 3], ["b", 11], ["b", 13]])
    >>> model.cluster_centers_
    [['a', 2.0], ['b', 12.0]]
    >>> model.partial_fit([["c", 50], ["a", 2]]).labels_.tolist()
    [2, 0]
    """

    _blocks = ALL_BLOCKS
    _model_: Centres
    _weights_: Floats  # of the rows that each centre has taken

    def __init__(
        self,
        threshold: float | Literal["auto"] = "auto",
        *,
        learning_rate: float | None = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.threshold = threshold
        self.learning_rate = learning_rate
        self.verbose = verbose
        self.schema = schema

    partial_fit = streams.partial_fit

    def _fit(self, training: Training) -> Labels:
        space = Space(training.table.schema, "standard")
        self._weights_, self.threshold_ = np.zeros(0), 0.0
        labels = self._learn(space, training.table, np.zeros((0, space.slots.centre_width)))
        used = np.bincount(labels, minlength=len(self._model_)) > 0
        self._model_ = self._model_.take(used)
        self._weights_ = self._weights_[used]
        return (np.cumsum(used, dtype=np.int32) - 1)[labels]

    def _absorb(self, training: Training) -> Labels:
        space = Space(training.table.schema, "standard")
        return self._learn(space, training.table, self._model_.moved_to(space, "means").values)

    def _learn(self, space: Space, table: Table, values: Floats) -> Labels:
        if self.learning_rate is not None:
            check_real("learning_rate", self.learning_rate, 0, 1)
        tiles = space.pack(table)
        self.threshold_ = self._choose_threshold(space, table)
        with progress(self.verbose, type(self).__name__):
            self._model_, self._weights_ = self._follow(space, tiles, values)
        labels, costs = self._model_.nearest(tiles)
        self.inertia_ = total_cost(costs, table.weights)
        return labels

    def _choose_threshold(self, space: Space, table: Table) -> float:
        """Give the user's, or else the root mean square of the defaults of all batches so far."""
        if not is_auto("threshold", self.threshold):
            return check_real("threshold", self.threshold)
        require_memory_for_centres(
            space, min(_CAPACITY, len(table)), "Ignore the columns with the most levels."
        )
        both = np.square([self.threshold_, _default_threshold(space, table, self.learning_rate)])
        return math.sqrt(np.average(both, weights=[self._weights_.sum(), table.total_weight]))

    def _follow(self, space: Space, tiles: Tiles, values: Floats) -> tuple[Centres, Floats]:
        """Make the pass, doubling the room for centres whenever it runs out."""
        weights, centroid = self._weights_, space.centroid
        row, count = 0, len(values)
        while row < len(tiles):
            room = min(max(count, _CAPACITY), len(tiles) - row)
            require_memory_for_centres(space, count + room, "Raise the threshold.")
            values, weights = np.pad(values, [(0, room), (0, 0)]), np.pad(weights, (0, room))
            row, count = native.follow_leaders(
                tiles, row, self.threshold_, self.learning_rate, values, weights, count, centroid
            )
        return Centres(space, "means", values[:count]), weights[:count]


def _default_threshold(space: Space, table: Table, rate: float | None) -> float:
    """Try a ladder of thresholds on a sample, down to one that gives too many clusters."""
    n_rows = round(min(table.total_weight / row_weight(table.weights), 2**40))
    sample = space.pack(_sample(table, n_rows))
    centroid, most = space.centroid, min(_CAPACITY, math.isqrt(2 * n_rows))

    def mean_cost(values: Floats) -> float:
        return float(Centres(space, "means", values).nearest(sample)[1].mean())

    total, scores = mean_cost(centroid[None]), []
    values, weights = np.empty((most, len(centroid))), np.empty(most)
    thresholds = math.sqrt(total) * _LADDER
    for threshold in thresholds:
        row, k = native.follow_leaders(sample, 0, threshold, rate, values, weights, 0, centroid)
        if row < len(sample):
            break
        scores.append(tightening(total, mean_cost(values[:k]), k))
    if not any(scores):
        return math.sqrt(total)
    # The whole table will not behave just as the sample did, so stay clear of any cliff.
    steady = scores + minimum_filter1d(scores, 3, mode="constant")
    best = np.flatnonzero(steady >= 0.99 * steady.max())
    return float(thresholds[best[len(best) // 2]])


def _sample(table: Table, n_rows: int) -> Table:
    """Take the first rows, since they become the leaders, and others spread over the rest."""
    places = np.arange(0.5, min(n_rows, _SAMPLE))
    places[_HEAD:] = np.linspace(_HEAD + 0.5, n_rows - 0.5, len(places[_HEAD:]))
    return replace(table.take(rows_at(len(table), table.weights, places / n_rows)), weights=None)
