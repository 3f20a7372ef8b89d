"""Values that JSON lacks, each as a tag and a list of parts."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import narwhals.stable.v2 as nw
import numpy as np

from catclust._table.read.containers import build_container, open_container
from catclust._table.values import timezone_name

_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


class Value(NamedTuple):
    """How one type comes apart into values that can be saved, and is put together again."""

    split: Callable[[Any], Iterable[Any]]
    join: Callable[..., Any]


def _pandas() -> Any:
    """Import pandas, which is needed only if a file holds a value that Python has no type for."""
    return import_module("pandas")


def _join_datetime(text: str, zone: str | None) -> Any:
    has_nanoseconds = re.search(r"\.\d{7}", text)
    moment = _pandas().Timestamp(text) if has_nanoseconds else datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


def _join_timedelta(days: int, seconds: int, microseconds: int, nanoseconds: int = 0) -> Any:
    elapsed = timedelta(days, seconds, microseconds)
    return elapsed + _pandas().Timedelta(nanoseconds) if nanoseconds else elapsed


def _join_interval(left: Any, right: Any, closed: str) -> Any:
    pandas = _pandas()
    if isinstance(left, datetime | timedelta):
        kind = pandas.Timestamp if isinstance(left, datetime) else pandas.Timedelta
        left, right = kind(left), kind(right)
    return pandas.Interval(left, right, closed)


def _join_bits(state: dict[str, Any]) -> Any:
    bits = {name: getattr(np.random, name) for name in _GENERATORS}[state["bit_generator"]]()
    bits.state = state
    return bits


def _join_random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_join_bits(state))
    generator.set_state(state)
    return generator


def _split_frame(frame: Any) -> tuple[str, dict[Any, list[Any]]]:
    source = open_container(frame)
    cells = zip(source.names, source.read(range(len(source.names))), strict=True)
    return source.container, {name: column.to_list() for name, column in cells if column}


VALUES = {
    "float": Value(lambda x: [repr(float(x))], float),
    "bytes": Value(lambda x: [x.hex()], bytes.fromhex),
    "range": Value(lambda x: [x.start, x.stop, x.step], range),
    "Decimal": Value(lambda x: [str(x)], Decimal),
    "Fraction": Value(lambda x: [x.numerator, x.denominator], Fraction),
    "UUID": Value(lambda x: [x.hex], UUID),
    "datetime": Value(lambda x: [x.isoformat(), timezone_name(x.tzinfo)], _join_datetime),
    "date": Value(lambda x: [x.isoformat()], date.fromisoformat),
    "time": Value(lambda x: [x.isoformat()], time.fromisoformat),
    "timedelta": Value(
        lambda x: [x.days, x.seconds, x.microseconds, getattr(x, "nanoseconds", 0)], _join_timedelta
    ),
    "Interval": Value(lambda x: [x.left, x.right, x.closed], _join_interval),
    "Period": Value(lambda x: [str(x), x.freqstr], lambda *parts: _pandas().Period(*parts)),
    "Generator": Value(
        lambda x: [x.bit_generator.state], lambda state: np.random.Generator(_join_bits(state))
    ),
    "RandomState": Value(lambda x: [x.get_state(legacy=False)], _join_random_state),
    "list": Value(iter, lambda *items: list(items)),
    "dict": Value(dict.items, lambda *pairs: dict(pairs)),
    # Sorted, as the order of a set differs from one process to the next.
    "set": Value(lambda x: sorted(x, key=repr), lambda *items: set(items)),
    "frozenset": Value(lambda x: sorted(x, key=repr), lambda *items: frozenset(items)),
    "objects": Value(
        lambda x: [x.shape, tuple(x.ravel().tolist())],
        lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
    ),
    "records": Value(
        lambda x: [x.dtype.names, tuple(x[name] for name in x.dtype.names)],
        lambda names, columns: np.rec.fromarrays(columns, formats=None, names=names),
    ),
    "frame": Value(_split_frame, build_container),
}


def tag_of(value: Any) -> str:
    """Find a value's tag. Most are the name of its type or of a base: a Timestamp is a datetime."""
    if isinstance(value, np.ndarray):
        return "records" if value.dtype.names else "objects"
    for kind in type(value).__mro__:
        if kind.__name__ in VALUES:
            return kind.__name__
    if isinstance(nw.from_native(value, pass_through=True), nw.DataFrame):
        return "frame"
    raise TypeError(
        f"The model holds a {type(value).__name__} ({value!r:.60}), which cannot be saved. "
        "Convert such cells or settings to text or numbers."
    )
