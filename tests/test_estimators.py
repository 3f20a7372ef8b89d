"""What every public estimator and metric promises. A new one is picked up by itself."""

import itertools
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from inspect import CO_GENERATOR
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import ClusterMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

import catclust as cc
from catclust._distance.definitions import METRICS
from catclust._native import runtime
from tests.exceptions import expected_failed_checks
from tests.support import CONTAINERS, ESTIMATORS, answers, make, partition, tied_frame

CLUSTERERS = [method for method in ESTIMATORS if issubclass(method, ClusterMixin)]
each_estimator = pytest.mark.parametrize("method", ESTIMATORS)
each_clusterer = pytest.mark.parametrize("method", CLUSTERERS)
# A subject is an estimator or the name of a metric.
each_subject = pytest.mark.parametrize("subject", [*ESTIMATORS, *METRICS])


def fit(model, X, **arguments):
    n_rows = len(X) if isinstance(X, list) else X.shape[0]
    return model.fit(X, classes(n_rows), **arguments)


def classes(n_rows):
    return np.arange(n_rows) % 3


def outcome(subject, X, **settings):
    """What a subject makes of a table."""
    if subject in METRICS:
        return {"distances": cc.pdist(X, subject)}
    model = fit(make(subject, **settings), X)
    return answers(model, X) | {"labels": getattr(model, "labels_", np.zeros(0))}


def assert_same(found, expected, tolerance=0.0):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert_allclose(found[name], values, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.fixture(scope="module")
def planted():
    frame, _ = cc.datasets.make_clusters(
        400, n_numeric=2, noise=0.1, missing=0.03, random_state=0, frame="pandas"
    )
    return frame


@parametrize_with_checks(
    [make(method) for method in ESTIMATORS], expected_failed_checks=expected_failed_checks
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn(estimator, check):
    check(estimator)


@each_clusterer
def test_defaults_fit_any_mix_of_columns(method, heart):
    X = heart[0].assign(constant=7, same="a", nothing=None, nan=np.nan)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(X["age"], "D")
    before = X.copy()
    labels = method().fit(X).labels_
    found = np.unique(labels[labels != -1])
    assert len(labels) == len(X)
    assert_array_equal(found, np.arange(len(found)))
    pd.testing.assert_frame_equal(X, before)


@each_subject
def test_containers_column_order_and_level_names_change_no_bit(subject, planted):
    expected = outcome(subject, planted)
    assert len(np.unique(next(iter(expected.values())))) > 1
    renamed = planted.replace({f"v{i}": f"w{9 - i}" for i in range(5)})
    others = [CONTAINERS[name](planted) for name in ("pandas category", "polars", "arrow", "dicts")]
    for X in [*others, cc.encode(planted), planted.iloc[:, ::-1], renamed]:
        assert_same(outcome(subject, X), expected)


@each_subject
@pytest.mark.parametrize("dtype", [bool, float])
def test_sparse_input_equals_dense(subject, dtype):
    rng = np.random.default_rng(0)
    X = (rng.random((150, 12)) < np.eye(3).repeat(4, axis=1)[classes(150)] * 0.8 + 0.05).astype(
        dtype
    )
    X[:, -2:] = X[:, -2:] * np.c_[rng.integers(-300, 300, 150), rng.random(150)]
    assert_same(outcome(subject, sparse.csr_array(X)), outcome(subject, X))


@pytest.mark.parametrize("subject", [*ESTIMATORS, "gower", "euclidean", "manhattan"])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.filterwarnings("ignore:ROCK found")
def test_numbers_kept_as_bytes_change_no_bit(subject, mixed):
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.1 + 3 * np.eye(3).repeat(13, axis=1)[classes(300)])
    counts[:, 0] = rng.integers(256, size=300)
    narrow, wide = (
        pd.DataFrame(counts, dtype=dtype).rename(columns=str) for dtype in (np.uint8, float)
    )
    if mixed:  # which standardises the numbers
        narrow["text"] = wide["text"] = np.resize(["a", "b", None], 300)
    settings = {"n_clusters": 9, "n_init": 2}
    assert_same(outcome(subject, narrow, **settings), outcome(subject, wide, **settings))


@cache
def tied(n_rows, n_numeric=1):
    """Many tiles of ties and gaps, with a dependence to find and sums that round."""
    X = tied_frame(0, n_rows, 6, n_numeric, missing=0.05)
    return X.assign(c1=X["c0"], z=np.random.default_rng(0).normal(size=n_rows))


def worth_splitting(subject):
    """A table on which the subject's passes are shared out. One under 20 µs stays on its thread."""
    if subject is cc.AgglomerativeClustering:  # whose pass is a search from one cluster
        return tied(2000, n_numeric=200)
    if subject in METRICS or (subject is not cc.CLARA and "metric" in subject().get_params()):
        return tied(2000)
    return tied(6000 if subject is cc.ECCASClassifier else 40_000)


def on_threads(n_threads, job):
    """Run a job, and check that it had so many threads, even on a machine with fewer cores."""

    def run():
        runtime.thread_cap.set(n_threads)
        with threadpool_limits(n_threads):
            before = set(Path("/proc/self/task").iterdir())
            result = job()
            assert len(set(Path("/proc/self/task").iterdir()) - before) == n_threads - 1
        return result

    with ThreadPoolExecutor(1) as pool:  # OpenMP gives a new thread a new team, at its first need
        return pool.submit(run).result()


@each_subject
def test_thread_count_changes_no_bit(subject):
    X = worth_splitting(subject)

    def state():
        if subject in METRICS:
            return cc.pdist(X, subject).tobytes()
        model = fit(make(subject, n_clusters=9, n_init=2, max_iter=8), X)
        return pickle.dumps((model, answers(model, X)))

    assert len({on_threads(n_threads, state) for n_threads in (1, 2, 3)}) == 1


def test_a_job_too_small_to_split_is_noticed():
    with pytest.raises(AssertionError):
        on_threads(2, lambda: cc.KModes(2).fit(tied(100)))


@each_subject
def test_instruction_sets_agree_to_rounding(subject, planted):
    before, outcomes = runtime.current_isa(), []
    try:
        for isa in runtime.available_isas():
            runtime.select_isa(isa)
            outcomes.append(outcome(subject, planted))
    finally:
        runtime.select_isa(before)
    for found in outcomes[1:]:
        assert_same(found, outcomes[0], 1e-4)


# These draw rows or take them in a random order. Under Goodall's metrics, copies of a row are at a
# positive distance from each other. For all of them, only the statistics are promised.
UNLIKE_COPIES = {cc.ECCASClassifier, cc.GrowingCellStructures, cc.SeededKMeans, cc.TwoStep}
UNLIKE_COPIES |= {cc.CLARA, cc.ConsensusClustering, cc.GeneticClustering}
UNLIKE_COPIES |= {name for name in METRICS if name.startswith("goodall")}


def takes_weights(subject):
    return subject in METRICS or has_fit_parameter(subject, "sample_weight")


@pytest.mark.parametrize("subject", list(filter(takes_weights, [*ESTIMATORS, *METRICS])))
def test_a_weight_is_so_many_copies(subject, planted):
    weights = np.random.default_rng(0).integers(1, 4, len(planted))
    rows, y = np.repeat(np.arange(len(planted)), weights), classes(len(planted))
    if subject in METRICS:
        model = cc.KMedoids(3, metric=subject, init="build")
    else:
        model = make(subject, algorithm="batch")
        if "init" in model.get_params():
            model.set_params(init=fit(make(subject), planted[:100]))
    weighted = clone(model).fit(planted, y, sample_weight=weights)
    copied = model.fit(planted.iloc[rows], y[rows])
    for ours, theirs in zip(weighted.schema_.columns, copied.schema_.columns, strict=True):
        assert ours.levels == theirs.levels
        assert_allclose(*([*c.counts, *c.edges, c.mean, c.std] for c in (ours, theirs)))
    if subject not in UNLIKE_COPIES:
        assert_same(answers(weighted, planted), answers(copied, planted), 1e-6)


@each_estimator
def test_new_rows(method, planted):
    model = fit(make(method), planted)
    expected = answers(model, planted)
    reordered = planted.iloc[:, ::-1].assign(extra=[[]] * len(planted))
    assert_same(answers(model, reordered), expected)
    assert_same(answers(pickle.loads(pickle.dumps(model)), planted), expected)
    strange = planted[:2].assign(nominal_0="new", numeric_0=1e6)
    for name, values in answers(model, pd.concat([planted[5:6], strange])).items():
        assert_array_equal(values[0], expected[name][5])
    with pytest.raises(ValueError, match=r"lacks.*'nominal_3'"):
        answers(model, planted.drop(columns="nominal_3"))
    with pytest.raises(ValueError, match="Row 0 of column 'numeric_1' is infinite"):
        answers(model, planted.assign(numeric_1=np.inf))


@each_clusterer
def test_an_empty_row_is_left_out_and_labelled_minus_one(method, planted):
    X = planted.reindex([*range(100), -1, *range(100, 400)])
    model = make(method).fit(X)
    assert model.labels_[100] == model.predict(X)[100] == -1
    assert_array_equal(np.delete(model.labels_, 100), make(method).fit(planted).labels_)


@each_clusterer
def test_rows_of_weight_zero_have_no_say(method, planted):
    X = pd.concat([planted[:5].assign(nominal_0="odd", numeric_0=1e3), planted])
    model = make(method).fit(X, sample_weight=[0] * 5 + [1] * len(planted))
    assert_array_equal(model.labels_[5:], make(method).fit(planted).labels_)


@each_estimator
def test_a_failed_fit_leaves_the_model_as_it_was(method, planted):
    model = make(method)
    with pytest.raises(NotFittedError):
        answers(model, planted)
    before = pickle.dumps(fit(model, planted[:150]))
    failures = [
        (planted[:0], {}, "no rows"),
        (planted.assign(numeric_0=-np.inf), {}, "'numeric_0' is infinite"),
        (planted[["numeric_0"]] * np.nan, {}, "Every cell of X is missing"),
    ]
    if takes_weights(method):
        failures += [
            (planted, {"sample_weight": [1, -1] * 200}, "row 1 has -1"),
            (planted, {"sample_weight": [1, 2]}, "sample_weight has shape"),
        ]
    for X, arguments, message in failures:
        with pytest.raises(ValueError, match=message):
            fit(model, X, **arguments)
        assert pickle.dumps(model) == before


def count_calls(job, stop_at=None):
    """Count a job's calls of the package's functions, and press Ctrl-C at one of them."""
    counter = itertools.count()

    def watch(frame, _event, _argument):
        is_ours = frame.f_globals.get("__name__", "").startswith("catclust.")
        is_call = not frame.f_code.co_flags & CO_GENERATOR
        if is_ours and is_call and next(counter) == stop_at:
            raise KeyboardInterrupt

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        job()
    finally:
        sys.settrace(before)
    return next(counter)


@pytest.mark.parametrize(
    ("method", "verb"),
    [(m, verb) for m in ESTIMATORS for verb in ("fit", "partial_fit") if hasattr(m, verb)],
)
def test_an_interrupted_fit_leaves_the_model_as_it_was(method, verb, planted):
    before = pickle.dumps(fit(make(method), planted[:150]))
    batch, y = planted[150:300].replace("v0", "new"), classes(150)
    getattr(pickle.loads(before), verb)(batch, y)  # fills the caches, whose misses are calls too
    learn = getattr(pickle.loads(before), verb)
    n_calls = count_calls(lambda: learn(batch, y))
    for stop_at in (n_calls * 4 // 5, n_calls - 1):
        model = pickle.loads(before)
        expected = pickle.dumps(model)
        with pytest.raises(KeyboardInterrupt):
            count_calls(lambda model=model: getattr(model, verb)(batch, y), stop_at)
        assert pickle.dumps(model) == expected


@each_clusterer
def test_verbose_shows_a_bar(method, planted, capsys):
    make(method).fit(planted)
    assert capsys.readouterr() == ("", "")
    make(method).set_params(verbose=1).fit(planted)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("method", [cc.KPrototypes, cc.KMedoids, cc.LatentClass])
def test_centres_with_a_column_named_fit_are_no_estimator(method):
    shirts = pd.DataFrame({"fit": ["slim", "slim", "loose", "loose"], "chest": [88, 90, 118, 120]})
    model = method(2, init=shirts.iloc[[2, 0]]).fit(shirts)
    assert partition(model.labels_) == partition([0, 0, 1, 1])


@pytest.mark.parametrize("name", ["precomputed", "Precomputed"])
def test_precomputed_distances_are_split_both_ways_in_a_search(name, planted):
    model, distances = cc.KMedoids(metric=name, random_state=0), cc.pairwise_distances(planted)
    search = GridSearchCV(model, {"n_clusters": [1, 3]}, cv=2, error_score="raise")
    assert search.fit(distances).best_params_ == {"n_clusters": 3}
