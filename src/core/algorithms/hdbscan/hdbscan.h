/* HDBSCAN from a source to its labels. */
#pragma once

#include "catclust/density.h"

/* As catclust_hdbscan, but it trusts a matrix and the weights, and null weights are all 1.
 * `is_distinct` is null, or flags each row that is no copy of an earlier one. */
catclust_status cc_hdbscan(const catclust_source *source, const double *weights,
                           const catclust_hdbscan_spec *spec, int32_t *labels, double *strengths,
                           catclust_condensed_tree **tree, bool *is_distinct,
                           const catclust_options *options);
