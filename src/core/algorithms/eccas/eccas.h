/* ECCAS, supervised clustering (Li and Ye, 2006): clusters that each hold rows of one class. */
#pragma once

#include "model/centres.h"

/* There may be no centres before the first scan. */
typedef struct {
    catclust_centres centres; /* histograms for the paper's method A, means for its method B */
    const double *relevance;  /* as cc_assigner_weigh takes it */
    const double *summaries;
    const int32_t *classes;
    int32_t n_classes;
} cc_eccas_clusters;

bool cc_eccas_is_valid(const cc_eccas_clusters *clusters);

/* An assigner with the clusters' cost and no centre set, or null. */
catclust_assigner *cc_eccas_assigner(cc_run *run, const catclust_layout *layout,
                                     const cc_eccas_clusters *clusters, int32_t capacity);

/* Writes the least of n <= CC_BATCH costs for each row of a tile. */
void cc_eccas_least(const cc_kernels *kernels, double costs[][CC_TILE], int n, double *least);

/* Equal intervals of each number's range. A value beyond it is in the interval at that end. */
typedef struct {
    int32_t n_intervals;
    const double *lows, *spans; /* a number with no positive span is not cut */
    const double *fills;        /* what stands for a missing value */
} cc_grid;

/* Both write a 64-bit hash of each cell. */
catclust_status cc_grid_rows(const cc_grid *grid, const catclust_table *table, uint64_t *cells,
                             const catclust_options *options);
void cc_grid_centres(const cc_grid *grid, const catclust_layout *layout,
                     const catclust_centres *centres, uint64_t *cells);

/* Cell i has the rows from row_starts[i], and the clusters listed from member_starts[i]. */
typedef struct {
    int64_t n_cells;
    const int64_t *row_starts, *member_starts; /* n_cells + 1 of each */
    const int64_t *members;
} cc_cells;

/* Takes the rows in order. Each joins the nearest cluster in its cell if that has its class, as
 * one of the nearest does on a tie, and otherwise starts a cluster. A cluster with an empty summary
 * is a seed: its first row replaces it. New clusters are numbered after the given ones.
 *
 * A cell may start an equal share of the `spare` clusters that earlier cells left. After that its
 * rows join the nearest cluster of their class, and start one only if the cell has none. */
catclust_status cc_eccas_scan(const cc_eccas_clusters *clusters, const catclust_table *table,
                              const int32_t *row_classes, const cc_cells *cells, int64_t spare,
                              int32_t *labels, const catclust_options *options);

/* Merges groups of clusters that are nearest to each other, by single linkage, and share a class,
 * until there are none. Writes the lowest cluster of each cluster's group. */
catclust_status cc_eccas_group(const cc_eccas_clusters *clusters, const catclust_layout *layout,
                               int32_t *groups, const catclust_options *options);

/* Ascending counts. */
typedef struct {
    const int32_t *values;
    int32_t length;
} cc_counts;

/* Lets the nearest clusters vote by 1 / cost. If some cost 0, those vote alone, by weight. One pass
 * holds a vote for every number of leading clusters in `sizes`, and every number of `voters` among
 * them. `shares` is [size][voters][row][class]. */
catclust_status cc_eccas_vote(const cc_eccas_clusters *clusters, const catclust_table *table,
                              cc_counts sizes, cc_counts voters, double *shares,
                              const catclust_options *options);
