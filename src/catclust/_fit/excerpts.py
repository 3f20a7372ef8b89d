"""Centres that learn from a batch in a time that does not depend on how many levels they know.

A batch meets an excerpt of each wide nominal column: the levels that it holds, and the modes. Of
the other levels, a centre needs only their total weight and their sum of squares. The whole counts
are in arrays that grow by doubling.

An excerpt is written back only when the next is taken or the whole model is asked for, and writing
it twice does no harm. So a batch that fails or is interrupted at any point changes nothing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catclust._model.centres import CentreKind, Centres
from catclust._model.summaries import Summaries
from catclust._table.cells import as_coded
from catclust._table.column import Column
from catclust._table.conform import conform
from catclust._table.kinds import Nominal
from catclust._table.table import open_table
from catclust._typing import Array, Floats, TableLike

WIDE = 2048  # levels; fewer cost less to copy than to select from


def wide_columns(summaries: Summaries) -> list[int]:
    """Give the positions in the schema of the columns that are worth taking excerpts of."""
    columns = enumerate(summaries.space.schema.columns)
    return [j for j, c in columns if type(c) is Nominal and len(c.levels) >= WIDE]


def _counts(summaries: Summaries, j: int) -> Floats:
    """Give a column's levels x (clusters, then the whole table)."""
    space = summaries.space
    by_cluster = summaries.level_counts[space.positions.index(j)]
    return np.column_stack([by_cluster.T, space.schema.columns[j].counts])


def _restated(summaries: Summaries, changed: dict[int, tuple[Column, Floats]]) -> Summaries:
    """Give some columns other levels, with their `_counts`."""
    space, values = summaries.space, summaries.values
    places = space.slots.by_code(space.slots.counts(np.arange(values.shape[1])))
    columns, pieces, start = list(space.schema.columns), [], 0
    for j in sorted(changed, key=space.positions.index):
        columns[j], counts = changed[j]
        slots = places[space.positions.index(j)]
        pieces += [values[:, start : slots[1]], counts.T[:-1]]
        start = slots[-1]
    space = replace(space, schema=replace(space.schema, columns=tuple(columns)))
    return Summaries(space, np.ascontiguousarray(np.hstack([*pieces, values[:, start:]])))


class _Whole:
    """All the levels and counts of one column. It changes in place, and no fitted model has it."""

    def __init__(self, column: Column, counts: Floats) -> None:
        self.column, self.counts = column.growable(), counts
        self.unit = np.ldexp(1.0, np.frexp(counts.max())[1])  # keeps squares in range, exactly

    def reserve(self, n_levels: int) -> None:
        if n_levels > len(self.counts):
            self.counts = np.pad(self.counts, [(0, n_levels), (0, 0)])

    def sums(self, counts: Floats) -> Floats:
        """Give the total and the sum of squares of each cluster, as two rows."""
        scaled = counts / self.unit
        return np.array([scaled.sum(axis=0), np.square(scaled).sum(axis=0)])


@dataclass(frozen=True)
class _Excerpt:
    """Some levels of a column, in their order. Levels that a batch adds come after them."""

    whole: _Whole
    chosen: Array  # their positions among the `n_known`
    n_known: int
    rest: Floats  # the `sums` of the others

    def write_back(self, column: Column, counts: Floats) -> Array:
        """Store the excerpt as a batch has left it, and give its levels' positions."""
        added = column.levels[len(self.chosen) :]
        positions = np.append(self.chosen, self.n_known + np.arange(len(added)))
        self.whole.column.put_levels(added, self.n_known)
        self.whole.counts[positions] = counts
        return positions


@dataclass(frozen=True)
class Excerpts:
    """Cluster summaries whose wide columns hold only some of their levels."""

    summaries: Summaries
    columns: dict[int, _Excerpt]  # by position in the schema

    @classmethod
    def of(cls, summaries: Summaries) -> Self:
        """Begin with all the levels."""
        columns = {}
        for j in wide_columns(summaries):
            whole = _Whole(summaries.space.schema.columns[j], _counts(summaries, j))
            n_levels, width = whole.counts.shape
            columns[j] = _Excerpt(whole, np.arange(n_levels), n_levels, np.zeros((2, width)))
        return cls(summaries, columns)

    def for_batch(self, X: TableLike, owner: str) -> "Excerpts":
        """Take the excerpts that a batch needs."""
        schema = self.summaries.space.schema
        source = open_table(X, schema, match=True)
        places = enumerate(schema.match(source, owner))
        cells = source.read([place if j in self.columns else None for j, place in places])
        columns, changed = {}, {}
        for j, last in self.columns.items():
            whole, column, found = last.whole, schema.columns[j], cells[j]
            assert found is not None
            counts = _counts(self.summaries, j)
            modes = last.write_back(column, counts)[counts.argmax(axis=0)]
            n_known = len(whole.column.levels)
            held = np.array(whole.column.codes(as_coded(conform(column, found)).values)) - 1
            # With its first two levels, the excerpt cannot pass for a column of only gaps.
            chosen = np.unique(np.r_[0, 1, modes, held[(held >= 0) & (held < n_known)]])
            kept = whole.counts[chosen]
            rest = np.maximum(last.rest + whole.sums(counts) - whole.sums(kept), 0)
            levels = tuple(map(whole.column.levels.__getitem__, chosen.tolist()))
            columns[j] = _Excerpt(whole, chosen, n_known, rest)
            changed[j] = replace(column, levels=levels, counts=kept[:, -1].copy()), kept
        return Excerpts(_restated(self.summaries, changed), columns)

    def after_batch(self, summaries: Summaries) -> "Excerpts":
        """Take the summaries that a batch has made of these, and find room for its new levels."""
        for j, excerpt in self.columns.items():
            n_added = len(summaries.space.schema.columns[j].levels) - len(excerpt.chosen)
            excerpt.whole.reserve(excerpt.n_known + n_added)
        return Excerpts(summaries, self.columns)

    def centres(self, summaries: Summaries, kind: CentreKind) -> Centres:
        """Give centres from which the batch's rows are as far as from the whole ones.

        The slot for an unseen level, which is never a mode, stands for all the other levels.
        """
        centres, space = Centres.of_summaries(summaries, kind), summaries.space
        for j, excerpt in self.columns.items():
            counts, unit = _counts(summaries, j), excerpt.whole.unit
            totals = excerpt.rest[0] * unit + counts.sum(axis=0)
            shares = np.vstack([counts, np.sqrt(excerpt.rest[1]) * unit]).T
            # As in the core, a cluster with no value in the column takes the whole table's shares.
            is_observed = totals[:-1] > 2.0**-53 * summaries.weights
            rows = np.where(is_observed, np.arange(len(centres)), -1)
            slots = space.slots.by_code(centres.values)[space.positions.index(j)]
            slots[:, 1:] = shares[rows] / totals[rows, None]
        return centres

    def whole(self) -> Summaries:
        """Give the summaries with all their levels. No batch may follow on these excerpts."""
        changed = {}
        for j, last in self.columns.items():
            last.write_back(self.summaries.space.schema.columns[j], _counts(self.summaries, j))
            counts = last.whole.counts[: len(last.whole.column.levels)]
            changed[j] = last.whole.column.grown(counts[:, -1].copy()), counts
        return _restated(self.summaries, changed)
