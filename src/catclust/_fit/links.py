"""Pairs of rows that must or cannot share a cluster, as groups of rows and a graph between them."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph, csr_array

from catclust._fit.base import Sample
from catclust._native import constraints as native
from catclust._typing import Array, Floats, Labels

_NAMED_ROWS = 20


@dataclass(frozen=True)
class Links:
    """The rows that some pair names. Those that must link form a group."""

    given_rows: Array  # as the caller numbers them, ascending
    rows: Array  # as the sample numbers them
    groups: Labels  # of each
    apart: Array  # the cannot-links, as positions among these rows
    starts: Array  # with `neighbours`, the graph of cannot-links between groups, as CSR
    neighbours: Labels

    @classmethod
    def of(cls, together: Array, apart: Array, sample: Sample) -> "Links":
        """Join the must-links, and refuse a cannot-link that they contradict."""
        given_rows = np.union1d(together, apart)
        if len(unused := np.intersect1d(given_rows, sample.left_out)):
            raise ValueError(
                f"Row {unused[0]} is in a must_link or cannot_link pair, but the fit leaves it "
                "out: it has weight 0 or no observed cell."
            )
        together, apart = np.searchsorted(given_rows, together), np.searchsorted(given_rows, apart)
        chains = _graph(together, len(given_rows))
        n_groups, groups = csgraph.connected_components(chains, directed=False)
        if len(joined := apart[groups[apart[:, 0]] == groups[apart[:, 1]]]):
            raise ValueError(_contradiction(chains, given_rows, *joined[0]))
        graph = _graph(groups[apart], n_groups)
        rows = given_rows - np.searchsorted(sample.left_out, given_rows)
        starts, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
        return cls(given_rows, rows, groups, apart, starts, neighbours)

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return len(self.starts) - 1

    def colour(self, costs: Floats) -> Labels:
        """Find a cluster for each group that meets the cannot-links; `costs` guides the search."""
        verdict, colours, blamed = native.colour(self.starts, self.neighbours, costs)
        if verdict == "coloured":
            return colours
        rows = _listed(
            self.given_rows[np.unique(self.apart[blamed[self.groups[self.apart]].all(1)])]
        )
        pairs = f"the cannot_link pairs among rows {rows}"
        if self.n_groups < len(self.rows):
            pairs += " and the rows that they must link with"
        k = costs.shape[1]
        raise ValueError(
            f"With n_clusters={k}, {pairs} cannot all be met."
            if verdict == "impossible"
            else f"With n_clusters={k}, a long search found neither a way to meet {pairs}, nor a "
            "proof that there is none. Raise n_clusters, or drop some pairs."
        )

    def improve(self, colours: Labels, costs: Floats) -> None:
        """Move groups to cheaper clusters, in place, and keep the cannot-links met."""
        native.improve(self.starts, self.neighbours, costs, colours)


def check_pairs(name: str, pairs: ArrayLike | None, n_rows: int) -> Array:
    """Require pairs of row positions."""
    message = f"{name} must be a list of pairs of row positions, such as [(0, 5), (2, 3)]."
    try:
        found = np.asarray([*pairs] if isinstance(pairs, Iterator | Set) else pairs)
    except ValueError:
        raise ValueError(message) from None
    if pairs is None or found.size == 0:
        return np.zeros((0, 2), np.int64)
    if found.ndim != 2 or found.shape[1] != 2 or found.dtype.kind not in "iu":
        raise ValueError(message)
    if len(absent := found[(found < 0) | (found >= n_rows)]):
        raise ValueError(f"{name} names row {absent[0]}, but the rows of X are 0 to {n_rows - 1}.")
    return found.astype(np.int64)


def _graph(pairs: Array, size: int) -> csr_array:
    ends = np.concatenate([pairs, pairs[:, ::-1]]).astype(np.int32)
    return csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(size, size))


def _contradiction(chains: csr_array, given_rows: Array, first: int, last: int) -> str:
    if first == last:
        return f"cannot_link pairs row {given_rows[first]} with itself."
    _, previous = csgraph.breadth_first_order(chains, last)
    chain = [first]
    while chain[-1] != last and len(chain) <= _NAMED_ROWS:
        chain.append(previous[chain[-1]])
    steps = " - ".join(map(str, given_rows[chain])) + ("" if chain[-1] == last else " - ...")
    return (
        f"Rows {given_rows[first]} and {given_rows[last]} cannot link, but must_link joins them: "
        f"{steps}."
    )


def _listed(rows: Array) -> str:
    more = len(rows) - _NAMED_ROWS
    return ", ".join(map(str, rows[:_NAMED_ROWS])) + (f" and {more:,} more" if more > 0 else "")
