/* The products of a table with a few vectors, as if each level were a column of 0 and 1. */
#pragma once

#include "catclust/options.h"
#include "catclust/table.h"

/* `axes` and `sums` have n_axes rows in the layout of a centre: the slots, then the numbers. A
 * row's score on an axis adds the entry of each of its codes, and each of its numbers times that
 * number's entry. A missing number adds nothing. A block that is not missing adds the entry of its
 * missing slot, as a constant.
 *
 * Either result may be null. `scores` is rows x axes. `sums` is the transposed product: what a
 * summary would total in each slot and number, were each row's weight multiplied by its score. */
catclust_status cc_project(const catclust_table *table, const double *axes, int32_t n_axes,
                           double *scores, double *sums, const catclust_options *options);
