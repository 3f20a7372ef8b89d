"""Packed rows, in memory or on Dask's workers, so that a method is written once for both."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

from catclust._native.table import Tiles
from catclust._numeric import row_weight
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Floats

Result = TypeVar("Result")


class Rows(Protocol):
    """The rows that a fit learns from. Each has a positive weight and an observed cell."""

    space: Space
    weight: float  # of all the rows

    def __len__(self) -> int: ...

    def reduce(self, step: Callable[..., Result], *arguments: Any) -> Result:
        """Give the sum of ``step(partition, *arguments)`` over the partitions, in their order.

        Tuples add entry by entry. A space within the arguments or the result must be that of
        the rows.
        """

    def sample(self, n_clusters: int, rng: np.random.Generator) -> "Partition":
        """Give rows in memory from which to start so many clusters: all, or a random sample."""


@dataclass
class Partition:
    """Rows in the memory of one process: a whole table, or one partition of a Dask frame.

    A step may keep things in `memo` to run faster next time. Its result must not depend on them,
    because they are lost when Dask moves, spills or rebuilds the partition.
    """

    space: Space
    tiles: Tiles
    weight: float
    row_weight: float = 1.0  # what counts as one row
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, space: Space, table: Table) -> "Partition":
        """Pack a table of the space's schema."""
        return cls(space, space.pack(table), table.total_weight, row_weight(table.weights))

    @property
    def centroid(self) -> Floats:
        """The centre of the whole fitted table."""
        return self.space.centroid

    def __len__(self) -> int:
        return len(self.tiles)

    def reduce(self, step: Callable[..., Result], *arguments: Any) -> Result:
        """Take the step."""
        return step(self, *arguments)

    def sample(self, n_clusters: int, rng: np.random.Generator) -> "Partition":
        """Give all the rows, as they are here already."""
        return self

    def __sizeof__(self) -> int:
        """Tell Dask when to spill. A memo holds a label per row."""
        return self.tiles.n_bytes + 4 * len(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.space, self.tiles.dump(), self.weight, self.row_weight)


def _rebuild(space: Space, state: Any, *weights: Any) -> Partition:
    return Partition(space, Tiles.restore(space.layout, state), *weights)
