"""What sets each cluster apart."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catclust._analysis.crosstab import Crosstab, Role, crosstabs
from catclust._analysis.density import Density
from catclust._analysis.findings import SMALL_BASE, Findings, chance_correlation
from catclust._analysis.grouping import Grouping
from catclust._analysis.misclassification import profile_outcomes
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.profiling import profile_columns, profile_matrix
from catclust._analysis.reportable import Reportable
from catclust._analysis.significance import effective_sizes
from catclust._analysis.weights import warn_if_left_out
from catclust._analysis.wording import format_column
from catclust._checks import check_lengths
from catclust._cluster.latent_class import LatentClass
from catclust._fit.fit_statistics import FitStatistics
from catclust._report import quietly
from catclust._table.blocks import Flags
from catclust._table.kinds import Ignored
from catclust._table.read.source import RawTable
from catclust._table.schema import Declared, Schema
from catclust._table.table import Table, fit_table, gather, open_table
from catclust._typing import Floats, TableLike


@dataclass(frozen=True, eq=False, repr=False)
class Description(Findings, Reportable):
    """The result of `describe`. ``to_frame`` gives a row per trait.

    Attributes
    ----------
    clusters : tuple
        The labels, sorted. The arrays follow this order.
    sizes : ndarray
        Each cluster's rows, or their weight. See also `counts` and `shares`.
    effective_size : float
        The number of unweighted rows that would tell as much (Kish, 1965).
    n_unclustered : int
        The rows labelled -1.
    radius : ndarray
        The root mean squared distance of a cluster's rows from its centre, with numbers
        standardised and levels as indicators.
    spread : ndarray
        The mean over columns of a cluster's variance relative to that of all rows: 0 for equal
        rows, and 1 for a cluster as varied as the table.
    traits, outcomes, background : tuple of Trait
        For each cluster and column, what is most marked; by cluster, and the strongest first.
    profiles, outcome_profiles, background_profiles : tuple of Profile
        Each column's means or shares in every cluster. Of a wide sparse matrix, only the ten
        columns that mark each cluster most.
    set_aside : tuple of str
        The columns that are not described, as they are ignored or empty.
    statistics : FitStatistics or None
        Of latent classes, without fresh starts or residuals.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.describe({"plan": ["basic", "basic", "pro"]}, [0, 0, 1]).sizes
    array([2., 1.])
    """

    def _report_parts(self) -> dict[str, Any]:
        return {"description": self}


def describe(
    X: TableLike,
    labels: Any,
    *,
    outcomes: Any = None,
    background: Any = None,
    schema: Schema | None = None,
    sample_weight: ArrayLike | None = None,
    frequency_weight: ArrayLike | None = None,
) -> Description:
    """Say what sets each cluster apart, in the table's own units.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,), or a fitted clusterer
        Rows labelled -1 are counted, and otherwise left out.
    outcomes : list of column names, a value per row, or a table, optional
        Columns to describe apart from the others, because they were not clustered on.
    background : list of column names, a value per row, or a table, optional
        Further such columns, like demographics, which are told only where they mark a cluster.
    schema : Schema, optional
    sample_weight : array-like of shape (n_rows,), optional
        Sampling weights. Only their ratios matter, but for ``sizes``, which sums them.
    frequency_weight : array-like of shape (n_rows,), optional
        The number of copies of each row.

    Returns
    -------
    Description
        It prints as a table, and has ``sizes``, ``radius``, ``spread``, ``traits``,
        ``importance``, ``sentences``, ``to_frame()``, ``profile()`` and ``to_html()``.

    Examples
    --------
    >>> import catclust as cc
    >>> people = {"plan": ["basic"] * 3 + ["pro"] * 3, "age": [21, 30, 27, 58, 64, 40]}
    >>> cc.describe(people, [0, 0, 0, 1, 1, 1]).sentences[1]
    'plan is pro in 100% (50% overall); age averages 54 (40 overall).'
    """
    X = gather(X)
    names, outcomes = split_outcomes(X, gather(outcomes))
    grouping = Grouping.of(X, labels, schema, sample_weight, frequency_weight)
    warn_if_left_out(labels, sample_weight, frequency_weight)
    fitted = grouping.table.schema
    aside, background, declared = split_background(X, background, fitted, fitted.names)
    names = [*names, *aside]
    if matrix := grouping.table.schema._matrix:
        profiles, traits, moments = profile_matrix(grouping, matrix)
        within, total = (moments.squares / moments.observed[:, None]).T, moments.variances
        # A flag stands for two indicators.
        units = 2 * total if isinstance(matrix, Flags) else np.ones(len(total))
    else:
        profiles, traits = profile_columns(grouping)
        profiles = [profile for profile in profiles if profile.column not in names]
        within = np.reshape([p.variances for p in profiles], (-1, len(grouping.clusters)))
        total = np.array([profile.variance for profile in profiles])
        numeric = {column.name for column in grouping.space.numeric}
        units = np.array([1 if p.column in numeric else p.variance for p in profiles])
    relative, units = within[total > 0] / total[total > 0, None], units[total > 0]
    basis = _Part.of(grouping, profiles, [t for t in traits if t.column not in names], "basis")
    results = behind = _Part((), (), ())
    if outcomes is not None:
        beside = grouping.beside(outcomes)
        results = _Part.of(beside, *profile_outcomes(beside, labels, X), "outcome")
    if background is not None:
        check_lengths(X=len(grouping.table), background=open_table(background).n_rows)
        if not isinstance(background, Table):
            with quietly():
                background = fit_table(background, declared, "mixed")
        beside = replace(grouping, table=background)
        behind = _Part.of(beside, *profile_columns(beside), "background")
    is_unclustered = (grouping.codes < 0) & (grouping.weights > 0)
    counts, sizes, _ = grouping.bases()
    tables = basis.crosstabs + behind.crosstabs + results.crosstabs
    profiled = {table.profile.column for table in tables}
    return Description(
        grouping.clusters,
        sizes,
        int(np.sum(is_unclustered * (1 if grouping.copies is None else grouping.copies))),
        np.sqrt(units @ relative),
        relative.sum(axis=0) / max(1, len(relative)),
        basis.traits,
        results.traits,
        basis.profiles,
        results.profiles,
        counts,
        grouping.effective_size,
        behind.traits,
        behind.profiles,
        tables,
        () if matrix else _set_aside(X, fitted, profiled),
        None if matrix or not profiles else Density.of(grouping, names),
        brief_statistics(labels, X, grouping.effective(grouping.weights)),
    )


def _set_aside(X: TableLike, schema: Schema, profiled: set[Hashable]) -> tuple[str, ...]:
    """Name the columns that have no profile, with any that a fitted model never had."""
    source = open_table(X)
    names = source.names if source.named and schema.named else schema.names
    return tuple(format_column(n, schema.titles.get(n)) for n in names if n not in profiled)


def brief_statistics(model: Any, X: TableLike, weights: Floats | None) -> FitStatistics | None:
    """Give those statistics of latent classes that take only a scan, or None for another model."""
    if not isinstance(model := getattr(model, "model_", model), LatentClass):
        return None
    with quietly():
        return model.fit_statistics(X, weights, n_starts=0, residuals=False, random_state=0)


class _Part(NamedTuple):
    """The columns of one role."""

    profiles: tuple[Profile, ...]
    traits: tuple[Trait, ...]
    crosstabs: tuple[Crosstab, ...]

    @classmethod
    def of(
        cls, grouping: Grouping, profiles: list[Profile], traits: list[Trait], role: Role
    ) -> "_Part":
        """Tabulate the columns, and judge and rank their traits on the cells that are observed."""
        tables = {table.profile.column: table for table in crosstabs(grouping, profiles, role)}
        order = {cluster: c for c, cluster in enumerate(grouping.clusters)}
        counts, judged = grouping.bases()[0], []
        for trait in traits:
            table, c, text = tables[trait.column], order[trait.cluster], trait.text
            if (base := table.bases[c]) < min(SMALL_BASE, counts[c]):
                text += f", on a base of {base:.0f}"
            n_observed = effective_sizes(table.weights.sum(), table.squared_weights.sum())
            coverage = min(1, float(n_observed) / grouping.effective_size)
            judged.append(replace(trait, text=text, coverage=coverage))
        judged.sort(key=lambda trait: (order[trait.cluster], -round(trait.evidence, 9)))
        # In a column that few rows answer, luck alone explains a large share.
        noise = chance_correlation(grouping.effective_size)
        lucky = {t.column for t in judged if t.coverage < 0.5}
        lucky -= {t.column for t in judged if t.evidence > noise}
        profiles = [replace(p, importance=0.0) if p.column in lucky else p for p in profiles]
        return cls(tuple(profiles), tuple(judged), tuple(tables.values()))


def split_background(
    X: TableLike, background: Any, schema: Schema, columns: Sequence[Hashable]
) -> tuple[list[Hashable], TableLike, Schema | None]:
    """Split as `split_outcomes` does, and add what the schema of these `columns` says of them."""
    names, table = split_outcomes(X, gather(background), "background")
    if table is None or not (names or open_table(table).named):
        return names, table, None
    said = {} if schema._matrix else dict(zip(columns, schema.declarations(columns), strict=True))
    own = {name: said.get(name, Declared()) for name in open_table(table).names}
    heeded = {
        name: each._replace(kind=None if each.kind is Ignored else each.kind, weight=1.0)
        for name, each in own.items()
    }
    return names, table, schema._restated(heeded)


def split_outcomes(
    X: TableLike, outcomes: Any, unnamed: str = "outcome"
) -> tuple[list[Hashable], TableLike]:
    """Give the names of the columns of `X` that are outcomes, and all the outcomes as a table."""
    is_table = isinstance(outcomes, Mapping | RawTable) or len(getattr(outcomes, "shape", ())) == 2
    if outcomes is None or is_table:
        return [], outcomes
    if hasattr(outcomes, "shape"):
        return [], {getattr(outcomes, "name", None) or unnamed: outcomes}
    source = open_table(X)
    if isinstance(outcomes, list | tuple) and len(outcomes) > len(source.names):
        return [], {unnamed: outcomes}  # too many to be names
    chosen = [
        j for j, said in enumerate(Schema(ignore=outcomes).declarations(source.names)) if said.kind
    ]
    names, cells = (
        [source.names[j] for j in chosen],
        [c for c in source.read(chosen) if c is not None],
    )
    if not names:
        return [], None
    return names, RawTable(source.container, source.n_rows, names, cells.__getitem__)
