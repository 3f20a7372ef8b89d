"""Names, shares and figures, written for a reader."""

import math
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import numpy as np

from catclust._table.text import format_cell
from catclust._table.values import Unit, from_number


def format_column(name: Hashable, title: str | None = None) -> str:
    """Write a column's title or name on one line, so that a position does not read as a figure."""
    if title is not None:
        return format_cell(" ".join(title.split()))
    return f"column {name}" if isinstance(name, int) else format_cell(str(name))


def format_level(level: Any, label: str | None = None) -> str:
    """Write a level's label, or else the level, on one line."""
    if label is not None:
        return format_column(level, label)
    if isinstance(level, float) and level.is_integer() and abs(level) < 2**53:
        level = int(level)  # a gap in its column made it a float
    return "missing" if level is None else format_cell(str(level))


def in_share(share: float, overall: float) -> str:
    """Write a share beside the overall one, with enough digits to tell them apart."""
    for digits in range(3):
        texts = [format_share(value, digits) for value in (share, overall)]
        if texts[0] != texts[1] or np.isclose(share, overall):
            break
    return f"in {texts[0]} ({texts[1]} overall)"


def format_share(share: float, digits: int = 0) -> str:
    """Keep 0% for none and 100% for all."""
    step, text = 0.01 / 10**digits, f"{share:.{digits}%}"
    if float(text[:-1]) in {0, 100} and 1e-12 < share < 1 - 1e-12:
        return f"<{step:.{digits}%}" if share < 0.5 else f">{1 - step:.{digits}%}"
    return text


def tell_apart(values: list[float], unit: Unit, timezone: str | None) -> list[str]:
    """Write numbers in a column's units, with enough digits that they do not all look alike."""
    low, high = min(values), max(values)
    if unit.startswith("period"):
        return [str(from_number(x, unit, timezone)) for x in values]
    if unit == "time" and (high - low >= 180 or low == high):
        return [f"{from_number(round(x / 60) * 60 % 86400, unit, None):%H:%M}" for x in values]
    if unit != "number":
        step = next((s for s in (86400, 60, 1) if high - low >= 3 * s), 1e-6)
        if unit == "datetime" and step == 86400:
            return [str(from_number(x, unit, timezone)).split()[0] for x in values]
        times = [from_number(round(x / step) * step, unit, timezone) for x in values]
        return [str(time).removesuffix(", 0:00:00") for time in times]
    for digits in range(3, 16):
        texts = [
            f"{x:,.0f}" if 1e15 > abs(x) >= 10**digits - 0.5 else f"{x:,.{digits}g}" for x in values
        ]
        if len(set(texts)) > 1 or low == high:
            break
    return texts


def tell_from_offset(
    values: list[float], offset: float, unit: Unit, timezone: str | None
) -> list[str]:
    """Write numbers that count from a whole offset, with the digits that a float would lose."""
    span = max(values) - min(values)
    digits = int(np.clip(1 - np.floor(np.log10(span)), 0, 9)) if span else 0
    exact = [Decimal(offset) + round(Decimal(x), digits if span else 9) for x in values]
    if unit == "number":
        return [f"{x:,.{digits}f}" for x in exact]
    texts = []
    for x in exact:
        whole = math.floor(x)
        text, fraction = str(from_number(whole, unit, timezone)), f"{x - whole:f}"[1:].rstrip("0.")
        texts.append(re.sub(r"(:\d\d:\d\d)", rf"\g<1>{fraction}", text, count=1))
    return texts


def tell_phases(values: list[float], cycle: float, unit: Unit, timezone: str | None) -> list[str]:
    """Write places in a cycle. A date keeps only the parts that come round with it."""
    if unit in {"date", "datetime"} and 3600 < cycle <= 366 * 86400:
        form = "%H:%M" if cycle <= 86400 else "%A" if cycle <= 7 * 86400 else "%d %B"
        return [format(from_number(round(x / 60) * 60, unit, timezone), form) for x in values]
    if unit == "number":  # so that a mean near midnight does not read 1e-15
        digits = 2 - int(np.log10(cycle) // 1)
        values = [round(x, digits) for x in values]
    return tell_apart(values, unit, timezone)
