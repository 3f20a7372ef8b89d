"""A picture of the rows themselves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from catclust._analysis.comparison import PALETTE, colour_of
from catclust._analysis.grouping import Grouping
from catclust._analysis.row_map import RowMap
from catclust._checks import check_count
from catclust._table.schema import Schema
from catclust._typing import TableLike
from catclust.plot._style import GREY, INK, LITERAL, canvas, entitle, short

_MOST_NAMED = 30  # clusters, at their centres
_LARGEST_DOT = 400  # square points


def scatter(
    X: TableLike,
    labels: Any = None,
    *,
    sample_weight: ArrayLike | None = None,
    schema: Schema | None = None,
    max_rows: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows on the first two components of `FAMD`, coloured by cluster.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,), a fitted clusterer, or the result of `segment`, optional
        Rows labelled -1 are grey.
    sample_weight : array-like of shape (n_rows,), optional
        Weights shape the components and the sizes of the dots.
    schema : Schema, optional
        By default, that of a fitted clusterer.
    max_rows : int
        The most rows to draw. The sample is always the same, and the components use every row.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_heart()
    >>> cc.plot.scatter(X, y).get_title()
    'Map of 303 rows'
    """
    max_rows = check_count("max_rows", max_rows)
    grouping = Grouping.of(X, labels, schema, sample_weight)
    found = RowMap.of(grouping, max_rows)
    ax, n_shown = canvas(ax, 7, 5.2, "left", "bottom"), len(found.points)

    # Equal rows of one cluster are one dot, with the area of them all.
    keys = np.c_[found.points, found.codes]
    _, firsts, dots = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    rows, weights = firsts[order], np.bincount(dots.ravel(), found.weights)[order]
    unit = min(np.clip(4e4 / n_shown, 7, 30) / found.weights.mean(), _LARGEST_DOT / weights.max())
    colours = to_rgba_array([*map(colour_of, range(len(grouping.clusters))), GREY])
    ax.scatter(
        found.points[rows, 0],
        found.points[rows, 1],
        s=np.maximum(unit * weights, 2),
        c=colours[found.codes[rows]],
        alpha=0.6,
        linewidths=0,
    )
    if labels is not None:
        _name_clusters(ax, grouping, found)
    for i, axis in enumerate((ax.xaxis, ax.yaxis)):
        leaders = ", ".join(short(name, 20) for name in found.leaders[i])
        text = f"component {i + 1} ({found.shares[i]:.1%} of the variance)\n{leaders}"
        axis.set_label_text(text.rstrip(), fontsize=9, **LITERAL)
    ax.set_aspect("equal", adjustable="datalim")
    sampled = f"{n_shown:,} of " if n_shown < found.n_rows else ""
    return entitle(ax, f"Map of {sampled}{found.n_rows:,} row{'s' * (found.n_rows > 1)}")


def _name_clusters(ax: Axes, grouping: Grouping, found: RowMap) -> None:
    """Name the largest clusters at their centres, and give a legend if no colour repeats."""
    sizes, halo = grouping.totals(1), [withStroke(linewidth=3, foreground="white")]
    style = {"ha": "center", "va": "center", "color": INK, "weight": "bold", **LITERAL}
    for c in np.argsort(-sizes, kind="stable")[:_MOST_NAMED]:
        ax.annotate(short(grouping.clusters[c], 16), found.centres[c], path_effects=halo, **style)
    if len(sizes) > len(PALETTE):
        return
    names = [short(cluster) for cluster in grouping.clusters]
    colours = [colour_of(c) for c in range(len(sizes))]
    if (unclustered := grouping.weights[grouping.codes < 0].sum()) > 0:
        names, colours, sizes = [*names, "no cluster"], [*colours, GREY], np.r_[sizes, unclustered]
    handles = [Line2D([], [], marker="o", ls="", color=colour) for colour in colours]
    legend = ax.legend(
        handles,
        [""] * len(names),  # some versions drop a label that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=9,
        handletextpad=0.1,
    )
    for text, name, share in zip(legend.get_texts(), names, sizes / sizes.sum(), strict=True):
        text.set(text=f"{name}  ({share:.1%})", **LITERAL)
