/* Silhouettes, in memory linear in the rows. */
#pragma once

#include "distance/reader.h"

/* Writes the silhouette of each row of a source with no separate queries. Rows labelled -1 join no
 * cluster and get NaN. Every label below n_clusters must occur. `weights` is null, or is one number
 * per row, positive where there is a label; if the source is a table they must be its own. */
catclust_status cc_silhouettes(const catclust_source *source, const int32_t *labels,
                               int32_t n_clusters, const double *weights, double *silhouettes,
                               const catclust_options *options);

/* Whether the columns are nominal and every row has over half of those that carry weight. Then any
 * two rows have a column in common. */
bool cc_gaps_are_few(const catclust_table *table);

/* What every route to the silhouettes finds: two mean distances for each row. */
typedef struct {
    const int32_t *labels;
    const double *weights;
    int64_t n_rows;
    int32_t n_clusters;
    double *sizes;         /* per cluster: its weight */
    double *own, *nearest; /* per row; the mean to its own cluster still counts the row itself */
} cc_means;

/* Finds the means of the share of mismatches, for nominal columns with gaps. Returns false, with
 * `out` as it was, if the table does not suit, or would lose digits or outlast `budget_ns`. */
bool cc_means_with_gaps(cc_run *run, const catclust_table *table, double budget_ns,
                        const cc_means *out);

/* Finds the means of Gower and Manhattan distances, for any columns but blocks. Returns false, with
 * `out` as it was, if the source does not suit or would outlast `budget_ns`. */
bool cc_means_by_columns(cc_run *run, cc_reader *readers, double budget_ns, const cc_means *out);
