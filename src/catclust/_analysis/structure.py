"""Whether a table has anything to cluster."""

import math
from collections.abc import Hashable

import numpy as np

from catclust._analysis.blocks import rows_of_block
from catclust._model.summaries import Summaries
from catclust._table.blocks import Block
from catclust._table.cells import Cells, Numbers, as_coded, as_numbers
from catclust._table.column import Column
from catclust._table.diagnostics import FEW_VALUES
from catclust._table.read.source import RawTable
from catclust._table.space import Space
from catclust._table.table import Table, fit_table
from catclust._typing import Floats, Labels

_N_SHUFFLES, _MOST_ANCHORS, _MOST_LEVELS = 20, 30, 12
_N_BINS, _MOST_ITEMS = 16, 100
_THRESHOLD = 5  # standard deviations; the statistic has a longer tail than a Gaussian


def has_structure(table: Table, rng: np.random.Generator) -> bool:
    """Tell whether some columns go together, or some number falls into groups by itself."""
    numbers = (
        _on_a_line(column, as_numbers(cells, column.name).values)
        for column, cells in zip(table.schema.columns, table.cells, strict=True)
        if cells is not None and column.is_measured and column.weight
    )
    return _has_dependent_columns(table, rng) or any(map(_has_two_peaks, numbers))


def _on_a_line(column: Column, numbers: Floats) -> Floats:
    """Open a cycle in its emptiest stretch, so that one peak at midnight is not two."""
    if math.isinf(column.cycle):
        return numbers
    turns = numbers / column.cycle % 1
    counts, edges = np.histogram(turns[~np.isnan(turns)], _N_BINS, (0, 1))
    opened: Floats = (turns - edges[counts.argmin()] - 0.5 / _N_BINS) % 1
    return opened


def _as_categories(table: Table) -> Table:
    """Cut numbers into bins, and give the commonest items of sets and sparse rows a column each."""
    blocks = [c for c in table.schema.columns if isinstance(c, Block) and c.weight]
    if not any(column.is_block for column in table.schema.columns):
        return fit_table(table, None, "categories")
    columns: dict[Hashable, Cells] = {
        column.name: cells
        for column, cells in zip(table.schema.columns, table.cells, strict=True)
        if cells is not None and column.weight and not column.is_block
    }
    for block in blocks:
        rows, is_observed = rows_of_block(table, block)
        n_present = np.bincount(rows.indices, minlength=block.width)
        for j in np.argsort(-n_present, kind="stable")[:_MOST_ITEMS].tolist():
            columns[block.name, j] = Numbers(
                np.where(is_observed, rows[:, [j]].toarray().ravel(), np.nan)
            )
    source = RawTable("dict", len(table), list(columns), list(columns.values()).__getitem__)
    return fit_table(source, None, "categories") if columns else table


def _has_two_peaks(numbers: Floats) -> bool:
    """Look in a coarse histogram for a nearly empty bin with a peak on each side."""
    numbers = numbers[~np.isnan(numbers)].astype(np.float64)
    if len(np.unique(numbers)) <= FEW_VALUES:  # they may be codes, whose spacing means nothing
        return False
    low, high = np.quantile(numbers, [0.01, 0.99])
    if low == high:
        return False
    counts, _ = np.histogram((numbers - low) / (high - low), _N_BINS, (0, 1))
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    is_deep = (4 * counts < peaks) & (peaks - counts > 3 * np.sqrt(peaks + counts))
    return bool(np.any(is_deep & (peaks >= 0.05 * len(numbers))))


def _has_dependent_columns(table: Table, rng: np.random.Generator) -> bool:
    """Test the summed chi-squared of pairs of columns against that of shuffled columns.

    Each anchor column's levels serve as labels, so one summary gives all its cross tables. If only
    one column varies, it passes if it has levels, which are groups in themselves.
    """
    table = _as_categories(table)
    space = Space(table.schema, "none")
    varied = [
        j for j, c in enumerate(space.categorical) if np.count_nonzero(c.counts) > 1 and c.weight
    ]
    if len(varied) < 2:
        return not any(space.columns[j].is_measured for j in varied)
    tiles, statistics = space.pack(table), np.zeros(1 + _N_SHUFFLES)
    owners = space.slots.columns
    others = np.isin(owners, varied)
    for j in rng.permutation(varied)[:-1][:_MOST_ANCHORS]:
        others &= owners != j  # so that no pair counts twice
        codes = _few_codes(table, space, j)
        for trial in range(len(statistics)):
            labels = rng.permutation(codes) if trial else codes
            values = Summaries.of(space, tiles, labels, codes.max() + 1).values
            statistics[trial] += _chi_squared(values[:, 0], space.slots.counts(values)[:, others])
    chance = statistics[1:]
    return bool(statistics[0] > chance.mean() + _THRESHOLD * chance.std(ddof=1) + 1e-9)


def _few_codes(table: Table, space: Space, j: int) -> Labels:
    """Code a column from 0, with its rarest levels pooled."""
    column, cells = space.columns[j], table.cells[space.positions[j]]
    assert cells is not None
    if column.is_measured:
        return np.searchsorted(column.edges, as_numbers(cells, column.name).values).astype(np.int32)
    coded = as_coded(cells)
    ranks = np.argsort(np.argsort(-coded.counts, kind="stable"))
    codes: Labels = np.minimum(ranks, _MOST_LEVELS).astype(np.int32)[coded.codes]
    return codes


def _chi_squared(sizes: Floats, counts: Floats) -> float:
    expected = np.outer(sizes, counts.sum(axis=0)) / sizes.sum()
    return float(np.sum((counts - expected) ** 2 / np.maximum(expected, 1)))
