/* Boxes: the levels and the ranges of numbers that a set of rows holds. No row in a box is nearer
 * to a query than the box's floor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "table/row_set.h"

enum {
    CC_LEAF = 32,       /* rows that one kernel call measures */
    CC_BOX_LANES = 4,   /* ranges are padded with zeros to a multiple of this */
    CC_BOX_BINS = 64,   /* more levels than this share bits, which only loosens a floor */
    CC_SHORT_LIST = 32, /* up to so many rows are quicker kept in order than in a heap */
};

/* A column that some row lacks may drop out of a distance, so it holds every level or number. */
typedef struct {
    int64_t n_words, n_ranges;
    uint64_t *levels;     /* [box][word]: a bit per bin. No column straddles words */
    double *ranges;       /* [box][low, high][range] */
    double *word_costs;   /* what a mismatch adds to the sum, in any column of the word */
    double *periods;      /* per range, or null */
    bool squared, rooted; /* the terms of numbers; the distance */
} cc_boxes;

/* A row, or all the rows of a box, prepared for floors. If its terms add up to at least s, its
 * distance, before any root, is at least scale * s / (1 + growth * s). */
typedef struct {
    uint64_t *levels;               /* no bit for a gap, or where the rows differ */
    const double *lows, *highs;     /* of a row, both are `numbers` */
    double *numbers, *coefficients; /* both 0 for a gap */
    double scale, growth;
    const double *distance_of; /* null, or the exact distance for each count of mismatches */
} cc_box_query;

/* The nearest rows so far, in order of distance and then row. Rows are doubles, to share lanes. */
typedef struct {
    _Alignas(64) double distances[CC_SHORT_LIST], rows[CC_SHORT_LIST];
    int64_t size;
} cc_short_list;

/* Rows at distances[r], for each chosen r. They are rows[r], or if that is null, first_row + r. */
typedef struct {
    cc_row_set chosen;
    const double *distances;
    const int32_t *rows;
    int64_t first_row;
} cc_offers;

static inline int64_t cc_offered_row(const cc_offers *offers, int r) {
    return offers->rows ? offers->rows[r] : offers->first_row + r;
}
