"""What the online methods share: their starts and the order of their rows."""

import math

import numpy as np

from catclust._checks import check_count, draw_seed, is_auto
from catclust._model.centres import Centres, global_centroid
from catclust._native import centres as native
from catclust._native.table import Tiles
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Array, Floats

_SHORTEST_CYCLE = 2**14  # visits before their order repeats


def random_rows(space: Space, tiles: Tiles, count: int, rng: np.random.Generator) -> Centres:
    """Put a prototype on each of `count` rows, drawn by weight."""
    background = global_centroid(space)
    values = np.empty((count, len(background)))
    native.start(tiles, "means", values, background, "random", draw_seed(rng))
    return Centres(space, "means", values)


def rows_at(table: Table, shares: Floats) -> Array:
    """Find the rows at these shares of the running weight, each at least 0 and below 1."""
    rows: Array
    if table.weights is None:
        rows = (shares * len(table)).astype(np.int64)
    else:
        totals = np.cumsum(table.weights)
        rows = np.searchsorted(totals, shares * totals[-1], side="right")
    return rows


def count_epochs(n_epochs: int | str, automatic: float) -> int:
    """Check a user's argument; "auto" is the given number, rounded up."""
    if is_auto("n_epochs", n_epochs):
        return max(1, math.ceil(automatic))
    return check_count("n_epochs", n_epochs)


def plan_visits(table: Table, n_epochs: int, rng: np.random.Generator) -> tuple[Array, int]:
    """Give a shuffled list of rows to cycle through, and the number of steps."""
    n_rows = len(table)
    count = n_rows * min(n_epochs, math.ceil(_SHORTEST_CYCLE / n_rows))
    rows = rows_at(table, np.arange(0.5, count) / count)
    rng.shuffle(rows)
    return rows, n_rows * n_epochs
