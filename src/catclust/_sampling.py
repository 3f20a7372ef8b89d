"""Choosing some of a table's rows: at random, or evenly along the running weight."""

import numpy as np

from catclust._typing import Array, Floats


def sample_rows(n_rows: int, size: int, rng: np.random.Generator) -> Array:
    """Draw distinct rows, in rising order; all of them if there are no more than `size`."""
    return np.sort(rng.choice(n_rows, size, replace=False)) if size < n_rows else np.arange(n_rows)


def sample_by_weight(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Array, Floats]:
    """Draw fewer rows than there are, and reweight those so that they stand for all.

    This is priority sampling (Duffield, Lund and Thorup, 2007): a heavy row is always drawn.
    """
    priorities, n_left = weights / (1 - rng.random(len(weights))), len(weights) - size
    order = np.argpartition(priorities, n_left - 1)
    threshold = priorities[order[n_left - 1]]
    return np.sort(order[n_left:]), np.maximum(weights, threshold * (priorities > threshold))


def rows_at(n_rows: int, weights: Floats | None, shares: Floats) -> Array:
    """Find the rows at these shares of the running weight, each at least 0 and below 1."""
    if weights is None:
        return (shares * n_rows).astype(np.int64)
    totals = np.cumsum(weights)
    return np.asarray(np.searchsorted(totals, shares * totals[-1], side="right"))


def systematic_sample(n_rows: int, weights: Floats | None, size: int) -> Array:
    """Take rows at even steps of the running weight, so that a heavy one comes more than once."""
    return rows_at(n_rows, weights, np.arange(0.5, size) / size)


def bootstrap_copies(rows: Array, n_rows: int, rng: np.random.Generator) -> Array:
    """Draw as many of these rows as there are, with replacement, and count each of `n_rows`."""
    return np.bincount(rng.choice(rows, len(rows)), minlength=n_rows)
