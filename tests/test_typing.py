"""A script that follows the docs passes ``mypy --strict``, and no result of it is ``Any``."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import catclust as cc

ROOT = Path(__file__).parents[1]
SCRIPT = """
from collections.abc import Hashable
from typing import assert_type

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

import catclust as cc

Labels = NDArray[np.int32]

X, y = cc.datasets.load_heart()
assert_type(X, cc.Table)
assert_type(cc.datasets.make_clusters(100, 2, noise=0.1)[0], cc.Table)
assert_type(cc.encode(X, cc.Schema(ignore=["age"])).schema["age"], cc.Column)
assert_type(X.schema["age"].kind, str)

found = cc.segment(X, 2, random_state=0)
assert_type(found, cc.Segmentation)
assert_type(found.model_, cc.Clusterer)
assert_type(found.model_.n_clusters_, int)
assert_type(found.predict(X), Labels)
assert_type(found.predict(X, return_unseen=True), tuple[Labels, dict[Hashable, float]])
assert_type(found.to_html(), str)
assert_type(found.to_html("segments.html"), None)
assert_type(found.description_.traits[0], cc.Trait)
assert_type(found.description_.profiles[0], cc.Profile)
assert_type(cc.plot.profiles(found), Axes)

model = cc.KPrototypes(2, random_state=0).fit(X)
assert_type(model, cc.KPrototypes)
assert_type(model.fit_predict(X), Labels)
assert_type(model.inertia_, float)
assert_type(cc.describe(X, model), cc.Description)
assert_type(cc.outliers(X, model), cc.Outliers)
assert_type(cc.stability(model, X, 2), cc.Stability)
assert_type(cc.select_k(model, X, [2, 3], n_resamples=1), cc.Selection)
assert_type(cc.metrics.contingency_table(y, model.labels_), cc.metrics.Contingency)
assert_type(cc.metrics.bcubed(y, model.labels_), cc.metrics.BCubed)
assert_type(cc.knee([1, 2, 3], [9, 2, 1]), int | None)
assert_type(cc.knee([0.5, 1.5, 2.5], [9, 2, 1]), float | None)

try:
    cc.KModes(1).fit([[None]])
except (cc.CellError, cc.NothingObservedError) as error:
    assert_type(error, cc.CellError | cc.NothingObservedError)
"""
# These give the user's own container or cell, or a matrix of SciPy's, which ships no types.
UNTYPED = {"cluster_centers_", "prototypes_", "to_frame", "decode", "describe_level"}
UNTYPED |= {"profile", "kneighbors_graph", "radius_neighbors_graph"}
UNTYPED_IN = {"cc.NearestNeighbors": {"transform", "fit_transform"}}


def members_of(name, value):
    """List expressions for a class's documented attributes, and for its public methods."""
    section = re.search(r"Attributes\n\s*-+\n(.*?)(\n\n|$)", inspect.getdoc(value), re.DOTALL)
    lines = re.findall(r"^(\w[\w, ]*?)(?: :.*)?$", section[1], re.MULTILINE) if section else []
    names = {attribute for line in lines for attribute in line.split(", ")}
    names |= {
        member
        for member, method in inspect.getmembers(value, inspect.isfunction)
        if member.startswith("fit")
        or (not member.startswith(("_", "set_")) and method.__module__.startswith("catclust"))
    }
    names -= UNTYPED | UNTYPED_IN.get(name, set())
    return [f"cast({name}, None).{member}" for member in sorted(names)]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """Give what mypy says of the script, and the type of everything that is public."""
    expressions = []
    for prefix, module in {"cc": cc, "cc.metrics": cc.metrics, "cc.plot": cc.plot}.items():
        for name in module.__all__:
            if inspect.isclass(value := getattr(module, name)):
                expressions += members_of(f"{prefix}.{name}", value)
            elif inspect.isfunction(value):
                expressions.append(f"{prefix}.{name}")
    path = tmp_path_factory.mktemp("typing") / "script.py"
    reveals = "".join(f"reveal_type({expression})\n" for expression in expressions)
    path.write_text(f"{SCRIPT}\nfrom typing import cast\n{reveals}")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", str(path)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    types = re.findall(r'Revealed type is "(.*)"', done.stdout)
    assert len(types) == len(expressions) > 200, done.stdout + done.stderr
    return done, dict(zip(expressions, types, strict=True))


def test_the_script_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(SCRIPT, names)
    plt.close("all")
    assert names["found"].n_clusters_ == 2


def test_the_script_passes_strict_checks(checked):
    done, _ = checked
    assert not [line for line in done.stdout.splitlines() if ": error:" in line]
    assert done.returncode == 0


def test_no_public_result_is_any(checked):
    _, types = checked
    untyped = [name for name, found in types.items() if re.search(r"(^|-> )Any$", found)]
    assert not untyped, "\n".join(untyped)
