"""Block Lanczos (Golub and Underwood, 1977), with thick restarts (Wu and Simon, 2000).

A scan of the table multiplies eight vectors in the time of one, which ARPACK cannot use.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from catclust._machine import require_memory
from catclust._report import warn
from catclust._typing import Floats

BATCH = 8  # the vectors that the core takes in one scan
TOLERANCE = 1e-10  # of a residual, over the largest eigenvalue
MOST_STEPS = 1000
_BLOCKS_HELD, _BLOCKS_KEPT = 12, 4  # in the basis, before and after a restart


def leading_eigenpairs(
    multiply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Find up to `count` of the largest eigenvalues of a positive semi-definite matrix.

    Vectors are rows, here and for `multiply`. Eigenvalues of 0 are left out.
    """
    with one_blas_thread():
        return _iterate(multiply, size, count)


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep BLAS to one thread, since more would reorder its sums."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


def _iterate(multiply: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    step = min(size, BATCH * -(-count // BATCH))
    room = min(size, _BLOCKS_HELD * step)
    require_memory(
        24 * room * size,
        f"The search for {count:,} components among {size:,} levels and numbers",
        "Ask for fewer, or ignore the columns with the most levels.",
    )
    basis, images, small = np.empty((room, size)), np.empty((room, size)), np.empty((room, room))
    block, n = _orthonormal(np.random.default_rng(0).standard_normal((step, size)), 0), 0
    for _ in range(MOST_STEPS):
        new, n = slice(n, n + len(block)), n + len(block)
        basis[new], images[new] = block, multiply(block)
        small[new, :n] = images[new] @ basis[:n].T
        values, rotation = np.linalg.eigh(small[:n, :n])  # it reads the lower triangle
        values, rotation = values[::-1], rotation.T[::-1].copy()
        vectors, least = rotation[:count] @ basis[:n], TOLERANCE * values[0]
        residuals = rotation[:count] @ images[:n] - values[:count, None] * vectors
        if n == size or np.linalg.norm(residuals, axis=1).max() <= least:
            break
        # Twice, as scaling up a small remainder also scales up its rounding errors.
        block = _orthonormal(images[new] - small[new, :n] @ basis[:n], least / 100)
        block = _orthonormal(block - block @ basis[:n].T @ basis[:n], 0.5)
        if not len(block):
            break
        if n + len(block) > room:
            kept = rotation[: _BLOCKS_KEPT * step]
            basis[: len(kept)], images[: len(kept)] = kept @ basis[:n], kept @ images[:n]
            n = len(kept)
            small[:n, :n] = np.diag(values[:n])
    else:
        warn(
            f"The components did not settle in {MOST_STEPS:,} steps, as others have almost the "
            "same variance.",
            ConvergenceWarning,
        )
    is_positive = values[:count] > least
    return values[:count][is_positive], vectors[is_positive]


def _orthonormal(vectors: Floats, least: float) -> Floats:
    """Span the directions in which the rows extend further than `least`."""
    directions, lengths, _ = np.linalg.svd(vectors.T, full_matrices=False)
    spanning: Floats = directions.T[lengths > least]
    return spanning
