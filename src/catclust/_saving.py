"""`save` and `load`, and the stable tags of the estimators and their results."""

import io
import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

import scipy

from catclust._analysis.crosstab import Crosstab
from catclust._analysis.density import Density
from catclust._analysis.describe import Description
from catclust._analysis.drift import Tally
from catclust._analysis.famd import FAMD
from catclust._analysis.outliers import Outliers
from catclust._analysis.profiles import Profile, Trait
from catclust._analysis.segmentation import Segmentation
from catclust._analysis.select_k import Selection
from catclust._analysis.stability import Stability
from catclust._analysis.typing_tool import TypingTool
from catclust._cluster.cactus.cactus import CACTUS
from catclust._cluster.consensus import ConsensusClustering
from catclust._cluster.dbscan import DBSCAN
from catclust._cluster.eccas.eccas import ECCASClassifier
from catclust._cluster.eccas.reservoir import Reservoir
from catclust._cluster.fuzzy import FuzzyCMeans, FuzzyKModes
from catclust._cluster.genetic import GeneticClustering
from catclust._cluster.hdbscan import HDBSCAN
from catclust._cluster.hierarchy.estimators import AgglomerativeClustering, DivisiveClustering
from catclust._cluster.khistograms import KHistograms
from catclust._cluster.kmeans import KMeans
from catclust._cluster.kmodes import KModes
from catclust._cluster.kprototypes import KPrototypes
from catclust._cluster.latent_class import LatentClass
from catclust._cluster.leader_follower import LeaderFollower
from catclust._cluster.maps.growing_cell_structures import GrowingCellStructures
from catclust._cluster.maps.som import SOM
from catclust._cluster.medoids.clara import CLARA
from catclust._cluster.medoids.kmedoids import KMedoids
from catclust._cluster.nearest_neighbors import NearestNeighbors
from catclust._cluster.rock import ROCK
from catclust._cluster.seeded_kmeans import SeededKMeans
from catclust._cluster.spectral import SpectralClustering
from catclust._cluster.twostep.twostep import TwoStep
from catclust._fit.fit_statistics import FitStatistics
from catclust._machine import copy_access
from catclust._model.file import container, format1
from catclust._model.file.codec import Fields, Form, from_document, to_document
from catclust._model.file.records import RECORDS, Record, tags
from catclust._model.scorer.native import record_of
from catclust._report import quietly
from catclust._table.read.containers import is_dask
from catclust._typing import Array, Labels, TableLike

METHODS = {
    "agglomerative": AgglomerativeClustering,
    "cactus": CACTUS,
    "clara": CLARA,
    "consensus": ConsensusClustering,
    "dbscan": DBSCAN,
    "divisive": DivisiveClustering,
    "eccas": ECCASClassifier,
    "famd": FAMD,
    "fuzzy_cmeans": FuzzyCMeans,
    "fuzzy_kmodes": FuzzyKModes,
    "genetic": GeneticClustering,
    "growing_cell_structures": GrowingCellStructures,
    "hdbscan": HDBSCAN,
    "khistograms": KHistograms,
    "kmeans": KMeans,
    "kmedoids": KMedoids,
    "kmodes": KModes,
    "kprototypes": KPrototypes,
    "latent_class": LatentClass,
    "leader_follower": LeaderFollower,
    "nearest_neighbors": NearestNeighbors,
    "rock": ROCK,
    "seeded_kmeans": SeededKMeans,
    "som": SOM,
    "spectral": SpectralClustering,
    "twostep": TwoStep,
}


def _public(names: str) -> dict[str, str]:
    return {tag: f"{tag}_" for tag in names.split()}


# Every fitted attribute by its tag, but for the schema, the model and what follows from them.
_PER_ROW = _public("labels memberships linkage_matrix leaves core_sample_indices")
_PER_ROW |= _public("probabilities condensed_tree")
RESULTS = {
    **_public("classes coefficient combiner converged eps estimators fitness_history fuzziness"),
    **_public("grouping hits inertia lifts log_likelihood n_candidates n_epochs n_intervals"),
    **_public("n_iter n_neighbors n_samples_fit outlier_threshold seeder selection simplices"),
    **_public("supports theta threshold"),
    **_public("cluster_nodes min_cluster_size"),
    **_PER_ROW,
    "n_features": "n_features_in_",
    "output": "_sklearn_output_config",
    "built_for": "_built_for_",
    "distances": "_condensed_",
    "grid": "_grid_",
    "is_weighted": "_is_weighted_",
    "leaf_summaries": "_leaves_",
    "n_rows": "_n_rows_",
    "reservoir": "_reservoir_",
    "seed": "_seed_",
    "summaries": "_summaries_",
    "units": "_units_",
    "weights": "_weights_",
}
_KNOWN = {*RESULTS.values(), "schema_", "feature_names_in_", "_model_", "_omitted_"}

_RECORDS = RECORDS | {
    "reservoir": Record(Reservoir, tags("summaries classes n_seen")),
    "segmentation": Record(
        Segmentation,
        tags("", schema="model_.schema_", model="model_._model_", estimator="model_")
        | _public("description stability selection notes numbering has_clusters")
        | _public("reference_date")
        | tags("tallies"),
    ),
    "tally": Record(Tally, tags("n_rows n_observed gaps edges shares")),
    "typing_tool": Record(
        TypingTool,
        tags("", schema="model_.schema_", model="model_._model_", estimator="model_")
        | _public("ranking accuracy n_features_in reference_date"),
    ),
    "description": Record(
        Description,
        tags(
            "row_counts effective_size background background_profiles crosstabs "
            "set_aside density statistics "
            "clusters sizes n_unclustered radius spread traits outcomes profiles outcome_profiles"
        ),
    ),
    "density": Record(Density, tags("shares commonest centres explained n_rows")),
    "fit_statistics": Record(
        FitStatistics,
        tags(
            "n_rows n_parameters log_likelihood aic bic adjusted_bic icl entropy mean_posteriors "
            "n_starts n_replicated n_better bivariate_residuals likelihood_ratio p_value "
            "bootstrap_ratios"
        ),
    ),
    "trait": Record(
        Trait, tags("cluster column level value overall strength text coverage interval")
    ),
    "crosstab": Record(
        Crosstab,
        tags(
            "role profile bases weights squared_weights levels labels counts top_two means "
            "variances quartiles"
        ),
    ),
    "profile": Record(
        Profile,
        tags(
            "column unit timezone levels values strengths overall variances variance importance "
            "title labels cycle is_set offset intervals"
        ),
    ),
    "stability": Record(Stability, tags("sizes jaccard")),
    "selection": Record(
        Selection,
        _public("n_clusters")
        | tags("reason has_clusters k cost silhouette bic icl stability smallest"),
    ),
    "outliers": Record(Outliers, tags("scores columns contributions reasons")),
}


@dataclass(frozen=True)
class _Method:
    """The form of an estimator."""

    cls: type
    keeps_labels: bool

    def split(self, value: Any) -> Fields:
        value._settle()
        state, results, omitted = vars(value), Fields(), []
        for tag, name in RESULTS.items():
            if name in state:
                if tag in _PER_ROW and (not self.keeps_labels or is_dask(state[name])):
                    omitted.append(tag)
                else:
                    results[tag] = state[name]
            elif name in state.get("_omitted_", ()):
                omitted.append(tag)
        return Fields(
            schema=state.get("schema_"),
            model=state.get("_model_"),
            settings=Fields(value.get_params(deep=False)),
            results=results,
            omitted=tuple(omitted),
            other=Fields({name: state[name] for name in state if _is_users_own(name)}),
        )

    def join(self, fields: dict[str, Any]) -> Any:
        estimator = self.cls(**fields.pop("settings", {}))
        state = {RESULTS[tag]: value for tag, value in fields.pop("results", {}).items()}
        state |= {k: v for k, v in fields.pop("other", {}).items() if _is_users_own(k)}
        if omitted := fields.pop("omitted", ()):
            state["_omitted_"] = tuple(RESULTS[tag] for tag in omitted)
        if (model := fields.pop("model", None)) is not None:
            state["_model_"] = model
        vars(estimator).update(state)
        if (schema := fields.pop("schema", None)) is not None:
            estimator._adopt(schema)
        if fields:
            raise ValueError(f"an estimator has no fields {list(fields)}")
        return estimator


def _is_users_own(name: str) -> bool:
    """Tell an attribute that the user has set, named like a fitted one: ``model.trained_on_``."""
    return name.endswith("_") and not name.endswith("__") and name not in _KNOWN


def forms(*, labels: bool = True) -> dict[str, Form]:
    """List the only classes that a file can hold."""
    return {**_RECORDS, **{tag: _Method(cls, labels) for tag, cls in METHODS.items()}}


class Loaded(Protocol):
    """What `load` gives, to a type checker. Narrow it with `isinstance` to check the rest."""

    @property
    def labels_(self) -> Labels:
        """Each fitted row's cluster."""

    def predict(self, X: TableLike) -> Array:
        """Give each new row's cluster or class."""

    def __getattr__(self, name: str) -> Any: ...


def save(model: object, path: str | os.PathLike[str] | IO[bytes], *, labels: bool = True) -> None:
    """Write a model to a file that every later release can open.

    The file holds no pickle. Some models contain rows of the fitted table: those that predict by
    neighbours or medoids, and an `ECCASClassifier` that began with `partial_fit`.

    Parameters
    ----------
    model : estimator, the result of `segment`, or a typing tool
    path : str, path or binary file object
        A regular file is replaced in one step, so a failed save leaves it as it was.
    labels : bool
        Whether to keep the results that grow with the fitted rows, such as ``labels_``. The model
        predicts and goes on learning without them.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KModes(2, init="cao").fit([["a"], ["b"]]), "model.catclust")
    >>> cc.load("model.catclust").predict([["b"]])
    array([1], dtype=int32)
    """
    known = forms(labels=labels)
    if not any(type(model) is form.cls for form in known.values()):
        raise TypeError(f"save takes a model of catclust's, not a {type(model).__name__}.")
    content = container.pack({"scorer": record_of(model)} | to_document(model, known))
    _read(content, "Nothing was saved, since the file")
    if not isinstance(path, str | os.PathLike):
        _require_binary(path, "write").write(content)
        return
    try:
        _write(content, Path(path))
    except OSError as error:  # name the target, not the draft
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def load(path: str | os.PathLike[str] | IO[bytes]) -> Loaded:
    """Read a model that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : str, path or binary file object
        A file object is read to its end.

    Returns
    -------
    The model, which predicts exactly as it did.

    Raises
    ------
    ValueError
        If the file is not a saved model, is truncated or altered, or is of a newer format.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KMeans(1).fit([[1.0], [3.0]]), "model.catclust")
    >>> cc.load("model.catclust").cluster_centers_
    [[2.0]]
    """
    if isinstance(path, str | os.PathLike):
        return _read(Path(path).read_bytes(), os.fspath(path))
    return _read(_require_binary(path, "read").read(), "The file")


def _require_binary(file: IO[bytes], method: str) -> IO[bytes]:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"path must be a path or a binary file object, not {type(file).__name__}.")
    return file


def _write(content: bytes, path: Path) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.catclust")
    try:
        with draft.open("xb") as file:
            if target.exists():
                copy_access(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _read(content: bytes, name: str) -> Loaded:
    version, text, arrays = container.split(content, name)
    unpack, known = format1.migrate if version == 1 else container.unpack, forms()
    try:
        document = unpack(json.loads(text), container.Arrays(arrays))
        document.pop("scorer", None)  # it follows from the rest
        model: Loaded = from_document(document, known)
        _try_out(model)
    except Exception as error:  # wrong contents can fail in any way
        raise ValueError(f"{name} does not hold a valid model: {error!r}.") from error
    if not any(type(model) is form.cls for form in known.values()):
        raise ValueError(f"{name} does not hold a valid model.")
    return model


def _try_out(model: Any) -> None:
    """Ask about an empty row, so that parts which do not fit together fail now and not in use."""
    estimator = model.model_ if isinstance(model, Segmentation | TypingTool) else model
    if (schema := getattr(estimator, "schema_", None)) is not None:
        row: Any = [[None] * len(schema.columns)]
        if schema._matrix:
            row = scipy.sparse.csr_array((1, schema._n_features))
        with quietly():
            if hasattr(estimator, "predict"):
                estimator.predict(row)
            elif isinstance(estimator, FAMD):
                estimator._model_.transform(row, "FAMD")
            else:
                estimator.kneighbors(row, 1)
