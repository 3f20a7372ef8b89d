"""What the soft clusterers share: asking for each row's shares."""

from abc import abstractmethod

from numpy.typing import ArrayLike

from catclust._checks import check_weights
from catclust._fit.restarts import RestartingClusterer
from catclust._machine import require_memory
from catclust._native.mixture import EStep
from catclust._numeric import total_cost
from catclust._typing import Floats, TableLike

SOFT_EFFORT = 4  # the runs of Lloyd's iteration that n_init="auto" trades for a soft one


def require_memory_for_shares(n_rows: int, n_clusters: int) -> None:
    """Refuse a matrix of shares that would not fit."""
    require_memory(
        8 * n_rows * n_clusters,
        f"The shares of {n_rows:,} rows in {n_clusters:,} clusters",
        "Use fewer rows or fewer clusters.",
    )


class SoftClusterer(RestartingClusterer):
    """A clusterer whose rows belong to every cluster in part."""

    @property
    @abstractmethod
    def _e_step(self) -> EStep:
        """The fitted model, as the core takes it."""

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each row's share in each cluster: posterior probabilities, or fuzzy memberships.

        Parameters
        ----------
        X : data frame, 2-D array, list of rows or Table

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            Each row sums to 1. Missing cells and unseen levels favour no cluster.
        """
        tiles = self._pack(X)
        require_memory_for_shares(len(tiles), self.n_clusters_)
        return self._e_step.responsibilities(tiles)

    def _total_cost(self, X: TableLike, sample_weight: ArrayLike | None) -> tuple[float, float]:
        """Sum the rows' weighted costs, and their weights."""
        costs = self._e_step.row_costs(self._pack(X))
        weights = check_weights(sample_weight, len(costs))
        return total_cost(costs, weights), len(costs) if weights is None else float(weights.sum())
