from catclust._native.distance import Source
from catclust._native.neighbours import Route
from catclust._typing import Array, Floats, Labels, Mask

def find_cores(
    source: Source, radius: float, weights: Floats | None, least: float, *, route: Route = ...
) -> Mask: ...
def find_components(
    source: Source, radius: float, is_member: Mask | None = ..., *, route: Route = ...
) -> Labels: ...
def condense_and_select(
    ends: Array,
    lengths: Floats,
    cores: Floats,
    weights: Floats | None,
    *,
    min_cluster_size: float,
    leaves: bool,
    allow_root: bool,
) -> tuple[Array, Labels, Floats, Labels, Floats]: ...
def rock(
    source: Source, starts: Array, *, radius: float, exponent: float, n_clusters: int, large: int
) -> Array: ...
