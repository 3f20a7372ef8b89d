/* Exact searches for the rows near each query. */
#ifndef CATCLUST_NEIGHBOURS_H
#define CATCLUST_NEIGHBOURS_H

#include "catclust/distance.h"

/* A table prepared for any number of searches. The metric and the table must outlive it. It changes
 * no result, and searches scan the rows where the metric suits no tree or a scan is quicker. */
typedef struct catclust_index catclust_index;

CATCLUST_API catclust_status catclust_index_create(const catclust_metric *metric,
                                                   const catclust_table *rows,
                                                   catclust_index **index,
                                                   const catclust_options *options);
CATCLUST_API void catclust_index_free(catclust_index *index);

/* A zeroed struct, or a null pointer to one, gives the defaults. */
typedef struct {
    const catclust_index *index; /* null, or that of the source's metric and rows */
    bool skip_self;              /* the queries are the rows, and none is its own neighbour */
} catclust_search;

/* Writes the k nearest rows to each query and their distances, both queries x k: nearest first, and
 * lowest first on a tie. k is at most the number of rows that a query can find. */
CATCLUST_API catclust_status catclust_nearest(const catclust_source *source,
                                              const catclust_search *search, int64_t k,
                                              int64_t *rows, double *distances,
                                              const catclust_options *options);

/* Query i has the entries from starts[i] up to starts[i + 1], in the same order as above. */
typedef struct {
    int64_t n_queries;
    int64_t *starts, *rows;
    double *distances;
} catclust_neighbours;

/* Lists the rows that are no further than `radius` from each query. */
CATCLUST_API catclust_status catclust_within(const catclust_source *source,
                                             const catclust_search *search, double radius,
                                             catclust_neighbours **neighbours,
                                             const catclust_options *options);
CATCLUST_API void catclust_neighbours_free(catclust_neighbours *neighbours);

#endif
