/* Agglomeration: drivers choose the merges, and a store knows the distances between clusters.
 *
 * Clusters have the ids 0 .. n - 1. A union takes the lower of its two ids. */
#pragma once

#include "kernels/kernels.h"
#include "runtime/run.h"

typedef struct {
    int64_t a, b; /* ids, a < b; or any leaf of each of the two clusters */
    double height;
} cc_merge;

/* The order of edges: by length, and then by rank. */
static inline bool cc_comes_before(double length, int64_t rank, double other, int64_t other_rank) {
    return length < other || (length == other && rank < other_rank);
}

typedef struct {
    int64_t n_clusters;
    void *context;
    /* The nearest other cluster, the lowest on a tie, if it is strictly nearer than `limit`. The
     * store may pass over the ids below `first`. */
    cc_least (*nearest)(void *context, int64_t id, int64_t first, double limit);
    void (*merge)(void *context, cc_merge merge);
} cc_store;

/* The drivers write n_clusters - 1 merges. A distance that is not finite fails the run with
 * CATCLUST_BAD_CELL. */

/* The generic algorithm merges the closest pair at each step, so it suits any criterion, inversions
 * and all. */
void cc_generic_linkage(cc_run *run, cc_store store, cc_merge *merges);

/* The NN-chain follows nearest neighbours until two are each other's. It takes at most 3 n
 * searches, but needs a criterion under which a union is never nearer than both parts. The merges
 * are not sorted. */
void cc_nn_chain(cc_run *run, cc_store store, cc_merge *merges);

/* Sorts by height, and ties by `a` and then `b`, or else as they come. */
void cc_sort_merges(cc_run *run, cc_merge *merges, int64_t n_merges, bool ties_by_rows);

/* Writes SciPy's linkage matrix: n_leaves - 1 rows of two nodes, a height and a count of leaves. */
void cc_write_tree(cc_run *run, const cc_merge *merges, int64_t n_leaves, double *tree);

/* Flags for a distance row of n ids, in which only the padding is gone. Null if the arena fails. */
uint8_t *cc_gone_new(cc_run *run, int64_t n);

/* Calls scan(context, first, end) on blocks of the tiles, in parallel if that pays, and gives the
 * least result; the earliest block wins a tie. */
cc_least cc_sweep(cc_run *run, int64_t first_tile, int64_t end_tile, double tile_ns,
                  cc_least (*scan)(void *, int64_t, int64_t), void *context);

/* Each step takes time in proportion to the clusters that are left. */
static inline double cc_merge_progress(int64_t n_merged, int64_t n_clusters) {
    double left = 1 - (double)n_merged / (double)n_clusters;
    return 1 - left * left;
}
