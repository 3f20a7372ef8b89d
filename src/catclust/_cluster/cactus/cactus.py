"""CACTUS."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from catclust._checks import check_count, check_real
from catclust._cluster.cactus.strong_pairs import Connections, strong_pairs
from catclust._fit.base import Clusterer, Training
from catclust._machine import require_memory
from catclust._model.regions import Regions
from catclust._native import cactus as native
from catclust._native.table import Tiles
from catclust._numeric import row_weight
from catclust._report import progress, warn
from catclust._table.column import Column
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Array, Floats, Labels, Mask

_MOST_LEVELS = 253  # of one column; pairs of them are counted
_TOLERANCE = 0.2


class _Rules(NamedTuple):
    """The settings, checked."""

    uniform: bool
    ratio: float
    tolerance: float
    min_support: float
    min_columns: int
    min_levels: int
    max_candidates: int


class CACTUS(Clusterer):
    """Find dense regions of levels, each in its own columns (Ganti, Gehrke and Ramakrishnan, 1999).

    A region takes some levels in each of two or more columns, such that every two levels of
    different columns are strongly connected: they share more rows than expected. The number of
    clusters is found, not given. Numbers with over 20 distinct values are cut into bins.

    Parameters
    ----------
    alpha : float, optional
        With it, the paper's test: a count must be over `alpha` times what independent and equally
        frequent levels would have. The paper uses 3. By default the levels' own frequencies set
        the expectation, and an excess must be significant, which suits skewed columns.
    min_lift : float
        Stands in for `alpha` in that default test.
    tolerance : float, optional
        The share of a region's columns in which a row may hold another level and still be inside.
        By default 0.2, or 0 with `alpha`.
    min_support : float
        The least share of the rows that a cluster must add to those before it.
    min_columns : int
        The fewest columns of a region.
    min_levels : int
        A column in which a region has fewer levels is left out of it. The paper uses 2.
    max_candidates : int
        The fit is refused if the strong pairs form more regions than this.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        The kinds of the columns. A column's weight matters only if it is 0.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The first region that each row is inside, or -1.
    regions_ : list of dict
        Each cluster's columns, with a list of its levels in each. A bin is a pair (above, up to),
        with None for an open end.
    supports_ : ndarray of shape (n_clusters,)
        The weight of the rows inside each region, whatever their label.
    lifts_ : ndarray of shape (n_clusters,)
        Each support over the expected one. The regions come with the highest first.
    n_clusters_ : int
        If it is 0, a warning says why.
    n_candidates_ : int
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> pets = {"coat": ["fur", "scales"] * 20, "home": ["land", "sea", "land", "lake"] * 10}
    >>> cc.CACTUS().fit(pets).regions_
    [{'coat': ['fur'], 'home': ['land']}, {'coat': ['scales'], 'home': ['sea', 'lake']}]
    """

    _reading = "categories"
    _model_: Regions

    def __init__(
        self,
        alpha: float | None = None,
        *,
        min_lift: float = 1.25,
        tolerance: float | None = None,
        min_support: float = 0.01,
        min_columns: int = 2,
        min_levels: int = 1,
        max_candidates: int = 100_000,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.alpha = alpha
        self.min_lift = min_lift
        self.tolerance = tolerance
        self.min_support = min_support
        self.min_columns = min_columns
        self.min_levels = min_levels
        self.max_candidates = max_candidates
        self.verbose = verbose
        self.schema = schema

    @property
    def regions_(self) -> list[dict[Hashable, list[Any]]]:
        """Each cluster's columns, with its levels in each."""
        return self._model_.decode()

    def _rules(self) -> _Rules:
        uniform = self.alpha is not None
        tolerance = (0 if uniform else _TOLERANCE) if self.tolerance is None else self.tolerance
        lift = check_real("min_lift", self.min_lift, 1)
        return _Rules(
            uniform,
            check_real("alpha", self.alpha, 1) if uniform else lift,
            check_real("tolerance", tolerance, 0, 0.5),
            check_real("min_support", self.min_support, 0, 1),
            check_count("min_columns", self.min_columns, 2),
            check_count("min_levels", self.min_levels),
            check_count("max_candidates", self.max_candidates),
        )

    def _fit(self, training: Training) -> Labels:
        rules, table = self._rules(), training.table
        schema = replace(table.schema, columns=tuple(map(_commonest, table.schema.columns)))
        space = Space(schema, "none")
        tiles = space.pack(replace(table, schema=schema))
        total = table.total_weight
        shares, observed = _baseline(space, table.schema, rules.uniform)
        with progress(self.verbose, type(self).__name__, 4) as advance:
            given = shares if rules.uniform else None
            pairs = strong_pairs(space, tiles, rules.ratio, given, row_weight(table.weights))
            advance()
            regions = Regions(space, _grow(space, pairs, rules), rules.tolerance)
            self.n_candidates_ = len(regions)
            regions = regions.without_projections_under(rules.min_levels)
            regions = regions[regions.n_columns >= rules.min_columns]
            advance()
            overlaps = pairs.overlaps + pairs.overlaps.T + np.diag(observed)
            expected = _expected_supports(regions, tiles, shares, overlaps, total)
            chosen, supports = _validate(regions, tiles, expected, total, rules, advance)
        if not len(chosen):
            warn(_explain(self.n_candidates_, len(regions), rules), ConvergenceWarning)

        lifts = supports / expected
        chosen = chosen[np.argsort(-lifts[chosen], kind="stable")]
        labels, weights = regions[chosen].claim(tiles)
        chosen = chosen[weights > 0]  # denser regions may have taken all the rows of one
        self._model_ = regions[chosen]
        self.supports_, self.lifts_ = supports[chosen], lifts[chosen]
        return labels if weights.all() else self._model_.claim(tiles)[0]


def _commonest(column: Column) -> Column:
    """Keep a column's most frequent levels; the others then count as unseen."""
    if len(column.levels) <= _MOST_LEVELS:
        return column
    kept = np.sort(np.argsort(-column.counts, kind="stable")[:_MOST_LEVELS])
    return replace(column, levels=tuple(column.levels[i] for i in kept), counts=column.counts[kept])


def _baseline(space: Space, whole: Schema, uniform: bool) -> tuple[Floats, Floats]:
    """Give each slot's expected share of its column's cells, and the weight of those per column."""
    shares, observed = np.zeros(space.slots.count), np.zeros(len(space.columns))
    for j, (column, own) in enumerate(zip(space.columns, space.slots.levels(shares), strict=True)):
        if not column.is_empty:
            counts = whole.columns[space.positions[j]].counts
            observed[j] = counts.sum()
            own[:] = 1 / np.count_nonzero(counts) if uniform else column.counts / observed[j]
    return shares, observed


def _expected_supports(
    regions: Regions, tiles: Tiles, shares: Floats, overlaps: Floats, total: float
) -> Floats:
    """Count only the rows that could be inside, which have over half of a region's columns.

    Rows with more gaps have few misses, and would make any region look likely. Gaps come in blocks,
    so a column's chance of being observed is taken given that one of the region's columns is.
    """
    if np.allclose(overlaps, total):
        expected = total * regions.expected_shares(shares, np.ones((1, len(overlaps))))
    else:
        taken = csr_array(regions.columns)
        seen = (taken @ overlaps) / (taken @ overlaps.diagonal())[:, None]
        expected = regions.judged_weights(tiles) * regions.expected_shares(shares, seen)
    return expected.clip(min=1e-200)  # lifts divide by it


def _grow(space: Space, pairs: Connections, rules: _Rules) -> Mask:
    """Grow the strong pairs into candidates, the strongest first."""
    strengths, bar = pairs.strengths, pairs.bar
    seeds = np.flatnonzero(np.triu(strengths > bar))
    seeds = seeds[np.argsort(-strengths.ravel()[seeds], kind="stable")]
    capacity = min(rules.max_candidates, len(seeds))
    require_memory(
        3 * capacity * len(strengths), f"{capacity:,} candidates", "Lower max_candidates."
    )
    levels = native.grow_regions(space.layout, strengths, seeds, bar, capacity)
    if levels is None:
        raise ValueError(
            f"The {len(seeds):,} strongly connected pairs of levels form more than max_candidates="
            f"{rules.max_candidates} regions. Raise {'alpha' if rules.uniform else 'min_lift'} or "
            "max_candidates, or ignore some columns."
        )
    return levels


def _validate(
    regions: Regions,
    tiles: Tiles,
    expected: Floats,
    total: float,
    rules: _Rules,
    advance: Callable[[], None],
) -> tuple[Array, Floats]:
    """Choose candidates, and give every candidate's support.

    The least likely go first. Each must pass on the rows that it adds, and those must be most
    of its rows, so that the variants of a cluster and the unions of several drop out.
    """
    supports = regions.claim(tiles, np.inf)[1]
    advance()
    needed = np.maximum(rules.ratio * expected, rules.min_support * total * (1 - 1e-12))
    dense = np.flatnonzero(supports > needed)
    found, chance = supports[dense], expected[dense]
    order = dense[np.argsort(found - chance - found * np.log(found / chance), kind="stable")]
    needed = np.maximum(needed, supports / 2)[order]
    return order[regions[order].claim(tiles, needed)[1] > needed], supports


def _explain(n_candidates: int, n_large: int, rules: _Rules) -> str:
    ratio = f"{'alpha' if rules.uniform else 'min_lift'}={rules.ratio:g}"
    if not n_candidates:
        reason = f"no two levels share over {ratio} times the rows expected" + (
            ". Lower alpha, or leave it out to allow for skewed columns"
            if rules.uniform
            else " by a significant margin. The columns look independent, or the rows are too few"
        )
    elif not n_large:
        reason = "no candidate is large enough for min_columns and min_levels"
    else:
        reason = (
            f"no candidate holds both min_support={rules.min_support:g} of the rows and over "
            f"{ratio} times those expected. Lower min_support, or try another tolerance"
        )
    return f"CACTUS found no cluster: {reason}."
