"""Checks for columns that are probably not what they seem."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from catclust._native import scan
from catclust._report import warn
from catclust._table.cells import Cells, Coded, Numbers, as_numbers
from catclust._table.column import Column
from catclust._table.errors import CellError
from catclust._table.values import as_number, fold, looks_like_date, looks_like_gap, looks_numeric
from catclust._typing import Array

FEW_VALUES = 20  # a column with no more distinct values than this can pass for categories
_SAMPLE = 1000
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|key|index|no|nr|number)|^unnamed: \d+)$|[a-z](Id|ID)$")


def refuse_infinity(name: Hashable, cells: Numbers | Coded) -> None:
    """Name the first infinite cell, if there is one."""
    if isinstance(cells, Numbers):
        rows = np.flatnonzero(np.isinf(cells.values))[:1].tolist()
    else:
        rows = [
            cells.first_row(cells.values.index(x)) for x in (np.inf, -np.inf) if x in cells.values
        ]
    if rows:
        raise CellError(
            min(rows),
            f"Row {{row}} of column {name!r} is infinite (inf). Give it a finite value, or NaN "
            "if it is missing.",
        )


def _is_mostly(coded: Coded, looks_so: Callable[[Any], bool]) -> bool:
    """Tell whether most distinct values pass a test. Plain words fail a glance at the first few."""
    values = [value for value in coded.values[:_SAMPLE] if value is not None]
    return any(map(looks_so, values[:FEW_VALUES])) and 2 * sum(map(looks_so, values)) > len(values)


def is_mostly_numbers(coded: Coded) -> bool:
    """Tell text in which a person would see numbers."""
    return _is_mostly(coded, looks_numeric)


def check_text(name: Hashable, coded: Coded) -> None:
    """Stop at text that is mostly numbers, which could be either measurements or codes.

    A few values can pass for categories, so they get a warning, and only if something is amiss.
    """
    is_many = len(set(coded.values[:_SAMPLE]) - {None}) > FEW_VALUES
    if not is_mostly_numbers(coded):
        return
    texts = [value for value in coded.values if isinstance(value, str)]
    odd = [text for text in texts if as_number(text) is None]
    if not is_many:
        odd = [text for text in odd if looks_like_gap(text) or looks_numeric(text)]
        if not odd or len(coded) <= FEW_VALUES:
            return
    offender = (odd or texts or coded.values)[0]
    error = CellError(
        coded.first_row(coded.values.index(offender)),
        f"Column {name!r} is text but mostly numbers; row {{row}} holds {offender!r}. If they are "
        f"measurements, write them plainly and declare Schema(numeric=[{name!r}]); if they are "
        f"codes, declare Schema(nominal=[{name!r}]).",
    )
    if is_many:
        raise error
    warn(f"{error} They are taken as codes.")


def is_identifier(name: Hashable, cells: Cells) -> bool:
    """Tell labels that nearly all differ, and whole numbers that count rows or are named as IDs.

    Measurements and dates that arrived as text nearly all differ too, but identify nothing.
    """
    is_named_so = bool(_ID_NAME.search(str(name)))
    if isinstance(cells, Coded):
        if len(cells.values) <= FEW_VALUES or _is_mostly(cells, looks_like_date):
            return False
        n_observed = int(np.count_nonzero(~cells.missing()))
        if not len(set(cells.values) - {None}) >= 0.95 * n_observed > FEW_VALUES:
            return False
        if is_named_so or cells.origin != "text" or not is_mostly_numbers(cells):
            return True
        texts = [str(value) for value in cells.values if value is not None]
        if not all(map(str.isdecimal, texts)):
            return False
        if len(set(map(len, texts))) == 1:  # codes have one width
            return True
        cells = as_numbers(cells, name)
    if cells.unit != "number":
        return False
    numbers = cells.values[~cells.missing()]
    if not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    distinct = np.unique(numbers).astype(np.float64)
    if not len(distinct) >= 0.95 * len(numbers) > FEW_VALUES:
        return False
    # Measurements that fill half of their range would repeat often.
    step = np.gcd.reduce(np.diff(distinct).clip(max=2**62).astype(np.int64))
    return is_named_so or bool(np.ptp(distinct) <= 2 * len(distinct) * float(step))


def warn_of_levels(column: Column, coded: Coded) -> None:
    """Warn of dates and identifiers taken as labels, and of one level typed in two ways."""
    n_levels = len(column.levels)
    if column.inferred_from and n_levels > FEW_VALUES:
        if coded.origin == "text" and _is_mostly(coded, looks_like_date):
            warn(
                f"Column {column.name!r} holds dates as text, such as "
                f"{next(filter(looks_like_date, coded.values))!r}, so they count only as equal or "
                "not. Convert them to dates, or declare the column nominal or ignored."
            )
            return
        n_missing = sum(coded.counts[i] for i, value in enumerate(coded.values) if value is None)
        if n_levels >= 0.95 * (coded.counts.sum() - n_missing):
            _warn_of_identifier(
                column.name, f"has {n_levels:,} levels in {coded.counts.sum():,} rows"
            )
            return
    if coded.origin in {"text", "category"}:
        _warn_of_lookalikes(column.name, column.levels)


def _warn_of_lookalikes(name: Hashable, levels: Iterable[Any], known: Iterable[Any] = ()) -> None:
    seen = {fold(level): level for level in known if isinstance(level, str)}
    for level in levels:
        if isinstance(level, str) and (twin := seen.setdefault(fold(level), level)) != level:
            warn(
                f"Column {name!r} has levels that differ only by case, spaces or Unicode form, "
                f"such as {twin!a} and {level!a}. They count as different levels."
            )
            return


def warn_of_row_numbers(name: Hashable, numbers: Numbers, profile: "scan.Profile") -> None:
    """Warn of a named column that holds each of a run of whole numbers once."""
    n_rows = len(numbers)
    is_run = profile["whole"] and FEW_VALUES < n_rows == profile["high"] - profile["low"] + 1
    if is_run and isinstance(name, str) and len(np.unique(numbers.values)) == n_rows:
        _warn_of_identifier(name, "numbers the rows")


def _warn_of_identifier(name: Hashable, symptom: str) -> None:
    warn(
        f"Column {name!r} {symptom}, so it looks like an ID. Leave it out with "
        f"Schema(ignore=[{name!r}]), or declare its kind to keep it without this warning."
    )


def warn_of_unseen(column: Column, coded: Coded, codes: Array, *, has_order: bool) -> None:
    """Warn of new levels that have no place in an order, are of another type, or are misspelt."""
    value = coded.values[int(np.argmax(codes == column.unseen))]
    if has_order:
        warn(
            f"Ordinal column {column.name!r} holds {value!r}, which has no place in its order. It "
            "favours no row or cluster, and counts as missing."
        )
    elif (
        coded.origin == "number"
        and value is not None
        and column.levels
        and not column.code_of_number
    ):
        warn(
            f"Column {column.name!r} holds numbers such as {value!r}, but its levels are labels "
            f"such as {column.levels[0]!r}, so none of them matches."
        )
    elif column.unseen <= _SAMPLE:  # the cost of a batch must not grow with the model
        unseen = [coded.values[i] for i in np.flatnonzero(codes == column.unseen)[:_SAMPLE]]
        _warn_of_lookalikes(column.name, unseen, column.levels)
