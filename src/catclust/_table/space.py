"""How a method sees a table: which columns are numbers, in what units, and with what weights."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from catclust._machine import fits_in_memory, require_memory
from catclust._native import table as native
from catclust._state import State, cached_property
from catclust._table import diagnostics
from catclust._table.blocks import Block, Entries, Sparse
from catclust._table.cells import Cells, Numbers
from catclust._table.column import SMALLEST_RANGE, Column, Scale
from catclust._table.indicator import Indicator
from catclust._table.schema import Schema
from catclust._table.slots import Slots
from catclust._table.table import Table, match_table
from catclust._table.transforms import Transform
from catclust._typing import Floats, TableLike

Scaling: TypeAlias = Literal["raw", "standard", "plain", "none"]


@dataclass(frozen=True, eq=False)
class Space(State):
    """A fitted schema as one method uses it. It packs any table into the core's tiles.

    `numbers` says what becomes of numeric and ordinal columns: they are kept "raw", made
    "standard", or made standard unless the table is all "plain" numbers. With "none", the schema
    has no numeric column and ordinals are categories.

    A cyclic column is packed as its cosine and its sine, unless numbers are "raw" or "none" or the
    space `measures_arcs`. It then comes twice in `positions`, as does a number with a hurdle.
    """

    schema: Schema
    numbers: Scaling
    category_weight: float = 1.0
    skips_absences: bool = False  # otherwise asymmetric columns are nominal
    measures_arcs: bool = False
    flags_are_numbers: bool = False
    transforms: tuple[Transform, ...] = ()

    def is_number(self, column: Column) -> bool:
        """Tell whether a column is packed as numbers rather than as codes."""
        return column.is_continuous or (column.is_ordered and self.numbers != "none")

    def _parts(self, column: Column) -> tuple[Column, ...]:
        if (
            self.flags_are_numbers
            and not column.is_block
            and (column.is_item or column.inferred_from in {"boolean", "flag", "ticks"})
        ):
            return (Indicator.of(column),)
        return (
            (column,)
            if self.measures_arcs or self.numbers in {"raw", "none"}
            else column.coordinates
        )

    @cached_property
    def _packed(self) -> list[tuple[int, Column]]:
        """Each kind is sorted by name, so that the order of a frame's columns changes no bit."""
        columns = self.schema.columns
        used = [j for j, column in enumerate(columns) if not column.is_ignored]
        if self.schema.named:
            used.sort(key=lambda j: str(columns[j].name))
        changed = {t.position: t.parts(columns[t.position]) for t in self.transforms}
        parts = [(j, part) for j in used for part in changed.get(j) or self._parts(columns[j])]
        return sorted(parts, key=lambda pair: (self.is_number(pair[1]), pair[1].is_block))

    @cached_property
    def positions(self) -> list[int]:
        """Where each packed column is in the schema: categories, blocks, then numbers."""
        return [j for j, _ in self._packed]

    @cached_property
    def columns(self) -> list[Column]:
        """The packed columns."""
        return [column for _, column in self._packed]

    @cached_property
    def categorical(self) -> list[Column]:
        """The columns packed as codes."""
        return [
            column for column in self.columns if not (self.is_number(column) or column.is_block)
        ]

    @cached_property
    def blocks(self) -> list[Block]:
        """The columns packed as compressed sparse rows."""
        return cast("list[Block]", [column for column in self.columns if column.is_block])

    def _has_squares(self, block: Block) -> bool:
        return isinstance(block, Sparse) and self.numbers == "standard"

    def units(self, block: Block) -> Floats:
        """Give what a block's columns are divided by. Zeros stay zeros, so none is centred."""
        if isinstance(block, Sparse) and self._has_squares(block):
            return np.where(block.stds > 0, block.stds, 1)
        return np.ones(block.width)

    @cached_property
    def numeric(self) -> list[Column]:
        """The columns packed as numbers."""
        return self.columns[len(self.categorical) + len(self.blocks) :]

    @cached_property
    def number_positions(self) -> list[int]:
        """Where each of those is in the schema."""
        return self.positions[len(self.positions) - len(self.numeric) :]

    @cached_property
    def slots(self) -> Slots:
        """Where the packed columns are in a centre or a summary."""
        blocks = [(block.width, self._has_squares(block)) for block in self.blocks]
        return Slots([len(c.levels) for c in self.categorical], len(self.numeric), blocks)

    @cached_property
    def layout(self) -> native.Layout:
        """The core's view of the columns."""
        categories = [
            (
                "asymmetric" if column.is_item and self.skips_absences else "nominal",
                len(column.levels),
                column.weight * self.category_weight,
            )
            for column in self.categorical
        ]
        blocks = [
            (b.kind, b.width, self._has_squares(b), self.block_weight(b), b.mean_size)
            for b in self.blocks
        ]
        return native.Layout(categories + [("numeric", 0, c.weight) for c in self.numeric], blocks)

    def block_weight(self, block: Block) -> float:
        """Give the weight that the core has for a block."""
        return block.weight * (1 if isinstance(block, Sparse) else self.category_weight)

    @cached_property
    def _is_standard(self) -> bool:
        if self.numbers != "plain":
            return self.numbers == "standard"
        return any(
            not c.is_continuous or c.unit != "number" for c in self.columns if not c.is_empty
        )

    def scale(self, column: Column) -> tuple[float, float]:
        """Give a numeric column's origin and unit: it is packed as (x - origin) / unit."""
        if self.numbers == "raw" and 0 < column.high - column.low < SMALLEST_RANGE:
            return column.low, column.high - column.low  # the core multiplies by 1 / range
        if not self._is_standard or column.is_empty:
            return 0.0, 1.0
        return column.mean, column.spread or 1.0

    @cached_property
    def centroid(self) -> Floats:
        """The centre of the whole fitted table. It is shared, so it is never written to."""
        centroid = np.zeros(self.slots.centre_width)
        if self.categorical:
            shares = self.slots.shares([column.counts for column in self.categorical])
            centroid[: len(shares)] = shares
        for block, means in zip(self.blocks, self.slots.blocks(centroid), strict=True):
            means[:] = block.means / self.units(block)
        scales = zip(self.numeric, self.number_scales, strict=True)
        self.slots.numbers(centroid)[:] = [(c.mean - origin) / unit for c, (origin, unit) in scales]
        return centroid

    def pack(self, X: TableLike, owner: str = "the schema") -> native.Tiles:
        """Pack new rows, or a Table of this very schema with its row weights."""
        if type(X) is np.ndarray and self._array_packer is not None:
            if X.size > native.FEW_CELLS:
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
        triples = list(zip(self.columns, cells, self._scales, strict=True))
        inputs = [c.pack(found, scale) for c, found, scale in triples if not c.is_block]
        of_blocks = cells[len(self.categorical) :]
        blocks = list(map(self._entries, self.blocks, of_blocks))
        vectors, rules = [vector for vector, _ in inputs], [rule for _, rule in inputs]
        numbers = vectors[len(self.categorical) :]
        self._require_room(len(table), all(vector.dtype == np.uint8 for vector in numbers))
        try:
            return native.pack(self.layout, vectors, rules, table.weights, blocks)
        except native.BadCellError as error:
            row, j = error.args
        name = [*self.categorical, *self.numeric][j].name
        diagnostics.refuse_infinity(name, Numbers(vectors[j]))
        raise ValueError(f"Row {row} of column {name!r} is too large to square.")

    def _entries(self, block: Block, cells: Cells) -> Entries:
        entries = block.entries(cells)
        if entries.values is None or not self._has_squares(block):
            return entries
        return entries._replace(values=entries.values / self.units(block)[entries.codes - 1])

    @cached_property
    def _array_packer(self) -> native.ArrayPacker | None:
        """Packs an array of numbers with no Python work per column, where the columns allow."""
        pairs = zip(self.columns, self._scales, strict=True)
        rules = [rule for column, scale in pairs if (rule := column.number_rule(scale)) is not None]
        if len(rules) < len(self.columns) or not all(c.takes_raw_numbers for c in self.columns):
            return None
        return native.ArrayPacker(self.layout, rules, self.positions, len(self.schema.columns))

    @cached_property
    def _scales(self) -> list[Scale]:
        return [*[None] * (len(self.columns) - len(self.numeric)), *self.number_scales]

    @cached_property
    def number_scales(self) -> list[tuple[float, float]]:
        """The `scale` of each number."""
        return [self.scale(column) for column in self.numeric]

    def by_number(self, values: Floats) -> dict[Column, list[Floats]]:
        """Split rows x numbers among the schema's columns, of which a cyclic one has two."""
        found: dict[Column, list[Floats]] = {}
        for j, numbers in zip(self.number_positions, values.T, strict=True):
            found.setdefault(self.schema.columns[j], []).append(numbers)
        return found

    @cached_property
    def origins_and_units(self) -> Floats:
        """The `scale` of all the numbers, as two rows."""
        return np.reshape(self.number_scales, (-1, 2)).T

    def unscale(self, packed: Floats) -> dict[Column, Floats]:
        """Give rows x numbers in the table's units. Mean coordinates give circular means."""
        origins, units = self.origins_and_units
        parts = self.by_number(packed * units + origins)
        return {column: column.from_coordinates(found) for column, found in parts.items()}

    def values_of(self, packed: Floats) -> dict[Hashable, list[Any]]:
        """Give the values that rows x numbers stand for; for an ordinal, the nearest levels."""
        values = {}
        for column, found in self.unscale(packed).items():
            numbers = found.tolist()
            if self._is_standard and column.is_continuous:
                numbers = [_without_noise(number, self.scale(column)[0]) for number in numbers]
            values[column.name] = column.from_numbers(numbers)
        return values


def _without_noise(number: float, origin: float) -> float:
    """Round off the last digits, which standardising and undoing it have disturbed."""
    size = abs(number) + abs(origin)
    return round(number, 14 - math.floor(math.log10(size))) + 0.0 if size > 0 else number
