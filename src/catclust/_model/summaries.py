"""Cluster summaries: all that most methods need to know of a set of rows."""

from dataclasses import dataclass

import numpy as np

from catclust._machine import require_memory
from catclust._native import summary as native
from catclust._native.table import Tiles
from catclust._state import State
from catclust._table.space import Space
from catclust._table.transfer import Transfer
from catclust._typing import Array, Floats, Labels


@dataclass(frozen=True, eq=False)
class Summaries(State):
    """Level counts and numeric moments, one row per cluster. They add.

    Numbers are in the space's units.
    """

    space: Space
    values: Floats

    @classmethod
    def of(cls, space: Space, tiles: Tiles, labels: Labels, n_clusters: int) -> "Summaries":
        """Summarise the rows of each label; those labelled -1 join none."""
        width = space.slots.summary_width
        require_memory(
            8 * n_clusters * width,
            f"The summaries of {n_clusters:,} clusters of {width:,} counts and moments",
            "Use fewer clusters, or ignore the columns with the most levels.",
        )
        return cls(
            space, native.summarise(tiles, np.ascontiguousarray(labels, np.int32), n_clusters)
        )

    def __add__(self, other: "Summaries") -> "Summaries":
        values = self.values.copy()
        native.add(self.space.layout, values, other.values, 1)
        return Summaries(self.space, values)

    def take(self, clusters: Array) -> "Summaries":
        """Select clusters, by index or by mask."""
        return Summaries(self.space, self.values[clusters])

    def pooled(self, labels: Labels, n_clusters: int) -> "Summaries":
        """Add up the summaries of each label."""
        labels = np.ascontiguousarray(labels, np.int32)
        return Summaries(
            self.space, native.pool(self.space.layout, self.values, labels, n_clusters)
        )

    def total(self) -> "Summaries":
        """Add them all up."""
        return self.pooled(np.zeros(len(self.values), np.int32), 1)

    def moved_to(self, space: Space) -> "Summaries":
        """Restate the summaries in a space that has grown from theirs."""
        transfer = Transfer.between(self.space, space)
        moved = Summaries(space, np.zeros((len(self.values), space.slots.summary_width)))
        # Until it is carried over, a column is missing in every row.
        moved.weights[:] = self.weights
        moved.counts[:, space.slots.missing] = self.weights[:, None]
        for slots in space.slots.by_block(moved.counts):
            slots[:, 0] = self.weights
        transfer.carry_levels(self.counts, moved.counts)
        for order in range(3):
            transfer.carry_numbers(self._moment(order), moved._moment(order), order)
        moved.means[moved.observed == 0] = 0
        return moved

    @property
    def weights(self) -> Floats:
        """The total row weight of each cluster."""
        return self.values[:, 0]

    @property
    def counts(self) -> Floats:
        """The weight in each slot of each cluster."""
        return self.space.slots.counts(self.values)

    @property
    def level_counts(self) -> list[Floats]:
        """For each categorical column, clusters x levels."""
        return self.space.slots.levels(self.counts)

    @property
    def observed(self) -> Floats:
        """The weight of the observed cells, clusters x numeric columns."""
        return self._moment(0)

    @property
    def means(self) -> Floats:
        """Clusters x numeric columns, with 0 where nothing was observed."""
        return self._moment(1)

    @property
    def squares(self) -> Floats:
        """The summed squared deviations from the means."""
        return self._moment(2)

    def _moment(self, order: int) -> Floats:
        return self.space.slots.moments(self.values)[:, order]

    def by_column(self) -> list[Floats]:
        """Give views: clusters x codes per category and block, then x moments per number."""
        slots = self.space.slots
        return [
            *slots.by_code(self.counts),
            *slots.by_block(self.counts),
            *slots.moments(self.values).transpose(2, 0, 1),
        ]
