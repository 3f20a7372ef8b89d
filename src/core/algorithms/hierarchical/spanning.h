/* The minimum spanning tree of a source's rows, which single linkage and HDBSCAN rest on.
 *
 * Edges are ordered by length, then by their lower row, then by their higher one. No two tie, so
 * there is one tree, whatever route finds it. */
#pragma once

#include "algorithms/hierarchical/active_set.h"
#include "algorithms/hierarchical/agglomerate.h"
#include "index/neighbours.h"

typedef struct {
    /* Null, or per row: its core distance. An edge is no shorter than that of either end, which
     * makes it the mutual reachability (Campello, Moulavi and Sander, 2013). */
    const double *cores;
    /* If at hand, each row's nearest rows as cc_find_nearest gives them, with or without itself.
     * They spare searches, and do not change the tree. */
    int64_t n_neighbours;
    const int64_t *neighbours;
    const double *distances;
    cc_route route;
    const struct cc_tree *tree; /* null, or one of the source's rows, to save building it */
} cc_spanning_spec;

/* Writes the n - 1 edges in order, with a < b. Equal rows are quicker if deduplicated first. */
catclust_status cc_spanning_tree(const catclust_source *source, cc_spanning_spec spec,
                                 cc_merge *edges, const catclust_options *options);

/* The same, within a run. */
void cc_span(cc_run *run, const catclust_source *source, cc_spanning_spec spec, cc_merge *edges);

static inline double cc_greater(double a, double b) { return a > b ? a : b; }

static inline double cc_reachability(const double *cores, int64_t a, int64_t b, double distance) {
    return cores ? cc_greater(distance, cc_greater(cores[a], cores[b])) : distance;
}

/* An edge's two rows as one number, which orders edges of one length. */
static inline int64_t cc_edge_rank(int64_t a, int64_t b) {
    return cc_min(a, b) << 32 | cc_max(a, b);
}

static inline cc_merge cc_ranked_edge(int64_t rank, double length) {
    return (cc_merge){rank >> 32, rank & UINT32_MAX, length};
}

/* The two routes, whose edges are in no order. The scan measures every pair. */
void cc_span_by_scan(cc_run *run, const catclust_source *source, const double *cores,
                     cc_merge *edges);

/* Returns false if the source suits no index, or once it proves to take over `budget_ns`. */
bool cc_span_by_index(cc_run *run, const catclust_source *source, cc_spanning_spec spec,
                      double budget_ns, cc_merge *edges);
