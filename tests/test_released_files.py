"""A file written by any release opens whole, and answers as the model that was saved did."""

import json

import pytest

import catclust as cc
from tests.saved import FOLDER
from tests.saved.cases import CASES
from tests.saved.record import record
from tests.support import ESTIMATORS

FILES = sorted(FOLDER.glob("format*/*-*.catclust"))
each_file = pytest.mark.parametrize("file", FILES, ids=lambda f: f"{f.parent.name}-{f.stem}")
pytestmark = pytest.mark.filterwarnings("ignore::catclust.DataWarning")


def differences(found, expected, path=""):
    """Name each place where two records differ. Later releases may add keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            if key in found:
                yield from differences(found[key], value, f"{path}.{key}")
            else:
                yield f"{path}.{key} is absent"
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for i, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{path}[{i}]")
    else:
        is_float = isinstance(expected, float)
        wanted = pytest.approx(expected, rel=1e-12, abs=1e-12) if is_float else expected
        if found != wanted:
            yield f"{path} was {expected!r:.200} and is {found!r:.200}"


def assert_as_recorded(model, file):
    expected = json.loads(file.with_suffix(".json").read_text())
    found = list(differences(record(model, CASES[file.stem].table), expected))
    assert not found, "\n".join(found[:10])


@each_file
def test_a_released_file_opens_whole(file):
    assert_as_recorded(cc.load(file), file)


@each_file
def test_a_released_file_loses_nothing_when_saved_again(file, tmp_path):
    cc.save(cc.load(file), tmp_path / file.name)
    assert_as_recorded(cc.load(tmp_path / file.name), file)


def test_every_case_and_every_estimator_has_a_file():
    assert {file.stem for file in FILES} == CASES.keys(), "Run python -m tests.saved."
    assert {name.partition("-")[0] for name in CASES} >= {m.__name__ for m in ESTIMATORS}


@pytest.mark.parametrize("found", [{}, {"a": []}, {"a": [1 + 1e-10]}, {"a": [None]}, {"a": 1.0}])
def test_a_changed_record_is_noticed(found):
    assert list(differences(found, {"a": [1.0]}))
