import numpy as np
import pytest
import sparse_som
from minisom import MiniSom
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

import catclust as cc
from bench import workloads
from bench.measure import best_seconds, seconds_and_gigabytes

NOMINAL = cc.Schema(nominal="all")
TRADE = 1.05, 0.5  # the most that our defaults may have of a peer's two errors


def errors(indicators, units):
    """The quantization and topographic errors of a 10 x 10 map."""
    distances = cdist(indicators, np.reshape(units, (-1, indicators.shape[1])))
    rows, columns = np.divmod(np.argsort(distances)[:, :2], 10)
    steps = np.maximum(np.ptp(rows, axis=1), np.ptp(columns, axis=1))
    return distances.min(axis=1).mean(), np.mean(steps > 1)


# The peer ends with next to no neighbourhood, which fits rows closer and tears the map. So it is
# raced both against our defaults and against a map that ends as it does.
@pytest.mark.parametrize(
    ("name", "settings", "allowed"),
    [("", {}, TRADE), (", `final_radius=0.1`", {"final_radius": 0.1}, (1.02, 1.1))],
)
def test_online_som(race, name, settings, allowed):
    X = workloads.mushroom()
    indicators = workloads.one_hot(X)
    sparse = csr_matrix(indicators)

    def peer():
        som = sparse_som.Som(10, 10, sparse.shape[1])
        som.train(sparse, tmax=10 * len(X))
        return som

    ours, theirs = race(
        f"`SOM((10, 10))`, online, 10 epochs{name}, Mushroom",
        lambda: cc.SOM((10, 10), n_epochs=10, random_state=0, schema=NOMINAL, **settings).fit(X),
        "sparse-som",
        peer,
        must=5,
        aim=8,
    )
    found = ours.quantization_error(X), ours.topographic_error(X)
    assert np.all(found <= np.multiply(allowed, errors(indicators, theirs.codebook)))


def test_mixed_som_with_gaps(race):
    """The peer takes no gaps, so it gets each column's mean. Both are judged on complete rows."""
    frame = workloads.adult_with_gaps()[0][:10_000]
    numbers, codes = workloads.split(frame)
    blocks = [workloads.standardised(numbers)]
    for column in codes.T:
        indicators = np.equal.outer(column, np.unique(column[column >= 0])).astype(float)
        indicators[column < 0] = indicators[column >= 0].mean(axis=0)
        blocks.append(indicators)
    points, complete = np.hstack(blocks), (codes >= 0).all(axis=1)
    sparse = csr_matrix(points, dtype=np.float32)

    def peer():
        som = sparse_som.Som(10, 10, sparse.shape[1])
        som.train(sparse, tmax=10 * len(frame))
        return som

    ours, theirs = race(
        "`SOM((10, 10))`, online, 10 epochs, `final_radius=0.1`, 10,000 Adult rows with gaps",
        lambda: cc.SOM((10, 10), n_epochs=10, final_radius=0.1, random_state=0).fit(frame),
        "sparse-som on imputed one-hot",
        peer,
    )
    theirs = errors(points[complete], theirs.codebook)[0]
    assert ours.quantization_error(frame[complete]) <= 1.02 * theirs


def test_minisom(race):
    X = workloads.mushroom()
    indicators = workloads.one_hot(X)

    def peer():
        som = MiniSom(10, 10, indicators.shape[1], random_seed=0)
        som.train(indicators, 2 * len(X), random_order=True)
        return som

    ours, theirs = race(
        "`SOM((10, 10))`, online, 2 epochs, Mushroom",
        lambda: cc.SOM((10, 10), n_epochs=2, random_state=0, schema=NOMINAL).fit(X),
        "MiniSom",
        peer,
    )
    found = ours.quantization_error(X), ours.topographic_error(X)
    assert np.all(found <= np.multiply(TRADE, errors(indicators, theirs.get_weights())))


def test_awkward_tables(awkward):
    model = cc.SOM(n_epochs=1, random_state=0, schema=NOMINAL)
    awkward("`SOM`", model.fit, workloads.grown(100_000), 2)


@pytest.mark.parametrize(
    "model",
    [
        cc.SOM(n_epochs=1, random_state=0),
        cc.GrowingCellStructures(22, n_epochs=1, random_state=0),
        cc.LeaderFollower(),
        cc.SeededKMeans(max_iter=10, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_online_growth(limit, model):
    X, model = workloads.grown(1_000_000), model.set_params(schema=NOMINAL)
    small, large = (
        best_seconds(lambda: model.fit(X[:100_000])),
        best_seconds(lambda: model.fit(X), 2),
    )
    limit(f"`{type(model).__name__}`, time from 100,000 to 1M rows", large / small, 12, "x")


def test_batch_growth(limit, require):
    X = workloads.grown(10_000_000)
    model = cc.SOM((5, 5), algorithm="batch", n_epochs=3, random_state=0, schema=NOMINAL)
    small = best_seconds(lambda: model.fit(X[:1_000_000]))
    large, gigabytes = seconds_and_gigabytes(lambda: model.fit(X))
    limit("Batch `SOM((5, 5))`, time from 1M to 10M rows", large / small, 12, "x")
    require("Batch `SOM((5, 5))`, memory added on 10M x 22 codes", gigabytes, 1, " GB")
