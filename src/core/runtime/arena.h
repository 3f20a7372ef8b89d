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

/* Frees what was allocated since `mark` was copied from the arena. */
void cc_arena_rewind(cc_arena *arena, cc_arena mark);

/* Takes the arena by value, because a handle lives inside the arena that it holds. */
void cc_arena_free(cc_arena arena);

static inline int64_t cc_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cc_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t cc_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
