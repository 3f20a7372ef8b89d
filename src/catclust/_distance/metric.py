"""A metric with its ranges and frequencies frozen."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._checks import check_choice
from catclust._distance.definitions import METRICS, Definition
from catclust._native import distance as native
from catclust._native.table import Tiles
from catclust._report import warn
from catclust._sampling import systematic_sample
from catclust._state import State, cached_property
from catclust._table.blocks import Matrix, Set, Sparse, require_support
from catclust._table.cells import Cells, Coded, Numbers, as_numbers
from catclust._table.column import Column
from catclust._table.cyclic import Cyclic
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Array, Floats

PRECOMPUTED = "precomputed"

_RANDOM_ROWS = 840  # divisible by 1 to 8, so the shares of small tables come out exactly
_CEILING_ROWS = 1000


def check_metric(metric: Any) -> str:
    """Require the name of a metric."""
    return check_choice("metric", metric, [*METRICS, PRECOMPUTED])


def is_precomputed(metric: Any) -> bool:
    """Tell that name in a setting that may not have been checked yet."""
    return isinstance(metric, str) and metric.lower() == PRECOMPUTED


@dataclass(frozen=True, eq=False)
class Metric(State):
    """Measures packed rows of one space."""

    name: str
    space: Space
    unrelated: float = math.nan  # the distance of rows that share no observed column
    ceiling: float = math.inf  # the distance of rows that have no similarity at all

    @classmethod
    def fit(cls, name: str, table: Table, *, expect_gaps: bool = True) -> "Metric":
        """Freeze a metric on a table that was read as its definition asks."""
        definition = METRICS[name]
        require_support(table.schema, f"The metric {name!r}", definition.blocks)
        space = Space(
            table.schema,
            definition.numbers,
            skips_absences=definition.skips_absences,
            measures_arcs=definition.finish == "total" and not definition.squared,
            flags_are_numbers=definition.finish == "cosine",
        )
        metric = cls(name, space)
        if name == "lin":
            rows = np.unique(systematic_sample(len(table), None, _CEILING_ROWS))
            distances = metric._among(metric._random(table) if table.is_batch else table.take(rows))
            metric = replace(metric, ceiling=1 + distances[np.isfinite(distances)].max(initial=0))
        return metric.ready_for_gaps(table) if expect_gaps else metric

    def ready_for_gaps(self, table: Table) -> "Metric":
        """Work out the distance expected of two random rows, whose columns are independent."""
        if isinstance(table.schema.columns[0], Matrix):  # which has no gaps
            return self
        distances = self._among(self._random(table))
        return replace(self, unrelated=float(np.nan_to_num(distances.mean())))

    def _random(self, table: Table) -> Table:
        """Make rows that follow each column of the fit. A later batch has no say in them."""
        rng = np.random.default_rng(0)
        cells = list(table.cells)
        for j in dict.fromkeys(self.space.positions):
            column, fitted = table.schema.columns[j], None if table.is_batch else cells[j]
            cells[j] = _quantiles(column, fitted, table.weights, rng.permutation(_RANDOM_ROWS))
        return Table(table.schema, tuple(cells))

    def _among(self, table: Table) -> Floats:
        tiles = self.space.pack(table)
        distances = np.empty((len(tiles), len(tiles)))
        native.pairwise(self.source(tiles, tiles), distances)
        return distances

    @property
    def definition(self) -> Definition:
        """What the name stands for."""
        return METRICS[self.name]

    def source(self, rows: Tiles, queries: Tiles | None = None) -> native.Source:
        """Offer the distances from queries to rows, or among the rows, to an algorithm."""
        return native.Source.of_tables(self._native, rows, queries)

    @cached_property
    def _native(self) -> native.Metric:
        return native.Metric(self.space.layout, **self.terms)

    @property
    def terms(self) -> dict[str, Any]:
        """The metric as the core takes it."""
        definition, space = self.definition, self.space
        scores = ranges = None
        if definition.score is not None:
            scores = np.ones(space.slots.count)
            parts = space.slots.levels(scores, with_unseen=True)
            for column, part in zip(space.categorical, parts, strict=True):
                if not column.is_empty:
                    part[:] = definition.score(column.counts)
        if definition.numbers == "raw":
            spans = [c.cycle / 2 if c.period else c.high - c.low for c in space.numeric]
            ranges = spans / space.origins_and_units[1]
            scores = _inverse_ranges(space)
        cycles = np.array([c.cycle if isinstance(c, Cyclic) else math.inf for c in space.numeric])
        return {
            "level_term": definition.level_term,
            "finish": definition.finish,
            "mismatch_cost": definition.mismatch_cost,
            "squared": definition.squared,
            "level_scores": scores,
            "ranges": ranges,
            "unrelated": self.unrelated,
            "ceiling": self.ceiling,
            "periods": cycles / space.origins_and_units[1] if np.isfinite(cycles).any() else None,
        }


def _inverse_ranges(space: Space) -> Floats | None:
    """Give 1 / range in the slot of each column of a sparse matrix, and 0 for a constant one."""
    if not isinstance(matrix := space.columns[0], Sparse):
        return None
    ranges, factors = matrix.highs - matrix.lows, np.zeros(space.slots.count)
    np.divide(1, ranges, out=space.slots.blocks(factors)[0], where=ranges >= np.finfo(float).tiny)
    return factors


def _sets_like(column: Set, count: int) -> Coded:
    """Draw sets in which each item turns up independently, at its own rate."""
    rng, sets = np.random.default_rng(0), [set[Any]() for _ in range(count)]
    for index in np.flatnonzero(sizes := rng.binomial(count, np.minimum(column.means, 1))):
        for row in rng.choice(count, sizes[index], replace=False):
            sets[row].add(column.levels[index])
    return Coded(
        np.arange(count, dtype=np.int32), list(map(frozenset, sets)), np.ones(count, int), "text"
    )


def _quantiles(column: Column, cells: Cells | None, weights: Floats | None, order: Array) -> Cells:
    """Make cells that follow a column's distribution evenly, in the given order."""
    if isinstance(column, Set):
        return _sets_like(column, len(order)).take(order)
    shares = (order + 0.5) / len(order)
    if column.is_continuous:
        if cells is None:
            cells, weights = _numbers_like(column), None
        numbers = as_numbers(cells, column.name)
        if weights is None:  # a plain sort is ten times as quick as one that tells the order
            values = np.sort(numbers.values)
            ranks = np.ceil(shares * np.count_nonzero(~np.isnan(values))).astype(np.intp)
            return Numbers(values[np.maximum(ranks - 1, 0)], numbers.unit)
        values, inverse = np.unique(numbers.values, return_inverse=True)
        running = np.cumsum(np.bincount(inverse, weights) * ~np.isnan(values))
        return Numbers(values[np.searchsorted(running, shares * running[-1])], numbers.unit)
    levels = [None] if column.is_empty else list(column.levels)
    running = np.ones(1) if column.is_empty else np.cumsum(column.counts)
    codes = np.searchsorted(running, shares * running[-1]).astype(np.int32)
    return Coded(codes, levels, np.bincount(codes, minlength=len(levels)), "category")


def _numbers_like(column: Column) -> Numbers:
    """Draw from the beta distribution that has a column's range, mean and spread."""
    span = column.high - column.low
    if not span > 0:
        return Numbers(np.array([column.low]), column.unit)
    mean = np.clip((column.mean - column.low) / span, 1e-9, 1 - 1e-9)
    size = max(mean * (1 - mean) / max((column.std / span) ** 2, 1e-18) - 1, 1e-9)
    draws = np.random.default_rng(0).beta(mean * size, (1 - mean) * size, 10 * _RANDOM_ROWS)
    return Numbers(column.low + span * draws, column.unit)


def warn_of_unrelated(
    source: native.Source, rows: Array | None = None, queries: Array | None = None
) -> None:
    """Warn once if an algorithm met rows with no column in common.

    `rows` renumbers them, and the queries too unless those have numbers of their own.
    """
    if (pair := source.unrelated_pair) is not None:
        first, second = pair
        if rows is not None:
            first, second = (rows if queries is None else queries)[first], rows[second]
        warn(
            f"Rows {first} and {second} have no observed column in common. Such pairs are put at "
            "the distance expected of two random rows."
        )
