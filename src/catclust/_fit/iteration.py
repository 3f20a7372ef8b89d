"""The loop of every iterative fit, and Lloyd's iteration over any way of assigning rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._report import substeps
from catclust._typing import Floats, Labels

NO_LABELS = np.zeros(0, np.int32)  # of a run whose rows are elsewhere

StateT = TypeVar("StateT")


def iterate(
    update: Callable[[StateT], tuple[StateT, bool] | None], state: StateT, max_iter: int
) -> tuple[StateT, int, bool]:
    """Give the last state, the number of updates, and whether they converged.

    `update` gives the next state and whether that is converged, or None to stop where it is.
    """
    n_iter, converged = 0, False
    with substeps(max_iter) as advance:
        while n_iter < max_iter and not converged and (updated := update(state)):
            (state, converged), n_iter = updated, n_iter + 1
            advance()
    return state, n_iter, converged


def movement(before: Floats, after: Floats) -> float:
    """Sum the squared movement of centres."""
    return float(np.nansum((after - before) ** 2))


@dataclass(frozen=True)
class Run:
    """Where one start led."""

    centres: Centres
    labels: Labels
    cost: float
    n_iter: int


@dataclass(frozen=True)
class LloydRun(Run):
    """A run that also has its clusters' summaries."""

    summaries: Summaries

    def without_empty_clusters(self) -> "LloydRun":
        """Drop the centres that have no row, and number the others anew."""
        if min(self.summaries.weights.tolist()) > 0:
            return self
        used = self.summaries.weights > 0
        labels = (np.cumsum(used, dtype=np.int32) - 1)[self.labels]
        return LloydRun(
            self.centres.take(used), labels, self.cost, self.n_iter, self.summaries.take(used)
        )


@dataclass(frozen=True)
class Assignment:
    """What giving some rows to their nearest centres leads to. Those of two partitions add."""

    summaries: Summaries  # without squares
    cost: float
    worst_cost: float
    worst_row: Floats  # as a centre

    def __add__(self, other: "Assignment") -> "Assignment":
        worst = other if other.worst_cost > self.worst_cost else self
        return Assignment(
            self.summaries + other.summaries,
            self.cost + other.cost,
            worst.worst_cost,
            worst.worst_row,
        )


Step: TypeAlias = Callable[[Centres], Assignment]


def assign(partition: Partition, centres: Centres) -> Assignment:
    """Take one step on one partition. Its last labels are remembered, to spare the tally."""
    shape = centres.kind, len(centres)
    stepper = partition.memo.pop(shape, None) or native.Stepper(
        partition.tiles, *shape, partition.centroid
    )
    summaries, *rest = stepper.step(centres.values)
    partition.memo = {shape: stepper}
    return Assignment(Summaries(partition.space, summaries), *rest)


def _first_empty(_: Centres, result: Assignment) -> int | None:
    sizes = result.summaries.weights
    return None if sizes.all() else int(sizes.argmin())


def step_and_refill(
    step: Step,
    centres: Centres,
    find_empty: Callable[[Centres, Assignment], int | None] = _first_empty,
    most_refills: int | None = None,
) -> tuple[Centres, Assignment]:
    """Take a step, and move the centre of each empty cluster onto the costliest row.

    `find_empty` names the next centre to move, or the one after the last to add a centre.
    """
    result = step(centres)
    for _ in range(most_refills or len(centres)):
        if result.worst_cost == 0 or (empty := find_empty(centres, result)) is None:
            break
        values = np.vstack([centres.values[:empty], result.worst_row, centres.values[empty + 1 :]])
        centres = replace(centres, values=values)
        result = step(centres)
    return centres, result


def iterate_lloyd(step: Step, start: Centres, max_iter: int, tolerance: float) -> LloydRun:
    """Run Lloyd's iteration over any step, by the rules of ``catclust_centres_fit``."""

    def update(state: tuple[Centres, Assignment]) -> tuple[tuple[Centres, Assignment], bool]:
        centres, before = state[0], state[1].summaries
        moved = Centres.of_summaries(before, start.kind).values
        moved = np.where(before.weights[:, None] > 0, moved, centres.values)
        state = step_and_refill(step, replace(centres, values=moved))
        is_still = np.array_equal(state[1].summaries.values, before.values)
        return state, is_still or movement(centres.values, moved) <= tolerance

    (centres, result), n_iter, _ = iterate(update, step_and_refill(step, start), max_iter)
    return LloydRun(centres, NO_LABELS, result.cost, n_iter, result.summaries)


def run_lloyd(rows: Rows, start: Centres, max_iter: int, tolerance: float = 0) -> LloydRun:
    """Iterate over nearest centres. Rows in memory get the core's loop, with Hamerly's bounds."""
    if not isinstance(rows, Partition):
        return iterate_lloyd(partial(rows.reduce, assign), start, max_iter, tolerance)
    space, values = rows.space, start.values.copy()
    labels, cost, n_iter, summaries = native.fit(
        rows.tiles, start.kind, values, rows.centroid, max_iter, tolerance
    )
    centres = Centres(space, start.kind, values)
    return LloydRun(centres, labels, cost, n_iter, Summaries(space, summaries))
