/* Finding a value among a column's levels, or among those that it lists as missing. */
#pragma once

#include "cells/parse.h"

typedef enum { CC_TEXT_EXACT, CC_TEXT_TIDIED, CC_TEXT_FOLDED, CC_TEXT_PARSED } cc_text_rule;

/* One hash table with up to four keys for a level: its value, its spelling under the text rule,
 * its number, and that number in the other precision. Zeroed but for `rule`, it is empty. */
typedef struct cc_levels {
    cc_text_rule rule;
    struct cc_slot *slots;
    int64_t n_slots, n_used;
    uint64_t *words; /* the entries */
    int64_t n_words, capacity;
} cc_levels;

/* The first level with a key keeps it. On failure, the arena has failed. */
void cc_levels_add(cc_levels *levels, const catclust_value *level, int32_t code, cc_arena *arena);

cc_levels cc_levels_copy(const cc_levels *levels, cc_arena *arena);

/* The code of an equal level (1, 1.0 and true are equal), or of another spelling; or 0. */
int32_t cc_levels_find(const cc_levels *levels, const catclust_value *value, cc_scratch *scratch);

/* Matches "7" with 7, as files give either; "07" is not "7". Gives 0 for no match. */
int32_t cc_levels_find_number(const cc_levels *levels, const catclust_value *value);

/* The code that a slot has for a number, which is written; or 0. */
int32_t cc_levels_number_at(const cc_levels *levels, int64_t slot, double *number);

typedef struct {
    cc_unit unit;
    double low, high;
} cc_range;

/* What stands for a gap. Words match in any spelling, and "99" matches 99. */
typedef struct cc_gaps {
    cc_levels words;
    cc_range *ranges;
    int64_t n_ranges;
} cc_gaps;

/* An entry is a value, or a list of the two ends of a range. */
cc_gaps cc_gaps_of(const catclust_value *entries, int64_t n_entries, cc_arena *arena);

bool cc_is_listed(const cc_gaps *gaps, const catclust_value *value, cc_scratch *scratch);
