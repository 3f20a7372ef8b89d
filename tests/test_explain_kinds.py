"""Sets, sparse rows, cycles and times in descriptions, outliers, segments and pictures."""

import io
import tracemalloc
from datetime import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import catclust as cc

N = 120
GROUPS = np.arange(N) % 2


def baskets():
    rng, shelves = np.random.default_rng(0), [["tea", "jam", "bun"], ["ale", "nut", "pie"]]
    return [
        [shelves[g][0], *(item for item in shelves[g][1:] if rng.random() < 0.8)] for g in GROUPS
    ]


def hours():
    return np.random.default_rng(0).normal(8 * GROUPS, 0.7) % 24


def documents(width=300):
    rng = np.random.default_rng(0)
    words = np.c_[rng.integers(6, size=(N, 12)) + 6 * GROUPS[:, None], rng.integers(width, size=N)]
    return sparse.csr_array(
        (np.ones(words.size), (np.arange(N).repeat(13), words.ravel())), (N, width)
    )


def clock():
    return [time(9 + 8 * g, 20 * (i // 2 % 2)) for i, g in enumerate(GROUPS)]


SIDE = np.array(["a", "b"])[GROUPS]
TABLES = {
    "set": ({"basket": baskets()}, None, "includes"),
    "sparse": (documents(), None, "column"),
    "flags": (documents() > 0, None, "column"),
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


def test_a_set_is_told_by_the_shares_of_its_items():
    cells = [["tea", "jam"], ["tea"], None, [], ["ale"], ["ale", "jam"]]
    about = cc.describe({"basket": cells}, [0, 0, 0, 1, 1, 1])
    assert about.traits[0].text == "basket includes tea in 100% (40% overall), on a base of 2"
    (profile,) = about.profiles
    assert profile.levels == ("ale", "jam", "tea")
    assert_allclose(profile.values, [[0, 1 / 2, 1], [2 / 3, 1 / 3, 0]])


def test_an_odd_item_is_named():
    cells = [["tea", "ale"], *baskets()[1:-1], None]
    odd = cc.outliers({"basket": cells}, GROUPS)
    assert (odd.top(1)[0], odd.reasons[0], odd.scores[-1]) == (0, "basket (ale)", 0)


@pytest.mark.parametrize("kind", ["sparse", "flags"])
def test_sparse_rows_are_described_as_their_dense_copy_is(kind):
    X, weights = TABLES[kind][0], 1 + np.arange(N) % 3
    ours, dense = (cc.describe(table, GROUPS, sample_weight=weights) for table in (X, X.toarray()))
    assert_allclose([ours.radius, ours.spread], [dense.radius, dense.spread])
    assert len(ours.profiles) <= 20
    expected = {(trait.cluster, trait.column): trait for trait in dense.traits}
    for trait in ours.traits:
        assert trait.strength == pytest.approx(expected[trait.cluster, trait.column].strength)


def test_an_odd_word_is_named_with_no_dense_copy():
    X = documents(20_000).tolil()
    X[5, 777] = 9
    X, schema = X.tocsr(), cc.Schema(titles={777: "zebra", 0: "tea"})
    tracemalloc.start()
    odd, about = cc.outliers(X, GROUPS, schema=schema), cc.describe(X, GROUPS, schema=schema)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < N * 20_000 * 8 / 2
    assert (odd.top(1)[0], odd.columns[5, 0]) == (5, 777)
    assert odd.reasons[0].startswith("zebra")
    assert any(trait.text.startswith("tea ") for trait in about.traits)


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


def test_baskets_that_all_differ_are_no_identifier():
    cells = [[*basket, f"gift {i}"] for i, basket in enumerate(baskets())]
    found = cc.segment({"basket": cells, "side": SIDE}, 2, random_state=0)
    assert found.model_.schema_["basket"].kind == "set"
    assert (
        found.unseen_levels({"basket": [["tea"], ["x", "y"]], "side": ["a"] * 2})["basket"] == 0.5
    )
