"""Outcomes of latent classes, corrected for the rows that are put in the wrong class.

This is the BCH method (Bolck, Croon and Hagenaars, 2004) with the sandwich variance of Vermunt
(2010). A row counts toward every class, by the inverse of the table of classification errors.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from catclust._analysis.blocks import rows_of_block
from catclust._analysis.grouping import Grouping
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.profiling import profile_columns
from catclust._analysis.wording import format_level, format_share, in_share
from catclust._cluster.latent_class import LatentClass
from catclust._numeric import ratio
from catclust._table.blocks import Block
from catclust._table.cells import as_coded
from catclust._typing import Floats, TableLike

_Z = 1.959963984540054  # for 95%
_WORST_CONDITION = 1e6


def profile_outcomes(
    outcomes: Grouping, model: Any, X: TableLike
) -> tuple[list[Profile], list[Trait]]:
    """Profile outcomes, with the correction if `model`, which labelled `X`, has latent classes."""
    profiles, traits = profile_columns(outcomes, as_outcomes=True)
    classes = getattr(model, "model_", model)
    if not isinstance(classes, LatentClass) or not getattr(model, "has_clusters_", True):
        return profiles, traits
    if not 1 < len(outcomes.clusters) == classes.n_clusters_:
        return profiles, traits
    joint = np.array([outcomes.totals(own) for own in classes.predict_proba(X).T])
    errors = joint / joint.sum(axis=1, keepdims=True)  # the chance of each label, in each class
    if np.linalg.cond(errors) > _WORST_CONDITION:
        return profiles, traits
    inverse = np.linalg.inv(errors)
    # The method assumes that an outcome had no say in the labels.
    used = {name for name in classes.selected_columns_ if outcomes.table.schema.named}
    found = {
        p.column: p if p.cycle or p.column in used else _profile(outcomes, p, inverse)
        for p in profiles
    }
    return list(found.values()), [_trait(outcomes, found[t.column], t) for t in traits]


def _cells(outcomes: Grouping, profile: Profile) -> Iterator[Floats]:
    """Give each row's number, or its indicator of each level in turn, with NaN for a gap."""
    schema = outcomes.table.schema
    column, cells = schema[profile.column], outcomes.table.cells[schema.names.index(profile.column)]
    assert cells is not None
    if isinstance(column, Block):
        rows, is_observed = rows_of_block(outcomes.table, column)
        for code in column.codes(profile.levels):
            yield np.where(is_observed, rows[:, [code - 1]].toarray().ravel(), np.nan)
    elif not column.is_continuous:
        coded = as_coded(cells)
        codes = np.array(column.codes(coded.values))[coded.codes]
        for code in column.codes(profile.levels):
            yield np.where(codes > 0, codes == code, np.nan)
    else:
        numbers = outcomes.numbers(column)
        for level in profile.levels:
            is_level = np.where(np.isnan(numbers), np.nan, numbers + column.offset == level)
            yield numbers if level is None else is_level


def _is_share(outcomes: Grouping, profile: Profile) -> bool:
    if profile.unit != "number":
        return profile.unit == "share"
    numbers = outcomes.numbers(outcomes.table.schema[profile.column])
    return not profile.offset and bool(np.isin(numbers[~np.isnan(numbers)], (0, 1)).all())


def _profile(outcomes: Grouping, profile: Profile, inverse: Floats) -> Profile:
    """Correct the values. Their variance has the squared sampling weight of each copy of a row."""
    values, intervals = np.empty_like(profile.values), np.empty((*profile.values.shape, 2))
    is_share, relative = _is_share(outcomes, profile), outcomes.weights / outcomes.weights.max()
    outcomes = replace(outcomes, weights=relative)
    each = relative if outcomes.copies is None else ratio(relative, outcomes.copies)
    for i, cells in enumerate(_cells(outcomes, profile)):
        deviations = np.nan_to_num(cells - profile.overall[i])
        powers = [~np.isnan(cells), deviations, deviations**2]
        sizes, sums = (outcomes.totals(power) @ inverse for power in powers[:2])
        if (sizes <= 0).any():  # a class has next to no observed cell
            return profile
        zeroth, first, second = (outcomes.totals(each * power) @ inverse**2 for power in powers)
        shifts = sums / sizes
        variances = np.maximum(second - 2 * shifts * first + shifts**2 * zeroth, 0) / sizes**2
        means = centres = profile.overall[i] + shifts
        margins = _Z * np.sqrt(variances)
        if is_share:  # Wilson's interval, for as many rows as would give this variance
            means = np.clip(means, 0, 1)
            spreads = means * (1 - means)
            n = np.where(spreads > 1e-9, ratio(spreads, variances), 0)
            extra = _Z**2 / np.where(n > 0, n, sizes**2 / zeroth)
            centres = (means + extra / 2) / (1 + extra)
            margins = np.sqrt(spreads * extra + extra**2 / 4) / (1 + extra)
        values[:, i], intervals[:, i] = means, np.transpose([centres - margins, centres + margins])
    return replace(
        profile, values=values, intervals=intervals.clip(0, 1) if is_share else intervals
    )


def _trait(outcomes: Grouping, profile: Profile, trait: Trait) -> Trait:
    if profile.intervals is None:
        return trait
    c, i = outcomes.clusters.index(trait.cluster), profile.levels.index(trait.level)
    offset, overall = profile.offset, float(profile.overall[i])
    value, (low, high) = float(profile.values[c, i]), profile.intervals[c, i].tolist()
    if _is_share(outcomes, profile):
        is_flag = profile.unit == "number"
        one = format_level(1, outcomes.label(profile.column, 1)) if is_flag else None
        text = f"{'includes' if profile.is_set else 'is'} {one or profile.format_level(i)} "
        text += in_share(value, overall)
        ends = [format_share(low), format_share(high)]
    else:
        own, usual, *ends = profile.format([value, overall, low, high])
        text = f"averages {own} ({usual} overall)"
    text = f"{profile.heading} {text}, 95% interval {ends[0]} to {ends[1]}"
    return replace(trait, value=value + offset, interval=(low + offset, high + offset), text=text)
