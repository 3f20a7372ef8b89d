"""Errors about the cells of the caller's table."""

from collections.abc import Iterator
from contextlib import contextmanager

from catclust._typing import Array


class NothingObservedError(ValueError):
    """A table has no cell to learn from.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.KModes(1).fit([[None]])
    Traceback (most recent call last):
    catclust...NothingObservedError: Every cell of X is missing.
    """

    def __str__(self) -> str:
        return "Every cell of X is missing."


class NoRowsError(ValueError):
    """A table has no rows, which only a prediction can do with."""

    def __str__(self) -> str:
        return "X has no rows (0 samples), and at least one is required."


class CellError(ValueError):
    """A cell cannot be used. The arguments are its row, and a message with ``{row}`` for that.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.encode([[1.0], [float("inf")]])
    Traceback (most recent call last):
    catclust...CellError: Row 1 of column 0 is infinite...
    """

    def __str__(self) -> str:
        row, message = self.args
        return str(message).replace("{row}", str(row))


@contextmanager
def rows_numbered(rows: Array | range | None) -> Iterator[None]:
    """Have errors about a selection of rows name the caller's rows. None selects them all."""
    try:
        yield
    except CellError as error:
        if rows is not None:
            error.args = int(rows[error.args[0]]), error.args[1]
        raise
