"""All that the public API tells of a model, as JSON that no library's version shows in."""

from collections.abc import Mapping
from copy import deepcopy
from datetime import datetime, timedelta
from math import isfinite

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy

import catclust as cc
from tests.saved.tables import classes

_METHODS = """predict predict_proba transform score_samples score aic bic winners
quantization_error topographic_error kneighbors""".split()  # noqa: SIM905

# The documented attributes of schemas, their columns and the results of `segment`.
_ATTRIBUTES = """nominal ordinal numeric asymmetric ignore weights missing columns
name kind reason weight levels counts edges low high mean std
labels_ n_clusters_ model_ description_ stability_ selection_ notes_
clusters sizes n_unclustered radius spread traits outcomes importance sentences
cluster column level value overall strength text
jaccard verdicts has_clusters k cost silhouette bic stability smallest""".split()  # noqa: SIM905


def record(model, table):
    """Give a model's attributes, its answers on new rows, and both after one more batch.

    The model learns from that batch. A dictionary in the result may gain keys in later releases.
    """
    if table is None:
        return {"model": _plain(model)}
    found = {"model": _plain(model), "answers": _answers(model, table(1, 9))}
    if hasattr(model, "partial_fit"):
        model.partial_fit(table(2, 12), classes(12))
        found["after partial_fit"] = {
            "attributes": _fitted_attributes(model, leave_out="schema_"),
            "answers": _answers(model, table(1, 9)),
        }
    return found


def _answers(model, X):
    calls = {name: (X,) for name in _METHODS if hasattr(model, name)}
    if hasattr(model, "classes_"):
        calls["score"] = X, classes(len(X))
    found = {name: _plain(getattr(model, name)(*given)) for name, given in calls.items()}
    if hasattr(model, "description_"):
        found["unseen"] = _plain(model.predict(X, return_unseen=True)[1])
    return found


def _fitted_attributes(model, leave_out=None):
    names = [name for name in dir(model) if name[0] != "_" and name[-1] == "_"]
    values = {n: getattr(model, n) for n in names if n != leave_out and hasattr(model, n)}
    return {name: _plain(value) for name, value in values.items() if not hasattr(value, "dask")}


def _plain(value):
    match value:
        case np.datetime64() | np.timedelta64():
            return _plain(pd.Series([value])[0])
        case np.generic():
            return _plain(value.item())
        case float() if not isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case datetime() | timedelta() | pd.Interval():
            return _plain_time(value)
        case list() | tuple() | np.ndarray():
            return [_plain(item) for item in value]
        case Mapping():
            return [_plain(pair) for pair in value.items()]
        case _ if scipy.sparse.issparse(value):
            return {"sparse": _plain(value.toarray())}
        case pd.DataFrame() | pl.DataFrame() | pa.Table():
            return _plain_frame(value)
    return _plain_object(value)


def _plain_time(value):
    if value is pd.NaT:
        return None
    if isinstance(value, pd.Interval):
        return {"interval": _plain([value.left, value.right, value.closed])}
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    moment = pd.Timestamp(value)
    return {"moment": moment.timestamp(), "offset": _plain(moment.utcoffset())}


def _plain_frame(frame):
    library = type(frame).__module__.partition(".")[0]
    if library != "pandas":
        frame = frame.to_pandas()
    columns = {
        name: [None if pd.isna(cell) is True else cell for cell in frame[name]] for name in frame
    }
    return {library: _plain(columns)}


def _plain_object(value):
    kind = type(value)
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return {kind.__name__: deepcopy(value).bytes(8).hex()}
    if not kind.__module__.startswith(cc.__name__):
        return {kind.__name__: str(value)}
    if hasattr(value, "get_params"):
        settings = {name: _plain(v) for name, v in value.get_params(deep=False).items()}
        return {"class": kind.__name__, "settings": settings} | _fitted_attributes(value)
    found = {name: _plain(getattr(value, name)) for name in _ATTRIBUTES if hasattr(value, name)}
    if hasattr(value, "to_frame"):
        found["printed"] = str(value)
    return found
