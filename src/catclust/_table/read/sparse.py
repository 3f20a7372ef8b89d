"""Reading SciPy's sparse matrices, whose implicit cells are zeros."""

from functools import cached_property
from typing import Any

import numpy as np

from catclust._machine import require_memory
from catclust._table.cells import Cells, Keyed, as_numbers
from catclust._table.read.arrays import read_vector
from catclust._table.read.source import RawTable
from catclust._table.sparse_rows import SparseRows
from catclust._typing import Array


class SparseTable(RawTable):
    """Offers its rows as they are stored, or fills in a column in the narrowest exact dtype."""

    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2:
            raise ValueError(f"X must be a 2-D table, not a sparse array of shape {matrix.shape}.")
        super().__init__("array", matrix.shape[0], matrix.shape[1], self._fill_in)
        self.rows = SparseRows.of(matrix)

    def take(self, rows: Array) -> RawTable:
        """Select rows."""
        return SparseTable(self.rows.matrix[rows])

    @cached_property
    def _columns(self) -> tuple[Any, Array]:
        columns = self.rows.matrix.tocsc()
        stored = _narrowest(columns.data)
        require_memory(
            self.n_rows * len(self.names) * (stored.itemsize + 1),  # and a byte for its code
            f"A table of {self.n_rows:,} x {len(self.names):,} cells",
            "This method, or this schema, needs the zeros of the sparse matrix filled in. Use one "
            "that keeps it sparse, such as KMeans, or drop the rarest columns.",
        )
        return columns, stored

    def _fill_in(self, j: int) -> Cells | Keyed:
        columns, stored = self._columns
        span = slice(columns.indptr[j], columns.indptr[j + 1])
        values = stored[span] if stored.itemsize == 1 else _narrowest(stored[span])
        vector = np.zeros(self.n_rows, values.dtype)
        vector[columns.indices[span]] = values
        return read_vector(vector, j)


def _narrowest(numbers: Array) -> Array:
    if numbers.dtype.kind in "iuf":
        for dtype in (np.uint8, np.int16):
            with np.errstate(invalid="ignore"):
                if np.array_equal(narrow := numbers.astype(dtype), numbers):
                    return narrow
    return numbers


def sparse_rows(source: RawTable) -> SparseRows:
    """Read any table of numbers as sparse rows."""
    if isinstance(source, SparseTable):
        return source.rows
    pairs = zip(source.names, source.read(range(len(source.names))), strict=True)
    columns = [as_numbers(cells, name).values for name, cells in pairs if cells is not None]
    return SparseRows.of(np.stack(columns, axis=1))
