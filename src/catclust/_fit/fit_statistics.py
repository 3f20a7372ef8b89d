"""The figures by which a latent class model is reported."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from catclust._fit.em import EM
from catclust._fit.refits import likelihood_ratios, replications
from catclust._model.mixture import Mixture, safe_log
from catclust._model.residuals import bivariate_residuals
from catclust._model.simulation import PlainRows
from catclust._numeric import ratio, total_cost
from catclust._table.table import Table
from catclust._table.tabular import Tabular
from catclust._typing import Floats

_SHOWN_PAIRS = 5


@dataclass(frozen=True, eq=False, repr=False)
class FitStatistics(Tabular):
    """The result of `LatentClass.fit_statistics`. ``to_frame`` gives a row per statistic.

    Attributes
    ----------
    n_rows : float
        The weight of the rows that have an observed cell.
    n_parameters : int
    log_likelihood, aic, bic : float
    adjusted_bic : float
        BIC with (n + 2) / 24 for n (Sclove, 1987).
    icl : float
        BIC plus twice the summed entropy of the posteriors.
    entropy : float
        From 0, if the posteriors are even, to 1 if each row's class is certain. NaN for one class.
    mean_posteriors : ndarray of shape (n_clusters, n_clusters)
        Row c has the mean posteriors of the rows whose likeliest class is c.
    n_starts, n_replicated, n_better : int
        Fresh starts; those that found this optimum again; and those that found a better one.
    bivariate_residuals : dict
        For each two columns, largest first, the dependence that the classes leave unexplained.
        Above about 4, it is more than chance.
    likelihood_ratio, p_value : float
        Twice the gain in log-likelihood over one class fewer, and its bootstrap p-value; or NaN.
    bootstrap_ratios : ndarray
        The same ratio in each simulated table.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, 2, random_state=0)
    >>> statistics = cc.LatentClass(2, random_state=0).fit(X).fit_statistics(X, random_state=0)
    >>> statistics.entropy > 0.9, statistics.n_replicated
    (True, 20)
    """

    n_rows: float
    n_parameters: int
    log_likelihood: float
    aic: float
    bic: float
    adjusted_bic: float
    icl: float
    entropy: float
    mean_posteriors: Floats
    n_starts: int
    n_replicated: int
    n_better: int
    bivariate_residuals: dict[tuple[Hashable, Hashable], float]
    likelihood_ratio: float
    p_value: float
    bootstrap_ratios: Floats

    def _figures(self, most_pairs: int | None) -> dict[str, float]:
        figures = {
            "rows": self.n_rows,
            "parameters": self.n_parameters,
            "log-likelihood": self.log_likelihood,
            "AIC": self.aic,
            "BIC": self.bic,
            "adjusted BIC": self.adjusted_bic,
            "ICL": self.icl,
            "entropy": self.entropy,
        }
        for c, posterior in enumerate(np.diag(self.mean_posteriors)):
            figures[f"mean posterior of class {c}"] = posterior
        if self.n_starts:
            figures["fresh starts"] = self.n_starts
            figures["starts that found this optimum"] = self.n_replicated
            figures["starts that found a better one"] = self.n_better
        if len(self.bootstrap_ratios):
            figures["likelihood ratio to one class fewer"] = self.likelihood_ratio
            figures["bootstrap samples"] = len(self.bootstrap_ratios)
            figures["bootstrap p-value"] = self.p_value
        for (a, b), residual in islice(self.bivariate_residuals.items(), most_pairs):
            figures[f"bivariate residual of {a!r} and {b!r}"] = residual
        return figures

    def _columns(self) -> dict[Hashable, list[Any]]:
        figures = self._figures(None)
        return {"statistic": list(figures), "value": list(map(float, figures.values()))}

    def _shown(self) -> dict[Hashable, list[Any]]:
        figures = self._figures(_SHOWN_PAIRS)
        texts = [
            "-" if math.isnan(x) else f"{x:,}" if isinstance(x, int) else f"{x:,.3f}"
            for x in figures.values()
        ]
        texts[0] = texts[0].removesuffix(".000")
        return {"statistic": list(figures), "value": texts}

    def _remark(self) -> str:
        return "A fresh start found a better optimum: raise n_init." if self.n_better else ""


def fit_statistics(
    em: EM,
    mixture: Mixture,
    table: Table,
    n_starts: int,
    n_bootstrap: int,
    rng: np.random.Generator,
    residuals: bool,
) -> FitStatistics:
    """Judge a mixture on rows of its schema, each with a positive weight and an observed cell."""
    k, n, p = mixture.n_clusters, float(table.total_weight), mixture.n_parameters
    found, ratios, p_value = math.nan, np.zeros(0), math.nan
    if n_bootstrap:
        found, ratios = likelihood_ratios(em, mixture, table, n_bootstrap, rng)
        p_value = (1 + int(np.sum(ratios >= found))) / (1 + n_bootstrap)
    deviance = 2 * total_cost(mixture.row_costs(table, "LatentClass"), table.weights)
    posteriors = mixture.predict_proba(table, "LatentClass")
    shares = posteriors if table.weights is None else posteriors * table.weights[:, None]
    doubt, bic = -float(np.sum(shares * safe_log(posteriors))), deviance + p * math.log(n)
    labels = posteriors.argmax(axis=1)
    by_label = np.column_stack([np.bincount(labels, own, k) for own in shares.T])
    pairs = {}
    if residuals:
        pairs = bivariate_residuals(mixture, PlainRows.of(mixture.prior.space, table), shares)
    return FitStatistics(
        n, p, -deviance / 2, deviance + 2 * p, bic, deviance + p * math.log((n + 2) / 24),
        bic + 2 * doubt, 1 - doubt / (n * math.log(k)) if k > 1 else math.nan,
        ratio(by_label, by_label.sum(axis=1, keepdims=True)),
        n_starts, *replications(em, mixture, table, n_starts, rng),
        pairs,
        found, p_value, ratios,
    )  # fmt: skip
