"""The rows of a clustering on their first two principal components, ready to be drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catclust._analysis.famd import principal_axes
from catclust._analysis.grouping import Grouping
from catclust._model.projection import Projection
from catclust._report import quietly
from catclust._sampling import sample_by_weight
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.table import fit_table
from catclust._typing import Floats, Labels

_N_LEADERS = 3
_LEAST_LEAD = 0.25  # of the top column's contribution


@dataclass(frozen=True)
class RowMap:
    """The components and the centres come from all rows; the points may be a sample."""

    points: Floats  # in a shuffled order, so that no cluster is drawn over the others
    codes: Labels  # each point's index into the clusters, or -1
    weights: Floats  # what each point stands for
    n_rows: int  # of positive weight
    centres: Floats  # each cluster's mean
    shares: Floats  # of the total variance
    leaders: tuple[tuple[Any, ...], ...]  # the columns that contribute most to each axis

    @classmethod
    def of(cls, grouping: Grouping, max_rows: int) -> "RowMap":
        """Map the rows of positive weight, always in the same way."""
        table, rows = grouping.table, np.flatnonzero(grouping.weights > 0)
        weights, codes = grouping.weights[rows], grouping.codes[rows]
        if (grouping.weights != 1).any():
            with quietly():
                table = fit_table(table.take(rows), None, "mixed", weights, ALL_BLOCKS)
        model = principal_axes(table, 2)
        points = model.transform(table, "FAMD")
        sizes, *sums = (np.bincount(codes + 1, weights * x)[1:] for x in (1, *points.T))

        rng, shown = np.random.default_rng(0), np.arange(len(rows))
        if len(rows) > max_rows:
            shown, weights = sample_by_weight(weights, max_rows, rng)
        shown = rng.permutation(shown)
        return cls(
            points[shown],
            codes[shown],
            weights[shown],
            len(rows),
            np.transpose(sums) / sizes[:, None],
            model.shares,
            tuple(_leaders(model, shares) for shares in model.contributions),
        )


def _leaders(model: Projection, contributions: Floats) -> tuple[Any, ...]:
    schema = model.space.schema
    top = np.argsort(-contributions, kind="stable")[:_N_LEADERS]
    top = top[contributions[top] > _LEAST_LEAD * contributions[top[0]]]
    if not schema.named:
        return tuple(schema.titles.get(j, f"column {j}") for j in top.tolist())
    return tuple(schema.titles.get(schema.names[j], schema.names[j]) for j in top)
