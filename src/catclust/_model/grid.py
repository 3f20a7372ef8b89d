"""The grid of a self-organising map, and the batch step over it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from catclust._checks import check_choice, check_count
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._native import maps as native
from catclust._state import State
from catclust._typing import Floats, Labels


@dataclass(frozen=True, eq=False)
class Grid(State):
    """Units numbered row by row, 1 apart. A hexagonal grid shifts its odd rows right by a half."""

    n_rows: int
    n_columns: int
    hexagonal: bool

    @classmethod
    def of(cls, shape: Any, topology: Any) -> "Grid":
        """Check a user's arguments."""
        if np.ndim(shape) != 1 or len(shape) != 2:
            raise ValueError(f"shape must be a pair such as (10, 10), not {shape!r}.")
        n_rows, n_columns = (check_count("Each side of shape", side) for side in shape)
        check_count("The number of units", n_rows * n_columns)
        topology = check_choice("topology", topology, ["rectangular", "hexagonal"])
        return cls(n_rows, n_columns, topology == "hexagonal")

    def __len__(self) -> int:
        return self.n_rows * self.n_columns

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.n_rows, self.n_columns

    @property
    def coordinates(self) -> Floats:
        """Each unit's x and y."""
        y, x = np.divmod(np.arange(len(self), dtype=float), self.n_columns)
        return np.column_stack([x + y % 2 / 2, y * math.sqrt(0.75)] if self.hexagonal else [x, y])

    @property
    def edges(self) -> Labels:
        """The pairs of adjacent units: six around a hexagon, and eight around a square."""
        units = np.arange(len(self), dtype=np.int32).reshape(self.shape)
        left, right = units[:, :-1], units[:, 1:]
        ends = [(left, right), (units[:-1], units[1:])]
        if self.hexagonal:
            ends += [(right[:-1:2], left[1::2]), (left[1:-1:2], right[2::2])]
        else:
            ends += [(right[:-1], left[1:]), (left[:-1], right[1:])]
        return np.unique(np.vstack([np.column_stack([a.flat, b.flat]) for a, b in ends]), axis=0)

    def smooth(self, summaries: Summaries, radius: float, units: Centres) -> Centres:
        """Take the batch step, given a summary of the rows that each unit wins."""
        values = native.smooth_som(units.space.layout, summaries.values, self, radius, units.values)
        return Centres(units.space, "means", values)
