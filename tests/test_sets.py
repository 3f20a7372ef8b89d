"""Columns of sets, against the definitions of their costs."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc

ITEMS = list("abcdefghi")
JOINED = cc.Schema(sets={"tags": ";"})


def baskets(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    held = rng.random((n_rows, 9)) < 0.07 + 0.8 * np.eye(3).repeat(3, axis=1)[np.arange(n_rows) % 3]
    gaps = (rng.random(n_rows) < 0.1) & (np.arange(n_rows) > 2)
    tags = [[item for item, has in zip(ITEMS, row, strict=True) if has] for row in held]
    return [None if gap else cell for cell, gap in zip(tags, gaps, strict=True)], held, gaps


def shares_of(model):
    return np.array([model.level_frequencies_["tags"][item] for item in ITEMS]).T


def test_every_way_to_hold_sets_gives_one_result():
    tags = [cell or None for cell in baskets(0)[0]]

    def costs(X, schema=None):
        return cc.KMeans(3, n_init=1, random_state=0, schema=schema).fit(X).transform(X)

    def as_cells(kind):
        return {"tags": [cell and kind(cell[::-1] + cell) for cell in tags]}

    expected = costs({"tags": tags})
    frames = [pd.DataFrame({"tags": tags}), pl.DataFrame({"tags": tags}), pa.table({"tags": tags})]
    for X in [*frames, frames[2].to_pandas(), *map(as_cells, (tuple, set, frozenset))]:
        assert_array_equal(costs(X), expected)
    assert_array_equal(costs(as_cells("; ".join), JOINED), expected)
    for X in frames:
        centres = cc.KModes(3, random_state=0).fit(X).cluster_centers_
        assert cc.encode(centres).schema["tags"].levels == tuple(ITEMS)


@pytest.mark.parametrize("method", [cc.KMeans, cc.KModes, cc.KHistograms])
@settings(max_examples=5, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999))
def test_costs_follow_their_definitions(method, seed):
    tags, held, gaps = baskets(seed)
    X = {"tags": tags, "same": ["x"] * len(tags)}
    model = method(3, init="cao", tol=0, schema=cc.Schema(weights={"tags": 2})).fit(X)
    shares = np.array([held[(model.labels_ == c) & ~gaps].mean(axis=0) for c in range(3)])
    assert_allclose(shares_of(model), shares)
    size, differences = held[~gaps].sum(axis=1).mean(), held[:, None] - shares
    modes = shares > shares.max(axis=1, keepdims=True) / 2
    expected = {
        cc.KMeans: (differences**2).sum(axis=2) / size,
        cc.KHistograms: np.abs(differences).sum(axis=2) / size / 2,
        cc.KModes: (held[:, None] ^ modes).sum(axis=2) / (held[:, None] | modes).sum(axis=2),
    }[method]
    costs = model.transform(X) ** (2 if method is cc.KMeans else 1)
    assert_allclose(costs, 2 * expected * ~gaps[:, None], atol=1e-12)
    assert model.cluster_centers_["tags"] == [np.array(ITEMS)[mode].tolist() for mode in modes]


def test_sets_of_one_item_are_a_nominal_column():
    X, _ = cc.datasets.make_clusters(200, n_numeric=1, missing=0.1, random_state=0)
    nominal = [column.name for column in cc.encode(X).schema.columns if column.kind == "nominal"]
    as_sets, plain = (
        cc.KMeans(3, init=X[:3], schema=schema).fit(X) for schema in (cc.Schema(sets=nominal), None)
    )
    assert_allclose(as_sets.transform(X), plain.transform(X))


def test_latent_classes_take_items_as_yes_no_columns():
    tags, held, gaps = baskets(1)
    numbers = {"x": np.arange(300) % 3 + np.random.default_rng(0).normal(size=300)}
    columns = {item: np.where(gaps, None, held[:, j]).tolist() for j, item in enumerate(ITEMS)}
    tables = numbers | {"tags": tags}, numbers | columns
    fits = [cc.LatentClass(3, n_init=3, tol=1e-13, random_state=0).fit(X) for X in tables]
    assert_allclose(*(fit.score_samples(X) for fit, X in zip(fits, tables, strict=True)), 1e-4)
    assert fits[0].n_parameters_ == fits[1].n_parameters_
    rows = {"x": [1, 1], "tags": [["a"], ["a", "new", "newer"]]}
    assert_allclose(*fits[0].predict_proba(rows))
    assert_allclose(np.diff(fits[0].score_samples(rows)), -2 * np.log(301))


@pytest.mark.parametrize("init", ["k-means++", "cao", "huang", "random", "partition"])
@pytest.mark.parametrize("method", [cc.KPrototypes, cc.FuzzyKModes, cc.LatentClass])
def test_starts_find_planted_baskets(method, init):
    tags, _, gaps = baskets(2)
    labels = method(3, init=init, n_init=8, random_state=0).fit_predict({"tags": tags})
    assert (labels[gaps] == -1).all()
    assert cc.metrics.accuracy((np.arange(300) % 3)[~gaps], labels[~gaps]) > 0.9


def test_a_stream_takes_in_new_items():
    model = cc.KMeans(1, schema=JOINED).partial_fit({"tags": ["b;c", "b", None]})
    shares = model.partial_fit({"tags": ["a;b", "a"]}).level_frequencies_["tags"]
    assert shares == {"b": 0.75, "c": 0.25, "a": 0.5}


@pytest.mark.parametrize("method", [cc.KModes, cc.LatentClass])
def test_dask_and_saved_models_agree_with_memory(method, tmp_path):
    X = pd.DataFrame({"tags": [(cell and ";".join(cell)) or None for cell in baskets(3)[0]]})
    model = method(3, init=X[:3], schema=JOINED)
    expected = model.fit(X).transform(X)
    cc.save(model.fit(dd.from_pandas(X, npartitions=3)), tmp_path / "model")
    assert_allclose(cc.load(tmp_path / "model").transform(X), expected, atol=1e-9)


@pytest.mark.parametrize("separator", [";", "|", ", "])
def test_joined_items_that_are_not_declared_get_a_message(separator):
    cells = [separator.join(pair) for pair in [("tea", "jam"), ("jam", "tea"), ("tea", "egg")]]
    with pytest.warns(UserWarning, match=r"Schema\(sets=\{'tags'"):
        cc.encode({"tags": cells})


def test_other_text_with_commas_gets_none():
    cells = ["Paris, France", "Lyon, France", "Yes, often", "Yes, once", "Yes"]
    assert cc.encode({"a": cells}).schema["a"].kind == "nominal"


def test_what_cannot_take_sets_refuses_by_name():
    with pytest.raises(ValueError, match="'goodall1' cannot use column 'tags'"):
        cc.pdist({"tags": [["a"], ["b"]]}, "goodall1")
    with pytest.raises(TypeError, match="Row 1 of column 'tags'"):
        cc.encode({"tags": [["a"], [["b"]]]})
    with pytest.raises(TypeError, match="separator of column 'tags'"):
        cc.Schema(sets={"tags": ""})
