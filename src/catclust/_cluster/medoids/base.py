"""What estimators with medoids share: keeping them, and using them once they are fitted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_weights
from catclust._cluster.medoids.pam import Assignment, complete
from catclust._distance.metric import warn_of_unrelated
from catclust._fit.base import warn_of_few_clusters
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._machine import require_memory
from catclust._native.distance import pairwise
from catclust._native.neighbours import k_nearest
from catclust._numeric import total_cost
from catclust._table.table import gather
from catclust._typing import Array, Floats, Labels, TableLike


class MedoidClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DistanceClusterer):
    """A clusterer whose `_cluster` ends in `_keep`, and whose rows go to the nearest medoid."""

    inertia_: float
    n_iter_: int

    def _keep(self, distances: Distances, found: Assignment, k: int) -> Labels:
        self.n_iter_, found = found.n_iter, complete(distances, found, k)
        warn_of_few_clusters(len(found.medoids), k)
        self._model_ = distances.keep(found.medoids, np.arange(len(found.medoids)))
        self.inertia_ = found.cost
        if distances.source.unrelated_pair is None:  # otherwise `_fit` warns
            warn_of_unrelated(found.source, self._model_.rows, distances.rows)
        return found.labels.astype(np.int32)

    @property
    def medoid_indices_(self) -> Array:
        """Where the medoids are among the rows that `fit` was given, in rising order."""
        return self._model_.rows.copy()

    @property
    def cluster_centers_(self) -> TableLike:
        """The medoids, in the fitted table's columns, values and kind of container."""
        if self._model_.table is None:
            raise AttributeError("Precomputed distances have no table; see medoid_indices_.")
        return self._model_.table.decode()

    def fit_transform(self, X: TableLike, y: Any = None, **arguments: Any) -> Floats:
        """Fit, and `transform` the same rows. The arguments are those of `fit`."""
        X = gather(X, self.schema)
        return self.fit(X, **arguments).transform(X)

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def transform(self, X: TableLike) -> Floats:
        """Give each row's distance to each medoid. `X` is as in `predict`."""
        return self._score_rows(self._distances, X, self.n_clusters_)

    def _distances(self, X: TableLike, owner: str) -> Floats:
        source, _ = self._model_.measure(X, owner)
        shape = source.n_queries, source.n_rows
        require_memory(
            8 * shape[0] * shape[1], "The distances", "Transform fewer rows, or predict."
        )
        pairwise(source, distances := np.empty(shape))
        return distances

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give minus the total distance of the rows, empty ones aside, to their nearest medoids."""
        source, observed = self._model_.measure(X, type(self).__name__)
        weights, costs = check_weights(sample_weight, len(observed)), k_nearest(source, 1)[0][:, 0]
        return 0.0 - total_cost(np.where(observed, costs, 0), weights)
