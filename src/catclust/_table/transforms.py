"""Making numbers nearer to Gaussian: a hurdle for a block of zeros, and asinh for a long tail."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from catclust._native.table import Rule
from catclust._state import State
from catclust._table.cells import Cells
from catclust._table.column import Column, Scale
from catclust._table.kinds import Nominal, Numeric, measurements
from catclust._typing import Array, Floats

FEW_RATINGS = 7  # values; a rating scale has no tail to draw in
_MOST_SKEW = 1
_HURDLE_SHARE, _HURDLE_RATIO = 0.3, 3  # of the rows; to the next commonest value
_COUNT_SHARE = 0.2  # of the other rows, at the second value
_MANTISSA = 2**12


def coarsen(column: Column, values: Array) -> Floats:
    """Round to 12 bits, whatever the units, so that any table has a short histogram."""
    size = max(-column.low, column.high)
    mantissas, exponents = np.frexp(values / size)
    rounded = np.ldexp(np.rint(mantissas * _MANTISSA) / _MANTISSA, exponents) * size
    return np.where(values == column.low, column.low, np.maximum(rounded, column.low))


@dataclass(frozen=True, eq=False)
class Transform(State):
    """How a numeric column is modelled in two parts, or on another scale, or both."""

    position: int  # in the schema
    hurdle: float  # the share of cells at the lowest value, if that is a level of its own; or 0
    scale: float  # the other cells become asinh(x / scale); with 0 they stay as they are
    mean: float  # of what they become
    std: float

    @classmethod
    def choose(
        cls, position: int, column: Column, values: Floats, weights: Floats
    ) -> "Transform | None":
        """Decide from a histogram of distinct values, in rising order."""
        if column.unit not in {"number", "duration"} or column.period or column.offset:
            return None
        shares, hurdle, scale = weights / weights.sum(), 0.0, 0.0
        if len(values) <= FEW_RATINGS:
            return None
        is_count = shares[1] >= _COUNT_SHARE * (1 - shares[0])  # its zeros lead on to its ones
        if not is_count and shares[0] >= max(_HURDLE_SHARE, _HURDLE_RATIO * shares[1:].max()):
            hurdle, values, shares = shares[0], values[1:], shares[1:] / shares[1:].sum()
        mean, std, skew = _moments(values, shares)
        if abs(skew) > _MOST_SKEW:
            # asinh is straight below its scale, and a logarithm above. A small scale would part
            # signed numbers at 0, so only their tails are drawn in.
            share = 0.05 if values[0] >= 0 else 0.9
            is_used = values != 0
            size = np.quantile(
                np.abs(values[is_used]), share, weights=shares[is_used], method="inverted_cdf"
            )
            if abs((moments := _moments(np.arcsinh(values / size), shares))[2]) < abs(skew):
                scale, (mean, std, _) = float(size), moments
        return cls(position, float(hurdle), scale, mean, std) if hurdle or scale else None

    def parts(self, column: Column) -> tuple[Column, ...]:
        """Give the columns that are packed in the place of this one."""
        total, weight = column.counts[0], column.weight
        number = Transformed(
            column.name, weight=weight, counts=column.counts * (1 - self.hurdle), unit=column.unit,
            low=-math.inf, high=math.inf, mean=self.mean, std=self.std, source=column,
            transform=self,
        )  # fmt: skip
        counts = total * np.array([1 - self.hurdle, self.hurdle])
        name = column.name, "lowest"
        hurdle = Hurdle(name, weight=weight, levels=(False, True), counts=counts, source=column)
        return (hurdle, number) if self.hurdle else (number,)

    def apply(self, column: Column, numbers: Array) -> Floats:
        """Transform cells. Those that the hurdle stands for become gaps."""
        cells = numbers.astype(np.float64)
        if self.hurdle:
            cells[(cells <= column.low) & (cells > -math.inf)] = math.nan
        return np.arcsinh(cells / self.scale) if self.scale else cells

    def log_stretch(self, column: Column, numbers: Array) -> Floats:
        """Give each cell's log dx / dt, which brings its density back to the column's own units."""
        if not self.scale:
            return np.zeros(len(numbers))
        t = np.abs(self.apply(column, numbers))
        logs: Floats = np.nan_to_num(t + np.log1p(np.exp(-2 * t)) + math.log(self.scale / 2))
        return logs


def _moments(values: Floats, shares: Floats) -> tuple[float, float, float]:
    """Give the mean, the standard deviation and the skewness."""
    mean, span = float(shares @ values), float(np.ptp(values))
    scaled = (values - mean) / span
    std = math.sqrt(shares @ scaled**2)
    return mean, std * span, float(shares @ scaled**3) / max(std**3, 1e-300)


@dataclass(frozen=True, eq=False)
class Transformed(Numeric):
    """The number that a `Transform` gives. A Space packs these; no schema holds one."""

    source: Column | None = None
    transform: Transform | None = None

    @property
    def key(self) -> Hashable:
        assert self.transform is not None
        return self.name, bool(self.transform.hurdle), self.transform.scale

    def number_rule(self, scale: Scale) -> None:  # type: ignore[override]
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        assert self.source is not None
        assert self.transform is not None
        numbers = self.transform.apply(self.source, measurements(self.source, cells))
        return numbers, Rule(origin=self.mean, unit=self.std)


@dataclass(frozen=True, eq=False)
class Hurdle(Nominal):
    """Whether a number is no more than the lowest that the fit saw."""

    source: Column | None = None

    def number_rule(self, scale: Scale) -> None:
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        assert self.source is not None
        numbers = measurements(self.source, cells)
        codes = np.where(np.isnan(numbers), 0, 1 + (numbers <= self.source.low)).astype(np.uint8)
        return codes, Rule(codes=np.arange(3))
