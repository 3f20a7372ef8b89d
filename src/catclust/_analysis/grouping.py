"""A table with its rows in clusters, as the explaining functions take it."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.weights import check_copies
from catclust._checks import check_lengths, check_weights
from catclust._model.summaries import Summaries
from catclust._numeric import ratio
from catclust._report import quietly
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.cells import Cells, as_numbers
from catclust._table.codebook import label_of
from catclust._table.column import Column
from catclust._table.labels import code_labels
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table, fit_table, gather, match_table, open_table
from catclust._typing import Array, Floats, Labels, Mask, TableLike


@dataclass(frozen=True)
class Grouping:
    """Numbers are in their own units here, and ordinals are levels."""

    table: Table
    codes: Labels  # each row's index into `clusters`, or -1
    clusters: tuple[Any, ...]
    weights: Floats  # each row's sampling weight times its copies
    copies: Floats | None = None

    @classmethod
    def of(
        cls,
        X: TableLike,
        labels: Any,
        schema: Schema | None,
        sample_weight: ArrayLike | None = None,
        frequency_weight: ArrayLike | None = None,
    ) -> "Grouping":
        """Read a table and its labels. A fitted clusterer gives labels, and a schema if none is."""
        if hasattr(labels, "predict"):
            model = getattr(labels, "model_", labels)
            X = match_table(X, model.schema_) if schema is None else gather(X)
            labels = model.predict(X)
        with quietly():
            table = fit_table(X, schema, "mixed", blocks=ALL_BLOCKS)
        codes, names = code_labels(
            np.zeros(len(table), int) if labels is None else labels, "labels"
        )
        check_lengths(X=len(table), labels=len(codes))
        given = check_weights(sample_weight, len(table))
        weights = np.ones(len(table)) if given is None else given
        if (copies := check_copies(frequency_weight, len(table))) is not None:
            weights = weights * copies
        sizes = np.bincount(codes, weights)
        kept = [code for code, name in enumerate(names) if name != -1 and sizes[code] > 0]
        if not kept:
            raise ValueError("No row is in a cluster: every label is -1.")
        kept.sort(key=lambda code: (type(names[code]).__name__, names[code]))
        renumbered = np.full(len(names), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        clusters = tuple(names[code] for code in kept)
        return cls(table, np.where(weights > 0, renumbered[codes], -1), clusters, weights, copies)

    def beside(self, X: TableLike) -> "Grouping":
        """Put other columns of the same rows in the same clusters."""
        check_lengths(X=len(self.table), outcomes=open_table(X).n_rows)
        own, source, schema = self.table.schema, open_table(X), None
        if source.named:  # positions in one table are not those in another
            gaps = own.missing_values
            if isinstance(gaps, Mapping):
                gaps = {name: gaps[name] for name in source.names if name in gaps}
            schema = Schema(missing_values=gaps, titles=own.titles, value_labels=own.value_labels)
        with quietly():
            return replace(self, table=fit_table(X, schema, "mixed"))

    @cached_property
    def space(self) -> Space:
        """The columns as they are summarised."""
        return Space(self.table.schema, "none")

    @cached_property
    def summaries(self) -> Summaries:
        """One summary per cluster."""
        weighted = Table(
            self.table.schema, self.table.cells, np.where(self.weights > 0, self.weights, 1)
        )
        return Summaries.of(self.space, self.space.pack(weighted), self.codes, len(self.clusters))

    @cached_property
    def is_plain(self) -> bool:
        """Whether all rows weigh the same."""
        return bool(self.weights.min() == self.weights.max())

    @cached_property
    def members(self) -> list[Array]:
        """The rows of each cluster."""
        ends = np.bincount(self.codes + 1).cumsum()
        return np.split(np.argsort(self.codes, kind="stable"), ends[:-1])[1:]

    def _bases_of(self, rows: Array | slice) -> Floats:
        codes, weights, k = self.codes[rows] + 1, self.weights[rows], len(self.clusters)
        copies = None if self.copies is None else self.copies[rows]
        squares = weights**2 if copies is None else ratio(weights**2, copies)
        sums = [np.bincount(codes, terms, k + 1)[1:] for terms in (copies, weights, squares)]
        return np.array(sums, np.float64)

    @cached_property
    def _all_bases(self) -> Floats:
        return self._bases_of(slice(None))

    def bases(self, is_missing: Mask | None = None) -> Floats:
        """Give three arrays: each cluster's observed rows, their weights and squared weights."""
        if is_missing is None or not is_missing.any():
            return self._all_bases
        return self._bases_of(np.flatnonzero(~is_missing))

    @cached_property
    def effective_size(self) -> float:
        """The number of unweighted rows that would tell as much as the clustered ones (Kish)."""
        _, weight, squares = self.bases().sum(axis=1)
        return float(weight * (weight / squares))

    def effective(self, weights: Floats) -> Floats:
        """Restate sums of weights as effective rows."""
        return np.asarray(weights * (self.effective_size / self.bases()[1].sum()))

    def cells(self, column: Column) -> Cells:
        """Give the cells of a column that is not ignored."""
        cells = self.table.cells[self.table.schema.position(column.name)]
        assert cells is not None
        return cells

    def numbers(self, column: Column) -> Floats:
        """Give the cells of a continuous column, less its offset."""
        return as_numbers(self.cells(column), column.name).values.astype(np.float64, copy=False)

    def angles(self, column: Column) -> Floats:
        """Give the cells of a cyclic column in radians."""
        return (
            (self.numbers(column) + column.offset % column.cycle)
            % column.cycle
            * (math.tau / column.cycle)
        )

    def title(self, name: Hashable) -> str | None:
        """Give a column's title, if it has one."""
        return self.table.schema.titles.get(name)

    def label(self, name: Hashable, value: Any) -> str | None:
        """Give the label of a column's value, if it has one."""
        return label_of(self.table.schema.value_labels.get(name, {}), value)

    def totals(self, values: Array | float) -> Floats:
        """Give each cluster's weighted sum of one value per row."""
        sums = np.bincount(self.codes + 1, self.weights * values, len(self.clusters) + 1)
        return sums[1:].astype(np.float64)

    def totals_by(self, levels: Array, n_levels: int) -> Floats:
        """Give the weight of each cluster x level, from each row's level."""
        slots, k = (self.codes + 1) * np.intp(n_levels) + levels, len(self.clusters)
        sums = np.bincount(slots, self.weights, (k + 1) * n_levels)
        return sums.reshape(k + 1, n_levels)[1:].astype(np.float64)
