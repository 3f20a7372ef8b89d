/* Each source in this folder is compiled once per target. A kernel's name gets the
 * target as a suffix, and registry.c gathers them. */
#pragma once

#include "kernels/kernels.h"

#define CC_JOIN(name, target) cc_##name##_##target
#define CC_EXPAND(name, target) CC_JOIN(name, target)
#define KERNEL(name) CC_EXPAND(name, CC_TARGET)

/* clang-format off */
#define CC_EACH_KERNEL(X) \
    X(measure) X(measure_row) X(measure_window) X(floors) X(insert_nearest) \
    X(count) X(seek) X(below) \
    X(count_shared) X(nearest) X(nearest_rounded) X(keep_least) X(swap_costs) \
    X(swap_counts) X(lower) X(neg_log_likelihood) X(normalise) X(accumulate) \
    X(mahalanobis) X(scatter) \
    X(least) X(update) X(prune) X(gains) X(prepare_panel) \
    X(likeliest) X(search) X(pull) \
    X(mix_tables) X(add_terms) X(compare_places)
/* clang-format on */

#define CC_DECLARE_KERNEL(name) extern __typeof__(*((cc_kernels *)0)->name) KERNEL(name);
CC_EACH_KERNEL(CC_DECLARE_KERNEL)

/* The part of `nearest` for probes that have floats in use, and a table with no gaps. Returns
 * false, with nothing settled, if floats leave too many rows in doubt. */
bool KERNEL(nearest_floats)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                            int32_t labels[CC_TILE], double *costs, double *margins);
