"""What estimators with centres share: using the centres once they are fitted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_weights, is_estimator
from catclust._fit.base import Clusterer
from catclust._machine import require_memory
from catclust._model.centres import CentreKind, Centres, ReadableCentres
from catclust._native.table import Tiles
from catclust._numeric import total_cost
from catclust._table.space import Space
from catclust._typing import Floats, Labels, Mask, TableLike


class CentreClusterer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ReadableCentres, Clusterer
):
    """A clusterer whose `_fit` sets `_centres_`, and whose rows go to the nearest of them."""

    _centres_: Centres

    @property
    def _cluster_centres(self) -> Centres:
        return self._centres_

    @property
    def n_clusters_(self) -> int:
        """The number of clusters found."""
        return len(self._centres_)

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def _pack(self, X: TableLike) -> Tiles:
        return self._centres_.space.pack(X, type(self).__name__)

    def predict(self, X: TableLike) -> Labels:
        """Give each row's nearest centre.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Columns are matched by name in any order. An unseen level mismatches everything.

        Returns
        -------
        ndarray of shape (n_rows,)
            The lowest label on a tie, and -1 for a row with no observed cell.
        """
        return self._centres_.assigner.assign(self._pack(X))

    def transform(self, X: TableLike) -> Floats:
        """Give each row's cost to each centre; for means, its square root, as scikit-learn does.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
        """
        return self._distances(self._pack(X))

    def _distances(self, tiles: Tiles) -> Floats:
        require_memory(
            8 * len(tiles) * len(self._centres_),
            "The costs",
            "Transform fewer rows, or use predict.",
        )
        costs = self._centres_.assigner.costs(tiles)
        return np.sqrt(costs, out=costs) if self._centres_.kind == "means" else costs

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give minus the total cost of the rows to their nearest centres.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
        """
        tiles = self._pack(X)
        weights = check_weights(sample_weight, len(tiles))
        return 0.0 - total_cost(self._centres_.nearest(tiles)[1], weights)


def centres_from(init: Any, space: Space, kind: CentreKind) -> Centres:
    """Read the centres that a user gives to start from: a table, or a fitted estimator."""
    if isinstance(init, CentreClusterer):
        return init._cluster_centres.moved_to(space, kind)
    return Centres.of_rows(space, kind, init.cluster_centers_ if is_estimator(init) else init)


def renumber(labels: Labels, used: Mask) -> Labels:
    """Give the labels as they are once the clusters that are not used have gone."""
    return labels if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[labels]
