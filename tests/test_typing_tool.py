"""Segmentation.typing_tool."""

import io

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.naive_bayes import CategoricalNB

import catclust as cc
from catclust._analysis.typing_tool import build_tool


def survey(n, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)

    def answers(truth):
        return np.array(list("abc"))[
            np.where(rng.random(n) < truth, group, rng.integers(3, size=n))
        ]

    X = pd.DataFrame({f"noise{j}": answers(0) for j in range(3)})
    X = X.assign(**{f"q{j}": answers(0.75) for j in range(4)})
    return X.assign(spend=np.exp(group + rng.normal(0, 0.5, n)))


@pytest.fixture(scope="module")
def found():
    return cc.segment(survey(600, 0), 3, random_state=0)


def test_accuracy_is_that_of_fresh_rows(found):
    tool, new = found.typing_tool(survey(600, 0), max_columns=3), survey(3000, 1)
    assert len(tool.columns_) == 3
    assert not any("noise" in name for name in tool.columns_)
    reached = np.mean(tool.predict(new[tool.columns_]) == found.predict(new))
    assert tool.accuracy_[-1] == pytest.approx(reached, abs=0.035)
    assert list(tool.to_frame()["column"]) == tool.columns_
    assert f"{tool.accuracy_[0]:.1%}" in repr(tool)


def test_choosing_among_noise_gains_nothing():
    rng = np.random.default_rng(0)
    table = cc.encode(rng.choice(list("abc"), (100, 100)))
    tool = build_tool(table, np.arange(100, dtype=np.int32) % 2, 2, 8, None)
    assert tool.accuracy_.mean() < 0.6
    assert np.mean(tool.predict(table) == np.arange(100) % 2) > 0.7


def test_many_levels_are_not_learnt_by_heart():
    rng, labels = np.random.default_rng(0), np.arange(400, dtype=np.int32) % 2
    X = {"town": rng.integers(150, size=400), "q": labels ^ (rng.random(400) < 0.3)}
    assert build_tool(cc.encode(X, cc.Schema(nominal="all")), labels, 2, 1, None).columns_ == ["q"]


def test_it_is_naive_bayes():
    X = survey(600, 0).drop(columns="spend")
    found = cc.segment(X, 3, random_state=0)
    tool = found.typing_tool(X, 3)
    codes = X[tool.columns_].map(ord) - ord("a")
    peer = CategoricalNB(alpha=1 / 3).fit(codes, found.labels_)
    np.testing.assert_allclose(tool.model_.predict_proba(X), peer.predict_proba(codes), atol=0.01)


def test_gaps_new_levels_dask_and_files(found):
    X = survey(300, 2)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    tool = found.typing_tool(X, 2)
    cc.save(tool, file := io.BytesIO())
    loaded, labels = cc.load(io.BytesIO(file.getvalue())), tool.predict(X)
    assert repr(loaded) == repr(tool)
    assert np.array_equal(loaded.predict(X[tool.columns_[::-1]]), labels)
    assert np.array_equal(tool.predict(dd.from_pandas(X, 2)).compute(), labels)
    assert np.array_equal(labels == -1, X[tool.columns_].isna().all(axis=1))
    assert tool.predict([{"spend": 8.0} | {f"q{j}": "new" for j in range(4)}]) >= 0


def test_only_the_ratios_of_weights_matter(found):
    X, weights = survey(300, 2), np.arange(300) % 3
    tool = found.typing_tool(X, 2, sample_weight=weights)
    other = found.typing_tool(X[weights > 0], 2, sample_weight=weights[weights > 0] / 1024)
    assert repr(tool) == repr(other) != repr(found.typing_tool(X[weights > 0], 2))


@pytest.mark.parametrize("method", [None, cc.KModes(), cc.KMedoids()])
@pytest.mark.parametrize("most", [2, 9])
def test_an_array_may_be_whole_or_narrowed(method, most):
    X = np.random.default_rng(0).normal(size=(120, 3)) + np.outer(np.arange(120) % 2, [3, 0, 9])
    found = cc.segment(X, 2, method=method, random_state=0)
    tool = found.typing_tool(X, most)
    assert np.array_equal(tool.predict(X), tool.predict(X[:, tool.columns_]))
    assert np.mean(tool.predict(X) == found.labels_) > 0.8
    assert tool.predict(X[:0]).shape == (0,)


def test_refusals(found):
    X = survey(600, 0)
    with pytest.raises(ValueError, match="max_columns"):
        found.typing_tool(X, 0)
    with pytest.raises(ValueError, match=r"no row of segments \[2\]"):
        found.typing_tool(X[found.labels_ < 2])
    wide = scipy.sparse.csr_array(np.arange(300) % 2 == np.arange(20)[:, None] % 2)
    with pytest.raises(ValueError, match="sparse matrix"):
        cc.segment(wide, 2, random_state=0).typing_tool(wide)
