"""From a raw table to explained segments, in one call."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from sklearn.base import clone

from catclust._analysis.describe import Description, describe, split_outcomes
from catclust._analysis.preparation import prepare
from catclust._analysis.select_k import Selection, compare
from catclust._analysis.stability import Stability, resample
from catclust._analysis.tabular import Tabular
from catclust._analysis.trials import Trials
from catclust._checks import check_seed
from catclust._cluster.kmeans import KMeans
from catclust._cluster.latent_class import LatentClass
from catclust._fit.base import Clusterer, check_n_clusters, warn_of_few_clusters
from catclust._lazy import require_extra
from catclust._report import quietly
from catclust._table.blocks import Set
from catclust._table.cells import as_coded
from catclust._table.schema import Schema
from catclust._table.table import gather, match_table
from catclust._typing import Labels, Seed, TableLike

_WithUnseen = tuple[Labels, dict[Hashable, float]]
_Path = str | PathLike[str]
_Names = Sequence[str] | None

_SEARCHED_ROWS, _FITTED_ROWS = 2000, 5000
_MOST_SEGMENTS, _ROWS_PER_SEGMENT = 8, 5
_SEARCH_RESAMPLES, _FINAL_RESAMPLES = 4, 10
_STARTS, _RESAMPLE_STARTS = 16, 6
_CLEARLY = 0.1  # in mean bootstrap Jaccard
_NAMES: dict[type, str] = {LatentClass: "latent classes", KMeans: "k-means"}


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(Tabular):
    """The result of `segment`. ``to_frame`` gives a row per segment.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        -1 is a row with no observed cell.
    n_clusters_ : int
    model_ : Clusterer
        The fitted estimator, whose labels are the same.
    description_ : Description
    stability_ : Stability
    selection_ : Selection or None
        The table behind the choice of k, if k was chosen.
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

    @property
    def labels_(self) -> Labels:
        """Each row's segment."""
        return self.model_.labels_

    @property
    def n_clusters_(self) -> int:
        """The number of segments."""
        return len(self.description_.clusters)

    @overload
    def predict(self, X: TableLike, *, return_unseen: Literal[False] = False) -> Labels: ...
    @overload
    def predict(self, X: TableLike, *, return_unseen: Literal[True]) -> _WithUnseen: ...
    @overload
    def predict(self, X: TableLike, *, return_unseen: bool) -> Labels | _WithUnseen: ...
    def predict(self, X: TableLike, *, return_unseen: bool = False) -> Labels | _WithUnseen:
        """Give the segment of each new row.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        return_unseen : bool
            Whether to give `unseen_levels` as well.

        Returns
        -------
        ndarray of shape (n_rows,), and a dict if asked for
        """
        if return_unseen:
            X = gather(X, self.model_.schema_, match=True)
        labels = self.model_.predict(X)
        return (labels, self.unseen_levels(X)) if return_unseen else labels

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

    @overload
    def to_html(self, path: None = None, *, title: str = ..., names: _Names = ...) -> str: ...
    @overload
    def to_html(self, path: _Path, *, title: str = ..., names: _Names = ...) -> None: ...
    def to_html(
        self, path: _Path | None = None, *, title: str = "Segments", names: _Names = None
    ) -> str | None:
        """Write a report as one web page, which needs no other file. It needs the `plot` extra.

        The page has each segment's shares and means, and lists no rows.

        Parameters
        ----------
        path : str or path, optional
        title : str
        names : list of str, optional
            What to call each segment, in the order of the labels.

        Returns
        -------
        str or None
            The page, if there is no `path` to write it to.
        """
        require_extra("plot", "jinja2", "to_html")
        from catclust._analysis.report import render  # noqa: PLC0415 - optional

        page = render(
            self.description_, self.stability_, self.selection_, self.notes_, title, names
        )
        if path is None:
            return page
        Path(path).write_bytes(page.encode(errors="replace"))
        return None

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


def segment(
    X: TableLike,
    n_clusters: int | None = None,
    *,
    outcomes: Any = None,
    schema: Schema | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Segmentation:
    """Find, check and describe the segments of a table.

    It leaves out columns that identify rows, chooses a number of segments from 2 to 8, and fits
    latent classes and k-means. It keeps the one with the higher silhouette, unless the other is
    clearly more stable. The search runs on samples of up to 5,000 rows, and the final fit on all.
    A table with no clusters gives one segment.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    n_clusters : int, optional
    outcomes : list of column names, a value per row, or a table, optional
        Columns to describe but not to cluster on, such as revenue or churn.
    schema : Schema, optional
    random_state : int, NumPy generator or None
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    Segmentation
        It prints as a table, and has ``labels_``, ``n_clusters_``, ``model_``, ``description_``,
        ``stability_``, ``predict`` and ``to_html``. `save` writes it.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(500, 4, n_numeric=2, random_state=0)
    >>> found = cc.segment(X, random_state=0)
    >>> found.n_clusters_, cc.metrics.accuracy(y, found.labels_)
    (4, 1.0)
    """
    rng = check_seed(random_state)
    X = gather(X)
    names, outcomes = split_outcomes(X, gather(outcomes))
    table, notes = prepare(X, schema, names)
    trials, selection = Trials(table), None
    with quietly():
        if n_clusters is None:
            sample, _ = trials.sample(_SEARCHED_ROWS, rng)
            ks = range(1, max(1, min(_MOST_SEGMENTS, len(table) // _ROWS_PER_SEGMENT)) + 1)
            quick = LatentClass(n_init=2, max_iter=30, tol=1e-3)
            selection = compare(quick, sample, list(ks), _SEARCH_RESAMPLES, rng, verbose)
            notes.append(selection.reason)
            n_clusters = selection.n_clusters_
        k = check_n_clusters(n_clusters, len(table))
        model, stability, note = _fit_best(trials, k, rng)
    warn_of_few_clusters(model.n_clusters_, k)
    description = describe(table, model.labels_, outcomes=outcomes)
    return Segmentation(model, description, stability, selection, (*notes, note))


def _fit_best(trials: Trials, k: int, rng: np.random.Generator) -> tuple[Clusterer, Stability, str]:
    """Choose the method on samples, and carry its best fit on to all the rows.

    The judge is the silhouette on Gower's distance, which neither method optimises. Stability
    overrules it only if it is clearly higher.
    """
    fitted, _ = trials.sample(max(_FITTED_ROWS, 10 * k), rng)
    methods = LatentClass(k, n_init=_STARTS, tol=1e-4), KMeans(k, n_init=_STARTS)
    models = [fitted.fit(method, rng) for method in methods]
    if models[0].n_clusters_ < k and len(fitted) < len(trials):  # the sample lacks rare rows
        fitted, models = trials, [trials.fit(method, rng) for method in methods]
    judged, rows = fitted.sample(_SEARCHED_ROWS, rng)
    if any(len(np.unique(model.labels_[rows])) < model.n_clusters_ for model in models):
        judged, rows = fitted, np.arange(len(fitted))

    def check(model: Clusterer) -> Stability:
        quick = clone(model).set_params(n_init=_RESAMPLE_STARTS)
        return resample(quick, judged, model.labels_[rows], _FINAL_RESAMPLES, rng)

    classes, means = (judged.silhouette(model.labels_[rows]) for model in models)
    model, other = models[::-1] if means > classes else models
    stability, merit = check(model), "better separated" if abs(means - classes) > 0 else ""
    if stability.mean + _CLEARLY < 1 and (second := check(other)).mean > stability.mean + _CLEARLY:
        model, other, stability, merit = other, model, second, "clearly more stable"
    why = f", whose segments were {merit} than those of {_NAMES[type(other)]}" if merit else ""
    note = f"The method is {_NAMES[type(model)]}{why}."
    if len(fitted) < len(trials):
        model = trials.fit(model, rng, init=model)
    return model, Stability(np.bincount(model.labels_ + 1)[1:], stability.jaccard), note
