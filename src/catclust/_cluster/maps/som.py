"""Kohonen's self-organising map (1982)."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from catclust._checks import check_choice, check_count, check_real, check_seed, draw_seed, is_auto
from catclust._cluster.maps.grouping import count_groups, group_units
from catclust._cluster.maps.network import MapClusterer, count_epochs, plan_visits, random_rows
from catclust._fit import streams
from catclust._fit.base import Training, check_n_clusters
from catclust._fit.centres import centres_from
from catclust._fit.iteration import NO_LABELS, Assignment, assign, step_and_refill
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres, require_memory_for_centres
from catclust._model.grid import Grid
from catclust._model.summaries import Summaries
from catclust._native import maps as native
from catclust._native.table import Tiles
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Array, Floats, Labels, Seed

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_STEPS_PER_UNIT = 500  # Kohonen's rule of thumb
_BATCH_EPOCHS = 30
_LEAST = 1e-12  # rate or radius


class SOM(MapClusterer):
    """Lay the rows out on a grid of units, so that like rows fall on nearby units.

    A unit holds level frequencies and means, and distances are those of `KMeans` on standardised
    numbers. A unit at grid distance d from a row's winner is drawn toward the row with the
    influence ``exp(-d**2 / (2 * radius**2))``. The rate and the radius decay geometrically.

    Parameters
    ----------
    shape : (int, int)
        The rows and columns of the grid.
    algorithm : {"online", "batch"}
        Online training moves the units after each row, leaving out influences under 0.001, and
        visits rows at random in proportion to their weights. Batch training sets each unit to a
        weighted mean of all rows once an epoch, uses every core, and can fit a Dask frame.
    n_epochs : int or "auto"
        The passes over the rows. ``"auto"`` is 30 in batch training. Online, it is enough for 500
        steps per unit.
    topology : {"rectangular", "hexagonal"}
    n_clusters : int, "auto" or None
        With None, each unit that wins a row is a cluster. Otherwise k-means groups the units,
        weighted by their hits; ``"auto"`` takes the number that shrinks their root mean square
        distance from the centres by the largest factor per added cluster.
    learning_rate, final_learning_rate : float above 0 and at most 1
        Of online training, at its start and its end.
    radius : float or "auto"
        In grid steps, at the start. ``"auto"`` is half the longer side.
    final_radius : float
    init : "random", table or fitted SOM
        Random rows, or one starting prototype per unit.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    cluster_centers_ : table
        The mean of each cluster's units, in the input's columns and values.
    prototypes_ : table
        Every unit, row by row of the grid; ``unit_frequencies_`` has its level frequencies.
    hits_, u_matrix_, unit_labels_ : ndarray of shape `shape`
        The row weight that each unit won, its mean distance to adjacent units, and its cluster.
    coordinates_ : ndarray of shape (n_units, 2)
    edges_ : ndarray of shape (n_edges, 2)
    inertia_ : float
        The weighted sum of the rows' squared distances to their units.
    n_clusters_, n_epochs_ : int
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, noise=0.1, random_state=0)
    >>> som = cc.SOM((4, 6), n_clusters=3, random_state=0).fit(X)
    >>> som.u_matrix_.shape, cc.metrics.accuracy(y, som.labels_)
    ((4, 6), 1.0)
    """

    _grid_: Grid
    _summaries_: Summaries | None  # of the rows so far, in batch training

    def __init__(
        self,
        shape: tuple[int, int] = (10, 10),
        *,
        algorithm: Literal["online", "batch"] = "online",
        n_epochs: int | Literal["auto"] = "auto",
        topology: Literal["rectangular", "hexagonal"] = "rectangular",
        n_clusters: int | Literal["auto"] | None = None,
        learning_rate: float = 0.5,
        final_learning_rate: float = 0.01,
        radius: float | Literal["auto"] = "auto",
        final_radius: float = 0.4,
        init: Any = "random",
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.shape = shape
        self.algorithm = algorithm
        self.n_epochs = n_epochs
        self.topology = topology
        self.n_clusters = n_clusters
        self.learning_rate = learning_rate
        self.final_learning_rate = final_learning_rate
        self.radius = radius
        self.final_radius = final_radius
        self.init = init
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    @property
    def coordinates_(self) -> Floats:
        """Each unit's x and y on the grid."""
        return self._grid_.coordinates

    @property
    def edges_(self) -> Labels:
        """The pairs of adjacent units: six around a hexagon, and eight around a square."""
        return self._grid_.edges

    partial_fit = streams.partial_fit

    def _fit(self, training: Training) -> Labels:
        self._begin()
        if self._check_grouping() not in {None, "auto"}:
            training.check_n_clusters(self.n_clusters)
        rows, rng = self._pack_table(training.table), check_seed(self.random_state)
        return self._learn(training.table, rows, self._start(rows, rng), rng)

    def _absorb(self, training: Training) -> Labels:
        self._check_grouping()
        rows, rng = self._pack_table(training.table), np.random.default_rng(self._seed_)
        return self._learn(training.table, rows, self._units_.moved_to(rows.space, "means"), rng)

    def _fit_partitions(self, partitions: "Partitions") -> None:
        if self._is_online():
            raise TypeError(
                'A SOM needs algorithm="batch" to fit a Dask frame. Online, pass it the partitions '
                "one by one with partial_fit."
            )
        self._begin()
        k, rng = self._check_grouping(), check_seed(self.random_state)
        rows = partitions.pack(self._space(partitions.schema))
        if isinstance(k, int):
            check_n_clusters(k, len(rows))
        self._units_ = self._train_batch(rows, self._start(rows, rng), 1)
        self._name_clusters(self._finish(rows, rng), NO_LABELS)

    def _is_online(self) -> bool:
        return check_choice("algorithm", self.algorithm, ["online", "batch"]) == "online"

    def _begin(self) -> None:
        self._grid_, self._summaries_ = Grid.of(self.shape, self.topology), None

    def _space(self, schema: Schema) -> Space:
        space = Space(schema, "standard")
        require_memory_for_centres(space, len(self._grid_), "Use a smaller shape.")
        return space

    def _pack_table(self, table: Table) -> Partition:
        return Partition.of(self._space(table.schema), table)

    def _start(self, rows: Rows, rng: np.random.Generator) -> Centres:
        space, n_units = rows.space, len(self._grid_)
        self.hits_ = np.zeros(self._grid_.shape)
        if isinstance(self.init, str):
            check_choice("init", self.init, ["random"])
            return random_rows(space, rows.sample(n_units, rng).tiles, n_units, rng)
        if isinstance(self.init, MapClusterer):
            units = self.init._units_.moved_to(space, "means")
        else:
            units = centres_from(self.init, space, "means")
        if len(units) != n_units:
            raise ValueError(f"init has {len(units)} prototypes, but the map has {n_units} units.")
        return units

    def _learn(
        self, table: Table, rows: Partition, units: Centres, rng: np.random.Generator
    ) -> Labels:
        """Train on rows that are some share of all rows so far, by that last share of the decay."""
        share = rows.weight / (rows.weight + float(self.hits_.sum()))
        if self._is_online():
            self._units_ = self._train_online(table, rows.tiles, units, share, rng)
        else:
            self._units_ = self._train_batch(rows, units, share)
        groups = self._finish(rows, rng)
        return self._name_clusters(groups, self._units_.assigner.assign(rows.tiles))

    def _finish(self, rows: Rows, rng: np.random.Generator) -> Array:
        """Count the hits, and give each unit's group."""
        self._occupy(rows)
        self._seed_ = draw_seed(rng)
        k, units, hits = self._check_grouping(), self._units_, self.hits_.ravel()
        if k is None:
            return np.arange(len(units))
        if isinstance(k, str):
            k = count_groups(units, hits, max(len(rows), float(hits.sum())), self._seed_)
        return group_units(units, hits, k, self._seed_)

    def _occupy(self, rows: Rows) -> None:
        """Set `hits_` and `inertia_`, with enough units in use for `n_clusters` if possible.

        Training may never part rare rows. Then the nearest idle unit goes to the costliest row.
        """
        k = self._check_grouping()
        n_wanted, past = k if isinstance(k, int) else 1, self.hits_.ravel()

        def nearest_idle(units: Centres, won: Assignment) -> int | None:
            hits = won.summaries.weights + past
            if np.count_nonzero(hits) >= n_wanted:
                return None
            row = Centres(rows.space, "means", won.worst_row[None])
            distances = np.linalg.norm(units.points() - row.points(), axis=1)
            return int(np.where(hits > 0, np.inf, distances).argmin())

        step = partial(rows.reduce, assign)
        self._units_, won = step_and_refill(step, self._units_, nearest_idle, n_wanted)
        hits = won.summaries.weights + past
        self.hits_, self.inertia_ = hits.reshape(self.hits_.shape), won.cost

    def _train_online(
        self, table: Table, tiles: Tiles, units: Centres, share: float, rng: np.random.Generator
    ) -> Centres:
        rates = _last_share(
            check_real("learning_rate", self.learning_rate, _LEAST, 1),
            check_real("final_learning_rate", self.final_learning_rate, _LEAST, 1),
            share,
        )
        self.n_epochs_ = count_epochs(
            self.n_epochs, share * _STEPS_PER_UNIT * len(units) / len(table)
        )
        radii, visits = self._radii(share), plan_visits(table, self.n_epochs_, rng)
        with progress(self.verbose, type(self).__name__):
            values = native.train_som(tiles, *visits, self._grid_, rates, radii, units.values)
        return Centres(units.space, "means", values)

    def _train_batch(self, rows: Rows, units: Centres, share: float) -> Centres:
        past = self._summaries_ and self._summaries_.moved_to(units.space)
        self.n_epochs_ = count_epochs(self.n_epochs, share * _BATCH_EPOCHS)
        first, last = self._radii(share)
        with progress(self.verbose, type(self).__name__, self.n_epochs_) as advance:
            for n_left in reversed(range(self.n_epochs_)):
                radius = last * (first / last) ** (n_left / max(self.n_epochs_ - 1, 1))
                won = rows.reduce(assign, units).summaries
                self._summaries_ = won if past is None else past + won
                units = self._grid_.smooth(self._summaries_, radius, units)
                advance()
        return units

    def _radii(self, share: float) -> tuple[float, float]:
        last = check_real("final_radius", self.final_radius, _LEAST)
        if is_auto("radius", self.radius):
            first = max(max(self._grid_.shape) / 2, last)
        else:
            first = check_real("radius", self.radius, _LEAST)
        return _last_share(first, last, share)

    def _check_grouping(self) -> int | str | None:
        if self.n_clusters is None:
            return None
        if isinstance(self.n_clusters, str):
            return check_choice("n_clusters", self.n_clusters, ["auto"])
        k = check_count("n_clusters", self.n_clusters)
        if k > len(self._grid_):
            raise ValueError(f"n_clusters={k} is more than the map's {len(self._grid_)} units.")
        return k


def _last_share(first: float, last: float, share: float) -> tuple[float, float]:
    """Give the ends of the last part of a geometric decay."""
    return math.pow(first, share) * math.pow(last, 1 - share), last
