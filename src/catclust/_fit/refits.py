"""Checks of latent classes that fit them again: from fresh starts, and on simulated tables."""

from dataclasses import replace

import numpy as np

from catclust._fit.em import EM, MixtureRun
from catclust._fit.rows import Partition
from catclust._model.mixture import Mixture
from catclust._model.simulation import PlainRows, require_room_to_simulate, simulate
from catclust._sampling import sample_rows
from catclust._table.table import Table
from catclust._typing import Floats

_MOST_RESTARTED_ROWS = 10_000
_TOL, _MAX_ITER = 1e-7, 1000  # so that runs toward one optimum end together
_SAME, _NEAR = 1e-4, 1e-2  # in the mean log-likelihood of a row
_TEST_TOL, _TEST_STARTS = 1e-6, 5


def _search(em: EM, rows: Partition, k: int, n_init: int, rng: np.random.Generator) -> MixtureRun:
    seed = int(rng.integers(2**31))
    restarts = replace(em.restarts, init="k-means++", n_init=n_init, random_state=seed)
    return replace(em, restarts=restarts).search(rows, min(k, len(rows)))


def _converging(em: EM, tol: float) -> EM:
    return replace(em, restarts=replace(em.restarts, tol=tol, max_iter=_MAX_ITER, verbose=0))


def replications(
    em: EM, mixture: Mixture, table: Table, n_starts: int, rng: np.random.Generator
) -> tuple[int, int]:
    """Count the independent starts that end at this mixture's optimum, and at a better one."""
    if not n_starts:
        return 0, 0
    near = _NEAR
    if len(table) > _MOST_RESTARTED_ROWS:
        near += mixture.n_parameters / _MOST_RESTARTED_ROWS  # a sample has its own optimum
        table = table.take(sample_rows(len(table), _MOST_RESTARTED_ROWS, rng))
    em, rows = _converging(em, _TOL), Partition.of(mixture.prior.space, table)
    costs = [_search(em, rows, mixture.n_clusters, 1, rng).cost for _ in range(n_starts)]
    optimum = em.resume(rows, mixture)
    climb = (optimum.log_likelihood + mixture.e_step.assign(rows.tiles)[1]) / rows.weight
    # A fit that stopped far from any optimum is judged where it stands.
    gains = (optimum.cost - np.array(costs)) / rows.weight + (climb if climb > near else 0)
    return int(np.sum(np.abs(gains) <= _SAME)), int(np.sum(gains > _SAME))


def likelihood_ratios(
    em: EM, mixture: Mixture, table: Table, n_samples: int, rng: np.random.Generator
) -> tuple[float, Floats]:
    """Give twice the gain of k classes over k - 1: in the table, and in draws from those k - 1.

    This is the test of McLachlan (1987). A draw has as many rows as the table has weight.
    """
    k, space, n_rows = mixture.n_clusters, mixture.prior.space, round(table.total_weight)
    if k < 2:
        raise ValueError("The bootstrap tests k classes against k - 1, so it needs at least 2.")
    if n_rows < k:
        raise ValueError(
            f"The weights add up to {table.total_weight:g}, too few rows to draw {k} classes. "
            "They count as copies of rows."
        )
    require_room_to_simulate(space, n_rows)
    em, rows = _converging(em, _TEST_TOL), Partition.of(space, table)
    null = _search(em, rows, k - 1, _TEST_STARTS if k == 2 else 4 * _TEST_STARTS, rng)
    found = 2 * (em.resume(rows, mixture).log_likelihood - null.log_likelihood)

    prior, like = em.prior, PlainRows.of(space, table)
    unweighted = replace(prior, pseudo_weight=prior.pseudo_weight / prior.row_weight, row_weight=1)
    em, ratios = replace(em, prior=unweighted), np.empty(n_samples)
    ends = np.cumsum(np.ones(len(table)) if table.weights is None else table.weights)
    copies = np.searchsorted(ends, (np.arange(n_rows) + 0.5) * ends[-1] / n_rows)
    for b in range(n_samples):
        drawn = Partition(space, simulate(null.mixture, like, copies, rng), n_rows)
        fewer = em.resume(drawn, replace(null.mixture, prior=unweighted))
        more = _search(em, drawn, k, _TEST_STARTS, rng)
        ratios[b] = 2 * (more.log_likelihood - fewer.log_likelihood)
    return max(found, 0), np.maximum(ratios, 0)
