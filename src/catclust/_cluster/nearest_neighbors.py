"""Exact nearest neighbours."""

import math
from typing import Any, Literal, NamedTuple, Self, overload

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_choice, check_count, check_real
from catclust._distance.metric import check_metric, warn_of_unrelated
from catclust._distance.precomputed import open_distances, rows_of
from catclust._fit.base import Estimator
from catclust._fit.distances import measure
from catclust._machine import require_memory
from catclust._model.exemplars import Exemplars
from catclust._native.distance import pairwise
from catclust._native.neighbours import Search
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._table.table import gather
from catclust._typing import Array, Floats, TableLike

_QUICKER = "Ask about fewer rows, or search the few coordinates that FAMD gives."
_BYTES_PER_NEIGHBOUR = 40  # its row and its distance, and the copies that shape the result
_BYTES_PER_SYMMETRIC_NEIGHBOUR = 140


class _Found(NamedTuple):
    """The neighbours of one query after another, and how many each has."""

    distances: Floats
    rows: Array
    counts: Array


class NearestNeighbors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Find the fitted rows that are nearest to each query, exactly and with no matrix.

    Neighbours come nearest first, and in row order on a tie. Ranges and frequencies are those of
    the fit. A row with no observed cell has no neighbours, and is nobody's.

    Parameters
    ----------
    n_neighbors : int
    radius : float, optional
        The default for radius queries.
    metric : str
        As in `pdist`. With ``"precomputed"``, `fit` copies the distances among the rows, and a
        query is a row of distances to them.
    verbose : bool
        Whether queries show a progress bar.
    schema : Schema, optional
        The kinds and weights of the columns.

    Attributes
    ----------
    n_samples_fit_ : int
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> model = cc.NearestNeighbors(2).fit([[10, "a"], [20, "a"], [50, "b"]])
    >>> model.kneighbors([[20, "b"]])
    (array([[0.375, 0.5  ]]), array([[2, 1]]))
    """

    _model_: Exemplars
    _condensed_: Floats  # only of precomputed distances
    n_samples_fit_: int

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        radius: float | None = None,
        metric: str = "gower",
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.verbose = verbose
        self.schema = schema

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Keep a copy of the rows of a table, and index them. `y` is ignored."""
        check_count("n_neighbors", self.n_neighbors)
        if self.radius is not None:
            check_real("radius", self.radius)
        with self._transaction() as draft:
            distances = measure(draft, X, None, check_metric(self.metric))
            n = distances.source.n_rows
            draft.n_samples_fit_ = distances.n_given
            draft._model_ = distances.keep(np.arange(n))
            if distances.metric is None:
                require_memory(4 * n * n, "A copy of the distances", "A table needs no matrix.")
                draft._condensed_ = np.empty(n * (n - 1) // 2)
                pairwise(distances.source, draft._condensed_)
            _ = draft._model_.index  # which a loaded model builds at its first query
        return self

    def transform(self, X: TableLike) -> sparse.csr_matrix:
        """Give the graph that scikit-learn's estimators take as ``metric="precomputed"``.

        Each query has ``n_neighbors + 1`` distances, as from ``KNeighborsTransformer``, because a
        fitted row is the first of its own neighbours.
        """
        k = min(self._check_k(X, None) + 1, len(self._model_))
        return self.kneighbors_graph(X, k, mode="distance")

    def fit_transform(self, X: TableLike, y: Any = None) -> sparse.csr_matrix:
        """Fit to a table, and `transform` it. `y` is ignored."""
        X = gather(X, self.schema)
        kept = self.fit(X)._model_
        if kept.metric is None and np.ndim(X) == 1:  # condensed, and queries must be rows
            X = rows_of(self._condensed_, kept.rows)
        return self.transform(X)

    @property
    def _n_features_out(self) -> int:
        return self._model_.n_given

    @overload
    def kneighbors(
        self,
        X: TableLike = ...,
        n_neighbors: int | None = ...,
        return_distance: Literal[True] = ...,
    ) -> tuple[Floats, Array]: ...
    @overload
    def kneighbors(
        self,
        X: TableLike = ...,
        n_neighbors: int | None = ...,
        return_distance: Literal[False] = ...,
    ) -> Array: ...
    @overload
    def kneighbors(
        self, X: TableLike = ..., n_neighbors: int | None = ..., return_distance: bool = ...
    ) -> tuple[Floats, Array] | Array: ...
    def kneighbors(
        self,
        X: TableLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Array] | Array:
        """Find the nearest rows to each query.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table, optional
            By default the fitted rows, none of which is then its own neighbour.
        n_neighbors : int, optional
        return_distance : bool

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only with `return_distance`. Infinite for a query with no observed cell.
        rows : ndarray of shape (n_queries, n_neighbors)
            Positions in the fitted table, or -1 for a query with no observed cell.
        """
        k = self._check_k(X, n_neighbors)
        found = self._search(X, k=k)
        distances, rows = found.distances.reshape(-1, k), found.rows.reshape(-1, k)
        if not (answered := found.counts > 0).all():
            distances, rows = np.full((len(answered), k), np.inf), np.full((len(answered), k), -1)
            distances[answered] = found.distances.reshape(-1, k)
            rows[answered] = found.rows.reshape(-1, k)
        return (distances, rows) if return_distance else rows

    @overload
    def radius_neighbors(
        self,
        X: TableLike = ...,
        radius: float | None = ...,
        return_distance: Literal[True] = ...,
        sort_results: bool = ...,
    ) -> tuple[Array, Array]: ...
    @overload
    def radius_neighbors(
        self,
        X: TableLike = ...,
        radius: float | None = ...,
        return_distance: Literal[False] = ...,
        sort_results: bool = ...,
    ) -> Array: ...
    @overload
    def radius_neighbors(
        self,
        X: TableLike = ...,
        radius: float | None = ...,
        return_distance: bool = ...,
        sort_results: bool = ...,
    ) -> tuple[Array, Array] | Array: ...
    def radius_neighbors(
        self,
        X: TableLike | None = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = True,
    ) -> tuple[Array, Array] | Array:
        """Find the rows within a radius of each query, those exactly at it included.

        Parameters
        ----------
        X, return_distance
            As in `kneighbors`.
        radius : float, optional
        sort_results : bool
            Accepted as in scikit-learn. Results are always sorted.

        Returns
        -------
        distances, rows : ndarray of shape (n_queries,)
            Each holds an array for each query.
        """
        found = self._search(X, radius=self._check_radius(radius))
        distances, rows = (
            np.fromiter(np.split(values, np.cumsum(found.counts)[:-1]), object, len(found.counts))
            for values in (found.distances, found.rows)
        )
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self,
        X: TableLike | None = None,
        n_neighbors: int | None = None,
        mode: str = "connectivity",
        *,
        symmetric: bool = False,
    ) -> sparse.csr_matrix:
        """Give the nearest rows to each query as a sparse matrix.

        Parameters
        ----------
        X, n_neighbors
            As in `kneighbors`.
        mode : {"connectivity", "distance"}
            Whether an entry is 1 or the distance. Distances are sorted within rows and zeros are
            stored, as scikit-learn's ``metric="precomputed"`` asks.
        symmetric : bool
            Whether to join two fitted rows if either is among the other's neighbours, as UMAP's
            ``metric="precomputed"`` asks. `X` must then be None.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_queries, n_fitted_rows)
        """
        mode = check_choice("mode", mode, ["connectivity", "distance"])
        if symmetric and X is not None:
            raise ValueError("Only the graph of the fitted rows can be symmetric; leave X out.")
        found = self._search(X, k=self._check_k(X, n_neighbors))
        return self._graph(_both_ways(found) if symmetric else found, mode)

    def radius_neighbors_graph(
        self,
        X: TableLike | None = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = True,
    ) -> sparse.csr_matrix:
        """Give the rows within a radius of each query as a sparse matrix.

        `mode` and the result are as in `kneighbors_graph`, and the rest as in `radius_neighbors`.
        """
        mode = check_choice("mode", mode, ["connectivity", "distance"])
        return self._graph(self._search(X, radius=self._check_radius(radius)), mode)

    def _check_k(self, X: TableLike | None, n_neighbors: int | None) -> int:
        k = check_count("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)
        if k > (most := len(self._model_) - (X is None)):
            raise ValueError(f"n_neighbors={k}, but a query has only {most} rows to choose from.")
        return k

    def _check_radius(self, radius: float | None) -> float:
        if radius is None and self.radius is None:
            raise ValueError("Give a radius, here or to the constructor.")
        return check_real("radius", self.radius if radius is None else radius)

    def _search(self, X: TableLike | None, *, k: int = 0, radius: float = math.inf) -> _Found:
        """Find the `k` nearest rows, or else all within the radius."""
        kept = self._model_
        if X is None:
            source = open_distances(self._condensed_) if kept.metric is None else kept.source()
            search = Search(source, radius=radius, skip_self=True, index=kept.index)
            answered, n_queries = kept.rows, kept.n_given
        else:
            source, observed = kept.measure(X, type(self).__name__)
            answered, n_queries = np.flatnonzero(observed), len(observed)
            search = Search(source, radius=radius, queries=answered, index=kept.index)
        counts = np.zeros(n_queries, np.int64)
        with progress(
            self.verbose, type(self).__name__, 1 if k else 2, quicker=_QUICKER
        ) as advance:
            counts[answered] = k or search.count()
            if not k:
                advance()
            _require_room(int(counts.sum()), _BYTES_PER_NEIGHBOUR)
            distances, rows = search.find(counts[answered])
        warn_of_unrelated(source, kept.rows, None if X is None else np.arange(n_queries))
        return _Found(distances, rows if len(kept) == kept.n_given else kept.rows[rows], counts)

    def _graph(self, found: _Found, mode: str) -> sparse.csr_matrix:
        entries = found.distances if mode == "distance" else np.ones(len(found.rows))
        starts = np.append(0, np.cumsum(found.counts))
        shape = len(found.counts), self.n_samples_fit_
        return sparse.csr_matrix((entries, found.rows, starts), shape)


def _both_ways(found: _Found) -> _Found:
    """Add each pair's reverse. SciPy's own operations would drop the distances of 0."""
    _require_room(len(found.rows), _BYTES_PER_SYMMETRIC_NEIGHBOUR)
    n = len(found.counts)
    queries = np.repeat(np.arange(n), found.counts)
    pairs = np.append(queries * n + found.rows, found.rows * n + queries)
    pairs, firsts = np.unique(pairs, return_index=True)
    (queries, rows), distances = np.divmod(pairs, n), found.distances.take(firsts, mode="wrap")
    order = np.lexsort((distances, queries))
    return _Found(distances[order], rows[order], np.bincount(queries, minlength=n))


def _require_room(n_found: int, bytes_each: int) -> None:
    require_memory(
        n_found * bytes_each,
        f"{n_found:,} neighbours",
        "Ask for fewer, or for fewer queries at a time. DBSCAN stores none.",
    )
