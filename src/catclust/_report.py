"""What a call tells its user on the way: warnings, progress and estimates of time."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from catclust._native.runtime import reporter

_LIBRARIES = ("catclust.", "sklearn.")  # whose mixins give fit_predict and fit_transform
_is_quiet = ContextVar("is_quiet", default=False)

LONG_SECONDS = 60.0  # of work left, beyond which a call says so
LAP_SECONDS = 0.4  # the least time over which a pace is measured
clock = time.thread_time  # which stands still while other programs have the core


class DataWarning(UserWarning):
    """Something in a table is probably not what its owner meant.

    Examples
    --------
    >>> import warnings
    >>> import catclust as cc
    >>> with warnings.catch_warnings(action="ignore", category=cc.DataWarning):
    ...     table = cc.encode([["Aa"], ["aa"]])
    """


class LongCallWarning(UserWarning):
    """At its pace so far, a call will take over a minute more. The message names a quicker way.

    As an error, it stops such a call within about a second.

    Examples
    --------
    >>> import warnings
    >>> import catclust as cc
    >>> with warnings.catch_warnings(action="error", category=cc.LongCallWarning):
    ...     tree = cc.diana([[0], [1], [5]])
    """


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Warn from the line of the user's code that called the package."""
    if not _is_quiet.get():
        _warn_caller(message, category)


def _warn_caller(message: str, category: type[Warning]) -> None:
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


class Pace:
    """Times native calls by the shares of their work that they report, and warns once if slow.

    It takes two slow laps in a row, so neither a call's preparations nor one stall can set it off.
    """

    def __init__(self, title: str, quicker: str) -> None:
        self.title, self.quicker, self.forward = title, quicker, reporter.get()
        self.lap_start = self.lap_share = 0.0
        self.was_slow = self.has_warned = False

    def __call__(self, share: float) -> None:
        """Take a report, and pass it on to any bar."""
        if self.forward is not None:
            self.forward(share)
        now = clock()
        if not 0 < self.lap_share <= share:  # a call is preparing, or another has begun
            self.lap_start, self.lap_share, self.was_slow = now, share, False
        elif share > self.lap_share and now - self.lap_start >= LAP_SECONDS:
            seconds_left = (now - self.lap_start) * (1 - share) / (share - self.lap_share)
            is_slow = seconds_left > LONG_SECONDS
            if is_slow and self.was_slow and not self.has_warned:
                self.has_warned = True
                _warn_caller(  # even from a quiet step, since no outer one can know
                    f"{self.title} will take roughly {_in_words(seconds_left)} more. "
                    + self.quicker,
                    LongCallWarning,
                )
            self.lap_start, self.lap_share, self.was_slow = now, share, is_slow


def _in_words(seconds: float) -> str:
    units = {"days": 86400, "hours": 3600, "minutes": 60}
    unit = next((name for name, size in units.items() if seconds >= 2 * size), "seconds")
    return f"{seconds / units.get(unit, 1):,.0f} {unit}"


@contextmanager
def progress(
    verbose: int, title: str, n_steps: int = 1, *, quicker: str = ""
) -> Iterator[Callable[[], None]]:
    """Show a bar if asked to. Call the result after each step; native calls fill the steps in.

    Work that can be quadratic gives advice in `quicker`, and then warns if it will take long.
    """
    if not (verbose or quicker):
        yield lambda: None
        return
    with ExitStack() as stack:
        advance = stack.enter_context(_bar(title, n_steps)) if verbose else lambda: None
        if quicker:
            stack.callback(reporter.reset, reporter.set(Pace(title, quicker)))
        yield advance


@contextmanager
def _bar(title: str, n_steps: int) -> Iterator[Callable[[], None]]:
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
