"""Fitted rows that a model keeps, to measure new rows against."""

import math
from dataclasses import dataclass

import numpy as np

from catclust._distance.metric import Metric
from catclust._distance.precomputed import open_rectangle
from catclust._model.base import Model
from catclust._native.distance import Source
from catclust._native.neighbours import Index, Search, index_may_pay, k_nearest
from catclust._native.table import Tiles
from catclust._report import progress
from catclust._state import cached_property
from catclust._table.table import Table
from catclust._typing import Array, Floats, Labels, Mask, TableLike

_QUICKER = "A model of fewer rows, or one of centres such as KPrototypes, predicts sooner."
_MANY_QUERIES = 100_000  # that a kept index is expected to answer, over all calls


@dataclass(frozen=True, eq=False)
class Exemplars(Model):
    """A new row gets the label of the nearest one within `radius`, the first of them on a tie.

    With `vote_exponent`, all those within the radius vote instead, each with the weight
    (size of its cluster + 1) ** -vote_exponent. With `cluster_radii`, the nearest one must also be
    within the radius of its cluster. With precomputed distances there is no table.
    """

    metric: Metric | None
    table: Table | None
    rows: Array  # where they were among the caller's `n_given` rows
    n_given: int
    labels: Labels | None = None
    radius: float = math.inf
    vote_exponent: float | None = None
    cluster_radii: Floats | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return 0 if self.labels is None else int(self.labels.max()) + 1

    @cached_property
    def _tiles(self) -> Tiles:
        assert self.metric is not None
        return self.metric.space.pack(self.table)

    @cached_property
    def index(self) -> Index | None:
        """The tree of the kept rows, unless they are few or their metric has no bound."""
        if self.metric is None or not index_may_pay(self.source(), max(len(self), _MANY_QUERIES)):
            return None
        return Index(self.source())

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

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Label each row; one with no cell, or with no exemplar within the radius, gets -1."""
        source, observed = self.measure(X, owner)
        labels = np.full(len(observed), -1, np.int32)
        with progress(False, f"{owner}.predict", quicker=_QUICKER):
            labels[observed] = self.label(source, np.flatnonzero(observed), self.index)
        return labels

    def label(self, source: Source, queries: Array, index: Index | None = None) -> Labels:
        """Label some queries of a source whose rows are the exemplars."""
        if self.labels is None or not self.n_clusters or not len(queries):
            return np.full(len(queries), -1, np.int32)
        if self.vote_exponent is not None:
            votes = (np.bincount(self.labels) + 1.0) ** -self.vote_exponent
            search = Search(source, radius=self.radius, queries=queries, index=index)
            return search.vote(self.labels, votes)
        chosen = None if len(queries) == source.n_queries else queries
        distances, nearest = k_nearest(source, 1, radius=self.radius, queries=chosen, index=index)
        labels: Labels = np.append(self.labels, np.int32(-1))[nearest[:, 0]]
        if self.cluster_radii is not None:
            labels[distances[:, 0] > self.cluster_radii[labels]] = -1
        return labels
