"""k-means from the clusters of a quick first pass."""

from typing import Any

import numpy as np

from catclust._checks import check_choice, check_count, check_seed, draw_seed
from catclust._cluster.leader_follower import LeaderFollower
from catclust._cluster.maps.som import SOM
from catclust._fit.base import Clusterer, Training
from catclust._fit.centres import CentreClusterer
from catclust._fit.iteration import run_lloyd
from catclust._fit.members import copy_member, fit_member
from catclust._fit.rows import Partition
from catclust._model.centres import Centres, require_memory_for_centres
from catclust._model.summaries import Summaries
from catclust._report import progress
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Labels, Seed

_STRAY = 0.1  # of the weight of the average row's cluster


class SeededKMeans(CentreClusterer):
    """Let a first pass find the number and places of the clusters, then refine them by k-means.

    k-means starts from the means of the first pass's clusters, on standardised numbers, and runs
    until no row moves.

    Parameters
    ----------
    seeder : {"som", "leader"} or clusterer
        ``"som"`` is ``SOM(n_clusters="auto")``. ``"leader"`` is ``LeaderFollower()``, less its
        strays: clusters under a tenth the size of the average row's. Any other clusterer of this
        package is cloned and fitted, and all of its clusters are kept.
    max_iter : int
        The most iterations of k-means.
    random_state : int, NumPy generator or None
        For a seeder that has none of its own.
    verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_, cluster_centers_, level_frequencies_, inertia_, schema_
        As in `KMeans`.
    seeder_ : clusterer
        The first pass.
    n_clusters_, n_iter_ : int

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(500, 4, noise=0.1, random_state=0)
    >>> cc.SeededKMeans(random_state=0).fit(X).n_clusters_
    4
    """

    _blocks = ALL_BLOCKS

    def __init__(
        self,
        seeder: Any = "som",
        *,
        max_iter: int = 300,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.seeder = seeder
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _fit(self, training: Training) -> Labels:
        max_iter = check_count("max_iter", self.max_iter)
        table, space = training.table, Space(training.table.schema, "standard")
        self.seeder_ = self._fit_seeder(table)
        n_seeds = int(self.seeder_.labels_.max()) + 1
        if not n_seeds:
            raise ValueError(f"The seeder, {self.seeder_!r}, found no cluster.")
        require_memory_for_centres(space, n_seeds, "Use a seeder that finds fewer clusters.")
        rows = Partition.of(space, table)
        seeds = Summaries.of(space, rows.tiles, self.seeder_.labels_, n_seeds)
        if isinstance(self.seeder, str) and isinstance(self.seeder_, LeaderFollower):
            sizes = seeds.weights
            seeds = seeds.take(sizes >= _STRAY * np.average(sizes, weights=sizes))
        with progress(self.verbose, type(self).__name__):
            run = run_lloyd(rows, Centres.of_summaries(seeds, "means"), max_iter)
        run = run.without_empty_clusters()
        self._model_, self.inertia_, self.n_iter_ = run.centres, run.cost, run.n_iter
        return run.labels

    def _fit_seeder(self, table: Table) -> Clusterer:
        seeder = self.seeder
        if isinstance(seeder, str):
            is_som = check_choice("seeder", seeder, ["som", "leader"]) == "som"
            seeder = SOM(n_clusters="auto") if is_som else LeaderFollower()
        seed = getattr(seeder, "random_state", None)
        seed = draw_seed(check_seed(self.random_state)) if seed is None else seed
        seeder = copy_member("seeder", seeder, random_state=seed, verbose=self.verbose)
        return fit_member(seeder, table)
