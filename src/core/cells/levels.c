#include "cells/levels.h"

#include <math.h>

typedef enum { BY_TEXT, BY_VALUE, BY_SPELLING, BY_NUMBER } key_kind;

typedef struct {
    key_kind kind;
    cc_text text;
} key;

/* Entries lie end to end in 8-byte words, each followed by the bytes of its key. */
typedef struct {
    int64_t length;
    int32_t code;
    uint8_t kind;
    uint8_t type;     /* of the level */
    bool is_spelling; /* the text is its own spelling, so one entry serves both searches */
    bool is_twin;     /* the level's number in the other precision, which yields to any other */
} entry;

enum { HEAD = sizeof(entry) / 8 };

struct cc_slot {
    uint32_t hash;
    uint32_t end; /* the word after the entry's head, where its key starts; 0 in an empty slot */
};

static entry *entry_of(const cc_levels *levels, const struct cc_slot *slot) {
    return (entry *)(levels->words + slot->end - HEAD);
}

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
        if (!slot->end) return slot;
        if (slot->hash != hash) continue;
        const entry *found = entry_of(levels, slot);
        if (found->kind == sought.kind && found->length == sought.text.length &&
            (!found->length || !memcmp(found + 1, sought.text.bytes, (size_t)found->length)))
            return slot;
    }
}

static entry find(const cc_levels *levels, key sought) {
    const struct cc_slot *slot = levels->n_used ? probe(levels, sought, hash_of(sought)) : NULL;
    return slot && slot->end ? *entry_of(levels, slot) : (entry){0};
}

static uint64_t *copy_words(const cc_levels *levels, int64_t capacity, cc_arena *arena) {
    arena->failed |= capacity > UINT32_MAX;
    uint64_t *words = CC_NEW(arena, uint64_t, capacity);
    if (words && levels->words) memcpy(words, levels->words, (size_t)levels->n_words * 8);
    return words;
}

static bool reserve(cc_levels *levels, int64_t n_words, cc_arena *arena) {
    if (levels->n_words + n_words > levels->capacity) {
        int64_t capacity = 2 * (levels->n_words + n_words) + 64;
        uint64_t *words = copy_words(levels, capacity, arena);
        if (!words) return false;
        levels->words = words, levels->capacity = capacity;
    }
    if (2 * levels->n_used < levels->n_slots) return true;
    int64_t n_slots = cc_max(2 * levels->n_slots, 32);
    struct cc_slot *slots = CC_NEW(arena, struct cc_slot, n_slots);
    if (!slots) return false;
    for (int64_t i = 0; i < levels->n_slots; i++) {
        if (!levels->slots[i].end) continue;
        int64_t at = levels->slots[i].hash;
        while (slots[at & (n_slots - 1)].end) at++;
        slots[at & (n_slots - 1)] = levels->slots[i];
    }
    levels->slots = slots, levels->n_slots = n_slots;
    return true;
}

static void insert(cc_levels *levels, key added, entry head, cc_arena *arena) {
    int64_t n_words = HEAD + cc_ceil_div(added.text.length, 8);
    if (!reserve(levels, n_words, arena)) return;
    head.kind = (uint8_t)added.kind, head.length = added.text.length;
    uint32_t hash = hash_of(added);
    struct cc_slot *slot = probe(levels, added, hash);
    if (slot->end) {
        if (entry_of(levels, slot)->is_twin && !head.is_twin) *entry_of(levels, slot) = head;
        return;
    }
    *slot = (struct cc_slot){hash, (uint32_t)(levels->n_words + HEAD)};
    *entry_of(levels, slot) = head;
    if (head.length) memcpy(levels->words + slot->end, added.text.bytes, (size_t)head.length);
    levels->n_words += n_words, levels->n_used++;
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

static int32_t code_of_spelling(const cc_levels *levels, key spelling) {
    entry found = find(levels, (key){BY_TEXT, spelling.text});
    return found.is_spelling ? found.code : find(levels, spelling).code;
}

static key number_key(double *number) {
    *number += 0.0; /* -0 becomes 0 */
    return (key){BY_NUMBER, {(const char *)number, sizeof *number}};
}

void cc_levels_add(cc_levels *levels, const catclust_value *level, int32_t code, cc_arena *arena) {
    entry head = {.code = code, .type = (uint8_t)level->type};
    cc_scratch scratch;
    scratch.arena = (cc_arena){0};
    if (has_spellings(levels, level)) {
        key spelling = spelling_key(levels, level, &scratch);
        if (!code_of_spelling(levels, spelling)) {
            head.is_spelling = spelling.text.length == level->length &&
                               (!level->length ||
                                !memcmp(spelling.text.bytes, level->text, (size_t)level->length));
            if (!head.is_spelling) insert(levels, spelling, head, arena);
        }
    }
    insert(levels, value_key(level, &scratch), head, arena);
    arena->failed |= scratch.arena.failed;
    cc_arena_free(scratch.arena);

    double number = cc_as_number(level), twin = cc_in_other_precision(number);
    if (isnan(number)) return;
    insert(levels, number_key(&number), head, arena);
    head.is_twin = true;
    if (twin != number) insert(levels, number_key(&twin), head, arena);
}

cc_levels cc_levels_copy(const cc_levels *levels, cc_arena *arena) {
    cc_levels copy = *levels;
    if (levels->slots) copy.slots = CC_COPY(arena, levels->slots, levels->n_slots);
    copy.capacity = levels->n_words + levels->n_words / 8;
    copy.words = copy_words(levels, copy.capacity, arena);
    return copy;
}

int32_t cc_levels_find(const cc_levels *levels, const catclust_value *value, cc_scratch *scratch) {
    int32_t code = find(levels, value_key(value, scratch)).code;
    if (code || !has_spellings(levels, value)) return code;
    return code_of_spelling(levels, spelling_key(levels, value, scratch));
}

int32_t cc_levels_find_number(const cc_levels *levels, const catclust_value *value) {
    double number = cc_as_number(value);
    if (isnan(number)) return 0;
    entry found = find(levels, number_key(&number));
    return found.type == value->type && value->type != CATCLUST_VALUE_NUMBER ? 0 : found.code;
}

int32_t cc_levels_number_at(const cc_levels *levels, int64_t slot, double *number) {
    if (!levels->slots[slot].end) return 0;
    const entry *found = entry_of(levels, &levels->slots[slot]);
    if (found->kind != BY_NUMBER) return 0;
    memcpy(number, found + 1, sizeof *number);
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
        const catclust_value *listed = &entries[i];
        if (listed->type == CATCLUST_VALUE_TEXT) cc_levels_add(&gaps.words, listed, 1, arena);
        bool is_range = listed->type == CATCLUST_VALUE_LIST && listed->length == 2;
        cc_range *range = &gaps.ranges[gaps.n_ranges];
        gaps.n_ranges +=
            measure(is_range ? &listed->items[1] : listed, &range->unit, &range->high) &&
            measure(is_range ? &listed->items[0] : listed, &range->unit, &range->low);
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
