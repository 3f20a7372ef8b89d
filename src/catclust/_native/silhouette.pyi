from catclust._native.distance import Source
from catclust._native.table import Tiles
from catclust._typing import Floats, Labels

def gaps_are_few(tiles: Tiles) -> bool: ...
def silhouettes(
    source: Source, labels: Labels, n_clusters: int, weights: Floats | None
) -> Floats: ...
