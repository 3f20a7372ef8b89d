"""What a single Python value means: a gap, a number, a time or a label."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from importlib import import_module
from numbers import Real
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from catclust._typing import Floats

# What a column's numbers stand for: "number"; "datetime", "date", "time" or "duration", all held
# as seconds; or pandas periods such as "period[M]", held as their ordinals.
Unit: TypeAlias = str

_EPOCH = datetime(1970, 1, 1)
_known_zones = cache(available_timezones)  # each call walks the zone files
_LAST_MICROSECOND = 86400 - 1e-6  # of a day
# Text that stands for no number, once folded.
GAP_WORDS = frozenset(
    {"?", "??", "-", "--", "\u2013", "\u2014", ".", "..", "...", "na", "n/a", "n.a.", "n.a", "nan"}
    | {"nat", "<na>", "null", "none", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?"}
    | {"#num!", "#null!"}
)
_PRESENCE = dict.fromkeys(["0", "false", "no", "n"], 0) | dict.fromkeys(
    ["1", "true", "yes", "y"], 1
)
_SHORT_WORDS = {"no", "y", "n", "ok"}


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


def parse(text: str) -> Any:
    """Read a plainly written number, or an ISO 8601 date or time; None for any other text."""
    text = text.strip()
    with suppress(ValueError):
        if text[4:5] == text[7:8] == "-":
            return (date if len(text) == 10 else datetime).fromisoformat(text)
        if text[2:3] == ":":
            return time.fromisoformat(text)
    return as_number(text)


def as_number(value: Any) -> float | None:
    """Read a number, a boolean, a time or plainly written digits; None for anything else."""
    if isinstance(value, str):
        if "_" in value or value.rstrip()[-1:].isalpha():  # float() takes "1_0" and "nan"
            return None
    elif not isinstance(value, Real | Decimal):
        return _time_as_number(value)
    try:
        return float(value)
    except ValueError:
        return None
    except OverflowError:
        return math.inf


def _time_as_number(value: Any) -> float | None:
    match unit_of_type(type(value)):
        case "datetime":
            return float(value.timestamp() if value.tzinfo else (value - _EPOCH).total_seconds())
        case "date":
            return float((value - _EPOCH.date()).total_seconds())
        case "time":
            return _time_as_number(datetime.combine(_EPOCH, value, tzinfo=None))
        case "duration":
            return float(value.total_seconds())
        case "period":
            return float(value.ordinal)
    return None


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


def is_gap_word(value: Any) -> bool:
    """Tell text that stands for a missing number, such as "?", "n/a" or "#DIV/0!"."""
    return isinstance(value, str) and value.strip().lower() in GAP_WORDS


def tidy(text: str) -> str:
    """Drop what a reader cannot see: extra spaces, and how Unicode composes a letter."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def fold(text: str) -> str:
    """Drop case too."""
    return tidy(text).casefold()


def case_may_matter(text: str) -> bool:
    """Tell a code from a word: it has a digit, at most two letters, or a capital within."""
    if len(text) <= 2:
        return text.lower() not in _SHORT_WORDS
    is_word = all(w.islower() or w.isupper() or w.istitle() for w in re.findall(r"[^\W\d]+", text))
    return not is_word or any(map(str.isdigit, text))


def fold_words(text: str) -> str:
    """Drop the case of words, but keep that of codes."""
    return tidy(text) if case_may_matter(tidy(text)) else fold(text)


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
