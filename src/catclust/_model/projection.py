"""Principal axes, on which rows get coordinates."""

from dataclasses import dataclass

from catclust._native import projection as native
from catclust._state import State
from catclust._table.space import Space
from catclust._typing import Floats, TableLike


@dataclass(frozen=True, eq=False)
class Projection(State):
    """Each row of `axes` is laid out as a centre, and says what a level or a unit adds."""

    space: Space
    axes: Floats
    variances: Floats
    total_variance: float
    contributions: Floats  # axes x the caller's columns

    @property
    def shares(self) -> Floats:
        """Each axis's share of the total variance."""
        return self.variances / (self.total_variance or 1)

    def transform(self, X: TableLike, owner: str) -> Floats:
        """Give each row's coordinates."""
        return native.scores(self.space.pack(X, owner), self.axes)
