"""Bivariate residuals of latent classes (Vermunt and Magidson, 2005).

A level is an indicator, and a number its standard score within the class. The residual of two
columns compares the sums of their products with what the classes imply, over the rows that have
both. For two categories that is Pearson's chi-squared, and it is divided by its degrees of freedom.
"""

from collections.abc import Hashable

import numpy as np

from catclust._machine import require_memory
from catclust._model.mixture import Mixture
from catclust._model.simulation import PlainRows
from catclust._numeric import ratio
from catclust._typing import Floats

_MOST_LEVELS = 100  # a column with more has too thin a table, and is left out
_BATCH_CELLS = 2**21


def bivariate_residuals(
    mixture: Mixture, rows: PlainRows, shares: Floats
) -> dict[tuple[Hashable, Hashable], float]:
    """Give each pair's residual, largest first. `shares` is rows x classes: weighted posteriors."""
    prior, space, k = mixture.prior, mixture.prior.space, mixture.n_clusters
    levels, m = space.slots.levels(mixture.values), len(rows.numbers)
    kept = [j for j, own in enumerate(levels) if own.shape[1] <= _MOST_LEVELS]
    codes, widths = rows.codes[kept], [levels[j].shape[1] for j in kept]
    owners = np.repeat(np.arange(len(kept) + m), widths + [1] * m)  # the column of each feature
    if not len(owners):
        return {}
    require_memory(
        8 * (k + 6) * len(owners) ** 2,
        f"The bivariate residuals of {len(owners):,} levels and numbers",
        "Use fewer columns.",
    )
    n_levels = sum(widths)
    wanted = np.concatenate([np.zeros(0), *(np.arange(1, width + 1) for width in widths)])
    observed = np.zeros((len(owners), len(owners)))
    together = np.zeros((k, len(kept) + m, len(kept) + m))
    means, stds = mixture.centres.means[:, :m, None], np.sqrt(mixture.variances[:, :m, None])
    for first in range(0, len(shares), step := max(1, _BATCH_CELLS // len(owners))):
        batch = slice(first, first + step)
        indicators = codes[owners[:n_levels], batch] == wanted[:, None]
        seen = np.vstack([codes[:, batch] > 0, ~np.isnan(rows.numbers[:, batch])])
        for c, roots in enumerate(np.sqrt(shares[batch].T)):
            scores = np.nan_to_num((rows.numbers[:, batch] - means[c]) / stds[c])
            features, present = np.vstack([indicators, scores]) * roots, seen * roots
            observed += features @ features.T
            together[c] += present @ present.T

    variances = np.zeros_like(observed)
    chances = np.hstack([*(levels[j] for j in kept), np.zeros((k, m))])
    squares = chances + (np.arange(len(owners)) >= n_levels)
    for c in range(k):
        correlations, sizes = np.zeros_like(observed), together[c][np.ix_(owners, owners)]
        if (joint := mixture.covariances) is not None:
            scales, places = np.sqrt(np.diag(joint.matrices[c])), n_levels + joint.numbers
            correlations[np.ix_(places, places)] = joint.matrices[c] / np.outer(scales, scales)
        observed -= sizes * (np.outer(chances[c], chances[c]) + correlations)
        variances += sizes * (np.outer(squares[c], squares[c]) + correlations**2)

    positions = np.array([space.positions[j] for j in kept] + space.number_positions, np.intp)
    counts = [max(int(np.count_nonzero(space.categorical[j].counts)) - 1, 0) for j in kept]
    freedom = np.bincount(positions, counts + [1] * m, len(prior.n_free)) * (prior.n_free > 0)
    used = np.flatnonzero(freedom)
    members = 1.0 * (positions[owners] == used[:, None])
    residuals = members @ ratio(observed**2, variances) @ members.T
    residuals /= np.outer(freedom[used], freedom[used])
    firsts, seconds = np.triu_indices(len(used), 1)
    order = np.argsort(-residuals[firsts, seconds], kind="stable")
    names = [space.schema.names[j] for j in used]
    pairs = zip(firsts[order].tolist(), seconds[order].tolist(), strict=True)
    return {(names[a], names[b]): float(residuals[a, b]) for a, b in pairs}
