"""The settings that ECCAS takes from the data."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catclust._model.voters import ClassClusters, Examples, grid_of
from catclust._table.space import Space
from catclust._typing import Array, Floats

NEIGHBOUR_COUNTS = (1, 2, 4, 8, 16, 32)

# Settings are tried on a sample, fold by fold, until enough rows have been held out.
_SAMPLE, FOLDS, HELD_OUT = 40_000, 5, 5_000

_INTERVALS = (2, 3, 4, 6, 8, 12, 16)
_MOST_VOTES = 2**22  # held at a time
_KEPT_SHARES = 0.5 ** (np.arange(11) / 2)


def choose_intervals(space: Space, rows: Examples, max_clusters: int) -> int:
    """Find the finest grid that leaves a cell enough rows to average and clusters to start."""
    tiles = rows.at_most(_SAMPLE).tiles
    most_cells, chosen = min(math.sqrt(len(tiles)), max_clusters / 8), 1
    for n_intervals in _INTERVALS if space.numeric else ():
        if len(np.unique(grid_of(space, n_intervals).cells_of_rows(tiles))) > most_cells:
            break
        chosen = n_intervals
    return chosen


def folds(n_rows: int, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """List the rows to learn from, in their order, and the rows to hold out."""
    if n_rows < FOLDS:
        return []
    sample = rng.choice(n_rows, min(n_rows, _SAMPLE), replace=False)
    parts = np.array_split(sample, FOLDS)[: math.ceil(HELD_OUT * FOLDS / len(sample))]
    return [(np.setdiff1d(sample, part), part) for part in parts]


class Candidates(NamedTuple):
    """The outlier thresholds and numbers of neighbours to choose from.

    A threshold is named by the share of clusters that it keeps, which carries over to more rows.
    """

    threshold: float | None  # None leaves the choice open
    n_neighbors: Sequence[int]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of thresholds and of neighbour counts."""
        return len(_KEPT_SHARES) if self.threshold is None else 1, len(self.n_neighbors)

    def thresholds(self, ranked: ClassClusters) -> list[float]:
        """List the thresholds for these clusters, from the lowest."""
        if self.threshold is not None:
            return [self.threshold]
        weights, ties = np.unique(ranked.summaries.weights, return_counts=True)
        shares = np.cumsum(ties[::-1])[::-1] / len(ranked)
        nearest = np.abs(np.log(shares / _KEPT_SHARES[:, None])).argmin(axis=1)
        return list(map(float, weights[nearest]))

    def losses(self, ranked: ClassClusters, unseen: Examples) -> Floats:
        """Give each candidate's summed Brier score on rows that the clusters do not hold."""
        counts = [ranked.count_kept(threshold) for threshold in self.thresholds(ranked)]
        sizes, positions = np.unique(counts, return_inverse=True)
        n_rows, losses = len(unseen), np.zeros((len(sizes), len(self.n_neighbors)))
        n_parts = min(n_rows, math.ceil(losses.size * n_rows * ranked.n_classes / _MOST_VOTES))
        for part in map(unseen.take, np.array_split(np.arange(n_rows), n_parts)):
            errors = ranked.vote(part.tiles, sizes, self.n_neighbors)
            errors[:, :, np.arange(len(part)), part.classes] -= 1
            losses += np.einsum("snrc,snrc,r->sn", errors, errors, part.weights)
        return losses[positions]

    def best(self, ranked: ClassClusters, losses: Floats) -> tuple[float, int]:
        """Give the threshold and the neighbours; of equally good ones, the lowest."""
        row, column = divmod(int(losses.argmin()), losses.shape[1])
        return self.thresholds(ranked)[row], self.n_neighbors[column]
