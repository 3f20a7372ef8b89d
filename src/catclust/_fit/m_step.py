"""The M step of EM for latent classes: pure functions from summaries to the next classes."""

import math
from dataclasses import replace

import numpy as np

from catclust._model.centres import Centres
from catclust._model.covariances import Covariances, Structure, estimate_covariances
from catclust._model.mixture import LEAST_PROBABILITY, Mixture, safe_log
from catclust._model.prior import Prior
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._table.blocks import Flags, Set, Sparse
from catclust._typing import Array, Floats


def estimate(prior: Prior, summaries: Summaries, extra: Floats | float = 0) -> Mixture:
    """Estimate independent columns, with `extra` pseudo-weight (classes x 1) beside the prior's."""
    space, pseudo = prior.space, prior.pseudo_weight + extra
    smoothed = summaries.values + pseudo * prior.average_row
    observed, squares, pooled = summaries.observed, summaries.squares, smoothed
    if isinstance(space.schema._matrix, Sparse):
        observed, pooled, slots = summaries.weights[:, None], summaries.values, space.slots
        (sums,), (raw,) = slots.blocks(summaries.counts), slots.block_squares(summaries.counts)
        squares = np.maximum(raw - sums**2 / np.maximum(observed, LEAST_PROBABILITY), 0)
    values = native.from_summaries(space.layout, pooled, prior.space.centroid)
    variances = _variances(prior, slice(None), squares, observed, pseudo)
    sizes = Summaries(space, smoothed).weights
    return Mixture(prior, sizes / sizes.sum(), values, variances)


def _variances(
    prior: Prior, numbers: Array | slice, squares: Floats, observed: Floats, pseudo: Floats | float
) -> Floats:
    """Pseudo-rows spread a k-th as widely as the table, as classes side by side would."""
    squares = squares + pseudo / len(squares) ** 2
    observed = np.maximum(observed + pseudo, LEAST_PROBABILITY)
    pooled = squares.sum(axis=0) / observed.sum(axis=0)
    variances = np.where(prior.is_rating[numbers], pooled, squares / observed)
    return np.maximum(variances, prior.floors[numbers])


def start_from(prior: Prior, partition: Summaries) -> Mixture:
    """Start halfway from each cluster to the whole table, so that no row is shut out of any."""
    return estimate(prior, partition, extra=partition.weights[:, None])


def start_nearest_to(prior: Prior, centres: Centres) -> Mixture:
    """Make classes whose likeliest is always the nearest of these modes and means."""
    space, values, k = prior.space, centres.values.copy(), len(centres)
    for block in space.slots.levels(values):
        if block.any():
            odds = np.exp((np.arange(block.shape[1]) == block.argmax(axis=1)[:, None]) / 2)
            block[:] = odds / (block.shape[1] - 1 + math.exp(1 / 2))
    for column, shares in zip(space.blocks, space.slots.blocks(values), strict=True):
        if isinstance(column, Set | Flags):
            shares[:] = 1 / (1 + np.exp(1 / 2 - column.modes(shares)))
    return Mixture(prior, np.full(k, 1 / k), values, np.ones((k, len(prior.floors))))


def column_gains(mixture: Mixture, summaries: Summaries) -> Floats:
    """Give the log-likelihood that each schema column gains by differing between the classes.

    It is in rows, and less BIC's price for the parameters. Sets and sparse rows are not judged.
    """
    prior, whole = mixture.prior, estimate(mixture.prior, summaries.total())
    slots, numbers = prior.owners
    levels, size = slice(len(slots)), len(prior.n_free)
    odds = safe_log(mixture.values[:, levels]) - safe_log(whole.values[:, levels])
    by_slot = prior.slot_terms[0][levels] * np.sum(summaries.counts[:, levels] * odds, axis=0)

    def costs(model: Mixture) -> Floats:
        variances = model.variances[:, : len(numbers)]
        squares = (
            summaries.squares + summaries.observed * (summaries.means - model.centres.means) ** 2
        )
        total: Floats = np.sum(summaries.observed * np.log(variances) + squares / variances, axis=0)
        return total

    by_number = prior.number_terms[0] * (costs(whole) - costs(mixture))
    gains = np.bincount(slots, by_slot, size) + np.bincount(numbers, by_number, size)
    n_rows = summaries.weights.sum() / prior.row_weight
    net: Floats = gains / prior.row_weight
    net -= (mixture.n_clusters - 1) * prior.n_free * math.log(max(n_rows, 1)) / 2
    net[~np.isin(np.arange(size), np.append(slots, numbers))] = math.inf
    return net


def unselected_columns(mixture: Mixture, summaries: Summaries) -> tuple[int, ...]:
    """List the columns that do not pay their way (Marbac and Sedki, 2017), but never all."""
    gains, is_used = column_gains(mixture, summaries), mixture.prior.n_free > 0
    is_kept = (gains > 0) | (gains == gains.max(where=is_used, initial=-math.inf))
    return tuple(np.flatnonzero(is_used & ~is_kept).tolist())


def without(mixture: Mixture, summaries: Summaries, unselected: tuple[int, ...]) -> Mixture:
    """Give these columns the whole table's distribution in every class."""
    if not unselected:
        return mixture
    whole, slots = estimate(mixture.prior, summaries.total()), mixture.prior.space.slots
    levels, numbers = (np.flatnonzero(np.isin(own, unselected)) for own in mixture.prior.owners)
    values, variances = mixture.values.copy(), mixture.variances.copy()
    values[:, levels], variances[:, numbers] = whole.values[:, levels], whole.variances[:, numbers]
    slots.numbers(values)[:, numbers] = whole.centres.means[:, numbers]
    return replace(mixture, values=values, variances=variances, unselected=unselected)


def correlated_numbers(mixture: Mixture) -> Array:
    """List the numbers that a covariance matrix would cover."""
    prior = mixture.prior
    return np.flatnonzero(prior.can_correlate & ~np.isin(prior.owners[1], mixture.unselected))


def with_zero_covariances(mixture: Mixture, structure: Structure) -> Mixture:
    """Give the same classes, with room for correlations."""
    numbers = correlated_numbers(mixture)
    places = np.full(len(mixture.prior.floors), -1)
    places[numbers] = np.arange(len(numbers))
    matrices = mixture.variances[:, numbers, None] * np.eye(len(numbers))
    return replace(
        mixture, covariances=Covariances(mixture.prior.space, structure, places, matrices)
    )


def correlate(mixture: Mixture, before: Mixture, scatters: Floats) -> Mixture:
    """Estimate the correlated numbers, from their scatters about the means of `before`."""
    prior, joint = mixture.prior, before.covariances
    assert joint is not None
    numbers, smoothing = joint.numbers, prior.pseudo_weight / prior.row_weight
    full = (scatters + np.tril(scatters, -1).transpose(0, 2, 1)) / prior.row_weight
    sizes, sums = full[:, 0, 0], full[:, 1:, 0]
    shifts = sums / np.maximum(sizes, LEAST_PROBABILITY)[:, None]
    within = full[:, 1:, 1:] - shifts[:, :, None] * sums[:, None]
    own = _variances(prior, numbers, np.einsum("kii->ki", within), sizes[:, None], smoothing)
    matrices = estimate_covariances(joint.structure, sizes, within, own, smoothing)
    values, variances = mixture.values.copy(), mixture.variances.copy()
    prior.space.slots.numbers(values)[:, numbers] = before.centres.means[:, numbers] + shifts
    variances[:, numbers] = np.einsum("kii->ki", matrices)
    covariances = replace(joint, matrices=matrices)
    return replace(mixture, values=values, variances=variances, covariances=covariances)
