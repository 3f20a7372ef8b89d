"""A latent class model, and the two halves of an iteration of EM.

`Mixture.e_step` gives summaries and a log-likelihood, which both add up over the parts of a table.
`Prior.estimate` is a pure function from summaries to the next classes.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catclust._model.block_classes import bernoulli_costs, gaussian_costs
from catclust._model.centres import CentreModel, Centres, global_centroid
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._native.mixture import EStep
from catclust._state import State
from catclust._table.blocks import Flags, Set, Sparse
from catclust._table.cells import as_numbers
from catclust._table.column import Column
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._table.ties import Ties
from catclust._table.transfer import Transfer
from catclust._typing import Floats, Labels, TableLike

_LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True, eq=False)
class Prior(State):
    """What a fit takes from the table as a whole, before it has any classes."""

    space: Space
    pseudo_weight: float  # of the average rows that each class is given besides its own
    unseen_probability: float
    floors: Floats  # the least variance of each standardised number

    @classmethod
    def of(
        cls, space: Space, total: float, n_rows: int, ties: tuple[Ties, ...], smoothing: float
    ) -> "Prior":
        """Study rows of this total weight, given the result of `tally_ties` on them."""
        row = min(1, total / n_rows)  # weights that sum to 1 do not make the table one row
        tallies = dict(zip(measured_positions(space.schema), ties, strict=True))
        floors = [
            tallies[j].chance if j in tallies else _chance_of_tie(space.schema.columns[j])
            for j in space.positions[len(space.positions) - len(space.numeric) :]
        ]
        return cls(space, smoothing * row, row / (total + row), np.array(floors))

    @cached_property
    def _centroid(self) -> Floats:
        return global_centroid(self.space)

    @cached_property
    def _average_row(self) -> Floats:
        """The summary of a row of weight 1 with the table's level frequencies and no numbers."""
        row = Summaries(self.space, np.zeros((1, self.space.slots.summary_width)))
        row.weights[:], row.counts[:] = 1, self.space.slots.categories(self._centroid)
        return row.values

    def estimate(self, summaries: Summaries, extra: Floats | float = 0) -> "Mixture":
        """Take the M step, with `extra` pseudo-weight (classes x 1) besides the prior's."""
        pseudo, k = self.pseudo_weight + extra, len(summaries.values)
        smoothed = summaries.values + pseudo * self._average_row
        observed, squares, pooled = summaries.observed, summaries.squares, smoothed
        if isinstance(self.space.schema._matrix, Sparse):
            observed, pooled, slots = summaries.weights[:, None], summaries.values, self.space.slots
            (sums,), (raw,) = slots.blocks(summaries.counts), slots.block_squares(summaries.counts)
            squares = np.maximum(raw - sums**2 / np.maximum(observed, _LEAST_PROBABILITY), 0)
        values = native.from_summaries(self.space.layout, pooled, self._centroid)
        # Pseudo-rows spread a k-th as widely as the table, as classes side by side would.
        observed = np.maximum(observed + pseudo, _LEAST_PROBABILITY)
        variances = np.maximum((squares + pseudo / k**2) / observed, self.floors)
        return Mixture(self, smoothed[:, 0] / smoothed[:, 0].sum(), values, variances)

    def start_from(self, partition: Summaries) -> "Mixture":
        """Start halfway from each cluster to the whole table, so that no row is shut out of any."""
        return self.estimate(partition, extra=partition.weights[:, None])

    def start_nearest_to(self, centres: Centres) -> "Mixture":
        """Make classes whose likeliest is always the nearest of these modes and means."""
        values = centres.values.copy()
        for block in self.space.slots.levels(values):
            if block.any():
                odds = np.exp((np.arange(block.shape[1]) == block.argmax(axis=1)[:, None]) / 2)
                block[:] = odds / (block.shape[1] - 1 + math.exp(1 / 2))
        for column, shares in zip(self.space.blocks, self.space.slots.blocks(values), strict=True):
            if isinstance(column, Set | Flags):
                shares[:] = 1 / (1 + np.exp(1 / 2 - column.modes(shares)))
        k = len(centres)
        return Mixture(self, np.full(k, 1 / k), values, np.ones((k, len(self.floors))))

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


@dataclass(frozen=True, eq=False)
class Mixture(CentreModel):
    """Each class's share, its centre (level probabilities and means) and its variances."""

    prior: Prior
    weights: Floats
    values: Floats
    variances: Floats

    @cached_property
    def e_step(self) -> EStep:
        """The classes as costs, in the order that the E step takes them."""
        space = self.prior.space
        (factors, constants), (halves, log_units) = self.prior.slot_terms, self.prior.number_terms
        levels, variances = slice(space.slots.n_category_slots), self.variances[:, : len(halves)]
        blocks = [
            gaussian_costs(block, means, self.variances)
            if isinstance(block, Sparse)
            else bernoulli_costs(block, means, self.prior.unseen_probability)
            for block, means in zip(space.blocks, space.slots.blocks(self.values), strict=True)
        ]
        costs = [
            -_log(self.weights[:, None]),
            constants[levels] - factors[levels] * _log(self.values[:, levels]),
            *blocks,
            halves * (log_units + np.log(variances)),
            space.slots.numbers(self.values),
            halves / variances,
        ]
        return EStep.of_classes(space.layout, np.concatenate(costs, axis=1))

    @cached_property
    def centres(self) -> Centres:
        """The level probabilities and means."""
        return Centres(self.prior.space, "means", self.values)

    @property
    def n_clusters(self) -> int:
        """The number of classes."""
        return len(self.weights)

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Give each row's likeliest class."""
        return self.e_step.assign(self.prior.space.pack(X, owner))[0]

    @property
    def n_parameters(self) -> int:
        """Count the free parameters. Constant columns and those of weight 0 have none."""
        space, k = self.prior.space, len(self.weights)
        categories = [c for c in space.categorical if c.weight and not c.is_empty]
        levels = sum(int(np.count_nonzero(c.counts)) - 1 for c in categories)
        numbers = sum(_varies(c) for c in space.numeric if c.weight)
        for block in (block for block in space.blocks if block.weight):
            levels += (1 + isinstance(block, Sparse)) * int(np.count_nonzero(block.variances > 0))
        return k - 1 + k * (levels + 2 * numbers)

    def moved_to(self, prior: Prior) -> "Mixture":
        """Restate the classes for another table, to go on from where they are."""
        old = self.prior.space
        centres = self.centres.moved_to(prior.space, "means")
        variances = np.ones((len(centres), len(prior.floors)))
        before, after = old.schema._matrix, prior.space.schema._matrix
        if isinstance(before, Sparse) and isinstance(after, Sparse):
            variances = self.variances * (old.units(before) / prior.space.units(after)) ** 2
        Transfer.between(old, prior.space).carry_numbers(self.variances, variances, power=2)
        return Mixture(prior, self.weights, centres.values, np.maximum(variances, prior.floors))


def _log(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))


def _varies(column: Column) -> bool:
    return column.low < column.high


def _chance_of_tie(column: Column) -> float:
    """Give the chance that two random observed cells of an ordinal or constant column are equal."""
    return float(np.sum((column.counts / column.counts.sum()) ** 2)) if _varies(column) else 1


def measured_positions(schema: Schema) -> list[int]:
    """List the columns whose ties the schema says nothing of."""
    return [j for j, c in enumerate(schema.columns) if c.is_continuous and _varies(c)]


def tally_ties(table: Table) -> tuple[Ties, ...]:
    """Tally the values of those columns."""
    return tuple(
        Ties.of(as_numbers(cells, table.schema.names[j]).values, table.weights)
        for j in measured_positions(table.schema)
        if (cells := table.cells[j]) is not None
    )
