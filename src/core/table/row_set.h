/* Sets of a tile's rows, as bits. */
#pragma once

#include "table/table.h"

enum { CC_TILE_WORDS = CC_TILE / 64, CC_STRIP_TILES = 4, CC_STRIP = CC_STRIP_TILES * CC_TILE };

/* Bit r % 64 of word r / 64 stands for row r. */
typedef struct {
    uint64_t words[CC_TILE_WORDS];
} cc_row_set;

/* The rows of adjacent tiles, which fill a cache line. */
typedef struct {
    _Alignas(64) cc_row_set tiles[CC_STRIP_TILES];
} cc_strip;

/* The word of a strip that holds the bit of this row of the table. */
static inline uint64_t *cc_strip_word(cc_strip *strip, int64_t row) {
    return &strip->tiles[(uint64_t)row % CC_STRIP / CC_TILE].words[(uint64_t)row % CC_TILE / 64];
}

/* These visit the set bits from the lowest up. `break` does not leave them. */
#define CC_FOR_BITS(bit, word)                                                                     \
    for (uint64_t bit##_left = (word); bit##_left; bit##_left &= bit##_left - 1)                   \
        for (int bit = __builtin_ctzll(bit##_left), bit##_once = 1; bit##_once; bit##_once = 0)

#define CC_FOR_ROWS(r, set)                                                                        \
    for (cc_row_set r##_left = (set); cc_any_row(r##_left); cc_drop_first_row(&r##_left))          \
        for (int r = cc_first_row(r##_left), r##_once = 1; r##_once; r##_once = 0)

/* Neither branches on which word has the row, since in a sparse set that cannot be foreseen. */
_Static_assert(CC_TILE_WORDS == 2, "a row set is a low and a high word");

static inline int cc_first_row(cc_row_set set) {
    const uint64_t is_high = set.words[0] == 0;
    return 64 * (int)is_high + __builtin_ctzll(set.words[0] | (set.words[1] & -is_high));
}

static inline void cc_drop_first_row(cc_row_set *set) {
    set->words[1] &= set->words[1] - (set->words[0] == 0);
    set->words[0] &= set->words[0] - 1;
}

/* The rows below `end`, which may be any number. */
static inline cc_row_set cc_rows_below(int64_t end) {
    cc_row_set set;
    for (int word = 0; word < CC_TILE_WORDS; word++, end -= 64)
        set.words[word] = end >= 64 ? UINT64_MAX : end > 0 ? ((uint64_t)1 << end) - 1 : 0;
    return set;
}

static inline cc_row_set cc_rows_in_both(cc_row_set a, cc_row_set b) {
    for (int word = 0; word < CC_TILE_WORDS; word++) a.words[word] &= b.words[word];
    return a;
}

/* Those of a set that are not below `first`. */
static inline cc_row_set cc_rows_from(cc_row_set set, int64_t first) {
    cc_row_set below = cc_rows_below(first);
    for (int word = 0; word < CC_TILE_WORDS; word++) set.words[word] &= ~below.words[word];
    return set;
}

static inline bool cc_any_row(cc_row_set set) {
    uint64_t any = 0;
    for (int word = 0; word < CC_TILE_WORDS; word++) any |= set.words[word];
    return any != 0;
}

/* Whether there are at most `most`. It takes that many steps, so it suits small numbers. */
static inline bool cc_has_few_rows(cc_row_set set, int most) {
    CC_FOR_ROWS(r, set)
        if ((void)r, most-- == 0) return false;
    return true;
}

static inline int cc_count_rows(cc_row_set set) {
    int count = 0;
    for (int word = 0; word < CC_TILE_WORDS; word++) count += __builtin_popcountll(set.words[word]);
    return count;
}

/* These take a set for each tile of a table, and a row of the table. */
static inline void cc_include_row(cc_row_set *sets, int64_t row) {
    sets[row / CC_TILE].words[row % CC_TILE / 64] |= (uint64_t)1 << row % 64;
}

static inline void cc_exclude_row(cc_row_set *sets, int64_t row) {
    sets[row / CC_TILE].words[row % CC_TILE / 64] &= ~((uint64_t)1 << row % 64);
}
