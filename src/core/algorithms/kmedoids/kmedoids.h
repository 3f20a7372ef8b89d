/* The search for the k rows that leave all rows the least total distance to their nearest. */
#pragma once

#include "catclust/distance.h"

typedef enum {
    CC_MEDOIDS_BUILD,     /* each in turn the row that lowers the cost most */
    CC_MEDOIDS_PLUS_PLUS, /* rows drawn in proportion to their cost */
    CC_MEDOIDS_RANDOM,    /* rows drawn in proportion to their weight */
} cc_medoid_start;

typedef struct {
    int32_t n_medoids;
    const int64_t *given; /* every run begins with these rows, and its start adds the rest */
    int32_t n_given;
    cc_medoid_start first_start, later_start;
    int32_t n_runs;
    bool eager;             /* swap during a pass (FasterPAM), not just once after it (PAM) */
    int32_t max_iterations; /* passes over the candidates, per run */
    uint64_t seed;
    double
        spare_bytes; /* what the distances may take, if keeping them pays; it changes no result */
} cc_medoid_plan;

typedef struct {
    int32_t n_medoids; /* fewer than planned if they leave no cost */
    int32_t n_iterations;
} cc_medoid_result;

/* Writes the medoids of the cheapest run. The source is square; `weights` is null or positive. */
catclust_status cc_find_medoids(const catclust_source *source, const double *weights,
                                const cc_medoid_plan *plan, int64_t *medoids,
                                cc_medoid_result *result, const catclust_options *options);
