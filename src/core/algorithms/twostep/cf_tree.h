/* BIRCH's cluster feature tree (Zhang, Ramakrishnan and Livny, 1996): a bounded set of leaf
 * summaries, under sums that lead to the nearest.
 */
#pragma once

#include "algorithms/twostep/features.h"
#include "kernels/kernels.h"

/* An entry is a leaf in a node of the lowest level, and a node in any other. A node holds up to
 * CC_BATCH of them, and one more until it is split. All but the root hold at least two, so there
 * are no more nodes than leaves. */
typedef struct {
    int32_t entries[CC_BATCH + 1];
    int n_entries;
    int level; /* 0 is the lowest */
} cc_cf_node;

typedef struct {
    cc_run *run;
    const cc_likelihood *model;
    double threshold; /* a leaf absorbs what is no further from it than this */
    int32_t max_leaves, n_leaves, n_nodes, root;
    cc_features leaves; /* max_leaves + 1 */
    cc_cf_node *nodes;
    cc_features sums;    /* per node: all that is below it; not kept for the root */
    double *separations; /* scratch, one per leaf */
} cc_cf_tree;

/* The tree keeps its leaves in the caller's memory. Check the run before using it. */
cc_cf_tree cc_cf_tree_new(cc_run *run, const cc_likelihood *model, int32_t max_leaves,
                          double *leaves);

/* Adds a feature to its nearest leaf, or as a new one. A tree that then has too many leaves raises
 * its threshold and is rebuilt, with at least half of them. */
void cc_cf_tree_insert(cc_cf_tree *tree, cc_feature feature);

/* Brings the sums up to date after the caller has added to the leaves. */
void cc_cf_tree_resum(cc_cf_tree *tree);

void cc_cf_tree_entries(const cc_cf_tree *tree, const cc_cf_node *node, cc_feature features[]);
