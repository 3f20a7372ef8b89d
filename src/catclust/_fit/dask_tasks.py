"""Mapping a function over partitions with Dask, and adding up its results."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from dask.delayed import delayed

from catclust._native.runtime import thread_cap

_FAN_IN = 8


class Task:
    """A call whose first arguments are constants. Dask would search bare ones for collections."""

    def __init__(self, function: Callable[..., Any], *constants: Any) -> None:
        self.function, self.constants = function, constants

    def __call__(self, *arguments: Any) -> Any:
        """Run on one thread, because Dask runs a task per core."""
        token = thread_cap.set(1)
        try:
            return self.function(*self.constants, *arguments)
        finally:
            thread_cap.reset(token)

    def over(self, *columns: Sequence[Any]) -> list[Any]:
        """Plan one call per partition."""
        task = delayed(self, pure=False)
        return [task(*arguments) for arguments in zip(*columns, strict=True)]


def add_up(tasks: list[Any]) -> Any:
    """Add results up a tree of fixed shape, so that the sum does not depend on the scheduling."""
    while len(tasks) > 1:
        groups = [tasks[first : first + _FAN_IN] for first in range(0, len(tasks), _FAN_IN)]
        tasks = Task(reduce, _add).over(groups)
    return tasks[0].compute()


def _add(a: Any, b: Any) -> Any:
    if a is None or b is None:  # from a partition with no rows
        return b if a is None else a
    return tuple(map(_add, a, b)) if isinstance(a, tuple) else a + b
