"""The kinds of column that store only what a row has: sets, and whole sparse matrices."""

import math
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, ClassVar, NamedTuple, NoReturn, Protocol, Self

import numpy as np

from catclust._native import scan
from catclust._native.cells import split
from catclust._table.cells import Cells, Coded, as_coded, weigh_values
from catclust._table.column import MISSING, Column, Observed, Reading, Scale
from catclust._table.errors import CellError
from catclust._table.sparse_rows import SparseRows, scipy_sparse
from catclust._table.text import counted
from catclust._table.values import normalise
from catclust._typing import Array, Floats, Mask

NO_BLOCKS: frozenset[str] = frozenset()
ALL_BLOCKS = frozenset({"set", "flags", "sparse"})
MOST_EXPANDED = 256  # a sparse matrix of so few columns is read column by column

_LARGEST = 1e140


class Entries(NamedTuple):
    """Compressed sparse rows, as the core takes them. Codes count from 1, as those of levels do."""

    starts: Array
    codes: Array
    values: Floats | None


@dataclass(frozen=True, eq=False)
class Block(Column):
    """Items or numbers of which most are absent. `counts` has the weighted sum of each."""

    is_block: ClassVar[bool] = True

    observed: float = 0.0  # the weight of the rows that are not missing

    @abstractmethod
    def entries(self, cells: Cells) -> Entries:
        """Give what each row stores."""

    @property
    def width(self) -> int:
        """The number of items, or of a matrix's columns."""
        return len(self.counts)

    @property
    def is_empty(self) -> bool:
        """Whether the fit saw only gaps."""
        return self.observed == 0

    @property
    def means(self) -> Floats:
        """The share of each item, or the mean of each column."""
        return self.counts / (self.observed or 1)

    @property
    def is_universal(self) -> Mask:
        """Flag the items that every row has, however their weights were rounded in a sum."""
        return self.counts >= self.observed * (1 - 1e-12)

    @property
    def variances(self) -> Floats:
        """The variance of each item or column."""
        return self.means * (1 - self.means) * ~self.is_universal

    @property
    def mean_size(self) -> float:
        """The number of items that count as one level, which only a set has."""
        return 1.0

    def extend(self, cells: Cells, weights: Floats | None) -> Self:
        batch = self.learn(Observed(cells, weights, None, None))
        return self if batch.is_empty else batch if self.is_empty else self.merge(batch)

    def number_rule(self, scale: Scale) -> None:
        return None

    def pack(self, cells: Cells, scale: Scale) -> NoReturn:
        raise TypeError(f"Column {self.name!r} is packed by its entries, not as a vector.")


@dataclass(frozen=True, eq=False)
class Set(Block):
    """Sets of items, which are its levels. Its cells are tuples, frozen sets or joined text."""

    kind = "set"

    separator: str | None = None

    def items_of(self, value: Any) -> Collection[Any]:
        """Give the items of a cell, as they are spelt. A lone value is a set of one."""
        if isinstance(value, tuple | frozenset):
            return value
        if self.separator and isinstance(value, str):
            return split(value, self.separator)
        return () if value is None else (value,)

    def _flatten(self, coded: Coded) -> tuple[Array, Array, list[Any]]:
        """List every item of every distinct cell: the cell, and an index into the items."""
        sets = list(map(self.items_of, coded.values))
        sizes = np.fromiter(map(len, sets), np.intp, len(sets))
        flat = np.fromiter(chain.from_iterable(sets), object, sizes.sum())
        indices, items, _ = scan.factorize_objects(flat)
        return np.repeat(np.arange(len(sets)), sizes), indices, normalise(items)

    def _incidence(self, coded: Coded, cells: Array, indices: Array, items: list[Any]) -> Any:
        """Give distinct cells x codes, where each unseen item has a code of its own."""
        codes = np.array(self.codes(items), np.intp)
        codes += np.where(codes == self.unseen, np.arange(len(codes)), 0)
        kept = codes[indices] != MISSING  # a gap among a cell's items is no item
        gaps = np.flatnonzero([value is None for value in coded.values])
        where = np.r_[cells[kept], gaps], np.r_[codes[indices][kept], np.full(len(gaps), MISSING)]
        shape = len(coded.values), self.unseen + len(items) + 1
        incidence = scipy_sparse().csr_array((np.ones(len(where[0]), bool), where), shape)
        incidence.sum_duplicates()
        return incidence

    def learn(self, observed: Observed) -> Self:
        coded = as_coded(observed.cells)
        cells, indices, items = self._flatten(coded)
        # Sorted, as the order within a set differs from one process to the next.
        column = replace(self, levels=tuple(sorted(set(items) - {None}, key=_item_order)))
        weights = weigh_values(coded, observed.weights)
        totals = column._incidence(coded, cells, indices, items).T @ weights
        seen = float(weights[[value is not None for value in coded.values]].sum())
        return replace(column, counts=totals[1 : column.unseen], observed=seen)

    def merge(self, other: Column) -> Self:
        assert isinstance(other, Set)
        codes = np.array(self.codes(other.levels), np.intp)
        new = np.flatnonzero(codes == self.unseen)
        codes[new] = self.unseen + np.arange(len(new))
        levels = self.levels + tuple(other.levels[i] for i in new)
        counts = np.pad(self.counts, (0, len(new)))
        np.add.at(counts, codes - 1, other.counts)
        return replace(self, levels=levels, counts=counts, observed=self.observed + other.observed)

    def entries(self, cells: Cells) -> Entries:
        coded = as_coded(cells)
        rows = self._incidence(coded, *self._flatten(coded))[coded.codes.astype(np.intp)]
        codes = np.minimum(rows.indices, self.unseen).astype(np.int32)
        return Entries(rows.indptr.astype(np.int64), codes, None)

    @property
    def mean_size(self) -> float:
        """The mean number of items in a set, but at least 1."""
        return max(1.0, float(self.means.sum()))

    def modes(self, shares: Floats) -> Mask:
        """Flag the items that have over half of the top share, unless most sets are empty."""
        top = shares.max(axis=-1, keepdims=True, initial=0)
        chosen: Mask = (shares > top / 2) & (shares.sum(axis=-1, keepdims=True) >= 0.5)
        return chosen

    def describe(self) -> str:
        return "no values" if self.is_empty else counted(self.width, "item")

    def _why_inferred(self) -> str:
        return "lists"


def _item_order(item: Any) -> tuple[bool, float, str]:
    is_number = isinstance(item, int | float)
    return not is_number, item if is_number else 0, str(item)


class Matrix(Block):
    """All the columns of a sparse matrix. It is the only column of its schema."""

    def _stored(self, cells: Cells) -> SparseRows:
        assert isinstance(cells, SparseRows)
        if not (fine := self.holds(cells.values)).all():
            entry = int(fine.argmin())
            raise CellError(
                cells.row_of(entry),
                f"Row {{row}} of column {cells.indices[entry]} holds {cells.values[entry]}, but "
                f"the fit was on a sparse matrix, which takes only {self._takes}.",
            )
        return cells

    _takes: ClassVar[str]

    @staticmethod
    @abstractmethod
    def holds(values: Array) -> Mask:
        """Flag the stored values that this kind can hold."""

    def entries(self, cells: Cells) -> Entries:
        rows = self._stored(cells)
        codes = np.add(rows.indices, 1, dtype=np.int32)
        return Entries(rows.starts.astype(np.int64), codes, None)

    def describe(self) -> str:
        return counted(self.width, "column")

    def _why_inferred(self) -> str:
        return "a sparse matrix"


class Flags(Matrix):
    """Yes/no columns."""

    kind = "flags"
    _takes = "0 and 1"

    @staticmethod
    def holds(values: Array) -> Mask:
        is_one: Mask = values == 1
        return is_one

    def learn(self, observed: Observed) -> Self:
        rows, weights = self._stored(observed.cells), observed.weights
        levels = self.levels or tuple(np.array([0, 1], rows.values.dtype).tolist())
        total = len(rows) if weights is None else weights.sum()
        counts = rows.column_sums(None, weights)
        return replace(self, levels=levels, counts=counts, observed=float(total))

    def merge(self, other: Column) -> Self:
        assert isinstance(other, Flags)
        return replace(
            self, counts=self.counts + other.counts, observed=self.observed + other.observed
        )

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        return reading != "mixed" or self.inferred_from == "boolean"

    def modes(self, shares: Floats) -> Mask:
        """Flag the columns that most rows have."""
        return shares > 0.5


@dataclass(frozen=True, eq=False)
class Sparse(Matrix):
    """Numeric columns. Their ranges and spreads count the zeros."""

    kind = "sparse"
    _takes = "finite numbers up to 1e140, and no gaps"

    lows: Floats = field(default_factory=lambda: np.zeros(0))
    highs: Floats = field(default_factory=lambda: np.zeros(0))
    stds: Floats = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def holds(values: Array) -> Mask:
        is_finite: Mask = np.abs(values) <= np.float64(_LARGEST)
        return is_finite

    def learn(self, observed: Observed) -> Self:
        rows, weights = self._stored(observed.cells), observed.weights
        values, columns = rows.values.astype(np.float64, copy=False), rows.indices
        total = float(len(rows) if weights is None else weights.sum())
        sums, n_stored = rows.column_sums(values, weights), rows.column_sums(None, None)
        is_full, means = n_stored == len(rows), sums / total
        lows, highs = np.where(is_full, math.inf, 0), np.where(is_full, -math.inf, 0)
        np.minimum.at(lows, columns, values)
        np.maximum.at(highs, columns, values)
        stored = n_stored if weights is None else rows.column_sums(None, weights)
        squares = rows.column_sums((values - means[columns]) ** 2, weights)
        squares += np.where(is_full, 0, np.maximum(total - stored, 0)) * means**2
        stds = np.sqrt(squares / total) * (lows < highs)
        return replace(self, counts=sums, observed=total, lows=lows, highs=highs, stds=stds)

    def merge(self, other: Column) -> Self:
        assert isinstance(other, Sparse)
        total, counts = self.observed + other.observed, self.counts + other.counts
        share, shifts = other.observed / total, other.means - self.means
        within = (1 - share) * self.variances + share * other.variances
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        stds = np.sqrt(within + share * (1 - share) * shifts**2) * (lows < highs)
        return replace(self, counts=counts, observed=total, lows=lows, highs=highs, stds=stds)

    @property
    def variances(self) -> Floats:
        """The variance of each column."""
        return self.stds**2

    def suits(self, reading: Reading, missing_is_level: bool) -> bool:
        return reading == "mixed"

    def entries(self, cells: Cells) -> Entries:
        assert isinstance(cells, SparseRows)
        return super().entries(cells)._replace(values=cells.values.astype(np.float64, copy=False))


def kind_of_matrix(rows: SparseRows, reading: Reading) -> type[Matrix] | None:
    """Give the kind that treats a matrix as its dense copy is treated, if it is to stay sparse."""
    if rows.width <= MOST_EXPANDED or rows.values.dtype.kind not in "biuf":
        return None
    kind = Sparse if reading == "mixed" and rows.values.dtype != bool else Flags
    return kind if kind.holds(rows.values).all() else None


def holds_sets(coded: Coded) -> bool:
    """Tell a column in which some cells are lists, tuples or sets."""
    types = set(map(type, coded.values)) if coded.origin == "text" else ()
    return any(issubclass(kind, tuple | frozenset) for kind in types)


class _HasColumns(Protocol):
    @property
    def columns(self) -> tuple[Column, ...]: ...


def require_support(schema: _HasColumns, owner: str, kinds: Collection[str]) -> None:
    """Refuse the sets and sparse rows that a method or a metric has no definition for."""
    for column in schema.columns:
        if column.is_block and column.kind not in kinds:
            raise ValueError(
                f"{owner} cannot use column {column.name!r}, which holds sets. Leave it out with "
                f"Schema(ignore=[{column.name!r}]), or declare it nominal to compare whole cells."
                if isinstance(column, Set)
                else f"{owner} cannot use a schema that was fitted on sparse rows. Pass the matrix "
                "without that schema."
            )
