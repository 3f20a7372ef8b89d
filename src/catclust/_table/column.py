"""What a fit has learnt about one column."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._state import State
from catclust._table.values import Unit, as_number, as_presence, in_other_precision
from catclust._typing import Floats

Kind: TypeAlias = Literal["nominal", "ordinal", "numeric", "asymmetric", "binned", "ignored"]

Evidence: TypeAlias = Literal["text", "category", "boolean", "number", "code", "empty"]

MISSING = 0


@dataclass(frozen=True, eq=False)
class Column(State):
    """One column of a fitted `Schema`.

    Attributes
    ----------
    name : hashable
        Its name, or its position in a table without names.
    kind : {"nominal", "ordinal", "numeric", "asymmetric", "binned", "ignored"}
    inferred_from : {"text", "category", "boolean", "number", "code", "empty"} or None
        What its cells were, or None if its kind was declared.
    reason : str
        Why it has that kind, in words.
    weight : float
    levels : tuple
        Nominal levels by first appearance, ordinal ones in order, absence then presence, or the
        median of each bin. None stands for missing where that is a level.
    counts : ndarray
        The row weight of each level, or of all the observed numbers.
    edges : ndarray
        The upper bound, included, of each bin but the last.
    low, high, mean, std : float
        Of the numbers, or of an ordinal's positions from 0. Times are in seconds.
    """

    name: Hashable
    kind: Kind
    inferred_from: Evidence | None = None
    weight: float = 1.0
    levels: tuple[Any, ...] = ()
    counts: Floats = field(default_factory=lambda: np.zeros(0))
    edges: Floats = field(default_factory=lambda: np.zeros(0))
    missing_is_level: bool = False
    unit: Unit = "number"
    timezone: str | None = None
    low: float = math.nan
    high: float = math.nan
    mean: float = math.nan
    std: float = math.nan

    @property
    def reason(self) -> str:
        """Why it has its kind."""
        if self.inferred_from is None:
            return "declared"
        return {
            "numeric": f"{self.unit}s",
            "ordinal": "ordered categories",
            "asymmetric": "0/1, taken as an item",
            "binned": "many distinct numbers, cut at quantiles",
        }.get(self.kind) or {
            "category": "categories",
            "boolean": "booleans",
            "number": "few distinct numbers",
            "code": "a table of whole numbers, taken as codes",
        }.get(self.inferred_from, self.inferred_from)

    @property
    def is_empty(self) -> bool:
        """Whether the fit saw no value in it."""
        return not self.counts.any()

    @property
    def unseen(self) -> int:
        """The code of a level that the fit did not see. Levels have the codes 1 and up."""
        return len(self.levels) + 1

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        codes = {level: code for code, level in enumerate(self.levels, 1)}
        codes.setdefault(None, self.unseen if self.missing_is_level else MISSING)
        return codes

    @cached_property
    def code_of_number(self) -> dict[float, int]:
        """The codes of levels that are numbers, or are numbers written as text."""
        if self.kind == "asymmetric":
            return {0.0: 1, 1.0: 2}
        numbers = [(as_number(level), code) for code, level in enumerate(self.levels, 1)]
        codes = {number: code for number, code in reversed(numbers) if number is not None}
        if fractions := [number for number in codes if number % 1]:
            twins = in_other_precision(np.array(fractions)).tolist()
            return dict(zip(twins, map(codes.__getitem__, fractions), strict=True)) | codes
        return codes

    def codes(self, values: Sequence[Any]) -> list[int]:
        """Give each value's code."""
        codes = list(map(self._code_of.get, values))
        return [
            self._code_by_number(value) if code is None else code
            for value, code in zip(values, codes, strict=True)
        ]

    def _code_by_number(self, value: Any) -> int:
        """Find a number's bin, or match "7" with 7 (files give either); "07" is not "7"."""
        number = as_presence(value) if self.kind == "asymmetric" else as_number(value)
        if self.kind == "binned" and number is not None:
            return 1 + int(np.searchsorted(self.edges, number))
        if number is None or number not in self.code_of_number:
            return self.unseen
        code = self.code_of_number[number]
        is_exact = type(value) is type(self.levels[code - 1]) is not float
        return self.unseen if is_exact and self.kind != "asymmetric" else code

    def describe(self) -> str:
        """Say in a few words what it holds."""
        if self.kind == "ignored":
            return ""
        if self.is_empty:
            return "no values"
        if self.kind == "numeric":
            return f"{self.low:g} to {self.high:g}" if self.unit == "number" else f"{self.unit}s"
        noun = "bin" if self.kind == "binned" else "level"
        return f"{len(self.levels):,} {noun}{'s' if len(self.levels) > 1 else ''}"
