#include "runtime/arena.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/system.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum { CACHE_LINE = 64 };

struct cc_block {
    struct cc_block *older;
};

static char *align_up(char *address, uintptr_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

void *cc_allocate(cc_arena *arena, int64_t count, size_t size) {
    size_t bytes;
    struct cc_block *block = NULL;
    if (!arena->failed && !__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX / 2)
        block = calloc(1, sizeof *block + bytes + 2 * CACHE_LINE);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    char *memory = align_up((char *)(block + 1), CACHE_LINE);
    /* A sanitizer would otherwise miss any overrun that stays within the padding. */
    ASAN_POISON_MEMORY_REGION(block + 1, (size_t)(memory - (char *)(block + 1)));
    ASAN_POISON_MEMORY_REGION(memory + bytes, CACHE_LINE);
    cc_prefer_huge_pages(memory, bytes);
    return memory;
}

void *cc_copy(cc_arena *arena, const void *values, int64_t count, size_t size) {
    void *memory = cc_allocate(arena, count, size);
    return memory ? memcpy(memory, values, (size_t)count * size) : NULL;
}

void cc_arena_rewind(cc_arena *arena, cc_arena mark) {
    while (arena->newest != mark.newest) {
        struct cc_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void cc_arena_free(cc_arena arena) { cc_arena_rewind(&arena, (cc_arena){0}); }
