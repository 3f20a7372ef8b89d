"""k-medoids."""

from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from catclust._checks import check_choice, check_count, check_seed, is_auto, is_estimator
from catclust._cluster.medoids.base import MedoidClusterer
from catclust._cluster.medoids.pam import search
from catclust._fit.distances import Distances
from catclust._native.neighbours import k_nearest
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._typing import Array, Labels, Seed

_STARTS = ("auto", "build", "k-medoids++", "random")
_QUICKER = "CLARA finds medoids in time linear in the rows."

# The automatic choices spend about this many pairs of rows on a start, or on a pass of all runs.
_BUDGET, _MOST_RUNS = 3e8, 10


class KMedoids(MedoidClusterer):
    """Cluster around the rows that leave the least total distance, under any metric.

    The result is one that no swap of a medoid for another row improves. Time grows with the square
    of the distinct rows; `CLARA` is for more than some tens of thousands.

    FasterPAM sets aside the rows that have under half the cells of their cluster's average row, if
    it would otherwise choose one: they are near to almost everything. They still get labels.

    Parameters
    ----------
    n_clusters : int
    metric : str
        Any that `pdist` takes. With ``"precomputed"``, `X` is a square or condensed matrix.
    method : {"fasterpam", "pam"}
        FasterPAM (Schubert and Rousseeuw, 2021) swaps as it goes. Classic PAM makes the one best
        swap after each pass over all rows.
    init : str, row indices, table or fitted estimator
        PAM's greedy ``"build"``, ``"k-medoids++"``, ``"random"`` rows, or the medoids to start
        from; for centres, the rows nearest to them. ``"auto"`` builds the first start if the job
        is small or the method is ``"pam"``, and draws the others by k-medoids++.
    n_init : int or "auto"
        The number of runs, of which the cheapest is kept. ``"auto"`` is 1 for ``"pam"``, and
        otherwise 1 to 10: the fewer the rows, the more. A start without randomness runs once.
    max_iter : int
        The most passes of one run. With 0, the start is the result.
    random_state, verbose, schema
        As in `KMeans`.

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        The medoids' positions in `X`, in rising order.
    cluster_centers_ : table
        Those rows, in the input's columns, values and kind of container.
    inertia_ : float
        The weighted sum of the rows' distances to their medoids.
    n_iter_ : int
        The passes of the run that was kept.
    labels_, n_clusters_, schema_
        As in `KMeans`.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [[0, "a"], [1, "a"], [2, "a"], [10, "b"], [11, "b"], [12, "b"]]
    >>> model = cc.KMedoids(2).fit(rows)
    >>> model.medoid_indices_, model.cluster_centers_
    (array([1, 4]), [[1, 'a'], [11, 'b']])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "gower",
        method: Literal["fasterpam", "pam"] = "fasterpam",
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema

    def _cluster(self, distances: Distances) -> Labels:
        k = distances.check_n_clusters(self.n_clusters)
        eager = check_choice("method", self.method, ["fasterpam", "pam"]) == "fasterpam"
        starts, n_runs = self._plan(distances.source.n_rows**2, k, eager)
        with progress(self.verbose, type(self).__name__, quicker=_QUICKER):
            found = search(
                distances,
                np.arange(distances.source.n_rows),
                distances.weights,
                k,
                check_seed(self.random_state),
                given=() if isinstance(self.init, str) else self._given_rows(distances, k),
                starts=starts,
                n_runs=n_runs,
                eager=eager,
                max_iter=check_count("max_iter", self.max_iter, 0),
            )
        return self._keep(distances, found, k)

    def _plan(self, n_pairs: int, k: int, eager: bool) -> tuple[tuple[str, str], int]:
        """Give the starts of the first and of the later runs, and the number of runs."""
        if is_auto("n_init", self.n_init):
            n_runs = int(np.clip(_BUDGET // n_pairs, 1, _MOST_RUNS)) if eager else 1
        else:
            n_runs = check_count("n_init", self.n_init)
        # Building also makes up for given centres that share their nearest row.
        init = check_choice("init", self.init, _STARTS) if isinstance(self.init, str) else "build"
        if init != "auto":
            return (init, init), 1 if init == "build" else n_runs
        builds = not eager or k * n_pairs <= _BUDGET
        return ("build" if builds else "k-medoids++", "k-medoids++"), n_runs

    def _given_rows(self, distances: Distances, k: int) -> Array:
        given = self.init
        if is_estimator(given):
            name = "medoid_indices_" if distances.metric is None else "cluster_centers_"
            check_is_fitted(given)
            if not hasattr(given, name):
                raise ValueError(f"init is a {type(given).__name__}, which has no {name}.")
            given = getattr(given, name)
        if _are_indices(given):
            if len(unusable := np.setdiff1d(given, distances.rows)):
                raise ValueError(
                    f"init names row {unusable[0]}, but X has no such row with a positive weight "
                    "and an observed cell."
                )
            rows = np.searchsorted(distances.rows, given)
        elif distances.metric is None or distances.tiles is None:
            raise ValueError("With precomputed distances, init must be a name or row indices.")
        else:
            centres = distances.metric.space.pack(given, "init")
            rows = k_nearest(distances.metric.source(distances.tiles, centres), 1)[1].ravel()
        if len(rows) != k:
            raise ValueError(f"init has {len(rows)} centres, but n_clusters is {k}.")
        return np.unique(rows)


def _are_indices(given: Any) -> bool:
    is_vector = isinstance(given, list | tuple | range) or len(getattr(given, "shape", ())) == 1
    return is_vector and all(isinstance(row, int | np.integer) for row in given)
