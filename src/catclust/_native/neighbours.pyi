from typing import Any, Literal, TypeAlias

from catclust._native.distance import Source
from catclust._typing import Array, Floats, Labels, Mask

Route: TypeAlias = Literal["quickest", "scan", "tree"]

class Index:
    def __init__(self, source: Source) -> None: ...

def index_may_pay(source: Source, n_queries: int) -> bool: ...

class Search:
    def __init__(
        self,
        source: Source,
        *,
        radius: float = ...,
        skip_self: bool = ...,
        queries: Array | None = ...,
        eligible: Mask | None = ...,
        index: Index | None = ...,
        route: Route = ...,
    ) -> None: ...
    def count(self) -> Array: ...
    def find(self, sizes: int | Array) -> tuple[Floats, Array]: ...
    def vote(self, labels: Labels, votes: Floats) -> Labels: ...

def k_nearest(source: Source, k: int, **search: Any) -> tuple[Floats, Array]: ...
def k_distances(
    source: Source, weights: Floats | None, total: float, queries: Array, most_entries: int = ...
) -> Floats: ...
