"""Factor analysis of mixed data (Escofier, 1979; Pagès, 2004)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from catclust._checks import check_count
from catclust._fit.base import Estimator
from catclust._fit.lanczos import leading_eigenpairs
from catclust._machine import require_memory
from catclust._model.projection import Projection
from catclust._model.summaries import Summaries
from catclust._native.projection import score_sums
from catclust._report import progress
from catclust._table.blocks import ALL_BLOCKS, Set
from catclust._table.schema import Schema
from catclust._table.space import Space
from catclust._table.table import Table, gather
from catclust._typing import Floats, TableLike

_TIE = 1e-6  # entries that differ by less than this share are equally large


class FAMD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Principal components of a mixed table: MCA on its categories and PCA on its numbers.

    Numbers and ordinals are standardised, and each level is centred and divided by the root of
    its share. A gap or an unseen level counts as the column's mean. No one-hot copy is made.

    Parameters
    ----------
    n_components : int
        Any beyond the rank of the table are 0 in every row.
    verbose : bool
        Whether to show a progress bar.
    schema : Schema, optional
        Overrides the kinds that the dtypes imply, and weights the columns.

    Attributes
    ----------
    explained_variance_ : ndarray of shape (n_components,)
        The weighted variance of each coordinate: the eigenvalues, largest first.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The same as shares of the table's total.
    contributions_ : ndarray of shape (n_components, n_columns)
        Each column's share of each component's variance.
    schema_ : Schema

    Examples
    --------
    >>> import catclust as cc
    >>> X, _ = cc.datasets.load_heart()
    >>> famd = cc.FAMD(2).fit(X)
    >>> famd.transform(X).shape
    (303, 2)
    """

    _blocks = ALL_BLOCKS
    _model_: Projection  # type: ignore[assignment]  # the one model that labels no rows

    def __init__(
        self, n_components: int = 2, *, verbose: int = 0, schema: Schema | None = None
    ) -> None:
        self.n_components = n_components
        self.verbose = verbose
        self.schema = schema

    def fit(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the components. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : data frame, 2-D array, sparse matrix, list of rows or Table
            A row with no observed cell is left out.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight w counts as w copies of it.
        """
        n_components = check_count("n_components", self.n_components)
        with self._transaction() as draft, progress(self.verbose, type(self).__name__):
            table = draft._encode(gather(X, self.schema), sample_weight).table
            draft._model_ = principal_axes(table, n_components)
        return self

    def fit_transform(
        self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit, and `transform` the same rows. The arguments are those of `fit`."""
        X = gather(X, self.schema)
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def transform(self, X: TableLike) -> Floats:
        """Give each row's coordinates, which are 0 if it has no observed cell.

        Parameters
        ----------
        X : data frame, 2-D array, sparse matrix, list of rows or Table
            Columns are matched by name in any order.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        return self._score_rows(self._model_.transform, X, self._n_features_out)

    @property
    def explained_variance_(self) -> Floats:
        """The variance of each coordinate."""
        return self._model_.variances

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each component's share of the total variance."""
        return self._model_.shares

    @property
    def contributions_(self) -> Floats:
        """Each column's share of each component's variance."""
        return self._model_.contributions

    @property
    def _n_features_out(self) -> int:
        return len(self._model_.axes)


class _Standardised:
    """The centred and scaled indicator matrix, which is never formed.

    It has a column, (x - mean) * scale, for each of the `used` entries of a centre. Numbers are
    centred when they are packed.
    """

    def __init__(self, table: Table) -> None:
        self.space = space = Space(table.schema, "standard")
        self.tiles, slots = space.pack(table), space.slots
        whole = Summaries.of(space, self.tiles, np.zeros(len(table), np.int32), 1)
        self.weight = float(whole.weights[0])
        self.means, spreads, squares = np.zeros((3, slots.centre_width))
        weights = np.zeros(slots.centre_width)
        for column, part in zip(space.columns, slots.by_column(weights), strict=True):
            part[...] = column.weight

        entries = np.arange(slots.centre_width)
        self.items = slots.blocks(entries)
        for levels, (counts,) in zip(slots.levels(entries), whole.level_counts, strict=True):
            self.means[levels] = spreads[levels] = shares = counts / (counts.sum() or 1)
            squares[levels] = counts * (1 - shares)
        for items, block in zip(self.items, space.blocks, strict=True):
            units = space.units(block)
            self.means[items], variances = block.means / units, block.variances / units**2
            # Sets of one item each are then a nominal column.
            spreads[items] = block.means * block.mean_size if isinstance(block, Set) else variances
            squares[items] = variances * block.observed
        slots.numbers(spreads)[:], slots.numbers(squares)[:] = 1, whole.squares[0]

        self.used = np.flatnonzero((squares > 0) & (spreads > 0) & (weights > 0))
        self.scales = np.sqrt(weights[self.used] / spreads[self.used])
        self.total_variance = float(np.sum(squares[self.used] * self.scales**2) / self.weight)

    def axes(self, vectors: Floats) -> Floats:
        """Fold the scales and the means into vectors, so that the core can apply them to cells."""
        slots = self.space.slots
        axes = np.zeros((len(vectors), slots.centre_width))
        axes[:, self.used] = vectors * self.scales
        if slots.spans:
            coded = slice(slots.n_category_slots)
            at_means = np.add.reduceat(axes[:, coded] * self.means[coded], slots.missing, axis=1)
            axes[:, coded] -= at_means[:, slots.columns]
            axes[:, slots.missing] = axes[:, slots.unseen] = 0
        for own, means in zip(slots.by_block(axes), slots.by_block(self.means), strict=True):
            own[:, 0] = -(own * means).sum(axis=1)
        return axes

    def covariance_times(self, vectors: Floats) -> Floats:
        """Multiply rows by the covariance matrix, in one scan for each eight."""
        slots, sums = self.space.slots, score_sums(self.tiles, self.axes(vectors))
        # Scores total 0, so those of a column's observed rows total minus those of its gaps.
        coded = slice(slots.n_category_slots)
        sums[:, coded] += sums[:, slots.missing[slots.columns]] * self.means[coded]
        for own, means in zip(slots.by_block(sums), slots.by_block(self.means), strict=True):
            own[:, 1:] += own[:, :1] * means[1:]
        products: Floats = sums[:, self.used] * (self.scales / self.weight)
        return products

    def by_feature(self, values: Floats) -> Floats:
        """Total the entries of each of the caller's columns."""
        space = self.space
        owners = np.zeros(space.slots.centre_width, np.intp)
        for position, part in zip(space.positions, space.slots.by_column(owners), strict=True):
            part[...] = position
        if matrix := space.schema._matrix:
            owners[self.items[0]] = np.arange(matrix.width)
        totals = np.zeros((len(values), space.schema._n_features))
        np.add.at(totals.T, owners[self.used], values.T)
        return totals


def principal_axes(table: Table, n_components: int) -> Projection:
    """Fit a table whose schema was learnt from its own rows and weights."""
    matrix = _Standardised(table)
    size = len(matrix.used)
    require_memory(
        24 * n_components * matrix.space.slots.centre_width,
        f"The axes of {n_components:,} components",
        "Ask for fewer.",
    )
    variances, vectors = np.zeros(n_components), np.zeros((n_components, size))
    if size:
        values, found = leading_eigenpairs(matrix.covariance_times, size, n_components)
        variances[: len(values)], vectors[: len(values)] = values, _with_fixed_signs(found)
    axes, contributions = matrix.axes(vectors), matrix.by_feature(vectors**2)
    return Projection(matrix.space, axes, variances, matrix.total_variance, contributions)


def _with_fixed_signs(vectors: Floats) -> Floats:
    """Make each row's largest entry positive; the first, among those that tie."""
    sizes = np.abs(vectors)
    first = (sizes >= (1 - _TIE) * sizes.max(axis=1, keepdims=True)).argmax(axis=1, keepdims=True)
    signed: Floats = vectors * np.sign(np.take_along_axis(vectors, first, axis=1))
    return signed
