"""CLARA: k-medoids on samples."""

from typing import Literal

import numpy as np

from catclust._checks import check_count, check_seed, is_auto
from catclust._cluster.medoids.base import MedoidClusterer
from catclust._cluster.medoids.pam import Assignment, search
from catclust._fit.distances import Distances
from catclust._fit.restarts import keep_cheapest
from catclust._sampling import sample_by_weight, sample_rows
from catclust._table.schema import Schema
from catclust._typing import Array, Floats, Labels, Seed

_BASE_ROWS, _ROWS_PER_CLUSTER = 1500, 20


class CLARA(MedoidClusterer):
    """Find medoids in samples, and keep those that suit the whole table best.

    Each sample holds the best medoids so far (Kaufman and Rousseeuw, 1990), and is searched by
    FasterPAM. Time and memory are linear in the rows.

    Parameters
    ----------
    n_clusters : int
    n_init : int
        The number of samples.
    sample_size : int or "auto"
        The rows drawn for each. ``"auto"`` is 1,500 plus 20 per cluster. A smaller table is
        searched whole.
    max_iter : int
        The most passes over one sample.
    metric, random_state, verbose, schema
        As in `KMedoids`.

    Attributes
    ----------
    labels_, medoid_indices_, cluster_centers_, inertia_, n_clusters_, schema_
        As in `KMedoids`.
    n_iter_ : int
        The passes over the sample whose medoids were kept.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom()
    >>> model = cc.CLARA(23, random_state=0).fit(X)
    >>> cc.metrics.accuracy(y, model.labels_) > 0.9
    True
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "gower",
        n_init: int = 5,
        sample_size: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.sample_size = sample_size
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _cluster(self, distances: Distances) -> Labels:
        k, rng = distances.check_n_clusters(self.n_clusters), check_seed(self.random_state)
        size, n_init = self._sample_size(k), check_count("n_init", self.n_init)
        max_iter = check_count("max_iter", self.max_iter, 0)

        def run(_: int, best: Assignment | None) -> Assignment:
            rows, weights = _draw(distances, size, best.medoids if best else np.arange(0), rng)
            return search(distances, rows, weights, k, rng, max_iter=max_iter)

        best = keep_cheapest(run, range(n_init), self.verbose, type(self).__name__)
        return self._keep(distances, best, k)

    def _sample_size(self, k: int) -> int:
        if is_auto("sample_size", self.sample_size):
            return _BASE_ROWS + _ROWS_PER_CLUSTER * k
        return check_count("sample_size", self.sample_size, k)


def _draw(
    distances: Distances, size: int, carried: Array, rng: np.random.Generator
) -> tuple[Array, Floats | None]:
    """Draw rows, add the carried ones, and weigh them so that they stand for the whole table."""
    n, weights = distances.source.n_rows, distances.weights
    if n <= size:
        return np.arange(n), weights
    if weights is None:
        return np.union1d(sample_rows(n, size, rng), carried), None
    drawn, weights = sample_by_weight(weights, size, rng)
    rows = np.union1d(drawn, carried)
    return rows, weights[rows]
