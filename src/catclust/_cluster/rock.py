"""ROCK."""

import math
from typing import Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from catclust._checks import check_count, check_real, check_seed, is_auto
from catclust._distance.k_distance import sample_k_distances
from catclust._distance.metric import warn_of_unrelated
from catclust._distance.precomputed import rows_of
from catclust._fit.base import warn_of_few_clusters
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._machine import require_memory
from catclust._native import density as native
from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._numeric import row_weight
from catclust._report import progress, warn
from catclust._sampling import systematic_sample
from catclust._table.schema import Schema
from catclust._typing import Array, Labels, Seed

_TOLERANCE = 1e-12  # similarities land exactly on theta, and must not round to below it
_ROWS_AT_ONCE = 256
_BYTES_PER_SQUARED_ROW = 4.2
_THETA_ROWS = 512
_LEAST_SAMPLE, _MOST_SAMPLE, _SAMPLE_PER_CLUSTER = 2500, 10_000, 500


class ROCK(DistanceClusterer):
    """Merge the clusters whose rows share the most neighbours (Guha, Rastogi and Shim, 1999).

    Two rows are neighbours if their similarity is at least `theta`, and have a link for each
    neighbour that they share. The two clusters with the most links between them, for their sizes,
    merge next. Clusters with no link never merge, so more than `n_clusters` may come back.

    `predict` gives a row the cluster in which it has the most neighbours, for the cluster's size,
    or -1. Merging does not use that rule, so a merged row can have another label in `labels_`.

    Parameters
    ----------
    n_clusters : int
        Merging goes on for as long as this many clusters of `min_cluster_size` rows can remain.
    theta : float or "auto"
        From 0 to under 1. Similarity is 1 - d, or 1 / (1 + d) under a metric with no upper bound.
        "auto" gives the median row half of an average cluster as its neighbours.
    min_cluster_size : int or "auto"
        Smaller clusters, counted in sampled rows, are outliers. 1 keeps them all. "auto" is 1% of
        an average cluster if the neighbour graph falls into `n_clusters` parts of that size, and
        otherwise 10%; it is at least 3 unless clusters are tiny.
    sample_size : int or "auto"
        At most this many rows, drawn at random, are merged. The others, and the outliers, are
        labelled as by `predict`. Memory grows with its square, and time up to its cube. "auto"
        is 10,000, or with an automatic `theta` 500 per cluster, from 2,500 to 10,000.
    metric : str
        As in `pdist`. Precomputed distances must be 1 - similarity.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        -1 for an outlier.
    n_clusters_ : int
    theta_ : float
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom()
    >>> model = cc.ROCK(20, theta=0.8).fit(X)
    >>> model.n_clusters_, cc.metrics.pure_clusters(y, model.labels_)
    (21, 20)
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        theta: float | Literal["auto"] = "auto",
        min_cluster_size: int | Literal["auto"] = "auto",
        sample_size: int | Literal["auto"] = "auto",
        metric: str = "jaccard",
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.theta = theta
        self.min_cluster_size = min_cluster_size
        self.sample_size = sample_size
        self.metric = metric
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _cluster(self, distances: Distances) -> Labels:
        wanted = distances.check_n_clusters(self.n_clusters)
        sample = self._draw(distances, wanted)
        labels = np.full(distances.source.n_rows, -1, np.int32)
        with progress(self.verbose, type(self).__name__, 4) as advance:
            source = distances.among(sample)
            firsts = _first_equals(distances, source, sample)
            n_distinct = len(np.unique(firsts))
            k = min(wanted, n_distinct)
            self.theta_, radius = self._choose_theta(source, k, _is_bounded(distances))
            advance()
            parts = native.find_components(source, radius)
            warn_of_unrelated(source, distances.rows[sample])
            advance()
            least = self._least_size(np.bincount(parts), k)
            # With no more distinct rows than clusters, merging would stop among equal rows.
            leaders = (
                firsts
                if k == n_distinct
                else self._merge(distances, sample, parts, radius, k, least)
            )
            advance()
            # Copies of a row follow the first, and then small clusters are dissolved.
            leaders = leaders[np.searchsorted(sample, sample)]
            is_kept = np.bincount(leaders)[leaders] >= least
            kept = sample[is_kept]
            labels[kept] = np.unique(leaders[is_kept], return_inverse=True)[1]
            kept = kept if len(kept) else sample[:1]  # to check the columns of new rows
            self._model_ = distances.keep(
                kept, labels[kept], radius=radius, vote_exponent=self._neighbour_exponent
            )
            others = np.flatnonzero(labels == -1)
            if len(others):
                labels[others] = self._model_.label(distances.towards(kept), others)
        if self.n_clusters_ < k:
            warn(
                f"ROCK found {self.n_clusters_} clusters of {least} rows or more at theta="
                f"{self.theta_:.3g}, not n_clusters={wanted}. Try another theta or "
                "min_cluster_size.",
                ConvergenceWarning,
            )
        else:
            warn_of_few_clusters(self.n_clusters_, wanted)
        return labels

    def _draw(self, distances: Distances, k: int) -> Array:
        """Draw rows evenly by weight, so that whole weights that fit give that many copies."""
        most, rng = self._most_sampled(k), check_seed(self.random_state)
        n, weights = distances.source.n_rows, distances.weights
        order = rng.permutation(n)
        unit = row_weight(weights) if is_auto("theta", self.theta) else 1
        size = min(most, n if weights is None else max(n, round(weights.sum() / unit)))
        return np.sort(
            order[systematic_sample(n, None if weights is None else weights[order], size)]
        )

    def _most_sampled(self, k: int) -> int:
        """Take fewer under an automatic theta, whose dense graph is slow but samples well."""
        if not is_auto("sample_size", self.sample_size):
            return check_count("sample_size", self.sample_size, k)
        wanted = _SAMPLE_PER_CLUSTER * k if is_auto("theta", self.theta) else _MOST_SAMPLE
        return max(k, min(max(wanted, _LEAST_SAMPLE), _MOST_SAMPLE))

    def _least_size(self, part_sizes: Array, k: int) -> int:
        """Ask more of clusters that must be cut from a part, lest stragglers pass for them."""
        if not is_auto("min_cluster_size", self.min_cluster_size):
            return check_count("min_cluster_size", self.min_cluster_size)
        average = part_sizes.sum() / k
        least = max(math.ceil(average / 100), min(3, int(average / 3)))
        if np.count_nonzero(part_sizes >= least) >= k:
            return least
        return max(least, int(average / 10))

    def _choose_theta(self, source: Source, k: int, is_bounded: bool) -> tuple[float, float]:
        if is_auto("theta", self.theta):
            n_neighbours = max(3, source.n_rows / k / 2)
            k_distances, _ = sample_k_distances(source, None, n_neighbours, _THETA_ROWS)
            typical = float(np.quantile(k_distances, 0.5, method="higher"))
            if is_bounded and typical > 1 + _TOLERANCE:
                raise ValueError("ROCK takes precomputed distances from 0 to 1; scale them down.")
            # Rows with nothing in common are never neighbours, and equal rows always are.
            theta = max(1 - typical, 0.01) if is_bounded else 1 / (1 + typical)
            theta = theta if typical > _TOLERANCE else 0.99
        elif (theta := check_real("theta", self.theta, 0, 1)) > 1 - _TOLERANCE:
            raise ValueError("theta must be under 1; a value near it joins only equal rows.")
        radius = 1 - theta if is_bounded else 1 / theta - 1 if theta else math.inf
        return theta, radius + _TOLERANCE * (1 + radius)

    @property
    def _neighbour_exponent(self) -> float:
        """The paper's f: a row is expected to have n^f neighbours in a cluster of n."""
        return (1 - self.theta_) / (1 + self.theta_)

    def _merge(
        self, distances: Distances, sample: Array, parts: Labels, radius: float, k: int, least: int
    ) -> Array:
        """Give the first sampled row of each one's cluster. No link joins two of the parts."""
        order, sizes = np.argsort(parts, kind="stable"), np.bincount(parts)
        require_memory(
            _BYTES_PER_SQUARED_ROW * int(sizes.max()) ** 2,
            f"The links among {sizes.max():,} rows",
            "Lower sample_size; the other rows are labelled afterwards.",
        )
        leaders = np.empty_like(order)
        leaders[order] = order[
            native.rock(
                distances.among(sample[order]),
                np.append(0, np.cumsum(sizes)),
                radius=radius,
                exponent=1 + 2 * self._neighbour_exponent,
                n_clusters=k,
                large=least,
            )
        ]
        return leaders


def _first_equals(distances: Distances, source: Source, sample: Array) -> Array:
    """Give the first sampled row that equals each. One with other gaps does not, even at 0."""
    own = np.searchsorted(sample, sample)
    nearest = k_nearest(source, 1)[1][:, 0]
    if distances.metric is None:
        # Precomputed rows at 0 from each other may still differ in their other distances.
        firsts, later = own.copy(), np.flatnonzero(nearest < own)
        for part in np.array_split(later, 1 + len(later) // _ROWS_AT_ONCE) if len(later) else ():
            a, b = (rows_of(distances.source.matrix, sample[i]) for i in (part, nearest[part]))
            firsts[part] = np.where((a == b).all(axis=1), nearest[part], own[part])
        return firsts
    if distances.n_cells is None:
        return np.minimum(own, nearest)
    n_cells = distances.n_cells[sample]
    return np.where(n_cells[nearest] == n_cells, np.minimum(own, nearest), own)


def _is_bounded(distances: Distances) -> bool:
    return distances.metric is None or distances.metric.definition.finish == "mean"
