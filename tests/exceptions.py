"""The checks of scikit-learn that an estimator is expected to fail, each with its reason."""

_RANDOM_START = dict.fromkeys(
    [
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    ],
    "The check shuffles the rows, which changes a random start.",
)

_ROW_ORDER = dict.fromkeys(
    _RANDOM_START, "The check shuffles the rows, and clusters are numbered in row order."
)

_SHARES = dict.fromkeys(
    ["check_estimator_sparse_array", "check_estimator_sparse_matrix"],
    "The check takes whatever has predict_proba for a classifier, and reads tags that it lacks.",
)

_ONE_PASS = dict.fromkeys(_RANDOM_START, "The check shuffles the rows, which changes the leaders.")

_EXPECTED = {
    "AgglomerativeClustering": _ROW_ORDER,
    "CACTUS": dict.fromkeys(
        _RANDOM_START, "The check shuffles the rows, and regions of equal lift follow row order."
    )
    | {"check_clustering": "Fifty rows in bins are too few for their counts to be significant."},
    "CLARA": _ROW_ORDER,
    "ConsensusClustering": _RANDOM_START,
    "DBSCAN": _ROW_ORDER,
    "DivisiveClustering": _ROW_ORDER,
    "FuzzyCMeans": _RANDOM_START | _SHARES,
    "FuzzyKModes": _RANDOM_START | _SHARES,
    "ECCASClassifier": dict.fromkeys(
        _RANDOM_START, "The check shuffles the rows, which changes an online scan and its folds."
    ),
    "GeneticClustering": _RANDOM_START,
    "GrowingCellStructures": _RANDOM_START,
    "HDBSCAN": _ROW_ORDER,
    "KHistograms": _RANDOM_START,
    "KMeans": _RANDOM_START,
    "KMedoids": _ROW_ORDER,
    "KModes": _RANDOM_START,
    "KPrototypes": _RANDOM_START,
    "LatentClass": _RANDOM_START | _SHARES,
    "ROCK": _ROW_ORDER,
    "TwoStep": dict.fromkeys(
        _RANDOM_START, "The check shuffles the rows, and clusters are numbered as they are met."
    ),
    "LeaderFollower": _ONE_PASS,
    "SOM": _RANDOM_START,
    "SeededKMeans": _RANDOM_START,
    "SpectralClustering": _ROW_ORDER,
}


def expected_failed_checks(estimator):
    return _EXPECTED.get(type(estimator).__name__, {})
