"""The package's modules import only downward, and only the documented ones look public."""

import ast
import graphlib
import inspect
import re
from pathlib import Path

import pytest

import catclust as cc

SRC = Path(__file__).parents[1] / "src"
LAYERS = [
    "_checks _knee _lazy _machine _numeric _sampling _state _typing",
    "_native capi",
    "_config _report",
    "_table",
    "_distance",
    "_model",
    "_fit",
    "_cluster",
    "metrics",
    "_analysis",
    "_saving _scoring _sql datasets plot",
    "__init__",
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def name_of(path):
    return ".".join(path.relative_to(SRC).with_suffix("").parts).removesuffix(".__init__")


FILES = sorted(p for p in (SRC / "catclust").rglob("*") if p.suffix in {".py", ".pyi", ".pyx"})
MODULES = set(map(name_of, FILES))


def tree_of(path):
    text = path.read_text("utf-8")
    if path.suffix == ".pyx":
        text = "\n".join(re.findall(r"^\s*(from \S+ import \w.*|import .*)", text, re.MULTILINE))
    return ast.parse(text)


def imports_of(path):
    """List our modules that a file imports anywhere, even in a function or for types alone."""
    found = set()
    for node in ast.walk(tree_of(path)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(SRC).parts[: -node.level] if node.level else ()
            home = ".".join(filter(None, [*package, node.module]))
            inner = [f"{home}.{alias.name}" for alias in node.names]
            found |= {name if name in MODULES else home for name in inner}
    return found & MODULES


def height_of(module):
    return HEIGHTS[[*module.split("."), "__init__"][1]]


@pytest.fixture(scope="module")
def graph():
    graph = {module: set() for module in MODULES}
    for path in FILES:
        graph[name_of(path)] |= imports_of(path)
    assert "catclust._analysis.report" in graph["catclust._analysis.reportable"]  # in a method
    assert "catclust._saving" in graph["catclust"]  # relative, in the stub
    return graph


def test_imports_go_only_downward(graph):
    assert not [(a, b) for a in graph for b in graph[a] if height_of(b) > height_of(a)]


def test_no_modules_import_each_other_in_a_cycle(graph):
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_module_of_ours_is_imported_by_its_name_as_text():
    ours = r"(import_module|__import__)\(\s*(f?[\"'](catclust|\.|\{__)|__name__|__package__)"
    assert not [path for path in FILES if re.search(ours, path.read_text("utf-8"))]


def test_only_documented_modules_look_public():
    public = {module for module in MODULES if "._" not in module} - {"catclust.capi"}
    assert public == {"catclust", "catclust.datasets", "catclust.metrics", "catclust.plot"}


def test_no_estimator_has_more_than_four_of_our_classes_above_it():
    values = [getattr(cc, name) for name in cc.__all__]
    depths = {
        cls: sum(base.__module__.startswith("catclust.") for base in cls.__mro__[1:])
        for cls in values
        if inspect.isclass(cls) and hasattr(cls, "fit")
    }
    assert depths[cc.KModes] > 0
    assert not {cls: depth for cls, depth in depths.items() if depth > 4}


def test_only_a_kind_of_column_knows_its_name():
    compared = r"""\.kind (==|!=|(not )?in) \W{1,2}(nominal|ordinal|numeric|asymm|binned|ignore)"""
    assert not [path for path in FILES if re.search(compared, path.read_text("utf-8"))]
