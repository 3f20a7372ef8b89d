"""A genetic search for centres."""

import numpy as np

from catclust._checks import check_count, check_real, check_seed, draw_seed
from catclust._fit.base import Training, warn_of_few_clusters
from catclust._fit.centres import CentreClusterer
from catclust._fit.iteration import run_lloyd
from catclust._fit.rows import Partition
from catclust._machine import require_memory
from catclust._model.centres import Centres
from catclust._native import centres as native
from catclust._native.genetic import Population
from catclust._report import progress
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Floats, Labels, Seed

_FINAL_ITERATIONS = 300


class GeneticClustering(CentreClusterer):
    """Evolve sets of centres by selection, crossover and mutation (after Kudova, 2007).

    Centres and costs are those of `KMeans`. The first generation comes from k-means++ and two
    k-means steps. Each later one keeps the fittest individual, and breeds the others from winners
    of tournaments of two. The fittest of all is then refined by k-means. These settings and the
    details of the operators are our own choices, so results need not match the paper's.

    Parameters
    ----------
    n_clusters : int or None
        With a number, fitness is minus the squared error. With None, mutations also add and remove
        centres, and fitness is the simplified silhouette: the mean of (b - a) / b, where a and b
        are a row's distances to its two nearest centres.
    max_clusters : int
        With ``n_clusters=None``, an individual has from 2 to this many centres.
    population_size : int
    crossover_rate : float
        The chance that a child has a second parent. Centres are paired by distance; then the tails
        are swapped, or each centre moves a random part of the way to its partner.
    mutation_rate : float
        The chance of each of these: a centre is replaced by a row, is shifted a little toward one,
        is added, or is removed.
    kmeans_rate : float
        The chance that a child takes two k-means steps.
    max_iter : int
        The most generations after the first.
    n_iter_no_change : int
        The search ends once this many generations have raised the best fitness by at most `tol`
        times its size.
    tol : float
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_, cluster_centers_, level_frequencies_, schema_
        As in `KMeans`.
    inertia_ : float
        The squared error, after the refinement.
    fitness_history_ : ndarray of shape (``n_iter_`` + 1,)
        The best fitness of each generation. It never falls.
    n_clusters_, n_iter_ : int

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 2], ["b", 11], ["b", 12], ["c", 21], ["c", 22]]
    >>> sorted(cc.GeneticClustering(None, random_state=0).fit(rows).cluster_centers_)
    [['a', 1.5], ['b', 11.5], ['c', 21.5]]
    """

    _metric = "euclidean"
    _blocks = ALL_BLOCKS

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        max_clusters: int = 12,
        population_size: int = 30,
        crossover_rate: float = 0.7,
        mutation_rate: float = 0.1,
        kmeans_rate: float = 0.5,
        max_iter: int = 100,
        n_iter_no_change: int = 15,
        tol: float = 1e-4,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.population_size = population_size
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.kmeans_rate = kmeans_rate
        self.max_iter = max_iter
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _fit(self, training: Training) -> Labels:
        if self.n_clusters is None:
            most = min(check_count("max_clusters", self.max_clusters, 2), len(training.table))
            fewest = min(2, most)
        else:
            fewest = most = training.check_n_clusters(self.n_clusters)
        space = Space(training.table.schema, "plain")
        rows = Partition.of(space, training.table)
        values = self._evolve(rows, fewest, most)
        run = run_lloyd(rows, Centres(space, "means", values), _FINAL_ITERATIONS)
        run = run.without_empty_clusters()
        self._model_, self.inertia_ = run.centres, run.cost
        if self.n_clusters is not None:
            warn_of_few_clusters(self.n_clusters_, most)
        return run.labels

    def _evolve(self, rows: Partition, fewest: int, most: int) -> Floats:
        """Give the centres of the fittest individual."""
        tiles, centroid = rows.tiles, rows.centroid
        size = check_count("population_size", self.population_size, 2)
        crossover, mutation, kmeans = (
            check_real(name, getattr(self, name), 0, 1)
            for name in ("crossover_rate", "mutation_rate", "kmeans_rate")
        )
        max_iter, tol = check_count("max_iter", self.max_iter), check_real("tol", self.tol)
        patience = check_count("n_iter_no_change", self.n_iter_no_change)
        require_memory(
            (2 * size + 16) * most * centroid.nbytes,
            f"{size:,} sets of {most:,} centres of {len(centroid):,} levels and numbers",
            "Lower population_size, or ignore the columns with the most levels.",
        )
        rng = check_seed(self.random_state)
        population = Population(tiles, centroid, size, fewest, most)
        population.n_centres[:] = np.linspace(fewest, most, size).round()
        with progress(self.verbose, type(self).__name__, max_iter + 1) as advance:
            for values, k in zip(population.values, population.n_centres, strict=True):
                native.start(tiles, "means", values[:k], centroid, "k-means++", draw_seed(rng))
            history = []
            while True:
                population.score()
                history.append(best := population.fitness.max())
                advance()
                gain = best - history[-1 - patience] if len(history) > patience else np.inf
                if gain <= tol * abs(best) or len(history) > max_iter:
                    break
                population = population.breed(crossover, mutation, kmeans, draw_seed(rng))
        self.fitness_history_, self.n_iter_ = np.array(history), len(history) - 1
        fittest = int(population.fitness.argmax())
        return population.values[fittest, : population.n_centres[fittest]]
