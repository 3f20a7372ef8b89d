"""Imports that wait until they are needed, and optional dependencies."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from threading import RLock
from typing import Any

import lazy_loader

# Threads that enter scikit-learn's circular imports at different points get half-made modules.
_LOADING = RLock()


def attach(
    package: str, file: str, check: Callable[[], None] = lambda: None
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Give a package's ``__getattr__``, ``__dir__`` and ``__all__``, from its stub file."""
    find, list_names, names = lazy_loader.attach_stub(package, file)

    def load(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        check()
        with _LOADING:
            value = vars(sys.modules[package])[name] = find(name)
        return value

    return load, list_names, names


def require_extra(extra: str, module: str, user: str) -> None:
    """Say what to install if `module` is absent."""
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f"{user} needs {module}, of catclust's {extra} extra: pip install {module}", name=module
        )
