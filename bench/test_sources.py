"""Memory on lazy sources, time as levels keep arriving, and the reading of Arrow's slower types."""

import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import catclust as cc
from bench.measure import best_seconds, seconds_and_gigabytes

N_ROWS, BATCH_ROWS = 4_000_000, 50_000
N_WORDS, N_NUMBERS = 12, 4


def stream(n_rows=N_ROWS):
    """Make each batch on demand, so that none is held but by the reader."""

    def batch(seed):
        rng = np.random.default_rng(seed)
        words = pa.array([f"a level with a long name, {i}" for i in range(8)])
        columns = {f"c{j}": words.take(rng.integers(8, size=BATCH_ROWS)) for j in range(N_WORDS)}
        return pa.record_batch(
            columns | {f"x{j}": rng.random(BATCH_ROWS) for j in range(N_NUMBERS)}
        )

    batches = map(batch, range(n_rows // BATCH_ROWS))
    return pa.RecordBatchReader.from_batches(batch(0).schema, batches)


def test_a_stream_is_not_held(require):
    model = cc.KPrototypes(4, n_init=1, max_iter=3, random_state=0).fit(stream(BATCH_ROWS))
    packed = N_ROWS * (N_WORDS + 8 * N_NUMBERS) / 1e9  # a tenth of its size in Arrow
    for name, most in ("predict", 1), ("fit", 3):
        _, gigabytes = seconds_and_gigabytes(lambda name=name: getattr(model, name)(stream()))
        job = f"`{name}` on a stream of 4M rows, memory over that of the packed rows"
        require(job, gigabytes / packed, most, "x")


@pytest.mark.parametrize("method", [cc.KPrototypes, cc.KModes, cc.KMeans])
def test_partial_fit_as_levels_keep_arriving(method, limit):
    def seconds_per_row(n_rows):
        rng = np.random.default_rng(0)
        users = (np.arange(n_rows) // 2).astype(str)
        X = pd.DataFrame({"user": np.char.add("u", users), "x": rng.normal(size=n_rows)})
        model, start = method(8, random_state=0), time.process_time()
        for first in range(0, n_rows, 1000):
            model.partial_fit(X[first : first + 1000])
        return (time.process_time() - start) / n_rows

    job = f"`{method.__name__}.partial_fit` with new levels, time per row at 200,000 over 50,000"
    limit(job, seconds_per_row(200_000) / seconds_per_row(50_000), 1.5, "x")


def test_decimals(limit):
    doubles = pa.array(np.random.default_rng(0).integers(10**6, size=1_000_000) / 100)
    tables = [pa.table({"x": x}) for x in (doubles.cast(pa.decimal128(12, 2)), doubles)]
    slow, fast = (best_seconds(lambda X=X: cc.encode(X), 3) for X in tables)
    limit("`encode`, Arrow decimals over doubles", slow / fast, 3, "x")


def test_one_row_of_a_wide_category(limit):
    levels = [f"v{i}" for i in range(100_000)]
    X = pd.DataFrame({"c": pd.Categorical(levels * 2)})
    model = cc.KModes(2, n_init=1, random_state=0).fit(X)
    rows = X[:1], pa.Table.from_pandas(X)[:1], pa.table({"c": levels[:1]})
    *wide, plain = (best_seconds(lambda row=row: model.predict(row), 20) for row in rows)
    limit("`predict`, one row of a 100,000-level category over text", max(wide) / plain, 3, "x")
