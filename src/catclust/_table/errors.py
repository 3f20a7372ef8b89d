"""Errors about the cells of the caller's table."""

from collections.abc import Iterator
from contextlib import contextmanager

from catclust._typing import Array


class NothingObservedError(ValueError):
    """A table has no cell to learn from."""

    def __str__(self) -> str:
        return "Every cell of X is missing."


class CellError(ValueError):
    """Its arguments are a row, and a message in which ``{row}`` stands for it."""

    def __str__(self) -> str:
        row, message = self.args
        return str(message).replace("{row}", str(row))


@contextmanager
def rows_numbered(rows: Array | None) -> Iterator[None]:
    """Have errors about a selection of rows name the caller's rows. None selects them all."""
    try:
        yield
    except CellError as error:
        if rows is not None:
            error.args = int(rows[error.args[0]]), error.args[1]
        raise
