"""Whether a table has anything to cluster."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import svds
from scipy.stats import rankdata

from catclust._analysis.blocks import rows_of_block
from catclust._table.blocks import Block
from catclust._table.cells import as_coded, as_numbers
from catclust._table.column import MISSING, Column
from catclust._table.diagnostics import FEW_VALUES
from catclust._table.table import Table
from catclust._typing import Floats

_N_SHUFFLES, _FIRST_SHUFFLES = 20, 4
_MOST_LEVELS, _MOST_ITEMS, _N_BINS = 12, 100, 16
_THRESHOLD = 5  # standard deviations; the statistic has a longer tail than a Gaussian


def has_structure(table: Table, rng: np.random.Generator) -> bool:
    """Tell whether some columns go together, or some number falls into groups by itself."""
    used = [
        (column, cells)
        for column, cells in zip(table.schema.columns, table.cells, strict=True)
        if cells is not None and column.weight
    ]
    numbers = (
        _on_a_line(c, as_numbers(cells, c.name).values) for c, cells in used if c.is_measured
    )
    varied = [part for column, _ in used for part in _scores(table, column) if part.shape[1]]
    if len(varied) < 2:  # the levels of one column are groups in themselves
        has_levels = any(len(c.levels) > 1 and not c.is_measured for c, _ in used)
        return has_levels or not varied or any(map(_has_two_peaks, numbers))
    return _are_dependent(varied, rng) or any(map(_has_two_peaks, numbers))


def _on_a_line(column: Column, numbers: Floats) -> Floats:
    """Open a cycle in its emptiest stretch, so that one peak at midnight is not two."""
    if math.isinf(column.cycle):
        return numbers
    turns = numbers / column.cycle % 1
    counts, edges = np.histogram(turns[~np.isnan(turns)], _N_BINS, (0, 1))
    opened: Floats = (turns - edges[counts.argmin()] - 0.5 / _N_BINS) % 1
    return opened


def _scores(table: Table, column: Column) -> Iterator[Floats]:
    """Give rows x scores for a column, or for each common item of a set, with NaN for gaps."""
    cells = table.cells[table.schema.position(column.name)]
    assert cells is not None
    if isinstance(column, Block):
        rows, is_observed = rows_of_block(table, column)
        n_present = np.bincount(rows.indices, minlength=column.width)
        for item in rows[:, np.argsort(-n_present, kind="stable")[:_MOST_ITEMS]].toarray().T:
            yield _standardised(np.where(is_observed, item != 0, np.nan)[:, None])
    elif column.is_measured:
        numbers = _on_a_line(column, as_numbers(cells, column.name).values)
        is_seen, ranks = ~np.isnan(numbers), np.full(len(numbers), np.nan)
        ranks[is_seen] = rankdata(numbers[is_seen]) / (is_seen.sum() + 1) - 0.5
        # A middle against both ends counts too, where there are values enough for one.
        has_middle = len(np.unique(ranks[is_seen])) > 3
        yield _standardised(np.column_stack([ranks, ranks**2][: 1 + has_middle]))
    else:
        coded = as_coded(cells)
        codes = np.take(column.codes(coded.values), coded.codes)
        counts = np.bincount(codes[codes != MISSING], minlength=1)
        common = np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts))]
        indicators = np.where(codes[:, None] == MISSING, np.nan, codes[:, None] == common)
        scores = _standardised(indicators)
        yield scores * np.sqrt(1 - counts[common] / counts.sum()) if scores.size else scores


def _standardised(scores: Floats) -> Floats:
    observed = scores[~np.isnan(scores[:, 0])] if scores.shape[1] else scores
    if len(observed) < 2 or not np.ptp(observed, axis=0).all():
        return scores[:, :0]
    standard: Floats = (scores - observed.mean(axis=0)) / observed.std(axis=0)
    return standard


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


def _are_dependent(columns: list[Floats], rng: np.random.Generator) -> bool:
    """Test the first principal component against those of shuffled columns (Horn, 1965).

    Gaps stay where they are, so a block of skipped questions is no dependence.
    """
    observed = [np.flatnonzero(~np.isnan(scores[:, 0])) for scores in columns]
    ends = np.cumsum([0, *(scores.shape[1] for scores in columns)])
    matrix = np.nan_to_num(np.hstack(columns).T).astype(np.float32, order="C")
    start = rng.normal(size=min(matrix.shape))

    def first_component() -> float:
        return float(svds(matrix, 1, tol=1e-2, v0=start, return_singular_vectors=False)[0])

    found, chance = first_component(), []
    for n_done in range(1, _N_SHUFFLES + 1):
        for first, end, rows in zip(ends, ends[1:], observed, strict=False):
            matrix[first:end, rows] = matrix[first:end, rng.permutation(rows)]
        chance.append(first_component())
        if n_done == _FIRST_SHUFFLES and found > 1.25 * max(chance):
            return True
    return bool(found > np.mean(chance) + _THRESHOLD * np.std(chance, ddof=1) + 1e-4 * found)
