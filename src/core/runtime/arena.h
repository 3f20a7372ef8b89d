/* All memory comes from arenas, so one call frees it and no error path can leak. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed is empty. `failed` stays set, so a series of allocations needs one check. */
typedef struct {
    struct cc_block *newest;
    bool failed;
} cc_arena;

/* Zeroed memory on a cache line of its own, or null. */
void *cc_allocate(cc_arena *arena, int64_t count, size_t size);
#define CC_NEW(arena, type, count) ((type *)cc_allocate(arena, count, sizeof(type)))

/* The same, filled from `values`. */
void *cc_copy(cc_arena *arena, const void *values, int64_t count, size_t size);
#define CC_COPY(arena, values, count) cc_copy(arena, values, count, sizeof *(values))

/* Frees what was allocated since `mark` was copied from the arena. */
void cc_arena_rewind(cc_arena *arena, cc_arena mark);

/* Takes the arena by value, because a handle lives inside the arena that it holds. */
void cc_arena_free(cc_arena arena);

static inline int64_t cc_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cc_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t cc_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* The first of the highest, or of the lowest, of n > 0 values. */
static inline int64_t cc_argmax(const double *values, int64_t n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

static inline int64_t cc_argmin(const double *values, int64_t n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n; i++)
        if (values[i] < values[best]) best = i;
    return best;
}
