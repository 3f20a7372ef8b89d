# The public names, for type checkers and for __init__.py, which loads each on first use.

from . import datasets as datasets
from . import metrics as metrics
from . import plot as plot
from ._analysis.describe import Description as Description
from ._analysis.describe import describe as describe
from ._analysis.drift import Drift as Drift
from ._analysis.famd import FAMD as FAMD
from ._analysis.matching import Matching as Matching
from ._analysis.matching import match_labels as match_labels
from ._analysis.outliers import Outliers as Outliers
from ._analysis.outliers import outliers as outliers
from ._analysis.profiles import Profile as Profile
from ._analysis.profiles import Trait as Trait
from ._analysis.segment import segment as segment
from ._analysis.segmentation import Segmentation as Segmentation
from ._analysis.select_k import Selection as Selection
from ._analysis.select_k import select_k as select_k
from ._analysis.stability import Stability as Stability
from ._analysis.stability import stability as stability
from ._analysis.typing_tool import TypingTool as TypingTool
from ._cluster.cactus.cactus import CACTUS as CACTUS
from ._cluster.consensus import ConsensusClustering as ConsensusClustering
from ._cluster.dbscan import DBSCAN as DBSCAN
from ._cluster.eccas.eccas import ECCASClassifier as ECCASClassifier
from ._cluster.fuzzy import FuzzyCMeans as FuzzyCMeans
from ._cluster.fuzzy import FuzzyKModes as FuzzyKModes
from ._cluster.genetic import GeneticClustering as GeneticClustering
from ._cluster.hierarchy.cutting import cut as cut
from ._cluster.hierarchy.cutting import tree_coefficient as tree_coefficient
from ._cluster.hierarchy.estimators import (
    AgglomerativeClustering as AgglomerativeClustering,
)
from ._cluster.hierarchy.estimators import DivisiveClustering as DivisiveClustering
from ._cluster.hierarchy.linkage import diana as diana
from ._cluster.hierarchy.linkage import linkage as linkage
from ._cluster.khistograms import KHistograms as KHistograms
from ._cluster.kmeans import KMeans as KMeans
from ._cluster.kmodes import KModes as KModes
from ._cluster.kprototypes import KPrototypes as KPrototypes
from ._cluster.latent_class import LatentClass as LatentClass
from ._cluster.leader_follower import LeaderFollower as LeaderFollower
from ._cluster.maps.growing_cell_structures import (
    GrowingCellStructures as GrowingCellStructures,
)
from ._cluster.maps.som import SOM as SOM
from ._cluster.medoids.clara import CLARA as CLARA
from ._cluster.medoids.kmedoids import KMedoids as KMedoids
from ._cluster.nearest_neighbors import NearestNeighbors as NearestNeighbors
from ._cluster.rock import ROCK as ROCK
from ._cluster.seeded_kmeans import SeededKMeans as SeededKMeans
from ._cluster.spectral import SpectralClustering as SpectralClustering
from ._cluster.twostep.twostep import TwoStep as TwoStep
from ._config import get_include as get_include
from ._config import show_config as show_config
from ._distance.pairwise import cdist as cdist
from ._distance.pairwise import pairwise_distances as pairwise_distances
from ._distance.pairwise import pdist as pdist
from ._fit.base import Clusterer as Clusterer
from ._knee import knee as knee
from ._report import DataWarning as DataWarning
from ._report import LongCallWarning as LongCallWarning
from ._saving import load as load
from ._saving import save as save
from ._scoring import Scorer as Scorer
from ._scoring import load_scorer as load_scorer
from ._sql import to_sql as to_sql
from ._table.column import Column as Column
from ._table.errors import CellError as CellError
from ._table.errors import NothingObservedError as NothingObservedError
from ._table.schema import Schema as Schema
from ._table.table import Table as Table
from ._table.table import encode as encode

__version__: str
from ._cluster.hdbscan import HDBSCAN as HDBSCAN
from ._fit.fit_statistics import FitStatistics as FitStatistics
