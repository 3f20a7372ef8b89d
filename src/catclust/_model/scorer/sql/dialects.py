"""What the databases do differently."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot import exp

from catclust._model.scorer.sql.terms import Term, call, case, replaced, term, when

SPACES = " \t\n\v\f\r\x85\xa0\u2002\u2003\u2009\u202f\u3000"
_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,3})?$"


class InexpressibleError(ValueError):
    """Something that a dialect lacks. The caller adds the column's name."""


class Dialect(ABC):
    """A database's functions. None may assume the type that a column is declared with."""

    name: ClassVar[str]
    nulls_come_first: ClassVar[bool] = False
    smallest: ClassVar[float] = 0.0  # numbers nearer to 0 than this are taken as 0

    def representable(self, number: float) -> float:
        """Make 0 of a constant whose products could underflow, where that is an error."""
        return 0.0 if abs(number) < self.smallest else number

    def column(self, name: str, table: str | None) -> Term:
        """Refer to a column of the caller's query."""
        return Term(exp.Column(this=self.quote(name), table=table and self.quote(table)))

    def quote(self, name: str) -> Any:
        """Make an identifier of any text."""
        return exp.Identifier(this=name, quoted=True)

    def identity(self, name: str) -> bytes:
        """Give what the database tells names apart by."""
        return name.encode().lower()

    def column_of_values(self, index: int) -> str:
        """Give the name that the database has for a column of VALUES."""
        return f"column{index + 1}"

    def fence(self, select: Any) -> Any:
        """Keep the planner from pasting a step's expressions into the next."""
        return select.offset(0, copy=False)

    @abstractmethod
    def is_text(self, cell: Term) -> Term:
        """Test whether a cell has a type of text."""

    @abstractmethod
    def number(self, cell: Term, text: Term) -> Term:
        """Read a double from a cell that is also given as trimmed text, or give NULL."""

    @abstractmethod
    def seconds(self, text: Term, unit: str, has_zone: bool) -> Term:
        """Read a date, a time or a duration."""

    @abstractmethod
    def has_run(self, text: Term, classes: list[str]) -> Term:
        """Test for adjacent characters of the classes, which are written as between brackets."""

    def single_spaces(self, text: Term, let: Callable[[Term], Term]) -> Term:
        """Make one space of each run of them. `let` names a value."""
        return call("REGEXP_REPLACE", text, f"[{SPACES}]+", " ", "g")

    def contains(self, text: Term, part: str) -> Term:
        """Test for a piece of text."""
        return call("STRPOS", text, part) > 0

    @abstractmethod
    def split(self, text: Term, separator: str) -> Term:
        """Make a list of joined text."""

    def items(self, cell: Term, name: str) -> tuple[Any, Term]:
        """Give a table of a list's items, and its column."""
        alias = exp.TableAlias(this=exp.to_identifier(name), columns=[exp.to_identifier(name)])
        return exp.Table(this=call("UNNEST", cell).node, alias=alias), self.column(name, name)

    def joined(self, text: Term) -> Term:
        """Join the distinct texts of all rows, with commas."""
        return call("STRING_AGG", Term(exp.Distinct(expressions=[text.node]), text), ",")


_TYPES = {"date": "TIMESTAMP", "datetime": "TIMESTAMP", "time": "TIME", "duration": "INTERVAL"}


def _time_type(unit: str, has_zone: bool) -> str:
    if unit not in _TYPES:
        raise InexpressibleError(f"{unit}s")
    return "TIMESTAMPTZ" if has_zone and "date" in unit else _TYPES[unit]


class DuckDB(Dialect):
    """DuckDB."""

    name = "duckdb"

    def column_of_values(self, index: int) -> str:
        return f"col{index}"

    def fence(self, select: Any) -> Any:
        return select

    def is_text(self, cell: Term) -> Term:
        return call("SUBSTR", call("TYPEOF", cell), 1, 4).among(["VARC", "ENUM"])

    def number(self, cell: Term, text: Term) -> Term:
        return when(call("REGEXP_MATCHES", text, _NUMBER), cell.cast("DOUBLE", exp.TryCast))

    def seconds(self, text: Term, unit: str, has_zone: bool) -> Term:
        value = text.cast(_time_type(unit, has_zone), exp.TryCast)
        return call("EPOCH_US", value) / 1e6

    def has_run(self, text: Term, classes: list[str]) -> Term:
        return call("REGEXP_MATCHES", text, "".join(f"[{members}]" for members in classes))

    def split(self, text: Term, separator: str) -> Term:
        return call("STRING_SPLIT", text, separator)


class Postgres(Dialect):
    """PostgreSQL."""

    name = "postgres"
    smallest = 1e-100

    def identity(self, name: str) -> bytes:
        return name.encode()[:63]

    def is_text(self, cell: Term) -> Term:
        others = ["smallint", "integer", "bigint", "numeric", "real", "double precision", "boolean"]
        return ~call("PG_TYPEOF", cell).cast("TEXT").among(others)

    def number(self, cell: Term, text: Term) -> Term:
        # Only text can be cast whatever the column's type, and a real's text is not its value.
        is_single = call("PG_TYPEOF", cell).cast("TEXT").equals("real")
        value = when(is_single, text.cast("FLOAT").cast("DOUBLE"), text.cast("DOUBLE"))
        return when(text.binary(exp.RegexpLike, _NUMBER), value)

    def seconds(self, text: Term, unit: str, has_zone: bool) -> Term:
        value = text.cast(_time_type(unit, has_zone))
        return Term(exp.Extract(this=exp.var("EPOCH"), expression=value.node), value).cast("DOUBLE")

    def has_run(self, text: Term, classes: list[str]) -> Term:
        return text.binary(exp.RegexpLike, "".join(f"[{members}]" for members in classes))

    def split(self, text: Term, separator: str) -> Term:
        return call("STRING_TO_ARRAY", text, separator)


class SQLite(Dialect):
    """SQLite, where times are ISO text and lists are JSON."""

    name = "sqlite"
    nulls_come_first = True

    def quote(self, name: str) -> Any:
        # In double quotes, the name of a column that does not exist would pass as text.
        return exp.Var(this=super().quote(name).sql("mysql"))

    def fence(self, select: Any) -> Any:
        return super().fence(select.limit(-1, copy=False))

    def is_text(self, cell: Term) -> Term:
        return call("TYPEOF", cell).equals("text")

    def number(self, cell: Term, text: Term) -> Term:
        # A comparison converts text only if all of it is a number, whereas a cast takes any.
        parsed = text.cast("DOUBLE")
        return case([(~self.is_text(cell), cell.cast("DOUBLE")), (parsed.equals(text), parsed)])

    def seconds(self, text: Term, unit: str, has_zone: bool) -> Term:
        if _time_type(unit, has_zone) == "INTERVAL":
            raise InexpressibleError("durations")
        if unit == "time":
            text = term("1970-01-01 ").concat(text)
        # The date functions round to milliseconds, so the fraction is read apart.
        tail = call("SUBSTR", text, 20)
        has_fraction = call("SUBSTR", tail, 1, 1).equals(".")
        whole = call("SUBSTR", text, 1, 19).concat(call("LTRIM", tail, ".0123456789"))
        seconds = call("STRFTIME", "%s", when(has_fraction, whole, text)).cast("BIGINT")
        fraction = when(has_fraction, call("ROUND", tail.cast("DOUBLE") * 1e6), 0.0)
        return when(call("SUBSTR", text, 5, 1).equals("-"), (seconds * 1e6 + fraction) / 1e6)

    def has_run(self, text: Term, classes: list[str]) -> Term:
        return text.binary(exp.Glob, "*" + "".join(f"[{members}]" for members in classes) + "*")

    def single_spaces(self, text: Term, let: Callable[[Term], Term]) -> Term:
        runs = [(" ", " \1"), ("\1 ", ""), ("\1", "")]
        return replaced(text, [*((c, " ") for c in SPACES[1:]), *runs], let)

    def contains(self, text: Term, part: str) -> Term:
        return call("INSTR", text, part) > 0

    def split(self, text: Term, separator: str) -> Term:
        if any(c.isalnum() or c in '"\\' or c < " " for c in separator):
            raise InexpressibleError(f"sets that are joined by {separator!r}")
        quoted = call("JSON_QUOTE", text.concat(""))
        return term("[").concat(call("REPLACE", quoted, separator, '","')).concat("]")

    def items(self, cell: Term, name: str) -> tuple[Any, Term]:
        alias = exp.TableAlias(this=exp.to_identifier(name))
        return exp.Table(this=call("JSON_EACH", cell).node, alias=alias), self.column("value", name)

    def joined(self, text: Term) -> Term:
        return call("GROUP_CONCAT", Term(exp.Distinct(expressions=[text.node]), text))


DIALECTS = {dialect.name: dialect for dialect in (DuckDB(), Postgres(), SQLite())}
