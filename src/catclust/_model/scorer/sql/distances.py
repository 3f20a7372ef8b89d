"""A row's distance to each medoid, as ``kernels/measure.c`` has it."""

import math

import numpy as np

from catclust._model.scorer.plain import NearestMedoid
from catclust._model.scorer.sql.costs import add_squares
from catclust._model.scorer.sql.features import Packed, Row
from catclust._model.scorer.sql.terms import Term, any_of, call, case, term, when
from catclust._typing import Floats

_COUNTS_ITEMS = {"jaccard", "dice"}


def medoid_distance(row: Row, rule: NearestMedoid) -> Term:
    """Give the distance, or what stands for one that is undefined."""
    query, medoids = row.query, rule.medoids
    is_cosine = rule.finish == "cosine"
    cost = rule.mismatch_cost if rule.level_term == "mismatch" and not is_cosine else 1.0
    tables = [_level_tables(category, rule) for category in row.categories]
    if rule.level_term in {"mismatch", *_COUNTS_ITEMS}:
        total = row.sum_of_counts([terms for terms, _ in tables], cost)
        divisor = row.sum_of_counts([divisors for _, divisors in tables])
    else:
        pairs = list(zip(row.categories, tables, strict=True))
        total, divisor = (
            row.sum_of_look_ups([c.feature.weight * both[i] for c, both in pairs]) for i in range(2)
        )
    differences = row.differences(medoids[:, row.n_slots :])
    shared = [
        p.is_observed & (query.parameter(medoids[:, p.slots.start]) < 1.0)
        for p in row.categories + row.sets
    ] + [~d.is_null() for d in differences]
    if is_cosine:
        distance = _cosine(row, rule, query.let(divisor - total), divisor, shared)
    else:
        total = _add_numbers(row, rule, total, differences)
        totals, divisors = [total], [divisor]
        for p, is_shared in zip(row.numbers, shared[len(shared) - len(row.numbers) :], strict=True):
            divisors.append(when(is_shared, p.feature.weight, 0.0))
        for items, is_shared in zip(row.sets, shared[len(row.categories) :], strict=False):
            parts = _set_terms(row, items, rule, cost)
            for sums, part in zip((totals, divisors), parts, strict=True):
                sums.append(when(is_shared, part * items.feature.weight, 0.0))
        distance = _finish(row, rule, query.add(totals), query.add(divisors))
    is_related = any_of([s for s, p in zip(shared, row.packed, strict=True) if p.feature.weight])
    unrelated = math.inf if math.isnan(rule.unrelated) else rule.unrelated
    return query.real(when(is_related, distance, unrelated))


def _level_tables(category: Packed, rule: NearestMedoid) -> tuple[Floats, Floats]:
    """Give a category's terms and its parts of the divisor, both as medoids x codes."""
    slots = rule.medoids[:, category.slots]
    own, codes = slots.argmax(axis=1)[:, None], np.arange(slots.shape[1])
    both = (own > 0) & (codes > 0)
    matches = both & (own == codes) & (codes <= category.feature.n_levels)
    absent = int(category.feature.role == "asymmetric")  # the code, or else that of a gap
    if rule.level_term == "mismatch":
        return 1.0 * (both & ~matches), 1.0 * (both & ~(matches & (codes == absent)))
    if rule.level_term in _COUNTS_ITEMS:
        items = 1.0 * ((own > 0) & (own != absent)) + ((codes > 0) & (codes != absent))
        common = matches & (codes != absent)
        return items - 2 * common, items - common * (rule.level_term == "jaccard")
    assert rule.level_scores is not None
    b = rule.level_scores[category.slots]
    a, divisors = b[own], np.ones_like(slots)
    if rule.level_term == "goodall":
        terms = np.where(matches, a, 1)
    elif rule.level_term == "occurrence":
        terms = np.where(matches, 0, a * b / (1 + a * b))
    else:
        log = np.vectorize(math.log)  # NumPy's own may differ from C's in the last bit
        divisors = -log(a * b)
        terms = np.where(matches, 0, divisors + np.where(a + b > 1 - 2**-50, 0, 2 * log(a + b)))
    return terms * both, divisors * both


def _add_numbers(row: Row, rule: NearestMedoid, total: Term, differences: list[Term]) -> Term:
    n, let = len(differences), row.query.let
    ranges = [1.0] * n if rule.ranges is None else rule.ranges.tolist()
    periods = [math.inf] * n if rule.periods is None else rule.periods.tolist()
    weights = [
        p.feature.weight / span if span > 0 else 0.0
        for p, span in zip(row.numbers, ranges, strict=True)
    ]
    sizes = [let(call("ABS", d)) for d in differences]
    for j, period in enumerate(periods):
        if period < math.inf:
            around = term(period) - sizes[j]
            sizes[j] = let(when(around < sizes[j], call("ABS", around), sizes[j]))
    if rule.squared:
        return add_squares(row, total, sizes, weights)
    return row.add_products(total, list(zip(sizes, weights, strict=True)))


def _overlap(row: Row, items: Packed, rule: NearestMedoid) -> tuple[Term, Term]:
    """Give the medoid's number of items, and the number that the row shares with it."""
    slots = rule.medoids[:, items.slots]
    size = row.query.real(row.query.parameter(slots[:, 1:].sum(axis=1)))
    return size, row.sum_of_items(items, slots[:, 1:-1])


def _set_terms(row: Row, items: Packed, rule: NearestMedoid, cost: float) -> tuple[Term, Term]:
    size, shared = _overlap(row, items, rule)
    sizes = row.query.let(items.value + size)
    apart = row.query.let(sizes - shared * 2.0)
    either = (sizes + apart) / 2.0
    if rule.level_term in _COUNTS_ITEMS:
        scale = when(sizes > 0.0, term(2.0) / sizes, 0.0)
        return scale * apart, scale * (either if rule.level_term == "jaccard" else sizes)
    return when(sizes > 0.0, apart / either, 0.0) * cost, term(1.0)


def _finish(row: Row, rule: NearestMedoid, total: Term, divisor: Term) -> Term:
    if rule.finish == "sum":
        return total
    if rule.finish == "odds":
        divisor = row.query.let(call("ABS", divisor - total))
    weight = sum(p.feature.weight for p in row.categories + row.numbers + row.sets)
    is_ratio = rule.finish in {"mean", "odds"}
    distance = total / divisor if is_ratio else total * (term(weight) / divisor)
    if rule.finish == "root":
        distance = call("SQRT", distance)
    return case([(divisor > 0.0, distance), (total.equals(0.0), 0.0)], rule.ceiling)


def _cosine(row: Row, rule: NearestMedoid, across: Term, own: Term, shared: list[Term]) -> Term:
    query = row.query
    products: tuple[list[tuple[Term, Term | float]], ...] = [], [], []
    for p, medoids in zip(row.numbers, rule.medoids[:, row.n_slots :].T, strict=True):
        x, y = p.value, query.real(query.parameter(medoids))
        for pairs, product in zip(products, (x * y, x * x, y * y), strict=True):
            pairs.append((query.let(when(~(x + y).is_null(), product)), p.feature.weight))
    sums = [
        [start, row.add_products(query.real(0.0), pairs)]
        for start, pairs in zip((across, own, own), products, strict=True)
    ]
    for items, is_shared in zip(row.sets, shared[len(row.categories) :], strict=False):
        size, common = _overlap(row, items, rule)
        cosine = when(common > 0.0, common / call("SQRT", items.value * size), 0.0)
        parts = cosine, when(items.value > 0.0, 1.0, 0.0), when(size > 0.0, 1.0, 0.0)
        for terms, part in zip(sums, parts, strict=True):
            terms.append(when(is_shared, part * items.feature.weight, 0.0))
    across, own, other = map(query.add, sums)
    lengths = query.let(call("SQRT", own) * call("SQRT", other))
    distance = query.let(term(1.0) - when(lengths > 0.0, across / lengths, 0.0))
    is_zero = (across.equals(own) & across.equals(other)) | (distance < 0.0)
    return case([(is_zero, 0.0), (distance > 2.0, 2.0)], distance)
