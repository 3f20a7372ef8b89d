"""How well a number of classes explains a table, and the rule that chooses one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from catclust._analysis.trials import Trials
from catclust._model.mixture import Mixture
from catclust._typing import Floats

# `make quality ARGS=--constants` tries other values of these.
DISCOUNT = 0.7  # the gain of k classes is divided by this power of log k
CHANCE_GAIN = 1.5  # in log-likelihood a parameter: what the best of many starts finds in noise
_ELBOW = 3
_ENTROPY_ROWS = 20_000


@dataclass(frozen=True)
class Evidence:
    """The fit of one mixture to weighted rows."""

    k: int
    log_likelihood: float
    n_parameters: int
    entropy: float  # of the posteriors, summed over the rows
    n_rows: float
    smallest: float  # a share of the rows

    @classmethod
    def of(
        cls, trials: Trials, mixture: Mixture, k: int, shares: Floats | None = None
    ) -> "Evidence":
        """Measure a mixture that should have k classes."""
        labels, cost = mixture.e_step.assign(trials.packed.rows.tiles)
        weights = trials.row_weights[trials.observed_rows]
        if shares is None:
            shares = np.bincount(labels, weights) / weights.sum()
        sample, _ = trials.sample(_ENTROPY_ROWS)
        doubts = entr(mixture.e_step.responsibilities(sample.packed.rows.tiles)).sum(axis=1)
        n = float(weights.sum())
        entropy = n * float(np.average(doubts, weights=sample.row_weights[sample.observed_rows]))
        smallest = float(shares.min()) if len(shares) >= k else 0
        return cls(k, -cost, mixture.n_parameters, entropy, n, smallest)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.n_parameters * math.log(self.n_rows) - 2 * self.log_likelihood

    @property
    def icl(self) -> float:
        """The integrated completed likelihood (Biernacki, Celeux and Govaert, 2000)."""
        return self.bic + 2 * self.entropy

    def score(self, one: "Evidence") -> float:
        """Give the gain in ICL over one class, discounted by the bits that a label takes."""
        gain = one.icl - self.icl
        return float(gain / math.log2(max(self.k, 2)) ** DISCOUNT) if gain > 0 else gain

    def times_chance(self, fewer: "Evidence") -> float:
        """Give what the extra classes gain, over what they could from noise."""
        n_extra = self.n_parameters - fewer.n_parameters
        by_chance = CHANCE_GAIN * max(n_extra, 0) + math.log(self.n_rows)
        return (self.log_likelihood - fewer.log_likelihood) / max(by_chance, 1)


def choose(one: Evidence, tried: Sequence[Evidence], min_share: float) -> tuple[int, str] | None:
    """Choose among mixtures of several classes, or give None if each has one that is too small.

    Real columns depend on each other in more ways than a mixture can say, so ICL keeps falling
    with k. Its minimum counts only at an elbow: the last class finds much, and one more nothing.
    """
    sound = [e for e in tried if e.k > 1 and e.smallest > 0 and e.smallest >= min_share]
    if not sound:
        return None
    best, lowest = max(sound, key=lambda e: e.score(one)), min(sound, key=lambda e: e.icl)
    before = next((e for e in reversed(tried) if e.k < lowest.k), one)
    after = next((e for e in tried if e.k > lowest.k), None)
    is_elbow = after and after.times_chance(lowest) < 1 and lowest.times_chance(before) >= _ELBOW
    if lowest.k == best.k or is_elbow:
        return lowest.k, f"k = {lowest.k} has the lowest ICL."
    return best.k, f"k = {best.k} explains the most for its number of clusters."
