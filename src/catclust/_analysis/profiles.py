"""How one column varies between clusters."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from catclust._analysis.wording import (
    format_column,
    format_level,
    format_share,
    tell_apart,
    tell_from_offset,
    tell_phases,
)
from catclust._state import State
from catclust._table.values import Unit
from catclust._typing import Floats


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
    coverage : float
        The share of the clustered rows in which the column is observed.
    interval : (float, float) or None
        The 95% interval of an outcome that is corrected for misclassification.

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
    coverage: float = 1.0
    interval: tuple[float, float] | None = None

    @property
    def evidence(self) -> float:
        """The size of `strength`, discounted as its standard error grows with the gaps."""
        return float(abs(self.strength) * self.coverage**0.5)


@dataclass(frozen=True, eq=False)
class Profile(State):
    """A column's mean, or the shares of its commonest and most marked levels, in each cluster.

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
    title : str or None
    labels : tuple of str or None
        The schema's title of the column, and its label of each level.
    cycle : float or None
        The period of a cyclic column, whose values are circular means.
    is_set : bool
        Whether the levels are items, of which a row can have several.
    offset : float
        Taken from `values` and `overall` where floats could not tell them apart. Mostly 0.
    intervals : ndarray of shape (n_clusters, n_levels, 2), or None
        The 95% intervals of an outcome whose `values` are corrected for misclassification.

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
    title: str | None = None
    labels: tuple[str | None, ...] = ()
    cycle: float | None = None
    is_set: bool = False
    offset: float = 0.0
    intervals: Floats | None = None

    @property
    def heading(self) -> str:
        """What to call the column."""
        return format_column(self.column, self.title)

    def format_level(self, index: int) -> str:
        """Write one of the levels for a reader."""
        return format_level(self.levels[index], self.labels[index] if self.labels else None)

    def format(self, values: Sequence[float]) -> list[str]:
        """Write some of this column's shares or means for a reader."""
        known = [value for value in values if not np.isnan(value)]
        if self.unit == "share":
            texts = list(map(format_share, known))
        elif self.offset:
            texts = tell_from_offset(known, self.offset, self.unit, self.timezone)
        elif self.cycle:
            texts = tell_phases(known, self.cycle, self.unit, self.timezone)
        else:
            texts = tell_apart(known, self.unit, self.timezone)
        written = dict(zip(known, texts, strict=True))
        return [written.get(value, "-") for value in values]
