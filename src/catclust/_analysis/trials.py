"""A table that is encoded and packed once, and fitted many times."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from catclust._analysis.weights import fitting_weights, rows_of_copies
from catclust._cluster.latent_class import LatentClass
from catclust._distance.definitions import METRICS
from catclust._distance.metric import is_precomputed
from catclust._distance.precomputed import open_distances, rows_of
from catclust._fit import m_step
from catclust._fit.base import Clusterer, Training
from catclust._fit.em import MixtureRun
from catclust._fit.rows import Partition
from catclust._machine import require_memory
from catclust._model.mixture import Mixture, log_stretches
from catclust._model.prior import Prior
from catclust._model.summaries import Summaries
from catclust._numeric import total_cost
from catclust._sampling import bootstrap_copies, sample_rows
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.table import Table, fit_table, gather, open_table, schema_of
from catclust._typing import Array, Floats, Labels, TableLike
from catclust.metrics import silhouette_score

_SILHOUETTE_CELLS = 2e8  # pairs of rows times columns


@dataclass(frozen=True)
class Packed:
    """A table's observed rows, as a mixture sees them."""

    training: Training  # of the whole table, even in a sample
    prior: Prior
    rows: Partition

    def take(self, rows: Array, weights: Floats) -> "Packed":
        """Select rows, which have these weights."""
        part = replace(self.rows, tiles=self.rows.tiles.take(rows), memo={})
        return replace(self, rows=replace(part, weight=float(weights.sum())))


@dataclass(frozen=True)
class Trials:
    """`data` is a Table, or a square matrix for an estimator that takes precomputed distances."""

    data: Table | Array
    weights: Floats | None = None
    reader: LatentClass = field(default_factory=LatentClass)  # whose settings pack the table
    sampled_from: "tuple[Trials, Array] | None" = None

    @classmethod
    def of(
        cls,
        estimator: Clusterer,
        X: TableLike,
        sample_weight: ArrayLike | None = None,
        frequency_weight: ArrayLike | None = None,
    ) -> "Trials":
        """Read a table as the estimator does, with each row as often as it counts."""
        if not isinstance(estimator, Clusterer):
            raise TypeError(f"estimator must be one of catclust's clusterers, not {estimator!r}.")
        data: Table | Array
        if is_precomputed(metric := estimator._metric):
            n_rows = open_distances(X).n_rows
            data, rows = (
                rows_of(X, np.arange(n_rows)),
                rows_of_copies(frequency_weight, (n_rows, 0)),
            )
            data = data if rows is None else _take(data, rows)
        else:
            X = gather(X, estimator.schema)
            schema = schema_of(X, estimator.schema)
            source = open_table(X, schema)
            n_rows = source.n_rows
            if (rows := rows_of_copies(frequency_weight, (n_rows, len(source.names)))) is not None:
                X = source.take(rows)
            data = fit_table(X, schema, METRICS[metric].reading, blocks=ALL_BLOCKS)
        weights = fitting_weights(sample_weight, n_rows, rows)
        return (
            cls(data, weights, estimator)
            if isinstance(estimator, LatentClass)
            else cls(data, weights)
        )

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def row_weights(self) -> Floats:
        """The weight of each row, which is 0 if a fit cannot learn from it."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return weights * ~self.data.empty_rows() if isinstance(self.data, Table) else weights

    @cached_property
    def observed_rows(self) -> Array:
        """The rows that a fit can learn from."""
        return np.flatnonzero(self.row_weights)

    @cached_property
    def packed(self) -> Packed:
        """Those rows, packed."""
        if self.sampled_from is not None:
            whole, rows = self.sampled_from
            return whole._packed_at(rows)
        reader: LatentClass = clone(self.reader)
        reader._check_settings()
        training = reader._encode(self.data, self.weights)
        partition, prior = reader._pack(training.table)
        return Packed(training, prior, partition)

    def packed_for(self, mixture: Mixture) -> "Trials":
        """Pack the rows in the space of a mixture that was fitted apart, if it was."""
        packed, space = self.packed, mixture.prior.space
        if space.layout is packed.rows.space.layout:
            return self
        rows = replace(packed.rows, space=space, tiles=space.pack(packed.training.table), memo={})
        trials = replace(self)
        vars(trials)["packed"] = Packed(packed.training, mixture.prior, rows)
        return trials

    def _packed_at(self, rows: Array) -> Packed:
        return self.packed.take(np.searchsorted(self.observed_rows, rows), self.row_weights[rows])

    @cached_property
    def stretch(self) -> float:
        """What the transforms take from the whole table's log-likelihood."""
        table = self.packed.training.table
        return total_cost(log_stretches(table, self.packed.prior.space), table.weights)

    def sample(self, most_rows: int) -> tuple["Trials", Array]:
        """Draw some rows, if there are more than that, and say which. They are always the same."""
        if len(self) <= most_rows:
            return self, np.arange(len(self))
        chosen = sample_rows(len(self.observed_rows), most_rows, np.random.default_rng(0))
        rows = self.observed_rows[chosen]
        weights = None if self.weights is None else self.weights[rows]
        return Trials(_take(self.data, rows), weights, self.reader, (self, rows)), rows

    def bootstrap(self, rng: np.random.Generator) -> Array:
        """Give the number of copies of each row in a resample."""
        return bootstrap_copies(self.observed_rows, len(self), rng)

    def shares(self, labels: Labels) -> Floats:
        """Give each cluster's share of the weight."""
        return np.bincount(labels + 1, self.row_weights)[1:] / float(self.row_weights.sum())

    @cached_property
    def _for_silhouettes(self) -> tuple["Trials", Array]:
        return self.sample(int(np.clip(np.sqrt(_SILHOUETTE_CELLS / self._width), 200, 3000)))

    @property
    def _width(self) -> int:
        return self.data.shape[1] if isinstance(self.data, Table) else 1

    def silhouette(self, labels: Labels, metric: str) -> float:
        """Give the mean silhouette of a sample, or NaN for fewer than two clusters."""
        sample, rows = self._for_silhouettes
        labels = np.where(sample.row_weights > 0, labels[rows], -1)
        if len(np.unique(labels[labels >= 0])) < 2:
            return np.nan
        weights = sample.weights
        if weights is not None:  # no row may count as less than itself
            weights = weights / weights[weights > 0].mean()
        return silhouette_score(sample.data, labels, metric, sample_weight=weights)

    def seeded(self, estimator: Clusterer, rng: np.random.Generator, **settings: Any) -> Any:
        """Make a quiet copy. One that has no seed of its own is given one."""
        model: Clusterer = clone(estimator).set_params(verbose=0, **settings)
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=int(rng.integers(2**31)))
        return model

    def fit(self, model: Clusterer, copies: Array | None = None) -> Labels:
        """Fit a model, to a resample if there is one, and label the rows."""
        if isinstance(model, LatentClass) and isinstance(model.init, str):
            return self.labels_of(self.search(model, copies).mixture)
        weights = (
            copies if self.weights is None else self.weights * (1 if copies is None else copies)
        )
        return model.fit(self.data, sample_weight=weights).labels_

    def search(self, model: LatentClass, copies: Array | None = None) -> MixtureRun:
        """Find latent classes in the packed rows, which spares typing the table again."""
        packed = self.packed
        if copies is not None:
            packed = self._packed_at(np.repeat(np.arange(len(self)), copies))
        return model._search(packed.rows, packed.prior, min(model.n_clusters, len(packed.rows)))

    def labels_of(self, mixture: Mixture) -> Labels:
        """Give the likeliest class of each observed row, and -1 for the others."""
        labels = np.full(len(self), -1, np.int32)
        labels[self.observed_rows] = mixture.e_step.assign(self.packed.rows.tiles)[0]
        return labels

    def mixture_of(self, labels: Labels) -> Mixture:
        """Give the classes with independent columns that these clusters are."""
        rows, own = self.packed.rows, labels[self.observed_rows]
        summaries = Summaries.of(rows.space, rows.tiles, own, max(1, int(own.max()) + 1))
        return m_step.estimate(self.packed.prior, summaries)


def _take(data: Table | Array, rows: Array) -> Table | Array:
    if isinstance(data, Table):
        return data.take(rows)
    require_memory(8 * len(rows) ** 2, f"The distances of {len(rows):,} rows", "Pass the table.")
    return np.asarray(data[np.ix_(rows, rows)])
