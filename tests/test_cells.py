"""The core's reading of text, against Python's own parsers and Unicode database."""

import math
import re
import sys
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catclust._native import cells

# Marks of several classes, Hangul in parts, ligatures, title case, odd spaces and odd digits.
TRICKY = (
    "aAeEsSnoOkK_-1 \t\x1c\xa0\u2003\u0301\u0323\u0308\u0345\u0344\u00e9\u00df\u1e9e\u03a3\u03c2"
    "\u1100\u1161\u11a8\uac00\ufb01\u01c5\u0130\u212b\u00b2\u0663\u2167\u4e2d\u0b47\u0b3e\ud800"
)
ZONES = st.none() | st.builds(
    timezone, st.timedeltas(timedelta(hours=-23), timedelta(hours=-1)) | st.just(timedelta(0))
)


def tidied(text):
    return " ".join(unicodedata.normalize("NFKC", text).split())


def test_every_character_is_spelt_as_unicodedata_spells_it():
    chars = map(chr, range(sys.maxunicode + 1))
    text = "|".join(c for c in chars if unicodedata.category(c) not in {"Cn", "Co"})
    for form in text, unicodedata.normalize("NFD", text):
        assert cells.tidy(form).split("|") == tidied(form).split("|")
        assert cells.fold(form).split("|") == tidied(form).casefold().split("|")


@given(st.lists(st.text(TRICKY, max_size=6) | st.text("abAB ", max_size=5), min_size=20))
def test_spellings_agree_with_string_methods(texts):
    for text in *texts, "".join(texts) * 9:
        tidy = tidied(text)
        words = re.findall(r"[^\W\d]+", tidy)
        is_word = all(w.islower() or w.isupper() or w.istitle() for w in words)
        is_code = not is_word or any(map(str.isdigit, tidy))
        if len(tidy) <= 2:
            is_code = tidy.lower() not in {"no", "y", "n", "ok"}
        assert cells.tidy(text) == tidy
        assert cells.fold(text) == tidy.casefold()
        assert cells.fold_words(text) == (tidy if is_code else tidy.casefold())
        assert cells.split(text, "a ") == [part.strip() for part in text.split("a ")]


@given(
    st.lists(
        st.text("0123456789..eE+- \u0663", max_size=7)
        | st.floats(allow_nan=False, allow_infinity=False).map(repr)
        | st.decimals(allow_nan=False, allow_infinity=False).map(str),
        min_size=20,
    )
)
def test_numbers_are_read_as_float_reads_them(texts):
    for text in texts:
        try:
            expected = float(text)
        except ValueError:
            expected = None
        assert repr(cells.as_number(text)) == repr(expected)


@pytest.mark.parametrize(
    "text",
    [
        "9007199254740993" + "0" * 900 + "e-900",  # a tie
        "9007199254740993." + "0" * 900 + "1",  # and just past it
        "0." + "0" * 20000 + "1e20001",
        "1e99999999999999999999999",
        "-1e-99999999999999999999999",
    ],
    ids=range(5),
)
def test_long_numbers_round_correctly(text):
    assert repr(cells.parse(text)) == repr(float(text))


@pytest.mark.parametrize(
    "text",
    [
        *["nan", "inf", "1_0", "0x10", "1,5", "", "2023-02-29", "0000-01-01", "2024-13-01"],
        *["2024-01-01T", "2024-01-01T24:00", "12:60", "12:3", "12:30+", "12:30Zx", "12:30:15."],
    ],
)
def test_other_text_is_no_number_or_time(text):
    assert cells.parse(text) is None


@given(st.datetimes(timezones=ZONES), st.sampled_from(["hours", "minutes", "milliseconds", "auto"]))
def test_times_are_read_as_fromisoformat_reads_them(moment, precision):
    text = moment.isoformat(" ", precision)
    for spelt in text, text.replace(":", ""), text.replace("+00:00", "Z").replace(".", ","):
        expected, found = datetime.fromisoformat(spelt), cells.parse(spelt)
        assert repr(found) == repr(expected)
        seconds = (expected - datetime(1970, 1, 1, tzinfo=expected.tzinfo and UTC)).total_seconds()
        assert cells.as_number(found) == seconds
    assert cells.parse(f" {moment.date()}\n") == moment.date()
    assert repr(cells.parse(str(moment.timetz()))) == repr(moment.timetz().replace(fold=0))


def test_twins_are_numpys_shortest_decimals():
    bits = np.random.default_rng(0).integers(1, 0x4B000000, 20000, np.int32)
    singles = np.r_[bits.view(np.float32), -np.ldexp(np.float32(1), np.arange(-149, 23))]
    decimals = singles.astype(str).astype(np.float64)
    assert cells.in_other_precision(singles).tolist() == decimals.tolist()
    assert cells.in_other_precision(decimals).tolist() == singles.tolist()
    assert cells.in_other_precision(np.array([math.pi])) == math.pi


@pytest.mark.parametrize(
    "same",
    [
        [
            None,
            math.nan,
            pd.NA,
            pd.NaT,
            np.datetime64("NaT", "s"),
            np.float32("nan"),
            Decimal("nan"),
        ],
        [7, np.uint8(7), np.int64(7)],
        [True, np.True_],
        [1.5, np.float32(1.5), np.longdouble(1.5), Decimal("1.50")],
        [2**60 + 1, Decimal(2**60 + 1)],
        [str(UUID(int=5)), UUID(int=5), np.str_(UUID(int=5)), str(UUID(int=5)).encode()],
        [datetime(1960, 1, 2, 3), pd.Timestamp(1960, 1, 2, 3), np.datetime64("1960-01-02T03")],
        [datetime(2024, 1, 1, 3, tzinfo=UTC), pd.Timestamp("2024-01-01T12", tz="Asia/Tokyo")],
        [timedelta(seconds=-1.5), pd.Timedelta(seconds=-1.5), np.timedelta64(-1500, "ms")],
        [["a", "b"], ("a", "b"), {"b", "a"}, np.array(["a", "b"])],
    ],
)
def test_equal_values_reach_the_core_alike(same):
    assert all(cells.flatten(value) == cells.flatten(same[0]) for value in same)


def test_a_list_that_holds_itself_is_refused():
    cell = []
    cell.append(cell)
    with pytest.raises(ValueError, match="16 deep"):
        cells.flatten(cell)


def test_levels_are_found_by_value_then_spelling_then_number():
    levels = cells.Levels("folded")
    levels.add(["New York", "AB", "7", 0.1, (1, "a"), date(2024, 1, 1), time(3), None], 1)
    before = levels.copy()
    levels.add([f"level {i}" for i in range(1000)], 9)

    def code(value):
        return levels.find(value) or levels.find_number(value)

    assert list(map(code, [" new  YORK", "AB ", "ab", 7, 7.0, "07"])) == [1, 2, 0, 3, 3, 0]
    assert list(map(code, [np.float32(0.1), "0.10", [True, "a"], ["a", 1]])) == [4, 4, 5, 0]
    assert list(map(code, [datetime(2024, 1, 1), time(3), "level 999"])) == [6, 7, 1008]
    assert (before.find("AB"), before.find("level 0")) == (2, 0)
