"""A few columns that reproduce the segments: naive Bayes with forward selection.

The selection is that of Langley and Sage (1994). It is repeated inside each fold, as otherwise
the accuracy would be overstated (Ambroise and McLachlan, 2002).
"""

import heapq
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.special import softmax

from catclust._analysis.recency import DateLike, predict_as_of, predict_one_as_of
from catclust._analysis.wording import format_column
from catclust._cluster.latent_class import LatentClass
from catclust._fit import m_step
from catclust._fit.records import table_of_one
from catclust._model.mixture import safe_log
from catclust._model.summaries import Summaries
from catclust._numeric import effective_weights
from catclust._sampling import sample_rows
from catclust._table.errors import NoRowsError
from catclust._table.read.lazy import is_lazy
from catclust._table.read.records import as_record
from catclust._table.read.source import RawTable
from catclust._table.schema import Schema
from catclust._table.table import Table, open_table
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, Labels, Mask, TableLike

_FOLDS = 5
_MOST_ROWS = 4000  # on which columns are chosen; they know an accuracy to within a point
_SHORTLIST = 50  # of the columns that are best alone


@dataclass(frozen=True, eq=False, repr=False)
class TypingTool(Tabular):
    """The result of `Segmentation.typing_tool`. ``to_frame`` gives a row per length.

    Attributes
    ----------
    columns_ : list
        The columns that it needs, in the order of choice; or their positions, in rising order.
    ranking_ : tuple
        The same, always in the order of choice.
    accuracy_ : ndarray
        The cross-validated share of rows that get their own segment from 1, 2, ... columns.
    model_ : LatentClass
        Over those columns alone, with a class for each segment.
    reference_date_ : date or None
        That of the segmentation.

    Examples
    --------
    >>> import catclust as cc
    >>> X = {"pet": ["cat", "dog"] * 20, "food": ["fish", "bone"] * 20, "vet": list("aabb") * 10}
    >>> tool = cc.segment(X, 2, random_state=0).typing_tool(X, max_columns=1)
    >>> len(tool.columns_), tool.accuracy_.tolist()
    (1, [1.0])
    """

    model_: LatentClass
    ranking_: tuple[Hashable, ...]
    accuracy_: Floats
    n_features_in_: int
    reference_date_: date | None = None

    @property
    def columns_(self) -> list[Hashable]:
        """The columns that it needs."""
        return list(self.model_.schema_.names)

    def predict(self, X: TableLike, *, reference_date: DateLike = None) -> Labels:
        """Give the segment of each new row, or -1 if it has none of the answers.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Only `columns_` are read. A table without names has just those, or all of the fit's.
        reference_date : date or ISO text, optional
            As in `Segmentation.predict`. It is not used if none of the columns holds dates.
        """
        schema = self.model_.schema_
        reference_date = reference_date if schema._dates else None
        if not (schema.named or is_lazy(X)):
            try:
                X = self._own_columns(open_table(X))
            except NoRowsError:
                return np.empty(0, np.int32)
        labels: Labels = predict_as_of(self.model_, X, self.reference_date_, reference_date)
        return labels

    def predict_one(self, record: Any, *, reference_date: DateLike = None) -> int:
        """Give the segment of one new row, with the label, errors and warnings of `predict`.

        Parameters
        ----------
        record : dict, named tuple, pandas Series or row of cells
            As in `Clusterer.predict_one`. Only `columns_` are read.
        reference_date : date or ISO text, optional
            As in `predict`.
        """
        schema = self.model_.schema_
        if not schema.named:
            record = as_record(record, named=False)
            if not isinstance(record, list | tuple):
                return int(self.predict(table_of_one(record), reference_date=reference_date)[0])
            if len(record) == self.n_features_in_:
                positions: Any = schema.names
                record = [record[j] for j in positions]
        given = reference_date if schema._dates else None
        return predict_one_as_of(self.model_, record, self.reference_date_, given)

    def _own_columns(self, source: RawTable) -> RawTable:
        if len(source.names) != self.n_features_in_:
            return source
        positions: Any = self.columns_
        cells: Any = source.read(positions)
        return RawTable(source.container, source.n_rows, len(cells), cells.__getitem__)

    def _columns(self) -> dict[Hashable, list[Any]]:
        return {
            "n_columns": list(range(1, len(self.ranking_) + 1)),
            "column": list(self.ranking_),
            "accuracy": self.accuracy_.tolist(),
        }

    def _shown(self) -> dict[Hashable, list[Any]]:
        titles = self.model_.schema_.titles
        return {
            "columns": self._columns()["n_columns"],
            "adding": [format_column(name, titles.get(name)) for name in self.ranking_],
            "accuracy": [f"{share:.1%}" for share in self.accuracy_],
        }

    def _remark(self) -> str:
        return f"Accuracy is by {_FOLDS}-fold cross-validation, with columns chosen in each fold."


def build_tool(
    table: Table, labels: Labels, k: int, max_columns: int, reference: date | None
) -> TypingTool:
    """Choose columns, and fit them to the rows that have a weight and a segment."""
    if table.schema._matrix:
        raise ValueError(
            "A typing tool needs separate columns, but the fit kept a sparse matrix whole. "
            "Segment a dense table."
        )
    weights = np.ones(len(table)) if table.weights is None else table.weights
    used = np.flatnonzero((labels >= 0) & (weights > 0))
    if absent := np.setdiff1d(np.arange(k), labels[used]).tolist():
        raise ValueError(f"X has no row of segments {absent}, so a tool cannot learn them.")
    table, labels = table.take(used), labels[used]
    table = replace(table, weights=effective_weights(weights[used]))
    rng = np.random.default_rng(0)
    rows = sample_rows(len(table), _MOST_ROWS, rng)
    ranking, accuracy = _Folds.deal(table.take(rows), labels[rows], k, rng).select(max_columns)
    chosen = _narrowed(table, ranking if table.schema.named else sorted(ranking))
    model = LatentClass(k, covariance="diag")
    packed, prior = model._pack(chosen)
    model._adopt(chosen.schema)
    model._model_ = m_step.estimate(prior, Summaries.of(packed.space, packed.tiles, labels, k))
    names = tuple(table.schema.names[j] for j in ranking)
    return TypingTool(model, names, accuracy, table.shape[1], reference)


def _narrowed(table: Table, positions: Sequence[int]) -> Table:
    """Keep some columns, with their rules for new rows. Each counts in full."""
    whole = table.schema
    columns = tuple(replace(whole.columns[j], weight=1.0) for j in positions)
    titles = {c.name: whole.titles[c.name] for c in columns if c.name in whole.titles}
    schema = Schema(columns=columns, container=whole.container, named=whole.named, titles=titles)
    return Table(schema, tuple(table.cells[j] for j in positions), table.weights)


@dataclass(frozen=True)
class _Candidate:
    position: int
    log_ratios: Array  # rows x segments: what the column adds to the log posterior
    is_observed: Mask


@dataclass(frozen=True)
class _Folds:
    """Nested cross-validation. Run f holds out fold f, and the last run none.

    In run f a row of fold g is scored by a fit that saw neither f nor g, so that a column with
    many levels gains nothing by learning its rows by heart.
    """

    table: Table
    labels: Labels
    k: int
    weights: Floats
    folds: Array

    @classmethod
    def deal(cls, table: Table, labels: Labels, k: int, rng: np.random.Generator) -> "_Folds":
        """Spread each segment evenly over the folds."""
        assert table.weights is not None
        order = np.lexsort((rng.random(len(labels)), labels))
        return cls(table, labels, k, table.weights, np.argsort(order) % _FOLDS)

    def _log_ratios(self, column: Table) -> Array:
        """Give runs x rows x segments."""
        packed, prior = LatentClass()._pack(column)
        ratios = np.empty((_FOLDS + 1, len(column), self.k), np.float32)
        for f, g in combinations_with_replacement(range(_FOLDS), 2):
            in_f, in_g = self.folds == f, self.folds == g
            known = np.where(in_f | in_g, -1, self.labels)
            fit = m_step.estimate(prior, Summaries.of(packed.space, packed.tiles, known, self.k))
            found = safe_log(fit.e_step.responsibilities(packed.tiles)) - np.log(fit.weights)
            ratios[f, in_g], ratios[g, in_f] = found[in_g], found[in_f]
            if f == g:
                ratios[-1, in_f] = found[in_f]
        ratios[:, column.empty_rows()] = 0
        return ratios

    def _log_prior(self, run: int) -> Floats:
        return np.log(np.bincount(self.labels, self.weights * (self.folds != run), self.k) + 1)

    def _brier_score(self, run: int, log_posteriors: Array) -> float:
        """Unlike accuracy it rewards every gain, and unlike log loss no one row can sway it."""
        errors = softmax(log_posteriors, axis=1)
        errors[np.arange(len(errors)), self.labels] -= 1
        return float(
            np.sum(np.einsum("ij,ij->i", errors, errors) * self.weights * (self.folds != run))
        )

    def _shortlists(self, size: int) -> list[list[_Candidate]]:
        heaps: list[list[tuple[float, int, _Candidate]]] = [[] for _ in range(_FOLDS + 1)]
        for j, column in enumerate(self.table.schema.columns):
            if column.is_empty or not column.weight:
                continue
            alone = _narrowed(self.table, [j])
            if not (is_observed := ~alone.empty_rows()).any():
                continue
            for run, ratios in enumerate(self._log_ratios(alone)):
                score = self._brier_score(run, self._log_prior(run) + ratios)
                push = heapq.heappush if len(heaps[run]) < size else heapq.heappushpop
                push(heaps[run], (-score, -j, _Candidate(j, ratios.copy(), is_observed)))
        return [[candidate for *_, candidate in sorted(heap, reverse=True)] for heap in heaps]

    def select(self, max_columns: int) -> tuple[list[int], Floats]:
        """Give the columns that all the rows choose, and the held-out accuracy of each length."""
        shortlists = self._shortlists(max(_SHORTLIST, 2 * max_columns))
        hits = np.zeros(min(max_columns, len(shortlists[0])))
        for run, left in enumerate(shortlists):
            total, is_typed = self._log_prior(run), np.zeros(len(self.labels), bool)
            ranking = []
            for length in range(len(hits)):
                scores = [self._brier_score(run, total + each.log_ratios) for each in left]
                best = left.pop(int(np.argmin(scores)))
                total, is_typed = total + best.log_ratios, is_typed | best.is_observed
                is_hit = is_typed & (total.argmax(axis=1) == self.labels)
                hits[length] += self.weights[is_hit & (self.folds == run)].sum()
                ranking.append(best.position)
        return ranking, np.minimum(hits / self.weights.sum(), 1)
