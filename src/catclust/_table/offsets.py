"""Numbers that lie too close together for floats, which are held as distances from an offset."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from catclust._table.cells import Numbers
from catclust._table.values import as_number
from catclust._typing import Floats

_NARROW = 2.0**-32  # a range below this share of its numbers keeps under 20 of a float's bits


def choose_offset(numbers: Numbers, low: float, high: float) -> float:
    """Give the offset that a column needs, from its range in floats. Most need none."""
    has_more_digits = numbers.exact or numbers.clock is not None or numbers.values.dtype.kind != "f"
    if numbers.offset or not (has_more_digits and high - low < _NARROW * abs(low)):
        return numbers.offset
    if numbers.unit == "number" and abs(low) < 2**53:
        return 0.0
    distances = _distances(numbers, offset := float(math.floor(low)))
    return offset if np.nanmin(distances) < np.nanmax(distances) else 0.0


def with_offset(numbers: Numbers, offset: float) -> Numbers:
    """Hold numbers as distances from an offset, subtracting before anything is rounded."""
    if offset == numbers.offset:
        return numbers
    return replace(numbers, values=_distances(numbers, offset), offset=offset)


def _distances(numbers: Numbers, offset: float) -> Floats:
    values = numbers.values
    if numbers.exact is not None and not numbers.offset:
        exact = [_distance(value, offset) for value in numbers.exact.values]
        distances = np.array(exact, np.float64)[numbers.exact.codes]
    elif numbers.clock is not None:
        start = numbers.clock.dtype.type(int(offset), "s")
        distances = (numbers.clock - start) / np.timedelta64(1, "s")
    elif values.dtype.kind != "f" and values.itemsize == 8:
        distances = ((values >> 32) * 2.0**32 - offset) + (values & 0xFFFFFFFF)
    else:
        distances = values.astype(np.float64) + (numbers.offset - offset)
    return np.asarray(distances, np.float64)


def _distance(value: Any, offset: float) -> float:
    if type(value) is int and 2**63 <= abs(value) < 1e300:  # too wide for the core
        return float(value - int(offset))
    number = as_number(value, offset)
    return math.nan if number is None else number
