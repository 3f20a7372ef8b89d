"""The full profile, against pandas and SciPy, and descriptions that once misled."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import catclust as cc

N = 600
LABELS = np.arange(N) % 3
SCALE = ["never", "seldom", "often", "always"]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "city": [f"c{i}" for i in rng.integers(45, size=N)],
            "plan": np.where(rng.random(N) < 0.3 + 0.1 * LABELS, "pro", "basic"),
            "spend": rng.gamma(2, 10 + 2 * LABELS).round(),
            "trust": rng.integers(1, 6, N),
            "visits": pd.Categorical.from_codes(rng.integers(4, size=N), SCALE, ordered=True),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1)


def kish(weights):
    return weights.sum() ** 2 / (weights**2).sum()


def test_every_figure_is_that_of_the_rows(people):
    found = cc.describe(people, LABELS).profile()
    assert found.query("column == 'city'")["level"].nunique() == 45
    assert set(found.query("statistic == 'top two'")["level"]) == {"4 or 5", "often or always"}
    assert found.groupby("cluster").size().nunique() == 1
    quantiles = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
    for row in found.rename(columns={"index": "ratio"}).itertuples():
        cells = people[row.column].dropna()
        inside = LABELS[cells.index] == row.cluster
        if row.statistic in quantiles:
            share, p = quantiles[row.statistic], np.nan
            figures = [
                np.quantile(x, share, method="averaged_inverted_cdf")
                for x in (cells[inside], cells)
            ]
        elif row.statistic == "mean":
            figures = cells[inside].mean(), cells.mean()
            p = stats.ttest_ind(cells[inside], cells[~inside], equal_var=False).pvalue
        else:
            levels = row.level.split(" or ")
            has = cells.isin(map(float, levels) if row.column == "trust" else levels).to_numpy()
            figures = has[inside].mean(), has.mean()
            table = [[(has & side).sum(), (~has & side).sum()] for side in (inside, ~inside)]
            test = stats.chi2_contingency(table, correction=False)
            p = test.pvalue
            if test.expected_freq.min() < 5:
                tails = [stats.fisher_exact(table, side).pvalue for side in ("less", "greater")]
                p = min(1, 2 * min(tails))
        assert_allclose(
            [row.value, row.overall, row.ratio, row.base, row.missing, row.p_value],
            [*figures, 100 * figures[0] / figures[1], inside.sum(), 1 - inside.sum() / 200, p],
            atol=1e-9,
        )
    tested = found.dropna(subset="p_value")
    assert_allclose(tested["p_adjusted"], stats.false_discovery_control(tested["p_value"]))


def test_weighted_tests_use_the_effective_sample_size(people):
    weights = np.random.default_rng(1).lognormal(size=N)
    found = cc.describe(people, LABELS, sample_weight=weights).profile().query("cluster == 0")
    sides = [people["spend"].notna() & side for side in (LABELS == 0, LABELS > 0)]
    summary = []
    for side in sides:
        x, w, n = people["spend"][side], weights[side], kish(weights[side])
        variance = np.cov(x, aweights=w, ddof=0) * n / (n - 1)
        summary += [np.average(x, weights=w), variance**0.5, n]
    row = found.query("column == 'spend' and statistic == 'mean'").iloc[0]
    p = stats.ttest_ind_from_stats(*summary, equal_var=False).pvalue
    assert_allclose([row.value, row.effective_base, row.p_value], [summary[0], summary[2], p])
    table = []
    for side in (people["plan"].notna() & side for side in (LABELS == 0, LABELS > 0)):
        share = np.average(people["plan"][side] == "pro", weights=weights[side])
        table.append(kish(weights[side]) * np.array([share, 1 - share]))
    p = stats.chi2_contingency(table, correction=False).pvalue
    assert found.query("level == 'pro'")["p_value"].item() == pytest.approx(p)


def test_frequency_weights_are_copies(people):
    copies = np.arange(N) % 4
    found = cc.describe(people, LABELS, frequency_weight=copies)
    expected = cc.describe(people.loc[people.index.repeat(copies)], LABELS.repeat(copies))
    keys = ["column", "statistic", "level", "cluster"]
    frames = [each.profile().sort_values(keys, ignore_index=True) for each in (found, expected)]
    pd.testing.assert_frame_equal(*frames)
    assert_array_equal(found.counts, expected.counts)


def test_other_kinds_of_column_are_profiled():
    columns = {
        "basket": [("tea", "jam"), ("tea",), ("egg",), None],
        "hour": [23, 1, 11, 13],
        "day": pd.to_datetime(["2020-01-01", "2020-01-03", "2020-03-01", "2020-03-03"]),
        "only": [1.5, 2.5, None, None],
    }
    about = cc.describe(columns, [0, 0, 1, 1], schema=cc.Schema(cyclic={"hour": 24}))
    found = about.profile().set_index(["column", "statistic", "cluster"]).sort_index()
    assert found.query("level == 'tea'")["value"].tolist() == [1, 0]
    assert found.loc[("hour", "mean"), "text"].tolist() == ["0", "12"]
    assert found.loc[("day", "median"), "text"].tolist() == ["2020-01-02", "2020-03-02"]
    assert found.loc[("only", "mean"), "missing"].tolist() == [0, 1]
    assert len(about.profile("polars")) == len(about.profile("pyarrow")) == len(found)
    words = sparse.csr_array(([2.0, 4.0], ([0, 1], [7, 7])), shape=(4, 300))
    means = cc.describe(words, [0, 0, 1, 1]).profile().query("statistic == 'mean'")
    assert means.query("column == '7'")["value"].tolist() == [3, 0]


def test_background_shapes_no_segment_and_the_profile_is_saved():
    X, y = cc.datasets.make_clusters(300, 3, random_state=0, frame="pandas")
    whole = X.assign(region=y + 1, age=20.0 + np.arange(300) % 50)
    schema = cc.Schema(nominal=["region"], ignore=["age"])
    found = cc.segment(whole, 3, background=["region", "age"], schema=schema, random_state=0)
    assert_array_equal(found.labels_, cc.segment(X, 3, random_state=0).labels_)
    assert_array_equal(found.predict(X), found.labels_)
    behind = found.profile().query("role == 'background'")
    assert set(behind["column"]) == {"region", "age"}
    assert set(behind.query("column == 'region'")["level"]) == {"1", "2", "3"}
    assert "background: region is" in str(found)
    assert "region" not in found.description_.importance
    for table, given in (whole, ["region", "age"]), (X, whole[["region", "age"]]):
        own = schema if table is whole else None
        about = cc.describe(table, found.labels_, background=given, schema=own)
        assert [p.column for p in about.background_profiles] == ["region", "age"]
        assert about.sentences == found.description_.sentences
    cc.save(found, file := io.BytesIO())
    loaded = cc.load(io.BytesIO(file.getvalue()))
    pd.testing.assert_frame_equal(loaded.profile(), found.profile())
    with pytest.raises(ValueError, match="background has 2"):
        cc.segment(X, background={"age": [1, 2]})


def test_questions_that_few_were_asked_do_not_crowd_out_a_real_difference():
    rng, labels = np.random.default_rng(0), np.arange(1000) % 2
    asked = rng.choice(["yes", "no"], (1000, 10)).astype(object)
    asked[rng.random(asked.shape) > 0.01] = None
    X = pd.DataFrame(asked).add_prefix("q")
    X["real"] = np.where(rng.random(1000) < 0.4 + 0.2 * labels, "yes", "no")
    about = cc.describe(X, labels)
    assert [about.traits_of(c)[0].column for c in (0, 1)] == ["real", "real"]
    assert next(iter(about.importance)) == "real"
    assert all(("on a base of" in t.text) == (t.column != "real") for t in about.traits)


def test_a_scale_matters_as_much_in_numbers_as_in_ordered_levels():
    item = np.clip(np.random.default_rng(0).normal(2 + LABELS, 0.7).round(), 1, 5)
    about = cc.describe({"a": item, "b": item}, LABELS, schema=cc.Schema(ordinal=["b"]))
    assert about.importance["b"] == pytest.approx(about.importance["a"])


def test_a_cluster_is_told_by_its_rare_cities():
    cities = [f"c{i}" for i in range(35)] * 40 + ["Ely", "Wells"] * 15
    sentence = cc.describe({"city": cities}, [0] * 1400 + [1] * 30).sentences[1]
    assert sentence == "city is Ely in 50% (1% overall); city is Wells in 50% (1% overall)."


def test_whole_levels_and_sizes_read_as_whole_numbers():
    X, schema = {"hepato": [1.0, 1.0, 0.0, 0.0]}, cc.Schema(nominal=["hepato"])
    printed = str(cc.describe(X, [0, 0, 1, 1], schema=schema, sample_weight=[1.234, 2, 1, 1]))
    assert "hepato is 1 in" in printed
    assert "  2 (62%)" in printed


@pytest.mark.parametrize(
    ("start", "own", "overall"),
    [
        (np.int64(2**60), "1,152,921,504,606,846,986", "1,152,921,504,606,847,006"),
        (np.datetime64("2024-01-01", "ns"), "00:00:00.00000001", "00:00:00.00000003"),
    ],
)
def test_numbers_with_an_offset_are_told_apart(start, own, overall):
    about = cc.describe({"n": start + np.array([0, 20, 40, 60])}, [0, 0, 1, 1])
    row = about.profile().iloc[0]
    assert row["text"].endswith(own)
    assert row["overall_text"].endswith(overall)
    assert about.sentences[0] == f"n averages {row['text']} ({row['overall_text']} overall)."
