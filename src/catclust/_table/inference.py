"""Deciding each column's kind, and fitting it."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from catclust._native import scan
from catclust._state import replace
from catclust._table import conform, diagnostics
from catclust._table.blocks import Set, holds_sets
from catclust._table.cells import Cells, Coded, Numbers, Origin, as_numbers, code_numbers
from catclust._table.column import Column, Observed, Reading, TextRule
from catclust._table.kinds import Asymmetric, Binned, Ignored, Nominal, Numeric, Ordinal
from catclust._table.offsets import choose_offset, with_offset
from catclust._table.schema import Declared
from catclust._typing import Floats

_FEWEST_TO_BIN = 5


@dataclass
class _Draft:
    """A column on its way through the passes below, each of which takes the table at once."""

    name: Hashable
    declared: Declared
    cells: Cells
    kind: type[Column]
    inferred_from: Origin | Literal["code", "flag"] | None
    profile: "scan.Profile | None" = None

    @property
    def numbers(self) -> Numbers:
        assert isinstance(self.cells, Numbers)
        return self.cells


def infer(
    names: Sequence[Hashable],
    cells: Sequence[Cells | None],
    declarations: Sequence[Declared],
    *,
    reading: Reading,
    missing_is_level: bool,
    weights: Floats | None,
) -> tuple[list[Column], list[Cells | None]]:
    """Fit every column, and give its cells in the form that suits its kind."""
    drafts = {
        j: _draft(name, column, declared)
        for j, (name, column, declared) in enumerate(zip(names, cells, declarations, strict=True))
        if column is not None
    }
    _profile(list(drafts.values()), weights, keeps_numbers=reading == "mixed")
    if reading != "mixed":
        _categorise(list(drafts.values()))
    else:
        _find_flags(list(drafts.values()))
    _code([d for d in drafts.values() if not d.kind.is_measured])
    columns = [
        _fit(drafts[j], reading, missing_is_level, weights) if j in drafts else Ignored(name)
        for j, name in enumerate(names)
    ]
    return columns, [drafts[j].cells if j in drafts else None for j in range(len(names))]


def _draft(name: Hashable, cells: Cells, declared: Declared) -> _Draft:
    raw, kind = cells, declared.kind
    if declared.missing_values:
        cells = conform.without(raw, declared.missing_values, name)
    if kind is Set or (kind is None and isinstance(cells, Coded) and holds_sets(cells)):
        return _Draft(name, declared, cells, Set, None if kind else "text")
    if kind in {None, Asymmetric} and conform.holds_ticks(raw, cells):
        cells = conform.as_ticks(raw, declared.missing_values)
    elif kind is None and isinstance(cells, Coded) and cells.origin == "text":
        had_gap_words = isinstance(raw, Coded) and cells is not raw and cells.values != raw.values
        cells = conform.parse_text(cells, name, had_gap_words=had_gap_words)
    elif kind is not None and kind.is_measured:
        cells = as_numbers(conform.without_gap_words(cells), name)
    if isinstance(cells, Numbers):
        conform.require_one_clock(name, cells)
    if kind is not None:
        is_ticks = isinstance(cells, Coded) and cells.origin == "ticks"
        return _Draft(name, declared, cells, kind, "ticks" if is_ticks else None)
    if isinstance(cells, Numbers):
        return _Draft(name, declared, cells, Numeric, "number")
    if cells.order is not None:
        return _Draft(name, declared, cells, Ordinal, "category")
    return _Draft(name, declared, cells, Nominal, cells.origin)


def _profile(drafts: list[_Draft], weights: Floats | None, *, keeps_numbers: bool) -> None:
    """Profile the numbers, but for integers that will be levels and so have nothing to tell."""
    wanted = [
        draft
        for draft in drafts
        if isinstance(draft.cells, Numbers)
        and (draft.cells.values.dtype.kind == "f" or (keeps_numbers and draft.kind.is_continuous))
    ]
    profiles = scan.profile([draft.numbers.values for draft in wanted], weights)
    for draft, profile in zip(wanted, profiles, strict=True):
        draft.profile = profile
        if profile["low"] == -math.inf or profile["high"] == math.inf:
            diagnostics.refuse_infinity(draft.name, draft.cells)
        if max(-profile["low"], profile["high"]) > 1e140:
            raise ValueError(
                f"Column {draft.name!r} holds numbers over 1e140, too large to square."
            )
        numbers = draft.numbers
        if draft.kind.is_measured and profile["weight"] > 0:
            offset = (
                0.0
                if draft.declared.period
                else choose_offset(numbers, profile["low"], profile["high"])
            )
            if offset != numbers.offset:
                draft.cells = with_offset(numbers, offset)
                (draft.profile,) = scan.profile([draft.numbers.values], weights)


def _find_flags(drafts: list[_Draft]) -> None:
    """Take 0/1 columns as booleans, unless the table is all plain numbers.

    Standardised, a rare 1 lies so far out that its rows would get a cluster for that alone.
    """
    plain = [d for d in drafts if d.kind.is_continuous and d.numbers.unit == "number"]
    if any(
        _has_values(d) for d in drafts if not d.kind.is_continuous or d.numbers.unit != "number"
    ):
        for draft in plain:
            found = draft.profile
            is_flag = found and found["whole"] and (found["low"], found["high"]) == (0, 1)
            if is_flag and draft.declared.kind is None and not draft.numbers.offset:
                draft.kind, draft.inferred_from = Nominal, "flag"


def _has_values(draft: _Draft) -> bool:
    return not isinstance(draft.cells, Coded) or any(x is not None for x in draft.cells.values)


def _is_whole(draft: _Draft) -> bool:
    if isinstance(draft.cells, Coded):
        return draft.cells.origin == "ticks" or not _has_values(draft)
    return draft.cells.unit == "number" and (draft.profile is None or draft.profile["whole"])


def _categorise(drafts: list[_Draft]) -> None:
    """Turn numeric columns into levels or bins."""
    for draft in drafts:
        draft.kind = draft.kind.cut() or draft.kind
    numeric = [draft for draft in drafts if draft.kind.is_continuous]
    may_be_codes = all(map(_is_whole, drafts))
    attempts = code_numbers([draft.numbers for draft in numeric], only_narrow=not may_be_codes)
    for draft, coded in zip(numeric, attempts, strict=True):
        draft.kind, draft.inferred_from = Binned, "number"
        if coded is None:
            continue
        distinct = set(coded.values) - {None}
        is_few = len(distinct) <= diagnostics.FEW_VALUES
        if may_be_codes and draft.declared.kind is None and (is_few or _are_codes(coded, distinct)):
            draft.cells, draft.kind, draft.inferred_from = coded, Nominal, "code"
        elif is_few:
            # Fractions that have hardly repeated so far are few only because the rows are.
            seldom_repeat = len(distinct) >= max(_FEWEST_TO_BIN, 0.75 * coded.counts.sum())
            if _is_whole(draft) or not seldom_repeat:
                draft.cells, draft.kind = coded, Nominal


def _are_codes(coded: Coded, distinct: set[Any]) -> bool:
    """Tell many whole numbers that name levels from those that measure something.

    Codes count up from 0 or 1, or else recur although they lie far apart. A measurement that
    recurs also takes the values in between.
    """
    low, high = min(distinct), max(distinct)
    if -1 <= low <= 1 and len(distinct) >= 0.8 * (high - low + 1):
        return True
    return bool(coded.counts.sum() >= 5 * len(distinct) and len(distinct) < 0.1 * (high - low))


def _code(drafts: list[_Draft]) -> None:
    waiting = [draft for draft in drafts if isinstance(draft.cells, Numbers)]
    if not waiting:
        return
    for draft, coded in zip(waiting, code_numbers([d.numbers for d in waiting]), strict=True):
        assert coded is not None
        draft.cells = coded


def _fit(draft: _Draft, reading: Reading, missing_is_level: bool, weights: Floats | None) -> Column:
    kind, cells, declared = draft.kind, draft.cells, draft.declared
    text: TextRule = "parsed"
    if isinstance(cells, Coded) and kind is not Set:
        order = declared.order or cells.order
        if cells.origin == "empty" or str in map(type, order or cells.values):
            text = "folded"
            if order is None:
                cells, text = conform.respell(cells, draft.name, weights)
                draft.cells = cells
        if cells.origin != "number":
            diagnostics.refuse_infinity(draft.name, cells)
        if reading == "items" and declared.kind is None and _is_binary(cells):
            kind = Asymmetric
    counts_gaps = missing_is_level and kind.can_count_gaps(reading)
    column = replace(
        _blank(kind),
        name=draft.name,
        inferred_from=draft.inferred_from,
        weight=declared.weight,
        missing_is_level=counts_gaps,
        missing_values=declared.missing_values,
        text=text,
        period=declared.period,
    )
    if kind is Set:
        column = replace(column, separator=declared.separator)
    order = declared.order and conform.order_without(declared.order, declared.missing_values)
    column = column.learn(Observed(cells, weights, order, draft.profile))
    if kind is not Set:
        diagnostics.check_column(column, cells)
    return column


@cache
def _blank(kind: type[Column]) -> Column:
    """Give a column to copy, which is quicker than setting each field of a frozen class."""
    return kind(None)


def _is_binary(coded: Coded) -> bool:
    return coded.origin in {"number", "boolean", "ticks"} and set(coded.values) <= {0, 1, None}
