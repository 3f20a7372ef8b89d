"""From a raw table to explained segments, in one call."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from catclust._analysis import select_k
from catclust._analysis.describe import brief_statistics, describe, split_background, split_outcomes
from catclust._analysis.drift import tally_columns
from catclust._analysis.evidence import Evidence
from catclust._analysis.mixture_search import MixtureSearch
from catclust._analysis.preparation import gross_outliers, listed, prepare
from catclust._analysis.recency import DateLike, choose_reference
from catclust._analysis.redundancy import redundancy_weights
from catclust._analysis.segmentation import Segmentation, renumber
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import Stability, resample
from catclust._analysis.trials import Trials
from catclust._analysis.weights import check_copies, fitting_weights, rows_of_copies
from catclust._checks import check_lengths, check_real, check_seed, check_weights
from catclust._cluster.kmeans import KMeans
from catclust._cluster.latent_class import LatentClass
from catclust._distance.metric import is_precomputed
from catclust._fit.base import Clusterer, check_n_clusters, warn_of_few_clusters
from catclust._model.centres import Centres
from catclust._model.summaries import Summaries
from catclust._report import progress, quietly, warn
from catclust._table.schema import Schema
from catclust._table.table import Table, gather, open_table, schema_of
from catclust._typing import Labels, Seed, TableLike

_MOST_SEGMENTS, _ROWS_PER_SEGMENT = 20, 5
_USUAL_SEGMENTS = 10  # the most that are tried with a given method, where each k is a whole fit
_SEARCH_RESAMPLES, _FINAL_RESAMPLES, _RESAMPLE_STARTS = 4, 10, 4
_RESAMPLED_CELLS, _MOST_TRIMS = 2e4, 4
_POWERS = {"euclidean": 2, "sqeuclidean": 2, "cosine": 2, "manhattan": 1}  # of metrics with units


def segment(
    X: TableLike,
    n_clusters: int | Iterable[int] | None = None,
    *,
    method: Clusterer | None = None,
    sample_weight: ArrayLike | None = None,
    frequency_weight: ArrayLike | None = None,
    min_share: float = 0.01,
    outcomes: Any = None,
    background: Any = None,
    reference_date: DateLike = None,
    schema: Schema | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Segmentation:
    """Find, check and describe the segments of a table.

    It leaves out identifiers and codes, takes the likes of 99 for no answer, and fits latent
    classes that suit each column. The search runs on up to 3,000 rows, and the final fit on all.
    Segments are numbered by size. A table with no clusters gives one.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    n_clusters : int, or a range of them, optional
        By default it is chosen, up to 20.
    method : clusterer, optional
        Any of catclust's, to use in place of latent classes. It is not changed.
    sample_weight : array-like of shape (n_rows,), optional
        Sampling weights, of which only the ratios matter.
    frequency_weight : array-like of shape (n_rows,), optional
        The number of copies of each row.
    min_share : float
        No segment has less of the rows' weight.
    outcomes : list of column names, a value per row, or a table, optional
        Columns to describe but not to cluster on, such as revenue or churn.
    background : list of column names, a value per row, or a table, optional
        Columns to profile but not to cluster on, such as demographics.
    reference_date : date or ISO text, optional
        The day on which the table was taken, from which its dates count back. By default it is the
        latest of them.
    schema : Schema, optional
    random_state : int, NumPy generator or None
        For the last starts and the resamples. With the default method it does not change k.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    Segmentation
        It prints as a table, and has ``labels_``, ``n_clusters_``, ``model_``, ``description_``,
        ``stability_``, ``profile``, ``predict`` and ``to_html``. `save` writes it.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(500, 4, n_numeric=2, random_state=0)
    >>> found = cc.segment(X, random_state=0)
    >>> found.n_clusters_, cc.metrics.accuracy(y, found.labels_)
    (4, 1.0)
    """
    rng, share = check_seed(random_state), check_real("min_share", min_share, 0, 1)
    _check_method(method, n_clusters)
    X = gather(X)
    names, outcomes = split_outcomes(X, gather(outcomes))
    schema = schema_of(X, method.schema if schema is None and method is not None else schema)
    aside, background, declared = split_background(X, background, schema, open_table(X).names)
    n_rows = open_table(X).n_rows
    weights = check_weights(sample_weight, n_rows), check_copies(frequency_weight, n_rows)
    given, notes = prepare(X, schema, [*names, *aside], weights)
    if background is not None:
        check_lengths(X=len(given), background=open_table(background).n_rows)
        with quietly():
            background, remarks = prepare(background, declared, [])
        notes += remarks
    copied = rows_of_copies(frequency_weight, given.shape)
    table = given if copied is None else given.take(copied)
    trials = Trials(table, fitting_weights(sample_weight, len(given), copied))
    if method is None and not select_k.is_judged_as_mixture(trials):
        method = KMeans(n_init=4)
    fitted, is_gross = trials, gross_outliers(table, share)
    if is_gross.any() and trials.row_weights[~is_gross].any():
        fitted = Trials(table, trials.row_weights * ~is_gross)
    reference = choose_reference(reference_date, table, fitted.observed_rows, notes)
    job = _Job(trials, fitted, table, share, rng, verbose, notes)
    ks = job.check_ks(n_clusters)
    with quietly():
        found = job.by_mixture(ks) if method is None else job.by_method(method, ks)
        n_found = found.model.n_clusters_
        found = job.in_order(job.without_small_segments(found))
        labels = renumber(found.model.labels_, found.numbering)
        stability = job.stability(found, labels)
        selection = found.selection and job.as_delivered(found, found.selection, stability)
    if ks is not None:
        warn_of_few_clusters(n_found, ks if isinstance(ks, int) else ks[0])
    if found.model.n_clusters_ < n_found:
        notes.append(
            f"There are only {found.model.n_clusters_} segments, as more would leave one under "
            f"min_share={share:g}."
        )
        if isinstance(ks, int):
            warn(notes[-1], ConvergenceWarning)
    if copied is not None:  # a row has the label of its copies, or the likeliest if it has none
        own = found.model.predict(given)
        own[copied] = found.model.labels_
        found.model.labels_, labels = own, renumber(own, found.numbering)
    if copied is not None or trials.weights is not None:
        found.model._is_weighted_ = True
    # A mixture that gives its own labels has its outcomes corrected, which mere bands must not.
    corrects = isinstance(found.model, LatentClass) and not found.why_no_clusters
    by = found.model if corrects and outcomes is not None else labels
    description = describe(
        given, by, schema=given.schema, outcomes=outcomes, background=background,
        sample_weight=sample_weight, frequency_weight=frequency_weight,
    )  # fmt: skip
    if description.statistics is None:
        statistics = brief_statistics(found.model, table, trials.weights)
        description = replace(description, statistics=statistics)
    if found.why_no_clusters and len(description.clusters) > 1:
        notes.append(f"{found.why_no_clusters} These segments are only bands of one group.")
    notes += _notes_on(found.model)
    return Segmentation(
        found.model, description, stability, selection, tuple(notes), found.numbering,
        not found.why_no_clusters, reference_date_=reference,
        tallies=tally_columns(table, found.model.schema_, trials.weights),
    )  # fmt: skip


def _check_method(method: Any, n_clusters: Any) -> None:
    if method is None:
        return
    if not isinstance(method, Clusterer):
        raise TypeError(f"method must be one of catclust's clusterers, not {method!r}.")
    if is_precomputed(method._metric):
        raise ValueError("segment needs the table itself, not precomputed distances.")
    if n_clusters is not None and "n_clusters" not in method.get_params():
        raise ValueError(f"{type(method).__name__} finds its own number, so leave out n_clusters.")


@dataclass(frozen=True)
class _Found:
    model: Clusterer
    trials: Trials  # on which it is refitted
    selection: Selection | None
    why_no_clusters: str | None
    numbering: Labels | None = None
    refit: Trials | None = None  # the rows that are left, if small segments were set aside


@dataclass(frozen=True)
class _Job:
    """The checked arguments of one call."""

    trials: Trials
    fitted: Trials  # the same, with no weight on gross outliers
    table: Table
    min_share: float
    rng: np.random.Generator
    verbose: int
    notes: list[str]

    def check_ks(self, n_clusters: Any) -> int | list[int] | None:
        if n_clusters is None:
            return None
        is_range = isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str | Integral)
        n_rows = len(self.table)
        ks = (
            select_k.check_ks(n_clusters, n_rows, "n_clusters")
            if is_range
            else [check_n_clusters(n_clusters, n_rows)]
        )
        if ks[0] * self.min_share > 1:
            raise ValueError(
                f"{ks[0]} segments cannot each have min_share={self.min_share:g} of the rows."
            )
        return ks if is_range else ks[0]

    def _up_to(self, most: int) -> list[int]:
        return list(
            range(1, max(1, min(most, len(self.trials.observed_rows) // _ROWS_PER_SEGMENT)) + 1)
        )

    def _weighted(self, factors: dict[Any, float]) -> Schema:
        schema = self.table.schema
        changes = {name: {"weight": schema[name].weight * factors[name]} for name in factors}
        return schema.declaring(schema.names, changes) if changes else replace(schema, columns=())

    def by_mixture(self, given: int | list[int] | None) -> _Found:
        sample = self.trials.sample(select_k.JUDGED_ROWS)[0]
        assert isinstance(sample.data, Table)
        factors = redundancy_weights(sample.data.take(sample.observed_rows))
        if factors:
            names = listed(factors, self.table.schema)
            self.notes.append(f"Given less weight, as they repeat others: {names}.")
        trials = replace(self.fitted, reader=LatentClass(schema=self._weighted(factors)))
        ks = [given] if isinstance(given, int) else given or self._up_to(_MOST_SEGMENTS)
        fixed = np.random.default_rng(0)  # k is to depend on the table, and not on the seed
        search = MixtureSearch.begin(trials, ks[-1], self.min_share, fixed)
        with progress(self.verbose, "segment", len(ks)) as advance:
            search.scan(ks, advance, stops_early=given is None)
        verdict = (given, "") if isinstance(given, int) else search.choose(ks)
        if ks[-1] > 2 and 2 not in search.evidence:  # too many classes can hide that there are two
            search.fit(2, _RESAMPLE_STARTS)
        why_not = select_k.why_no_clusters(trials, search.evidence[1], search.tried, fixed)
        k, reason = verdict or (ks[0], select_k.NO_SPLIT)
        if why_not and not isinstance(given, int):
            k, reason = ks[0], why_not
        model, mixture = search.finish(k, self.rng)
        if isinstance(given, int):
            return _Found(model, trials, None, why_not)
        mixtures = {n: search.runs[n].mixture for n in ks if n in search.runs} | {k: mixture}
        lines = []
        for n, each in mixtures.items():
            found, labels = Evidence.of(trials, each, n), trials.labels_of(each)
            cost, extra = trials.stretch - found.log_likelihood, 2 * trials.stretch
            silhouette = trials.silhouette(labels, "gower")
            lines.append(
                (cost, silhouette, found.bic + extra, math.nan, found.smallest, found.icl + extra)
            )
        selection = Selection(k, reason, not why_not, np.array(list(mixtures)), *np.array(lines).T)
        self.notes.append(reason)
        return _Found(model, trials, selection, why_not)

    def by_method(self, method: Clusterer, given: int | list[int] | None) -> _Found:
        columns, power = [c for c in self.table.schema.columns if not c.is_empty], 0
        if all(c.is_continuous and c.unit == "number" and not c.period for c in columns):
            power = _POWERS.get(method._metric, 0)  # only then do these metrics keep the units
        least = min((c.std for c in columns if c.std > 0), default=1)
        factors = {c.name: (least / c.std) ** power for c in columns if power and c.std > 0}
        method = clone(method).set_params(schema=self._weighted(factors))
        trials = (
            replace(self.fitted, reader=method) if isinstance(method, LatentClass) else self.fitted
        )
        if isinstance(given, int) or "n_clusters" not in method.get_params():
            model = trials.seeded(method, self.rng, **({"n_clusters": given} if given else {}))
            why_not = select_k.why_no_clusters(trials, None, [], self.rng)
            return _Found(
                model.fit(self.table, sample_weight=trials.weights), trials, None, why_not
            )
        ks = given or self._up_to(_USUAL_SEGMENTS)
        selection, models = select_k.compare(
            method, trials, ks, _SEARCH_RESAMPLES, self.min_share, self.rng, self.verbose
        )
        model = models[max(selection.n_clusters_, ks[0])]
        if isinstance(model, LatentClass):  # it was tried on the packed rows alone
            model.fit(self.table, sample_weight=trials.weights)
        self.notes.append(selection.reason)
        return _Found(
            model, trials, selection, None if selection.has_clusters else selection.reason
        )

    def without_small_segments(self, found: _Found) -> _Found:
        """Fit again without the rows of segments that are too small, or else ask for fewer.

        A method that finds its own number keeps them, and `in_order` makes them noise.
        """
        model, weights, n_trims = found.model, self.fitted.row_weights, 0
        while "n_clusters" in model.get_params() and model.n_clusters_ > 1:
            is_small = np.append(self.trials.shares(model.labels_) < self.min_share, False)
            if not is_small.any():
                break
            k, n_trims = model.n_clusters_, n_trims + 1
            trimmed = weights * ~is_small[model.labels_]
            if n_trims > _MOST_TRIMS or np.count_nonzero(trimmed) < k:
                k, trimmed = max(1, k - int(is_small.sum())), weights
            weights = trimmed
            model = clone(model).set_params(n_clusters=k).fit(self.table, sample_weight=weights)
        if n_left_out := np.count_nonzero(self.trials.row_weights) - np.count_nonzero(weights):
            self.notes.append(
                f"Rows too few for a segment, which only joined the nearest: {n_left_out:,}."
            )
        if model is found.model:
            return found
        return replace(found, model=model, refit=replace(found.trials, weights=weights))

    def in_order(self, found: _Found) -> _Found:
        """Sort segments by size, and equal ones by their centres, which no row order moves."""
        model, rows = found.model, found.trials.packed.rows
        shares = np.zeros(model.n_clusters_)
        present = self.trials.shares(model.labels_)
        shares[: len(present)] = present.round(12)
        keys: list[Any] = [0] * len(shares)
        if len(np.unique(shares)) < len(shares):
            own = model.labels_[found.trials.observed_rows]
            centres = Centres.of_summaries(
                Summaries.of(rows.space, rows.tiles, own, len(shares)), "means"
            )
            keys = [centres.sort_key(c) for c in range(len(shares))]
        order = np.array(sorted(range(len(shares)), key=lambda c: (-shares[c], keys[c])), np.intp)
        numbering = np.argsort(order).astype(np.int32)
        if isinstance(model, LatentClass):
            model._model_, model.labels_ = (
                model._model_.take(order),
                renumber(model.labels_, numbering),
            )
            return found
        numbering[(shares < self.min_share) | (shares == 0)] = -1
        if (numbering < 0).all():
            raise ValueError(
                f"{type(model).__name__} found no cluster with {self.min_share:.1%} of the rows."
            )
        return replace(found, numbering=numbering)

    def stability(self, found: _Found, labels: Labels) -> Stability:
        n_rows = int(np.clip(_RESAMPLED_CELLS / self.table.shape[1], 500, 2000))
        sample, rows = found.trials.sample(max(n_rows, 50 * found.model.n_clusters_))
        if len(np.unique(labels[rows])) < len(np.unique(labels[found.trials.observed_rows])):
            sample, rows = found.trials, np.arange(len(labels))
        quick = clone(found.model)
        if "random_state" in quick.get_params():
            quick.set_params(random_state=None)
        if isinstance(quick, LatentClass):
            quick.set_params(n_init=_RESAMPLE_STARTS, tol=1e-3)
        jaccard = resample(quick, sample, labels[rows], _FINAL_RESAMPLES, self.rng).jaccard
        return Stability(np.bincount(labels + 1)[1:], jaccard)

    def as_delivered(self, found: _Found, selection: Selection, stability: Stability) -> Selection:
        """Make the chosen row tell of the final model, which may have been fitted again."""
        model, k, trials = found.model, found.model.n_clusters_, found.refit or found.trials
        labels = np.where(trials.row_weights > 0, model.labels_, -1)
        figures = select_k.measure(trials, model, labels, k)[0]
        shares = self.trials.shares(model.labels_)
        figures |= {"stability": stability.jaccard.min(), "smallest": shares.min()}
        others = selection.k != k
        order = np.argsort(ks := np.append(selection.k[others], k))
        columns: dict[str, Any] = {
            name: np.append(getattr(selection, name)[others], value)[order]
            for name, value in figures.items()
        }
        return replace(selection, n_clusters_=k, k=ks[order], **columns)


def _notes_on(model: Clusterer) -> list[str]:
    if not isinstance(model, LatentClass):
        return [f"The method is {type(model).__name__}."]
    transforms, names = model._model_.prior.space.transforms, model.schema_.names
    groups = {
        "Compared by their logarithms, for their long tails": [
            t.position for t in transforms if t.scale
        ],
        "Taken in two parts, as many rows share the lowest value": [
            t.position for t in transforms if t.hurdle
        ],
        "Given no say, as they are alike in all segments": model._model_.unselected,
    }
    notes = [
        f"{why}: {listed((names[j] for j in group), model.schema_)}."
        for why, group in groups.items()
        if group
    ]
    joint = "" if model.covariance_ == "diag" else ", in which the numbers are correlated"
    return [*notes, f"The method is latent classes{joint}."]
