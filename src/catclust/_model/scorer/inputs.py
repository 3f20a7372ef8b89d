"""A column's rules for raw cells, as the plain data that `core/cells/input.h` takes."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from catclust._state import State
from catclust._table.column import Column, TextRule

InputKind: TypeAlias = Literal["ignored", "number", "level", "presence", "bin", "arc", "set"]

_KINDS: dict[str, InputKind] = {
    "ignored": "ignored",
    "numeric": "number",
    "cyclic": "number",
    "nominal": "level",
    "ordinal": "level",
    "asymmetric": "presence",
    "binned": "bin",
    "arcs": "arc",
    "set": "set",
}


@dataclass(frozen=True, eq=False)
class Input(State):
    """How a raw cell becomes a number, a code or a set of codes.

    Values are None, bool, int, float, str, date, datetime, time, timedelta, or tuples of those.
    """

    name: Any
    kind: InputKind
    text: TextRule
    unit: str  # "number", "date", "datetime", "time", "duration" or "period"
    has_zone: bool
    is_ticks: bool
    is_empty: bool
    missing_is_level: bool
    offset: float
    period: float  # in the column's numbers; 0 on a line
    levels: tuple[Any, ...]
    missing_values: tuple[Any, ...]  # a pair is a range
    edges: tuple[float, ...]
    separator: str | None

    @classmethod
    def of(cls, column: Column) -> "Input":
        """Take the rules of a fitted column."""
        if column.kind not in _KINDS:
            raise ValueError("A model that was fitted on a sparse matrix has no named records.")
        return cls(
            name=column.name,
            kind=_KINDS[column.kind],
            text=column.text,
            unit=column.unit.partition("[")[0],
            has_zone=column.timezone is not None,
            is_ticks=column.inferred_from == "ticks",
            is_empty=bool(column.is_empty),
            missing_is_level=bool(column.missing_is_level),
            offset=float(column.offset),
            period=float(column.cycle) if column.period else 0.0,
            levels=column.levels,
            missing_values=column.missing_values,
            edges=tuple(column.edges.tolist()),
            separator=getattr(column, "separator", None),
        )

    @property
    def unseen(self) -> int:
        """The code of a level that the fit did not see."""
        return len(self.levels) + 1

    @property
    def missing_code(self) -> int:
        """The code of a gap."""
        if None in self.levels:
            return self.levels.index(None) + 1
        return self.unseen if self.missing_is_level else 0
