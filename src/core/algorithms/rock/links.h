/* The number of neighbours that each pair of rows shares. */
#pragma once

#include "index/range_filter.h"
#include "index/route.h"

/* Room to count the links of any run of up to `capacity` rows. */
typedef struct {
    cc_search search;
    cc_walk *walks; /* or, if a scan is quicker, null */
    cc_range_filter *filters;
    cc_row_set *graph; /* [row][tile] of the run: its neighbours, without itself */
    int64_t *degrees;
    double *counts; /* the strict lower triangle, row by row; whole numbers, so sums are exact */
} cc_links;

cc_links cc_links_new(cc_run *run, const catclust_source *source, double radius, int64_t capacity);

/* Fills `counts` for the n rows from `first` on, which must have no other neighbours. */
void cc_count_links(cc_run *run, const cc_links *links, int64_t first, int64_t n);

/* The links of row i of the run with each j < i. */
static inline double *cc_links_of(const cc_links *links, int64_t i) {
    return links->counts + i * (i - 1) / 2;
}
