"""The base of every object that a fitted model holds."""

from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from functools import cached_property as cached_property  # noqa: PLC0414
else:

    class cached_property:
        """As functools', but threads that race to compute it all get the first value stored.

        Native handles are compared by identity, so a state must never give out two.
        """

        def __init__(self, function: Any) -> None:
            self.function, self.name, self.__doc__ = function, function.__name__, function.__doc__

        def __get__(self, state: Any, owner: type | None = None) -> Any:
            if state is None:
                return self
            return state.__dict__.setdefault(self.name, self.function(state))


@dataclass(frozen=True, eq=False)
class State:
    """Plain, immutable fields, from which native handles are rebuilt as cached properties."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Dask unpickles an array in place, at whatever address it has in a message.
        for name, value in state.items():
            is_misaligned = isinstance(value, np.ndarray) and not value.flags.aligned
            vars(self)[name] = value.copy() if is_misaligned else value


StateT = TypeVar("StateT", bound=State)


def replace(state: StateT, /, **changes: Any) -> StateT:
    """Copy with other fields, at a tenth of the cost of `dataclasses.replace`.

    No ``__post_init__`` runs, so the changes must need no check. Cached properties are left behind.
    """
    kind: type = type(state)
    names, copy, old = _field_names(kind), object.__new__(type(state)), state.__dict__.copy()
    kept = old if len(old) == len(names) else {name: old[name] for name in names}
    object.__setattr__(copy, "__dict__", kept | changes)
    return copy


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))
