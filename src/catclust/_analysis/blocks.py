"""Sets and sparse rows as SciPy's matrices, from which no dense copy is made."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catclust._table.blocks import Block
from catclust._table.column import MISSING
from catclust._table.table import Table
from catclust._typing import Floats, Mask


def rows_of_block(table: Table, block: Block) -> tuple[Any, Mask]:
    """Give rows x items or columns, and flag the rows that are not missing."""
    cells = table.cells[table.schema.names.index(block.name)]
    assert cells is not None
    starts, codes, values = block.entries(cells)
    values = np.ones(len(codes)) if values is None else values
    by_code = csr_array((values, codes, starts), (len(table), block.width + 2))
    return by_code[:, 1:-1], by_code[:, [MISSING]].sum(axis=1) == 0


def sums_by_group(rows: Any, groups: Any, weights: Floats, n_groups: int) -> Any:
    """Give groups x columns, still sparse. Rows of group -1 join none."""
    members = np.flatnonzero(groups >= 0)
    where = groups[members], members
    return csr_array((weights[members], where), (n_groups, len(groups))) @ rows
