/* DBSCAN and HDBSCAN, in memory linear in the rows. Noise is labelled -1.
 *
 * The source has no queries, or is a symmetric matrix with zeros on its diagonal. `weights` is one
 * positive number per row, or null for the table's own. A row counts as that many copies. */
#ifndef CATCLUST_DENSITY_H
#define CATCLUST_DENSITY_H

#include "catclust/distance.h"

/* A row is core if the rows within `radius`, itself among them, weigh at least `min_samples`. Core
 * rows within the radius of each other share a cluster, and any other row joins the nearest one in
 * reach. Clusters are numbered in the order of their first core rows. `is_core` may be null. */
CATCLUST_API catclust_status catclust_dbscan(const catclust_source *source, const double *weights,
                                             double radius, double min_samples, int32_t *labels,
                                             bool *is_core, const catclust_options *options);

typedef struct {
    double min_cluster_size; /* the least weight of a cluster */
    double min_samples;      /* the weight that a row's core distance reaches, its own included */
    bool leaves;             /* select these, and not the clusters of most excess of mass */
    bool allow_root;         /* which then has only the rows that last as long as it does */
} catclust_hdbscan_spec;

/* Lambda is 1 / distance. A distance of 0 counts as the least positive one in the spanning tree. */
typedef struct {
    double birth, death; /* the lambdas at which it leaves its parent, and splits or dissolves */
    double size;         /* its weight at birth */
    double stability;    /* the integral of its weight over lambda */
    int32_t parent;      /* a later cluster, or -1 for the root, which is the last */
    int32_t label;       /* of the selected cluster that it is or is part of, or -1 */
} catclust_condensed_cluster;

typedef struct {
    int64_t n_clusters;
    catclust_condensed_cluster *clusters;
    int32_t *row_clusters; /* per row: the last cluster that holds it */
    double *row_lambdas;   /* per row: when it falls out of that */
} catclust_condensed_tree;

/* Numbers the clusters in the order of their first rows. `strengths` tells how firmly each row
 * belongs to its cluster, from 0 for noise to 1. It and `tree` may be null. */
CATCLUST_API catclust_status catclust_hdbscan(const catclust_source *source, const double *weights,
                                              const catclust_hdbscan_spec *spec, int32_t *labels,
                                              double *strengths, catclust_condensed_tree **tree,
                                              const catclust_options *options);
CATCLUST_API void catclust_condensed_tree_free(catclust_condensed_tree *tree);

#endif
