"""Tables with planted clusters."""

from typing import TypedDict, Unpack, overload

import numpy as np

from catclust._checks import check_count, check_real, check_seed
from catclust._table.table import Table, table_of
from catclust._typing import Array, Seed, TableLike


class _Options(TypedDict, total=False):
    n_nominal: int
    n_numeric: int
    n_levels: int
    noise: float
    missing: float
    random_state: Seed


@overload
def make_clusters(
    n_rows: int = ..., n_clusters: int = ..., *, frame: None = None, **options: Unpack[_Options]
) -> tuple[Table, Array]: ...
@overload
def make_clusters(
    n_rows: int = ..., n_clusters: int = ..., *, frame: str, **options: Unpack[_Options]
) -> tuple[TableLike, Array]: ...
def make_clusters(
    n_rows: int = 1000,
    n_clusters: int = 3,
    *,
    n_nominal: int = 10,
    n_numeric: int = 0,
    n_levels: int = 5,
    noise: float = 0.2,
    missing: float = 0.0,
    random_state: Seed = None,
    frame: str | None = None,
) -> tuple[TableLike, Array]:
    """Generate rows around random centres, in clusters of equal size.

    Parameters
    ----------
    n_rows, n_clusters : int
    n_nominal, n_numeric : int
        The numbers of columns of each kind.
    n_levels : int
        Of each nominal column.
    noise : float from 0 to 1
        The chance that a nominal cell is redrawn at random, and the standard deviation of numbers
        around their centre. The centres themselves have a standard deviation of 1.
    missing : float from 0 to 1
        The chance that a cell is missing.
    random_state : int, NumPy generator or None
    frame : {"pandas", "polars", "pyarrow"}, optional
        The library of the frame to return in place of a `Table`.

    Returns
    -------
    X : Table or data frame
    y : ndarray of int
        Each row's cluster.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.make_clusters(300, n_numeric=2, noise=0.1, random_state=0)
    >>> cc.metrics.accuracy(y, cc.KPrototypes(3, random_state=0).fit_predict(X))
    1.0
    """
    rng = check_seed(random_state)
    noise, missing = check_real("noise", noise, 0, 1), check_real("missing", missing, 0, 1)
    y = rng.permutation(check_count("n_rows", n_rows)) % check_count("n_clusters", n_clusters)
    levels = np.array([*(f"v{i}" for i in range(check_count("n_levels", n_levels))), None])
    columns = {}
    for j in range(check_count("n_nominal", n_nominal, 0)):
        codes = rng.integers(n_levels, size=n_clusters)[y]
        codes = np.where(rng.random(n_rows) < noise, rng.integers(n_levels, size=n_rows), codes)
        columns[f"nominal_{j}"] = levels[np.where(rng.random(n_rows) < missing, -1, codes)]
    for j in range(check_count("n_numeric", n_numeric, 0)):
        numbers = rng.normal(rng.normal(size=n_clusters)[y], noise)
        columns[f"numeric_{j}"] = np.where(rng.random(n_rows) < missing, np.nan, numbers)
    table = table_of(columns, {})
    return table if frame is None else table.to_frame(frame), y
