from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._typing import Array, Floats, Mask

FEW_CELLS: int
NATIVE_DTYPES: frozenset[np.dtype[Any]]

class BadCellError(ValueError): ...

class Layout:
    n_columns: int
    n_slots: int
    n_numbers: int
    def __init__(
        self,
        columns: list[tuple[str, int, float]],
        blocks: Sequence[tuple[str, int, bool, float, float]] = ...,
    ) -> None: ...

class Rule:
    def __init__(
        self,
        *,
        origin: float = ...,
        unit: float = ...,
        edges: ArrayLike | None = ...,
        codes: ArrayLike | None = ...,
        missing: int = ...,
    ) -> None: ...

class Tiles:
    layout: Layout
    n_rows: int
    has_gaps: bool
    def __len__(self) -> int: ...
    def observed(self) -> Mask: ...
    def take(self, rows: ArrayLike) -> Tiles: ...
    n_bytes: int
    def dump(self) -> tuple[int, bool, Array]: ...
    @staticmethod
    def restore(layout: Layout, state: tuple[int, bool, Array]) -> Tiles: ...

def concatenate(parts: list[Tiles]) -> Tiles: ...
def pack(
    layout: Layout,
    vectors: list[Array],
    rules: list[Rule],
    weights: Floats | None,
    blocks: Sequence[tuple[Array, Array, Floats | None]] = ...,
) -> Tiles: ...

class ArrayPacker:
    def __init__(
        self, layout: Layout, rules: list[Rule], positions: Sequence[int], width: int
    ) -> None: ...
    def pack(self, array: Array) -> Tiles | None: ...
