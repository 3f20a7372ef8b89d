/* What the silhouette with gaps gives its kernels. */
#pragma once

#include <stdint.h>

enum {
    CC_PLACES_STEP = 8,       /* a row of places is padded with gaps to a multiple of this */
    CC_MOST_PLACES = 1 << 14, /* so that two counts of columns share 32 bits */
    CC_WIDEST_TERMS = 32,
};

/* Some rows of a nominal table. A cell is 0 if it is a gap, or else where its terms begin. */
typedef struct {
    const int32_t *places; /* [row][stride] */
    int64_t n_columns, stride;
    const int64_t *rows;
    int64_t n_rows;
} cc_placed_rows;

typedef struct {
    uint16_t mismatches, shared_gaps;
} cc_pair_counts;
