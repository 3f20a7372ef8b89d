"""Each kind of column, profiled and put in words."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from catclust._analysis.grouping import Grouping
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.wording import format_level, in_share
from catclust._numeric import ratio
from catclust._table.column import Column
from catclust._typing import Array, Floats

_SHOWN_LEVELS = 30  # a profile keeps a column's commonest levels only
_LEAST_RESULTANT = 0.2  # under this length, the mean of points on a circle has no direction to tell

Told = tuple[Profile, list[Trait]]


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

    def profile(
        self, grouping: Grouping, name: Hashable, levels: Sequence[Any], kept: Array | list[int]
    ) -> Profile:
        """Give the shares of the levels that are `kept`, and the variances of all."""
        n, n_clusters = self.observed.sum(), np.count_nonzero(self.observed)
        total = float(self.variances.sum())
        explained = total > 0 and n > n_clusters
        left = self.squares.sum() / (n - n_clusters) / (total * n / (n - 1)) if explained else 1
        return Profile(
            name,
            "share",
            None,
            tuple(levels[i] for i in kept),
            np.where(self.observed[:, None] > 0, self.means[:, kept], np.nan),
            self.strengths[:, kept],
            self.overall[kept],
            ratio(self.squares.sum(axis=1), self.observed),
            total,
            float(np.clip(1 - left, 0, 1)),
            grouping.title(name),
            tuple(grouping.label(name, levels[i]) for i in kept),
        )

    def profile_number(self, grouping: Grouping, name: Hashable) -> Profile:
        """Give the means of the first number."""
        return replace(self.profile(grouping, name, [None], [0]), unit="number", labels=())


def profile_columns(
    grouping: Grouping, *, as_outcomes: bool = False
) -> tuple[list[Profile], list[Trait]]:
    """Profile each column that has values, in the table's order, with its trait in each cluster.

    Outcomes are there to be compared, so every cluster has a trait for each, even an average one,
    and an outcome with two levels is always told by the rarer.
    """
    summaries, space = grouping.summaries, grouping.space
    found: dict[Hashable, Told] = {}
    for column, counts in zip(space.categorical, summaries.level_counts, strict=True):
        if counts.any():
            found[column.name] = _levels(grouping, column.name, column.levels, counts, as_outcomes)
    for j, column in enumerate(space.numeric):
        observed = summaries.observed[:, j]
        if observed.any():
            moments = Moments(observed, summaries.means[:, j, None], summaries.squares[:, j, None])
            found[column.name] = _numbers(grouping, column, moments, as_outcomes)
    ordered = [found[name] for name in space.schema.names if name in found]
    return [profile for profile, _ in ordered], [trait for _, traits in ordered for trait in traits]


def trait_of(grouping: Grouping, profile: Profile, c: int, i: int, text: str) -> Trait:
    """Give a cluster's trait in one of a profile's levels; `text` follows the column's name."""
    figures = float(profile.values[c, i]), float(profile.overall[i]), float(profile.strengths[c, i])
    cluster, level = grouping.clusters[c], profile.levels[i]
    return Trait(cluster, profile.column, level, *figures, f"{profile.heading} {text}")


def _levels(
    grouping: Grouping, name: Hashable, levels: Sequence[Any], counts: Floats, as_outcome: bool
) -> Told:
    moments = Moments.of_counts(counts.sum(axis=1), counts)
    kept = np.sort(np.argsort(-moments.overall, kind="stable")[:_SHOWN_LEVELS])
    profile, traits = moments.profile(grouping, name, levels, kept), []
    for c, (shares, strengths) in enumerate(zip(profile.values, profile.strengths, strict=True)):
        # What a cluster has says more than what it lacks, unless the lack is much more marked.
        i = int(np.argmax(np.where(strengths > 0, strengths, -strengths / 1.5)))
        if as_outcome and len(shares) == 2:
            i = int(np.argmin(profile.overall))
        if strengths[i] or (as_outcome and not np.isnan(shares[i])):
            text = f"is {profile.format_level(i)} {in_share(shares[i], profile.overall[i])}"
            traits.append(trait_of(grouping, profile, c, i, text))
    return profile, traits


def _numbers(grouping: Grouping, column: Column, moments: Moments, as_outcome: bool) -> Told:
    name, numbers = column.name, grouping.numbers(column)
    profile = moments.profile_number(grouping, name)
    profile = replace(profile, unit=column.unit, timezone=column.timezone)
    if offset := column.offset:
        numbers = numbers + offset
        profile = replace(profile, values=profile.values + offset, overall=profile.overall + offset)
    if codes := _labelled_codes(grouping, name, numbers):
        counts = np.column_stack([grouping.totals(numbers == code) for code in codes])
        shares, traits = _levels(grouping, name, codes, counts, as_outcome)
        # Labels change how it is told, and not how much it varies.
        variation = {key: getattr(profile, key) for key in ("variances", "variance", "importance")}
        return replace(shares, **variation), traits
    if math.isfinite(column.cycle):
        return _phases(grouping, column, moments.observed, as_outcome)
    nonzero = grouping.totals((numbers > 0) | (numbers < 0))
    is_flag = (column.low, column.high) == (0, 1)
    return profile, mean_traits(grouping, profile, moments.observed, nonzero, is_flag, as_outcome)


def _labelled_codes(grouping: Grouping, name: Hashable, numbers: Floats) -> list[float]:
    """List a column's numbers if each has a label: a mean of such codes tells a reader little."""
    labels = grouping.table.schema.value_labels.get(name)
    codes: list[float] = np.unique(numbers[~np.isnan(numbers)]).tolist() if labels else []
    return codes if all(grouping.label(name, code) for code in codes) else []


def mean_traits(
    grouping: Grouping,
    profile: Profile,
    observed: Floats,
    nonzero: Floats,
    spans_0_to_1: bool,
    as_outcome: bool,
) -> list[Trait]:
    """Tell a number in each cluster, given the weight of its cells that are not 0."""
    overall, share_nonzero = float(profile.overall[0]), nonzero.sum() / observed.sum()
    key, traits = _key(grouping, profile.column), []
    for c in np.flatnonzero(observed if as_outcome else profile.strengths[:, 0]).tolist():
        mean = float(profile.values[c, 0])
        if spans_0_to_1 and np.isclose(share_nonzero, overall):
            one = format_level(1, grouping.label(profile.column, 1))
            text = f"is {one} {in_share(mean, overall)}"
        elif 0 < share_nonzero <= 0.5 and profile.unit == "number":
            text = f"is not 0 {in_share(nonzero[c] / observed[c], share_nonzero)}"
            if nonzero[c]:
                typical = profile.format([mean * observed[c] / nonzero[c], overall / share_nonzero])
                text += f" and then averages {typical[0]} ({typical[1]} overall){key}"
        else:
            text = "averages {} ({} overall)".format(*profile.format([mean, overall])) + key
        traits.append(trait_of(grouping, profile, c, 0, text))
    return traits


def _key(grouping: Grouping, name: Hashable) -> str:
    """Give the labels at the ends of a scale that is labelled in part."""
    schema = grouping.table.schema
    ends = (schema[name].low, schema[name].high) if name in schema.value_labels else ()
    labels = {end: label for end in ends if (label := grouping.label(name, end))}
    told = " and ".join(f"{end:g} is {format_level(end, label)}" for end, label in labels.items())
    return f", where {told}" if told else ""


def _phases(grouping: Grouping, column: Column, observed: Floats, as_outcome: bool) -> Told:
    """Profile the points of a circle whose length is the period. Later is positive."""
    angles = grouping.angles(column)
    points, radius = np.nan_to_num([np.cos(angles), np.sin(angles)]), column.cycle / math.tau
    means = ratio(np.column_stack(list(map(grouping.totals, points))), observed[:, None])
    deviations = (points - means[grouping.codes].T) * ~np.isnan(angles)
    squares = np.column_stack(list(map(grouping.totals, deviations**2)))
    moments = Moments(observed, means.round(12) * radius, squares.round(12) * radius**2)
    centres = np.vstack([moments.means, moments.overall]) @ [1, 1j]
    *values, overall = column.from_coordinates([centres.real, centres.imag])
    lengths = ratio(np.abs(centres[:-1] - centres[-1]), np.sqrt(moments.variances.sum()))
    is_earlier = np.angle(centres[:-1] * centres[-1].conjugate()) < 0
    profile = replace(
        moments.profile_number(grouping, column.name),
        unit=column.unit,
        timezone=column.timezone,
        cycle=column.cycle,
        values=np.where(observed > 0, values, np.nan)[:, None],
        overall=np.array([overall]),
        strengths=np.where(is_earlier, -lengths, lengths)[:, None] * moments.balance,
    )
    has_direction, traits = np.abs(centres) >= _LEAST_RESULTANT * radius, []
    for c in np.flatnonzero(observed if as_outcome else profile.strengths[:, 0]).tolist():
        own, usual = profile.format([values[c], overall])
        own = f"around {own}" if has_direction[c] else "spread out"
        text = f"is {own} ({usual if has_direction[-1] else 'spread out'} overall)"
        traits.append(trait_of(grouping, profile, c, 0, text))
    return profile, traits
