"""Drawing tables from latent classes, for the parametric bootstrap."""

from dataclasses import dataclass

import numpy as np

from catclust._machine import require_memory
from catclust._model.mixture import Mixture
from catclust._native import table as native
from catclust._table.blocks import Block, Entries, Set, Sparse
from catclust._table.cells import as_coded
from catclust._table.cyclic import Coordinate
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._table.transforms import Hurdle
from catclust._typing import Array, Floats, Mask


@dataclass(frozen=True)
class PlainRows:
    """A table's cells as a space packs them, in arrays of columns x rows."""

    codes: Array  # from 1; 0 for a gap or an unseen level
    numbers: Floats  # transformed and standardised
    block_gaps: Mask

    @classmethod
    def of(cls, space: Space, table: Table) -> "PlainRows":
        """Read a table of the space's schema."""
        codes, numbers, gaps, n = [], [], [], len(table)
        for j, column in zip(space.positions, space.columns, strict=True):
            cells = table.cells[j]
            assert cells is not None
            if column.is_block:
                gaps.append(cells.missing() if isinstance(column, Set) else np.zeros(n, bool))
            elif space.is_number(column):
                origin, unit = scale = space.scale(column)
                numbers.append((column.pack(cells, scale)[0].astype(np.float64) - origin) / unit)
            elif isinstance(column, Hurdle):
                codes.append(column.pack(cells, None)[0])
            else:
                coded = as_coded(cells)
                codes.append((np.array(column.codes(coded.values)) % column.unseen)[coded.codes])
        return cls(
            np.array(codes, np.int32).reshape(-1, n),
            np.array(numbers, np.float64).reshape(-1, n),
            np.array(gaps, bool).reshape(-1, n),
        )


def simulate(
    mixture: Mixture, like: PlainRows, rows: Array, rng: np.random.Generator
) -> native.Tiles:
    """Draw a row for each of these `rows`, with the same gaps."""
    space = mixture.prior.space
    classes = rng.choice(mixture.n_clusters, len(rows), p=mixture.weights)
    codes = [
        _draw_codes(shares, classes, rng) * (given[rows] > 0)
        for shares, given in zip(space.slots.levels(mixture.values), like.codes, strict=True)
    ]
    numbers, gaps = _draw_numbers(mixture, like, classes, rng), np.isnan(like.numbers[:, rows])
    for j, column, drawn in zip(space.positions, space.categorical, codes, strict=False):
        if isinstance(column, Hurdle):  # only a cell above the lowest value has a number
            gaps[space.number_positions.index(j)] = drawn != 1
    numbers[gaps] = np.nan
    blocks = [
        _draw_entries(block, means[classes], mixture.variances, classes, is_gap[rows], rng)
        for block, means, is_gap in zip(
            space.blocks, space.slots.blocks(mixture.values), like.block_gaps, strict=True
        )
    ]
    rules = [native.Rule(codes=np.arange(len(c.levels) + 1)) for c in space.categorical]
    rules += [native.Rule()] * len(numbers)
    return native.pack(space.layout, [*codes, *numbers], rules, None, blocks)


def require_room_to_simulate(space: Space, n_rows: int) -> None:
    """Refuse a draw that would not fit in memory."""
    width = len(space.columns) + sum(block.width for block in space.blocks)
    require_memory(
        40 * n_rows * width,
        f"A bootstrap sample of {n_rows:,} x {width:,} cells",
        "Test on fewer rows. Weights count as copies of rows here.",
    )


def _draw_codes(shares: Floats, classes: Array, rng: np.random.Generator) -> Array:
    codes = np.zeros(len(classes), np.int32)
    for c, own in enumerate(shares):
        if own.any():
            members = np.flatnonzero(classes == c)
            codes[members] = 1 + rng.choice(len(own), len(members), p=own / own.sum())
    return codes


def _draw_numbers(
    mixture: Mixture, like: PlainRows, classes: Array, rng: np.random.Generator
) -> Floats:
    """Draw Gaussians, then put ratings on their scale and cyclic columns on their circle."""
    prior, space, m = mixture.prior, mixture.prior.space, len(like.numbers)
    noise = rng.standard_normal((m, len(classes)))
    numbers: Floats = noise * np.sqrt(mixture.variances[classes, :m].T)
    if (joint := mixture.covariances) is not None:
        for c, root in enumerate(np.linalg.cholesky(joint.matrices)):
            cells = np.ix_(joint.numbers, classes == c)
            numbers[cells] = root @ noise[cells]
    numbers += mixture.centres.means[classes, :m].T
    for j, column in enumerate(space.numeric):
        if prior.is_rating[j] or column.low == column.high:
            if len(points := np.unique(like.numbers[j][~np.isnan(like.numbers[j])])):
                numbers[j] = points[np.searchsorted((points[1:] + points[:-1]) / 2, numbers[j])]
        elif isinstance(column, Coordinate) and column.axis == 1 and not column.is_empty:
            pair, radius = slice(j - 1, j + 1), np.sqrt(2) * column.cycle / (2 * np.pi)
            origins, units = space.origins_and_units[:, pair, None]
            points = numbers[pair] * units + origins
            numbers[pair] = (points * radius / np.hypot(*points) - origins) / units
    return np.ascontiguousarray(numbers)


def _draw_entries(
    block: Block,
    means: Floats,
    variances: Floats,
    classes: Array,
    is_gap: Mask,
    rng: np.random.Generator,
) -> Entries:
    values = None
    if isinstance(block, Sparse):
        values = rng.normal(means, np.sqrt(variances[classes]) * (block.stds > 0)).ravel()
        is_stored = np.ones(means.shape, bool)
    else:
        is_stored = (rng.random(means.shape) < means) & ~is_gap[:, None]
    is_stored = np.column_stack([is_gap, is_stored])
    starts = np.append(0, np.cumsum(is_stored.sum(axis=1))).astype(np.int64)
    return Entries(starts, np.nonzero(is_stored)[1].astype(np.int32), values)
