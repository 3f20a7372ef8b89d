"""k-prototypes."""

from typing import Any, Literal

from catclust._checks import check_real
from catclust._cluster.lloyd import LloydClusterer, fit_with_links
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._typing import Seed


class KPrototypes(LloydClusterer):
    """Cluster mixed rows around modes and means (Huang, 1997).

    A row's cost is its squared distance from the centre over standardised numbers and ordinal
    positions, plus `gamma` for each mismatch.

    Parameters
    ----------
    n_clusters : int
    gamma : float
        The cost of one mismatch, in variances of a number. The default is what the kmodes package
        takes on standardised numbers; about 2 makes a category count as much as a number.
    init, n_init, max_iter, tol, random_state, verbose, schema
        As in `KMeans`, whose attributes it has too.

    Examples
    --------
    >>> import catclust as cc
    >>> people = {"plan": ["basic", "basic", "pro", "pro"], "age": [21, None, 58, 64]}
    >>> model = cc.KPrototypes(2, init="cao").fit(people)
    >>> model.cluster_centers_
    {'plan': ['basic', 'pro'], 'age': [21.0, 61.0]}
    >>> model.predict({"age": [70], "plan": ["trial"]})
    array([1], dtype=int32)
    """

    _kind = "modes"
    _numbers = "standard"

    fit = fit_with_links

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        gamma: float = 0.5,
        init: Any = "auto",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Seed = None,
        verbose: int = 0,
        schema: Schema | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            verbose=verbose,
            schema=schema,
        )
        self.gamma = gamma

    def _space(self, schema: Schema) -> Space:
        return Space(schema, self._numbers, category_weight=check_real("gamma", self.gamma))
