"""Self-organising maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import catclust as cc
from catclust._model.centres import Centres
from catclust._model.grid import Grid
from catclust._model.summaries import Summaries
from catclust._native import maps as native
from tests.map_oracles import Plain, few, moved
from tests.support import partition, tied_frame, tied_frames

shapes = st.sampled_from([(1, 1), (1, 5), (4, 1), (3, 4), (5, 9)])


def grid_distances(shape, hexagonal):
    places = [
        (c + r % 2 / 2, r * 3**0.5 / 2) if hexagonal else (c, r) for r, c in np.ndindex(*shape)
    ]
    return cdist(places, places)


def check_online_steps(plain, shape, hexagonal, rates, n_steps):
    radii, order = (3, 0.3), np.random.default_rng(0).permutation(len(plain.rows))
    start = units = plain.start(shape[0] * shape[1], 0)
    apart = grid_distances(shape, hexagonal)
    for step in range(n_steps):
        rate, radius = (
            first * (last / first) ** (step / n_steps) for first, last in (rates, radii)
        )
        row = plain.rows[order[step % len(order)]]
        influence = np.exp(-(apart[plain.costs(row, units).argmin()] ** 2) / (2 * radius**2))
        units = moved(units, rate * influence * (influence >= 0.001), row)
    found = native.train_som(
        plain.tiles, order, n_steps, Grid(*shape, hexagonal), rates, radii, plain.packed(start)
    )
    assert_allclose(found, plain.packed(units), atol=1e-9)


@few
@given(tied_frames(), shapes, st.booleans())
def test_online_som_step_for_step(isa, frame, shape, hexagonal):
    check_online_steps(Plain(frame, {"c0": 2.5}), shape, hexagonal, (0.3, 0.02), 450)


@pytest.mark.parametrize("n_levels", [3, 40, 600])
def test_online_som_with_wide_gappy_columns_and_scales_that_would_underflow(isa, n_levels):
    frame = tied_frame(0, 600, 2, 1, missing=0.2, n_levels=n_levels)
    frame["x0"] += np.random.default_rng(0).normal(size=600)
    check_online_steps(Plain(frame), (1, 2), False, (0.9, 0.6), 1200)


def test_a_rate_of_one_puts_the_winner_on_the_row():
    som = cc.SOM((1, 2), learning_rate=1, final_learning_rate=1, radius=0.01, final_radius=0.01)
    rows = [["a", 1.0], ["b", 9.0]]
    assert som.set_params(init=[["a", 3], ["b", 7]]).fit(rows).prototypes_ == rows


def batch_epoch(plain, units, apart, radius, weights=1):
    winners = [plain.costs(row, units).argmin() for row in plain.rows]
    influence = weights * np.exp(-(apart[:, winners] ** 2) / (2 * radius**2))
    return winners, influence @ np.nan_to_num(plain.rows) / (influence @ ~np.isnan(plain.rows))


@few
@given(tied_frames(), shapes, st.booleans(), st.sampled_from([0.7, 2]))
def test_batch_som_step(frame, shape, hexagonal, radius):
    plain, grid = Plain(frame), Grid(*shape, hexagonal)
    start = plain.start(len(grid), 0)
    winners, expected = batch_epoch(plain, start, grid_distances(shape, hexagonal), radius)
    summaries = Summaries.of(plain.space, plain.tiles, np.array(winners), len(grid))
    found = grid.smooth(summaries, radius, Centres(plain.space, "means", plain.packed(start)))
    assert_allclose(found.values, plain.packed(expected), atol=1e-10)


def test_batch_som_follows_its_schedule():
    frame = tied_frame(1, missing=0.1).assign(x9=np.random.default_rng(0).normal(size=300))
    plain, rows = Plain(frame), frame.dropna().index[:6]
    units = plain.rows[rows]
    for radius in (2, 1, 0.5):
        _, units = batch_epoch(plain, units, grid_distances((2, 3), False), radius)
    som = cc.SOM((2, 3), algorithm="batch", n_epochs=3, radius=2, final_radius=0.5)
    som.set_params(init=frame.loc[rows]).fit(frame)
    assert_allclose(som._units_.values, plain.packed(units), atol=1e-10)


def test_a_unit_that_no_row_reaches_stays_where_it_was():
    init = [["a", 0.0], ["b", 50.0], ["b", 9.0]]
    som = cc.SOM((1, 3), algorithm="batch", radius=0.01, final_radius=0.01, init=init)
    som.fit([["a", 1], ["a", 3], ["b", 9]])
    assert som.prototypes_ == [["a", 2], ["b", 50], ["b", 9]]
    assert som.unit_labels_.tolist() == [[0, -1, 1]]
    assert (som.winners([["b", 49]])[0], som.predict([["b", 49]])[0]) == (1, 1)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (4, 5), (5, 4)])
def test_what_a_map_reports(isa, shape, topology):
    frame, weights = tied_frame(2, missing=0.1), {"c1": 3, "x0": 0.5}
    plain = Plain(frame, weights)
    som = cc.SOM(shape, topology=topology, random_state=0, schema=cc.Schema(weights=weights))
    units = som.fit(frame)._units_.values[:, plain.places]
    costs = np.array([plain.costs(row, units) for row in plain.rows])
    ranks, apart = costs.argsort(axis=1), grid_distances(shape, topology == "hexagonal")
    adjacent = (apart > 0) & (apart < 1.5)
    lengths = cdist(units, units, w=plain.weights)

    assert_allclose(cdist(som.coordinates_, som.coordinates_), apart)
    assert_array_equal(som.edges_, np.argwhere(np.triu(adjacent)))
    assert_array_equal(som.winners(frame), ranks[:, 0])
    assert_array_equal(som.labels_, np.unique(ranks[:, 0], return_inverse=True)[1])
    assert_array_equal(som.hits_, np.bincount(ranks[:, 0], minlength=len(units)).reshape(shape))
    assert_allclose(
        som.u_matrix_.ravel(), (lengths * adjacent).sum(axis=1) / adjacent.sum(axis=1).clip(1)
    )
    assert_allclose([som.inertia_, -som.score(frame)], costs.min(axis=1).sum())
    assert_allclose(som.quantization_error(frame), np.sqrt(costs.min(axis=1)).mean())
    assert som.topographic_error(frame) == np.mean(apart[ranks[:, 0], ranks[:, :2][:, -1]] > 1.5)


@pytest.mark.parametrize("algorithm", ["online", "batch"])
def test_a_map_unfolds_a_line(algorithm):
    som = cc.SOM((1, 12), algorithm=algorithm, random_state=0).fit(np.arange(500.0)[:, None])
    assert len(set(np.sign(np.diff(som.prototypes_.ravel())))) == 1


@pytest.mark.parametrize("n_clusters", [5, "auto"])
def test_grouped_units(n_clusters):
    X, y = cc.datasets.make_clusters(600, 5, n_numeric=2, noise=0.1, random_state=0)
    som = cc.SOM((7, 7), n_clusters=n_clusters, random_state=0).fit(X)
    assert partition(som.labels_) == partition(y)
    assert_array_equal(som.predict(X), som.labels_)
    assert_array_equal(som.transform(X).argmin(axis=1), som.labels_)
    assert_array_equal(som.predict(som.cluster_centers_), np.arange(5))
    assert_array_equal(cc.KMeans(5, init=som).fit(X).labels_, som.labels_)


def test_a_fitted_map_starts_another():
    frame = tied_frame(0)
    first = cc.SOM((3, 3), random_state=0).fit(frame)
    still = {"learning_rate": 1e-12, "final_learning_rate": 1e-12}
    second = clone(cc.SOM((3, 3), init=first, **still)).fit(frame)
    assert_allclose(second._units_.values, first._units_.values, atol=1e-6)


@pytest.mark.parametrize("algorithm", ["online", "batch"])
@pytest.mark.parametrize("first_batch", [1, 1000])
def test_a_map_learnt_in_batches_is_nearly_as_good(mushroom, algorithm, first_batch):
    X = mushroom[0].sample(5000, random_state=0)
    som = cc.SOM((5, 5), algorithm=algorithm, random_state=0)
    whole = som.fit(X).quantization_error(X)
    som = clone(som)
    for rows in np.split(np.arange(5000), [first_batch, 2000, 3000, 4000, 4999]):
        som.partial_fit(X.iloc[rows])
    assert som.hits_.sum() == 5000
    assert som.quantization_error(X) < 1.05 * whole
    assert som.topographic_error(X) < 0.2


def test_online_training_visits_rows_by_weight():
    som = cc.SOM((1, 1), n_epochs=5000, final_learning_rate=1e-4, random_state=0)
    som.fit([[0, "a"], [0, "a"], [10, "b"]], sample_weight=[1, 1, 8])
    assert som.cluster_centers_ == [[pytest.approx(8, abs=0.2), "b"]]
    assert som.hits_.tolist() == [[10]]


@pytest.mark.parametrize("algorithm", ["online", "batch"])
def test_small_tables_in_k_groups(algorithm):
    som = cc.SOM(algorithm=algorithm, n_clusters=2, random_state=0)
    assert partition(som.fit_predict([[1, "a"], [None, "a"], [9, "b"]])) == partition([0, 0, 1])
    som.set_params(n_clusters=3)
    assert som.fit([["a"]] * 1000 + [["b"], ["c"]]).n_clusters_ == 3
    with pytest.warns(ConvergenceWarning, match="too few distinct rows"):
        assert som.fit([["a"], ["b"]] * 3).n_clusters_ == 2
