"""Lloyd's iteration under must-link and cannot-link pairs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from catclust._cluster.lloyd import LloydClusterer
from catclust._fit.base import Training
from catclust._fit.links import Links, check_pairs
from catclust._fit.restarts import LloydRun
from catclust._machine import require_memory
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._native.table import Tiles
from catclust._numeric import total_cost
from catclust._table.read.containers import is_dask
from catclust._typing import Floats, Labels, TableLike

_EFFORT = 3  # of an iteration, against one with no pairs


class ConstrainedClusterer(LloydClusterer):
    """A clusterer whose `fit` can be told which rows belong together and which apart."""

    def fit(
        self,
        X: TableLike,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> Self:
        """Find the clusters. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            A row with no observed cell is left out, and labelled -1.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of it.
        must_link, cannot_link : array-like of shape (n_pairs, 2), optional
            Positions in `X`, from 0, of rows that must or cannot share a cluster. ``labels_`` meets
            every pair. `predict` knows nothing of them, so it may differ on those rows.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If the pairs cannot all be met. The message names the rows.
        """
        if must_link is None and cannot_link is None:
            return super().fit(X, y, sample_weight)
        if is_dask(X):
            raise TypeError("must_link and cannot_link need a table in memory, not a Dask frame.")
        with self._transaction() as draft:
            training = draft._prepare(X, sample_weight)
            together = check_pairs("must_link", must_link, training.n_given)
            apart = check_pairs("cannot_link", cannot_link, training.n_given)
            if len(together) or len(apart):
                labels = draft._fit_linked(training, Links.of(together, apart, training))
            else:
                labels = draft._fit(training)
            draft.labels_ = draft._label_all(X, training, labels)
        return self

    def _fit_linked(self, training: Training, links: Links) -> Labels:
        k = training.check_n_clusters(self.n_clusters)
        require_memory(
            24 * k * len(links.rows),
            f"The costs of {len(links.rows):,} linked rows to {k:,} clusters",
            "Link fewer rows, or ask for fewer clusters.",
        )
        space = self._space(training.table.schema)
        tiles = space.pack(training.table)
        engine = _LinkedLloyd(tiles, training.table.weights, links, *self._limits(space))
        best = self._search(
            space,
            tiles,
            k,
            lambda values, _: engine.run(Centres(space, self._kind, values)),
            _EFFORT,
        )
        return self._keep_and_label(space, best)


class _LinkedLloyd:
    """Every assignment meets the pairs and costs no more than the last, so none is a dead end.

    A first valid colouring of the groups is found once, and every run goes on from the latest.
    """

    def __init__(
        self, tiles: Tiles, weights: Floats | None, links: Links, max_iter: int, tolerance: float
    ) -> None:
        self.tiles, self.links, self.max_iter, self.tolerance = tiles, links, max_iter, tolerance
        self.weights = np.ones(len(tiles)) if weights is None else weights
        self.linked = tiles.take(links.rows)
        self.each_linked = np.arange(len(links.rows))
        self.totals = csr_array((self.weights[links.rows], (links.groups, self.each_linked)))
        self.colours: Labels | None = None
        # Rows that move as one share a unit: their group, or past the groups a unit of their own.
        self.units = links.n_groups + np.arange(len(tiles))
        self.units[links.rows] = links.groups

    def run(self, centres: Centres) -> LloydRun:
        """Iterate from the centres until no row moves, or a limit is reached."""
        centres, labels, costs, summaries = self._step(centres)
        n_iter, is_done = 0, False
        while n_iter < self.max_iter and not is_done:
            moved, before = Centres.of_summaries(summaries, centres.kind), labels
            movement = float(np.nansum((moved.values - centres.values) ** 2))
            centres, labels, costs, summaries = self._step(moved)
            n_iter += 1
            is_done = movement <= self.tolerance or np.array_equal(labels, before)
        cost = total_cost(costs, self.weights)
        return LloydRun(centres.values, labels, cost, n_iter, summaries.values)

    def _step(self, centres: Centres) -> tuple[Centres, Labels, Floats, Summaries]:
        """Assign the rows, with one refill per centre at most, and summarise the clusters."""
        labels, costs = self._assign(centres)
        for _ in range(len(centres)):
            if (refilled := self._refill(centres, labels, costs)) is None:
                break
            centres, (labels, costs) = refilled, self._assign(refilled)
        return centres, labels, costs, Summaries.of(centres.space, self.tiles, labels, len(centres))

    def _assign(self, centres: Centres) -> tuple[Labels, Floats]:
        labels, costs = centres.nearest(self.tiles)
        linked_costs = centres.assigner.costs(self.linked)
        group_costs = self.totals @ linked_costs
        if self.colours is None:
            self.colours = self.links.colour(group_costs)
        self.links.improve(self.colours, group_costs)
        labels[self.links.rows] = chosen = self.colours[self.links.groups]
        costs[self.links.rows] = linked_costs[self.each_linked, chosen]
        return labels, costs

    def _refill(self, centres: Centres, labels: Labels, costs: Floats) -> Centres | None:
        """Give an empty cluster the costliest row that can be spared, with that row's group."""
        k = len(centres)
        sizes = np.bincount(labels, minlength=k)
        if sizes.all():
            return None
        is_spare = np.bincount(self.units)[self.units] < sizes[labels]
        row, empty = np.argmax(costs * is_spare), sizes.argmin()
        if not costs[row] * is_spare[row] > 0:
            return None
        unit = self.units[row]
        if self.colours is not None and unit < self.links.n_groups:
            self.colours[unit] = empty
        members = Summaries.of(
            centres.space, self.tiles, (self.units == unit).astype(np.int32) - 1, 1
        )
        values = centres.values.copy()
        values[empty] = Centres.of_summaries(members, centres.kind).values[0]
        return Centres(centres.space, centres.kind, values)
