"""Compares an installed example with Python: `cython`, `score`, or `c` with its output on stdin."""

import subprocess
import sys
from collections import defaultdict
from importlib import import_module

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc


def check_c():
    printed = defaultdict(list)
    for name, *values in map(str.split, sys.stdin):
        printed[name].append(list(map(float, values)))
    rows = [[plan or None, region or None, spend] for plan, region, spend in printed["row"]]
    schema = cc.Schema(nominal=[0, 1])
    assert_allclose(printed["distances"][0], cc.pdist(rows, schema=schema))
    assert_allclose(printed["tree"][0], cc.linkage(rows, "average", schema=schema).ravel())
    model = cc.KPrototypes(3, gamma=1, init="cao", schema=schema).fit(rows)
    assert_allclose(printed["cost"][0], model.inertia_)
    assert_array_equal(printed["labels"][0], model.labels_)


def check_cython():
    rng = np.random.default_rng(0)
    codes, numbers = rng.integers(0, 5, 300, np.int32), rng.random(300)
    rows = np.column_stack([np.where(codes, codes, np.nan), numbers])
    expected = cc.pdist(rows, schema=cc.Schema(nominal=[0]))
    example = import_module("gower_rows")
    assert_allclose(example.gower(codes, 4, numbers), expected)
    labels = cc.HDBSCAN(10, metric="precomputed").fit_predict(expected)
    assert_array_equal(example.dense_clusters(expected, len(rows), 10), labels)


def check_score():
    rng = np.random.default_rng(0)
    X = {
        "plan": rng.choice(["basic", "plus", "pro", None], 300).tolist(),
        "spend": rng.lognormal(3, 1, 300).tolist(),
        "joined": (np.datetime64("2024-01-01") + rng.integers(400, size=300)).tolist(),
    }
    lines = [
        " ".join(f"{name}={cells[row]}" for name, cells in X.items() if cells[row] is not None)
        for row in range(300)
    ]
    for model in (cc.KPrototypes(3, random_state=0).fit(X), cc.segment(X, 3, random_state=0)):
        cc.save(model, "model.catclust")
        command = ["./score", "model.catclust"]
        printed = subprocess.check_output(command, input="\n".join(lines), text=True)
        assert_array_equal(list(map(int, printed.split())), model.predict(X))


{"c": check_c, "cython": check_cython, "score": check_score}[sys.argv[1]]()
print(f"The {sys.argv[1]} example agrees with Python.")
