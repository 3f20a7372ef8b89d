"""What the estimators that run Lloyd's iteration share."""

from typing import TYPE_CHECKING

import numpy as np

from catclust._fit.base import (
    PartitionedClusterer,
    Training,
    check_n_clusters,
    warn_of_few_clusters,
)
from catclust._fit.centres import renumber
from catclust._fit.iteration import run_lloyd
from catclust._fit.restarts import LloydRun, RestartingClusterer
from catclust._fit.rows import Rows
from catclust._fit.streams import StreamingClusterer
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._numeric import total_cost
from catclust._table.space import Space
from catclust._typing import Floats, Labels, Mask

if TYPE_CHECKING:
    from catclust._fit.dask_frames import Partitions

_SHARED_DOC = """init : str, table or fitted estimator
        ``"k-means++"``, ``"cao"`` (dense rows far apart, with no randomness), ``"huang"``,
        ``"random"`` rows, a random ``"partition"``, or the centres to start from. ``"auto"``
        begins with fresh starts, then spends two thirds of its runs on moving one centre of the
        best result so far.
    n_init : int or "auto"
        The number of runs, of which the cheapest is kept. ``"auto"`` is 4 to 60: the smaller the
        job, the more. A start without randomness runs once.
    max_iter : int
        The most iterations of one run.
    tol : float
        A run also ends once its centres' summed squared movement is at most `tol` times the mean
        variance of the numbers and level indicators.
    random_state : int, NumPy generator or None
        A seed gives the same bits at any thread count.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        The kinds and weights of the columns.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    cluster_centers_ : table
        Modes and means, in the input's columns, values and kind of container.
    level_frequencies_ : dict
        ``[column][level]`` is that level's share in each cluster.
    inertia_ : float
        The weighted sum of the rows' costs to their centres.
    n_clusters_ : int
        Below `n_clusters` only if the table has too few distinct rows.
    n_iter_ : int
        The iterations of the run that was kept.
    schema_ : Schema
        What was made of each column."""


class LloydClusterer(RestartingClusterer, StreamingClusterer, PartitionedClusterer):
    """Alternates between giving each row to its nearest centre and taking the centres afresh."""

    _shared_doc = _SHARED_DOC

    def _fit(self, training: Training) -> Labels:
        k = training.check_n_clusters(self.n_clusters)
        space = self._space(training.table.schema)
        tiles = space.pack(training.table)
        return self._keep_and_label(space, self._search_by_lloyd(space, tiles, k))

    def _keep_and_label(self, space: Space, best: LloydRun) -> Labels:
        return renumber(best.labels, self._keep(space, best))

    def _fit_partitions(self, partitions: "Partitions") -> None:
        self._check_settings()
        space = self._space(partitions.schema)
        rows = partitions.pack(space)

        def refine(some: Rows, values: Floats, start: str | None = None) -> LloydRun:
            return run_lloyd(some, Centres(space, self._kind, values), *self._limits(space))

        k = check_n_clusters(self.n_clusters, len(rows))
        self._keep(space, self._search_rows(rows, k, refine, lambda run: refine(rows, run.values)))

    def _keep(self, space: Space, run: LloydRun) -> Mask:
        """Set the fitted attributes from the clusters that have rows, and flag those."""
        used: Mask = run.summaries[:, 0] > 0
        warn_of_few_clusters(int(used.sum()), len(used))
        self._centres_ = Centres(space, self._kind, run.values[used])
        self._summaries_ = Summaries(space, run.summaries[used])
        self.inertia_ = run.cost
        self.n_iter_ = run.n_iter
        return used

    def _absorb(self, training: Training) -> Labels:
        """Add each row to its nearest cluster for good, as in MacQueen's online k-means."""
        space = self._space(training.table.schema)
        tiles, costs = space.pack(training.table), np.empty(len(training.table))
        centres = self._centres_.moved_to(space, self._kind)
        labels = centres.assigner.assign(tiles, costs)
        # Earlier batches may have had too few distinct rows.
        while len(centres) < self.n_clusters and costs.max() > 1e-20:
            extra = Centres.of_rows(
                space, self._kind, training.table.take(np.array([costs.argmax()]))
            )
            centres = Centres(space, self._kind, np.vstack([centres.values, extra.values]))
            labels = centres.assigner.assign(tiles, costs)
        past = self._summaries_.moved_to(space).values
        past = np.pad(past, [(0, len(centres) - len(past)), (0, 0)])
        self._summaries_ = Summaries(space, past) + Summaries.of(space, tiles, labels, len(centres))
        self._centres_ = Centres.of_summaries(self._summaries_, self._kind)
        labels = self._centres_.assigner.assign(tiles, costs)
        self.inertia_ = total_cost(costs, training.table.weights)
        return labels
