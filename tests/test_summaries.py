import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from catclust._model.summaries import Summaries
from catclust._native import summary as native
from catclust._table.space import Space
from catclust._table.table import fit_table
from tests.support import tied_frames


def summarise(X, labels, k, weights=None):
    table = fit_table(X, None, "mixed", weights)
    space = Space(table.schema, "raw")
    return Summaries.of(space, space.pack(table), labels, k)


@given(tied_frames())
def test_summaries_match_a_group_by_and_add_and_subtract(frame):
    labels = np.random.default_rng(0).integers(-1, 2, len(frame))
    whole = summarise(frame, labels, 2)
    for c in range(2):
        rows = frame[labels == c]
        for column, counts in zip(whole.space.categorical, whole.level_counts, strict=True):
            assert counts[c].tolist() == [
                (rows[column.name] == level).sum() for level in column.levels
            ]
        numbers = rows[[column.name for column in whole.space.numeric]]
        assert_array_equal(whole.observed[c], numbers.count())
        assert_allclose(whole.means[c], numbers.mean().astype(float), atol=1e-14)
        assert_allclose(whole.squares[c], (numbers.var(ddof=0) * numbers.count()).astype(float))
    is_odd = np.arange(len(frame)) % 2 == 1
    odd, even = (summarise(frame, np.where(half, labels, -1), 2) for half in (is_odd, ~is_odd))
    assert_allclose((odd + even).values, whole.values, atol=1e-11)
    native.add(whole.space.layout, whole.values, odd.values, -1)
    assert_allclose(whole.values, even.values, atol=1e-11)


def test_a_huge_value_elsewhere_does_not_disturb_a_mean():
    X = np.array([[1e15], [0.1], [0.1], [0.1]])
    summaries = summarise(X, np.array([0, 1, 1, 1]), 2, np.array([0.3, 0.7, 1.1, 5]))
    assert_allclose(summaries.means, [[1e15], [0.1]], rtol=1e-13)


@given(tied_frames())
def test_pooled_summaries_are_those_of_the_joined_rows(frame):
    labels, pools = np.arange(len(frame)) % 5, np.array([1, 0, 1, 1, 0])
    pooled = summarise(frame, labels, 5).pooled(pools, 2)
    assert_allclose(pooled.values, summarise(frame, pools[labels], 2).values, atol=1e-11)
