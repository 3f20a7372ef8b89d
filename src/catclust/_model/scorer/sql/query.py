"""Named values, scheduled as a chain of common table expressions.

SQL has no variables, and a value that is pasted wherever it is read grows exponentially. So each
named value is a column of the first step that follows all that it reads, and is carried on only
while a later step needs it.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlglot import exp

from catclust._model.scorer.sql.dialects import Dialect
from catclust._model.scorer.sql.terms import Operand, Term, case, term

_LONGEST_SUM = 32
_MOST_PARAMETERS = 600
_MOST_COLUMNS = 1600  # PostgreSQL allows 1,664 and SQLite 2,000


class Query:
    """A scalar subquery. `names` yields identifiers that no input column has."""

    def __init__(self, dialect: Dialect, names: Iterator[str], source: Any = None) -> None:
        self.dialect, self.names, self._source = dialect, names, source
        self._values: dict[str, Term] = {}
        self._steps: dict[str, int] = {}
        self._first_step = 0
        self._parameters: dict[tuple[str, ...], tuple[str, list[Term]]] = {}

    def let(self, value: Operand) -> Term:
        """Name a value, so that it is computed once."""
        value, name = term(value), next(self.names)
        if isinstance(value.node, exp.Column) and value.node.name in self._steps:
            return value
        self._values[name] = value
        after = (self._steps[used] + 1 for used in value.uses if used in self._steps)
        self._steps[name] = max([self._first_step, *after])
        return Term(exp.column(name), uses=[name])

    def real(self, value: Operand) -> Term:
        """Name a double."""
        return self.let(term(value).cast("DOUBLE"))

    def add(self, terms: Iterable[Operand]) -> Term:
        """Add from left to right, within any database's limit on the depth of an expression."""
        total = term(0.0).cast("DOUBLE")
        for i, part in enumerate(terms, 1):
            total = total + part if i % _LONGEST_SUM else self.let(total + part)
        return self.let(total)

    def for_each_cluster(self, n_clusters: int) -> Term:
        """Give the values that are named from now on a row per cluster, and return its index."""
        self._first_step = max(self._steps.values(), default=0) + 1
        self._cluster = self._parameter(list(map(term, range(n_clusters))), ("cluster",))
        return self._cluster

    def parameter(self, values: Sequence[float] | Any) -> Term:
        """Give each cluster a double of its own, or NULL for NaN."""
        key = tuple(repr(float(value)) for value in values)
        terms = [term(self.dialect.representable(float(value))) for value in values]
        if len(set(key)) == 1 and key[0] != "nan":
            return terms[0]
        terms[0] = terms[0].cast("DOUBLE")
        if key in self._parameters or len(self._parameters) < _MOST_PARAMETERS:
            return self._parameter(terms, key)
        return case(enumerate(terms), of=self._cluster)

    def _parameter(self, terms: list[Term], key: tuple[str, ...]) -> Term:
        name, _ = self._parameters.setdefault(key, (next(self.names), terms))
        self._steps[name] = self._first_step - 1  # as if the step before had it
        return Term(exp.column(name), uses=[name])

    def select(self, result: Term, least: Sequence[Term] = ()) -> Term:
        """Give a result; with `least`, that of the row which comes first by those values."""
        needed = set(result.uses).union(*(key.uses for key in least))
        last = max([self._first_step, *(self._steps.get(name, 0) for name in needed)])
        order = {name: i for i, name in enumerate(self._steps)}
        outer = set()
        tables: list[Any] = []
        final = select = exp.Select(expressions=[result.node])
        for step in range(last, -1, -1):
            outer |= needed - order.keys()
            live = sorted(needed & order.keys(), key=order.__getitem__)
            if len(live) > _MOST_COLUMNS:
                raise ValueError(
                    f"The model needs {len(live):,} values at once, but a query in "
                    f"{self.dialect.name} may have {_MOST_COLUMNS:,}. Use fewer columns, as a "
                    "typing tool does."
                )
            own = {n: self._values[n] for n in live if self._steps[n] == step and n in self._values}
            needed = set(live).difference(own).union(*(value.uses for value in own.values()))
            columns = [
                exp.Alias(this=own[n].node, alias=exp.to_identifier(n))
                if n in own
                else exp.column(n)
                for n in live
            ]
            name = next(self.names)
            select.from_(exp.table_(name), copy=False)
            select = self.dialect.fence(exp.Select(expressions=columns or [term(1).node]))
            tables.append(exp.CTE(this=select, alias=_alias(name)))
            if step == self._first_step and self._parameters:
                name = next(self.names)
                tables.append(self._clusters(name, needed))
                select.append("joins", exp.Join(this=exp.table_(name), kind="CROSS"))
                needed -= {name for name, _ in self._parameters.values()}
        if self._source is not None:
            select.from_(self._source, copy=False)
        for table in reversed(tables):
            final.with_(table.args["alias"], table.this, copy=False)
        if least:
            first = self.dialect.nulls_come_first
            keys = [exp.Ordered(this=key.node, nulls_first=first) for key in least]
            final.order_by(*keys, copy=False).limit(1, copy=False)
        return Term(exp.Subquery(this=final), uses=outer | needed)

    def _clusters(self, name: str, needed: set[str]) -> Any:
        columns = dict(pair for pair in self._parameters.values() if pair[0] in needed)
        rows = zip(*columns.values(), strict=True)
        values = exp.Values(expressions=[exp.Tuple(expressions=[x.node for x in r]) for r in rows])
        named = [
            exp.column(self.dialect.column_of_values(j)).as_(column)
            for j, column in enumerate(columns)
        ]
        source = exp.Subquery(this=values, alias=_alias(next(self.names)))
        return exp.CTE(this=exp.select(*named).from_(source, copy=False), alias=_alias(name))


def _alias(name: str) -> Any:
    return exp.TableAlias(this=exp.to_identifier(name))
