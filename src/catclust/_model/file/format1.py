"""The migration from format 1, which named the classes and attributes of release 0.1.

Every name and layout here is that release's, and must not follow the rest of the package.
"""

from itertools import accumulate
from typing import Any

import numpy as np

from catclust._model.file.codec import from_document
from catclust._model.file.container import Arrays

# fmt: off
_TYPES = {
    "AgglomerativeClustering": "agglomerative", "ClassClusters": "class_clusters",
    "Classes": "mixture", "ConsensusClustering": "consensus", "DivisiveClustering": "divisive",
    "ECCASClassifier": "eccas", "FuzzyCMeans": "fuzzy_cmeans", "FuzzyKModes": "fuzzy_kmodes",
    "GeneticClustering": "genetic", "GrowingCellStructures": "growing_cell_structures",
    "LatentClass": "latent_class", "LeaderFollower": "leader_follower",
    "Mixture": "cluster_features", "NearestNeighbors": "nearest_neighbors",
    "Reference": "exemplars", "Reserve": "reservoir", "SeededKMeans": "seeded_kmeans",
}  # any other class has its name in lower case

# The attributes that became an estimator's model; LatentClass has the first two.
_MODELS = (
    "_classes_", "_centres_", "_medoids_", "_members_", "_reference_", "_regions_", "_voters_",
    "_clusters_",
)
_RESULTS = {
    "_built_for_": "built_for", "_grid_": "grid", "_leaves_": "leaf_summaries",
    "_n_rows_": "n_rows", "_reserve_": "reservoir", "_seed_": "seed",
    "_sklearn_output_config": "output", "_summaries_": "summaries", "_units_": "units",
    "_weights_": "weights", "_condensed_": "distances", "n_features_in_": "n_features",
} | {f"{tag}_": tag for tag in (
    "classes", "coefficient", "combiner", "converged", "core_sample_indices", "eps", "estimators",
    "fitness_history", "fuzziness", "grouping", "hits", "inertia", "labels", "leaves", "lifts",
    "linkage_matrix", "log_likelihood", "memberships", "n_candidates", "n_epochs", "n_intervals",
    "n_iter", "n_neighbors", "n_samples_fit", "outlier_threshold", "seeder", "selection",
    "simplices", "supports", "theta", "threshold",
)}
_INFERRED_FROM = {
    "declared": None, "text": "text", "empty": "empty", "booleans": "boolean",
    "categories": "category", "ordered categories": "category",
    "a table of whole numbers, taken as codes": "code",
}  # any other reason was about numbers
# fmt: on


def migrate(tree: Any, arrays: Arrays) -> Any:
    """Give the format 2 document of a format 1 tree."""
    finished: list[Any] = []  # arrays and objects, which "same" counts as they end

    def visit(node: Any) -> Any:
        if isinstance(node, list):
            return {"type": "list", "parts": list(map(visit, node))}
        if not isinstance(node, dict):
            return node
        ((tag, parts),) = node.items()
        if tag == "same":
            return finished[parts]
        if tag == "tuple":
            return list(map(visit, parts))
        if tag == "array":
            finished.append(arrays.next(*parts))
        elif tag == "object":
            finished.append(_object(parts[0], {k: visit(v) for k, v in parts[1].items()}))
        elif tag == "objects":
            finished.append({"type": tag, "parts": [visit(parts[0]), list(map(visit, parts[1]))]})
        elif tag == "records":
            pairs = visit(parts)["parts"]
            finished.append({"type": tag, "parts": list(map(list, zip(*pairs, strict=True)))})
        else:
            items = [{"tuple": pair} for pair in parts] if tag == "dict" else parts
            return {"type": tag, "parts": list(map(visit, items))}
        return finished[-1]

    return visit(tree)


def _object(name: str, old: dict[str, Any]) -> dict[str, Any]:
    tag = _TYPES.get(name, name.lower())
    if "verbose" in old:  # a setting of every estimator
        return {"type": tag} | _estimator(old)
    new: dict[str, Any] = {"type": tag} | {key.rstrip("_"): value for key, value in old.items()}
    match tag:
        case "centres" | "regions" | "summaries" | "prior" | "likelihood":
            space = new["space"]
        case "mixture":
            space = new["prior"]["space"]
        case "class_clusters":
            space = new["summaries"]["space"]
        case "column":
            new["type"] = f"{new.pop('kind')}_column"
            new["inferred_from"] = _INFERRED_FROM.get(new.pop("reason"), "number")
            return new
        case "segmentation":
            new["estimator"] = new.pop("model")
            return new
        case _:
            return new
    for key in new.keys() & {"values", "levels", "relevance", "floors", "precisions", "variances"}:
        new[key] = _by_column(new[key], space, "summaries" if tag == "summaries" else key)
    return new


def _estimator(old: dict[str, Any]) -> dict[str, Any]:
    model: Any = next((old.pop(name) for name in _MODELS if name in old), None)
    match model and model["type"]:
        case "mixture":
            del old["_centres_"]
        case "centres":
            model |= {"clusters": old.pop("_clusters_", None), "fuzziness": old.get("fuzziness_")}
        case "voters":
            model |= {"by_class": old.pop("_by_class_"), "classes": old["classes_"]}
        case "exemplars" if "inertia_" in old:  # medoids
            model["labels"] = np.arange(len(model["rows"]), dtype=np.int32)
        case "exemplars":
            model["labels"] = old.pop("_member_labels_", None)
            if "eps_" in old:
                model["radius"] = old["eps_"]
            if (theta := old.get("theta_")) is not None:
                model |= {"radius": old.pop("_radius_"), "vote_exponent": (1 - theta) / (1 + theta)}
    if "combiner_" in old:
        members = [member["model"] for member in old["estimators_"]["parts"]]
        model = {"type": "ensemble", "schema": old["schema_"], "members": members}
        model["combiner"] = old["combiner_"]["model"]
    for derived in ("n_clusters_", "feature_names_in_"):
        old.pop(derived, None)
    results = {tag: old.pop(name) for name, tag in _RESULTS.items() if name in old}
    schema = old.pop("schema_", None)
    other = {name: old.pop(name) for name in list(old) if name.endswith("_")}
    return {"schema": schema, "model": model, "results": results, "other": other, "settings": old}


def _by_column(packed: Any, space: dict[str, Any], layout: str) -> dict[str, Any]:
    """Cut up rows that held each category's slots and then the numbers, each sorted by name."""
    columns = space["schema"]["columns"]
    used = [j for j, column in enumerate(columns) if column["type"] != "ignored_column"]
    if space["schema"]["named"]:
        used.sort(key=lambda j: str(from_document(columns[j]["name"], {})))
    number_types = {"numeric_column"}
    if space["numbers"] != "none":
        number_types.add("ordinal_column")
    numbers = [j for j in used if columns[j]["type"] in number_types]
    categories = [j for j in used if columns[j]["type"] not in number_types]
    if layout in {"floors", "precisions", "variances"}:
        categories = []

    is_summary = layout == "summaries"  # it begins with a weight, and has 3 runs of numbers
    sizes = (len(columns[j]["levels"]) + 2 for j in categories)
    starts = list(accumulate(sizes, initial=int(is_summary)))
    if packed.shape[-1] != starts[-1] + len(numbers) * (3 if is_summary else 1):
        raise ValueError(f"an array of {layout} does not fit its columns")
    parts = {str(j): packed[..., starts[i] : starts[i + 1]] for i, j in enumerate(categories)}
    for i, j in enumerate(numbers, starts[-1]):
        parts[str(j)] = packed[..., i :: len(numbers)] if is_summary else packed[..., i]
    if is_summary:
        parts["weight"] = packed[..., 0]
    return {"shape": list(packed.shape[:-1]), "columns": parts}
