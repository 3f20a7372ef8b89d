import numpy as np
import pytest
from numpy.testing import assert_array_equal

import catclust as cc


def test_mushroom_has_its_published_shape(mushroom):
    X, y = mushroom
    assert (X.shape, X.nunique().sum(), (y == "poisonous").sum()) == ((8124, 22), 117, 3916)
    assert (X["stalk-root"] == "unknown").sum() == 2480


@pytest.mark.parametrize("frame", ["pandas", "polars", "pyarrow"])
def test_every_frame_holds_the_same_heart_data(frame):
    assert_array_equal(
        cc.pdist(cc.datasets.load_heart(frame)[0]), cc.pdist(cc.datasets.load_heart()[0])
    )


def test_the_generator_is_seeded_and_leaves_gaps():
    first, second = (
        cc.datasets.make_clusters(n_numeric=2, missing=0.1, random_state=0, frame="pandas")
        for _ in range(2)
    )
    assert first[0].equals(second[0])
    assert first[0].isna().mean().mean() == pytest.approx(0.1, abs=0.01)
    assert np.ptp(np.bincount(first[1])) == 1


def test_the_surveys_weights_give_the_stated_population():
    X, y = cc.datasets.make_survey(20_000, random_state=0)
    shares = np.bincount(y, X["weight"]) / X["weight"].sum()
    assert shares == pytest.approx([0.38, 0.31, 0.31], abs=0.015)
    assert np.mean(y == 2) < 0.22


def test_households_stay_the_same_or_lapse():
    (_, before), (later, after) = (
        cc.datasets.make_households(month=month, random_state=0) for month in (0, 3)
    )
    assert set(after[before != after]) == {3}
    assert np.mean(after[before != 3] == 3) == pytest.approx(1 - 0.98**3, abs=0.015)
    assert str(later["last_order"].max()) == "2024-09-28"
