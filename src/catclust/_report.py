"""What a call tells its user on the way: warnings and progress."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from catclust._native.runtime import reporter

_LIBRARIES = ("catclust.", "sklearn.")  # whose mixins give fit_predict and fit_transform
_is_quiet = ContextVar("is_quiet", default=False)


class DataWarning(UserWarning):
    """Something in a table is probably not what its owner meant.

    Examples
    --------
    >>> import warnings
    >>> import catclust as cc
    >>> with warnings.catch_warnings(action="ignore", category=cc.DataWarning):
    ...     table = cc.encode([["Aa"], ["aa"]])
    """


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn from the line of the user's code that called the package."""
    if _is_quiet.get():
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back the warnings of inner steps, in this thread only. The user has had theirs."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def progress(verbose: int, title: str, n_steps: int = 1) -> Iterator[Callable[[], None]]:
    """Show a bar if asked to. Call the result after each step; native calls fill the steps in."""
    if not verbose:
        yield lambda: None
        return
    from tqdm.auto import tqdm  # noqa: PLC0415 - slow to import, and seldom needed

    steps_done = 0

    def show(share_of_step: float) -> None:
        bar.update(max(0, min(steps_done + share_of_step, n_steps) - bar.n))

    def advance() -> None:
        nonlocal steps_done
        steps_done += 1
        show(0)

    with tqdm(total=n_steps, desc=title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        token = reporter.set(show)
        try:
            yield advance
            show(n_steps)
        finally:
            reporter.reset(token)


@contextmanager
def substeps(n_steps: int) -> Iterator[Callable[[], None]]:
    """Divide the present step of a bar into at most `n_steps`. Call the result after each."""
    show = reporter.get()
    if show is None:
        yield lambda: None
        return
    steps_done = 0

    def advance() -> None:
        nonlocal steps_done
        steps_done += 1
        show(steps_done / n_steps)

    token = reporter.set(lambda share_of_step: show((steps_done + share_of_step) / n_steps))
    try:
        yield advance
    finally:
        reporter.reset(token)
