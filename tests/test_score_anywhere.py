"""Every way to score a row gives the label that batch Python gives."""

import io
import json
import warnings
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import catclust as cc
from catclust._native.scorer import Scorer
from tests.databases import DIALECTS, sql_labels

START = datetime(2024, 2, 27, 22)
WORDS = ["red", "dark blue", "Café", "it's", "A1", "a1"]
OTHER_WORDS = ["RED", " Dark  Blue", "rEd", "CAFÉ", "cafe\u0301", "A1 ", "new", "", "refused"]
ITEMS = ["tea", "milk", "jam", "egg", "rye", "oil"]

# For each kind of column: its cell at a position from 0 to 5, and cells that no fit has seen.
KINDS = {
    "word": (WORDS.__getitem__, OTHER_WORDS),
    "code": (lambda i: 10 * i, [7, 99]),
    "flag": (lambda i: i > 2, []),
    "tick": (lambda i: "x" if i > 3 else None, ["Yes", "no", " "]),
    "item": (lambda i: "yes" if i % 2 else "no", ["Y", "0", "perhaps"]),
    "size": (lambda i: "SSMMLL"[i], ["XL"]),
    "rating": (lambda i: 2 * i, [-3, 5, 99]),
    "amount": (lambda i: 0.1 * 3**i, [0.0, -4.5, 1e6]),
    "written": (lambda i: f"{i}.5", ["n/a", " 2 ", "1e1", "?"]),
    "hour": (lambda i: (22 + 5 * i) % 24, [-1, 24, 49]),
    "day": (lambda i: START.date() + timedelta(i), [date(1960, 1, 1)]),
    "moment": (lambda i: START + timedelta(hours=7 * i, microseconds=i), [START.replace(2020)]),
    "zoned": (lambda i: (START + timedelta(hours=i)).replace(tzinfo=UTC), []),
    "clock": (lambda i: time(4 * i, 30), [time(23, 59, 59, 999999)]),
    "wait": (lambda i: timedelta(hours=9 * i), [timedelta(0, -5)]),
    "basket": (lambda i: ITEMS[i : i + 1 + i % 3], [[], ["Tea", "tea", "<1>", "fig"], ["fig"]]),
    "joined": (lambda i: ";".join(ITEMS[i // 2 : i + 1]), ["jam ; TEA;", "fig;nut;fig"]),
}
DECLARED = {
    "nominal": ["code"],
    "asymmetric": ["item"],
    "numeric": ["rating"],
    "ordinal": {"size": list("SML")},
    "cyclic": {"hour": 24},
    "sets": {"joined": ";"},
    "missing_values": {"word": ["refused"], "code": [99], "rating": [(90, 100)]},
}
SETS = {"basket", "joined"}
BY_FREQUENCY = ["lin", "eskin", "goodall1"]  # metrics that take no sets


def schema_of(kinds):
    return cc.Schema(
        **{
            key: {k: v for k, v in names.items() if k in kinds}
            if isinstance(names, dict)
            else [name for name in names if name in kinds]
            for key, names in DECLARED.items()
        }
    )


def draw_table(rng, kinds, n_rows, *, is_new):
    """Fitted rows lie in three groups. New ones lie between them, where costs tie."""
    groups, columns = 2 * rng.integers(3, size=n_rows), {}
    gaps = rng.choice([0.05, 0.3, 0.8], n_rows) if is_new else np.full(n_rows, 0.05)
    gaps[0] = is_new
    for kind in kinds:
        cell, others = KINDS[kind]
        positions = (
            rng.integers(6, size=n_rows) if is_new else groups + rng.integers(2, size=n_rows)
        )
        cells = list(map(cell, positions.tolist()))
        if is_new:
            for row, other in zip(rng.permutation(n_rows), 2 * others, strict=False):
                cells[row] = other
        columns[kind] = [None if rng.random() < p else x for x, p in zip(cells, gaps, strict=True)]
    return pa.table(columns)


def fitter(method, *arguments, **fixed):
    return lambda X, schema: method(*arguments, schema=schema, random_state=0, **fixed).fit(X)


def segments(X, schema):
    return cc.segment(X, 3, schema=schema, random_state=0)


MODELS = {
    "KModes": fitter(cc.KModes, 4, n_init=1),
    "KPrototypes": fitter(cc.KPrototypes, 4, n_init=1),
    "KMeans": fitter(cc.KMeans, 4, n_init=1),
    "KHistograms": fitter(cc.KHistograms, 4, n_init=1),
    "SOM": fitter(cc.SOM, shape=(2, 3), n_clusters=3),
    "LatentClass": fitter(cc.LatentClass, 3, n_init=1),
    "correlated": fitter(cc.LatentClass, 3, n_init=1, covariance="full"),
    "TwoStep": fitter(cc.TwoStep, 3),
    "segment": segments,
    "typing tool": lambda X, schema: segments(X, schema).typing_tool(X, max_columns=3),
} | {
    metric: fitter(cc.KMedoids, 4, metric=metric)
    for metric in ["gower", "euclidean", "manhattan", "cosine", "jaccard", "dice", *BY_FREQUENCY]
}


def routes(name, model, new):
    """Yield the name of each other way to score, and its labels."""
    records = new.to_pylist()
    yield "predict_one", list(map(model.predict_one, records))
    has_durations = "wait" in new.column_names  # which neither JSON nor SQLite has
    if not has_durations:
        sent = [{name: cell for name, cell in row.items() if cell is not None} for row in records]
        if name == "typing tool":  # a record with only keys that the model lacks is refused
            sent = records
        received = json.loads(json.dumps(sent, default=lambda cell: cell.isoformat()))
        yield "predict_one, from JSON", list(map(model.predict_one, received))
    cc.save(model, file := io.BytesIO())
    native = Scorer(file.getvalue())
    yield "C, by record", [native.predict([row[n] for n in native.names]) for row in records]
    yield "C, by Arrow", native.predict_arrow(new).tolist()
    for dialect in DIALECTS:
        if name != "TwoStep" and not (dialect == "sqlite" and has_durations):
            yield dialect, sql_labels(model, new, dialect)


def check(name, kinds, seed):
    kinds = [k for k in kinds if not (k in SETS and name in BY_FREQUENCY)]
    rng = np.random.default_rng(seed)
    X, new = draw_table(rng, kinds, 90, is_new=False), draw_table(rng, kinds, 60, is_new=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cc.DataWarning)
        model = MODELS[name](X, schema_of(kinds))
        expected = model.predict(new).tolist()
        assert len(set(expected) - {-1}) > 1
        for route, labels in routes(name, model, new):
            assert labels == expected, route


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=2, phases=[Phase.generate], derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_every_route_gives_the_same_labels(name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    check(name, rng.permutation(list(KINDS))[:5].tolist(), seed)


@pytest.mark.parametrize("name", ["KPrototypes", "correlated"])
def test_so_they_do_with_all_kinds_at_once(name):
    check(name, [kind for kind in KINDS if kind != "wait" or name == "correlated"], 0)
