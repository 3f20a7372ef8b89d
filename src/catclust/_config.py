"""How the package runs on this machine."""

from importlib import resources
from importlib.metadata import version
from pathlib import Path

from catclust._native import runtime


def show_config() -> None:
    """Print the version, the instruction set and the thread count in use.

    The environment variables ``CATCLUST_ISA`` and ``OMP_NUM_THREADS`` override the last two, and
    threadpoolctl limits the threads of a block of code.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.show_config()
    catclust ...
    instruction set: ...
    threads: ...
    """
    print(f"catclust {version('catclust')}")
    available = ", ".join(runtime.available_isas())
    print(f"instruction set: {runtime.current_isa()} (available: {available})")
    cause = "" if runtime.HAS_THREADS else " (BUILT WITHOUT OPENMP: install libomp and build again)"
    print(f"threads: {runtime.thread_count()}{cause}")


def get_include() -> str:
    """Give the folder of the C headers, which an extension that cimports `catclust.capi` needs.

    Examples
    --------
    >>> import os
    >>> import catclust as cc
    >>> os.path.exists(os.path.join(cc.get_include(), "catclust", "catclust.h"))
    True
    """
    header = resources.files("catclust") / "include" / "catclust" / "catclust.h"
    return str(Path(str(header)).parents[1])
