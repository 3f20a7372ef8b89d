/* The k-distance, from a row to its k-th neighbour: default radii, and HDBSCAN's core distances.
 *
 * A row is its own first neighbour. With weights, it is the distance to the neighbour that brings
 * their weight up to a total, or to the furthest row if all of them weigh less. */
#pragma once

#include "index/tree.h"

typedef struct {
    const double *weights; /* per row, or null */
    double total;
    const int64_t *queries; /* null for all the rows */
    int64_t n_queries;
    int64_t most_entries; /* neighbours held at a time; 0 for the default */
    const cc_tree *tree;  /* null, or one of the source's rows */
} cc_k_distance_spec;

/* Each row's nearest rows as cc_find_nearest gives them. They go one past the k-th, which tells a
 * spanning tree how far off all the other rows are. */
typedef struct {
    int64_t width; /* 0 if they were too many to keep */
    int64_t *rows;
    double *distances;
    cc_arena arena; /* the caller frees it, whatever the status */
} cc_neighbour_lists;

/* Sets found[row] for each row that is a query. `lists` is null, or is zeroed and all rows are. */
catclust_status cc_k_distances(const catclust_source *source, cc_k_distance_spec spec,
                               double *found, cc_neighbour_lists *lists,
                               const catclust_options *options);
