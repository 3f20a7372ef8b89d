/* What a loaded model tells of itself, and single records. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "scorer/scorer.h"

enum { STACK_VALUES = 128 };

catclust_status cc_fail(catclust_error *error, catclust_status status, const char *format, ...) {
    if (!error) return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->row = error->column = -1;
    return status;
}

catclust_status cc_explain(catclust_error *error, catclust_status status) {
    return status ? cc_fail(error, status, "%s", catclust_status_message(status)) : status;
}

void catclust_model_free(catclust_model *model) {
    if (!model) return;
    catclust_assigner_free(model->rule.centres);
    catclust_metric_free(model->rule.metric);
    catclust_table_free(model->rule.medoids);
    catclust_layout_free(model->layout);
    cc_arena_free(model->arena);
}

const char *catclust_model_method(const catclust_model *model) {
    return model ? model->method : NULL;
}

int32_t catclust_model_clusters(const catclust_model *model) {
    return model ? model->n_clusters : 0;
}

int64_t catclust_model_columns(const catclust_model *model) { return model ? model->n_inputs : 0; }

const char *catclust_model_column_name(const catclust_model *model, int64_t column) {
    return model && column >= 0 && column < model->n_inputs ? model->names[column]->text : NULL;
}

int32_t *cc_name_entry(const catclust_model *model, const char *name, int64_t length) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < length; i++) hash = 33 * hash + (uint8_t)name[i];
    for (uint64_t at = hash * 0x9e3779b97f4a7c15u >> 40;; at++) {
        int32_t *entry = &model->by_name[at & model->name_mask];
        if (!*entry) return entry;
        const catclust_value *known = model->names[*entry - 1];
        if (known->length == length && !memcmp(known->text, name, (size_t)length)) return entry;
    }
}

/* Points each input at its value. The pointers start null, which is a missing cell. */
static catclust_status match(const catclust_model *model, const char *const *names,
                             const catclust_value *values, int64_t n_values,
                             const catclust_value **found, catclust_error *error) {
    if (!names && cc_position_of(model, 0, n_values) < 0)
        return cc_fail(error, CATCLUST_INVALID, "The model has %lld columns, but got %lld values.",
                       (long long)model->n_inputs, (long long)n_values);
    for (int64_t j = 0; !names && j < model->n_inputs; j++)
        found[j] = &values[cc_position_of(model, j, n_values)];
    for (int64_t i = 0; names && i < n_values; i++) {
        if (!names[i]) return cc_fail(error, CATCLUST_INVALID, "Name %lld is null.", (long long)i);
        const int32_t entry = *cc_name_entry(model, names[i], (int64_t)strlen(names[i]));
        if (!entry) continue;
        if (found[entry - 1])
            return cc_fail(error, CATCLUST_INVALID, "Column '%.100s' is given twice.", names[i]);
        found[entry - 1] = &values[i];
    }
    return CATCLUST_OK;
}

static void fetch_found(const void *context, int64_t input, int64_t first, int count,
                        catclust_value *cells, cc_arena *arena) {
    const catclust_value *found = ((const catclust_value *const *)context)[input];
    (void)first, (void)count, (void)arena;
    *cells = found ? *found : catclust_null();
}

catclust_status catclust_model_predict(const catclust_model *model, const char *const *names,
                                       const catclust_value *values, int64_t n_values,
                                       int32_t *label, catclust_error *error) {
    if (!model || !values || n_values < 0 || !label) return cc_explain(error, CATCLUST_INVALID);
    cc_arena arena = {0};
    const catclust_value *stack[STACK_VALUES];
    const catclust_value **found = model->n_inputs <= STACK_VALUES
                                       ? memset(stack, 0, (size_t)model->n_inputs * sizeof *stack)
                                       : CC_NEW(&arena, const catclust_value *, model->n_inputs);
    catclust_status status = found ? match(model, names, values, n_values, found, error)
                                   : cc_explain(error, CATCLUST_NO_MEMORY);
    if (!status)
        status = cc_score(model, (cc_records){fetch_found, found, 1}, label, NULL, NULL, error);
    cc_arena_free(arena);
    return status;
}
