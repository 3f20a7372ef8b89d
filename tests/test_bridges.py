"""With their automatic settings, DBSCAN and HDBSCAN let no row with gaps join two clusters."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import catclust as cc

pytestmark = [
    pytest.mark.parametrize("method", [cc.DBSCAN, cc.HDBSCAN]),
    pytest.mark.filterwarnings("ignore:Rows .* no observed column"),
]


def planted(missing, n_rows=1000):
    settings = {"n_nominal": 2, "n_numeric": 2, "noise": 0.05, "missing": missing}
    return cc.datasets.make_clusters(n_rows, 4, **settings, random_state=1, frame="pandas")


@pytest.mark.parametrize("missing", [0.03, 0.1])
def test_scattered_gaps_cost_little(method, missing):
    X, y = planted(missing)
    assert adjusted_rand_score(y, method().fit_predict(X)) > 0.8
    textbook = method(metric="precomputed").fit_predict(cc.pairwise_distances(X))
    assert adjusted_rand_score(y, textbook) < 0.7


def test_a_cluster_that_lacks_a_column_is_kept(method):
    X, y = planted(0)
    X = X.mask(np.outer(y == 0, [True, False, False, False]))
    labels = method().fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.8
    assert np.mean(labels[y == 0] >= 0) > 0.9


def test_rows_left_out_are_labelled_as_new_ones(method):
    X, _ = planted(0.05)
    model = method().fit(X)
    left_out = ~np.isin(np.arange(len(X)), model._model_.rows) & X.isna().any(axis=1).to_numpy()
    assert left_out.sum() > 100
    assert_array_equal(model.labels_[left_out], model.predict(X[left_out]))


def test_order_does_not_matter_and_weights_are_copies(method):
    X, _ = planted(0.1, 400)
    copies = np.random.default_rng(0).integers(1, 4, len(X))
    rows = np.repeat(np.arange(len(X)), copies)
    model = method(schema=cc.encode(X).schema)
    assert_array_equal(
        model.fit_predict(X, sample_weight=copies)[rows], model.fit_predict(X.iloc[rows])
    )
    forward, backward = (model._prepare(table, None).rows for table in (X, X[::-1]))
    assert_array_equal(forward, len(X) - 1 - backward[::-1])
