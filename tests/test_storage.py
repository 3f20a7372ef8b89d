import dataclasses
import errno
import io
import json
import os
import re
import stat
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from catclust._model.file.container import FORMAT_VERSION
from catclust._model.file.records import Record
from catclust._model.file.values import VALUES
from catclust._saving import RESULTS, forms
from catclust._table.sparse_rows import SparseRows
from tests import saved
from tests.forgery import forge, forgeries, read_parts
from tests.support import CONTAINERS, ESTIMATORS, answers, make, run_python, tied_frame

NAMES = [*(method.__name__ for method in ESTIMATORS), "segment"]
FIRST_FORMATS = {"FAMD": 2, "HDBSCAN": 2, "SpectralClustering": 2}
each_format = pytest.mark.parametrize(
    ("name", "version"),
    [(name, v) for name in NAMES for v in range(FIRST_FORMATS.get(name, 1), FORMAT_VERSION + 1)],
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.catclust"


@pytest.fixture(scope="module")
def models():
    return saved.fit_models()


def content_of(model, **options):
    file = io.BytesIO()
    cc.save(model, file, **options)
    return file.getvalue()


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


@each_format
def test_a_file_of_each_format_predicts_as_it_did(name, version):
    file = saved.FOLDER / f"format{version}" / f"{name}.catclust"
    assert saved.predictions(cc.load(file)) == json.loads(file.with_suffix(".json").read_text())


def test_every_field_and_fitted_attribute_has_a_tag(models):
    X, y = tied_frame(0), np.arange(300) % 2
    streamed = [make(m, shape=(3, 3)) for m in ESTIMATORS if hasattr(m, "partial_fit")]
    for model in [*models.values(), *(m.partial_fit(X, y).partial_fit(X, y) for m in streamed)]:
        assert not re.findall(rb'"other":\{"(\w+)', content_of(model))
    for form in forms().values():
        if isinstance(form, Record):
            stored = {name for name in form.attributes.values() if "." not in name}
            fields = {field.name for field in dataclasses.fields(form.cls)}
            fields -= {"clock", "is_typed", "had_spaces"}  # these serve only to infer a kind
            if form.cls is SparseRows:  # always plain numbers
                fields -= {"unit", "timezone", "exact", "offset"}
            assert stored == fields


def test_every_tag_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "saving.md").read_text()

    def row_of(tag):
        return re.findall(rf"^\|[^|]*`{tag}`[^|]*\|(.*)", page, re.MULTILINE)[-1]

    assert not {*forms(), *VALUES, *RESULTS} - set(re.findall(r"`(\w+)`", page))
    for tag, form in forms().items():
        if isinstance(form, Record):
            row = row_of(tag) + (row_of("nominal_column") if tag.endswith("_column") else "")
            assert not form.attributes.keys() - set(re.findall(r"`(\w+)`", row)), tag


def test_the_model_can_be_read_by_column_and_level_from_the_specification_alone():
    X = {"z": [1.0, 3, 20, 24], "id": [1, 2, 3, 4], "b": list("uvww"), "a": list("ppqq")}
    model = cc.KMeans(2, random_state=0, schema=cc.Schema(ignore=["id"])).fit(X)
    tree, arrays = read_parts(content_of(model))
    assert (tree["type"], tree["model"]["type"]) == ("kmeans", "centres")
    assert tree["model"]["space"]["schema"] == {"$ref": "#/schema"}

    def row_of_first_cluster(node):
        array = np.frombuffer(arrays, node["dtype"], np.prod(node["shape"]), node["offset"])
        return array.reshape(node["shape"])[model.labels_[0]]

    z, _, b, _ = tree["schema"]["columns"]
    centre = {j: row_of_first_cluster(a) for j, a in tree["model"]["values"]["columns"].items()}
    assert (list(centre), b["levels"]) == (["0", "2", "3"], ["u", "v", "w"])
    assert_allclose(centre["0"] * z["std"] + z["mean"], 2)
    assert (centre["2"].tolist(), centre["3"].tolist()) == ([0, 0.5, 0.5, 0, 0], [0, 1, 0, 0])

    model = cc.TwoStep(2, random_state=0, schema=model.schema).fit(X)
    tree, arrays = read_parts(content_of(model))
    sums = tree["model"]["summaries"]["values"]["columns"]
    assert row_of_first_cluster(sums["2"]).tolist() == [0, 1, 1, 0, 0]
    assert_allclose(row_of_first_cluster(sums["0"]), [2, centre["0"], 2 / z["std"] ** 2])


def test_absent_settings_and_fields_take_their_defaults_and_unknown_ones_are_refused():
    X = tied_frame(0)
    model = cc.KMeans(3, max_iter=7).fit(X)
    tree, arrays = read_parts(content_of(model))
    del tree["settings"]["max_iter"], tree["model"]["clusters"], tree["omitted"]
    del tree["schema"]["columns"][0]["timezone"]
    twin = cc.load(io.BytesIO(forge(tree, arrays)))
    assert twin.max_iter == cc.KMeans().max_iter
    assert_array_equal(twin.predict(X), model.labels_)
    for node in (tree, tree["settings"], tree["results"], tree["model"]):
        node["novelty"] = 1
        with pytest.raises(ValueError, match="novelty"):
            cc.load(io.BytesIO(forge(tree, arrays)))
        del node["novelty"]


def test_an_ensemble_shares_its_members_models(models, path):
    twin = reloaded(models["ConsensusClustering"], path)
    assert twin._model_.members[0] is twin.estimators_[0]._model_
    assert twin._model_.combiner is twin.combiner_._model_


@pytest.mark.parametrize("name", NAMES)
def test_a_model_predicts_and_learns_without_its_labels(name, models):
    X, y = saved.rows()
    model, content = models[name], content_of(models[name], labels=False)
    twin = cc.load(io.BytesIO(content))
    np.testing.assert_equal(answers(twin, X), answers(model, X))
    assert getattr(twin, "n_clusters_", None) == getattr(model, "n_clusters_", None)
    assert content_of(twin) == content
    for attribute in ("labels_", "memberships_", "linkage_matrix_", "core_sample_indices_"):
        if hasattr(model, attribute):
            with pytest.raises(AttributeError, match=f"{attribute} was not saved.*labels=False"):
                getattr(twin, attribute)
    if hasattr(model, "partial_fit"):
        whole = cc.load(io.BytesIO(content_of(model))).partial_fit(X, y)
        assert content_of(twin.partial_fit(X, y)) == content_of(whole)


@pytest.mark.parametrize("method", [cc.FuzzyKModes, cc.ConsensusClustering, cc.SeededKMeans])
def test_a_file_without_labels_does_not_grow_with_the_rows(method):
    few, many = (content_of(make(method).fit(tied_frame(0, n)), labels=False) for n in (500, 5000))
    assert len(many) < len(few) + 4500


def test_file_objects_must_be_binary(path):
    with path.open("wb") as file:
        cc.save(cc.KModes(2), path=file)
    with path.open("rb") as file:
        assert cc.load(path=file).n_clusters == 2
    for wrong in (io.StringIO(), 3, None):
        with pytest.raises(TypeError, match="binary file object"):
            cc.save(cc.KModes(2), wrong)
        with pytest.raises(TypeError, match="binary file object"):
            cc.load(wrong)


def test_the_bytes_do_not_depend_on_the_process():
    code = """
        import io, catclust as cc
        file = io.BytesIO()
        cc.save(cc.KModes(1, random_state=0).fit({"a": [frozenset("abcdef")]}), file)
        print(file.getvalue().hex())
    """
    assert run_python(code, PYTHONHASHSEED="1") == run_python(code, PYTHONHASHSEED="2")


def test_the_format_needs_no_estimator():
    code = """
        import sys, catclust._model.file.records, catclust._model.file.format1
        print("sklearn" in sys.modules)
    """
    assert run_python(code) == "False"


def test_the_users_own_attributes_and_output_are_kept(path):
    model = cc.KMeans(2).set_output(transform="pandas").fit(tied_frame(0))
    model.trained_on_ = date(2020, 1, 2)
    twin = reloaded(model, path)
    assert twin.trained_on_ == model.trained_on_
    assert isinstance(twin.transform(tied_frame(1)), pd.DataFrame)


TIMES = pd.Series(pd.date_range("2020-01-01", periods=40, freq="25h", unit="ns"))
NANOSECONDS = pd.to_timedelta(np.arange(40) % 3, unit="ns")


@pytest.mark.parametrize(
    "cells",
    [
        pd.cut(TIMES, 3),
        pd.cut(TIMES.dt.tz_localize("Asia/Tokyo"), 3),
        pd.cut(TIMES - TIMES[0] + NANOSECONDS, 3),
        pd.Categorical(TIMES[0] + NANOSECONDS),
        pd.Categorical((TIMES[0] + NANOSECONDS).tz_localize("Europe/Paris")),
        pd.Categorical(NANOSECONDS - pd.Timedelta(days=1)),
    ],
)
def test_levels_that_are_times_or_their_intervals_are_exact(cells, path):
    X = pd.DataFrame({"when": cells})
    model = cc.KModes(3, init="cao").fit(X)
    twin = reloaded(model, path)
    assert twin.schema_["when"].levels == model.schema_["when"].levels
    assert_array_equal(twin.predict(X), model.labels_)
    assert len(set(model.labels_)) == 3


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
    model = cc.KModes(len(levels), init="cao", schema=cc.Schema(nominal=list(X))).fit(X)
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
    path.write_bytes(content[:8] + b"\3" + content[9:])
    with pytest.raises(ValueError, match=r"format version 3.*Upgrade"):
        cc.load(path)


ARRAY = {"type": "array", "dtype": "<f8", "shape": [1], "offset": 0}


@pytest.mark.parametrize(
    ("version", "tree"),
    [
        (1, {"object": ["Popen", {}]}),
        (1, {"array": ["O", [1]]}),
        (1, {"array": ["<f8", [2**40]]}),
        (1, {"same": 0}),
        (1, [1]),
        (2, {"type": "Popen"}),
        (2, {"type": "kmodes", "results": {"__class__": 1}}),
        (2, {"type": "kmodes", "results": {"labels": ARRAY | {"dtype": "O"}}}),
        (2, {"type": "kmodes", "results": {"labels": ARRAY | {"shape": [2**40]}}}),
        (2, {"type": "kmodes", "results": {"labels": ARRAY | {"shape": [-1]}}}),
        (2, {"type": "kmodes", "results": {"labels": ARRAY, "hits": ARRAY}}),
        (2, {"type": "kmodes", "results": {"seeder": {"$ref": "#"}}}),
        (2, [1]),
    ],
)
def test_a_forged_tree_is_refused(version, tree, path):
    path.write_bytes(forge(tree, bytes(8), version))
    with pytest.raises(ValueError, match="does not hold a valid model"):
        cc.load(path)


@pytest.mark.filterwarnings("ignore")
@each_format
def test_forged_values_give_an_error_or_an_answer_for_each_row(name, version, models):
    """Under `make sanitize`, this also shows that the core stays within its arrays."""
    X, y = (part[:10] for part in saved.rows())
    released = saved.FOLDER / "format1" / f"{name}.catclust"
    genuine = released.read_bytes() if version == 1 else content_of(models[name])
    n_answered = 0
    for _, content in islice(forgeries(genuine, np.random.default_rng(0)), 40):
        try:
            model = cc.load(io.BytesIO(content))
        except ValueError:
            continue
        found = {}
        with suppress(Exception):
            found = answers(model, X)
            model.partial_fit(X, y)
        assert all(len(values) == len(X) for values in found.values())
        n_answered += bool(found)
    assert 0 < n_answered < 40


@pytest.mark.parametrize(("name", "tag"), [("ROCK", "labels"), ("SOM", "clusters")])
def test_a_forged_cluster_number_is_refused_before_it_sizes_an_array(name, tag, models):
    tree, arrays = read_parts(content_of(models[name]))
    at = tree["model"][tag]["offset"]
    arrays = arrays[:at] + (10**6).to_bytes(4, "little") + arrays[at + 4 :]
    with pytest.raises(ValueError, match="more clusters than it has entries"):
        cc.load(io.BytesIO(forge(tree, arrays)))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    cc.save(cc.KModes(2), path)
    with pytest.raises(TypeError, match="cannot be saved"):
        cc.save(cc.KModes(1).fit([[object()]]), path)
    broken = cc.KModes(1).fit([["a"]])
    broken._model_ = None
    with pytest.raises(ValueError, match="Nothing was saved"):
        cc.save(broken, path)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model\.catclust"):
        cc.save(cc.KModes(3), path)
    assert cc.load(path).n_clusters == 2
    assert list(path.parent.iterdir()) == [path]


def test_a_replaced_file_keeps_its_owner_and_mode(path):
    path.touch()
    owner = (
        (12345, 54321)
        if os.geteuid() == 0
        else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    )
    os.chown(path, *owner)
    path.chmod(0o640)
    cc.save(cc.KModes(2), path)
    found = path.stat()
    assert (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == (*owner, 0o640)


def test_a_pipe_is_written_to(path):
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        cc.save(cc.KModes(2), path)
        assert cc.load(pipe).n_clusters == 2
    assert path.is_fifo()
