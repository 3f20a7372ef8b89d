"""Grouping a map's units into clusters."""

import math

import numpy as np

from catclust._cluster.kmeans import KMeans
from catclust._fit.restarts import Restarts
from catclust._fit.rows import Partition
from catclust._model.centres import Centres
from catclust._table.space import Space
from catclust._table.table import fit_table
from catclust._typing import Floats, Labels

_N_INIT = 6
_MOST_CLUSTERS = 20
_MOST_COLUMNS = 1000  # that are grouped as they are


def _coordinates(points: Floats) -> Floats:
    """Give points at the same distances in few columns: n of them span at most n dimensions."""
    if points.shape[1] <= max(2 * len(points), _MOST_COLUMNS):
        return points
    firsts: dict[bytes, int] = {}  # equal points must stay equal, however the rotation rounds
    originals = [firsts.setdefault(point.tobytes(), i) for i, point in enumerate(points)]
    triangle: Floats = np.asarray(np.linalg.qr((points - points.mean(axis=0)).T, mode="r"))
    return triangle.T[originals]


def group_units(units: Centres, hits: Floats, n_clusters: int, seed: int) -> Labels:
    """Run k-means on the units, weighted by their hits."""
    model = KMeans(n_clusters, n_init=_N_INIT, random_state=seed)
    return model.fit(_coordinates(units.points()), sample_weight=hits / hits.sum()).labels_


def count_groups(units: Centres, hits: Floats, n_rows: float, seed: int) -> int:
    """Find the number of groups with the best `tightening`."""
    is_hit = hits > 0
    table = fit_table(
        _coordinates(units.points()[is_hit]), None, "mixed", hits[is_hit] / hits.sum()
    )
    restarts = Restarts("means", n_init=_N_INIT, random_state=seed)
    rows = Partition.of(Space(table.schema, "plain"), table)
    most = min(_MOST_CLUSTERS, len(table), int(math.sqrt(min(4 * len(table), 2 * n_rows))))
    costs = [restarts.search_by_lloyd(rows, k).cost for k in range(1, most + 1)]
    return 1 + int(np.argmax([tightening(costs[0], cost, k) for k, cost in enumerate(costs, 1)]))


def tightening(total: float, within: float, k: int) -> float:
    """Give Calinski and Harabasz's index on the roots of the costs of 1 cluster and of k.

    On the costs themselves it grows without end where the rows spread along a line, since k equal
    pieces of a line cost 1 / k^2 of the whole. On their roots, cutting a line gains nothing.
    """
    if k < 2 or within >= total:
        return 0
    return (math.sqrt(total / max(within, 1e-12 * total)) - 1) / (k - 1)
