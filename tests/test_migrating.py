"""Where docs/migrating.md says that we differ from a peer, and the way to its values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import catclust as cc

RNG = np.random.default_rng(0)
FLOATS, COUNTS = RNG.random((40, 3)), RNG.integers(4, size=(40, 12))
FLAGS = COUNTS > 1


@pytest.mark.parametrize(
    ("X", "metric", "theirs", "restated", "schema"),
    [
        (FLOATS, "hamming", "hamming", FLOATS, cc.Schema(nominal="all")),
        (COUNTS, "jaccard", "jaccard", COUNTS > 0, None),
        (FLAGS, "manhattan", "cityblock", FLAGS.astype(float), None),
        # On logicals alone, daisy's Gower distance is Jaccard's.
        (FLAGS, "gower", "jaccard", FLAGS, cc.Schema(asymmetric="all")),
    ],
)
def test_a_difference_and_its_remedy(X, metric, theirs, restated, schema):
    expected = pdist(restated, theirs)
    assert not np.allclose(cc.pdist(X, metric), expected)
    assert_allclose(cc.pdist(restated, metric, schema=schema), expected)


def test_clara_is_on_gowers_distance():
    assert cc.CLARA().metric == "gower"
