"""Deciding each column's kind, and learning its levels or its range."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catclust._native import scan
from catclust._table import audit
from catclust._table.binning import quantile_bins
from catclust._table.cells import (
    Cells,
    Coded,
    Numbers,
    as_coded,
    as_numbers,
    code_numbers,
    weigh_values,
)
from catclust._table.column import Column, Evidence, Kind
from catclust._table.errors import CellError
from catclust._table.schema import Declared, Reading
from catclust._table.values import as_number, as_presence
from catclust._typing import Floats


@dataclass
class _Draft:
    """A column on its way through the passes below, each of which takes the table at once."""

    name: Hashable
    declared: Declared
    cells: Cells
    kind: Kind
    inferred_from: Evidence | None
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
    _profile(list(drafts.values()), weights, reading)
    if reading != "mixed":
        _categorise(list(drafts.values()))
    _code([d for d in drafts.values() if d.kind not in {"numeric", "binned"}])
    columns = [
        _finish(drafts[j], reading, missing_is_level, weights)
        if j in drafts
        else Column(name, "ignored")
        for j, name in enumerate(names)
    ]
    return columns, [drafts[j].cells if j in drafts else None for j in range(len(names))]


def _draft(name: Hashable, cells: Cells, declared: Declared) -> _Draft:
    kind: Any = declared.kind
    if kind is not None:
        cells = as_numbers(cells, name) if kind == "numeric" else cells
        return _Draft(name, declared, cells, kind, None)
    if isinstance(cells, Numbers):
        return _Draft(name, declared, cells, "numeric", "number")
    if cells.order is not None:
        return _Draft(name, declared, cells, "ordinal", "category")
    if cells.origin == "text":
        audit.check_text(name, cells)
    return _Draft(name, declared, cells, "nominal", cells.origin)


def _profile(drafts: list[_Draft], weights: Floats | None, reading: Reading) -> None:
    """Profile the numbers, but for integers that will be levels and so have nothing to tell."""
    wanted = [
        draft
        for draft in drafts
        if isinstance(draft.cells, Numbers)
        and (draft.cells.values.dtype.kind == "f" or (draft.kind, reading) == ("numeric", "mixed"))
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
    numeric = [draft for draft in drafts if draft.kind == "numeric"]
    if all(map(_is_whole, drafts)):
        for draft in numeric:
            if draft.declared.kind is None:
                draft.kind, draft.inferred_from = "nominal", "code"
        numeric = [draft for draft in numeric if draft.kind == "numeric"]
    attempts = code_numbers([draft.numbers for draft in numeric], only_narrow=True)
    for draft, coded in zip(numeric, attempts, strict=True):
        if coded is not None and len(set(coded.values) - {None}) <= audit.FEW_VALUES:
            draft.cells, draft.kind, draft.inferred_from = coded, "nominal", "number"
        else:
            draft.kind, draft.inferred_from = "binned", "number"


def _code(drafts: list[_Draft]) -> None:
    waiting = [draft for draft in drafts if isinstance(draft.cells, Numbers)]
    for draft, coded in zip(waiting, code_numbers([d.numbers for d in waiting]), strict=True):
        assert coded is not None
        draft.cells = coded


def _finish(
    draft: _Draft, reading: Reading, missing_is_level: bool, weights: Floats | None
) -> Column:
    column = Column(draft.name, draft.kind, draft.inferred_from, draft.declared.weight)
    if draft.kind == "numeric":
        return _fit_numeric(column, draft)
    if draft.kind == "binned":
        return _fit_bins(replace(column, missing_is_level=missing_is_level), draft.numbers, weights)
    coded = as_coded(draft.cells)
    if coded.origin != "number":
        audit.refuse_infinity(draft.name, coded)
    if reading == "items" and draft.declared.kind is None and _is_binary(coded):
        column = replace(column, kind="asymmetric")
    if column.kind == "asymmetric":
        return _count(
            replace(column, levels=_absence_and_presence(draft.name, coded)), coded, weights
        )
    if column.kind == "ordinal":
        return _fit_ordinal(column, draft, missing_is_level and reading != "mixed", weights)
    levels = dict.fromkeys(coded.values)
    if not missing_is_level:
        levels.pop(None, None)
    column = replace(column, levels=tuple(levels), missing_is_level=missing_is_level)
    audit.warn_of_levels(column, coded)
    return _count(column, coded, weights)


def _count(column: Column, coded: Coded, weights: Floats | None) -> Column:
    totals = np.bincount(
        column.codes(coded.values), weigh_values(coded, weights), column.unseen + 1
    )
    return replace(column, counts=totals[1:-1].astype(np.float64))


def _fit_numeric(column: Column, draft: _Draft) -> Column:
    numbers, profile = draft.numbers, draft.profile
    assert profile is not None
    counts = np.array([profile["weight"]])
    column = replace(column, unit=numbers.unit, timezone=numbers.timezone, counts=counts)
    if profile["weight"] == 0:
        return column
    if draft.declared.kind is None:
        audit.warn_of_row_numbers(draft.name, numbers, profile)
    std = math.sqrt(profile["squares"] / profile["weight"])
    return replace(column, low=profile["low"], high=profile["high"], mean=profile["mean"], std=std)


def _fit_bins(column: Column, numbers: Numbers, weights: Floats | None) -> Column:
    edges, medians, counts = quantile_bins(numbers.values, weights)
    levels = numbers.restore(medians.astype(numbers.values.dtype))
    if column.missing_is_level and (gaps := numbers.missing()).any():
        levels.append(None)
        counts = np.append(counts, gaps.sum() if weights is None else weights[gaps].sum())
    return replace(column, levels=tuple(levels), counts=counts, edges=edges, unit=numbers.unit)


def _fit_ordinal(
    column: Column, draft: _Draft, missing_is_level: bool, weights: Floats | None
) -> Column:
    coded = as_coded(draft.cells)
    order = draft.declared.order or coded.order
    if order is None:
        numbers = {value: as_number(value) for value in coded.values if value is not None}
        if None in numbers.values():
            raise ValueError(
                f"Ordinal column {draft.name!r} needs the order of its levels: declare "
                f"Schema(ordinal={{{draft.name!r}: [lowest, ..., highest]}})."
            )
        order = tuple(sorted(numbers, key=lambda value: numbers[value] or 0))
    if missing_is_level and None in coded.values:
        order = (*order, None)
    column = replace(column, levels=order, missing_is_level=missing_is_level)
    if column.unseen in (codes := column.codes(coded.values)):
        index = codes.index(column.unseen)
        raise CellError(
            coded.first_row(index),
            f"Row {{row}} of ordinal column {draft.name!r} holds "
            f"{coded.values[index]!r}, which is not among its levels {list(order)}.",
        )
    return with_positions(_count(column, coded, weights))


def with_positions(column: Column) -> Column:
    """Work out an ordinal's range, mean and spread from its counts."""
    if column.is_empty:
        return column
    positions = np.flatnonzero(column.counts)
    shares = column.counts[positions] / column.counts.sum()  # exactly 1 in a constant column
    mean = np.sum(shares * positions)
    std = math.sqrt(np.sum(shares * (positions - mean) ** 2))
    return replace(
        column, low=float(positions[0]), high=float(positions[-1]), mean=float(mean), std=std
    )


def _is_binary(coded: Coded) -> bool:
    return coded.origin in {"number", "boolean"} and set(coded.values) <= {0, 1, None}


def _absence_and_presence(name: Hashable, coded: Coded) -> tuple[Any, Any]:
    spellings: dict[int | None, Any] = {}
    for index, value in enumerate(coded.values):
        if value is not None and as_presence(value) is None:
            raise CellError(
                coded.first_row(index),
                f"Asymmetric column {name!r} must hold 0/1, true/false or yes/no, but row "
                f"{{row}} holds {value!r}.",
            )
        spellings.setdefault(as_presence(value), value)
    absent, present = (False, True) if coded.origin == "boolean" else (0, 1)
    return spellings.get(0, absent), spellings.get(1, present)
