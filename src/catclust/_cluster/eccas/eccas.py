"""Classification by supervised clustering."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import column_or_1d

from catclust._checks import check_lengths, check_seed, draw_seed, refuse_masked
from catclust._cluster.eccas.learning import Learner, Settings
from catclust._cluster.eccas.reservoir import Reservoir
from catclust._fit.base import Estimator, Training
from catclust._model.summaries import Summaries
from catclust._model.voters import Examples, Voters
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.cells import from_list
from catclust._table.errors import NothingObservedError
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Array, Floats, Labels, Seed, TableLike

_MOST_DRIFT = 0.02  # the share of the rows that would have to change class


class ECCASClassifier(ClassifierMixin, Estimator):
    """Classify mixed rows by clusters that each hold one class (after Li and Ye, 2006).

    A grid cuts the numbers' ranges. A row joins the nearest cluster in its cell if that has its
    class, and otherwise starts one. The rows are then redistributed among those clusters, clusters
    that no other class comes between are merged, and light ones are removed. A new row is
    classified by its nearest clusters, which vote by inverse squared distance. Each column is
    weighted by how much it tells of the class.

    The distance for frequencies, the column weights, the limit on clusters and every ``"auto"`` are
    our own choices, so results need not match the paper's.

    Parameters
    ----------
    n_intervals : int or "auto"
        The grid's intervals per number. ``"auto"`` is the finest grid whose occupied cells number
        at most the square root of the rows.
    nominal : {"frequencies", "indicators"}
        A category costs 1 minus its frequency in the cluster (the paper's method A), or each level
        is a 0/1 number with a weight of its own (method B).
    gamma : float
        The cost of a mismatch before weighting, in variances of a number.
    n_redistributions : int
        The further scans, which weaken the effect of row order.
    grouping : bool or "auto"
        Whether to merge clusters.
    outlier_threshold : float or "auto"
        Clusters of less row weight are removed, but never the last of a class.
    n_neighbors : int or "auto"
        The clusters that vote. This and the two above are chosen together, by the Brier score on
        held-out rows.
    max_clusters : int
        Once a cell has used its share of these, rows join the nearest cluster of their class.
        Only a cell's first cluster of each class can exceed it. It keeps time linear in the rows.
    shuffle : bool
        Whether to scan the rows in random order. Without it, sorted input gives poor clusters.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_clusters_ : int
    cluster_centers_, level_frequencies_, schema_
        As in `KMeans`.
    cluster_classes_, cluster_weights_ : ndarray of shape (n_clusters,)
    column_weights_ : dict
        The learnt weight of each column; under ``"indicators"``, the mean over its levels.
    n_intervals_, grouping_, outlier_threshold_, n_neighbors_
        The settings in use.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom("pandas")
    >>> model = cc.ECCASClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.99, model.n_clusters_ < 100
    (True, True)
    """

    classes_: Array
    _n_rows_: float
    _blocks = ALL_BLOCKS
    _model_: Voters
    _built_for_: Floats  # the classes' shares when every step was last taken
    _reservoir_: Reservoir | None

    def __init__(
        self,
        n_intervals: int | Literal["auto"] = "auto",
        *,
        nominal: Literal["frequencies", "indicators"] = "frequencies",
        gamma: float = 2.0,
        n_redistributions: int = 3,
        grouping: bool | Literal["auto"] = "auto",
        outlier_threshold: float | Literal["auto"] = "auto",
        n_neighbors: int | Literal["auto"] = "auto",
        max_clusters: int = 4096,
        shuffle: bool = True,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_intervals = n_intervals
        self.nominal = nominal
        self.gamma = gamma
        self.n_redistributions = n_redistributions
        self.grouping = grouping
        self.outlier_threshold = outlier_threshold
        self.n_neighbors = n_neighbors
        self.max_clusters = max_clusters
        self.shuffle = shuffle
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            A row with no observed cell is left out.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of it in a row.
        """
        with self._transaction() as draft:
            training = draft._encode(X, sample_weight)
            y = _check_classes(y, training.n_given)[training.rows]
            draft.classes_ = np.unique(y)
            draft._start(training, y, is_stream=False)
        return self

    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch of rows. The first batch is an ordinary `fit`.

        A later batch is scanned once, with no redistribution or grouping. It may bring new levels
        and classes, and it updates the column weights, the grid and the ``"auto"`` settings. A
        model that began with `partial_fit` keeps a sample of up to 10,000 rows, and is built anew
        from that when the classes' shares have drifted, as they do in batches sorted by class.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            Classes to give a column in `predict_proba` even before a row has them.
        """
        resume = hasattr(self, "schema_")
        try:
            with self._transaction(resume=resume) as draft:
                training = draft._encode(X, sample_weight, grow=resume)
                y = _check_classes(y, training.n_given)[training.rows]
                named = [y] if classes is None else [y, classes]
                draft.classes_ = unique_labels(*named, *([self.classes_] if resume else []))
                if resume:
                    draft._absorb(training, y, draft._number(self.classes_))
                else:
                    draft._start(training, y, is_stream=True)
        except NothingObservedError:
            if not resume:
                raise
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each class's share of the nearest clusters' votes.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Columns are matched by name in any order. An unseen level mismatches everything.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A row with no observed cell gets the classes' shares of the training rows.
        """
        return self._score_rows(self._model_.predict_proba, X, len(self.classes_))

    def predict(self, X: TableLike) -> Array:
        """Give each row the class of its highest `predict_proba`, and the first on a tie."""
        return self._predict(X, self.classes_.dtype)

    @property
    def n_clusters_(self) -> int:
        """The number of clusters that vote."""
        return self._model_.n_clusters

    @property
    def cluster_centers_(self) -> TableLike:
        """The centres, in the fitted table's columns, values and kind of container."""
        return self._model_.kept.centres.decode()

    @property
    def level_frequencies_(self) -> dict[Hashable, dict[Any, Floats]]:
        """``[column][level]`` is that level's share in each cluster."""
        return self._model_.kept.centres.level_frequencies()

    @property
    def cluster_classes_(self) -> Array:
        """The class of each cluster."""
        return self.classes_.take(self._model_.kept.classes)

    @property
    def cluster_weights_(self) -> Floats:
        """The row weight of each cluster."""
        return self._model_.kept.summaries.weights.copy()

    @property
    def column_weights_(self) -> dict[Hashable, float]:
        """The learnt weight of each column, which multiplies its weight in the schema."""
        space, relevance = self._model_.by_class.space, self._model_.kept.relevance
        if space.schema._matrix:
            return dict(enumerate(space.slots.blocks(relevance)[0].tolist()))
        levels = space.slots.levels(relevance) + space.slots.blocks(relevance)
        parts = dict(zip([*space.categorical, *space.blocks], levels, strict=True))
        numbers = space.by_number(space.slots.numbers(relevance))
        found = {c.name: float(np.sum(w)) / max(1, len(w)) for c, w in (parts | numbers).items()}
        return {name: found[name] for name in space.schema.names if name in found}

    def _start(self, training: Training, y: Array, *, is_stream: bool) -> None:
        settings, rng = Settings.of(self), check_seed(self.random_state)
        rows, by_class = self._read(training, y, rng)
        self._n_rows_, self._built_for_ = rows.evidence, _class_shares(by_class)
        self._keep(Learner(settings, by_class, self._n_rows_, self.classes_).build(rows, rng))
        self._reservoir_ = Reservoir.empty(by_class).offered(rows, rng) if is_stream else None

    def _absorb(self, training: Training, y: Array, renumbered: Labels) -> None:
        """Add a batch. `renumbered` gives the new number of each class that was known."""
        settings, seed = Settings.of(self), draw_seed(check_seed(self.random_state))
        rng = np.random.default_rng([seed, int(self._n_rows_)])
        rows, by_class = self._read(training, y, rng)
        space, n_classes = by_class.space, len(self.classes_)
        by_class += self._model_.by_class.moved_to(space).pooled(renumbered, n_classes)
        self._n_rows_ += rows.evidence
        self._built_for_ = np.bincount(renumbered, self._built_for_, n_classes).astype(float)
        learner = Learner(settings, by_class, self._n_rows_, self.classes_)
        if self._reservoir_ is not None:
            self._reservoir_ = self._reservoir_.moved_to(space, renumbered).offered(rows, rng)
            if np.abs(_class_shares(by_class) - self._built_for_).sum() / 2 > _MOST_DRIFT:
                self._built_for_ = _class_shares(by_class)
                self._keep(learner.build(self._reservoir_.rows(rng), rng))
                return
        ranked = self._model_.ranked
        ranked = replace(ranked, classes=renumbered[ranked.classes])
        self._keep(learner.extend(replace(self._model_, ranked=ranked), rows))

    def _keep(self, voters: Voters) -> None:
        self._model_ = voters
        self.n_intervals_, self.grouping_ = voters.n_intervals, voters.grouping
        self.outlier_threshold_, self.n_neighbors_ = voters.outlier_threshold, voters.n_neighbors

    def _read(
        self, training: Training, y: Array, rng: np.random.Generator
    ) -> tuple[Examples, Summaries]:
        """Give the rows in the order of the scan, and a summary of each class."""
        space, weights = Space(training.table.schema, "standard"), training.table.weights
        tiles, classes = space.pack(training.table), self._number(y)
        rows = Examples(tiles, classes, np.ones(len(y)) if weights is None else weights)
        by_class = Summaries.of(space, tiles, classes, len(self.classes_))
        return rows.take(rng.permutation(len(y))) if self.shuffle else rows, by_class

    def _number(self, y: Array) -> Labels:
        return np.searchsorted(self.classes_, y).astype(np.int32)


def _class_shares(by_class: Summaries) -> Floats:
    shares: Floats = by_class.weights / by_class.weights.sum()
    return shares


def _check_classes(y: ArrayLike, n_rows: int) -> Array:
    if y is None:
        raise ValueError("ECCASClassifier requires y to be passed, but the target y is None.")
    refuse_masked("y", y)
    classes: Array = column_or_1d(y, warn=True)
    check_lengths(y=len(classes), X=n_rows)
    if classes.dtype.kind in "Of" and (gaps := from_list(classes.tolist(), "y").missing()).any():
        raise ValueError(
            f"Row {gaps.argmax()} of y is missing or NaN; leave out rows with no class."
        )
    check_classification_targets(classes)
    return classes
