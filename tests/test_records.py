"""One record gets the label, the error and the warnings that a batch of it would."""

import io
import json
import pickle
import warnings
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import catclust as cc
from catclust._fit import records
from catclust._fit.iteration import run_lloyd
from catclust._fit.restarts import Restarts
from catclust._fit.rows import Partition
from catclust._table.space import Space
from tests.support import CONTAINERS, ESTIMATORS, make, run_python

SCHEMA = cc.Schema(ordinal={"size": ["S", "M", "L"]}, ignore=["note"])


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=150)
    return pd.DataFrame(
        {
            "plan": np.array(["basic", "plus", "pro"])[group],
            "size": rng.choice(["S", "M", "L"], 150),
            "age": np.where(rng.random(150) < 0.1, np.nan, 20 * group + rng.normal(30, 4, 150)),
            "member": rng.random(150) < 0.5,
            "seen": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(100 * group + rng.integers(60, size=150), "D"),
            "note": "any",
        }
    )


@pytest.fixture(scope="module")
def model(people):
    return cc.KPrototypes(3, random_state=0, schema=SCHEMA).fit(people)


@pytest.fixture(scope="module")
def segments(people):
    return cc.segment(people, 3, schema=SCHEMA, random_state=0)


def as_json(frame):
    rows = json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))
    return [{key: cell for key, cell in row.items() if cell is not None} for row in rows]


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = np.ravel(call()).tolist()
        except (ValueError, TypeError) as error:
            result = type(error), str(error)
    return result, [str(warning.message) for warning in caught]


def opened(model):
    cc.save(model, file := io.BytesIO())
    return cc.load_scorer(io.BytesIO(file.getvalue()))


def forbid_batches(monkeypatch):
    monkeypatch.setattr(Space, "pack", lambda *_: pytest.fail("The batch route was taken."))


@pytest.mark.parametrize("method", [m for m in ESTIMATORS if issubclass(m, cc.Clusterer)])
def test_every_clusterer(method):
    X = cc.datasets.make_clusters(80, n_numeric=2, missing=0.05, random_state=0, frame="pandas")[0]
    with warnings.catch_warnings(action="ignore"):
        fitted = make(method).fit(X)
    found = [fitted.predict_one(row) for row in X[:6].to_dict("records")]
    assert found == fitted.predict(X)[:6].tolist()
    assert set(map(type, found)) == {int}


def test_every_form_of_record_is_scored_natively(model, people, monkeypatch):
    expected, scorer = model.predict(people).tolist(), opened(model)
    forbid_batches(monkeypatch)
    forms = [
        as_json(people),
        list(map(MappingProxyType, people.to_dict("records"))),
        list(people.itertuples()),
        [row for _, row in people.iloc[:, ::-1].iterrows()],
        people.to_numpy(object).tolist(),
        list(people.to_numpy(object)),
    ]
    for rows in forms:
        assert list(map(model.predict_one, rows)) == expected
        assert list(map(scorer.predict_one, rows)) == expected
    assert model.predict(forms[0]).tolist() == expected
    assert model.predict_one({"plan": "unheard of", "age": 70}) == model.predict_one({"age": 70})
    for name in filter(lambda name: name.startswith("pandas"), CONTAINERS):
        assert model.predict(CONTAINERS[name](people[:3])).tolist() == expected[:3]


ODD_CELLS = [
    *[
        None,
        np.nan,
        pd.NA,
        pd.NaT,
        "",
        " ",
        "n/a",
        "new",
        " PRO ",
        "xl",
        "m",
        "7",
        "true",
        "\ud800",
    ],
    *[7, 1, 2.5, True, np.inf, 1e200, 10**400, np.float32(0.1), Decimal("1.5"), b"pro", 1j],
    *["2024-02-01", "2031-01-01", date(2024, 2, 1), datetime(2024, 2, 1, tzinfo=UTC), ["a"], {}],
    "\ud800",
]


@pytest.mark.parametrize("name", ["plan", "size", "age", "member", "seen", "note"])
def test_odd_cells_fare_as_in_a_batch(name, model, segments, people):
    for cell in ODD_CELLS:
        record = people.iloc[0].to_dict() | {name: cell}
        for fitted in (model, segments):
            batch = outcome(lambda f=fitted, r=record: f.predict((r,)))  # a tuple is never scored
            assert outcome(lambda f=fitted, r=record: f.predict_one(r)) == batch, cell
            assert outcome(lambda f=fitted, r=record: f.predict([r])) == batch, cell


@pytest.mark.parametrize(
    "record",
    [
        {},
        {"Plan": "pro", "age": 3},
        {"other": 1},
        {"note": "x"},
        ["pro", "S"],
        namedtuple("Row", "plan age")("pro", 3),
    ],
)
def test_odd_keys_fare_as_in_a_batch(record, model):
    batch = outcome(lambda: model.predict((record,)))
    assert outcome(lambda: model.predict_one(record)) == batch
    result, messages = outcome(lambda: opened(model).predict_one(record))
    assert (result[0], messages) == (batch[0][0], batch[1])


def test_what_is_no_record_is_refused(model, people):
    for wrong in (people, "pro", None, np.zeros((1, 6))):
        with pytest.raises(TypeError, match="A record is"):
            model.predict_one(wrong)
    with pytest.raises(ValueError, match="duplicate"):
        model.predict_one(pd.Series([1, 2], ["age", "age"]))
    with pytest.raises(NotFittedError):
        cc.KModes().predict_one({"a": 1})


def test_a_short_frame_is_checked_like_a_long_one(model, people):
    model.predict_one({})
    with pytest.raises(ValueError, match="lacks columns"):
        model.predict(people[:1].drop(columns="age"))
    with pytest.raises(ValueError, match="duplicate"):
        model.predict(people[:1].rename(columns={"note": "age"}))
    with pytest.raises(cc.CellError, match="Row 1 "):
        model.predict(people[:2].assign(age=[1, np.inf]))


@pytest.mark.parametrize("reference", [None, "2024-12-24", "2024-12-24T10:00:00.5"])
def test_segments_and_tools_count_dates_back(reference, segments, people, monkeypatch):
    tool, rows = segments.typing_tool(people, 5), as_json(people[:30].drop(columns="note"))
    expected = [f.predict(people[:30], reference_date=reference).tolist() for f in (segments, tool)]
    if reference is None or "." not in reference:
        forbid_batches(monkeypatch)
    for fitted, labels in zip((segments, tool), expected, strict=True):
        assert [fitted.predict_one(row, reference_date=reference) for row in rows] == labels


def test_tables_without_names():
    X = np.random.default_rng(0).normal(size=(90, 4)) + 5 * (np.arange(90) % 3)[:, None]
    found = cc.segment(X, 3, method=cc.KMeans(random_state=0), random_state=0)
    tool = found.typing_tool(X, 2)
    for fitted in (found, tool):
        expected = fitted.predict(X).tolist()
        assert list(map(fitted.predict_one, X)) == expected == opened(fitted).predict(X).tolist()
    narrow = X[:, tool.columns_]
    assert list(map(tool.predict_one, narrow)) == expected == opened(tool).predict(narrow).tolist()


def test_sparse_rows_and_precomputed_distances():
    X = scipy.sparse.random(30, 300, 0.05, "csr", random_state=0)
    means = cc.KMeans(3, random_state=0).fit(X)
    assert [means.predict_one(X[[i]]) for i in range(30)] == means.predict(X).tolist()
    distances = cc.pairwise_distances(X.toarray(), metric="euclidean")
    medoids = cc.KMedoids(3, metric="precomputed", random_state=0).fit(distances)
    assert list(map(medoids.predict_one, distances)) == medoids.labels_.tolist()


def test_a_scorer_follows_its_model_and_is_no_part_of_it(people):
    fitted = cc.KPrototypes(3, random_state=0, schema=SCHEMA).partial_fit(people[:50])
    before, rows = pickle.dumps(fitted), as_json(people)
    fitted.predict_one(rows[0])
    assert pickle.dumps(fitted) == before
    fitted.partial_fit(people[50:].assign(age=500.0))
    assert list(map(fitted.predict_one, rows)) == fitted.predict(people).tolist()


def test_one_short_batch_compiles_nothing(people, monkeypatch):
    monkeypatch.setattr(records, "scorer_of", lambda _: pytest.fail("It was compiled."))
    fitted = cc.KPrototypes(3, random_state=0, schema=SCHEMA).fit(people)
    assert fitted.predict(people[:1]) == fitted.labels_[:1]


def test_a_loaded_scorer_takes_tables(model, people):
    scorer, expected = pickle.loads(pickle.dumps(opened(model))), model.predict(people)
    for X in (people, people.to_dict("list"), pl.from_pandas(people), pa.table(people)):
        assert_array_equal(scorer.predict(X), expected)
    assert scorer.predict([]).shape == (0,)
    with pytest.raises(ValueError, match=r"Row 1.*age"):
        scorer.predict([{}, {"age": "old"}])
    with pytest.raises(ValueError, match="lacks columns"):
        scorer.predict(people[["age"]])
    with pytest.raises(ValueError, match="DBSCAN"):
        opened(cc.DBSCAN().fit(people[["age", "plan"]]))


def test_a_loaded_scorer_imports_no_heavy_library(model, people, tmp_path):
    cc.save(model, path := tmp_path / "model.catclust")
    rows = as_json(people[:9])
    printed = run_python(f"""
        import sys, catclust as cc
        print(cc.load_scorer({str(path)!r}).predict({rows!r}).tolist())
        print(sys.modules.keys() & {{"sklearn", "scipy", "pandas"}})
    """)
    assert printed.splitlines() == [str(model.predict(people)[:9].tolist()), "set()"]


@pytest.mark.parametrize("init", ["auto", "random"])
def test_native_restarts_equal_one_run_at_a_time(init, model, people):
    table = cc.encode(people, SCHEMA)
    rows = Partition.of(Space(table.schema, "standard"), table)
    restarts = Restarts("modes", init, 9, random_state=1)
    limits = restarts.limits(rows.space)
    expected = restarts.search(rows, 7, lambda start, _: run_lloyd(rows, start, *limits))
    found = restarts.search_by_lloyd(rows, 7)
    assert (found.cost, found.n_iter) == (expected.cost, expected.n_iter)
    assert_array_equal(found.labels, expected.labels)
    assert_array_equal(found.centres.values, expected.centres.values)
    assert_array_equal(found.summaries.values, expected.summaries.values)


def test_fits_and_records_in_a_thread_pool(people):
    def job(seed):
        fitted = cc.KPrototypes(4, n_init=5, random_state=seed, schema=SCHEMA).fit(people)
        return fitted.inertia_, fitted.predict_one({"age": 50})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(8))) == list(map(job, range(8)))
