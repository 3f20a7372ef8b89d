"""Centres, and their translation to and from the table's own values."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._machine import require_memory
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._native.table import Tiles
from catclust._state import State
from catclust._table.space import Space
from catclust._table.table import restore
from catclust._table.transfer import Transfer
from catclust._typing import Array, Floats, Labels, TableLike

CentreKind: TypeAlias = Literal["modes", "means", "histograms"]

_COPIES = 8  # of the centres at a fit's peak: start, best, result, summaries, assigners


def require_memory_for_centres(space: Space, count: int, advice: str) -> None:
    """Refuse more centres than a fit could hold."""
    width = space.layout.n_slots + space.layout.n_numbers
    what = f"{count:,} centres of {width:,} levels and numbers"
    require_memory(8 * _COPIES * count * (width + 2), what, advice)


def global_centroid(space: Space) -> Floats:
    """Give the centre of the whole fitted table."""
    frequencies = np.zeros(space.layout.n_slots)
    for column, slots in zip(space.categorical, space.level_slots, strict=True):
        frequencies[slots] = column.counts / (column.counts.sum() or 1)
    scales = map(space.scale, space.numeric)
    means = [
        (c.mean - origin) / unit for c, (origin, unit) in zip(space.numeric, scales, strict=True)
    ]
    return np.concatenate([frequencies, means])


@dataclass(frozen=True, eq=False)
class Centres(State):
    """Level frequencies and means, one row per centre, as in ``catclust/centres.h``."""

    space: Space
    kind: CentreKind
    values: Floats

    @classmethod
    def of_summaries(cls, summaries: Summaries, kind: CentreKind) -> "Centres":
        """Take the centre of each summary."""
        space = summaries.space
        return cls(
            space,
            kind,
            native.from_summaries(space.layout, summaries.values, global_centroid(space)),
        )

    @classmethod
    def of_rows(cls, space: Space, kind: CentreKind, X: TableLike) -> "Centres":
        """Put a centre on each row."""
        tiles = space.pack(X, "init")
        labels = np.arange(len(tiles), dtype=np.int32)
        return cls.of_summaries(Summaries.of(space, tiles, labels, len(tiles)), kind)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, chosen: Array) -> "Centres":
        """Select centres, by index or by mask."""
        return Centres(self.space, self.kind, self.values[chosen])

    @cached_property
    def assigner(self) -> native.Assigner:
        """The centres, prepared for measuring rows against."""
        return native.Assigner(self.space.layout, self.kind, self.values)

    def nearest(self, tiles: Tiles) -> tuple[Labels, Floats]:
        """Give each row's nearest centre, and its cost to that."""
        costs = np.empty(len(tiles))
        return self.assigner.assign(tiles, costs), costs

    @property
    def means(self) -> Floats:
        """Centres x numeric columns, in the space's units."""
        return self.values[:, self.space.layout.n_slots :]

    def points(self) -> Floats:
        """Give coordinates in which the distances between means are Euclidean."""
        space = self.space
        weights = [c.weight * space.category_weight for c in space.categorical]
        per_slot = np.array(weights)[space.slot_columns]
        scales = np.sqrt([*per_slot, *(c.weight for c in space.numeric)])
        points: Floats = np.nan_to_num(self.values * scales)  # an empty column has no mean
        return points

    def decode(self) -> TableLike:
        """Give each centre's most frequent levels and its means, as a table like the fitted one."""
        space = self.space
        columns: dict[Hashable, list[Any]] = {}
        for column, slots in zip(space.categorical, space.level_slots, strict=True):
            levels = (
                None,
                *column.levels,
            )  # the slot before the levels holds 0, and wins if all do
            modes = self.values[:, slots.start - 1 : slots.stop].argmax(axis=1)
            columns[column.name] = [levels[mode] for mode in modes]
        for column, means in zip(space.numeric, self.means.T, strict=True):
            columns[column.name] = space.unscale(column, means)
        return restore(space.schema, columns)

    def level_frequencies(self) -> dict[Hashable, dict[Any, Floats]]:
        """For each categorical column and each of its levels, give the share in each centre."""
        found = {
            column.name: dict(zip(column.levels, self.values[:, slots].T.copy(), strict=True))
            for column, slots in zip(self.space.categorical, self.space.level_slots, strict=True)
        }
        return {name: found[name] for name in self.space.schema.names if name in found}

    def moved_to(self, space: Space, kind: CentreKind) -> "Centres":
        """Restate the centres in another fit's space, with their frequencies where it has them."""
        transfer = Transfer.between(self.space, space)
        if transfer.is_complete:
            moved = Centres(space, kind, np.tile(global_centroid(space), (len(self), 1)))
        else:
            moved = Centres.of_rows(space, kind, self.decode())
        transfer.carry_levels(self.values, moved.values)
        transfer.carry_numbers(self.means, moved.means)
        return moved


class ReadableCentres(ABC):
    """Gives an estimator the attributes in which users read its centres."""

    @property
    @abstractmethod
    def _cluster_centres(self) -> Centres:
        """One centre per cluster."""

    @property
    def cluster_centers_(self) -> TableLike:
        """The centres, in the fitted table's columns, values and kind of container."""
        return self._cluster_centres.decode()

    @property
    def level_frequencies_(self) -> dict[Hashable, dict[Any, Floats]]:
        """``[column][level]`` is that level's share in each cluster."""
        return self._cluster_centres.level_frequencies()
