"""Cycles and times in descriptions, outliers, segments and pictures."""

import io
from datetime import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import catclust as cc

N = 120
GROUPS = np.arange(N) % 2


def hours():
    return np.random.default_rng(0).normal(8 * GROUPS, 0.7) % 24


def clock():
    return [time(9 + 8 * g, 20 * (i // 2 % 2)) for i, g in enumerate(GROUPS)]


SIDE = np.array(["a", "b"])[GROUPS]
TABLES = {
    "cyclic": ({"hour": hours()}, cc.Schema(cyclic={"hour": 24}), "is around"),
    "time": ({"at": clock(), "side": SIDE}, None, "17:10"),
    "period": (
        {
            "month": pd.PeriodIndex(["2024-01", "2024-07"] * (N // 2), freq="M").to_series(
                index=range(N)
            ),
            "side": SIDE,
        },
        None,
        "2024-07",
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_kind_goes_from_a_table_to_a_report(kind):
    X, schema, words = TABLES[kind]
    file = io.BytesIO()
    cc.save(cc.segment(X, 2, schema=schema, random_state=0), file)
    found = cc.load(io.BytesIO(file.getvalue()))
    assert cc.metrics.accuracy(GROUPS, found.predict(X)) == 1
    assert words in repr(found)
    assert words in found.to_html()
    assert not any(found.unseen_levels(X).values())
    assert cc.plot.profiles(found).get_yticklabels()
    assert "silhouette" in cc.plot.silhouette(X, found).get_title()
    plt.close("all")
    assert np.isfinite(cc.outliers(X, found).scores).all()
    model = cc.KMeans(2, n_init=3, schema=schema)
    assert cc.stability(model, X, 2, random_state=0).verdicts == ["stable"] * 2
    assert cc.select_k(model, X, [1, 2], n_resamples=2, random_state=0).n_clusters_ == 2


def test_a_cycle_has_circular_means_and_no_edge():
    values, schema = hours(), cc.Schema(cyclic={"hour": 24})
    (profile,) = cc.describe({"hour": values}, GROUPS, schema=schema).profiles
    assert_allclose(profile.values[:, 0], [stats.circmean(values[g == GROUPS], 24) for g in (0, 1)])
    assert profile.importance > 0.9
    values[0] = 12
    odd, turned = (cc.outliers({"hour": (values + t) % 24}, GROUPS, schema=schema) for t in (0, 7))
    assert odd.top(1)[0] == 0
    assert_allclose(odd.scores, turned.scores, atol=1e-9)


def test_one_peak_at_midnight_is_no_structure():
    night, model = np.random.default_rng(0).normal(size=300) % 24, cc.KMeans(n_init=1)
    model.set_params(schema=cc.Schema(cyclic={"hour": 24}))
    assert not cc.select_k(model, {"hour": night}, [2], n_resamples=1, random_state=0).has_clusters


def test_an_outcome_keeps_its_missing_values():
    X, schema = (
        {"side": SIDE, "score": [99, *GROUPS[1:] * 2.5]},
        cc.Schema(missing_values={"score": [99]}),
    )
    about = cc.describe(X, GROUPS, outcomes=["score"], schema=schema)
    assert [trait.value for trait in about.outcomes] == [0, 2.5]
