"""Where each column is within the core's flat rows. No other Python file knows this layout.

A category has one slot for a missing cell, one for each level, and one for an unseen level.
A block has the same, with items or columns for levels, and may have their squares after them.
A centre (``catclust/centres.h``) is the slots of categories and of blocks, then the numbers.
A summary (``catclust/summary.h``) is a weight, the slots, then the numbers' three moments in turn.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from catclust._state import cached_property
from catclust._typing import Array

_ZERO = np.zeros(1)


class Slots:
    """Gives views along the last axis of an array of centres or summaries, by column."""

    def __init__(
        self, n_levels: Sequence[int], n_numbers: int, blocks: Sequence[tuple[int, bool]] = ()
    ) -> None:
        starts = [0, *accumulate(n + 2 for n in n_levels)]
        self.spans = [slice(*ends) for ends in pairwise(starts)]
        self.n_category_slots, self.block_widths = starts[-1], [width for width, _ in blocks]
        sizes = ((1 + has_squares) * width + 2 for width, has_squares in blocks)
        starts = list(accumulate(sizes, initial=starts[-1]))
        self.block_spans = [slice(*ends) for ends in pairwise(starts)]
        self.count, self.n_numbers = starts[-1], n_numbers
        self.centre_width = self.count + n_numbers
        self.summary_width = 1 + self.count + 3 * n_numbers

    @cached_property
    def missing(self) -> Array:
        """Each category's slot for a missing cell, which is its first."""
        return np.array([span.start for span in self.spans], np.intp)

    @cached_property
    def unseen(self) -> Array:
        """Each category's slot for an unseen level."""
        return np.array([span.stop - 1 for span in self.spans], np.intp)

    @cached_property
    def columns(self) -> Array:
        """The category that each slot belongs to."""
        return np.repeat(np.arange(len(self.spans)), self.unseen + 1 - self.missing)

    def by_code(self, values: Array) -> list[Array]:
        """Give each category's slots, indexed by its codes."""
        return [values[..., span] for span in self.spans]

    def levels(self, values: Array, *, with_unseen: bool = False) -> list[Array]:
        """Give each category's levels, and after them the unseen one if asked."""
        return [values[..., s.start + 1 : s.stop - (not with_unseen)] for s in self.spans]

    def shares(self, counts: Sequence[Array]) -> Array:
        """Fill the categories' slots with each level's count over the total of its column."""
        slots = np.concatenate([part for levels in counts for part in (_ZERO, levels, _ZERO)])
        ends = [end for span in self.spans for end in (span.start, span.stop - 1)]
        totals = [total or 1.0 for total in np.add.reduceat(slots, ends).tolist()[::2]]
        slots /= np.array(totals).repeat([span.stop - span.start for span in self.spans])
        return slots

    def by_block(self, values: Array) -> list[Array]:
        """Give each block's slots, indexed by its codes."""
        return [values[..., span] for span in self.block_spans]

    def blocks(self, values: Array) -> list[Array]:
        """Give each block's items or columns."""
        pairs = zip(self.by_block(values), self.block_widths, strict=True)
        return [slots[..., 1 : 1 + width] for slots, width in pairs]

    def block_squares(self, values: Array) -> list[Array]:
        """Give each block's squares, which are none unless it has them."""
        pairs = zip(self.by_block(values), self.block_widths, strict=True)
        return [slots[..., 2 + width :] for slots, width in pairs]

    def categories(self, centres: Array) -> Array:
        """Give all the slots."""
        return centres[..., : self.count]

    def numbers(self, centres: Array) -> Array:
        """Give all the numbers."""
        return centres[..., self.count :]

    def by_column(self, centres: Array) -> list[Array]:
        """Give each category's and block's slots, then each number."""
        return (
            self.by_code(centres)
            + self.by_block(centres)
            + [centres[..., self.count + j] for j in range(self.n_numbers)]
        )

    def counts(self, summaries: Array) -> Array:
        """Give the weight in each slot."""
        return summaries[..., 1 : 1 + self.count]

    def moments(self, summaries: Array) -> Array:
        """Give ... x 3 x numbers: the observed weights, the means and the squared deviations."""
        return summaries[..., 1 + self.count :].reshape(*summaries.shape[:-1], 3, self.n_numbers)
