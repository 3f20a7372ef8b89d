"""The kinds of column. Each says here how it is fitted, merged, packed and told."""

import math
from functools import cache
from typing import Any, Self

import numpy as np

from catclust._native import scan
from catclust._native.table import Rule
from catclust._state import cached_property, replace
from catclust._table import diagnostics
from catclust._table.binning import quantile_bins
from catclust._table.cells import (
    Cells,
    Coded,
    Numbers,
    as_coded,
    as_numbers,
    require_same_unit,
    weigh_values,
)
from catclust._table.column import MISSING, SMALLEST_RANGE, Column, Observed, Reading, Scale
from catclust._table.errors import CellError
from catclust._table.offsets import with_offset
from catclust._table.text import counted
from catclust._table.values import as_number, as_presence
from catclust._typing import Array, Floats

_WIDEST_LOOKUP = 4096  # whole-number levels that span more are found by bisection
_FEW_LEVELS = 256
_FLAGS = {"boolean", "flag", "ticks"}
_WHY_NOMINAL = {
    "category": "categories",
    "boolean": "booleans",
    "number": "few distinct numbers",
    "flag": "0/1, taken as a flag",
    "ticks": "ticks and blanks, taken as a flag",
    "code": "a table of whole numbers, taken as codes",
}


class Numeric(Column):
    """Numbers, dates, times or durations."""

    kind = "numeric"
    is_measured = is_continuous = True

    def learn(self, observed: Observed) -> Self:
        numbers, profile = as_numbers(observed.cells, self.name), observed.profile
        assert profile is not None
        counts = np.array([profile["weight"]])
        known = {"unit": numbers.unit, "timezone": numbers.timezone, "offset": numbers.offset}
        if profile["weight"] == 0:
            return replace(self, counts=counts, **known)
        mean, std = profile["mean"], math.sqrt(profile["squares"] / profile["weight"])
        if 0 < (span := profile["high"] - profile["low"]) < SMALLEST_RANGE:
            (scaled,) = scan.profile([numbers.values / span], observed.weights)
            std = span * math.sqrt(scaled["squares"] / scaled["weight"])
        low, high = profile["low"], profile["high"]
        return replace(self, counts=counts, low=low, high=high, mean=mean, std=std, **known)

    def merge(self, other: Column) -> Self:
        require_same_unit(self.name, self.unit, other.unit)
        if gap := other.offset - self.offset:
            other = replace(
                other, low=other.low + gap, high=other.high + gap, mean=other.mean + gap
            )
        counts = self.counts + other.counts
        share, shift = float(other.counts[0] / counts[0]), other.mean - self.mean
        within = (1 - share) * self.std**2 + share * other.std**2
        std = math.sqrt(within + share * (1 - share) * shift**2)
        low, high = min(self.low, other.low), max(self.high, other.high)
        mean = self.mean + share * shift
        return replace(self, counts=counts, low=low, high=high, mean=mean, std=std)

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        return reading == "mixed"

    def number_rule(self, scale: Scale) -> Rule:
        assert scale is not None
        return Rule(origin=scale[0], unit=scale[1])

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        if self.is_empty:
            return np.broadcast_to(np.nan, len(cells)), Rule()
        return measurements(self, cells), self.number_rule(scale)

    def describe(self) -> str:
        if self.is_empty:
            return "no values"
        low, high = self.low + self.offset, self.high + self.offset
        return f"{low:g} to {high:g}" if self.unit == "number" else f"{self.unit}s"

    def _why_inferred(self) -> str:
        return f"{self.unit}s"


class Nominal(Column):
    """Levels, which are equal or not. The other kinds that have levels refine this one."""

    kind = "nominal"
    _noun = "level"

    @classmethod
    def can_count_gaps(cls, reading: Reading) -> bool:
        return True

    def learn(self, observed: Observed) -> Self:
        coded = as_coded(observed.cells)
        levels = dict.fromkeys(coded.values)
        if not self.missing_is_level:
            levels.pop(None, None)
        if len(levels) == len(coded.values):  # each value is a level of its own
            return replace(self, levels=tuple(levels), counts=weigh_values(coded, observed.weights))
        column = replace(self, levels=tuple(levels))
        return column._count(coded, observed.weights)

    def _count(self, coded: Coded, weights: Floats | None) -> Self:
        totals = np.bincount(
            self.codes(coded.values), weigh_values(coded, weights), self.unseen + 1
        )
        return replace(self, counts=totals[1:-1].astype(np.float64))

    def merge(self, other: Column) -> Self:
        codes = np.array(self.codes(other.levels))
        new = np.flatnonzero(codes == self.unseen)
        codes[new] = self.unseen + np.arange(len(new))
        counts = np.pad(self.counts, (0, len(new)))
        np.add.at(counts, codes - 1, other.counts)
        return self.with_levels(tuple(other.levels[i] for i in new), counts)

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        return reading != "items" or self.is_item or self.inferred_from not in _FLAGS

    def number_rule(self, scale: Scale) -> Rule | None:
        return self._rule_of_levels if scale is None else None

    @cached_property
    def _rule_of_levels(self) -> Rule | None:
        """Maps numbers straight to codes, if the levels are numbers that floats tell apart."""
        known = self.code_of_number
        keys = np.array(sorted(known))
        if not known or np.abs(keys).max() >= 2**53:
            return None
        codes, missing = [known[key] for key in keys.tolist()], self._code_of[None]
        if (keys == np.floor(keys)).all() and keys[-1] - keys[0] < _WIDEST_LOOKUP:
            lookup = np.full(int(keys[-1] - keys[0]) + 1, self.unseen)
            lookup[(keys - keys[0]).astype(np.intp)] = codes
            return Rule(origin=keys[0], codes=lookup, missing=missing)
        # Each level is a step of its own between two steps of unseen values.
        steps = np.full(2 * len(keys) + 1, self.unseen)
        steps[1::2] = codes
        edges = np.stack([np.nextafter(keys, -np.inf), keys], axis=1).ravel()
        return Rule(edges=edges, codes=steps, missing=missing)

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        is_plain = isinstance(cells, Numbers) and cells.unit == "number" and cells.exact is None
        if is_plain and (rule := self.number_rule(scale)) is not None:
            return cells.values, rule  # type: ignore[return-value]
        coded = as_coded(cells)
        n_values = len(coded.values)
        if scale is None and n_values <= _FEW_LEVELS and tuple(coded.values) == self.levels:
            return coded.codes, _rule_in_order(n_values)
        codes = np.array(listed := self.codes(coded.values), np.int32)
        if self.unseen in listed:
            diagnostics.refuse_infinity(self.name, coded)
            diagnostics.warn_of_unseen(self, coded, codes, has_order=scale is not None)
        if scale is None:
            return coded.codes, Rule(codes=codes)
        positions = np.where((codes == MISSING) | (codes == self.unseen), np.nan, codes - 1.0)
        return positions[coded.codes], Rule(origin=scale[0], unit=scale[1])

    def describe(self) -> str:
        return "no values" if self.is_empty else counted(len(self.levels), self._noun)

    def _why_inferred(self) -> str:
        return _WHY_NOMINAL.get(str(self.inferred_from), str(self.inferred_from))


class Ordinal(Nominal):
    """Levels in an order."""

    kind = "ordinal"
    is_ordered = True

    @classmethod
    def can_count_gaps(cls, reading: Reading) -> bool:
        return reading != "mixed"  # a gap can be a category, but has no position

    def learn(self, observed: Observed) -> Self:
        coded = as_coded(observed.cells)
        order = observed.order or coded.order
        if order is None:
            numbers = {value: as_number(value) for value in coded.values if value is not None}
            if None in numbers.values():
                raise ValueError(
                    f"Ordinal column {self.name!r} needs the order of its levels: declare "
                    f"Schema(ordinal={{{self.name!r}: [lowest, ..., highest]}})."
                )
            order = tuple(sorted(numbers, key=lambda value: numbers[value] or 0))
        if self.missing_is_level and None in coded.values:
            order = (*order, None)
        column = replace(self, levels=order)
        if column.unseen in (codes := column.codes(coded.values)):
            index = codes.index(column.unseen)
            raise CellError(
                coded.first_row(index),
                f"Row {{row}} of ordinal column {self.name!r} holds "
                f"{coded.values[index]!r}, which is not among its levels {list(order)}. If it "
                "stands for no answer, list it in Schema(missing_values=).",
            )
        return column._count(coded, observed.weights)._with_moments()

    def _with_moments(self) -> Self:
        if self.is_empty:
            return self
        positions = np.flatnonzero(self.counts)
        shares = self.counts[positions] / self.counts.sum()  # exactly 1 in a constant column
        mean = float(np.sum(shares * positions))
        std = math.sqrt(np.sum(shares * (positions - mean) ** 2))
        return replace(self, low=float(positions[0]), high=float(positions[-1]), mean=mean, std=std)

    def merge(self, other: Column) -> Self:
        merged = super().merge(other)
        if any(level is not None for level in merged.levels[len(self.levels) :]):
            raise ValueError(
                f"Ordinal column {self.name!r} has other levels in one part of the table than "
                "in another. List them all: "
                f"Schema(ordinal={{{self.name!r}: [lowest, ..., highest]}})."
            )
        return merged._with_moments()

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        return self.missing_is_level == (missing_is_level and self.can_count_gaps(reading))

    def from_numbers(self, numbers: list[float]) -> list[Any]:
        last = len(self.levels) - 1
        return [
            None if math.isnan(x) else self.levels[min(max(round(x), 0), last)] for x in numbers
        ]

    def _why_inferred(self) -> str:
        return "ordered categories"


class Asymmetric(Nominal):
    """An item that is absent or present, however the cells spell that."""

    kind = "asymmetric"
    is_item = True

    @classmethod
    def can_count_gaps(cls, reading: Reading) -> bool:
        return False

    def learn(self, observed: Observed) -> Self:
        coded = as_coded(observed.cells)
        spellings: dict[int | None, Any] = {}
        for index, value in enumerate(coded.values):
            if value is not None and as_presence(value) is None:
                raise CellError(
                    coded.first_row(index),
                    f"Asymmetric column {self.name!r} must hold 0/1, true/false or yes/no, but row "
                    f"{{row}} holds {value!r}.",
                )
            spellings.setdefault(as_presence(value), value)
        absent, present = (False, True) if coded.origin == "boolean" else (0, 1)
        levels = spellings.get(0, absent), spellings.get(1, present)
        return replace(self, levels=levels)._count(coded, observed.weights)

    @cached_property
    def code_of_number(self) -> dict[float, int]:
        return {0.0: 1, 1.0: 2}

    def _code_by_number(self, value: Any) -> int:
        presence = as_presence(value)
        return self.unseen if presence is None else 1 + presence

    def _why_inferred(self) -> str:
        return "0/1, taken as an item"


class Binned(Nominal):
    """Numbers cut at quantiles, for methods that know only categories."""

    kind = "binned"
    is_measured = True
    _noun = "bin"

    def learn(self, observed: Observed) -> Self:
        numbers, weights = as_numbers(observed.cells, self.name), observed.weights
        edges, medians, counts = quantile_bins(numbers.values, weights)
        levels = numbers.restore(medians.astype(numbers.values.dtype))
        if self.missing_is_level and (gaps := numbers.missing()).any():
            levels.append(None)
            counts = np.append(counts, gaps.sum() if weights is None else weights[gaps].sum())
        return replace(
            self,
            levels=tuple(levels),
            counts=counts,
            edges=edges,
            unit=numbers.unit,
            timezone=numbers.timezone,
            offset=numbers.offset,
        )

    def extend(self, cells: Cells, weights: Floats | None) -> Self | None:
        return None if self.is_empty else self._counting(as_numbers(cells, self.name), weights)

    def _counting(self, numbers: Numbers, weights: Floats | None) -> Self:
        known, gaps = self, numbers.missing()
        if gaps.any() and self.missing_is_level and None not in self.levels:
            known = replace(self, levels=(*self.levels, None), counts=np.append(self.counts, 0))
        codes = np.where(
            gaps, known._code_of[None], 1 + np.searchsorted(self.edges, numbers.values)
        )
        return replace(known, counts=known.counts + np.bincount(codes, weights, known.unseen)[1:])

    def _code_by_number(self, value: Any) -> int:
        number = as_number(value)
        return (
            self.unseen
            if number is None
            else 1 + int(np.searchsorted(self.edges, number - self.offset))
        )

    def number_rule(self, scale: Scale) -> Rule:
        codes = np.arange(1, len(self.edges) + 2)
        return Rule(edges=self.edges, codes=codes, missing=self._code_of[None])

    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        return measurements(self, cells), self.number_rule(scale)

    def describe_level(self, index: int) -> Any:
        if self.levels[index] is None:
            return None
        return tuple([None, *self.from_numbers(self.edges.tolist()), None][index : index + 2])

    def _why_inferred(self) -> str:
        return "many distinct numbers, cut at quantiles"


class Ignored(Nominal):
    """A column that is never read, and so has no levels."""

    kind = "ignored"
    is_ignored = True

    def describe(self) -> str:
        return ""


KINDS = {cls.kind: cls for cls in (Numeric, Nominal, Ordinal, Asymmetric, Binned, Ignored)}


@cache
def _rule_in_order(n_levels: int) -> Rule:
    """Give the rule for cells whose values are the levels as they stand, as in most fits."""
    return Rule(codes=np.arange(1, n_levels + 1))


def measurements(column: Column, cells: Cells) -> Array:
    """Read cells as numbers of the column's unit."""
    numbers = as_numbers(cells, column.name)
    if numbers.unit != column.unit and not numbers.missing().all():
        require_same_unit(column.name, column.unit, numbers.unit)
    return with_offset(numbers, column.offset).values if numbers.offset else numbers.values
