"""Centres, and their translation to and from the table's own values."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from catclust._machine import require_memory
from catclust._model.base import Model
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._native.mixture import EStep
from catclust._native.table import Tiles
from catclust._state import cached_property
from catclust._table.blocks import Flags, Set
from catclust._table.space import Space
from catclust._table.table import restore
from catclust._table.transfer import Transfer
from catclust._typing import Array, Floats, Labels, TableLike

CentreKind: TypeAlias = Literal["modes", "means", "histograms"]

_COPIES = 8  # of the centres at a fit's peak: start, best, result, summaries, assigners


def require_memory_for_centres(space: Space, count: int, advice: str) -> None:
    """Refuse more centres than a fit could hold."""
    width = space.slots.centre_width
    what = f"{count:,} centres of {width:,} levels and numbers"
    require_memory(8 * _COPIES * count * (width + 2), what, advice)


def require_memory_for_responsibilities(n_rows: int, n_clusters: int) -> None:
    """Refuse a matrix of responsibilities that would not fit."""
    require_memory(
        8 * n_rows * n_clusters,
        f"The shares of {n_rows:,} rows in {n_clusters:,} clusters",
        "Use fewer rows or fewer clusters.",
    )


class CentreModel(Model):
    """A model in which each cluster has a centre, and each row a cost."""

    @property
    @abstractmethod
    def centres(self) -> "Centres":
        """The modes and means."""

    @property
    @abstractmethod
    def e_step(self) -> EStep:
        """The model as the core shares rows between its clusters."""

    def predict_proba(self, X: TableLike, owner: str) -> Floats:
        """Give each cluster's responsibility for each row."""
        tiles = self.centres.space.pack(X, owner)
        require_memory_for_responsibilities(len(tiles), self.n_clusters)
        return self.e_step.responsibilities(tiles)

    def transform(self, X: TableLike, owner: str) -> Floats:
        """Give a figure for each row and cluster."""
        return self.predict_proba(X, owner)

    def row_costs(self, X: TableLike, owner: str) -> Floats:
        """Give what each row adds to the cost that the fit minimised."""
        return self.e_step.row_costs(self.centres.space.pack(X, owner))


@dataclass(frozen=True, eq=False)
class Centres(CentreModel):
    """Level frequencies and means, one row per centre. A row belongs to the nearest."""

    space: Space
    kind: CentreKind
    values: Floats
    clusters: Labels | None = None  # of each centre, where several can share one
    fuzziness: float | None = None

    @classmethod
    def of_summaries(cls, summaries: Summaries, kind: CentreKind) -> "Centres":
        """Take the centre of each summary."""
        space = summaries.space
        return cls(
            space,
            kind,
            native.from_summaries(space.layout, summaries.values, space.centroid),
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
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self) if self.clusters is None else int(self.clusters.max()) + 1

    @property
    def centres(self) -> "Centres":
        """These."""
        return self

    @cached_property
    def e_step(self) -> EStep:
        """Fuzzy memberships."""
        assert self.fuzziness is not None
        return EStep.of_centres(self.assigner, self.fuzziness)

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Give the cluster of each row's nearest centre."""
        nearest = self.assigner.assign(self.space.pack(X, owner))
        return nearest if self.clusters is None else np.append(self.clusters, np.int32(-1))[nearest]

    def transform(self, X: TableLike, owner: str) -> Floats:
        """Give each row's least cost to each cluster; for means, its square root."""
        tiles, copies = self.space.pack(X, owner), 1 if self.clusters is None else 3
        require_memory(
            8 * copies * len(tiles) * len(self),
            "The costs",
            "Transform fewer rows, or use predict.",
        )
        costs = self.assigner.costs(tiles)
        if self.clusters is not None:
            order = np.argsort(self.clusters)
            starts = np.searchsorted(self.clusters[order], np.arange(self.n_clusters))
            costs = np.minimum.reduceat(costs[:, order], starts, axis=1)
        return np.sqrt(costs, out=costs) if self.kind == "means" else costs

    def row_costs(self, X: TableLike, owner: str) -> Floats:
        """Give each row's cost to its nearest centre, or its fuzzy cost to them all."""
        if self.fuzziness is None:
            return self.nearest(self.space.pack(X, owner))[1]
        return super().row_costs(X, owner)

    @property
    def means(self) -> Floats:
        """Centres x numeric columns, in the space's units."""
        return self.space.slots.numbers(self.values)

    def points(self) -> Floats:
        """Give coordinates in which the distances between means are Euclidean."""
        space = self.space
        weights = [c.weight * space.category_weight for c in space.categorical]
        per_slot = np.array(weights)[space.slots.columns]
        per_block = [
            np.full(
                span.stop - span.start,
                space.block_weight(b) * (2 if isinstance(b, Flags) else 1 / b.mean_size),
            )
            for b, span in zip(space.blocks, space.slots.block_spans, strict=True)
        ]
        scales = np.sqrt(np.concatenate([per_slot, *per_block, [c.weight for c in space.numeric]]))
        points: Floats = np.nan_to_num(self.values * scales)  # an empty column has no mean
        return points

    def decode(self) -> TableLike:
        """Give each centre's most frequent levels and its means, as a table like the fitted one."""
        space = self.space
        columns: dict[Hashable, list[Any]] = {}
        for block, means in zip(space.blocks, space.slots.blocks(self.values), strict=True):
            if isinstance(block, Flags):
                return np.array(block.levels)[block.modes(means).astype(np.intp)]
            if not isinstance(block, Set):
                return means * space.units(block)
            columns[block.name] = [list(compress(block.levels, m)) for m in block.modes(means)]
        for column, shares in zip(space.categorical, space.slots.levels(self.values), strict=True):
            columns[column.name] = [column.levels[s.argmax()] if s.any() else None for s in shares]
        return restore(space.schema, columns | space.values_of(self.means))

    def level_frequencies(self) -> dict[Hashable, dict[Any, Floats]]:
        """For each categorical column and each of its levels, give the share in each centre."""
        pairs = zip(self.space.categorical, self.space.slots.levels(self.values), strict=True)
        found = {c.name: dict(zip(c.levels, shares.T.copy(), strict=True)) for c, shares in pairs}
        for block, shares in zip(
            self.space.blocks, self.space.slots.blocks(self.values), strict=True
        ):
            if isinstance(block, Flags):
                both = np.stack([1 - shares.T, shares.T], axis=1)
                return {
                    j: dict(zip(block.levels, pair, strict=True)) for j, pair in enumerate(both)
                }
            if isinstance(block, Set):
                found[block.name] = dict(zip(block.levels, shares.T.copy(), strict=True))
        return {name: found[name] for name in self.space.schema.names if name in found}

    def sort_key(self, index: int) -> tuple[Any, ...]:
        """Order a centre by its values, whatever the order in which levels first appeared."""
        space, values = self.space, self.values[index]
        pairs = zip(space.categorical, space.slots.levels(values), strict=True)
        shares = [
            sorted(zip(-part.round(9), map(str, c.levels), strict=True))[:1] for c, part in pairs
        ]
        items = [block.round(9).tolist() for block in space.slots.blocks(values)]
        return self.means[index].round(9).tolist(), [[x[::-1] for x in s] for s in shares], items

    def moved_to(self, space: Space, kind: CentreKind) -> "Centres":
        """Restate the centres in another fit's space, with their frequencies where it has them."""
        transfer = Transfer.between(self.space, space)
        if transfer.is_complete:
            moved = Centres(space, kind, np.tile(space.centroid, (len(self), 1)))
        else:
            moved = Centres.of_rows(space, kind, self.decode())
        transfer.carry_levels(self.values, moved.values)
        transfer.carry_numbers(self.means, moved.means)
        return moved
