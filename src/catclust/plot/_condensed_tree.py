"""HDBSCAN's condensed tree, of any number of rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from catclust._analysis.comparison import PALETTE, colour_of
from catclust._checks import check_count
from catclust._cluster.hdbscan import HDBSCAN
from catclust._numeric import ends_of_chains
from catclust._typing import Array, Floats
from catclust.plot._style import GREY, canvas, entitle, require

_MOST_STEPS = 200  # in the outline of a branch


def condensed_tree(model: HDBSCAN, *, max_branches: int = 60, ax: Axes | None = None) -> Axes:
    """Draw how the clusters of `HDBSCAN` lose rows and split as the density rises.

    A branch is as wide as the rows that it still has, so its area is its stability. The selected
    clusters have colours, and their parts are paler.

    Parameters
    ----------
    model : a fitted HDBSCAN
    max_branches : int
        Only so many are drawn, the most stable first, with the branches that lead to them.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.load_heart()
    >>> cc.plot.condensed_tree(cc.HDBSCAN(10).fit(X)).get_ylabel()
    'lambda (1 / distance)'
    """
    tree = require(model, HDBSCAN, "model", "a fitted HDBSCAN").condensed_tree_
    most = check_count("max_branches", max_branches)
    # From here on, the root is branch 0.
    root = int(tree["parent"].min())
    edges, selected = tree[tree["child"] > root], model.cluster_nodes_ - root
    parents = np.append(0, edges["parent"] - root)
    births = np.append(0, edges["lambda_val"])
    sizes = np.bincount(tree["parent"] - root, tree["child_size"])
    labels, links = np.full(len(parents), -1), parents.copy()
    labels[selected], links[selected] = np.arange(len(selected)), selected
    owners = labels[ends_of_chains(links)]
    holders = tree["parent"] - root
    stabilities = np.bincount(holders, tree["child_size"] * (tree["lambda_val"] - births[holders]))
    drawn = _with_ancestors(np.argsort(-stabilities, kind="stable")[:most], parents)

    order, bounds = np.argsort(holders), np.append(0, np.bincount(holders).cumsum())
    x, deaths, outlines = _place(drawn, parents, sizes), {}, []
    for branch in drawn:
        lambdas, widths = _steps(births[branch], tree[order[bounds[branch] : bounds[branch + 1]]])
        deaths[branch] = lambdas[-1]
        sides = np.append(x[branch] - widths / 2, x[branch] + widths[::-1] / 2)
        outlines.append(np.column_stack([sides, np.append(lambdas, lambdas[::-1])]))
    forks = [[(x[parents[b]], births[b]), (x[b], births[b])] for b in drawn[1:]]
    colours = [
        (GREY, 0.45) if owner < 0 else (colour_of(owner), 1 if label >= 0 else 0.4)
        for owner, label in zip(owners[drawn], labels[drawn], strict=True)
    ]
    ax = canvas(ax, 10, 4.8, "left")
    ax.add_collection(LineCollection(forks, colors=GREY, linewidths=0.8))
    ax.add_collection(PolyCollection(outlines, color=colours, linewidths=0.8))
    ax.autoscale_view()
    ax.set(xticks=[], ylim=(1.03 * max(deaths.values()), 0), ylabel="lambda (1 / distance)")
    folded = f"; {len(drawn):,} of {len(parents):,} branches" if len(drawn) < len(parents) else ""
    ax.set_xlabel(f"width: rows in the branch{folded}")
    if 0 < len(selected) <= len(PALETTE):
        counts = np.bincount(model.labels_ + 1)[1:]
        keys = [Patch(color=colour_of(c), label=f"{c}: {n:,}") for c, n in enumerate(counts)]
        ax.legend(
            handles=keys,
            title="cluster: rows",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
    return entitle(ax, f"Condensed tree of {len(tree) - len(edges):,} rows")


def _with_ancestors(branches: Array, parents: Array) -> Array:
    """List some branches and all those above them, each after its parent."""
    is_kept = np.zeros(len(parents), bool)
    while len(branches := branches[~is_kept[branches]]):
        is_kept[branches], branches = True, parents[branches]
    return np.flatnonzero(is_kept)


def _place(drawn: Array, parents: Array, sizes: Array) -> Floats:
    """Give the middle of each drawn branch. Children lie side by side, centred on their parent."""
    gap = 0.4 * sizes[0] / len(drawn)
    spans, below = np.zeros(len(sizes)), np.zeros(len(sizes))
    for branch in drawn[:0:-1]:
        spans[branch] = max(sizes[branch] + gap, below[branch])
        below[parents[branch]] += spans[branch]
    x, taken = np.zeros(len(sizes)), -below / 2
    for branch in drawn[1:]:
        parent = parents[branch]
        x[branch] = x[parent] + taken[parent] + spans[branch] / 2
        taken[parent] += spans[branch]
    return x


def _steps(birth: float, leaving: Array) -> tuple[Floats, Array]:
    """Give the corners of one side of a branch: their lambdas, and the weight that is left."""
    lambdas, runs = np.unique(leaving["lambda_val"], return_inverse=True)
    left = np.cumsum(np.bincount(runs, leaving["child_size"])[::-1])[::-1]
    by_lambda = np.searchsorted(lambdas, np.linspace(lambdas[0], lambdas[-1], _MOST_STEPS))
    by_rank = np.linspace(0, len(lambdas) - 1, _MOST_STEPS).round().astype(np.intp)
    kept = np.union1d(by_lambda, by_rank)
    return np.append(birth, lambdas[kept].repeat(2)[:-1]), left[kept].repeat(2)
