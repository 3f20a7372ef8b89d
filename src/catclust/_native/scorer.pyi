from collections.abc import Iterable
from typing import Any

from catclust._typing import Labels

class Scorer:
    names: tuple[str | int, ...]
    used: tuple[bool, ...]
    positions: tuple[int, ...] | None
    method: str
    named: bool
    n_clusters: int
    width: int
    def __init__(self, content: bytes) -> None: ...
    def predict(self, cells: Iterable[Any]) -> int: ...
    def score(self, cells: Iterable[Any]) -> tuple[int, bool]: ...
    def predict_arrow(self, table: Any) -> Labels: ...
