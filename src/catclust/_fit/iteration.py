"""Lloyd's iteration over partitions: the native step, mapped and reduced."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from catclust._fit.centres import renumber
from catclust._fit.restarts import NO_LABELS, LloydRun
from catclust._fit.rows import Partition, Rows
from catclust._model.centres import Centres, global_centroid
from catclust._model.summaries import Summaries
from catclust._native import centres as native
from catclust._report import substeps
from catclust._typing import Floats, Labels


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


def assign(partition: Partition, centres: Centres) -> Assignment:
    """Take one step on one partition. Its last labels are remembered, to spare the tally."""
    shape = centres.kind, len(centres)
    stepper = partition.memo.pop(shape, None) or native.Stepper(
        partition.tiles, *shape, global_centroid(partition.space)
    )
    summaries, *rest = stepper.step(centres.values)
    partition.memo = {shape: stepper}
    return Assignment(Summaries(partition.space, summaries), *rest)


def _assign_and_refill(rows: Rows, centres: Centres) -> tuple[Centres, Assignment]:
    result = rows.reduce(assign, centres)
    for _ in range(len(centres)):
        empty = np.flatnonzero(result.summaries.weights == 0)
        if not len(empty) or result.worst_cost == 0:
            break
        centres = replace(centres, values=centres.values.copy())
        centres.values[empty[0]] = result.worst_row
        result = rows.reduce(assign, centres)
    return centres, result


def run_lloyd(rows: Rows, start: Centres, max_iter: int, tolerance: float) -> LloydRun:
    """Iterate by the rules of ``catclust_centres_fit``, which is faster on rows in memory."""
    if isinstance(rows, Partition):
        values, settings = start.values.copy(), (global_centroid(rows.space), max_iter, tolerance)
        return LloydRun(values, *native.fit(rows.tiles, start.kind, values, *settings))
    centres, result = _assign_and_refill(rows, start)
    n_iter, is_done = 0, False
    with substeps(max_iter) as advance:
        while n_iter < max_iter and not is_done:
            before = result.summaries
            moved = Centres.of_summaries(before, start.kind).values
            moved = np.where(before.weights[:, None] > 0, moved, centres.values)
            movement = float(np.nansum((moved - centres.values) ** 2))
            centres, result = _assign_and_refill(rows, replace(centres, values=moved))
            advance()
            n_iter += 1
            is_done = movement <= tolerance or np.array_equal(
                result.summaries.values, before.values
            )
    return LloydRun(centres.values, NO_LABELS, result.cost, n_iter, result.summaries.values)


class Settled(NamedTuple):
    """Centres that each have a row, and how Lloyd's iteration came to them."""

    centres: Centres
    labels: Labels
    cost: float
    n_iter: int


def settle(rows: Rows, start: Centres, max_iter: int) -> Settled:
    """Iterate until no row moves. An empty cluster gets the costliest row, or else is dropped."""
    run = run_lloyd(rows, start, max_iter, 0)
    used = run.summaries[:, 0] > 0
    centres = replace(start, values=run.values[used])
    return Settled(centres, renumber(run.labels, used), run.cost, run.n_iter)
