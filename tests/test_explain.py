import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import catclust as cc
from bench import workloads
from tests import oracles
from tests.support import CONTAINERS, tied_frame, tied_frames


@given(tied_frames())
def test_traits_are_the_means_shares_and_correlations_of_the_rows(frame):
    labels = np.random.default_rng(0).integers(-1, 3, len(frame))
    found, clustered = cc.describe(frame, labels), frame[labels >= 0]
    assert_array_equal(found.sizes, np.bincount(labels + 1)[1:])
    assert found.n_unclustered == (labels < 0).sum()
    assert found.traits
    for trait in found.traits:
        cells = clustered[trait.column].dropna()
        values = cells if trait.level is None else (cells == trait.level).astype(float)
        inside = labels[cells.index] == trait.cluster
        expected = values[inside].mean(), values.mean(), np.corrcoef(values, inside)[0, 1]
        assert_allclose([trait.value, trait.overall, trait.strength], expected, atol=1e-12)


def test_radius_spread_and_importance_follow_their_definitions():
    frame = tied_frame(0)
    labels = ((frame["x0"] > 0) | (frame["c0"] == "v0")).to_numpy(int)
    found, blocks = cc.describe(frame, labels), [block for _, block in oracles.indicators(frame)]
    within = np.array([[block[labels == c].var(axis=0).sum() for block in blocks] for c in (0, 1)])
    total = np.array([block.var(axis=0).sum() for block in blocks])
    assert_allclose(found.radius, np.sqrt(within.sum(axis=1)))
    assert_allclose(found.spread, (within / total).mean(axis=1))
    adjusted = 1 - (found.sizes @ within / 298) / (300 * total / 299)
    assert_allclose([found.importance[name] for name in frame], adjusted.clip(0), atol=1e-12)
    assert list(found.importance)[:2] == ["x0", "c0"]


def test_a_weight_equals_copies_and_the_container_does_not_matter():
    frame, weights = tied_frame(1, missing=0.1), np.arange(300) % 3
    labels = np.where(frame["c0"] == "v0", "left", "right")
    expected = cc.describe(frame.loc[frame.index.repeat(weights)], labels.repeat(weights))
    for container in ("pandas", "polars", "dicts"):
        found = cc.describe(CONTAINERS[container](frame), labels, frequency_weight=weights)
        assert_allclose(found.radius, expected.radius)
        assert found.importance == pytest.approx(expected.importance)


def test_zero_heavy_numbers_flags_and_dates_read_sensibly():
    columns = {
        "gain": [0] * 18 + [5000, 7000],
        "flag": [0] * 9 + [1] * 11,
        "day": pd.to_datetime(["2020-01-01"] * 10 + ["2020-03-01"] * 10).to_numpy(),
        "close": [1000.01] * 10 + [1000.03] * 10,
        "same": [0.1] * 20,
    }
    texts = {
        t.column: t.text for t in cc.describe(columns, [0] * 10 + [1] * 10).traits if t.cluster
    }
    assert texts == {
        "gain": "gain is not 0 in 20% (10% overall) and then averages 6,000 (6,000 overall)",
        "flag": "flag is 1 in 100% (55% overall)",
        "day": "day averages 2020-03-01 (2020-01-31 overall)",
        "close": "close averages 1,000.03 (1,000.02 overall)",
    }


def test_outcomes_are_described_apart(heart):
    X, y = heart
    model = cc.KPrototypes(2, random_state=0).fit(X)
    plain, whole = cc.describe(X, model), X.assign(sick=y)
    for table, outcomes in [(whole, ["sick"]), (X, {"sick": y}), (X, whole["sick"])]:
        found = cc.describe(table, model.labels_, outcomes=outcomes)
        assert found.sentences == plain.sentences
        assert_allclose(
            [t.value for t in found.outcomes], whole["sick"].groupby(model.labels_).mean()
        )
        assert "outcome: sick is 1 in" in str(found)
    assert found.to_frame().query("is_outcome")["column"].tolist() == ["sick", "sick"]


def test_every_cluster_is_told_the_same_outcome():
    X, labels = np.arange(12)[:, None], np.repeat([0, 1, 2], 4)
    found = cc.describe(X, labels, outcomes=list("nnnn" + "nnny" + "nnyy"))
    assert [trait.text for trait in found.outcomes] == [
        f"outcome is y in {share}% (25% overall)" for share in (0, 25, 50)
    ]
    assert found.sentences[0] == "column 0 averages 1.5 (5.5 overall)."


def test_an_id_column_is_not_important():
    frame = tied_frame(0).assign(user=[f"u{i}" for i in range(300)])
    found = cc.describe(frame, frame["c0"])
    assert found.importance["user"] < 1e-9
    assert not any("user" in sentence for sentence in found.sentences.values())


def test_users_text_stays_text():
    found = cc.describe({"<b>": ["<script>\x1b[31m"] * 9 + ["$x_$"] * 9}, ["<i>"] * 9 + ["j"] * 9)
    assert not any(tag in found._repr_html_() for tag in ("<script>", "<b>", "<i>"))
    assert "&lt;script&gt;" in found._repr_html_()
    assert "\x1b" not in str(found)


def test_planted_outliers_come_first_with_their_columns():
    X, y = cc.datasets.make_clusters(
        1000, n_numeric=2, noise=0.02, missing=0.02, random_state=0, frame="pandas"
    )
    X.loc[5, "numeric_1"] = 40
    X.loc[6, ["nominal_0", "nominal_4", "nominal_7"]] = "odd"
    alone = np.where(np.isin(X.index, [5, 6]), X.index, y)  # each hides in a cluster of its own
    for labels in (y, cc.KMeans(3, random_state=0).fit(X), None, alone):
        found = cc.outliers(X, labels)
        assert set(found.top(2)) == {5, 6}
        assert found.columns[5, 0] == "numeric_1"
        assert set(found.columns[6]) == {"nominal_0", "nominal_4", "nominal_7"}
        assert abs(found.scores.mean()) < 0.1
    assert found.to_frame().shape == (1000, 4)


def test_outlier_scores_follow_their_definition():
    levels = np.array(list("aaaabbac"))
    chances = [
        ((np.delete(levels, i) == a).sum() + ((levels == a).sum() - 0.5) / 8) / 8
        for i, a in enumerate(levels)
    ]
    surprise = -np.log(chances)
    usual = [(np.delete(surprise, i).sum() + surprise.mean()) / 8 for i in range(8)]
    assert_allclose(cc.outliers(levels[:, None]).scores, surprise - usual)


@pytest.mark.filterwarnings("ignore:Column 'capital-gain' holds 99999")
def test_no_sentence_on_adult_compares_a_figure_with_itself():
    X = workloads.adult()
    for trait in cc.describe(X, cc.KMeans(6, n_init=1, random_state=0).fit(X)).traits:
        assert "averages 0 " not in trait.text
        assert "in 0% (0% " not in trait.text


@pytest.mark.parametrize("function", [cc.describe, cc.outliers])
@pytest.mark.parametrize(
    ("labels", "message"), [([0], "2 rows, but labels has 1"), ([-1, -1], "every label")]
)
def test_bad_labels_name_the_cause(function, labels, message):
    with pytest.raises(ValueError, match=message):
        function([["a"], ["b"]], labels)
