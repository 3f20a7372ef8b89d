"""What a single Python value means: a gap, a number, a time or a label."""

import re
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, Literal, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from catclust._typing import Floats

# Times are held as seconds; a unit says what the seconds stand for.
Unit: TypeAlias = Literal["number", "datetime", "date", "duration"]

_EPOCH = datetime(1970, 1, 1)
_known_zones = cache(available_timezones)  # each call walks the zone files
_PLAIN_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_WRITTEN_NUMBER = re.compile(r"[\s($€£¥<>~+\-\u2212]*[.,]?\d[\d\s.,']*([eE][-+]?\d+)?[\s)%$€£¥]*")
_WRITTEN_DATE = re.compile(
    r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d\d?:\d\d.*)?\s*"
)
_WRITTEN_GAP = re.compile(r"\s*([-?.]+|n/?a|nan|null|#[A-Z/0]+[!?]?)\s*", re.IGNORECASE)
_PRESENCE = {"0": 0, "false": 0, "no": 0, "n": 0, "1": 1, "true": 1, "yes": 1, "y": 1}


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


def unit_of_type(kind: type) -> Unit | None:
    """Give the unit of values that are numeric, and None for labels."""
    if issubclass(kind, bool):
        return None
    if issubclass(kind, Real | Decimal):
        return "number"
    if issubclass(kind, date):
        return "datetime" if issubclass(kind, datetime) else "date"
    return "duration" if issubclass(kind, timedelta) else None


def timezone_name(zone: Any) -> str | None:
    """Name a time zone so that it can be saved. Fixed offsets become UTC."""
    if zone is None:
        return None
    return str(zone) if "/" in str(zone) and str(zone) in _known_zones() else "UTC"


def as_number(value: Any) -> float | None:
    """Read a number, a boolean, a time or plainly written digits; None for anything else."""
    if isinstance(value, str):
        return float(value) if _PLAIN_NUMBER.fullmatch(value) else None
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, datetime):
        return value.timestamp() if value.tzinfo else (value - _EPOCH).total_seconds()
    if isinstance(value, date):
        return (value - _EPOCH.date()).total_seconds()
    return value.total_seconds() if isinstance(value, timedelta) else None


def from_number(number: float, unit: Unit, timezone: str | None) -> Any:
    """Give the value that a number stands for; None for NaN."""
    if np.isnan(number):
        return None
    if unit == "number":
        return number
    if unit == "date":
        return _EPOCH.date() + timedelta(days=round(number / 86400))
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


def looks_numeric(value: Any) -> bool:
    """Tell whether a person would read the value as a number, as with "1,5" or "$ 12"."""
    if isinstance(value, str):
        return _WRITTEN_NUMBER.fullmatch(value) is not None and not looks_like_date(value)
    return unit_of_type(type(value)) == "number"


def looks_like_date(value: Any) -> bool:
    """Tell text that a person would read as a date, in whatever order of day and month."""
    return isinstance(value, str) and _WRITTEN_DATE.fullmatch(value) is not None


def looks_like_gap(value: Any) -> bool:
    """Tell text that often stands for a missing number, such as "?", "n/a" or "#DIV/0!"."""
    return isinstance(value, str) and _WRITTEN_GAP.fullmatch(value) is not None


def fold(text: str) -> str:
    """Drop what a reader would overlook: case, spacing, and how Unicode composes a letter."""
    return " ".join(unicodedata.normalize("NFKC", text).rstrip("\0").casefold().split())


def in_other_precision(numbers: Floats) -> Floats:
    """Give float32's 0.1 for float64's and the reverse; any other number stays as it is."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32)
    decimal = single.astype(str).astype(np.float64)
    twins = np.where(numbers == decimal, single, np.where(numbers == single, decimal, numbers))
    return np.where(np.abs(numbers) < 2**23, twins, numbers)  # beyond that, float32 is whole


def as_presence(value: Any) -> int | None:
    """Read 1 for a presence and 0 for an absence; None for anything else."""
    if isinstance(value, str) and value.strip().lower() in _PRESENCE:
        return _PRESENCE[value.strip().lower()]
    number = as_number(value)
    return int(number) if number is not None and number in {0, 1} else None
