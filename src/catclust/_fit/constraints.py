"""Lloyd's step under must-link and cannot-link pairs (after Wagstaff et al., 2001)."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from catclust._fit.iteration import Assignment, LloydRun, iterate_lloyd
from catclust._fit.links import Links
from catclust._fit.restarts import Restarts
from catclust._fit.rows import Partition
from catclust._machine import require_memory
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._native.table import Tiles
from catclust._numeric import total_cost
from catclust._typing import Floats, Labels

_EFFORT = 3  # of an iteration, against one with no pairs


def search_with_links(
    restarts: Restarts, rows: Partition, weights: Floats | None, k: int, links: Links
) -> LloydRun:
    """Search for centres whose clusters meet every pair."""
    require_memory(
        24 * k * len(links.rows),
        f"The costs of {len(links.rows):,} linked rows to {k:,} clusters",
        "Link fewer rows, or ask for fewer clusters.",
    )
    step, limits = _LinkedStep(rows.tiles, weights, links), restarts.limits(rows.space)

    def refine(start: Centres, _: str | None) -> LloydRun:
        run = iterate_lloyd(step, start, *limits)
        return replace(run, labels=step.labels)

    return restarts.search(rows, k, refine, _EFFORT)


class _LinkedStep:
    """Every assignment meets the pairs and costs no more than the last, so none is a dead end.

    A first valid colouring of the groups is found once, and every run goes on from the latest.
    """

    labels: Labels  # of the latest step

    def __init__(self, tiles: Tiles, weights: Floats | None, links: Links) -> None:
        self.tiles, self.links = tiles, links
        self.weights = np.ones(len(tiles)) if weights is None else weights
        self.linked = tiles.take(links.rows)
        self.each_linked = np.arange(len(links.rows))
        self.totals = csr_array((self.weights[links.rows], (links.groups, self.each_linked)))
        self.colours: Labels | None = None
        # Rows that move as one share a unit: their group, or past the groups a unit of their own.
        self.units = links.n_groups + np.arange(len(tiles))
        self.units[links.rows] = links.groups

    def __call__(self, centres: Centres) -> Assignment:
        labels, costs = centres.nearest(self.tiles)
        linked_costs = centres.assigner.costs(self.linked)
        group_costs = self.totals @ linked_costs
        if self.colours is None:
            self.colours = self.links.colour(group_costs)
        self.links.improve(self.colours, group_costs)
        labels[self.links.rows] = chosen = self.colours[self.links.groups]
        costs[self.links.rows] = linked_costs[self.each_linked, chosen]
        self.labels = labels
        summaries = Summaries.of(centres.space, self.tiles, labels, len(centres))
        return Assignment(summaries, total_cost(costs, self.weights), *self._spare(centres, costs))

    def _spare(self, centres: Centres, costs: Floats) -> tuple[float, Floats]:
        """Offer an empty cluster the costliest row that can be spared, with that row's group."""
        sizes = np.bincount(self.labels, minlength=len(centres))
        if sizes.all():
            return 0, np.zeros(0)
        costs = costs * (np.bincount(self.units)[self.units] < sizes[self.labels])
        unit = self.units[costs.argmax()]
        if costs.any() and self.colours is not None and unit < self.links.n_groups:
            self.colours[unit] = sizes.argmin()
        is_member = (self.units == unit).astype(np.int32) - 1
        members = Summaries.of(centres.space, self.tiles, is_member, 1)
        return float(costs.max()), Centres.of_summaries(members, centres.kind).values[0]
