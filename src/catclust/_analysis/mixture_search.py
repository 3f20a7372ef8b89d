"""The default method of `segment`: latent classes, searched on a sample and carried to all rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from catclust._analysis.evidence import Evidence, choose
from catclust._analysis.select_k import JUDGED_ROWS
from catclust._analysis.trials import Trials
from catclust._cluster.latent_class import LatentClass
from catclust._fit.em import MixtureRun
from catclust._model.mixture import Mixture

_QUICK_STARTS, _FEWEST_STARTS, _MOST_STARTS = 4, 8, 40
_BUDGET = 2e6  # rows x columns x classes, over the starts of a thorough search
_SHORTLIST, _NEARLY = 3, 0.9  # of the best score
_PATIENCE, _ALWAYS_WORTH = (
    3,
    10,
)  # values of k past the best score; up to which a falling ICL is followed


@dataclass
class MixtureSearch:
    """The best mixture found so far for each k."""

    trials: Trials
    min_share: float
    rng: np.random.Generator
    sample: Trials
    selects_columns: bool = False
    runs: dict[int, MixtureRun] = field(default_factory=dict)
    evidence: dict[int, Evidence] = field(default_factory=dict)
    thorough: set[int] = field(default_factory=set)

    @classmethod
    def begin(
        cls, trials: Trials, most: int, min_share: float, rng: np.random.Generator
    ) -> "MixtureSearch":
        """Select columns only if most are noise: otherwise weak ones still help."""
        search = cls(trials, min_share, rng, trials.sample(max(JUDGED_ROWS, 10 * most))[0], True)
        probe = search.sample.search(search.estimator(min(3, most), _QUICK_STARTS)).mixture
        search.selects_columns = bool(
            2 * len(probe.unselected) > np.count_nonzero(probe.prior.n_free)
        )
        search.fit(1, 1)
        return search

    def estimator(self, k: int, n_init: int, tol: float = 5e-4) -> LatentClass:
        """Give the settings of one search."""
        settings = {"select_columns": self.selects_columns, "tol": tol, "max_iter": 50}
        model: LatentClass = self.trials.seeded(
            self.trials.reader, self.rng, n_clusters=k, n_init=n_init, **settings
        )
        return model

    def fit(self, k: int, n_init: int, start: Mixture | None = None) -> None:
        """Search once more, or go on from a start, and keep the result if it is better."""
        model, packed = self.estimator(k, n_init), self.sample.packed
        em = replace(model._em(packed.prior), min_share=self.min_share)
        rows = packed.rows
        run = em.search(rows, min(k, len(rows))) if start is None else em.resume(rows, start)
        found, known = Evidence.of(self.sample, run.mixture, k), self.evidence.get(k)
        if known is None or self._rank(found) < self._rank(known):
            self.runs[k], self.evidence[k] = run, found

    def _rank(self, found: Evidence) -> tuple[bool, float]:
        return found.smallest < self.min_share, found.bic

    def n_starts(self, k: int) -> int:
        """Give the starts of a thorough search: the smaller the job, the more."""
        size = len(self.sample) * len(self.sample.packed.rows.space.columns) * k
        return int(np.clip(_BUDGET // size, _FEWEST_STARTS, _MOST_STARTS))

    def fit_thoroughly(self, k: int) -> None:
        """Search from many starts, once."""
        if k not in self.thorough and k > 1:
            self.thorough.add(k)
            self.fit(k, self.n_starts(k))

    @property
    def tried(self) -> list[Evidence]:
        """The evidence, by k."""
        return [self.evidence[k] for k in sorted(self.evidence)]

    def scan(self, ks: list[int], advance: Callable[[], None], *, stops_early: bool) -> None:
        """Try each k quickly, or stop once the scores have turned."""
        for k in ks:
            if k > 1:
                self.fit(k, _QUICK_STARTS)
            advance()
            best = max(
                self.tried, key=lambda e: e.score(self.evidence[1]) if e.k > 1 else -math.inf
            )
            lowest = min(self.tried, key=lambda e: e.icl)
            is_falling = k <= lowest.k + 1 and k < _ALWAYS_WORTH
            if stops_early and k >= best.k + _PATIENCE and not is_falling:
                break

    def choose(self, ks: list[int]) -> tuple[int, str] | None:
        """Search the likeliest values of k thoroughly, so that luck does not decide among them."""
        one, allowed = self.evidence[1], {k for k in ks if k > 1 and k in self.evidence}
        for k in sorted(allowed, reverse=True):  # dropping a class is a start of another kind
            if k + 1 in self.runs and (larger := self.runs[k + 1].mixture).n_clusters > k:
                self.fit(k, 1, larger.take(np.argsort(-larger.weights, kind="stable")[:k]))
        ranked = sorted(allowed, key=lambda k: -self.evidence[k].score(one))[:_SHORTLIST]
        for k in ranked:
            if k == ranked[0] or self.evidence[k].score(one) > _NEARLY * self.evidence[
                ranked[0]
            ].score(one):
                self.fit_thoroughly(k)
        while True:
            verdict = choose(one, [e for e in self.tried if e.k in allowed], self.min_share)
            if verdict is None or verdict[0] in self.thorough:
                return verdict
            self.fit_thoroughly(verdict[0])

    def finish(self, k: int, rng: np.random.Generator) -> tuple[LatentClass, Mixture]:
        """Carry the best mixture of k classes on to all the rows, and give it as an estimator."""
        self.rng = rng
        if k > 1:
            self.fit(k, self.n_starts(k))
        model, packed = self.estimator(k, self.n_starts(k), 1e-4), self.trials.packed
        mixture = self.runs[k].mixture
        if mixture.n_clusters < k and self.sample is not self.trials:  # it lacked rare rows
            run = self.trials.search(model)
        else:
            run = model._em(packed.prior).resume(packed.rows, mixture)
        training = packed.training
        model._adopt(training.table.schema)
        model._keep(run, lambda step: step(training.table))
        labels = run.mixture.e_step.assign(packed.rows.tiles)[0]
        model.labels_ = model._label_all(self.trials.data, training, labels)
        return model, run.mixture
