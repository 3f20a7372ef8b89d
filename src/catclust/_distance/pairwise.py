"""The functions that return every distance."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from catclust._distance.definitions import METRICS
from catclust._distance.metric import PRECOMPUTED, Metric, check_metric, warn_of_unrelated
from catclust._distance.precomputed import open_distances, open_rectangle
from catclust._machine import require_memory
from catclust._native import distance as native
from catclust._report import progress
from catclust._table.schema import Schema
from catclust._table.stacking import stack
from catclust._table.table import Table, fit_table, open_table, read_table, schema_of
from catclust._typing import Array, TableLike


def pdist(
    X: TableLike,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    verbose: int = 0,
) -> Array:
    """Compute the distance between each pair of rows, in SciPy's condensed order.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    metric : str
        ``"gower"``, ``"matching"`` (or ``"hamming"``), ``"jaccard"``, ``"dice"``, ``"euclidean"``,
        ``"sqeuclidean"``, ``"manhattan"``, ``"cosine"``, ``"eskin"``, ``"iof"``, ``"of"``,
        ``"lin"``, or ``"goodall1"`` to ``"goodall4"``. With ``"precomputed"``, `X` holds distances
        already.
    schema : Schema, optional
        The kinds and weights of the columns. A fitted one keeps its ranges and frequencies.
    dtype : {float64, float32}
        By default that of `out`, or float64.
    out : ndarray, optional
        A C-contiguous array to write to.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (n * (n - 1) / 2,)
        The pairs (0, 1), (0, 2), ..., (1, 2), ...

    Examples
    --------
    >>> import catclust as cc
    >>> cc.pdist([[10, "a"], [20, "a"], [50, "b"]])
    array([0.125, 1.   , 0.875])
    """
    source = open_source(X, metric, schema)
    return _store(source, (source.n_rows * (source.n_rows - 1) // 2,), dtype, out, verbose)


def cdist(
    A: TableLike,
    B: TableLike,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    verbose: int = 0,
) -> Array:
    """Compute the distance from each row of one table to each row of another.

    Ranges and frequencies are taken over both tables. To score new rows the same way in any batch,
    pass the fitted schema of `B`, as in ``schema=encode(B).schema``.

    Parameters
    ----------
    A, B : data frame, 2-D array, list of rows or Table
        Columns are matched by name where both have names. `A` must have all those of `B`, and any
        others are ignored.
    metric, schema, dtype, out, verbose
        As in `pdist`.

    Returns
    -------
    ndarray of shape (len(A), len(B))

    Examples
    --------
    >>> import catclust as cc
    >>> known = [[0, 0], [10, 10]]
    >>> cc.cdist([[8, 3]], known, schema=cc.encode(known).schema)
    array([[0.55, 0.45]])
    """
    name = check_metric(metric)
    if name == PRECOMPUTED:
        source = open_rectangle(A, len(B))
    elif schema is not None and schema_of(B, schema).columns:
        source = _source(
            name, read_table(B, schema, METRICS[name].reading, blocks=METRICS[name].blocks), None, A
        )
    else:
        declared = schema_of(B if isinstance(B, Table) else A, schema)
        joined, n_queries = stack(open_table(A), open_table(B), declared, METRICS[name].reading)
        table = fit_table(joined, declared, METRICS[name].reading, blocks=METRICS[name].blocks)
        rows = np.arange(len(table))
        source = _source(name, table, table.take(rows[n_queries:]), table.take(rows[:n_queries]))
    return _store(source, (source.n_queries, source.n_rows), dtype, out, verbose)


def pairwise_distances(
    X: TableLike,
    Y: TableLike | None = None,
    metric: str = "gower",
    *,
    schema: Schema | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    verbose: int = 0,
) -> Array:
    """Compute a matrix of distances, as scikit-learn's ``metric="precomputed"`` takes.

    Parameters
    ----------
    X : data frame, 2-D array, list of rows or Table
    Y : the same, optional
        With it, this is `cdist`. Without it, the matrix is symmetric with a zero diagonal.
    metric, schema, dtype, out, verbose
        As in `pdist`.

    Returns
    -------
    ndarray of shape (len(X), len(X)) or (len(X), len(Y))

    Examples
    --------
    >>> import catclust as cc
    >>> cc.pairwise_distances([["a", "x"], ["a", "y"]], metric="matching")
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    if Y is not None and Y is not X:
        return cdist(X, Y, metric, schema=schema, dtype=dtype, out=out, verbose=verbose)
    source = open_source(X, metric, schema)
    return _store(source, (source.n_rows, source.n_rows), dtype, out, verbose)


def open_source(X: TableLike, metric: str, schema: Schema | None) -> native.Source:
    """Offer the distances among a table's rows, or precomputed ones, to an algorithm."""
    name = check_metric(metric)
    if name == PRECOMPUTED:
        return open_distances(X)
    return _source(
        name, read_table(X, schema, METRICS[name].reading, blocks=METRICS[name].blocks), None, None
    )


def _source(name: str, table: Table, rows: Table | None, queries: TableLike) -> native.Source:
    """Fit the metric on `table`, which also gives the rows unless those are passed."""
    metric = Metric.fit(name, table, expect_gaps=False)
    packed = [metric.space.pack(table if rows is None else rows)]
    packed += [] if queries is None else [metric.space.pack(queries)]
    if any(tiles.has_gaps for tiles in packed):
        metric = metric.ready_for_gaps(table)
    return metric.source(*packed)


def _store(
    source: native.Source, shape: tuple[int, ...], dtype: Any, out: Array | None, verbose: int
) -> Array:
    dtype = np.dtype(getattr(out, "dtype", np.float64) if dtype is None else dtype)
    if dtype not in {np.dtype(np.float64), np.dtype(np.float32)}:
        raise ValueError(f"Distances come as float64 or float32, not as {dtype}.")
    if out is None:
        size = np.prod(shape, dtype=np.float64)
        require_memory(
            float(size * dtype.itemsize),
            f"{size:,.0f} distances",
            "float32 halves that, and out= can be a memory-mapped file. KModes, KPrototypes, "
            "KMeans, single linkage and diana need no distance matrix.",
        )
        out = np.empty(shape, dtype)
    elif not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out must be a {dtype} array of shape {shape}.")
    elif not (out.flags.c_contiguous and out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be C-contiguous, aligned and writeable.")
    with progress(verbose, "Distances", quicker="NearestNeighbors keeps only the near pairs."):
        native.pairwise(source, out)
    warn_of_unrelated(source)
    return out
