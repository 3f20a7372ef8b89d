/* The phases of CACTUS (Ganti, Gehrke and Ramakrishnan, 1999). A region is one flag per slot: the
 * levels that it takes in each of its columns. Every column must be categorical, with at most
 * CC_NARROW_LEVELS levels. */
#pragma once

#include "catclust/table.h"

/* Adds each row's weight to counts[a][b] for its slots a < b. */
catclust_status cc_count_pairs(const catclust_table *table, double *counts,
                               const catclust_options *options);

typedef struct {
    const float *strengths; /* slots x slots, symmetric, and 0 unless strongly connected */
    const int64_t *seeds;   /* strong pairs, as indices into that */
    int64_t n_seeds;
    double bar; /* a level joins a region only if its strengths with it add up to more */
} cc_connections;

/* Grows each seed that no earlier region holds into a region whose levels are strongly connected
 * across columns, and to which none can be added. `regions` starts zeroed. If more than `capacity`
 * are needed, *n_regions is capacity + 1. */
catclust_status cc_grow_regions(const catclust_layout *layout, cc_connections connections,
                                int64_t capacity, uint8_t *regions, int64_t *n_regions,
                                const catclust_options *options);

/* A row is inside a region if most of the region's columns are observed in it, and at most
 * `allowed` of those hold another level. */
typedef struct {
    int32_t count;
    const uint8_t *levels; /* [region][slot] */
    const int64_t *allowed;
    const double *needed;
} cc_claims;

/* Each region in turn weighs the unlabelled rows inside it, and labels them if they weigh more
 * than it needs. Other rows get -1. */
catclust_status cc_claim_rows(const catclust_table *table, cc_claims claims, double *weights,
                              int32_t *labels, const catclust_options *options);
