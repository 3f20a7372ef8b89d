"""What estimators with centres share: using the centres once they are fitted."""

from collections.abc import Hashable
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_weights, is_estimator
from catclust._fit.base import Clusterer
from catclust._model.centres import CentreKind, CentreModel, Centres
from catclust._numeric import total_cost
from catclust._table.space import Space
from catclust._table.table import gather
from catclust._typing import Floats, TableLike


class CentreClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """A clusterer whose clusters have centres."""

    _model_: CentreModel

    @property
    def _cluster_centres(self) -> Centres:
        return self._model_.centres

    @property
    def cluster_centers_(self) -> TableLike:
        """The centres, in the fitted table's columns, values and kind of container."""
        return self._cluster_centres.decode()

    @property
    def level_frequencies_(self) -> dict[Hashable, dict[Any, Floats]]:
        """``[column][level]`` is that level's share in each cluster."""
        return self._cluster_centres.level_frequencies()

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def fit_transform(self, X: TableLike, y: Any = None, **arguments: Any) -> Floats:
        """Fit, and `transform` the same rows. The arguments are those of `fit`."""
        X = gather(X, self.schema)
        return self.fit(X, **arguments).transform(X)

    def transform(self, X: TableLike) -> Floats:
        """Give each row's cost to each centre; for means, its square root, as scikit-learn does.

        A mixture gives its posterior probabilities.
        """
        return self._score_rows(self._model_.transform, X, self.n_clusters_)

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give minus the total cost of the rows, as ``inertia_`` counts it. `y` is ignored."""
        return 0.0 - self._total_cost(X, sample_weight)

    def _total_cost(self, X: TableLike, sample_weight: ArrayLike | None) -> float:
        costs = self._model_.row_costs(X, type(self).__name__)
        return total_cost(costs, check_weights(sample_weight, len(costs)))


def centres_from(init: Any, space: Space, kind: CentreKind) -> Centres:
    """Read the centres that a user gives to start from: a table, or a fitted estimator."""
    if isinstance(init, CentreClusterer):
        return init._cluster_centres.moved_to(space, kind)
    return Centres.of_rows(space, kind, init.cluster_centers_ if is_estimator(init) else init)
