"""Latent classes over sets and sparse rows: items are Bernoulli, and numbers Gaussian.

A row then costs a constant, which is the cost of a row that stores nothing, and a term for each of
its entries. The costs lie in the block's slots, as ``algorithms/e_step.h`` takes them.
"""

import math

import numpy as np

from catclust._table.blocks import Block, Sparse
from catclust._table.sparse_rows import SparseRows
from catclust._typing import Floats

_LEAST_PROBABILITY = 1e-300


def bernoulli_costs(block: Block, shares: Floats, unseen_probability: float) -> Floats:
    """Give classes x slots. What the fit never saw, present or absent, favours no class."""
    unseen = -math.log(unseen_probability)
    present, absent = -np.log(np.clip([shares, 1 - shares], _LEAST_PROBABILITY, 1))
    never, always = block.counts == 0, block.is_universal
    present[:, never], absent[:, always] = unseen, unseen
    parts = absent.sum(axis=1, keepdims=True), present - absent, np.full((len(shares), 1), unseen)
    costs: Floats = np.concatenate(parts, axis=1)
    return (0 if block.is_empty else block.weight) * costs


def gaussian_costs(block: Sparse, means: Floats, variances: Floats) -> Floats:
    """Give classes x slots, from moments in standard units. A constant column has no say."""
    halves = (block.stds > 0) / 2
    scales, spreads = halves / variances, np.where(block.stds > 0, block.stds, 1)
    zeros = halves * (np.log(2 * math.pi * variances) + 2 * np.log(spreads)) + scales * means**2
    unused = np.zeros((len(means), 1))
    parts = zeros.sum(axis=1, keepdims=True), -2 * scales * means, unused, scales
    return np.concatenate(parts, axis=1)


def chances_of_ties(rows: SparseRows, weights: Floats | None) -> Floats:
    """Give the chance that two random cells of each column are equal."""
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
    order = np.lexsort((rows.values, rows.indices))
    columns, values = rows.indices[order], rows.values[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (columns[1:] != columns[:-1]) | (values[1:] != values[:-1])
    ties = np.bincount(np.cumsum(is_first) - 1, np.repeat(shares, np.diff(rows.starts))[order])
    zeros = 1 - rows.column_sums(None, shares)
    return zeros**2 + np.bincount(columns[is_first], ties**2, rows.width)
