"""The driver of methods that refine centres: starts, restarts, and keeping the best."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np

from catclust._checks import check_choice, check_count, check_real, check_seed, is_auto
from catclust._fit.centres import CentreClusterer, centres_from
from catclust._fit.rows import Rows
from catclust._model.centres import CentreKind, global_centroid, require_memory_for_centres
from catclust._native import centres as native
from catclust._native.table import Tiles
from catclust._numeric import is_cheaper
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._table.space import Scaling, Space
from catclust._typing import Floats, Labels, Seed

NO_LABELS = np.zeros(0, np.int32)  # of a run whose rows are elsewhere
_STARTS = ("auto", "k-means++", "cao", "huang", "random", "partition")

# n_init="auto" spends about this many cell-to-centre comparisons per iteration over all its runs.
_BUDGET, _FEWEST_RUNS, _MOST_RUNS = 4e8, 4, 60


@dataclass(frozen=True)
class Run:
    """Where one start led. `values` are those of the centres."""

    values: Floats
    labels: Labels
    cost: float
    n_iter: int


@dataclass(frozen=True)
class LloydRun(Run):
    """A run that also has the values of its clusters' summaries."""

    summaries: Floats


RunT = TypeVar("RunT", bound=Run)


class RestartingClusterer(CentreClusterer):
    """A subclass names its kind of centre and its scaling, and gives `_search` a way to refine."""

    _kind: ClassVar[CentreKind]
    _numbers: ClassVar[Scaling]
    _shared_doc: ClassVar[str] = ""  # takes the place of {shared} in a subclass's docstring

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        indent = "    " if "\n    {shared}" in (cls.__doc__ or "") else ""  # Python 3.13 dedents
        shared = cls._shared_doc.replace("\n    ", "\n" + indent)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", shared)

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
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

    def _space(self, schema: Schema) -> Space:
        """Say how the method sees the columns."""
        return Space(schema, self._numbers)

    def _search(
        self,
        space: Space,
        tiles: Tiles,
        k: int,
        refine: Callable[[Floats, str | None], RunT],
        effort: int = 1,
    ) -> RunT:
        """Keep the cheapest `refine(centres, start)`, which counts as `effort` runs."""
        background, rng = global_centroid(space), check_seed(self.random_state)
        require_memory_for_centres(
            space, k, "Ask for fewer clusters, or ignore the columns with the most levels."
        )
        starts = self._plan(len(tiles) * len(space.columns) * k, effort)
        given = (
            self._given_centres(space, k) if starts == [None] else np.empty((k, len(background)))
        )
        best = None
        with progress(self.verbose, type(self).__name__, len(starts)) as advance:
            for start, seed in zip(starts, rng.integers(2**63, size=len(starts)), strict=True):
                values = (given if best is None else best.values).copy()
                if start is not None:
                    native.start(tiles, self._kind, values, background, start, seed)
                run = refine(values, start)
                if best is None or is_cheaper(run.cost, best.cost):
                    best = run
                advance()
        assert best is not None
        return best

    def _search_by_lloyd(self, space: Space, tiles: Tiles, k: int) -> LloydRun:
        settings = global_centroid(space), *self._limits(space)
        return self._search(
            space,
            tiles,
            k,
            lambda values, _: LloydRun(values, *native.fit(tiles, self._kind, values, *settings)),
        )

    def _search_rows(
        self,
        rows: Rows,
        k: int,
        refine: Callable[[Rows, Floats, str | None], RunT],
        resume: Callable[[RunT], RunT],
        effort: int = 1,
    ) -> RunT:
        """Search as above, where the rows may be elsewhere.

        Starts are then drawn from a sample. If there are several, they compete on it, and the best
        run is resumed on all rows.
        """
        sample = rows.sample(k, check_seed(self.random_state))
        tried = rows if len(self._plan(1)) == 1 else sample
        best = self._search(rows.space, sample.tiles, k, partial(refine, tried), effort)
        if len(tried) == len(rows):
            return best
        with progress(self.verbose, "all rows"):
            return resume(best)

    def _check_settings(self) -> None:
        """Refuse what is wrong whatever the table, before a long one is read."""
        check_count("n_clusters", self.n_clusters)
        check_count("max_iter", self.max_iter)
        check_real("tol", self.tol)
        self._plan(1)

    def _limits(self, space: Space) -> tuple[int, float]:
        """Give the most iterations of a run, and the summed squared movement that ends it."""
        max_iter = check_count("max_iter", self.max_iter)
        return max_iter, check_real("tol", self.tol) * _mean_variance(space)

    def _plan(self, comparisons: int, effort: int = 1) -> list[str | None]:
        """List the start of each run; None stands for the centres that were given."""
        if is_auto("n_init", self.n_init):
            n_runs = max(_FEWEST_RUNS, int(min(_BUDGET // comparisons, _MOST_RUNS)) // effort)
        else:
            n_runs = check_count("n_init", self.n_init)
        if not isinstance(self.init, str):
            return [None]
        init = check_choice("init", self.init, _STARTS)
        if init != "auto":
            return [init] * (1 if init == "cao" else n_runs)
        n_fresh = max(min(n_runs, 3), n_runs // 3)
        starts: list[str | None] = ["k-means++"] * n_fresh
        if n_runs > 1 and self._reading == "categories":
            starts[0] = "cao"
        return starts + ["swap"] * (n_runs - n_fresh)

    def _given_centres(self, space: Space, k: int) -> Floats:
        centres = centres_from(self.init, space, self._kind)
        if len(centres) != k:
            raise ValueError(f"init has {len(centres)} centres, but n_clusters is {k}.")
        return centres.values


def _mean_variance(space: Space) -> float:
    frequencies = global_centroid(space)[: space.layout.n_slots]
    variances = [(c.std / space.scale(c)[1]) ** 2 for c in space.numeric if not c.is_empty]
    n_features = len(variances) + np.count_nonzero(frequencies)
    return float((sum(variances) + np.sum(frequencies * (1 - frequencies))) / n_features)
