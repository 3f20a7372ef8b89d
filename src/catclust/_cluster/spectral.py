"""Spectral clustering by normalised cuts (Shi and Malik, 2000) of a neighbour graph."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from catclust._checks import check_count, check_seed, draw_seed
from catclust._cluster.kmeans import KMeans
from catclust._distance.metric import warn_of_unrelated
from catclust._fit.base import warn_of_few_clusters
from catclust._fit.distances import DistanceClusterer, Distances
from catclust._fit.lanczos import one_blas_thread
from catclust._machine import require_memory
from catclust._native.neighbours import k_nearest
from catclust._numeric import ratio
from catclust._report import progress, quietly
from catclust._table.schema import Schema
from catclust._typing import Array, Floats, Labels, Seed

_QUICKER = "Fit a sample and predict the other rows, or use KPrototypes, which takes linear time."
_BYTES_PER_EDGE, _BYTES_PER_COORDINATE = 120, 64
_DENSE_ROWS = 200  # up to which LAPACK solves a piece
_LEAST_BASIS = 40  # Lanczos vectors; fewer restart too often where eigenvalues crowd near 1
_MOST_FILL = 100  # bandwidth ** 2 per node, up to which a graph is flat enough to factorise
_SHIFT = 1 + 1e-8  # just above the largest eigenvalue
_TOLERANCE = 1e-8  # of a residual; one edge between two parts of 1M rows makes a gap of 1e-7


class SpectralClustering(DistanceClusterer):
    """Find clusters of any shape by cutting the graph of nearest neighbours where it is thin.

    Equal rows are one node of their total weight. Each node is joined to its nearest ones by a
    Gaussian kernel of the distance, and k-means clusters the leading eigenvectors of that graph.
    A new row gets the label of the nearest node. Memory is linear in the rows.

    Parameters
    ----------
    n_clusters : int
    n_neighbors : int
        How many other distinct rows each is joined to. Fewer follow thinner shapes.
    metric : str
        As in `pdist`.
    n_init : int
        The number of k-means runs.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered in the order of their first rows.
    n_clusters_ : int
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 2], ["a", 3], ["b", 8], ["b", 9], ["b", 9]]
    >>> model = cc.SpectralClustering(2, random_state=0).fit(rows)
    >>> model.labels_.tolist(), model.predict([["b", 10]]).tolist()
    ([0, 0, 0, 1, 1, 1], [1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_neighbors: int = 10,
        metric: str = "gower",
        n_init: int = 10,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_init = n_init
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _cluster(self, distances: Distances) -> Labels:
        k = distances.check_n_clusters(self.n_clusters)
        n_neighbors = check_count("n_neighbors", self.n_neighbors)
        seed = draw_seed(check_seed(self.random_state)) % 2**32
        kmeans = KMeans(n_init=check_count("n_init", self.n_init), random_state=seed)
        firsts, inverse = distances.distinct_rows()
        weights = np.bincount(inverse, distances.weights).astype(float)
        with progress(self.verbose, type(self).__name__, 2, quicker=_QUICKER) as advance:
            graph = _Graph.of(distances, firsts, weights, n_neighbors)
            is_node = ~graph.thin_nodes()
            if k <= is_node.sum() < len(firsts):
                graph = _Graph.of(distances, firsts[is_node], weights[is_node], n_neighbors)
            advance()
            found = _in_row_order(graph.cut(k, kmeans))
        self._model_ = distances.keep(graph.rows, found)
        warn_of_few_clusters(self.n_clusters_, k)
        labels = np.empty(len(inverse), np.int32)
        labels[graph.rows] = found
        if len(thin := np.setdiff1d(firsts, graph.rows, assume_unique=True)):
            labels[thin] = self._model_.label(distances.towards(graph.rows), thin)
        return labels[firsts[inverse]]


@dataclass(frozen=True)
class _Graph:
    """Some rows of a source as weighted nodes, each with its nearest other nodes."""

    distances: Distances
    rows: Array
    weights: Floats
    lengths: Floats  # nodes x neighbours, nearest first
    neighbours: Array

    @classmethod
    def of(cls, distances: Distances, rows: Array, weights: Floats, n_neighbors: int) -> "_Graph":
        count = min(n_neighbors, len(rows) - 1)
        if not count:
            return cls(distances, rows, weights, np.empty((1, 0)), np.empty((1, 0), np.int64))
        require_memory(
            _BYTES_PER_EDGE * count * len(rows),
            f"A graph of {count:,} neighbours",
            "Ask for fewer.",
        )
        source = distances.source if len(rows) == distances.source.n_rows else distances.among(rows)
        lengths, neighbours = k_nearest(source, count, skip_self=True)
        if distances.source.unrelated_pair is None:  # otherwise `_fit` warns
            warn_of_unrelated(source, distances.rows[rows])
        return cls(distances, rows, weights / weights.max(), lengths, neighbours)

    def thin_nodes(self) -> Array:
        """Flag the nodes with under half the cells of those that choose them, on average.

        Such a row is near to all that agree with its few cells, so it would bridge clusters.
        """
        if self.distances.n_cells is None:
            return np.zeros(len(self.rows), bool)
        cells, chosen = self.distances.n_cells[self.rows], self.neighbours.ravel()
        theirs = np.bincount(chosen, cells.repeat(self.neighbours.shape[1]), len(cells))
        thin: Array = 2 * cells * np.bincount(chosen, minlength=len(cells)) < theirs
        return thin

    def affinities(self) -> sparse.csr_array:
        """Weigh each edge by a Gaussian whose deviation is half its node's longest edge.

        No edge is then so weak that only rounding holds two parts together.
        """
        n, count = self.neighbours.shape
        entries = self.weights[:, None] * np.exp(
            -2 * ratio(self.lengths, self.lengths[:, -1:]) ** 2
        )
        starts = count * np.arange(n + 1)
        directed = sparse.csr_array((entries.ravel(), self.neighbours.ravel(), starts), (n, n))
        return directed + directed.T

    def cut(self, k: int, kmeans: KMeans) -> Array:
        """Label the nodes. Pieces of the graph are either grouped whole, or cut one by one."""
        if len(self.rows) <= k:
            return np.arange(len(self.rows))
        affinities = self.affinities()
        n_pieces, pieces = connected_components(affinities, directed=False)
        if n_pieces < k:
            return _split_pieces(affinities, pieces, self.weights, k, kmeans)
        # The best-joined row of each piece stands for it, in a graph at most half as large.
        order = np.lexsort((-affinities.sum(axis=1).astype(np.float32), pieces))
        hubs = order[np.searchsorted(pieces[order], np.arange(n_pieces))]
        weights, count = np.bincount(pieces, self.weights).astype(float), self.neighbours.shape[1]
        groups = _Graph.of(self.distances, self.rows[hubs], weights, count).cut(k, kmeans)
        labels: Array = groups[pieces]
        return labels


def _split_pieces(
    affinities: sparse.csr_array, pieces: Array, weights: Floats, k: int, kmeans: KMeans
) -> Array:
    """Give each piece a cluster for each of the graph's `k` leading eigenvalues that is its own.

    Lanczos's method can miss a repeated eigenvalue, and 1 repeats once for each piece.
    """
    require_memory(
        _BYTES_PER_COORDINATE * len(pieces) * k, f"{k:,} eigenvectors", "Ask for fewer clusters."
    )
    # In this order neighbours are near in memory too, which speeds up each product.
    order = reverse_cuthill_mckee(affinities, symmetric_mode=True)
    order = order[np.argsort(pieces[order], kind="stable")]
    members = np.split(order, np.cumsum(np.bincount(pieces))[:-1])
    n_spare = k - len(members)
    spectra = [_leading_eigenpairs(affinities[nodes][:, nodes], n_spare + 1) for nodes in members]
    further = [values[1:] for values, _ in spectra]
    owners = np.repeat(np.arange(len(members)), list(map(len, further)))
    chosen = owners[np.argsort(-np.concatenate(further), kind="stable")[:n_spare]]
    counts = 1 + np.bincount(chosen, minlength=len(members))
    labels = (np.cumsum(counts) - counts).take(pieces)
    for nodes, (_, vectors), count in zip(members, spectra, counts, strict=True):
        if count > 1:
            points = vectors[:, 1:count]  # the first is constant
            with quietly():
                kmeans.set_params(n_clusters=int(count)).fit(points, sample_weight=weights[nodes])
            labels[nodes] += kmeans.labels_
    return labels


def _leading_eigenpairs(affinities: sparse.csr_array, count: int) -> tuple[Floats, Floats]:
    """Give up to `count` solutions of W x = value D x, largest first, with vectors as columns."""
    n = affinities.shape[0]
    scales = sparse.diags_array(affinities.sum(axis=1) ** -0.5)
    normalised = scales @ affinities @ scales
    with one_blas_thread():
        if n <= max(_DENSE_ROWS, 3 * count):
            values, vectors = linalg.eigh(normalised.toarray(), driver="evd")
        else:
            values, vectors = _lanczos(normalised, count)
    order = np.argsort(-values, kind="stable")[:count]
    return values[order], scales @ vectors[:, order]


def _lanczos(matrix: sparse.csr_array, count: int) -> tuple[Floats, Floats]:
    """Run ARPACK on a matrix in Cuthill-McKee order, or on its shifted inverse.

    A narrow band means small separators: eigenvalues then crowd near 1, but factors stay sparse.
    """
    n = matrix.shape[0]
    start = np.random.default_rng(0).standard_normal(n)
    bandwidth = int((matrix.indices - np.arange(n).repeat(np.diff(matrix.indptr))).max())
    if bandwidth**2 > _MOST_FILL * n:
        route: dict[str, object] = {"which": "LA", "ncv": max(2 * count + 1, _LEAST_BASIS)}
    else:
        shifted = (matrix - _SHIFT * sparse.eye_array(n)).tocsc()  # definite, so it needs no pivots
        factors = splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        route = {"sigma": _SHIFT, "OPinv": LinearOperator((n, n), factors.solve, dtype=float)}
    values, vectors = eigsh(matrix, count, v0=start, tol=_TOLERANCE, **route)
    return values, vectors


def _in_row_order(labels: Array) -> Array:
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).take(inverse)
