"""What is known of each cluster, and how it prints."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catclust._analysis.crosstab import Crosstab
from catclust._analysis.density import Density
from catclust._analysis.full_profile import full_profile
from catclust._analysis.profiles import Profile, Trait
from catclust._fit.fit_statistics import FitStatistics
from catclust._table.read.containers import build_container
from catclust._table.tabular import Tabular
from catclust._typing import Floats, TableLike

_TRAITS_PER_SENTENCE = 3
SMALL_BASE = 30


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Tabular):
    """All of a `Description` but its report, which is written from this."""

    clusters: tuple[Hashable, ...]
    sizes: Floats
    n_unclustered: int
    radius: Floats
    spread: Floats
    traits: tuple[Trait, ...]
    outcomes: tuple[Trait, ...]
    profiles: tuple[Profile, ...]
    outcome_profiles: tuple[Profile, ...]
    row_counts: Floats | None = None
    effective_size: float | None = None
    background: tuple[Trait, ...] = ()
    background_profiles: tuple[Profile, ...] = ()
    crosstabs: tuple[Crosstab, ...] = ()
    set_aside: tuple[str, ...] = ()  # the headings of the columns that have no profile
    density: Density | None = None
    statistics: FitStatistics | None = None

    @property
    def counts(self) -> Floats:
        """Each cluster's rows, with their copies but without sampling weights."""
        return self.sizes if self.row_counts is None else self.row_counts

    @property
    def shares(self) -> Floats:
        """Each cluster's share of the clustered weight."""
        return np.asarray(self.sizes / self.sizes.sum())

    @property
    def is_weighted(self) -> bool:
        """Whether the rows have unequal sampling weights."""
        return bool(self._n_effective < self.counts.sum() * (1 - 1e-9))

    @property
    def _n_effective(self) -> float:
        return self.effective_size or float(self.sizes.sum())

    def profile(self, library: str = "pandas") -> TableLike:
        """Give every level and number by cluster, as a data frame with a row for each.

        Parameters
        ----------
        library : {"pandas", "polars", "pyarrow"}

        Returns
        -------
        data frame
            ``role``, ``column``, ``heading``, ``statistic``, ``level`` and ``cluster`` name a
            figure. It has a ``value``, the ``overall`` one and their ``index``; the ``base``,
            ``effective_base`` and ``missing`` share; ``p_value`` and ``p_adjusted`` against the
            other clusters; and ``text`` and ``overall_text`` for a reader.

        Examples
        --------
        >>> import catclust as cc
        >>> about = cc.describe({"age": [20, 30, 70]}, [0, 0, 1])
        >>> about.profile().query("statistic == 'median'")["value"].tolist()
        [25.0, 70.0]
        """
        if self.profiles and not self.crosstabs:
            raise ValueError("This file holds no full profile. Use describe(X, model).profile().")
        return build_container(library, self._full_profile())

    def _full_profile(self) -> dict[Hashable, list[Any]]:
        return full_profile(self.crosstabs, self.clusters, self.sizes)

    @property
    def importance(self) -> dict[Hashable, float]:
        """The share of each column's variance that the clusters explain, highest first."""
        ranked = sorted(self.profiles, key=lambda profile: -profile.importance)
        return {profile.column: profile.importance for profile in ranked}

    def _best_explained(self) -> list[tuple[str, float]]:
        ranked = sorted(self.profiles, key=lambda profile: -profile.importance)
        return [(p.heading, p.importance) for p in ranked if p.importance >= 0.005]

    def traits_of(self, cluster: Hashable) -> list[Trait]:
        """List the traits of one cluster that are more than chance, the strongest first."""
        return self._beyond_chance(self.traits, cluster)

    def _beyond_chance(self, traits: Sequence[Trait], cluster: Hashable) -> list[Trait]:
        noise = chance_correlation(self._n_effective)
        return [trait for trait in traits if trait.cluster == cluster and trait.evidence > noise]

    @property
    def sentences(self) -> dict[Hashable, str]:
        """A short sentence for each cluster."""
        texts = [[t.text for t in self.traits_of(c)[:_TRAITS_PER_SENTENCE]] for c in self.clusters]
        return {
            cluster: ("; ".join(parts) or "Nothing sets it apart") + "."
            for cluster, parts in zip(self.clusters, texts, strict=True)
        }

    def _columns(self) -> dict[Hashable, list[Any]]:
        traits = self.traits + self.outcomes
        return {
            "cluster": [trait.cluster for trait in traits],
            "column": [str(trait.column) for trait in traits],
            "level": [None if trait.level is None else str(trait.level) for trait in traits],
            **{
                name: [getattr(t, name) for t in traits]
                for name in ("value", "overall", "strength", "text")
            },
            "is_outcome": [False] * len(self.traits) + [True] * len(self.outcomes),
        }

    def _shown(self) -> dict[Hashable, list[Any]]:
        """Give a line per trait, so that the table fits a terminal."""
        lines: list[tuple[Any, ...]] = []
        for c, cluster in enumerate(self.clusters):
            texts = [trait.text for trait in self.traits_of(cluster)[:_TRAITS_PER_SENTENCE]]
            texts = texts or ["nothing"]
            marked = self._beyond_chance(self.background, cluster)[:_TRAITS_PER_SENTENCE]
            texts += [f"background: {trait.text}" for trait in marked]
            texts += [
                f"outcome: {trait.text}" for trait in self.outcomes if trait.cluster == cluster
            ]
            size = f"{self.counts[c]:,.0f} ({self.shares[c]:.0%})"
            lines.append(
                (cluster, size, f"{self.radius[c]:.2f}", f"{self.spread[c]:.2f}", texts[0])
            )
            lines += [("", "", "", "", text) for text in texts[1:]]
        header = ("cluster", "size", "radius", "spread", "what sets it apart")
        return dict(zip(header, map(list, zip(*lines, strict=True)), strict=True))

    def _remark(self) -> str:
        top = [f"{heading} ({share:.0%})" for heading, share in self._best_explained()]
        remark = f"Columns best explained: {', '.join(top[:5])}.\n" if top else ""
        if self.is_weighted:
            remark += (
                "Sizes count rows, and all else is weighted. The effective sample size is "
                f"{self._n_effective:,.0f}.\n"
            )
        if any(trait.interval for trait in self.outcomes):
            remark += "Outcomes with intervals are corrected for misclassification (BCH).\n"
        if self.n_unclustered:
            remark += f"Rows in no cluster: {self.n_unclustered:,}."
        return remark


def chance_correlation(n_rows: float) -> float:
    """Give the correlation that chance seldom reaches in so many rows."""
    return min(0.5, 2.5 / math.sqrt(n_rows))
