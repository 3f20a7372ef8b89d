"""The core's scorer against batch Python: its rules, Arrow's types, and what it refuses."""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import scipy
from numpy.testing import assert_array_equal

import catclust as cc
from catclust._native.scorer import Scorer
from tests.forgery import forge, read_parts
from tests.scored import MODELS, SEEDS, columns, fitted, table_for
from tests.support import tied_frame


def saved(model):
    cc.save(model, file := io.BytesIO())
    return file.getvalue()


def predicted(model, X):
    with warnings.catch_warnings(action="ignore"):  # of new levels
        return model.predict(X)


@pytest.mark.parametrize("name", MODELS)
def test_records_and_batches_get_the_labels_of_predict(name):
    model = fitted(name)
    X = table_for(name, 1, n_rows=1100, plans=("basic", "Plus", "prö", "new"))
    scorer, expected = Scorer(saved(model)), predicted(model, X)
    rows = list(zip(*X.values(), strict=True))
    assert len(set(expected)) > 1
    assert (scorer.names, scorer.n_clusters) == (tuple(X), model.n_clusters_)
    assert_array_equal(list(map(scorer.predict, rows)), expected)
    assert_array_equal(scorer.predict_arrow(pa.table(X).select(list(X)[:0:-1])), expected)
    assert_array_equal(scorer.predict_arrow(pl.DataFrame(X)), expected)
    assert_array_equal(scorer.predict_arrow(pa.record_batch(X).slice(131)), expected[131:])


def test_a_wide_table_of_many_levels_is_scored_from_many_threads():
    X = tied_frame(0, n_rows=600, n_nominal=200, n_numeric=70, missing=0.1)
    X["c1"] = [f"level {i % 290}" for i in range(len(X))]
    with warnings.catch_warnings(action="ignore"):
        model = cc.KMeans(20, n_init=1, random_state=0).fit(X)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(Scorer(saved(model)).predict_arrow, [pa.table(X)] * 4))
    assert_array_equal(found, [model.predict(X)] * 4)


def test_a_segmentation_keeps_its_numbers_and_a_typing_tool_its_columns():
    X = tied_frame(0, n_rows=120).to_numpy(object).tolist()
    segments = cc.segment(X, 3, method=cc.SOM((2, 3)), random_state=0)
    tool = segments.typing_tool(X, max_columns=2)
    batch = pa.table(dict(zip("abcdef", zip(*X, strict=True), strict=True)))
    assert_array_equal(Scorer(saved(segments)).predict_arrow(batch), segments.predict(X))
    for given in (batch, batch.select(tool.columns_)):
        assert_array_equal(Scorer(saved(tool)).predict_arrow(given), tool.predict(X))


INTEGERS = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
WORDS, SETS = ["a", None, "b", "a text too long to be inlined"], [["a", "b"], None, ["c", "d"], []]
CLOCKS = [pa.date32(), pa.time32("s"), pa.time32("ms")]
CLOCKS64 = [pa.time64("us"), pa.time64("ns"), pa.timestamp("s", "Asia/Tokyo")]
CLOCKS64 += [kind(unit) for kind in (pa.timestamp, pa.duration) for unit in ("s", "ms", "us", "ns")]
ARRAYS = [
    *(pa.array([1, None, 2 ** (t.bit_width - 1) - 1, 9], t) for t in INTEGERS[:3]),
    *(pa.array([1, None, 2**t.bit_width - 1, 2 ** (t.bit_width - 2)], t) for t in INTEGERS[4:]),
    *(pa.array(np.array([-1.5, np.nan, 0.1, 3], t)) for t in ("f2", "f4", "f8")),
    *(pa.array(WORDS, t) for t in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(WORDS).dictionary_encode().cast(pa.dictionary(t, pa.string())) for t in INTEGERS),
    *(pa.array(SETS, t(pa.string())) for t in (pa.list_, pa.large_list, pa.list_view)),
    *(pa.array([1000, None, 5000, 80_000], t) for t in CLOCKS + CLOCKS64),
    pa.array([-86_400_000, None, 0, 864_000_000], pa.date64()),
    pa.array([[1, 2], None, [3, 4], [5, 6]], pa.list_(pa.int8(), 2)),
    pa.array([Decimal("-1.25"), None, Decimal("0.1"), Decimal(3)], pa.decimal128(9, 2)),
    pa.array([True, None, False, True]),
]


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_each_arrow_type_is_read_as_python_reads_its_values(array):
    X = {"v": array.to_pylist()}
    with warnings.catch_warnings(action="ignore"):
        model = cc.KPrototypes(3, init="cao").fit(X)
    scorer, longer = Scorer(saved(model)), pa.concat_arrays([array] * 4).slice(7)
    expected = np.tile(predicted(model, X), 4)[7:]
    assert len(set(expected)) > 2
    assert_array_equal(scorer.predict_arrow(pa.record_batch({"v": longer})), expected)
    rows = pa.StructArray.from_arrays([longer], ["v"], mask=pa.array(np.arange(9) == 3))
    assert_array_equal(scorer.predict_arrow(rows.slice(3)), [-1, *expected[4:]])
    assert_array_equal(scorer.predict_arrow(pa.record_batch({"v": pa.nulls(2)})), [-1, -1])


def test_a_bad_batch_is_refused_with_its_cause():
    scorer, X = Scorer(saved(fitted("prototypes"))), columns(1, n_rows=3000)
    X["spend"][2100] = X["spend"][1500] = 1e200
    good = pa.record_batch(X).slice(0, 5)
    stray = pa.DictionaryArray.from_arrays([0, 0, 7, 0, 0], ["basic"], safe=False)
    for batch, message in [
        (pa.record_batch(X), "Column 'spend', in row 1500, is infinite, or too large"),
        (good.drop_columns("age"), "lacks column 'age'"),
        (good.append_column("age", good["age"]), "'age' is given twice"),
        (good.set_column(4, "age", good["size"]), "'age', in row ., is numeric"),
        (good.set_column(4, "age", good["joined"]), "'age', in row ., holds another unit"),
        (good.set_column(1, "plan", stray), "'plan', in row 2,"),
        (good.set_column(1, "plan", pa.array([{"a": 1}] * 5)), r"'plan', of the Arrow format '\+s"),
        (good["age"], "not a well-formed struct array"),
    ]:
        with pytest.raises(ValueError, match=message):
            scorer.predict_arrow(batch)
    assert not len(scorer.predict_arrow(good.slice(0, 0)))


def test_another_model_is_refused_by_name():
    X = tied_frame(0, n_rows=40)
    wide = scipy.sparse.csr_array(np.eye(300)[:20])
    for model, message in [
        (cc.DBSCAN(0.3).fit(X), "DBSCAN has no scorer"),
        (cc.AgglomerativeClustering(2).fit(X), "AgglomerativeClustering has no scorer"),
        (cc.FAMD(2).fit(X), "FAMD has no scorer"),
        (cc.KModes(2), "KModes is not fitted"),
        (cc.KMeans(2, random_state=0).fit(wide), "KMeans has no scorer.*sparse matrix"),
        (cc.KMedoids(2, metric="precomputed").fit(cc.cdist(X, X)), "precomputed distances"),
    ]:
        with pytest.raises(ValueError, match=message):
            Scorer(saved(model))


def test_a_damaged_or_foreign_file_is_refused_with_its_cause():
    content = saved(fitted("modes"))
    tree, arrays = read_parts(content)
    old = next((Path(__file__).parent / "saved/format1").glob("*.catclust")).read_bytes()
    scorer = tree["scorer"]
    for given, message in [
        (b"PK" + content, "not a model"),
        (content[:30], "truncated"),
        (content[:-1], "checksum"),
        (forge(tree, arrays, version=3), "newer format"),
        (old, "format 1.*save it again"),
        (forge({"type": "kmodes"}, b""), "no scorer.*save it again"),
        (forge({"scorer": scorer | {"features": scorer["features"][1:]}}, arrays), "'centres'"),
        (forge({"scorer": scorer | {"inputs": [{}] * 65537}}, arrays), "the limit is 65536"),
    ]:
        with pytest.raises(ValueError, match=message):
            Scorer(given)


def test_the_checksum_is_right_at_every_length_of_the_last_block():
    for size in range(130):
        with pytest.raises(ValueError, match=r"^x*$"):
            Scorer(forge({"scorer": {"refusal": "x" * size}}, b""))


def test_the_fuzzers_files_load():
    assert len({Scorer(path.read_bytes()).method for path in SEEDS.iterdir()}) == 6
