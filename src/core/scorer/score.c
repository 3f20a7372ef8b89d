/* From raw cells to labels, a chunk of rows at a time. */
#include <math.h>
#include <string.h>

#include "scorer/scorer.h"

static const double TAU = 6.283185307179586;

enum {
    STACK_BYTES = 24 << 10, /* a table that fits takes no allocation */
    STACK_CODES = 256,
    CHUNK_TILES = 8,
    WIDE_FEATURES = 256, /* with more, a chunk is one tile */
};

typedef struct {
    const catclust_model *model;
    catclust_table table;
    cc_arena arena;
    int32_t *codes; /* room for the items of sets */
    int64_t n_codes;
    bool has_unseen;
} chunk;

static double coordinate(const cc_packed_column *feature, double number) {
    const double angle = cc_phase(number, feature->period) * (TAU / feature->period);
    const double unit = feature->step == CC_STEP_COSINE ? cos(angle) : sin(angle);
    return rint(unit * 1e15) / 1e15 * (sqrt(2) * feature->period / TAU);
}

static cc_cell_status pack_items(chunk *self, const cc_packed_column *feature, int64_t row,
                                 const catclust_value *cell) {
    const cc_input *input = &self->model->inputs[feature->input];
    const int64_t capacity = cc_set_capacity(input, cell);
    if (capacity > self->n_codes) {
        self->n_codes = cc_max(capacity, 16 * STACK_CODES);
        if (!(self->codes = CC_NEW(&self->arena, int32_t, self->n_codes))) return CC_CELL_NO_MEMORY;
    }
    int64_t count;
    const cc_cell_status status = cc_read_set(input, cell, self->codes, &count);
    if (status) return status;
    cc_put_items(&self->table, row, feature->place, self->codes, count);
    self->has_unseen |= count && self->codes[count - 1] > input->n_levels;
    self->codes += count, self->n_codes -= count;
    return CC_CELL_OK;
}

static cc_cell_status pack_cell(chunk *self, const cc_packed_column *feature, int64_t row,
                                const catclust_value *cell) {
    const cc_input *input = &self->model->inputs[feature->input];
    if (feature->step == CC_STEP_ITEMS) return pack_items(self, feature, row, cell);
    int32_t code = CC_MISSING;
    double x = NAN;
    const cc_cell_status status = input->kind == CC_INPUT_NUMBER
                                      ? cc_read_number(input, cell, &x)
                                      : cc_read_level(input, cell, &code);
    if (status) return status;
    if (isinf(x)) return CC_CELL_INFINITE;
    self->has_unseen |= code > input->n_levels;
    switch (feature->step) {
    case CC_STEP_HURDLE: code = isnan(x) ? CC_MISSING : 1 + (x <= feature->low); /* fall through */
    case CC_STEP_CODE: cc_put_code(&self->table, row, feature->place, code); return CC_CELL_OK;
    case CC_STEP_NUMBER:
        x = x <= feature->low ? NAN : feature->scale != 0 ? asinh(x / feature->scale) : x;
        break;
    case CC_STEP_LOOKUP: x = feature->values[code]; break;
    case CC_STEP_PHASE: x = cc_phase(x, feature->period); break;
    case CC_STEP_COSINE:
    case CC_STEP_SINE: x = coordinate(feature, x + input->offset); break;
    default: x = NAN;
    }
    x = (x - feature->origin) / feature->unit;
    return cc_put_number(&self->table, row, feature->place, x) ? CC_CELL_OK : CC_CELL_INFINITE;
}

static catclust_status refuse(const catclust_model *model, cc_cell_status status, int64_t row,
                              int64_t input, catclust_error *error) {
    if (status == CC_CELL_NO_MEMORY) return cc_explain(error, CATCLUST_NO_MEMORY);
    cc_fail(error, CATCLUST_BAD_CELL, "Column '%.100s', in row %lld, %s.",
            model->names[input]->text, (long long)row,
            status == CC_CELL_INFINITE ? "is infinite, or too large to square"
                                       : cc_cell_message(status));
    if (error) error->row = row, error->column = input;
    return CATCLUST_BAD_CELL;
}

static catclust_status pack_chunk(chunk *self, const cc_records *records, int64_t first,
                                  catclust_error *error) {
    const catclust_model *model = self->model;
    for (int64_t f = 0; f < model->n_features; f++) {
        const cc_packed_column *feature = &model->features[f];
        for (int64_t tile = 0; tile < self->table.n_tiles; tile++) {
            catclust_value cells[CC_TILE];
            const int64_t start = tile * CC_TILE;
            const int count = cc_rows_in_tile(self->table.n_rows, tile);
            records->fetch(records->context, feature->input, first + start, count, cells,
                           &self->arena);
            if (self->arena.failed) return cc_explain(error, CATCLUST_NO_MEMORY);
            for (int r = 0; r < count; r++) {
                const cc_cell_status status = pack_cell(self, feature, start + r, &cells[r]);
                if (status) return refuse(model, status, first + start + r, feature->input, error);
            }
        }
    }
    return CATCLUST_OK;
}

static catclust_status score_chunk(const catclust_model *model, const cc_records *records,
                                   int64_t first, int64_t n_rows, int32_t *labels, bool *has_unseen,
                                   catclust_isa isa, catclust_error *error) {
    const catclust_layout *layout = model->layout;
    const int64_t n_tiles = cc_ceil_div(n_rows, CC_TILE), height = n_tiles * CC_TILE;
    const int64_t numbers = height * layout->n_planes;
    const int64_t entries = numbers + height * layout->n_numbers * (int64_t)sizeof(double);
    const int64_t magnitudes = entries + height * layout->n_blocks * (int64_t)sizeof(cc_entries);
    const int64_t size = magnitudes + layout->n_numbers * (int64_t)sizeof(double);

    _Alignas(64) uint8_t stack[STACK_BYTES];
    int32_t codes[STACK_CODES];
    chunk self = {model, .codes = codes, STACK_CODES};
    uint8_t *memory =
        size <= STACK_BYTES ? memset(stack, 0, (size_t)size) : cc_allocate(&self.arena, size, 1);
    if (!memory) return cc_explain(error, CATCLUST_NO_MEMORY);
    self.table = (catclust_table){layout, n_rows, n_tiles, memory, memory + numbers};
    self.table.total_weight = (double)n_rows;
    self.table.magnitudes = (double *)(memory + magnitudes);
    if (layout->n_blocks) self.table.entries = (cc_entries *)(memory + entries);

    catclust_status status = pack_chunk(&self, records, first, error);
    if (!status)
        status = cc_explain(error, cc_apply_rule(model, &self.table, labels, isa, &self.arena));
    if (has_unseen && self.has_unseen) __atomic_store_n(has_unseen, true, __ATOMIC_RELAXED);
    cc_arena_free(self.arena);
    return status;
}

typedef struct {
    const catclust_model *model;
    const cc_records *records;
    int32_t *labels;
    bool *has_unseen;
    catclust_isa isa;
    int64_t chunk_rows, first_failed;
} scoring;

static catclust_status score_nth(const scoring *self, int64_t index, catclust_error *error) {
    const int64_t first = index * self->chunk_rows;
    const int64_t n_rows = cc_min(self->chunk_rows, self->records->n_rows - first);
    return score_chunk(self->model, self->records, first, n_rows, self->labels + first,
                       self->has_unseen, self->isa, error);
}

static void score_task(cc_worker worker, int64_t index) {
    scoring *self = worker.context;
    if (index < __atomic_load_n(&self->first_failed, __ATOMIC_RELAXED) &&
        score_nth(self, index, NULL))
        cc_atomic_min(&self->first_failed, index);
}

catclust_status cc_score(const catclust_model *model, cc_records records, int32_t *labels,
                         bool *has_unseen, const catclust_options *options, catclust_error *error) {
    scoring self = {model, &records, labels, has_unseen, .first_failed = INT64_MAX};
    self.isa = options ? options->isa : CATCLUST_ISA_BEST;
    self.chunk_rows = CC_TILE * (model->n_features > WIDE_FEATURES ? 1 : CHUNK_TILES);
    if (has_unseen) *has_unseen = false;
    if (records.n_rows == 1 && !options) return score_nth(&self, 0, error);

    cc_run run = cc_begin(options);
    const double cell_ns = 20 + 0.2 * model->rule.n_outcomes;
    const cc_job job = {cc_ceil_div(records.n_rows, self.chunk_rows),
                        cell_ns * (double)(self.chunk_rows * model->n_features),
                        .is_whole_run = true, &self};
    if (job.n_tasks) cc_parallel_for(&run, job, score_task);
    catclust_status status = cc_explain(error, cc_end(&run));
    if (status || self.first_failed == INT64_MAX) return status;
    /* The first chunk that failed tells its error. If it now passes, memory had run out. */
    status = score_nth(&self, self.first_failed, error);
    return status ? status : cc_explain(error, CATCLUST_NO_MEMORY);
}

static void fetch_value(const void *values, int64_t input, int64_t first, int count,
                        catclust_value *cells, cc_arena *arena) {
    (void)first, (void)count, (void)arena;
    *cells = ((const catclust_value *)values)[input];
}

catclust_status cc_score_values(const catclust_model *model, const catclust_value *values,
                                int32_t *label, bool *has_unseen, catclust_error *error) {
    return cc_score(model, (cc_records){fetch_value, values, 1}, label, has_unseen, NULL, error);
}
