/* A compiled model. Its inputs read raw cells, its features pack them into a table, and its rule
 * labels that table with the code that a fit uses. _model/scorer/plain.py explains the fields. */
#pragma once

#include "algorithms/e_step.h"
#include "catclust/distance.h"
#include "catclust/model.h"
#include "cells/input.h"
#include "table/table.h"

typedef enum {
    CC_STEP_CODE,
    CC_STEP_HURDLE,
    CC_STEP_ITEMS,
    CC_STEP_NUMBER, /* this and the later ones give numbers */
    CC_STEP_LOOKUP,
    CC_STEP_PHASE,
    CC_STEP_COSINE,
    CC_STEP_SINE,
    CC_STEP_GAP,
} cc_step_kind;

typedef struct {
    int64_t input;
    int64_t place; /* among the layout's categories, blocks or numbers */
    cc_step_kind step;
    double origin, unit, low, scale, period;
    const double *values;
} cc_packed_column;

typedef enum { CC_RULE_CENTRES, CC_RULE_MEDOIDS, CC_RULE_CLASSES, CC_RULE_SUMMARIES } cc_rule_kind;

/* Only the members of its kind are set. */
typedef struct {
    cc_rule_kind kind;
    int32_t n_outcomes;
    catclust_assigner *centres;
    catclust_metric *metric;
    catclust_table *medoids;
    cc_mixture classes;
    const double *panels, *limits;
    int32_t n_panels;
} cc_rule;

struct catclust_model {
    const char *method;
    bool named;
    int32_t n_clusters;
    int64_t n_inputs, n_features, width;
    cc_input *inputs;
    const catclust_value **names; /* per input: its text, which ends with a zero, then as it was */
    int32_t *by_name;             /* a hash table of input + 1, with linear probing */
    uint64_t name_mask;
    const int32_t *positions, *numbering; /* or null */
    cc_packed_column *features;
    catclust_layout *layout;
    cc_rule rule;
    cc_arena arena;
};

/* Writes the message, and returns the status. */
__attribute__((format(printf, 3, 4))) catclust_status cc_fail(catclust_error *error,
                                                              catclust_status status,
                                                              const char *format, ...);

/* Gives a failure that has no cause to name its status's own message. */
catclust_status cc_explain(catclust_error *error, catclust_status status);

/* The entry of `by_name` that holds a name, or else the empty one where it would go. */
int32_t *cc_name_entry(const catclust_model *model, const char *name, int64_t length);

/* Where an input is among n columns without names, or -1 if the model does not take so many. */
static inline int64_t cc_position_of(const catclust_model *model, int64_t input, int64_t n) {
    if (model->positions && n == model->width) return model->positions[input];
    return n == model->n_inputs ? input : -1;
}

/* Rows of raw cells. `fetch` gives up to CC_TILE of one input's, and may keep lists in the arena.
 * A cell that it cannot make has a type that is out of range. */
typedef struct {
    void (*fetch)(const void *context, int64_t input, int64_t first, int count,
                  catclust_value *cells, cc_arena *arena);
    const void *context;
    int64_t n_rows;
} cc_records;

/* Labels the rows. `has_unseen`, if not null, is set if any has a level that the fit never saw. */
catclust_status cc_score(const catclust_model *model, cc_records records, int32_t *labels,
                         bool *has_unseen, const catclust_options *options, catclust_error *error);

/* The same for one record, with a value for each input. */
catclust_status cc_score_values(const catclust_model *model, const catclust_value *values,
                                int32_t *label, bool *has_unseen, catclust_error *error);

/* Writes the label of each packed row, on the calling thread. */
catclust_status cc_apply_rule(const catclust_model *model, const catclust_table *table,
                              int32_t *labels, catclust_isa isa, cc_arena *arena);

/* These write one cell of a table of zeros, and keep its flags and bounds true. */
static inline void cc_put_code(catclust_table *table, int64_t row, int64_t j, int32_t code) {
    const cc_category *column = &table->layout->categories[j];
    uint8_t *codes = cc_row_codes(table, row);
    cc_write_code(column, codes, CC_TILE, code);
    if (code == CC_MISSING)
        table->code_gaps = true;
    else
        codes[table->layout->groups[column->group].observed_plane * CC_TILE]++;
}

/* False if the number is too large to square. */
static inline bool cc_put_number(catclust_table *table, int64_t row, int64_t j, double number) {
    const double size = __builtin_fabs(number);
    ((double *)cc_row_numbers(table, row).first)[j * CC_TILE] = number;
    table->number_gaps |= number != number;
    if (size > table->magnitudes[j]) table->magnitudes[j] = size;
    return !(size > CC_LARGEST_NUMBER);
}

/* The codes are borrowed. */
static inline void cc_put_items(catclust_table *table, int64_t row, int64_t j, const int32_t *codes,
                                int64_t count) {
    cc_entries *entries = cc_row_entries(table, row) + j;
    *entries = (cc_entries){codes, NULL, count, (double)count};
    table->code_gaps |= cc_is_missing(entries);
    table->n_entries += count;
    table->largest_entry = 1;
}
