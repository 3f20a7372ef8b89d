from collections.abc import Callable

from catclust._native.table import Layout, Tiles
from catclust._typing import Floats, Labels

def from_summaries(layout: Layout, summaries: Floats, background: Floats) -> Floats: ...
def start(
    tiles: Tiles, kind: str, values: Floats, background: Floats, method: str, seed: int
) -> None: ...
def fit(
    tiles: Tiles,
    kind: str,
    values: Floats,
    background: Floats,
    max_iterations: int,
    tolerance: float,
) -> tuple[Labels, float, int, Floats]: ...
def search(
    tiles: Tiles,
    kind: str,
    n_centres: int,
    background: Floats,
    starts: list[tuple[str | None, int]],
    max_iterations: int,
    tolerance: float,
    advance: Callable[[], None] | None,
) -> tuple[Floats, Labels, float, int, Floats]: ...

class Stepper:
    def __init__(self, tiles: Tiles, kind: str, n_centres: int, background: Floats) -> None: ...
    def step(self, values: Floats) -> tuple[Floats, float, float, Floats]: ...

class Assigner:
    def __init__(self, layout: Layout, kind: str, values: Floats) -> None: ...
    def assign(self, tiles: Tiles, costs: Floats | None = ...) -> Labels: ...
    def costs(self, tiles: Tiles) -> Floats: ...
