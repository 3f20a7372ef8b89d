"""The knee of a curve."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression

from catclust._typing import Array, Floats

# Both are lengths in the unit square.
_LEAST_BOW = 0.05  # a curve that stays this near to its chord is straight
_WINDOW = 0.1  # curvature is measured over this much of the curve on each side of a point


@overload
def knee(x: Sequence[int] | NDArray[np.integer[Any]], y: ArrayLike) -> int | None: ...  # type: ignore[overload-overlap]
@overload
def knee(x: ArrayLike, y: ArrayLike) -> float | None: ...
def knee(x: ArrayLike, y: ArrayLike) -> Any:
    """Find the point of maximum curvature of a curve that bends one way.

    Both axes are scaled to run from 0 to 1, so units do not matter, but the range of `x` does. The
    curve may rise or fall, and bend up or down. Curvature is measured on its convex hull, over a
    tenth of the scale on each side of a point, so that steps and noise do not pass for a knee.

    Parameters
    ----------
    x, y : array-like of shape (n_points,)
        Finite numbers. Those of `x` must differ, and may come in any order.

    Returns
    -------
    number or None
        One of `x`, other than the least and the greatest. None if there are under three points, or
        if the curve stays within 5% of its height of a straight line.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.knee([1, 2, 3, 4, 5, 6], [100, 60, 20, 18, 17, 16])
    3
    >>> cc.knee([1, 2, 3], [30, 20, 10]) is None
    True
    """
    given, across, up = _check_curve(x, y)
    if len(given) < 3 or up.min() == up.max():
        return None
    across, up = ((axis - axis.min()) / np.ptp(axis) for axis in (across, up))
    bow = up - np.interp(across, [0, 1], up[[0, -1]])
    furthest = bow[np.abs(bow).argmax()]
    if abs(furthest) < _LEAST_BOW:
        return None
    if furthest > 0:
        up = -up
    # The slopes of the lower hull are the isotonic regression of the curve's slopes.
    corners = isotonic_regression(np.diff(up) / np.diff(across), weights=np.diff(across)).blocks
    hull = (across + 1j * up)[corners]
    along = np.append(0, np.cumsum(np.abs(np.diff(hull))))
    before, after = (np.interp(along[1:-1] + step, along, hull) for step in (-_WINDOW, _WINDOW))
    # An arc's depth below its chord grows with its curvature, and is small for a kink at an end.
    depths = ((before - hull[1:-1]) / (after - before)).imag * np.abs(after - before)
    return given[corners[1 + depths.round(12).argmax()]].item()


def _check_curve(x: ArrayLike, y: ArrayLike) -> tuple[Array, Floats, Floats]:
    """Give `x` as it came, and both as floats, all in the order of `x`."""
    given, up = np.asarray(x), np.asarray(y)
    if given.ndim != 1 or given.shape != up.shape:
        raise ValueError(f"x and y must be vectors of one length, not {given.shape}, {up.shape}.")
    for name, axis in (("x", given), ("y", up)):
        if axis.dtype.kind not in "iuf" or not np.isfinite(axis).all():
            raise ValueError(f"{name} must hold only finite numbers.")
    order = np.argsort(given)
    given = given[order]
    if len(repeated := given[1:][given[1:] == given[:-1]]):
        raise ValueError(f"x holds {repeated[0]} more than once.")
    return given, given.astype(np.float64), up[order].astype(np.float64)
