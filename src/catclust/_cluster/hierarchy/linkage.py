"""Agglomerative trees (Lance and Williams, 1967), and DIANA (Kaufman and Rousseeuw, 1990)."""

from numbers import Real
from typing import Any

import numpy as np

from catclust._checks import check_choice, check_real
from catclust._distance.metric import PRECOMPUTED, warn_of_unrelated
from catclust._distance.pairwise import open_source
from catclust._machine import require_memory
from catclust._native import trees as native
from catclust._native.distance import Source
from catclust._report import progress, warn
from catclust._table.schema import Schema
from catclust._typing import Floats, TableLike

_ON_CENTRES = ("ward", "centroid", "median")
_QUICKER = "TwoStep merges summaries of the rows, in linear time. Or build the tree of a sample."


def linkage(
    X: TableLike,
    method: str = "average",
    metric: str | None = None,
    *,
    beta: float = -0.25,
    verbose: int = 0,
    schema: Schema | None = None,
) -> Floats:
    """Merge the two closest clusters again and again, from single rows up to one cluster.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows, Table, or condensed vector of distances
        It is left as it is. A square matrix of distances needs ``metric="precomputed"``.
    method : str
        The distance between two clusters:

        - ``"single"``, ``"complete"``, ``"average"``: the least, greatest or mean across them.
        - ``"within"``: the mean over all pairs in their union, as SPSS's average within groups.
        - ``"weighted"``: an average in which a cluster's two parts count alike (WPGMA).
        - ``"flexible"``: ``1 - beta`` times that, plus `beta` times the distance of the parts.
        - ``"ward"``, ``"centroid"``, ``"median"``: as in SciPy, on squared distances.
    metric : str, optional
        As in `pdist`. By default Gower, or for the last three methods ``"euclidean"``, which is
        the space of `KMeans`.
    beta : float
        At least -1 and below 1. Lower values give tighter, more even clusters.
    verbose, schema
        As in `KMeans`.

    Returns
    -------
    ndarray of shape (n_rows - 1, 4)
        SciPy's linkage matrix: the two nodes, the height and the number of rows of each merge.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.linkage([[10, "a"], [20, "a"], [50, "b"]])
    array([[0.    , 1.    , 0.125 , 2.    ],
           [2.    , 3.    , 0.9375, 3.    ]])
    """
    method, beta = check_choice("method", method, native.METHODS), check_beta(beta)
    source = _open(X, metric, schema, method)
    tree = agglomerate(source, method, beta, None, verbose)
    warn_of_unrelated(source)
    return tree


def diana(
    X: TableLike, metric: str | None = None, *, verbose: int = 0, schema: Schema | None = None
) -> Floats:
    """Split the widest cluster again and again, from one cluster down to single rows.

    This is Kaufman and Rousseeuw's divisive analysis. The row furthest from the others starts a
    splinter group, which takes in the rows that are on average nearer to it than to the rest.

    Parameters
    ----------
    X, verbose, schema
        As in `linkage`.
    metric : str, optional
        As in `pdist`, and Gower by default.

    Returns
    -------
    ndarray of shape (n_rows - 1, 4)
        SciPy's linkage matrix, in which a height is the diameter of the cluster that was split.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.diana([[10, "a"], [20, "a"], [50, "b"]])[:, 2]
    array([0.125, 1.   ])
    """
    source = _open(X, metric, schema, None)
    tree = divide(source, None, verbose)
    warn_of_unrelated(source)
    return tree


def check_beta(beta: Any) -> float:
    """Require a beta at which distances still matter."""
    if check_real("beta", beta, -1, 1) == 1:
        raise ValueError("beta must be below 1.")
    return float(beta)


def default_metric(method: str | None) -> str:
    """Name the metric that a method takes on a table if none is given."""
    return "euclidean" if method in _ON_CENTRES else "gower"


def agglomerate(
    source: Source, method: str, beta: float, weights: Floats | None, verbose: int
) -> Floats:
    """Build the tree of a source's rows by merging, if it will fit."""
    require_memory(
        native.linkage_bytes(source, method),
        f"{method.capitalize()} linkage of {source.n_rows:,} rows",
        "These need no distance matrix: single linkage and diana; on a table with no missing cell, "
        "ward with its default metric and average with matching; KModes, KPrototypes and KMeans.",
    )
    with progress(verbose, f"{method.capitalize()} linkage", quicker=_QUICKER):
        return native.linkage(source, method, beta, weights)


def divide(source: Source, weights: Floats | None, verbose: int) -> Floats:
    """Build the tree of a source's rows by splitting."""
    with progress(verbose, "DIANA", quicker=_QUICKER):
        return native.diana(source, weights)


def _open(X: TableLike, metric: str | None, schema: Schema | None, method: str | None) -> Source:
    if metric is None and _is_vector(X):
        metric = PRECOMPUTED
    elif metric is None and _looks_like_distances(X):
        warn(
            "X looks like a square matrix of distances, but is read as a table. Pass "
            'metric="precomputed" if it is one, or else name the metric.'
        )
    return open_source(X, default_metric(method) if metric is None else metric, schema)


def _is_vector(X: TableLike) -> bool:
    if isinstance(X, list | tuple):
        return bool(X) and isinstance(X[0], Real)
    return len(getattr(X, "shape", ())) == 1 and np.asarray(X).dtype.kind in "fiu"


def _looks_like_distances(X: TableLike) -> bool:
    """Tell a square of numbers with a zero diagonal, whose first row is its first column."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if not hasattr(X, "__array__") or len(shape) != 2 or not shape[0] == shape[1] > 2:
        return False
    square = np.asarray(X)
    if square.dtype.kind not in "fiu" or square.diagonal().any():
        return False
    return bool(square[0].any() and np.allclose(square[0], square[:, 0]))
