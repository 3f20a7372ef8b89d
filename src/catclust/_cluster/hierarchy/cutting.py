"""What can be read off a linkage matrix."""

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_count, check_weights
from catclust._numeric import ends_of_chains
from catclust._typing import Floats, Labels


def cut(Z: ArrayLike, n_clusters: int) -> Labels:
    """Undo the last merges of a tree, to leave exactly `n_clusters` even where heights tie.

    Parameters
    ----------
    Z : array-like of shape (n_rows - 1, 4)
        A linkage matrix, from `linkage`, `diana` or SciPy.
    n_clusters : int

    Returns
    -------
    ndarray of shape (n_rows,)
        Labels from 0, in the order of each cluster's first row.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.cut(cc.linkage([[10, "a"], [50, "b"], [20, "a"]]), 2).tolist()
    [0, 1, 0]
    """
    tree, k = _check_tree(Z), check_count("n_clusters", n_clusters)
    n_rows = len(tree) + 1
    if k > n_rows:
        raise ValueError(f"n_clusters={k} is more than the {n_rows} rows of the tree.")
    tops = np.arange(2 * n_rows - k)
    tops[tree[: n_rows - k, :2].astype(np.intp)] = tops[n_rows:, None].copy()
    tops = ends_of_chains(tops)
    _, first_rows, clusters = np.unique(tops[:n_rows], return_index=True, return_inverse=True)
    return first_rows.argsort().argsort().astype(np.int32)[clusters]


def tree_coefficient(Z: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Score how much structure a tree has, from 0 for none up to 1.

    It is the mean over rows of 1 minus the height at which the row first joins another, as a share
    of the tree's height. For a tree from `linkage` that is Kaufman and Rousseeuw's agglomerative
    coefficient, and for one from `diana` their divisive coefficient. It grows with the number of
    rows, so compare only trees of similar size.

    Parameters
    ----------
    Z : array-like of shape (n_rows - 1, 4)
    sample_weight : array-like of shape (n_rows,), optional
        The weights that the tree was built with. Copies of a row join each other at height 0.

    Returns
    -------
    float

    Examples
    --------
    >>> import catclust as cc
    >>> cc.tree_coefficient(cc.linkage([[0], [1], [3], [4]], "complete"))
    0.75
    """
    tree = _check_tree(Z)
    n_rows, top = len(tree) + 1, tree[:, 2].max(initial=0)
    given = check_weights(sample_weight, n_rows)
    weights = np.ones(n_rows) if given is None else given
    if top == 0:
        return 0.0
    joins = np.empty(2 * n_rows - 2)
    joins[tree[:, :2].astype(np.intp)] = tree[:, 2:3] / top
    without_copies = np.clip(2 - weights, 0, weights)
    return float(1 - np.sum(joins[:n_rows] * without_copies) / weights.sum())


def _check_tree(Z: ArrayLike) -> Floats:
    tree = np.asarray(Z, np.float64)
    if tree.ndim != 2 or tree.shape[1] != 4:
        raise ValueError(f"A linkage matrix has 4 columns, but Z has the shape {tree.shape}.")
    nodes, made = tree[:, :2], np.arange(len(tree) + 1, 2 * len(tree) + 1)
    each_once = np.array_equal(np.sort(nodes, axis=None), np.arange(nodes.size))
    if not each_once or (nodes >= made[:, None]).any():
        raise ValueError("Z is not a linkage matrix: each node must merge once, after it is made.")
    if not (np.isfinite(tree[:, 2]) & (tree[:, 2] >= 0)).all():
        raise ValueError("The heights in Z must be finite and not negative.")
    return tree
