"""`partial_fit` on excerpts of wide columns, against the same on the whole columns."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from catclust._fit import excerpts

LETTERS = str.maketrans("0123456789", "abcdefghij")


def batch(step, n_rows=40):
    rng = np.random.default_rng(step)
    group = rng.integers(3, size=n_rows)
    users = rng.integers(10 + 8 * step, size=n_rows)
    names = ["user " + str(user).translate(LETTERS) for user in users]
    spell = str.title if step % 3 else str.lower
    return pd.DataFrame(
        {
            "user": [spell(u) if g else None for u, g in zip(names, group, strict=True)],
            "code": rng.integers(2 + 3 * step, size=n_rows),
            "group": np.array(list("abc"))[group],
            "tags": [{"pq"[g % 2], f"t{step}"} for g in group],
            "x": group * 5 + rng.normal(size=n_rows),
        }
    )


def assert_same(ours, theirs):
    for found, expected in zip(ours.schema_.columns, theirs.schema_.columns, strict=True):
        assert found.levels == expected.levels
        assert_array_equal(found.counts, expected.counts)
    assert_array_equal(ours.transform(batch(20)), theirs.transform(batch(20)))


@pytest.mark.parametrize("missing", ["skip", "level"])
@pytest.mark.parametrize("method", [cc.KMeans, cc.KModes, cc.KPrototypes, cc.KHistograms])
def test_excerpts_change_no_result(method, missing, monkeypatch):
    schema = cc.Schema(nominal=["code"], missing=missing, weights={"group": 3})
    ours, theirs = (method(3, n_init=1, random_state=0, schema=schema) for _ in range(2))
    for step in range(10):
        weights = np.random.default_rng(step).random(40) * (np.arange(40) % 9 > 0)
        weights = weights if step % 2 else None
        for model, wide in (ours, 8), (theirs, 10**9):
            monkeypatch.setattr(excerpts, "WIDE", wide)
            model.partial_fit(batch(step), sample_weight=weights)
        assert_array_equal(ours.labels_, theirs.labels_)
        assert_allclose(ours.inertia_, theirs.inertia_, rtol=1e-12)
    assert "schema_" not in vars(ours)
    assert_same(ours, theirs)


def stream(n_batches):
    model = cc.KPrototypes(3, n_init=1, random_state=0, schema=cc.Schema(nominal=["code"]))
    for step in range(n_batches):
        model.partial_fit(batch(step))
    return model


def test_a_failed_batch_changes_nothing(monkeypatch):
    monkeypatch.setattr(excerpts, "WIDE", 8)
    model = stream(4)
    with pytest.raises(ValueError, match="infinite"):
        model.partial_fit(batch(9).assign(x=np.inf))
    assert_same(model.partial_fit(batch(4)), stream(5))


@pytest.mark.parametrize("way", ["copy", "pickle", "save"])
def test_a_copy_taken_between_batches_goes_its_own_way(way, monkeypatch, tmp_path):
    monkeypatch.setattr(excerpts, "WIDE", 8)
    model = stream(4)
    if way == "save":
        cc.save(model, tmp_path / "model")
        twin = cc.load(tmp_path / "model")
    else:
        twin = copy.copy(model) if way == "copy" else pickle.loads(pickle.dumps(model))
    model.partial_fit(batch(8)).partial_fit(batch(9))
    assert_same(twin, stream(4))
    assert_same(twin.partial_fit(batch(4)), stream(5))
