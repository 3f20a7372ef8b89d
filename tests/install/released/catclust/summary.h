/* Cluster summaries: what is known of a set of rows once the rows are gone. */
#ifndef CATCLUST_SUMMARY_H
#define CATCLUST_SUMMARY_H

#include "catclust/table.h"

/* A summary is a row of doubles, and all zeros is the empty one:
 *   total weight | weight per slot | then per number: observed weight | mean | squared deviations
 * The last three are blocks of one value per number. */
CATCLUST_API int64_t catclust_summary_width(const catclust_layout *layout);

/* Writes one summary per cluster. Rows labelled -1 join none. */
CATCLUST_API catclust_status catclust_summarise(const catclust_table *table, const int32_t *labels,
                                                int32_t n_clusters, double *summaries,
                                                const catclust_options *options);

/* Adds `times` copies of `other` to `summary`; -1 takes a part back out. */
CATCLUST_API catclust_status catclust_summary_add(const catclust_layout *layout, double *summary,
                                                  const double *other, double times);

#endif
