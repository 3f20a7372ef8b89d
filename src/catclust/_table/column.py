"""What a fit has learnt about one column, and what each kind of column must define."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import count
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from catclust._native import scan
from catclust._native.cells import Levels
from catclust._native.table import Rule
from catclust._state import State, cached_property
from catclust._table.cells import Cells, Origin
from catclust._table.values import Unit, fold_words, from_number, tidy
from catclust._typing import Array, Floats

# What a method can use: every kind of column, only categories, or only items that are present.
Reading: TypeAlias = Literal["mixed", "categories", "items"]
# A column that is packed as numbers has an origin and a unit; one that is packed as codes has None.
Scale: TypeAlias = tuple[float, float] | None
# How a column reads text: as it stands, by one of the keys below, or as numbers, times or booleans.
TextRule: TypeAlias = Literal["exact", "tidied", "folded", "parsed"]
Period: TypeAlias = float | timedelta

MISSING = 0
SMALLEST_RANGE = 1e-140  # the squares of less would underflow
SPELLING_KEYS: dict[str, Callable[[str], str]] = {"tidied": tidy, "folded": fold_words}
_LOOK_UPS = "_code_of", "_index"


class Observed(NamedTuple):
    """What a column is fitted on."""

    cells: Cells  # numbers if the kind is measured, and otherwise coded
    weights: Floats | None
    order: tuple[Any, ...] | None  # if one was declared
    profile: "scan.Profile | None"  # of the numbers, if the kind is continuous


@dataclass(frozen=True, eq=False)
class Column(State, ABC):
    """One column of a fitted `Schema`.

    Attributes
    ----------
    name : hashable
        Its name, or its position in a table without names.
    kind : {"nominal", "ordinal", "numeric", "asymmetric", "cyclic", "binned", "arcs", "ignored"}
        Or "set"; or "flags" or "sparse", where a whole sparse matrix is held as one column.
    inferred_from : {"text", "category", "boolean", "number", "code", "flag", "ticks", "empty"}
        What its cells were, or None if its kind was declared.
    reason : str
        The same in words.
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
    offset : float
        Taken from numbers that lie too close together for floats, before all else. Mostly 0.
    missing_values : tuple
        What stands for a gap: values, and ranges as (low, high).
    text : {"exact", "tidied", "folded", "parsed"}
        How text is read: as it stands; without extra spaces and in one Unicode form; without the
        case of words too; or as numbers, times and booleans.
    period : float, timedelta or None
        Of a cyclic column.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.encode({"size": ["S", "L", "S"]}).schema["size"].levels
    ('S', 'L')
    """

    kind: ClassVar[str]
    is_ignored: ClassVar[bool] = False
    is_block: ClassVar[bool] = False  # its rows store only the items or numbers that they have
    is_measured: ClassVar[bool] = False  # its cells are read as numbers
    is_continuous: ClassVar[bool] = False  # it has moments in place of levels
    is_ordered: ClassVar[bool] = False  # the positions of its levels can serve as numbers
    is_item: ClassVar[bool] = False  # two absences are no sign of likeness

    name: Hashable
    inferred_from: Origin | Literal["code", "flag"] | None = None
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
    offset: float = 0.0
    missing_values: tuple[Any, ...] = ()
    text: TextRule = "exact"
    period: Period | None = None

    @classmethod
    def cut(cls) -> "type[Column] | None":
        """Give the kind that it becomes among categories, unless its values are to decide."""
        return None

    @classmethod
    def can_count_gaps(cls, reading: Reading) -> bool:
        """Tell whether a missing cell can be a level."""
        return False

    @abstractmethod
    def learn(self, observed: Observed) -> Self:
        """Learn the levels or the range."""

    @abstractmethod
    def merge(self, other: "Column") -> Self:
        """Join two fits of this kind, neither of them empty."""

    def extend(self, cells: Cells, weights: Floats | None) -> Self | None:
        """Take in more cells, or give None if they should be fitted apart and merged."""
        return None

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        """Tell whether a method can use this fit as it is."""
        return True

    @abstractmethod
    def number_rule(self, scale: Scale) -> Rule | None:
        """Give the rule by which the core packs plain numbers, if there is one."""

    @abstractmethod
    def pack(self, cells: Cells, scale: Scale) -> tuple[Array, Rule]:
        """Give a vector, and the rule by which the core packs it."""

    def from_numbers(self, numbers: list[float]) -> list[Any]:
        """Give the values that numbers stand for."""
        return [from_number(number + self.offset, self.unit, self.timezone) for number in numbers]

    @abstractmethod
    def describe(self) -> str:
        """Say in a few words what it holds."""

    def describe_level(self, index: int) -> Any:
        """Give what a level stands for."""
        return self.levels[index]

    @abstractmethod
    def _why_inferred(self) -> str: ...

    @property
    def reason(self) -> str:
        """Why it has its kind."""
        return self._why_inferred() if self.inferred_from else "declared"

    @property
    def key(self) -> Hashable:
        """What pairs a packed number with the same one in another fit."""
        return self.name

    @property
    def cycle(self) -> float:
        """The period in the units of the numbers; infinite on a line."""
        period = self.period or math.inf
        return period.total_seconds() if isinstance(period, timedelta) else period

    @property
    def spread(self) -> float:
        """The unit that makes its numbers standard."""
        return self.std

    @property
    def coordinates(self) -> "tuple[Column, ...]":
        """The numbers that stand for it where means are taken."""
        return (self,)

    def from_coordinates(self, coordinates: list[Floats]) -> Floats:
        """Give the numbers that those stand for."""
        return coordinates[0]

    @property
    def is_empty(self) -> bool:
        """Whether the fit saw no value in it."""
        counts = self.counts
        return not (len(counts) and (counts.item(0) or np.count_nonzero(counts)))

    @property
    def takes_raw_numbers(self) -> bool:
        """Whether numbers can go to the core as they come."""
        has_rules = self.missing_values or self.offset or self.inferred_from == "ticks"
        return self.unit == "number" and not has_rules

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
        return self._index.numbers()

    @cached_property
    def _index(self) -> Levels:
        """The core's look-up, for values that equal no level in Python."""
        index = Levels(self.text)
        index.add(self.levels, 1)
        return index

    def with_levels(self, added: tuple[Any, ...], counts: Floats) -> Self:
        """Append levels. The look-ups built so far are carried over, and only extended."""
        column = self.growable()
        column.put_levels(added, len(self.levels))
        return column.grown(counts)

    def growable(self) -> Self:
        """Give a copy for `put_levels`, with a list of levels and look-ups of its own."""
        column = replace(self)
        vars(column).update(levels=list(self.levels), _code_of=self._code_of.copy())
        vars(column).update({k: vars(self)[k].copy() for k in _LOOK_UPS[1:] if k in vars(self)})
        return column

    def put_levels(self, added: tuple[Any, ...], start: int) -> None:
        """Set the last levels of a `growable` copy in place. A repeat changes nothing."""
        state, codes = vars(self), self._code_of
        state["levels"][start:] = added
        if codes[None] > start:
            codes[None] = self.unseen
        codes.update(zip(added, count(start + 1)))
        state.pop("code_of_number", None)
        if "_index" in state:
            self._index.add(added, start + 1)

    def grown(self, counts: Floats) -> Self:
        """Make a column of a `growable` copy, which hands over its look-ups."""
        column = replace(self, levels=tuple(self.levels), counts=counts)
        vars(column).update({k: vars(self)[k] for k in _LOOK_UPS if k in vars(self)})
        return column

    def codes(self, values: Sequence[Any]) -> list[int]:
        """Give each value's code."""
        codes = list(map(self._code_of.get, values))
        return [
            self._code_of_other(value) if code is None else code
            for value, code in zip(values, codes, strict=True)
        ]

    def _code_of_other(self, value: Any) -> int:
        """Find the level that a value is another spelling of."""
        return self._index.find(value) or self._code_by_number(value)

    def _code_by_number(self, value: Any) -> int:
        """Match "7" with 7, as files give either; "07" is not "7"."""
        return self._index.find_number(value) or self.unseen
