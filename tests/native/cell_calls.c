/* Cells of each kind, with text so long and levels so many that every allocation is reached. */
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"
#include "cells/input.h"

enum { N_WORDS = 40, N_ACCENTS = 200 };

static catclust_status expect(cc_cell_status status, double found, double wanted, double *out) {
    if (status == CC_CELL_NO_MEMORY) return CATCLUST_NO_MEMORY;
    if (status != CC_CELL_OK || found != wanted) {
        fprintf(stderr, "A cell gave %g, not %g, and %s.\n", found, wanted,
                cc_cell_message(status));
        abort();
    }
    *out += found;
    return CATCLUST_OK;
}

static catclust_status has_code(const cc_input *input, const char *text, int wanted, double *out) {
    int32_t code = -1;
    catclust_value cell = catclust_text(text);
    cc_cell_status status = cc_read_level(input, &cell, &code);
    return expect(status, code, wanted, out);
}

/* The codes are compared as the digits of one number. */
static catclust_status has_set(const cc_input *input, const char *text, int wanted, double *out) {
    catclust_value cell = catclust_text(text);
    int32_t codes[cc_set_capacity(input, &cell)], digits = 0;
    int64_t n_codes = 0;
    cc_cell_status status = cc_read_set(input, &cell, codes, &n_codes);
    for (int64_t i = 0; i < n_codes; i++) digits = 10 * digits + codes[i];
    return expect(status, digits, wanted, out);
}

CALL(cells) {
    (void)data, (void)options;
    char words[N_WORDS][16], composed[2 * N_ACCENTS + 1] = "", apart[3 * N_ACCENTS + 1] = "";
    for (int i = 0; i < N_ACCENTS; i++) strcat(composed, "\xC3\xA9"), strcat(apart, "E\xCC\x81");
    catclust_value levels[N_WORDS + 1] = {catclust_text(composed)};
    for (int i = 0; i < N_WORDS; i++) {
        snprintf(words[i], sizeof words[i], "%d", i);
        levels[i + 1] = catclust_text(words[i]);
    }
    catclust_value range[] = {catclust_integer(97), catclust_integer(99)};
    catclust_value gaps[] = {catclust_text("Refused"), catclust_list(range, 2)};
    cc_input level = {.kind = CC_INPUT_LEVEL,
                      .text = CC_TEXT_FOLDED,
                      .levels = levels,
                      .n_levels = N_WORDS + 1,
                      .missing_values = gaps,
                      .n_missing_values = 2};
    cc_input set = {
        .kind = CC_INPUT_SET, .levels = levels + 1, .n_levels = 3, .separator = catclust_text(";")};
    cc_input ticks = {
        .kind = CC_INPUT_PRESENCE, .is_ticks = true, .levels = levels + 1, .n_levels = 2};
    cc_input hours = {.kind = CC_INPUT_ARC,
                      .text = CC_TEXT_PARSED,
                      .period = 24,
                      .levels = levels,
                      .n_levels = 2,
                      .edges = (double[]){4, 15},
                      .n_edges = 2};
    cc_arena arena = {0};
    catclust_status status =
        cc_input_prepare(&level, &arena) ?: cc_input_prepare(&set, &arena)
        ?: cc_input_prepare(&ticks, &arena) ?: cc_input_prepare(&hours, &arena)
        ?: has_code(&level, apart, 1, out) ?: has_code(&level, " 7", 9, out)
        ?: has_code(&level, "REFUSED", 0, out) ?: has_code(&level, "98", 0, out)
        ?: has_code(&level, "\xF0\x9F \xFF\xC3", N_WORDS + 2, out)
        ?: has_set(&set, "2; x;0;;y;x ;2", 1344, out) ?: has_set(&set, " ", 0, out)
        ?: has_code(&ticks, NULL, 1, out) ?: has_code(&ticks, "X", 2, out)
        ?: has_code(&hours, "23", 1, out) ?: has_code(&hours, "-12", 2, out)
        ?: has_code(&hours, "n/a", 0, out);
    cc_arena_free(arena);
    return status;
}
