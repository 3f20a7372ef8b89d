"""The rules by which raw cells become a column's values, at a fit and in new rows.

A fit chooses the rules and leaves them on the `Column` as plain data. They apply in this order:

1. `missing_values` become gaps.
2. If `inferred_from` is "ticks", a blank is 0 and a tick is 1.
3. If `text` is "parsed", text is read as a gap word, a boolean, a number or an ISO time.
4. `offset` is taken from numbers.

Other spellings of a level are then found by `Column.codes`. The core decides each distinct value
(`core/cells`), and its `input.c` takes a single cell through the same steps.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from catclust._native.cells import Gaps, is_tick, parse_level, read_tick
from catclust._table.cells import (
    Cells,
    Coded,
    Numbers,
    as_coded,
    as_numbers,
    require_same_clock,
    type_values,
    weigh_values,
)
from catclust._table.column import SPELLING_KEYS, Column, TextRule
from catclust._table.errors import CellError
from catclust._table.offsets import with_offset
from catclust._table.values import (
    case_may_matter,
    fold,
    is_gap_word,
    join_texts,
    parse,
    tidy,
    unit_of,
)
from catclust._typing import Floats

_ZERO_PADDED = re.compile(r"\s*0\d")


def conform(column: Column, cells: Cells) -> Cells:
    """Read new cells by a fitted column's rules."""
    if column.inferred_from == "ticks":
        return as_ticks(cells, column.missing_values)
    if column.missing_values:
        cells = without(cells, column.missing_values, column.name)
    if column.text != "parsed":
        return cells
    if isinstance(cells, Coded) and str in set(map(type, cells.values)):
        cells = replace(cells, values=[_parsed(value, column) for value in cells.values])
    if not column.is_measured or column.is_empty:
        return cells
    numbers = as_numbers(cells, column.name)
    if numbers.unit == "datetime" or column.timezone:
        require_one_clock(column.name, numbers)
        if "date" in column.unit and "date" in numbers.unit and not numbers.missing().all():
            require_same_clock(column.name, column.timezone, numbers.timezone)
    return with_offset(numbers, column.offset)


def _parsed(value: Any, column: Column) -> Any:
    if not isinstance(value, str):
        return value
    if column.is_measured:
        return None if is_gap_word(value) else value  # as_numbers reads it, or names the cell
    return parse_level(value)


def require_one_clock(name: Hashable, numbers: Numbers) -> None:
    """Refuse a column in which only some times have a zone."""
    for value in numbers.exact.values if numbers.exact and numbers.unit == "datetime" else ():
        if isinstance(value, datetime) and (value.tzinfo is None) != (numbers.timezone is None):
            require_same_clock(name, numbers.timezone, value.tzname())


def without(cells: Cells, missing_values: Sequence[Any], name: Hashable) -> Cells:
    """Make gaps of the listed values and ranges."""
    if isinstance(cells, Numbers):
        if cells.exact is None and cells.values.dtype.kind != "f" and cells.values.max() >= 2**53:
            cells = replace(cells, exact=as_coded(cells))
        if cells.exact is None:
            gaps, numbers = np.zeros(len(cells), bool), cells.values + cells.offset
            for low, high in Gaps(missing_values).ranges(cells.unit):
                gaps |= (low <= numbers) & (numbers <= high)
            if not gaps.any():
                return cells
            clock = (
                None
                if cells.clock is None
                else np.where(gaps, np.array("NaT", cells.clock.dtype), cells.clock)
            )
            return replace(cells, values=np.where(gaps, np.nan, cells.values), clock=clock)
        exact = _without_values(cells.exact, missing_values)
        return replace(cells, values=np.where(exact.missing(), np.nan, cells.values), exact=exact)
    if not isinstance(cells, Coded):
        return cells
    coded = _without_values(cells, missing_values)
    return type_values(coded, name) if coded.origin == "text" else coded


def is_listed(values: Sequence[Any], missing_values: Sequence[Any]) -> list[bool]:
    """Flag the values that stand for a gap. Words match in any spelling, and "99" matches 99."""
    gaps = Gaps(missing_values)
    return [value in gaps for value in values]


def _without_values(coded: Coded, missing_values: Sequence[Any]) -> Coded:
    gaps = is_listed(coded.values, missing_values)
    values = [None if is_gap else value for value, is_gap in zip(coded.values, gaps, strict=True)]
    return replace(coded, values=values, order=order_without(coded.order, missing_values))


def order_without(
    order: tuple[Any, ...] | None, missing_values: Sequence[Any]
) -> tuple[Any, ...] | None:
    """Drop the levels that stand for a gap."""
    if order is None or not missing_values:
        return order
    gaps = is_listed(order, missing_values)
    return tuple(level for level, is_gap in zip(order, gaps, strict=True) if not is_gap)


def holds_ticks(raw: Cells, kept: Cells) -> bool:
    """Tell a column of only ticks and blanks, given its cells with and without missing values."""
    if isinstance(kept, Numbers):
        if kept.unit != "number":
            return False
        for x in kept.values[:4].tolist():
            if x < 1 or x > 1:  # NaN is neither
                return False
        is_ticked = np.fmin.reduce(kept.values) == 1 == np.fmax.reduce(kept.values)
    elif isinstance(kept, Coded) and kept.order is None:
        for x in kept.values:
            if not (x is None or is_tick(x)):
                return False
        is_ticked = any(kept.values)
    else:
        return False
    return bool(is_ticked and not kept.is_typed and raw.missing().any())


def as_ticks(cells: Cells, missing_values: Sequence[Any]) -> Coded:
    """Read a tick as 1 and a blank as 0."""
    coded = as_coded(cells)
    if coded.origin == "ticks":
        return coded
    pairs = zip(coded.values, is_listed(coded.values, missing_values), strict=True)
    values = [None if is_gap else read_tick(value) for value, is_gap in pairs]
    return replace(coded, values=values, origin="ticks")


def parse_text(coded: Coded, name: Hashable, *, had_gap_words: bool) -> Cells:
    """Read text that is all measurements, times or booleans, and leave any other as it is.

    Whole numbers alone may be codes that were made text on purpose. Spaces, or a word for a gap,
    show why a reader left them as text.
    """
    values = []
    for value in coded.values:
        found = parse_level(value) if isinstance(value, str) else value
        had_gap_words |= found is None and value is not None
        if isinstance(found, str) and (
            (found := parse(value)) is None or _ZERO_PADDED.match(value)
        ):
            return coded
        values.append(found)
    units = {unit_of(value) for value in values if value is not None}
    texts = (value.lstrip("+-") for value in coded.values if isinstance(value, str))
    if not units or (not (had_gap_words or coded.had_spaces) and all(map(str.isdecimal, texts))):
        return coded
    cells = type_values(replace(coded, values=values), name)
    if isinstance(cells, Numbers):
        return replace(cells, exact=None) if units == {"number"} else cells
    return cells if cells.origin == "boolean" else coded


def without_gap_words(cells: Cells) -> Cells:
    """Make gaps of the words that stand for no number."""
    if not isinstance(cells, Coded):
        return cells
    return replace(cells, values=[None if is_gap_word(value) else value for value in cells.values])


def lookalikes(values: Sequence[Any]) -> list[list[str]]:
    """Group the texts that differ only by case, spaces or Unicode form."""
    at_once = fold(join_texts(values)).replace(" ", "").split("\0")
    if len(set(at_once)) == len(at_once):
        return []
    groups = defaultdict(list)
    for text in dict.fromkeys(value for value in values if isinstance(value, str)):
        groups[fold(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]


def respell(coded: Coded, name: Hashable, weights: Floats | None) -> tuple[Coded, TextRule]:
    """Write each level in its commonest spelling, and say how others are to be matched."""
    _require_unicode(coded, name)
    is_unique = len(coded.values) > 1000 and len(coded.values) > 0.95 * coded.counts.sum()  # IDs
    groups = [] if is_unique else lookalikes(coded.values)
    if not groups:
        return coded, "folded"
    cased = [texts for group in groups if len(texts := set(map(tidy, group))) > 1]
    keeps_case = any(case_may_matter(text) for texts in cased for text in texts)
    rule: TextRule = "tidied" if keeps_case else "folded"
    key = SPELLING_KEYS[rule]
    totals: Counter[Any] = Counter()
    for value, total in zip(coded.values, weigh_values(coded, weights).tolist(), strict=True):
        totals[value] += total
    texts = {text for group in groups for text in group}
    ranked = sorted(texts, key=lambda text: (totals[text], text == tidy(text), text))
    commonest = {key(text): text for text in ranked}
    values = [commonest[key(value)] if value in texts else value for value in coded.values]
    return coded if coded.is_typed else replace(coded, values=values), rule


def _require_unicode(coded: Coded, name: Hashable) -> None:
    if join_texts(coded.values).isascii():
        return
    for text in (value for value in coded.values if isinstance(value, str)):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise CellError(
                coded.first_row(coded.values.index(text)),
                f"Row {{row}} of column {name!r} holds {text[:60]!a}, which is not valid Unicode. "
                "Read the file again in its own encoding.",
            ) from None
