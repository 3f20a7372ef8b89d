"""Pictures of clusters. Each function draws on `ax`, or on a new figure, and returns the axes.

They load on first use, so that nothing else needs matplotlib or waits for it.
"""

from catclust import _lazy

__getattr__, __dir__, __all__ = _lazy.attach(
    __name__, __file__, lambda: _lazy.require_extra("plot", "matplotlib", __name__)
)
