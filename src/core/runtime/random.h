/* SplitMix64. Any seed is a good state, so a task can derive its own from a seed and an index. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} cc_random;

static inline uint64_t cc_random_bits(cc_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* In [0, 1). */
static inline double cc_random_unit(cc_random *random) {
    return (double)(cc_random_bits(random) >> 11) * 0x1p-53;
}

/* In [0, n). */
static inline int64_t cc_random_below(cc_random *random, int64_t n) {
    return (int64_t)(cc_random_unit(random) * (double)n);
}

/* The index at which the running sum of `weights` passes *target, which is left holding the
 * remainder. Rounding never selects a weight of 0; with no positive weight the result is -1. */
static inline int64_t cc_locate(const double *weights, int64_t n, double *target) {
    int64_t last = -1;
    for (int64_t i = 0; i < n; i++) {
        if (weights[i] <= 0) continue;
        if (*target < weights[i]) return i;
        *target -= weights[i];
        last = i;
    }
    return last;
}
