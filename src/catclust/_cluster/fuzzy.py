"""Fuzzy c-means and fuzzy k-modes."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

from catclust._checks import check_real, is_auto
from catclust._fit.base import Sample, Training, warn_of_few_clusters
from catclust._fit.centres import CentreClusterer
from catclust._fit.iteration import LloydRun, Run, iterate, movement, run_lloyd
from catclust._fit.restarts import SOFT_EFFORT, Restarts
from catclust._fit.rows import Partition
from catclust._model.centres import CentreKind, Centres, require_memory_for_responsibilities
from catclust._native import centres as native
from catclust._native.mixture import EStep, least_separation
from catclust._report import progress
from catclust._table.blocks import ALL_BLOCKS
from catclust._table.schema import Schema
from catclust._table.space import Scaling, Space
from catclust._typing import Floats, Labels, Seed, TableLike

_HALVINGS = 8  # of fuzziness - 1, by when memberships are all but crisp


class FuzzyClusterer(CentreClusterer):
    """Minimises the sum of cost times membership to the power `fuzziness`."""

    _usual_fuzziness: ClassVar[float]
    _kind: ClassVar[CentreKind]
    _numbers: ClassVar[Scaling]
    _blocks = ALL_BLOCKS
    _model_: Centres
    memberships_: Floats
    fuzziness_: float
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzziness: float | Literal["auto"] = "auto",
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose
        self.schema = schema
        self.fuzziness = fuzziness

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each row's membership in each cluster. Gaps and unseen levels favour none."""
        return self._score_rows(self._model_.predict_proba, X, self.n_clusters_)

    def _fit(self, training: Training) -> Labels:
        restarts, k = Restarts.of(self, self._kind), training.check_n_clusters(self.n_clusters)
        require_memory_for_responsibilities(training.n_given, k)
        rows = Partition.of(Space(training.table.schema, self._numbers), training.table)
        limits = restarts.limits(rows.space)
        if is_auto("fuzziness", self.fuzziness):
            m, best = self._choose_fuzziness(rows, restarts.search_by_lloyd(rows, k), limits)
        else:
            if (m := check_real("fuzziness", self.fuzziness, 1, 50)) == 1:
                raise ValueError("fuzziness must be above 1; at 1, use KMeans or KModes.")

            def refine(start: Centres, _: str | None) -> Run:
                return _finish(rows, m, *_run_fuzzy(rows, m, start, *limits))

            best = restarts.search(rows, k, refine, SOFT_EFFORT)
        warn_of_few_clusters(len(best.centres), k)
        self._model_, self.fuzziness_ = best.centres, m
        self.inertia_, self.n_iter_ = best.cost, best.n_iter
        self.memberships_ = self._model_.e_step.responsibilities(rows.tiles)
        return best.labels

    def _choose_fuzziness(
        self, rows: Partition, crisp: LloydRun, limits: tuple[int, float]
    ) -> tuple[float, Run]:
        """Find the largest fuzziness of a falling series that keeps the crisp centres apart."""
        start = crisp.without_empty_clusters().centres
        closest = _separation(start) / 2
        with progress(self.verbose, "Fuzziness", _HALVINGS) as advance:
            for n_halvings in range(_HALVINGS):
                m = 1 + (self._usual_fuzziness - 1) / 2**n_halvings
                centres, n_iter = _run_fuzzy(rows, m, start, *limits, closest)
                if _separation(centres) >= closest:
                    return m, _finish(rows, m, centres, n_iter)
                advance()
        return m, _finish(rows, m, start, crisp.n_iter)

    def _label_all(self, X: TableLike, training: Sample, fitted: Labels) -> Labels:
        if len(training.left_out):
            del self.memberships_  # before its successor needs the memory
            self.memberships_ = self.predict_proba(X)
        return super()._label_all(X, training, fitted)


def _separation(centres: Centres) -> float:
    return least_separation(centres.space.layout, centres.kind, centres.values)


def _run_fuzzy(
    rows: Partition, m: float, start: Centres, max_iter: int, tolerance: float, closest: float = 0
) -> tuple[Centres, int]:
    """Iterate until the centres are at rest, or two of them are nearer than `closest`."""

    def update(before: Centres) -> tuple[Centres, bool]:
        summaries, _ = EStep.of_centres(before.assigner, m).summarise(rows.tiles)
        values = native.from_summaries(rows.space.layout, summaries, rows.centroid)
        after = Centres(rows.space, start.kind, values)
        is_still = movement(before.values, values) <= tolerance
        return after, is_still or (closest > 0 and _separation(after) < closest)

    return iterate(update, start, max_iter)[:2]


def _finish(rows: Partition, m: float, centres: Centres, n_iter: int) -> Run:
    """Move a centre that is the nearest of no row onto the costliest row, or else drop it."""
    centres = replace(run_lloyd(rows, centres, 0).without_empty_clusters().centres, fuzziness=m)
    return Run(centres, *centres.e_step.assign(rows.tiles), n_iter)


class FuzzyCMeans(FuzzyClusterer):
    """Share rows between means (Bezdek, 1981), on any mix of columns.

    Costs are those of `KMeans`, and the usual fuzziness is 2.

    Parameters
    ----------
    n_clusters : int
    fuzziness : float above 1, or "auto"
        The exponent m. Near 1 the memberships are crisp, and too large an m draws the centres
        onto each other, the sooner the more columns there are. ``"auto"``, our choice, first finds
        crisp clusters. It goes on from them with the usual m, and halves m - 1 and begins again
        whenever two centres come within half of the least distance between the crisp ones.
    init, n_init, max_iter, tol, random_state, verbose, schema
        As in `KMeans`. Under ``fuzziness="auto"``, the starts are those of the crisp clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's nearest centre, in which it has its largest membership.
    memberships_ : ndarray of shape (n_rows, n_clusters)
        Each row sums to 1. A row on one or more centres belongs to those alone, equally.
    cluster_centers_, level_frequencies_, n_clusters_, n_iter_, schema_
        As in `KMeans`.
    fuzziness_ : float
    inertia_ : float
        The weighted sum of cost times membership to the power `fuzziness_`.

    Examples
    --------
    >>> import catclust as cc
    >>> model = cc.FuzzyCMeans(2, fuzziness=2, init=[[0], [10]]).fit([[0], [0], [10], [10]])
    >>> model.predict_proba([[2.5], [5]]).round(2)
    array([[0.9, 0.1],
           [0.5, 0.5]])
    """

    _kind = "means"
    _usual_fuzziness = 2.0
    _numbers = "plain"
    _metric = "euclidean"


class FuzzyKModes(FuzzyClusterer):
    """Share rows between modes (Huang and Ng, 1999).

    Costs and numbers are treated as in `KModes`, and the usual fuzziness is 1.1.

    Parameters
    ----------
    n_clusters : int
    fuzziness, init, n_init, max_iter, tol, random_state, verbose, schema
        As in `FuzzyCMeans`, whose attributes it has too.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", "x"], ["a", "x"], ["a", "y"], ["b", "y"], ["b", "y"]]
    >>> model = cc.FuzzyKModes(2, init=[["a", "x"], ["b", "y"]]).fit(rows)
    >>> model.memberships_[1:4].round(2).tolist()
    [[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]]
    """

    _kind = "modes"
    _reading = "categories"
    _usual_fuzziness = 1.1
    _numbers = "none"
