"""Fuzzy c-means and fuzzy k-modes."""

from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_real, is_auto
from catclust._cluster.soft_base import SOFT_EFFORT, SoftClusterer, require_memory_for_shares
from catclust._fit.base import Sample, Training, warn_of_few_clusters
from catclust._fit.iteration import settle
from catclust._fit.restarts import Run
from catclust._fit.rows import Partition
from catclust._model.centres import Centres, global_centroid
from catclust._native import centres as native
from catclust._native.mixture import EStep, least_separation
from catclust._report import progress, substeps
from catclust._table.schema import Schema
from catclust._typing import Floats, Labels, Seed, TableLike

_HALVINGS = 8  # of fuzziness - 1, by when memberships are all but crisp


class FuzzyClusterer(SoftClusterer):
    """Minimises the sum of cost times membership to the power `fuzziness`."""

    _usual_fuzziness: ClassVar[float]
    _shared_doc = """fuzziness : float above 1, or "auto"
        The exponent m. Near 1 the memberships are crisp, and too large an m draws the centres
        onto each other, the sooner the more columns there are. ``"auto"``, our choice, first finds
        crisp clusters. It goes on from them with the usual m, and halves m - 1 and begins again
        whenever two centres come within half of the least gap between the crisp ones.
    init, n_init, max_iter, tol, random_state, verbose, schema
        As in `KMeans`. Under ``fuzziness="auto"``, the starts are those of the crisp clusters.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Each row's nearest centre, in which it has its largest membership.
    memberships_ : ndarray of shape (n_rows, n_clusters)
        Each row sums to 1. A row on one or more centres belongs to those alone, equally.
    cluster_centers_ : table
        Modes and means, in the input's columns, values and kind of container.
    level_frequencies_ : dict
        ``[column][level]`` is that level's share in each cluster.
    fuzziness_ : float
    inertia_ : float
        The weighted sum of cost times membership to the power `fuzziness_`.
    n_clusters_ : int
        Below `n_clusters` only if the table has too few distinct rows.
    n_iter_ : int
    schema_ : Schema
        What was made of each column."""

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
        super().__init__(
            n_clusters,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            verbose=verbose,
            schema=schema,
        )
        self.fuzziness = fuzziness

    def _fit(self, training: Training) -> Labels:
        k = training.check_n_clusters(self.n_clusters)
        require_memory_for_shares(training.n_given, k)
        space = self._space(training.table.schema)
        rows = Partition.of(space, training.table)
        if is_auto("fuzziness", self.fuzziness):
            m, best = self._soften(rows, self._search_by_lloyd(space, rows.tiles, k))
        else:
            if (m := check_real("fuzziness", self.fuzziness, 1, 50)) == 1:
                raise ValueError("fuzziness must be above 1; at 1, use KMeans or KModes.")

            def refine(values: Floats, start: str | None) -> Run:
                return self._finish(rows, m, *self._move(rows, m, values))

            best = self._search(space, rows.tiles, k, refine, SOFT_EFFORT)
        warn_of_few_clusters(len(best.values), k)
        self._centres_ = Centres(space, self._kind, best.values)
        self.fuzziness_, self.inertia_, self.n_iter_ = m, best.cost, best.n_iter
        self.memberships_ = self._e_step.responsibilities(rows.tiles)
        return best.labels

    def _soften(self, rows: Partition, crisp: Run) -> tuple[float, Run]:
        """Find the largest fuzziness of a falling series that keeps the crisp centres apart."""
        layout = rows.space.layout
        start = crisp.values[np.bincount(crisp.labels, minlength=len(crisp.values)) > 0]
        closest = least_separation(layout, self._kind, start) / 2
        with progress(self.verbose, "Fuzziness", _HALVINGS) as advance:
            for n_halvings in range(_HALVINGS):
                m = 1 + (self._usual_fuzziness - 1) / 2**n_halvings
                values, n_iter = self._move(rows, m, start, closest)
                if least_separation(layout, self._kind, values) >= closest:
                    return m, self._finish(rows, m, values, n_iter)
                advance()
        return m, self._finish(rows, m, start, crisp.n_iter)

    def _move(
        self, rows: Partition, m: float, values: Floats, closest: float = 0
    ) -> tuple[Floats, int]:
        """Iterate until the centres are at rest, or two of them are nearer than `closest`."""
        space, tiles = rows.space, rows.tiles
        background, (max_iter, tolerance) = global_centroid(space), self._limits(space)
        n_iter, is_done = 0, False
        with substeps(max_iter) as advance:
            while n_iter < max_iter and not is_done:
                summaries, _ = _e_step(Centres(space, self._kind, values), m).summarise(tiles)
                before, values = values, native.from_summaries(space.layout, summaries, background)
                is_done = float(np.nansum((values - before) ** 2)) <= tolerance or (
                    closest > 0 and least_separation(space.layout, self._kind, values) < closest
                )
                n_iter += 1
                advance()
        return values, n_iter

    def _finish(self, rows: Partition, m: float, values: Floats, n_iter: int) -> Run:
        """Move a centre that is the nearest of no row onto the costliest row, or else drop it."""
        centres = settle(rows, Centres(rows.space, self._kind, values), 0).centres
        return Run(centres.values, *_e_step(centres, m).assign(rows.tiles), n_iter)

    def _label_all(self, X: TableLike, training: Sample, fitted: Labels) -> Labels:
        if len(training.left_out):
            del self.memberships_  # before its successor needs the memory
            self.memberships_ = self.predict_proba(X)
        return super()._label_all(X, training, fitted)

    @property
    def _e_step(self) -> EStep:
        return _e_step(self._centres_, self.fuzziness_)

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Give minus the rows' sum of cost times membership to the power `fuzziness_`.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
        """
        return 0.0 - self._total_cost(X, sample_weight)[0]


def _e_step(centres: Centres, fuzziness: float) -> EStep:
    return EStep.of_centres(centres.assigner, fuzziness)


class FuzzyCMeans(FuzzyClusterer):
    """Share rows between means (Bezdek, 1981), on any mix of columns.

    Costs are those of `KMeans`, and the usual fuzziness is 2.

    Parameters
    ----------
    n_clusters : int
    {shared}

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


class FuzzyKModes(FuzzyClusterer):
    """Share rows between modes (Huang and Ng, 1999).

    Costs and numbers are treated as in `KModes`, and the usual fuzziness is 1.1.

    Parameters
    ----------
    n_clusters : int
    {shared}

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
