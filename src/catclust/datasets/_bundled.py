"""The data sets that ship with the package. Their credits are also in data/README.md."""

import csv
import gzip
from importlib import resources
from typing import Any, overload

import numpy as np

from catclust._table.table import Table, table_of
from catclust._typing import Array, TableLike

_HEART_NUMBERS = (
    "age",
    "rest SBP",
    "cholesterol",
    "max HR",
    "ST by exercise",
    "major vessels colored",
)
_HEART_FLAGS = ("fasting blood sugar > 120", "exerc ind ang")
_HEART_ORDERS = {"slope peak exc ST": ("upsloping", "flat", "downsloping")}


@overload
def load_mushroom(frame: None = None) -> tuple[Table, Array]: ...
@overload
def load_mushroom(frame: str) -> tuple[TableLike, Array]: ...
def load_mushroom(frame: str | None = None) -> tuple[TableLike, Array]:
    """Load 8,124 mushrooms with 22 nominal columns, each edible or poisonous.

    The gaps in ``stalk-root`` are the level ``"unknown"``, as published figures take them. Donated
    to the UCI Machine Learning Repository by Jeff Schlimmer (1987), from G. H. Lincoff, The Audubon
    Society Field Guide to North American Mushrooms (1981); doi:10.24432/C5959T, CC BY 4.0.

    Parameters
    ----------
    frame : {"pandas", "polars", "pyarrow"}, optional
        The library of the frame to return in place of a `Table`.

    Returns
    -------
    X : Table or data frame
    y : ndarray of str

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_mushroom()
    >>> X.shape, int((y == "edible").sum())
    ((8124, 22), 4208)
    """
    columns = _read("mushroom")
    columns["stalk-root"] = [level or "unknown" for level in columns["stalk-root"]]
    classes = np.array(columns.pop("class"))
    table = table_of(columns, {})
    return table if frame is None else table.to_frame(frame), classes


@overload
def load_heart(frame: None = None) -> tuple[Table, Array]: ...
@overload
def load_heart(frame: str) -> tuple[TableLike, Array]: ...
def load_heart(frame: str | None = None) -> tuple[TableLike, Array]:
    """Load 303 Cleveland patients with 13 mixed columns and 6 gaps, with or without heart disease.

    Collected by A. Janosi, W. Steinbrunn, M. Pfisterer and R. Detrano (1988); UCI Machine Learning
    Repository, CC BY 4.0.

    Parameters
    ----------
    frame : {"pandas", "polars", "pyarrow"}, optional
        The library of the frame to return in place of a `Table`.

    Returns
    -------
    X : Table or data frame
    y : ndarray of int
        1 for disease.

    Examples
    --------
    >>> import catclust as cc
    >>> X, y = cc.datasets.load_heart("pandas")
    >>> X.shape, int(X.isna().sum().sum())
    ((303, 13), 6)
    """
    columns = _read("heart_cleveland")
    for name in _HEART_NUMBERS:
        columns[name] = np.array([cell or "nan" for cell in columns[name]], np.float64)
    for name in _HEART_FLAGS:
        columns[name] = np.array(columns[name]) == "1"
    classes = np.array(columns.pop("class"), np.int64)
    table = table_of(columns, _HEART_ORDERS)
    return table if frame is None else table.to_frame(frame), classes


def _read(name: str) -> dict[str, Any]:
    packed = resources.files("catclust.datasets").joinpath("data", f"{name}.csv.gz").read_bytes()
    header, *rows = csv.reader(gzip.decompress(packed).decode().splitlines())
    return dict(zip(header, zip(*rows, strict=True), strict=True))
