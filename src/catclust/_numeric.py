"""Small pieces of array arithmetic that several families of methods need."""

import numpy as np
from numpy.typing import ArrayLike

from catclust._typing import Array, Floats


def total_cost(costs: Floats, weights: Floats | None) -> float:
    """Add up the rows' costs, by weight."""
    return float(np.sum(costs if weights is None else costs * weights))


def is_cheaper(cost: float, than: float) -> bool:
    """Compare with a margin, so that rounding does not choose between equally good results."""
    return cost < than - (1e-12 * abs(than) if np.isfinite(than) else 0)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide where `bottom` is positive, and give 0 elsewhere."""
    zeros = np.zeros(np.broadcast(top, bottom).shape)
    quotient: Floats = np.divide(top, bottom, out=zeros, where=np.greater(bottom, 0))
    return quotient


def ends_of_chains(links: Array) -> Array:
    """Follow each index through `links` until it comes to one that links to itself."""
    while not np.array_equal(further := links[links], links):  # each pass halves the chains
        links = further
    return links


def row_weight(weights: Floats | None) -> float:
    """Give the weight that counts as one row where a default depends on how many rows there are.

    Whole multiples of the least weight are counts of copies. Any others stand for a row each, on
    average. Either way, a factor that all these positive weights share drops out.
    """
    if weights is None:
        return 1.0
    copies = weights / weights.min()
    are_counts = np.allclose(copies, np.rint(copies), rtol=0, atol=1e-6)
    return float(weights.min() if are_counts else weights.mean())


def effective_weights(weights: Floats) -> Floats:
    """Scale sampling weights so that they add up to the effective sample size (Kish, 1965)."""
    ratios: Floats = weights / weights.max()
    return ratios * float(ratios.sum() / np.sum(ratios**2))
