"""Plain-text tables for the terminal."""

from collections.abc import Sequence
from typing import Any


def format_rows(header: Sequence[Any], rows: Sequence[Sequence[Any]]) -> str:
    """Align rows under a header."""
    lines = [[format_cell(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def counted(n: int, noun: str) -> str:
    """Write "1 level" or "2 levels"."""
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"


def brief(value: Any) -> str:
    """Quote a cell in a message, however long it is."""
    return repr(f"{value[:60]}..." if isinstance(value, str) and len(value) > 60 else value)


def format_cell(cell: Any) -> str:
    """Write a value on one line, with no control character."""
    if isinstance(cell, float):
        return f"{cell:.4g}" if abs(cell) < 1e4 else f"{cell:.0f}"
    text = "-" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)
