"""NearestNeighbors as a step of scikit-learn's pipelines."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline

import catclust as cc

X = np.random.default_rng(0).normal(size=(40, 3))


def test_a_pipeline_can_set_its_output():
    y = X[:, 0] > 0
    steps = (
        cc.NearestNeighbors(3, metric="euclidean"),
        KNeighborsClassifier(3, metric="precomputed"),
    )
    pipeline = make_pipeline(*steps).set_output(transform="default").fit(X, y)
    assert (pipeline.predict(X + 0.3) == KNeighborsClassifier(3).fit(X, y).predict(X + 0.3)).all()
    assert len(pipeline[0].get_feature_names_out()) == len(X)


def test_fit_transform_takes_condensed_distances():
    graph = cc.NearestNeighbors(3, metric="precomputed").fit_transform(cc.pdist(X, "euclidean"))
    expected = KNeighborsTransformer(n_neighbors=3).fit_transform(X)
    np.testing.assert_allclose(graph.toarray(), expected.toarray())
