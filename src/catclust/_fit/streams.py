"""Learning from a table that comes in batches.

A clusterer takes or calls `partial_fit`, and has `_absorb(training)`. That gets each later
batch with a grown schema, brings its state along with `moved_to`, replaces the fitted attributes
(never changing one in place), and labels the batch.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from catclust._fit.base import Clusterer
from catclust._table.errors import NothingObservedError
from catclust._table.table import gather, open_table
from catclust._typing import TableLike

StreamT = TypeVar("StreamT", bound=Clusterer)


def partial_fit(
    self: StreamT, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None
) -> StreamT:
    """Learn from one more batch of rows. The first batch is an ordinary `fit`.

    Later batches may bring new levels, and they update the means and spreads by which numbers
    are standardised. The columns' kinds and bins stay those of the first batch.

    The arguments are those of `fit`. Afterwards, ``labels_`` are those of this batch.
    """
    if not hasattr(self, "schema_"):
        return self.fit(X, sample_weight=sample_weight)
    X = gather(X, self.schema_, match=True)
    try:
        with self._transaction(resume=True) as draft:
            training = draft._encode(X, sample_weight, grow=True)
            draft.labels_ = draft._label_all(X, training, draft._absorb(training))
    except NothingObservedError:
        self.labels_ = np.full(open_table(X, self.schema_, match=True).n_rows, -1, np.int32)
    return self
