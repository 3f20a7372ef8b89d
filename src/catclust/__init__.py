"""Fast clustering of categorical and mixed tables.

Names load on first use, so that computing distances never waits for scikit-learn to import.
"""

from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING, Any

# OpenMP loads now: threadpoolctl limits only what is loaded, and a fork may come before any call.
from catclust._native import runtime as _runtime  # noqa: F401

if TYPE_CHECKING:
    from catclust import datasets as datasets
    from catclust import metrics as metrics
    from catclust import plot as plot
    from catclust._analysis.describe import describe as describe
    from catclust._analysis.outliers import outliers as outliers
    from catclust._analysis.segment import segment as segment
    from catclust._analysis.select_k import select_k as select_k
    from catclust._analysis.stability import stability as stability
    from catclust._cluster.cactus.cactus import CACTUS as CACTUS
    from catclust._cluster.consensus import ConsensusClustering as ConsensusClustering
    from catclust._cluster.dbscan import DBSCAN as DBSCAN
    from catclust._cluster.eccas.eccas import ECCASClassifier as ECCASClassifier
    from catclust._cluster.fuzzy import FuzzyCMeans as FuzzyCMeans
    from catclust._cluster.fuzzy import FuzzyKModes as FuzzyKModes
    from catclust._cluster.genetic import GeneticClustering as GeneticClustering
    from catclust._cluster.hierarchy.cutting import cut as cut
    from catclust._cluster.hierarchy.cutting import tree_coefficient as tree_coefficient
    from catclust._cluster.hierarchy.estimators import (
        AgglomerativeClustering as AgglomerativeClustering,
    )
    from catclust._cluster.hierarchy.estimators import DivisiveClustering as DivisiveClustering
    from catclust._cluster.hierarchy.linkage import diana as diana
    from catclust._cluster.hierarchy.linkage import linkage as linkage
    from catclust._cluster.khistograms import KHistograms as KHistograms
    from catclust._cluster.kmeans import KMeans as KMeans
    from catclust._cluster.kmodes import KModes as KModes
    from catclust._cluster.kprototypes import KPrototypes as KPrototypes
    from catclust._cluster.latent_class import LatentClass as LatentClass
    from catclust._cluster.leader_follower import LeaderFollower as LeaderFollower
    from catclust._cluster.maps.growing_cell_structures import (
        GrowingCellStructures as GrowingCellStructures,
    )
    from catclust._cluster.maps.som import SOM as SOM
    from catclust._cluster.medoids.clara import CLARA as CLARA
    from catclust._cluster.medoids.kmedoids import KMedoids as KMedoids
    from catclust._cluster.nearest_neighbors import NearestNeighbors as NearestNeighbors
    from catclust._cluster.rock import ROCK as ROCK
    from catclust._cluster.seeded_kmeans import SeededKMeans as SeededKMeans
    from catclust._cluster.twostep.twostep import TwoStep as TwoStep
    from catclust._config import get_include as get_include
    from catclust._config import show_config as show_config
    from catclust._distance.pairwise import cdist as cdist
    from catclust._distance.pairwise import pairwise_distances as pairwise_distances
    from catclust._distance.pairwise import pdist as pdist
    from catclust._knee import knee as knee
    from catclust._report import DataWarning as DataWarning
    from catclust._saving import load as load
    from catclust._saving import save as save
    from catclust._table.schema import Schema as Schema
    from catclust._table.table import Table as Table
    from catclust._table.table import encode as encode

__version__ = "0.1.0"

_SUBPACKAGES = ("datasets", "metrics", "plot")
_HOMES = {
    "AgglomerativeClustering": "_cluster.hierarchy.estimators",
    "CACTUS": "_cluster.cactus.cactus",
    "CLARA": "_cluster.medoids.clara",
    "ConsensusClustering": "_cluster.consensus",
    "DBSCAN": "_cluster.dbscan",
    "DataWarning": "_report",
    "DivisiveClustering": "_cluster.hierarchy.estimators",
    "ECCASClassifier": "_cluster.eccas.eccas",
    "FuzzyCMeans": "_cluster.fuzzy",
    "FuzzyKModes": "_cluster.fuzzy",
    "GeneticClustering": "_cluster.genetic",
    "GrowingCellStructures": "_cluster.maps.growing_cell_structures",
    "KHistograms": "_cluster.khistograms",
    "KMeans": "_cluster.kmeans",
    "KMedoids": "_cluster.medoids.kmedoids",
    "KModes": "_cluster.kmodes",
    "KPrototypes": "_cluster.kprototypes",
    "LatentClass": "_cluster.latent_class",
    "LeaderFollower": "_cluster.leader_follower",
    "NearestNeighbors": "_cluster.nearest_neighbors",
    "ROCK": "_cluster.rock",
    "SOM": "_cluster.maps.som",
    "Schema": "_table.schema",
    "SeededKMeans": "_cluster.seeded_kmeans",
    "Table": "_table.table",
    "TwoStep": "_cluster.twostep.twostep",
    "cdist": "_distance.pairwise",
    "cut": "_cluster.hierarchy.cutting",
    "describe": "_analysis.describe",
    "diana": "_cluster.hierarchy.linkage",
    "encode": "_table.table",
    "get_include": "_config",
    "knee": "_knee",
    "linkage": "_cluster.hierarchy.linkage",
    "load": "_saving",
    "outliers": "_analysis.outliers",
    "pairwise_distances": "_distance.pairwise",
    "pdist": "_distance.pairwise",
    "save": "_saving",
    "segment": "_analysis.segment",
    "select_k": "_analysis.select_k",
    "show_config": "_config",
    "stability": "_analysis.stability",
    "tree_coefficient": "_cluster.hierarchy.cutting",
}

__all__ = list(_HOMES) + list(_SUBPACKAGES)

# Threads that enter scikit-learn's circular imports at different points get half-made modules.
_LOADING = RLock()


def _load(module: str) -> Any:
    with _LOADING:
        return import_module(f"catclust.{module}")


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBPACKAGES:
            return _load(name)
        if name not in _HOMES:
            raise AttributeError(f"module 'catclust' has no attribute {name!r}")
        value = globals()[name] = getattr(_load(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
