"""Signs that a column is not what it seems, as a list of rules. `misread` has those for tables.

A rule gives a message, which becomes a `DataWarning`, or None. It raises where going on would be
wrong whatever the cells mean.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from catclust._report import warn
from catclust._table.cells import Cells, Coded, Numbers
from catclust._table.column import Column
from catclust._table.conform import lookalikes
from catclust._table.errors import CellError
from catclust._table.looks import is_mostly, looks_like_time, looks_numeric, units_of
from catclust._table.text import brief
from catclust._table.values import as_number, fold, is_gap_word, join_texts, parse
from catclust._typing import Array

FEW_VALUES = 20  # a column with no more distinct values than this can pass for categories
_SAMPLE = 1000
_INFINITIES = frozenset({math.inf, -math.inf})
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|key|index|no|nr|number)|^unnamed: \d+)$|[a-z](Id|ID)$")
_DECORATION = re.compile(r"(?m)\.$|</?\w+>|\*\*|\x1b\[[\d;]*m|[\u200b\ufeff]")
_DECORATION_START = re.compile("[.<*\x1b\u200b\ufeff]")
_GAPS_AMONG_WORDS = {"?", "??", "n/a", "n.a.", "n.a", "#n/a", "null", "nan", "<na>", "\\n"}
_HIGH_CODES = {9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9997, 9998, 9999, 99999, 999999}
_LOW_CODES = {-7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999}


def refuse_infinity(name: Hashable, cells: Numbers | Coded) -> None:
    """Name the first infinite cell, if there is one."""
    if isinstance(cells, Numbers):
        rows = np.flatnonzero(np.isinf(cells.values))[:1].tolist()
    else:
        if _INFINITIES.isdisjoint(cells.values):
            return
        rows = [cells.first_row(cells.values.index(x)) for x in _INFINITIES if x in cells.values]
    if rows:
        raise CellError(
            min(rows),
            f"Row {{row}} of column {name!r} is infinite (inf) or too large for a float. Give it "
            "a finite value, or NaN if it is missing.",
        )


def _at(coded: Coded, value: Any, message: str) -> CellError:
    return CellError(coded.first_row(coded.values.index(value)), message)


@lru_cache(1024)
def _is_id_name(name: str) -> bool:
    return _ID_NAME.search(name) is not None


def is_identifier(name: Hashable, cells: Cells) -> bool:
    """Tell labels that nearly all differ, and whole numbers that count rows or are named as IDs.

    Measurements and dates that arrived as text nearly all differ too, but identify nothing.
    """
    is_named_so = _is_id_name(str(name))
    if isinstance(cells, Numbers):
        return cells.unit == "number" and _counts_rows(cells.values, is_named_so=is_named_so)
    if not isinstance(cells, Coded) or len(cells.values) <= FEW_VALUES:
        return False
    gaps = [i for i, value in enumerate(cells.values) if value is None]
    n_observed = cells.counts.sum() - cells.counts[gaps].sum()
    if not len(cells.values) - len(gaps) >= 0.95 * n_observed > FEW_VALUES:
        return False
    if is_named_so or not is_mostly(cells, looks_numeric):
        return not is_mostly(cells, looks_like_time)
    texts = [str(value) for value in cells.values if value is not None]
    if not all(map(str.isdecimal, texts)):
        return False
    has_one_width = len(set(map(len, texts))) == 1
    return has_one_width or _counts_rows(np.array(list(map(float, texts))), is_named_so=False)


def _may_count_rows(numbers: Array, span: float) -> bool:
    """Clear most measurements by their first rows, whose step is a multiple of the column's."""
    head = list(filter(math.isfinite, numbers[:8].tolist()))
    step = math.gcd(*[int(x - head[0]) for x in head])
    return not (step and span > 2 * len(numbers) * step and span < 2**53)


def _counts_rows(numbers: Array, *, is_named_so: bool) -> bool:
    # The first rows clear most measurements, and spare them a sort.
    if len(numbers) <= FEW_VALUES or any(0 < x % 1 < 1 for x in numbers[:4].tolist()):
        return False
    head = list(filter(math.isfinite, numbers[:32].tolist()))
    if len(head) - len(set(head)) > 0.05 * min(len(numbers), _SAMPLE):
        return False
    for part in (numbers[:_SAMPLE], numbers)[len(numbers) <= _SAMPLE :]:
        observed = part[np.isfinite(part)]
        distinct = np.unique(observed).astype(np.float64)
        if not len(distinct) >= 0.95 * len(observed) > FEW_VALUES or (distinct % 1).any():
            return False
        # Measurements that fill half of their range would repeat often.
        step = np.gcd.reduce(np.diff(distinct).clip(max=2**62).astype(np.int64))
        if not (is_named_so or np.ptp(distinct) <= 2 * len(numbers) * float(step)):
            return False
    return True


def no_answer_codes(cells: Cells) -> list[int]:
    """Find the likes of 99 and -9 that stand far apart from a column's other numbers."""
    if not isinstance(cells, Numbers) or cells.unit != "number" or len(cells) <= FEW_VALUES:
        return []
    values = np.unique(cells.values[:-1][~cells.missing()[:-1]])  # the last may be a total
    return [] if cells.offset else _codes_apart(values)


def landmarks(column: Column, cells: Cells) -> frozenset[float]:
    """Give the few numbers of a part of a column that decide which codes stand apart in all."""
    if column.is_empty or column.offset or column.unit != "number":
        return frozenset()
    if not (isinstance(cells, Numbers) and _ends_in_code(column)):
        return frozenset({column.low, column.high})
    values = np.unique(cells.values[~cells.missing()])
    is_code = np.isin(values, list(_HIGH_CODES | _LOW_CODES))
    return frozenset(np.r_[values[is_code], values[~is_code][:1], values[~is_code][-1:]].tolist())


def _ends_in_code(column: Column) -> bool:
    return column.high in _HIGH_CODES or column.low in _LOW_CODES


def _codes_apart(values: Array) -> list[int]:
    is_code = np.isin(values, list(_HIGH_CODES | _LOW_CODES), assume_unique=True)
    if len(rest := values[~is_code]) < 2:
        return []
    low, high = float(rest[0]), float(rest[-1])
    is_scale = low == 1 and 4 <= high <= 7  # beside any other small numbers, 9 is a count

    def stands_apart(code: int) -> bool:
        if code < 0:
            return low >= 0
        return is_scale if code == 9 else code - high > high - low and code > 2 * high

    return list(filter(stands_apart, map(int, values[is_code].tolist())))


# Rules for a fitted column whose kind was inferred. The first that speaks is heard.


def _identifier(column: Column, cells: Cells) -> str | None:
    if column.is_measured:
        # A run of numbers in an array is more often a made-up measurement.
        is_wide = column.high - column.low >= 0.9 * len(cells) or not column.is_continuous
        could_be = is_wide and isinstance(column.name, str)
        if could_be and isinstance(cells, Numbers) and not _is_id_name(str(column.name)):
            could_be = _may_count_rows(cells.values, column.high - column.low)
    else:
        could_be = len(column.levels) > FEW_VALUES
    if not (could_be and is_identifier(column.name, cells)):
        return None
    return (
        f"Column {column.name!r} has another value in nearly every row, so it looks like an ID. "
        f"Leave it out with Schema(ignore=[{column.name!r}]), or declare its kind to keep it."
    )


def _times_as_text(column: Column, cells: Cells) -> str | None:
    if not (isinstance(cells, Coded) and is_mostly(cells, looks_like_time)):
        return None
    odd = (
        x for x in cells.values if isinstance(x, str) and parse(x) is None and not is_gap_word(x)
    )
    value = next(odd, None) or next(filter(looks_like_time, cells.values))
    message = (
        f"Column {column.name!r} holds times or dates as text, which count only as equal or not; "
        f"row {{row}} holds {brief(value)}. Convert them, write them as 2024-03-31 or 09:30, or "
        "declare the column nominal."
    )
    return str(_at(cells, value, message))


def _numbers_as_text(column: Column, cells: Cells) -> str | None:
    """Many could be measurements or codes, so they stop the fit. A few can pass for categories."""
    if not (isinstance(cells, Coded) and is_mostly(cells, looks_numeric)):
        return None
    texts = [value for value in cells.values if isinstance(value, str)]
    odd = [text for text in texts if not math.isfinite(as_number(text) or 0) or parse(text) is None]
    odd = [text for text in odd if not is_gap_word(text)] or odd
    units = units_of(odd)
    if len(units - {None}) > 2:  # labels such as 1st, 2nd and 3rd, or 1a, 1b and 2c
        return None
    is_many = len(column.levels) > FEW_VALUES
    is_scale = len(column.levels) <= 5 and all(text.strip()[:1].isdigit() for text in odd)
    if not is_many and (not odd or (is_scale and len(odd) < len(texts) and units != {None})):
        return None  # codes, or answers such as 2, 4 and "5more"
    if len(cells) <= FEW_VALUES and len(column.levels) <= 5 and not any(map(looks_numeric, odd)):
        return None
    name, value = column.name, (odd or texts or cells.values)[0]
    message = (
        f"Column {name!r} is text but mostly numbers; row {{row}} holds {brief(value)}. If they "
        f"are measurements, write them plainly and declare Schema(numeric=[{name!r}]), with any "
        f"word for a gap in missing_values; if they are codes, declare Schema(nominal=[{name!r}])."
    )
    if is_many:
        raise _at(cells, value, message)
    return f"{_at(cells, value, message)} They are taken as codes."


def _gap_among_words(column: Column, cells: Cells) -> str | None:
    if not isinstance(cells, Coded) or cells.origin == "number":
        return None
    for value in column.levels[:_SAMPLE]:
        if isinstance(value, str) and value.strip().lower() in _GAPS_AMONG_WORDS:
            message = (
                f"Row {{row}} of column {column.name!r} holds {value!r}, which is taken as a "
                f"level. If it is a gap, declare Schema(missing_values=[{value!r}]); if not, "
                "declare the column nominal."
            )
            return str(_at(cells, value, message)) if value in cells.values else None
    return None


def _case(column: Column, cells: Cells) -> str | None:
    for group in lookalikes(column.levels) if column.text == "tidied" else ():
        return (
            f"Column {column.name!r} has levels that differ only by case, such as {group[0]!r} and "
            f"{group[1]!r}. They stay apart, as case may matter in codes. Write them alike if it "
            "does not, or declare the column nominal if it does."
        )
    return None


def _decoration(column: Column, cells: Cells) -> str | None:
    """Find a level that is another one with markup or a full stop."""
    if not _DECORATION_START.search(join_texts(column.levels[:_SAMPLE])):
        return None
    texts = [level for level in column.levels[:_SAMPLE] if isinstance(level, str)]
    for text in texts:
        if (plain := _DECORATION.sub("", text)) != text and plain in texts:
            return (
                f"Column {column.name!r} has both {brief(plain)} and {brief(text)}, which count as "
                "different levels. Write them alike, or declare the column nominal."
            )
    return None


def _several_answers(column: Column, cells: Cells) -> str | None:
    """Find text that joins, in several ways, answers that other cells hold too."""
    if not (isinstance(cells, Coded) and cells.origin == "text"):
        return None
    for separator in filter(join_texts(column.levels[:_SAMPLE]).__contains__, ";|,"):
        texts = [level for level in column.levels[:_SAMPLE] if isinstance(level, str)]
        lists = [[part.strip() for part in text.split(separator)] for text in texts]
        uses = Counter(part for parts in lists for part in parts)
        first = {parts[0] for parts in lists}
        later = {part for parts in lists for part in parts[1:]}  # "Paris, France" shares none
        if len(texts) > 2 and first & later and 2 * sum(n > 1 for n in uses.values()) >= len(uses):
            value = next(text for text in texts if separator in text)
            message = (
                f"Column {column.name!r} seems to hold several answers in a cell; row {{row}} "
                f"holds {brief(value)}. Declare Schema(sets={{{column.name!r}: {separator!r}}}), "
                "or declare the column nominal."
            )
            return str(_at(cells, value, message))
    return None


def _no_answer(column: Column, cells: Cells) -> str | None:
    has_code = _ends_in_code(column) or not column.is_continuous
    if not (isinstance(cells, Numbers) and has_code and (codes := no_answer_codes(cells))):
        return None
    return _codes_message(column, codes, f" in row {np.argmax(cells.values == codes[0])}")


def _codes_message(column: Column, codes: list[int], where: str = "") -> str:
    return (
        f"Column {column.name!r} holds {codes[0]}{where}, "
        "far from its other numbers. If that stands for no answer, declare "
        f"Schema(missing_values={{{column.name!r}: {codes}}}); if not, declare the column numeric."
    )


_CATEGORY_RULES = (_identifier, _case, _decoration, _gap_among_words)
_TEXT_RULES = (_times_as_text, _numbers_as_text, _several_answers, *_CATEGORY_RULES)
_LABEL_RULES = {"text": _TEXT_RULES, "category": _CATEGORY_RULES}
_NUMBER_RULES = (_identifier, _no_answer)


def check_column(column: Column, cells: Cells) -> None:
    """Apply the rules to a fitted column. Declaring its kind exempts it."""
    if column.inferred_from:
        for rule in _LABEL_RULES.get(column.inferred_from, _NUMBER_RULES):
            if message := rule(column, cells):
                warn(message)
                return


def check_landmarks(column: Column, marks: frozenset[float]) -> None:
    """Look for no-answer codes in a column that was seen only in parts."""
    if column.inferred_from and (codes := _codes_apart(np.array(sorted(marks)))):
        warn(_codes_message(column, codes))


def check_growth(known: Column, grown: Column) -> None:
    """Warn once a column that the first batch showed as a flag turns out to be none."""
    if known.inferred_from == "flag" and all(x in {0, 1, None} for x in known.levels):
        for level in (x for x in grown.levels if x not in {0, 1, None}):
            warn(
                f"Column {known.name!r} held only 0 and 1 in the first batch, so it is nominal, "
                f"but now holds {level!r}. If it is a quantity, start again with "
                f"Schema(numeric=[{known.name!r}]); if not, declare it nominal."
            )
            return


def warn_of_unseen(column: Column, coded: Coded, codes: Array, *, has_order: bool) -> None:
    """Warn of new levels that have no place in an order, are of another type, or are misspelt."""
    value = coded.values[int(np.argmax(codes == column.unseen))]
    is_number = coded.origin == "number" and value is not None
    if has_order:
        warn(
            f"Ordinal column {column.name!r} holds {value!r}, which has no place in its order. It "
            "favours no row or cluster, and counts as missing."
        )
    elif is_number and column.levels and not column.code_of_number:
        warn(
            f"Column {column.name!r} holds numbers such as {value!r}, but its levels are labels "
            f"such as {column.levels[0]!r}, so none of them matches."
        )
    elif known := folded_levels(column):
        unseen = [coded.values[i] for i in np.flatnonzero(codes == column.unseen)[:_SAMPLE]]
        for text in unseen:
            if isinstance(text, str) and fold(text) in known:
                warn(
                    f"Column {column.name!r} has levels that differ only by case, spaces or "
                    f"Unicode form, such as {known[fold(text)]!a} and {text!a}. They count as "
                    "different levels."
                )
                return


def folded_levels(column: Column) -> dict[str, str]:
    """Index levels to hold misspellings against, unless so many would slow every batch."""
    levels = column.levels if column.unseen <= _SAMPLE else ()
    return {fold(level): level for level in levels if isinstance(level, str)}


def may_warn_of_unseen(column: Column, value: Any, folded: dict[str, str]) -> bool:
    """Tell whether `warn_of_unseen` could speak of a plain value. False is certain."""
    if isinstance(value, float) and not math.isfinite(value):
        return math.isinf(value)
    is_odd = fold(value) in folded if isinstance(value, str) else not column.code_of_number
    return (is_odd or column.is_ordered) and column.codes([value]) == [column.unseen]
