"""One record, in the forms that a caller may hold it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from catclust._report import warn


def fields_of(kind: type) -> tuple[str, ...]:
    """Give a named tuple's fields, unless some stand in for names that Python does not allow."""
    fields: tuple[str, ...] = getattr(kind, "_fields", ()) if issubclass(kind, tuple) else ()
    return () if any([field[0] == "_" for field in fields]) else fields  # noqa: C419 - quicker


def picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """Give a function that takes these keys' items, as a sequence however few they are."""
    return itemgetter(*keys) if len(keys) > 1 else lambda items: [items[key] for key in keys]


def as_record(record: Any, *, named: bool) -> Any:
    """Make a dict of a mapping, or of a Series for `named` columns, and a list of an array."""
    if isinstance(record, list | tuple):
        return record
    if isinstance(record, Mapping):
        return dict(record)
    if hasattr(record, "tocsc") and record.shape[:-1] in {(), (1,)}:
        return record
    if getattr(record, "ndim", None) == 1 and hasattr(record, "tolist"):
        is_time = isinstance(record, np.ndarray) and record.dtype.kind in "Mm"
        cells = list(record) if is_time else record.tolist()
        if not (named and hasattr(record, "iloc")):
            return cells
        if not record.index.is_unique:
            raise ValueError("The record has duplicate names in its index.")
        return dict(zip(record.index.tolist(), cells, strict=True))
    raise TypeError(
        "A record is a dictionary, a named tuple, a pandas Series or a row of cells, not "
        f"{type(record).__name__}. For a table, use predict."
    )


def warn_of_misspelt_keys(absent: Iterable[Hashable], unknown: Iterable[Hashable]) -> None:
    """Warn of a record that lacks some of the fit's keys, and has others."""
    warn(
        f"A record lacks {sorted(absent, key=str)}, taken as missing, but has "
        f"{sorted(unknown, key=str)}, which the fit never saw. Correct a misspelt key, "
        "or give None for a gap."
    )
