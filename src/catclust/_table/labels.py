"""Reading a vector of classes or cluster labels."""

from typing import Any

import numpy as np

from catclust._checks import refuse_masked
from catclust._native.table import NATIVE_DTYPES
from catclust._table.cells import Numbers, as_coded, from_list
from catclust._typing import Labels


def code_labels(values: Any, name: str) -> tuple[Labels, list[Any]]:
    """Code the distinct values of a vector from 0, and list them: numbers in order, then text."""
    if len(getattr(values, "shape", (0,))) != 1 or not len(values):
        raise ValueError(f"{name} must be a vector with one value for each row.")
    refuse_masked(name, values)
    if isinstance(values, list | tuple):
        coded = as_coded(from_list(values, name))
    elif (array := np.asarray(values)).dtype.kind in "iu" and array.dtype in NATIVE_DTYPES:
        coded = as_coded(Numbers(array))
    else:
        coded = as_coded(from_list(array.tolist(), name))
    if None in coded.values:
        raise ValueError(f"Row {coded.first_row(coded.values.index(None))} of {name} is missing.")
    distinct = sorted(
        dict.fromkeys(coded.values),
        key=lambda value: (0, value) if isinstance(value, int | float) else (1, str(value)),
    )
    index = {value: code for code, value in enumerate(distinct)}
    return np.array([index[value] for value in coded.values], np.int32).take(coded.codes), distinct
