"""Yes/no columns as numbers, for the cosine."""

from dataclasses import dataclass

import numpy as np

from catclust._native.table import Rule
from catclust._table.cells import Cells, as_coded
from catclust._table.column import Column, Scale
from catclust._table.kinds import Numeric
from catclust._table.values import as_presence
from catclust._typing import Array


@dataclass(frozen=True, eq=False)
class Indicator(Numeric):
    """A flag as 0 or 1, which is never standardised. A Space packs these; no schema holds one."""

    flag: Column | None = None

    @classmethod
    def of(cls, flag: Column) -> "Indicator":
        """Stand in for a boolean or an asymmetric column."""
        return cls(flag.name, weight=flag.weight, counts=flag.counts, mean=0, std=1, flag=flag)

    @property
    def presences(self) -> Array:
        """The number for each of the flag's codes."""
        assert self.flag is not None
        return np.array([None, *map(as_presence, self.flag.levels), None], np.float64)

    def number_rule(self, scale: Scale) -> None:  # type: ignore[override]
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        assert self.flag is not None
        coded = as_coded(cells)
        return self.presences[self.flag.codes(coded.values)][coded.codes], Rule()
