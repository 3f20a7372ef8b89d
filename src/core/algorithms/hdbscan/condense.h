/* HDBSCAN's condensed tree, and the clusters that are selected from it. */
#pragma once

#include "catclust/density.h"

/* A minimum spanning tree under mutual reachability. */
typedef struct {
    int64_t n_rows;
    const int64_t *ends;   /* [n_rows - 1][2] */
    const double *lengths; /* rising */
    const double *cores;   /* per row: its core distance */
    const double *weights; /* per row, or null */
} cc_reachability_tree;

typedef struct {
    catclust_condensed_cluster *clusters;
    int64_t capacity;      /* twice the clusters of the least size that the rows could make */
    int32_t *row_clusters; /* per row: the last cluster that holds it */
    double *row_lambdas;   /* per row: when it falls out of that */
    int64_t n_clusters;
} cc_condensed_tree;

/* Fills the arrays of `tree` but for the labels, and sets n_clusters. There is always a root. */
catclust_status cc_condense(const cc_reachability_tree *spanning, double min_cluster_size,
                            cc_condensed_tree *tree, const catclust_options *options);

typedef struct {
    bool leaves;     /* select these, and not the clusters of most excess of mass */
    bool allow_root; /* which then has only the rows that last as long as it does */
} cc_cluster_selection;

/* Labels the clusters of a tree that cc_condense has filled, and its rows, in the order of their
 * first rows. Writes how strongly each row belongs to its cluster, from 0 for noise to 1. */
catclust_status cc_select_clusters(cc_condensed_tree *tree, int64_t n_rows,
                                   cc_cluster_selection selection, int32_t *labels,
                                   double *strengths, const catclust_options *options);
