"""TwoStep's first step: any number of rows, kept as the leaves of a cluster feature tree."""

from dataclasses import dataclass

import numpy as np

from catclust._machine import require_memory
from catclust._model.summaries import Summaries
from catclust._native import twostep as native
from catclust._native.table import Tiles
from catclust._state import State
from catclust._table.space import Space

# Leaves, the sums above them, tallies and the tables that route rows, in summaries per leaf.
_COPIES = 10


@dataclass(frozen=True, eq=False)
class Leaves(State):
    """All that is kept of a tree. Parts of a table can grow their own, and then pool them."""

    summaries: Summaries
    n_rows: int
    n_copies: float | None = None  # the rows that their weights stand for

    @classmethod
    def grow(cls, space: Space, tiles: Tiles, row_weight: float, most: int, seed: int) -> "Leaves":
        """Pass once over rows that are packed in a standardised space."""
        values = _likelihood(space, row_weight).grow(tiles, max(2, min(most, len(tiles))), seed)
        return cls(Summaries(space, values), len(tiles))

    def absorb(self, other: "Leaves", most: int) -> "Leaves":
        """Put the leaves of both in one tree, in the space of `other`, which may have grown."""
        space = other.summaries.space
        require_room_for_leaves(space, min(most, len(self) + len(other)))
        values = np.vstack([self.summaries.moved_to(space).values, other.summaries.values])
        counts = self.n_rows + other.n_rows, self.n_counted + other.n_counted
        return Leaves(Summaries(space, values), *counts).condensed(most)

    def condensed(self, most: int) -> "Leaves":
        """Grow a tree from the leaves, if there are too many."""
        if len(self) <= most:
            return self
        space = self.summaries.space
        values = _likelihood(space, self.mean_weight).condense(self.summaries.values, most)
        return Leaves(Summaries(space, values), self.n_rows, self.n_copies)

    def __len__(self) -> int:
        return len(self.summaries.values)

    @property
    def n_counted(self) -> float:
        """The number of rows that the criteria count."""
        return self.n_copies or max(self.n_rows, float(self.summaries.weights.sum()))

    @property
    def mean_weight(self) -> float:
        """The weight of an average row."""
        return float(self.summaries.weights.sum()) / self.n_rows


def _likelihood(space: Space, row_weight: float) -> native.Likelihood:
    return native.Likelihood(
        space.layout, np.ones(len(space.numeric) + len(space.blocks)), row_weight
    )


def require_room_for_leaves(space: Space, most: int) -> None:
    """Require that so many leaves, and the distances between them, fit in memory."""
    width = space.slots.summary_width
    require_memory(
        8 * most * (_COPIES * width + most),
        f"{most:,} leaves of {width:,} counts and moments",
        "Lower max_leaves, or ignore the columns with the most levels.",
    )
