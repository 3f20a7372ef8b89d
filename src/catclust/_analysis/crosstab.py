"""All that the full profile needs of one column: its counts, moments and quartiles by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._analysis.blocks import rows_of_block, sums_by_group
from catclust._analysis.grouping import Grouping
from catclust._analysis.profiles import Profile
from catclust._numeric import ratio
from catclust._state import State
from catclust._table.blocks import Flags
from catclust._table.cells import as_coded
from catclust._table.column import MISSING, Column
from catclust._typing import Array, Floats, Mask

Role: TypeAlias = Literal["basis", "background", "outcome"]

QUARTILES = np.array([0.25, 0.5, 0.75])
_FEWEST_POINTS, _MOST_POINTS = 4, 11  # of a rating scale


@dataclass(frozen=True, eq=False)
class Crosstab(State):
    """Arrays have a row per cluster, and count only the column's observed cells."""

    role: Role
    profile: Profile  # names the column and writes its figures
    bases: Floats  # rows
    weights: Floats
    squared_weights: Floats
    levels: tuple[Any, ...] = ()
    labels: tuple[str | None, ...] = ()
    counts: Floats | None = None  # the weight of each level
    top_two: tuple[int, ...] = ()  # the highest levels of a scale
    means: Floats | None = None  # less the profile's offset, like the quartiles
    variances: Floats | None = None
    quartiles: Floats | None = None  # with a last row for all clusters


def crosstabs(grouping: Grouping, profiles: list[Profile], role: Role) -> Iterator[Crosstab]:
    """Tabulate the columns that have these profiles."""
    schema, space = grouping.table.schema, grouping.space
    if matrix := schema._matrix:
        columns = rows_of_block(grouping.table, matrix)[0][:, [p.column for p in profiles]].tocsc()
        for j, profile in enumerate(profiles):
            numbers = columns[:, [j]].toarray().ravel()
            table = _with_bases(grouping, profile, role, np.zeros(len(numbers), bool))
            if isinstance(matrix, Flags):
                counts = grouping.totals_by(numbers.astype(np.intp), 2)
                yield _with_levels(grouping, table, matrix.levels, counts)
            else:
                yield _with_numbers(grouping, table, numbers)
        return
    names = [column.name for column in space.categorical]
    level_counts = dict(zip(names, grouping.summaries.level_counts, strict=True))
    for profile in profiles:
        column = schema[profile.column]
        if column.is_block:
            yield _of_set(grouping, profile, role, column)
        elif column.is_continuous:
            yield _of_numbers(grouping, profile, role, column)
        else:
            yield _of_levels(grouping, profile, role, column, level_counts[column.name])


def _with_bases(grouping: Grouping, profile: Profile, role: Role, is_missing: Mask) -> Crosstab:
    return Crosstab(role, profile, *grouping.bases(is_missing))


def _with_levels(grouping: Grouping, table: Crosstab, levels: Any, counts: Floats) -> Crosstab:
    name = table.profile.column
    is_labelled = name in grouping.table.schema.value_labels
    labels = tuple(grouping.label(name, level) for level in levels) if is_labelled else ()
    return replace(table, levels=tuple(levels), labels=labels, counts=counts.copy())


def _of_set(grouping: Grouping, profile: Profile, role: Role, block: Any) -> Crosstab:
    rows, is_observed = rows_of_block(grouping.table, block)
    counts = sums_by_group(rows, grouping.codes, grouping.weights, len(grouping.clusters))
    table = _with_bases(grouping, profile, role, ~is_observed)
    return _with_levels(grouping, table, block.levels, counts.toarray())


def _of_levels(
    grouping: Grouping, profile: Profile, role: Role, column: Column, counts: Floats
) -> Crosstab:
    coded = as_coded(grouping.cells(column))
    is_gap = np.isin(column.codes(coded.values), [MISSING, column.unseen])
    is_missing = is_gap[coded.codes] if is_gap.any() else np.zeros(len(coded), bool)
    table = _with_bases(grouping, profile, role, is_missing)
    points = [i for i, level in enumerate(column.levels) if level is not None]
    if column.is_ordered and len(points) >= _FEWEST_POINTS:
        table = replace(table, top_two=tuple(points[-2:]))
    kept = np.flatnonzero(counts.any(axis=0) | column.is_ordered)  # a scale keeps its empty points
    return _with_levels(grouping, table, [column.levels[i] for i in kept], counts[:, kept])


def _of_numbers(grouping: Grouping, profile: Profile, role: Role, column: Column) -> Crosstab:
    numbers = grouping.numbers(column)
    is_missing = np.isnan(numbers)
    table = _with_bases(grouping, profile, role, is_missing)
    if profile.cycle:  # a circle has no quartiles
        return replace(table, means=profile.values[:, 0])
    known = numbers[~is_missing]
    is_short = column.unit == "number" and not column.offset and np.ptp(known) < _MOST_POINTS
    are_points = is_short and abs(known[0]) <= 2 * _MOST_POINTS and not (known % 1).any()
    points = np.arange(known.min(), known.max() + 1) if are_points else np.zeros(0)
    is_scale = len(points) >= _FEWEST_POINTS and points[0] <= 1
    is_flag = points.tolist() == [0, 1]
    if is_scale or is_flag or profile.unit == "share":  # the last are labelled codes
        points = points if is_scale else np.unique(known)
        counts = grouping.totals_by(np.searchsorted(points, numbers), len(points) + 1)[:, :-1]
        table = _with_levels(grouping, table, (points + column.offset).tolist(), counts)
        if not is_scale:
            return table
        table = replace(table, top_two=(len(points) - 2, len(points) - 1))
    return _with_numbers(grouping, table, numbers)


def _with_numbers(grouping: Grouping, table: Crosstab, numbers: Floats) -> Crosstab:
    k = len(grouping.clusters)
    means, variances = np.full((2, k), np.nan)
    quartiles, parts = np.full((k + 1, len(QUARTILES)), np.nan), []
    for c, rows in enumerate(grouping.members):
        rows = rows[~np.isnan(numbers[rows])]  # noqa: PLW2901
        if len(rows):
            own, weights = numbers[rows], None if grouping.is_plain else grouping.weights[rows]
            means[c] = own[0] + np.average(own - own[0], weights=weights)  # exact if all are equal
            variances[c] = np.average((own - means[c]) ** 2, weights=weights)
            quartiles[c] = _quartiles(own, weights)
            parts.append(rows)
    rows = np.concatenate(parts)
    quartiles[k] = _quartiles(numbers[rows], None if grouping.is_plain else grouping.weights[rows])
    return replace(table, means=means, variances=variances, quartiles=quartiles)


def _quartiles(numbers: Floats, weights: Floats | None) -> Array:
    """Invert the distribution function, and average where it is flat.

    This is definition 2 of Hyndman and Fan (1996), under which a weight acts as copies do.
    """
    if weights is None:
        return np.asarray(np.quantile(numbers, QUARTILES, method="averaged_inverted_cdf"))
    order = np.argsort(numbers)
    running = np.cumsum(weights[order])
    # The margin keeps a flat stretch from being lost to the rounding of the sums.
    around = np.searchsorted(ratio(running, running[-1]), QUARTILES + np.array([[-1e-11], [1e-11]]))
    return np.asarray(numbers[order[around]].mean(axis=0))
