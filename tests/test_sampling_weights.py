"""Sampling weights count by their ratios, and frequency weights as copies."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc

X, Y = cc.datasets.make_clusters(300, 3, n_numeric=1, random_state=0, frame="pandas")
WEIGHTS = np.random.default_rng(0).lognormal(0, 0.5, 300) * (1 + (Y == 2)) * (np.arange(300) > 4)
SCALED = WEIGHTS / WEIGHTS.sum(), WEIGHTS * 1e6
COPIES = np.arange(300) % 3
METHODS = [None, cc.KPrototypes(n_init=3), cc.LatentClass(n_init=2)]


@pytest.mark.parametrize("method", METHODS)
def test_only_ratios_matter_to_segment_and_the_chosen_row_is_its_model(method):
    a, b = (
        cc.segment(X, range(2, 5), method=method, sample_weight=w, random_state=0) for w in SCALED
    )
    assert a.n_clusters_ == 3
    assert_array_equal(a.labels_, b.labels_)
    assert str(a) == str(b)
    pd.testing.assert_frame_equal(a.profile(), b.profile())
    pd.testing.assert_frame_equal(a.selection_.to_frame(), b.selection_.to_frame())
    assert_allclose(a.description_.shares, np.bincount(a.labels_, SCALED[0]))
    assert (np.diff(a.description_.shares) < 0).all()
    assert a.description_.effective_size == pytest.approx(1 / np.sum(SCALED[0] ** 2))
    assert_chosen_row_is_delivered(a)


def assert_chosen_row_is_delivered(found):
    row = found.selection_.to_frame().set_index("k").loc[found.n_clusters_]
    assert found.selection_.n_clusters_ == found.n_clusters_
    assert row["smallest"] == pytest.approx(found.description_.shares.min())
    assert row["stability"] == found.stability_.jaccard.min()
    if hasattr(found.model_, "inertia_"):
        assert row["cost"] == pytest.approx(found.model_.inertia_)


@pytest.mark.parametrize("method", METHODS)
def test_the_chosen_row_is_delivered_beside_gross_outliers(method):
    table = X.copy()
    table.loc[0, "numeric_0"] = 1e6 + 0.5
    found = cc.segment(table, range(2, 5), method=method, random_state=0)
    assert_chosen_row_is_delivered(found)


@pytest.mark.parametrize("estimator", METHODS[1:])
def test_only_ratios_matter_to_select_k_and_stability(estimator):
    a, b = (
        cc.select_k(estimator, X, range(2, 6), sample_weight=w, n_resamples=2, random_state=0)
        for w in SCALED
    )
    assert a.n_clusters_ == b.n_clusters_ == 3
    pd.testing.assert_frame_equal(a.to_frame(), b.to_frame())
    assert a.smallest[1] == pytest.approx(np.bincount(Y, SCALED[0]).min(), abs=0.02)
    a, b = (cc.stability(estimator, X, 2, sample_weight=w, random_state=0) for w in SCALED)
    assert_allclose(a.jaccard, b.jaccard)


def test_frequency_weights_are_copies():
    copied, model = X.loc[X.index.repeat(COPIES)], cc.KPrototypes(3, n_init=2)
    found = cc.segment(X, 3, frequency_weight=COPIES, random_state=0)
    expected = cc.segment(copied, 3, random_state=0)
    assert_array_equal(found.labels_.repeat(COPIES), expected.labels_)
    assert_array_equal(found.labels_, found.predict(X))
    assert_array_equal(found.description_.counts, expected.description_.counts)
    for judge, setting in (cc.stability, 2), (cc.select_k, [3]):
        ours = judge(model, X, setting, frequency_weight=COPIES, random_state=0)
        theirs = judge(model, copied, setting, random_state=0)
        pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"frequency_weight": WEIGHTS}, "counts copies, but row 5"),
        ({"frequency_weight": -COPIES}, "frequency_weight must be finite"),
        ({"frequency_weight": COPIES, "sample_weight": COPIES == 0}, "No row has both"),
    ],
)
def test_bad_weights_name_the_cause(weights, message):
    with pytest.raises(ValueError, match=message):
        cc.segment(X, **weights)


def test_leaving_out_the_weights_of_a_fit_gets_a_message():
    cc.save(cc.KPrototypes(3, random_state=0).fit(X, sample_weight=WEIGHTS), file := io.BytesIO())
    model = cc.load(io.BytesIO(file.getvalue()))
    for call in (lambda: cc.describe(X, model), lambda: cc.stability(model, X, 1)):
        with pytest.warns(cc.DataWarning, match="fitted with weights"):
            call()
    assert cc.describe(X, model, sample_weight=1).sizes.sum() == 300
    assert cc.describe(X, model.fit(X)).sizes.sum() == 300


def test_pictures_are_weighted():
    labels = np.arange(300) % 2 * (Y > 0)
    mean = cc.metrics.silhouette_score(X, labels, sample_weight=WEIGHTS * 295 / WEIGHTS.sum())
    for weights in SCALED:
        ax = cc.plot.silhouette(X, labels, sample_weight=weights, ax=Figure().subplots())
        assert ax.lines[0].get_xdata()[0] == pytest.approx(mean)
        ax = cc.plot.profiles(cc.describe(X, Y, sample_weight=weights), ax=Figure().subplots())
        assert ax.get_xticklabels()[2].get_text() == f"2\n({SCALED[0][Y == 2].sum():.0%})"


def test_a_column_that_holds_the_weights_shapes_no_segment():
    found = cc.segment(X.assign(w=WEIGHTS), 3, sample_weight=SCALED[0], random_state=0)
    assert found.model_.schema_["w"].kind == "ignored"
    assert "Left out, because they are the rows' weights: w." in found.notes_
