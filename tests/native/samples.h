/* Random tables of every shape that the core treats apart, with what calls on them need. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "catclust/catclust.h"
#include "table/blocks.h"

/* The samples after the first N_DENSE have a block, which only internal functions can make. */
enum { N_DENSE = 10, N_SAMPLES = 15, N_ROWS = 300, MOST_COLUMNS = 140, K = 11 };

/* The sources of a sample: a metric of each level term, and a condensed matrix. */
enum { GOWER, EUCLIDEAN, JACCARD, DICE, GOODALL, OCCURRENCE, LIN, MATRIX, N_SOURCES };

typedef struct {
    int n_columns;
    catclust_column columns[MOST_COLUMNS];
    catclust_input inputs[MOST_COLUMNS];
    int n_blocks; /* 0 or 1 */
    cc_block_column block;
    cc_csr entries;
    const double *weights; /* or null */
    catclust_layout *layout;
    catclust_table *table;
    int64_t centre_width, summary_width;
    catclust_metric_spec specs[MATRIX];
    catclust_source sources[N_SOURCES];
    int32_t labels[N_ROWS]; /* K clusters, none empty */
    double *summaries, *background;
    catclust_centres means; /* of those clusters */
} sample;

/* Builds the sample on its first use. It lasts as long as the program. */
const sample *get_sample(int index);

/* Ends the program if a call that only prepares a test has failed. */
void require(catclust_status status);

#endif
