"""A classifier's arguments, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from catclust._checks import check_choice, check_count, check_real, is_auto
from catclust._cluster.eccas.choices import NEIGHBOUR_COUNTS, Candidates
from catclust._model.centres import CentreKind

T = TypeVar("T")

_KINDS: dict[str, CentreKind] = {"frequencies": "histograms", "indicators": "means"}


@dataclass(frozen=True)
class Settings:
    """None stands for ``"auto"``."""

    n_intervals: int | None
    kind: CentreKind
    gamma: float
    n_scans: int
    grouping: bool | None
    candidates: Candidates
    max_clusters: int
    verbose: int

    @classmethod
    def of(cls, estimator: Any) -> "Settings":
        """Check them all, before any work is done."""

        def unless_auto(name: str, check: Callable[[str, Any], T]) -> T | None:
            value = getattr(estimator, name)
            return None if is_auto(name, value) else check(name, value)

        n_neighbors = unless_auto("n_neighbors", check_count)
        return cls(
            unless_auto("n_intervals", check_count),
            _KINDS[check_choice("nominal", estimator.nominal, _KINDS)],
            check_real("gamma", estimator.gamma),
            1 + check_count("n_redistributions", estimator.n_redistributions, 0),
            unless_auto("grouping", _check_flag),
            Candidates(
                unless_auto("outlier_threshold", check_real),
                NEIGHBOUR_COUNTS if n_neighbors is None else [n_neighbors],
            ),
            check_count("max_clusters", estimator.max_clusters),
            estimator.verbose,
        )


def _check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True, False or 'auto', not {value!r}.")
    return bool(value)
