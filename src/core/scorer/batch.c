/* Scoring an Arrow record batch. */
#include <string.h>

#include "scorer/arrow.h"

typedef struct {
    const struct ArrowArray *rows;
    const cc_arrow_column **columns; /* per input */
} batch;

static void fetch_batch(const void *context, int64_t input, int64_t first, int count,
                        catclust_value *cells, cc_arena *arena) {
    const batch *self = context;
    cc_arrow_read(self->columns[input], self->rows->offset + first, count, cells, arena);
    for (int r = 0; self->rows->null_count && r < count; r++)
        if (cc_arrow_is_null(self->rows, first + r)) cells[r] = catclust_null();
}

static bool is_batch(const struct ArrowSchema *schema, const struct ArrowArray *array) {
    if (!schema->release || !array->release || !schema->format || strcmp(schema->format, "+s") ||
        schema->n_children != array->n_children || array->n_children < 1 || !schema->children ||
        !array->children || array->length < 0 || array->offset < 0 ||
        (array->null_count && (array->n_buffers < 1 || !array->buffers)))
        return false;
    for (int64_t i = 0; i < array->n_children; i++)
        if (!schema->children[i] || !schema->children[i]->format || !array->children[i] ||
            array->children[i]->length < array->offset ||
            array->children[i]->length - array->offset < array->length)
            return false;
    return true;
}

/* Writes each input's child + 1, or leaves 0. */
static catclust_status match(const catclust_model *model, const struct ArrowSchema *schema,
                             int64_t *children, catclust_error *error) {
    const int64_t n = schema->n_children;
    if (!model->named && cc_position_of(model, 0, n) < 0)
        return cc_fail(error, CATCLUST_INVALID, "The model has %lld columns, but the batch %lld.",
                       (long long)model->n_inputs, (long long)n);
    for (int64_t j = 0; !model->named && j < model->n_inputs; j++)
        children[j] = cc_position_of(model, j, n) + 1;
    for (int64_t i = 0; model->named && i < n; i++) {
        const char *name = schema->children[i]->name;
        const int32_t entry = name ? *cc_name_entry(model, name, (int64_t)strlen(name)) : 0;
        if (!entry) continue;
        if (children[entry - 1])
            return cc_fail(error, CATCLUST_INVALID, "Column '%.100s' is given twice.", name);
        children[entry - 1] = i + 1;
    }
    return CATCLUST_OK;
}

static catclust_status open_columns(const catclust_model *model, const struct ArrowSchema *schema,
                                    batch *self, cc_arena *arena, catclust_error *error) {
    int64_t *children = CC_NEW(arena, int64_t, model->n_inputs);
    self->columns = CC_NEW(arena, const cc_arrow_column *, model->n_inputs);
    if (arena->failed) return cc_explain(error, CATCLUST_NO_MEMORY);
    const catclust_status status = match(model, schema, children, error);
    for (int64_t j = 0; !status && j < model->n_inputs; j++) {
        if (model->inputs[j].kind == CC_INPUT_IGNORED) continue;
        const char *name = model->names[j]->text;
        if (!children[j])
            return cc_fail(error, CATCLUST_INVALID, "The batch lacks column '%.100s'.", name);
        const struct ArrowSchema *child = schema->children[children[j] - 1];
        self->columns[j] = cc_arrow_open(child, self->rows->children[children[j] - 1], arena);
        if (arena->failed) return cc_explain(error, CATCLUST_NO_MEMORY);
        if (!self->columns[j])
            return cc_fail(error, CATCLUST_INVALID,
                           "Column '%.100s', of the Arrow format '%.40s', is malformed or has a "
                           "type that cannot be read.",
                           name, child->format);
    }
    return status;
}

catclust_status catclust_model_predict_arrow(const catclust_model *model,
                                             const struct ArrowSchema *schema,
                                             const struct ArrowArray *array, int32_t *labels,
                                             const catclust_options *options,
                                             catclust_error *error) {
    if (!model || !schema || !array || !labels) return cc_explain(error, CATCLUST_INVALID);
    if (!is_batch(schema, array))
        return cc_fail(error, CATCLUST_INVALID,
                       "The batch is not a well-formed struct array, or has been released.");
    cc_arena arena = {0};
    batch self = {array};
    catclust_status status = open_columns(model, schema, &self, &arena, error);
    const cc_records records = {fetch_batch, &self, array->length};
    if (!status) status = cc_score(model, records, labels, NULL, options, error);
    cc_arena_free(arena);
    return status;
}
