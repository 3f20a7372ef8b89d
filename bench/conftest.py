"""Fixtures that time a job beside its peer, or measure it against a limit."""

import timeit
from collections import defaultdict

import pytest
from threadpoolctl import threadpool_limits

from bench import report, workloads
from bench.measure import best_seconds

_tables = defaultdict(list)  # rows, by the name of their table in the page


@pytest.fixture(autouse=True)
def _two_threads():
    with threadpool_limits(2):
        yield


@pytest.fixture
def race(benchmark):
    """Time both calls, best of several after a warm-up, and return both results to be compared."""

    def run(job, ours, peer_name, peer, *, must=None, aim=None, repeats=1):
        with threadpool_limits(2):  # a peer may set OpenMP's thread count, which we share
            theirs = peer()
            peer_time = min(timeit.repeat(peer, number=repeats, repeat=1)) / repeats
            if peer_time < 10:
                again = timeit.repeat(peer, number=repeats, repeat=4 if peer_time < 1 else 2)
                peer_time = min(peer_time, min(again) / repeats)
        first = min(timeit.repeat(ours, number=1, repeat=1))
        rounds = 15 if first < 0.3 else 5 if first < 3 else 2
        result = benchmark.pedantic(ours, rounds=rounds, iterations=repeats)
        benchmark.extra_info.update(peer=peer_name, peer_seconds=peer_time)
        _tables["speed"].append(
            report.speed_row(job, benchmark.stats["min"], peer_name, peer_time, must, aim)
        )
        return result, theirs

    return run


@pytest.fixture
def record():
    """Add a row to a table of the page."""
    return lambda table, row: _tables[table].append(row)


@pytest.fixture
def limit(record):
    """Record a measurement beside its limit. A time varies too much to fail the run."""
    return lambda job, value, most, unit: record("limits", report.limit_row(job, value, most, unit))


@pytest.fixture
def require(limit):
    """Record a measurement of memory or accuracy, and fail if it is over its limit."""

    def run(job, value, most, unit):
        limit(job, value, most, unit)
        assert value <= most, f"{job}: {value:.3g}{unit} is over the limit of {most:g}{unit}."

    return run


@pytest.fixture
def awkward(record):
    """Record the time per cell of a call on each awkward table, over that on the plain one."""

    def run(job, call, plain, repeats=3):
        def seconds_per_cell(X):
            return best_seconds(lambda: call(X), repeats) / X.size

        tables = (workloads.awkward(plain, shape) for shape in workloads.AWKWARD_SHAPES)
        ratios = [seconds_per_cell(X) / seconds_per_cell(plain) for X in tables]
        record("awkward", [job, *(report.ratio(value, value > 3) for value in ratios)])

    return run


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore")  # some peers warn even at import


def pytest_addoption(parser):
    parser.addoption("--no-report", action="store_true", help="leave docs/performance.md as it is")


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    for rows in _tables.values():
        for row in rows:
            terminalreporter.write_line(" | ".join(row))
    if exitstatus == 0 and not config.getoption("no_report"):
        report.write(_tables)
