"""How much each column tells of the class."""

import numpy as np

from catclust._model.centres import CentreKind
from catclust._model.summaries import Summaries
from catclust._numeric import ratio
from catclust._table.blocks import Sparse
from catclust._typing import Floats

# A correlation sees no interaction, and an unrelated column's is noise of about 1 / n. A floor of
# this many times that noise keeps it from ranking columns of which nothing is known.
_FLOOR = 10


def relevance_of(by_class: Summaries, kind: CentreKind, gamma: float, n_rows: float) -> Floats:
    """Weigh each level and number, laid out like a centre, from one summary per class.

    A number or an indicator gets the share of its variance that lies between the classes, which
    for two classes is its squared correlation. Histograms get their column's Cramer's V squared.
    """
    space, floor = by_class.space, _FLOOR / n_rows
    levels = np.zeros(space.slots.count)
    parts = space.slots.levels(levels), space.slots.levels(levels, with_unseen=True)
    for counts, seen, every in zip(by_class.level_counts, *parts, strict=True):
        sizes = counts.sum(axis=1, keepdims=True)
        shares = ratio(counts, sizes)
        explained = _explained(sizes, shares, counts * (1 - shares), floor)
        if kind == "means":  # a mismatch shows in two indicators
            seen[:] = gamma / 2 * explained
        elif (
            freedom := min(np.count_nonzero(sizes), np.count_nonzero(counts.any(axis=0))) - 1
        ) > 0:
            phi_squared = np.sum(shares * ratio(counts, counts.sum(axis=0))) - 1
            every[:] = gamma * (phi_squared / freedom + floor)
        else:
            every[:] = gamma * explained.max(initial=0)
    views = space.slots.by_block, space.slots.blocks, space.slots.block_squares
    blocks = zip(
        space.blocks,
        space.slots.blocks(levels),
        *(view(by_class.counts) for view in views),
        strict=True,
    )
    for block, out, slots, sums, squares in blocks:
        sizes = by_class.weights[:, None] - slots[:, :1]
        means, is_numeric = ratio(sums, sizes), isinstance(block, Sparse)
        within = np.maximum((squares if is_numeric else sums) - sums * means, 0)
        factor = 1 if is_numeric else gamma / 2 if kind == "means" else gamma
        out[:] = factor * _explained(sizes, means, within, floor) * (block.variances > 0)
    numbers = _explained(by_class.observed, by_class.means, by_class.squares, floor)
    varies = np.array([column.high > column.low for column in space.numeric], bool)
    return np.concatenate([levels, numbers * varies])


def _explained(sizes: Floats, means: Floats, squares: Floats, floor: float) -> Floats:
    """Give the between-class share of each column's squares plus the floor, or 0 if it has none."""
    overall = ratio((sizes * means).sum(axis=0), sizes.sum(axis=0))
    between = (sizes * (means - overall) ** 2).sum(axis=0)
    total = between + squares.sum(axis=0)
    return ratio(between + floor * total, total)
