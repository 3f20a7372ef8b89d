"""Columns as people hold them give the result of clean ones, or a message."""

import io
from dataclasses import replace
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from catclust._table.cells import Numbers
from catclust._table.diagnostics import no_answer_codes

THIRDS = [1 / 3, 1, 2 / 3]
SCALE = [1, 2, 3, 4, 5] * 5


def beside(column):
    """Add a constant column, so that any two rows can be compared."""
    return {"x": column, "c": ["a"] * len(column)}


def reloaded(model):
    cc.save(model, buffer := io.BytesIO())
    buffer.seek(0)
    return cc.load(buffer)


def test_spellings_are_one_level_in_the_commonest():
    column = ["yes ", "Yes", "yes", "Yes", "S\xfcd", "Su\u0308d", "S\xfcd", "no", "No", "no"]
    model = reloaded(cc.KModes(3, init="cao").fit({"x": column}))
    assert model.schema_["x"].levels == ("Yes", "S\xfcd", "no")
    assert_array_equal(model.schema_["x"].counts, [4, 3, 3])
    assert_array_equal(model.predict({"x": [" YES", "su\u0308d", "NO"]}), model.labels_[[0, 4, 7]])


@pytest.mark.parametrize(
    "codes", [["AA", "Aa", "aa"], ["k1x", "K1x", "b"], ["AaBb", "AABB", "aabb"]]
)
def test_case_keeps_codes_apart(codes):
    with pytest.warns(cc.DataWarning, match="'x'.*differ only by case"):
        assert cc.encode({"x": [*codes, f"{codes[0]} "]}).schema["x"].levels == tuple(codes)


@pytest.mark.parametrize("schema", [None, cc.Schema(numeric=["x"])])
@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ([" 3.5", "?", "4.25", "-", "1e1"], [3.5, None, 4.25, None, 10]),
        (["0", "n/a", "2", "5"], [0, None, 2, 5]),
        (["0", " ", "2", "5"], [0, None, 2, 5]),
        (
            ["2024-01-01", "2024-01-02", "NA", "2024-02-01"],
            [date(2024, 1, 1), date(2024, 1, 2), None, date(2024, 2, 1)],
        ),
        (["2024-01-01T01:00Z", "2024-01-01 03:00+01:00", "2024-01-01T05:00Z"], [1, 2, 5]),
        (["09:00", "09:01", "17:00"], [0, 1, 480]),
    ],
)
def test_numbers_and_times_as_text(text, clean, schema):
    assert_allclose(cc.pdist(beside(text), schema=schema), cc.pdist(beside(clean)))


def test_whole_numbers_as_text_and_padded_codes_stay_labels():
    for column in (["1", "2", "3"], ["01", "02", "01.5"]):
        assert cc.encode({"x": column}).schema["x"].levels == tuple(column)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["34 mm", "35 mm", "7 mm"], "row 0 holds '34 mm'"),
        ([f"{n} mm" for n in range(40)], "row 0 holds '0 mm'"),
        (["9:30", "10:15", "11:00"], "row 0 holds '9:30'"),
        (["2024-03", "2024-04", "2024-06"], "row 0 holds '2024-03'"),
        ([*map(str, range(15)), "unknown"], "row 15 holds 'unknown'.*missing_values"),
        (["red", "?", "blue"], r"holds '\?'.*missing_values"),
        (["red", "N.A.", "blue"], "holds 'N.A.'.*missing_values"),
        (["tea;jam", "jam;tea", "tea;egg"], "row 0 holds 'tea;jam'.*sets="),
        ([99, *SCALE], "99 in row 0.*missing_values"),
        ([-9, *SCALE], "-9 in row 0.*missing_values"),
        ([1, 10**400], "too large for a float"),
        (["a", "\ud800"], "not valid Unicode"),
        ([digit * 10_000 + "x" for digit in "123"], "mostly numbers"),
        ([digit * 10_000 for digit in "123"], "mostly numbers"),
        ([datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)], "no zone"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_doubtful_column_gets_a_message(column, message):
    with pytest.raises((ValueError, cc.DataWarning), match=f"'x'.*{message}"):
        cc.encode({"x": column})


@pytest.mark.parametrize(
    "column",
    [
        ["1st", "2nd", "3rd"],
        ["+", "-"],
        ["Paris, Texas", "Paris, France", "Lyon, France"],
        [0, 1, 9] * 9,
    ],
)
def test_an_ordinary_column_gets_none(column):
    assert cc.encode({"x": column}).to_frame()["x"].tolist() == column


def test_no_answer_codes_stand_apart_from_the_rest():
    assert no_answer_codes(Numbers(np.array([98, -9, 99, *SCALE]))) == [-9, 98, 99]
    assert no_answer_codes(Numbers(np.array([99, *range(18, 90)]))) == []
    assert no_answer_codes(Numbers(np.arange(-9, 30))) == []


@pytest.mark.parametrize(
    "missing_values",
    [
        [99, -9],
        {"x": ["99", -9]},
        {0: [(90, 99), -9]},
        {
            "x": [{"lo": 99.0, "hi": 99.0}, {"lo": -np.inf, "hi": -1}],
            "unused": [{"lo": 9, "hi": 9}],
        },
    ],
)
@pytest.mark.parametrize("dtype", [int, float, str, object])
def test_missing_values_are_gaps_in_fits_and_new_rows(missing_values, dtype):
    X = np.array([[1, 1], [99, 2], [5, 4], [-9, 5], [2, 1]])
    clean = pd.DataFrame(np.where(np.isin(X, [99, -9]), np.nan, X), columns=["x", "y"])
    frame = pd.DataFrame({"x": X[:, 0].astype(dtype), "y": X[:, 1]})
    schema = cc.Schema(missing_values=missing_values)
    assert_allclose(cc.pdist(frame, schema=schema), cc.pdist(clean))
    model = reloaded(cc.KMeans(2, schema=schema, random_state=0).fit(frame))
    for rows in (frame, X):
        assert_allclose(model.transform(rows), model.transform(clean))


def test_missing_values_in_an_order():
    answers, order = ["low", "Don't know", "mid", "high"], ["low", "mid", "high"]
    expected = cc.pdist(beside([0, None, 1, 2]))
    with pytest.raises(ValueError, match=r"Don't know.*missing_values"):
        cc.encode({"x": answers}, cc.Schema(ordinal={"x": order}))
    schema = cc.Schema(ordinal={"x": order}, missing_values="don't know")
    assert_allclose(cc.pdist(beside(answers), schema=schema), expected)
    ordered = pd.Categorical(answers, answers, ordered=True)
    assert_allclose(cc.pdist(beside(ordered), schema=replace(schema, ordinal=())), expected)


@pytest.mark.parametrize(
    ("given", "message"), [([(5, 1)], "must be .low, high."), ({"z": [9]}, "unknown column")]
)
def test_bad_missing_values(given, message):
    with pytest.raises(ValueError, match=message):
        cc.encode({"x": [1]}, cc.Schema(missing_values=given))


@pytest.mark.parametrize("metric", ["gower", "matching", "jaccard"])
@pytest.mark.parametrize("tick", [1, 1.0, "x", "Yes"])
def test_ticks_and_blanks_are_a_flag(tick, metric):
    flags = [True, False, False, True]
    ticks = beside([tick if flag else None for flag in flags])
    for X in (ticks, cc.encode(ticks)):
        assert_allclose(cc.pdist(X, metric), cc.pdist(beside(flags), metric))


def test_a_blank_is_unticked_in_new_rows_but_a_gap_stays_one_in_a_selection():
    model = reloaded(cc.KMeans(2, random_state=0).fit(np.array([[1], [np.nan]])))
    assert_array_equal(model.predict(np.array([[np.nan], [0], [1]])), model.labels_[[1, 1, 0]])
    assert cc.pdist(cc.encode(beside([1, None, 2]))[:2]) == 0


@pytest.mark.parametrize("method", [cc.KPrototypes, cc.KMeans])
def test_a_rare_flag_is_the_same_as_booleans(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": rng.choice(list("ab"), 200), "flag": rng.random(200) < 0.03})
    fits = [method(2, random_state=0).fit(X) for X in (frame, frame.astype({"flag": int}))]
    assert_array_equal(*(fit.labels_ for fit in fits))
    assert fits[0].inertia_ == fits[1].inertia_


@pytest.mark.parametrize("method", [cc.KPrototypes, cc.KModes])
def test_partitions_are_read_as_a_whole_table_is(method):
    frame = pd.DataFrame(
        {
            "word": ["tea", "Tea ", "jam", "tea"],
            "text": ["1.5", "?", "2", "3"],
            "ticks": [None, None, 1, 1],
            "flag": [0, 0, 0, 1],
            "item": [1, 99, 2, 3],
        }
    )
    model = method(2, random_state=0, schema=cc.Schema(missing_values=[99]))
    whole = model.fit(frame).schema_.columns
    for ours, theirs in zip(
        model.fit(dd.from_pandas(frame, 2)).schema_.columns, whole, strict=True
    ):
        assert (ours.kind, ours.levels) == (theirs.kind, theirs.levels)
        assert_allclose([*ours.counts, ours.mean], [*theirs.counts, theirs.mean])


def test_whole_measurements_are_binned_and_codes_are_not():
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.integers(18, 70, 500),
        "spend": rng.normal(5000, 900, 500).astype(int),
        "code": rng.integers(60, size=500),
        "postcode": rng.choice(rng.integers(10_000, 99_999, 40), 500),
    }
    schema = cc.KModes(2, random_state=0).fit(columns).schema_
    assert [column.kind for column in schema.columns] == ["binned"] * 2 + ["nominal"] * 2


def test_a_small_first_batch_of_measurements_is_binned():
    X = np.random.default_rng(0).random((500, 1))
    model = cc.KModes(2, random_state=0).partial_fit(X[:20]).partial_fit(X[20:])
    assert len(model.schema_[0].levels) == 5


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_times_of_day(frame):
    X = frame({"t": [time(9), time(9, 1), time(17)]})
    assert_allclose(cc.pdist(X), [1 / 480, 1, 479 / 480])
    centres = reloaded(cc.KMeans(1).fit(X)).cluster_centers_
    assert np.asarray(cc.encode(centres)) == time(11, 40, 20)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table, lambda X: X.to_dict("list")])
def test_periods(convert):
    X = convert(pd.DataFrame({"p": pd.PeriodIndex(["2024-01", "2024-02", "2024-04"], freq="M")}))
    assert_allclose(cc.pdist(X), THIRDS)
    model = reloaded(cc.KMeans(1).fit(X))
    assert np.asarray(cc.encode(model.cluster_centers_))[0, 0] == pd.Period("2024-02", "M")
    with pytest.raises(ValueError, match=r"period\[D\].*period\[M\]"):
        model.predict({"p": [pd.Period("2024-02-01", "D")]})


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pa.table, lambda X: pd.DataFrame(X, dtype=object)]
)
@pytest.mark.parametrize(
    "start", [np.int64(2**60), np.int64(-(2**60)), np.datetime64("2024-01-01", "ns")]
)
def test_numbers_closer_than_floats(frame, start):
    X = frame({"x": pd.Series(start + np.array([0, 10, 30])).to_numpy()})
    for table in (X, cc.encode(X)):
        assert_allclose(cc.pdist(table), THIRDS)
    assert_allclose(cc.cdist(X[:1], X), [[0, 1 / 3, 1]])
    model = reloaded(cc.KMedoids(3, random_state=0).fit(X))
    assert_array_equal(model.predict(X[1:2]), model.labels_[1:2])


def test_a_range_too_small_to_invert():
    rows = [[0, 1], [1e-310, 2], [0, 3]]
    assert_allclose(cc.pdist(rows), [3 / 4, 1 / 2, 3 / 4])
    assert_allclose(cc.encode(rows).schema[0].std / 1e-310, np.std([0, 1, 0]))


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ([True, False, None], ["True", "false", None]),
        ([date(2024, 1, 1), date(2024, 6, 1), None], ["2024-01-01", "2024-06-01T00:00", "?"]),
    ],
)
@pytest.mark.parametrize("method", [cc.KModes, cc.KPrototypes])
def test_new_rows_as_text(method, fitted, new):
    model = reloaded(method(2, init="cao").fit({"x": fitted}))
    assert_array_equal(model.predict({"x": new}), model.labels_)


def test_a_column_without_reading_rules_takes_text_as_it_stands():
    """Such are the columns of format 1."""
    for fitted, new in ((["Yes", "No"], "yes"), ([True, False], "True")):
        schema = cc.encode({"x": fitted}).schema
        schema = replace(schema, columns=(replace(schema["x"], text="exact"),))
        assert schema["x"].codes(np.asarray(cc.encode({"x": [new]}, schema))[0].tolist()) == [3]


def test_times_without_a_zone_after_times_with_one():
    naive = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 09:00", "2024-01-01 18:00"])})
    tokyo = naive.apply(lambda times: times.dt.tz_localize("Asia/Tokyo"))
    for fitted, new in ((tokyo, naive), (naive, tokyo)):
        with pytest.raises(ValueError, match=r"'t'.*Asia/Tokyo.*no zone"):
            cc.KMeans(2).fit(fitted).predict(new)
        with pytest.raises(ValueError, match="no zone"):
            cc.cdist(new, fitted)


def test_times_that_differ_in_fold_are_apart():
    first = datetime(2024, 11, 3, 1, 30, tzinfo=ZoneInfo("America/New_York"))
    times = [first, first.replace(fold=1), first.replace(hour=3)]
    assert_allclose(cc.pdist({"t": times}), THIRDS)


def test_a_huge_number_leaves_the_other_centres_their_digits():
    X = np.r_[2.0**63, np.repeat([0.2, 0.8], 100_000)][:, None]
    centres = cc.KMeans(3, n_init=1, random_state=0).fit(X).cluster_centers_
    assert_allclose(np.sort(centres.ravel()), [0.2, 0.8, 2.0**63], 1e-12)


def test_a_no_answer_code_in_one_partition_gets_a_message():
    X = dd.from_pandas(pd.DataFrame(beside([*SCALE, 99, *SCALE])), 4)
    with pytest.warns(cc.DataWarning, match=r"missing_values=\{'x': \[99\]"):
        cc.KPrototypes(2, n_init=1).fit(X)
    for schema in (cc.Schema(numeric=["x"]), cc.Schema(missing_values=[99])):
        cc.KPrototypes(2, n_init=1, schema=schema).fit(X)


def test_a_flag_that_later_holds_other_numbers_gets_one_message():
    model = cc.KPrototypes(2).partial_fit(beside([0, 1, 1])).partial_fit(beside([1, 0]))
    with pytest.warns(cc.DataWarning, match=r"'x'.*now holds 7.*numeric"):
        model.partial_fit(beside([0, 7]))
    model.partial_fit(beside([0, 8]))
