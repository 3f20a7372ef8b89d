"""Results that can be written as a web page."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from catclust._fit.fit_statistics import FitStatistics
from catclust._lazy import require_extra

_Path = str | PathLike[str]


class _Options(TypedDict, total=False):
    title: str
    names: Sequence[str] | None
    statistics: FitStatistics | None


class Reportable(ABC):
    """A subclass gives its parts of the report."""

    @abstractmethod
    def _report_parts(self) -> dict[str, Any]:
        """Give arguments of `render`."""

    @overload
    def to_html(self, path: None = None, **options: Unpack[_Options]) -> str: ...
    @overload
    def to_html(self, path: _Path, **options: Unpack[_Options]) -> None: ...
    def to_html(
        self,
        path: _Path | None = None,
        *,
        title: str = "Segments",
        names: Sequence[str] | None = None,
        statistics: FitStatistics | None = None,
    ) -> str | None:
        """Write a report as one web page, which needs no other file. It needs the `plot` extra.

        The page has each segment's figures and a map of where rows are dense. It lists no rows.

        Parameters
        ----------
        path : str or path, optional
        title : str
        names : list of str, optional
            What to call each segment, in the order of the labels.
        statistics : FitStatistics, optional
            A result of ``fit_statistics``. Without it, latent classes have only the statistics that
            need no refit and no pairs of columns.

        Returns
        -------
        str or None
            The page, if there is no `path` to write it to.
        """
        require_extra("plot", "jinja2", "to_html")
        from catclust._analysis.report import render  # noqa: PLC0415 - optional

        page = render(title=title, names=names, statistics=statistics, **self._report_parts())
        if path is None:
            return page
        Path(path).write_bytes(page.encode(errors="replace"))
        return None
