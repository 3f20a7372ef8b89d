/* The search for the k rows that leave all rows the least total distance to their nearest. */
#pragma once

#include "catclust/medoids.h"

/* Writes the medoids of the cheapest run in any order, and the result but for its cost. The source
 * is square; `weights` is null or positive. */
catclust_status cc_find_medoids(const catclust_source *source, const double *weights,
                                const catclust_medoid_spec *plan, int64_t *medoids,
                                catclust_medoid_result *result, const catclust_options *options);
