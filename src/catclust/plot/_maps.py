"""Pictures of self-organising maps and growing cells."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.patches import Patch, Wedge
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from catclust._analysis.comparison import PALETTE, colour_of
from catclust._checks import check_lengths
from catclust._cluster.maps.growing_cell_structures import GrowingCellStructures
from catclust._cluster.maps.network import MapClusterer
from catclust._cluster.maps.som import SOM
from catclust._table.labels import code_labels
from catclust._table.text import counted
from catclust._typing import Array, Floats, Labels, TableLike
from catclust.plot._style import FAINT, GREY, INK, LITERAL, canvas, entitle, require, short

_MOST_NUMBERED = 400  # units
_LAYOUT_STEPS = 300


def u_matrix(som: SOM, *, ax: Axes | None = None) -> Axes:
    """Shade each unit by its mean distance to the adjacent ones: dark ridges part the clusters.

    If the map groups its units, each unit that won a row also has its cluster's number.

    Parameters
    ----------
    som : fitted SOM
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> som = cc.SOM((4, 6), random_state=0).fit(cc.datasets.load_heart()[0])
    >>> len(cc.plot.u_matrix(som).collections[0].get_paths())
    24
    """
    require(som, SOM, "som", "a fitted SOM")
    distances, clusters = som.u_matrix_.ravel(), som.unit_labels_.ravel()
    ax, cells = _draw_grid(som, ax)
    cells.set(array=distances, cmap="Blues")
    bar = ax.figure.colorbar(cells, ax.inset_axes((1.02, 0.1, 0.035, 0.8)))
    bar.set_label("distance to adjacent units", size=9)
    bar.ax.tick_params(color=GREY, labelsize=9)
    bar.ax.set_frame_on(False)
    if som.n_clusters is not None and len(clusters) <= _MOST_NUMBERED:
        is_dark = distances > distances.min() + 0.6 * np.ptp(distances)
        for (x, y), cluster, dark in zip(som.coordinates_, clusters, is_dark, strict=True):
            if cluster >= 0:
                colour = "white" if dark else INK
                ax.text(x, y, str(cluster), ha="center", va="center", fontsize=8, color=colour)
    return entitle(ax, "U-matrix")


def hit_map(som: SOM, X: TableLike = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw on each unit a disc whose area is in proportion to the rows that it wins.

    Parameters
    ----------
    som : fitted SOM
    X : data frame, 2-D array, list of rows or Table, optional
        By default the fitted rows.
    y : array-like of shape (n_rows,), optional
        A class for each row of `X`, by which the discs are sliced. Otherwise they have the colours
        of the clusters, if the map groups its units.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom()
    >>> ax = cc.plot.hit_map(cc.SOM((4, 6), random_state=0).fit(X), X, y)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['edible', 'poisonous']
    """
    require(som, SOM, "som", "a fitted SOM")
    groups = som.unit_labels_.ravel() * (som.n_clusters is not None)
    counts, names = _count(som, X, y, groups, "cluster")
    ax, cells = _draw_grid(som, ax)
    cells.set_facecolor(FAINT)
    _draw_discs(ax, som.coordinates_, counts, names, 0.46)
    return entitle(ax, f"Rows per unit (at most {counts.sum(axis=1).max():,.0f})")


def network(
    model: GrowingCellStructures, X: TableLike = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw growing cells and their edges, each cell as large as the rows that it wins.

    The layout keeps edges about equally long, so it shows how the cells are joined and not how far
    apart they are in the data.

    Parameters
    ----------
    model : fitted GrowingCellStructures
    X : data frame, 2-D array, list of rows or Table, optional
        By default the fitted rows.
    y : array-like of shape (n_rows,), optional
        A class for each row of `X`, by which the cells are sliced. Otherwise each connected piece
        has a colour.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.make_clusters(400, 2, n_nominal=0, n_numeric=4, random_state=0)
    >>> cc.plot.network(cc.GrowingCellStructures(20, random_state=0).fit(X)).get_title()
    '20 cells in 2 pieces'
    """
    require(model, GrowingCellStructures, "model", "a fitted GrowingCellStructures")
    pieces, edges = model.pieces_, model.edges_
    counts, names = _count(model, X, y, pieces, "piece")
    places = _lay_out(edges, len(pieces))
    ax = _flat_canvas(ax, places)
    corners = np.array(list(combinations(range(model.simplices_.shape[1]), 3)), int)
    faces = model.simplices_[:, corners].reshape(-1, 3)
    ax.add_collection(PolyCollection(list(places[faces]), facecolors=FAINT, alpha=0.7))
    ax.add_collection(LineCollection(list(places[edges]), colors=GREY, linewidths=0.9, zorder=1))
    ax.scatter(places[:, 0], places[:, 1], 6, GREY)  # so that a cell with no rows shows
    _draw_discs(ax, places, counts, names, 0.3)
    return entitle(ax, f"{len(pieces)} cells in {counted(pieces.max() + 1, 'piece')}")


def _count(
    model: MapClusterer, X: TableLike, y: Any, groups: Array, kind: str
) -> tuple[Floats, list[str]]:
    """Count each unit's rows by class, or else under the unit's group, and name the slices."""
    if X is None and y is not None:
        raise ValueError("y needs the rows X that it belongs to.")
    winners = None if X is None else model.winners(X)
    if winners is None or y is None:
        hits = model.hits_.ravel()
        if winners is not None:
            hits = np.bincount(winners + 1, minlength=len(groups) + 1)[1:].astype(np.float64)
        names = [f"{kind} {group}" for group in range(groups.max() + 1)]
        slices = np.where(groups < 0, len(names), groups)  # new rows can hit a unit in no cluster
        if hits[groups < 0].any():
            names.append(f"no {kind}")
        return (slices[:, None] == np.arange(len(names))) * hits[:, None], names
    codes, classes = code_labels(y, "y")
    check_lengths(X=len(winners), y=len(codes))
    if len(classes) > len(PALETTE):
        raise ValueError(f"y has {len(classes)} classes; at most {len(PALETTE)} can be told apart.")
    counts = np.zeros((len(groups) + 1, len(classes)))
    np.add.at(counts, (winners + 1, codes), 1)
    order = sorted(range(len(classes)), key=lambda c: (type(classes[c]).__name__, classes[c]))
    return counts[1:, order], [short(classes[c]) for c in order]


def _flat_canvas(ax: Axes | None, places: Floats) -> Axes:
    """Give bare axes around some points, with the first row of a grid at the top."""
    low, high = places.min(axis=0) - 0.65, places.max(axis=0) + 0.65
    width, height = 5.6 * (high - low) / (high - low).max()
    ax = canvas(ax, max(width, 2.5) + 1.8, max(height, 2.5) + 0.9)
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", xticks=[], yticks=[])
    return ax


def _draw_grid(som: SOM, ax: Axes | None) -> tuple[Axes, PolyCollection]:
    sides = 6 if som._grid_.hexagonal else 4
    angles = np.pi * (2 * np.arange(sides) + 1) / sides
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / sides))
    cells = PolyCollection(list(som.coordinates_[:, None] + corners), edgecolors="white", lw=0.8)
    ax = _flat_canvas(ax, som.coordinates_)
    ax.add_collection(cells)
    return ax, cells


def _draw_discs(ax: Axes, places: Floats, counts: Floats, names: list[str], most: float) -> None:
    totals = counts.sum(axis=1, keepdims=True)
    radii = most * np.sqrt(totals[:, 0] / (totals.max() or 1))
    turns = 360 * np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))) / np.where(totals, totals, 1)
    units, slices = counts.nonzero()
    wedges = [
        Wedge(places[u], radii[u], turns[u, s], turns[u, s + 1])
        for u, s in zip(units, slices, strict=True)
    ]
    colours = [colour_of(s) for s in slices.tolist()]
    ax.add_collection(PatchCollection(wedges, facecolors=colours, linewidths=0, zorder=3))
    if 1 < len(names) <= len(PALETTE):
        keys = [Patch(color=colour_of(s)) for s in range(len(names))]
        legend = ax.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set(**LITERAL)


def _lay_out(edges: Labels, n: int) -> Floats:
    """Place cells so that distances match counts of edges, by majorising the stress."""
    hops = shortest_path(csr_array((np.ones(len(edges)), edges.T), shape=(n, n)), directed=False)
    eccentricity = np.where(np.isfinite(hops), hops, 0).max(axis=1)
    wanted = np.where(np.isfinite(hops), hops, 0.5 * (eccentricity[:, None] + eccentricity) + 1.5)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    # Jitter parts the cells that symmetry would leave on one spot.
    places = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    places += np.random.default_rng(0).normal(0, 0.05, places.shape)
    pulls = 1 / (wanted**2 + np.eye(n)) - np.eye(n)
    solve = np.linalg.pinv(np.diag(pulls.sum(axis=1)) - pulls, hermitian=True)
    for _ in range(_LAYOUT_STEPS):
        points = places @ [1, 1j]
        pushes = pulls * wanted / np.maximum(np.abs(points[:, None] - points), 1e-9)
        places = solve @ (pushes.sum(axis=1)[:, None] * places - pushes @ places)
    laid: Floats = places
    return laid
