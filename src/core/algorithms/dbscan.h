/* Clustering by the graph that joins rows within a radius. Sources have no separate queries. */
#pragma once

#include "index/neighbours.h"

/* Flags each row whose neighbours, itself among them, weigh at least `least`. `weights` is null if
 * all are 1. */
catclust_status cc_find_cores(const catclust_source *source, double radius, cc_route route,
                              const double *weights, double least, bool *is_core,
                              const catclust_options *options);

/* Numbers the connected components of the graph on the flagged rows, or on all if `is_member` is
 * null, in the order of their first rows. Other rows get -1. Equal rows must be flagged alike.
 * The graph is never stored. */
catclust_status cc_find_components(const catclust_source *source, double radius, cc_route route,
                                   const bool *is_member, int32_t *labels,
                                   const catclust_options *options);
