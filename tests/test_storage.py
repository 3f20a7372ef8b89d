import errno
import json
import os
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import catclust as cc
from catclust._saving import FORMAT_VERSION
from tests import saved
from tests.forgery import forge, forgeries
from tests.support import CONTAINERS, ESTIMATORS, answers, tied_frame

NAMES = [*(method.__name__ for method in ESTIMATORS), "segment"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.catclust"


@pytest.fixture(scope="module")
def models():
    return saved.fit_models()


def reloaded(model, path):
    cc.save(model, path)
    return cc.load(path)


def test_every_model_comes_back_whole(models, path):
    X, _ = saved.rows()
    for model in models.values():
        twin = reloaded(model, path)
        content = path.read_bytes()
        assert (type(twin), vars(twin).keys()) == (type(model), vars(model).keys())
        np.testing.assert_equal(answers(twin, X), answers(model, X))
        assert str(twin) == str(model)
        cc.save(twin, path)
        assert path.read_bytes() == content


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", NAMES)
def test_a_file_of_each_format_predicts_as_it_did(name, version):
    file = saved.FOLDER / f"format{version}" / f"{name}.catclust"
    assert saved.predictions(cc.load(file)) == json.loads(file.with_suffix(".json").read_text())


@pytest.mark.parametrize("container", CONTAINERS)
def test_given_centres_and_the_container_are_kept(container, path):
    X, init = (CONTAINERS[container](tied_frame(seed, n)) for seed, n in [(0, 50), (1, 2)])
    model = cc.KPrototypes(2, init=init).fit(X)
    twin = reloaded(model, path)
    assert type(twin.cluster_centers_) is type(X)
    assert_array_equal(twin.fit(X).labels_, model.labels_)


def test_levels_and_names_of_any_usual_type(path):
    levels = ["é\n", 2**70, 1.5, True, (1, "a"), date(2020, 1, 2), time(3), timedelta(1, 2, 3)]
    levels += [datetime(2020, 1, 2, tzinfo=UTC), pd.Timestamp("2021-06-01", tz="Asia/Tokyo")]
    levels += [Decimal("0.1"), UUID(int=7), pd.Interval(0, 1.5), pd.Period("2020Q2")]
    X = {("a", 1): levels}
    model = cc.KModes(len(levels), init="cao").fit(X)
    twin = reloaded(model, path)
    assert twin.schema_[("a", 1)].levels == tuple(levels)
    assert_array_equal(twin.predict(X), model.labels_)


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_an_unfitted_model_keeps_its_settings(generator, path):
    X, schema = tied_frame(0), cc.Schema(ordinal={"c0": ["v1", "v0", "v2"]}, weights={"x0": 2})
    model = cc.KMeans(5, n_init=1, random_state=generator(3), schema=schema)
    assert_array_equal(reloaded(model, path).fit(X).labels_, model.fit(X).labels_)


def test_learning_goes_on_after_loading(path):
    model, batch = cc.KMeans(3, random_state=0).fit(tied_frame(0)), tied_frame(1, n_levels=4)
    assert reloaded(model, path).partial_fit(batch).inertia_ == model.partial_fit(batch).inertia_


def test_any_cut_or_changed_byte_is_refused(path):
    cc.save(cc.KModes(1).fit([["a"]]), path)
    content = path.read_bytes()
    for at in [*range(60), *range(60, len(content), 37)]:
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"truncated|not a model|format version"):
                cc.load(path)
    path.write_bytes(content[:8] + b"\2" + content[9:])
    with pytest.raises(ValueError, match=r"format version 2.*Upgrade"):
        cc.load(path)


@pytest.mark.parametrize(
    "tree",
    [
        {"object": ["Popen", {}]},
        {"object": ["KModes", {}]},
        {"array": ["O", [1]]},
        {"array": ["<f8", [2**40]]},
        {"same": 0},
        [1],
    ],
)
def test_a_forged_tree_is_refused(tree, path):
    path.write_bytes(forge(tree, bytes(8)))
    with pytest.raises(ValueError, match="does not hold a valid model"):
        cc.load(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_forged_values_give_an_error_or_an_answer_for_each_row(name, models, path):
    """Under `make sanitize`, this also shows that the core stays within its arrays."""
    X, y = (part[:10] for part in saved.rows())
    cc.save(models[name], path)
    n_answered = 0
    for _, content in islice(forgeries(path.read_bytes(), np.random.default_rng(0)), 40):
        path.write_bytes(content)
        try:
            model = cc.load(path)
        except ValueError:
            continue
        found = {}
        with suppress(Exception):
            found = answers(model, X)
            model.partial_fit(X, y)
        assert all(len(values) == len(X) for values in found.values())
        n_answered += bool(found)
    assert 0 < n_answered < 40


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    cc.save(cc.KModes(2), path)
    with pytest.raises(TypeError, match="cannot be saved"):
        cc.save(cc.KModes(1).fit([[object()]]), path)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.catclust"):
        cc.save(cc.KModes(3), path)
    assert cc.load(path).n_clusters == 2
    assert list(path.parent.iterdir()) == [path]
