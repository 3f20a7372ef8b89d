"""A table that is encoded once and fitted many times."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from catclust._distance.definitions import METRICS
from catclust._distance.metric import is_precomputed
from catclust._distance.precomputed import open_distances, rows_of
from catclust._fit.base import Clusterer
from catclust._sampling import sample_rows
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.table import Table, fit_table
from catclust._typing import Array, Labels, TableLike
from catclust.metrics import silhouette_score


@dataclass(frozen=True)
class Trials:
    """`data` is a Table, or a square matrix for an estimator that takes precomputed distances."""

    data: Table | Array

    @classmethod
    def of(cls, estimator: Clusterer, X: TableLike) -> "Trials":
        """Read a table as the estimator does."""
        if not isinstance(estimator, Clusterer):
            raise TypeError(f"estimator must be one of catclust's clusterers, not {estimator!r}.")
        if is_precomputed(metric := estimator._metric):
            return cls(rows_of(X, np.arange(open_distances(X).n_rows)))
        return cls(fit_table(X, estimator.schema, METRICS[metric].reading, blocks=ALL_BLOCKS))

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def observed_rows(self) -> Array:
        """The rows that a fit can learn from."""
        if isinstance(self.data, Table):
            return np.flatnonzero(~self.data.empty_rows())
        return np.arange(len(self))

    def sample(self, most_rows: int, rng: np.random.Generator) -> tuple["Trials", Array]:
        """Draw some rows, if there are more than that, and say which."""
        if len(self) <= most_rows:
            return self, np.arange(len(self))
        rows = self.observed_rows[sample_rows(len(self.observed_rows), most_rows, rng)]
        data = (
            self.data.take(rows) if isinstance(self.data, Table) else self.data[np.ix_(rows, rows)]
        )
        return Trials(data), rows

    def silhouette(self, labels: Labels, metric: str = "gower") -> float:
        """Give the mean silhouette, or NaN for fewer than two clusters."""
        is_split = len(np.unique(labels[labels >= 0])) > 1
        return silhouette_score(self.data, labels, metric) if is_split else np.nan

    def fit(
        self,
        estimator: Clusterer,
        rng: np.random.Generator,
        weights: Array | None = None,
        **settings: Any,
    ) -> Clusterer:
        """Fit a copy. One that has no seed of its own is given one."""
        model: Clusterer = clone(estimator).set_params(verbose=0, **settings)
        if getattr(model, "random_state", 0) is None:
            model.set_params(random_state=int(rng.integers(2**31)))
        return model.fit(self.data, sample_weight=weights)
