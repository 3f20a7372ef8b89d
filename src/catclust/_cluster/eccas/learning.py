"""The steps of ECCAS in their order: all of them on a table, or one scan of a later batch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from catclust._checks import check_choice, check_count, check_flag, check_real, is_auto
from catclust._cluster.eccas import choices
from catclust._cluster.eccas.relevance import relevance_of
from catclust._model.centres import CentreKind
from catclust._model.summaries import Summaries
from catclust._model.voters import ClassClusters, Examples, Voters
from catclust._report import progress
from catclust._typing import Array, Floats

T = TypeVar("T")

_TITLE = "ECCASClassifier"
_KINDS: dict[str, CentreKind] = {"frequencies": "histograms", "indicators": "means"}


@dataclass(frozen=True)
class Settings:
    """A classifier's arguments, checked. None stands for ``"auto"``."""

    n_intervals: int | None
    kind: CentreKind
    gamma: float
    n_scans: int
    grouping: bool | None
    candidates: choices.Candidates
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
            unless_auto("grouping", check_flag),
            choices.Candidates(
                unless_auto("outlier_threshold", check_real),
                choices.NEIGHBOUR_COUNTS if n_neighbors is None else [n_neighbors],
            ),
            check_count("max_clusters", estimator.max_clusters),
            estimator.verbose,
        )


@dataclass(frozen=True)
class Learner:
    """Makes voters, with the column weights that follow from all `n_rows` rows so far."""

    settings: Settings
    by_class: Summaries
    n_rows: float
    classes: Array

    def build(self, rows: Examples, rng: np.random.Generator) -> Voters:
        """Take every step, first on folds to choose the settings and then on all the rows."""
        settings, candidates = self.settings, self.settings.candidates
        n_intervals, groupings = self._intervals_for(rows), self._groupings_for(rows)
        losses = np.zeros((len(groupings), *candidates.shape))
        splits = choices.folds(len(rows), rng) if losses.size > 1 else []
        with progress(settings.verbose, _TITLE, (len(splits) + 1) * settings.n_scans) as advance:
            for seen, unseen in splits:
                clusters = self._cluster(rows.take(seen), n_intervals, advance)
                held_out = rows.take(unseen)
                losses += [candidates.losses(_ranked(clusters, g), held_out) for g in groupings]
            best = losses.min(axis=(1, 2)).argmin()
            ranked = _ranked(self._cluster(rows, n_intervals, advance), groupings[best])
        return self._voters(ranked, n_intervals, groupings[best], losses[best])

    def extend(self, voters: Voters, rows: Examples) -> Voters:
        """Scan a batch once. Until then it is held out, and so it scores the settings first."""
        n_intervals, most = self._intervals_for(rows), self.settings.max_clusters
        if self.settings.n_intervals is None:
            n_intervals = max(n_intervals, voters.n_intervals)
        summaries = voters.ranked.summaries.moved_to(self.by_class.space)
        clusters = replace(self._no_clusters, summaries=summaries, classes=voters.ranked.classes)
        losses = self.settings.candidates.losses(clusters, rows.at_most(choices.HELD_OUT))
        if losses.shape == voters.losses.shape:  # set_params may have changed the candidates
            losses += (1 - rows.evidence / self.n_rows) * voters.losses
        # The lightest clusters make room, or a long stream could learn nothing new.
        clusters = clusters.first(most - min(len(rows), most // 4))
        with progress(self.settings.verbose, _TITLE):
            ranked = clusters.scanned(rows, n_intervals, most).ranked()
        return self._voters(ranked, n_intervals, voters.grouping, losses)

    @cached_property
    def _no_clusters(self) -> ClassClusters:
        by_class, kind = self.by_class, self.settings.kind
        relevance = relevance_of(by_class, kind, self.settings.gamma, self.n_rows)
        nothing = np.zeros(0, np.int32)
        return ClassClusters(by_class.take(nothing), nothing, len(by_class.values), kind, relevance)

    def _cluster(
        self, rows: Examples, n_intervals: int, advance: Callable[[], None]
    ) -> ClassClusters:
        clusters, most = self._no_clusters, self.settings.max_clusters
        for _ in range(self.settings.n_scans):
            clusters = clusters.scanned(rows, n_intervals, most, as_seeds=True)
            advance()
        return clusters

    def _voters(
        self, ranked: ClassClusters, n_intervals: int, grouping: bool, losses: Floats
    ) -> Voters:
        best = self.settings.candidates.best(ranked, losses)
        return Voters(ranked, n_intervals, grouping, losses, *best, self.by_class, self.classes)

    def _intervals_for(self, rows: Examples) -> int:
        given, most = self.settings.n_intervals, self.settings.max_clusters
        return given or choices.choose_intervals(self.by_class.space, rows, most)

    def _groupings_for(self, rows: Examples) -> list[bool]:
        if self.settings.grouping is not None:
            return [self.settings.grouping]
        # A lone class would become one cluster, and leave later batches nothing to work with.
        return [True, False] if np.ptp(rows.classes) and len(rows) >= choices.FOLDS else [False]


def _ranked(clusters: ClassClusters, grouping: bool) -> ClassClusters:
    return (clusters.grouped() if grouping else clusters).ranked()
