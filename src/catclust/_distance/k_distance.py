"""The k-distance, from a row to its k-th neighbour, from which default radii are chosen.

A row is its own first neighbour. With weights, it is the distance to the neighbour that brings
their weight up to a total, or to the furthest row if all of them weigh less.
"""

import numpy as np

from catclust._native.distance import Source
from catclust._native.neighbours import k_distances
from catclust._sampling import sample_rows
from catclust._typing import Floats


def sample_k_distances(
    source: Source, weights: Floats | None, total: float, n_sampled: int
) -> tuple[Floats, Floats]:
    """Give a fixed sample's k-distances, and its weights."""
    sample = sample_rows(source.n_rows, n_sampled, np.random.default_rng(0))
    found = k_distances(source, weights, total, sample)
    return found, np.ones(len(sample)) if weights is None else weights[sample]
