"""Each kind of column, profiled and put in words."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catclust._analysis.blocks import rows_of_block, sums_by_group
from catclust._analysis.grouping import Grouping
from catclust._analysis.moments import Moments
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.wording import format_level, in_share
from catclust._machine import require_memory
from catclust._numeric import ratio
from catclust._table.blocks import Block, Flags, Matrix
from catclust._table.column import Column
from catclust._typing import Array, Floats

_SHOWN_LEVELS = 30  # a profile keeps a column's commonest levels, and those that mark a cluster
_MANY_LEVELS = 10  # beyond this, one level seldom tells a cluster
_MARKING_SHARE, _MARKING_ROWS = 0.1, 5  # of a cluster, that such a level must hold
_TOLD_ITEMS, _TOLD_COLUMNS = 3, 10  # per cluster: of a set, and of a sparse matrix
_LACK = 1.5  # how much stronger a lack must be, to be told before what a cluster has
_LEAST_RESULTANT = 0.2  # under this length, the mean of points on a circle has no direction to tell

Told = tuple[Profile, list[Trait]]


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
            if column.is_ordered:  # it matters as much as the same scale in numbers
                profile, traits = found[column.name]
                points = counts[:, [level is not None for level in column.levels]]
                importance = (
                    Moments.of_positions(points).importance(grouping) if points.any() else 0
                )
                found[column.name] = replace(profile, importance=importance), traits
    for j, column in enumerate(space.numeric):
        observed = summaries.observed[:, j]
        if observed.any():
            moments = Moments(observed, summaries.means[:, j, None], summaries.squares[:, j, None])
            found[column.name] = _numbers(grouping, column, moments, as_outcomes)
    for block in space.blocks:
        if (moments := block_moments(grouping, block)[0]).observed.any() and block.width:
            found[block.name] = _items(grouping, block, moments, as_outcomes)
    ordered = [found[name] for name in space.schema.names if name in found]
    return [profile for profile, _ in ordered], [trait for _, traits in ordered for trait in traits]


def trait_of(grouping: Grouping, profile: Profile, c: int, i: int, text: str) -> Trait:
    """Give a cluster's trait in one of a profile's levels; `text` follows the column's name."""
    value, overall = (float(x[i]) + profile.offset for x in (profile.values[c], profile.overall))
    figures = value, overall, float(profile.strengths[c, i])
    cluster, level = grouping.clusters[c], profile.levels[i]
    return Trait(cluster, profile.column, level, *figures, f"{profile.heading} {text}")


def _most_marked(strengths: Floats, count: int) -> Array:
    """Rank levels. What a cluster has says more than what it lacks, unless that is marked."""
    marks = np.where(strengths > 0, strengths, -strengths / _LACK)
    return np.argsort(-marks, kind="stable")[..., :count]


def _levels(
    grouping: Grouping, name: Hashable, levels: Sequence[Any], counts: Floats, as_outcome: bool
) -> Told:
    moments = Moments.of_counts(counts.sum(axis=1), counts)
    commonest = np.argsort(-moments.overall, kind="stable")[:_SHOWN_LEVELS]
    is_large = (moments.means >= _MARKING_SHARE) & (grouping.effective(counts) >= _MARKING_ROWS)
    marks = np.where(is_large & (len(levels) > _MANY_LEVELS), moments.strengths, 0)
    marked = [
        best[(own[best] > 0) & (own[best] >= own.max() / 2)]
        for own, best in zip(marks, np.argsort(-marks, kind="stable")[:, :_TOLD_ITEMS], strict=True)
    ]
    kept = np.unique(np.concatenate([commonest, *marked]))
    profile, traits = moments.profile(grouping, name, levels, kept), []
    for c, (shares, strengths) in enumerate(zip(profile.values, profile.strengths, strict=True)):
        told = [int(_most_marked(strengths, 1)[0]), *np.searchsorted(kept, marked[c]).tolist()]
        if as_outcome:
            told = [int(np.argmin(profile.overall))] if len(shares) == 2 else told[:1]
        for i in dict.fromkeys(told):
            if strengths[i] or (as_outcome and not np.isnan(shares[i])):
                text = f"is {profile.format_level(i)} {in_share(shares[i], profile.overall[i])}"
                traits.append(trait_of(grouping, profile, c, i, text))
    return profile, traits


def _numbers(grouping: Grouping, column: Column, moments: Moments, as_outcome: bool) -> Told:
    name, numbers = column.name, grouping.numbers(column)
    profile = moments.profile_number(grouping, name)
    profile = replace(profile, unit=column.unit, timezone=column.timezone, offset=column.offset)
    if column.offset:
        numbers = numbers + column.offset
    if codes := _labelled_codes(grouping, name, numbers):
        counts = np.column_stack([grouping.totals(numbers == code) for code in codes])
        shares, traits = _levels(grouping, name, codes, counts, as_outcome)
        # Labels change how it is told, and not how much it varies.
        variation = {key: getattr(profile, key) for key in ("variances", "variance", "importance")}
        return replace(shares, **variation), traits
    if math.isfinite(column.cycle):
        return _phases(grouping, column, moments.observed, as_outcome)
    nonzero = grouping.totals((numbers > 0) | (numbers < 0))
    is_flag = (column.low, column.high) == (0, 1) and not column.offset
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
    is_labelled = name in schema.value_labels and name in schema.names
    ends = (schema[name].low, schema[name].high) if is_labelled else ()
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


def block_moments(grouping: Grouping, block: Block) -> tuple[Moments, Floats]:
    """Give the moments of a block's items or columns, and the weight of their stored cells."""
    k = len(grouping.clusters)
    require_memory(
        64 * k * block.width,
        f"The profiles of {k:,} clusters in {block.width:,} items or columns",
        "Use fewer clusters.",
    )
    rows, is_observed = rows_of_block(grouping.table, block)
    observed = grouping.totals(is_observed)
    stored, sums, squares = (
        sums_by_group(terms, grouping.codes, grouping.weights, k).toarray()
        for terms in (rows != 0, rows, rows * rows)
    )
    means = ratio(sums, observed[:, None])
    deviations = squares - sums * means
    deviations[deviations < 1e-12 * squares] = 0  # all that is left of equal cells is rounding
    return Moments(observed, np.where(block.variances > 0, means, block.means), deviations), stored


def _marking(strengths: Floats, count: int) -> list[Array]:
    """Give the items that each cluster has most markedly, and any that it lacks far more so."""
    return [
        items[(own[items] > 0) | (-own[items] > _LACK * own.max())]
        for own, items in zip(strengths, _most_marked(strengths, count), strict=True)
    ]


def _items(grouping: Grouping, block: Block, moments: Moments, as_outcome: bool) -> Told:
    """Tell a set by the items that mark each cluster."""
    marked = _marking(moments.strengths, _TOLD_ITEMS)
    commonest = np.argsort(-moments.overall, kind="stable")[:_SHOWN_LEVELS]
    kept = np.unique(np.concatenate([commonest, *marked]))
    profile = replace(moments.profile(grouping, block.name, block.levels, kept), is_set=True)
    traits = []
    for c in np.flatnonzero(moments.observed).tolist():
        items = marked[c] if len(marked[c]) or not as_outcome else commonest[:1]
        for i in np.searchsorted(kept, items).tolist():
            shares = in_share(profile.values[c, i], profile.overall[i])
            text = f"includes {profile.format_level(i)} {shares}"
            traits.append(trait_of(grouping, profile, c, i, text))
    return profile, traits


def profile_matrix(
    grouping: Grouping, matrix: Matrix
) -> tuple[list[Profile], list[Trait], Moments]:
    """Tell sparse rows by the columns that mark each cluster, and give the moments of all."""
    moments, stored = block_moments(grouping, matrix)
    observed, profiles, traits = moments.observed, [], []
    marked = _marking(moments.strengths, _TOLD_COLUMNS)
    for j in np.unique(np.concatenate(marked)).tolist():
        if isinstance(matrix, Flags):
            counts = np.column_stack([observed - stored[:, j], stored[:, j]])
            profile, told = _levels(grouping, j, matrix.levels, counts, as_outcome=False)
        else:
            profile = moments.take([j]).profile_number(grouping, j)
            spans_0_to_1 = bool(np.allclose(moments.means[:, j] * observed, stored[:, j]))
            told = mean_traits(grouping, profile, observed, stored[:, j], spans_0_to_1, False)
        profiles.append(profile)
        traits += [trait for trait in told if j in marked[grouping.clusters.index(trait.cluster)]]
    return profiles, traits, moments
