"""What estimators that need only distances share."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from catclust._checks import check_weights
from catclust._distance.definitions import METRICS
from catclust._distance.metric import (
    PRECOMPUTED,
    Metric,
    check_metric,
    is_precomputed,
    warn_of_unrelated,
)
from catclust._distance.precomputed import open_distances, rows_of
from catclust._fit.base import BaseClusterer, Estimator
from catclust._model.exemplars import Distances
from catclust._typing import Array, Labels, TableLike


class DistanceEstimator(Estimator):
    """An estimator with a `metric`, which may be "precomputed"."""

    metric: Any

    @property
    def _metric(self) -> str:
        """The name of the metric, for estimators whose default depends on other parameters."""
        return check_metric(self.metric)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if is_precomputed(self.metric):
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.allow_nan = tags.input_tags.sparse = False
        return tags

    def _measure(self, X: TableLike, sample_weight: ArrayLike | None, metric: Any) -> Distances:
        name = check_metric(metric)
        if name == PRECOMPUTED:
            return self._measure_precomputed(X, sample_weight)
        training = self._encode(X, sample_weight, METRICS[name].reading)
        table, fitted = training.table, Metric.fit(name, training.table)
        tiles = fitted.space.pack(table)
        source = fitted.source(tiles)
        return Distances(
            training.left_out, training.n_given, source, table.weights, fitted, table, tiles
        )

    def _measure_precomputed(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Distances:
        source = open_distances(X)
        n_given = self.n_features_in_ = source.n_rows
        weights = check_weights(sample_weight, n_given)
        if weights is None or weights.all():
            return Distances(np.arange(0), n_given, source, weights)
        rows = np.flatnonzero(weights)
        return Distances(
            np.flatnonzero(weights == 0), n_given, open_distances(X, rows), weights[rows]
        )


class DistanceClusterer(DistanceEstimator, BaseClusterer[Distances]):
    """A clusterer that sees its rows only through their distances."""

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Distances:
        return self._measure(X, sample_weight, self._metric)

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
