/* Silhouettes, in memory linear in the rows. */
#ifndef CATCLUST_SILHOUETTE_H
#define CATCLUST_SILHOUETTE_H

#include "catclust/distance.h"

/* Writes each row's silhouette, from -1 to 1, and their weighted mean; either may be null. A row
 * that is alone gets 0, and one labelled -1 joins no cluster and gets NaN. There are at least two
 * clusters, and each has a row.
 *
 * The source has no queries, or is a symmetric matrix with zeros on its diagonal. A table has its
 * own weights, so `weights` is null, or for a matrix may be one positive number per row. */
CATCLUST_API catclust_status catclust_silhouette(const catclust_source *source,
                                                 const double *weights, const int32_t *labels,
                                                 int32_t n_clusters, double *silhouettes,
                                                 double *mean, const catclust_options *options);

#endif
