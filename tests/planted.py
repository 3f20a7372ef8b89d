"""Made-up tables of the kinds that users bring. Each gives a frame and its true groups."""

import numpy as np
import pandas as pd


def _groups(n_rows, k, n_columns):
    """Give equal groups, and flag the cells of each row's own columns."""
    groups = np.resize(np.arange(k), n_rows)
    return groups, np.equal.outer(groups, np.resize(np.arange(k), n_columns))


def _named(cells, stem):
    return pd.DataFrame({f"{stem}{j}": column for j, column in enumerate(cells.T)})


def long_tails(rng):
    y, own = _groups(600, 3, 6)
    return _named(rng.lognormal(np.where(own, 6, 3), 1.2), "spend"), y


def counts(rng):
    """Purchases by customers who differ in how much they buy at all."""
    y, own = _groups(600, 3, 9)
    activity = rng.gamma(1.5, 2 / 3, len(y))
    bought = rng.poisson((0.15 + 2.35 * own) * activity[:, None])
    is_customer = bought.sum(axis=1) > 0
    return _named(bought[is_customer], "n"), y[is_customer]


def whole_numbers(rng):
    y, _ = _groups(500, 2, 4)
    return _named((1000 * rng.normal(5 + 3 * y, 1, (4, 500)).T).astype(int), "x"), y


def mostly_noise(rng):
    """Genotypes at 500 sites, of which 40 differ between the groups."""
    y, _ = _groups(100, 2, 1)
    frequencies = np.full((100, 500), 0.5)
    frequencies[:, :40] = np.where(y, 0.75, 0.25)[:, None]
    return _named(rng.binomial(2, frequencies), "site"), y


def shapes(rng):
    """Lengths that all grow with size, which varies far more than the groups' shapes do."""
    y, own = _groups(600, 2, 6)
    size = 3 * rng.standard_normal(len(y))
    return _named(rng.normal(size[:, None] + 1.5 * own, 0.5), "length"), y


def ratings(rng):
    y, own = _groups(900, 3, 9)
    return _named(rng.normal(np.where(own, 4.2, 2.2), 0.7).round().clip(1, 5), "q"), y


def response_styles(rng):
    """Ratings by people of whom some rate everything higher."""
    y, _ = _groups(1500, 4, 1)
    tastes, generosity = rng.integers(-1, 2, (4, 12)), 0.5 * rng.standard_normal(len(y))
    felt = rng.normal(tastes[y] + generosity[:, None], 0.8)
    return _named(1 + np.searchsorted([-1.3, -0.5, 0.4, 1.2], felt), "q"), y


def no_answers(rng):
    X, y = ratings(rng)
    return X.where(rng.random(X.shape) > 0.04, 99), y


def store_codes(rng):
    y, _ = _groups(1000, 2, 1)
    X = pd.DataFrame({"spend": 50 + 40 * y + 10 * rng.standard_normal(len(y))})
    X["visits"], X["complained"] = rng.poisson(np.where(y, 9, 3)), rng.binomial(1, 0.02, len(y))
    X["store_id"] = rng.choice([112, 140, 233, 318, 407, 28_613, 30_950], len(y))
    return X, y


def _ticks(rng):
    y, own = _groups(300, 3, 12)
    return rng.binomial(1, 0.05 + 0.7 * own).astype(bool), y


def tick_boxes(rng):
    ticks, y = _ticks(rng)
    X = _named(ticks * 1.0, "uses").replace(0, np.nan)
    return X.assign(age=rng.integers(18, 70, len(y))), y


def baskets(rng):
    ticks, y = _ticks(rng)
    return pd.DataFrame({"likes": [[f"item{j}" for j in np.flatnonzero(row)] for row in ticks]}), y


def many_groups(rng):
    y, own = _groups(1200, 12, 36)
    return _named(rng.random(own.shape) < np.where(own, 0.95, 0.03), "has"), y


def nested_groups(rng):
    """Two pairs of groups, each pair far from the other."""
    y, _ = _groups(900, 4, 1)
    modes = np.array(
        [list("aaaaaaaaaa"), list("aaaaaabbbb"), list("cccccccccc"), list("ccccdddddd")]
    )
    noise = rng.choice(list("abcdef"), (len(y), 10))
    return _named(np.where(rng.random(noise.shape) < 0.2, noise, modes[y]), "c"), y


def skipped_block(rng):
    """No groups: the answers are independent, and half of the people skip four questions."""
    answers = rng.choice([1.0, 2, 3, 4, 5], (600, 12))
    answers[300:, -4:] = np.nan
    return _named(answers, "q"), np.zeros(600, int)


def one_cloud(rng):
    """No groups: one Gaussian."""
    cells = rng.multivariate_normal(np.zeros(6), 1 + np.eye(6), 1000)
    return _named(cells, "x"), np.zeros(1000, int)


# The least adjusted Rand index that `segment` must reach on each, with the true k.
FLOORS = {
    long_tails: 0.88, counts: 0.8, whole_numbers: 0.95, mostly_noise: 0.95, shapes: 0.95,
    ratings: 0.95, response_styles: 0.7, no_answers: 0.95, store_codes: 0.9, tick_boxes: 0.85,
    baskets: 0.85, many_groups: 0.9, nested_groups: 0.9, skipped_block: 1, one_cloud: 1,
}  # fmt: skip
