"""The two meanings of a row's weight: its part in a survey's design, and a count of copies."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_weights
from catclust._machine import require_memory
from catclust._numeric import effective_weights
from catclust._report import warn
from catclust._typing import Array, Floats


def check_copies(frequency_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Give each row's number of copies, or None if all are 1."""
    copies = check_weights(frequency_weight, n_rows, "frequency_weight")
    if copies is not None and (is_fraction := copies % 1 > 0).any():
        row = is_fraction.argmax()
        raise ValueError(
            f"frequency_weight counts copies, but row {row} has {copies[row]}. Give a survey's "
            "weights as sample_weight."
        )
    return copies


def rows_of_copies(frequency_weight: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    """List each row of a table as often as it counts, or give None if that is once."""
    if (copies := check_copies(frequency_weight, shape[0])) is None:
        return None
    require_memory(
        int(8 * copies.sum() * (shape[1] + 1)),
        f"The {copies.sum():,.0f} rows that frequency_weight stands for",
        "If the counts are of a population, give them as sample_weight.",
    )
    return np.repeat(np.arange(shape[0]), copies.astype(np.int64))


def fitting_weights(sample_weight: ArrayLike | None, n_rows: int, rows: Array | None) -> Any:
    """Give the sampling weights of those rows, scaled to the effective sample size, or None."""
    if (weights := check_weights(sample_weight, n_rows)) is None:
        return None
    weights = weights if rows is None else weights[rows]
    if not weights.any():
        raise ValueError("No row has both a sample_weight and a frequency_weight above 0.")
    return None if weights.min() == weights.max() else effective_weights(weights)


def warn_if_left_out(model: Any, *weights: ArrayLike | None) -> None:
    """Warn if a model was fitted with weights, which it does not keep, and none are given now."""
    is_weighted = getattr(getattr(model, "model_", model), "_is_weighted_", False)
    if is_weighted and all(given is None for given in weights):
        warn(
            "The model was fitted with weights, but these rows have none, so each counts once. "
            "Pass the weights again, or sample_weight=1 to count rows."
        )
