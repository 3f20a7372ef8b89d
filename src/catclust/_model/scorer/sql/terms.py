"""SQL expressions with Python's operators, over sqlglot's trees."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from sqlglot import exp

Operand: TypeAlias = "Term | str | float | None"

# The operators whose left operand needs no brackets. Long chains would fill a parser's stack.
_CHAINS = ((exp.Add, exp.Sub), (exp.And,), (exp.Or,), (exp.DPipe,))
_NESTED_CALLS = 6


class Term:
    """A tree, and the names of the query's values that it reads. Trees share their nodes."""

    def __init__(self, node: Any, *parts: "Term", uses: Iterable[str] = ()) -> None:
        self.node = node
        self.uses: frozenset[str] = frozenset(uses).union(*(part.uses for part in parts))

    def _operand(self) -> Any:
        is_compound = isinstance(self.node, exp.Binary | exp.In | exp.Not | exp.Neg)
        return exp.Paren(this=self.node) if is_compound else self.node

    def binary(self, operator: Any, other: Operand, **flags: bool) -> "Term":
        """Apply one of sqlglot's binary operators."""
        right = term(other)
        goes_on = any(operator in chain and type(self.node) in chain for chain in _CHAINS)
        left = self.node if goes_on else self._operand()
        return Term(operator(this=left, expression=right._operand(), **flags), self, right)

    def __add__(self, other: Operand) -> "Term":
        return self.binary(exp.Add, other)

    def __sub__(self, other: Operand) -> "Term":
        return self.binary(exp.Sub, other)

    def __mul__(self, other: Operand) -> "Term":
        return self.binary(exp.Mul, other)

    def __truediv__(self, other: Operand) -> "Term":
        return self.binary(exp.Div, other, typed=True)

    def __lt__(self, other: Operand) -> "Term":
        return self.binary(exp.LT, other)

    def __le__(self, other: Operand) -> "Term":
        return self.binary(exp.LTE, other)

    def __gt__(self, other: Operand) -> "Term":
        return self.binary(exp.GT, other)

    def __ge__(self, other: Operand) -> "Term":
        return self.binary(exp.GTE, other)

    def __and__(self, other: Operand) -> "Term":
        return self.binary(exp.And, other)

    def __or__(self, other: Operand) -> "Term":
        return self.binary(exp.Or, other)

    def __invert__(self) -> "Term":
        return Term(exp.Not(this=self._operand()), self)

    def equals(self, other: Operand) -> "Term":
        """Compare with a value."""
        return self.binary(exp.EQ, other)

    def concat(self, other: Operand) -> "Term":
        """Append text."""
        return self.binary(exp.DPipe, other)

    def is_null(self) -> "Term":
        """Test for NULL."""
        return self.binary(exp.Is, None)

    def among(self, values: Iterable[Operand]) -> "Term":
        """Test for any of some constants."""
        nodes = [term(value).node for value in values]
        return Term(exp.In(this=self._operand(), expressions=nodes), self) if nodes else FALSE

    def cast(self, kind: str, operator: Any = exp.Cast) -> "Term":
        """Convert to a type, given by sqlglot's name for it."""
        return Term(operator(this=self.node, to=exp.DataType(this=exp.DataType.Type[kind])), self)


FALSE = Term(exp.false())


def term(value: Operand) -> Term:
    """Make a constant. NaN is NULL."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return _text(value)
    if value is None or math.isnan(value):
        return Term(exp.Null())
    if isinstance(value, int):
        digits = str(abs(value))
    else:
        # An exponent keeps DuckDB from decimals, and 17 digits survive SQLite's inexact reader.
        size = min(abs(value), 1e308)
        digits = re.sub(r"\.?0*e\+?", "e", f"{size:.16e}")
    node = exp.Literal(this=digits, is_string=False)
    return Term(exp.Neg(this=node) if value < 0 else node)


def _text(text: str) -> Term:
    """Write by number the characters that a server's setting or a driver may take as syntax."""
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    parts = [
        Term(exp.Chr(expressions=[term(ord(part)).node]) if i % 2 else exp.Literal.string(part))
        for i, part in enumerate(re.split(r"([\\%\x01-\x1f])", text))
        if part or not text
    ]
    while len(parts) > 1:  # in pairs, to keep the tree shallow
        parts = [reduce(Term.concat, parts[i : i + 2]) for i in range(0, len(parts), 2)]
    return parts[0]


def call(name: str, *arguments: Operand) -> Term:
    """Call a function by the name that the database has for it."""
    parts = list(map(term, arguments))
    return Term(exp.Anonymous(this=name, expressions=[part.node for part in parts]), *parts)


def case(
    branches: Iterable[tuple[Operand, Operand]], otherwise: Operand = None, of: Term | None = None
) -> Term:
    """Give the result of the first branch that is true, or that equals `of`."""
    pairs = [(term(test), term(result)) for test, result in branches if test is not FALSE]
    default = term(otherwise)
    if not pairs:
        return default
    node = exp.Case(
        this=of and of.node,
        ifs=[exp.If(this=test.node, true=result.node) for test, result in pairs],
        default=None if otherwise is None else default.node,
    )
    return Term(node, of or FALSE, default, *(part for pair in pairs for part in pair))


def when(test: Term, result: Operand, otherwise: Operand = None) -> Term:
    """Choose between two results. A test that is NULL is false."""
    return case([(test, result)], otherwise)


def coalesce(*choices: Operand) -> Term:
    """Give the first that is not NULL."""
    return call("COALESCE", *choices) if len(choices) > 1 else term(choices[0])


def replaced(text: Term, pairs: Iterable[tuple[str, str]], let: Callable[[Term], Term]) -> Term:
    """Replace pieces of text in turn. `let` names a value, since SQLite's parser nests little."""
    for i, (old, new) in enumerate(pairs, 1):
        text = call("REPLACE", text, old, new)
        text = text if i % _NESTED_CALLS else let(text)
    return let(text)


def any_of(tests: Sequence[Term]) -> Term:
    """Join tests with OR, as a balanced tree."""
    tests = [test for test in tests if test is not FALSE]
    if len(tests) < 2:
        return tests[0] if tests else FALSE
    return any_of(tests[: len(tests) // 2]) | any_of(tests[len(tests) // 2 :])
