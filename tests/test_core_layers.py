"""The folders of the C core are layers, and each includes only those below it."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

CORE = Path(__file__).parents[1] / "src/core"
LAYERS = [
    "runtime",
    "cells",
    "table",
    "kernels",
    "distance",
    "index",
    "summary",
    "model",
    "algorithms",
]
LAYERS += ["scorer"]


def includes():
    """Give each private include as the path of the includer and that of the header."""
    pairs = [
        (source.relative_to(CORE), Path(header))
        for source in CORE.rglob("*.[ch]")
        for header in re.findall(r'^#\s*include "(?!catclust/)(.+)"', source.read_text(), re.M)
    ]
    assert pairs
    return pairs


def test_every_folder_is_a_layer():
    assert {path.relative_to(CORE).parts[0] for path in CORE.rglob("*.[ch]")} == set(LAYERS)


def test_no_layer_includes_a_higher_one():
    assert not [
        f"{source} includes {header}"
        for source, header in includes()
        if LAYERS.index(header.parts[0]) > LAYERS.index(source.parts[0])
    ]


def test_algorithms_include_one_another_in_no_cycle():
    graph = TopologicalSorter()
    for source, header in includes():
        user, used = (Path(*path.parts[:2]).with_suffix("") for path in (source, header))
        if source.parts[0] == "algorithms" and user != used:
            graph.add(user, used)
    graph.prepare()  # raises CycleError
    assert graph.get_ready()
