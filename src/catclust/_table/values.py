"""What a single Python value means: a gap, a number, a time or a label.

The rules for text and numbers are those of `core/cells`, which also reads records outside Python.
"""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from importlib import import_module
from numbers import Real
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from catclust._native.cells import (
    as_number,
    as_presence,
    case_may_matter,
    fold,
    fold_words,
    in_other_precision,
    is_gap_word,
    parse,
    tidy,
)

__all__ = [
    "Unit",
    "as_number",
    "as_presence",
    "case_may_matter",
    "fold",
    "fold_words",
    "from_number",
    "in_other_precision",
    "is_gap_word",
    "join_texts",
    "normalise",
    "parse",
    "tidy",
    "timezone_name",
    "unit_of",
    "unit_of_type",
]

# What a column's numbers stand for: "number"; "datetime", "date", "time" or "duration", all held
# as seconds; or pandas periods such as "period[M]", held as their ordinals.
Unit: TypeAlias = str

_EPOCH = datetime(1970, 1, 1)
_known_zones = cache(available_timezones)  # each call walks the zone files
_LAST_MICROSECOND = 86400 - 1e-6  # of a day


def normalise(values: Iterable[Any]) -> list[Any]:
    """Make NumPy's scalars Python's, and every spelling of a missing cell None."""
    return [
        (value if value.strip() else None) if type(value) is str else _normalise(value)
        for value in values
    ]


def _normalise(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return value if value.strip() else None
    if value is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    return None if value != value else value  # noqa: PLR0124 - true of NaN and NaT


def join_texts(values: Sequence[Any]) -> str:
    """Join the values that are text with nulls, so that one look can clear them all."""
    try:
        return "\0".join(values)
    except TypeError:
        return "\0".join([value for value in values if isinstance(value, str)])


def unit_of_type(kind: type) -> Unit | None:
    """Give the unit of values that are numeric, and None for labels."""
    if issubclass(kind, bool):
        return None
    if issubclass(kind, Real | Decimal):
        return "number"
    if issubclass(kind, date):
        return "datetime" if issubclass(kind, datetime) else "date"
    if issubclass(kind, time | timedelta):
        return "time" if issubclass(kind, time) else "duration"
    return "period" if kind is getattr(sys.modules.get("pandas"), "Period", None) else None


def unit_of(value: Any) -> Unit | None:
    """Give a value's unit, with the frequency of a period."""
    unit = unit_of_type(type(value))
    return f"period[{value.freqstr}]" if unit == "period" else unit


def timezone_name(zone: Any) -> str | None:
    """Name a time zone so that it can be saved. Fixed offsets become UTC."""
    if zone is None:
        return None
    return str(zone) if "/" in str(zone) and str(zone) in _known_zones() else "UTC"


def from_number(number: float, unit: Unit, timezone: str | None) -> Any:
    """Give the value that a number stands for; None for NaN."""
    if np.isnan(number):
        return None
    if unit == "number":
        return number
    if unit == "date":
        return _EPOCH.date() + timedelta(days=round(number / 86400))
    if unit == "time":
        return (_EPOCH + timedelta(seconds=min(max(number, 0), _LAST_MICROSECOND))).time()
    if unit.startswith("period"):
        return import_module("pandas").Period(ordinal=round(number), freq=unit[7:-1])
    elapsed = timedelta(seconds=number)
    if unit == "duration":
        return elapsed
    # The last moment of 9999 often stands for "never", and a float rounds it out of range.
    moment = _EPOCH + min(max(elapsed, datetime.min - _EPOCH), datetime.max - _EPOCH)
    if timezone is None:
        return moment
    with suppress(OverflowError):
        return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(timezone))
    return moment.replace(tzinfo=UTC)
