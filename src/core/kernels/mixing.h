/* What the log-likelihood kernels share. */
#pragma once

#include "kernels/elementary.h"
#include "kernels/likelihood.h"
#include "table/moments.h"

enum { VECTORS = CC_BATCH / LANES };

/* (a + b) ln(a + b) - a ln a - b ln b for a >= 0 and b > 0, in a form that cancels nothing. */
INLINE vreal mixing_lanes(vreal a, vreal b) {
    return a * log_one_plus(b / a) + b * log_one_plus(a * (1 / b));
}

INLINE vreal mixing(vreal a, double b) { return mixing_lanes(a, splat(b)); }

/* 0 where the weight is. */
INLINE vreal per_weight(vreal x, vreal weight) { return keep((vmask)(weight > 0), x / weight); }

/* A spread is a number's precision times its variance. */
typedef struct {
    vreal spread, cost; /* afterwards, and twice the distance */
} row_at_mean;

INLINE row_at_mean join_at_mean(vreal weight, double row, vreal before) {
    vreal total = weight + row, after = before * (weight / total);
    vreal shrinking = -before * (row / total) / (1 + before);
    return (row_at_mean){after, row * log_one_plus(after) + weight * log_one_plus(shrinking)};
}

INLINE vreal field(const double *const summaries[LANES], int64_t at) {
    vreal values = {0};
    UNROLLED for (int i = 0; i < LANES; i++)
        values[i] = summaries[i][at];
    return values;
}

INLINE vreal observed_weight(const double *const summaries[LANES], int64_t first_slot) {
    return greater(field(summaries, 0) - field(summaries, first_slot + CC_MISSING), splat(0));
}

/* Repeats the last summary in the lanes that have none. */
INLINE void pad(const cc_feature *features, int n, const double *lanes[CC_BATCH]) {
    for (int i = 0; i < CC_BATCH; i++) lanes[i] = features[i < n ? i : n - 1].summary;
}
