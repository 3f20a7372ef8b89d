"""What the estimators that run Lloyd's iteration share."""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from catclust._fit import streams
from catclust._fit.base import Clusterer, Training, check_n_clusters, warn_of_few_clusters
from catclust._fit.centres import CentreClusterer
from catclust._fit.constraints import search_with_links
from catclust._fit.excerpts import Excerpts, wide_columns
from catclust._fit.iteration import Assignment, LloydRun, assign, step_and_refill
from catclust._fit.links import Links, check_pairs
from catclust._fit.restarts import Restarts
from catclust._fit.rows import Partition
from catclust._model.centres import CentreKind, Centres
from catclust._model.summaries import Summaries
from catclust._numeric import total_cost
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.read.containers import is_dask
from catclust._table.schema import Schema
from catclust._table.space import Scaling, Space
from catclust._table.table import gather
from catclust._typing import Labels, Seed, TableLike

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_ROUNDING = 1e-20  # the cost of a row to a centre that is on it
_BY_LEVEL = "schema_", "_model_", "_summaries_"  # what `_excerpts_` stands for between batches


class LloydClusterer(CentreClusterer):
    """Alternates between giving each row to its nearest centre and taking the centres afresh."""

    _blocks = ALL_BLOCKS
    _kind: ClassVar[CentreKind]
    _numbers: ClassVar[Scaling]
    _model_: Centres
    _summaries_: Summaries
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def partial_fit(
        self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from one more batch of rows. The first batch is an ordinary `fit`.

        Later batches may bring new levels, and they update the means and spreads by which numbers
        are standardised. The columns' kinds and bins stay those of the first batch.

        The arguments are those of `fit`. Afterwards, ``labels_`` are those of this batch.
        """
        if (excerpts := self._open_excerpts()) is None:
            return streams.partial_fit(self, X, y, sample_weight)
        X = gather(X, excerpts.summaries.space.schema, match=True)
        excerpts = excerpts.for_batch(X, type(self).__name__)
        draft = object.__new__(type(self))
        draft.__dict__.update(vars(self), _batch_excerpts_=excerpts)
        draft.__dict__.pop("_excerpts_", None)
        draft._keep_summaries(excerpts.summaries)
        state = streams.partial_fit(draft, X, y, sample_weight).__dict__
        state["_excerpts_"] = excerpts.after_batch(draft._summaries_)
        self.__dict__ = {
            k: v for k, v in state.items() if k not in {*_BY_LEVEL, "_batch_excerpts_"}
        }
        return self

    def _open_excerpts(self) -> Excerpts | None:
        """Give excerpts if a column is wide, and the summaries alone determine all the centres."""
        excerpts: Excerpts | None = vars(self).get("_excerpts_")
        if excerpts is not None:
            covers_all = excerpts.columns.keys() >= set(wide_columns(excerpts.summaries))
            is_full = len(excerpts.summaries.values) >= self.n_clusters
            if covers_all and is_full and "schema_" not in vars(self):
                return excerpts
            self._settle()
        summaries = vars(self).get("_summaries_")
        if summaries is None or not wide_columns(summaries) or self.n_clusters_ < self.n_clusters:
            return None
        centres = Centres.of_summaries(summaries, self._kind)  # a fit may stop short of these
        is_same = np.array_equal(centres.values, self._model_.values, equal_nan=True)
        return Excerpts.of(summaries) if is_same else None

    def _settle(self) -> None:
        if (excerpts := vars(self).get("_excerpts_")) is not None:
            self._keep_summaries(excerpts.whole())
            self.__dict__.pop("_excerpts_", None)

    def __getattr__(self, name: str) -> Any:
        if name in _BY_LEVEL:
            self._settle()
        return super().__getattr__(name)

    def __getstate__(self) -> Any:
        self._settle()
        return super().__getstate__()

    def _keep_summaries(self, summaries: Summaries) -> None:
        excerpts = vars(self).get("_batch_excerpts_")
        model = (excerpts.centres if excerpts else Centres.of_summaries)(summaries, self._kind)
        self.__dict__.update(schema_=summaries.space.schema, _model_=model, _summaries_=summaries)

    def _space(self, schema: Schema) -> Space:
        return Space(schema, self._numbers)

    def _fit(self, training: Training, links: Links | None = None) -> Labels:
        restarts, k = Restarts.of(self, self._kind), training.check_n_clusters(self.n_clusters)
        rows = Partition.of(self._space(training.table.schema), training.table)
        if links is None:
            return self._keep(restarts.search_by_lloyd(rows, k))
        return self._keep(search_with_links(restarts, rows, training.table.weights, k, links))

    def _fit_partitions(self, partitions: "Partitions") -> None:
        restarts = Restarts.of(self, self._kind)
        rows = partitions.pack(self._space(partitions.schema))
        self._keep(restarts.search_by_lloyd(rows, check_n_clusters(self.n_clusters, len(rows))))

    def _keep(self, best: LloydRun) -> Labels:
        run = best.without_empty_clusters()
        warn_of_few_clusters(len(run.centres), len(best.centres))
        self._model_, self._summaries_ = run.centres, run.summaries
        self.inertia_, self.n_iter_ = run.cost, run.n_iter
        return run.labels

    def _absorb(self, training: Training) -> Labels:
        """Add each row to its nearest cluster for good, as in MacQueen's online k-means."""
        space, k = self._space(training.table.schema), self.n_clusters
        rows = Partition.of(space, training.table)
        centres = self._model_.moved_to(space, self._kind)

        def find_lacking(found: Centres, result: Assignment) -> int | None:
            return len(found) if len(found) < k and result.worst_cost > _ROUNDING else None

        if len(centres) < k:  # earlier batches had too few distinct rows
            centres, _ = step_and_refill(partial(rows.reduce, assign), centres, find_lacking, k)
        batch = Summaries.of(space, rows.tiles, centres.assigner.assign(rows.tiles), len(centres))
        past = self._summaries_.moved_to(space).values
        past = np.pad(past, [(0, len(centres) - len(past)), (0, 0)])
        self._keep_summaries(Summaries(space, past) + batch)
        labels, costs = self._model_.nearest(rows.tiles)
        self.inertia_ = total_cost(costs, training.table.weights)
        return labels


LloydT = TypeVar("LloydT", bound=LloydClusterer)


def fit_with_links(
    self: LloydT,
    X: TableLike,
    y: Any = None,
    sample_weight: ArrayLike | None = None,
    *,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
) -> LloydT:
    """Find the clusters. If this fails or is interrupted, the estimator stays as it was.

    Parameters
    ----------
    X, y, sample_weight
        As in `Clusterer.fit`.
    must_link, cannot_link : array-like of shape (n_pairs, 2), optional
        Positions in `X`, from 0, of rows that must or cannot share a cluster. ``labels_`` meets
        every pair. `predict` knows nothing of them, so it may differ on those rows.

    Raises
    ------
    ValueError
        If the pairs cannot all be met. The message names the rows.
    """
    if must_link is None and cannot_link is None:
        return Clusterer.fit(self, X, y, sample_weight)
    if is_dask(X):
        raise TypeError("must_link and cannot_link need a table in memory, not a Dask frame.")
    X = gather(X, self.schema)
    with self._transaction() as draft:
        training = draft._encode(X, sample_weight)
        together = check_pairs("must_link", must_link, training.n_given)
        apart = check_pairs("cannot_link", cannot_link, training.n_given)
        links = Links.of(together, apart, training) if len(together) or len(apart) else None
        draft.labels_ = draft._label_all(X, training, draft._fit(training, links))
    return self
