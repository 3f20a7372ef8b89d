"""Whether clusters come back when the rows are resampled."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.trials import Trials
from catclust._analysis.weights import warn_if_left_out
from catclust._checks import check_count, check_seed
from catclust._fit.base import Clusterer
from catclust._report import progress, quietly
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, Labels, Seed, TableLike

STABLE, DISSOLVED = 0.75, 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Tabular):
    """The result of `stability`, by label.

    Attributes
    ----------
    sizes : ndarray of shape (n_clusters,)
    jaccard : ndarray of shape (n_clusters,)
        The mean likeness of each cluster to its best match among those of a resample.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.stability(cc.KModes(2), [["a"], ["b"]] * 10, random_state=0).mean
    1.0
    """

    sizes: Array
    jaccard: Floats

    @property
    def mean(self) -> float:
        """The mean of `jaccard`, in which a small cluster counts as much as a large one."""
        return float(self.jaccard.sum() / max(1, len(self.jaccard)))

    @property
    def verdicts(self) -> list[str]:
        """For each cluster, "stable" from 0.75, "dissolved" under 0.5, and "doubtful" between."""
        return [
            "stable" if value >= STABLE else "doubtful" if value >= DISSOLVED else "dissolved"
            for value in self.jaccard
        ]

    def _columns(self) -> dict[Hashable, list[Any]]:
        return {
            "cluster": list(range(len(self.sizes))),
            "size": self.sizes.tolist(),
            "jaccard": self.jaccard.tolist(),
            "verdict": self.verdicts,
        }


def stability(
    estimator: Clusterer,
    X: TableLike,
    n_resamples: int = 20,
    *,
    sample_weight: ArrayLike | None = None,
    frequency_weight: ArrayLike | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Stability:
    """Measure how well each cluster is found again in bootstrap samples (Hennig, 2007).

    Parameters
    ----------
    estimator : clusterer
        If it is fitted, its own clusters are judged. It is not changed.
    X : data frame, 2-D array, list of rows or Table
    n_resamples : int
    sample_weight : array-like of shape (n_rows,), optional
        Sampling weights, of which only the ratios matter.
    frequency_weight : array-like of shape (n_rows,), optional
        The number of copies of each row.
    random_state : int, NumPy generator or None
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    Stability
        With each cluster's ``jaccard`` and ``verdicts``, and ``to_frame()``.

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.make_clusters(300, 3, random_state=0)
    >>> cc.stability(cc.KModes(3, n_init=4), X, random_state=0).verdicts
    ['stable', 'stable', 'stable']
    """
    n_resamples, rng = check_count("n_resamples", n_resamples), check_seed(random_state)
    trials = Trials.of(estimator, X, sample_weight, frequency_weight)
    warn_if_left_out(estimator, sample_weight, frequency_weight)
    with quietly(), progress(verbose, "stability", n_resamples) as advance:
        if "n_features_in_" in vars(estimator):
            labels = estimator.predict(trials.data)
        else:
            labels = trials.fit(trials.seeded(estimator, rng))
        return resample(estimator, trials, labels, n_resamples, rng, advance)


def resample(
    estimator: Clusterer,
    trials: Trials,
    labels: Labels,
    n_resamples: int,
    rng: np.random.Generator,
    advance: Callable[[], None] = lambda: None,
) -> Stability:
    """Judge labels by refits. A resample is a weight per row, and is compared on its rows."""
    sizes = np.bincount(labels[labels >= 0])
    totals, n_seen = np.zeros((2, len(sizes)))
    for _ in range(n_resamples):
        copies = trials.bootstrap(rng)
        found = trials.fit(trials.seeded(estimator, rng), copies)
        ours, theirs = labels[copies > 0] + 1, found[copies > 0] + 1  # 0 is no cluster
        weights = trials.row_weights[copies > 0]
        our_sizes = np.bincount(ours, weights, len(sizes) + 1)
        their_sizes = np.bincount(theirs, weights)
        pairs, where = np.unique(ours * np.int64(len(their_sizes)) + theirs, return_inverse=True)
        shared = np.bincount(where, weights)
        a, b = np.divmod(pairs, len(their_sizes))
        best = np.zeros(len(our_sizes))
        np.maximum.at(best, a, (b > 0) * shared / (our_sizes[a] + their_sizes[b] - shared))
        totals += best[1:]
        n_seen += our_sizes[1:] > 0
        advance()
    return Stability(sizes, totals / np.maximum(n_seen, 1))
