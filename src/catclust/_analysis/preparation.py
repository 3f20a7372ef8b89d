"""Reading a raw table as a person would, and saying what was done to each column."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from catclust._report import quietly
from catclust._table.blocks import ALL_BLOCKS, MOST_EXPANDED, holds_sets
from catclust._table.cells import Cells, Coded, Numbers
from catclust._table.conform import without
from catclust._table.diagnostics import FEW_VALUES, is_identifier, no_answer_codes
from catclust._table.kinds import Ignored, Nominal
from catclust._table.read.sparse import SparseTable
from catclust._table.schema import Schema, read_unless_ignored, undeclared_columns
from catclust._table.table import Table, fit_table, open_table, schema_of
from catclust._typing import Array, Mask, TableLike

_CODE_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|key|code|zip|zipcode|postcode|sku))$|[a-z](Id|ID|Code)$"
)
_SPARSE = 100  # times as many whole numbers in the range as there are values
_GROSS = 10  # times the span of the middle 98%
_MOST_LISTED = 12
_WEIGHTS_NOTE = "Left out, because they are the rows' weights"


def listed(names: Iterable[Hashable], schema: Schema) -> str:
    """Join columns' titles for a note, which stays short on a wide table."""
    texts = [str(schema.titles.get(name) or name) for name in names]
    rest = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _distinct(cells: Cells) -> Array:
    """Give the values of a column of many plain numbers."""
    if not isinstance(cells, Numbers) or cells.unit != "number" or len(cells) <= FEW_VALUES:
        return np.zeros(0)
    return np.unique(cells.values[np.isfinite(cells.values)]).astype(np.float64)


def _identifies_rows(name: Hashable, cells: Cells, _: Array) -> bool:
    return is_identifier(name, cells) and not (isinstance(cells, Coded) and holds_sets(cells))


def _holds_weights(weights: Sequence[Any], _: Hashable, cells: Cells, __: Array) -> bool:
    """Tell a column that is proportional to one of these arguments."""
    if not isinstance(cells, Numbers):
        return False
    for given in weights:
        if np.shape(given) == cells.values.shape and np.ptp(own := np.asarray(given, float)) > 0:
            top = own.argmax()
            if np.allclose(own / own[top] * float(cells.values[top]), cells.values, 1e-6, 0):
                return bool(cells.values[top] > 0)
    return False


def _is_named_as_code(name: Hashable, _: Cells, values: Array) -> bool:
    return len(values) > 2 and bool(_CODE_NAME.search(str(name))) and not (values % 1).any()


def _is_flag(_: Hashable, __: Cells, values: Array) -> bool:
    """Standardised, a rare value lies so far out that its rows would get a segment for that."""
    return len(values) == 2


def _looks_like_codes(_: Hashable, cells: Cells, values: Array) -> bool:
    """Tell a few whole numbers that recur although they lie far and unevenly apart."""
    if not 2 < len(values) <= min(FEW_VALUES, len(cells) / 10) or (values % 1).any():
        return False
    step = np.gcd.reduce(np.diff(values).clip(max=2**62).astype(np.int64))
    return bool(np.ptp(values) > _SPARSE * len(values) * float(step))


class _Rule(NamedTuple):
    applies: Callable[[Hashable, Cells, Array], bool]
    kind: type
    note: str


_RULES = (  # the first that applies decides
    _Rule(_identifies_rows, Ignored, "Left out, because they identify rows"),
    _Rule(_is_named_as_code, Ignored, "Left out, because they are codes and no quantities"),
    _Rule(_is_flag, Nominal, "Taken as flags, because they have two values"),
    _Rule(_looks_like_codes, Nominal, "Taken as categories, because their numbers look like codes"),
)


def prepare(
    X: TableLike, schema: Schema | None, outcomes: Sequence[Hashable], weights: Sequence[Any] = ()
) -> tuple[Table, list[str]]:
    """Encode a table without its outcomes, and settle the columns that nobody declared."""
    source, schema = open_table(X), schema_of(X, schema)
    if isinstance(source, SparseTable) and source.rows.width > MOST_EXPANDED and not outcomes:
        return fit_table(source, schema, "mixed", blocks=ALL_BLOCKS), []
    schema = schema.declaring(source.names, {name: {"kind": Ignored} for name in outcomes})
    declarations = dict(zip(source.names, schema.declarations(source.names), strict=True))
    cells = read_unless_ignored(source, list(declarations.values()))
    changes: dict[Hashable, dict[str, Any]] = {}
    rules = (_Rule(partial(_holds_weights, weights), Ignored, _WEIGHTS_NOTE), *_RULES)
    decided: dict[_Rule, list[Hashable]] = {rule: [] for rule in rules}
    gaps: dict[tuple[int, ...], list[Hashable]] = {}
    for name, found in undeclared_columns(source, list(declarations.values()), cells).items():
        declared = declarations[name].missing_values
        with quietly():
            column = without(found, declared, name) if declared else found
        if not _CODE_NAME.search(str(name)) and (codes := tuple(no_answer_codes(column))):
            changes[name] = {"missing_values": declared + codes}
            gaps.setdefault(codes, []).append(name)
            column = without(column, codes, name)
        values = _distinct(column)
        if rule := next((rule for rule in rules if rule.applies(name, column, values)), None):
            decided[rule].append(name)
    n_left_out = sum(len(names) for rule, names in decided.items() if rule.kind is Ignored)
    has_others = n_left_out < sum(column is not None for column in cells)
    notes = []
    for rule, names in decided.items():
        if names and (has_others or rule.kind is not Ignored):
            changes |= {name: changes.get(name, {}) | {"kind": rule.kind} for name in names}
            notes.append(f"{rule.note}: {listed(names, schema)}.")
    for codes, names in gaps.items():
        notes.append(
            f"Took {', '.join(map(str, codes))} for no answer in: {listed(names, schema)}."
        )
    given = source.holding(source.n_rows, cells.__getitem__)
    return fit_table(given, schema.declaring(source.names, changes), "mixed"), notes


def gross_outliers(table: Table, min_share: float) -> Mask:
    """Flag rows with a number so far out that it would set its column's scale.

    They are fewer than a segment may be, or else none is flagged.
    """
    flagged = np.zeros(len(table), bool)
    for column, cells in zip(table.schema.columns, table.cells, strict=True):
        if isinstance(cells, Numbers) and column.is_continuous and column.low < column.high:
            low, high = np.nanquantile(cells.values, [0.01, 0.99], method="nearest").astype(float)
            if (reach := _GROSS * (high - low)) > 0 and column.weight and not column.period:
                flagged |= (cells.values < low - reach) | (cells.values > high + reach)
    return flagged if flagged.mean() < min_share else np.zeros_like(flagged)
