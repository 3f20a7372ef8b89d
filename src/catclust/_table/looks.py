"""What text looks like to a reader, where no parser would take it."""

import re
from collections.abc import Callable
from typing import Any

from catclust._table.cells import Cells, Coded
from catclust._table.values import as_number

_SAMPLE = 1000
_NUMBER = re.compile(  # as people write one: "1,5", "$ 12", "EUR 3", "34 mm"
    r"(?:USD|EUR|GBP|CHF)?[\s($€£¥<>~+='\"\-\u2212]*+[.,]?\d[\d\s.,'\u2019]*+(?:[eE][-+]?\d++)?"
    r"[\s)%$€£¥\"-]*+(?P<unit>[^\W\d_]{1,5}|°[CF]?)?\s*+"
)
_TIME = re.compile(
    r"\s*+((\d{4}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(\d\d){1,2}|\d{4}-(0\d|1[0-2]|Q[1-4])"
    r"|(\d\d?[ -])?(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*+"
    r"[ -](\d\d?, )?(\d\d){1,2})"
    r"([ T]\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?)\s*+"
)


def looks_like_time(value: Any) -> bool:
    return isinstance(value, str) and _TIME.fullmatch(value) is not None


def looks_numeric(value: Any) -> bool:
    if isinstance(value, str):
        return _NUMBER.fullmatch(value) is not None and not looks_like_time(value)
    return not isinstance(value, bool) and as_number(value) is not None


def is_mostly(cells: Cells, looks_so: Callable[[Any], bool]) -> bool:
    """Tell whether most distinct texts pass a test. Plain words fail a glance at the first few."""
    if not (isinstance(cells, Coded) and cells.origin == "text"):
        return False
    values = [value for value in cells.values[:_SAMPLE] if value is not None]
    return any(map(looks_so, values[:6])) and 2 * sum(map(looks_so, values)) > len(values)


def units_of(texts: list[str]) -> set[str | None]:
    """Give the units that follow the numbers among some texts. A bare number has None."""
    return {match["unit"] for text in texts[:_SAMPLE] if (match := _NUMBER.fullmatch(text))}
