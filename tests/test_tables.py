import pickle
from datetime import date, datetime, timedelta
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import catclust as cc
from tests.support import CONTAINERS, tied_frame


def kinds(X, schema=None):
    return [column.kind for column in cc.encode(X, schema).schema.columns]


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_schema_and_distances(container):
    frame = tied_frame(0, missing=0.2)
    frame["flag"] = frame["c0"] == "v1"
    table, expected = cc.encode(CONTAINERS[container](frame)), cc.encode(frame)
    for ours, theirs in zip(table.schema.columns, expected.schema.columns, strict=True):
        assert (ours.kind, ours.levels) == (theirs.kind, theirs.levels)
        assert_array_equal(ours.counts, theirs.counts)
    assert_allclose(cc.pdist(table), cc.pdist(frame), rtol=1e-14)


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_containers_case(container):
    frame = pd.DataFrame({"n": [10, 20, 50], "t": ["a", "a", "b"]})
    assert_allclose(cc.pdist(CONTAINERS[container](frame)), [1 / 8, 1, 7 / 8])


@given(st.lists(st.text("ab\0é", max_size=40), min_size=1, max_size=30), st.integers(1, 400))
def test_text_of_any_length_is_numbered_by_first_appearance(words, n_rows):
    texts = [f"{words[i]}." for i in np.random.default_rng(0).integers(len(words), size=n_rows)]
    columns = [pa.array(texts, kind) for kind in (pa.string(), pa.large_string())]
    tables = [pa.table({"t": column}) for column in columns]
    for X in [*tables, pl.DataFrame({"t": texts}), np.array(texts)[:, None], {"t": texts}]:
        table = cc.encode(X, cc.Schema(nominal="all"))
        assert table.schema[0].levels == tuple(dict.fromkeys(texts))
        assert np.asarray(table)[:, 0].tolist() == texts


@pytest.mark.parametrize("n_levels", [24, 25, 253, 254, 256, 257, 70_000])
@pytest.mark.parametrize("dtype", ["i4", "u8", "f4", "f8", ">i4", "U6", object])
def test_levels_and_counts_across_the_code_widths(n_levels, dtype):
    values = np.random.default_rng(0).permutation(3 * n_levels + 500) % n_levels
    column = cc.encode(values.astype(dtype)[:, None], cc.Schema(nominal="all")).schema[0]
    codes, levels = pd.factorize(values)
    assert_array_equal(np.array(column.levels, float), levels)
    assert_array_equal(column.counts, np.bincount(codes))


def test_kinds_follow_the_dtypes():
    frame = pd.DataFrame(
        {
            "text": ["a", "b"],
            "flag": [True, False],
            "category": pd.Categorical([7, 3]),
            "ordered": pd.Categorical(["hi", "lo"], ["lo", "hi"], ordered=True),
            "whole": [1, 2],
            "when": pd.to_datetime(["2020-01-01", "2021-01-01"]),
            "span": pd.to_timedelta([1, 2], "D"),
            "money": [Decimal("1.5"), Decimal(2)],
        }
    )
    expected = ["nominal"] * 3 + ["ordinal"] + ["numeric"] * 4
    assert kinds(frame) == kinds(pa.Table.from_pandas(frame)) == expected
    assert kinds(pl.DataFrame({"e": pl.Series(["b"], dtype=pl.Enum(["a", "b"]))})) == ["ordinal"]
    assert "ordered categories" in str(cc.encode(frame).schema)


@pytest.mark.parametrize(
    "gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "", "  ", np.datetime64("NaT", "s")]
)
def test_every_spelling_of_a_gap(gap):
    rows = [[10, "a", "u"], [20, gap, "u"], [gap, "b", "v"], [50, "a", gap]]
    assert_allclose(cc.pdist(rows), [1 / 8, 1, 1 / 2, 1, 3 / 4, 1])


@pytest.mark.parametrize("dtype", [int, float, str, object])
def test_masked_cells_are_missing(dtype):
    X = np.ma.array([[0, 1], [9, 2], [4, 1]], mask=[[0, 0], [1, 0], [0, 0]]).astype(dtype)
    assert_allclose(cc.pdist(X), [1, 0.5, 1])


def test_missing_as_a_level():
    rows = [["a", "x"], [None, "x"], [None, "y"]]
    assert_allclose(cc.pdist(rows, schema=cc.Schema(missing="level")), [0.5, 1, 0.5])
    model = cc.KModes(1, schema=cc.Schema(missing="level")).fit(np.array([[1.0], [1], [2]]))
    assert model.transform(np.array([[np.nan]])) == 1


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow", "rows"])
@pytest.mark.parametrize(
    "times",
    [
        [date(2020, 1, day) for day in (1, 2, 5)],
        [datetime(2020, 1, 1, hour) for hour in (1, 2, 5)],
        list(pd.to_datetime([f"2020-01-01 0{h}:00" for h in (1, 2, 5)]).tz_localize("Asia/Tokyo")),
        [timedelta(minutes=m) for m in (1, 2, 5)],
    ],
)
def test_times_are_numbers_and_come_back_as_times(library, times):
    X = CONTAINERS[library](pd.DataFrame({"t": [times[0], times[2], None], "c": list("aaa")}))
    centre = np.asarray(cc.encode(cc.KMeans(1).fit(X).cluster_centers_))[0, 0]
    assert centre == times[0] + 2 * (times[1] - times[0])
    assert_allclose(cc.pdist(CONTAINERS[library](pd.DataFrame({"t": times}))), [0.25, 1, 0.75])


@pytest.mark.parametrize("container", ["pandas nullable", "polars", "arrow", "rows"])
def test_large_integer_codes_stay_distinct_beside_a_gap(container):
    frame = pd.DataFrame({"id": pd.array([2**60, 2**60 + 1, None], "Int64"), "c": list("aaa")})
    distances = cc.pdist(CONTAINERS[container](frame), schema=cc.Schema(nominal="all"))
    assert_allclose(distances, [0.5, 0, 0])


def test_sparse_strided_and_record_arrays():
    X = np.random.default_rng(0).integers(3, size=(200, 4)).astype(float)
    records = np.rec.fromarrays(X.T, names=list("abcd"))
    for other in (sparse.csr_array(X), np.asfortranarray(X), X[::-1].copy()[::-1], records):
        assert_array_equal(cc.pdist(other), cc.pdist(X))


def test_schema_by_name_position_and_all():
    frame = pd.DataFrame({"a": [1, 2], "b": [0, 1], "c": [[1], [2]], "d": ["3", "4.5"]})
    schema = cc.Schema(nominal="all", asymmetric=[1], ignore="c", numeric=[-1])
    assert kinds(frame, schema) == ["nominal", "asymmetric", "ignored", "numeric"]


def test_a_table_is_a_copy_and_pickles():
    X = np.array([[0.0, 1], [1, 5], [4, 3]])
    table, before = cc.encode(X), cc.pdist(X)
    X[:] = 0
    assert_array_equal(cc.pdist(pickle.loads(pickle.dumps(table))), before)
    assert_array_equal(cc.pdist(table[:2]), [1])


def test_numbers_for_methods_that_know_only_categories():
    rng = np.random.default_rng(0)
    whole = rng.integers(100, size=(500, 2))
    assert [c.kind for c in cc.KModes(2).fit(whole).schema_.columns] == ["nominal"] * 2
    mostly_zero = np.where(rng.random(500) < 0.9, 0, rng.random(500))
    frame = pd.DataFrame({"many": rng.random(500), "few": whole[:, 0] % 20, "zeros": mostly_zero})
    model = cc.KModes(2, random_state=0).fit(frame)
    assert [c.kind for c in model.schema_.columns] == ["binned", "nominal", "binned"]
    assert_array_equal(model.schema_["many"].counts, [100] * 5)
    assert model.schema_["zeros"].counts[0] == (mostly_zero == 0).sum()
    assert_array_equal(model.predict(frame.to_numpy()), model.labels_)
    assert_array_equal(model.transform(model.cluster_centers_).diagonal(), 0)


def test_codes_match_however_a_later_file_typed_them():
    model = cc.KModes(2, init="cao").fit([["1", "2"], ["2", "1"]])
    for row in ([[2, 1]], np.array([[2.0, 1.0]]), [["2", "1"]]):
        assert_array_equal(model.transform(row), [[2, 0]])
    assert_array_equal(model.transform([["02", "1"]]), [[2, 1]])


@pytest.mark.parametrize("offender", ["unknown", "1,5"])
def test_text_that_is_mostly_numbers_is_refused(offender):
    columns = {"price": [f"{i}.5" for i in range(30)] * 2 + [offender]}
    with pytest.raises(ValueError, match=f"'price'.*row 60 holds '{offender}'.*numeric=.*nominal="):
        cc.encode(columns)
    with pytest.raises(ValueError, match=f"'price'.*row 60 holds '{offender}'"):
        cc.encode(columns, cc.Schema(numeric=["price"]))
    assert kinds(columns, cc.Schema(nominal=["price"])) == ["nominal"]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"user{i}" for i in range(50)], "looks like an ID"),
        (list(range(100, 150)), "looks like an ID"),
        (["Aa", "aa", "AA"], "differ only by case"),
        ([f"{day}.01.2024" for day in range(1, 32)], "dates as text"),
        (["0", "1", "2"] * 9 + ["dk"], "row 27 holds 'dk'.*taken as codes"),
        (["0,5", "1,25"] * 20, "row 0 holds '0,5'"),
    ],
)
def test_warnings_name_the_column_and_the_callers_line(column, message):
    with pytest.warns(cc.DataWarning, match=f"'odd'.*{message}") as caught:
        cc.encode({"odd": column})
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("X", "schema", "error", "message"),
    [
        ([], None, ValueError, "no rows"),
        (pd.DataFrame({"a": []}), None, ValueError, "no rows"),
        (np.zeros((3, 0)), None, ValueError, "no columns"),
        (np.zeros(3), None, ValueError, "2-D"),
        (["ab", "cd"], None, ValueError, "2-D"),
        ("file.csv", None, TypeError, "not str"),
        ([[1, 2], [3]], None, ValueError, "ragged: row 1"),
        ([[1], [{}]], None, TypeError, "Row 1 of column 0 holds an unhashable dict"),
        (pl.DataFrame({"a": [[[1]]]}), None, TypeError, "unhashable"),
        ({"a": [1, np.inf]}, None, ValueError, "Row 1 of column 'a' is infinite"),
        ({"a": ["x", -np.inf]}, None, ValueError, "Row 1 of column 'a' is infinite"),
        ({"a": [1, 1e200]}, None, ValueError, "'a'.*too large"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, ValueError, "duplicate.*'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), None, ValueError, "duplicate.*'a'"),
        ({"age": [1]}, {"nominal": ["aeg"]}, ValueError, "unknown column, 'aeg'.*'age'"),
        ({"a": [1]}, {"nominal": ["a"], "numeric": [0]}, ValueError, "both nominal and numeric"),
        ({"a": [1]}, {"weights": {"a": -1}}, ValueError, "weight of column 'a'"),
        ({"a": [1]}, {"weights": [1e308]}, ValueError, "weight of column 0"),
        ({"a": ["x"]}, {"ordinal": {"a": {"x", "y"}}}, TypeError, "a set has no order"),
        ({"a": [1]}, {"weights": [1, 2]}, ValueError, "2 weights for 1 columns"),
        ({"a": [1]}, {"ignore": "all"}, ValueError, "ignores every column"),
        ({"a": ["x"]}, {"ordinal": ["a"]}, ValueError, "needs the order"),
        ({"a": ["x"]}, {"ordinal": {"a": ["y"]}}, ValueError, "'x', which is not among"),
        ({"a": [2]}, {"asymmetric": ["a"]}, ValueError, "row 0 holds 2"),
        ({"a": [2]}, {"missing": "drop"}, ValueError, "missing must be"),
    ],
)
def test_bad_tables_name_the_cause(X, schema, error, message):
    with pytest.raises(error, match=message):
        cc.encode(X, schema and cc.Schema(**schema))


def test_a_constant_ordinal_has_no_spread_under_fractional_weights():
    model = cc.KPrototypes(2, init="cao", schema=cc.Schema(ordinal={0: list("abcde")}))
    model.fit([["d", 0], ["d", 1]], sample_weight=[0.05, 0.05])
    assert model.schema_[0].std == 0
    assert_array_equal(model.predict([["a", 0], ["a", 1]]), model.labels_)


def test_text_declared_numeric_is_compared_as_numbers():
    rows, schema = [["3"], ["3.0"], ["4"]], cc.Schema(numeric="all")
    assert_array_equal(cc.pdist(rows, "matching", schema=schema), [0, 1, 1])
    assert_array_equal(cc.encode(rows, schema), [[3], [3], [4]])


def test_dates_among_datetimes_keep_the_time_of_day():
    model = cc.KMeans(1).fit([[date(2020, 1, 1)], [datetime(2020, 1, 1, 6)]])
    assert model.cluster_centers_ == [[datetime(2020, 1, 1, 3)]]


@pytest.mark.parametrize(
    ("A", "B", "metric", "expected"),
    [
        ([["1"]], [[1], [2], [5]], "gower", [0, 1 / 4, 1]),
        ([["1"]], [[1], [2], [5]], "matching", [0, 1, 1]),
        ([["x"]], [[1], [2], [5]], "matching", [1, 1, 1]),
        ([[1]], [["1"], ["2"], ["x"]], "gower", [0, 1, 1]),
        (np.array([[1.0, 0, 0]]), np.array([[True, False, False], [True] * 3]), "dice", [0, 0.5]),
        (np.array([[True, False, False]]), np.array([[1.0, 1, 0]]), "jaccard", [0.5]),
        ({"t": np.array([np.nan]), "c": ["a"]}, {"t": [date.min], "c": ["b"]}, "gower", [1]),
        ({"t": ["u"], "c": ["a"]}, {"t": np.array([np.nan]), "c": ["b"]}, "gower", [1]),
    ],
)
def test_cdist_of_tables_that_type_a_column_differently(A, B, metric, expected):
    assert_allclose(cc.cdist(A, B, metric), [expected])


def test_cdist_refuses_a_word_among_queries_of_a_numeric_column():
    with pytest.raises(ValueError, match="'age' is numeric, but row 1 holds 'old'"):
        cc.cdist({"age": [30, "old"]}, {"age": [20, 31, 60]})


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_the_last_moment_of_9999_comes_back_as_a_centre(zone):
    ends = pa.array([datetime(2020, 1, 1), datetime.max], pa.timestamp("us", zone))
    centres = cc.KPrototypes(2).fit(pa.table({"ends": ends})).cluster_centers_
    assert_allclose(np.sort(centres["ends"].cast("int64")), ends.cast("int64"), atol=1e4, rtol=0)


def test_arrow_chunks_whose_dictionaries_outgrow_their_index_type():
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array([99], "int8"), [f"{c}{i}" for i in range(100)])
        for c in "ab"
    ]
    assert cc.encode(pa.table({"t": pa.chunked_array(chunks)})).schema[0].levels == ("a99", "b99")


def test_a_pandas_index_stored_in_arrow_is_not_a_column():
    frame = tied_frame(0).iloc[[0, 7, 3, 90]]
    for X in (pa.table(frame), pl.from_arrow(pa.table(frame))):
        assert X.shape[1] == frame.shape[1] + 1
        assert_array_equal(cc.pdist(X), cc.pdist(frame))


def test_series_in_a_dictionary_keep_their_order_and_gaps():
    order = ["low", "mid", "high"]
    sizes = pd.Categorical(order, order, ordered=True)
    for column in (
        sizes,
        pd.Series(sizes),
        pl.Series(order, dtype=pl.Enum(order)),
        pa.array(sizes),
    ):
        assert_allclose(cc.pdist({"size": column}), [1 / 2, 1, 1 / 2])
    assert_allclose(cc.pdist({"n": pa.array([0, None, 4]), "c": list("aaa")}), [0, 0.5, 0])


def test_masked_cells_in_a_list_of_rows():
    X = np.ma.array([[0, 1], [9, 2], [4, 1]], mask=[[0, 0], [1, 0], [0, 0]])
    assert_allclose(cc.pdist(list(X)), [1, 0.5, 1])


def test_an_ordinals_gap_is_a_level_in_a_table_as_in_the_original():
    rows = [["low", "a"], [None, "a"], ["high", "b"]]
    schema = cc.Schema(ordinal={0: ["low", "high"]}, missing="level")
    assert_allclose(cc.pdist(cc.encode(rows, schema), "matching"), [0.5, 1, 1])
    assert_allclose(cc.pdist(rows, schema=cc.KModes(1, schema=schema).fit(rows).schema_), [0, 1, 1])


@pytest.mark.parametrize("weights", [[0, 1, 1], [1, 1, 0]])
def test_an_error_names_the_callers_row_beside_rows_of_weight_0(weights):
    with pytest.raises(ValueError, match="Row 2 of column 0 is infinite"):
        cc.KMeans(1).fit([[1.0], [2], [np.inf]], sample_weight=weights)


def test_new_rows_that_are_spelt_a_little_differently():
    model = cc.KModes(1).fit({"city": ["Rome", "B2"]})
    assert model.transform({"city": [" ROME"]}) == 0
    with pytest.warns(cc.DataWarning, match="'B2' and 'b2'"):
        model.predict({"city": ["b2"]})
    with pytest.raises(ValueError, match=r"lacks.*'city'.*has \['City '\]"):
        model.predict({"City ": ["Rome"]})


@pytest.mark.parametrize("dtypes", [("f4", "f8"), ("f8", "f4")])
def test_a_level_is_the_same_in_float32_and_float64(dtypes):
    known, new = (np.array([[0.1], [0.7], [0.5]], dtype) for dtype in dtypes)
    model = cc.KModes(3, init=known).fit(known)
    for rows in (new, new.tolist(), pd.DataFrame(new)):
        assert_array_equal(model.transform(rows), 1 - np.eye(3))
    assert_array_equal(cc.cdist(new, known, "matching"), 1 - np.eye(3))
    assert_array_equal(model.transform([[0.5000000001]]), [[1, 1, 1]])


def test_arrow_dictionaries_that_hold_nulls():
    chunks = [
        pa.array(values).dictionary_encode(null_encoding="encode")
        for values in (["a", None], [None, "b", "a"])
    ]
    table = cc.encode(pa.table({"t": pa.chunked_array(chunks)}))
    assert np.asarray(table)[:, 0].tolist() == ["a", None, None, "b", "a"]


def test_a_column_named_nan():
    frame = pd.DataFrame([[0, 1], [4, 3]], columns=[1.5, np.nan])
    model = cc.KMeans(2, init=frame).fit(frame)
    assert_array_equal(model.predict(frame.iloc[::-1, ::-1]), [1, 0])


def test_narwhals_wrappers_are_unwrapped():
    column = pd.Series(["a", "b", "a"], dtype="category")
    assert cc.pdist({"x": nw.from_native(column, series_only=True)}).tolist() == [1, 0, 1]
