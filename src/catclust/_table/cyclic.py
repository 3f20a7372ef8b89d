"""Numbers on a circle, such as hours, months and bearings."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

import numpy as np

from catclust._native import scan
from catclust._native.table import Rule
from catclust._state import cached_property
from catclust._table import diagnostics
from catclust._table.binning import quantile_bins, tally_values
from catclust._table.cells import Cells, Numbers, as_numbers
from catclust._table.column import Column, Observed, Scale
from catclust._table.kinds import Binned, Numeric, measurements
from catclust._table.values import as_number
from catclust._typing import Array, Floats


@dataclass(frozen=True, eq=False)
class Coordinate(Numeric):
    """The cosine or the sine of a cyclic column. A Space packs these; no schema holds one.

    Each has half the column's weight. The circle's radius is such that, between near values,
    the two add up to the same weighted square as the plain difference would.
    """

    axis: int = 0

    @property
    def key(self) -> Hashable:
        return self.name, self.period, self.axis

    def number_rule(self, scale: Scale) -> None:  # type: ignore[override]
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        assert scale is not None
        if self.is_empty:
            return super().pack(cells, scale)
        phases = _phases(self, measurements(self, cells))
        return _coordinate(phases, self.cycle, self.axis), Rule(origin=scale[0], unit=scale[1])


@dataclass(frozen=True, eq=False)
class Cyclic(Numeric):
    """Numbers that repeat with a period. The range and the moments are those of the cells."""

    kind = "cyclic"

    # For the cosine and then the sine: the lowest, the highest, the mean and the deviation.
    moments: tuple[tuple[float, float, float, float], ...] = ((math.nan,) * 4,) * 2

    @classmethod
    def cut(cls) -> type[Column]:
        return Arcs

    def learn(self, observed: Observed) -> Self:
        column = super().learn(observed)
        if column.is_empty:
            return column
        phases = _phases(column, measurements(column, observed.cells))
        vectors = [_coordinate(phases, column.cycle, axis) for axis in range(2)]
        return column._with(
            Numeric(self.name).learn(Observed(Numbers(vector), observed.weights, None, profile))
            for vector, profile in zip(
                vectors, scan.profile(vectors, observed.weights), strict=True
            )
        )

    def _with(self, axes: Iterable[Column]) -> Self:
        return replace(self, moments=tuple((c.low, c.high, c.mean, c.std) for c in axes))

    def merge(self, other: Column) -> Self:
        assert isinstance(other, Cyclic)
        return super().merge(other)._with(map(Coordinate.merge, self._axes, other._axes))

    @cached_property
    def _axes(self) -> list[Coordinate]:
        common: dict[str, Any] = {"counts": self.counts, "unit": self.unit, "period": self.period}
        return [
            Coordinate(
                self.name, weight=self.weight / 2, axis=axis, timezone=self.timezone, **common,
                low=low, high=high, mean=mean, std=std,
            )
            for axis, (low, high, mean, std) in enumerate(self.moments)
        ]  # fmt: skip

    @property
    def spread(self) -> float:
        return math.hypot(*(axis.std for axis in self._axes)) / math.sqrt(2)

    @property
    def coordinates(self) -> tuple[Column, ...]:
        return tuple(replace(axis, std=self.spread) for axis in self._axes)

    def from_coordinates(self, coordinates: list[Floats]) -> Floats:
        """Give the directions of points, which for mean points are the circular means."""
        cosines, sines = coordinates
        turns = np.round(np.arctan2(sines, cosines) / math.tau, 14)
        return _told(self, turns * self.cycle)

    def number_rule(self, scale: Scale) -> None:  # type: ignore[override]
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        assert scale is not None
        if self.is_empty:
            return super().pack(cells, scale)
        return _phases(self, measurements(self, cells)), Rule(unit=scale[1])

    def describe(self) -> str:
        return "no values" if self.is_empty else f"a cycle of {self.period}"


class Arcs(Binned):
    """A cyclic column for methods that know only categories.

    The circle is opened at the widest stretch that holds no value, and then cut as a line is. Few
    distinct values get an arc each. `edges` ends with the opening, and rises from it less a period.
    """

    kind = "arcs"
    _noun = "arc"

    def learn(self, observed: Observed) -> Self:
        numbers = as_numbers(observed.cells, self.name)
        column = replace(self, unit=numbers.unit, timezone=numbers.timezone)
        values, _ = tally_values(_phases(column, numbers.values), None)
        if not len(values):
            return column._counting(numbers, observed.weights)
        gaps = np.diff(values, append=values[0] + self.cycle)
        middles = values + gaps / 2
        last = len(gaps) - 1 - int(np.argmax(gaps[::-1]))
        low, high = float(np.nanmin(numbers.values)), float(np.nanmax(numbers.values))
        column = replace(column, low=low, high=high, edges=middles[last : last + 1])
        line, weights = column._opened(numbers), observed.weights
        if len(values) <= diagnostics.FEW_VALUES:
            medians = tally_values(line.values, None)[0]
            edges = (medians[:-1] + medians[1:]) / 2
        else:
            edges, medians, _ = quantile_bins(line.values, weights)
        levels = tuple(column.from_numbers(medians.tolist()))
        edges = np.append(edges, column.edges)
        column = replace(column, levels=levels, edges=edges, counts=np.zeros(len(levels)))
        return column._counting(line, weights)

    def _opened(self, cells: Cells) -> Numbers:
        phases = _phases(self, measurements(self, cells))
        end = self.edges[-1] if len(self.edges) else self.cycle
        shifted = np.where(phases <= end - self.cycle, phases + self.cycle, phases)
        return Numbers(np.where(shifted > end, shifted - self.cycle, shifted), self.unit)

    def extend(self, cells: Cells, weights: Floats | None) -> Self | None:
        return self._counting(self._opened(cells), weights) if len(self.edges) else None

    def _code_by_number(self, value: Any) -> int:
        if (number := as_number(value)) is None:
            return self.unseen
        return super()._code_by_number(
            float(self._opened(Numbers(np.array([number]), self.unit)).values[0])
        )

    def number_rule(self, scale: Scale) -> None:  # type: ignore[override]
        return None

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        return self._opened(cells).values, super().number_rule(scale)

    def from_numbers(self, numbers: list[float]) -> list[Any]:
        return super().from_numbers(_told(self, np.array(numbers)).tolist())

    def describe_level(self, index: int) -> Any:
        if self.levels[index] is None:
            return None
        return tuple(self.from_numbers([self.edges[index - 1], self.edges[index]]))

    def _why_inferred(self) -> str:
        return "a cycle, cut into arcs"


def _phases(column: Column, numbers: Array) -> Floats:
    """Bring numbers within [0, period)."""
    if (
        isinstance(column.period, timedelta) == (column.unit == "number")
        and not np.isnan(numbers).all()
    ):
        wanted = "a number" if column.unit == "number" else "a duration, such as timedelta(days=1)"
        raise ValueError(
            f"Cyclic column {column.name!r} holds {column.unit}s, so its period must be {wanted}, "
            f"not {column.period!r}."
        )
    diagnostics.refuse_infinity(column.name, Numbers(numbers))
    phases = numbers.astype(np.float64) % column.cycle
    return np.where(phases == column.cycle, 0, phases)  # as a tiny negative number gives


def _coordinate(phases: Floats, period: float, axis: int) -> Floats:
    exact = np.round((np.cos, np.sin)[axis](phases * (math.tau / period)), 15)  # at right angles
    coordinate: Array = exact * (math.sqrt(2) * period / math.tau)
    return coordinate


def _told(column: Column, phases: Floats) -> Floats:
    """Count as the table does: from 0, or if some cell is beyond that period, from the lowest."""
    start = 0 if 0 <= column.low <= column.high < column.cycle else column.low
    offsets = (phases - start) % column.cycle
    told: Floats = start + np.where(np.isclose(offsets, column.cycle, 1e-13, 0), 0, offsets)
    return told
