/* The scan: a reader that reports only the rows nearer to each query than a bound, by way of
 * bitmaps where its source allows. */
#pragma once

#include "index/bitmaps.h"
#include "index/neighbours.h"

/* How far one query has got through the bitmaps. */
typedef struct {
    cc_strip passed;
    cc_counters counters; /* of those, if exact bitmaps are to give distances */
    int64_t most_then;    /* the mismatches that were allowed when they passed */
    int64_t strip;  /* that `passed` is of; none passed in those that it skipped to get there */
    int64_t most;   /* mismatches allowed */
    uint32_t tiles; /* its bits of the filter's `pending`, once that reaches its strip */
    cc_seeker seeker;
} cc_cursor;

typedef struct {
    _Alignas(64) double distances[CC_BATCH][CC_TILE];
    cc_row_set near[CC_BATCH];
    cc_reader *reader;
    cc_search search;           /* with n_queries filled in */
    const cc_row_set *eligible; /* per tile */
    bool measures;
    unsigned open, found; /* the loaded queries that still want rows, and that have just got some */
    double bounds[CC_BATCH];

    const cc_bitmaps *bitmaps; /* or null, and then the rest is unused */
    cc_cursor cursors[CC_BATCH];
    int64_t strip,
        next_strip;   /* the last that was filtered; the first after it that may have rows */
    uint32_t pending; /* bit tile * CC_BATCH + q: query q has candidates in that tile of it */
} cc_range_filter;

/* Whether a search, with its n_queries filled in, fits a source of so many queries. */
bool cc_search_is_valid(const cc_search *search, int64_t n_queries);

/* One filter per thread. Null if the run has failed, or the source or the search is invalid. Unless
 * it is told that it `measures`, it may find the near rows without their distances. */
cc_range_filter *cc_filters_new(cc_run *run, const catclust_source *source, cc_search search,
                                bool measures);

/* A job with a task for each batch of the search's queries. */
cc_job cc_filter_job(const cc_range_filter *filters, void *context);

/* Loads queries batch * CC_BATCH and on, each bounded by the radius. Returns how many. */
int cc_filter_load(cc_range_filter *filter, int64_t batch);

/* From now on, a filter that measures reports to loaded query q only rows nearer than `bound`. */
void cc_filter_tighten(cc_range_filter *filter, int q, double bound);

static inline void cc_filter_close(cc_range_filter *filter, int q) { filter->open &= ~(1u << q); }

/* Moves `tile` on to the first before `end` in which some queries have near rows, and tells if
 * there is one. Only for those that it has `found` are `near` and the distances of those rows
 * defined. */
bool cc_filter_next(cc_range_filter *filter, int64_t *tile, int64_t end);

/* Visits each loaded query with each of these tiles in which it has near rows, in rising order. */
#define CC_FOR_NEAR(q, tile, filter, first, end)                                                   \
    for (int64_t tile = (first); cc_filter_next(filter, &tile, end); tile++)                       \
        CC_FOR_BITS(q, (filter)->found)
