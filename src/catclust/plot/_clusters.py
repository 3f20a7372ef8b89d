"""Pictures of any clusterer's results."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from catclust._analysis import comparison
from catclust._analysis.comparison import colour_of
from catclust._analysis.describe import Description
from catclust._analysis.grouping import Grouping
from catclust._analysis.segmentation import Segmentation
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import STABLE
from catclust._analysis.weights import warn_if_left_out
from catclust._checks import check_choice, check_count
from catclust._distance.metric import is_precomputed
from catclust._knee import knee
from catclust._sampling import sample_rows
from catclust._table.schema import Schema
from catclust._typing import TableLike
from catclust.metrics import silhouette_samples
from catclust.plot._style import FAINT, GREY, INK, LITERAL, canvas, entitle, require, short

_MEASURES = {
    "cost": "cost",
    "bic": "BIC",
    "silhouette": "mean silhouette",
    "stability": "Jaccard of the least stable cluster",
}
_STEPS = 200  # in the outline of a cluster's silhouettes
_SHADES = LinearSegmentedColormap.from_list("", [comparison.BELOW, "#f7f7f7", comparison.ABOVE])


def k_curve(
    selection: Selection | Segmentation,
    measure: Literal["cost", "bic", "silhouette", "stability"] = "cost",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure against the number of clusters, with its knee and the recommended k.

    Parameters
    ----------
    selection : the result of `select_k`, or of `segment` without `n_clusters`
    measure : {"cost", "bic", "silhouette", "stability"}
        Only the first two have a knee.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.make_clusters(300, 4, random_state=0)
    >>> chosen = cc.select_k(cc.KMeans(n_init=3), X, range(1, 9), n_resamples=2, random_state=0)
    >>> cc.plot.k_curve(chosen).texts[0].get_text()
    'knee at 4'
    """
    given = selection.selection_ if isinstance(selection, Segmentation) else selection
    selection = require(
        given, Selection, "selection", "from select_k, or from a segment that chose k"
    )
    values = getattr(selection, check_choice("measure", measure, list(_MEASURES)))
    if not (known := np.isfinite(values)).any():
        others = [name for name in _MEASURES if np.isfinite(getattr(selection, name)).any()]
        raise ValueError(f"This estimator gives no {measure}. Choose a measure from {others}.")
    ks, values, lowest = selection.k[known], values[known], selection.stability[known]
    ax, blue = canvas(ax, 6.4, 4, "left", "bottom"), colour_of(0)
    ax.plot(ks, values, ".-", color=blue)
    stable, shaky = lowest >= STABLE, lowest < STABLE  # neither, where it was not measured
    for shown, face, name in (
        (stable, blue, "all clusters stable"),
        (shaky, "white", "some unstable"),
    ):
        if shown.any():
            ax.plot(ks[shown], values[shown], "o", color=blue, mfc=face, ms=7, label=name)
    if (best := selection.n_clusters_) in ks and selection.has_clusters:
        ax.axvspan(best - 0.25, best + 0.25, color=FAINT, zorder=0, label=f"recommended: {best}")
    if measure in {"cost", "bic"} and (bend := knee(ks, values)) is not None:
        ax.annotate(
            f"knee at {bend}",
            (bend, values[ks == bend][0]),
            (30, 20),
            textcoords="offset points",
            arrowprops={"arrowstyle": "->", "color": INK, "shrinkB": 6},
        )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    ax.set(xlabel="number of clusters", ylabel=_MEASURES[measure])
    ax.legend(edgecolor=FAINT, framealpha=1, fontsize=9)
    return entitle(ax, "Choosing k" if selection.has_clusters else "The table has no clusters")


def silhouette(
    X: TableLike,
    labels: Any,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    sample_weight: ArrayLike | None = None,
    max_rows: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's silhouettes in order. Rows left of 0 are nearer to another cluster.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,), a fitted clusterer, or the result of `segment`
        Rows labelled -1 are left out.
    metric, schema
        As in `pdist`.
    sample_weight : array-like of shape (n_rows,), optional
        Sampling weights, of which only the ratios matter.
    max_rows : int
        A larger table is sampled, always in the same way.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> cc.plot.silhouette([[0], [1], [8], [9]], ["a", "a", "b", "b"]).get_title()
    'Mean silhouette 0.87'
    """
    if is_precomputed(metric):
        raise ValueError("This picture needs the table itself, not precomputed distances.")
    grouping = Grouping.of(X, labels, schema, sample_weight)
    warn_if_left_out(labels, sample_weight)
    table, codes, weights, n = grouping.table, grouping.codes, grouping.weights, len(grouping.table)
    if n > check_count("max_rows", max_rows):
        rows = sample_rows(n, max_rows, np.random.default_rng(0))
        table, codes, weights = table.take(rows), codes[rows], weights[rows]
    weights = weights / weights[weights > 0].mean()
    values = silhouette_samples(table, codes, metric, sample_weight=weights)
    codes = np.where(np.isnan(values), -1, codes)
    ax, top, ticks = canvas(ax, 6.4, 4.6, "bottom"), 0.0, {}
    for c in np.unique(codes[codes >= 0]):
        order = np.argsort(-values[codes == c])
        own, heights = values[codes == c][order], weights[codes == c][order]
        starts = np.unique(np.linspace(0, len(own), _STEPS).astype(int))[:-1]
        steps = np.add.reduceat(heights, starts)
        means, edges = np.add.reduceat(own * heights, starts) / steps, np.r_[0, steps.cumsum()]
        ax.stairs(means, top + edges, orientation="horizontal", fill=True, color=colour_of(c))
        name = f"{short(grouping.clusters[c])}  ({np.average(own, weights=heights):.2f})"
        ticks[top + edges[-1] / 2] = name
        top += edges[-1] + 0.025 * len(codes)
    mean = float(np.average(values[codes >= 0], weights=weights[codes >= 0]))
    ax.set_yticks(list(ticks), list(ticks.values()), **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.axvline(mean, color=INK, lw=0.9, ls=(0, (4, 3)))
    ax.axvline(0, color=GREY, lw=0.8)
    sampled = f", in a sample of {len(codes):,} rows" if len(codes) < n else ""
    ax.set(ylim=(top, -0.02 * top), xlabel=f"silhouette{sampled}", ylabel="cluster (mean)")
    return entitle(ax, f"Mean silhouette {mean:.2f}")


def profiles(
    description: Description | Segmentation, *, max_traits: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the clusters side by side, on the levels and numbers that set them apart most.

    Each cell has a share or a mean in the table's own units, and is shaded by how far that is from
    the figure for all rows. Outcomes come last, below a line.

    Parameters
    ----------
    description : the result of `describe` or `segment`
    max_traits : int
        The most lines, outcomes aside.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom()
    >>> cc.plot.profiles(cc.describe(X, y)).get_yticklabels()[0].get_text()
    'odor: none'
    """
    if isinstance(description, Segmentation):
        description = description.description_
    require(description, Description, "description", "from describe or segment")
    columns = comparison.compare_columns(description, check_count("max_traits", max_traits))
    lines, k = columns + comparison.compare_outcomes(description), len(description.clusters)
    if not lines:
        raise ValueError("Nothing sets these clusters apart, so there are no profiles to draw.")
    longest = max(len(text) for line in lines for text in line.texts)
    names = [f"{short(line.column, 48)}: {short(line.level)}" for line in lines]
    margin = max(4.2, 1.8 + 0.07 * max(map(len, names)))
    ax = canvas(ax, margin + (k + 1) * max(0.72, 0.09 * longest), 1.3 + 0.3 * len(lines))
    full, effects = comparison.FULL_SHADE, [line.effects for line in lines]
    mesh = ax.pcolormesh(effects, cmap=_SHADES, vmin=-full, vmax=full, edgecolors="white", lw=1.5)
    for y, line in enumerate(lines):
        for x, text in enumerate([*line.texts, line.overall]):
            colour = INK if x < k else GREY
            ax.text(x + 0.5, y + 0.53, text, ha="center", va="center", fontsize=9, color=colour)
    if len(lines) > len(columns):
        ax.axhline(len(columns), color=INK, lw=1)
    if description.is_weighted:
        sizes = [f"{share:.0%}" for share in (*description.shares, 1)]
    else:
        sizes = [f"{count:,.0f}" for count in (*description.counts, description.counts.sum())]
    clusters = zip((*description.clusters, "all"), sizes, strict=True)
    heads = [f"{short(cluster, 12)}\n({size})" for cluster, size in clusters]
    ax.xaxis.tick_top()
    ax.set_xticks(np.arange(k + 1) + 0.5, heads, **LITERAL)
    ax.set_yticks(np.arange(len(lines)) + 0.5, names, **LITERAL)
    ax.tick_params(length=0)
    ax.set(xlim=(0, k + 1), ylim=(len(lines), 0))
    bar = ax.figure.colorbar(mesh, ax=ax, shrink=0.5, aspect=14, pad=0.02)
    bar.set_ticks([-full, 0, full], labels=["lower", "usual", "higher"], fontsize=9)
    bar.ax.tick_params(length=0)
    bar.ax.set_frame_on(False)
    return entitle(ax, "What sets each cluster apart")
