"""Keeping rows with gaps from joining dense clusters.

A row is near to all that agree with the cells that it has. If it lacks those that part two
clusters it is near to both, and a few such rows make the two one.
"""

import numpy as np

from catclust._fit.distances import Distances
from catclust._native.neighbours import k_distances, k_nearest
from catclust._numeric import row_weight
from catclust._typing import Array, Floats, Mask

# bench/test_hdbscan.py holds the results with gaps to those without.
_FEWEST_ROWS, _LEAST_SHARE, _MOST_SHARE = 50, 0.25, 0.75
_NEIGHBOURS, _DENSE_SHARE = 5, 0.9
_SLACK = 1 - 1e-9  # for rounding


def without_bridges(distances: Distances) -> Distances:
    """Leave out the rows that fuller ones can stand for, to be labelled as new rows are.

    The fullest rows stay. Of those beyond their reach, the fullest stay if they are nearer to each
    other than to any that stayed before, and so on. So a cluster whose rows all lack the same cells
    is kept. Nothing depends on the order of the rows.
    """
    cells, weights = distances.n_cells, distances.weights
    if cells is None:
        return distances
    copies = np.ones(len(cells)) if weights is None else weights / row_weight(weights)
    is_kept = _fullest(cells, copies)
    if is_kept.all():
        return distances
    full, rest = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    reach = _quantile(_k_distances(distances, full, copies), copies[full], _DENSE_SHARE)
    to_kept = np.full(len(cells), np.inf)
    while len(rest):
        if len(full):
            found = k_nearest(distances.towards(full), 1, queries=rest)[0][:, 0]
            to_kept[rest] = np.minimum(to_kept[rest], found)
            rest = rest[to_kept[rest] * _SLACK > reach]
        if copies[rest].sum() < _NEIGHBOURS * _SLACK:
            break
        is_full = _fullest(cells[rest], copies[rest])
        full, rest = rest[is_full], rest[~is_full]
        full = full[_k_distances(distances, full, copies) * _SLACK <= to_kept[full]]
        is_kept[full] = True
    return distances if is_kept.all() else distances.only(is_kept)


def _fullest(cells: Array, copies: Floats) -> Mask:
    """Flag a quarter of the rows, or more if that is few, with all that have as many cells."""
    share = np.clip(_FEWEST_ROWS / copies.sum(), _LEAST_SHARE, _MOST_SHARE)
    is_full: Mask = cells >= -_quantile(-cells, copies, share)
    return is_full


def _k_distances(distances: Distances, rows: Array, copies: Floats) -> Floats:
    total, everyone = _NEIGHBOURS * _SLACK, np.arange(len(rows))
    return k_distances(distances.among(rows), copies[rows], total, everyone)


def _quantile(values: Array, weights: Floats, share: float) -> float:
    return float(np.quantile(values, share * _SLACK, weights=weights, method="inverted_cdf"))
