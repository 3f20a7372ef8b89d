"""Planted tables as untidy as real ones: with IDs, weights, codes for no answer and dates."""

from typing import Any

import numpy as np

from catclust._checks import check_count, check_seed
from catclust._report import quietly
from catclust._table.table import table_of
from catclust._typing import Array, Seed, TableLike

_AGREEMENT = ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree")
_ATTITUDES = {  # each segment's mean place on the scale, from 0 to 4
    "I compare prices in several shops before I buy anything large": (3.3, 1.2, 1.6),
    "I wait for a sale": (3.2, 1.0, 1.8),
    "I stay with brands that I know": (1.3, 3.3, 1.4),
    "Advice from staff matters to me": (1.5, 3.1, 0.9),
    "I like to be the first to try something new": (1.2, 1.0, 3.4),
    "I would pay more for delivery on the same day": (0.7, 1.6, 3.2),
    "I read reviews": (2.6, 2.4, 2.7),
}
_AGES = ("18-34", "35-54", "55+")
_AISLES = {  # the chance that a household of each segment buys there
    "baby": (0.6, 0.03, 0.03, 0.05),
    "bakery": (0.8, 0.3, 0.8, 0.2),
    "fresh produce": (0.9, 0.2, 0.9, 0.2),
    "frozen": (0.8, 0.5, 0.1, 0.2),
    "ready meals": (0.3, 0.9, 0.05, 0.2),
    "wine": (0.2, 0.3, 0.8, 0.1),
}
_FIRST_DAY = np.datetime64("2024-06-30")


def _draw(rng: np.random.Generator, levels: tuple[Any, ...], chances: Any) -> Array:
    """Draw a level for each row of `chances`."""
    drawn: Array = np.array(levels, object)[rng.multinomial(1, chances).argmax(axis=1)]
    return drawn


def make_survey(
    n_rows: int = 1200, *, random_state: Seed = None, frame: str = "pandas"
) -> tuple[TableLike, Array]:
    """Generate a survey of shoppers in three segments, with too few young respondents.

    Seven statements have five-point answers, some missing, and ``Shops visited last month`` has 99
    for no answer. There are also ``respondent_id``, ``age``, ``region`` and the sampling
    ``weight``, by which the segments are 38%, 31% and 31% of the population.

    Parameters
    ----------
    n_rows : int
    random_state : int, NumPy generator or None
    frame : {"pandas", "polars", "pyarrow"}

    Returns
    -------
    X : data frame
    y : ndarray of int
        Each row's segment: bargain hunters, loyalists or early adopters.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.datasets.make_survey(random_state=0)[0].shape
    (1200, 12)
    """
    rng, n = check_seed(random_state), check_count("n_rows", n_rows)
    sampled, population = np.array([0.15, 0.35, 0.5]), np.array([0.35, 0.35, 0.3])
    by_age = np.array([[0.3, 0.1, 0.6], [0.47, 0.3, 0.23], [0.37, 0.57, 0.06]])
    age = rng.choice(3, n, p=sampled)
    y = _draw(rng, (0, 1, 2), by_age[age]).astype(np.int64)
    columns: dict[str, Any] = {"respondent_id": np.arange(n) + 10001}
    for statement, means in _ATTITUDES.items():
        places = rng.normal(np.take(means, y), 0.85).round().clip(0, 4).astype(int)
        columns[statement] = np.where(
            rng.random(n) < 0.03, np.array(None), np.take(_AGREEMENT, places)
        )
    shops = rng.poisson(np.take([7, 3, 4], y))
    columns["Shops visited last month"] = np.where(rng.random(n) < 0.05, 99, shops)
    columns["age"] = np.take(_AGES, age)
    columns["region"] = rng.choice(["North", "South", "East", "West"], n)
    columns["weight"] = (30_000 * (population / sampled)[age] * rng.lognormal(0, 0.2, n)).round(1)
    orders = dict.fromkeys(_ATTITUDES, _AGREEMENT) | {"age": _AGES}
    with quietly():
        return table_of(columns, orders).to_frame(frame), y


def make_households(
    n_rows: int = 3000, month: int = 0, *, random_state: Seed = None, frame: str = "pandas"
) -> tuple[TableLike, Array]:
    """Generate a grocer's households in four segments, as they stand at the end of a month.

    The columns are ``household_id``, ``last_order``, ``orders``, ``basket_value``, ``channel`` and
    the set ``aisles``. One seed gives the same households in every month. Each month, 2% of them
    lapse, and from month 3 some order by an app, which is a new level.

    Parameters
    ----------
    n_rows : int
    month : int
        Month 0 ends on 30 June 2024, and each lasts 30 days.
    random_state : int, NumPy generator or None
    frame : {"pandas", "polars", "pyarrow"}

    Returns
    -------
    X : data frame
    y : ndarray of int
        Each row's segment: families, convenience shoppers, cooks or lapsed.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.datasets.make_households(month=3, random_state=0)[0].shape
    (3000, 6)
    """
    rng, n = check_seed(random_state), check_count("n_rows", n_rows)
    month = check_count("month", month, 0)
    y = rng.choice(4, n, p=[0.36, 0.28, 0.21, 0.15])
    y[rng.geometric(0.02, n) <= month] = 3
    rng = np.random.default_rng([int(rng.integers(2**63)), month])
    days = rng.gamma(np.take([2, 2, 2, 9], y), np.take([3, 2, 5, 12], y)).astype(int)
    channels = np.array([[0.3, 0.7], [0.9, 0.1], [0.7, 0.3], [0.5, 0.5]])
    channel = _draw(rng, ("store", "web"), channels[y])
    channel[(rng.random(n) < 0.3 * (month >= 3)) & (channel == "web")] = "app"
    bought = rng.random((n, len(_AISLES))) < np.transpose(list(_AISLES.values()))[y]
    aisles = np.array(list(_AISLES))
    columns = {
        "household_id": np.char.add("H", (np.arange(n) + 100001).astype(str)),
        "last_order": _FIRST_DAY + 30 * month - days,
        "orders": 1 + rng.poisson(np.take([12, 26, 7, 1], y)),
        "basket_value": rng.lognormal(np.log([110, 14, 55, 30])[y], 0.3).round(2),
        "channel": channel,
        "aisles": [aisles[row].tolist() for row in bought],
    }
    with quietly():
        return table_of(columns, {}).to_frame(frame), y
