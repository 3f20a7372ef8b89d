"""Choosing the number of clusters."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from catclust._analysis.stability import STABLE, resample
from catclust._analysis.structure import has_structure
from catclust._analysis.tabular import Tabular
from catclust._analysis.trials import Trials
from catclust._checks import check_count, check_seed
from catclust._cluster.latent_class import LatentClass
from catclust._cluster.twostep.twostep import TwoStep
from catclust._fit.base import Clusterer
from catclust._report import progress, quietly
from catclust._table.table import Table
from catclust._typing import Array, Floats, Seed, TableLike

_JUDGED_ROWS = 3000
_SMALLEST_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Tabular):
    """The result of `select_k`. Each array has a value for each k, or NaN where there is none.

    Attributes
    ----------
    n_clusters_ : int
        The recommendation: 1 if the table has no clusters.
    reason : str
    has_clusters : bool
        False if the columns look independent of each other, and no number has two peaks.
    k : ndarray
    cost : ndarray
        The estimator's inertia, or minus its log-likelihood.
    silhouette : ndarray
        Under the estimator's own metric: matching for methods on categories, Euclidean for
        k-means and its kin, and Gower's for the rest.
    bic : ndarray
    stability : ndarray
        The bootstrap Jaccard of the least stable cluster.
    smallest : ndarray
        The smallest cluster's share of the rows.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.select_k(cc.KModes(), [["a"], ["b"]] * 10, [2], random_state=0).smallest
    array([0.5])
    """

    n_clusters_: int
    reason: str
    has_clusters: bool
    k: Array
    cost: Floats
    silhouette: Floats
    bic: Floats
    stability: Floats
    smallest: Floats

    def _columns(self) -> dict[Hashable, list[Any]]:
        names = ("k", "cost", "silhouette", "bic", "stability", "smallest")
        return {n: getattr(self, n).tolist() for n in names if not np.isnan(getattr(self, n)).all()}

    def _shown(self) -> dict[Hashable, list[Any]]:
        shown = self._columns()
        forms = {"bic": ",.0f", "silhouette": ".3f", "stability": ".2f", "smallest": ".1%"}
        for name, form in forms.items():
            if name in shown:
                shown[name] = [None if math.isnan(x) else format(x, form) for x in shown[name]]
        return shown | {"": ["<-" if k == self.n_clusters_ else "" for k in shown["k"]]}

    def _remark(self) -> str:
        return self.reason


def select_k(
    estimator: Clusterer,
    X: TableLike,
    k_range: Iterable[int] = range(2, 11),
    *,
    n_resamples: int = 10,
    random_state: Seed = None,
    verbose: int = 0,
) -> Selection:
    """Compare numbers of clusters, and recommend one.

    A k is sound if each of its clusters is stable and has at least 1% of the rows. Of the sound
    ones, the choice is where the BIC is least, if it turns up again within the range, and otherwise
    where the silhouette is highest. Silhouettes and stability are measured on up to 3,000 rows.

    Parameters
    ----------
    estimator : clusterer
        One that takes `n_clusters`. It is not changed.
    X : data frame, 2-D array, list of rows or Table
        It is encoded once.
    k_range : iterable of int
    n_resamples : int
        For the stability of each k.
    random_state : int, NumPy generator or None
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    Selection
        It prints as a table, and has ``n_clusters_``, ``reason`` and ``to_frame()``.

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.make_clusters(400, 4, random_state=0)
    >>> cc.select_k(cc.KModes(n_init=4), X, range(2, 7), random_state=0).n_clusters_
    4
    """
    trials = Trials.of(estimator, X)
    if "n_clusters" not in estimator.get_params():
        raise TypeError(
            f"{type(estimator).__name__} finds its own number of clusters, so there is no k to "
            "choose. Use stability to judge its clusters."
        )
    ks = sorted({check_count("Each k", k) for k in k_range})
    if not ks or ks[-1] > len(trials):
        raise ValueError(f"k_range must have values from 1 to the {len(trials)} rows, not {ks}.")
    n_resamples = check_count("n_resamples", n_resamples)
    return compare(estimator, trials, ks, n_resamples, check_seed(random_state), verbose)


def compare(
    estimator: Clusterer,
    trials: Trials,
    ks: list[int],
    n_resamples: int,
    rng: np.random.Generator,
    verbose: int,
) -> Selection:
    """Make the selection from checked arguments."""
    sample, rows = trials.sample(max(_JUDGED_ROWS, 10 * ks[-1]), rng)
    lines = []
    with quietly(), progress(verbose, "select_k", len(ks)) as advance:
        has_clusters = not isinstance(sample.data, Table) or has_structure(sample.data, rng)
        for k in ks:
            model = trials.fit(estimator, rng, n_clusters=k)
            labels, sizes = model.labels_[rows], np.bincount(model.labels_ + 1)[1:]
            silhouette = sample.silhouette(labels, estimator._metric)
            jaccard = resample(model, sample, labels, n_resamples, rng).jaccard
            # Too few distinct rows leave clusters out, which count as empty.
            smallest = sizes.min() / len(trials.observed_rows) if len(sizes) >= k else 0
            cost, bic = _cost_and_bic(model, trials)
            lines.append((cost, silhouette, bic, jaccard.min(initial=1), smallest))
            advance()
    figures = np.array(lines, np.float64).T
    best, reason = _recommend(np.array(ks), *figures[1:])
    if not has_clusters:
        best = 1
        reason = (
            "The table has no clusters: its columns look independent, so any split is arbitrary."
        )
    return Selection(best, reason, has_clusters, np.array(ks), *figures)


def _cost_and_bic(model: Clusterer, trials: Trials) -> tuple[float, float]:
    if isinstance(model, LatentClass):
        return -model.log_likelihood_, model.bic(trials.data)
    if isinstance(model, TwoStep) and "bic" in (table := model.selection_):
        return math.nan, next(
            iter(table["bic"][table["n_clusters"] == model.n_clusters_]), math.nan
        )
    return getattr(model, "inertia_", math.nan), math.nan


def _recommend(
    ks: Array, silhouette: Floats, bic: Floats, stability: Floats, smallest: Floats
) -> tuple[int, str]:
    is_split = ~np.isnan(silhouette) & (smallest > 0)
    if not is_split.any():
        return 1, "No k splits the table."
    is_large = is_split & (smallest >= _SMALLEST_SHARE)
    is_sound = is_large & (stability >= STABLE)
    if not is_sound.any():
        best = np.argmax(np.where(is_split, stability + is_large, -1))
        return int(ks[best]), (
            f"No k gives clusters that are all stable and have 1% of the rows. k = {ks[best]} "
            "comes closest; treat its clusters as tentative."
        )
    lowest = np.argmin(bic)
    if not np.isnan(bic).any() and is_sound[lowest] and lowest < len(ks) - 1:
        k = int(ks[lowest])
        return k, f"k = {k} has the lowest BIC, and all its clusters were stable in the search."
    k = int(ks[np.argmax(np.where(is_sound, silhouette, -np.inf))])
    return k, f"k = {k} has the highest silhouette of those that were stable in the search."
