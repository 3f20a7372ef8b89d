"""A user's table with its container known and its columns not yet read."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from catclust._table.cells import Cells, Keyed, Numbers, code_keys
from catclust._table.errors import NoRowsError
from catclust._typing import Array


class RawTable:
    """Columns are read on request, so one that is ignored can hold anything.

    `columns` is their names, or their number if they have none; positions then serve as names.
    """

    schema: Any = None  # if it is a Table, the schema that was learnt from these very rows

    def __init__(
        self,
        container: str,
        n_rows: int,
        columns: Sequence[Hashable] | int,
        read_column: Callable[[int], Cells | Keyed],
    ) -> None:
        self.container = container
        self.n_rows = n_rows
        self.named = not isinstance(columns, int)
        self.names = tuple(range(columns) if isinstance(columns, int) else columns)
        self._read_column = read_column
        if n_rows == 0:
            raise NoRowsError
        if not self.names:
            raise ValueError(
                f"X has no columns: 0 feature(s) (shape=({n_rows}, 0)) while a minimum of 1 is "
                "required."
            )
        self.require_unique(self.names)

    @classmethod
    def of_names(cls, container: str, names: Sequence[Hashable]) -> "RawTable":
        """Stand in for a table whose cells are elsewhere."""
        return cls(container, 1, names, lambda _: Numbers(np.full(1, np.nan)))

    @staticmethod
    def require_unique(names: Sequence[Hashable]) -> None:
        """Refuse names that would not say which column is meant."""
        if len(set(names)) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"X has duplicate column names: {repeated}.")

    def read(self, positions: Sequence[int | None]) -> list[Cells | None]:
        """Read the columns at these positions, passing over each None."""
        wanted = [self._read_column(j) for j in positions if j is not None]
        cells = iter(code_keys(wanted, self.n_rows))
        return [None if j is None else next(cells) for j in positions]

    def take(self, rows: Array) -> "RawTable":
        """Select rows."""

        def read(j: int) -> Cells:
            (cells,) = self.read([j])
            assert cells is not None
            return cells.take(rows)

        return self.holding(len(rows), read)

    def holding(self, n_rows: int, read_column: Callable[[int], Any]) -> "RawTable":
        """Put other cells under the same columns."""
        columns = self.names if self.named else len(self.names)
        return RawTable(self.container, n_rows, columns, read_column)
