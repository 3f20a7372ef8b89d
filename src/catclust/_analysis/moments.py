"""Means and variances by cluster, from which every kind of column is profiled."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from catclust._analysis.grouping import Grouping
from catclust._analysis.profiles import Profile
from catclust._numeric import ratio
from catclust._typing import Array, Floats


@dataclass(frozen=True)
class Moments:
    """The numbers that stand for a column, such as its levels' indicators, in each cluster."""

    observed: Floats  # each cluster's weight
    means: Floats  # clusters x numbers
    squares: Floats  # the summed squared deviations from those

    @classmethod
    def of_counts(cls, observed: Floats, counts: Floats) -> "Moments":
        """Treat each level as a 0/1 number."""
        shares = ratio(counts, observed[:, None])
        return cls(observed, shares, counts * np.maximum(1 - shares, 0))

    @classmethod
    def of_positions(cls, counts: Floats) -> "Moments":
        """Treat ordered levels as the numbers 0, 1, 2 and so on."""
        observed, positions = counts.sum(axis=1), np.arange(counts.shape[1])
        means = ratio(counts @ positions, observed)[:, None]
        return cls(observed, means, (counts * (positions - means) ** 2).sum(axis=1, keepdims=True))

    def take(self, numbers: Array | list[int]) -> "Moments":
        """Select numbers."""
        return Moments(self.observed, self.means[:, numbers], self.squares[:, numbers])

    @cached_property
    def shares(self) -> Floats:
        """Each cluster's share of the observed weight."""
        return ratio(self.observed, self.observed.sum())

    @cached_property
    def overall(self) -> Floats:
        """The means of all rows. A constant number keeps its value exactly."""
        first = self.means[np.argmax(self.observed > 0)]
        overall: Floats = first + self.shares @ (self.means - first)
        return overall

    @cached_property
    def variances(self) -> Floats:
        """The variances of all rows."""
        between = self.shares @ (self.means - self.overall) ** 2
        variances: Floats = self.squares.sum(axis=0) / self.observed.sum() + between
        return variances

    @cached_property
    def balance(self) -> Floats:
        """What turns a cluster's standardised difference into a correlation, as a column."""
        return np.sqrt(ratio(self.shares, 1 - self.shares))[:, None]

    @cached_property
    def strengths(self) -> Floats:
        """The correlation of each number with being in each cluster."""
        return ratio(self.means - self.overall, np.sqrt(self.variances)) * self.balance

    def importance(self, grouping: Grouping) -> float:
        """Give the share of the variance that the clusters explain, adjusted for chance."""
        n, k = float(grouping.effective(self.observed).sum()), np.count_nonzero(self.observed)
        total = self.variances.sum() * self.observed.sum()
        if total <= 0 or n <= k * (1 + 1e-9):
            return 0.0
        return float(np.clip(1 - self.squares.sum() / total * (n - 1) / (n - k), 0, 1))

    def profile(
        self, grouping: Grouping, name: Hashable, levels: Sequence[Any], kept: Array | list[int]
    ) -> Profile:
        """Give the shares of the levels that are `kept`, and the variances of all."""
        return Profile(
            name,
            "share",
            None,
            tuple(levels[i] for i in kept),
            np.where(self.observed[:, None] > 0, self.means[:, kept], np.nan),
            self.strengths[:, kept],
            self.overall[kept],
            ratio(self.squares.sum(axis=1), self.observed),
            float(self.variances.sum()),
            self.importance(grouping),
            grouping.title(name),
            tuple(grouping.label(name, levels[i]) for i in kept),
        )

    def profile_number(self, grouping: Grouping, name: Hashable) -> Profile:
        """Give the means of the first number."""
        return replace(self.profile(grouping, name, [None], [0]), unit="number", labels=())
