/* What every route to the silhouettes finds: two mean distances for each row. */
#pragma once

#include "distance/metric.h"
#include "runtime/run.h"

typedef struct {
    const int32_t *labels;
    const double *weights;
    int64_t n_rows;
    int32_t n_clusters;
    double *sizes;         /* per cluster: its weight */
    double *own, *nearest; /* per row; the mean to its own cluster still counts the row itself */
} cc_means;

static inline double cc_member_weight(const cc_means *means, int64_t row) {
    return means->weights ? means->weights[row] : 1;
}

/* Finds the means of the share of mismatches, for nominal columns with gaps. Returns false, with
 * `out` as it was, if the table does not suit, or would lose digits or outlast `budget_ns`. */
bool cc_means_with_gaps(cc_run *run, const catclust_table *table, double budget_ns,
                        const cc_means *out);
