"""Running a fit from several starts, and keeping the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from catclust._checks import check_choice, check_count, check_real, check_seed, draw_seeds, is_auto
from catclust._fit.centres import centres_from
from catclust._fit.iteration import LloydRun, Run, run_lloyd
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import CentreKind, Centres, require_memory_for_centres
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._numeric import is_cheaper
from catclust._report import progress
from catclust._table.space import Space
from catclust._typing import Seed

SOFT_EFFORT = 4  # the runs of Lloyd's iteration that n_init="auto" trades for a soft one

_STARTS = ("auto", "k-means++", "cao", "huang", "random", "partition")
# n_init="auto" spends about this many cell-to-centre comparisons per iteration over all its runs.
_BUDGET, _FEWEST_RUNS, _MOST_RUNS = 4e8, 4, 60


class _HasCost(Protocol):
    @property
    def cost(self) -> float: ...


StartT = TypeVar("StartT")
CostT = TypeVar("CostT", bound=_HasCost)
RunT = TypeVar("RunT", bound=Run)


def keep_cheapest(
    run: Callable[[StartT, CostT | None], CostT], starts: Sequence[StartT], verbose: int, title: str
) -> CostT:
    """Call ``run(start, the cheapest so far)`` for each start. The first wins a tie."""
    best = None
    with progress(verbose, title, len(starts)) as advance:
        for start in starts:
            found = run(start, best)
            if best is None or is_cheaper(found.cost, best.cost):
                best = found
            advance()
    assert best is not None
    return best


@dataclass(frozen=True)
class Restarts:
    """The checked settings of a search for centres, as `KMeans` documents them."""

    kind: CentreKind
    init: Any = "auto"
    n_init: int | None = None
    max_iter: int = 300
    tol: float = 1e-4
    random_state: Seed = None
    verbose: int = 0
    title: str = ""
    tries_cao: bool = False

    @classmethod
    def of(cls, estimator: Any, kind: CentreKind) -> "Restarts":
        """Refuse what is wrong whatever the table, before a long one is read."""
        init, n_init = estimator.init, estimator.n_init
        check_count("n_clusters", estimator.n_clusters)
        return cls(
            kind,
            check_choice("init", init, _STARTS) if isinstance(init, str) else init,
            None if is_auto("n_init", n_init) else check_count("n_init", n_init),
            check_count("max_iter", estimator.max_iter),
            check_real("tol", estimator.tol),
            estimator.random_state,
            estimator.verbose,
            type(estimator).__name__,
            estimator._reading == "categories",
        )

    @property
    def has_several(self) -> bool:
        """Whether there is more than one start."""
        return len(self._plan(1)) > 1

    def limits(self, space: Space) -> tuple[int, float]:
        """Give the most iterations of a run, and the summed squared movement that ends it."""
        frequencies = space.centroid[: space.slots.n_category_slots]
        scales = zip(space.numeric, space.number_scales, strict=True)
        variances = [(c.std / unit) ** 2 for c, (_, unit) in scales if not c.is_empty]
        n_features = len(variances) + int(np.count_nonzero(frequencies))
        total = sum(variances) + (frequencies * (1 - frequencies)).sum()
        for block in space.blocks:
            total += np.sum(block.variances / space.units(block) ** 2)
            n_features += block.width
            if block.kind == "flags":  # one share moves for the two levels of a yes/no column
                n_features += int(np.count_nonzero(block.variances))
        return self.max_iter, self.tol * float(total / max(n_features, 1))

    def search(
        self,
        rows: Partition,
        k: int,
        refine: Callable[[Centres, str | None], RunT],
        effort: int = 1,
    ) -> RunT:
        """Keep the cheapest `refine(centres, how they began)`, which counts as `effort` runs."""
        space = rows.space

        def run(start: tuple[str | None, int], best: RunT | None) -> RunT:
            method, seed = start
            if method is None:
                return refine(self._given_centres(space, k), None)
            values = best.centres.values.copy() if best else np.empty((k, len(rows.centroid)))
            native.start(rows.tiles, self.kind, values, rows.centroid, method, seed)
            return refine(Centres(space, self.kind, values), method)

        return keep_cheapest(run, self._starts(rows, k, effort), self.verbose, self.title)

    def _starts(self, rows: Partition, k: int, effort: int = 1) -> list[tuple[str | None, int]]:
        """Give each run its method and its seed."""
        space = rows.space
        require_memory_for_centres(
            space, k, "Ask for fewer clusters, or ignore the columns with the most levels."
        )
        plan = self._plan(
            len(rows)
            * (space.schema._n_features if space.schema._matrix else len(space.columns))
            * k,
            effort,
        )
        return list(zip(plan, draw_seeds(self.random_state, len(plan)), strict=True))

    def search_rows(
        self,
        rows: Rows,
        k: int,
        refine: Callable[[Rows, Centres, str | None], RunT],
        resume: Callable[[RunT], RunT],
        effort: int = 1,
        finish: Callable[[Rows, RunT], RunT] = lambda _, run: run,
    ) -> RunT:
        """Search where the rows may be elsewhere.

        Starts are then drawn from a sample. If there are several, they compete on it, and the best
        run gets its `finish` there before it is resumed on all rows.
        """
        sample = rows.sample(k, check_seed(self.random_state))
        tried = sample if self.has_several else rows
        best = finish(tried, self.search(sample, k, partial(refine, tried), effort))
        if len(tried) == len(rows):
            return best
        with progress(self.verbose, "all rows"):
            return resume(best)

    def search_by_lloyd(self, rows: Rows, k: int) -> LloydRun:
        """Search with Lloyd's iteration."""
        space = rows.space
        limits = self.limits(space)
        if isinstance(rows, Partition) and isinstance(self.init, str):
            starts = self._starts(rows, k)
            with progress(self.verbose, self.title, len(starts)) as advance:
                on_run = advance if self.verbose else None
                values, labels, cost, n_iter, summaries = native.search(
                    rows.tiles, self.kind, k, rows.centroid, starts, *limits, on_run
                )
            centres = Centres(space, self.kind, values)
            return LloydRun(centres, labels, cost, n_iter, Summaries(space, summaries))
        if isinstance(rows, Partition):
            return self.search(rows, k, lambda start, _: run_lloyd(rows, start, *limits))
        return self.search_rows(
            rows,
            k,
            lambda some, start, _: run_lloyd(some, start, *limits),
            lambda run: run_lloyd(rows, run.centres, *limits),
        )

    def _plan(self, comparisons: int, effort: int = 1) -> list[str | None]:
        """List the start of each run; None stands for the centres that were given."""
        if not isinstance(self.init, str):
            return [None]
        affordable = int(min(_BUDGET // comparisons, _MOST_RUNS)) // effort
        n_runs = self.n_init or max(_FEWEST_RUNS, affordable)
        if self.init != "auto":
            return [self.init] * (1 if self.init == "cao" else n_runs)
        n_fresh = max(min(n_runs, 3), n_runs // 3)
        starts: list[str | None] = ["k-means++"] * n_fresh
        if n_runs > 1 and self.tries_cao:
            starts[0] = "cao"
        return starts + ["swap"] * (n_runs - n_fresh)

    def _given_centres(self, space: Space, k: int) -> Centres:
        centres = centres_from(self.init, space, self.kind)
        if len(centres) != k:
            raise ValueError(f"init has {len(centres)} centres, but n_clusters is {k}.")
        return centres
