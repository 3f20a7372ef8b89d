"""The base of every estimator: it encodes, keeps a failed fit from doing harm, and sets tags."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags

from catclust._checks import check_count, check_weights, is_estimator
from catclust._distance.metric import is_precomputed
from catclust._fit.records import label_few, label_one, table_of_one
from catclust._model.base import Model
from catclust._report import warn
from catclust._table.blocks import NO_BLOCKS, require_support
from catclust._table.column import Reading
from catclust._table.errors import NoRowsError, NothingObservedError, rows_numbered
from catclust._table.growth import grow_table
from catclust._table.read.containers import is_dask
from catclust._table.read.lazy import batches, is_lazy
from catclust._table.read.records import as_record
from catclust._table.schema import Schema
from catclust._table.table import Table, fit_table, gather, match_table, open_table, schema_of
from catclust._typing import Array, Labels, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions


@dataclass(frozen=True)
class Sample:
    """The rows that a fit learns from: those with a positive weight and an observed cell."""

    left_out: Array  # the caller's other rows
    n_given: int

    @cached_property
    def rows(self) -> Array:
        """Where they are among the caller's rows."""
        return np.delete(np.arange(self.n_given), self.left_out)

    def check_n_clusters(self, n_clusters: Any) -> int:
        """Require no more clusters than the caller gave rows."""
        return check_n_clusters(n_clusters, self.n_given)


@dataclass(frozen=True)
class Training(Sample):
    """A sample as a table, with its weights."""

    table: Table


class Estimator(BaseEstimator):
    """Holds settings and runs a fit, whose outcome is `_model_`.

    Every fitted attribute, private or not, has a name that ends in an underscore.
    """

    _reading: ClassVar[Reading] = "mixed"
    _blocks: ClassVar[frozenset[str]] = NO_BLOCKS  # the kinds of sets and sparse rows that it takes
    _model_: Model
    schema: Schema | None
    schema_: Schema
    n_features_in_: int
    feature_names_in_: Array

    def __sklearn_tags__(self) -> Tags:
        # `string` stays unset, as scikit-learn's checks take it to mean cells of any type.
        tags = super().__sklearn_tags__()
        pairwise = is_precomputed(getattr(self, "metric", None))
        tags.input_tags.pairwise = tags.input_tags.positive_only = pairwise
        tags.input_tags.allow_nan = tags.input_tags.sparse = not pairwise
        return tags

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if is_estimator(init := vars(self).get("init")):  # a clone of it would have no centres
            twin.init = init
        return twin

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.endswith("__") and "n_features_in_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        if name in vars(self).get("_omitted_", ()):
            raise AttributeError(
                f"{name} was not saved with this model, as with labels=False or a fit on Dask."
            )
        return object.__getattribute__(self, name)

    def _settle(self) -> None:
        """Set any fitted attributes that `partial_fit` has put off until they are asked for."""

    @contextmanager
    def _transaction(self, *, resume: bool = False) -> Iterator[Self]:
        """Lend a copy to be fitted, whose state this estimator takes only if all goes well."""
        draft = copy.copy(self) if resume else object.__new__(type(self))
        if not resume:
            draft.__dict__ = {key: v for key, v in vars(self).items() if not key.endswith("_")}
        yield draft
        self.__dict__ = draft.__dict__

    def _encode(
        self,
        X: TableLike,
        sample_weight: ArrayLike | None,
        reading: Reading | None = None,
        *,
        grow: bool = False,
        blocks: Collection[str] | None = None,
    ) -> Training:
        """Learn the schema, or grow it, as if rows of weight 0 or with no cell were not there."""
        schema = self.schema_ if grow else schema_of(X, self.schema)
        source = open_table(X, schema, match=grow)
        n_given, weights = source.n_rows, check_weights(sample_weight, source.n_rows)
        rows, left_out = None, np.empty(0, np.intp)
        if weights is not None and not (used := weights > 0).all():
            rows, left_out = np.flatnonzero(used), np.flatnonzero(~used)
            source, weights = source.take(rows), weights[rows]
        reading, blocks = reading or self._reading, self._blocks if blocks is None else blocks
        with rows_numbered(rows):
            if grow:
                table = grow_table(source, self.schema_, reading, weights, type(self).__name__)
            else:
                table = fit_table(source, schema, reading, weights, blocks)
        require_support(table.schema, type(self).__name__, blocks)
        empty = table.empty_rows()
        if (n_empty := np.count_nonzero(empty)) == len(empty):
            raise NothingObservedError
        if n_empty:
            table, blank = table.take(np.flatnonzero(~empty)), np.flatnonzero(empty)
            left_out = blank if rows is None else np.union1d(left_out, rows[blank])
        self._adopt(table.schema)
        if weights is not None and (weights != 1).any():
            self._is_weighted_ = True
        return Training(left_out, n_given, table)

    def _predict(self, X: TableLike, dtype: DTypeLike = np.int32) -> Array:
        """Ask the model now, or plan to ask it about each partition of a Dask frame."""
        model, owner = self._model_, type(self).__name__
        if type(X) is not np.ndarray and (few := label_few(self, X)) is not None:
            return few
        if type(X) is np.ndarray or not is_dask(X):
            return self._score_rows(model.predict, X, dtype=dtype)
        if is_precomputed(getattr(self, "metric", None)):
            raise TypeError("Precomputed distances must be in memory, not in a Dask frame.")
        from catclust._fit.dask_frames import predict_lazily  # noqa: PLC0415 - optional

        labels: Array = predict_lazily(model, self.schema_, owner, X, np.dtype(dtype))
        return labels

    def _score_rows(
        self,
        score: Callable[[TableLike, str], Array],
        X: TableLike,
        *width: int,
        dtype: DTypeLike = np.float64,
    ) -> Array:
        """Give a value, or `width` values, per row. A lazy source is read a batch at a time."""
        owner = type(self).__name__
        if type(X) is np.ndarray or not is_lazy(X):
            try:
                return score(X, owner)
            except NoRowsError:
                return np.empty((0, *width), dtype)
        parts, first = [], 0
        for batch in batches(X):
            with rows_numbered(range(first, first := first + len(batch))):
                parts.append(score(batch, owner))
        return np.concatenate(parts) if parts else np.empty((0, *width), dtype)

    def _adopt(self, schema: Schema) -> None:
        self.schema_ = schema
        self.n_features_in_ = schema._n_features
        if all(isinstance(name, str) for name in schema.names):
            self.feature_names_in_ = np.array(schema.names, dtype=object)


def check_n_clusters(n_clusters: Any, n_rows: int) -> int:
    """Require no more clusters than rows."""
    k = check_count("n_clusters", n_clusters)
    if k > n_rows:
        raise ValueError(f"n_clusters={k} is more than the rows of X (n_samples={n_rows}).")
    return k


@runtime_checkable
class _FitsPartitions(Protocol):
    def _fit_partitions(self, partitions: "Partitions") -> None:
        """Check the settings, then set the fitted attributes but for the schema and the labels."""


class Clusterer(ClusterMixin, Estimator, ABC):
    """The base of every clusterer, for type hints and ``isinstance``.

    Examples
    --------
    >>> import catclust as cc
    >>> isinstance(cc.DBSCAN(), cc.Clusterer)
    True
    """

    labels_: Labels

    @property
    def n_clusters_(self) -> int:
        """The number of clusters found."""
        return self._model_.n_clusters

    @property
    def _metric(self) -> str:
        """The metric that sees rows most as this method does, by which its clusters are judged."""
        return "matching" if self._reading == "categories" else "gower"

    def fit(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            A row with no observed cell is left out, and labelled -1.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of it.
        """
        with self._transaction() as draft:
            if is_dask(X) and isinstance(draft, _FitsPartitions):
                from catclust._fit.dask_frames import Partitions  # noqa: PLC0415 - optional

                partitions = Partitions(X, sample_weight, schema_of(X, self.schema), self._reading)
                draft._fit_partitions(partitions)
                draft._adopt(partitions.schema)
                if sample_weight is not None:
                    draft._is_weighted_ = True
                draft.labels_ = draft.predict(X)
            else:
                X = gather(X, self.schema)
                training = draft._prepare(X, sample_weight)
                draft.labels_ = draft._label_all(X, training, draft._fit(training))
        return self

    def fit_predict(self, X: TableLike, y: Any = None, **arguments: Any) -> Labels:
        """Fit, and give ``labels_``. The arguments are those of `fit`."""
        return self.fit(X, **arguments).labels_

    def predict(self, X: TableLike) -> Labels:
        """Give the cluster of each new row.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            Columns are matched by name in any order, and an unseen level favours no cluster. With
            ``metric="precomputed"``, the distances from the new rows to all the fitted ones.

        Returns
        -------
        ndarray of shape (n_rows,)
            The lowest label on a tie, and -1 for noise or a row with no observed cell. A Dask
            frame gives a lazy series.
        """
        return self._predict(X)

    def predict_one(self, record: Any) -> int:
        """Give the cluster of one new row, with the label, errors and warnings of `predict`.

        Centres, medoids, latent classes, TwoStep and maps take microseconds.

        Parameters
        ----------
        record : dict, named tuple, pandas Series, or row of cells in the fitted order
            A dictionary may be as JSON gives it: an omitted key or None is a gap, dates are ISO
            text, and a set is a list.

        Examples
        --------
        >>> import catclust as cc
        >>> people = {"plan": ["basic", "basic", "pro", "pro"], "age": [21, 25, 58, 64]}
        >>> cc.KPrototypes(2, init="cao").fit(people).predict_one({"age": 70})
        1
        """
        if type(record) is not dict:
            record = as_record(record, named=hasattr(self, "schema_") and self.schema_.named)
        label = label_one(self, record)
        return int(self.predict(table_of_one(record))[0]) if label is None else label

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Sample:
        return self._encode(X, sample_weight)

    @abstractmethod
    def _fit(self, training: Any) -> Labels:
        """Set the fitted attributes from what `_prepare` gave, and label its rows."""

    def _label_all(self, X: TableLike, training: Sample, fitted: Labels) -> Labels:
        """Add the labels of the rows that the fit left out."""
        if not len(training.left_out):
            return fitted
        labels = np.empty(training.n_given, np.int32)
        labels[training.rows] = fitted
        with rows_numbered(training.left_out):
            labels[training.left_out] = self._predict_left_out(X, training.left_out)
        return labels

    def _predict_left_out(self, X: TableLike, rows: Array) -> Labels:
        return self.predict(match_table(X, self.schema_).take(rows))


def warn_of_few_clusters(n_found: int, n_clusters: int) -> None:
    """Warn if a table has too few distinct rows for the clusters that were asked for."""
    if n_found < n_clusters:
        warn(
            f"X has too few distinct rows for n_clusters={n_clusters}, so it gets {n_found}.",
            ConvergenceWarning,
        )
