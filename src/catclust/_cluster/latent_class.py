"""Latent class analysis (Lazarsfeld and Henry, 1968), by EM."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_real, check_weights
from catclust._fit.base import Training, check_n_clusters, warn_of_few_clusters
from catclust._fit.centres import CentreClusterer
from catclust._fit.iteration import NO_LABELS, Run, iterate, run_lloyd
from catclust._fit.restarts import SOFT_EFFORT, Restarts
from catclust._fit.rows import Partition, Rows
from catclust._model.block_classes import chances_of_ties
from catclust._model.centres import Centres
from catclust._model.mixture import Mixture, Prior, measured_positions, tally_ties
from catclust._model.summaries import Summaries
from catclust._table.blocks import ALL_BLOCKS, Sparse
from catclust._table.errors import NothingObservedError
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.sparse_rows import SparseRows
from catclust._table.table import match_table
from catclust._table.ties import Ties
from catclust._typing import Array, Floats, Labels, Seed, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_LLOYD_PASSES = 5  # they cost far less than the iterations of EM that they save


@dataclass(frozen=True)
class _Run(Run):
    mixture: Mixture
    converged: bool
    uses_every_class: bool


class LatentClass(CentreClusterer):
    """Fit a mixture in which the columns are independent within each class, by EM.

    Categories have a probability per level, and numbers and ordinal positions are Gaussian. Each
    item of a set is there or not, with a probability of its own. A missing cell drops out of the
    likelihood, and a column of weight w counts w times.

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
        As in `KMeans`. A start gets a few passes of k-means, and given centres do not;
        EM then begins from the clusters around them. A fitted `LatentClass` is resumed as it is.
    n_init : int or "auto"
        The number of runs, of which the likeliest is kept. ``"auto"`` is 4 to 15: the smaller the
        job, the more. A start without randomness runs once.
    tol : float
        A run also ends once the mean log-likelihood of a row changes by less than this.
    max_iter, random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's likeliest class. Every class is the likeliest of some row.
    weights_ : ndarray of shape (n_clusters,)
        The classes' prior probabilities.
    level_frequencies_ : dict
        ``[column][level]`` is that level's probability in each class.
    means_, variances_ : dict
        ``[column]`` has one value per class. Times are in seconds, and ordinals in positions.
    log_likelihood_ : float
        The weighted sum over the fitted rows.
    n_parameters_ : int
    converged_ : bool
        Whether `tol` ended the run that was kept.
    cluster_centers_, n_clusters_, n_iter_, schema_
        As in `KMeans`.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, n_numeric=2, missing=0.1, random_state=0)
    >>> models = [cc.LatentClass(k, n_init=3, random_state=0).fit(X) for k in (2, 3, 4)]
    >>> best = min(models, key=lambda model: model.bic(X))
    >>> best.n_clusters, cc.metrics.accuracy(y, best.labels_), best.predict_proba(X).shape
    (3, 1.0, (300, 3))
    """

    _blocks = ALL_BLOCKS
    _model_: Mixture
    log_likelihood_: float
    n_iter_: int
    converged_: bool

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
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema
        self.smoothing = smoothing

    def _check_settings(self) -> Restarts:
        check_real("smoothing", self.smoothing, 0, 1e100)
        return Restarts.of(self, "means")

    def _fit(self, training: Training) -> Labels:
        restarts, k = self._check_settings(), training.check_n_clusters(self.n_clusters)
        table = training.table
        rows = Partition.of(Space(table.schema, "standard"), table)
        prior = self._prior(rows, tally_ties(table))
        if isinstance(table.schema._matrix, Sparse) and isinstance(table.cells[0], SparseRows):
            prior = replace(prior, floors=chances_of_ties(table.cells[0], table.weights))
        self._learn(restarts, rows, prior, k)
        return self._model_.e_step.assign(rows.tiles)[0]

    def _fit_partitions(self, partitions: "Partitions") -> None:
        restarts = self._check_settings()
        ties = partitions.reduce(tally_ties) if measured_positions(partitions.schema) else ()
        rows = partitions.pack(Space(partitions.schema, "standard"))
        self._learn(
            restarts, rows, self._prior(rows, ties), check_n_clusters(self.n_clusters, len(rows))
        )

    def _prior(self, rows: Rows, ties: tuple[Ties, ...]) -> Prior:
        return Prior.of(rows.space, rows.weight, len(rows), ties, float(self.smoothing))

    def _learn(self, restarts: Restarts, rows: Rows, prior: Prior, k: int) -> None:
        def resume(run: _Run) -> _Run:
            if (n_found := len(run.centres)) < k:  # the sample had too few distinct rows
                return self._refine(prior, rows, run.centres.take(np.arange(k) % n_found), None)
            return self._run_em_with_every_class(rows, run.mixture, lambda: run.mixture)

        best = restarts.search_rows(rows, k, partial(self._refine, prior), resume, SOFT_EFFORT)
        warn_of_few_clusters(len(best.centres), k)
        self._model_, self.log_likelihood_ = best.mixture, -best.cost
        self.n_iter_, self.converged_ = best.n_iter, best.converged

    def _refine(self, prior: Prior, rows: Rows, start: Centres, method: str | None) -> _Run:
        def after_lloyd(centres: Centres, n_passes: int) -> Centres:
            return run_lloyd(rows, centres, n_passes).without_empty_clusters().centres

        if isinstance(self.init, LatentClass):
            mixture = self.init._model_.moved_to(prior)
        else:
            centres = after_lloyd(start, 0 if method in {None, "swap"} else _LLOYD_PASSES)
            mixture = prior.start_from(rows.reduce(_summarise_nearest, centres))
        modes = Centres(rows.space, "modes", start.values)
        return self._run_em_with_every_class(
            rows, mixture, lambda: prior.start_nearest_to(after_lloyd(modes, 0))
        )

    def _run_em_with_every_class(
        self, rows: Rows, start: Mixture, safe_start: Callable[[], Mixture]
    ) -> _Run:
        """EM can leave a class that is the likeliest of no row.

        If it does, begin again where there is none, and stop before there would be.
        """
        run = self._run_em(rows, start)
        return run if run.uses_every_class else self._run_em(rows, safe_start(), keeps_all=True)

    def _run_em(self, rows: Rows, start: Mixture, *, keeps_all: bool = False) -> _Run:
        def update(state: tuple[Mixture, float]) -> tuple[tuple[Mixture, float], bool] | None:
            summaries, log_likelihood = rows.reduce(_e_step, state[0])
            estimate = start.prior.estimate(summaries)
            if keeps_all and not rows.reduce(_assign, estimate)[0].all():
                return None
            change = abs(log_likelihood - state[1])
            return (estimate, log_likelihood), change < self.tol * float(summaries.weights.sum())

        (mixture, _), n_iter, converged = iterate(update, (start, -math.inf), self.max_iter)
        sizes, cost = rows.reduce(_assign, mixture)
        return _Run(mixture.centres, NO_LABELS, cost, n_iter, mixture, converged, bool(sizes.all()))

    @property
    def weights_(self) -> Floats:
        """The classes' prior probabilities."""
        return self._model_.weights.copy()

    @property
    def means_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its mean in each class."""
        if isinstance(self.schema_._matrix, Sparse):
            return dict(enumerate(self.cluster_centers_.T))
        centres = self._model_.centres
        return {c.name: means for c, means in centres.space.unscale(centres.means).items()}

    @property
    def variances_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its variance in each class."""
        if isinstance(matrix := self.schema_._matrix, Sparse):
            return dict(enumerate((self._model_.variances * matrix.variances).T))
        parts = self._model_.centres.space.by_number(self._model_.variances)
        return {c.name: np.mean(variances, axis=0) * c.spread**2 for c, variances in parts.items()}

    @property
    def n_parameters_(self) -> int:
        """The number of free parameters."""
        return self._model_.n_parameters

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each row's posterior of each class. Gaps and unseen levels favour no class."""
        return self._score_rows(self._model_.predict_proba, X, self.n_clusters_)

    def score_samples(self, X: TableLike) -> Floats:
        """Give each row's log-likelihood. After n rows, an unseen level has the chance 1/(n+1)."""
        return -self._score_rows(self._model_.row_costs, X)

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give the mean log-likelihood of the rows, with the arguments of `bic`; `y` is ignored."""
        cost, n = self._cost_and_weight(X, sample_weight)
        return -cost / n

    def bic(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the Bayesian information criterion on these rows; lower is better.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        sample_weight : array-like of shape (n_rows,), optional
            Counts of copies: their sum is taken as the number of rows. Empty rows do not count.
        """
        cost, n = self._cost_and_weight(X, sample_weight)
        return self.n_parameters_ * math.log(n) + 2 * cost

    def aic(self, X: TableLike, sample_weight: ArrayLike | None = None) -> float:
        """Give Akaike's information criterion on these rows, with the arguments of `bic`."""
        return 2 * self.n_parameters_ + 2 * self._cost_and_weight(X, sample_weight)[0]

    def _cost_and_weight(
        self, X: TableLike, sample_weight: ArrayLike | None
    ) -> tuple[float, float]:
        """Sum over the rows that have an observed cell: the others are no evidence."""
        table = match_table(X, self.schema_, type(self).__name__)
        given, observed = check_weights(sample_weight, len(table)), ~table.empty_rows()
        weights = observed * (1.0 if given is None else given)
        if not weights.any():
            raise NothingObservedError
        return self._total_cost(table, weights), float(weights.sum())


def _summarise_nearest(part: Partition, centres: Centres) -> Summaries:
    return Summaries.of(part.space, part.tiles, centres.assigner.assign(part.tiles), len(centres))


def _e_step(part: Partition, mixture: Mixture) -> tuple[Summaries, float]:
    """Summarise the rows by their posteriors, and give the log-likelihood."""
    values, cost = mixture.e_step.summarise(part.tiles)
    return Summaries(part.space, values), -cost


def _assign(part: Partition, mixture: Mixture) -> tuple[Array, float]:
    """Count the rows of which each class is the likeliest, and give minus the log-likelihood."""
    labels, cost = mixture.e_step.assign(part.tiles)
    return np.bincount(labels, minlength=mixture.n_clusters), cost
