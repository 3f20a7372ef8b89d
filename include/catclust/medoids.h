/* k-medoids: the k rows that leave all rows the least total distance to their nearest. */
#ifndef CATCLUST_MEDOIDS_H
#define CATCLUST_MEDOIDS_H

#include "catclust/distance.h"

typedef enum {
    CATCLUST_MEDOIDS_BUILD,     /* each in turn the row that lowers the cost most */
    CATCLUST_MEDOIDS_PLUS_PLUS, /* rows drawn in proportion to their cost */
    CATCLUST_MEDOIDS_RANDOM,    /* rows drawn in proportion to their weight */
} catclust_medoid_start;

typedef struct {
    int32_t n_medoids;    /* at most the number of rows */
    const int64_t *given; /* null, or distinct rows that begin every run; its start adds the rest */
    int32_t n_given;
    catclust_medoid_start first_start, later_start;
    int32_t n_runs;         /* at least 1; the cheapest is kept */
    bool eager;             /* swap during a pass (FasterPAM), not just once after it (PAM) */
    int32_t max_iterations; /* passes over the rows, per run; with 0, the start is the result */
    uint64_t seed;
    double spare_bytes; /* what the distances may take, if keeping them pays; changes no result */
} catclust_medoid_spec;

typedef struct {
    int32_t n_medoids; /* fewer than asked for if they leave no cost */
    int32_t n_iterations;
    double cost; /* the weighted sum of the rows' distances to their medoids */
} catclust_medoid_result;

/* Writes the medoids' rows in rising order, and each row's nearest medoid, the lowest on a tie. A
 * medoid is in its own cluster. To label new rows, use catclust_table_take and catclust_nearest.
 *
 * The source has no queries, or is a symmetric matrix with zeros on its diagonal. `weights` is one
 * positive number per row, or null for the table's own. */
CATCLUST_API catclust_status catclust_kmedoids(const catclust_source *source, const double *weights,
                                               const catclust_medoid_spec *spec, int64_t *medoids,
                                               int32_t *labels, catclust_medoid_result *result,
                                               const catclust_options *options);

#endif
