"""A segmentation as one web page, with no script and nothing to fetch."""

from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from catclust._analysis import comparison
from catclust._analysis.describe import Description
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import Stability
from catclust._analysis.wording import format_share

_TRAITS_PER_CARD, _COMPARED_LINES, _RANKED_COLUMNS = 4, 16, 10


def render(
    description: Description,
    stability: Stability,
    selection: Selection | None,
    notes: Sequence[str],
    title: str,
    names: Sequence[str] | None,
    *,
    has_clusters: bool,
) -> str:
    """Fill the template."""
    k = len(description.clusters)
    if names is not None and (isinstance(names, str | dict) or len(names) != k):
        raise ValueError(f"names must list one name for each of the {k} segments, not {names!r}.")
    profiles = {p.column: p for p in description.profiles}
    outcomes = {p.column: p for p in description.outcome_profiles}
    shares = description.sizes / description.sizes.sum()
    segments = [
        {
            "label": c,
            "name": f"Segment {c}" if names is None else list(names)[c],
            "colour": comparison.colour_of(c),
            "size": f"{description.sizes[c]:,.0f}",
            "share": shares[c],
            "verdict": stability.verdicts[c],
            "jaccard": stability.jaccard[c],
            "traits": [
                _bars(trait, profiles[trait.column])
                for trait in description.traits_of(c)[:_TRAITS_PER_CARD]
            ],
            "outcomes": [
                _bars(trait, outcomes[trait.column])
                for trait in description.outcomes
                if trait.cluster == c
            ],
        }
        for c in range(k)
    ]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(percent=format_share, shade=_shade)
    template = resources.files("catclust._analysis").joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(
        title=title,
        named=names is not None,
        n_rows=f"{description.sizes.sum() + description.n_unclustered:,.0f}",
        n_columns=len(profiles),
        n_unclustered=description.n_unclustered,
        segments=segments,
        lines=comparison.compare_columns(description, _COMPARED_LINES),
        outcome_lines=comparison.compare_outcomes(description),
        importance=description._best_explained()[:_RANKED_COLUMNS],
        notes=notes,
        search=selection and {name: v for name, v in selection._shown().items() if name},
        has_clusters=has_clusters and (selection is None or selection.has_clusters),
    )


def _bars(trait: Trait, profile: Profile) -> dict[str, Any]:
    """Give a trait's lengths from 0 to 1. Dates, cycles and signed numbers start from no zero."""
    lengths = None
    if profile.unit == "share":
        lengths = trait.value, trait.overall
    elif (
        profile.unit in {"number", "duration"}
        and np.nanmin(profile.values) >= 0
        and not profile.cycle
    ):
        longest = np.nanmax(profile.values) or 1
        lengths = trait.value / longest, trait.overall / longest
    column = profile.heading
    rest = trait.text.removeprefix(column).replace(" overall)", "\N{NO-BREAK SPACE}overall)")
    return {"column": column, "rest": rest, "lengths": lengths}


def _shade(effect: float) -> str:
    opacity = round(255 * min(1, abs(effect) / comparison.FULL_SHADE))
    return f"{comparison.ABOVE if effect > 0 else comparison.BELOW}{opacity:02x}"
