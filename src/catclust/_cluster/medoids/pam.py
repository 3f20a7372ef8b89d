"""Finding medoids by PAM (Kaufman and Rousseeuw, 1990) or FasterPAM, and giving them rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catclust._checks import draw_seed
from catclust._fit.distances import Distances
from catclust._machine import available_memory, require_memory
from catclust._native import medoids as native
from catclust._native.distance import Source
from catclust._native.neighbours import k_nearest
from catclust._numeric import total_cost
from catclust._typing import Array, Floats

_SHARE_OF_MEMORY = 0.25  # that kept distances may take
_BYTES_PER_ROW, _BYTES_PER_MEDOID = 200, 2**15


class Assignment(NamedTuple):
    """Medoids that each have some row, and every row's nearest."""

    medoids: Array
    labels: Array
    costs: Floats  # per row, unweighted
    cost: float
    source: Source  # from the rows to the medoids
    n_iter: int = 0  # the passes of the search that found them


def search(
    distances: Distances,
    rows: Array,
    weights: Floats | None,
    k: int,
    rng: np.random.Generator,
    *,
    given: Sequence[int] | Array = (),
    starts: tuple[str, str] = ("k-medoids++", "k-medoids++"),
    n_runs: int = 1,
    eager: bool = True,
    max_iter: int = 300,
) -> Assignment:
    """Find up to `k` medoids among some rows with these weights, and assign all the rows.

    `starts` are for the first run and the others. Thin rows make the cheapest medoids, so if one is
    chosen the search runs again without them, unless it is classic PAM or its start is `given`.
    """
    n = len(rows)
    require_memory(
        (8 * n + _BYTES_PER_MEDOID) * min(k, n) + _BYTES_PER_ROW * n,
        f"The distances from {n:,} rows to {k:,} medoids",
        "Ask for fewer clusters, or use CLARA with a smaller sample.",
    )
    while True:
        medoids, n_iter = native.find_medoids(
            distances.source if len(rows) == distances.source.n_rows else distances.among(rows),
            weights,
            min(k, len(rows)),
            given=given,
            first_start=starts[0],
            later_start=starts[1],
            n_runs=n_runs,
            eager=eager,
            max_iter=max_iter,
            seed=draw_seed(rng),
            spare_bytes=_SHARE_OF_MEMORY * available_memory(),
        )
        found = assign(distances, rows[medoids])
        thin = distances.thin_rows(found.labels)
        if not eager or len(given) or not thin[found.medoids].any() or thin[rows].all():
            return found._replace(n_iter=n_iter)
        rows, weights = rows[~thin[rows]], None if weights is None else weights[~thin[rows]]


def assign(distances: Distances, medoids: Array) -> Assignment:
    """Label the rows as `predict` would, and drop the medoids that get none."""
    medoids = np.unique(medoids)
    source = distances.towards(medoids)
    least, nearest = k_nearest(source, 1)
    costs, labels = least[:, 0], nearest[:, 0]
    # Nearly always each medoid has its own row, and then the rows need no counting.
    if (labels[medoids] != np.arange(len(medoids))).any():
        used = np.unique(labels)
        if len(used) < len(medoids):
            return assign(distances, medoids[used])
    costs[medoids] = 0  # Goodall's measures put a row at some distance from a copy of itself
    return Assignment(medoids, labels, costs, total_cost(costs, distances.weights), source)


def complete(distances: Distances, found: Assignment, k: int) -> Assignment:
    """Bring the clusters up to `k`, if the rows are distinct enough."""
    while len(found.medoids) < k and found.cost > 0:
        more = assign(distances, np.append(found.medoids, found.costs.argmax()))
        if len(more.medoids) <= len(found.medoids):
            break
        found = more
    if len(found.medoids) < k and distances.n_cells is not None:
        other = _fullest_rows_apart(distances, distances.n_cells, k)
        return other if len(other.medoids) > len(found.medoids) else found
    return found


def _fullest_rows_apart(distances: Distances, n_cells: Array, k: int) -> Assignment:
    """Avoid medoids with gaps, which can be at 0 from rows that differ and so hide clusters."""
    found = assign(distances, np.array([n_cells.argmax()]))
    for _ in range(k - 1):
        if not len(apart := np.flatnonzero(found.costs)):
            break
        found = assign(distances, np.append(found.medoids, apart[n_cells[apart].argmax()]))
    return found
