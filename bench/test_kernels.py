"""The main kernels against what the hardware allows, and the gain from a second thread."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

import catclust as cc
from bench import report, workloads
from bench.measure import best_seconds

NOMINAL = cc.Schema(nominal="all")
CACHE_BYTES = {"L1": 24_000, "L2": 250_000}


@cache
def seconds_per_byte(level):
    """The C library's search for an absent byte does next to nothing but load vectors."""
    block, count = bytearray(CACHE_BYTES[level]), 500
    seconds = best_seconds(
        lambda: [block.find(1) for _ in range(count)], 1000 if level == "L1" else 200
    )
    return seconds / (count * len(block))


@pytest.fixture
def against(record):
    """Record a call's time on one thread, beside a floor under it."""

    def run(job, call, reason, floor):
        with threadpool_limits(1):
            seconds = best_seconds(call, 9)
        times = report.duration(floor), report.duration(seconds)
        record("kernels", [job, reason, *times, report.ratio(seconds / floor)])

    return run


def test_pairwise(against):
    X = workloads.mushroom()
    floor = best_seconds(lambda: np.ones(len(X) * (len(X) - 1) // 2), 9)
    against(
        "`pdist` matching, Mushroom", lambda: cc.pdist(X, "matching"), "Filling the output", floor
    )


# Means load an offset of 4 bytes and a line of 64 for each two cells.
@pytest.mark.parametrize(("method", "n_bytes"), [(cc.KModes, 25), (cc.KMeans, 34)])
def test_assignment(against, method, n_bytes):
    X = workloads.grown(200_000)
    centres = method(25, n_init=1, random_state=0, schema=NOMINAL).fit(X)._model_
    tiles = centres.space.pack(cc.encode(X, NOMINAL))
    against(
        f"Nearest of 25 `{method.__name__}` centres, 200,000 packed rows",
        lambda: centres.assigner.assign(tiles),
        f"Loading {n_bytes} bytes a cell from L1",
        X.size * n_bytes * seconds_per_byte("L1"),
    )


def test_lance_williams(against):
    n, rng = 8000, np.random.default_rng(0)
    distances = pdist(rng.random((n, 10)))
    scattered = rng.integers(len(distances), size=n * n // 4)
    against(
        "Lance-Williams: average linkage of 8,000 condensed points",
        lambda: cc.linkage(distances, "average"),
        "n² / 4 scattered reads, down the input's columns",
        best_seconds(lambda: distances.take(scattered)),
    )


def seconds_per_copied_byte():
    """Within L1. A copy is a load and a store, as adding to a stored value is."""
    source, target = (memoryview(bytearray(CACHE_BYTES["L1"] // 2)) for _ in range(2))

    def copy():
        for _ in range(500):
            target[:] = source

    return best_seconds(copy, 1000) / (500 * len(source))


def units_moved(model):
    """How many a step moves, on average over the winners and over the radii of training."""
    if not isinstance(model, cc.SOM):
        return 1 + 2 * len(model.edges_) / len(model.hits_)
    radii = np.geomspace(max(model.shape) / 2, model.final_radius, 100)
    squares = pdist(model.coordinates_, "sqeuclidean")
    pairs = np.exp(-squares / (2 * radii[:, None] ** 2)) >= 1e-3
    return 1 + 2 * pairs.sum(axis=1).mean() / model.hits_.size


@pytest.mark.parametrize(
    ("name", "model", "level"),
    [
        ("`SOM((10, 10))`", cc.SOM((10, 10)), "L2"),
        ("`GrowingCellStructures(22)`", cc.GrowingCellStructures(22), "L1"),
    ],
)
def test_online_steps(against, name, model, level):
    table = cc.encode(workloads.mushroom(), NOMINAL)
    model.set_params(n_epochs=10, random_state=0).fit(table)
    searching = model.hits_.size * seconds_per_byte(level)
    pulling = units_moved(model) * seconds_per_copied_byte()
    against(
        f"{name}, 10 epochs of Mushroom",
        lambda: model.fit(table),
        f"Loading a double per cell and unit from {level}, and rewriting those that move",
        10 * workloads.mushroom().size * 8 * (searching + pulling),
    )


def nearest(X):
    return cc.NearestNeighbors(10, metric="matching").fit(X).kneighbors()


THREADED = {
    "`KMeans(25)`, 200,000 nominal rows": (
        lambda: workloads.grown(200_000),
        cc.KMeans(25, n_init=3, max_iter=20, tol=0, random_state=0, schema=NOMINAL).fit,
    ),
    "`KPrototypes(8)`, Adult": (workloads.adult, cc.KPrototypes(8, random_state=0).fit),
    "`LatentClass(8)`, 200,000 rows": (
        lambda: workloads.grown(200_000),
        cc.LatentClass(8, n_init=1, max_iter=20, tol=0, random_state=0, schema=NOMINAL).fit,
    ),
    "`KMedoids(23)`, Mushroom": (
        workloads.mushroom,
        cc.KMedoids(23, metric="matching", random_state=0).fit,
    ),
    "10 nearest, 50,000 rows": (lambda: workloads.grown(50_000), nearest),
    "`silhouette_score`, Gower, 20,000 Adult rows": (
        lambda: workloads.adult()[:20_000],
        lambda X: cc.metrics.silhouette_score(X, np.arange(len(X)) % 5),
    ),
    "`linkage` average, Mushroom": (workloads.mushroom, lambda X: cc.linkage(X, metric="matching")),
}


@pytest.mark.parametrize("job", THREADED)
def test_a_second_thread(record, job):
    make_table, call = THREADED[job]
    X, seconds = make_table(), {1: np.inf, 2: np.inf}
    for n_threads in [1, 2] * 7:  # in turn, so that both meet the same noise
        with threadpool_limits(n_threads):
            seconds[n_threads] = min(seconds[n_threads], best_seconds(lambda: call(X), 1))
    gain = seconds[1] / seconds[2]
    record("threads", [job, report.duration(seconds[1]), report.ratio(gain, gain < 1.7)])
