"""A sample of a stream's rows, from which to start again when its mix of classes changes.

A scan learns a border only where classes alternate. Batches that come class by class would leave
the first class as a few coarse clusters, and the last as a crowd of fine ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catclust._model.summaries import Summaries
from catclust._model.voters import Examples
from catclust._native import table as native
from catclust._state import State
from catclust._table.blocks import Block, Entries, Sparse
from catclust._table.space import Space
from catclust._typing import Floats, Labels

_MOST_ROWS, _MOST_VALUES = 10_000, 2**22


@dataclass(frozen=True, eq=False)
class Reservoir(State):
    """A uniform sample. Each row is a summary of its own, so that it follows a growing schema."""

    summaries: Summaries
    classes: Labels
    n_seen: int

    @classmethod
    def empty(cls, like: Summaries) -> "Reservoir":
        """Start with no rows."""
        return cls(Summaries(like.space, like.values[:0]), np.zeros(0, np.int32), 0)

    def moved_to(self, space: Space, renumbered: Labels) -> "Reservoir":
        """Restate the rows in a grown space, with new numbers for their classes."""
        return Reservoir(self.summaries.moved_to(space), renumbered[self.classes], self.n_seen)

    def offered(self, rows: Examples, rng: np.random.Generator) -> "Reservoir":
        """Let a batch's rows replace their share of the sample."""
        space, values, n_new = self.summaries.space, self.summaries.values, len(rows)
        n_seen = self.n_seen + n_new
        size = min(n_seen, _MOST_ROWS, 1 + _MOST_VALUES // values.shape[1])
        n_old = np.count_nonzero(rng.choice(n_seen, size, replace=False) >= n_new)
        old = rng.permutation(len(values))[:n_old]
        values, classes = values[old], self.classes[old]
        if n_old < size:
            rows = rows.take(rng.choice(n_new, size - n_old, replace=False))
            each = np.arange(size - n_old, dtype=np.int32)
            values = np.vstack([values, Summaries.of(space, rows.tiles, each, len(each)).values])
            classes = np.concatenate([classes, rows.classes])
        return Reservoir(Summaries(space, values), classes, n_seen)

    def rows(self, rng: np.random.Generator) -> Examples:
        """Give the rows in random order, weighted to stand for all that were seen."""
        summaries, space = self.summaries, self.summaries.space
        columns = [counts.argmax(axis=1) for counts in space.slots.by_code(summaries.counts)]
        columns += list(np.where(summaries.observed > 0, summaries.means, np.nan).T)
        weights: Floats = summaries.weights * (self.n_seen / len(self.classes))
        blocks = [
            _entries(block, slots[:, : block.width + 2] / summaries.weights[:, None])
            for block, slots in zip(
                space.blocks, space.slots.by_block(summaries.counts), strict=True
            )
        ]
        tiles = native.pack(space.layout, columns, [native.Rule()] * len(columns), weights, blocks)
        return Examples(tiles, self.classes, weights).take(rng.permutation(len(weights)))


def _entries(block: Block, by_code: Floats) -> Entries:
    rows = csr_array(by_code)
    values = rows.data if isinstance(block, Sparse) else None
    return Entries(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), values)
