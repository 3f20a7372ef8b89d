"""Labelled tables: those of a folder, or those that are at hand anywhere."""

import numpy as np
import pandas as pd
from sklearn import datasets

import catclust as cc
from bench import workloads
from tests import planted


def of_folder(folder, label):
    """Read each CSV file, which may be compressed. Only an empty cell is missing."""
    tables = {}
    for path in sorted(folder.glob("*.csv*")):
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        if label not in X:
            raise SystemExit(f"{path} has no column {label!r}. Name the classes with --label.")
        X = X.dropna(subset=label)
        tables[path.name.partition(".")[0]] = X.drop(columns=label), X[label].to_numpy()
    if not tables:
        raise SystemExit(f"{folder} holds no CSV file.")
    return tables


def at_hand():
    adult, income = workloads.adult_with_gaps()
    tables = {
        "mushroom": cc.datasets.load_mushroom("pandas"),
        "heart": cc.datasets.load_heart("pandas"),
        "adult": (adult[:5000], income[:5000]),
    }
    for name in ("iris", "wine", "breast_cancer", "digits"):
        tables[name] = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    for make in planted.FLOORS:
        X, y = make(np.random.default_rng(0))
        if y.any() and make is not planted.baskets:  # the peers take no lists
            tables[make.__name__] = X, y
    return {name: (X, np.asarray(y)) for name, (X, y) in tables.items()}
