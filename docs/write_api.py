"""Write api.md from the public names' signatures and docstrings."""

import inspect
import textwrap
from pathlib import Path
from typing import Any

import catclust as cc

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

`python docs/write_api.py` writes this page from the docstrings. `help` on any name adds an example,
and the details of each method. A table is any of the containers in [Columns](columns.md).
"""


def public_names() -> dict[str, Any]:
    """Give each public class and function under the name that users call it by."""
    names = {}
    for name in sorted(cc.__all__, key=str.lower):
        value = getattr(cc, name)
        if inspect.ismodule(value):
            names |= {f"{name}.{inner}": getattr(value, inner) for inner in value.__all__}
        else:
            names[name] = value
    return names


def is_constructed(cls: type) -> bool:
    """Tell the classes that users call from those of results and errors."""
    return cls is cc.Schema or (hasattr(cls, "fit") and not inspect.isabstract(cls))


def call_of(name: str, value: Any) -> str:
    """Give a signature without its annotations."""
    if inspect.isclass(value) and not is_constructed(value):
        return name
    signature = inspect.signature(value)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return textwrap.fill(f"{name}{inspect.Signature(plain)}", 96, subsequent_indent="    ")


def methods_of(value: Any) -> str:
    """List the public methods that catclust gives an estimator."""
    names = [
        f"`{name}`"
        for name, method in inspect.getmembers(value, inspect.isfunction)
        if not name.startswith(("_", "set_")) and method.__module__.startswith("catclust")
    ]
    return f"\nMethods: {', '.join(names)}.\n" if hasattr(value, "fit") else ""


def entry(name: str, value: Any) -> str:
    """Give one name's section."""
    summary, _, rest = inspect.cleandoc(value.__doc__).replace("``", "`").partition("\n\n")
    details = rest.partition("Examples\n--------")[0]
    block = f"{call_of(name, value)}\n\n{details}".strip()
    return f"\n## {name}\n\n{summary}\n\n```text\n{block}\n```\n{methods_of(value)}"


def render() -> str:
    """Give the whole page."""
    names = public_names()
    links = " · ".join(f"[{name}](#{name.lower().replace('.', '')})" for name in names)
    index = textwrap.fill(links, 100, break_long_words=False)
    return f"{INTRODUCTION}\n{index}\n" + "".join(map(entry, names, names.values()))


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
