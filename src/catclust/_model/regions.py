"""Regions: a set of levels in each of some columns."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._machine import require_memory
from catclust._model.base import Model
from catclust._native import cactus as native
from catclust._native.table import Tiles
from catclust._table.space import Space
from catclust._typing import Array, Floats, Labels, Mask, TableLike


@dataclass(frozen=True, eq=False)
class Regions(Model):
    """A row is inside a region if it has most of its columns, and few of them at another level."""

    space: Space
    levels: Mask  # regions x slots
    tolerance: float  # the share of a region's columns that may be at another level

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, chosen: Array) -> "Regions":
        return replace(self, levels=self.levels[chosen])

    @property
    def n_clusters(self) -> int:
        """The number of regions."""
        return len(self)

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Give the first region that each row is inside, or -1."""
        return self.claim(self.space.pack(X, owner))[0]

    @property
    def columns(self) -> Mask:
        """Regions x columns: whether it has a level there."""
        return np.logical_or.reduceat(self.levels, self.space.slots.missing, axis=1)

    @property
    def n_columns(self) -> Array:
        """The number of columns in each."""
        counts: Array = np.count_nonzero(self.columns, axis=1)
        return counts

    @property
    def allowed(self) -> Array:
        """The columns of each in which a row may hold another level."""
        return (self.tolerance * self.n_columns + 1e-9).astype(np.int64)

    def without_projections_under(self, n_levels: int) -> "Regions":
        """Take out of each region the columns in which it has fewer levels."""
        levels = self.levels.copy()
        for taken in self.space.slots.levels(levels):
            taken[taken.sum(axis=1) < n_levels] = False
        return replace(self, levels=levels)

    def claim(self, tiles: Tiles, needed: Floats | float = 0) -> tuple[Labels, Floats]:
        """Let each in turn take the rows left inside it, if they weigh more than it needs.

        Gives the rows' labels, and the weight that each region found.
        """
        require_memory(
            len(tiles) * (self.levels.any(axis=0).sum() + len(self.space.columns)) / 8,
            f"An index of {len(tiles):,} rows",
            "Pass fewer rows at a time.",
        )
        needs = np.full(len(self), needed, np.float64)
        return native.claim_rows(tiles, self.levels.view(np.uint8), self.allowed, needs)

    def judged_weights(self, tiles: Tiles) -> Floats:
        """Give the weight of the rows that have most of each one's columns, at any levels."""
        return replace(self, tolerance=1).claim(tiles, np.inf)[1]

    def expected_shares(self, shares: Floats, observed: Floats) -> Floats:
        """Give the chance of few enough misses if the columns are independent.

        `observed`, regions x columns, is the chance of a cell; its levels have `shares` of that.
        """
        allowed = self.allowed
        chances = np.zeros((len(self), allowed.max(initial=0) + 1))  # of each number of misses
        chances[:, 0] = 1
        levels = self.space.slots.levels
        for seen, taken, own in zip(observed.T, levels(self.levels), levels(shares), strict=True):
            miss = seen * np.maximum(1 - (taken * own).sum(axis=1), 0)
            moved = chances * (miss * taken.any(axis=1))[:, None]
            chances -= moved
            chances[:, 1:] += moved[:, :-1]
        inside: Floats = chances.cumsum(axis=1)[np.arange(len(self)), allowed]
        return inside

    def decode(self) -> list[dict[Hashable, list[Any]]]:
        """Give each as its columns, in the table's order, with their levels or intervals."""
        pairs = zip(self.space.categorical, self.space.slots.levels(self.levels), strict=True)
        levels = {column.name: taken for column, taken in pairs}
        columns = [column for column in self.space.schema.columns if column.name in levels]
        return [
            {
                column.name: [column.describe_level(int(level)) for level in np.flatnonzero(taken)]
                for column in columns
                if (taken := levels[column.name][region]).any()
            }
            for region in range(len(self))
        ]
