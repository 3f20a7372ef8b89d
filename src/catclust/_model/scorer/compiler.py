"""From a fitted model to its plain data."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from catclust._model.centres import Centres
from catclust._model.cluster_features import ClusterFeatures
from catclust._model.exemplars import Exemplars
from catclust._model.mixture import Mixture
from catclust._model.scorer.inputs import Input
from catclust._model.scorer.plain import (
    Compiled,
    Feature,
    LikeliestClass,
    NearestCentre,
    NearestMedoid,
    NearestSummary,
    Rule,
)
from catclust._model.summaries import Summaries
from catclust._table.blocks import Block
from catclust._table.column import Column
from catclust._table.cyclic import Coordinate, Cyclic
from catclust._table.indicator import Indicator
from catclust._table.space import Space
from catclust._table.transforms import Hurdle, Transformed
from catclust._typing import Floats


class NoScorerError(TypeError):
    """The model cannot be compiled. The message names it, and says why."""


def compile_model(fitted: Any) -> Compiled:
    """Compile an estimator, a segmentation or a typing tool."""
    own = getattr(fitted, "__dict__", {})
    estimator = own.get("model_", fitted)
    method = type(estimator).__name__
    if not hasattr(estimator, "_settle"):
        raise NoScorerError(f"{method} is not a model of catclust's.")
    estimator._settle()
    if "n_features_in_" not in vars(estimator):
        raise NoScorerError(f"This {method} is not fitted yet; call fit first.")
    model = vars(estimator).get("_model_")
    has_medoids = isinstance(model, Exemplars) and hasattr(estimator, "medoid_indices_")
    if not (has_medoids or isinstance(model, Centres | Mixture | ClusterFeatures)):
        raise NoScorerError(
            f"{method} has no scorer. Centres, medoids, latent classes, TwoStep and maps have one."
        )
    if (schema := vars(estimator).get("schema_")) is None or schema._matrix:
        source = "precomputed distances" if schema is None else "a sparse matrix"
        raise NoScorerError(f"This {method} has no scorer, as it was fitted on {source}.")
    space, rule, numbering = _rule_of(model)
    if (segments := own.get("numbering_")) is not None:
        numbering = segments if numbering is None else np.append(segments, -1)[numbering]
    compiled = Compiled(
        method,
        schema.named,
        tuple(map(Input.of, schema.columns)),
        tuple(_feature(space, *pair) for pair in zip(space.positions, space.columns, strict=True)),
        rule,
        None if numbering is None else np.asarray(numbering, np.int32),
    )
    if "ranking_" in own and not schema.named:
        positions = np.array(schema.names, np.int32)
        return replace(compiled, width=int(fitted.n_features_in_), positions=positions)
    return compiled


def _rule_of(model: Any) -> tuple[Space, Rule, Any]:
    if isinstance(model, Centres):
        return model.space, NearestCentre(model.kind, model.values), model.clusters
    if isinstance(model, Mixture):
        return model.prior.space, LikeliestClass(model.class_costs, *model.gaussians), None
    if isinstance(model, ClusterFeatures):
        terms = model.likelihood.all_precisions, model.likelihood.row_weight, model.limits
        return model.summaries.space, NearestSummary(model.summaries.values, *terms), None
    return model.metric.space, NearestMedoid(_packed_rows(model), **model.metric.terms), None


def _packed_rows(model: Any) -> Floats:
    """Give the kept rows in the layout of centres. A summary would round their numbers."""
    space, table, n = model.metric.space, replace(model.table, weights=None), len(model)
    counts = Summaries.of(space, space.pack(table), np.arange(n, dtype=np.int32), n).counts
    numbers = []
    for j, column in zip(space.number_positions, space.numeric, strict=True):
        feature = _feature(space, j, column)
        vector = column.pack(table.cells[j], space.scale(column))[0].astype(np.float64)
        numbers.append((vector - feature.origin) / feature.unit)
    return np.column_stack([counts, *numbers])


def _feature(space: Space, j: int, column: Column) -> Feature:
    if isinstance(column, Block):
        weight = space.block_weight(column)
        return Feature(j, "items", "set", weight, column.width, mean_size=column.mean_size)
    if space.is_number(column):
        return _number(Feature(j, "number", "numeric", column.weight), column, *space.scale(column))
    weight = column.weight * space.category_weight
    if isinstance(column, Hurdle):
        return Feature(j, "hurdle", "nominal", weight, 2, low=space.schema.columns[j].low)
    is_item = column.is_item and space.skips_absences
    return Feature(j, "code", "asymmetric" if is_item else "nominal", weight, len(column.levels))


def _number(plain: Feature, column: Column, origin: float, unit: float) -> Feature:
    """Say what the column's own `pack` does."""
    scaled = replace(plain, origin=origin, unit=unit)
    if isinstance(column, Indicator):
        return replace(plain, step="lookup", values=column.presences)
    if isinstance(column, Transformed):
        assert column.source is not None
        assert column.transform is not None
        low = column.source.low if column.transform.hurdle else -math.inf
        scale = column.transform.scale
        return replace(plain, origin=column.mean, unit=column.std, low=low, scale=scale)
    if column.is_ordered:
        positions = np.r_[math.nan, np.arange(len(column.levels)), math.nan]
        return replace(scaled, step="lookup", values=positions)
    if column.is_empty:
        return replace(plain, step="gap")
    if isinstance(column, Coordinate):
        return replace(scaled, step="sine" if column.axis else "cosine", period=column.cycle)
    if isinstance(column, Cyclic):
        return replace(plain, step="phase", unit=unit, period=column.cycle)
    return scaled
