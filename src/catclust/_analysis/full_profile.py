"""Every level and number by cluster, as the columns of a long data frame."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from catclust._analysis.crosstab import Crosstab
from catclust._analysis.significance import adjusted, effective_sizes, p_of_means, p_of_shares
from catclust._analysis.wording import format_level, format_share
from catclust._numeric import ratio
from catclust._typing import Floats

_QUARTILES = "lower quartile", "median", "upper quartile"
_NAMES = (
    *("role", "column", "heading", "statistic", "level", "cluster", "value", "overall", "index"),
    *("base", "effective_base", "missing", "p_value", "p_adjusted", "text", "overall_text"),
)


class _Lines(NamedTuple):
    """Arrays are lines x clusters, and `figures` and `texts` end with those of all rows."""

    statistics: Sequence[str]
    levels: Sequence[str | None]
    figures: Floats
    texts: list[list[str]]
    p_values: Floats
    has_index: bool


def full_profile(
    crosstabs: Sequence[Crosstab], clusters: Sequence[Hashable], sizes: Floats
) -> dict[Hashable, list[Any]]:
    """Give a row for each line and cluster."""
    frame: dict[Hashable, list[Any]] = {name: [] for name in _NAMES}
    for table in crosstabs:
        for lines in (*_shares(table), *_numbers(table)):
            values, overall = lines.figures[:, :-1], lines.figures[:, -1:]
            texts = np.array(lines.texts, object)
            index = np.where(lines.has_index & (overall > 0), 100 * ratio(values, overall), np.nan)
            block: dict[str, Any] = {
                "role": table.role,
                "column": str(table.profile.column),
                "heading": table.profile.heading,
                "statistic": np.array(lines.statistics, object)[:, None],
                "level": np.array(lines.levels, object)[:, None],
                "cluster": np.fromiter(clusters, object),
                "value": values,
                "overall": overall,
                "index": index,
                "base": table.bases.astype(np.int64),
                "effective_base": effective_sizes(table.weights, table.squared_weights),
                "missing": (1 - table.weights / sizes).round(12).clip(0),
                "p_value": lines.p_values,
                "text": texts[:, :-1],
                "overall_text": texts[:, -1:],
            }
            for name, cells in block.items():
                frame[name] += np.broadcast_to(cells, values.shape).ravel().tolist()
    # The columns that made the clusters differ by design, and would make the rest look surer.
    p_values, roles = np.array(frame["p_value"]), np.array(frame["role"])
    for role in set(frame["role"]):
        p_values[roles == role] = adjusted(p_values[roles == role])
    return frame | {"p_adjusted": p_values.tolist()}


def _shares(table: Crosstab) -> Iterator[_Lines]:
    if (counts := table.counts) is None:
        return
    labels = table.labels or [None] * len(table.levels)
    levels = list(map(format_level, table.levels, labels))
    statistics = ["share"] * len(levels)
    if table.top_two:
        counts = np.column_stack([counts, counts[:, table.top_two].sum(axis=1)])
        levels.append(" or ".join(levels[i] for i in table.top_two))
        statistics.append("top two")
    weights = np.append(table.weights, table.weights.sum())
    shares = ratio(np.vstack([counts, counts.sum(axis=0)]).T, weights)
    shares[:, weights == 0] = np.nan
    texts = [["-" if np.isnan(x) else format_share(x) for x in line] for line in shares.tolist()]
    p_values = p_of_shares(counts, table.weights, table.squared_weights).T
    yield _Lines(statistics, levels, shares, texts, p_values, has_index=True)


def _numbers(table: Crosstab) -> Iterator[_Lines]:
    if (means := table.means) is None:
        return
    profile, weights = table.profile, table.weights
    if profile.unit == "share":  # a scale whose points are all labelled
        profile = replace(profile, unit="number")
    p_values, has_index = np.full((1, len(means)), np.nan), False
    if table.variances is None or table.quartiles is None:
        figures = np.append(means, profile.overall)[None]
    else:
        overall = np.average(means[weights > 0], weights=weights[weights > 0])
        figures = np.vstack([np.append(means, overall), table.quartiles.T])
        p_values = np.full((len(figures), len(means)), np.nan)
        p_values[0] = p_of_means(means, table.variances, weights, table.squared_weights)
        # A ratio needs a true zero.
        has_index = profile.unit in {"number", "duration"} and not (figures < 0).any()
    statistics = ("mean", *_QUARTILES)[: len(figures)]
    texts = list(map(profile.format, figures.tolist()))
    figures = figures + profile.offset
    yield _Lines(statistics, [None] * len(figures), figures, texts, p_values, has_index)
