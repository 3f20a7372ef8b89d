"""How one column varies between clusters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from catclust._analysis.grouping import Grouping
from catclust._analysis.wording import (
    format_column,
    format_level,
    format_share,
    in_share,
    tell_apart,
)
from catclust._numeric import ratio
from catclust._state import State
from catclust._table.cells import as_numbers
from catclust._table.column import Column
from catclust._table.values import Unit
from catclust._typing import Floats

_SHOWN_LEVELS = 30  # a profile keeps a column's commonest levels only


@dataclass(frozen=True, eq=False)
class Trait(State):
    """One way in which a cluster differs from all the clustered rows.

    Attributes
    ----------
    cluster : hashable
    column : hashable
    level : object
        The level that `value` is the share of, or None if `value` is a mean.
    value, overall : float
        In the cluster, and in all rows. Times are in seconds.
    strength : float
        The correlation of this level or number with being in the cluster, from -1 to 1.
    text : str
        The same in words.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.describe({"age": [20, 30, 70]}, [0, 0, 1]).traits[0].text
    'age averages 25 (40 overall)'
    """

    cluster: Hashable
    column: Hashable
    level: Hashable
    value: float
    overall: float
    strength: float
    text: str


@dataclass(frozen=True, eq=False)
class Profile(State):
    """A column's mean, or the shares of its commonest levels, in each cluster.

    Attributes
    ----------
    column : hashable
    unit : str
        ``"share"`` for levels, ``"number"``, or a kind of time, which is in seconds here.
    timezone : str or None
    levels : tuple
        ``(None,)`` for a number.
    values, strengths : ndarray of shape (n_clusters, n_levels)
        NaN and 0 where a cluster has no observed cell. Strengths are as in `Trait`.
    overall : ndarray of shape (n_levels,)
    variances : ndarray of shape (n_clusters,)
        Of the number, or the summed variances of all the levels' indicators.
    variance : float
        The same over all clustered rows.
    importance : float
        The share of that variance which the clusters explain beyond chance, from 0 to 1.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.describe({"age": [20, 30, 70]}, [0, 0, 1]).profiles[0].values.ravel()
    array([25., 70.])
    """

    column: Hashable
    unit: Unit | Literal["share"]
    timezone: str | None
    levels: tuple[Any, ...]
    values: Floats
    strengths: Floats
    overall: Floats
    variances: Floats
    variance: float
    importance: float

    def format(self, values: Sequence[float]) -> list[str]:
        """Write some of this column's shares or means for a reader."""
        known = [value for value in values if not np.isnan(value)]
        if self.unit == "share":
            texts = list(map(format_share, known))
        else:
            texts = tell_apart(known, self.unit, self.timezone)
        written = dict(zip(known, texts, strict=True))
        return [written.get(value, "-") for value in values]


def profile_columns(
    grouping: Grouping, *, as_outcomes: bool = False
) -> tuple[list[Profile], list[Trait]]:
    """Profile each column that has values, in the table's order, with its trait in each cluster.

    Outcomes are there to be compared, so every cluster has a trait for each, even an average one,
    and an outcome with two levels is always told by the rarer.
    """
    summaries, space = grouping.summaries, grouping.space
    found: dict[Hashable, tuple[Profile, list[Trait]]] = {}
    for column, counts in zip(space.categorical, summaries.level_counts, strict=True):
        observed = counts.sum(axis=1)
        if observed.any():
            shares = ratio(counts, observed[:, None])
            profile = _profile(column, observed, shares, counts * (1 - shares))
            found[column.name] = profile, _level_traits(grouping, profile, as_outcomes)
    for j, column in enumerate(space.numeric):
        observed = summaries.observed[:, j]
        if observed.any():
            means, squares = summaries.means[:, j, None], summaries.squares[:, j, None]
            profile = _profile(column, observed, means, squares)
            found[column.name] = (
                profile,
                _number_traits(grouping, column, profile, observed, as_outcomes),
            )
    ordered = [found[name] for name in space.schema.names if name in found]
    return [profile for profile, _ in ordered], [trait for _, traits in ordered for trait in traits]


def _profile(column: Column, observed: Floats, means: Floats, squares: Floats) -> Profile:
    """Treat each level as a 0/1 number; `means` and `squares` are clusters x levels."""
    n, shares = observed.sum(), observed / observed.sum()
    first = means[np.argmax(observed > 0)]  # a constant column then has no variance at all
    overall = first + shares @ (means - first)
    variances = squares.sum(axis=0) / n + shares @ (means - overall) ** 2
    balance = np.sqrt(ratio(shares, 1 - shares))[:, None]
    strengths = ratio(means - overall, np.sqrt(variances)) * balance
    n_clusters, total = np.count_nonzero(observed), float(variances.sum())
    explained = total > 0 and n > n_clusters
    left = squares.sum() / (n - n_clusters) / (total * n / (n - 1)) if explained else 1
    kept = np.sort(np.argsort(-overall, kind="stable")[:_SHOWN_LEVELS])
    return Profile(
        column.name,
        column.unit if column.is_continuous else "share",
        column.timezone,
        (None,) if column.is_continuous else tuple(column.levels[i] for i in kept),
        np.where(observed[:, None] > 0, means[:, kept], np.nan),
        strengths[:, kept],
        overall[kept],
        ratio(squares.sum(axis=1), observed),
        total,
        float(np.clip(1 - left, 0, 1)),
    )


def _level_traits(grouping: Grouping, profile: Profile, as_outcome: bool) -> list[Trait]:
    name, traits = format_column(profile.column), []
    for cluster, shares, strengths in zip(
        grouping.clusters, profile.values, profile.strengths, strict=True
    ):
        # What a cluster has says more than what it lacks, unless the lack is much more marked.
        i = int(np.argmax(np.where(strengths > 0, strengths, -strengths / 1.5)))
        if as_outcome and len(shares) == 2:
            i = int(np.argmin(profile.overall))
        if strengths[i] or (as_outcome and not np.isnan(shares[i])):
            level = format_level(profile.levels[i])
            text = f"{name} is {level} {in_share(shares[i], profile.overall[i])}"
            figures = float(shares[i]), float(profile.overall[i]), float(strengths[i])
            traits.append(Trait(cluster, profile.column, profile.levels[i], *figures, text))
    return traits


def _number_traits(
    grouping: Grouping, column: Column, profile: Profile, observed: Floats, as_outcome: bool
) -> list[Trait]:
    cells = grouping.table.cells[grouping.table.schema.names.index(column.name)]
    assert cells is not None
    numbers = as_numbers(cells, column.name).values
    nonzero = grouping.totals((numbers > 0) | (numbers < 0))
    share_nonzero = nonzero.sum() / observed.sum()
    is_flag = (column.low, column.high) == (0, 1) and np.isclose(share_nonzero, profile.overall[0])
    name, overall, traits = format_column(column.name), float(profile.overall[0]), []
    for c, cluster in enumerate(grouping.clusters):
        mean, strength = float(profile.values[c, 0]), float(profile.strengths[c, 0])
        if not (strength or (as_outcome and observed[c])):
            continue
        if is_flag:
            text = f"is 1 {in_share(mean, overall)}"
        elif 0 < share_nonzero <= 0.5 and column.unit == "number":
            text = f"is not 0 {in_share(nonzero[c] / observed[c], share_nonzero)}"
            if nonzero[c]:
                typical = profile.format([mean * observed[c] / nonzero[c], overall / share_nonzero])
                text += f" and then averages {typical[0]} ({typical[1]} overall)"
        else:
            text = "averages {} ({} overall)".format(*profile.format([mean, overall]))
        traits.append(Trait(cluster, column.name, None, mean, overall, strength, f"{name} {text}"))
    return traits
