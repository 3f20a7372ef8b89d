"""The clusterers inside an ensemble."""

from typing import Any

from sklearn.base import clone

from catclust._fit.base import Clusterer
from catclust._report import quietly
from catclust._table.table import Table


def copy_member(name: str, estimator: Any, **settings: Any) -> Clusterer:
    """Clone the clusterer that an argument holds, with whichever of the settings it has."""
    if not isinstance(estimator, Clusterer):
        raise TypeError(f"{name} takes catclust's clusterers, not {estimator!r}.")
    twin: Clusterer = clone(estimator)
    twin.set_params(**{key: settings[key] for key in settings.keys() & twin.get_params()})
    return twin


def fit_member(member: Clusterer, table: Table) -> Clusterer:
    """Fit with no warning: the table has had its own, and only the final clusters matter."""
    with quietly():
        return member.fit(table, sample_weight=table.weights)
