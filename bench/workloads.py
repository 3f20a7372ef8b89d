"""The tables that the benchmarks run on."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import catclust as cc


@cache
def mushroom():
    """8,124 x 22 level codes."""
    frame, _ = cc.datasets.load_mushroom("pandas")
    return np.column_stack([frame[name].factorize()[0] for name in frame]).astype(np.uint8)


def grown(n_rows):
    """Resampled Mushroom rows, with a tenth of the cells redrawn so that few rows repeat."""
    rng = np.random.default_rng(0)
    table = mushroom()[rng.integers(len(mushroom()), size=n_rows)]
    for j, top in enumerate(mushroom().max(axis=0)):
        chosen = np.flatnonzero(rng.random(n_rows) < 0.1)
        table[chosen, j] = rng.integers(top + 1, size=len(chosen))
    return table


def adult_with_gaps():
    """All 48,842 rows of Adult, and their classes."""
    frame = pd.read_csv(Path(__file__).parent / "data" / "adult.csv.gz")
    classes = frame.pop("class")
    kinds = {name: float if frame[name].dtype.kind == "i" else "category" for name in frame}
    return frame.astype(kinds), classes


@cache
def adult():
    """The 45,222 complete rows of Adult: 6 numeric columns and 8 nominal ones."""
    return adult_with_gaps()[0].dropna().reset_index(drop=True)


def split(frame):
    """A mixed frame as peers take it: its numbers, and its level codes."""
    codes = [column.cat.codes for _, column in frame.select_dtypes("category").items()]
    return frame.select_dtypes("number").to_numpy(), np.column_stack(codes)


def standardised(numbers):
    return (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)


def one_hot(codes):
    """Level codes as float32 indicators."""
    blocks = [np.equal.outer(column, np.unique(column)) for column in codes.T]
    return np.concatenate(blocks, axis=1, dtype=np.float32)


def awkward(codes, shape):
    """The same codes with 5% of cells missing, with 300 columns, or with a 10,000-level column."""
    rng = np.random.default_rng(1)
    if shape == "300 columns":
        return np.hstack([codes[rng.permutation(len(codes))] for _ in range(14)])[:, :300].copy()
    if shape == "5% missing":
        return np.where(rng.random(codes.shape) < 0.05, np.nan, codes).astype(np.float32)
    return np.column_stack([codes[:, 1:], rng.integers(10_000, size=len(codes), dtype=np.uint16)])


AWKWARD_SHAPES = ["5% missing", "300 columns", "one 10,000-level column"]


def documents(n_rows, n_words=50_000, n_topics=20, length=60):
    """Tf-idf rows. Words follow Zipf's law, and three in ten come from the topic's own ranking."""
    rng = np.random.default_rng(0)
    shifts = 997 * (1 + rng.integers(n_topics, size=(n_rows, 1)))
    ranks = np.floor(n_words ** rng.random((n_rows, length))).astype(int) - 1
    words = (ranks + shifts * (rng.random(ranks.shape) < 0.3)).ravel() % n_words
    starts = length * np.arange(n_rows + 1)
    parts = np.ones(len(words)), words.astype(np.int32), starts.astype(np.int32)
    counts = sparse.csr_matrix(parts, (n_rows, n_words))
    counts.sum_duplicates()
    return TfidfTransformer().fit_transform(counts)


def census(n_rows):
    """Resampled Adult rows. A tenth of the cells come from other rows, and no row repeats."""
    rng = np.random.default_rng(0)
    n_adults = len(adult())
    own = rng.integers(n_adults, size=n_rows)

    def draw(column):
        borrowed = rng.random(n_rows) < 0.1
        others = rng.integers(n_adults, size=n_rows)
        return column.array.take(np.where(borrowed, others, own))

    frame = pd.DataFrame({name: draw(column) for name, column in adult().items()})
    frame["fnlwgt"] *= rng.uniform(0.9, 1.1, n_rows)
    return frame


def gower_coordinates(frame):
    """Numbers whose Manhattan distances are the Gower distances of a frame with no gaps."""
    numbers, codes = split(frame)
    return np.hstack([numbers / np.ptp(numbers, axis=0), one_hot(codes) / 2]) / frame.shape[1]


def blobs(n_rows, n_columns=4, n_blobs=20):
    """Gaussian clouds that overlap, and differ in spread."""
    rng = np.random.default_rng(0)
    labels = rng.integers(n_blobs, size=n_rows)
    centres = rng.uniform(0, 20, (n_blobs, n_columns))
    spreads = rng.uniform(0.3, 1.5, n_blobs)
    return centres[labels] + spreads[labels, None] * rng.normal(size=(n_rows, n_columns))
