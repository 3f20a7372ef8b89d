"""A latent class model."""

from dataclasses import dataclass, replace

import numpy as np

from catclust._model.block_classes import bernoulli_costs, gaussian_costs
from catclust._model.centres import CentreModel, Centres
from catclust._model.covariances import Covariances
from catclust._model.prior import Prior
from catclust._native.mixture import EStep
from catclust._state import cached_property
from catclust._table.blocks import Sparse
from catclust._table.kinds import measurements
from catclust._table.space import Space
from catclust._table.table import Table, match_table
from catclust._table.transfer import Transfer
from catclust._typing import Array, Floats, Labels, TableLike

LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True, eq=False)
class Mixture(CentreModel):
    """Each class's share, its centre (level probabilities and means) and its variances."""

    prior: Prior
    weights: Floats
    values: Floats
    variances: Floats
    covariances: Covariances | None = None
    unselected: tuple[int, ...] = ()  # the schema's columns that are alike in every class
    moments: Floats | None = None  # classes x transforms x 2: raw standardised means and variances

    @cached_property
    def e_step(self) -> EStep:
        """The classes, ready for the core."""
        step = EStep.of_classes(self.prior.space.layout, self.class_costs)
        if self.covariances is not None:
            step.correlate(*self.gaussians)
        return step

    @property
    def gaussians(self) -> tuple[Array, ...]:
        """The correlated numbers, with each class's means and precisions; or nothing."""
        if (joint := self.covariances) is None:
            return ()
        means = self.prior.space.slots.numbers(self.values).take(joint.numbers, 1)
        return joint.numbers, means, np.linalg.inv(joint.matrices).astype(np.float64, copy=False)

    @property
    def class_costs(self) -> Floats:
        """The classes as costs, in the order that the E step takes them."""
        space = self.prior.space
        (factors, constants), (halves, log_units) = self.prior.slot_terms, self.prior.number_terms
        levels, variances = slice(space.slots.n_category_slots), self.variances[:, : len(halves)]
        blocks = [
            gaussian_costs(block, means, self.variances)
            if isinstance(block, Sparse)
            else bernoulli_costs(block, means, self.prior.unseen_probability)
            for block, means in zip(space.blocks, space.slots.blocks(self.values), strict=True)
        ]
        own, means = -safe_log(self.weights), space.slots.numbers(self.values)
        offsets, scales = halves * (log_units + np.log(variances)), halves / variances
        if (joint := self.covariances) is not None:
            own += np.linalg.slogdet(joint.matrices)[1] / 2
            offsets[:, joint.numbers], scales[:, joint.numbers] = log_units[joint.numbers] / 2, 0
        by_level = constants[levels] - factors[levels] * safe_log(self.values[:, levels])
        return np.concatenate([own[:, None], by_level, *blocks, offsets, means, scales], axis=1)

    @cached_property
    def centres(self) -> Centres:
        """The level probabilities and means, as they are packed."""
        return Centres(self.prior.space, "means", self.values)

    @cached_property
    def untransformed(self) -> tuple[Centres, Floats]:
        """The centres and the variances in a space with no transforms."""
        space = self.prior.space
        if self.moments is None:
            return self.centres, self.variances
        plain = Space(space.schema, "standard")
        centres = Centres(plain, "means", np.tile(plain.centroid, (self.n_clusters, 1)))
        variances = self._carry(centres)
        numbers = [plain.number_positions.index(t.position) for t in space.transforms]
        centres.means[:, numbers], variances[:, numbers] = self.moments.transpose(2, 0, 1)
        return centres, variances

    def _carry(self, centres: Centres) -> Floats:
        """Overwrite what another space packs as this one does, and give the variances there."""
        transfer = Transfer.between(self.prior.space, centres.space)
        variances = np.ones_like(centres.means)
        transfer.carry_levels(self.values, centres.values)
        transfer.carry_numbers(self.centres.means, centres.means)
        transfer.carry_numbers(self.variances, variances, power=2)
        return variances

    @property
    def n_clusters(self) -> int:
        """The number of classes."""
        return len(self.weights)

    def predict(self, X: TableLike, owner: str) -> Labels:
        """Give each row's likeliest class."""
        return self.e_step.assign(self.prior.space.pack(X, owner))[0]

    def row_costs(self, X: TableLike, owner: str) -> Floats:
        """Give minus each row's log-likelihood, in the columns' own units."""
        if not self.prior.space.transforms:
            return super().row_costs(X, owner)
        table = match_table(X, self.prior.space.schema, owner)
        return super().row_costs(table, owner) + log_stretches(table, self.prior.space)

    @property
    def n_parameters(self) -> int:
        """Count the free parameters."""
        k, counts = self.n_clusters, self.prior.n_free
        shared = int(counts[list(self.unselected)].sum())
        numbers = self.prior.owners[1]
        is_tied = self.prior.is_rating[: len(numbers)].copy()
        if self.covariances and self.covariances.structure == "tied":
            is_tied[self.covariances.numbers] = True
        shared += int(np.sum(is_tied & (counts[numbers] > 0) & ~np.isin(numbers, self.unselected)))
        joint = self.covariances.n_parameters if self.covariances else 0
        return k - 1 + k * int(counts.sum()) - (k - 1) * shared + joint

    def take(self, classes: Array) -> "Mixture":
        """Select classes, or put them in another order."""
        joint, weights = self.covariances, self.weights[classes]
        return replace(
            self,
            weights=weights / weights.sum(),
            values=self.values[classes],
            variances=self.variances[classes],
            covariances=joint and replace(joint, matrices=joint.matrices[classes]),
            moments=None if self.moments is None else self.moments[classes],
        )

    def moved_to(self, prior: Prior) -> "Mixture":
        """Restate the classes for another table, to go on from where they are."""
        old, new = self.prior.space, prior.space
        centres = self.untransformed[0].moved_to(new, "means")
        variances = self._carry(centres)
        before, after = old.schema._matrix, new.schema._matrix
        if isinstance(before, Sparse) and isinstance(after, Sparse):
            variances = self.variances * (old.units(before) / new.units(after)) ** 2
        moved = Mixture(prior, self.weights, centres.values, np.maximum(variances, prior.floors))
        joint = self.covariances
        if joint is None or [c.key for c in old.numeric] != [c.key for c in new.numeric]:
            return moved
        ratios = np.sqrt(moved.variances / self.variances)[:, joint.numbers]
        matrices = joint.matrices * ratios[:, :, None] * ratios[:, None]
        return replace(moved, covariances=replace(joint, space=new, matrices=matrices))


def safe_log(probabilities: Floats) -> Floats:
    """Take logarithms, with a finite one for 0."""
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))


def transformed_numbers(table: Table, space: Space) -> list[Array]:
    """Give the raw cells of each column that has a transform."""
    cells = ((t.position, table.cells[t.position]) for t in space.transforms)
    return [measurements(space.schema.columns[j], found) for j, found in cells if found is not None]


def log_stretches(table: Table, space: Space) -> Floats:
    """Give what the transforms take from each row's log-likelihood."""
    total = np.zeros(len(table))
    for transform, numbers in zip(space.transforms, transformed_numbers(table, space), strict=True):
        column = space.schema.columns[transform.position]
        total += column.weight * transform.log_stretch(column, numbers)
    return total
