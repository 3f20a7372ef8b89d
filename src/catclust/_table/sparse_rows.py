"""The cells of a sparse matrix, kept as it stores them."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from catclust._state import cached_property
from catclust._table.cells import Numbers
from catclust._typing import Array, Floats, Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseRows(Numbers):
    """Compressed sparse rows. `values` has no zero, and `indices` ascend within a row."""

    indices: Array = field(repr=False)
    starts: Array = field(repr=False)
    width: int

    @classmethod
    def of(cls, matrix: Any) -> "SparseRows":
        """Copy a matrix, sparse or dense."""
        rows = scipy_sparse().csr_array(matrix, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls(rows.data, indices=rows.indices, starts=rows.indptr, width=rows.shape[1])

    @cached_property
    def matrix(self) -> Any:
        """The same arrays, as SciPy's."""
        parts = self.values, self.indices, self.starts
        matrix = scipy_sparse().csr_array(parts, (len(self), self.width))
        matrix.check_format()  # they may come from a file
        return matrix

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Array) -> "SparseRows":
        """Select rows."""
        return SparseRows.of(self.matrix[rows])

    def missing(self) -> Mask:
        """Flag no row, as an implicit cell is a zero."""
        return np.zeros(len(self), bool)

    def to_list(self) -> list[Any]:
        """Give each row in full."""
        return list(self.matrix.toarray().tolist())

    def row_of(self, entry: int) -> int:
        """Find the row of a stored cell."""
        return int(np.searchsorted(self.starts, entry, "right")) - 1

    def column_sums(self, terms: Array | None, weights: Floats | None) -> Floats:
        """Total a term for each stored cell, or else 1, times its row's weight."""
        if weights is not None:
            each = np.repeat(weights, np.diff(self.starts))
            terms = each if terms is None else terms * each
        return np.bincount(self.indices, terms, self.width).astype(np.float64, copy=False)


def scipy_sparse() -> Any:
    """Give ``scipy.sparse``, which distances and trees of dense tables never load."""
    return import_module("scipy.sparse")
