"""Weights under which categories that repeat one another count about once.

Latent classes take the columns to be independent, so two codings of one answer look like a cluster.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from catclust._analysis.structure import has_structure
from catclust._numeric import ratio
from catclust._table.cells import as_coded
from catclust._table.table import Table
from catclust._typing import Floats

LEAST_SHARED = 0.2  # of both entropies, in a repeat; `make quality ARGS=--constants` tries others
_MOST_LEVELS, _MOST_IN_ALL = 50, 1000
_NEAR_1 = 0.9  # a weight above this is not worth a note to the user, so it stays 1


def redundancy_weights(table: Table) -> dict[Hashable, float]:
    """Give the weights under 1, or none if the repeats are all that there is to find."""
    weights, schema = discounts(table), table.schema
    others = tuple(replace(c, weight=0.0) if c.name in weights else c for c in schema.columns)
    rest = replace(table, schema=replace(schema, columns=others))
    return weights if weights and has_structure(rest, np.random.default_rng(0)) else {}


def discounts(table: Table) -> dict[Hashable, float]:
    """Weigh down the categories that have more repeats than the median one."""
    used = [
        (column, as_coded(cells))
        for column, cells in zip(table.schema.columns, table.cells, strict=True)
        if cells is not None and column.weight == 1 and not (column.is_ordered or column.is_block)
        if 1 < len(column.levels) <= _MOST_LEVELS
    ]
    widths = [column.unseen + 1 for column, _ in used]
    if len(used) < 3 or sum(widths) > _MOST_IN_ALL:
        return {}
    codes = np.column_stack([np.take(c.codes(coded.values), coded.codes) for c, coded in used])
    rows, columns = np.nonzero(codes)
    slots = (codes + np.cumsum(widths) - widths)[rows, columns]
    indicators = csr_array((np.ones(len(rows)), (rows, slots)), (len(table), sum(widths)))
    told = _uncertainty((indicators.T @ indicators).toarray(), np.repeat(range(len(used)), widths))
    # A ramp, not a step: columns that share about the least must get about the same weight.
    repeats = np.maximum(np.minimum(told, told.T) - LEAST_SHARED, 0).sum(axis=1)
    weights = (np.median(repeats) / repeats).tolist()
    return {c.name: w for (c, _), w in zip(used, weights, strict=True) if w < _NEAR_1}


def _uncertainty(burt: Floats, owners: Floats) -> Floats:
    """Give Theil's U from the cross tables: the share of column i's entropy that column j tells.

    Information is less the bias of Miller and Madow, and gaps in j tell nothing.
    """
    members = (owners[:, None] == np.unique(owners)).astype(np.float64)
    margins = burt @ members
    totals = members.T @ margins
    expected = ratio(margins[:, owners] * margins[:, owners].T, totals[owners][:, owners])
    information = members.T @ xlogy(burt, ratio(burt, expected)) @ members
    n_free = np.maximum((np.diag(burt) > 0) @ members - 1, 0)
    shares = ratio(information - np.outer(n_free, n_free) / 2, np.diag(information)[:, None])
    np.fill_diagonal(shares, 1)
    return np.clip(shares, 0, 1)
