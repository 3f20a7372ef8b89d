"""The base of every estimator: it encodes, keeps a failed fit from doing harm, and sets tags."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags

from catclust._checks import check_count, check_weights, is_estimator
from catclust._report import warn
from catclust._table.errors import NothingObservedError, rows_numbered
from catclust._table.growth import grow_table
from catclust._table.read.containers import is_dask
from catclust._table.schema import Reading, Schema
from catclust._table.table import Table, fit_table, match_table, open_table, schema_of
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


SampleT = TypeVar("SampleT", bound=Sample)


class Estimator(BaseEstimator):
    """Every fitted attribute, private or not, has a name that ends in an underscore.

    Each holds a plain value, an array or a `State`, so that one routine can save any estimator.
    """

    _reading: ClassVar[Reading] = "mixed"
    schema: Schema | None
    schema_: Schema

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "predict" in vars(cls):
            cls.predict = _lazy_on_dask(cls.predict)

    def __sklearn_tags__(self) -> Tags:
        # `string` stays unset, as scikit-learn's checks take it to mean cells of any type.
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if is_estimator(init := vars(self).get("init")):  # a clone of it would have no centres
            twin.init = init
        return twin

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.endswith("__") and "n_features_in_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return object.__getattribute__(self, name)

    @contextmanager
    def _transaction(self, *, resume: bool = False) -> Iterator[Self]:
        """Lend a copy to be fitted, whose state this estimator takes only if all goes well."""
        draft = copy.copy(self)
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
    ) -> Training:
        """Learn the schema, or grow it, as if rows of weight 0 or with no cell were not there."""
        schema, source = schema_of(X, self.schema), open_table(X)
        n_given, weights = source.n_rows, check_weights(sample_weight, source.n_rows)
        used = np.ones(n_given, bool) if weights is None else weights > 0
        rows = None
        if weights is not None and not used.all():
            rows = np.flatnonzero(used)
            source, weights = source.take(rows), weights[rows]
        reading = reading or self._reading
        with rows_numbered(rows):
            if grow:
                table = grow_table(source, self.schema_, reading, weights, type(self).__name__)
            else:
                table = fit_table(source, schema, reading, weights)
        empty = table.empty_rows()
        if empty.all():
            raise NothingObservedError
        if empty.any():
            table, used[np.flatnonzero(used)] = table.take(np.flatnonzero(~empty)), ~empty
        self._adopt(table.schema)
        return Training(np.flatnonzero(~used), n_given, table)

    def _adopt(self, schema: Schema) -> None:
        self.schema_ = schema
        self.n_features_in_ = len(schema.columns)
        if all(isinstance(name, str) for name in schema.names):
            self.feature_names_in_ = np.array(schema.names, dtype=object)


def check_n_clusters(n_clusters: Any, n_rows: int) -> int:
    """Require no more clusters than rows."""
    k = check_count("n_clusters", n_clusters)
    if k > n_rows:
        raise ValueError(f"n_clusters={k} is more than the rows of X (n_samples={n_rows}).")
    return k


def _lazy_on_dask(predict: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(predict)
    def dispatch(self: Estimator, X: TableLike) -> Any:
        if type(X) is not np.ndarray and is_dask(X):
            return import_module("catclust._fit.dask_frames").predict_lazily(self, X)
        return predict(self, X)

    return dispatch


class BaseClusterer(ClusterMixin, Estimator, ABC, Generic[SampleT]):
    """An estimator that labels rows."""

    labels_: Labels

    def fit(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
            A row with no observed cell is left out, and labelled -1.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of it.

        Returns
        -------
        self
        """
        with self._transaction() as draft:
            if is_dask(X) and isinstance(draft, PartitionedClusterer):
                draft._fit_dask(X, sample_weight)
            else:
                training = draft._prepare(X, sample_weight)
                draft.labels_ = draft._label_all(X, training, draft._fit(training))
        return self

    @abstractmethod
    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> SampleT:
        """Turn the input into what `_fit` takes."""

    @abstractmethod
    def _fit(self, training: SampleT) -> Labels:
        """Set the fitted attributes, and give the labels of the training rows."""

    @abstractmethod
    def predict(self, X: TableLike) -> Labels:
        """Give the cluster of each new row."""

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


class Clusterer(BaseClusterer[Training]):
    """A clusterer that learns from a table."""

    def _prepare(self, X: TableLike, sample_weight: ArrayLike | None) -> Training:
        return self._encode(X, sample_weight)


class PartitionedClusterer(Clusterer):
    """A clusterer that can also learn from a Dask data frame. Its labels are then lazy."""

    def _fit_dask(self, frame: Any, sample_weight: Any) -> None:
        partitions = import_module("catclust._fit.dask_frames").Partitions(
            frame, sample_weight, schema_of(frame, self.schema), self._reading
        )
        self._fit_partitions(partitions)
        self._adopt(partitions.schema)
        self.labels_ = self.predict(frame)

    @abstractmethod
    def _fit_partitions(self, partitions: "Partitions") -> None:
        """Check the settings, then set the fitted attributes but for the schema and the labels."""


def warn_of_few_clusters(n_found: int, n_clusters: int) -> None:
    """Warn if a table has too few distinct rows for the clusters that were asked for."""
    if n_found < n_clusters:
        warn(
            f"X has too few distinct rows for n_clusters={n_clusters}, so it gets {n_found}.",
            ConvergenceWarning,
        )
