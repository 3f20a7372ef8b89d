"""What the online methods share: their starts and the order of their rows."""

import math

import numpy as np

from catclust._checks import check_count, draw_seed, is_auto
from catclust._model.centres import Centres, global_centroid
from catclust._native import centres as native
from catclust._native.table import Tiles
from catclust._sampling import systematic_sample
from catclust._table.space import Space
from catclust._table.table import Table
from catclust._typing import Array

_SHORTEST_CYCLE = 2**14  # visits before their order repeats


def random_rows(space: Space, tiles: Tiles, count: int, rng: np.random.Generator) -> Centres:
    """Put a prototype on each of `count` rows, drawn by weight."""
    centroid = global_centroid(space)
    values = np.empty((count, len(centroid)))
    native.start(tiles, "means", values, centroid, "random", draw_seed(rng))
    return Centres(space, "means", values)


def count_epochs(n_epochs: int | str, automatic: float) -> int:
    """Check a user's argument; "auto" is the given number, rounded up."""
    if is_auto("n_epochs", n_epochs):
        return max(1, math.ceil(automatic))
    return check_count("n_epochs", n_epochs)


def plan_visits(table: Table, n_epochs: int, rng: np.random.Generator) -> tuple[Array, int]:
    """Give a shuffled list of rows to cycle through, and the number of steps."""
    n_rows = len(table)
    count = n_rows * min(n_epochs, math.ceil(_SHORTEST_CYCLE / n_rows))
    rows = systematic_sample(n_rows, table.weights, count)
    rng.shuffle(rows)
    return rows, n_rows * n_epochs
