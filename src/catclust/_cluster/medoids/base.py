"""What estimators with medoids share: settling on them, and using them once they are fitted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_weights
from catclust._cluster.medoids.pam import Cover, complete
from catclust._distance.metric import warn_of_unrelated
from catclust._fit.base import warn_of_few_clusters
from catclust._fit.distances import DistanceClusterer
from catclust._machine import require_memory
from catclust._model.exemplars import Distances, Reference
from catclust._native.distance import pairwise
from catclust._native.neighbours import k_nearest
from catclust._numeric import total_cost
from catclust._typing import Array, Floats, Labels, TableLike


class MedoidClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DistanceClusterer):
    """A clusterer whose `_cluster` ends in `_settle`, and whose rows go to the nearest medoid."""

    _medoids_: Reference

    def _settle(self, distances: Distances, found: Cover, k: int) -> Labels:
        found = complete(distances, found, k)
        warn_of_few_clusters(len(found.medoids), k)
        self._medoids_ = distances.keep(found.medoids)
        self.inertia_ = found.cost
        if distances.source.unrelated_pair is None:  # otherwise `_fit` warns
            warn_of_unrelated(found.source, self._medoids_.rows, distances.rows)
        return found.labels.astype(np.int32)

    @property
    def medoid_indices_(self) -> Array:
        """Where the medoids are among the rows that `fit` was given, in rising order."""
        return self._medoids_.rows.copy()

    @property
    def cluster_centers_(self) -> TableLike:
        """The medoids, in the fitted table's columns, values and kind of container."""
        if self._medoids_.table is None:
            raise AttributeError("Precomputed distances have no table; see medoid_indices_.")
        return self._medoids_.table.decode()

    @property
    def n_clusters_(self) -> int:
        """The number of clusters found."""
        return len(self._medoids_)

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def predict(self, X: TableLike) -> Labels:
        """Give each row's nearest medoid.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Columns are matched by name in any order. With ``metric="precomputed"``, the distances
            from the new rows to all the fitted ones.

        Returns
        -------
        ndarray of shape (n_rows,)
            The lowest label on a tie, and -1 for a row with no observed cell.
        """
        return self._medoids_.label(X, np.arange(self.n_clusters_), type(self).__name__)

    def transform(self, X: TableLike) -> Floats:
        """Give each row's distance to each medoid.

        Parameters
        ----------
        X : as in `predict`

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
        """
        source, _ = self._medoids_.measure(X, type(self).__name__)
        shape = source.n_queries, source.n_rows
        require_memory(
            8 * shape[0] * shape[1], "The distances", "Transform fewer rows, or use predict."
        )
        distances = np.empty(shape)
        pairwise(source, distances)
        return distances

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give minus the total distance of the rows to their nearest medoids.

        Parameters
        ----------
        X : as in `predict`
            A row with no observed cell adds nothing.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
        """
        source, observed = self._medoids_.measure(X, type(self).__name__)
        weights, costs = check_weights(sample_weight, len(observed)), k_nearest(source, 1)[0][:, 0]
        return 0.0 - total_cost(np.where(observed, costs, 0), weights)
