"""Whether new rows are like those of the fit.

Each column is a list of events: a gap, a level, a new level, a number below a quantile or out of
range. One has moved if its share differs beyond chance, and by enough to matter.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from catclust._analysis.wording import format_column, format_level, format_share, tell_apart
from catclust._numeric import effective_weights, ratio
from catclust._sampling import sample_rows
from catclust._state import State
from catclust._table.blocks import Block, Matrix
from catclust._table.cells import Cells, as_coded
from catclust._table.column import MISSING, Column
from catclust._table.kinds import measurements
from catclust._table.schema import Schema
from catclust._table.table import Table, match_table
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, Labels

_MOST_ROWS = 50_000  # that are tallied at a fit; they know a share to within half a point
_ALPHA = 1e-4  # the chance of any false alarm in one call
_LEAST_EFFECT = 0.1  # Cohen's h: five points at a half, or from none to one in 400
_LEAST_SHIFT = 0.125  # standard deviations of a mean, which move a Gaussian's median as far
_QUANTILES = np.array([0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100]) / 100
_NO_EDGES = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Tally(State):
    """A column's events, as shares of its observed cells.

    A number has `shares` below each edge, then above each. Others have one for each level or item,
    then one for new ones. Sizes are effective numbers of rows.
    """

    n_rows: float
    n_observed: float
    gaps: float
    edges: Floats
    shares: Floats


def _size(weights: Floats) -> float:
    return float(effective_weights(weights).sum()) if len(weights) else 0.0


def _entries(column: Column, cells: Cells) -> tuple[Array, Array]:
    """Give the row and the code of each level or item."""
    if isinstance(column, Block):
        starts, codes, _ = column.entries(cells)
        return np.repeat(np.arange(len(cells)), np.diff(starts)), codes
    coded = as_coded(cells)
    return np.arange(len(cells)), np.array(column.codes(coded.values))[coded.codes]


def _tally(column: Column, cells: Cells, weights: Floats, fitted: Tally | None) -> Tally:
    """Count the fit's own rows, or else new rows by the edges and the levels of the fit."""
    edges = _NO_EDGES if fitted is None else fitted.edges
    if column.is_measured:
        numbers = measurements(column, cells).astype(np.float64)
        is_gap = np.isnan(numbers)
        if fitted is None and not is_gap.all():
            edges = np.unique(np.quantile(numbers[~is_gap], _QUANTILES, method="nearest"))
        sides = [numbers < edge for edge in edges] + [numbers > edge for edge in edges]
        sums = np.array([weights.sum(where=side) for side in sides])
    else:
        rows, codes = _entries(column, cells)
        size = 2 + (column.width if isinstance(column, Block) else len(column.levels))
        is_gap = np.zeros(len(weights), bool)
        is_gap[rows[codes == MISSING]] = True
        if (
            fitted is None
        ):  # a fresh sample has new levels as often as this has singletons (Good, 1953)
            is_new = np.bincount(codes, minlength=size) == 1
        else:
            is_new = np.append(False, fitted.shares == 0)
        is_new[MISSING], is_new[-1] = False, True
        sums = np.bincount(codes, weights[rows], size)[1:]
        has_new = np.bincount(rows[is_new[codes]], minlength=len(weights)) > 0
        sums[-1] = 0 if isinstance(column, Matrix) else weights[has_new].sum()
    gaps, observed = float(weights[is_gap].sum() / weights.sum()), weights[~is_gap]
    return Tally(_size(weights), _size(observed), gaps, edges, ratio(sums, observed.sum()))


def tally_columns(table: Table, schema: Schema, weights: Floats | None) -> tuple[Tally | None, ...]:
    """Record what later rows will be compared with, as the model's schema reads it."""
    weights = np.ones(len(table)) if weights is None else weights
    rows = np.flatnonzero(weights)
    rows = rows[sample_rows(len(rows), _MOST_ROWS, np.random.default_rng(0))]
    pairs = zip(schema.columns, match_table(table.take(rows), schema).cells, strict=True)
    return tuple(None if x is None else _tally(c, x, weights[rows], None) for c, x in pairs)


def _tally_of_schema(column: Column, n_rows: float) -> Tally:
    """Make do with each level's count and each number's range, for a file with no tallies."""
    n = column.observed if isinstance(column, Block) else float(column.counts.sum())
    gaps = max(0, 1 - n / n_rows)
    if column.is_measured:
        edges = np.array([column.low, column.high]) if n else _NO_EDGES
        return Tally(n_rows, n, gaps, edges, np.array([0, np.nan, np.nan, 0] if n else []))
    shares = ratio(np.append(column.counts, np.sum(column.counts == 1)), n)
    return Tally(n_rows, n, gaps, _NO_EDGES, shares)


def _effects(before: Array, n: float, now: Array, m: float, log_odds: float) -> Floats:
    """Give Cohen's h for shares that differ beyond chance, and 0 for the others.

    The test is Chernoff's bound, which unlike chi-square does not need many rows.
    """
    if not (n and m):
        return np.zeros(len(before))
    before, now = np.clip(before, 0, 1), np.clip(now, 0, 1)
    pooled = np.clip((n * before + m * now) / (n + m), 1e-15, 1 - 1e-15)
    evidence = sum(
        size * (rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled))
        for size, share in ((n, before), (m, now))
    )
    effects = 2 * np.abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before)))
    return np.where((evidence > log_odds) & (effects >= _LEAST_EFFECT), effects, 0)


class _Change(NamedTuple):
    column: Hashable
    what: str
    before: float
    now: float


def _changes(
    column: Column, before: Tally, now: Tally, log_odds: float, labels: Any
) -> Iterator[_Change]:
    """Give the gaps, what is new or out of range, and the one other event that moved most."""
    gaps = np.array([before.gaps]), np.array([now.gaps])
    if _effects(gaps[0], before.n_rows, gaps[1], now.n_rows, log_odds)[0]:
        yield _Change(column.name, "missing", before.gaps, now.gaps)
    effects = _effects(before.shares, before.n_observed, now.shares, now.n_observed, log_odds)
    if not effects.any():
        return
    if isinstance(column, Matrix):
        for j in np.flatnonzero(effects).tolist():
            yield _Change(j, "not zero", before.shares[j], now.shares[j])
        return
    if column.is_measured:
        ends = tell_apart((before.edges + column.offset).tolist(), column.unit, column.timezone)
        texts = [f"{side} {end}" for side in ("below", "above") for end in ends]
        outer = [0, len(texts) - 1]
        for j in outer:
            texts[j] += ", out of range"
    else:
        texts = [f"is {format_level(level, labels.get(level))}" for level in column.levels]
        texts.append("new levels")
        outer = [len(texts) - 1]
        effects[-1] *= now.shares[-1] > before.shares[-1]
    inner = effects.copy()
    inner[outer] = 0
    for j in dict.fromkeys([*outer, int(inner.argmax())]):
        if effects[j]:
            yield _Change(column.name, texts[j], before.shares[j], now.shares[j])


def _change_of_mean(
    column: Column, cells: Cells, weights: Floats, log_odds: float
) -> Iterator[_Change]:
    """Test by Bernstein's bound, which holds for any shape within the fit's range."""
    numbers = measurements(column, cells)
    if (is_seen := ~np.isnan(numbers)).any() and column.low < column.high:
        numbers, weights = numbers[is_seen], weights[is_seen]
        within = np.average(np.clip(numbers, column.low, column.high), weights=weights)
        scale = log_odds * (1 / column.counts[0] + 1 / _size(weights))
        chance = column.std * math.sqrt(2 * scale) + (column.high - column.low) * scale / 3
        if abs(within - column.mean) > max(chance, _LEAST_SHIFT * column.std):
            means = [column.mean, float(np.average(numbers, weights=weights))]
            texts = tell_apart([x + column.offset for x in means], column.unit, column.timezone)
            yield _Change(
                column.name, f"mean went from {texts[0]} to {texts[1]}", math.nan, math.nan
            )


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Tabular):
    """The result of `Segmentation.drift`. ``to_frame`` gives a row per change.

    Attributes
    ----------
    flagged : list
        The names of the columns that moved, in the table's order.
    fitted_shares, shares : ndarray of shape (n_clusters,)
        Each segment's share of the clustered rows, at the fit and now.
    moved_segments : list of int
        The segments whose share moved.

    Examples
    --------
    >>> import catclust as cc
    >>> found = cc.segment({"pet": ["cat", "dog"] * 50, "age": [2, 9] * 50}, 2, random_state=0)
    >>> found.drift({"pet": ["cat", "eel"] * 50, "age": [2, 9] * 50}).flagged
    ['pet']
    """

    changes: tuple[_Change, ...]
    fitted_shares: Floats
    shares: Floats
    moved_segments: list[int]
    schema: Schema
    has_quantiles: bool

    @property
    def flagged(self) -> list[Hashable]:
        """The names of the columns that moved."""
        return list(dict.fromkeys(change.column for change in self.changes))

    def _columns(self) -> dict[Hashable, list[Any]]:
        names = "column", "change", "fitted", "now"
        return {name: [change[j] for change in self.changes] for j, name in enumerate(names)}

    def _shown(self) -> dict[Hashable, list[Any]]:
        rows = [
            (format_column(name, self.schema.titles.get(name)), *rest)
            for name, *rest in self.changes
        ]
        for k, shares in enumerate(zip(self.fitted_shares, self.shares, strict=True)):
            rows.append(
                (f"segment {k}", "moved" if k in self.moved_segments else "steady", *shares)
            )
        names, texts, *both = map(list, zip(*rows, strict=True))
        before, now = (["" if math.isnan(x) else format_share(x, 1) for x in xs] for xs in both)
        return {"what": names, "change": texts, "fitted": before, "now": now}

    def _remark(self) -> str:
        lines = [] if self.changes else ["No column has moved beyond chance."]
        if not self.has_quantiles:
            lines.append("This file holds no quantiles, so numbers are compared by mean and range.")
        return "\n".join(lines)


def compare(
    table: Table,
    labels: Labels,
    tallies: tuple[Tally | None, ...] | None,
    sizes: Floats,
    n_rows: float,
) -> Drift:
    """Compare labelled rows with a fit of `n_rows` rows, whose segments had these sizes."""
    weights = np.ones(len(table)) if table.weights is None else table.weights
    if not weights.all():
        rows = np.flatnonzero(weights)
        table, labels, weights = table.take(rows), labels[rows], weights[rows]
    schema = table.schema
    fitted = tallies or [_tally_of_schema(column, n_rows) for column in schema.columns]
    used = [
        (column, cells, before)
        for column, cells, before in zip(schema.columns, table.cells, fitted, strict=True)
        if cells is not None and before is not None
    ]
    n_events = len(sizes) + sum(1 + len(before.shares) for *_, before in used)
    log_odds = math.log(2 * n_events / _ALPHA)  # Bonferroni, on both sides
    changes: list[_Change] = []
    for column, cells, before in used:
        now = _tally(column, cells, weights, before)
        changes += _changes(column, before, now, log_odds, schema.value_labels.get(column.name, {}))
        if tallies is None and column.is_continuous and not column.period:
            changes += _change_of_mean(column, cells, weights, log_odds)
    totals = np.bincount(labels + 1, weights, len(sizes) + 1)[1:]
    then, shares = sizes / sizes.sum(), ratio(totals, totals.sum())
    moved = _effects(then, used[0][2].n_rows, shares, _size(weights[labels >= 0]), log_odds)
    return Drift(
        tuple(changes), then, shares, np.flatnonzero(moved).tolist(), schema, tallies is not None
    )
