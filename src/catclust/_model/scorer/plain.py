"""A fitted model as flat data, with nothing left to derive. C and SQL score from this alone.

A record goes through three stages: each input reads a raw cell, each feature makes a packed cell
of one input, and the rule labels the packed row. Arrays by slot follow ``_table/slots.py``.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from catclust._model.scorer.inputs import Input
from catclust._typing import Floats, Labels

# What a feature makes of its input's code c, number x or items. A gap stays a gap.
Step: TypeAlias = Literal[
    "code",  # c
    "hurdle",  # the code 2 if x <= low, and otherwise 1
    "items",  # the codes of a set
    "number",  # x, or asinh(x / scale) if there is a scale; a gap if x <= low
    "lookup",  # values[c], where NaN is a gap
    "phase",  # x within [0, period)
    "cosine",  # round(cos(phase * (tau / period)), 15) * (sqrt(2) * period / tau)
    "sine",
    "gap",  # always a gap, as the fit saw no value
]


@dataclass(frozen=True, eq=False)
class Feature:
    """A packed column. A number ends as (what its step gives - origin) / unit."""

    input: int
    step: Step
    role: Literal["nominal", "asymmetric", "set", "numeric"]
    weight: float
    n_levels: int = 0  # it owns n_levels + 2 slots, unless it is numeric
    origin: float = 0.0
    unit: float = 1.0
    low: float = -math.inf
    scale: float = 0.0
    period: float = 0.0
    values: Floats | None = None
    mean_size: float = 1.0  # of a set


@dataclass(frozen=True, eq=False)
class NearestCentre:
    """The least cost of ``catclust/centres.h``."""

    tag: ClassVar[str] = "centres"

    kind: Literal["modes", "means", "histograms"]
    centres: Floats  # centres x (slots, then numbers)


@dataclass(frozen=True, eq=False)
class NearestMedoid:
    """The least distance of ``catclust/distance.h``."""

    tag: ClassVar[str] = "medoids"

    medoids: Floats  # as centres: 1 in the slot of each code, then the numbers, with NaN for a gap
    level_term: str
    finish: str
    mismatch_cost: float
    squared: bool
    level_scores: Floats | None  # per slot
    ranges: Floats | None  # per number
    periods: Floats | None  # per number; infinite on a line
    unrelated: float
    ceiling: float


@dataclass(frozen=True, eq=False)
class LikeliestClass:
    """The least cost of ``algorithms/e_step.h``, with that of ``algorithms/gaussians.h``."""

    tag: ClassVar[str] = "classes"

    classes: Floats  # classes x (own cost, slots, then the numbers' offsets, means and scales)
    correlated: Labels | None = None  # positions among the numbers
    means: Floats | None = None  # classes x correlated
    precisions: Floats | None = None  # classes x correlated x correlated


@dataclass(frozen=True, eq=False)
class NearestSummary:
    """The least loss of ``kernels/likelihood.h``."""

    tag: ClassVar[str] = "summaries"

    summaries: Floats
    precisions: Floats  # per number, then per set
    row_weight: float
    limits: Floats | None  # of noise: per category, then per number, then per set


Rule: TypeAlias = NearestCentre | NearestMedoid | LikeliestClass | NearestSummary


@dataclass(frozen=True, eq=False)
class Compiled:
    """The lowest outcome wins a tie. A row with no observed feature of positive weight gets -1."""

    method: str  # the class, for messages
    named: bool  # whether the columns are matched by name
    inputs: tuple[Input, ...]  # one for each column of the schema
    features: tuple[Feature, ...]  # categories, sets, then numbers
    rule: Rule
    numbering: Labels | None = None  # the label of each of the rule's outcomes, which may be -1
    # Of a typing tool without names: the segmented table's width, and where each input lies in it.
    width: int = 0
    positions: Labels | None = None
