"""The rules of `core/cells`, by which a raw cell becomes a number, a code or a set, in SQL."""

import string
import unicodedata
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from catclust._model.scorer.inputs import Input
from catclust._model.scorer.sql.dialects import SPACES, InexpressibleError
from catclust._model.scorer.sql.query import Query
from catclust._model.scorer.sql.terms import (
    FALSE,
    Operand,
    Term,
    any_of,
    call,
    case,
    coalesce,
    replaced,
    term,
    when,
)
from catclust._native.cells import GAP_WORDS, PRESENCES, TICKS, Gaps
from catclust._table.values import (
    as_number,
    case_may_matter,
    fold,
    fold_words,
    in_other_precision,
    tidy,
    unit_of,
)

_LARGEST = 1e140


class Items(NamedTuple):
    """A set: text with "<code>" for each known item, and its size. Both are NULL for a gap."""

    codes: Term
    size: Term


class Cell:
    """One input's cell. Each value is named in the query when it is first asked for."""

    def __init__(
        self, query: Query, rules: Input, raw: Term, elapsed: float = 0.0, *, is_item: bool = False
    ) -> None:
        self.query, self.dialect, self.rules = query, query.dialect, rules
        self.raw, self.elapsed = query.let(raw), elapsed
        self.missing_values = () if is_item else rules.missing_values
        self.is_parsed = rules.text == "parsed" and not is_item
        self.text = query.let(self.raw.cast("TEXT"))
        self.trimmed = query.let(call("TRIM", self.text, SPACES))
        self.lower = query.let(call("LOWER", self.trimmed))
        self.refused = FALSE  # true of a cell that Python would raise an error for

    def read(self) -> Term:
        """Give what the input's kind reads: a number, a set's size or a code."""
        kind = self.rules.kind
        return self.number if kind == "number" else self.items.size if kind == "set" else self.code

    @cached_property
    def _is_text(self) -> Term:
        return self.dialect.is_text(self.raw)

    @cached_property
    def _is_blank(self) -> Term:
        is_nan = self.lower.equals("nan") & ~self._is_text
        return self.query.let(self.raw.is_null() | self.trimmed.equals("") | is_nan)

    @cached_property
    def _is_listed_word(self) -> Term:
        words = [entry for entry in self.missing_values if isinstance(entry, str)]
        found = self._spelling(self.text, dict.fromkeys(words, 1), folds=True)
        return ~found.is_null() if words else FALSE

    @cached_property
    def _is_gap_word(self) -> Term:
        is_word = self.lower.among(sorted(GAP_WORDS)) if self.is_parsed else FALSE
        return self.query.let(any_of([self._is_blank, is_word, self._is_listed_word]))

    def _in_unit(self, unit: str, has_zone: bool = False) -> Term:
        if unit == "number":
            return self._plain_number
        text = self.query.let(when(self._is_gap_word, None, self.trimmed))
        return self.query.real(self.dialect.seconds(text, unit, has_zone))

    @cached_property
    def _plain_number(self) -> Term:
        return self.query.real(self.dialect.number(self.raw, self.trimmed))

    def _is_listed_number(self, number: Term, unit: str) -> Term:
        ranges = Gaps(self.missing_values).ranges(unit)
        return any_of([(number >= low) & (number <= high) for low, high in ranges])

    @cached_property
    def _truth(self) -> Term:
        """1 or 0 for a boolean."""
        truth = case([("true", 1.0), ("false", 0.0)], of=self.lower)
        return truth if self.is_parsed else when(~self._is_text, truth)

    @cached_property
    def number(self) -> Term:
        """The number less the offset, or NULL for a gap."""
        rules, query = self.rules, self.query
        if rules.is_empty and rules.kind == "number":
            return query.real(None)
        value = self._in_unit(rules.unit, rules.has_zone)
        is_listed = self._is_listed_number(value, rules.unit)
        if rules.unit == "number":
            value = query.real(coalesce(value, when(~self._is_text, self._truth)))
        if rules.is_ticks:
            value = query.real(self._tick(value))
            is_gap = any_of([self._is_listed_word, is_listed])
        else:
            is_gap = any_of([self._is_gap_word, is_listed])
        is_gap, is_fine = query.let(coalesce(is_gap, FALSE)), call("ABS", value) < _LARGEST
        self.refused = query.let(~(is_gap | coalesce(is_fine, FALSE)))
        if rules.unit == "number" and 2**52 < abs(rules.offset) < 2**63:
            value = (self.raw - int(rules.offset)).cast("DOUBLE")  # exact, in integers
        elif rules.offset:
            value = value - rules.offset
        if self.elapsed:
            value = value - self.elapsed
        return query.real(case([(is_gap, None), (is_fine, self.flushed(value))]))

    def flushed(self, number: Term) -> Term:
        """Make 0 of a number whose square would underflow, where that is an error."""
        smallest = self.dialect.smallest
        return when(call("ABS", number) < smallest, 0.0, number) if smallest else number

    @cached_property
    def phase(self) -> Term:
        """The number within [0, period)."""
        number, period, real = self.number, self.rules.period, self.query.real
        rest = real(number - call("FLOOR", number / period) * period)
        return real(case([(rest < 0.0, rest + period), (rest >= period, 0.0)], rest))

    @cached_property
    def code(self) -> Term:
        """The level's code."""
        rules = self.rules
        if rules.kind not in {"bin", "arc"}:
            return self.query.let(self._level())
        number = self.number if rules.kind == "bin" else self.phase
        if rules.kind == "arc":
            end, period = rules.edges[-1] if rules.edges else rules.period, rules.period
            number = self.query.real(when(number <= end - period, number + period, number))
            number = self.query.real(when(number > end, number - period, number))
        below = [(number <= edge, code) for code, edge in enumerate(rules.edges, 1)]
        gap = number.is_null(), rules.missing_code
        return self.query.let(case([gap, *below], len(rules.edges) + 1))

    def _tick(self, number: Term) -> Term:
        words = PRESENCES | dict.fromkeys(TICKS, 1)
        said = case(sorted(words.items()), number, of=self.lower)
        return when(self._is_blank, 0, said)

    def _level(self) -> Term:
        rules, query = self.rules, self.query
        texts: dict[str, int] = {}
        numbers: dict[tuple[str, bool], dict[float, int]] = {}
        written: dict[float, int] = {}  # text that a number matches, though other text does not
        for code, level in enumerate(rules.levels, 1):
            unit, key = unit_of(level), as_number(level)
            if isinstance(level, tuple | frozenset):
                raise InexpressibleError("whole lists as levels")
            if isinstance(level, int) and abs(level) >= 2**53:
                texts.setdefault(str(level), code)
            elif key is not None and not isinstance(level, str):
                clock = unit or "number", getattr(level, "tzinfo", None) is not None
                numbers.setdefault(clock, {}).setdefault(key, code)
            elif level is not None:
                texts.setdefault(str(level), code)
                if key is not None:
                    written.setdefault(key, code)
        number = self._plain_number
        gaps = [self._is_listed_word if rules.is_ticks else self._is_gap_word]
        gaps.append(self._is_listed_number(number, "number"))
        if rules.kind == "presence":
            numbers = {("number", False): {0.0: 1, 1.0: 2}}
            number = case(sorted(PRESENCES.items()), number, of=self.lower)
        number = query.real(self._tick(number) if rules.is_ticks else coalesce(number, self._truth))

        choices: list[Operand] = []
        if texts:
            choices.append(exact := query.let(case(texts.items(), of=self.text)))
            if rules.text in {"tidied", "folded"}:
                rest = query.let(when(exact.is_null(), self.text))
                choices.append(self._spelling(rest, texts, folds=rules.text == "folded"))
        for (unit, has_zone), codes in numbers.items():
            value = number if unit == "number" else self._in_unit(unit, has_zone)
            if unit != "number":
                gaps.append(self._is_listed_number(value, unit))
            choices.append(case(_with_twins(codes).items(), of=value))
        if written:
            choices.append(when(~self._is_text, case(_with_twins(written).items(), of=number)))
        return when(any_of(gaps), rules.missing_code, coalesce(*choices, rules.unseen))

    def _spelling(self, text: Term, codes: dict[str, int], *, folds: bool) -> Term:
        """Find the code of text in any spacing, composition or, if it is a word, case.

        Databases differ in their Unicode, so the letters that the levels use are spelt out.
        """
        if not codes:
            return term(None)
        let = self.query.let
        used = {c for level in codes for c in tidy(level) if not c.isascii()}
        letters = sorted({c for x in used for c in (x, x.lower(), x.upper()) if len(c) == 1})
        parted = [(unicodedata.normalize("NFD", c), c) for c in letters]
        forms = sorted((pair for pair in parted if pair[0] != pair[1]), key=lambda p: -len(p[0]))
        odd = sorted({c for level in codes for c in level if tidy(c) not in {c, ""}})
        text = replaced(text, [*((c, tidy(c)) for c in odd), *forms], let)
        text = let(call("TRIM", self.dialect.single_spaces(text, let)))
        keys: tuple[dict[str, int], ...] = {}, {}
        for level, code in codes.items():
            is_word = folds and not case_may_matter(tidy(level))
            keys[is_word].setdefault(fold_words(level) if is_word else tidy(level), code)
        found = case(keys[False].items(), of=text).cast("INT")
        if not keys[True]:
            return found
        lower = string.ascii_lowercase + "".join(filter(str.islower, letters))
        upper = string.ascii_uppercase + "".join(filter(str.isupper, letters))
        has_run = self.dialect.has_run
        is_code = has_run(text, [lower, upper]) | has_run(text, [upper, upper, lower])
        cases = [(c, fold(c)) for c in letters if fold(c) != c and not c.isascii()]
        word = call("LOWER", replaced(when(~is_code, text), cases, let))
        return coalesce(found, case(keys[True].items(), of=word))

    @cached_property
    def items(self) -> Items:
        """The set that a list or joined text holds."""
        rules, query = self.rules, self.query
        cell = self.dialect.split(self.text, rules.separator) if rules.separator else self.raw
        cell = query.let(when(~self._is_gap_word, cell))
        source, raw = self.dialect.items(cell, next(query.names))
        inner = Query(self.dialect, query.names, source)
        raw = call("TRIM", raw, SPACES) if rules.separator else raw
        item = Cell(inner, rules, raw, is_item=True)
        own = replaced(item.text, [("(", "(("), ("<", "(l"), (">", "(r")], inner.let).concat("?")
        name = case([(0, None), (rules.unseen, own)], item.code.cast("TEXT"), of=item.code)
        found = inner.select(self.dialect.joined(term("<").concat(name).concat(">")))
        found = query.let(Term(found.node, found, cell))
        codes = query.let(when(~self._is_gap_word, coalesce(found, "")))
        size = call("LENGTH", codes) - call("LENGTH", call("REPLACE", codes, "<", ""))
        return Items(codes, query.real(size))


def _with_twins(codes: dict[float, int]) -> dict[Any, int]:
    """Add float32's 0.1 for float64's, and the reverse."""
    twins = in_other_precision(np.array(list(codes), np.float64)).tolist()
    return dict(zip(twins, codes.values(), strict=True)) | codes
