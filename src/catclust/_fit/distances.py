"""What estimators that need only distances share."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_weights
from catclust._distance.definitions import METRICS
from catclust._distance.metric import PRECOMPUTED, Metric, check_metric, warn_of_unrelated
from catclust._distance.precomputed import first_copies, open_distances, open_rectangle, rows_of
from catclust._fit.base import Clusterer, Estimator, Sample
from catclust._model.exemplars import Exemplars
from catclust._native.distance import Source, number_distinct
from catclust._native.table import Tiles
from catclust._table.table import Table
from catclust._typing import Array, Floats, Labels, Mask, TableLike


@dataclass(frozen=True)
class Distances(Sample):
    """The distances among the rows that a fit learns from. Precomputed ones have no table."""

    source: Source
    weights: Floats | None
    metric: Metric | None = None
    table: Table | None = None
    tiles: Tiles | None = None

    @classmethod
    def of(cls, sample: Sample, metric: Metric, table: Table) -> "Distances":
        """Pack the table of a sample's rows."""
        tiles = metric.space.pack(table)
        source = metric.source(tiles)
        return cls(sample.left_out, sample.n_given, source, table.weights, metric, table, tiles)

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

    def distinct_rows(self) -> tuple[Array, Array]:
        """Give the first of each set of equal rows, in rising order, and the set of every row."""
        keys = first_copies(self.source) if self.tiles is None else number_distinct(self.tiles)
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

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

    def only(self, is_kept: Mask) -> "Distances":
        """Leave out more rows of a table. The metric stays that of them all."""
        assert self.metric is not None
        assert self.table is not None
        table = self.table.take(np.flatnonzero(is_kept))
        left_out = np.union1d(self.left_out, self.rows[~is_kept])
        return Distances.of(Sample(left_out, self.n_given), self.metric, table)

    def keep(self, rows: Array, labels: Array | None = None, **rule: Any) -> Exemplars:
        """Copy some of the source's rows for the model to keep, with a label for each."""
        table = None if self.table is None else self.table.take(rows)
        labels = None if labels is None else labels.astype(np.int32)
        return Exemplars(self.metric, table, self.rows[rows], self.n_given, labels, **rule)


def measure(
    estimator: Estimator, X: TableLike, sample_weight: ArrayLike | None, name: str
) -> Distances:
    """Have an estimator learn its schema, and fit the metric of that name."""
    if name != PRECOMPUTED:
        training = estimator._encode(
            X, sample_weight, METRICS[name].reading, blocks=METRICS[name].blocks
        )
        return Distances.of(training, Metric.fit(name, training.table), training.table)
    source = open_distances(X)
    n_given = estimator.n_features_in_ = source.n_rows
    weights = check_weights(sample_weight, n_given)
    if weights is None or weights.all():
        return Distances(np.arange(0), n_given, source, weights)
    rows = np.flatnonzero(weights)
    return Distances(np.flatnonzero(weights == 0), n_given, open_distances(X, rows), weights[rows])


class DistanceClusterer(Clusterer):
    """A clusterer that sees its rows only through their distances, which may be precomputed."""

    _model_: Exemplars
    metric: Any

    @property
    def _metric(self) -> str:
        """The name of the metric, for estimators whose default depends on other parameters."""
        return check_metric(self.metric)

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Distances:
        return measure(self, X, sample_weight, self._metric)

    def _fit(self, training: Distances) -> Labels:
        labels = self._cluster(training)
        warn_of_unrelated(training.source, training.rows)
        return labels

    @abstractmethod
    def _cluster(self, distances: Distances) -> Labels:
        """Set the fitted attributes, and give the labels of the source's rows."""

    def _predict_left_out(self, X: TableLike, rows: Array) -> Labels:
        if self._metric != PRECOMPUTED:
            return super()._predict_left_out(X, rows)
        return self.predict(rows_of(X, rows))
