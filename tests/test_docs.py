"""The examples in the docstrings, the README and the docs all run."""

import doctest
import importlib
import inspect
import re
import runpy
from pathlib import Path

import pytest

import catclust as cc

ROOT = Path(__file__).parents[1]
SOURCES = sorted((ROOT / "src" / "catclust").rglob("*.py"))
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text()], ids=lambda path: path.stem
)
def test_docstring_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    result = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    assert result.attempted
    assert not result.failed


def test_every_public_name_has_an_example():
    public = [getattr(cc, name) for name in cc.__all__]
    public += [
        getattr(module, name)
        for module in public
        if inspect.ismodule(module)
        for name in module.__all__
    ]
    assert not [
        value for value in public if not inspect.ismodule(value) and ">>>" not in value.__doc__
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(block, names)
    assert "cc" in names


def test_the_reference_lists_every_public_name():
    expected = []
    for name in cc.__all__:
        value = getattr(cc, name)
        inner = inspect.ismodule(value)
        expected += [f"{name}.{member}" for member in value.__all__] if inner else [name]
    reference = (ROOT / "docs" / "reference.rst").read_text("utf-8")
    assert sorted(re.findall(r"^   ([\w.]+)$", reference, re.MULTILINE)) == sorted(expected)


def test_links_lead_somewhere():
    """In the repository. `make docs` checks those of the site."""
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("bench/study/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"


def test_the_demo(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    assert "instruction set" in capsys.readouterr().out
