"""The map of the rows as a two-dimensional histogram, which a description can keep."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from catclust._analysis.grouping import Grouping
from catclust._analysis.row_map import RowMap
from catclust._report import quietly
from catclust._state import State
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.kinds import Ignored
from catclust._table.table import fit_table
from catclust._typing import Floats, Labels

_MOST_ROWS, _WIDTH, _HEIGHT = 3000, 40, 26
_TAIL = 0.005  # the share of rows beyond each edge, which are counted at it


@dataclass(frozen=True, eq=False)
class Density(State):
    """A grid over the first two principal components. Its row 0 is the lowest."""

    shares: Floats  # each cell's share of the weight
    commonest: Labels  # the index of the heaviest cluster in each cell, or -1
    centres: Floats  # each cluster's mean, in cells across and up; NaN if it has no sampled row
    explained: Floats  # each axis's share of the variance
    n_rows: int

    @classmethod
    def of(cls, grouping: Grouping, left_out: Sequence[Hashable]) -> "Density | None":
        """Map a fixed sample of the clustered rows, unless nothing varies."""
        rows, schema = np.flatnonzero(grouping.codes >= 0), grouping.table.schema
        if len(rows) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
        table = grouping.table.take(rows)
        if table.empty_rows().all():
            return None
        changes = {
            name: {"kind": Ignored}
            for name in left_out
            if name in schema.names and not schema[name].is_ignored
        }
        if changes or len(rows) < len(grouping.table):  # the axes need these rows' own means
            declared = schema.declaring(schema.names, changes)
            with quietly():
                table = fit_table(table, declared, "mixed", None, ALL_BLOCKS)
        present, codes = np.unique(grouping.codes[rows], return_inverse=True)
        sample = replace(
            grouping,
            copies=None,
            table=table,
            codes=codes.astype(np.int32),
            weights=grouping.weights[rows],
        )
        found = RowMap.of(sample, _MOST_ROWS)
        if not found.shares.any():
            return None

        low, high = np.quantile(found.points, [_TAIL, 1 - _TAIL], axis=0)
        middle, span = (low + high) / 2, np.where(high - low > 1e-9, high - low, np.inf)

        def placed(points: Floats) -> Floats:
            cells: Floats = ((points - middle) / span + 0.5).clip(0, 1) * [_WIDTH - 1, _HEIGHT - 1]
            return cells

        across, up = placed(found.points).round().astype(np.intp).T
        weights = np.zeros((_HEIGHT, _WIDTH, len(present)))
        np.add.at(weights, (up, across, found.codes), found.weights)
        shares = weights.sum(axis=2) / weights.sum()
        commonest = np.where(shares > 0, present[weights.argmax(axis=2)], -1).astype(np.int32)
        centres = np.full((len(grouping.clusters), 2), np.nan)
        centres[present] = placed(found.centres)
        return cls(shares, commonest, centres, found.shares, len(rows))
