"""Each method, as a function of a table, a number of clusters and a seed."""

import kmedoids
import numpy as np
import pandas as pd
import prince
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

import catclust as cc


def segment(X, k, seed):
    return cc.segment(X, k, random_state=seed).labels_


def _ours(method, **settings):
    return lambda X, k, seed: method(k, random_state=seed, **settings).fit(X).labels_


def _parts(X):
    """Give standardised numbers with their gaps, and categories. Constant columns go."""
    X = X.loc[:, X.nunique() > 1]
    numbers = X.select_dtypes("number").astype(float)
    return (numbers - numbers.mean()) / numbers.std(), X.drop(columns=list(numbers)).astype(object)


def _filled(X):
    numbers, categories = _parts(X)
    return numbers.fillna(0), categories.fillna("missing").astype(str).astype(object)


def _kmeans(X, k, seed):
    coordinates = pd.get_dummies(pd.concat(_filled(X), axis=1), dtype=float)
    return KMeans(k, n_init=10, random_state=seed).fit_predict(coordinates)


def _pam(X, k, seed):
    return kmedoids.fasterpam(cc.pairwise_distances(X), k, random_state=seed).labels


def _famd(X, k, seed):
    numbers, categories = _filled(X)
    method = prince.PCA if categories.empty else prince.MCA if numbers.empty else prince.FAMD
    table = pd.concat([numbers, categories], axis=1)
    model = method(n_components=min(5, table.shape[1]), random_state=seed)
    components = model.fit_transform(table)
    return GaussianMixture(k, n_init=5, reg_covar=1e-3, random_state=seed).fit_predict(components)


def _stepmix(X, k, seed):
    numbers, categories = _parts(X)
    codes = categories.apply(lambda column: column.factorize()[0]).replace(-1, np.nan)
    kinds = {"continuous_nan": list(numbers), "categorical_nan": list(categories)}
    data, descriptor = get_mixed_descriptor(
        pd.concat([numbers, codes], axis=1),
        **{kind: names for kind, names in kinds.items() if names},
    )
    settings = {"n_init": 3, "abs_tol": 1e-4, "max_iter": 100, "progress_bar": 0}
    return StepMix(k, measurement=descriptor, random_state=seed, **settings).fit(data).predict(data)


OTHERS = {
    "`LatentClass`": _ours(cc.LatentClass),
    "`LatentClass`, plain": _ours(cc.LatentClass, distributions="gaussian", covariance="diag"),
    "`KPrototypes`": _ours(cc.KPrototypes),
    "`TwoStep`": _ours(cc.TwoStep),
    "scikit-learn k-means, scaled and one-hot": _kmeans,
    "Gower + kmedoids' FasterPAM": _pam,
    "prince's FAMD + scikit-learn's Gaussian mixture": _famd,
    "StepMix": _stepmix,
}
