"""What differs between systems and builds."""

import subprocess
import sys
from pathlib import Path

import catclust as cc
from catclust._native import runtime

# The dependencies load first, as the system that they are really on. Then POSIX is taken away.
WITHOUT_POSIX = """
import os, sys
import psutil, scipy.cluster, scipy.stats, sklearn.cluster, sklearn.metrics, tqdm.auto, uuid
import importlib.metadata, importlib.resources, tempfile, threadpoolctl

sys.platform = "win32"
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
for name in ("chown", "fchown", "fchmod", "sysconf", "fork", "getuid", "sched_getaffinity"):
    vars(os).pop(name, None)

import catclust as cc
from catclust import _machine

assert 0 < _machine.available_memory() <= psutil.virtual_memory().total
assert all(getattr(cc, name) for name in cc.__all__ if name != "plot")
X, _ = cc.datasets.load_heart()
for k in (2, 3):  # the second file replaces the first
    model = cc.KPrototypes(k, n_init=1).fit(X)
    cc.save(model, sys.argv[1])
assert (cc.load(sys.argv[1]).predict(X) == model.labels_).all()
"""


def test_the_package_needs_no_posix(tmp_path):
    subprocess.run([sys.executable, "-c", WITHOUT_POSIX, tmp_path / "model"], check=True)
    assert cc.load(tmp_path / "model").n_clusters == 3


def test_one_file_of_the_core_includes_the_headers_of_a_system():
    core = Path(__file__).parents[1] / "src/core"
    headers = "<sys/", "<unistd.h>", "<pthread.h>", "<sched.h>", "<time.h>", "<windows.h>"
    users = [
        p.name for p in core.rglob("*.[ch]") if any(h in p.read_text("utf-8") for h in headers)
    ]
    assert users == ["system.c"]


def test_show_config_tells_of_a_build_without_threads(monkeypatch, capsys):
    for has_threads in (True, False):
        monkeypatch.setattr(runtime, "HAS_THREADS", has_threads)
        cc.show_config()
        assert ("WITHOUT OPENMP" in capsys.readouterr().out) != has_threads
