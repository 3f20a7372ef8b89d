from catclust._native.table import Layout, Tiles
from catclust._typing import Array, Floats

class Metric:
    def __init__(
        self,
        layout: Layout,
        *,
        level_term: str,
        finish: str,
        mismatch_cost: float,
        squared: bool,
        level_scores: Floats | None,
        ranges: Floats | None,
        unrelated: float,
        ceiling: float,
        periods: Floats | None,
    ) -> None: ...

class Source:
    n_queries: int
    n_rows: int
    matrix: Floats  # only of a source made from one
    unrelated_pair: tuple[int, int] | None
    @staticmethod
    def of_tables(metric: Metric, rows: Tiles, queries: Tiles | None = ...) -> Source: ...
    @staticmethod
    def of_matrix(values: Floats, n_queries: int, n_rows: int, condensed: bool) -> Source: ...

def pair_index(n: int, i: int, j: int) -> int: ...
def pairwise(source: Source, out: Array) -> None: ...
def number_distinct(tiles: Tiles) -> Array: ...
