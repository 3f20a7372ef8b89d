"""What read_csv makes of a file, however it was saved, gives the clean result or a message."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc


def customers_csv():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list("abc"), 60) for name in ("region", "plan", "shop")})
    frame = frame.assign(children=rng.integers(4, size=60), income=rng.normal(5e4, 9e3, 60))
    return frame.round(2).to_csv(index=False)


def with_line(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


CSV = customers_csv()
TOTALS = "Total,,,{children},{income}".format(**pd.read_csv(io.StringIO(CSV)).sum())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace(",", ";"), "whole lines.*';' as its separator"),
        (CSV.replace(",", "\t"), "whole lines"),
        (CSV.replace(",", ";").replace(".", ","), "whole lines"),
        ("Customers,,,,\n,,,,\n" + CSV, "Row 1 looks like a header"),
        ("Customers\n" + CSV, "4 unnamed index levels"),
        (with_line(CSV, 1, "-,-,-,number,EUR"), "Row 0 looks like a header or a row of units"),
        (with_line(CSV, 31, CSV.splitlines()[0]), "Row 30 looks like a header"),
        (CSV + TOTALS, "row of totals"),
        (CSV + "a,b,c,1,ask", "'income' is text but mostly numbers; row 60 holds 'ask'"),
    ],
    ids=lambda text: text[:20],
)
def test_a_misread_file_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises((ValueError, cc.DataWarning), match=message):
        cc.segment(pd.read_csv(io.StringIO(text)), 2)


def test_a_header_among_labels_is_warned_of():
    with pytest.warns(cc.DataWarning, match="Row 0 looks like a header"):
        cc.encode(pd.read_csv(io.StringIO(CSV), header=None, usecols=[0, 1, 2]))


def test_empty_rows_and_columns_of_a_file_change_nothing():
    padded = with_line(CSV, 5, ",,,,").replace("\n", ",\n") + ",\n,,,,,\n"
    clean, found = (
        cc.segment(pd.read_csv(io.StringIO(text)), 2, random_state=0).labels_
        for text in (CSV, padded)
    )
    assert_array_equal(found, np.insert(clean, [4, 60], -1))


TOWNS = ["Nord", "S\xfcd", "Ost"]
MEMBERS = "town,member,children,income,joined\n" + "".join(
    f"{TOWNS[i % 3]},{i % 2 == 0},{i % 4 if i % 7 else ''},"
    f"{1000 + 37 * i**2}.25,2023-{i % 12 + 1:02}-{i % 28 + 1:02}\n"
    for i in range(40)
)


def distances(text):
    return cc.pdist(pd.read_csv(io.BytesIO(text.encode())))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        ("\n", "\r\n"),
        ("^", "\ufeff"),
        (",", ", "),
        (",", " ,"),
        ("[^,\n]+", r'"\g<0>"'),
        *[(",,", f",{gap},") for gap in (" ", "?", "-", ".", "n.a.", "NULL", "#DIV/0!")],
        ("Nord,True", "NORD,true"),
        ("Ost,False", "\uff2fst,FALSE"),
        ("\xfcd,True", "u\u0308d\xa0,True"),
        (r"(?m)-\d\d$", r"\g<0>T00:00:00"),
    ],
)
def test_another_spelling_gives_the_clean_result(pattern, replacement):
    text, n_changes = re.subn(pattern, replacement, MEMBERS)
    assert n_changes
    assert_allclose(distances(text), distances(MEMBERS))


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(\d+)\.25", r'"\1,25"', "'income'.*row 0 holds '1000,25'"),
        (r"(\d+)(\d{3}\.25)", r'"\1,\2"', "'income'.*row 0 holds '1,000.25'"),
        (r"\d+\.25", r"$\g<0>", r"'income'.*row 0 holds '\$1000.25'"),
        (r"\d+\.25", r"\g<0> EUR", "'income'.*row 0 holds '1000.25 EUR'"),
        (r"2023-(\d+)-(\d+)", r"\2/\1/2023", "'joined'.*dates as text.*'01/01/2023'"),
        ("Nord,True", "Nord.,True", "'town' has both 'Nord' and 'Nord.'"),
        ("Nord,True", "<b>Nord</b>,True", "'town' has both"),
    ],
)
def test_a_doubtful_spelling_gets_a_message(pattern, replacement, message):
    with pytest.raises((ValueError, cc.DataWarning), match=message):
        distances(re.sub(pattern, replacement, MEMBERS))
