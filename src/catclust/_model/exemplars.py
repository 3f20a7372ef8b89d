"""The distances that a fit learns from, and the rows that it keeps to predict by."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catclust._distance.metric import (
    Metric,
)
from catclust._distance.precomputed import open_distances, open_rectangle, rows_of
from catclust._fit.base import Sample
from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._native.table import Tiles
from catclust._state import State
from catclust._table.table import Table
from catclust._typing import Array, Floats, Labels, Mask, TableLike


@dataclass(frozen=True, eq=False)
class Reference(State):
    """Fitted rows that a model keeps, to measure new rows against.

    With precomputed distances it keeps only where they are, among `n_given` columns.
    """

    metric: Metric | None
    table: Table | None
    rows: Array  # where they were in the caller's table
    n_given: int

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _tiles(self) -> Tiles:
        assert self.metric is not None
        return self.metric.space.pack(self.table)

    def source(self) -> Source:
        """Offer the distances among the kept rows of a table."""
        assert self.metric is not None
        return self.metric.source(self._tiles)

    def measure(self, X: TableLike, owner: str) -> tuple[Source, Mask]:
        """Offer the distances from new rows to the kept ones, and flag those with any cell."""
        if self.metric is None:
            source = open_rectangle(X, self.n_given, self.rows)
            return source, np.ones(source.n_queries, bool)
        queries = self.metric.space.pack(X, owner)
        return self.metric.source(self._tiles, queries), queries.observed()

    def label(self, X: TableLike, labels: Array, owner: str, *, radius: float = math.inf) -> Labels:
        """Give each new row the label of its nearest kept row, the first of them on a tie.

        A row gets -1 if it has no cell, or if no kept row is within `radius`.
        """
        source, observed = self.measure(X, owner)
        nearest = k_nearest(source, 1, radius=radius)[1][:, 0]
        return np.where(observed & (nearest >= 0), labels[nearest], -1).astype(np.int32)


@dataclass(frozen=True)
class Distances(Sample):
    """The distances among the rows that a fit learns from. Precomputed ones have no table."""

    source: Source
    weights: Floats | None
    metric: Metric | None = None
    table: Table | None = None
    tiles: Tiles | None = None

    @cached_property
    def n_cells(self) -> Array | None:
        """Each row's observed cells in the columns that count, or None if there is no gap."""
        if self.table is None or self.tiles is None or not self.tiles.has_gaps:
            return None
        counts = np.zeros(len(self.table), np.int32)
        for column, cells in zip(self.table.schema.columns, self.table.cells, strict=True):
            if cells is not None and column.weight > 0:
                counts += column.missing_is_level or ~cells.missing()
        return counts

    def thin_rows(self, labels: Array) -> Mask:
        """Flag the rows that have under half the cells of their cluster's average row.

        Such a row is near to all that agree with its few cells, so it cannot stand for a cluster.
        """
        if self.n_cells is None:
            return np.zeros(len(labels), bool)
        weights = np.ones(len(labels)) if self.weights is None else self.weights
        sizes, cells = np.bincount(labels, weights), np.bincount(labels, weights * self.n_cells)
        thin: Mask = 2 * self.n_cells * sizes[labels] < cells[labels]
        return thin

    def among(self, rows: Array) -> Source:
        """Offer the distances among some of the source's rows."""
        if self.metric is None or self.tiles is None:
            return open_distances(self.source.matrix, rows)
        return self.metric.source(self.tiles.take(rows))

    def towards(self, rows: Array) -> Source:
        """Offer the distances from all the source's rows, as new queries, to some of them."""
        if self.metric is None or self.tiles is None:
            return open_rectangle(rows_of(self.source.matrix, rows).T, len(rows))
        return self.metric.source(self.tiles.take(rows), self.tiles)

    def keep(self, rows: Array) -> Reference:
        """Copy some of the source's rows for the model to keep."""
        table = None if self.table is None else self.table.take(rows)
        return Reference(self.metric, table, self.rows[rows], self.n_given)
