"""Distances that the caller has worked out."""

import math

import numpy as np
from numpy.typing import ArrayLike

from catclust._machine import require_memory
from catclust._native.distance import Source, pair_index
from catclust._native.neighbours import Search
from catclust._typing import Array, Floats

_STRIPE = 256  # rows compared with their transpose at a time


def open_distances(distances: ArrayLike, rows: Array | None = None) -> Source:
    """Offer a condensed vector or a symmetric square matrix to an algorithm, or some rows of it."""
    if rows is not None:
        return open_rectangle(rows_of(distances, rows)[:, rows], len(rows))
    values = _as_floats(distances)
    if values.ndim == 1:
        n = _count_rows(values)
        if n * (n - 1) // 2 != len(values):
            raise ValueError(
                f"A condensed vector has n (n - 1) / 2 distances, but this has {len(values)}. For "
                "a table of one column, pass a 2-D array."
            )
        _require_valid(values, n)
        return Source.of_matrix(values, n, n, condensed=True)
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(f"Precomputed distances must be square or condensed, not {values.shape}.")
    source = open_rectangle(values, len(values))
    _require_symmetric(values)
    return source


def open_rectangle(distances: ArrayLike, n_rows: int, rows: Array | None = None) -> Source:
    """Offer the distances from queries to `n_rows` rows, or to some of those."""
    values = _as_floats(distances)
    if values.ndim != 2 or values.shape[1] != n_rows or not values.size:
        raise ValueError(
            f"Precomputed distances must have at least one row and {n_rows} columns, not the shape "
            f"{values.shape}."
        )
    _require_valid(values, n_rows)
    if rows is not None and not np.array_equal(rows, np.arange(n_rows)):
        values = values[:, rows]
    return Source.of_matrix(values.ravel(), len(values), values.shape[1], condensed=False)


def rows_of(distances: ArrayLike, rows: Array) -> Floats:
    """Give some rows of the square matrix, whichever form the distances have."""
    values = _as_floats(distances)
    if values.ndim == 1:
        n = _count_rows(values)
        _require_room(5 * n * len(rows))
        low, high = np.minimum.outer(rows, np.arange(n)), np.maximum.outer(rows, np.arange(n))
        pairs = low * (2 * n - low - 3) // 2 + high - 1
        return np.where(low < high, values[pairs] if n > 1 else 0, 0.0)
    return values[rows]


def first_copies(source: Source) -> Array:
    """Give for each row the first one whose distances are all the same as its own."""
    firsts = np.arange(source.n_rows)
    if len(rows := np.flatnonzero(Search(source, radius=0, skip_self=True).count())):
        _require_room(3 * len(rows) * source.n_rows)
        keys = (rows_of(source.matrix, rows) + 0.0).view(f"V{8 * source.n_rows}").ravel()
        _, index, inverse = np.unique(keys, return_index=True, return_inverse=True)
        firsts[rows] = rows[index[inverse]]
    return firsts


def _count_rows(condensed: Floats) -> int:
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


def _require_room(n_distances: int) -> None:
    require_memory(
        8 * n_distances,
        "A float64 copy of the precomputed distances",
        "Pass a C-contiguous float64 array without the rows of weight 0, or the table itself.",
    )


def _as_floats(distances: ArrayLike) -> Floats:
    if isinstance(distances, np.ndarray) and not (
        distances.dtype == np.float64 and distances.flags.c_contiguous and distances.flags.aligned
    ):
        _require_room(distances.size)
    try:
        return np.require(
            np.ma.filled(np.ma.asarray(distances, np.float64), np.nan), None, ["C", "A", "E"]
        )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Precomputed distances must be a dense array of numbers: {error}"
        ) from None


def _require_valid(values: Floats, n: int) -> None:
    # One pass: by their bits, NaN and all that has a minus sign are above infinity.
    if not values.size or values.view(np.uint64).max() < np.float64(np.inf).view(np.uint64):
        return
    if values.min() >= 0 and values.max() < np.inf:  # it was a negative zero
        return
    index = int(np.argmin((values >= 0) & (values < np.inf)))
    i, j = divmod(index, n)
    if values.ndim == 1:
        i = next(i for i in range(n) if pair_index(n, i, n - 1) >= index)
        j = i + 1 + index - pair_index(n, i, i + 1)
    raise ValueError(
        f"The distance between rows {i} and {j} is {values.flat[index]}; precomputed distances "
        "must be finite and not negative or NaN."
    )


def _require_symmetric(matrix: Floats) -> None:
    tolerance = 1e-6 * matrix.max()
    if (is_apart := np.diagonal(matrix) > tolerance).any():
        i = is_apart.argmax()
        raise ValueError(
            f"The distance from row {i} to itself is {matrix[i, i]}, not 0. Are these similarities?"
        )
    for first in range(0, len(matrix), _STRIPE):
        stripe = slice(first, first + _STRIPE)
        uneven = np.abs(matrix[stripe, first:] - matrix[first:, stripe].T) > tolerance
        if uneven.any():
            i, j = first + np.argwhere(uneven)[0]
            raise ValueError(
                f"Precomputed distances must be symmetric, but rows {i} and {j} are "
                f"{matrix[i, j]} apart one way and {matrix[j, i]} the other."
            )
