"""The package inside another program: Python threads, and the C API as Cython sees it."""

import re
import sys
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from threading import Event

import numpy as np
from numpy.testing import assert_array_equal

import catclust as cc
from catclust._native.runtime import reporter
from tests.support import run_python, tied_frame

ROOT = Path(__file__).parents[1]


def found_in(paths, pattern):
    return {name for path in paths for name in re.findall(pattern, path.read_text(), re.MULTILINE)}


def test_threads_that_share_a_table_get_the_serial_results():
    X = cc.encode(tied_frame(seed=0, n_rows=700, n_nominal=6, n_numeric=2, missing=0.1))
    seeded = [cc.KPrototypes, cc.KMedoids, cc.LatentClass, cc.FuzzyCMeans, cc.TwoStep]
    jobs = [lambda kind=kind: kind(4, random_state=0).fit_predict(X) for kind in seeded]
    jobs += [
        lambda: cc.pdist(X),
        lambda: cc.linkage(X),
        lambda: cc.SOM((3, 3), random_state=0).fit_predict(X),
        lambda: cc.GrowingCellStructures(8, random_state=0).fit_predict(X),
        lambda: cc.NearestNeighbors(3).fit(X).kneighbors(X)[1],
    ]
    with ThreadPoolExecutor(12) as pool:
        futures = [[pool.submit(job) for _ in range(3)] for job in jobs]
    for job, repeats in zip(jobs, futures, strict=True):
        assert_array_equal([future.result() for future in repeats], [job()] * 3)


def test_threads_are_inside_the_core_at_the_same_time():
    """With no forced switches, this thread sees both calls half done only if they free the GIL."""
    X = cc.encode(np.random.default_rng(0).random((4000, 1500)))
    outs = np.full((2, len(X) * (len(X) - 1) // 2), -1, np.float32)
    seen = Event()

    def stop_once_seen(_):
        if seen.is_set():
            raise CancelledError

    def measure(out):
        reporter.set(stop_once_seen)
        cc.pdist(X, "euclidean", out=out)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(2) as pool:
            futures = [pool.submit(measure, out) for out in outs]
            while (outs[:, 0] == -1).any() and not any(future.done() for future in futures):
                time.sleep(0.001)
            seen.set()
    finally:
        sys.setswitchinterval(interval)
    assert [type(future.exception()) for future in futures] == [CancelledError] * 2
    assert (outs[:, 0] != -1).all()


def test_names_can_first_be_used_from_many_threads_at_once():
    """Imports that overlap fail only now and then, so this requires that they take turns."""
    code = """
        import sys
        from concurrent.futures import ThreadPoolExecutor
        from threading import get_ident
        import catclust as cc
        importers = []
        sys.addaudithook(lambda event, _: event == "import" and importers.append(get_ident()))
        names = ["KModes", "KMedoids", "metrics", "segment", "SOM", "ECCASClassifier"]
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(cc.__getattr__, names))
        print(1 + sum(a != b for a, b in zip(importers, importers[1:])) <= len(names))
    """
    assert run_python(code) == "True"


def test_distances_and_trees_import_no_heavy_library():
    code = """
        import sys
        import catclust as cc
        rows = [[1, "a"], [2, "b"], [4, "b"]]
        cc.pdist(rows), cc.cdist(rows, rows), cc.cut(cc.linkage(rows), 2)
        print("KModes" in dir(cc), {"sklearn", "pandas", "matplotlib", "scipy"} & set(sys.modules))
    """
    assert run_python(code) == "True set()"


def test_cython_gets_the_whole_c_api():
    headers = list(Path(cc.get_include()).glob("catclust/*.h"))
    functions = found_in(headers, r"\b(catclust_\w+)\([\w\s]")
    assert set(import_module("catclust.capi").__pyx_capi__) == functions
    names = r"\b(?:CATCLUST|catclust)_\w+"
    macros = found_in(headers, r"^#(?:define|ifdef) (\w+)") - {"CATCLUST_API_VERSION"}
    assert found_in([ROOT / "src/catclust/_native/core.pxd"], names) == (
        found_in(headers, names) - macros
    )


def declarations_in(folder):
    for path in folder.glob("*.h"):
        text = re.sub(r"/\*.*?\*/|^#[^\n]*", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)
        yield from re.findall(r"[^;{]*(?:\{[^}]*\}(?:catclust_\w+;)?|;)", "".join(text.split()))


def test_the_released_declarations_stand():
    """An enum may gain members at its end. Nothing else may change."""
    today = set(declarations_in(ROOT / "include/catclust"))
    released = set(declarations_in(ROOT / "tests/install/released/catclust"))
    assert len(released) > 50
    for old in released:
        if old.startswith("typedefenum"):
            members, name = old.split("}")
            assert any(new.startswith(members) and new.endswith("}" + name) for new in today)
        else:
            assert old in today


def test_the_native_tests_call_every_entry_point():
    entry_points = r"\bcatclust_status\s+(\w+)\("
    public = found_in(ROOT.glob("include/catclust/*.h"), entry_points)
    inner = {"cc_end", "cc_grow_tree"}  # reached only through others
    inner |= {"cc_pack_blocks", "cc_own_entries", "cc_entries_restore"}
    inner |= {"cc_fail", "cc_explain", "cc_score", "cc_score_values", "cc_apply_rule"}
    private = found_in(ROOT.glob("src/core/**/*.h"), entry_points) - inner
    assert public
    assert private
    assert private <= found_in(ROOT.glob("tests/native/*calls.c"), r"(\w+)\(")
    assert public <= found_in(ROOT.glob("tests/native/fuzz_*.c"), r"(\w+)\(")
