"""What sets each cluster apart."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.grouping import Grouping
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.profiling import profile_columns, profile_matrix
from catclust._analysis.tabular import Tabular
from catclust._table.blocks import Flags
from catclust._table.read.source import RawTable
from catclust._table.schema import Schema
from catclust._table.table import gather, open_table
from catclust._typing import Floats, TableLike

_TRAITS_PER_SENTENCE = 3


@dataclass(frozen=True, eq=False, repr=False)
class Description(Tabular):
    """The result of `describe`. ``to_frame`` gives a row per trait.

    Attributes
    ----------
    clusters : tuple
        The labels, sorted. The arrays follow this order.
    sizes : ndarray
        Each cluster's rows, or their weight.
    n_unclustered : int
        The rows labelled -1.
    radius : ndarray
        The root mean squared distance of a cluster's rows from its centre, with numbers
        standardised and levels as indicators.
    spread : ndarray
        The mean over columns of a cluster's variance relative to that of all rows: 0 for equal
        rows, and 1 for a cluster as varied as the table.
    traits, outcomes : tuple of Trait
        For each cluster and column, what is most marked; by cluster, and the strongest first.
    profiles, outcome_profiles : tuple of Profile
        Each column's means or shares in every cluster. Of a wide sparse matrix, only the ten
        columns that mark each cluster most.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.describe({"plan": ["basic", "basic", "pro"]}, [0, 0, 1]).sizes
    array([2., 1.])
    """

    clusters: tuple[Hashable, ...]
    sizes: Floats
    n_unclustered: int
    radius: Floats
    spread: Floats
    traits: tuple[Trait, ...]
    outcomes: tuple[Trait, ...]
    profiles: tuple[Profile, ...]
    outcome_profiles: tuple[Profile, ...]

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
        noise = min(0.5, 2.5 / np.sqrt(self.sizes.sum()))
        return [t for t in self.traits if t.cluster == cluster and abs(t.strength) > noise]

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
            texts += [
                f"outcome: {trait.text}" for trait in self.outcomes if trait.cluster == cluster
            ]
            size = f"{self.sizes[c]:,.10g} ({self.sizes[c] / self.sizes.sum():.0%})"
            lines.append(
                (cluster, size, f"{self.radius[c]:.2f}", f"{self.spread[c]:.2f}", texts[0])
            )
            lines += [("", "", "", "", text) for text in texts[1:]]
        header = ("cluster", "size", "radius", "spread", "what sets it apart")
        return dict(zip(header, map(list, zip(*lines, strict=True)), strict=True))

    def _remark(self) -> str:
        top = [f"{heading} ({share:.0%})" for heading, share in self._best_explained()]
        remark = f"Columns best explained: {', '.join(top[:5])}.\n" if top else ""
        if self.n_unclustered:
            remark += f"Rows in no cluster: {self.n_unclustered:,}."
        return remark


def describe(
    X: TableLike,
    labels: Any,
    *,
    outcomes: Any = None,
    schema: Schema | None = None,
    sample_weight: ArrayLike | None = None,
) -> Description:
    """Say what sets each cluster apart, in the table's own units.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,), or a fitted clusterer
        Rows labelled -1 are counted, and otherwise left out.
    outcomes : list of column names, a value per row, or a table, optional
        Columns to describe apart from the others, because they were not clustered on.
    schema : Schema, optional
    sample_weight : array-like of shape (n_rows,), optional

    Returns
    -------
    Description
        It prints as a table, and has ``sizes``, ``radius``, ``spread``, ``traits``,
        ``importance``, ``sentences`` and ``to_frame()``.

    Examples
    --------
    >>> import catclust as cc
    >>> people = {"plan": ["basic"] * 3 + ["pro"] * 3, "age": [21, 30, 27, 58, 64, 40]}
    >>> cc.describe(people, [0, 0, 0, 1, 1, 1]).sentences[1]
    'plan is pro in 100% (50% overall); age averages 54 (40 overall).'
    """
    X = gather(X)
    names, outcomes = split_outcomes(X, gather(outcomes))
    grouping = Grouping.of(X, labels, schema, sample_weight)
    if matrix := grouping.table.schema._matrix:
        profiles, traits, moments = profile_matrix(grouping, matrix)
        within, total = (moments.squares / moments.observed[:, None]).T, moments.variances
        # A flag stands for two indicators.
        units = 2 * total if isinstance(matrix, Flags) else np.ones(len(total))
    else:
        profiles, traits = profile_columns(grouping)
        profiles = [profile for profile in profiles if profile.column not in names]
        within = np.reshape([p.variances for p in profiles], (-1, len(grouping.clusters)))
        total = np.array([profile.variance for profile in profiles])
        numeric = {column.name for column in grouping.space.numeric}
        units = np.array([1 if p.column in numeric else p.variance for p in profiles])
    relative, units = within[total > 0] / total[total > 0, None], units[total > 0]
    outcome_profiles, outcome_traits = (
        ([], [])
        if outcomes is None
        else profile_columns(grouping.beside(outcomes), as_outcomes=True)
    )
    order = {cluster: c for c, cluster in enumerate(grouping.clusters)}

    def ranked(found: list[Trait]) -> tuple[Trait, ...]:
        return tuple(sorted(found, key=lambda t: (order[t.cluster], -round(abs(t.strength), 9))))

    return Description(
        grouping.clusters,
        grouping.totals(1),
        int(np.count_nonzero((grouping.codes < 0) & (grouping.weights > 0))),
        np.sqrt(units @ relative),
        relative.sum(axis=0) / max(1, len(relative)),
        ranked([trait for trait in traits if trait.column not in names]),
        ranked(outcome_traits),
        tuple(profiles),
        tuple(outcome_profiles),
    )


def split_outcomes(X: TableLike, outcomes: Any) -> tuple[list[Hashable], TableLike]:
    """Give the names of the columns of `X` that are outcomes, and all the outcomes as a table."""
    is_table = isinstance(outcomes, Mapping | RawTable) or len(getattr(outcomes, "shape", ())) == 2
    if outcomes is None or is_table:
        return [], outcomes
    if hasattr(outcomes, "shape"):
        return [], {getattr(outcomes, "name", None) or "outcome": outcomes}
    source = open_table(X)
    if isinstance(outcomes, list | tuple) and len(outcomes) > len(source.names):
        return [], {"outcome": outcomes}  # too many to be names
    chosen = [
        j for j, said in enumerate(Schema(ignore=outcomes).declarations(source.names)) if said.kind
    ]
    names, cells = (
        [source.names[j] for j in chosen],
        [c for c in source.read(chosen) if c is not None],
    )
    if not names:
        return [], None
    return names, RawTable(source.container, source.n_rows, names, cells.__getitem__)
