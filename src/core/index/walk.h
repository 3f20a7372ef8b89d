/* One query's way through a tree. */
#pragma once

#include "index/tree.h"

typedef struct {
    double floor;
    int64_t node;
} cc_branch;

typedef struct {
    _Alignas(64) double windows[2 * CC_LEAF];
    const double *distances; /* to the rows of the last leaf measured, from its first on */
    const cc_tree *tree;
    cc_reader *reader; /* of the source as it was given */
    cc_box_query box_query;
    int64_t query;
    int64_t position;           /* of the query if it is one of the rows, or else -1 */
    int64_t n_floors, n_leaves; /* the work so far */
    double query_ns;            /* in the first walk: a rough time per query, if some were tried */

    /* For cc_walk_next. The caller may lower these: a row is wanted if it is nearer than `limit`,
     * or is at it and is not above `last_row`. */
    double limit;
    int64_t last_row;
    const int32_t *rows; /* those of the last leaf */
    cc_branch pending[CC_TREE_DEPTH];
    int n_pending;

    /* Where the rows of one leaf all start: the nodes beside its path from the root, with their
     * floors to the whole leaf, and last the leaf itself. */
    cc_branch path[CC_TREE_DEPTH];
    int path_length;
} cc_walk;

/* One per thread, or null if the run fails. The tree must be of the source's metric and rows. */
cc_walk *cc_walks_new(cc_run *run, const catclust_source *source, const cc_tree *tree);

/* Loads one of the source's queries. One of the rows starts at its own leaf, and others at the
 * root. */
void cc_walk_begin(cc_walk *walk, int64_t query, double limit);

/* The query's floors to both children of a node. */
static inline void cc_child_floors(cc_walk *walk, const cc_node *node, double floors[2]) {
    walk->n_floors++;
    walk->reader->kernels->floors(&walk->tree->boxes, &walk->box_query, node->child, floors);
}

/* Sets bit r of the result if position leaf->begin + r is within `limit` of the query, inclusive.
 * Only then is distances[r] defined. A row is at 0 from itself. */
uint64_t cc_measure_leaf(cc_walk *walk, const cc_node *leaf, double limit);

/* Goes on, nearer child first, to the next leaf that has rows within the limit, and gives them as
 * cc_measure_leaf does. Returns 0 at the end. */
uint64_t cc_walk_next(cc_walk *walk);

/* A rough time for the work so far. */
double cc_walk_ns(const cc_walk *walk);
