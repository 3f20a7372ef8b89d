import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import catclust as cc
from catclust._native import scan
from tests.support import CONTAINERS, tied_frame


@pytest.fixture(scope="module")
def planted():
    return cc.datasets.make_clusters(
        600, 4, n_numeric=2, missing=0.03, random_state=0, frame="pandas"
    )


@pytest.fixture(scope="module")
def found(planted):
    return cc.segment(planted[0], random_state=0)


def test_stability_follows_its_definition():
    X, model = tied_frame(0, 150), cc.KModes(3, init="cao", random_state=0)
    labels, rng, scores = model.fit(X).labels_, np.random.default_rng(5), []
    for _ in range(4):
        copies = np.bincount(rng.integers(150, size=150), minlength=150)
        rows = np.flatnonzero(copies)
        again = cc.KModes(3, init="cao").fit(X.iloc[rows], sample_weight=copies[rows]).labels_
        ours, theirs = (
            [set(rows[found == c]) for c in range(3)] for found in (labels[rows], again)
        )
        scores.append([max(len(a & b) / len(a | b) for b in theirs) for a in ours])
    result = cc.stability(model, X, 4, random_state=5)
    assert_allclose(result.jaccard, np.mean(scores, axis=0))
    assert "stable" not in result.verdicts


@pytest.mark.parametrize(
    "estimator", [cc.KMeans(n_init=4), cc.LatentClass(n_init=2), cc.KMedoids()]
)
def test_select_k_finds_the_planted_number(estimator, planted):
    chosen = cc.select_k(estimator, planted[0], range(1, 7), n_resamples=4, random_state=0)
    table = chosen.to_frame().set_index("k")
    assert (chosen.n_clusters_, chosen.has_clusters) == (4, True)
    assert ("bic" in table) == isinstance(estimator, cc.LatentClass)
    assert table["cost"].is_monotonic_decreasing
    metric = "euclidean" if isinstance(estimator, cc.KMeans) else "gower"
    assert table.loc[4, "silhouette"] == pytest.approx(
        cc.metrics.silhouette_score(*planted, metric), abs=0.01
    )
    assert table.loc[4, "smallest"] == pytest.approx(0.25, abs=0.01)
    assert not hasattr(estimator, "labels_")


def test_select_k_shows_twosteps_own_bic(planted):
    model = cc.TwoStep(random_state=0)
    chosen = cc.select_k(model, planted[0], [3, 4, 5], n_resamples=1, random_state=0)
    assert_allclose(chosen.bic, model.fit(planted[0]).selection_["bic"][2:5])


def test_select_k_takes_precomputed_distances(planted):
    estimator = cc.KMedoids(metric="precomputed")
    assert (
        cc.select_k(estimator, cc.pdist(planted[0][:200]), [3, 4, 5], random_state=0).n_clusters_
        == 4
    )


def test_select_k_hashes_the_text_once(planted, monkeypatch):
    texts, factorize = [], scan.factorize

    def counting(sources, *rest):
        texts.extend(source for source in sources if not isinstance(source, np.ndarray))
        return factorize(sources, *rest)

    monkeypatch.setattr(scan, "factorize", counting)
    cc.select_k(cc.KModes(n_init=1), planted[0], [2, 3], n_resamples=2)
    assert len(texts) == 10


@pytest.mark.parametrize("seed", range(6))
def test_independent_columns_have_no_clusters(heart, seed):
    rng = np.random.default_rng(seed)
    X = heart[0].apply(
        lambda column: column.sample(frac=1, random_state=rng).reset_index(drop=True)
    )
    chosen = cc.select_k(cc.KMeans(n_init=1), X, [2, 3], n_resamples=2, random_state=seed)
    assert (chosen.n_clusters_, chosen.has_clusters) == (1, False)
    assert "no clusters" in str(chosen)
    if seed == 0:
        assert cc.segment(X, random_state=0).n_clusters_ == 1


def test_a_number_with_two_peaks_is_structure_by_itself():
    rng = np.random.default_rng(0)
    y, X = np.arange(300) % 2, rng.normal(size=(300, 2))
    assert cc.segment(X[:, :1], random_state=0).n_clusters_ == 1
    X[:, 0] += 9 * y
    assert adjusted_rand_score(y, cc.segment(X, random_state=0).labels_) == 1


@pytest.mark.parametrize(
    "estimator", [cc.DBSCAN(), cc.SOM(n_clusters=4), cc.TwoStep(), cc.AgglomerativeClustering(4)]
)
def test_stability_takes_every_family(estimator, planted):
    assert cc.stability(estimator, planted[0], 2, random_state=0).verdicts == ["stable"] * 4


def test_rows_that_a_sample_misses_still_get_their_segments():
    found = cc.segment({"c": ["x"] * 20_000 + ["y", "z"]}, 3, min_share=0, random_state=0)
    assert sorted(found.stability_.sizes) == [1, 1, 20_000]


def test_segment_finds_describes_and_predicts(found, planted, tmp_path):
    X, y = planted
    assert found.n_clusters_ == 4
    assert adjusted_rand_score(y, found.labels_) > 0.99
    assert found.to_frame()["verdict"].tolist() == ["stable"] * 4
    assert all(word in str(found) for word in ("stable", "overall", "k = 4"))
    cc.save(found, tmp_path / "segments")
    for model in (found, cc.load(tmp_path / "segments")):
        assert_array_equal(model.predict(X.iloc[:, ::-1]), found.labels_)
        assert str(model) == str(found)


def test_new_rows_can_report_their_unseen_levels(found, planted):
    batch = planted[0][:10].assign(nominal_2=["new"] * 3 + [None] + ["v0"] * 6)
    labels, unseen = found.predict(batch, return_unseen=True)
    assert len(labels) == 10
    assert unseen == {f"nominal_{j}": 0.3 * (j == 2) for j in range(10)}


def test_identifiers_outcomes_and_containers_change_nothing(found, planted):
    X, y = planted
    order = np.random.default_rng(0).permutation(600)
    wide = X.assign(
        user=[f"u{i}" for i in order],
        row=7 * order,
        customer_id=order**3,
        zip_=order.astype(str),
        churn=y % 2,
    )
    for container in ("pandas", "polars"):
        other = cc.segment(CONTAINERS[container](wide), outcomes=["churn"], random_state=0)
        assert_array_equal(other.labels_, found.labels_)
        assert "user, row, customer_id, zip_" in other.notes_[0]
        assert_array_equal(other.predict(X), found.labels_)
        assert {trait.value for trait in other.description_.outcomes} == {0, 1}


def test_a_large_table_is_searched_on_a_sample_and_labelled_whole(mushroom):
    found = cc.segment(mushroom[0], 2, random_state=0)
    assert cc.metrics.accuracy(mushroom[1], found.labels_) > 0.89
    assert found.stability_.sizes.sum() == 8124


@pytest.mark.parametrize("X", [[["a"]], [["a", 1]] * 30, [["a", 1], ["b", 2], [None, None]]])
def test_tiny_and_constant_tables_are_one_segment(X):
    found = cc.segment(X, random_state=0)
    assert found.n_clusters_ == 1
    assert "segment" in str(found)


def test_more_segments_than_distinct_rows():
    with pytest.warns(ConvergenceWarning, match="too few distinct rows"):
        assert cc.segment(pd.DataFrame({"c": list("ab") * 20}), 3).n_clusters_ == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda X: cc.segment(X, 601), ValueError, "more than the rows"),
        (lambda X: cc.segment(X, outcomes=["nope"]), ValueError, "unknown column, 'nope'"),
        (lambda X: cc.select_k(cc.KModes(), X, []), ValueError, "k_range"),
        (lambda X: cc.select_k(cc.DBSCAN(), X), TypeError, "finds its own number"),
        (lambda X: cc.select_k("KModes", X), TypeError, "clusterers"),
        (lambda X: cc.stability(cc.KModes(), X, 0), ValueError, "n_resamples"),
    ],
)
def test_bad_calls_name_the_cause(planted, call, error, message):
    with pytest.raises(error, match=message):
        call(planted[0])


@pytest.mark.parametrize("codes", [(0, 1), (2.0, 1.0)])
def test_rare_flags_written_as_numbers_claim_no_segment(codes):
    X, y = cc.datasets.make_clusters(800, 4, n_nominal=8, random_state=0, frame="pandas")
    flags = np.random.default_rng(0).random((800, 5)) < 0.08
    X = X.join(pd.DataFrame(np.take(codes, flags.astype(int))).add_prefix("flag"))
    found = cc.segment(X, schema=cc.Schema(weights={"flag0": 0.5}), random_state=0)
    assert adjusted_rand_score(y, found.labels_) > 0.9
    assert_array_equal(found.predict(X), found.labels_)
    flag = found.model_.schema_["flag0"]
    assert (flag.kind, flag.weight) == ("nominal", 0.5)
    declared = cc.segment(X, 2, schema=cc.Schema(numeric=["flag0"]), random_state=0)
    assert declared.model_.schema_["flag0"].kind == "numeric"
