import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._distance.definitions import METRICS
from catclust._native.distance import pair_index
from tests import oracles
from tests.support import reference, reference_rows, tied_frame, tied_frames

PRESENCE = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0]]


def assert_close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    ("X", "schema", "expected"),
    [
        (np.array([[0, 2], [1, 2], [4, 6]]), {}, [1 / 8, 1, 7 / 8]),
        (np.array([["a", "x"], ["a", "y"], ["b", "z"]]), {}, [1 / 2, 1, 1]),
        ([[-4], [-1], [0]], {}, [3 / 4, 1, 1 / 4]),
        ([[7, 0, "a"], [7, 1, "a"], [7, 4, "b"]], {}, [1 / 12, 2 / 3, 7 / 12]),
        ([[1], [2], [9]], {"nominal": "all"}, [1, 1, 1]),
        (np.array([[-1], [-2], [-9]], np.int8), {"nominal": "all"}, [1, 1, 1]),
        ([[10, "a"], [20, "a"], [50, "b"]], {"weights": [3, 1]}, [3 / 16, 1, 13 / 16]),
        ([["low"], ["mid"], ["high"]], {"ordinal": {0: ["low", "mid", "high"]}}, [0.5, 1, 0.5]),
        (PRESENCE, {"asymmetric": "all"}, [1, 1 / 2, 1, 1 / 2, 1, 1]),
        ([[0, 0], [0, 0], [1, 1]], {"asymmetric": "all"}, [0, 1, 1]),
    ],
)
def test_small_cases(isa, X, schema, expected):
    assert_close(cc.pdist(X, schema=cc.Schema(**schema)), expected)


@given(tied_frames())
def test_gower_follows_its_definition(isa, frame):
    frame["flag"] = (frame["c0"] == "v0").astype(float).where(frame.iloc[:, -1].notna())
    weights = {"c0": 2.5, frame.columns[-2]: 0.25}
    for declared in ({}, {"weights": weights, "asymmetric": ["flag"]}):
        ours = cc.pairwise_distances(frame, schema=cc.Schema(**declared))
        assert_close(ours, oracles.gower(frame, **declared))
        assert_array_equal(ours, ours.T)


@pytest.mark.parametrize(("n_columns", "n_levels"), [(127, 3), (128, 3), (600, 2), (3, 900)])
def test_many_columns_and_many_levels(isa, n_columns, n_levels):
    frame = tied_frame(0, 200 if n_levels < 9 else 700, n_columns, 1, 0.05, n_levels)
    assert_close(cc.pairwise_distances(frame), oracles.gower(frame))


@pytest.mark.parametrize(
    ("ours", "theirs", "top"),
    [
        ("matching", "hamming", 40),
        ("jaccard", "jaccard", 2),
        ("dice", "dice", 2),
        ("euclidean", "euclidean", 9),
        ("sqeuclidean", "sqeuclidean", 9),
        ("manhattan", "cityblock", 9),
    ],
)
@pytest.mark.parametrize("n_columns", [30, 300])
def test_agrees_with_scipy(isa, ours, theirs, top, n_columns):
    X = np.random.default_rng(0).integers(top, size=(300, n_columns))
    for table in (X, X.astype(bool) if top == 2 else X.astype(np.float32)):
        assert_close(cc.pdist(table, ours), distance.pdist(X, theirs))
        assert_close(cc.cdist(table[:9], table[9:], ours), distance.cdist(X[:9], X[9:], theirs))


@given(tied_frames(numeric=False))
def test_items_are_the_observed_levels(isa, frame):
    items = pd.get_dummies(frame).to_numpy()
    for metric in ("jaccard", "dice"):
        assert_close(cc.pdist(frame, metric), distance.pdist(items, metric))


@given(tied_frames())
def test_euclidean_on_mixed_tables_uses_indicators_and_scales_up_for_gaps(isa, frame):
    blocks = [block for _, block in oracles.indicators(frame)]
    terms = np.array([((block[:, None] - block) ** 2).sum(axis=2) for block in blocks])
    expected = np.nanmean(terms, axis=0) * len(blocks)
    assert_close(cc.pairwise_distances(frame, metric="sqeuclidean"), expected)


@pytest.mark.parametrize("case", ["plain", "weighted", "asymm", "asymm_weighted"])
def test_agrees_with_daisy(isa, heart, case):
    results = reference("daisy_heart")
    schema = cc.Schema(
        asymmetric=[5, 8] if "asymm" in case else [],
        weights=[1, 0.5, 2, 1, 1, 0.25, 1, 3, 1, 1, 2, 0, 1.5] if "weighted" in case else {},
    )
    assert_close(
        cc.pdist(reference_rows(heart[0], results), schema=schema), results["cases"][case]["d"]
    )


@pytest.mark.parametrize(
    ("case", "X", "schema"),
    [
        ("ordinal_unused_levels", {"o": [2, 3, 6]}, {"ordinal": {"o": range(1, 10)}}),
        ("ordinal_tied_counts", {"o": [1, 1, 1, 2, 3]}, {"ordinal": "all"}),
        ("ordratio", {"v": [1, 10, 1000]}, {"ordinal": ["v"]}),
        ("constant_numeric", {"a": [0, 1, 2], "k": [5] * 3}, {}),
        ("constant_nominal", {"a": [0, 1, 2], "k": ["u"] * 3}, {}),
        ("all_missing_column", {"a": [0, 1, 2], "k": np.full(3, np.nan)}, {}),
        ("all_missing_column", {"a": [0, 1, 2], "k": [None] * 3}, {}),
        ("all_constant_with_missing", {"a": [1, 1, None], "b": [2] * 3}, {"numeric": ["a"]}),
        ("logical_column", {"a": [0, 1, 2], "l": [False, False, True]}, {"asymmetric": ["l"]}),
    ],
)
def test_agrees_with_daisy_at_the_edges(case, X, schema):
    assert_close(
        cc.pdist(X, schema=cc.Schema(**schema)), reference("daisy_edges")["cases"][case]["d"]
    )


@pytest.mark.parametrize("case", reference("nomclust_mushroom")["cases"])
def test_agrees_with_nomclust(isa, mushroom, case):
    results = reference("nomclust_mushroom")
    metric, _, weighted = case.partition("_")
    schema = cc.Schema(weights=([1, 0.5, 0.25, 0.75] * 6)[:22] if weighted else {})
    X = reference_rows(mushroom[0], results)
    assert_close(
        cc.pdist(X, metric.replace("sm", "matching"), schema=schema), results["cases"][case]["d"]
    )


@given(tied_frames(numeric=False))
def test_a_frequency_measure_with_gaps_follows_its_definition(isa, frame):
    scores = []
    for _, column in frame.items():
        rarity = np.log(column.count() / column.map(column.value_counts()).to_numpy(float))
        codes = column.factorize()[0]
        mismatch = 1 / (1 + np.outer(rarity, rarity))
        scores.append(np.where((codes[:, None] == codes) & (codes >= 0), 1, mismatch))
    assert_close(cc.pairwise_distances(frame, metric="of"), 1 / np.nanmean(scores, axis=0) - 1)


def test_lin_puts_rows_with_no_similarity_just_beyond_the_others():
    distances = cc.pdist([["a", "x"], ["b", "y"], ["a", "y"]], "lin")
    assert distances[0] == distances[1:].max() + 1


@pytest.mark.parametrize("metric", METRICS)
def test_every_form_of_output_agrees(metric):
    frame = tied_frame(1, 700, missing=0.1)
    condensed = cc.pdist(frame, metric)
    square = cc.pairwise_distances(frame, metric=metric)
    assert_array_equal(square, distance.squareform(condensed))
    assert_close(cc.cdist(frame[:200], frame[200:].iloc[:, ::-1], metric), square[:200, 200:])
    out = np.empty(len(condensed), np.float32)
    assert cc.pdist(frame, metric, out=out) is out
    assert_array_equal(out, condensed.astype(np.float32))
    assert_array_equal(cc.pdist(frame.iloc[:, ::-1], metric), condensed)
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            assert_array_equal(cc.pdist(frame, metric), condensed)


@pytest.mark.parametrize("metric", METRICS)
def test_a_fitted_schema_makes_a_row_independent_of_its_batch(metric):
    known = tied_frame(2, 60)
    queries = tied_frame(3, 20, n_levels=5).assign(x0=np.arange(20.0))
    schema = cc.encode(known).schema
    together = cc.cdist(queries, known, metric, schema=schema)
    assert np.isfinite(together).all()
    assert_array_equal(cc.cdist(queries[3:4], known, metric, schema=schema), together[3:4])


@pytest.mark.filterwarnings("ignore:Rows .* have no observed column")
@pytest.mark.parametrize("metric", METRICS)
def test_under_a_fitted_schema_no_distance_depends_on_the_batch(metric):
    X = tied_frame(0, 200, 2, 0, n_levels=2).assign(z=np.random.default_rng(0).random(200) ** 2)
    X.loc[0, ["c0", "z"]] = X.loc[1, "c1"] = X.loc[2:30, "z"] = None
    schema = cc.NearestNeighbors(metric=metric).fit(X).schema_
    whole = cc.pairwise_distances(X, metric=metric, schema=schema)
    assert_close(cc.pairwise_distances(cc.encode(X[:40], schema), metric=metric), whole[:40, :40])
    assert_close(cc.cdist(X[:1], X[1:9], metric, schema=schema), whole[:1, 1:9])
    assert whole[0, 1] == pytest.approx(cc.pdist(X, metric)[0], rel=0.02)


def test_a_schema_of_ranges_gives_no_bins_for_another_batch():
    X = np.random.default_rng(0).random((50, 2))
    schema = cc.encode(X).schema
    assert_close(cc.pdist(X, "matching", schema=schema), cc.pdist(X, "matching"))
    with pytest.raises(ValueError, match="needs levels or bins for column 0"):
        cc.pdist(X[:30], "matching", schema=schema)


def test_frozen_ranges():
    known = [[0, 0], [10, 10]]
    assert_close(
        cc.cdist([[8, 3], [100, 3]], known, schema=cc.encode(known).schema)[0], [0.55, 0.45]
    )
    assert_close(cc.cdist([[20]], [[0], [10]]), [[1, 0.5]])


@pytest.mark.parametrize(("metric", "expected"), [("gower", 0.5), ("matching", 0.5), ("dice", 0.5)])
def test_rows_with_no_column_in_common_are_as_far_as_random_rows(metric, expected):
    with pytest.warns(cc.DataWarning, match="Rows 0 and 1 have no observed column") as caught:
        distances = cc.pdist([[5, None], [None, 6], [7, 8]], metric)
    assert len(caught) == 1
    assert_close(distances, [expected, 1, 1])


@pytest.mark.parametrize("metric", ["gower", "jaccard"])
def test_a_nearly_empty_table(metric):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(300, 6)).astype(float)
    X[rng.random(X.shape) < 0.8] = np.nan
    X[:260, 0] = np.arange(260)  # a wide column, in which a code's first byte can be 0
    X[260:, 5] = 1
    weights = np.array([1, 0, 1, 1, 1, 1])
    schema = cc.Schema(nominal=[0, 1, 2, 3], weights=dict(enumerate(weights.tolist())))
    counted = ~np.isnan(X) * weights
    unrelated = counted @ counted.T == 0
    first = "Rows {} and {} ".format(*np.argwhere(unrelated)[0])
    with pytest.warns(cc.DataWarning, match=first):
        found = cc.pairwise_distances(X, metric=metric, schema=schema)
    assert_array_equal(found == found[unrelated][0], unrelated)


def test_precomputed_distances_change_form():
    condensed = cc.pdist(tied_frame(0))
    square = distance.squareform(condensed)
    assert_array_equal(cc.pairwise_distances(condensed, metric="precomputed"), square)
    assert_array_equal(cc.pdist(square, "precomputed"), condensed)


def test_one_row_has_no_pairs():
    assert cc.pdist([["a"]]).shape == (0,)


def test_pair_indices_are_64_bit():
    assert pair_index(70_000, 69_998, 69_999) == 2_449_964_999


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cc.pdist([[1]], "canberra"), ValueError, "metric must be one of"),
        (lambda: cc.pdist([[1]], dtype=int), ValueError, "float64 or float32"),
        (lambda: cc.pdist([[1], [2]], out=np.empty(2)), ValueError, r"shape \(1,\)"),
        (lambda: cc.pdist([[1], [2], [3]], out=np.empty(6)[::2]), ValueError, "contiguous"),
        (lambda: cc.pdist(np.zeros((3_000_000, 1))), MemoryError, "36,000.0 GB.*KModes"),
        (lambda: cc.cdist({"p": [1]}, {"p": [1], "q": [2]}), ValueError, "lacks.*'q'"),
        (lambda: cc.cdist([[1]], [[1, 2]]), ValueError, "1 columns, but B has 2"),
        (lambda: cc.pdist([1, 2, -1], "precomputed"), ValueError, "rows 1 and 2 is -1"),
        (lambda: cc.pdist([[0, np.nan], [1, 0]], "precomputed"), ValueError, "rows 0 and 1 is nan"),
        (lambda: cc.pdist([[0, 1], [2, 0]], "precomputed"), ValueError, "symmetric"),
        (lambda: cc.pdist([[1, 0], [0, 1]], "precomputed"), ValueError, "to itself"),
        (lambda: cc.pdist([1, 2], "precomputed"), ValueError, "condensed vector"),
    ],
)
def test_bad_calls_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_precomputed_distances_too_large_to_copy_are_refused_first():
    huge = np.broadcast_to(np.float32(0), (10**6, 10**6))
    with pytest.raises(MemoryError, match=r"precomputed distances would take 8,000\.0 GB"):
        cc.pdist(huge, "precomputed")
