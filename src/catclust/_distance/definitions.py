"""Every metric, as data for the core's kernels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catclust._table.blocks import ALL_BLOCKS, NO_BLOCKS
from catclust._table.column import Reading
from catclust._table.space import Scaling
from catclust._typing import Floats


class Definition(NamedTuple):
    """The terms are those of ``catclust/distance.h``.

    `score` takes a column's level counts, and gives a score for each and then for an unseen level.
    """

    reading: Reading = "categories"
    numbers: Scaling = "none"
    level_term: str = "mismatch"
    finish: str = "mean"
    mismatch_cost: float = 1.0
    squared: bool = False
    skips_absences: bool = False
    score: Callable[[Floats], Floats] | None = None

    @property
    def blocks(self) -> frozenset[str]:
        """The kinds of sets and sparse rows that it can measure. Frequency measures have none."""
        return NO_BLOCKS if self.score else ALL_BLOCKS


def _seen(counts: Floats, unseen: float) -> Floats:
    """Append an unseen level, and treat levels that never occurred as that one."""
    return np.append(np.where(counts > 0, counts, unseen), unseen)


def _eskin(counts: Floats) -> Floats:
    return np.full(len(counts) + 1, np.sqrt(2) / np.count_nonzero(counts))


def _iof(counts: Floats) -> Floats:
    # An unseen level gets the harshest mismatch here, as in the other measures.
    return np.log(np.maximum(_seen(counts, max(counts.sum(), 2)), 1))


def _of(counts: Floats) -> Floats:
    return -np.log(_frequencies(counts))


def _frequencies(counts: Floats) -> Floats:
    frequencies: Floats = _seen(counts, min(1, counts.sum() / 2)) / counts.sum()
    return frequencies


def _pair_chances(counts: Floats) -> Floats:
    """Give the chance that two rows drawn without replacement both have each level."""
    n = counts.sum()
    chances: Floats = np.maximum(counts * (counts - 1), 0) / (n * (n - 1) if n > 1 else 1)
    return chances


def _goodall1(counts: Floats, sign: int = 1) -> Floats:
    order = np.argsort(sign * counts)
    running = np.cumsum(_pair_chances(counts)[order])
    return np.append(running[np.searchsorted(sign * counts[order], sign * counts, "right") - 1], 1)


def _goodall2(counts: Floats) -> Floats:
    return _goodall1(counts, -1)


def _goodall3(counts: Floats) -> Floats:
    return np.append(_pair_chances(counts), 1)


def _goodall4(counts: Floats) -> Floats:
    return np.append(1 - _pair_chances(counts), 1)


# A mismatch costs 2 where categories stand for indicators, because two of those differ.
METRICS = {
    "gower": Definition("mixed", "raw", skips_absences=True),
    "matching": Definition(),
    "hamming": Definition(),
    "jaccard": Definition("items", level_term="jaccard", skips_absences=True),
    "dice": Definition("items", level_term="dice", skips_absences=True),
    "euclidean": Definition("mixed", "plain", finish="root", mismatch_cost=2, squared=True),
    "sqeuclidean": Definition("mixed", "plain", finish="total", mismatch_cost=2, squared=True),
    "manhattan": Definition("mixed", "plain", finish="total", mismatch_cost=2),
    "cosine": Definition("mixed", "plain", finish="cosine"),
    "eskin": Definition(level_term="occurrence", finish="odds", score=_eskin),
    "iof": Definition(level_term="occurrence", finish="odds", score=_iof),
    "of": Definition(level_term="occurrence", finish="odds", score=_of),
    "lin": Definition(level_term="lin", finish="odds", score=_frequencies),
    "goodall1": Definition(level_term="goodall", score=_goodall1),
    "goodall2": Definition(level_term="goodall", score=_goodall2),
    "goodall3": Definition(level_term="goodall", score=_goodall3),
    "goodall4": Definition(level_term="goodall", score=_goodall4),
}
