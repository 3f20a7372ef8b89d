"""Deciding each column's kind, and fitting it."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from catclust._native import scan
from catclust._table import audit
from catclust._table.cells import Cells, Coded, Numbers, Origin, as_numbers, code_numbers
from catclust._table.column import Column, Observed, Reading
from catclust._table.kinds import Asymmetric, Binned, Ignored, Nominal, Numeric, Ordinal
from catclust._table.schema import Declared
from catclust._typing import Floats


@dataclass
class _Draft:
    """A column on its way through the passes below, each of which takes the table at once."""

    name: Hashable
    declared: Declared
    cells: Cells
    kind: type[Column]
    inferred_from: Origin | Literal["code"] | None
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
    _code([d for d in drafts.values() if not d.kind.is_measured])
    columns = [
        _fit(drafts[j], reading, missing_is_level, weights) if j in drafts else Ignored(name)
        for j, name in enumerate(names)
    ]
    return columns, [drafts[j].cells if j in drafts else None for j in range(len(names))]


def _draft(name: Hashable, cells: Cells, declared: Declared) -> _Draft:
    if (kind := declared.kind) is not None:
        cells = as_numbers(cells, name) if kind.is_measured else cells
        return _Draft(name, declared, cells, kind, None)
    if isinstance(cells, Numbers):
        return _Draft(name, declared, cells, Numeric, "number")
    if cells.order is not None:
        return _Draft(name, declared, cells, Ordinal, "category")
    if cells.origin == "text":
        audit.check_text(name, cells)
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
            audit.refuse_infinity(draft.name, draft.cells)
        if max(-profile["low"], profile["high"]) > 1e140:
            raise ValueError(
                f"Column {draft.name!r} holds numbers over 1e140, too large to square."
            )


def _is_whole(draft: _Draft) -> bool:
    if isinstance(draft.cells, Coded):
        return all(value is None for value in draft.cells.values)
    return draft.cells.unit == "number" and (draft.profile is None or draft.profile["whole"])


def _categorise(drafts: list[_Draft]) -> None:
    """Turn numeric columns into levels or bins."""
    numeric = [draft for draft in drafts if draft.kind.is_continuous]
    if all(map(_is_whole, drafts)):
        for draft in numeric:
            if draft.declared.kind is None:
                draft.kind, draft.inferred_from = Nominal, "code"
        numeric = [draft for draft in numeric if draft.kind.is_continuous]
    attempts = code_numbers([draft.numbers for draft in numeric], only_narrow=True)
    for draft, coded in zip(numeric, attempts, strict=True):
        if coded is not None and len(set(coded.values) - {None}) <= audit.FEW_VALUES:
            draft.cells, draft.kind, draft.inferred_from = coded, Nominal, "number"
        else:
            draft.kind, draft.inferred_from = Binned, "number"


def _code(drafts: list[_Draft]) -> None:
    waiting = [draft for draft in drafts if isinstance(draft.cells, Numbers)]
    for draft, coded in zip(waiting, code_numbers([d.numbers for d in waiting]), strict=True):
        assert coded is not None
        draft.cells = coded


def _fit(draft: _Draft, reading: Reading, missing_is_level: bool, weights: Floats | None) -> Column:
    kind, cells, declared = draft.kind, draft.cells, draft.declared
    if isinstance(cells, Coded):
        if cells.origin != "number":
            audit.refuse_infinity(draft.name, cells)
        if reading == "items" and declared.kind is None and _is_binary(cells):
            kind = Asymmetric
    counts_gaps = missing_is_level and kind.can_count_gaps(reading)
    column = kind(draft.name, draft.inferred_from, declared.weight, missing_is_level=counts_gaps)
    return column.learn(Observed(cells, weights, declared.order, draft.profile))


def _is_binary(coded: Coded) -> bool:
    return coded.origin in {"number", "boolean"} and set(coded.values) <= {0, 1, None}
