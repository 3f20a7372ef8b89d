"""TwoStep's model: clusters as their features, and the log-likelihood distance to them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from catclust._model.base import Model
from catclust._model.leaves import Leaves
from catclust._model.summaries import Summaries
from catclust._native import twostep as native
from catclust._state import State, cached_property
from catclust._table.blocks import Block, Set, Sparse
from catclust._table.space import Space
from catclust._table.sparse_rows import SparseRows
from catclust._table.table import match_table
from catclust._typing import Floats, Labels, TableLike


@dataclass(frozen=True, eq=False)
class Likelihood(State):
    """The cost of a cluster, with the scales that it takes from the whole table."""

    space: Space
    precisions: Floats  # 1 / the sample variance of each number, or 0 if it is constant
    row_weight: float

    @classmethod
    def of(cls, leaves: Leaves) -> "Likelihood":
        """Take the scales from all the rows."""
        whole = leaves.summaries.total()
        row_weight = float(whole.weights[0]) / leaves.n_counted
        squares, observed = whole.squares[0], whole.observed[0]
        freedom = np.maximum(observed - row_weight, observed / 2)  # positive for any weights
        varies = np.array([c.high > c.low for c in whole.space.numeric], bool) & (squares > 0)
        precisions = np.divide(freedom, squares, out=np.zeros(len(squares)), where=varies)
        return cls(whole.space, precisions, row_weight)

    @cached_property
    def handle(self) -> native.Likelihood:
        """The core's view of it."""
        return native.Likelihood(self.space.layout, self.all_precisions, self.row_weight)

    @property
    def all_precisions(self) -> Floats:
        """Those of the numbers, then one for each block."""
        return np.append(self.precisions, list(map(self._precision, self.space.blocks)))

    def cost(self, summaries: Summaries) -> float:
        """Give minus the log-likelihood of the clusters. A merge raises it by its distance."""
        observed = summaries.observed
        variances = summaries.squares / np.where(observed > 0, observed, 1)
        costs = [
            np.sum(xlogy(counts.sum(axis=1), counts.sum(axis=1))) - np.sum(xlogy(counts, counts))
            for counts in summaries.level_counts
        ]
        costs += self._block_costs(summaries)
        costs += list(np.sum(observed / 2 * np.log1p(self.precisions * variances), axis=0))
        return math.fsum(c.weight * cost for c, cost in zip(self.space.columns, costs, strict=True))

    def _block_costs(self, summaries: Summaries) -> list[float]:
        slots, counts, costs = self.space.slots, summaries.counts, []
        parts = slots.by_block(counts), slots.blocks(counts), slots.block_squares(counts)
        for block, every, sums, squares in zip(self.space.blocks, *parts, strict=True):
            n = summaries.weights[:, None] - every[:, :1]
            if isinstance(block, Sparse):
                variances = np.maximum(squares / n - (sums / n) ** 2, 0) * (block.stds > 0)
                cost = n / 2 * np.log1p(self._precision(block) * variances)
            else:
                rest = np.maximum(n - sums, 0)
                cost = xlogy(n, n) - xlogy(sums, sums) - xlogy(rest, rest)
            costs.append(_item_share(block) * float(cost.sum()))
        return costs

    def _precision(self, block: Block) -> float:
        """Give that of all a block's numbers, which are packed with a variance of 1."""
        return max(1 - self.row_weight / (block.observed or 1), 0.5)

    def n_parameters(self) -> float:
        """Count the free level shares, means and variances of one cluster."""
        counts: list[float] = [max(n - 1, 0) for n in self._n_levels()]
        for block in self.space.blocks:
            each = 2 if isinstance(block, Sparse) else _item_share(block)
            counts.append(each * int(np.count_nonzero(block.variances > 0)))
        counts += list(2 * (self.precisions > 0))
        return float(sum(n for c, n in zip(self.space.columns, counts, strict=True) if c.weight))

    def noise_costs(self) -> Floats:
        """Give what a cell of uniform noise costs: the log of its column's levels or range."""
        ranges = [(c.high - c.low) / self.space.scale(c)[1] for c in self.space.numeric]
        sizes = np.concatenate([self._n_levels(), ranges * np.sqrt(self.precisions)])
        weights = [c.weight for c in [*self.space.categorical, *self.space.numeric]]
        blocks = [block.weight * self._block_noise(block) for block in self.space.blocks]
        return np.append(np.log(np.fmax(sizes, 1)) * weights, blocks)

    def _block_noise(self, block: Block) -> float:
        if not isinstance(block, Sparse):
            return _item_share(block) * math.log(2) * int(np.count_nonzero(block.variances > 0))
        ranges = (block.highs - block.lows) / self.space.units(block)
        return float(np.log(np.fmax(ranges * math.sqrt(self._precision(block)), 1)).sum())

    def _n_levels(self) -> list[int]:
        return [int(np.count_nonzero(column.counts)) for column in self.space.categorical]


def _item_share(block: Block) -> float:
    """Give what one of a block's columns counts for, as ``cc_item_weight`` does."""
    return 0.5 / block.mean_size if isinstance(block, Set) else 1


@dataclass(frozen=True, eq=False)
class ClusterFeatures(Model):
    """Finished clusters, which rows are measured against."""

    likelihood: Likelihood
    summaries: Summaries
    has_noise: bool

    @cached_property
    def assigner(self) -> native.Assigner:
        """The clusters, prepared for measuring rows against."""
        return native.Assigner(self.likelihood.handle, self.summaries.values, self.limits)

    @property
    def limits(self) -> Floats | None:
        """What each observed cell adds to the distance beyond which a row is noise."""
        return self.likelihood.noise_costs() if self.has_noise else None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.summaries.values)

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Give the cluster that each row would join at the least loss of likelihood."""
        space = self.summaries.space
        if isinstance(block := space.schema._matrix, Sparse) and not block.stds.all():
            rows = match_table(X, space.schema, owner).cells[0]
            assert isinstance(rows, SparseRows)
            X = _with_constants(rows, block)
        return self.assigner.assign(space.pack(X, owner))


def _with_constants(rows: SparseRows, block: Sparse) -> TableLike:
    """Give each column that was constant in the fit its value again, so that it has no say."""
    varies = block.stds > 0
    constants = csr_array(np.ones((len(rows), 1))) @ csr_array(block.lows[None] * ~varies)
    return rows.matrix.multiply(varies) + constants
