#include "cells/input.h"

#include <math.h>
#include <stdlib.h>

static bool are_well_formed(const catclust_value *values, int64_t n) {
    if (n < 0 || n > INT32_MAX - 2 || (n && !values)) return false;
    for (int64_t i = 0; i < n; i++)
        if (!cc_is_well_formed(&values[i])) return false;
    return true;
}

static bool has_sound_bins(const cc_input *input) {
    if (input->n_edges < 0 || input->n_edges > input->n_levels) return false;
    if (input->n_edges && !input->edges) return false;
    for (int64_t i = 0; i < input->n_edges; i++)
        if (!(input->edges[i] >= (i ? input->edges[i - 1] : -INFINITY))) return false;
    return input->kind == CC_INPUT_BIN || (input->period > 0 && isfinite(input->period));
}

static bool is_sound(const cc_input *input) {
    bool has_bins = input->kind == CC_INPUT_BIN || input->kind == CC_INPUT_ARC;
    return (unsigned)input->kind <= CC_INPUT_SET && (unsigned)input->text <= CC_TEXT_PARSED &&
           (unsigned)input->unit <= CC_UNIT_PERIOD && isfinite(input->offset) &&
           are_well_formed(input->levels, input->n_levels) &&
           are_well_formed(input->missing_values, input->n_missing_values) &&
           cc_is_well_formed(&input->separator) && (!has_bins || has_sound_bins(input)) &&
           (input->kind != CC_INPUT_PRESENCE || input->n_levels == 2);
}

static int32_t unseen_code(const cc_input *input) { return (int32_t)input->n_levels + 1; }

catclust_status cc_input_prepare(cc_input *input, cc_arena *arena) {
    if (!is_sound(input)) return CATCLUST_INVALID;
    input->missing_code = input->missing_is_level ? unseen_code(input) : 0;
    input->lookup = (cc_levels){input->text};
    for (int32_t i = 0; i < input->n_levels; i++)
        if (input->levels[i].type == CATCLUST_VALUE_NULL)
            input->missing_code = i + 1;
        else
            cc_levels_add(&input->lookup, &input->levels[i], i + 1, arena);
    input->gaps = cc_gaps_of(input->missing_values, input->n_missing_values, arena);
    return arena->failed ? CATCLUST_NO_MEMORY : CATCLUST_OK;
}

/* The rules that come before a cell is measured or looked up. A gap comes out as null. */
static catclust_value conform(const cc_input *input, const catclust_value *cell,
                              cc_scratch *scratch) {
    if (input->n_missing_values && cc_is_listed(&input->gaps, cell, scratch))
        return catclust_null();
    if (input->is_ticks) {
        int presence = cc_read_tick(cell, scratch);
        return presence < 0 ? *cell : catclust_integer(presence);
    }
    if (cc_is_blank(cell)) return catclust_null();
    if (cell->type != CATCLUST_VALUE_TEXT || input->text != CC_TEXT_PARSED) return *cell;
    if (input->kind == CC_INPUT_NUMBER || input->kind == CC_INPUT_BIN ||
        input->kind == CC_INPUT_ARC)
        return cc_is_gap_word(cc_text_of(cell)) ? catclust_null() : *cell;
    return cc_parse_level(cc_text_of(cell), NULL, scratch);
}

static cc_cell_status finish(cc_scratch *scratch, cc_cell_status status) {
    if (scratch->arena.newest) cc_arena_free(scratch->arena);
    return scratch->arena.failed ? CC_CELL_NO_MEMORY : status;
}

static cc_cell_status measure(const cc_input *input, catclust_value value, double *number) {
    *number = NAN;
    if (value.type == CATCLUST_VALUE_NULL || (input->is_empty && input->kind == CC_INPUT_NUMBER))
        return CC_CELL_OK;
    if (value.type == CATCLUST_VALUE_TEXT) value = cc_parse(cc_text_of(&value), NULL);
    if (value.type == CATCLUST_VALUE_NULL || value.type == CATCLUST_VALUE_LIST)
        return CC_CELL_NOT_NUMBER;
    cc_unit unit = cc_unit_of(&value);
    /* Polars holds periods as their ordinals. */
    if (!cc_units_agree(unit == CC_UNIT_PERIOD ? CC_UNIT_NUMBER : unit,
                        input->unit == CC_UNIT_PERIOD ? CC_UNIT_NUMBER : input->unit))
        return CC_CELL_WRONG_UNIT;
    if (input->text == CC_TEXT_PARSED && !input->is_empty && cc_units_agree(unit, CC_UNIT_DATE) &&
        (value.type == CATCLUST_VALUE_INSTANT) != input->has_zone)
        return CC_CELL_WRONG_CLOCK;
    *number = cc_distance_from(&value, input->offset);
    return isinf(*number) ? CC_CELL_INFINITE : CC_CELL_OK;
}

cc_cell_status cc_read_number(const cc_input *input, const catclust_value *cell, double *number) {
    if (!cc_is_well_formed(cell)) return CC_CELL_INVALID;
    cc_scratch scratch;
    scratch.arena = (cc_arena){0};
    return finish(&scratch, measure(input, conform(input, cell, &scratch), number));
}

double cc_phase(double number, double period) {
    double phase = fmod(number, period);
    if (phase < 0) phase += period;
    return phase == period ? 0 : phase + 0.0; /* a tiny negative number gives the period */
}

static int32_t bin_of(const cc_input *input, double number) {
    if (isnan(number)) return input->missing_code;
    if (input->kind == CC_INPUT_ARC) {
        double end = input->n_edges ? input->edges[input->n_edges - 1] : input->period;
        number = cc_phase(number, input->period);
        if (number <= end - input->period) number += input->period;
        if (number > end) number -= input->period;
    }
    int64_t low = 0, high = input->n_edges;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (input->edges[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low + 1;
}

static int32_t level_of(const cc_input *input, const catclust_value *value, cc_scratch *scratch) {
    if (value->type == CATCLUST_VALUE_NULL) return input->missing_code;
    int32_t code = cc_levels_find(&input->lookup, value, scratch);
    if (!code)
        code = input->kind == CC_INPUT_PRESENCE ? 1 + cc_as_presence(value)
                                                : cc_levels_find_number(&input->lookup, value);
    return code ? code : unseen_code(input);
}

cc_cell_status cc_read_level(const cc_input *input, const catclust_value *cell, int32_t *code) {
    if (input->kind == CC_INPUT_BIN || input->kind == CC_INPUT_ARC) {
        double number;
        cc_cell_status status = cc_read_number(input, cell, &number);
        if (status == CC_CELL_OK) *code = bin_of(input, number);
        return status;
    }
    if (!cc_is_well_formed(cell)) return CC_CELL_INVALID;
    cc_scratch scratch;
    scratch.arena = (cc_arena){0};
    catclust_value value = conform(input, cell, &scratch);
    *code = level_of(input, &value, &scratch);
    bool is_infinite = value.type == CATCLUST_VALUE_NUMBER && isinf(value.number);
    return finish(&scratch,
                  is_infinite && *code == unseen_code(input) ? CC_CELL_INFINITE : CC_CELL_OK);
}

static bool is_joined(const cc_input *input, const catclust_value *cell) {
    return cell->type == CATCLUST_VALUE_TEXT && input->separator.type == CATCLUST_VALUE_TEXT &&
           input->separator.length > 0;
}

int64_t cc_set_capacity(const cc_input *input, const catclust_value *cell) {
    if (cell->type == CATCLUST_VALUE_LIST) return cc_max(cell->length, 1);
    /* Every item that counts has a byte, and all but the last a separator. */
    return is_joined(input, cell) ? cc_max(cell->length, 0) / 2 + 1 : 1;
}

typedef struct {
    const cc_input *input;
    int32_t *codes;
    int64_t n_codes;
    cc_levels unseen;
    cc_scratch scratch;
} set_reader;

static void add_item(set_reader *reader, catclust_value item) {
    if (cc_is_blank(&item)) return;
    int32_t code = level_of(reader->input, &item, &reader->scratch);
    if (code == unseen_code(reader->input)) {
        if (cc_levels_find(&reader->unseen, &item, &reader->scratch)) return;
        cc_levels_add(&reader->unseen, &item, code, &reader->scratch.arena);
    }
    reader->codes[reader->n_codes++] = code;
}

static int compare_codes(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

cc_cell_status cc_read_set(const cc_input *input, const catclust_value *cell, int32_t *codes,
                           int64_t *n_codes) {
    if (!cc_is_well_formed(cell)) return CC_CELL_INVALID;
    set_reader reader = {.input = input, .codes = codes};
    catclust_value value = conform(input, cell, &reader.scratch);
    if (value.type == CATCLUST_VALUE_NULL)
        codes[reader.n_codes++] = 0;
    else if (value.type == CATCLUST_VALUE_LIST)
        for (int64_t i = 0; i < value.length; i++) add_item(&reader, value.items[i]);
    else if (is_joined(input, &value))
        for (cc_text rest = cc_text_of(&value); rest.length >= 0;)
            add_item(&reader, cc_text_value(cc_next_item(&rest, cc_text_of(&input->separator))));
    else
        add_item(&reader, value);

    qsort(codes, (size_t)reader.n_codes, sizeof *codes, compare_codes);
    *n_codes = 0;
    for (int64_t i = 0; i < reader.n_codes; i++)
        if (!i || codes[i] != codes[*n_codes - 1] || codes[i] == unseen_code(input))
            codes[(*n_codes)++] = codes[i];
    return finish(&reader.scratch, CC_CELL_OK);
}

const char *cc_cell_message(cc_cell_status status) {
    switch (status) {
    case CC_CELL_OK: return "was read";
    case CC_CELL_NOT_NUMBER:
        return "is numeric, but holds something else. Write numbers as 1234.5 and dates as "
               "2024-03-31";
    case CC_CELL_WRONG_UNIT:
        return "holds another unit than at the fit: numbers, dates, times and durations differ";
    case CC_CELL_WRONG_CLOCK: return "mixes times that have a zone with times that have none";
    case CC_CELL_INFINITE: return "is infinite (inf) or too large for a float";
    case CC_CELL_NO_MEMORY: return "could not be read for lack of memory";
    default: return "holds a value with a wrong type, length, pointer or nanoseconds";
    }
}
