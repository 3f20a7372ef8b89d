"""Fast clustering of categorical and mixed tables.

The names in __init__.pyi load on first use, so that computing distances never waits for
scikit-learn to import.
"""

from catclust import _lazy

# OpenMP loads now: threadpoolctl limits only what is loaded, and a fork may come before any call.
from catclust._native import runtime as _runtime  # noqa: F401

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = _lazy.attach(__name__, __file__)
