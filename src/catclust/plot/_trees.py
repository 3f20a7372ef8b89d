"""A dendrogram of any number of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from catclust._analysis.comparison import PALETTE, colour_of
from catclust._checks import check_count, is_estimator
from catclust._cluster.hierarchy.cutting import cut
from catclust._cluster.hierarchy.estimators import AgglomerativeClustering, DivisiveClustering
from catclust._numeric import ends_of_chains
from catclust._typing import Array, Floats
from catclust.plot._style import GREY, LITERAL, canvas, entitle, short


def dendrogram(
    tree: Any,
    n_clusters: int | None = None,
    *,
    labels: Sequence[Any] | None = None,
    max_leaves: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, with its lesser branches folded so that it reads at any size.

    The branches that are opened first are those above the cut, and then those with the most height
    times rows. A folded branch is a wedge as high as its last merge, and widens with its rows.

    Parameters
    ----------
    tree : linkage matrix, or a fitted `AgglomerativeClustering` or `DivisiveClustering`
    n_clusters : int, optional
        The clusters to colour, numbered as by `cut`. By default an estimator's own, or none.
    labels : sequence, optional
        A name for each row.
    max_leaves : int
        The most rows and wedges to draw.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.load_heart()
    >>> len(cc.plot.dendrogram(cc.linkage(X, "ward"), 3).get_xticks())
    40
    """
    is_model = is_estimator(tree)
    if is_model and not isinstance(tree, AgglomerativeClustering | DivisiveClustering):
        raise TypeError(f"{type(tree).__name__} has no tree of rows to draw.")
    k = n_clusters if n_clusters is not None else tree.n_clusters_ if is_model else 1
    Z = tree.linkage_matrix_ if is_model else tree
    clusters, Z = cut(Z, k), np.asarray(Z, np.float64)
    n = len(clusters)
    rows, n_given = (tree.leaves_, len(tree.labels_)) if is_model else (np.arange(n), n)
    names = range(n_given) if labels is None else list(labels)
    if len(names) != n_given:
        raise ValueError(f"The tree has {n_given} rows, but labels has {len(names)}.")
    heights, sizes = np.append(np.zeros(n), Z[:, 2]), np.append(np.ones(n), Z[:, 3])
    tips, opened = _open(Z, heights * sizes, 2 * n - k, check_count("max_leaves", max_leaves))
    first_rows = _first_rows(Z)

    def colour(node: int) -> str:
        return GREY if node >= 2 * n - k else colour_of(clusters[first_rows[node]])

    widths = 1 + (len(tips) < n) * 0.6 * len(tips) * sizes[tips] / sizes[-1]
    middles = np.cumsum(widths) - widths / 2
    x, lines, colours = dict(zip(tips, middles, strict=True)), [], []
    for node in sorted(opened):  # children come before their parents
        children, top = Z[node - n, :2].astype(int), heights[node]
        x[node] = np.mean([x[child] for child in children])
        lines += [[(x[c], heights[c]), (x[c], top)] for c in children]
        lines += [[(x[c], top) for c in children]]
        colours += [*map(colour, children), colour(node)]
    wedges = [
        [(x[tip] - width / 2 + 0.15, 0), (x[tip], heights[tip]), (x[tip] + width / 2 - 0.15, 0)]
        for tip, width in zip(tips, widths, strict=True)
    ]
    ax = canvas(ax, 10, 4.8, "left")
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.3, capstyle="round"))
    ax.add_collection(PolyCollection(wedges, color=[colour(t) for t in tips], alpha=0.45, lw=0.6))
    texts = [short(names[rows[t]], 20) if t < n else f"({sizes[t]:,.0f})" for t in tips]
    if labels is None and len(tips) < n:  # a row's number would read as a count
        texts = [f"{sizes[tip]:,.0f}" for tip in tips]
        ax.set_xlabel("rows in each branch")
    ax.set_xticks(middles, texts, rotation=90, fontsize=8, **LITERAL)
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(-0.5, widths.sum() + 0.5), ylim=(0, 1.04 * heights.max() or 1), ylabel="height")
    if k > 1:
        ax.axhline(heights[2 * n - k - 1 :][:2].mean(), color=GREY, lw=0.8, ls=(0, (4, 3)))
    if 1 < k <= len(PALETTE):
        counts = enumerate(np.bincount(clusters))
        keys = [Patch(color=colour_of(c), label=f"{c}: {count:,}") for c, count in counts]
        ax.legend(
            handles=keys,
            title="cluster: rows",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
    return entitle(ax, f"Tree of {n:,} rows")


def _open(Z: Floats, bulks: Floats, first_cut: int, most: int) -> tuple[list[int], list[int]]:
    """Give the nodes that stay folded, from left to right, and those above them."""
    n = len(Z) + 1
    tips, opened = [2 * n - 2], []
    while len(tips) < min(most, n):
        node = max(tips, key=lambda tip: (tip >= first_cut, tip >= n, bulks[tip], tip))
        at = tips.index(node)
        tips[at : at + 1] = Z[node - n, :2].astype(int).tolist()
        opened.append(node)
    return tips, opened


def _first_rows(Z: Floats) -> Array:
    """Give one row below each node."""
    return ends_of_chains(np.append(np.arange(len(Z) + 1), Z[:, 0]).astype(np.intp))
