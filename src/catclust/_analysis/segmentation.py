"""The result of `segment`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.describe import Description
from catclust._analysis.drift import Drift, Tally, compare
from catclust._analysis.recency import Backdated, DateLike, predict_as_of, predict_one_as_of
from catclust._analysis.reportable import Reportable
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import Stability
from catclust._analysis.typing_tool import TypingTool, build_tool
from catclust._checks import check_count, check_weights
from catclust._cluster.latent_class import LatentClass
from catclust._fit.base import Clusterer
from catclust._fit.fit_statistics import FitStatistics
from catclust._numeric import effective_weights
from catclust._report import quietly
from catclust._table.blocks import Set
from catclust._table.cells import as_coded
from catclust._table.table import Table, gather, match_table
from catclust._table.tabular import Tabular
from catclust._typing import Floats, Labels, TableLike

_WithUnseen = tuple[Labels, dict[Hashable, float]]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(Tabular, Reportable):
    """The result of `segment`. ``to_frame`` gives a row per segment.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Segment 0 is the largest. -1 is noise, or a row with no observed cell.
    n_clusters_ : int
    model_ : Clusterer
        The fitted estimator. Its labels are the same, unless there is a `numbering_`.
    numbering_ : ndarray or None
        The segment of each cluster of a `method` that was given.
    has_clusters_ : bool
        If not, several segments are only bands of one group.
    description_ : Description
    stability_ : Stability
    selection_ : Selection or None
        The table behind the choice of k, if k was chosen.
    reference_date_ : date or None
        From which the table's dates count back, if it has any.
    notes_ : tuple of str
        What was decided on the way, and why.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.segment([["a"], ["a"], ["b"]], 2, random_state=0).n_clusters_
    2
    """

    model_: Clusterer
    description_: Description
    stability_: Stability
    selection_: Selection | None
    notes_: tuple[str, ...]
    numbering_: Labels | None = None
    has_clusters_: bool = True
    reference_date_: date | None = None
    tallies: tuple[Tally | None, ...] | None = None  # of each column, for `drift`

    def _renumber(self, labels: Labels) -> Labels:
        segments: Labels = renumber(labels, self.numbering_)
        return segments

    @cached_property
    def labels_(self) -> Labels:
        """Each row's segment."""
        return self._renumber(self.model_.labels_)

    @property
    def n_clusters_(self) -> int:
        """The number of segments."""
        return len(self.description_.clusters)

    @overload
    def predict(
        self,
        X: TableLike,
        *,
        return_unseen: Literal[False] = False,
        reference_date: DateLike = None,
    ) -> Labels: ...
    @overload
    def predict(
        self, X: TableLike, *, return_unseen: Literal[True], reference_date: DateLike = None
    ) -> _WithUnseen: ...
    @overload
    def predict(
        self, X: TableLike, *, return_unseen: bool, reference_date: DateLike = None
    ) -> Labels | _WithUnseen: ...
    def predict(
        self, X: TableLike, *, return_unseen: bool = False, reference_date: DateLike = None
    ) -> Labels | _WithUnseen:
        """Give the segment of each new row.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        return_unseen : bool
            Whether to give `unseen_levels` as well.
        reference_date : date or ISO text, optional
            The day on which these rows were taken. Their dates count back from it, as those of
            the fit did from ``reference_date_``. Later dates give a warning without it.

        Returns
        -------
        ndarray of shape (n_rows,), and a dict if asked for
        """
        if return_unseen:
            X = gather(X, self.model_.schema_, match=True)
        labels = self._renumber(predict_as_of(self.model_, X, self.reference_date_, reference_date))
        return (labels, self.unseen_levels(X)) if return_unseen else labels

    def predict_one(self, record: Any, *, reference_date: DateLike = None) -> int:
        """Give the segment of one new row, with the label, errors and warnings of `predict`.

        Parameters
        ----------
        record : dict, named tuple, pandas Series or row of cells
            As in `Clusterer.predict_one`.
        reference_date : date or ISO text, optional
            As in `predict`.
        """
        label = predict_one_as_of(self.model_, record, self.reference_date_, reference_date)
        return label if label < 0 or self.numbering_ is None else int(self.numbering_[label])

    def _read(
        self, X: TableLike, reference_date: DateLike, weights: ArrayLike | None = None
    ) -> Table:
        """Read new rows once, with their dates counted back."""
        reader = Backdated.of(self.model_, self.reference_date_, reference_date)
        table = reader.read(X, "the segmentation")
        return replace(table, weights=check_weights(weights, len(table)))

    def _label(self, table: Table) -> Labels:
        return self._renumber(self.model_.predict(replace(table, weights=None)))

    def typing_tool(
        self,
        X: TableLike,
        max_columns: int = 5,
        *,
        sample_weight: ArrayLike | None = None,
        reference_date: DateLike = None,
    ) -> TypingTool:
        """Find the few columns that best reproduce the segments, and a model of those alone.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Rows to learn from, such as those of the fit. `predict` gives their segments.
        max_columns : int
        sample_weight : array-like of shape (n_rows,), optional
            Sampling weights, of which only the ratios matter.
        reference_date : date or ISO text, optional
            As in `predict`.

        Returns
        -------
        TypingTool
        """
        most = check_count("max_columns", max_columns)
        table = self._read(X, reference_date, sample_weight)
        return build_tool(table, self._label(table), self.n_clusters_, most, self.reference_date_)

    def drift(
        self,
        X: TableLike,
        *,
        sample_weight: ArrayLike | None = None,
        reference_date: DateLike = None,
    ) -> Drift:
        """Compare new rows with those of the fit: levels, ranges, gaps and the segments' shares.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        sample_weight : array-like of shape (n_rows,), optional
            Sampling weights, of which only the ratios matter.
        reference_date : date or ISO text, optional
            As in `predict`.

        Returns
        -------
        Drift
        """
        table, fit = self._read(X, reference_date, sample_weight), self.description_
        with quietly():  # new levels are in the result
            labels = self._label(table)
        return compare(table, labels, self.tallies, fit.sizes, fit.sizes.sum() + fit.n_unclustered)

    def predict_proba(self, X: TableLike, *, reference_date: DateLike = None) -> Floats:
        """Give each new row's share in each segment, as an array of rows x segments.

        Latent classes give posteriors, and fuzzy methods memberships. Any other method gives 1 to
        the row's segment. What belongs to noise is in no column. The arguments are as in `predict`.
        """
        segments = np.arange(self.n_clusters_)
        if not hasattr(self.model_, "predict_proba"):
            labels = np.asarray(self.predict(X, reference_date=reference_date))
            return np.equal.outer(labels, segments).astype(np.float64)
        if reference_date is not None or self.reference_date_ is not None:
            X = self._read(X, reference_date)
        clusters = self._renumber(np.arange(self.model_.n_clusters_, dtype=np.int32))
        shares: Floats = self.model_.predict_proba(X) @ np.equal.outer(clusters, segments)
        return shares

    def fit_statistics(
        self, X: TableLike, sample_weight: ArrayLike | None = None, **settings: Any
    ) -> FitStatistics:
        """Give `LatentClass.fit_statistics`, with its settings, but for sampling weights."""
        if not isinstance(self.model_, LatentClass):
            method = type(self.model_).__name__
            raise TypeError(f"Fit statistics are for latent classes, but the method is {method}.")
        table = match_table(X, self.model_.schema_, "the segmentation")
        weights = check_weights(sample_weight, len(table))
        weights = None if weights is None else effective_weights(weights)
        return self.model_.fit_statistics(table, weights, **settings)

    def unseen_levels(self, X: TableLike) -> dict[Hashable, float]:
        """Give, for each categorical column, the share of rows with a level that the fit never saw.

        A share that grows from batch to batch is a sign that the segments need refitting.
        """
        table = match_table(X, self.model_.schema_, "the segmentation")
        shares = {}
        for column, cells in zip(table.schema.columns, table.cells, strict=True):
            if isinstance(column, Set) and cells is not None:
                starts, codes, _ = column.entries(cells)
                rows = np.searchsorted(starts, np.flatnonzero(codes == column.unseen), "right")
                shares[column.name] = len(np.unique(rows)) / len(table)
            elif cells is not None and not (column.is_continuous or column.is_block):
                coded = as_coded(cells)
                is_seen = np.concatenate([[True], column.counts > 0, [False]])
                unseen = ~is_seen[column.codes(coded.values)]
                shares[column.name] = float(coded.counts[unseen].sum() / len(coded))
        return shares

    def _report_parts(self) -> dict[str, Any]:
        names = "description", "stability", "selection", "notes", "has_clusters"
        return {name: getattr(self, f"{name}_") for name in names}

    def profile(self, library: str = "pandas") -> TableLike:
        """Give every level and number by segment, as `Description.profile` does."""
        return self.description_.profile(library)

    def _columns(self) -> dict[Hashable, list[Any]]:
        return {
            "segment": list(self.description_.clusters),
            "size": self.stability_.sizes.tolist(),
            "stability": self.stability_.jaccard.tolist(),
            "verdict": self.stability_.verdicts,
            "description": list(self.description_.sentences.values()),
        }

    def _shown(self) -> dict[Hashable, list[Any]]:
        shown = self.description_._shown()
        judged = zip(self.stability_.jaccard, self.stability_.verdicts, strict=True)
        verdicts = [f"{verdict} ({jaccard:.2f})" for jaccard, verdict in judged]
        return {
            "segment": shown["cluster"],
            "size": shown["size"],
            "stability": [
                "" if cluster == "" else verdicts[cluster] for cluster in shown["cluster"]
            ],
            "what sets it apart": shown["what sets it apart"],
        }

    def _remark(self) -> str:
        return "\n".join([self.description_._remark().strip(), *self.notes_]).strip()


def renumber(labels: Any, numbering: Labels | None) -> Any:
    """Give each cluster its segment's number, lazily for a Dask series. -1 stays."""
    if numbering is None:
        return labels
    numbers = np.append(numbering, np.int32(-1))
    if isinstance(labels, np.ndarray):
        return numbers[labels]
    return labels.map(dict(enumerate(np.roll(numbers, 1), -1)), meta=labels._meta).astype(np.int32)
