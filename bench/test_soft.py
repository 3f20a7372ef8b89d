import numpy as np
import pytest
from stepmix import StepMix

import catclust as cc
from bench import workloads
from bench.measure import best_seconds

NOMINAL = cc.Schema(nominal="all")
ONE_RUN = {"n_init": 1, "tol": 0, "random_state": 0, "schema": NOMINAL}


def test_latent_class(race):
    X = workloads.grown(20_000)
    settings = {"n_init": 1, "max_iter": 20, "abs_tol": 0, "random_state": 0, "progress_bar": 0}
    ours, theirs = race(
        "`LatentClass(8, n_init=1, max_iter=20)`, 20,000 rows",
        lambda: cc.LatentClass(8, max_iter=20, **ONE_RUN).fit(X),
        "StepMix",
        lambda: StepMix(8, measurement="categorical", **settings).fit(X),
        must=45,
        aim=80,
    )
    assert ours.n_iter_ == theirs.n_iter_
    assert -ours.score(X) <= -theirs.score(X) * 1.01  # other starts end at other local optima


def test_latent_class_on_a_mixed_table_with_gaps(race):
    """Both take a Gaussian per number. Two columns that are nearly all 0 would collapse one."""
    frame = workloads.adult_with_gaps()[0][:3000]
    frame = frame.drop(columns=[name for name in frame if name.startswith("capital")])
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    numbers, codes = workloads.split(frame)
    X = np.hstack([numbers, np.where(codes < 0, np.nan, codes)])
    parts = {
        "numbers": {"model": "gaussian_diag_nan", "n_columns": numbers.shape[1]},
        "levels": {"model": "categorical_nan", "n_columns": codes.shape[1]},
    }
    settings = {"n_init": 1, "max_iter": 20, "random_state": 0}
    plain = {"distributions": "gaussian", "covariance": "diag", "tol": 0}
    ours, theirs = race(
        "`LatentClass(4, n_init=1, max_iter=20)`, 3,000 Adult rows with 3% gaps",
        lambda: cc.LatentClass(4, **plain, **settings).fit(frame),
        "StepMix",
        lambda: StepMix(4, measurement=parts, abs_tol=0, progress_bar=0, **settings).fit(X),
    )
    assert ours.n_iter_ == theirs.n_iter_
    assert -ours.score(frame) <= -theirs.score(X) * 1.02


def test_awkward_tables(awkward):
    model = cc.LatentClass(8, max_iter=10, **ONE_RUN)
    awkward("`LatentClass`", model.fit, workloads.grown(100_000))


@pytest.mark.parametrize(
    "model",
    [
        cc.LatentClass(8, max_iter=10, **ONE_RUN),
        cc.FuzzyCMeans(8, fuzziness=1.2, max_iter=10, **ONE_RUN),
        cc.FuzzyKModes(8, fuzziness=1.1, max_iter=2, **ONE_RUN),
        cc.ConsensusClustering(
            8,
            estimators=cc.KMeans(12, max_iter=3, **ONE_RUN),
            n_runs=5,
            combiner=cc.KMeans(max_iter=3, **ONE_RUN),
            random_state=0,
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_growth(limit, model):
    X = workloads.grown(1_000_000)
    small, large = (best_seconds(lambda n=n: model.fit(X[:n])) for n in (100_000, len(X)))
    limit(f"`{type(model).__name__}(8)`, time from 100,000 to 1M rows", large / small, 12, "x")
