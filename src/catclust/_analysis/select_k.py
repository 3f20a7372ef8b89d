"""Choosing the number of clusters."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.evidence import Evidence, choose
from catclust._analysis.stability import STABLE, resample
from catclust._analysis.structure import has_structure
from catclust._analysis.trials import Trials
from catclust._checks import check_count, check_real, check_seed
from catclust._cluster.latent_class import LatentClass
from catclust._cluster.twostep.twostep import TwoStep
from catclust._fit.base import Clusterer
from catclust._model.mixture import Mixture
from catclust._report import progress, quietly
from catclust._table.blocks import Sparse
from catclust._table.table import Table
from catclust._table.tabular import Tabular
from catclust._typing import Array, Floats, Labels, Seed, TableLike

JUDGED_ROWS = 3000
INDEPENDENT = "The table has no clusters: its columns look independent, so any split is arbitrary."
ONE_CLOUD = "The table has no clusters: one cloud of correlated numbers fits it as well as any."
NO_SPLIT = "No k splits the table into clusters that are large enough."
_TESTED_CELLS = 1e6


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Tabular):
    """The result of `select_k`. Each array has a value for each k, or NaN where there is none.

    Attributes
    ----------
    n_clusters_ : int
        The recommendation: 1 if the table has no clusters.
    reason : str
    has_clusters : bool
        False if the columns look independent and no number has two peaks, or if the table is
        one cloud of correlated numbers.
    k : ndarray
    cost : ndarray
        The estimator's inertia, or minus its log-likelihood.
    silhouette : ndarray
        Under the estimator's own metric: matching for methods on categories, Euclidean for
        k-means and its kin, and Gower's for the rest.
    bic : ndarray
    icl : ndarray
        Of the mixture that the clusters amount to; lower is better.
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
    icl: Floats | None = None

    def _columns(self) -> dict[Hashable, list[Any]]:
        names = ("k", "cost", "silhouette", "bic", "icl", "stability", "smallest")
        known = {name: values for name in names if (values := getattr(self, name)) is not None}
        return {name: v.tolist() for name, v in known.items() if not np.isnan(v).all()}

    def _shown(self) -> dict[Hashable, list[Any]]:
        shown = self._columns()
        forms = {"silhouette": ".3f", "stability": ".2f", "smallest": ".1%"}
        for name, form in (forms | dict.fromkeys(["bic", "icl"], ",.0f")).items():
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
    sample_weight: ArrayLike | None = None,
    frequency_weight: ArrayLike | None = None,
    n_resamples: int = 10,
    min_share: float = 0.01,
    random_state: Seed = None,
    verbose: int = 0,
) -> Selection:
    """Compare numbers of clusters, and recommend one.

    Each clustering is judged as a mixture, by its ICL. The lowest wins if one more cluster finds
    only noise, and otherwise the k that gains the most for its number of clusters. Precomputed
    distances and wide sparse numbers are judged by the silhouette. Silhouettes and stability are
    measured on up to 3,000 rows.

    Parameters
    ----------
    estimator : clusterer
        One that takes `n_clusters`. It is not changed.
    X : data frame, 2-D array, list of rows or Table
        It is encoded once.
    k_range : iterable of int
    sample_weight : array-like of shape (n_rows,), optional
        Sampling weights, of which only the ratios matter.
    frequency_weight : array-like of shape (n_rows,), optional
        The number of copies of each row.
    n_resamples : int
        For the stability of each k.
    min_share : float
        A k with a cluster under this share of the rows is passed over.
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
    trials = Trials.of(estimator, X, sample_weight, frequency_weight)
    if "n_clusters" not in estimator.get_params():
        raise TypeError(
            f"{type(estimator).__name__} finds its own number of clusters, so there is no k to "
            "choose. Use stability to judge its clusters."
        )
    ks, n_resamples = check_ks(k_range, len(trials)), check_count("n_resamples", n_resamples)
    share, rng = check_real("min_share", min_share, 0, 1), check_seed(random_state)
    with quietly():
        return compare(estimator, trials, ks, n_resamples, share, rng, verbose)[0]


def check_ks(k_range: Iterable[int], n_rows: int, name: str = "k_range") -> list[int]:
    """Give the distinct numbers of clusters, in order."""
    ks = sorted({check_count("Each k", k) for k in k_range})
    if not ks or ks[-1] > n_rows:
        raise ValueError(f"{name} must have values from 1 to the {n_rows} rows, not {ks}.")
    return ks


def why_no_clusters(
    trials: Trials, one: Evidence | None, tried: Iterable[Evidence], rng: np.random.Generator
) -> str | None:
    """Give the reason why a table has no clusters, or None if it has some."""
    if not isinstance(trials.data, Table):
        return None
    sample, _ = trials.sample(int(np.clip(_TESTED_CELLS / trials.data.shape[1], 300, JUDGED_ROWS)))
    assert isinstance(sample.data, Table)
    if not has_structure(sample.data.take(sample.observed_rows), rng):
        return INDEPENDENT
    if one is None or np.count_nonzero(trials.packed.prior.can_correlate) < 2:
        return None
    splits = [e for e in tried if e.k > 1]
    return ONE_CLOUD if splits and all(e.times_chance(one) < 1 for e in splits) else None


def is_judged_as_mixture(trials: Trials) -> bool:
    """Tell whether a mixture can judge the table, as it cannot distances or words' weights."""
    return isinstance(trials.data, Table) and not isinstance(trials.data.schema._matrix, Sparse)


def compare(
    estimator: Clusterer,
    trials: Trials,
    ks: list[int],
    n_resamples: int,
    min_share: float,
    rng: np.random.Generator,
    verbose: int,
) -> tuple[Selection, dict[int, Clusterer]]:
    """Make the selection from checked arguments, and give the model of each k."""
    sample, rows = trials.sample(max(JUDGED_ROWS, 10 * ks[-1]))
    models, lines, tried = {}, [], []
    with progress(verbose, "select_k", len(ks)) as advance:
        for k in ks:
            model = models[k] = trials.seeded(estimator, rng, n_clusters=k)
            labels, mixture = _fit(trials, model)
            line, evidence = measure(trials, model, labels, k, mixture)
            jaccard = resample(model, sample, labels[rows], n_resamples, rng).jaccard
            lines.append(line | {"stability": jaccard.min(initial=1)})
            tried += [evidence] if evidence else []
            advance()
    figures = {name: np.array([line[name] for line in lines], np.float64) for name in lines[0]}
    silhouettes, stability, smallest = (figures[n] for n in ("silhouette", "stability", "smallest"))
    one, verdict = None, None
    if isinstance(estimator, LatentClass) and tried:
        whole_fit = trials.search(trials.seeded(estimator, rng, n_clusters=1, init="auto"))
        one = Evidence.of(trials, whole_fit.mixture, 1)
    if tried:
        whole = Evidence.of(trials, trials.mixture_of(np.zeros(len(trials), np.int32)), 1)
        verdict = choose(one or whole, tried, min_share)
    elif (is_sound := ~np.isnan(silhouettes) & (smallest > 0) & (smallest >= min_share)).any():
        k = ks[np.argmax(np.where(is_sound, silhouettes, -np.inf))]
        verdict = k, f"k = {k} has the highest silhouette."
    best, reason = verdict or (1, NO_SPLIT)
    if verdict and stability[ks.index(best)] < STABLE:
        reason += " Not all of its clusters are stable, so treat them as tentative."
    if why_not := why_no_clusters(trials, one, tried, rng):
        best, reason = 1, why_not
    return Selection(best, reason, not why_not, np.array(ks), **figures), models


def _fit(trials: Trials, model: Clusterer) -> tuple[Labels, Mixture | None]:
    """Give a model's labels, and the mixture of latent classes, which are left unfitted."""
    if isinstance(model, LatentClass):
        mixture = trials.search(model).mixture
        return trials.labels_of(mixture), mixture
    return trials.fit(model), None


def measure(
    trials: Trials, model: Clusterer, labels: Labels, k: int, mixture: Mixture | None = None
) -> tuple[dict[str, float], Evidence | None]:
    """Give a fit's row of the table but for its stability, and its evidence as a mixture."""
    shares, is_judged = trials.shares(labels), is_judged_as_mixture(trials)
    cost, bic, evidence = vars(model).get("inertia_", math.nan), math.nan, None
    if isinstance(model, LatentClass):
        mixture = mixture or model._model_
        trials = trials.packed_for(mixture)
        evidence = Evidence.of(trials, mixture, k)
        cost, bic = trials.stretch - evidence.log_likelihood, evidence.bic + 2 * trials.stretch
    elif is_judged:
        evidence = Evidence.of(trials, trials.mixture_of(labels), k, shares)
    if isinstance(model, TwoStep) and "bic" in (table := model.selection_):
        bic = next(iter(table["bic"][table["n_clusters"] == model.n_clusters_]), math.nan)
    evidence = evidence if is_judged else None
    line = {
        "cost": cost,
        "silhouette": trials.silhouette(labels, model._metric),
        "bic": bic,
        # Too few distinct rows leave clusters out, which count as empty.
        "smallest": shares.min() if len(shares) >= k else 0,
        "icl": evidence.icl + 2 * trials.stretch if evidence else math.nan,
    }
    return line, evidence
