"""The cosine distance between dense rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance

import catclust as cc


@pytest.mark.parametrize("dtype", [float, np.uint8, bool])
def test_it_is_scipys(dtype):
    X = np.random.default_rng(0).integers(0, 3, (300, 40)).astype(dtype)
    assert_allclose(cc.pdist(X, "cosine"), distance.pdist(X * 1.0, "cosine"), atol=1e-14)


@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 99))
def test_mixed_rows_with_gaps_and_weights(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.choice(list("xyz"), 200), "b": rng.integers(5, size=200) / 2})
    frame["b"] = frame["b"].mask(rng.random(200) < 0.2)
    z = ((frame["b"] - frame["b"].mean()) / frame["b"].std(ddof=0)).to_numpy()
    matches = frame["a"].to_numpy()[:, None] == frame["a"].to_numpy()
    own = 2 + np.nan_to_num(z[:, None] ** 2 + 0 * z)
    expected = 1 - (2 * matches + np.nan_to_num(np.outer(z, z))) / np.sqrt(own * own.T)
    found = cc.pairwise_distances(frame, metric="cosine", schema=cc.Schema(weights={"a": 2}))
    assert_allclose(found, expected, atol=1e-14)
    assert_array_equal(found, found.T)


def test_copies_and_zeros():
    X = [[0.1, 0.7], [0.1, 0.7], [0, 0], [0, 0]]
    assert_array_equal(cc.pdist(X, "cosine"), [0, 1, 1, 1, 1, 0])
