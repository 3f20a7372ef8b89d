/* Measuring rows against centres. */
#include <math.h>
#include <string.h>

#include "model/block_centres.h"
#include "model/centres.h"
#include "model/filters.h"

catclust_assigner *cc_assigner_new(cc_arena *arena, const catclust_layout *layout,
                                   catclust_centre_kind kind, int32_t n_centres) {
    catclust_assigner *assigner = CC_NEW(arena, catclust_assigner, 1);
    if (!assigner) return NULL;
    catclust_metric_spec spec = {CATCLUST_MISMATCH, CATCLUST_SUM, 1, .squared = true};
    assigner->kind = kind;
    assigner->metric = cc_metric(arena, layout, spec);
    assigner->metric.looks_up =
        kind != CATCLUST_MODES && (layout->n_categories || !layout->n_blocks);
    assigner->probes = cc_probes_new(arena, &assigner->metric, n_centres);
    assigner->probes.block_kind = kind;
    if (layout->n_blocks)
        assigner->probes.block_terms =
            CC_NEW(arena, double, cc_ceil_div(n_centres, CC_BATCH) * CC_BATCH * layout->n_slots);
    cc_prepare_filters(arena, assigner);
    return arena->failed ? NULL : assigner;
}

void cc_assigner_weigh(cc_arena *arena, catclust_assigner *assigner, const double *weights) {
    const catclust_layout *layout = assigner->metric.layout;
    double *coefficients = CC_NEW(arena, double, layout->n_numbers);
    for (int64_t j = 0; coefficients && j < layout->n_numbers; j++)
        coefficients[j] = layout->number_weights[j] * weights[layout->n_slots + j];
    assigner->metric.coefficients = coefficients;
    assigner->metric.unit_coefficients = false;
    assigner->probes.slot_weights = weights;
    assigner->probes.rounded = NULL;
}

static void set_terms(const catclust_assigner *assigner, const cc_category *column,
                      const double *centre, double *terms) {
    const double *f = centre + column->slot;
    const double *w =
        assigner->probes.slot_weights ? assigner->probes.slot_weights + column->slot : NULL;
    bool means = assigner->kind == CATCLUST_MEANS;
    double squares = 0;
    for (int32_t code = 1; means && code <= column->n_levels + 1; code++)
        squares += (w ? w[code] : 1) * f[code] * f[code];
    for (int32_t code = 1; code <= column->n_levels + 1; code++) {
        /* Summing the other levels apart from this one keeps the cost from rounding below 0. */
        double own = code <= column->n_levels ? f[code] : 0, miss = 1 - own;
        double weight = w ? w[code] : 1;
        double cost = means ? weight * miss * miss + (squares - weight * own * own) : weight * miss;
        terms[(column->slot + code) * CC_BATCH] = column->weight * cost;
    }
}

void cc_assigner_set(catclust_assigner *assigner, int32_t index, const double *centre) {
    cc_probes *probes = &assigner->probes;
    const catclust_layout *layout = assigner->metric.layout;
    cc_probe_begin(probes, index, cc_plain_numbers(centre + layout->n_slots));
    if (probes->floats) cc_narrow_numbers(assigner, index);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (assigner->kind != CATCLUST_MODES) {
            set_terms(assigner, column, centre, cc_probe_table(probes, probes->terms, index));
        } else {
            int32_t mode = cc_mode(column, centre);
            cc_probe_add_code(probes, index, column, mode ? mode : column->n_levels + 1);
        }
    }
    if (probes->rounded) cc_round_terms(assigner, index);
    for (int64_t b = 0; b < layout->n_blocks; b++)
        cc_set_block_terms(&layout->blocks[b], probes->block_kind, centre, probes->slot_weights,
                           cc_probe_table(probes, probes->block_terms, index));
}

void cc_assigner_load(catclust_assigner *assigner, const double *centres) {
    if (assigner->probes.floats) cc_frame_floats(assigner, centres);
    for (int32_t c = 0; c < assigner->probes.count; c++)
        cc_assigner_set(assigner, c, centres + c * catclust_centre_width(assigner->metric.layout));
}

cc_blocks cc_assigner_blocks(const catclust_assigner *assigner, const catclust_table *table) {
    double entries_ns = 0.5 * (double)table->n_entries / (double)table->n_tiles;
    return cc_split(table->n_tiles,
                    (double)assigner->probes.count * (cc_tile_ns(&assigner->metric) + entries_ns));
}

catclust_status catclust_assigner_create(const catclust_layout *layout,
                                         const catclust_centres *centres, catclust_assigner **out) {
    if (!layout || !out || !cc_centres_are_valid(centres)) return CATCLUST_INVALID;
    cc_arena arena = {0};
    if (!(*out = cc_assigner_new(&arena, layout, centres->kind, centres->n_centres))) {
        cc_arena_free(arena);
        return CATCLUST_NO_MEMORY;
    }
    (*out)->arena = arena;
    cc_assigner_load(*out, centres->values);
    return CATCLUST_OK;
}

void catclust_assigner_free(catclust_assigner *assigner) {
    if (assigner) cc_arena_free(assigner->arena);
}

typedef struct {
    const catclust_table *table;
    int32_t *labels;
    double *costs;
    const int32_t *winners; /* or null; with them, `labels` gets the runners-up */
    const cc_probes *probes;
} assigning;

static void write_nearest(cc_worker worker, int64_t tile) {
    const assigning *self = worker.context;
    bool gaps = catclust_table_has_gaps(self->table);
    _Alignas(64) double costs[CC_TILE];
    _Alignas(64) int32_t labels[CC_TILE];
    worker.kernels->nearest(self->probes, self->table, tile, labels,
                            gaps || self->costs ? costs : NULL, NULL);
    int64_t first = tile * CC_TILE;
    int count = cc_rows_in_tile(self->table->n_rows, tile);
    for (int r = 0; gaps && r < count; r++)
        if (costs[r] == 0 && !cc_row_is_observed(self->table, first + r)) labels[r] = -1;
    memcpy(self->labels + first, labels, (size_t)count * sizeof *labels);
    if (self->costs) memcpy(self->costs + first, costs, (size_t)count * sizeof *costs);
}

static void write_costs(cc_worker worker, int64_t tile) {
    const assigning *self = worker.context;
    int64_t k = self->probes->count;
    for (int64_t first = 0; first < k; first += CC_BATCH) {
        _Alignas(64) double costs[CC_BATCH][CC_TILE];
        int n = (int)cc_min(CC_BATCH, k - first);
        worker.kernels->measure(self->probes, first, n, self->table, tile, costs);
        double *out = self->costs + tile * CC_TILE * k + first;
        for (int r = 0; r < cc_rows_in_tile(self->table->n_rows, tile); r++)
            for (int p = 0; p < n; p++) out[r * k + p] = costs[p][r];
    }
}

static void write_runners_up(cc_worker worker, int64_t tile) {
    const assigning *self = worker.context;
    const int32_t *winners = self->winners + tile * CC_TILE;
    int32_t *runners_up = self->labels + tile * CC_TILE;
    int count = cc_rows_in_tile(self->table->n_rows, tile);
    _Alignas(64) double costs[CC_BATCH][CC_TILE], least[CC_TILE];
    for (int r = 0; r < count; r++) least[r] = INFINITY, runners_up[r] = -1;
    for (int64_t first = 0; first < self->probes->count; first += CC_BATCH) {
        int n = (int)cc_min(CC_BATCH, self->probes->count - first);
        worker.kernels->measure(self->probes, first, n, self->table, tile, costs);
        for (int p = 0; p < n; p++) {
            for (int r = 0; r < count; r++) {
                if (costs[p][r] >= least[r] || first + p == winners[r]) continue;
                least[r] = costs[p][r];
                runners_up[r] = (int32_t)(first + p);
            }
        }
    }
}

static catclust_status run_pass(const catclust_assigner *assigner, assigning self, cc_task *task,
                                const catclust_options *options) {
    if (!assigner || !self.table || self.table->layout != assigner->metric.layout)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    self.probes = &assigner->probes;
    cc_parallel_for(&run, cc_only_job(cc_assigner_blocks(assigner, self.table), &self), task);
    return cc_end(&run);
}

catclust_status catclust_assign(const catclust_assigner *assigner, const catclust_table *table,
                                int32_t *labels, double *costs, const catclust_options *options) {
    if (!labels) return CATCLUST_INVALID;
    return run_pass(assigner, (assigning){table, labels, costs}, write_nearest, options);
}

catclust_status catclust_centre_costs(const catclust_assigner *assigner,
                                      const catclust_table *table, double *costs,
                                      const catclust_options *options) {
    if (!costs) return CATCLUST_INVALID;
    return run_pass(assigner, (assigning){table, NULL, costs}, write_costs, options);
}

catclust_status cc_runners_up(const catclust_assigner *assigner, const catclust_table *table,
                              const int32_t *winners, int32_t *runners_up,
                              const catclust_options *options) {
    if (!winners || !runners_up) return CATCLUST_INVALID;
    return run_pass(assigner, (assigning){table, runners_up, NULL, winners}, write_runners_up,
                    options);
}
