"""What a latent class model takes from the table as a whole, before it has any classes."""

import math
from dataclasses import dataclass

import numpy as np

from catclust._model.summaries import Summaries
from catclust._state import State, cached_property
from catclust._table.binning import tally_values
from catclust._table.blocks import Block, Sparse
from catclust._table.cells import as_numbers
from catclust._table.column import Column
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._table.ties import Ties
from catclust._table.transforms import FEW_RATINGS, Transform, coarsen
from catclust._typing import Array, Floats


@dataclass(frozen=True)
class Distribution:
    """A numeric column's ties and its histogram. Those of two parts of a table add."""

    ties: Ties
    values: Floats
    weights: Floats

    def __add__(self, other: "Distribution") -> "Distribution":
        joined = np.append(self.values, other.values), np.append(self.weights, other.weights)
        return Distribution(self.ties + other.ties, *tally_values(*joined))


def measured_positions(schema: Schema) -> list[int]:
    """List the columns whose distributions the schema says too little of."""
    return [j for j, c in enumerate(schema.columns) if c.is_continuous and _varies(c)]


def tally_numbers(table: Table) -> tuple[Distribution, ...]:
    """Tally the values of those columns."""
    found = []
    for j in measured_positions(table.schema):
        column, cells = table.schema.columns[j], table.cells[j]
        assert cells is not None
        numbers = as_numbers(cells, column.name).values.astype(np.float64, copy=False)
        values, weights = tally_values(numbers, table.weights)
        histogram = tally_values(coarsen(column, values), weights)
        found.append(Distribution(Ties.of_tally(values, weights), *histogram))
    return tuple(found)


def space_for(
    schema: Schema, distributions: tuple[Distribution, ...], *, transforms: bool
) -> Space:
    """Standardise the numbers, after any transforms that their distributions call for."""
    pairs = zip(measured_positions(schema), distributions, strict=True) if transforms else ()
    chosen = (Transform.choose(j, schema.columns[j], d.values, d.weights) for j, d in pairs)
    return Space(schema, "standard", transforms=tuple(filter(None, chosen)))


@dataclass(frozen=True, eq=False)
class Prior(State):
    """The space of a fit, and what keeps its classes from degenerating."""

    space: Space
    pseudo_weight: float  # of the average rows that each class is given besides its own
    unseen_probability: float
    floors: Floats  # the least variance of each standardised number
    row_weight: float = 1.0  # what counts as one row
    ratings: tuple[int, ...] = ()  # the schema's columns whose variance all classes share

    @classmethod
    def of(
        cls,
        space: Space,
        total: float,
        n_rows: int,
        distributions: tuple[Distribution, ...],
        smoothing: float,
        *,
        has_ratings: bool,
    ) -> "Prior":
        """Study rows of this total weight, given the result of `tally_numbers` on them."""
        row = min(1, total / n_rows)  # weights that sum to 1 do not make the table one row
        pairs = zip(measured_positions(space.schema), distributions, strict=True)
        ties = {j: found.ties.chance for j, found in pairs}
        for t in space.transforms:
            rest = (ties[t.position] - t.hurdle**2) / (1 - t.hurdle) ** 2
            ties[t.position] = min(max(rest, 1 / n_rows), 1)
        floors = [
            ties[j] if j in ties else _chance_of_tie(space.schema.columns[j])
            for j in space.number_positions
        ]
        ratings = _ratings(space.schema, distributions) if has_ratings else ()
        return cls(space, smoothing * row, row / (total + row), np.array(floors), row, ratings)

    @cached_property
    def is_rating(self) -> Array:
        """Flag the numbers that are rating scales."""
        return np.isin(self.owners[1], self.ratings) if self.ratings else self.floors < 0

    @cached_property
    def average_row(self) -> Floats:
        """The summary of a row of weight 1 with the table's level frequencies and no numbers."""
        row = Summaries(self.space, np.zeros((1, self.space.slots.summary_width)))
        row.weights[:], row.counts[:] = 1, self.space.slots.categories(self.space.centroid)
        return row.values

    @cached_property
    def slot_terms(self) -> tuple[Floats, Floats]:
        """Factors and constants: a slot costs its constant less its factor times its log chance."""
        slots = self.space.slots
        factors, constants = np.zeros((2, slots.count))
        weights = np.array([0 if c.is_empty else c.weight for c in self.space.categorical])
        for weight, levels in zip(weights, slots.levels(factors), strict=True):
            levels[:] = weight
        constants[slots.unseen] = -weights * math.log(self.unseen_probability)
        return factors, constants

    @cached_property
    def number_terms(self) -> tuple[Floats, Floats]:
        """Half of each number's weight, or 0 if it is constant, and the log of 2 pi unit^2."""
        numeric = self.space.numeric
        units = np.array([self.space.scale(column)[1] for column in numeric])
        halves = np.array([column.weight / 2 * _varies(column) for column in numeric])
        return halves, math.log(2 * math.pi) + 2 * np.log(units)

    @cached_property
    def n_free(self) -> Array:
        """Each schema column's parameters in one class; none if it is constant or weightless."""
        space = self.space
        counts = np.zeros(len(space.schema.columns), np.intp)
        for j, column in zip(space.positions, space.columns, strict=True):
            if column.is_empty or not column.weight:
                continue
            if isinstance(column, Block):
                counts[j] += (1 + isinstance(column, Sparse)) * np.sum(column.variances > 0)
            elif space.is_number(column):
                counts[j] += 2 * _varies(column)
            else:
                counts[j] += np.count_nonzero(column.counts) - 1
        return counts

    @cached_property
    def owners(self) -> tuple[Array, Array]:
        """The schema column of each category's slot, and of each number."""
        positions = np.array(self.space.positions, np.intp)
        return positions[self.space.slots.columns], np.array(self.space.number_positions, np.intp)

    @cached_property
    def can_correlate(self) -> Array:
        """Flag the numbers that vary, have the weight 1, and are observed in most rows."""
        numeric, n_rows = self.space.numeric, self.row_weight * (1 / self.unseen_probability - 1)
        hurdles = [t.position for t in self.space.transforms if t.hurdle]
        is_full = [c.weight == 1 and _varies(c) and 2 * c.counts.sum() > n_rows for c in numeric]
        flags: Array = np.array(is_full, bool) & ~np.isin(self.owners[1], hurdles)
        return flags


def _ratings(schema: Schema, distributions: tuple[Distribution, ...]) -> tuple[int, ...]:
    """Find the ordinals and the numbers with a few evenly spaced values.

    A class at the end of such a scale is narrow only because the scale ends. With one variance for
    all, the classes' odds are those of the adjacent-category logit model.
    """
    found = [j for j, column in enumerate(schema.columns) if column.is_ordered]
    for j, each in zip(measured_positions(schema), distributions, strict=True):
        steps = np.diff(each.values)
        if 0 < len(steps) < FEW_RATINGS and np.allclose(steps, steps[0], rtol=1e-2, atol=0):
            found += [] if schema.columns[j].period else [j]
    return tuple(sorted(found))


def _varies(column: Column) -> bool:
    return column.low < column.high


def _chance_of_tie(column: Column) -> float:
    """Give the chance that two random observed cells of an ordinal or constant column are equal."""
    return float(np.sum((column.counts / column.counts.sum()) ** 2)) if _varies(column) else 1
