"""Clusters side by side, as the picture of profiles and the report both show them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from catclust._analysis.findings import Findings
from catclust._analysis.profiles import Profile, Trait
from catclust._typing import Floats

PALETTE = (
    *("#2f6fb0", "#e8862b", "#3a9d6e", "#cf4a55", "#8566b8"),
    *("#2aa7b8", "#c9a227", "#d772ae", "#8a6248", "#7c9a2d"),
)
BELOW, ABOVE = "#5b9bd5", "#ee8a4f"  # light enough for dark text
FULL_SHADE = 1.5  # standard deviations


class Line(NamedTuple):
    """One level's share or one number's mean, in each cluster and overall."""

    column: str
    level: str  # "mean" for a number
    texts: list[str]
    overall: str
    effects: Floats  # each cluster's distance from the overall figure, in standard deviations


def colour_of(index: int) -> str:
    """Give a cluster the same colour in every picture."""
    return PALETTE[index % len(PALETTE)]


def compare_columns(description: Findings, most: int) -> list[Line]:
    """Take each cluster's strongest trait, then each one's next, and so on, up to `most` lines."""
    traits = [description.traits_of(cluster) for cluster in description.clusters]
    ranked = sorted(description.profiles, key=lambda profile: -profile.importance)
    return _lines(ranked, [trait for trait in chain(*zip_longest(*traits)) if trait], most)


def compare_outcomes(description: Findings) -> list[Line]:
    """Give a line for each outcome, or for each of its levels that marks some cluster."""
    return _lines(description.outcome_profiles, description.outcomes, len(description.outcomes))


def _lines(profiles: Sequence[Profile], traits: Sequence[Trait], most: int) -> list[Line]:
    mirrored = {p.column for p in profiles if len(p.levels) <= 2 and not p.is_set}
    chosen: dict[tuple[object, object], object] = {}
    for trait in traits:
        # The second of two levels only mirrors the first.
        key = trait.column, None if trait.column in mirrored else trait.level
        chosen.setdefault(key, trait.level)
    kept = {(column, level) for (column, _), level in list(chosen.items())[:most]}
    return [
        _line(as_share(profile), i)
        for profile in profiles
        for i, level in enumerate(profile.levels)
        if (profile.column, level) in kept
    ]


def as_share(profile: Profile) -> Profile:
    """Show a number that is 0 or 1, and so has the variance p(1 - p), as the share of 1."""
    p = profile.overall[0] if profile.unit == "number" else 0
    if 0 < p < 1 and np.isclose(profile.variance, p * (1 - p), rtol=1e-9, atol=0):
        return replace(profile, unit="share", levels=(1,), labels=())
    return profile


def _line(profile: Profile, i: int) -> Line:
    values, overall = profile.values[:, i], profile.overall[i]
    is_number = profile.unit != "share"
    deviation = np.sqrt(profile.variance if is_number else overall * (1 - overall))
    *texts, overall_text = profile.format([*values, overall])
    differences = values - overall
    if profile.cycle:
        differences = (differences + profile.cycle / 2) % profile.cycle - profile.cycle / 2
    return Line(
        profile.heading,
        "mean" if is_number else profile.format_level(i),
        texts,
        overall_text,
        np.nan_to_num(differences / (deviation or 1)),
    )
