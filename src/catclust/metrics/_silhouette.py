"""Silhouettes on any metric, with no matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from catclust._checks import check_lengths, check_weights
from catclust._distance.definitions import METRICS
from catclust._distance.metric import PRECOMPUTED, Metric, check_metric, warn_of_unrelated
from catclust._distance.precomputed import open_distances
from catclust._native.distance import Source
from catclust._native.silhouette import gaps_are_few, silhouettes
from catclust._report import progress
from catclust._table.errors import rows_numbered
from catclust._table.labels import code_labels
from catclust._table.schema import Schema
from catclust._table.table import fit_table, open_table, read_table, schema_of
from catclust._typing import Array, Floats, Labels, Mask, TableLike

_QUICKER = "A sample of some thousands of rows gives nearly the same mean."


def silhouette_samples(
    X: TableLike,
    labels: Any,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    sample_weight: ArrayLike | None = None,
    verbose: int = 0,
) -> Floats:
    """Tell how much nearer each row is to its own cluster than to the next (Rousseeuw, 1987).

    A silhouette is (b - a) / max(a, b), where a is the row's mean distance to the rest of its
    cluster, and b is the least of its mean distances to the others. A row that is alone gets 0.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    labels : array-like of shape (n_rows,)
        At least two clusters. Rows labelled -1 are in none. They still count in ranges and
        frequencies, so that the distances are those that the clustering saw.
    metric, schema
        As in `pdist`.
    sample_weight : array-like of shape (n_rows,), optional
        A row of weight w counts as w copies of it.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (n_rows,)
        From -1 to 1, or NaN for a row with the label -1, a weight of 0 or no observed cell.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.metrics.silhouette_samples([[0], [1], [4], [9]], [0, 0, 1, -1]).round(2)
    array([0.75, 0.67, 0.  ,  nan])
    """
    name = check_metric(metric)
    codes, distinct = code_labels(labels, "labels")
    weights = check_weights(sample_weight, len(codes))
    clustered = np.array([label != -1 for label in distinct]).take(codes)
    if name == PRECOMPUTED:
        source, rows = open_distances(X), np.arange(len(codes))
        check_lengths(X=source.n_rows, labels=len(codes))
        clustered &= weights is None or weights > 0
    else:
        source, rows = _open_clustered(X, name, schema, weights, clustered)
    result = np.full(len(codes), np.nan)
    numbers, n_clusters = _renumber(codes[rows], clustered[rows])
    with progress(verbose, "The silhouette", quicker=_QUICKER):
        result[rows] = silhouettes(
            source, numbers, n_clusters, None if weights is None else weights[rows]
        )
    warn_of_unrelated(source, rows)
    return result


def silhouette_score(
    X: TableLike,
    labels: Any,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    sample_weight: ArrayLike | None = None,
    verbose: int = 0,
) -> float:
    """Give the mean silhouette of the rows that have one, from -1 to 1. Higher is better.

    Parameters
    ----------
    X, labels, metric, schema, sample_weight, verbose
        As in `silhouette_samples`.

    Examples
    --------
    >>> import catclust as cc
    >>> rows = [["a", 1], ["a", 3], ["b", 11], ["b", 13]]
    >>> round(cc.metrics.silhouette_score(rows, [0, 0, 1, 1]), 3)
    0.909
    """
    samples = silhouette_samples(
        X, labels, metric, schema=schema, sample_weight=sample_weight, verbose=verbose
    )
    weights, scored = check_weights(sample_weight, len(samples)), ~np.isnan(samples)
    return float(np.average(samples[scored], weights=None if weights is None else weights[scored]))


def _open_clustered(
    X: TableLike, name: str, schema: Schema | None, weights: Floats | None, clustered: Mask
) -> tuple[Source, Array]:
    """Offer the distances among the clustered rows that have a weight and a cell, and list them."""
    schema, given = schema_of(X, schema), open_table(X)
    check_lengths(X=given.n_rows, labels=len(clustered))
    rows = np.arange(given.n_rows)
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        given, weights = given.take(rows), weights[rows]
    with rows_numbered(rows):
        if schema.columns:
            table = replace(
                read_table(given, schema, METRICS[name].reading, blocks=METRICS[name].blocks),
                weights=weights,
            )
        else:
            table = fit_table(
                given, schema, METRICS[name].reading, weights, blocks=METRICS[name].blocks
            )
        metric = Metric.fit(name, table, expect_gaps=False)
        tiles, kept = metric.space.pack(table), clustered[rows]
    # Some rows may then have no column in common.
    if tiles.has_gaps and (metric.space.blocks or not gaps_are_few(tiles)):
        metric, kept = metric.ready_for_gaps(table), kept & tiles.observed()
    if not kept.any():
        raise _too_few_clusters(0)
    if not kept.all():
        tiles, rows = tiles.take(np.flatnonzero(kept)), rows[kept]
    return metric.source(tiles), rows


def _renumber(codes: Labels, clustered: Mask) -> tuple[Labels, int]:
    """Give the clusters that still have rows consecutive numbers, and the other rows -1."""
    occurs = np.bincount(codes, clustered) > 0
    n_clusters = int(occurs.sum())
    if n_clusters < 2:
        raise _too_few_clusters(n_clusters)
    return np.where(clustered, np.cumsum(occurs, dtype=np.int32)[codes] - 1, -1), n_clusters


def _too_few_clusters(n_clusters: int) -> ValueError:
    return ValueError(f"A silhouette needs at least 2 clusters, but labels has {n_clusters}.")
