"""Every estimator fits, scores and saves each special kind of column, or refuses it by name."""

import io

import numpy as np
import pytest
import scipy
from numpy.testing import assert_array_equal

import catclust as cc
from tests.support import ESTIMATORS, answers, make

GROUPS = np.arange(120) % 2
RNG = np.random.default_rng(0)
HELD = RNG.random((120, 12)) < 0.03 + 0.87 * np.eye(2).repeat(6, axis=1)[GROUPS]
WIDE = scipy.sparse.csr_array(np.pad(HELD, [(0, 0), (0, 288)]))
HOURS = (12 * GROUPS + RNG.choice(3, (3, 120), p=[0.1, 0.8, 0.1]) - 1) % 24  # spans midnight
TABLES = {
    "set": ({"v": [list(np.flatnonzero(row)) for row in HELD]}, None),
    "flags": (WIDE, None),
    "sparse": (WIDE * 2.5, None),
    "cyclic": (dict(zip("uvw", HOURS, strict=True)), cc.Schema(cyclic=dict.fromkeys("uvw", 24))),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("method", ESTIMATORS)
def test_a_kind_is_clustered_and_saved_or_else_refused(method, kind):
    X, schema = TABLES[kind]
    model = make(method, n_clusters=2, shape=(2, 2), schema=schema)
    if method is cc.CACTUS and kind == "set":
        with pytest.raises(ValueError, match="CACTUS cannot use column 'v'"):
            model.fit(X)
        return
    model.fit(X, GROUPS)
    if method is cc.NearestNeighbors:
        found = GROUPS[model.kneighbors(X, 3)[1][:, -1]]
    elif method is cc.FAMD:
        found = (model.transform(X)[:, 0] > 0).astype(int)
    else:
        found = model.predict(X)
    in_one_group = sum(np.bincount(GROUPS[found == c]).max() for c in set(found) - {-1})
    n_clustered = np.count_nonzero(found >= 0)
    assert in_one_group >= 0.9 * n_clustered
    assert n_clustered >= (60 if method is cc.CACTUS else 102)  # its regions omit rare levels
    cc.save(model, file := io.BytesIO())
    file.seek(0)
    loaded = answers(cc.load(file), X)
    for name, expected in answers(model, X).items():
        assert_array_equal(loaded[name], expected, name)
