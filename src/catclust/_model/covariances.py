"""Covariances of the numbers within latent classes (Celeux and Govaert, 1995)."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from catclust._state import State, cached_property
from catclust._table.space import Space
from catclust._typing import Array, Floats, Labels

Structure: TypeAlias = Literal["tied", "correlation", "full"]

_RIDGE = 1e-10  # keeps a matrix invertible when there is no shrinkage


@dataclass(frozen=True, eq=False)
class Covariances(State):
    """A matrix for each class, over some of a space's numbers."""

    space: Space
    structure: Structure
    places: Array  # each number's row in the matrices, or -1
    matrices: Floats

    @cached_property
    def numbers(self) -> Labels:
        """The number at each row of the matrices."""
        used = np.flatnonzero(self.places >= 0)
        return used[np.argsort(self.places[used])].astype(np.int32)

    @property
    def n_parameters(self) -> int:
        """Count the correlations."""
        m = len(self.numbers)
        return m * (m - 1) // 2 * (len(self.matrices) if self.structure == "full" else 1)


def estimate_covariances(
    structure: Structure, sizes: Floats, scatters: Floats, variances: Floats, smoothing: float
) -> Floats:
    """Take the M step, from the classes' scatter matrices and their smoothed variances.

    Sizes and scatters are in rows. Any `smoothing` shrinks the shared correlations toward 0, and
    gives each full matrix that many rows for each number from the shared ones.
    """
    m, n = variances.shape[1], sizes.sum()
    if structure == "tied":
        variances = np.broadcast_to(sizes @ variances / n, variances.shape)
    scales = np.sqrt(variances[:, :, None] * variances[:, None])
    shared = (scatters / scales).sum(axis=0) / n
    np.fill_diagonal(shared, 0)
    shrinkage = _shrinkage(shared, n) if smoothing else _RIDGE
    correlations = shared
    if structure == "full":
        pseudo = smoothing * m + _RIDGE
        correlations = (scatters / scales + pseudo * shared) / (sizes + pseudo)[:, None, None]
    matrices: Floats = np.where(np.eye(m), 1, (1 - shrinkage) * correlations) * scales
    return matrices


def _shrinkage(correlations: Floats, n_rows: float) -> float:
    """Give the share of squared correlation that is noise (Schafer and Strimmer, 2005).

    It is at least that of one independent row for each number, as some may be collinear.
    """
    squares, m = correlations**2, len(correlations)
    noise = (np.sum((1 - squares) ** 2) - m) / max(n_rows - 1, 1)
    return float(np.clip(noise / max(squares.sum(), _RIDGE), m / (n_rows + m), 1))
