"""Clusters that each hold one class, and the steps that make, merge, thin and consult them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from catclust._machine import require_memory
from catclust._model.base import Model
from catclust._model.centres import CentreKind, Centres
from catclust._model.summaries import Summaries
from catclust._native import eccas as native
from catclust._native.table import Tiles
from catclust._numeric import row_weight
from catclust._state import State, cached_property
from catclust._table.space import Space
from catclust._typing import Array, Floats, Labels, TableLike


@dataclass(frozen=True)
class Examples:
    """Packed rows with their class numbers and weights."""

    tiles: Tiles
    classes: Labels
    weights: Floats

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def evidence(self) -> float:
        """How many rows these count as. A factor that all the weights share drops out."""
        return float(self.weights.sum()) / row_weight(self.weights) if len(self) else 0

    def take(self, rows: Array) -> "Examples":
        """Select rows."""
        return Examples(self.tiles.take(rows), self.classes[rows], self.weights[rows])

    def at_most(self, count: int) -> "Examples":
        """Select evenly spaced rows."""
        n_rows = len(self)
        return self if n_rows <= count else self.take(np.arange(count) * n_rows // count)


def grid_of(space: Space, n_intervals: int) -> native.Grid:
    """Cut the range of each number that has a weight; a missing one lies where the mean does."""
    origins, units = space.origins_and_units
    lows = (np.array([c.low for c in space.numeric]) - origins) / units
    spans = np.array([(c.high - c.low) * (c.weight > 0) for c in space.numeric]) / units
    means = space.slots.numbers(space.centroid)
    return native.Grid(space.layout, n_intervals, lows, spans, means)


@dataclass(frozen=True, eq=False)
class ClassClusters(State):
    """Summaries with a class each, and the cost by which rows are measured against them."""

    summaries: Summaries
    classes: Labels
    n_classes: int
    kind: CentreKind
    relevance: Floats

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def centres(self) -> Centres:
        """The centre of each cluster."""
        return Centres.of_summaries(self.summaries, self.kind)

    @cached_property
    def _handle(self) -> native.Clusters:
        return self._with_past(self.summaries.values)

    def _with_past(self, past: Floats) -> native.Clusters:
        space = self.summaries.space
        return native.Clusters(
            space.layout,
            self.kind,
            self.centres.values,
            space.centroid,
            self.relevance,
            past,
            self.classes,
            self.n_classes,
        )

    def take(self, chosen: Array) -> "ClassClusters":
        """Select clusters."""
        return replace(self, summaries=self.summaries.take(chosen), classes=self.classes[chosen])

    def scanned(
        self, rows: Examples, n_intervals: int, most: int, *, as_seeds: bool = False
    ) -> "ClassClusters":
        """Add the rows one by one, starting clusters until there are `most`.

        Seeds attract rows as the clusters would, but keep nothing of their own rows.
        """
        space, k = self.summaries.space, len(self)
        grid = grid_of(space, n_intervals)
        cells = _number_by_size(
            np.concatenate(
                [grid.cells_of_centres(self.centres.values), grid.cells_of_rows(rows.tiles)]
            )
        )
        n_cells = int(cells.max()) + 1
        members, member_starts = _sort_by_cell(cells[:k], n_cells)
        order, row_starts = _sort_by_cell(cells[k:], n_cells)
        width = self.summaries.values.shape[1]
        bound = k + min(len(order), max(0, most - k) + n_cells * self.n_classes)
        require_memory(
            8 * 8 * bound * width,
            f"Up to {bound:,} clusters of {width:,} levels and numbers",
            "Lower max_clusters or n_intervals, or ignore the columns with the most levels.",
        )
        rows = rows.take(order)
        past = np.zeros_like(self.summaries.values) if as_seeds else self.summaries.values
        labels = self._with_past(past).scan(
            rows.tiles, rows.classes, row_starts, member_starts, members, most - k
        )
        padding = (0, max(0, int(labels.max()) + 1 - k))
        classes = np.pad(self.classes, padding)
        classes[labels] = rows.classes
        summaries = Summaries.of(space, rows.tiles, labels, len(classes))
        summaries += Summaries(space, np.pad(past, [padding, (0, 0)]))
        return replace(self, summaries=summaries, classes=classes).take(summaries.weights > 0)

    def grouped(self) -> "ClassClusters":
        """Merge clusters of one class that no other class comes between."""
        firsts, groups = np.unique(self._handle.group(), return_inverse=True)
        merged = self.summaries.pooled(groups.astype(np.int32), len(firsts))
        return replace(self, summaries=merged, classes=self.classes[firsts])

    def ranked(self) -> "ClassClusters":
        """Put the heaviest cluster of each class first, and the others after them by weight."""
        order = np.argsort(-self.summaries.weights, kind="stable")
        firsts = np.sort(np.unique(self.classes[order], return_index=True)[1])
        return self.take(np.concatenate([order[firsts], np.delete(order, firsts)]))

    @cached_property
    def n_firsts(self) -> int:
        """How many ranked clusters it takes to leave no class without one."""
        return len(np.unique(self.classes))

    def count_kept(self, threshold: float) -> int:
        """Count the ranked clusters that are first of their class or weigh at least so much."""
        others = self.summaries.weights[self.n_firsts :]
        return self.n_firsts + int(np.count_nonzero(others >= threshold))

    def first(self, count: int) -> "ClassClusters":
        """Keep that many of the ranked clusters, or enough to have one of each class."""
        return self.take(np.arange(np.clip(count, self.n_firsts, len(self))))

    def vote(self, tiles: Tiles, sizes: ArrayLike, n_neighbors: ArrayLike) -> Floats:
        """Give sizes x n_neighbors x rows x classes: the votes among that many first clusters."""
        sizes, n_neighbors = np.array(sizes, np.int32), np.array(n_neighbors, np.int32)
        require_memory(
            8 * len(sizes) * len(n_neighbors) * len(tiles) * self.n_classes,
            f"The votes for {self.n_classes:,} classes",
            "Predict fewer rows at a time.",
        )
        return self._handle.vote(tiles, sizes, n_neighbors)


@dataclass(frozen=True, eq=False)
class Voters(Model):
    """Ranked clusters, and the settings under which they vote for a row's class."""

    ranked: ClassClusters  # with the outliers, which later batches may add to
    n_intervals: int
    grouping: bool
    losses: Floats  # of the candidate thresholds and neighbour counts
    outlier_threshold: float
    n_neighbors: int
    by_class: Summaries  # of all the rows so far
    classes: Array

    @cached_property
    def kept(self) -> ClassClusters:
        """The clusters that are no outliers."""
        return self.ranked.first(self.ranked.count_kept(self.outlier_threshold))

    @property
    def n_clusters(self) -> int:
        """The number of clusters that vote."""
        return len(self.kept)

    def predict_proba(self, X: TableLike, owner: str) -> Floats:
        """Give each class's share of the votes; for a row with no cell, of the fitted rows."""
        tiles, sizes = self.by_class.space.pack(X, owner), self.by_class.weights
        shares: Floats = self.kept.vote(tiles, [self.n_clusters], [self.n_neighbors])[0, 0]
        if tiles.has_gaps:
            shares[~tiles.observed()] = sizes / sizes.sum()
        return shares

    def predict(self, X: TableLike, owner: str) -> Array:
        """Give the class with the most votes."""
        best: Array = self.predict_proba(X, owner).argmax(axis=1)
        return self.classes.take(best)


def _number_by_size(cells: Array) -> Array:
    """Put small cells first, so that large ones get the clusters that the others spare."""
    _, numbers, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(sizes, kind="stable"))
    return ranks.astype(np.min_scalar_type(len(ranks)))[numbers]  # narrow keys sort by radix


def _sort_by_cell(cells: Array, n_cells: int) -> tuple[Array, Array]:
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=n_cells))])
    return np.argsort(cells, kind="stable"), starts
