"""Single values that JSON lacks, each as a tag and plain parts."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from catclust._table.values import timezone_name


class Scalar(NamedTuple):
    """How one type comes apart into values that can be saved, and is put together again."""

    split: Callable[[Any], tuple[Any, ...]]
    join: Callable[..., Any]


def _join_datetime(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


def _join_bits(state: dict[str, Any]) -> Any:
    kinds = (
        np.random.PCG64,
        np.random.PCG64DXSM,
        np.random.MT19937,
        np.random.Philox,
        np.random.SFC64,
    )
    bits = {kind.__name__: kind for kind in kinds}[state["bit_generator"]]()
    bits.state = state  # type: ignore[assignment]
    return bits


def _join_legacy(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_join_bits(state))
    generator.set_state(state)
    return generator


def _from_pandas(name: str) -> Callable[..., Any]:
    def join(*parts: Any) -> Any:  # pandas is needed only if a file holds such a level
        return getattr(import_module("pandas"), name)(*parts)

    return join


# Keyed by the name of the type, or of its nearest base: a pandas Timestamp is a datetime.
SCALARS = {
    "float": Scalar(lambda x: (repr(float(x)),), float),
    "bytes": Scalar(lambda x: (x.hex(),), bytes.fromhex),
    "range": Scalar(lambda x: (x.start, x.stop, x.step), range),
    "Decimal": Scalar(lambda x: (str(x),), Decimal),
    "Fraction": Scalar(lambda x: (x.numerator, x.denominator), Fraction),
    "UUID": Scalar(lambda x: (x.hex,), UUID),
    "datetime": Scalar(lambda x: (x.isoformat(), timezone_name(x.tzinfo)), _join_datetime),
    "date": Scalar(lambda x: (x.isoformat(),), date.fromisoformat),
    "time": Scalar(lambda x: (x.isoformat(),), time.fromisoformat),
    "timedelta": Scalar(lambda x: (x.days, x.seconds, x.microseconds), timedelta),
    "Interval": Scalar(lambda x: (x.left, x.right, x.closed), _from_pandas("Interval")),
    "Period": Scalar(lambda x: (str(x), x.freqstr), _from_pandas("Period")),
    "Generator": Scalar(
        lambda x: (x.bit_generator.state,), lambda s: np.random.Generator(_join_bits(s))
    ),
    "RandomState": Scalar(lambda x: (x.get_state(legacy=False),), _join_legacy),
}
