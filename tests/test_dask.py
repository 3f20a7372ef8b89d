import os
import pickle
import signal
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._fit import dask_frames as frames
from catclust._fit.dask_frames import Packed, Partitions
from catclust._native import runtime
from catclust._table.binning import tally_values
from catclust._table.space import Space
from catclust._table.ties import Ties
from tests.support import ESTIMATORS, tied_frame

K_CENTRES = [cc.KMeans, cc.KModes, cc.KPrototypes, cc.KHistograms]


def batch_som(n_clusters, **settings):
    return cc.SOM((2, 2), algorithm="batch", n_epochs=4, n_clusters=n_clusters, **settings)


def name_of(value):
    return getattr(value, "__name__", None)


@pytest.fixture(autouse=True)
def _in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


def split(frame, cuts):
    bounds = [0, *sorted(cuts), len(frame)]
    pieces = [dask.delayed(frame[a:b], traverse=False) for a, b in pairwise(bounds)]
    return dd.from_delayed(pieces, meta=frame[:0])


@pytest.fixture(scope="module")
def table():
    """It has gaps, an empty row, an ordinal, and a level and a column that only the end has."""
    frame = tied_frame(0, 600, missing=0.1)
    frame["real"] = np.random.default_rng(0).normal(size=600)
    frame["order"] = pd.Categorical(frame["c0"], ["v2", "v0", "v1"], ordered=True)
    frame["late"] = np.where(frame.index > 550, frame["real"] ** 2, np.nan)
    frame.loc[590:, "c1"] = "rare"
    frame.loc[7] = None
    return frame


def assert_same_fit(ours, theirs, frame):
    for a, b in zip(ours.schema_.columns, theirs.schema_.columns, strict=True):
        assert (a.kind, a.levels) == (b.kind, b.levels)
        assert_array_equal(a.counts, b.counts)
    assert_array_equal(ours.labels_.compute(), theirs.labels_)
    assert_allclose(ours.transform(frame), theirs.transform(frame), atol=1e-9)
    for name in ("n_iter_", "inertia_", "log_likelihood_", "hits_"):
        if hasattr(theirs, name):
            assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=1e-12)


@pytest.mark.parametrize("method", [*K_CENTRES, cc.LatentClass, batch_som], ids=name_of)
@pytest.mark.parametrize("cuts", [[], [0, 3, 7, 8, 128, 300, 550, 589, 595, 599, 600]], ids=len)
def test_any_partitioning_gives_the_fit_in_memory(method, table, cuts):
    # The cuts part off the empty row, and leave more partitions than one task adds up.
    # The repeated row leaves a cluster empty, to be refilled.
    model = method(4, init=table.iloc[[0, 1, 2, 2]], random_state=0)
    vars(model).update({"max_iter": 5} if hasattr(model, "max_iter") else {})
    assert_same_fit(clone(model).fit(split(table, cuts)), model.fit(table), table)


@pytest.mark.parametrize(
    "model",
    [
        cc.KPrototypes(3, init="cao"),
        cc.KPrototypes(3, n_init=1, random_state=0),
        cc.KModes(3, n_init=4, random_state=0),
        cc.LatentClass(3, n_init=1, max_iter=5, random_state=0),
        batch_som("auto", random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_starts_and_weights(table, model):
    weights = pd.Series(np.arange(600) % 3)
    ours = clone(model).fit(split(table, [200]), None, split(weights, [200]))
    assert_same_fit(ours, clone(model).fit(table, sample_weight=weights), table)


def test_partitions_whose_numbers_are_kept_as_bytes():
    counts = np.random.default_rng(0).integers(9, size=(400, 40), dtype=np.uint8)
    X, model = pd.DataFrame(counts).rename(columns=str), cc.KPrototypes(3, n_init=1, random_state=0)
    assert_same_fit(clone(model).fit(split(X, [150])), model.fit(X), X)


def test_weights_from_a_column_of_parquet_files(table, tmp_path):
    frame = table[["c0", "c1", "real"]].assign(weight=np.arange(600.0) % 4)
    dd.from_pandas(frame, npartitions=6).to_parquet(tmp_path)
    ours, theirs = (
        cc.KPrototypes(3, init="cao").fit(X.drop(columns="weight"), None, X["weight"])
        for X in (dd.read_parquet(tmp_path), frame)
    )
    assert_same_fit(ours, theirs, frame)


@pytest.mark.parametrize("method", [cc.KPrototypes, cc.LatentClass], ids=name_of)
def test_starts_compete_on_a_sample_and_the_best_goes_on(method, monkeypatch):
    monkeypatch.setattr(frames, "_SAMPLE_ROWS", 300)
    X, y = cc.datasets.make_clusters(3000, 3, n_numeric=2, random_state=0, frame="pandas")
    model = method(3, n_init=2, random_state=0)
    ours, theirs = clone(model).fit(split(X, [1000])), model.fit(X)
    assert adjusted_rand_score(y, ours.labels_.compute()) > 0.99
    assert ours.score(X) == pytest.approx(theirs.score(X), rel=1e-5)
    rare = pd.DataFrame({"c": ["a", "b"] * 1500 + ["c"]})
    assert sorted(np.bincount(model.fit(split(rare, [1000])).labels_.compute())) == [1, 1500, 1500]


def test_a_variance_floor_is_that_of_the_whole_column():
    rng = np.random.default_rng(0)
    refund = np.where(np.arange(150_000) < 75_000, 0, rng.lognormal(3, 0.5, 150_000))
    X = pd.DataFrame({"c": np.where(refund > 0, "yes", "no"), "refund": refund})
    model = cc.LatentClass(2, init=X.iloc[[0, -1]], max_iter=3, distributions="gaussian")
    ours, theirs = clone(model).fit(split(X, [80_000, 140_000])), model.fit(X)
    assert_allclose(ours.variances_["refund"], theirs.variances_["refund"], rtol=1e-10)
    assert ours.variances_["refund"][0] == pytest.approx(refund.var() / 4, rel=1e-3)


@pytest.mark.parametrize("step", [1, 0.01, 86_400e9])
def test_the_chance_of_a_tie_among_many_values(step):
    values = np.arange(300_000) % 100_000 * step
    assert Ties.of_tally(*tally_values(values, None)).chance == pytest.approx(1e-5, rel=0.02)


def test_twostep_finds_groups_that_lie_in_partitions_of_their_own():
    X, y = cc.datasets.make_clusters(
        12_000, 6, n_numeric=3, noise=0.1, missing=0.05, random_state=1, frame="pandas"
    )
    rows = np.argsort(y, kind="stable")[:10_300]
    X, y = X.iloc[rows], y[rows]
    model = cc.TwoStep(6).fit(split(X, [0, 1, *range(1000, 10_001, 1000)]))
    labels = model.labels_.compute()
    assert model.n_leaves_ <= 512
    assert adjusted_rand_score(y, labels) > 0.99
    assert cc.metrics.accuracy(labels[-300:], y[-300:]) > 0.98
    assert np.bincount(labels).min() < 350
    assert model.selection_["bic"][0] == pytest.approx(cc.TwoStep().fit(X).selection_["bic"][0])


def test_twostep_on_mushroom(mushroom):
    X, y = mushroom
    labels = cc.TwoStep(2).fit_predict(dd.from_pandas(X, npartitions=5)).compute()
    assert cc.metrics.accuracy(y, labels) >= 0.89


@pytest.mark.parametrize(
    "model", [cc.KModes(2, n_init=1), batch_som(2), cc.TwoStep(2)], ids=lambda m: type(m).__name__
)
def test_batches_can_follow_a_dask_fit(table, model):
    model = clone(model).fit(split(table[:500], [200])).partial_fit(table[500:])
    assert "rare" in model.level_frequencies_["c1"]
    assert_array_equal(model.labels_, model.predict(table[500:]))


def test_whole_numbers_are_codes():
    frame = pd.DataFrame(np.random.default_rng(0).integers(40, size=(300, 3)), columns=list("abc"))
    ours, theirs = (cc.KModes(3, init="cao").fit(X) for X in (split(frame, [100]), frame))
    assert_same_fit(ours, theirs, frame)


def test_predict_is_lazy_and_keeps_the_model_that_it_was_asked_of(table, tmp_path):
    reads = []

    def read(frame):
        reads.append(len(frame))
        return frame

    model = cc.KModes(3, random_state=0).fit(table)
    expected = model.labels_
    labels = model.predict(split(table, [0, 300]).map_partitions(read, meta=table[:0]))
    model.fit(table[:50])
    assert not reads
    pd.testing.assert_series_equal(labels.compute(), pd.Series(expected, name="label"))
    with pytest.raises(ValueError, match=r"lacks.*'real'"):
        model.predict(split(table.drop(columns="real"), []))
    cc.save(model.fit(split(table, [300])), tmp_path / "model")
    assert_array_equal(cc.load(tmp_path / "model").predict(table), model.labels_.compute())


@pytest.mark.filterwarnings("ignore")  # of a table that does not suit the defaults
@pytest.mark.parametrize("kind", [k for k in ESTIMATORS if hasattr(k, "predict")], ids=name_of)
def test_every_estimator_predicts_lazily(kind):
    X, y = cc.datasets.make_clusters(60, n_numeric=1, missing=0.05, random_state=0, frame="pandas")
    X.index = X.index[::-1]
    model = kind()
    model.fit(X, np.array(["p", "q", "r"])[y] if is_classifier(model) else None)
    labels = model.predict(split(X, [0, 25]))
    found = pickle.loads(pickle.dumps(labels)).compute()
    assert (found.dtype, found.index.tolist()) == (labels.dtype, X.index.tolist())
    assert_array_equal(found, model.predict(X))


def unreadable():
    return dd.from_map(pytest.fail, ["The frame was read."], meta=pd.DataFrame({"c": ["a"]})[:0])


@pytest.mark.parametrize(
    "kind",
    [k for k in ESTIMATORS if k not in [*K_CENTRES, cc.LatentClass, cc.TwoStep]],
    ids=name_of,
)
def test_other_fits_refuse_a_dask_frame_unread(kind):
    with pytest.raises(TypeError, match="Dask frame"):
        kind().fit(unreadable(), unreadable()["c"])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda X: cc.KModes(max_iter=0).fit(X), "max_iter"),
        (lambda X: cc.LatentClass(smoothing=-1).fit(X), "smoothing"),
        (lambda X: cc.TwoStep(noise=2).fit(X), "noise"),
        (lambda X: batch_som(9).fit(X), "n_clusters"),
        (lambda X: cc.KModes(schema=cc.Schema(ignore=["d"])).fit(X), "'d'"),
        (lambda X: cc.KModes().fit(X, sample_weight=[1]), "Dask series"),
        (lambda X: cc.KModes().fit(X["c"]), "not a Dask Series"),
        (lambda X: cc.KModes().fit(X.values), "not a Dask Array"),
        (lambda X: cc.KMedoids(1, metric="precomputed").fit([[0]]).predict(X), "in memory"),
    ],
)
def test_a_bad_call_is_refused_before_the_frame_is_read(fit, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(unreadable())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X[:0], "no rows"),
        (lambda X: X[:2], "more than the rows"),
        (lambda X: X[9:].assign(real=np.inf), r"(?s)'real' is infinite.*the index 9"),
        (lambda X: X[["real"]] * np.nan, "Every cell"),
    ],
)
def test_bad_frames_name_the_cause(table, change, message):
    with pytest.raises(ValueError, match=message):
        cc.KMeans(3).fit(split(change(table), [0]))


def test_a_partition_survives_being_sent_elsewhere(table):
    partitions = Partitions(split(table, []), None, cc.Schema(), "mixed")
    (part,) = partitions.pack(Space(partitions.schema, "standard")).reduce(lambda part: [part])
    assert_array_equal(pickle.loads(pickle.dumps(part)).tiles.dump()[2], part.tiles.dump()[2])
    assert sizeof(part) > 599 * 8 * 5  # Dask must see its five numbers, to spill it in time


def test_a_task_starts_no_threads(table):
    partitions = Partitions(split(table, [300]), None, cc.Schema(), "mixed")
    with threadpool_limits(2):
        assert partitions.reduce(lambda _: [runtime.thread_count()]) == [1, 1]


def test_a_cluster_that_loses_a_worker_gives_the_same_fit(tmp_path, monkeypatch):
    X, _ = cc.datasets.make_clusters(
        5000, 9, n_numeric=2, noise=0.9, random_state=0, frame="pandas"
    )
    dd.from_pandas(X, npartitions=4).to_parquet(tmp_path)
    models = [
        cc.KPrototypes(5, init=X[:5], max_iter=6),
        cc.LatentClass(5, init=X[:5], max_iter=2),
        batch_som(None, init=X[:4]),
    ]
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    )
    with cluster, Client(cluster) as client, dask.config.set(scheduler=client):
        victim, reduce, calls = min(client.run(os.getpid).values()), Packed.reduce, []

        def reduce_and_kill(rows, step, *arguments):
            calls.append(step)
            if len(calls) == 3:
                assert all(client.has_what().values())  # so that packed rows are lost
                os.kill(victim, signal.SIGKILL)
            return reduce(rows, step, *arguments)

        monkeypatch.setattr(Packed, "reduce", reduce_and_kill)
        for model in models:
            assert_same_fit(clone(model).fit(dd.read_parquet(tmp_path)), model.fit(X), X)
        assert victim not in client.run(os.getpid).values()
        assert cc.TwoStep(5).fit(dd.read_parquet(tmp_path)).labels_.nunique().compute() == 5
