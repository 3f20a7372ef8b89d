"""The k-distance, from a row to its k-th neighbour: the basis of default radii."""

import numpy as np

from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._sampling import sample_rows
from catclust._typing import Floats

_MOST_ENTRIES = 2**22  # neighbours held at a time


def sample_k_distances(
    source: Source, weights: Floats | None, total: float, n_sampled: int
) -> tuple[Floats, Floats]:
    """Give a fixed sample's distances to the neighbours that make up `total`, and its weights.

    A row is its own first neighbour. If all rows weigh less, the furthest one counts.
    """
    n = source.n_rows
    weights = np.ones(n) if weights is None else weights
    sample = sample_rows(n, n_sampled, np.random.default_rng(0))
    k = min(n, 1 + int(np.searchsorted(np.cumsum(np.sort(weights)), total)))
    k_distances = []
    for queries in np.array_split(sample, min(len(sample), 1 + len(sample) * k // _MOST_ENTRIES)):
        distances, rows = k_nearest(source, k, queries=queries)
        last = np.count_nonzero(np.cumsum(weights[rows[:, :-1]], axis=1) < total, axis=1)
        k_distances.append(distances[np.arange(len(queries)), last])
    return np.concatenate(k_distances), weights[sample]
