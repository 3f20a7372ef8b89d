/* Clustering by the graph that joins rows within a radius. Sources have no separate queries. */
#pragma once

#include "index/neighbours.h"

/* As catclust_dbscan, but it trusts a matrix and the weights, null weights are all 1, and
 * `is_core` is required. */
catclust_status cc_dbscan(const catclust_source *source, const double *weights, double radius,
                          double min_samples, cc_route route, int32_t *labels, bool *is_core,
                          const catclust_options *options);

/* Numbers the connected components of the graph in the order of their first rows. The graph is
 * never stored. */
catclust_status cc_find_components(const catclust_source *source, double radius, cc_route route,
                                   int32_t *labels, const catclust_options *options);
