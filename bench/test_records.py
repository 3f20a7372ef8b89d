"""Single records and small fits, where the fixed cost of a call is all there is."""

import subprocess
import sys
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import catclust as cc
from bench import report
from bench.measure import best_seconds
from bench.workloads import adult

PEER = "scikit-learn scaler, one-hot and `KMeans`"


def pipeline(k):
    numbers = list(adult().select_dtypes("number"))
    one_hot = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((StandardScaler(), numbers), remainder=one_hot)
    return make_pipeline(columns, KMeans(k, n_init=1, random_state=0))


@pytest.fixture(scope="module")
def model():
    return cc.KPrototypes(8, n_init=1, random_state=0).fit(adult())


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    cc.save(model, saved := tmp_path_factory.mktemp("records") / "adult.catclust", labels=False)
    return saved


def latency(call, number=300):
    return report.duration(min(timeit.repeat(call, number=number, repeat=15)) / number)


@pytest.mark.parametrize(
    ("form", "must", "aim"), [("a dictionary", 1000, 3000), ("a one-row pandas frame", 25, 60)]
)
def test_one_row(race, model, form, must, aim):
    frame, peer = adult()[:1], pipeline(8).fit(adult()[:5000])
    X = frame.to_dict("records") if form == "a dictionary" else frame
    ours, _ = race(
        f"`KPrototypes.predict`, {form}",
        partial(model.predict, X),
        PEER,
        partial(peer.predict, frame),
        must=must,
        aim=aim,
        repeats=30,
    )
    assert ours == model.labels_[:1]


def test_a_small_fit(race):
    X = adult()[:100]
    ours, _ = race(
        "`KPrototypes(3, n_init=1)`, 100 pandas rows",
        lambda: cc.KPrototypes(3, n_init=1, random_state=0).fit(X),
        PEER,
        lambda: pipeline(3).fit(X),
        must=25,
        aim=50,
        repeats=10,
    )
    assert ours.n_clusters_ == 3


@pytest.mark.parametrize("n_init", ["auto", 1])
def test_small_fits_in_a_thread_pool(record, n_init):
    groups = [adult()[start : start + 100] for start in range(0, 20_000, 100)]

    def fit_all(n_threads):
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(lambda X: cc.KPrototypes(3, n_init=n_init).fit(X), groups))

    one, two = (best_seconds(partial(fit_all, n)) for n in (1, 2))
    job = f"200 fits of `KPrototypes(3, n_init={n_init!r})` on 100 rows, in a thread pool"
    record("threads", [job, report.duration(one), report.ratio(one / two, one / two < 1.7)])


def test_each_kind_of_record(record, model, path):
    frame = adult()[:1]
    (row,) = frame.to_dict("records")
    plain = frame.rename(columns=lambda name: name.replace("-", "_"))
    renamed = cc.KPrototypes(8, n_init=1).fit(adult()[:5000].set_axis(plain.columns, axis=1))
    calls = {
        "a dictionary": partial(model.predict_one, row),
        "a dictionary with a new level": partial(model.predict_one, row | {"race": "new"}),
        "a list": partial(model.predict_one, list(row.values())),
        "a named tuple": partial(renamed.predict_one, next(plain.itertuples())),
        "a pandas Series": partial(model.predict_one, frame.iloc[0]),
    }
    for form, call in calls.items():
        record("records", [f"`predict_one`, {form}", latency(call)])
    record("records", ["`predict`, a dictionary in a list", latency(partial(model.predict, [row]))])
    record("records", ["`predict`, a one-row pandas frame", latency(partial(model.predict, frame))])
    scorer = cc.load_scorer(path)
    record("records", ["`load_scorer`, a dictionary", latency(partial(scorer.predict_one, row))])
    assert scorer.predict_one(row) == model.predict_one(row) == model.labels_[0]


def test_each_kind_of_model(record):
    X = adult()[:2000]
    row = X.iloc[0].to_dict()
    models = {
        "`KMedoids(8)`": cc.KMedoids(8, random_state=0).fit(X),
        "`TwoStep(8)`": cc.TwoStep(8).fit(X),
        "`segment(X, 5)`": cc.segment(X, 5, random_state=0),
        "`DBSCAN` on 2,000 rows, which has no scorer": cc.DBSCAN().fit(X),
    }
    for name, fitted in models.items():
        call = partial(fitted.predict_one, row)
        record("records", [f"`predict_one`, a dictionary, {name}", latency(call, 30)])
        assert call() == fitted.predict(X)[0]


@pytest.mark.parametrize("loader", ["load_scorer", "load"])
def test_a_cold_start(record, path, loader):
    code = f"import catclust; catclust.{loader}({str(path)!r}).predict_one({{}})"
    seconds = best_seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))
    record("records", [f"A new process, to a label by `{loader}`", report.duration(seconds)])


def test_from_c(record, model, path, tmp_path):
    program = tmp_path / "score"
    (core,) = {
        line.split()[-1]
        for line in Path("/proc/self/maps").read_text().splitlines()
        if "catclust_core" in line
    }
    source = Path(__file__).with_name("score_record.c")
    flags = ["-O2", f"-I{cc.get_include()}", f"-Wl,-rpath,{Path(core).parent}"]
    subprocess.run(["cc", *flags, source, core, "-o", program], check=True)
    cells = map(str, adult().iloc[0])
    printed = subprocess.run([program, path, *cells], check=True, capture_output=True, text=True)
    forms = ["values in order", "named values", "named text, numbers included"]
    for form, line in zip(forms, printed.stdout.splitlines(), strict=True):
        label, seconds = line.split()
        record("records", [f"`catclust_model_predict`, {form}", report.duration(float(seconds))])
        assert int(label) == model.labels_[0]


def test_an_arrow_batch(record, model, path):
    scorer, table = cc.load_scorer(path), pa.table(adult())
    seconds = best_seconds(lambda: scorer.predict(table), 9) / len(table)
    record("records", ["`catclust_model_predict_arrow`, per row", report.duration(seconds)])
    assert (scorer.predict(table) == model.labels_).all()
