"""The packed row in SQL, and the sums that every rule is made of."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catclust._model.scorer.plain import Feature
from catclust._model.scorer.sql.cells import Cell
from catclust._model.scorer.sql.query import Query
from catclust._model.scorer.sql.terms import Operand, Term, call, case, coalesce, term, when
from catclust._typing import Floats

_NARROW_LEVELS = 253  # the core adds the columns that have more after the others
_MOST_FUSED = 48  # each takes a step of the query
_ROUNDER = 1.5 * 2.0**52  # a sum with this is rounded to a whole number


class Packed(NamedTuple):
    """A feature's cell: a code, a number or the size of a set. `slots` are its own."""

    feature: Feature
    cell: Cell
    value: Term
    slots: slice

    @property
    def is_observed(self) -> Term:
        """Test that it is no gap."""
        is_code = self.feature.role in {"nominal", "asymmetric"}
        return self.value > 0 if is_code else ~self.value.is_null()


class Row:
    """The features of one row, by role."""

    def __init__(self, query: Query, features: Sequence[Feature], cells: dict[int, Cell]) -> None:
        self.query, self.n_slots = query, 0
        self.packed: list[Packed] = []
        for feature in features:
            start, cell = self.n_slots, cells[feature.input]
            self.n_slots += 0 if feature.role == "numeric" else feature.n_levels + 2
            value = query.let(_pack(feature, cell))
            self.packed.append(Packed(feature, cell, value, slice(start, self.n_slots)))
        self.numbers = [p for p in self.packed if p.feature.role == "numeric"]
        self.sets = [p for p in self.packed if p.feature.role == "set"]
        self.categories = self.packed[: len(self.packed) - len(self.numbers) - len(self.sets)]

    def look_up(self, category: Packed, table: Floats) -> Term:
        """Give the entry of a table of clusters x codes."""
        columns = [tuple(column) for column in table.T.tolist()]
        commonest, parameter = Counter(columns).most_common(1)[0][0], self.query.parameter
        others = ((code, parameter(c)) for code, c in enumerate(columns) if c != commonest)
        return case(others, parameter(commonest), of=category.value)

    def sum_of_look_ups(self, tables: Sequence[Floats]) -> Term:
        """Add an entry for each category, in the core's order."""
        pairs = list(zip(self.categories, tables, strict=True))
        pairs.sort(key=lambda pair: pair[0].feature.n_levels > _NARROW_LEVELS)
        return self.query.add(self.look_up(*pair) for pair in pairs)

    def sum_of_counts(self, tables: Sequence[Floats], factor: float = 1.0) -> Term:
        """Count within the categories of one role and weight, and only then weigh."""
        groups: dict[tuple[str, float], list[Term]] = {}
        for category, table in zip(self.categories, tables, strict=True):
            key = category.feature.role, category.feature.weight
            groups.setdefault(key, []).append(self.look_up(category, table))
        add = self.query.add
        return add([add(counts) * (weight * factor) for (_, weight), counts in groups.items()])

    def sum_of_items(self, items: Packed, table: Floats) -> Term:
        """Add the entries, in a table of clusters x known items, of those that a set has."""
        codes, contains = items.cell.items.codes, self.query.dialect.contains
        return self.query.add(
            when(contains(codes, f"<{j + 1}>"), self.query.parameter(table[:, j]), 0.0)
            for j in np.flatnonzero(table.any(axis=0)).tolist()
        )

    def differences(self, means: Floats) -> list[Term]:
        """Give each number's difference from a table of clusters x numbers; NULL for a gap."""
        pairs = zip(self.numbers, means.T, strict=True)
        return [self.query.let(number.value - self.query.parameter(m)) for number, m in pairs]

    def add_products(self, total: Term, pairs: Sequence[tuple[Term, Term | float]]) -> Term:
        """Add the products that are not NULL, each with one rounding, as the core's FMA does.

        Costs that are equal on paper are common among whole numbers, and rounding settles them.
        Dekker's product and Knuth's sum recover what each separate operation has rounded away.
        """
        query = self.query
        if len(pairs) > _MOST_FUSED:
            return query.add([total, *(coalesce(a * b, 0.0) for a, b in pairs)])
        for a, b in pairs:
            product = query.let(coalesce(a * b, 0.0))
            rounded = total + product
            if not isinstance(b, Term) and math.frexp(b)[0] in {0, 0.5}:  # the product is exact
                total = query.let(rounded)
                continue
            a_high, a_low = self._halves(a)
            b_high, b_low = (a_high, a_low) if b is a else self._halves(b)
            error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
            kept = rounded - total
            lost = (total - (rounded - kept)) + (product - kept)
            total = query.let(rounded + (lost + query.let(coalesce(error, 0.0))))
        return total

    def _halves(self, x: Term | float) -> tuple[Term, Term]:
        """Split a double into two of 26 bits."""
        if not isinstance(x, Term):
            high = (scaled := x * (2.0**27 + 1)) - (scaled - x)
            return term(high), term(x - high)
        wide = x * (2.0**27 + 1)
        top = self.query.let(wide - (wide - x))
        return top, x - top


def _pack(feature: Feature, cell: Cell) -> Operand:
    query = cell.query
    match feature.step:
        case "code":
            return cell.code
        case "hurdle":
            return case([(cell.number.is_null(), 0), (cell.number <= feature.low, 2)], 1)
        case "items":
            return cell.items.size
        case "gap":
            return query.real(None)
        case "lookup":
            assert feature.values is not None
            known = ((code, x) for code, x in enumerate(feature.values.tolist()) if not np.isnan(x))
            number = case(known, of=cell.code).cast("DOUBLE")
        case "phase":
            number = cell.phase
        case "cosine" | "sine":
            wave = call(feature.step[:3].upper(), cell.phase * (math.tau / feature.period))
            exact = (wave * 1e15 + _ROUNDER - _ROUNDER) / 1e15
            number = exact * (math.sqrt(2) * feature.period / math.tau)
        case "number":
            number = call("ASINH", cell.number / feature.scale) if feature.scale else cell.number
            if feature.low > -math.inf:
                number = when(cell.number > feature.low, number)
    if feature.origin or feature.unit != 1:
        number = query.let((number - feature.origin) / (feature.unit or 1.0))
    return query.real(cell.flushed(query.let(number)))
