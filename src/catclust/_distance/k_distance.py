"""How far a row must reach to have enough neighbours: the basis of default radii."""

import numpy as np

from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._typing import Floats

_MOST_ENTRIES = 2**22  # neighbours held at a time


def sample_k_distances(
    source: Source, weights: Floats | None, total: float, n_sampled: int
) -> tuple[Floats, Floats]:
    """Give a fixed sample's distances to the neighbours that bring it to `total`, and its weights.

    A row is its own first neighbour. If all rows weigh less than the total, it reaches them all.
    """
    n = source.n_rows
    weights = np.ones(n) if weights is None else weights
    sample = np.sort(np.random.default_rng(0).permutation(n)[:n_sampled])
    k = min(n, 1 + int(np.searchsorted(np.cumsum(np.sort(weights)), total)))
    reaches = []
    for queries in np.array_split(sample, min(len(sample), 1 + len(sample) * k // _MOST_ENTRIES)):
        distances, rows = k_nearest(source, k, queries=queries)
        last = np.count_nonzero(np.cumsum(weights[rows[:, :-1]], axis=1) < total, axis=1)
        reaches.append(distances[np.arange(len(queries)), last])
    return np.concatenate(reaches), weights[sample]
