/* What the kernels of hierarchies take and give. */
#pragma once

#include "table/table.h"

/* A distance row has an entry per cluster, in whole tiles: doubles, or bytes if it is narrow. */
enum { CC_GONE = 255 }; /* flags a cluster as out of use, and is above every count */

typedef struct {
    int64_t index; /* -1 if there is none, and then the value is infinite */
    double value;
} cc_least;

#define CC_NO_LEAST ((cc_least){-1, __builtin_inf()})

/* How the distances a and b of two clusters to a third give that of their union. */
typedef struct {
    enum {
        CC_GREATER,
        CC_BLEND, /* scale (a + share (b - a)) + shift */
        CC_WARD,
        CC_WITHIN, /* the mean over all pairs inside the three */
    } rule;
    bool narrow; /* for CC_GREATER only */
    double scale, share, shift;
    double a_weight, b_weight, height; /* of the two, and their own distance */
    double copy;                       /* the weight of one copy of a row */
    const double *weights, *inner;     /* per cluster: weight, and twice the distances inside */
} cc_update;

/* A sketch bounds a cluster's mismatches from below. For each bin of levels it has a byte, the
 * share of the cluster that lies outside the bin in CC_SKETCH_WHOLEs, rounded down. */
enum { CC_SKETCH_WHOLE = 128, CC_TERM_WHOLE = 2048 };

/* Where a cluster's byte is among a tile's: the low halves of 16-bit lanes, then the high ones. */
static inline int64_t cc_sketch_place(int64_t r) {
    int64_t half = r / (CC_TILE / 2) ^ CC_IS_BIG_ENDIAN;
    return r % (CC_TILE / 2) * 2 + half;
}

/* A tile of centres has these rows of doubles, and then one per number. Two centres are at
 *   (mismatches + squared differences - both spreads) / (the sum of both lightnesses). */
enum { CC_SPREAD, CC_LIGHTNESS, CC_MEANS };

typedef struct {
    int32_t bin;
    uint16_t weight; /* the query's share in the bin, times its column's cost, in CC_TERM_WHOLEs */
} cc_term;

typedef struct {
    int64_t n_bins, n_terms, n_numbers;
    cc_term *terms;
    double whole_cost; /* what CC_TERM_WHOLE stands for */
    double *values;    /* the query's spread, lightness and means */
    bool plain;        /* all distances are just mismatches */
} cc_sketch_query;

typedef struct {
    _Alignas(64) double squares[CC_TILE]; /* the squared differences */
    double floors[CC_TILE];               /* the least that the dividend can be */
    uint8_t picks[CC_TILE];
} cc_candidates;
