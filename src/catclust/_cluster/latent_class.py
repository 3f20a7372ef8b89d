"""Latent class analysis (Lazarsfeld and Henry, 1968), by EM."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import (
    check_choice,
    check_count,
    check_flag,
    check_real,
    check_seed,
    check_weights,
)
from catclust._fit.base import Training, check_n_clusters, warn_of_few_clusters
from catclust._fit.centres import CentreClusterer
from catclust._fit.em import EM, MixtureRun
from catclust._fit.fit_statistics import FitStatistics, fit_statistics
from catclust._fit.restarts import Restarts
from catclust._fit.rows import Partition, Rows
from catclust._model.block_classes import chances_of_ties
from catclust._model.centres import Centres
from catclust._model.mixture import Mixture, log_stretches, transformed_numbers
from catclust._model.prior import Distribution, Prior, measured_positions, space_for, tally_numbers
from catclust._numeric import ratio, total_cost
from catclust._table.blocks import ALL_BLOCKS, Sparse
from catclust._table.errors import NothingObservedError
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.sparse_rows import SparseRows
from catclust._table.table import Table, match_table
from catclust._typing import Floats, Labels, Seed, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_COVARIANCES = ("auto", "diag", "tied", "correlation", "full")
_BATCH = 2**17  # rows whose posteriors are held at once


class LatentClass(CentreClusterer):
    """Fit a mixture of classes to columns of any kind, by EM.

    Categories have a probability per level, and the items of a set one each. Numbers and ordinal
    positions are Gaussian, after any transform that they need, and may be correlated within a
    class. A missing cell drops out of the likelihood, and a column of weight w counts w times.

    No class's variance falls below the column's own times the chance that two of its cells are
    equal. That is our choice. It hardly touches a continuous column, but keeps a class from
    shrinking onto one value of a column that has few.

    Parameters
    ----------
    n_clusters : int
    distributions : {"auto", "gaussian"}
        ``"auto"`` gives a block of zeros a probability of its own, and takes logarithms of counts
        and other numbers with a long tail. Results are still in the columns' own units.
    covariance : {"auto", "diag", "tied", "correlation", "full"}
        Within a class the numbers are independent; or all classes share one covariance matrix; or
        they share the correlations but not the variances; or each has its own matrix. ``"auto"``
        chooses between ``"diag"`` and ``"correlation"`` by BIC, for up to 100 numbers.
    select_columns : bool
        Whether to give no say to the columns that BIC finds to be alike in every class.
    smoothing : float
        How many average rows each class is given besides its own, so that no level is impossible
        in it. 0 gives the maximum of the likelihood, as in R's poLCA, and shrinks no correlation.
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
    covariance_ : str
        The structure in use.
    correlations_ : dict
        ``[a, b]`` is the correlation of two numbers in each class, after their transforms.
    distributions_ : dict
        The columns that are not plainly Gaussian: "log", "hurdle" or "hurdle, log".
    selected_columns_ : list
        The columns that have a say.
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
        distributions: Literal["auto", "gaussian"] = "auto",
        covariance: Literal["auto", "diag", "tied", "correlation", "full"] = "auto",
        select_columns: bool = False,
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
        self.distributions = distributions
        self.covariance = covariance
        self.select_columns = select_columns
        self.smoothing = smoothing

    def _check_settings(self) -> Restarts:
        check_choice("distributions", self.distributions, ("auto", "gaussian"))
        check_choice("covariance", self.covariance, _COVARIANCES)
        check_flag("select_columns", self.select_columns)
        check_real("smoothing", self.smoothing, 0, 1e100)
        return Restarts.of(self, "means")

    def _fit(self, training: Training) -> Labels:
        self._check_settings()
        k, table = training.check_n_clusters(self.n_clusters), training.table
        rows, prior = self._pack(table)
        self._keep(self._search(rows, prior, k), lambda step: step(table))
        return self._model_.e_step.assign(rows.tiles)[0]

    def _fit_partitions(self, partitions: "Partitions") -> None:
        self._check_settings()
        found = partitions.reduce(tally_numbers) if measured_positions(partitions.schema) else ()
        rows = partitions.pack(self._space(partitions.schema, found))
        prior = self._prior(rows, found)
        k = check_n_clusters(self.n_clusters, len(rows))
        self._keep(self._search(rows, prior, k), partitions.reduce)

    def _space(self, schema: Schema, found: tuple[Distribution, ...]) -> Space:
        return space_for(schema, found, transforms=self.distributions.lower() == "auto")

    def _prior(self, rows: Rows, found: tuple[Distribution, ...]) -> Prior:
        is_auto, smoothing = self.distributions.lower() == "auto", float(self.smoothing)
        return Prior.of(rows.space, rows.weight, len(rows), found, smoothing, has_ratings=is_auto)

    def _pack(self, table: Table) -> tuple[Partition, Prior]:
        """Do all that depends on the table but not on the number of classes."""
        found = tally_numbers(table)
        rows = Partition.of(self._space(table.schema, found), table)
        prior = self._prior(rows, found)
        if isinstance(table.schema._matrix, Sparse) and isinstance(table.cells[0], SparseRows):
            prior = replace(prior, floors=chances_of_ties(table.cells[0], table.weights))
        return rows, prior

    def _em(self, prior: Prior) -> EM:
        covariance = cast("Any", self.covariance.lower())
        return EM(prior, self._check_settings(), covariance, bool(self.select_columns))

    def _search(self, rows: Rows, prior: Prior, k: int) -> MixtureRun:
        if not isinstance(self.init, LatentClass):
            run = self._em(prior).search(rows, k)
        elif (n_given := self.init.n_clusters_) == k:
            run = self._em(prior).go_on(rows, self.init._model_)
        else:
            raise ValueError(f"init has {n_given} centres, but n_clusters is {k}.")
        warn_of_few_clusters(len(run.centres), k)
        return run

    def _keep(self, run: MixtureRun, reduce: Callable[[Callable[[Table], Any]], Any]) -> None:
        """Set the attributes. Telling transformed numbers in their own units takes a pass."""
        self._model_, self.log_likelihood_ = run.mixture, run.log_likelihood
        self.n_iter_, self.converged_ = run.n_iter, run.converged
        if run.mixture.prior.space.transforms:
            (weights, sums, squares), stretch = reduce(partial(_raw_moments, run.mixture))
            means = ratio(sums, weights)
            variances = np.maximum(ratio(squares, weights) - means**2, 0)
            self._model_ = replace(run.mixture, moments=np.stack([means, variances], axis=2))
            self.log_likelihood_ -= stretch

    @property
    def _cluster_centres(self) -> Centres:
        return self._model_.untransformed[0]

    @property
    def weights_(self) -> Floats:
        """The classes' prior probabilities."""
        return self._model_.weights.copy()

    @property
    def means_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its mean in each class."""
        if isinstance(self.schema_._matrix, Sparse):
            return dict(enumerate(self.cluster_centers_.T))
        centres = self._cluster_centres
        return {c.name: means for c, means in centres.space.unscale(centres.means).items()}

    @property
    def variances_(self) -> dict[Hashable, Floats]:
        """For each numeric or ordinal column, its variance in each class."""
        if isinstance(matrix := self.schema_._matrix, Sparse):
            return dict(enumerate((self._model_.variances * matrix.variances).T))
        parts = self._cluster_centres.space.by_number(self._model_.untransformed[1])
        return {c.name: np.mean(variances, axis=0) * c.spread**2 for c, variances in parts.items()}

    @property
    def covariance_(self) -> str:
        """The structure of the covariances."""
        return joint.structure if (joint := self._model_.covariances) else "diag"

    @property
    def correlations_(self) -> dict[tuple[Hashable, Hashable], Floats]:
        """For each two correlated columns, in either order, their correlation in each class."""
        if (joint := self._model_.covariances) is None:
            return {}
        names = [joint.space.numeric[j].name for j in joint.numbers]
        stds = np.sqrt(np.einsum("kii->ik", joint.matrices))
        return {
            (names[i], names[j]): joint.matrices[:, i, j] / (stds[i] * stds[j])
            for i, j in np.ndindex(len(names), len(names))
            if names[i] != names[j]
        }

    @property
    def distributions_(self) -> dict[Hashable, str]:
        """How each transformed column is modelled."""
        return {
            self.schema_.names[t.position]: ", ".join(
                name for name, is_used in (("hurdle", t.hurdle), ("log", t.scale)) if is_used
            )
            for t in self._model_.prior.space.transforms
        }

    @property
    def selected_columns_(self) -> list[Hashable]:
        """The columns that differ between the classes."""
        used = np.setdiff1d(np.flatnonzero(self._model_.prior.n_free), self._model_.unselected)
        return [self.schema_.names[j] for j in used]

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

    def fit_statistics(
        self,
        X: TableLike,
        sample_weight: ArrayLike | None = None,
        *,
        n_starts: int = 20,
        n_bootstrap: int = 0,
        residuals: bool = True,
        random_state: Seed = None,
    ) -> FitStatistics:
        """Give the figures by which latent classes are reported. The model is not changed.

        Parameters
        ----------
        X, sample_weight
            The rows that were fitted, as in `bic`.
        n_starts : int
            Fresh starts, on up to 10,000 of the rows, to see how often this optimum is found again.
        n_bootstrap : int
            Simulated tables, to test this many classes against one fewer. 99 is usual.
        residuals : bool
            Whether to give bivariate residuals, whose cost grows with the square of the columns.
        random_state : int, NumPy generator or None

        Returns
        -------
        FitStatistics
        """
        counts = check_count("n_starts", n_starts, 0), check_count("n_bootstrap", n_bootstrap, 0)
        table, weights = self._weighted_rows(X, sample_weight)
        rows = np.flatnonzero(weights)
        table = replace(table, weights=weights).take(rows)
        em = replace(self._em(self._model_.prior), covariance=cast("Any", self.covariance_))
        return fit_statistics(
            em,
            self._model_,
            table,
            *counts,
            check_seed(random_state),
            check_flag("residuals", residuals),
        )

    def _weighted_rows(self, X: TableLike, sample_weight: ArrayLike | None) -> tuple[Table, Floats]:
        """Give no weight to rows without an observed cell: they are no evidence."""
        table = match_table(X, self.schema_, type(self).__name__)
        given, observed = check_weights(sample_weight, len(table)), ~table.empty_rows()
        weights = np.where(observed, 1.0 if given is None else given, 0.0)
        if not weights.any():
            raise NothingObservedError
        return table, weights

    def _cost_and_weight(
        self, X: TableLike, sample_weight: ArrayLike | None
    ) -> tuple[float, float]:
        table, weights = self._weighted_rows(X, sample_weight)
        return self._total_cost(table, weights), float(weights.sum())


def _raw_moments(mixture: Mixture, table: Table) -> tuple[Floats, float]:
    """Sum the powers 0 to 2 of the transformed columns' standardised cells, and their stretch."""
    space = mixture.prior.space
    columns = [space.schema.columns[t.position] for t in space.transforms]
    totals = np.zeros((3, mixture.n_clusters, len(columns)))
    for first in range(0, len(table), _BATCH):
        rows = np.arange(first, min(first + _BATCH, len(table)))
        part = table if len(table) <= _BATCH else table.take(rows)
        shares = mixture.e_step.responsibilities(space.pack(replace(part, schema=space.schema))).T
        shares = shares if part.weights is None else shares * part.weights
        cells = np.column_stack(transformed_numbers(part, space)).astype(np.float64)
        cells = (cells - [c.mean for c in columns]) / [c.std for c in columns]
        for power, values in enumerate([~np.isnan(cells), cells, cells**2]):
            totals[power] += np.einsum("kn,nj->kj", shares, np.nan_to_num(values * 1.0))
    return totals, total_cost(log_stretches(table, space), table.weights)
