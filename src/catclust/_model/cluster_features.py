"""TwoStep's second step: merging leaves by log-likelihood, and choosing where to stop."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from catclust._cluster.hierarchy.cutting import cut
from catclust._model.leaves import Leaves
from catclust._model.summaries import Summaries
from catclust._native import twostep as native
from catclust._state import State
from catclust._table.space import Space
from catclust._typing import Array, Floats

# SPSS's constants: the share of the first gain below which more clusters are not considered, and
# the lead that the largest jump in distance needs over the next.
_NEGLIGIBLE_GAIN, _CLEAR_LEAD = 0.04, 1.15

_ROUNDING = 1e-24  # per row: equal numbers of two batches were standardised differently


@dataclass(frozen=True, eq=False)
class Likelihood(State):
    """The cost of a cluster, with the scales that it takes from the whole table."""

    space: Space
    precisions: Floats  # 1 / the sample variance of each number, or 0 if it is constant
    row_weight: float

    @classmethod
    def of(cls, leaves: Leaves) -> "Likelihood":
        """Take weights as counts of rows, unless that would make fewer rows than there are."""
        whole, row_weight = _whole(leaves.summaries), min(1.0, leaves.mean_weight)
        squares, observed = whole.squares[0], whole.observed[0]
        freedom = np.maximum(observed - row_weight, observed / 2)  # positive for any weights
        varies = np.array([c.high > c.low for c in whole.space.numeric], bool) & (squares > 0)
        precisions = np.divide(freedom, squares, out=np.zeros(len(squares)), where=varies)
        return cls(whole.space, precisions, row_weight)

    @cached_property
    def handle(self) -> native.Likelihood:
        """The core's view of it."""
        return native.Likelihood(self.space.layout, self.precisions, self.row_weight)

    def cost(self, summaries: Summaries) -> float:
        """Give minus the log-likelihood of the clusters. A merge raises it by its distance."""
        observed = summaries.observed
        variances = summaries.squares / np.where(observed > 0, observed, 1)
        costs = [
            np.sum(xlogy(counts.sum(axis=1), counts.sum(axis=1))) - np.sum(xlogy(counts, counts))
            for counts in summaries.level_counts
        ]
        costs += list(np.sum(observed / 2 * np.log1p(self.precisions * variances), axis=0))
        return math.fsum(c.weight * cost for c, cost in zip(self.space.columns, costs, strict=True))

    def n_parameters(self) -> int:
        """Count the free level shares, means and variances of one cluster."""
        counts = [max(n - 1, 0) for n in self._n_levels()] + list(2 * (self.precisions > 0))
        return int(sum(n for c, n in zip(self.space.columns, counts, strict=True) if c.weight))

    def reach(self) -> Floats:
        """Give what a cell of uniform noise costs: the log of its column's levels or range."""
        ranges = [(c.high - c.low) / self.space.scale(c)[1] for c in self.space.numeric]
        sizes = np.concatenate([self._n_levels(), ranges * np.sqrt(self.precisions)])
        costs: Floats = np.log(np.fmax(sizes, 1)) * [c.weight for c in self.space.columns]
        return costs

    def _n_levels(self) -> list[int]:
        return [int(np.count_nonzero(column.counts)) for column in self.space.categorical]


@dataclass(frozen=True, eq=False)
class Mixture(State):
    """Finished clusters, which rows are measured against."""

    likelihood: Likelihood
    summaries: Summaries
    has_noise: bool

    @cached_property
    def assigner(self) -> native.Assigner:
        """The clusters, prepared for measuring rows against."""
        reach = self.likelihood.reach() if self.has_noise else None
        return native.Assigner(self.likelihood.handle, self.summaries.values, reach)


class Merges:
    """The hierarchy over a set of leaves."""

    def __init__(self, likelihood: Likelihood, leaves: Summaries) -> None:
        self.likelihood, self.leaves = likelihood, leaves
        self.linkage = likelihood.handle.merge(leaves.values)

    @property
    def n_distinct(self) -> int:
        """The clusters that are left once all leaves at no distance from each other are joined."""
        apart = self.linkage[:, 2] > _ROUNDING * self.leaves.weights.sum()
        return 1 + len(np.trim_zeros(apart, "f"))

    def clusters(self, n_clusters: int) -> Summaries:
        """Give the clusters at one level, in the order of their first leaves."""
        return self.leaves.pooled(cut(self.linkage, n_clusters), n_clusters)

    def table(self, criterion: str, max_clusters: int) -> dict[str, Array]:
        """Give the criterion and its two ratios for 1, 2, ... clusters, as SPSS lays them out."""
        whole, unit = _whole(self.leaves), self.likelihood.row_weight
        n = min(max_clusters, self.n_distinct)
        # Entry i is the distance of the merge that ends with i + 1 clusters.
        distances = np.append(self.linkage[::-1, 2], 0)[:n] / unit
        per_parameter = math.log(whole.weights[0] / unit) if criterion == "bic" else 2
        penalty = per_parameter * self.likelihood.n_parameters()
        changes = np.append(np.nan, penalty - 2 * distances[:-1])
        first = 2 * self.likelihood.cost(whole) / unit + penalty
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "n_clusters": np.arange(1, n + 1),
                criterion: first + np.nancumsum(changes),
                "change": changes,
                "change_ratio": changes / changes[min(1, n - 1)],
                "distance_ratio": np.append(np.nan, distances[:-1] / distances[1:]),
            }


def choose_n_clusters(table: dict[str, Array]) -> int:
    """Among the numbers of clusters that still gain, take the one after which distances jump."""
    if len(table["change"]) < 2 or table["change"][1] >= 0:
        return 1
    # Entry i is for i + 1 clusters, so the first negligible change is at the most that are useful.
    negligible = np.flatnonzero(table["change_ratio"] < _NEGLIGIBLE_GAIN)
    jumps = table["distance_ratio"][1 : negligible[0] if len(negligible) else None]
    best = np.argsort(-jumps, kind="stable")[:2]
    return 2 + int(best[0] if jumps[best[0]] > _CLEAR_LEAD * jumps[best[-1]] else best.max())


def _whole(summaries: Summaries) -> Summaries:
    return summaries.pooled(np.zeros(len(summaries.values), np.int32), 1)
