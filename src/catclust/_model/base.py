"""What every fitted model offers."""

from abc import ABC, abstractmethod

from catclust._state import State
from catclust._typing import Array, TableLike


class Model(State, ABC):
    """All that is needed to label new rows. `owner` is what messages call the model."""

    @property
    @abstractmethod
    def n_clusters(self) -> int:
        """The number of clusters."""

    @abstractmethod
    def predict(self, X: TableLike, owner: str) -> Array:
        """Label each row."""
