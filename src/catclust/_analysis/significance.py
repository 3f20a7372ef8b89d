"""Two-sided tests of each cluster against all the other rows, on effective sample sizes."""

import numpy as np
import scipy

from catclust._numeric import ratio
from catclust._typing import Floats

_LEAST_EXPECTED = 5  # in a cell, for the chi-squared approximation (Cochran, 1954)


def _rest(values: Floats) -> Floats:
    """Sum over all the other clusters. Subtracting from a total would leave rounding for 0."""
    before, after = np.zeros((2, *values.shape))
    before[1:], after[:-1] = values[:-1].cumsum(axis=0), values[:0:-1].cumsum(axis=0)[::-1]
    return np.asarray(before + after)


def effective_sizes(weights: Floats, squared_weights: Floats) -> Floats:
    """Give Kish's effective sample size, from the sums of the weights and of their squares."""
    return weights * ratio(weights, squared_weights)


def p_of_shares(counts: Floats, weights: Floats, squared_weights: Floats) -> Floats:
    """Test clusters x levels by Pearson's chi-squared, or by Fisher's test if a cell is small."""
    n = effective_sizes(weights, squared_weights)[:, None]
    m = effective_sizes(_rest(weights), _rest(squared_weights))[:, None]
    a, b = n * ratio(counts, weights[:, None]), m * ratio(_rest(counts), _rest(weights)[:, None])
    n, m = np.broadcast_to(n, a.shape), np.broadcast_to(m, a.shape)
    pooled = ratio(a + b, n + m)
    statistics = ratio((a * m - b * n) ** 2, n * m * (n + m) * pooled * (1 - pooled))
    p: Floats = scipy.special.chdtrc(1, statistics)
    is_tested = (n > 0) & (m > 0)
    expected = np.minimum(n, m) * np.minimum(pooled, 1 - pooled)
    if (is_small := is_tested & (expected < _LEAST_EXPECTED)).any():
        cells = np.rint([x[is_small] for x in (a, n - a, b, m - b)]).astype(np.int64)
        (has, lacks, others_have, others_lack), where = np.unique(
            cells, axis=1, return_inverse=True
        )
        drawn = has + lacks
        shape = np.maximum(drawn + others_have + others_lack, 1), has + others_have, drawn
        tails = scipy.stats.hypergeom.cdf(has, *shape), scipy.stats.hypergeom.sf(has - 1, *shape)
        p[is_small] = np.minimum(2 * np.minimum(*tails), 1)[where.ravel()]
    return np.where(is_tested, p, np.nan)


def p_of_means(means: Floats, variances: Floats, weights: Floats, squared: Floats) -> Floats:
    """Test each cluster's mean by Welch's t."""
    shifts = np.nan_to_num(means - means[np.argmax(weights)])
    variances, others = np.nan_to_num(variances), _rest(weights)
    their_means = ratio(_rest(weights * shifts), others)
    their_squares = ratio(_rest(weights * (variances + shifts**2)), others)
    sizes = np.array([effective_sizes(weights, squared), effective_sizes(others, _rest(squared))])
    errors = ratio([variances, np.maximum(their_squares - their_means**2, 0)], sizes - 1)
    error, differences = errors.sum(axis=0), np.abs(shifts - their_means)
    freedom = ratio(1, ratio(ratio(errors, error) ** 2, sizes - 1).sum(axis=0))
    p = 2 * scipy.special.stdtr(np.where(error > 0, freedom, 1), -ratio(differences, error**0.5))
    p = np.where(error > 0, p, differences == 0)
    return np.where((sizes > 1 + 1e-9).all(axis=0), p, np.nan)


def adjusted(p_values: Floats) -> Floats:
    """Correct for the number of tests (Benjamini and Hochberg, 1995). NaN is no test."""
    result, is_test = p_values.copy(), ~np.isnan(p_values)
    if is_test.any():
        result[is_test] = scipy.stats.false_discovery_control(p_values[is_test])
    return result
