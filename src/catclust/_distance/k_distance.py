"""The k-distance, from a row to its k-th neighbour: default radii, and HDBSCAN's core distances.

A row is its own first neighbour. With weights, it is the distance to the neighbour that brings
their weight up to a total, or to the furthest row if all of them weigh less.
"""

import math

import numpy as np

from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._report import substeps
from catclust._sampling import sample_rows
from catclust._typing import Array, Floats

_MOST_ENTRIES = 2**23  # neighbours held at a time
_FEW_NEIGHBOURS = 16  # per row, which may be held for any number of rows


def sample_k_distances(
    source: Source, weights: Floats | None, total: float, n_sampled: int
) -> tuple[Floats, Floats]:
    """Give a fixed sample's k-distances, and its weights."""
    sample = sample_rows(source.n_rows, n_sampled, np.random.default_rng(0))
    found = _search(source, weights, total, sample, _likely_k(source, weights, total))
    return found, np.ones(len(sample)) if weights is None else weights[sample]


def all_k_distances(
    source: Source, weights: Floats | None, total: float
) -> tuple[Floats, Array | None, Floats | None]:
    """Give every row's k-distance; then its nearest rows and their distances, if those are few.

    They go one past the k-th, which tells a spanning tree how far off all the other rows are.
    """
    n = source.n_rows
    k = min(n, _likely_k(source, weights, total) + 1)
    if k > _FEW_NEIGHBOURS and n * k > _MOST_ENTRIES:
        return _search(source, weights, total, np.arange(n), k), None, None
    distances, rows = k_nearest(source, k)
    return _read_off(source, weights, total, np.arange(n), distances, rows), rows, distances


def _likely_k(source: Source, weights: Floats | None, total: float) -> int:
    """Count the neighbours that are enough for every row, or for most if some weigh very little."""
    if weights is not None:
        total = min(total / weights.min(), 2 * total / float(np.median(weights)))
    return max(1, math.ceil(min(source.n_rows, total)))


def _search(source: Source, weights: Floats | None, total: float, queries: Array, k: int) -> Floats:
    step = max(1, _MOST_ENTRIES // k)
    found = np.empty(len(queries))
    with substeps(math.ceil(len(queries) / step)) as advance:
        for first in range(0, len(queries), step):
            some = queries[first : first + step]
            nearest = k_nearest(source, k, queries=some)
            found[first : first + step] = _read_off(source, weights, total, some, *nearest)
            advance()
    return found


def _read_off(
    source: Source,
    weights: Floats | None,
    total: float,
    queries: Array,
    distances: Floats,
    rows: Array,
) -> Floats:
    """Find the k-distances among the queries' nearest rows, and search on where those are short."""
    k = rows.shape[1]
    if weights is None:
        return distances[:, min(k, math.ceil(total)) - 1].copy()
    parts = np.array_split(rows, 1 + rows.size // _MOST_ENTRIES)
    last = np.concatenate([(weights[part].cumsum(axis=1) < total).sum(axis=1) for part in parts])
    found: Floats = distances[np.arange(len(rows)), np.minimum(last, k - 1)]
    if k < source.n_rows and (is_short := last == k).any():
        more = min(source.n_rows, 4 * k)
        found[is_short] = _search(source, weights, total, queries[is_short], more)
    return found
