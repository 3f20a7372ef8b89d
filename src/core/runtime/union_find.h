/* Union-find with path splitting, which any number of threads may share. A parent is always lower
 * than its child, and a root changes only by compare-and-swap, so a set's root is its lowest
 * member. */
#pragma once

#include "runtime/arena.h"

/* The parents of n sets of one, or null. */
static inline int64_t *cc_forest_new(cc_arena *arena, int64_t n) {
    int64_t *parents = CC_NEW(arena, int64_t, n);
    for (int64_t i = 0; parents && i < n; i++) parents[i] = i;
    return parents;
}

static inline int64_t cc_parent(const int64_t *parents, int64_t i) {
    return __atomic_load_n(&parents[i], __ATOMIC_RELAXED);
}

static inline int64_t cc_find(int64_t *parents, int64_t i) {
    for (int64_t parent; (parent = cc_parent(parents, i)) != i; i = parent) {
        int64_t grandparent = cc_parent(parents, parent);
        if (grandparent != parent) __atomic_store_n(&parents[i], grandparent, __ATOMIC_RELAXED);
    }
    return i;
}

/* Returns what was the root of both just then. */
static inline int64_t cc_union(int64_t *parents, int64_t a, int64_t b) {
    for (;;) {
        a = cc_find(parents, a);
        b = cc_find(parents, b);
        int64_t low = cc_min(a, b), high = cc_max(a, b);
        if (low == high || __atomic_compare_exchange_n(&parents[high], &high, low, false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return low;
    }
}
