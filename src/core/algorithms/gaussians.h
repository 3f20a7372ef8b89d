/* The part of an E-step for numbers that are correlated within a class. */
#pragma once

#include "table/table.h"

/* `count` of a table's numbers. Each class has a mean, and an inverse covariance that is symmetric
 * and positive definite. */
typedef struct {
    int32_t count;
    const int32_t *numbers;
    const double *means;      /* [class][count] */
    const double *precisions; /* [class][count][count] */
} cc_gaussians;

/* One thread's memory, which carries a tile from its costs to its scatters. */
typedef struct {
    const cc_gaussians *model;
    const struct cc_kernels *kernels;
    int64_t k;
    double (*deviations)[CC_TILE]; /* [class][1 + count]: ones, then cells less means */
    int32_t *missing;              /* [row][count]: the numbers that a row lacks */
    int32_t n_missing[CC_TILE];
    double *factor, *solution;
} cc_gaussian_tile;

/* One for each thread of the run, or null. */
cc_gaussian_tile *cc_gaussian_tiles_new(cc_run *run, const cc_gaussians *model, int64_t k);

/* Adds half of each row's squared Mahalanobis distance, over the numbers that it has. With gaps it
 * also adds half the log determinant of the observed covariance less that of the whole. */
void cc_add_gaussian_costs(cc_gaussian_tile *self, const catclust_table *table, int64_t tile,
                           double costs[][CC_TILE]);

/* Adds to the lower triangles of `scatters`, [class][1 + count][1 + count], the expected products
 * of that tile's deviations. */
void cc_add_scatters(cc_gaussian_tile *self, double responsibilities[][CC_TILE],
                     const double weights[CC_TILE], double *scatters);
