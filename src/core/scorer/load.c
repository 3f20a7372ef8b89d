/* From a saved file to a model. Nothing in the file is trusted. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "runtime/system.h"
#include "scorer/document.h"

enum { ROLE_SET = CATCLUST_ASYMMETRIC + 1, FIRST_READ = 1 << 16 };

static void load_input(cc_document *file, cc_node node, catclust_model *model, int64_t j) {
    cc_input *input = &model->inputs[j];
    input->kind = cc_get_choice(file, node, "kind", "ignored number level presence bin arc set ");
    input->text = cc_get_choice(file, node, "text", "exact tidied folded parsed ");
    input->unit = cc_get_choice(file, node, "unit", "number date datetime time duration period ");
    input->has_zone = cc_get_flag(file, node, "has_zone");
    input->is_ticks = cc_get_flag(file, node, "is_ticks");
    input->is_empty = cc_get_flag(file, node, "is_empty");
    input->missing_is_level = cc_get_flag(file, node, "missing_is_level");
    input->offset = cc_get_number(file, node, "offset", 0);
    input->period = cc_get_number(file, node, "period", 0);
    input->levels = cc_get_values(file, node, "levels", &input->n_levels);
    input->missing_values = cc_get_values(file, node, "missing_values", &input->n_missing_values);
    input->edges = cc_get_array(file, node, "edges", "<f8", &input->n_edges);
    int64_t n;
    const catclust_value *separator = cc_get_values(file, node, "separator", &n);
    if (n) input->separator = *separator;
    const catclust_value *name = model->names[j] = cc_get_values(file, node, "name", &n);
    if (!cc_expect(file, n == 2 && name->type == CATCLUST_VALUE_TEXT, "name")) return;
    int32_t *entry = cc_name_entry(model, name->text, name->length);
    if (!*entry) *entry = (int32_t)j + 1;
    cc_expect_ok(file, cc_input_prepare(input, file->kept), "inputs");
}

static void load_inputs(cc_document *file, catclust_model *model) {
    const int64_t n = cc_get_length(file, 0, "inputs", CATCLUST_MODEL_MAX_COLUMNS);
    model->n_inputs = n;
    model->inputs = CC_NEW(file->kept, cc_input, n);
    model->names = CC_NEW(file->kept, const catclust_value *, n);
    while (model->name_mask < 4 * (uint64_t)n) model->name_mask = 2 * model->name_mask + 1;
    model->by_name = CC_NEW(file->kept, int32_t, (int64_t)model->name_mask + 1);
    cc_node node = cc_member(file, 0, "inputs") + 1;
    for (int64_t j = 0; j < n && cc_expect(file, true, ""); j++, node = cc_next_node(file, node))
        load_input(file, node, model, j);

    model->width = cc_get_count(file, 0, "width", INT32_MAX);
    model->positions = cc_get_sized(file, 0, "positions", "<i4", n);
    for (int64_t j = 0; model->positions && j < n; j++)
        cc_expect(file, model->positions[j] >= 0 && model->positions[j] < model->width,
                  "positions");
}

/* Whether a step takes what the input gives, and gives what the packed column holds. */
static bool fits(const cc_packed_column *feature, const cc_input *input, int role,
                 int64_t n_levels) {
    const bool takes_code = input->kind >= CC_INPUT_LEVEL && input->kind <= CC_INPUT_ARC;
    const bool takes_number = input->kind == CC_INPUT_NUMBER;
    const bool is_category = role == CATCLUST_NOMINAL || role == CATCLUST_ASYMMETRIC;
    if ((feature->step >= CC_STEP_NUMBER) != (role == CATCLUST_NUMERIC)) return false;
    switch (feature->step) {
    case CC_STEP_CODE: return takes_code && is_category && n_levels == input->n_levels;
    case CC_STEP_HURDLE: return takes_number && is_category && n_levels == 2;
    case CC_STEP_ITEMS:
        return input->kind == CC_INPUT_SET && role == ROLE_SET && n_levels == input->n_levels;
    case CC_STEP_LOOKUP: return takes_code && feature->values;
    case CC_STEP_NUMBER:
    case CC_STEP_GAP: return takes_number;
    default: return takes_number && feature->period > 0 && isfinite(feature->period);
    }
}

static void load_features(cc_document *file, catclust_model *model) {
    const int64_t n = cc_get_length(file, 0, "features", CATCLUST_MODEL_MAX_COLUMNS);
    model->n_features = n;
    model->features = CC_NEW(file->kept, cc_packed_column, n);
    catclust_column *columns = CC_NEW(&file->scratch, catclust_column, n);
    cc_block_column *blocks = CC_NEW(&file->scratch, cc_block_column, n);
    int64_t n_categories = 0, n_blocks = 0, n_numbers = 0, n_slots = 0;
    cc_node node = cc_member(file, 0, "features") + 1;
    for (int64_t f = 0; f < n && cc_expect(file, true, ""); f++, node = cc_next_node(file, node)) {
        cc_packed_column *feature = &model->features[f];
        feature->input = cc_get_count(file, node, "input", model->n_inputs - 1);
        const cc_input *input = &model->inputs[feature->input];
        feature->step = cc_get_choice(file, node, "step",
                                      "code hurdle items number lookup phase cosine sine gap ");
        feature->origin = cc_get_number(file, node, "origin", 0);
        feature->unit = cc_get_number(file, node, "unit", 1);
        feature->low = cc_get_number(file, node, "low", -INFINITY);
        feature->scale = cc_get_number(file, node, "scale", 0);
        feature->period = cc_get_number(file, node, "period", 0);
        feature->values = cc_get_sized(file, node, "values", "<f8", input->n_levels + 2);
        const int role = cc_get_choice(file, node, "role", "numeric nominal asymmetric set ");
        const int32_t n_levels = (int32_t)cc_get_count(file, node, "n_levels", INT32_MAX);
        const double weight = cc_get_number(file, node, "weight", NAN);
        n_slots += n_levels;
        cc_expect(file, fits(feature, input, role, n_levels) && n_slots < file->n_bytes, "step");
        cc_expect(file, isfinite(feature->origin) && isfinite(feature->unit) && feature->unit != 0,
                  "unit");
        if (role == ROLE_SET) {
            const double mean_size = cc_get_number(file, node, "mean_size", 1);
            blocks[n_blocks] = (cc_block_column){CC_SET, n_levels, false, weight, mean_size};
            feature->place = n_blocks++;
        } else {
            columns[n_categories + n_numbers] = (catclust_column){role, n_levels, weight};
            feature->place = role == CATCLUST_NUMERIC ? n_numbers++ : n_categories++;
        }
    }
    if (!cc_expect(file, true, "")) return;
    cc_expect_ok(file, cc_layout_create(columns, n - n_blocks, blocks, n_blocks, &model->layout),
                 "features");
}

static void load_numbering(cc_document *file, catclust_model *model) {
    const int32_t n = model->rule.n_outcomes;
    model->numbering = cc_get_sized(file, 0, "numbering", "<i4", n);
    model->n_clusters = model->numbering ? 0 : n;
    for (int32_t i = 0; model->numbering && i < n; i++)
        if (cc_expect(file, model->numbering[i] >= -1 && model->numbering[i] < n, "numbering"))
            model->n_clusters = (int32_t)cc_max(model->n_clusters, model->numbering[i] + 1);
}

static void load(cc_document *file, catclust_model *model) {
    if (cc_member(file, 0, "refusal") >= 0) {
        const char *refusal = cc_get_string(file, 0, "refusal");
        if (refusal) file->status = cc_fail(file->error, CATCLUST_INVALID, "%s", refusal);
    }
    model->method = cc_get_string(file, 0, "method");
    model->named = cc_get_flag(file, 0, "named");
    if (!file->status) load_inputs(file, model);
    if (!file->status) load_features(file, model);
    if (!file->status) cc_load_rule(file, cc_member(file, 0, "rule"), model);
    if (!file->status) load_numbering(file, model);
}

catclust_status catclust_model_load_memory(const void *bytes, int64_t n_bytes, catclust_model **out,
                                           catclust_error *error) {
    if (out) *out = NULL;
    if (!bytes || n_bytes < 0 || !out) return cc_explain(error, CATCLUST_INVALID);
    cc_arena arena = {0};
    catclust_model *model = CC_NEW(&arena, catclust_model, 1);
    if (!model) return cc_explain(error, CATCLUST_NO_MEMORY);
    model->arena = arena;
    cc_document file = cc_document_open(bytes, n_bytes, &model->arena, error);
    load(&file, model);
    cc_arena_free(file.scratch);
    if (file.status)
        catclust_model_free(model);
    else
        *out = model;
    return file.status;
}

/* Reads to the end, as a pipe has no size, but stops at what cannot be a model. Null if no room. */
static char *read_all(FILE *file, cc_arena *arena, int64_t *n_bytes) {
    char *bytes = NULL;
    for (int64_t room = FIRST_READ;; room = cc_min(4 * room, CATCLUST_MODEL_MAX_BYTES + 1)) {
        cc_arena old = *arena;
        *arena = (cc_arena){0};
        char *larger = CC_NEW(arena, char, room);
        if (larger && bytes) memcpy(larger, bytes, (size_t)*n_bytes);
        cc_arena_free(old);
        if (!(bytes = larger)) return NULL;
        *n_bytes += (int64_t)fread(bytes + *n_bytes, 1, (size_t)(room - *n_bytes), file);
        if (*n_bytes < room || room > CATCLUST_MODEL_MAX_BYTES || memcmp(bytes, "CATCLUST", 8))
            return bytes;
    }
}

catclust_status catclust_model_load(const char *path, catclust_model **out, catclust_error *error) {
    if (out) *out = NULL;
    if (!path || !out) return cc_explain(error, CATCLUST_INVALID);
    cc_arena arena = {0};
    int64_t n_bytes = 0;
    FILE *file = cc_open_file(path);
    const char *bytes = file ? read_all(file, &arena, &n_bytes) : NULL;
    catclust_status status;
    if (file ? ferror(file) : errno != ENOMEM)
        status =
            cc_fail(error, CATCLUST_INVALID, "Cannot read '%.160s': %s.", path, strerror(errno));
    else if (!bytes)
        status = cc_explain(error, CATCLUST_NO_MEMORY);
    else
        status = catclust_model_load_memory(bytes, n_bytes, out, error);
    if (file) fclose(file);
    cc_arena_free(arena);
    return status;
}
