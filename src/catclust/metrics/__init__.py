"""Judging a clustering."""

from catclust.metrics._agreement import (
    BCubed,
    Contingency,
    accuracy,
    bcubed,
    contingency_table,
    pure_clusters,
)
from catclust.metrics._silhouette import silhouette_samples, silhouette_score

__all__ = [
    "BCubed",
    "Contingency",
    "accuracy",
    "bcubed",
    "contingency_table",
    "pure_clusters",
    "silhouette_samples",
    "silhouette_score",
]
