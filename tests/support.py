"""Tables and tools that many tests share."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from inspect import isabstract
from pathlib import Path
from signal import SIGINT

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import strategies as st

import catclust as cc
from catclust._native.runtime import reporter

PUBLIC = [getattr(cc, name) for name in cc.__all__]
ESTIMATORS = [value for value in PUBLIC if hasattr(value, "fit") and not isabstract(value)]

CONTAINERS = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": lambda frame: frame.astype(dict.fromkeys(text_columns(frame), "category")),
    "polars": pl.from_pandas,
    "polars category": lambda frame: pl.from_pandas(frame).cast({pl.String: pl.Categorical}),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "arrow chunks": lambda frame: pa.concat_tables(
        [CONTAINERS["arrow"](frame).slice(0, 1), CONTAINERS["arrow"](frame).slice(1)]
    ),
    "arrow dictionary": lambda frame: CONTAINERS["arrow"](CONTAINERS["pandas category"](frame)),
    "objects": lambda frame: frame.to_numpy(object),
    "rows": lambda frame: frame.to_numpy(object).tolist(),
    "dicts": lambda frame: frame.to_dict("records"),
    "columns": lambda frame: frame.to_dict("list"),
}


def text_columns(frame):
    return [name for name in frame if frame[name].dtype.kind == "O"]


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def reference_rows(frame, results):
    rows = results["input"]["rows_1based"]
    return frame if rows == "all" else frame.iloc[np.array(rows) - 1].reset_index(drop=True)


def tied_frame(seed, n_rows=300, n_nominal=4, n_numeric=2, missing=0.0, n_levels=3):
    """Few levels and small whole numbers, so that distances tie. The first column has no gap."""
    rng = np.random.default_rng(seed)
    names = np.array([f"v{i}" for i in range(n_levels)])
    columns = {f"c{j}": rng.choice(names, n_rows) for j in range(n_nominal)}
    columns |= {f"x{j}": rng.integers(-3, 4, n_rows) / 2 for j in range(n_numeric)}
    frame = pd.DataFrame(columns)
    gaps = rng.random(frame.shape) < missing
    gaps[:, 0] = False
    return frame.mask(gaps)


def tied_frames(*, numeric=True, missing=True):
    """A strategy for tied tables that end inside, at and just past the edge of a tile."""
    return st.builds(
        tied_frame,
        seed=st.integers(0, 10**6),
        n_rows=st.sampled_from([40, 128, 129, 300, 400]),
        n_nominal=st.integers(1, 9),
        n_numeric=st.integers(0, 3 if numeric else 0),
        missing=st.sampled_from([0, 0.2] if missing else [0]),
    )


def with_nearly_empty_rows():
    """Two noisy groups and their numbers. Rows 0 and 1, one of each, have only their first cell."""
    groups = np.arange(400) % 2
    flipped = np.random.default_rng(0).random((400, 30)) < 0.2
    frame = pd.DataFrame(np.where(flipped ^ groups[:, None], "y", "n"))
    frame.iloc[:2, 0], frame.iloc[:2, 1:] = ["n", "y"], None
    return frame, groups


def partition(labels):
    """The clusters as sets of rows, whatever their numbers."""
    labels = np.asarray(labels)
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}


def run_python(code, **environment):
    """Run a script in a new interpreter, and give what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def interrupted():
    """Expect the block to be stopped from inside the core, by a signal that acts as Ctrl-C.

    The signal is raised at the core's first poll, so the block must keep the core busy for a while.
    Give it work that would take minutes: the test then ends at once, or visibly hangs.
    """
    token = reporter.set(lambda _: os.kill(os.getpid(), SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        reporter.reset(token)


def make(method, **settings):
    """The method with whichever of these settings it has."""
    wanted = {"n_clusters": 3, "n_runs": 3, "random_state": 0} | settings
    return method().set_params(**{k: v for k, v in wanted.items() if k in method().get_params()})


def answers(model, X):
    """All that a fitted model says of some rows, by the name of the method that says it."""
    if isinstance(model, cc.NearestNeighbors):
        return dict(zip(("distances", "rows"), model.kneighbors(X), strict=True))
    names = ("predict", "predict_proba", "transform", "score_samples")
    return {name: getattr(model, name)(X) for name in names if hasattr(model, name)}
