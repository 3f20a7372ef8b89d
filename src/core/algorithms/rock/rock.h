/* ROCK's merging of rows that share neighbours. The source has no separate queries. */
#pragma once

#include "catclust/distance.h"

typedef struct {
    double radius;
    double exponent;    /* a cluster of n rows is expected to hold n^exponent links; above 1 */
    int64_t n_clusters; /* merging goes on for as long as this many large clusters can remain */
    int64_t large;      /* the rows of a large cluster */
} cc_rock_settings;

/* ROCK's merges. Rows starts[i] .. starts[i + 1] must have no neighbour outside that part, for each
 * of n_parts. Memory is about 4.2 bytes times the square of the largest. Writes the first row of
 * each row's cluster. */
catclust_status cc_rock(const catclust_source *source, const int64_t *starts, int64_t n_parts,
                        cc_rock_settings settings, int64_t *leaders,
                        const catclust_options *options);
