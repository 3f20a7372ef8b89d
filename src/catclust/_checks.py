"""Checks of arguments, with messages that name them."""

import math
from collections.abc import Collection
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._typing import Floats, Seed

_LARGEST_COUNT = 2**31 - 1


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Require a whole number that the core's 32-bit counts can hold."""
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if not least <= int(value) <= _LARGEST_COUNT:
        raise ValueError(f"{name} must be from {least} to {_LARGEST_COUNT}, not {value}.")
    return int(value)


def check_real(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """Require a finite number from `low` to `high`, both included."""
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not (math.isfinite(value) and low <= float(value) <= high):
        span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be finite and {span}, not {value}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Require one of the choices, in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value.lower()


def check_flag(name: str, value: Any) -> bool:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def is_auto(name: str, value: Any) -> bool:
    """Tell ``"auto"`` from a value of another type, and refuse any other text."""
    return isinstance(value, str) and check_choice(name, value, ["auto"]) == "auto"


def refuse_masked(name: str, vector: Any) -> None:
    """Name the first masked entry of a vector that can have no gaps."""
    if np.ma.is_masked(vector):
        raise ValueError(
            f"Row {np.ma.getmaskarray(vector).argmax()} of {name} is masked. Fill it in, or leave "
            "that row out."
        )


def check_weights(
    sample_weight: ArrayLike | None, n_rows: int, name: str = "sample_weight"
) -> Floats | None:
    """Give one weight per row, or None if all are 1."""
    if sample_weight is None:
        return None
    refuse_masked(name, sample_weight)
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights.copy()
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but there are {n_rows} rows.")
    if (is_bad := ~np.isfinite(weights) | (weights < 0)).any():
        row = is_bad.argmax()
        raise ValueError(
            f"{name} must be finite and not negative, but row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError(f"Every {name} is zero; at least one must be positive.")
    if not 1e-100 < weights.max() < 1e100:
        raise ValueError(f"The largest {name} is {weights.max()}; scale them nearer to 1.")
    return None if (weights == 1).all() else weights


def check_seed(random_state: Seed) -> np.random.Generator:
    """Make a generator. As in scikit-learn, None draws on NumPy's global state."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return np.random.default_rng((random_state or np.random).randint(2**31, size=4))
    if not isinstance(random_state, Integral | np.random.Generator):
        raise TypeError(f"random_state must be a seed or a NumPy generator, not {random_state!r}.")
    return np.random.default_rng(random_state)


def draw_seed(rng: np.random.Generator) -> int:
    """Draw a seed for the core or for an inner estimator."""
    return int(rng.integers(2**63))


def draw_seeds(random_state: Seed, count: int) -> tuple[int, ...]:
    """Draw several. Starting a generator is dear beside a small fit, so a number's are kept."""
    draw = _seeds_of_number if type(random_state) is int else _draw_seeds
    return draw(random_state, count)


def _draw_seeds(random_state: Seed, count: int) -> tuple[int, ...]:
    return tuple(check_seed(random_state).integers(2**63, size=count).tolist())


_seeds_of_number = lru_cache(16)(_draw_seeds)


def is_estimator(value: Any) -> bool:
    """Tell an estimator from a table. Its class is asked, as a frame's columns are attributes."""
    return hasattr(type(value), "fit")


def check_lengths(**n_rows: int) -> None:
    """Require two arguments, given by name, to have as many rows as each other."""
    (first, n_first), (second, n_second) = n_rows.items()
    if n_first != n_second:
        raise ValueError(f"{first} has {n_first} rows, but {second} has {n_second}.")
