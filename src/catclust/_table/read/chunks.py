"""Joining the chunks of a column of labels, each of which has codes of its own."""

from collections.abc import Hashable, Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np

from catclust._report import warn
from catclust._table.cells import Cells, Coded, Keyed, Origin, code_keys
from catclust._typing import Array


class ChunkedLabels:
    """Takes chunks in turn, and holds only their narrowest codes and the distinct values."""

    def __init__(self, name: Hashable) -> None:
        self._name = name
        self._code_of: dict[Any, int] = {}
        self._codes: list[Array] = []
        self._orders: dict[tuple[Any, ...], None] = {}
        self._origin: Origin = "empty"

    def append(self, chunk: Cells | Keyed, n_rows: int) -> None:
        """Add the next rows."""
        (coded,) = code_keys([chunk], n_rows)
        assert isinstance(coded, Coded)
        code_of = self._code_of
        codes = [code_of.setdefault(value, len(code_of)) for value in coded.values]
        self._codes.append(np.array(codes, np.min_scalar_type(len(code_of)))[coded.codes])
        self._origin = coded.origin
        if coded.order is not None:
            self._orders[coded.order] = None

    def join(self) -> Keyed:
        """Give the whole column, and let go of the chunks."""
        keys, values = np.concatenate(self._codes), list(self._code_of)
        self._codes.clear()
        order = _merge_orders(self._name, self._orders) if self._orders else None
        return Keyed(keys, self._origin, lambda rows: [values[key] for key in keys[rows]], order)


def _merge_orders(name: Hashable, orders: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Find the order that agrees with every chunk's, by a topological sort."""
    sorter: TopologicalSorter[Any] = TopologicalSorter()
    neighbours: set[tuple[Any, Any]] = set()
    for order in orders:
        for index, level in enumerate(order):
            sorter.add(level, *order[max(index - 1, 0) : index])
        neighbours.update(pairwise(order))
    advice = f"Cast it to text, and declare Schema(ordinal={{{name!r}: [lowest, ..., highest]}})."
    try:
        merged = tuple(sorter.static_order())
    except CycleError as error:
        raise ValueError(
            f"The chunks of column {name!r} put {error.args[1][1:]} in different orders. {advice}"
        ) from None
    if guessed := next((pair for pair in pairwise(merged) if pair not in neighbours), None):
        warn(f"No chunk of column {name!r} says which of {guessed} is lower. {advice}")
    return merged
