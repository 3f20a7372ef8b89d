"""Quantile bins, for methods that know only categories."""

import numpy as np

from catclust._typing import Array, Floats

_N_BINS = 5


def tally_values(numbers: Array, weights: Floats | None) -> tuple[Array, Array]:
    """Give the distinct observed values in order, and the weight of each."""
    observed = ~np.isnan(numbers)
    if weights is None:
        return np.unique(numbers[observed], return_counts=True)
    values, inverse = np.unique(numbers[observed], return_inverse=True)
    return values, np.bincount(inverse, weights[observed])


def quantile_bins(numbers: Array, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Give the upper edges of all bins but the last, and each bin's median and weight.

    No bin is empty. A value that spans several quantiles, as zero often does, gets a bin to itself.
    """
    values, totals = tally_values(numbers, weights)
    below = np.concatenate([[0], np.cumsum(totals)])
    cuts = np.searchsorted(below * _N_BINS, below[-1] * np.arange(1, _N_BINS))
    heavy = np.flatnonzero(totals * _N_BINS >= below[-1])
    bounds = np.unique(np.concatenate([[0, len(values)], cuts, heavy, heavy + 1]))
    medians = np.searchsorted(below, (below[bounds[:-1]] + below[bounds[1:]]) / 2) - 1
    values = values.astype(np.float64)
    return values[bounds[1:-1] - 1], values[medians], np.diff(below[bounds]).astype(np.float64)
