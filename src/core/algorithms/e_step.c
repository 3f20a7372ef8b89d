/* The E-step of EM (Dempster, Laird and Rubin, 1977) and of fuzzy c-means (Bezdek, 1981). */
#include "algorithms/e_step.h"

#include <math.h>
#include <string.h>

#include "model/centres.h"
#include "summary/summary.h"

/* A block's totals are a batch of clusters after another, as the accumulate kernel lays them out,
 * then its cost, and then the scatters. */
typedef struct {
    const catclust_table *table;
    const cc_mixture *model;
    const cc_e_step_result *result;
    const cc_kernels *kernels;
    cc_summary_parts parts;
    int64_t k, n_totals, n_scatters;
    cc_gaussian_tile *gaussians; /* per worker, if some numbers are correlated */
    const double *terms;         /* [batch][slot][CC_BATCH], of latent classes */
    const double *pivots;     /* [cluster][number]: the present means, so that no digits cancel */
    double (*costs)[CC_TILE]; /* [worker][cluster] */
} stepping;

static void measure_tile(const stepping *self, int64_t tile, double costs[][CC_TILE]) {
    const cc_mixture *model = self->model;
    for (int64_t first = 0; first < self->k; first += CC_BATCH) {
        int n = (int)cc_min(CC_BATCH, self->k - first);
        if (model->centres)
            self->kernels->measure(&model->centres->probes, first, n, self->table, tile,
                                   costs + first);
        else
            self->kernels->neg_log_likelihood(model->classes + first * self->parts.width,
                                              self->terms + first * self->table->layout->n_slots, n,
                                              self->table, tile, costs + first);
    }
}

static void write_labels(const stepping *self, int64_t tile, double costs[][CC_TILE]) {
    for (int r = 0; r < cc_rows_in_tile(self->table->n_rows, tile); r++) {
        int32_t label = 0;
        double least = costs[0][r];
        for (int32_t c = 1; c < self->k; c++) {
            label = costs[c][r] < least ? c : label;
            least = costs[c][r] < least ? costs[c][r] : least;
        }
        int64_t row = tile * CC_TILE + r;
        self->result->labels[row] = cc_row_is_observed(self->table, row) ? label : -1;
    }
}

static void step_tile(cc_worker worker, int64_t tile) {
    const stepping *self = worker.context;
    double (*costs)[CC_TILE] = self->costs + worker.id * self->k, *totals = worker.sums;
    const catclust_table *table = self->table;
    const cc_e_step_result *result = self->result;
    int64_t start = tile * CC_TILE, k = self->k;
    int count = cc_rows_in_tile(table->n_rows, tile);
    _Alignas(64) double overall[CC_TILE], weights[CC_TILE];
    for (int r = 0; r < CC_TILE; r++) weights[r] = r < count;
    if (table->weights) memcpy(weights, table->weights + start, (size_t)count * sizeof *weights);

    measure_tile(self, tile, costs);
    if (self->gaussians) cc_add_gaussian_costs(&self->gaussians[worker.id], table, tile, costs);
    if (result->labels) write_labels(self, tile, costs);
    self->kernels->normalise(costs, k, self->model->centres ? self->model->fuzziness : 0,
                             result->summaries != NULL, overall);
    totals[self->n_totals] += self->kernels->lower(overall, overall, weights, overall).sum;

    for (int64_t first = 0; result->summaries && first < k; first += CC_BATCH)
        self->kernels->accumulate(
            costs + first, weights, self->pivots + first * table->layout->n_numbers,
            (int)cc_min(CC_BATCH, k - first), table, tile, totals + first * self->parts.width);
    if (self->n_scatters)
        cc_add_scatters(&self->gaussians[worker.id], costs, weights, totals + self->n_totals + 1);
    if (result->row_costs)
        memcpy(result->row_costs + start, overall, (size_t)count * sizeof *overall);
    for (int r = 0; result->responsibilities && r < count; r++)
        for (int64_t c = 0; c < k; c++) result->responsibilities[(start + r) * k + c] = costs[c][r];
}

/* Where entry 0 of a cluster is among rows of `width` entries that are stored by batch. */
static int64_t batched(int64_t cluster, int64_t width) {
    return cluster / CC_BATCH * CC_BATCH * width + cluster % CC_BATCH;
}

static void prepare_classes(stepping *self, cc_arena *arena) {
    int64_t n_slots = self->table->layout->n_slots, m = self->table->layout->n_numbers;
    double *terms = CC_NEW(arena, double, cc_ceil_div(self->k, CC_BATCH) * CC_BATCH * n_slots);
    double *pivots = CC_NEW(arena, double, m * self->k);
    for (int64_t c = 0; !arena->failed && c < self->k; c++) {
        const double *class = self->model->classes + c * self->parts.width;
        for (int64_t slot = 0; slot < n_slots; slot++)
            terms[batched(c, n_slots) + slot * CC_BATCH] = class[self->parts.slots + slot];
        memcpy(pivots + c * m, class + self->parts.means, (size_t)m * sizeof *pivots);
    }
    self->terms = terms;
    self->pivots = pivots;
}

static void write_summary(const stepping *self, const double *totals, int64_t cluster) {
    const cc_summary_parts parts = self->parts;
    double *summary = self->result->summaries + cluster * parts.width;
    for (int64_t i = 0; i < parts.width; i++)
        summary[i] = totals[batched(cluster, parts.width) + i * CC_BATCH];
    for (int64_t j = 0, m = self->table->layout->n_numbers; j < m; j++) {
        double weight = summary[parts.observed + j], sum = summary[parts.means + j];
        if (weight == 0) continue;
        summary[parts.means + j] = self->pivots[cluster * m + j] + sum / weight;
        summary[parts.squares + j] = fmax(0, summary[parts.squares + j] - sum * (sum / weight));
    }
}

/* Each block clears and hands in totals of its own, so it needs the work to be worth that. */
static cc_blocks split(const stepping *self) {
    const catclust_table *table = self->table;
    const double m = self->model->correlated.count;
    double tile_ns = (double)self->k * (150 + 18 * cc_row_cells(table) + 12 * m * (m + 8));
    int64_t size = cc_max(cc_split(table->n_tiles, tile_ns).tiles_per_block,
                          (int64_t)(20 * (double)(self->n_totals + self->n_scatters) / tile_ns));
    return cc_blocks_of(table->n_tiles, size, tile_ns);
}

static bool is_valid(const catclust_table *table, const cc_mixture *model) {
    const cc_gaussians *correlated = &model->correlated;
    for (int32_t j = 0; j < correlated->count; j++)
        if (!correlated->numbers || !correlated->means || !correlated->precisions ||
            correlated->numbers[j] < 0 || correlated->numbers[j] >= table->layout->n_numbers)
            return false;
    if (!model->centres) return model->classes && model->n_classes > 0;
    return model->centres->metric.layout == table->layout && model->fuzziness > 1;
}

catclust_status cc_e_step(const catclust_table *table, const cc_mixture *model,
                          cc_e_step_result *result, const catclust_options *options) {
    if (!table || !model || !result || !is_valid(table, model) ||
        (result->summaries && result->responsibilities))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    stepping self = {table, model, result, run.kernels, .parts = cc_parts(table->layout)};
    self.k = model->centres ? model->centres->probes.count : model->n_classes;
    if (model->centres)
        self.pivots = model->centres->probes.numbers;
    else
        prepare_classes(&self, &run.arena);
    if (result->summaries)
        self.n_totals = cc_ceil_div(self.k, CC_BATCH) * CC_BATCH * self.parts.width;
    self.costs = cc_allocate(&run.arena, run.n_threads * self.k, sizeof *self.costs);
    const int64_t m = model->correlated.count;
    if (m > 0) self.gaussians = cc_gaussian_tiles_new(&run, &model->correlated, self.k);
    if (m > 0 && result->scatters) self.n_scatters = self.k * (1 + m) * (1 + m);
    const int64_t width = self.n_totals + 1 + self.n_scatters;
    double *totals = CC_NEW(&run.arena, double, width);
    cc_job job = cc_only_job(split(&self), &self);
    if (cc_ok(&run) && cc_parallel_sum(&run, job, step_tile, width, totals)) {
        for (int64_t i = 0; i < self.n_scatters; i++)
            result->scatters[i] = totals[self.n_totals + 1 + i];
        result->cost = totals[self.n_totals];
        for (int64_t c = 0; result->summaries && c < self.k; c++) write_summary(&self, totals, c);
    }
    return cc_end(&run);
}

catclust_status cc_least_separation(const catclust_layout *layout, const catclust_centres *centres,
                                    double *separation, const catclust_options *options) {
    if (!layout || !separation || !cc_centres_are_valid(centres)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    *separation = INFINITY;
    for (int32_t a = 1; a < centres->n_centres && cc_continue(&run); a++)
        for (int32_t b = 0; b < a; b++)
            *separation = fmin(*separation, cc_centre_distance(layout, centres->kind,
                                                               cc_centre(layout, centres, a),
                                                               cc_centre(layout, centres, b)));
    return cc_end(&run);
}
