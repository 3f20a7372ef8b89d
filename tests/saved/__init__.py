"""A saved file of each model in each format version, with what it predicted then."""

from functools import cache
from pathlib import Path

import catclust as cc
from tests.support import ESTIMATORS, answers, make

FOLDER = Path(__file__).parent


@cache
def rows():
    return cc.datasets.load_heart("pandas")


def fit_models():
    X, y = (part[::3] for part in rows())
    models = {method.__name__: make(method, shape=(3, 3)).fit(X, y) for method in ESTIMATORS}
    return models | {"segment": cc.segment(X, random_state=0)}


def predictions(model):
    found = answers(model, rows()[0][::2])
    if isinstance(model, cc.FAMD):
        return found["transform"].round(8).tolist()
    return found.get("predict", found.get("rows")).tolist()
