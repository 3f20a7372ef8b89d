#include "cells/levels.h"

#include <math.h>

typedef enum { BY_TEXT, BY_VALUE, BY_SPELLING, BY_NUMBER } key_kind;

typedef struct {
    key_kind kind;
    cc_text text;
} key;

struct cc_slot {
    int64_t start, length; /* in `keys` */
    uint32_t hash;
    int32_t code; /* 0 in an empty slot */
    uint8_t kind;
    uint8_t type; /* of the level */
    bool is_twin; /* the number is the level's in the other precision, and yields to any other */
};

static uint32_t hash_of(key sought) {
    uint64_t hash = (uint64_t)sought.text.length * 4 + sought.kind;
    for (int64_t i = 0; i < sought.text.length; i += 8) {
        uint64_t word = 0;
        if (i + 8 <= sought.text.length)
            memcpy(&word, sought.text.bytes + i, 8);
        else
            for (int64_t j = i; j < sought.text.length; j++)
                word = word << 8 | (uint8_t)sought.text.bytes[j];
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9E3779B97F4A7C15 >> 32);
}

/* The key's slot, or the empty one where it would go. At most half are in use. */
static struct cc_slot *probe(const cc_levels *levels, key sought, uint32_t hash) {
    for (int64_t i = hash;; i++) {
        struct cc_slot *slot = &levels->slots[i & (levels->n_slots - 1)];
        if (!slot->code ||
            (slot->hash == hash && slot->kind == sought.kind &&
             slot->length == sought.text.length &&
             (!slot->length ||
              !memcmp(levels->keys + slot->start, sought.text.bytes, (size_t)slot->length))))
            return slot;
    }
}

static const struct cc_slot *find(const cc_levels *levels, key sought) {
    static const struct cc_slot none = {0};
    return levels->n_used ? probe(levels, sought, hash_of(sought)) : &none;
}

static bool reserve(cc_levels *levels, int64_t key_length, cc_arena *arena) {
    if (levels->keys_size + key_length >= levels->keys_capacity) {
        int64_t capacity = 2 * (levels->keys_size + key_length) + 256;
        char *keys = CC_NEW(arena, char, capacity);
        if (!keys) return false;
        if (levels->keys) memcpy(keys, levels->keys, (size_t)levels->keys_size);
        levels->keys = keys, levels->keys_capacity = capacity;
    }
    if (2 * levels->n_used < levels->n_slots) return true;
    int64_t n_slots = cc_max(2 * levels->n_slots, 16);
    struct cc_slot *slots = CC_NEW(arena, struct cc_slot, n_slots);
    if (!slots) return false;
    for (int64_t i = 0; i < levels->n_slots; i++) {
        if (!levels->slots[i].code) continue;
        int64_t at = levels->slots[i].hash;
        while (slots[at & (n_slots - 1)].code) at++;
        slots[at & (n_slots - 1)] = levels->slots[i];
    }
    levels->slots = slots, levels->n_slots = n_slots;
    return true;
}

static void insert(cc_levels *levels, key added, struct cc_slot entry, cc_arena *arena) {
    if (!reserve(levels, added.text.length, arena)) return;
    entry.hash = hash_of(added), entry.kind = (uint8_t)added.kind, entry.length = added.text.length;
    struct cc_slot *slot = probe(levels, added, entry.hash);
    if (slot->code) {
        entry.start = slot->start;
        if (slot->is_twin && !entry.is_twin) *slot = entry;
        return;
    }
    entry.start = levels->keys_size;
    if (entry.length) memcpy(levels->keys + entry.start, added.text.bytes, (size_t)entry.length);
    levels->keys_size += entry.length, levels->n_used++;
    *slot = entry;
}

/* Writes bytes that are equal just when values are, unless `out` is null, and counts them. */
static int64_t serialise(const catclust_value *value, char *out) {
    struct {
        int32_t type, nanoseconds;
        int64_t word;
    } head = {value->type, 0, value->integer};
    bool is_text = value->type == CATCLUST_VALUE_TEXT, is_list = value->type == CATCLUST_VALUE_LIST;
    if (is_text || is_list)
        head.word = value->length;
    else if (cc_is_blank(value))
        head.type = CATCLUST_VALUE_NULL, head.word = 0;
    else if (value->type == CATCLUST_VALUE_BOOLEAN)
        head.type = CATCLUST_VALUE_INTEGER, head.word = value->integer != 0;
    else if (value->type == CATCLUST_VALUE_NUMBER && value->number == floor(value->number) &&
             fabs(value->number) < 0x1p63)
        head.type = CATCLUST_VALUE_INTEGER, head.word = (int64_t)value->number;
    else if (cc_unit_of(value) != CC_UNIT_NUMBER)
        head.nanoseconds = value->nanoseconds;

    int64_t size = sizeof head;
    if (out) memcpy(out, &head, sizeof head);
    if (is_text && out && value->length) memcpy(out + size, value->text, (size_t)value->length);
    if (is_text) size += value->length;
    for (int64_t i = 0; is_list && i < value->length; i++)
        size += serialise(&value->items[i], out ? out + size : NULL);
    return size;
}

static key value_key(const catclust_value *value, cc_scratch *scratch) {
    if (value->type == CATCLUST_VALUE_TEXT) return (key){BY_TEXT, cc_text_of(value)};
    char *bytes = value->type == CATCLUST_VALUE_LIST
                      ? cc_scratch_room(scratch, serialise(value, NULL))
                      : scratch->local;
    return (key){BY_VALUE, {bytes, bytes ? serialise(value, bytes) : 0}};
}

static bool has_spellings(const cc_levels *levels, const catclust_value *value) {
    return value->type == CATCLUST_VALUE_TEXT &&
           (levels->rule == CC_TEXT_TIDIED || levels->rule == CC_TEXT_FOLDED);
}

static key spelling_key(const cc_levels *levels, const catclust_value *value, cc_scratch *scratch) {
    cc_spelling spelling = levels->rule == CC_TEXT_TIDIED ? CC_TIDY : CC_FOLD_WORDS;
    return (key){BY_SPELLING, cc_spell(cc_text_of(value), spelling, scratch)};
}

static key number_key(double *number) {
    *number += 0.0; /* -0 becomes 0 */
    return (key){BY_NUMBER, {(const char *)number, sizeof *number}};
}

void cc_levels_add(cc_levels *levels, const catclust_value *level, int32_t code, cc_arena *arena) {
    struct cc_slot entry = {.code = code, .type = (uint8_t)level->type};
    cc_scratch scratch;
    scratch.arena = (cc_arena){0};
    insert(levels, value_key(level, &scratch), entry, arena);
    if (has_spellings(levels, level))
        insert(levels, spelling_key(levels, level, &scratch), entry, arena);
    arena->failed |= scratch.arena.failed;
    cc_arena_free(scratch.arena);

    double number = cc_as_number(level), twin = cc_in_other_precision(number);
    if (isnan(number)) return;
    insert(levels, number_key(&number), entry, arena);
    entry.is_twin = true;
    if (twin != number) insert(levels, number_key(&twin), entry, arena);
}

cc_levels cc_levels_copy(const cc_levels *levels, cc_arena *arena) {
    cc_levels copy = *levels;
    if (levels->slots) copy.slots = CC_COPY(arena, levels->slots, levels->n_slots);
    if (levels->keys) copy.keys = CC_COPY(arena, levels->keys, levels->keys_capacity);
    return copy;
}

int32_t cc_levels_find(const cc_levels *levels, const catclust_value *value, cc_scratch *scratch) {
    int32_t code = find(levels, value_key(value, scratch))->code;
    if (code || !has_spellings(levels, value)) return code;
    return find(levels, spelling_key(levels, value, scratch))->code;
}

int32_t cc_levels_find_number(const cc_levels *levels, const catclust_value *value) {
    double number = cc_as_number(value);
    if (isnan(number)) return 0;
    const struct cc_slot *slot = find(levels, number_key(&number));
    return slot->type == value->type && value->type != CATCLUST_VALUE_NUMBER ? 0 : slot->code;
}

int32_t cc_levels_number_at(const cc_levels *levels, int64_t slot, double *number) {
    const struct cc_slot *found = &levels->slots[slot];
    if (!found->code || found->kind != BY_NUMBER) return 0;
    memcpy(number, levels->keys + found->start, sizeof *number);
    return found->code;
}

/* The number or the time that a value is or spells. A boolean is neither. */
static bool measure(const catclust_value *value, cc_unit *unit, double *number) {
    catclust_value parsed =
        value->type == CATCLUST_VALUE_TEXT ? cc_parse(cc_text_of(value), NULL) : *value;
    *unit = cc_unit_of(&parsed), *number = cc_as_number(&parsed);
    return parsed.type != CATCLUST_VALUE_BOOLEAN && !isnan(*number);
}

cc_gaps cc_gaps_of(const catclust_value *entries, int64_t n_entries, cc_arena *arena) {
    cc_gaps gaps = {{CC_TEXT_FOLDED}, CC_NEW(arena, cc_range, n_entries), 0};
    for (int64_t i = 0; i < n_entries && gaps.ranges; i++) {
        const catclust_value *entry = &entries[i];
        if (entry->type == CATCLUST_VALUE_TEXT) cc_levels_add(&gaps.words, entry, 1, arena);
        bool is_range = entry->type == CATCLUST_VALUE_LIST && entry->length == 2;
        cc_range *range = &gaps.ranges[gaps.n_ranges];
        gaps.n_ranges += measure(is_range ? &entry->items[1] : entry, &range->unit, &range->high) &&
                         measure(is_range ? &entry->items[0] : entry, &range->unit, &range->low);
    }
    return gaps;
}

bool cc_is_listed(const cc_gaps *gaps, const catclust_value *value, cc_scratch *scratch) {
    if (value->type == CATCLUST_VALUE_TEXT && gaps->words.n_used &&
        cc_levels_find(&gaps->words, value, scratch))
        return true;
    cc_unit unit;
    double number;
    if (!gaps->n_ranges || !measure(value, &unit, &number)) return false;
    for (const cc_range *range = gaps->ranges; range < gaps->ranges + gaps->n_ranges; range++)
        if (cc_units_agree(range->unit, unit) && range->low <= number && number <= range->high)
            return true;
    return false;
}
