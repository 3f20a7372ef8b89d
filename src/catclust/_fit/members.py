"""The clusterers inside an ensemble."""

from typing import Any

from sklearn.base import clone

from catclust._fit.base import BaseClusterer
from catclust._report import quietly
from catclust._table.table import Table


def copy_member(name: str, estimator: Any, **settings: Any) -> Any:
    """Clone the clusterer that an argument holds, with whichever of the settings it has."""
    if not isinstance(estimator, BaseClusterer):
        raise TypeError(f"{name} takes catclust's clusterers, not {estimator!r}.")
    twin = clone(estimator)
    return twin.set_params(**{key: settings[key] for key in settings.keys() & twin.get_params()})


def fit_member(member: Any, table: Table) -> Any:
    """Fit with no warning: the table has had its own, and only the final clusters matter."""
    with quietly():
        return member.fit(table, sample_weight=table.weights)
