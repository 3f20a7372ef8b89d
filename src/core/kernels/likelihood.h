/* TwoStep's log-likelihood distance: how much the cost of two clusters grows when they are joined.
 *
 * A cluster's cost is a weighted sum over columns of N times the entropy of its levels, or of
 * N/2 ln(1 + precision * variance), where N is the weight of the column's observed cells. The
 * items of a set, and flags, are columns of two levels. */
#pragma once

#include "kernels/probes.h"

typedef struct {
    const catclust_layout *layout;
    /* Per number: 1 / its variance in the whole table, or 0 to drop it. Then one for each block,
     * which its sparse numbers share. */
    const double *precisions;
    double row_weight; /* what a row weighs when it is measured against a panel */
} cc_likelihood;

/* Two sets of the mean size with no item in common are as far apart as two levels. */
static inline double cc_item_weight(const cc_block_column *block) {
    return block->weight * (block->role == CC_SET ? 0.5 / block->mean_size : 1);
}

/* A cluster feature: a summary, with a bit for its weight and for each count after it. A clear bit
 * promises a 0, so a column with many levels costs only as much as the levels that are held. */
typedef struct {
    double *summary;
    uint64_t *held;
} cc_feature;

static inline int64_t cc_held_words(const catclust_layout *layout) {
    return layout->n_slots / 64 + 1;
}

/* The bits of word w that are among first .. end, which must reach into it. */
static inline uint64_t cc_bits_within(int64_t w, int64_t first, int64_t end) {
    return UINT64_MAX << cc_max(0, first - 64 * w) & UINT64_MAX >> cc_max(0, 64 * (w + 1) - end);
}

/* A panel is up to CC_BATCH summaries, side by side, prepared for measuring rows against:
 *   [slot][CC_BATCH]           the distance that a cell of that code adds
 *   [number][term][CC_BATCH]   a cell x adds offset + height * ln(1 + scale * (x - mean)^2)
 *   [CC_BATCH]                 0, or infinity where there is no summary
 * A wide column has the distance of a mismatch in its slot for a missing cell, and in each slot how
 * much less a cell of that code adds, which is 0 for all the levels that no summary holds. A set
 * is alike, for each item that a row has, and its unseen slot has the distance of a row with none.
 * Sparse numbers have their means, and in the slots of their squares what divides their scale. The
 * missing slot has the height, the unseen one the scale, and the last row the distance of zeros. */
enum { CC_MEAN, CC_SCALE, CC_HEIGHT, CC_OFFSET, CC_NUMBER_TERMS };

static inline int64_t cc_panel_size(const catclust_layout *layout) {
    return (layout->n_slots + CC_NUMBER_TERMS * layout->n_numbers + 1) * CC_BATCH;
}

/* Rough times: to prepare a panel or to measure a summary against a batch, and to measure a tile.
 */
static inline double cc_batch_ns(const catclust_layout *layout) {
    double ns = 40 * (double)layout->n_numbers;
    for (int64_t j = 0; j < layout->n_categories; j++)
        ns += (layout->categories[j].wide ? 1 : 10) * (layout->categories[j].n_levels + 2.0);
    for (int64_t b = 0; b < layout->n_blocks; b++) ns += 10.0 * layout->blocks[b].width;
    return ns;
}

static inline double cc_panel_tile_ns(const catclust_layout *layout) {
    return CC_TILE *
           (double)(4 + layout->n_categories + 10 * (layout->n_numbers + layout->n_blocks));
}
