/* What a block costs against a centre.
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
