"""
Two real tables
===============

Cluster Mushroom and the Cleveland patients, then let `segment` choose, check and explain by itself.
"""

import time
from typing import Any

import catclust as cc


def show(title: str, model: Any, X: cc.Table, y: Any, columns: list[str]) -> None:
    """Fit a model, and print its time, its accuracy and some columns of its centres."""
    start = time.perf_counter()
    model.fit(X)
    milliseconds = 1000 * (time.perf_counter() - start)
    accuracy = cc.metrics.accuracy(y, model.labels_)
    print(f"\n{title}: {len(X):,} rows, {model}")
    print(f"{milliseconds:.0f} ms; accuracy {accuracy:.1%}; centres, in part:")
    others = [name for name in X.schema.names if name not in columns]
    print(cc.encode(model.cluster_centers_, cc.Schema(ignore=others)))


def show_segments(title: str, X: cc.Table, outcomes: dict[str, Any]) -> None:
    """Segment a table with no hint of its classes, and print how they fall."""
    start = time.perf_counter()
    found = cc.segment(X, outcomes=outcomes, random_state=0)
    print(f"\n{title}: segment found {found.n_clusters_} in {time.perf_counter() - start:.1f} s")
    print(found)


if __name__ == "__main__":
    cc.show_config()
    show(
        "Mushroom",
        cc.KModes(6, random_state=0),
        *cc.datasets.load_mushroom(),
        ["cap-color", "bruises", "odor", "gill-size", "ring-type", "spore-print-color", "habitat"],
    )
    show(
        "Heart disease",
        cc.KPrototypes(2, random_state=0),
        *cc.datasets.load_heart(),
        ["age", "chest pain", "max HR", "exerc ind ang", "slope peak exc ST", "thal"],
    )
    patients, disease = cc.datasets.load_heart()
    show_segments("Heart disease", patients, {"disease": disease})
    mushrooms, edibility = cc.datasets.load_mushroom()
    show_segments("Mushroom", mushrooms, {"class": edibility})
