"""A table with its rows in clusters, as the explaining functions take it."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_lengths, check_weights
from catclust._model.summaries import Summaries
from catclust._report import quietly
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.cells import as_numbers
from catclust._table.codebook import label_of
from catclust._table.column import Column
from catclust._table.labels import code_labels
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table, fit_table, gather, match_table, open_table
from catclust._typing import Array, Floats, Labels, TableLike


@dataclass(frozen=True)
class Grouping:
    """Numbers are in their own units here, and ordinals are levels."""

    table: Table
    codes: Labels  # each row's index into `clusters`, or -1
    clusters: tuple[Any, ...]
    weights: Floats

    @classmethod
    def of(
        cls,
        X: TableLike,
        labels: Any,
        schema: Schema | None,
        sample_weight: ArrayLike | None = None,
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
        sizes = np.bincount(codes, weights)
        kept = [code for code, name in enumerate(names) if name != -1 and sizes[code] > 0]
        if not kept:
            raise ValueError("No row is in a cluster: every label is -1.")
        kept.sort(key=lambda code: (type(names[code]).__name__, names[code]))
        renumbered = np.full(len(names), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        clusters = tuple(names[code] for code in kept)
        return cls(table, np.where(weights > 0, renumbered[codes], -1), clusters, weights)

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
            return Grouping(fit_table(X, schema, "mixed"), self.codes, self.clusters, self.weights)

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

    def numbers(self, column: Column) -> Floats:
        """Give the cells of a continuous column, less its offset."""
        cells = self.table.cells[self.table.schema.names.index(column.name)]
        assert cells is not None
        return as_numbers(cells, column.name).values.astype(np.float64, copy=False)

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
