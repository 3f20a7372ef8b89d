/* The rules by which a column's raw cell becomes a number, a code or a set of codes.
 *
 * They apply in this order: blanks and listed values become gaps; ticks become 0 and 1; text is
 * parsed, if that is the column's rule; a number loses the offset, or a level is looked up.
 * A prepared input is read-only, so any number of threads may read cells by it. */
#pragma once

#include "catclust/options.h"
#include "cells/levels.h"

typedef enum {
    CC_INPUT_IGNORED,
    CC_INPUT_NUMBER,
    CC_INPUT_LEVEL,
    CC_INPUT_PRESENCE, /* two levels, absence and presence, however they are spelt */
    CC_INPUT_BIN,
    CC_INPUT_ARC, /* bins on a circle; the last edge is where it is opened */
    CC_INPUT_SET,
} cc_input_kind;

/* Everything is borrowed. Levels have the codes 1 and up; a gap is 0, and an unseen level
 * n_levels + 1. A null among the levels gives gaps its code. */
typedef struct {
    cc_input_kind kind;
    cc_text_rule text;
    cc_unit unit;
    bool has_zone;
    bool is_ticks;
    bool is_empty; /* the fit saw no value, so any cell of a column of numbers is a gap */
    bool missing_is_level;
    double offset;
    double period; /* of arcs */
    const catclust_value *levels;
    int64_t n_levels;
    const catclust_value *missing_values; /* a list of two is a range */
    int64_t n_missing_values;
    const double *edges; /* the upper bound, included, of each bin but the last */
    int64_t n_edges;
    catclust_value separator; /* text, or null */

    /* Set by cc_input_prepare. */
    int32_t missing_code;
    cc_levels lookup;
    cc_gaps gaps;
} cc_input;

typedef enum {
    CC_CELL_OK,
    CC_CELL_INVALID, /* no well-formed catclust_value */
    CC_CELL_NOT_NUMBER,
    CC_CELL_WRONG_UNIT,
    CC_CELL_WRONG_CLOCK,
    CC_CELL_INFINITE,
    CC_CELL_NO_MEMORY,
} cc_cell_status;

/* Checks every field, and builds the look-ups in the arena. No code that a prepared input gives
 * is above n_levels + 1. */
catclust_status cc_input_prepare(cc_input *input, cc_arena *arena);

/* For CC_INPUT_NUMBER. The number is less the offset, and NaN for a gap. */
cc_cell_status cc_read_number(const cc_input *input, const catclust_value *cell, double *number);

/* For levels, presences, bins and arcs. */
cc_cell_status cc_read_level(const cc_input *input, const catclust_value *cell, int32_t *code);

/* The most codes that cc_read_set can write for a cell; at least 1. */
int64_t cc_set_capacity(const cc_input *input, const catclust_value *cell);

/* Writes rising codes, with n_levels + 1 once for each distinct unseen item. A gap is one 0. */
cc_cell_status cc_read_set(const cc_input *input, const catclust_value *cell, int32_t *codes,
                           int64_t *n_codes);

/* What is wrong, to follow "Column 'x' ". */
const char *cc_cell_message(cc_cell_status status);

/* Brings a number within [0, period). NaN stays. */
double cc_phase(double number, double period);
