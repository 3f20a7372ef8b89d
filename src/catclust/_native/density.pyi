from catclust._native.distance import Source
from catclust._native.neighbours import Route
from catclust._typing import Array, Floats, Labels, Mask

def dbscan(
    source: Source, weights: Floats | None, radius: float, min_samples: float, *, route: Route = ...
) -> tuple[Labels, Mask]: ...
def find_components(source: Source, radius: float, *, route: Route = ...) -> Labels: ...
def hdbscan(
    source: Source,
    weights: Floats | None,
    *,
    min_cluster_size: float,
    min_samples: float,
    leaves: bool,
    allow_root: bool,
) -> tuple[Array, Labels, Floats, Labels, Floats, Array]: ...
def rock(
    source: Source, starts: Array, *, radius: float, exponent: float, n_clusters: int, large: int
) -> Array: ...
