/* Deduplication: equal rows become one of their total weight, before quadratic work. */
#pragma once

#include "distance/reader.h"

typedef struct {
    catclust_source source; /* what to work on, with these weights */
    const double *weights;

    int64_t n_given, n_kept; /* 0 if nothing was removed */
    int64_t *firsts;         /* per kept row: the given row that it is; null likewise */
    int64_t *inverse;        /* per given row: the kept row that stands for it */
    catclust_table *table;
    int64_t first_unrelated, *given_unrelated;
} cc_dedup;

/* Deduplicates a table that is measured against itself, if that at least halves its rows and no
 * weight is under 1. Otherwise the source and the weights, which may be null, stay as they are. */
void cc_deduplicate(cc_run *run, const catclust_source *source, const double *weights,
                    cc_dedup *self);

/* The same for any weights, if at most `most` rows are left. */
void cc_fold_copies(cc_run *run, const catclust_source *source, const double *weights, int64_t most,
                    cc_dedup *self);

/* Turns a value per kept row into one per given row, in place. */
void cc_dedup_expand(const cc_dedup *self, void *values, size_t size);

/* Passes on any pair of unrelated rows that was met, and frees the kept rows' cells. */
void cc_dedup_close(cc_dedup *self);

/* Numbers the distinct rows of a table in order of appearance, and gives each row its number. */
catclust_status cc_number_distinct(const catclust_table *table, int64_t *numbers,
                                   const catclust_options *options);
