"""TwoStep's second step: merging leaves by log-likelihood, and choosing where to stop."""

import math

import numpy as np

from catclust._cluster.hierarchy.cutting import cut
from catclust._model.cluster_features import Likelihood
from catclust._model.summaries import Summaries
from catclust._typing import Array

# SPSS's constants: the share of the first gain below which more clusters are not considered, and
# the lead that the largest jump in distance needs over the next.
_NEGLIGIBLE_GAIN, _CLEAR_LEAD = 0.04, 1.15

_ROUNDING = 1e-24  # per row: equal numbers of two batches were standardised differently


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
        whole, unit = self.leaves.total(), self.likelihood.row_weight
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
