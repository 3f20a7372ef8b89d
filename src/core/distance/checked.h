/* The checks of a source and weights that come through the public API. */
#pragma once

#include "distance/reader.h"

typedef struct {
    int64_t n_rows, n_queries;
    bool is_square;
    const double *weights; /* those given, or else the table's own */
} cc_checked;

/* Fails the run unless the source is valid, a matrix is finite and not negative, and any weights
 * are positive with a finite sum. */
cc_checked cc_check_source(cc_run *run, const catclust_source *source, const double *weights);
