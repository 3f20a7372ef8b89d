/* Exact searches for the rows near each query. */
#pragma once

#include "catclust/distance.h"

/* All give the same results. A source that suits no tree is scanned in any case. */
typedef enum { CC_QUICKEST, CC_BY_SCAN, CC_BY_TREE } cc_route;

typedef struct {
    double radius;              /* inclusive; may be infinite */
    bool skip_self;             /* query i is row i, and is not its own neighbour */
    const int64_t *queries;     /* null for all of them, or which to answer, in this order */
    int64_t n_queries;          /* of that list */
    const bool *eligible;       /* null, or per row: whether it may be found */
    const struct cc_tree *tree; /* null, or one of the source's rows, to save building it */
    cc_route route;
} cc_search;

/* Writes the number of rows in reach of each query. */
catclust_status cc_count_near(const catclust_source *source, cc_search search, int64_t *counts,
                              const catclust_options *options);

/* Fills entries starts[i] .. starts[i + 1] with the nearest rows to query i: nearest first, and
 * lowest first on a tie. Where too few are in reach, the rest are -1 at an infinite distance. */
catclust_status cc_find_nearest(const catclust_source *source, cc_search search,
                                const int64_t *starts, int64_t *rows, double *distances,
                                const catclust_options *options);

/* Gives each query the cluster with the highest vote, the lowest on a tie, or -1 if no row is in
 * reach. Each row in reach adds votes[label] for its label, which must be below n_clusters. */
catclust_status cc_vote(const catclust_source *source, cc_search search, const int32_t *labels,
                        int32_t n_clusters, const double *votes, int32_t *winners,
                        const catclust_options *options);
