"""CACTUS's summary: which levels of different columns occur together more than expected."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from catclust._machine import require_memory
from catclust._native import cactus as native
from catclust._native.table import Tiles
from catclust._table.space import Space
from catclust._typing import Array, Floats

_BYTES_PER_PAIR = 24  # its count, its strength, and its place among the seeds
_SOME_EVIDENCE = 1.92  # half the G statistic that chance reaches one time in twenty


class Connections(NamedTuple):
    """The strong pairs of levels."""

    strengths: Array  # slots x slots, and 0 for levels that are not strongly connected
    bar: float  # the strength that a pair needs to start a region, and a level to join one
    overlaps: Floats  # columns x columns, above the diagonal: the weight of rows that have both


def strong_pairs(
    space: Space, tiles: Tiles, ratio: float, shares: Floats | None, row_weight: float
) -> Connections:
    """Test every two levels of different columns.

    A pair's count must be over `ratio` times what independent levels with these `shares` would
    have. Without shares, the levels' own frequencies stand in, and the excess must be significant.
    Each two columns are judged on the rows that have both.
    """
    n_slots = space.slots.count
    require_memory(
        _BYTES_PER_PAIR * n_slots**2,
        f"The pairs of {n_slots:,} levels",
        "Ignore some columns, or use KModes or LatentClass.",
    )
    counts, strengths = native.count_pairs(tiles), np.zeros((n_slots, n_slots), np.float32)
    firsts, owners = space.slots.missing, space.slots.columns
    counts[:, firsts] = counts[firsts] = 0
    usable = np.zeros(n_slots, bool)
    for column, levels in zip(space.categorical, space.slots.levels(usable), strict=True):
        levels[:] = (column.counts > 0) & (column.weight > 0)
    sizes = np.bincount(owners, usable)
    usable &= sizes[owners] > 1
    sizes[sizes == 1] = 0
    overlaps = np.empty((len(firsts), len(firsts)))
    for j, slots in enumerate(space.slots.spans):
        block = counts[slots]
        row_sums = np.add.reduceat(block, firsts, axis=1)
        overlaps[j] = row_sums.sum(axis=0)
        a, b = np.nonzero(block * np.outer(usable[slots], usable))
        both, total = block[a, b], overlaps[j, owners[b]]
        if shares is None:
            first, second = row_sums[a, owners[b]], block.sum(axis=0)[b]
            lifted = np.flatnonzero(both * total > ratio * first * second)
            a, b = a[lifted], b[lifted]
            strength = _evidence(both[lifted], first[lifted], second[lifted], total[lifted])
            strength /= row_weight
            strong = strength > _SOME_EVIDENCE
        else:
            strength = both / (total * shares[slots][a] * shares[b])
            strong = strength > ratio * (1 + 1e-12)
        a, b = slots.start + a[strong], b[strong]
        strengths[a, b] = strengths[b, a] = np.minimum(strength[strong], np.finfo(np.float32).max)
    # By chance, far fewer than one of all the pairs has evidence above the log of their number.
    n_pairs = max((sizes.sum() ** 2 - sizes @ sizes) / 2, 1)
    return Connections(strengths, math.log(n_pairs) if shares is None else 0, overlaps)


def _evidence(both: Floats, first: Floats, second: Floats, total: Floats) -> Floats:
    """Give the log likelihood ratio of a 2 x 2 table against independence, half its G statistic."""
    cells = np.stack([both, first - both, second - both, total - first - second + both]) / total
    margins = np.stack([first, total - first, second, total - second]) / total
    evidence: Floats = total * (xlogy(cells, cells) - xlogy(margins, margins)).sum(axis=0)
    return evidence
