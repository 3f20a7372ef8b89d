/* The routes to a tree. catclust_linkage chooses among the spanning tree and the two stores. */
#pragma once

#include "algorithms/hierarchical/active_set.h"
#include "algorithms/hierarchical/agglomerate.h"
#include "catclust/linkage.h"
#include "distance/dedup.h"

/* Row weights that a route may change. */
typedef struct {
    double *of;  /* per row, and 1 in the padding of the last tile */
    double copy; /* the weight of one copy of a row: 1, or the least weight if that is less */
    bool are_ones;
} cc_weights;

/* A route writes the merges of a source's leaves, in order and at their final heights. */
typedef void (*cc_merger)(cc_run *run, const catclust_source *source, cc_weights weights,
                          catclust_linkage_spec spec, cc_merge *merges);

/* Joins equal rows at height 0, and takes the route from there. The rest is as catclust_linkage. */
catclust_status cc_grow_tree(cc_merger route, const catclust_source *source,
                             const catclust_linkage_spec *spec, double *tree,
                             const catclust_options *options);

static inline bool cc_squares_distances(catclust_linkage_method method) {
    return method >= CATCLUST_WARD;
}

/* A store for any method but single linkage, and any source. It keeps a distance row per merged
 * cluster. */
cc_store cc_lance_williams_store(cc_run *run, cc_active_set *active, catclust_linkage_spec spec,
                                 cc_weights weights);
double cc_lance_williams_bytes(int64_t n_rows, bool narrow);

/* A store that keeps only each cluster's level shares and means, where those fix its distances. */
bool cc_centres_suffice(const catclust_source *source, catclust_linkage_method method);
cc_store cc_centre_store(cc_run *run, const catclust_source *source, catclust_linkage_method method,
                         cc_weights weights);
double cc_centre_store_bytes(const catclust_table *table);

/* Divisive analysis. The arguments and the tree are as in catclust_linkage. */
catclust_status cc_diana(const catclust_source *source, const double *weights, double *tree,
                         const catclust_options *options);
