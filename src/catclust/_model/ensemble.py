"""Several models whose labels are the columns of one more."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catclust._model.base import Model
from catclust._table.schema import Schema
from catclust._table.table import match_table
from catclust._typing import Array, TableLike


@dataclass(frozen=True, eq=False)
class Ensemble(Model):
    """Each member labels a row, and the combiner labels that."""

    schema: Schema
    members: tuple[Model, ...]
    combiner: Model

    @property
    def n_clusters(self) -> int:
        """The combiner's."""
        return self.combiner.n_clusters

    def predict(self, X: TableLike, owner: str) -> Array:
        """Label each row; one that no member places gets -1."""
        table = match_table(X, self.schema, owner)
        labels = [member.predict(table, owner) for member in self.members]
        return self.combiner.predict(table_of_labels(labels), owner)


def table_of_labels(labels: Sequence[Array]) -> Array:
    """Make a column of each member's labels, in which noise is a missing cell."""
    return np.ma.masked_less(np.stack(labels).T, 0, copy=False)
