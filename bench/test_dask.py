"""A Parquet table that is larger than either worker's memory. The figures go to docs/scaling.md."""

import re
import tempfile
import time
from pathlib import Path
from unittest import mock

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import catclust as cc
from bench import measure, report, workloads
from catclust._fit.dask_frames import Packed

N_FILES, ROWS_PER_FILE, N_ITERATIONS = 50, 1_000_000, 20
PAGE = report.PAGE.with_name("scaling.md")


def write_table(folder, n_files):
    """Resample the rows of Adult, with a tenth of the cells redrawn so that few rows repeat."""
    adult, rng = workloads.adult(), np.random.default_rng(0)
    for number in range(n_files):
        rows, columns = rng.integers(len(adult), size=ROWS_PER_FILE), {}
        for name, cells in adult.items():
            taken, redrawn = rows.copy(), rng.integers(ROWS_PER_FILE, size=ROWS_PER_FILE // 10)
            taken[redrawn] = rng.integers(len(adult), size=len(redrawn))
            columns[name] = cells.array.take(taken)
        pd.DataFrame(columns).to_parquet(folder / f"{number:03}.parquet")


def fit(X):
    return cc.KPrototypes(8, init=workloads.adult()[:8], max_iter=N_ITERATIONS, tol=0).fit(X)


def loopback_bytes():
    return int(re.search(r"lo:\s*(\d+)", Path("/proc/net/dev").read_text())[1])


def fit_on_two_workers(folder):
    """Give the model, its time, each pass's time and traffic, and the peak memory of a worker."""
    reduce, passes = Packed.reduce, []

    def metered(*arguments):
        start = np.array([time.perf_counter(), loopback_bytes()])
        result = reduce(*arguments)
        passes.append([time.perf_counter(), loopback_bytes()] - start)
        return result

    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "3GB"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        fit(dd.read_parquet(sorted(folder.iterdir())[:2]))  # the workers import what they need
        workers = client.run(measure.peak_gigabytes).keys()
        with mock.patch.object(Packed, "reduce", metered):
            start = time.perf_counter()
            model = fit(dd.read_parquet(folder))
            seconds = time.perf_counter() - start
        peaks = client.run(measure.peak_gigabytes)
    assert peaks.keys() == workers, "A worker went over its limit, and was restarted."
    return model, seconds, np.median(passes, axis=0), max(peaks.values())


def figures(folder):
    model, seconds, (pass_seconds, pass_bytes), peak = fit_on_two_workers(folder)
    X = pd.read_parquet(folder)
    expected = fit(X)
    assert model.n_iter_ == expected.n_iter_
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-9)
    in_memory, times = measure.best_seconds(lambda: fit(X), 1), 1e9 / len(X)
    ratio, limit = report.limit_row("", seconds / in_memory, 3, "x")[1:]
    return [
        ["Rows, iterations", f"{len(X):,}, {model.n_iter_}", "1,000,000,000"],
        ["Fit in memory, from pandas", f"{in_memory:.1f} s", ""],
        ["Fit on Dask, from Parquet", f"{seconds:.1f} s", f"{seconds * times / 60:.1f} min"],
        ["Time per row, Dask to memory", ratio, "", limit],
        ["One iteration on Dask", f"{pass_seconds:.2f} s", f"{pass_seconds * times:.0f} s"],
        [
            "Bytes sent per iteration",
            f"{pass_bytes / 1e6:.2f} MB",
            f"{pass_bytes * times / 1e6:.0f} MB",
        ],
        ["Peak memory of a worker", f"{peak:.1f} GB", ""],
    ]


def test_fifty_million_rows(pytestconfig, capsys):
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder), N_FILES)
        rows = figures(Path(folder))
    with capsys.disabled():
        print("", *map(" | ".join, rows), sep="\n")
    if not pytestconfig.getoption("no_report"):
        report.write_table(PAGE, "dask", rows)
