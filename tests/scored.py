"""A table with every kind of column, and a model of each kind that has a scorer.

``python -m tests.scored`` writes the files that ``native/fuzz_models.c`` mutates.
"""

import warnings
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from pathlib import Path

import numpy as np

import catclust as cc
from catclust._model.file import container
from catclust._model.scorer.native import record_of

SEEDS = Path(__file__).parent / "native/models"
SCHEMA = cc.Schema(
    ordinal={"size": ["S", "M", "L"]},
    asymmetric=["member"],
    cyclic={"hour": 24},
    ignore=["id"],
    weights={"age": 2},
    missing_values={"age": [(-9, -1)], "plan": ["unknown"]},
)
MODELS = {
    "prototypes": lambda: cc.KPrototypes(3, n_init=1),
    "modes": lambda: cc.KModes(3, n_init=1),
    "histograms": lambda: cc.KHistograms(3, n_init=1),
    "means": lambda: cc.KMeans(9, n_init=1),
    "fuzzy": lambda: cc.FuzzyCMeans(3, n_init=1),
    "map": lambda: cc.SOM((2, 3), n_clusters=2),
    "gower": lambda: cc.KMedoids(3),
    "cosine": lambda: cc.KMedoids(3, metric="cosine"),
    "manhattan": lambda: cc.CLARA(3, metric="manhattan"),
    "jaccard": lambda: cc.KMedoids(3, metric="jaccard"),
    "lin": lambda: cc.KMedoids(3, metric="lin"),
    "classes": lambda: cc.LatentClass(3, n_init=1, covariance="full"),
    "twostep": lambda: cc.TwoStep(3, noise=0.2),
}


def columns(seed, n_rows=150, plans=("basic", "Plus", "prö")):
    rng = np.random.default_rng(seed)

    def whole(high):
        return rng.integers(high, size=n_rows).tolist()

    table = {
        "id": list(range(n_rows)),
        "plan": rng.choice([*plans, "unknown"], n_rows).tolist(),
        "size": rng.choice(["S", "M", "L"], n_rows).tolist(),
        "member": [bool(x) for x in whole(2)],
        "age": [x - 3 for x in whole(80)],
        "spend": (rng.lognormal(3, 1.5, n_rows) * rng.integers(2, size=n_rows)).tolist(),
        "hour": whole(24),
        "joined": [date(1969, 6, 1) + timedelta(x) for x in whole(900)],
        "seen": [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(0, x, 500) for x in whole(10**6)],
        "opens": [time(x // 60, x % 60) for x in whole(1440)],
        "wait": [timedelta(0, x - 50, 1000) for x in whole(500)],
        "tags": [rng.choice([*plans, "x", "y"], x, replace=False).tolist() for x in whole(4)],
    }
    for cells in table.values():
        for row in [0, *rng.integers(n_rows, size=n_rows // 10)]:
            cells[row] = None
    return table


def table_for(name, seed, **settings):
    """A frequency measure takes no sets."""
    return {k: v for k, v in columns(seed, **settings).items() if (name, k) != ("lin", "tags")}


@cache
def fitted(name):
    with warnings.catch_warnings(action="ignore"):
        return MODELS[name]().set_params(schema=SCHEMA, random_state=0).fit(table_for(name, 0))


if __name__ == "__main__":
    SEEDS.mkdir(exist_ok=True)
    for name in ("prototypes", "modes", "map", "gower", "cosine", "lin", "classes", "twostep"):
        content = container.pack({"scorer": record_of(fitted(name))})
        (SEEDS / f"{name}.catclust").write_bytes(content)
