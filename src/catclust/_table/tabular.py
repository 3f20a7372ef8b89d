"""Results that print as a table, in a terminal or a notebook, and convert to a data frame."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from html import escape
from typing import Any

from catclust._state import State
from catclust._table.read.containers import build_container
from catclust._table.text import format_cell, format_rows
from catclust._typing import TableLike


@dataclass(frozen=True, eq=False, repr=False)
class Tabular(State, ABC):
    """A subclass gives its columns, and may show others and add a remark."""

    @abstractmethod
    def _columns(self) -> dict[Hashable, list[Any]]:
        """Give the columns of the data frame."""

    def _shown(self) -> dict[Hashable, list[Any]]:
        return self._columns()

    def _remark(self) -> str:
        return ""

    def to_frame(self, library: str = "pandas") -> TableLike:
        """Give the result as a data frame.

        Parameters
        ----------
        library : {"pandas", "polars", "pyarrow"}
        """
        return build_container(library, self._columns())

    def __repr__(self) -> str:
        shown = self._shown()
        table = format_rows(list(shown), list(zip(*shown.values(), strict=True)))
        remark = "\n".join(map(format_cell, self._remark().splitlines()))
        return f"{table}\n{remark}".rstrip()

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Any) -> str:
            texts = (escape(format_cell(cell)) for cell in cells)
            return (
                "<tr>"
                + "".join(f'<{tag} style="text-align:left">{t}</{tag}>' for t in texts)
                + "</tr>"
            )

        shown = self._shown()
        body = "".join(line("td", row) for row in zip(*shown.values(), strict=True))
        remark = "".join(f"<p>{escape(text)}</p>" for text in self._remark().splitlines())
        # These classes keep Jupyter and MathJax from typesetting dollar signs in users' text.
        table = f"<table>{line('th', shown)}{body}</table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{remark}</div>'
