"""A row's cost to each centre or latent class. Terms are added in the core's order."""

import numpy as np

from catclust._model.scorer.plain import LikeliestClass, NearestCentre
from catclust._model.scorer.sql.features import Packed, Row
from catclust._model.scorer.sql.terms import Term, call, coalesce, when
from catclust._typing import Floats


def centre_cost(row: Row, rule: NearestCentre) -> Term:
    """Follow ``model/assign.c``."""
    query, centres = row.query, rule.centres
    if rule.kind == "modes":
        total = row.sum_of_counts([_mismatches(centres[:, c.slots]) for c in row.categories])
    else:
        tables = [c.feature.weight * _misses(centres[:, c.slots], rule) for c in row.categories]
        total = row.sum_of_look_ups(tables)
    weights = [number.feature.weight for number in row.numbers]
    total = add_squares(row, total, row.differences(centres[:, row.n_slots :]), weights)
    return query.add([total, *(_set_cost(row, s, centres[:, s.slots], rule) for s in row.sets)])


def add_squares(row: Row, total: Term, differences: list[Term], weights: list[float]) -> Term:
    """Add the weighted squares."""
    if set(weights) == {1}:
        return row.add_products(total, [(d, d) for d in differences])
    pairs = zip(differences, weights, strict=True)
    return row.add_products(total, [(row.query.let(d * d), weight) for d, weight in pairs])


def _mismatches(shares: Floats) -> Floats:
    table = np.ones_like(shares)
    known = np.c_[np.zeros(len(shares)), shares[:, 1:-1]]
    table[np.arange(len(table)), known.argmax(axis=1)] = table[:, 0] = 0
    return table


def _in_turn(table: Floats) -> Floats:
    """Add the columns from left to right, which NumPy's sum does not."""
    total: Floats = np.cumsum(table, axis=1)[:, -1]
    return total


def _misses(shares: Floats, rule: NearestCentre) -> Floats:
    own = shares.copy()
    own[:, -1] = 0
    table = 1 - own
    if rule.kind == "means":
        table = table * table + (_in_turn(shares[:, 1:] ** 2)[:, None] - own * own)
    table[:, 0] = 0
    return table


def _set_cost(row: Row, items: Packed, slots: Floats, rule: NearestCentre) -> Term:
    """Follow ``model/block_centres.c`` and ``kernels/blocks.h``."""
    query, scale = row.query, items.feature.weight
    shares, unseen = slots[:, 1:-1], slots[:, -1]
    if rule.kind == "modes":
        top, size = shares.max(axis=1, initial=0), _in_turn(slots[:, :-1])
        is_held = shares > np.where(size < 0.5, 1, top / 2)[:, None]
        shares, unseen = is_held.astype(np.float64), np.zeros_like(unseen)
    else:
        scale = scale * (0.5 / items.feature.mean_size) * (2 if rule.kind == "means" else 1)
    constant = _in_turn(np.c_[unseen, shares] ** (1 if rule.kind == "histograms" else 2))
    sizes = query.let(items.value + query.parameter(constant))
    cost = query.let(sizes + row.sum_of_items(items, -2 * shares))
    kept = cost * 2.0 / (sizes + cost) if rule.kind == "modes" else cost
    return when(cost > sizes * 2.0**-44, kept * scale, 0.0)


def class_cost(row: Row, rule: LikeliestClass) -> Term:
    """Follow ``kernels/e_step.c``."""
    query, parameter = row.query, row.query.parameter
    slots = rule.classes[:, 1 : 1 + row.n_slots]
    offsets, means, scales = np.split(rule.classes[:, 1 + row.n_slots :], 3, axis=1)
    terms = [row.sum_of_look_ups([slots[:, c.slots] for c in row.categories])]
    for items in row.sets:  # an unseen item costs the same in every class
        own = slots[:, items.slots]
        cost = row.sum_of_items(items, own[:, 1:-1]) + parameter(own[:, 0])
        terms.append(when(items.is_observed, cost, 0.0))
    terms.append(parameter(rule.classes[:, 0]))
    for d, offset, scale in zip(row.differences(means), offsets.T, scales.T, strict=True):
        terms.append(coalesce(d * parameter(scale) * d + parameter(offset), 0.0))
    if rule.correlated is not None and len(rule.correlated):
        assert rule.means is not None
        assert rule.precisions is not None
        cells = [row.numbers[j].value for j in rule.correlated]
        terms += _gaussian_terms(row, cells, rule.means, rule.precisions)
    return query.add(terms)


def _gaussian_terms(row: Row, cells: list[Term], means: Floats, precisions: Floats) -> list[Term]:
    """Give the cost of correlated numbers, with those that are missing integrated out.

    With precision P, deviations d that are 0 in the gaps m, and g = P d, twice the cost is
    d.g - g[m].inverse(P[m][m]).g[m] + log det P[m][m]. Gaussian elimination that passes over the
    observed numbers gives the last two.
    """
    query, n = row.query, len(cells)
    let, parameter = query.let, query.parameter
    d = [let(coalesce(x - parameter(mean), 0.0)) for x, mean in zip(cells, means.T, strict=True)]
    lower = [[parameter(precisions[:, i, j]) for j in range(i + 1)] for i in range(n)]
    g = [query.add(d[j] * lower[max(i, j)][min(i, j)] for j in range(n)) for i in range(n)]
    terms = [query.add(x * y for x, y in zip(d, g, strict=True)) * 0.5]
    for j, cell in enumerate(cells):
        is_gap, pivot = cell.is_null(), lower[j][j].cast("DOUBLE")
        terms.append(let(when(is_gap, (call("LN", pivot) - g[j] * g[j] / pivot) * 0.5, 0.0)))
        for i in range(j + 1, n):
            ratio = let(when(is_gap, lower[i][j] / pivot, 0.0))
            g[i] = let(g[i] - ratio * g[j])
            for t in range(j + 1, i + 1):
                lower[i][t] = let(lower[i][t] - ratio * lower[t][j])
    return terms
