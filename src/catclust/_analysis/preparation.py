"""Reading a raw table as a person would: without its identifiers, and with flags as categories."""

from collections.abc import Hashable, Sequence

from catclust._table.blocks import ALL_BLOCKS, MOST_EXPANDED, holds_sets
from catclust._table.cells import Cells, Coded, Numbers
from catclust._table.column import Column
from catclust._table.diagnostics import FEW_VALUES, is_identifier
from catclust._table.kinds import Ignored, Nominal
from catclust._table.read.sparse import SparseTable
from catclust._table.schema import Schema, read_unless_ignored, undeclared_columns
from catclust._table.table import Table, fit_table, open_table, schema_of
from catclust._typing import TableLike


def prepare(
    X: TableLike, schema: Schema | None, outcomes: Sequence[Hashable]
) -> tuple[Table, list[str]]:
    """Encode a table without its outcomes and identifiers, and say what was decided."""
    source = open_table(X)
    if isinstance(source, SparseTable) and source.rows.width > MOST_EXPANDED and not outcomes:
        return fit_table(source, schema_of(X, schema), "mixed", blocks=ALL_BLOCKS), []
    schema = schema_of(X, schema).declaring(source.names, dict.fromkeys(outcomes, Ignored))
    declarations = schema.declarations(source.names)
    cells = read_unless_ignored(source, declarations)
    undeclared = undeclared_columns(source, declarations, cells)
    identifiers = [
        name
        for name, column in undeclared.items()
        if is_identifier(name, column) and not (isinstance(column, Coded) and holds_sets(column))
    ]
    if len(identifiers) == sum(column is not None for column in cells):
        identifiers = []  # there is nothing else to go on
    flags = [name for name, column in undeclared.items() if _is_flag(column)]
    kinds: dict[Hashable, type[Column]] = dict.fromkeys(identifiers, Ignored) | dict.fromkeys(
        flags, Nominal
    )
    table = fit_table(
        source.holding(source.n_rows, cells.__getitem__),
        schema.declaring(source.names, kinds),
        "mixed",
    )
    listed = ", ".join(map(str, identifiers))
    return table, [f"Left out, because they identify rows: {listed}."] if identifiers else []


def _is_flag(cells: Cells) -> bool:
    """Tell numbers that take just two values in many rows.

    Standardised, a rare value lies so far out that its rows would get a segment for that alone.
    """
    if not isinstance(cells, Numbers) or cells.unit != "number":
        return False
    numbers = cells.values[~cells.missing()]
    others = numbers[numbers != numbers[:1]] if len(numbers) > FEW_VALUES else numbers[:0]
    return len(others) > 0 and bool((others == others[0]).all())
