"""Pictures of clusters. Each function draws on `ax`, or on a new figure, and returns the axes.

They load on first use, so that nothing else needs matplotlib or waits for it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from catclust._extras import require_extra

if TYPE_CHECKING:
    from catclust.plot._clusters import k_curve, profiles, silhouette
    from catclust.plot._maps import hit_map, network, u_matrix
    from catclust.plot._trees import dendrogram

__all__ = ["dendrogram", "hit_map", "k_curve", "network", "profiles", "silhouette", "u_matrix"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'catclust.plot' has no attribute {name!r}")
        require_extra("plot", "matplotlib", "catclust.plot")
        homes = (import_module(f"{__name__}._{home}") for home in ("clusters", "maps", "trees"))
        return next(getattr(home, name) for home in homes if hasattr(home, name))

    def __dir__() -> list[str]:
        return __all__
