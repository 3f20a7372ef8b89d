/* The part of a centre that lies in a block: the share of each item, or the mean of each number.
 *
 * Flags and numbers cost what the same columns cost in tiles. A set counts as one column: under
 * modes it costs its Jaccard distance, and otherwise `mean_size` items count as one level. */
#pragma once

#include "kernels/probes.h"

static inline bool cc_is_jaccard(const cc_block_column *block, catclust_centre_kind kind) {
    return block->role == CC_SET && kind == CATCLUST_MODES;
}

/* What multiplies the summed differences, or Jaccard's distance. */
static inline double cc_block_scale(const cc_block_column *block, catclust_centre_kind kind) {
    if (block->role == CC_SPARSE || kind == CATCLUST_MODES) return block->weight;
    double per_item = block->role == CC_SET ? 0.5 / block->mean_size : 1;
    return block->weight * per_item * (kind == CATCLUST_MEANS ? 2 : 1);
}

/* Writes one lane of the terms that kernels/blocks.h reads, given its entry for slot 0. */
void cc_set_block_terms(const cc_block_column *block, catclust_centre_kind kind,
                        const double *centre, double *terms);

/* The block's part of the squared distance between two centres. Not for histograms. */
double cc_block_distance(const cc_block_column *block, catclust_centre_kind kind, const double *a,
                         const double *b);

/* Both return false, and write nothing, if there is no observed cell. */
bool cc_block_from_sums(const cc_block_column *block, const double *slots, double weight,
                        double *centre);
bool cc_block_from_entries(const cc_block_column *block, const cc_entries *entries, double *centre);
