"""Consensus clustering."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from catclust._checks import check_count, check_seed, draw_seed
from catclust._cluster.kmeans import KMeans
from catclust._fit.base import Clusterer, Training
from catclust._fit.members import copy_member, fit_member
from catclust._machine import require_memory
from catclust._model.ensemble import Ensemble, table_of_labels
from catclust._report import progress, quietly, warn
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._typing import Labels, Seed


class ConsensusClustering(Clusterer):
    """Find the clusters that many clusterings agree on, with no matrix of all pairs.

    The members' labels are the columns of a nominal table, in which noise is a missing cell, and
    one more clusterer is fitted to that. The matching distance of two of its rows is the share of
    members that part them, which is what evidence accumulation (Fred and Jain, 2005) clusters.

    Parameters
    ----------
    n_clusters : int
    estimators : clusterer or list of clusterers, optional
        Any of this package's. Each has the same vote, and is cloned. By default, `KMeans` from one
        start, with 1, 1.5 and 2 times `n_clusters`.
    n_runs : int
        How many seeds to fit each estimator with. One that has no `random_state` is fitted once.
    combiner : clusterer, optional
        What clusters the labels; its `n_clusters` is replaced. The default is `KMeans`, which
        takes linear time, and seeks the clusters whose rows the members part least often.
    random_state : int, NumPy generator or None
        It replaces the members' and the combiner's.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        The kinds and weights of the columns, for each member that has none of its own.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        -1 for a row that every member takes for noise.
    estimators_ : list
        The fitted members.
    combiner_ : clusterer
    n_clusters_ : int
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, n_numeric=2, random_state=0)
    >>> members = [cc.KModes(5, n_init=1), cc.LatentClass(4, n_init=1)]
    >>> model = cc.ConsensusClustering(3, estimators=members, random_state=0).fit(X)
    >>> len(model.estimators_), cc.metrics.accuracy(y, model.labels_)
    (20, 1.0)
    """

    _blocks = ALL_BLOCKS

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        estimators: Any = None,
        n_runs: int = 10,
        combiner: Any = None,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.estimators = estimators
        self.n_runs = n_runs
        self.combiner = combiner
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _fit(self, training: Training) -> Labels:
        k, table = training.check_n_clusters(self.n_clusters), training.table
        rng = check_seed(self.random_state)
        members, votes = self._members(k, len(table), rng)
        combiner = copy_member(
            "combiner",
            KMeans() if self.combiner is None else self.combiner,
            random_state=draw_seed(rng),
            n_clusters=min(k, len(table)),
            schema=Schema(nominal="all", weights=votes),
        )
        require_memory(
            16 * len(table) * len(members),
            f"The labels of {len(members):,} members for {len(table):,} rows",
            "Lower n_runs.",
        )
        with progress(self.verbose, type(self).__name__, len(members) + 1) as advance:
            for member in members:
                fit_member(member, table)
                advance()
            labels = table_of_labels([member.labels_ for member in members])
            if np.ma.count(labels) == 0:
                raise ValueError("Every member of the ensemble takes every row for noise.")
            with quietly():
                combiner.fit(labels, sample_weight=table.weights)
        self.estimators_, self.combiner_ = members, combiner
        self._model_ = Ensemble(table.schema, tuple(m._model_ for m in members), combiner._model_)
        if self.n_clusters_ < k and "n_clusters" in combiner.get_params():
            warn(
                f"The members tell too few distinct rows apart for n_clusters={k}, so X gets "
                f"{self.n_clusters_}.",
                ConvergenceWarning,
            )
        return np.array(combiner.labels_)

    def _members(
        self, k: int, n_rows: int, rng: np.random.Generator
    ) -> tuple[list[Clusterer], list[float]]:
        """Give the unfitted members, and the weight of each one's labels."""
        n_runs, estimators = check_count("n_runs", self.n_runs), self.estimators
        if estimators is None:
            estimators = [KMeans(min(j, n_rows), n_init=1) for j in (k, (3 * k + 1) // 2, 2 * k)]
        elif not isinstance(estimators, list | tuple):
            estimators = [estimators]
        if not estimators:
            raise ValueError("estimators must hold at least one clusterer.")
        members, votes = [], []
        for estimator in estimators:
            n_seeds = n_runs if hasattr(estimator, "random_state") else 1
            members += [
                copy_member("estimators", estimator, random_state=draw_seed(rng))
                for _ in range(n_seeds)
            ]
            votes += [n_runs / n_seeds] * n_seeds
        return members, votes
