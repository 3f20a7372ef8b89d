/* The part of a centre that lies in a block: the share of each item, or the mean of each number. */
#pragma once

#include "kernels/block_costs.h"

/* Writes one lane of the terms that kernels/blocks.h reads, given its entry for slot 0.
 * `weights` is per slot, or null. */
void cc_set_block_terms(const cc_block_column *block, catclust_centre_kind kind,
                        const double *centre, const double *weights, double *terms);

/* The block's part of the squared distance between two centres. Not for histograms. */
double cc_block_distance(const cc_block_column *block, catclust_centre_kind kind, const double *a,
                         const double *b);

/* Both return false, and write nothing, if there is no observed cell. */
bool cc_block_from_sums(const cc_block_column *block, const double *slots, double weight,
                        double *centre);
bool cc_block_from_entries(const cc_block_column *block, const cc_entries *entries, double *centre);
