"""The study's page marks and explains exactly the cells that are lower than the published ones."""

import numpy as np
import pytest

from bench.study import page
from bench.study.methods import METHODS, WITHOUT_STALK_ROOT, Fitted, Result, Score, Tree, X, y
from bench.study.published import KS

PERFECT = Score(100.0, 25, 25, 0.0)


def results_of(names, **changed):
    """Perfect results, but for single linkage at k = 4, where the study has 68%."""
    results = {
        name: Result(dict.fromkeys([*KS, None], PERFECT), {k: [PERFECT] * 2 for k in KS})
        for name in names
    }
    results["Single linkage"].reported[4] = PERFECT._replace(accuracy=changed["reported"])
    results["Single linkage"].runs[4] = [PERFECT._replace(accuracy=a) for a in changed["runs"]]
    return results


@pytest.mark.parametrize(
    ("reported", "runs", "without", "expected"),
    [
        (67.96, [50, 60], 50, ["| 68.0 (68) |", "beats 115 of their 115"]),
        (67.9, [50, 70], 50, ["| **67.9** (68) |", "50.0 to 70.0 | Ties: 1 of 2", "beats 114"]),
        (67.9, [50, 60], 70, ["50.0 to 60.0 | Coding: reached without"]),
        (67.9, [50, 60], 50, ["50.0 to 60.0 | No run reaches it"]),
    ],
)
def test_lower_cells_are_marked_and_explained(reported, runs, without, expected):
    pages = page.render(
        results_of(METHODS, reported=reported, runs=runs),
        results_of(WITHOUT_STALK_ROOT, reported=without, runs=[50, 50]),
        dict.fromkeys(METHODS, 1),
    )
    text = "\n".join(pages.values())
    assert not [part for part in expected if part not in text]


def test_shuffled_rows_keep_their_classes():
    result = Tree(METHODS["Single linkage"].grow, n_runs=2).run()
    assert {result.reported[23], *result.runs[23]} == {Score(100, 23, 23, 0)}


def test_a_random_method_reports_its_median():
    fit = METHODS["`KModes`"].fit
    accuracies = [
        np.max([np.bincount(labels[y == c], minlength=6) for c in set(y)], axis=0).sum() / len(X)
        for labels in (fit(6, seed).labels_ for seed in range(3))
    ]
    reported = Fitted(fit, (6,), n_runs=3).run().reported[6]
    assert reported.accuracy == pytest.approx(100 * np.median(accuracies))
