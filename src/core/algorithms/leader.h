/* Leader-follower clustering. */
#pragma once

#include "catclust/maps.h"

/* The state of a leader-follower pass, which a later call can resume. */
typedef struct {
    catclust_centres centres; /* may be none yet */
    double *weights;          /* per centre: of the rows that it has taken */
    int32_t capacity;         /* of both arrays */
    int64_t next_row;
} cc_leaders;

/* Takes the rows in order from `next_row`, and stops early at one that needs a centre for which
 * there is no room. A row within `threshold` of its nearest centre moves it by `rate`, or to the
 * running mean if that is negative; any other row becomes a centre. */
catclust_status cc_follow_leaders(const catclust_table *table, double threshold, double rate,
                                  cc_leaders *leaders, const catclust_options *options);
