"""Estimates of the time left, under a clock that the tests move, and progress bars."""

import inspect
import itertools
import warnings

import numpy as np
import pytest

import catclust as cc
from catclust import _report
from catclust._native.runtime import reporter
from tests.support import ESTIMATORS, PUBLIC, tied_frame


def replay(monkeypatch, reports):
    """Give the warnings for reports of (seconds, share)."""
    with warnings.catch_warnings(record=True) as caught, _report.quietly():
        warnings.simplefilter("always")
        with _report.progress(0, "It", quicker="Hurry."):
            for now, share in reports:
                monkeypatch.setattr(_report, "clock", lambda now=now: now)
                reporter.get()(share)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("total", "words"), [(91, "90 seconds"), (600, "10 minutes"), (18_000, "5 hours")]
)
def test_a_slow_call_warns_once_within_a_second(monkeypatch, total, words):
    reports = [(tick / 20, tick / 20 / total) for tick in range(200)]
    expected = [f"It will take roughly {words} more. Hurry."]
    assert replay(monkeypatch, reports[:21]) == replay(monkeypatch, reports) == expected


@pytest.mark.parametrize(
    "reports",
    [
        [(t, t / 50) for t in range(50)],
        [(0, 0), (5, 0), (10, 1e-6), (11, 0.3), (12, 0.6)],
        [(0, 0.1), (1, 0.2), (30, 0.21), (31, 0.4), (60, 0.41), (61, 0.9)],
        [(t, 0.5 - t / 1000) for t in range(100)],
    ],
    ids=["under a minute", "slow to prepare", "stalls", "many short calls"],
)
def test_a_short_call_is_silent(monkeypatch, reports):
    assert replay(monkeypatch, reports) == []


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (cc.KMedoids(2).fit, "CLARA"),
        (cc.KMedoids(2, method="pam").fit, "CLARA"),
        (cc.diana, "TwoStep"),
        (cc.HDBSCAN().fit, "sample"),
        (lambda X: cc.linkage(X, "ward"), "TwoStep"),
        (lambda X: cc.metrics.silhouette_score(X, np.arange(len(X)) % 2, "euclidean"), "sample"),
    ],
)
def test_as_an_error_the_warning_stops_a_quadratic_call(monkeypatch, call, advice):
    """Each would take minutes, so it ends at its first few reports or visibly hangs."""
    monkeypatch.setattr(_report, "clock", itertools.count(step=1000).__next__)
    with pytest.raises(cc.LongCallWarning, match=advice):
        call(np.random.default_rng(0).random((150_000, 24)))


LONG = {
    cc.pdist: (),
    cc.cdist: (tied_frame(1, 9),),
    cc.pairwise_distances: (),
    cc.linkage: (),
    cc.diana: (),
    cc.metrics.silhouette_samples: (np.arange(40) % 2,),
    cc.metrics.silhouette_score: (np.arange(40) % 2,),
}


@pytest.mark.parametrize("function", LONG)
def test_verbose_shows_a_bar(function, capsys):
    function(tied_frame(0, 40), *LONG[function])
    assert capsys.readouterr() == ("", "")
    function(tied_frame(0, 40), *LONG[function], verbose=True)
    assert "100%" in capsys.readouterr().err


def test_every_estimator_and_every_function_of_a_metric_takes_verbose():
    functions = [*PUBLIC, *(getattr(cc.metrics, name) for name in cc.metrics.__all__)]
    of_metrics = [
        f
        for f in filter(inspect.isfunction, functions)
        if "metric" in inspect.signature(f).parameters
    ]
    for call in [*ESTIMATORS, *of_metrics, cc.segment, cc.select_k, cc.stability]:
        assert "verbose" in inspect.signature(call).parameters, call
