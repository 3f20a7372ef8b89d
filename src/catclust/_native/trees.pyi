from catclust._native.distance import Source
from catclust._native.neighbours import Route
from catclust._typing import Array, Floats

METHODS: dict[str, int]

def linkage_bytes(source: Source, method: str) -> float: ...
def linkage(source: Source, method: str, beta: float, weights: Floats | None) -> Floats: ...
def diana(source: Source, weights: Floats | None) -> Floats: ...
def spanning_tree(
    source: Source,
    cores: Floats | None = None,
    neighbours: Array | None = None,
    distances: Floats | None = None,
    route: Route = ...,
) -> tuple[Array, Floats]: ...
