"""Rows and prototypes as dense arrays, to follow an online method step for step."""

import numpy as np
from hypothesis import settings

import catclust as cc
from catclust._table.space import Space
from tests import oracles

few = settings(max_examples=6)


class Plain:
    """A frame as dense rows of indicators and standardised numbers, with NaN for missing cells."""

    def __init__(self, frame, weights=None):
        self.space = Space(cc.encode(frame, cc.Schema(weights=weights)).schema, "standard")
        self.tiles = self.space.pack(frame)
        blocks = [block for _, block in oracles.indicators(frame)]
        self.rows, self.widths = np.hstack(blocks), [block.shape[1] for block in blocks]
        self.weights = np.repeat([(weights or {}).get(name, 1) for name in frame], self.widths)
        self.filled = np.where(np.isnan(self.rows), np.nanmean(self.rows, axis=0), self.rows)
        slots, self.width = self.space.slots, self.space.slots.centre_width
        every = np.arange(self.width)
        self.places = np.concatenate([*slots.levels(every), slots.numbers(every)])

    def start(self, count, seed):
        """Random mixtures of rows, so that no two tie."""
        mixtures = np.random.default_rng(seed).dirichlet(np.full(len(self.rows), 0.05), count)
        return mixtures @ self.filled

    def packed(self, prototypes):
        values = np.zeros((len(prototypes), self.width))
        values[:, self.places] = prototypes
        return values

    def costs(self, row, prototypes):
        return np.nansum(self.weights * (row - prototypes) ** 2, axis=1)


def moved(prototypes, rates, row):
    return prototypes + rates[:, None] * np.nan_to_num(row - prototypes)


def blobs(seed, n_rows=600):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(seed).normal(size=(n_rows, 3)) + 10 * y[:, None], y
