"""Latent class analysis."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_real
from catclust._cluster.soft_base import SOFT_EFFORT, SoftClusterer
from catclust._fit.base import (
    PartitionedClusterer,
    Training,
    check_n_clusters,
    warn_of_few_clusters,
)
from catclust._fit.iteration import settle
from catclust._fit.restarts import NO_LABELS, Run
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres
from catclust._model.mixture import Classes, Prior, measured_positions, tally_ties
from catclust._model.summaries import Summaries
from catclust._native.mixture import EStep
from catclust._report import substeps
from catclust._table.schema import Schema
from catclust._table.ties import Ties
from catclust._typing import Array, Floats, Labels, Seed, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_LLOYD_PASSES = 5  # they cost far less than the iterations of EM that they save


@dataclass(frozen=True)
class _Run(Run):
    classes: Classes
    converged: bool
    uses_every_class: bool


class LatentClass(SoftClusterer, PartitionedClusterer):
    """Fit a mixture in which the columns are independent within each class, by EM.

    Categories have a probability per level, and numbers and ordinal positions are Gaussian. A
    missing cell drops out of the likelihood, and a column of weight w counts w times.

    No class's variance falls below the column's own times the chance that two of its cells are
    equal. That is our choice. It hardly touches a continuous column, but keeps a class from
    shrinking onto one value of a column that is mostly zero or has few values.

    Parameters
    ----------
    n_clusters : int
    smoothing : float
        How many average rows each class is given besides its own, so that no level is impossible
        in it. 0 gives the maximum of the likelihood, as in R's poLCA.
    init : str, table or fitted estimator
        As in `KMeans`. A start is settled by a few passes of k-means, and given centres are not;
        EM then begins from the clusters around them. A fitted `LatentClass` is resumed as it is.
    n_init : int or "auto"
        The number of runs, of which the likeliest is kept. ``"auto"`` is 4 to 15: the smaller the
        job, the more. A start without randomness runs once.
    max_iter : int
        The most iterations of one run.
    tol : float
        A run also ends once the mean log-likelihood of a row changes by less than this.
    random_state : int, NumPy generator or None
        A seed gives the same bits at any thread count.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        The kinds and weights of the columns.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's likeliest class. Every class is the likeliest of some row.
    weights_ : ndarray of shape (n_clusters,)
        The classes' prior probabilities.
    cluster_centers_ : table
        Modes and means, in the input's columns, values and kind of container.
    level_frequencies_ : dict
        ``[column][level]`` is that level's probability in each class.
    means_, variances_ : dict
        ``[column]`` has one value per class. Times are in seconds, and ordinals in positions.
    log_likelihood_ : float
        The weighted sum over the fitted rows.
    n_parameters_ : int
    n_clusters_ : int
        Below `n_clusters` only if the table has too few distinct rows.
    n_iter_ : int
    converged_ : bool
        Whether `tol` ended the run that was kept.
    schema_ : Schema
        What was made of each column.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, n_numeric=2, missing=0.1, random_state=0)
    >>> models = [cc.LatentClass(k, n_init=3, random_state=0).fit(X) for k in (2, 3, 4)]
    >>> best = min(models, key=lambda model: model.bic(X))
    >>> best.n_clusters, cc.metrics.accuracy(y, best.labels_), best.predict_proba(X).shape
    (3, 1.0, (300, 3))
    """

    _kind = "means"
    _numbers = "standard"
    _classes_: Classes

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        smoothing: float = 1.0,
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            verbose=verbose,
            schema=schema,
        )
        self.smoothing = smoothing

    def _check_settings(self) -> None:
        super()._check_settings()
        check_real("smoothing", self.smoothing, 0, 1e100)

    def _fit(self, training: Training) -> Labels:
        self._check_settings()
        k = training.check_n_clusters(self.n_clusters)
        rows = Partition.of(self._space(training.table.schema), training.table)
        self._learn(rows, tally_ties(training.table), k)
        return self._e_step.assign(rows.tiles)[0]

    def _fit_partitions(self, partitions: "Partitions") -> None:
        self._check_settings()
        ties = partitions.reduce(tally_ties) if measured_positions(partitions.schema) else ()
        rows = partitions.pack(self._space(partitions.schema))
        self._learn(rows, ties, check_n_clusters(self.n_clusters, len(rows)))

    def _learn(self, rows: Rows, ties: tuple[Ties, ...], k: int) -> None:
        prior = Prior.of(rows, ties, float(self.smoothing))

        def resume(run: _Run) -> _Run:
            if len(run.values) < k:  # the sample had too few distinct rows
                return self._refine(prior, rows, run.values[np.arange(k) % len(run.values)], None)
            return self._climb_with_every_class(rows, run.classes, lambda: run.classes)

        best = self._search_rows(rows, k, partial(self._refine, prior), resume, SOFT_EFFORT)
        warn_of_few_clusters(len(best.values), k)
        self._classes_, self._centres_ = best.classes, Centres(rows.space, self._kind, best.values)
        self.log_likelihood_ = -best.cost
        self.n_iter_, self.converged_ = best.n_iter, best.converged

    def _refine(self, prior: Prior, rows: Rows, values: Floats, start: str | None) -> _Run:
        if isinstance(self.init, LatentClass):
            classes = self.init._classes_.moved_to(prior)
        else:
            n_passes = 0 if start in {None, "swap"} else _LLOYD_PASSES
            centres = settle(rows, Centres(rows.space, self._kind, values), n_passes).centres
            classes = prior.start_from(rows.reduce(_summarise_nearest, centres))
        modes = Centres(rows.space, "modes", values)
        return self._climb_with_every_class(
            rows, classes, lambda: prior.start_nearest_to(settle(rows, modes, 0).centres)
        )

    def _climb_with_every_class(
        self, rows: Rows, classes: Classes, safe_start: Callable[[], Classes]
    ) -> _Run:
        """EM can leave a class that is the likeliest of no row.

        If it does, begin again where there is none, and stop before there would be.
        """
        run = self._climb(rows, classes)
        if run.uses_every_class:
            return run
        return self._climb(rows, safe_start(), lambda found: rows.reduce(_assign, found)[0].all())

    def _climb(
        self, rows: Rows, classes: Classes, allows: Callable[[Classes], Any] = lambda _: True
    ) -> _Run:
        n_iter, converged, last = 0, False, -math.inf
        with substeps(self.max_iter) as advance:
            while n_iter < self.max_iter and not converged:
                summaries, log_likelihood = rows.reduce(_expect, classes)
                estimate = classes.prior.estimate(summaries)
                if not allows(estimate):
                    break
                converged = abs(log_likelihood - last) < self.tol * float(summaries.weights.sum())
                classes, last, n_iter = estimate, log_likelihood, n_iter + 1
                advance()
        sizes, cost = rows.reduce(_assign, classes)
        return _Run(classes.values, NO_LABELS, cost, n_iter, classes, converged, bool(sizes.all()))

    @property
    def _e_step(self) -> EStep:
        return self._classes_.e_step

    @property
    def weights_(self) -> Floats:
        """The classes' prior probabilities."""
        return self._classes_.weights.copy()

    @property
    def means_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its mean in each class."""
        space = self._centres_.space
        return {
            column.name: means * space.scale(column)[1] + space.scale(column)[0]
            for column, means in zip(space.numeric, self._centres_.means.T, strict=True)
        }

    @property
    def variances_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its variance in each class."""
        pairs = zip(self._centres_.space.numeric, self._classes_.variances.T, strict=True)
        return {column.name: variances * column.std**2 for column, variances in pairs}

    @property
    def n_parameters_(self) -> int:
        """The number of free parameters."""
        return self._classes_.n_parameters

    def predict(self, X: TableLike) -> Labels:
        """Give each row's likeliest class.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Columns are matched by name in any order. An unseen level favours no class.

        Returns
        -------
        ndarray of shape (n_rows,)
            The lowest label on a tie, and -1 for a row with no observed cell.
        """
        return self._e_step.assign(self._pack(X))[0]

    def transform(self, X: TableLike) -> Floats:
        """Give the posterior probabilities, as `predict_proba` does."""
        return self.predict_proba(X)

    def score_samples(self, X: TableLike) -> Floats:
        """Give each row's log-likelihood.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            An unseen level has the probability 1 / (n + 1), after a fit on n rows.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return -self._e_step.row_costs(self._pack(X))

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give the mean log-likelihood of the rows.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
        """
        cost, n = self._total_cost(X, sample_weight)
        return -cost / n

    def bic(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the Bayesian information criterion on these rows; lower is better.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        sample_weight : array-like of shape (n_rows,), optional
            Counts of copies: their sum is taken as the number of rows.
        """
        cost, n = self._total_cost(X, sample_weight)
        return self.n_parameters_ * math.log(n) + 2 * cost

    def aic(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Give Akaike's information criterion on these rows; lower is better.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        sample_weight : array-like of shape (n_rows,), optional
        """
        return 2 * self.n_parameters_ + 2 * self._total_cost(X, sample_weight)[0]


def _summarise_nearest(part: Partition, centres: Centres) -> Summaries:
    return Summaries.of(part.space, part.tiles, centres.assigner.assign(part.tiles), len(centres))


def _expect(part: Partition, classes: Classes) -> tuple[Summaries, float]:
    return classes.step(part.tiles)


def _assign(part: Partition, classes: Classes) -> tuple[Array, float]:
    """Count the rows of which each class is the likeliest, and give minus the log-likelihood."""
    labels, cost = classes.e_step.assign(part.tiles)
    return np.bincount(labels, minlength=len(classes.weights)), cost
