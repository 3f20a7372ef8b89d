"""Carrying per-level and per-number values from one space to another."""

from dataclasses import dataclass

import numpy as np

from catclust._table.blocks import Set
from catclust._table.space import Space
from catclust._typing import Array, Floats


@dataclass(frozen=True)
class Transfer:
    """Pairs up, by name, the columns that two spaces use in the same way."""

    # Each category's old slots, its new ones, and the new code of each old one. That is None if
    # levels were only appended, and a level that the new space lacks becomes unseen.
    categories: list[tuple[slice, slice, Array | None]]
    matrices: list[tuple[slice, slice, Floats]]  # the same, with the ratios of their units
    old_numbers: Array
    new_numbers: Array
    factors: Floats  # a packed number x becomes x * factor + shift
    shifts: Floats
    is_complete: bool  # every new column is paired

    @classmethod
    def between(cls, old: Space, new: Space) -> "Transfer":
        """Pair the columns. One in which the old space saw no value has nothing to carry."""
        pairs = zip(old.categorical, old.slots.spans, strict=True)
        levels = {column.name: (column, slots) for column, slots in pairs if not column.is_empty}
        categories: list[tuple[slice, slice, Array | None]] = []
        for column, slots in zip(new.categorical, new.slots.spans, strict=True):
            if column.name in levels:
                source, source_slots = levels[column.name]
                codes = None
                if column.levels[: len(source.levels)] != source.levels:
                    codes = np.array([0, *column.codes(source.levels), column.unseen])
                categories.append((source_slots, slots, codes))

        matrices = []
        blocks = {b.name: (b, s) for b, s in zip(old.blocks, old.slots.block_spans, strict=True)}
        for block, span in zip(new.blocks, new.slots.block_spans, strict=True):
            known, old_span = blocks.get(block.name, (None, span))
            if known is None or known.is_empty or known.kind != block.kind:
                continue
            if isinstance(block, Set):
                targets = np.array([0, *block.codes(known.levels), block.unseen])
                categories.append((old_span, span, targets))
            elif known.width == block.width:
                ratios = old.units(known) / new.units(block)
                matrices.append((old_span, span, np.r_[1, ratios, 1, ratios**2]))

        numbers = {c.key: (i, c) for i, c in enumerate(old.numeric) if not c.is_empty}
        rows = []
        for j, column in enumerate(new.numeric):
            i, source = numbers.get(column.key, (-1, column))
            if i >= 0 and source.levels == column.levels:
                (old_origin, old_unit), (origin, unit) = old.scale(source), new.scale(column)
                rows.append((i, j, old_unit / unit, (old_origin - origin) / unit))
        indices, new_indices, factors, shifts = np.reshape(rows, (-1, 4)).T
        return cls(
            categories,
            matrices,
            indices.astype(np.intp),
            new_indices.astype(np.intp),
            factors,
            shifts,
            len(categories) + len(matrices) + len(rows) == len(new.columns),
        )

    def carry_levels(self, old: Floats, new: Floats) -> None:
        """Overwrite the paired columns of `new`; both are rows x slots."""
        for old_slots, new_slots, codes in self.categories:
            source, target = old[:, old_slots], new[:, new_slots]
            if codes is None:
                unseen = source.shape[1] - 1
                target[:, :unseen], target[:, unseen:] = source[:, :unseen], 0
                target[:, -1] = source[:, unseen]
            else:
                target[:] = 0
                np.add.at(target.T, codes, source.T)
        for old_slots, new_slots, ratios in self.matrices:
            source, target = old[:, old_slots], new[:, new_slots]
            size = min(source.shape[1], target.shape[1])  # only one may have squares
            target[:, :size] = source[:, :size] * ratios[:size]

    def carry_numbers(self, old: Floats, new: Floats, power: int = 1) -> None:
        """Do the same for rows x numbers: weights have the power 0, means 1 and squares 2."""
        scaled = old[:, self.old_numbers] * self.factors**power
        new[:, self.new_numbers] = scaled + self.shifts if power == 1 else scaled
