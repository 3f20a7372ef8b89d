from typing import Protocol

from catclust._native.centres import Assigner
from catclust._native.table import Layout, Tiles
from catclust._typing import Array, Floats, Labels

class Grid(Protocol):
    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...
    @property
    def hexagonal(self) -> bool: ...

def train_som(
    tiles: Tiles,
    rows: Array,
    n_steps: int,
    grid: Grid,
    rates: tuple[float, float],
    radii: tuple[float, float],
    start: Floats,
) -> Floats: ...
def smooth_som(
    layout: Layout, summaries: Floats, grid: Grid, radius: float, start: Floats
) -> Floats: ...
def train_gcs(
    tiles: Tiles, rows: Array, n_steps: int, settings: dict[str, float], start: Floats
) -> tuple[Floats, Labels]: ...
def follow_leaders(
    tiles: Tiles,
    next_row: int,
    threshold: float,
    rate: float | None,
    values: Floats,
    weights: Floats,
    count: int,
    background: Floats,
) -> tuple[int, int]: ...
def runners_up(assigner: Assigner, tiles: Tiles, winners: Labels) -> Labels: ...
