"""How a method sees a table: which columns are numbers, in what units, and with what weights."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._machine import fits_in_memory, require_memory
from catclust._native import table as native
from catclust._state import State
from catclust._table import audit
from catclust._table.cells import Cells, Numbers, as_coded, as_numbers, require_same_unit
from catclust._table.column import MISSING, Column
from catclust._table.schema import Schema
from catclust._table.slots import Slots
from catclust._table.table import Table, match_table
from catclust._table.values import from_number
from catclust._typing import Array, Floats, TableLike

Scaling: TypeAlias = Literal["raw", "standard", "plain", "none"]

_WIDEST_LOOKUP = 4096  # whole-number levels that span more are found by bisection


@dataclass(frozen=True, eq=False)
class Space(State):
    """A fitted schema as one method uses it. It packs any table into the core's tiles.

    `numbers` says what becomes of numeric and ordinal columns: they are kept "raw", made
    "standard", or made standard unless the table is all "plain" numbers. With "none", the schema
    has no numeric column and ordinals are categories.
    """

    schema: Schema
    numbers: Scaling
    category_weight: float = 1.0
    skips_absences: bool = False  # otherwise asymmetric columns are nominal

    def is_number(self, column: Column) -> bool:
        """Tell whether a column is packed as numbers rather than as codes."""
        return column.kind == "numeric" or (column.kind == "ordinal" and self.numbers != "none")

    @cached_property
    def positions(self) -> list[int]:
        """Where each packed column is in the schema: categories, then numbers.

        Each part is sorted by name, so that the order of a frame's columns changes no bit.
        """
        columns = self.schema.columns
        used = [j for j, column in enumerate(columns) if column.kind != "ignored"]
        if self.schema.named:
            used.sort(key=lambda j: str(columns[j].name))
        return sorted(used, key=lambda j: self.is_number(columns[j]))

    @cached_property
    def columns(self) -> list[Column]:
        """The packed columns."""
        return [self.schema.columns[j] for j in self.positions]

    @cached_property
    def categorical(self) -> list[Column]:
        """The columns packed as codes."""
        return [column for column in self.columns if not self.is_number(column)]

    @cached_property
    def numeric(self) -> list[Column]:
        """The columns packed as numbers."""
        return self.columns[len(self.categorical) :]

    @cached_property
    def slots(self) -> Slots:
        """Where the packed columns are in a centre or a summary."""
        return Slots([len(column.levels) for column in self.categorical], len(self.numeric))

    @cached_property
    def layout(self) -> native.Layout:
        """The core's view of the columns."""
        categories = [
            (
                "asymmetric" if column.kind == "asymmetric" and self.skips_absences else "nominal",
                len(column.levels),
                column.weight * self.category_weight,
            )
            for column in self.categorical
        ]
        return native.Layout(categories + [("numeric", 0, c.weight) for c in self.numeric])

    @cached_property
    def _is_standard(self) -> bool:
        if self.numbers != "plain":
            return self.numbers == "standard"
        return any(
            c.kind != "numeric" or c.unit != "number" for c in self.columns if not c.is_empty
        )

    def scale(self, column: Column) -> tuple[float, float]:
        """Give a numeric column's origin and unit: it is packed as (x - origin) / unit."""
        if not self._is_standard or column.is_empty:
            return 0.0, 1.0
        return column.mean, column.std or 1.0

    def pack(self, X: TableLike, owner: str = "the schema") -> native.Tiles:
        """Pack new rows, or a Table of this very schema with its row weights."""
        if type(X) is np.ndarray and self._array_packer is not None:
            self._require_room(X.size // len(self.schema.columns), X.dtype == np.uint8)
            tiles = self._array_packer.pack(X)
            if tiles is not None:
                return tiles
        return self._pack_table(match_table(X, self.schema, owner))

    def _require_room(self, n_rows: int, numbers_are_bytes: bool) -> None:
        n_bytes = n_rows * (
            len(self.categorical) + (1 if numbers_are_bytes else 8) * len(self.numeric)
        )
        if not fits_in_memory(n_bytes):  # spares a call on one row the making of a message
            require_memory(
                n_bytes,
                f"A table of {n_rows:,} x {len(self.columns):,} cells",
                "A category takes 1 byte and a number 8, unless all numbers come as uint8.",
            )

    def _pack_table(self, table: Table) -> native.Tiles:
        cells = [column for j in self.positions if (column := table.cells[j]) is not None]
        inputs = list(map(self._input, self.columns, cells))
        vectors, rules = [vector for vector, _ in inputs], [rule for _, rule in inputs]
        numbers = vectors[len(self.categorical) :]
        self._require_room(len(table), all(vector.dtype == np.uint8 for vector in numbers))
        try:
            return native.pack(self.layout, vectors, rules, table.weights)
        except native.BadCellError as error:
            row, j = error.args
        audit.refuse_infinity(self.columns[j].name, Numbers(vectors[j]))
        raise ValueError(f"Row {row} of column {self.columns[j].name!r} is too large to square.")

    @cached_property
    def _array_packer(self) -> native.ArrayPacker | None:
        """Packs an array of numbers with no Python work per column, where the columns allow."""
        rules = [rule for rule in self._number_rules.values() if rule is not None]
        if len(rules) < len(self.columns) or any(c.unit != "number" for c in self.columns):
            return None
        return native.ArrayPacker(self.layout, rules, self.positions, len(self.schema.columns))

    @cached_property
    def _number_rules(self) -> dict[Column, native.Rule | None]:
        """How each column's values are packed if they come as numbers."""
        return {
            column: self._measure_rule(column)
            if self._is_measured(column)
            else None
            if self.is_number(column)
            else _level_rule(column)
            for column in self.columns
        }

    @staticmethod
    def _is_measured(column: Column) -> bool:
        return column.kind in {"numeric", "binned"}

    def _measure_rule(self, column: Column) -> native.Rule:
        if column.kind == "binned":
            codes = np.arange(1, len(column.edges) + 2)
            return native.Rule(edges=column.edges, codes=codes, missing=column.codes([None])[0])
        origin, unit = self.scale(column)
        return native.Rule(origin=origin, unit=unit)

    def _input(self, column: Column, cells: Cells) -> tuple[Array, native.Rule]:
        if column.kind == "numeric" and column.is_empty:
            return np.broadcast_to(np.nan, len(cells)), native.Rule()
        if self._is_measured(column):
            numbers = as_numbers(cells, column.name)
            if numbers.unit != column.unit and not numbers.missing().all():
                require_same_unit(column.name, column.unit, numbers.unit)
            return numbers.values, self._measure_rule(column)
        is_plain = isinstance(cells, Numbers) and cells.unit == "number" and cells.exact is None
        if is_plain and (rule := self._number_rules[column]) is not None:
            return cells.values, rule  # type: ignore[return-value]
        coded = as_coded(cells)
        codes = np.array(column.codes(coded.values))
        if column.unseen in codes:
            audit.refuse_infinity(column.name, coded)
            audit.warn_of_unseen(column, coded, codes, has_order=self.is_number(column))
        if not self.is_number(column):
            return coded.codes, native.Rule(codes=codes)
        positions = np.where((codes == MISSING) | (codes == column.unseen), np.nan, codes - 1.0)
        return positions[coded.codes], self._measure_rule(column)

    def unscale(self, column: Column, packed: Floats) -> list[Any]:
        """Give the values that packed numbers stand for; for an ordinal, the nearest levels."""
        origin, unit = self.scale(column)
        numbers = (packed * unit + origin).tolist()
        if column.kind == "ordinal":
            last = len(column.levels) - 1
            return [
                None if math.isnan(x) else column.levels[min(max(round(x), 0), last)]
                for x in numbers
            ]
        if self._is_standard:
            numbers = [_without_noise(number, origin) for number in numbers]
        return [from_number(number, column.unit, column.timezone) for number in numbers]


def _without_noise(number: float, origin: float) -> float:
    """Round off the last digits, which standardising and undoing it have disturbed."""
    size = abs(number) + abs(origin)
    return round(number, 14 - math.floor(math.log10(size))) + 0.0 if size > 0 else number


def _level_rule(column: Column) -> native.Rule | None:
    """Map numbers straight to codes, if the levels are numbers that floats tell apart."""
    known = column.code_of_number
    keys = np.array(sorted(known))
    if not known or np.abs(keys).max() >= 2**53:
        return None
    codes, missing = [known[key] for key in keys.tolist()], column.codes([None])[0]
    if (keys == np.floor(keys)).all() and keys[-1] - keys[0] < _WIDEST_LOOKUP:
        lookup = np.full(int(keys[-1] - keys[0]) + 1, column.unseen)
        lookup[(keys - keys[0]).astype(np.intp)] = codes
        return native.Rule(origin=keys[0], codes=lookup, missing=missing)
    # Each level is a step of its own between two steps of unseen values.
    steps = np.full(2 * len(keys) + 1, column.unseen)
    steps[1::2] = codes
    edges = np.stack([np.nextafter(keys, -np.inf), keys], axis=1).ravel()
    return native.Rule(edges=edges, codes=steps, missing=missing)
