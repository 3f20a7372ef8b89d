"""Python threads share models and tables. `make test-pythons` runs this with no GIL too."""

import pickle
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import catclust as cc
from catclust._state import cached_property

N_THREADS = 4
PUBLIC = [getattr(cc, name) for name in cc.__all__]  # not from support.py, which needs Polars
METHODS = [value for value in PUBLIC if hasattr(value, "fit_predict") and not isabstract(value)]


def at_once(function):
    barrier = Barrier(N_THREADS)

    def run(_):
        barrier.wait()
        return function()

    with ThreadPoolExecutor(N_THREADS) as pool:
        return list(pool.map(run, range(N_THREADS)))


def test_no_module_turns_the_gil_on():
    sources = list((Path(__file__).parents[1] / "src/catclust/_native").glob("*.pyx"))
    assert sources
    for name in ["capi", *(f"_native.{source.stem}" for source in sources)]:
        import_module(f"catclust.{name}")
    has_gil = sys.version_info < (3, 13) or sys._is_gil_enabled()
    assert has_gil != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_threads_that_race_for_a_cached_value_get_the_same_one():
    barrier = Barrier(N_THREADS)

    class Holder:
        @cached_property
        def handle(self):
            barrier.wait(60)
            return object()

    holder = Holder()
    assert set(at_once(lambda: holder.handle)) == {holder.handle}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_threads_share_a_table_to_fit_and_a_model_to_predict(method):
    X, y = cc.datasets.make_clusters(150, n_numeric=2, random_state=0, frame="pandas")
    table = cc.encode(X)
    wanted = {"n_clusters": 3, "n_init": 1, "n_runs": 3, "random_state": 0}
    settings = {name: value for name, value in wanted.items() if name in method().get_params()}

    models = at_once(lambda: method().set_params(**settings).fit(table, y))
    alone = method().set_params(**settings).fit(table, y)
    for model in models:
        assert_array_equal(model.labels_, alone.labels_)

    if hasattr(alone, "predict"):
        fresh = pickle.loads(pickle.dumps(alone))  # so the threads race to build its handles
        assert_array_equal(at_once(lambda: fresh.predict(X)), [alone.predict(X)] * N_THREADS)


def test_threads_share_a_scorer(tmp_path):
    X, _ = cc.datasets.load_heart("pandas")
    model = cc.KPrototypes(3, random_state=0).fit(X)
    cc.save(model, tmp_path / "model")
    scorer, records = cc.load_scorer(tmp_path / "model"), X.to_dict("records")
    labels = at_once(lambda: [scorer.predict_one(record) for record in records])
    assert_array_equal(labels, np.tile(model.labels_, (N_THREADS, 1)))
