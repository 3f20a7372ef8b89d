"""The search for latent classes by EM (Dempster, Laird and Rubin, 1977).

Starts compete with independent columns, which is quick. The winner then lets its numbers correlate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from catclust._fit import m_step
from catclust._fit.iteration import NO_LABELS, Run, iterate, run_lloyd
from catclust._fit.restarts import SOFT_EFFORT, Restarts
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres
from catclust._model.covariances import Structure
from catclust._model.mixture import Mixture
from catclust._model.prior import Prior
from catclust._model.summaries import Summaries
from catclust._typing import Array, Floats

_LLOYD_PASSES = 5  # they cost far less than the iterations of EM that they save
_MOST_CORRELATED = 100  # numbers, beyond which "auto" keeps them independent
_MAHALANOBIS_STARTS = 4
_DISQUALIFIED = 1e6  # a row


@dataclass(frozen=True)
class MixtureRun(Run):
    """Its cost is minus the log-likelihood, and with column selection also BIC's penalty."""

    mixture: Mixture
    log_likelihood: float  # of the numbers as they are after any transforms
    converged: bool
    uses_every_class: bool


@dataclass(frozen=True)
class EM:
    """The checked settings of a search, as `LatentClass` documents them."""

    prior: Prior
    restarts: Restarts
    covariance: Structure | Literal["auto", "diag"]
    selects_columns: bool
    min_share: float = 0  # a run with a smaller class loses to any without one

    def search(self, rows: Rows, k: int) -> MixtureRun:
        """Find k classes, or fewer if there are too few distinct rows."""

        def resume(run: MixtureRun) -> MixtureRun:
            if (n_found := len(run.centres)) < k:  # the sample had too few distinct rows
                start = run.centres.take(np.arange(k) % n_found)
                return self._correlate(rows, self._refine(rows, start, None))
            return self.resume(rows, run.mixture)

        return self.restarts.search_rows(
            rows, k, self._refine, resume, SOFT_EFFORT, self._correlate
        )

    def resume(self, rows: Rows, mixture: Mixture) -> MixtureRun:
        """Go on from classes of this prior."""
        return self._run_with_every_class(rows, mixture, lambda: mixture)

    def go_on(self, rows: Rows, mixture: Mixture) -> MixtureRun:
        """Go on from the classes of another fit, under these settings."""
        start = mixture.moved_to(self.prior)
        joint, wanted = start.covariances, self._structure
        if joint and joint.structure == wanted and not self.selects_columns:
            return self.resume(rows, start)
        start = replace(start, covariances=None)
        run = self._run_with_every_class(rows, start, lambda: self._safe_start(rows, start.centres))
        return self._correlate(rows, run)

    @property
    def _structure(self) -> Structure | None:
        if self.covariance == "diag":
            return None
        return "correlation" if self.covariance == "auto" else self.covariance

    def penalty(self, rows: Rows, mixture: Mixture) -> float:
        """Give BIC's price for the parameters, in the units of the log-likelihood."""
        row = self.prior.row_weight
        return row * mixture.n_parameters * math.log(rows.weight / row) / 2

    def _refine(self, rows: Rows, start: Centres, method: str | None) -> MixtureRun:
        n_passes = 0 if method in {None, "swap"} else _LLOYD_PASSES
        centres = run_lloyd(rows, start, n_passes).without_empty_clusters().centres
        mixture = m_step.start_from(self.prior, rows.reduce(_summarise_nearest, centres))
        if self.selects_columns:  # no column would pay its way in so vague a start
            mixture = replace(self, selects_columns=False)._run(rows, mixture).mixture
        return self._run_with_every_class(rows, mixture, lambda: self._safe_start(rows, start))

    def _safe_start(self, rows: Rows, start: Centres) -> Mixture:
        modes = run_lloyd(rows, Centres(rows.space, "modes", start.values), 0)
        return m_step.start_nearest_to(self.prior, modes.without_empty_clusters().centres)

    def _correlate(self, rows: Rows, plain: MixtureRun) -> MixtureRun:
        """Let the numbers correlate. Under "auto", keep that only if BIC prefers it."""
        structure, is_auto = self._structure, self.covariance == "auto"
        n_numbers = len(m_step.correlated_numbers(plain.mixture))
        if structure is None or n_numbers < 2 or (is_auto and n_numbers > _MOST_CORRELATED):
            return plain
        best = self.resume(rows, m_step.with_zero_covariances(plain.mixture, structure))
        price = self.penalty(rows, best.mixture) - self.penalty(rows, plain.mixture)
        if is_auto and best.log_likelihood - plain.log_likelihood <= price:
            return plain
        if isinstance(rows, Partition) and len(best.centres) > 1 and self.restarts.has_several:
            best = min(best, self._search_shapes(rows, best.mixture), key=lambda run: run.cost)
        return best

    def _search_shapes(self, rows: Partition, like: Mixture) -> MixtureRun:
        """Start from rows by Mahalanobis distance, which the longest axis does not dominate."""
        one = self._run(rows, like.take(np.zeros(1, np.intp))).mixture
        k, numbers = like.n_clusters, m_step.correlated_numbers(like)

        def refine(start: Centres, _: str | None) -> MixtureRun:
            mixture = one.take(np.zeros(k, np.intp))
            mixture.centres.means[:, numbers] = start.means[:, numbers]
            run = self._run(rows, mixture)
            return run if run.uses_every_class else replace(run, cost=math.inf)

        restarts = replace(self.restarts, init="random", n_init=_MAHALANOBIS_STARTS, verbose=0)
        return restarts.search(rows, k, refine)

    def _run_with_every_class(
        self, rows: Rows, start: Mixture, safe_start: Callable[[], Mixture]
    ) -> MixtureRun:
        """EM can leave a class that is the likeliest of no row.

        If it does, begin again where there is none, and stop before there would be.
        """
        run = self._run(rows, start)
        return run if run.uses_every_class else self._run(rows, safe_start(), keeps_all=True)

    def _run(self, rows: Rows, start: Mixture, *, keeps_all: bool = False) -> MixtureRun:
        def update(state: tuple[Mixture, float]) -> tuple[tuple[Mixture, float], bool] | None:
            summaries, scatters, log_likelihood = rows.reduce(e_step, state[0])
            mixture = self._m_step(state[0], summaries, scatters)
            if keeps_all and not rows.reduce(_assign, mixture)[0].all():
                return None
            change = abs(log_likelihood - state[1])
            return (mixture, log_likelihood), change < self.restarts.tol * rows.weight

        (mixture, _), n_iter, converged = iterate(
            update, (start, -math.inf), self.restarts.max_iter
        )
        sizes, loss = rows.reduce(_assign, mixture)
        cost = loss + self.penalty(rows, mixture) if self.selects_columns else loss
        if sizes.min() < self.min_share * len(rows):
            cost += _DISQUALIFIED * rows.weight
        return MixtureRun(
            mixture.centres, NO_LABELS, cost, n_iter, mixture, -loss, converged, bool(sizes.all())
        )

    def _m_step(self, before: Mixture, summaries: Summaries, scatters: Floats) -> Mixture:
        mixture, unselected = m_step.estimate(self.prior, summaries), before.unselected
        if before.covariances is not None:  # the selection is settled by then
            mixture = m_step.correlate(mixture, before, scatters)
        elif self.selects_columns and mixture.n_clusters > 1:
            unselected = m_step.unselected_columns(mixture, summaries)
        return m_step.without(mixture, summaries, unselected)


def e_step(part: Partition, mixture: Mixture) -> tuple[Summaries, Floats, float]:
    """Summarise the rows by their posteriors, and give their scatters and log-likelihood."""
    width = 1 + (len(mixture.covariances.numbers) if mixture.covariances else 0)
    scatters = np.zeros((mixture.n_clusters, width, width))
    values, cost = mixture.e_step.summarise(part.tiles, scatters)
    return Summaries(part.space, values), scatters, -cost


def _summarise_nearest(part: Partition, centres: Centres) -> Summaries:
    return Summaries.of(part.space, part.tiles, centres.assigner.assign(part.tiles), len(centres))


def _assign(part: Partition, mixture: Mixture) -> tuple[Array, float]:
    """Count the rows of which each class is the likeliest, and give minus the log-likelihood."""
    labels, cost = mixture.e_step.assign(part.tiles)
    return np.bincount(labels, minlength=mixture.n_clusters), cost
