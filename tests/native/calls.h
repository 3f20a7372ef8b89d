/* Calls that between them reach every entry point of the core, for the tests that run them all. */
#ifndef CALLS_H
#define CALLS_H

#include "samples.h"

enum { MOST_RESULTS = N_ROWS * N_ROWS };

/* Writes results to `out`, and returns the first status that is not CATCLUST_OK. Either way it
 * frees what it made. It takes no memory from the heap itself. */
typedef catclust_status call_function(const sample *data, int variant,
                                      const catclust_options *options, double *out);

/* `a ?: b` makes call b only if call a succeeded. */
#define CALL(name)                                                                                 \
    catclust_status name(const sample *data, int variant __attribute__((unused)),                  \
                         const catclust_options *options, double *out)

/* Copies an array of integers, and moves `out` past them. */
#define APPEND(out, array)                                                                         \
    for (size_t i = 0; i < sizeof array / sizeof *array; i++) *out++ = (double)array[i]

call_function distinct_rows, condensed_trees;
call_function distances, neighbours, indexed, density, medoids, silhouettes, trees, diana;

call_function cells, spanning_trees, means_with_gaps;
call_function searches, k_distances, dense_regions, scored_medoids, latent_classes;

typedef struct {
    const char *name;
    call_function *function;
    int sample, variant;
} call;

/* Steps a zeroed call through every function, variant and sample; false after the last. */
bool next_call(call *current);

/* `out` has room for MOST_RESULTS, and is zeroed first. */
catclust_status run_call(call current, const catclust_options *options, double *out);

/* Prints which call went wrong, and how. Returns false. */
bool complain(call current, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
