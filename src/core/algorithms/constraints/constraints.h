/* Assignment under cannot-links, as COP-k-means needs it (Wagstaff et al., 2001). Rows that must
 * link have been joined into groups, so the task is to colour a graph of groups with the clusters,
 * cheaply. */
#pragma once

#include "runtime/random.h"
#include "runtime/run.h"

/* Group g must differ from neighbours[starts[g] .. starts[g + 1]). Each edge is listed at both
 * ends, and none is a loop. */
typedef struct {
    int32_t n_groups, n_colours;
    const int64_t *starts;
    const int32_t *neighbours;
} cc_graph;

#define CC_FOR_NEIGHBOURS(other, graph, group)                                                     \
    for (const int32_t *other = (graph)->neighbours + (graph)->starts[group];                      \
         other < (graph)->neighbours + (graph)->starts[(group) + 1]; other++)

typedef enum { CC_COLOURED, CC_IMPOSSIBLE, CC_UNDECIDED } cc_verdict;

/* Finds any valid colouring. `costs` is [group][colour], and only guides the search. Failing that,
 * it flags groups that cannot all be coloured, or where the search was when its effort ran out. */
catclust_status cc_links_colour(const cc_graph *graph, const double *costs, int32_t *colours,
                                bool *blamed, cc_verdict *verdict, const catclust_options *options);

/* Replaces a valid colouring with one that costs no more. It is the cheapest there is with two
 * colours, and in any connected part where each group can have its cheapest. */
catclust_status cc_links_improve(const cc_graph *graph, const double *costs, int32_t *colours,
                                 const catclust_options *options);

/* An exhaustive search that learns from its failures, so that it can be begun again. */
typedef struct cc_backtracker cc_backtracker;

cc_backtracker *cc_backtracker_new(cc_run *run, const cc_graph *graph);

/* `effort` bounds the edges visited. Writes `colours` on CC_COLOURED, and otherwise `blamed`. */
cc_verdict cc_backtrack(cc_backtracker *self, int64_t effort, int32_t *colours, bool *blamed);
