"""The models that are saved in each format version. Add cases, but change none."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.utils.validation import has_fit_parameter

import catclust as cc
from tests.saved import tables
from tests.saved.tables import N_ROWS, classes, kinds, mixed, schema, weights
from tests.support import ESTIMATORS, make


class Case(NamedTuple):
    build: Callable  # gives the model
    table: Callable | None  # gives rows, by a seed and their number; None if the model is unfitted


def small(method, **settings):
    return make(method, **{"shape": (2, 2), "n_runs": 1, "max_leaves": 16} | settings)


def fitted(method, table, *, weighted=False, **settings):
    def build():
        given = {"sample_weight": weights(N_ROWS)} if weighted else {}
        return small(method, **settings).fit(table(), classes(N_ROWS), **given)

    return Case(build, table)


def streamed(method):
    def build():
        model = small(method)
        given = {"classes": [0, 1, 2]} if method is cc.ECCASClassifier else {}
        model.partial_fit(mixed(), classes(N_ROWS), **given)
        batch = mixed(3, 30).replace("pink", "grey")
        return model.partial_fit(batch, classes(30), sample_weight=weights(30))

    return Case(build, mixed)


def on_dask(method):
    def build():
        X, w = (dd.from_pandas(part, 2) for part in (mixed(), pd.Series(weights(N_ROWS))))
        return small(method, algorithm="batch").fit(X, sample_weight=w)

    return Case(build, mixed)


def started(method, init):
    return Case(lambda: small(method, init=init()).fit(mixed()), mixed)


def segmented(table, **settings):
    return Case(lambda: cc.segment(table(), random_state=0, **settings), table)


def converted(convert):
    return lambda *given: convert(mixed(*given))


def unfitted(method, **settings):
    return Case(partial(method, **settings), None)


def _of_every_kind(method):
    members = {"seeder": cc.SOM((2, 2)), "estimators": [cc.KModes(3)]}
    weighted = has_fit_parameter(method, "sample_weight")
    return fitted(method, kinds, weighted=weighted, schema=schema(), **members)


_ON_DASK = [cc.KMeans, cc.KModes, cc.KPrototypes, cc.KHistograms, cc.TwoStep, cc.SOM]
_ON_DASK += [cc.LatentClass]
_ON_DISTANCES = [cc.KMedoids, cc.AgglomerativeClustering, cc.DivisiveClustering, cc.DBSCAN]
_ON_DISTANCES += [cc.ROCK, cc.HDBSCAN, cc.NearestNeighbors, cc.SpectralClustering]
_AS_LABELS = cc.Schema(nominal=["dose", "born"])

CASES = {
    **{f"{m.__name__}-kinds": _of_every_kind(m) for m in ESTIMATORS},
    **{f"{m.__name__}-stream": streamed(m) for m in ESTIMATORS if hasattr(m, "partial_fit")},
    **{f"{m.__name__}-dask": on_dask(m) for m in _ON_DASK},
    **{
        f"{m.__name__}-precomputed": fitted(m, tables.distances, metric="precomputed", eps=0.07)
        for m in _ON_DISTANCES
    },
    "segment-kinds": segmented(kinds, schema=schema(), outcomes={"class": classes(N_ROWS)}),
    "segment-unnamed": segmented(tables.unnamed, n_clusters=2),
    "segment-texts": segmented(tables.texts, n_clusters=3),
    # Missing as a level
    "KModes-level": fitted(cc.KModes, kinds, schema=schema("level")),
    "KMedoids-level": fitted(cc.KMedoids, kinds, schema=schema("level")),
    "LatentClass-level": fitted(cc.LatentClass, mixed, schema=cc.Schema(missing="level")),
    # Containers
    "KPrototypes-unnamed": fitted(cc.KPrototypes, tables.unnamed, schema=cc.Schema(ignore=[1])),
    "KMeans-numbers": fitted(cc.KMeans, tables.numbers),
    "KMeans-baskets": fitted(cc.KMeans, tables.baskets),
    "KModes-codes": fitted(cc.KModes, tables.codes),
    "KPrototypes-polars": fitted(cc.KPrototypes, converted(pl.from_pandas)),
    "KModes-arrow": fitted(cc.KModes, converted(pa.Table.from_pandas)),
    "CLARA-dicts": fitted(cc.CLARA, converted(lambda X: X.to_dict("records"))),
    # Metrics and other settings that change what is stored
    "KMedoids-lin": fitted(cc.KMedoids, mixed, metric="lin"),
    "KMedoids-dice": fitted(cc.KMedoids, tables.baskets, metric="dice"),
    "NearestNeighbors-goodall": fitted(cc.NearestNeighbors, mixed, metric="goodall1"),
    "AgglomerativeClustering-ward": fitted(cc.AgglomerativeClustering, mixed, linkage="ward"),
    "DBSCAN-manhattan": fitted(cc.DBSCAN, tables.numbers, metric="manhattan", eps=5),
    "ROCK-sample": fitted(cc.ROCK, mixed, sample_size=40),
    "TwoStep-noise": fitted(cc.TwoStep, mixed, n_clusters=None, noise=0.25),
    "SOM-hexagonal": fitted(cc.SOM, mixed, n_clusters=None, topology="hexagonal", shape=(2, 3)),
    "GrowingCellStructures-pieces": fitted(cc.GrowingCellStructures, mixed, label_by="piece"),
    "ECCASClassifier-indicators": fitted(cc.ECCASClassifier, mixed, nominal="indicators"),
    "SeededKMeans-leader": fitted(cc.SeededKMeans, mixed, seeder="leader"),
    "KModes-links": Case(
        lambda: small(cc.KModes).fit(mixed(), must_link=[(0, 1)], cannot_link=[(0, 3)]), mixed
    ),
    "KMeans-output": Case(
        lambda: small(cc.KMeans).set_output(transform="pandas").fit(mixed()), mixed
    ),
    "KPrototypes-init-table": started(cc.KPrototypes, lambda: mixed().dropna()[:3]),
    "KMeans-init-model": started(cc.KMeans, lambda: small(cc.KModes).fit(mixed())),
    "KMedoids-init-rows": started(cc.KMedoids, lambda: np.array([0, 1, 2])),
    # Levels, which a loaded model matches as the saved one did
    "KModes-texts": fitted(cc.KModes, tables.texts),
    "KMeans-texts": fitted(cc.KMeans, tables.texts, schema=_AS_LABELS),
    "KMedoids-texts": fitted(cc.KMedoids, tables.texts),
    "KHistograms-objects": fitted(cc.KHistograms, tables.objects),
    "KPrototypes-objects": fitted(cc.KPrototypes, tables.objects),
    "KPrototypes-periods": fitted(cc.KPrototypes, tables.periods),
    "KPrototypes-cut-times": fitted(cc.KPrototypes, tables.cut_times),
    "KModes-nanoseconds": fitted(cc.KModes, tables.nanoseconds),
    # Sets, cycles and sparse rows
    **{
        f"{m.__name__}-held": fitted(m, tables.held, schema=tables.held_schema())
        for m in (cc.KPrototypes, cc.KModes, cc.LatentClass, cc.KMedoids)
    },
    "KMeans-sparse": fitted(cc.KMeans, tables.documents),
    "TwoStep-sparse": fitted(cc.TwoStep, tables.documents),
    "KModes-flags": fitted(cc.KModes, tables.flags),
    "NearestNeighbors-cosine": fitted(cc.NearestNeighbors, tables.documents, metric="cosine"),
    # Settings alone
    "KMeans-unfitted": unfitted(cc.KMeans, schema=schema(), random_state=np.random.default_rng(3)),
    "SOM-unfitted": unfitted(cc.SOM, shape=(2, 5), random_state=np.random.RandomState(3)),
    "ConsensusClustering-unfitted": unfitted(
        cc.ConsensusClustering, estimators=[method() for method in _ON_DASK], combiner=cc.KModes()
    ),
}
