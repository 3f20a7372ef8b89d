"""Described clusters as one web page, with no script and nothing to fetch."""

from collections.abc import Sequence
from importlib import resources
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
from jinja2 import Environment, FunctionLoader, StrictUndefined

from catclust._analysis import comparison
from catclust._analysis.density import Density
from catclust._analysis.findings import SMALL_BASE, Findings
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import Stability
from catclust._analysis.wording import format_share
from catclust._fit.fit_statistics import FitStatistics

_TRAITS_PER_CARD, _BACKGROUND_PER_CARD, _COMPARED_LINES, _RANKED_COLUMNS = 4, 2, 16, 10
_ALPHA, _SHOWN_PAIRS = 0.05, 5
_CELL = 16  # the side of a cell of the map, in its own units
_ROLES = {"basis": "Used", "background": "Background", "outcome": "Outcome"}


def render(
    description: Findings,
    title: str,
    names: Sequence[str] | None,
    *,
    statistics: FitStatistics | None = None,
    stability: Stability | None = None,
    selection: Selection | None = None,
    notes: Sequence[str] = (),
    has_clusters: bool = True,
) -> str:
    """Fill the template."""
    k = len(description.clusters)
    if names is not None and (isinstance(names, str | dict) or len(names) != k):
        raise ValueError(f"names must list one name for each of the {k} segments, not {names!r}.")
    if statistics is not None and (n_classes := len(statistics.mean_posteriors)) != k:
        raise ValueError(f"statistics are of {n_classes} classes, but there are {k} segments.")
    segments = _segments(description, names, stability)
    files = resources.files("catclust._analysis")
    environment = Environment(
        loader=FunctionLoader(lambda name: files.joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=format_share, shade=_shade)
    return environment.get_template("report.html").render(
        title=title,
        named=names is not None,
        n_rows=f"{description.counts.sum():,.0f}",
        n_columns=len(description.profiles),
        n_unclustered=description.n_unclustered,
        effective_size=description.is_weighted and f"{description.effective_size:,.0f}",
        segments=segments,
        map=description.density and _map(description.density),
        lines=comparison.compare_columns(description, _COMPARED_LINES),
        outcome_lines=comparison.compare_outcomes(description),
        importance=description._best_explained()[:_RANKED_COLUMNS],
        blocks=_blocks(description) if description.crosstabs else [],
        set_aside=description.set_aside,
        statistics=_statistics(statistics or description.statistics, description, segments),
        is_corrected=any(trait.interval for trait in description.outcomes),
        alpha=_ALPHA,
        small_base=SMALL_BASE,
        notes=notes,
        search=selection and {name: v for name, v in selection._shown().items() if name},
        has_clusters=has_clusters and (selection is None or selection.has_clusters),
    )


def _segments(
    description: Findings, names: Sequence[str] | None, stability: Stability | None
) -> list[dict[str, Any]]:
    """Give what each segment's card shows."""

    def bars(traits: Sequence[Trait], profiles: Sequence[Profile], cluster: Any) -> list[Any]:
        by_column = {profile.column: comparison.as_share(profile) for profile in profiles}
        return [_bars(t, by_column[t.column]) for t in traits if t.cluster == cluster]

    about, segments = description, []
    is_numbered = all(type(cluster) is int for cluster in about.clusters)
    for c, cluster in enumerate(about.clusters):
        name = f"Segment {cluster}" if is_numbered else str(cluster)
        background = bars(
            about._beyond_chance(about.background, cluster), about.background_profiles, cluster
        )
        segments.append(
            {
                "label": cluster,
                "number": cluster if is_numbered else c + 1,
                "name": name if names is None else list(names)[c],
                "colour": comparison.colour_of(c),
                "size": f"{about.counts[c]:,.0f}",
                "share": about.shares[c],
                "is_small": about.counts[c] < SMALL_BASE,
                "verdict": stability and stability.verdicts[c],
                "jaccard": stability and stability.jaccard[c],
                "traits": bars(
                    about.traits_of(cluster)[:_TRAITS_PER_CARD], about.profiles, cluster
                ),
                "background": background[:_BACKGROUND_PER_CARD],
                "outcomes": bars(about.outcomes, about.outcome_profiles, cluster),
            }
        )
    return segments


def _map(density: Density) -> dict[str, Any]:
    """Lay out a dot for each cell. Radii go by the fourth root, so that thin regions show."""
    height, width = density.shares.shape
    radii = (0.52 * _CELL * (density.shares / density.shares.max()) ** 0.25).round(1)
    dots: list[list[tuple[float, ...]]] = [[] for _ in density.centres]
    for i, j in np.argwhere(density.shares > 0).tolist():
        dots[density.commonest[i, j]].append(
            (_CELL * (j + 2), _CELL * (height + 1 - i), radii[i, j])
        )
    return {
        "width": _CELL * (width + 3),
        "height": _CELL * (height + 3),
        "dots": dots,
        "centres": [
            (c, round(_CELL * (x + 2)), round(_CELL * (height + 1 - y)))
            for c, (x, y) in enumerate(density.centres.tolist())
            if np.isfinite(x)
        ],
        "n_rows": f"{density.n_rows:,}",
        "explained": density.explained,
    }


def _blocks(description: Findings) -> list[dict[str, Any]]:
    """Turn the long profile into a table for each column, with a cell for each segment."""
    profile, k = description._full_profile(), len(description.clusters)
    cells = [dict(zip(profile, row, strict=True)) for row in zip(*profile.values(), strict=True)]
    blocks = []
    for (role, _), group in groupby(cells, itemgetter("role", "column")):
        own = list(group)
        bases, gaps = ([cell[key] for cell in own[:k]] for key in ("base", "missing"))
        blocks.append(
            {
                "role": _ROLES[role],
                "heading": own[0]["heading"],
                "lines": [_line(own[i : i + k]) for i in range(0, len(own), k)],
                "bases": [f"{base:,.0f}" for base in bases],
                "base": f"{sum(bases):,.0f}",
                "smallest_base": f"{min(bases):,.0f}",
                "is_small": [cell["effective_base"] < SMALL_BASE for cell in own[:k]],
                "gaps": gaps,
                "missing": float(description.shares @ gaps),
            }
        )
    return blocks


def _line(cells: list[dict[Any, Any]]) -> dict[str, Any]:
    def shown(cell: dict[Any, Any]) -> tuple[str, str, str]:
        side = "above" if cell["value"] > cell["overall"] else "below"
        index = f"{cell['index']:,.0f}" if np.isfinite(cell["index"]) else ""
        return cell["text"], index, side if cell["p_adjusted"] < _ALPHA else ""

    statistic, level = cells[0]["statistic"], cells[0]["level"]
    name = {"share": level, "top two": f"Top two: {level}"}.get(statistic, statistic.capitalize())
    return {"name": name, "cells": list(map(shown, cells)), "overall": cells[0]["overall_text"]}


def _statistics(
    fit: FitStatistics | None, description: Findings, segments: list[dict[str, Any]]
) -> list[tuple[str, str]]:
    """Name and write each statistic that is known."""
    if fit is None:
        return []
    figures = [
        ("Parameters", fit.n_parameters, ","),
        ("Log-likelihood", fit.log_likelihood, ",.1f"),
        ("AIC", fit.aic, ",.1f"),
        ("BIC", fit.bic, ",.1f"),
        ("Adjusted BIC", fit.adjusted_bic, ",.1f"),
        ("ICL", fit.icl, ",.1f"),
        ("Entropy, which is 1 if every row's class is certain", fit.entropy, ".2f"),
    ]
    for segment in segments:
        posterior = np.diag(fit.mean_posteriors)[segment["label"]]
        figures.append((f"Mean posterior of {segment['name']}", posterior, ".2f"))
    if fit.n_starts:
        figures += [
            (
                f"Of {fit.n_starts} fresh starts, those that found this optimum",
                fit.n_replicated,
                ",",
            ),
            ("Those that found a better one", fit.n_better, ","),
        ]
    figures += [
        ("Likelihood ratio to one class fewer", fit.likelihood_ratio, ",.1f"),
        (f"Its p-value, from {len(fit.bootstrap_ratios)} bootstrap samples", fit.p_value, ".3f"),
    ]
    headings = {profile.column: profile.heading for profile in description.profiles}
    for pair, residual in islice(fit.bivariate_residuals.items(), _SHOWN_PAIRS):
        a, b = (headings.get(name, name) for name in pair)
        figures.append((f"Bivariate residual of “{a}” and “{b}”", residual, ",.1f"))
    return [(name, format(x, form)) for name, x, form in figures if np.isfinite(x)]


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
