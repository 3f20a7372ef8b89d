"""Default threads on a machine whose cores others want too."""

import os
import subprocess
import sys
import time
from functools import partial

import pytest
from threadpoolctl import threadpool_limits

import catclust as cc
from bench.workloads import adult, blobs, grown, mushroom

SECONDS = 0.6  # of a timing, which must span many time slices
BUSY = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**6))"


def predict_batches():
    model = cc.KPrototypes(8, n_init=1, random_state=0).fit(adult())
    return partial(model.predict, adult()[:5000])


JOBS = {
    "`KPrototypes(8)`, Adult": lambda: partial(
        cc.KPrototypes(8, n_init=3, random_state=0).fit, adult()
    ),
    "`KModes(25)`, 20,000 rows": lambda: partial(cc.KModes(25, init="cao").fit, grown(20_000)),
    "`LatentClass(8)`, Mushroom": lambda: partial(
        cc.LatentClass(8, n_init=1, random_state=0).fit, mushroom()
    ),
    "`predict`, 5,000 rows a call": predict_batches,
    "average `linkage`, 4,000 rows": lambda: partial(cc.linkage, blobs(4000), "average"),
    "`KMedoids(10)`, 3,000 rows": lambda: partial(
        cc.KMedoids(10, n_init=1, random_state=0).fit, mushroom()[:3000]
    ),
}


@pytest.fixture
def busy_process():
    """One other process, which shares two cores with this one."""
    allowed = os.sched_getaffinity(0)
    threads = [int(thread) for thread in os.listdir("/proc/self/task")]
    for thread in threads:
        os.sched_setaffinity(thread, sorted(allowed)[:2])
    with subprocess.Popen([sys.executable, "-c", BUSY]) as process:
        yield
        process.kill()
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), allowed)


def mean_seconds(call, n_threads):
    """The mean, since the best of several would hide the stalls."""
    with threadpool_limits(n_threads):
        start, n_calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < SECONDS:
            call()
            n_calls += 1
    return elapsed / n_calls


@pytest.mark.usefixtures("busy_process")
@pytest.mark.parametrize("job", JOBS)
def test_beside_a_busy_process(limit, job):
    call = JOBS[job]()
    call()
    times = [mean_seconds(call, n_threads) for n_threads in (1, 2, 1, 2)]
    ratio = sum(times[1::2]) / sum(times[::2])
    limit(f"{job}, two threads over one beside a busy process", ratio, 1.5, "x")
