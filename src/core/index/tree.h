/* The exact index for mixed rows: a k-d tree (Bentley, 1975; Friedman, Bentley and Finkel, 1977)
 * that also splits categories into sets of levels.
 *
 * It holds a copy of the table in which each node's rows are adjacent. A `position` is a row of
 * that copy, and a `row` is one of the source. Floors allow for rounding, and distances have the
 * same bits as a reader's, so a search gives exactly what a scan does. */
#pragma once

#include "distance/reader.h"

enum { CC_TREE_DEPTH = 128 }; /* no path has more nodes */

typedef struct {
    int32_t begin, end; /* positions; a leaf has at most CC_LEAF, in the order of their rows */
    int32_t child;      /* 0 in a leaf; otherwise the first of two adjacent, later nodes */
    int32_t lowest;     /* of its rows */
} cc_node;

static inline bool cc_holds(const cc_node *node, int64_t position) {
    return node->begin <= position && position < node->end;
}

/* Where a category's bits are in a box. */
typedef struct {
    int32_t word, shift, n_bins;
} cc_bit_field;

typedef struct cc_tree {
    const catclust_metric *metric;
    const catclust_table *given;
    catclust_table *table;     /* in tree order, without weights */
    int32_t *rows, *positions; /* each gives the other's */
    cc_node *nodes;            /* the root first, and then level by level */
    int64_t n_nodes;
    cc_boxes boxes;       /* one per node */
    cc_bit_field *fields; /* per category */
    cc_arena arena;       /* empty if it lives in a run's */
} cc_tree;

/* Whether the source is a table whose metric has floors. */
bool cc_tree_suits(const catclust_source *source);

/* A rough time to build it. */
double cc_tree_ns(const catclust_source *source);

/* Indexes a suitable source's rows, in the run's arena. Null if the run fails. */
cc_tree *cc_tree_new(cc_run *run, const catclust_source *source);

/* The same, to be kept between calls. The metric and the table must outlive it. */
catclust_status cc_tree_create(const catclust_source *source, cc_tree **tree,
                               const catclust_options *options);
void cc_tree_free(cc_tree *tree);

/* Fills in the boxes and the lowest rows of a tree that has all else. */
void cc_tree_enclose(cc_run *run, cc_tree *tree);

/* Sets a query from a row of any table of the tree's layout. It leaves `distance_of` alone. */
void cc_box_query_set(cc_box_query *query, const cc_tree *tree, const catclust_table *table,
                      int64_t row);

/* The same for all the rows of a node at once. */
void cc_box_query_cover(cc_box_query *query, const cc_tree *tree, int64_t node);

static inline int cc_box_bin(cc_bit_field field, int32_t code) {
    return (code - 1) & (CC_BOX_BINS - 1) & -(code <= field.n_bins || field.n_bins == CC_BOX_BINS);
}
