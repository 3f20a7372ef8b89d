"""Score `segment`, our main methods and their peers by the adjusted Rand index."""

import argparse
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from bench.quality import methods, tables
from catclust._analysis import evidence, redundancy

CONSTANTS = [  # with the values to try, and whether each matters when k is given
    (redundancy, "LEAST_SHARED", [0.1, 0.2, 0.3, 0.5, 0.99], True),
    (evidence, "DISCOUNT", [0, 0.4, 0.7, 1], False),
    (evidence, "CHANCE_GAIN", [1, 1.5, 2], False),
]


def score(method, found, seeds, *, is_k_given=True):
    """Give tables x seeds of the index, and the same of k. Seeds after 0 also shuffle the rows."""
    results = {}
    for name, (X, y) in found.items():
        for seed in seeds:
            rows = np.random.default_rng(seed).permutation(len(y)) if seed else np.arange(len(y))
            labels = method(X.iloc[rows], len(set(y)) if is_k_given else None, seed)
            results[name, seed] = adjusted_rand_score(y[rows], labels), labels.max() + 1
    frame = pd.DataFrame(results, ["index", "k"]).T
    return frame["index"].unstack(), frame["k"].unstack()


def compare(found, seeds, others):
    given = score(methods.segment, found, seeds)[0].mean(axis=1)
    chosen, ks = score(methods.segment, found, seeds, is_k_given=False)
    columns = {"`segment`": given, "`segment`, choosing k": chosen.mean(axis=1)}
    columns |= {name: score(method, found, seeds[:1])[0].mean(axis=1) for name, method in others}
    table = pd.DataFrame(columns)
    numbered = table.set_axis(range(1, len(columns) + 1), axis=1).round(2)
    print(numbered.assign(k=ks.astype(int).to_numpy().tolist()).to_string(), end="\n\n")
    for number, (name, mean) in enumerate(table.mean().items(), 1):
        print(f"{number:2} {mean:.3f} {name}")
    print(f"The same k in {len(seeds)} shuffles: {(ks.nunique(axis=1) == 1).mean():.0%}")


def cross_validate(found, seeds):
    """Choose each constant on all the tables but one, and score it on that one."""
    for module, name, values, is_k_given in CONSTANTS:
        scores = {}
        for value in values:
            with mock.patch.object(module, name, value):
                index, _ = score(methods.segment, found, seeds, is_k_given=is_k_given)
            scores[value] = index.mean(axis=1)
        table = pd.DataFrame(scores)
        held_out = [table.loc[row, table.drop(row).mean().idxmax()] for row in table.index]
        means = ", ".join(f"{value:g}: {mean:.3f}" for value, mean in table.mean().items())
        print(f"{name} is {getattr(module, name)}. {means}. Held out: {np.mean(held_out):.3f}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, help="of labelled CSV files")
parser.add_argument("--label", default="class", help="the column of known classes")
parser.add_argument("--seeds", type=int, default=3, help="for segment; the others get one")
parser.add_argument("--segment-only", action="store_true")
parser.add_argument("--constants", action="store_true", help="cross-validate them over the tables")
arguments = parser.parse_args()

warnings.simplefilter("ignore")
found = (
    tables.of_folder(arguments.folder, arguments.label) if arguments.folder else tables.at_hand()
)
if arguments.constants:
    cross_validate(found, range(arguments.seeds))
else:
    compare(found, range(arguments.seeds), () if arguments.segment_only else methods.OTHERS.items())
