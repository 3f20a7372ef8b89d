"""Fritzke's growing cell structures (1994)."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from catclust._checks import check_choice, check_count, check_real, check_seed
from catclust._cluster.maps.network import MapClusterer, count_epochs, plan_visits, random_rows
from catclust._fit.base import Training
from catclust._model.centres import Centres, require_memory_for_centres
from catclust._native import maps as native
from catclust._numeric import total_cost
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Labels, Seed

_CHANGES_PER_CELL = 10  # under n_epochs="auto": room to grow, and to regrow what is deleted


class GrowingCellStructures(MapClusterer):
    """Grow a network of simplices whose corners, the cells, follow the rows.

    A row moves its nearest cell and that cell's neighbours. Now and then the cell with the highest
    counter has its longest edge split by a new cell, and cells that have stopped winning are
    deleted with their simplices, which can cut the network into pieces. Distances are those of
    `KMeans` on standardised numbers, and rows are visited in proportion to their weights.

    Three rules are our own choice, so results need not match Fritzke's. A new cell takes an equal
    share of each neighbour's counter. Counters decay at each change, not at each row. A cell is
    deleted for being idle, not for its estimated density, and never takes a cell in use with it.

    Parameters
    ----------
    max_cells : int
    dimension : int
        Of the simplices: 1 for segments, 2 for triangles, 3 for tetrahedra.
    label_by : {"cell", "piece"}
        Whether a cluster is a cell that wins rows, or a connected piece of the network.
    n_epochs : int or "auto"
        The passes over the rows. ``"auto"`` is enough for ten changes per cell.
    winner_rate, neighbor_rate : float from 0 to 1
        The share of the way that a row moves its nearest cell, and that cell's neighbours.
    insert_every : int
        The rows between changes to the network.
    counter : {"error", "wins"}
        Whether a win adds its squared distance to the cell's counter, or 1.
    decay : float from 0 to 1
        The share that counters lose per row.
    patience : int or None
        A cell is idle after this many rows per cell with no win. None deletes nothing.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_, cluster_centers_, prototypes_, edges_, inertia_, n_clusters_, n_epochs_, schema_
        As in `SOM`, with the cells for its units.
    simplices_ : ndarray of shape (n_simplices, dimension + 1)
    hits_, pieces_, unit_labels_ : ndarray of shape (n_cells,)
        The row weight that each cell won, its connected piece, and its cluster.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(400, 2, n_nominal=0, n_numeric=4, random_state=0)
    >>> network = cc.GrowingCellStructures(20, label_by="piece", random_state=0).fit(X)
    >>> network.n_clusters_, cc.metrics.accuracy(y, network.labels_)
    (2, 1.0)
    """

    def __init__(
        self,
        max_cells: int = 8,
        *,
        dimension: int = 2,
        label_by: Literal["cell", "piece"] = "cell",
        n_epochs: int | Literal["auto"] = "auto",
        winner_rate: float = 0.06,
        neighbor_rate: float = 0.002,
        insert_every: int = 200,
        counter: Literal["error", "wins"] = "error",
        decay: float = 0.0005,
        patience: int | None = 20,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.max_cells = max_cells
        self.dimension = dimension
        self.label_by = label_by
        self.n_epochs = n_epochs
        self.winner_rate = winner_rate
        self.neighbor_rate = neighbor_rate
        self.insert_every = insert_every
        self.counter = counter
        self.decay = decay
        self.patience = patience
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    @property
    def edges_(self) -> Labels:
        """The pairs of cells that share a simplex, each once, with the lower number first."""
        corners = np.transpose(np.triu_indices(self.simplices_.shape[1], 1))
        return np.unique(self.simplices_[:, corners].reshape(-1, 2), axis=0)

    @property
    def pieces_(self) -> Labels:
        """The connected piece of each cell."""
        edges, n_cells = self.edges_, len(self._units_)
        graph = csr_array((np.ones(len(edges)), edges.T), shape=(n_cells, n_cells))
        pieces: Labels = connected_components(graph, directed=False)[1]
        return pieces

    def _fit(self, training: Training) -> Labels:
        table, rng = training.table, check_seed(self.random_state)
        n_corners = check_count("dimension", self.dimension) + 1
        by_piece = check_choice("label_by", self.label_by, ["cell", "piece"]) == "piece"
        spec, space = self._spec(n_corners), Space(table.schema, "standard")
        require_memory_for_centres(space, self.max_cells, "Lower max_cells.")
        self.n_epochs_ = count_epochs(
            self.n_epochs, _CHANGES_PER_CELL * spec["max_cells"] * spec["insert_every"] / len(table)
        )
        tiles = space.pack(table)
        start = random_rows(space, tiles, n_corners, rng)
        visits = plan_visits(table, self.n_epochs_, rng)
        with progress(self.verbose, type(self).__name__):
            cells, simplices = native.train_gcs(tiles, *visits, spec, start.values)
        self._units_, self.simplices_ = Centres(space, "means", cells), np.sort(simplices, axis=1)
        winners, costs = self._units_.nearest(tiles)
        self.inertia_ = total_cost(costs, table.weights)
        self.hits_ = np.bincount(winners, table.weights, len(cells)).astype(float)
        return self._name_clusters(self.pieces_ if by_piece else np.arange(len(cells)), winners)

    def _spec(self, n_corners: int) -> dict[str, float]:
        return {
            "max_cells": check_count("max_cells", self.max_cells, n_corners),
            "insert_every": check_count("insert_every", self.insert_every),
            "patience": 0 if self.patience is None else check_count("patience", self.patience),
            "winner_rate": check_real("winner_rate", self.winner_rate, 0, 1),
            "neighbour_rate": check_real("neighbor_rate", self.neighbor_rate, 0, 1),
            "decay": check_real("decay", self.decay, 0, 1),
            "counts_errors": check_choice("counter", self.counter, ["error", "wins"]) == "error",
        }
