"""The chance that two cells of a column are equal, from tallies of bounded size that add."""

from dataclasses import dataclass

import numpy as np

from catclust._table.binning import tally_values
from catclust._typing import Array, Floats

_BITS = 16
_BUCKETS = 2**_BITS


@dataclass(frozen=True)
class Ties:
    """The weight of each distinct value, or, if there are too many, of each bucket of their hashes.

    Either way it does not depend on how the rows were split.
    """

    values: Array | None
    totals: Floats

    @classmethod
    def of_tally(cls, values: Array, totals: Floats) -> "Ties":
        """Take distinct values and their weights."""
        ties = cls(values, totals)
        return ties if len(totals) <= _BUCKETS else cls(None, ties._by_bucket())

    def __add__(self, other: "Ties") -> "Ties":
        if self.values is None or other.values is None:
            return Ties(None, self._by_bucket() + other._by_bucket())
        joined = np.append(self.values, other.values), np.append(self.totals, other.totals)
        return Ties.of_tally(*tally_values(*joined))

    @property
    def chance(self) -> float:
        """It is exact for few values, and otherwise has a relative error of about 0.5%."""
        chance = float(np.sum((self.totals / self.totals.sum()) ** 2))
        # Unequal values share a bucket once in _BUCKETS times.
        return chance if self.values is not None else (chance * _BUCKETS - 1) / (_BUCKETS - 1)

    def _by_bucket(self) -> Floats:
        if self.values is None:
            return self.totals
        bits = (self.values + 0.0).view(np.uint64)  # -0.0 becomes 0.0
        for _ in range(3):
            bits = (bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15)
        buckets = (bits >> (64 - _BITS)).astype(np.intp)
        return np.bincount(buckets, self.totals, _BUCKETS).astype(np.float64)
