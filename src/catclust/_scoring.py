"""A saved model that is opened only to score, without scikit-learn, SciPy or pandas."""

import io
import os
from collections.abc import Hashable, Iterator, Mapping
from itertools import compress
from pathlib import Path
from typing import IO, Any

import numpy as np

from catclust._native import scorer as native
from catclust._table.read.records import as_record, fields_of, picker, warn_of_misspelt_keys
from catclust._typing import Labels, TableLike

_BATCH_ROWS = 65_536  # of a frame, that become Python objects at one time


class Scorer:
    """The result of `load_scorer`. Any number of threads may share one.

    Attributes
    ----------
    columns : tuple
        The fitted table's columns, in the order of a row that has no names.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KModes(2, init="cao").fit({"pet": ["cat", "dog"]}), "model.catclust")
    >>> cc.load_scorer("model.catclust").columns
    ('pet',)
    """

    def __init__(self, content: bytes) -> None:
        self._content, self._native = content, native.Scorer(content)
        self.columns: tuple[Hashable, ...] = tuple(self._native.names)
        self._named, self._keys = self._native.named, frozenset(self.columns)
        self._needed = frozenset(compress(self.columns, self._native.used))
        self._by_name = picker(self.columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self._content,)

    def predict_one(self, record: Any) -> int:
        """Give one record's cluster, as `Clusterer.predict_one` does."""
        if type(record) is not dict:
            record = as_record(record, named=self._named)
            if self._named and (fields := fields_of(type(record))):
                self._require(fields)
                record = dict(zip(fields, record, strict=True))
            elif not isinstance(record, dict):
                return self._label_row(record)
        if not self._named:
            return self._label_row(list(record.values()))
        try:
            cells = self._by_name(record)
        except KeyError:
            self._check_keys(record)
            cells = list(map(record.get, self.columns))
        return self._native.score(cells)[0]

    def _label_row(self, cells: Any) -> int:
        if self._native.positions and len(cells) == self._native.width:  # a typing tool's table
            cells = [cells[j] for j in self._native.positions]
        return self._native.score(cells)[0]

    def _require(self, names: Any) -> None:
        if absent := self._needed.difference(names):
            raise ValueError(f"X lacks columns that the model needs: {sorted(absent, key=str)}.")

    def _check_keys(self, record: dict[Any, Any]) -> None:
        absent, unknown = self._needed - record.keys(), record.keys() - self._keys
        if unknown and absent == self._needed:
            self._require(record)
        if unknown and absent:
            warn_of_misspelt_keys(absent, unknown)

    def predict(self, X: TableLike) -> Labels:
        """Give the cluster of each row.

        Parameters
        ----------
        X : list of records, dict of columns, 2-D array, data frame or Arrow stream

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if hasattr(type(X), "__arrow_c_stream__") and not hasattr(type(X), "iloc"):
            return self._native.predict_arrow(X)
        labels: list[int] = []
        for record in self._records(X):
            try:
                labels.append(self.predict_one(record))
            except ValueError as error:
                raise ValueError(f"Row {len(labels)}: {error}") from None
        return np.array(labels, np.int32)

    def _records(self, X: TableLike) -> Iterator[Any]:
        if hasattr(type(X), "iloc") and X.ndim == 2:
            if not X.columns.is_unique:
                raise ValueError("X has duplicate column names.")
            for start in range(0, len(X), _BATCH_ROWS):
                part = X.iloc[start : start + _BATCH_ROWS]
                yield from self._records({name: cells.tolist() for name, cells in part.items()})
        elif isinstance(X, Mapping):
            if self._named:
                self._require(X)
            if any(isinstance(c, str) or not hasattr(c, "__len__") for c in X.values()):
                raise ValueError("X must hold a column under each key. For one, use predict_one.")
            for row in zip(*X.values(), strict=True):
                yield dict(zip(X, row, strict=True))
        elif isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 2):
            yield from X
        else:
            raise TypeError(f"X must be a table or a list of records, not {type(X).__name__}.")


def load_scorer(path: str | os.PathLike[str] | IO[bytes]) -> Scorer:
    """Open a saved model only to label rows. It imports neither scikit-learn, SciPy nor pandas.

    The labels are those of `load`. It refuses the same cells, but does not warn of new levels or
    late dates, and takes no ``reference_date``.

    Parameters
    ----------
    path : str, path or binary file object
        Of centres, medoids, latent classes, TwoStep, a map, a segmentation or a typing tool.

    Returns
    -------
    Scorer

    Raises
    ------
    ValueError
        If the file is damaged, is of format 1, or holds another model, which the message names.

    Examples
    --------
    >>> import catclust as cc
    >>> cc.save(cc.KModes(2, init="cao").fit({"pet": ["cat", "dog"]}), "model.catclust")
    >>> cc.load_scorer("model.catclust").predict_one({"pet": "dog"})
    1
    """
    if isinstance(path, str | os.PathLike):
        return Scorer(Path(path).read_bytes())
    if isinstance(path, io.TextIOBase) or not hasattr(path, "read"):
        raise TypeError(f"path must be a path or a binary file object, not {type(path).__name__}.")
    return Scorer(path.read())
