/* Lloyd's iteration (Lloyd, 1982) for every kind of centre, so also k-modes and k-prototypes
 * (Huang, 1998). Only rows that change cluster touch the tally. */
#include "algorithms/lloyd/lloyd.h"

#include <math.h>
#include <string.h>

enum { COST, N_MOVED, N_SUMS };

typedef struct {
    double cost;
    int64_t n_moved;
} pass_result;

static void assign_tile(cc_worker worker, int64_t tile) {
    const cc_lloyd *self = worker.context;
    const catclust_table *table = self->table;
    _Alignas(64) double costs[CC_TILE];
    _Alignas(64) int32_t labels[CC_TILE];
    int64_t first = tile * CC_TILE;
    int count = cc_rows_in_tile(table->n_rows, tile);
    worker.kernels->nearest(&self->assigner->probes, table, tile, labels, costs,
                            self->margins ? self->margins + first : NULL);
    for (int r = count; r < CC_TILE; r++) costs[r] = 0;
    cc_potential plain = worker.kernels->lower(costs, costs, self->ones, costs);
    self->worst_costs[tile] = plain.largest;
    worker.sums[COST] +=
        table->weights ? worker.kernels->lower(costs, costs, table->weights + first, costs).sum
                       : plain.sum;
    int n_moved = cc_tally_move(&self->tally, worker.id, tile, self->labels + first, labels);
    if (n_moved) memcpy(self->labels + first, labels, (size_t)count * sizeof *labels);
    worker.sums[N_MOVED] += n_moved;
}

static int32_t first_empty(const cc_lloyd *self) {
    for (int32_t c = 0; c < self->centres->n_centres; c++)
        if (cc_tally_weight(&self->tally, c) == 0) return c;
    return -1;
}

/* The highest cost of a row in the latest pass. If it is positive, `centre` is put on that row. */
static double costliest_row(const cc_lloyd *self, double *centre) {
    int64_t tile = cc_argmax(self->worst_costs, self->table->n_tiles);
    double costs[CC_TILE], worst = self->worst_costs[tile];
    int32_t labels[CC_TILE];
    self->run->kernels->nearest(&self->assigner->probes, self->table, tile, labels, costs, NULL);
    int r = 0;
    while (r < cc_rows_in_tile(self->table->n_rows, tile) - 1 && costs[r] < worst) r++;
    if (worst > 0)
        cc_centre_from_row(self->table, tile * CC_TILE + r, self->centres->background, centre);
    return worst;
}

static pass_result full_pass(cc_lloyd *self) {
    cc_job job = cc_tile_job(self->blocks, self);
    job.max_workers = self->tally.n_workers;
    double sums[N_SUMS] = {0};
    cc_parallel_sum(self->run, job, assign_tile, N_SUMS, sums);
    return (pass_result){sums[COST], (int64_t)sums[N_MOVED]};
}

/* Moves the centres of empty clusters to the costliest rows. A refilled centre holds a row that
 * cost more than 0 and now costs 0, so it stays non-empty and one refill per centre is enough. */
static pass_result assign(cc_lloyd *self) {
    pass_result total = full_pass(self);
    for (int32_t n_refills = 0; n_refills < self->centres->n_centres; n_refills++) {
        int32_t empty = first_empty(self);
        if (empty < 0 || !cc_ok(self->run)) break;
        double *centre = cc_centre(self->table->layout, self->centres, empty);
        if (!(costliest_row(self, centre) > 0)) break;
        cc_assigner_set(self->assigner, empty, centre);
        pass_result pass = full_pass(self);
        total = (pass_result){pass.cost, total.n_moved + pass.n_moved};
    }
    return total;
}

/* Returns the summed squared movement. */
static double update(cc_lloyd *self) {
    const catclust_layout *layout = self->table->layout;
    int64_t width = catclust_centre_width(layout);
    double movement = 0;
    for (int32_t c = 0; c < self->centres->n_centres; c++) {
        self->shifts[c] = 0;
        if (cc_tally_weight(&self->tally, c) == 0) continue;
        double *centre = cc_centre(layout, self->centres, c);
        cc_tally_read(&self->tally, c, self->summary);
        cc_centre_from_summary(layout, self->summary, self->centres->background, self->centre);
        if (!memcmp(centre, self->centre, (size_t)width * sizeof *centre)) continue;
        movement += cc_squared_distance(centre, self->centre, width);
        if (self->margins || cc_sum_is_count(&self->assigner->metric))
            self->shifts[c] = cc_centre_distance(layout, self->centres->kind, centre, self->centre);
        memcpy(centre, self->centre, (size_t)width * sizeof *centre);
        cc_assigner_set(self->assigner, c, centre);
    }
    return movement;
}

/* Where costs are counts, frequencies can move and yet leave every label and cost as it is. */
static bool keeps_its_modes(const cc_lloyd *self) {
    return cc_sum_is_count(&self->assigner->metric) &&
           self->shifts[cc_argmax(self->shifts, self->centres->n_centres)] == 0;
}

/* Given the first four fields, allocates the rest but for the bounds. Returns cc_ok. */
static bool begin(cc_lloyd *self) {
    const catclust_layout *layout = self->table->layout;
    cc_arena *arena = &self->run->arena;
    int32_t k = self->centres->n_centres;
    if (!(self->assigner = cc_assigner_new(arena, layout, self->centres->kind, k))) return false;
    self->tally = cc_tally_new(self->run, self->table, k);
    self->blocks = cc_assigner_blocks(self->assigner, self->table);
    self->worst_costs = CC_NEW(arena, double, self->table->n_tiles);
    self->summary = CC_NEW(arena, double, catclust_summary_width(layout));
    self->centre = CC_NEW(arena, double, catclust_centre_width(layout));
    self->shifts = CC_NEW(arena, double, k);
    for (int r = 0; r < CC_TILE; r++) self->ones[r] = 1;
    memset(self->labels, -1, (size_t)self->table->n_rows * sizeof *self->labels);
    return cc_ok(self->run);
}

static void summarise(const cc_lloyd *self, double *summaries) {
    for (int32_t c = 0; c < self->centres->n_centres; c++)
        cc_tally_read(&self->tally, c, summaries + c * self->tally.parts.width);
}

static catclust_fit_result iterate(cc_lloyd *self, int32_t max_iterations, double tolerance) {
    cc_assigner_load(self->assigner, self->centres->values);
    catclust_fit_result result = {.cost = assign(self).cost};
    while (result.n_iterations < max_iterations && cc_ok(self->run)) {
        bool is_last = update(self) <= tolerance;
        is_last |= ++result.n_iterations == max_iterations;
        self->run->progress = (double)result.n_iterations / max_iterations;
        if (keeps_its_modes(self)) break;
        /* Only a full pass gives the costs, which the result and a refill need. */
        int64_t n_moved = self->margins && !is_last ? cc_reassign_doubtful(self) : 0;
        if (n_moved > 0 && first_empty(self) < 0) continue;
        pass_result pass = assign(self);
        result.cost = pass.cost;
        if (is_last || n_moved + pass.n_moved == 0) break;
    }
    return result;
}

catclust_status catclust_centres_fit(const catclust_table *table, int32_t max_iterations,
                                     double tolerance, catclust_centres *centres, int32_t *labels,
                                     catclust_fit_result *result, const catclust_options *options) {
    if (!table || !cc_centres_are_valid(centres) || !centres->background || !labels || !result ||
        max_iterations < 0 || isnan(tolerance))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_lloyd self = {&run, table, centres, .labels = labels};
    if (begin(&self)) cc_prepare_bounds(&self);
    double *summaries = result->summaries;
    if (cc_ok(&run)) *result = iterate(&self, max_iterations, tolerance);
    if (cc_ok(&run) && summaries) summarise(&self, summaries);
    result->summaries = summaries;
    return cc_end(&run);
}

struct cc_stepper {
    cc_lloyd lloyd;
    catclust_centres centres;
    cc_arena arena;
};

catclust_status cc_stepper_create(const catclust_table *table, const catclust_centres *centres,
                                  const catclust_options *options, cc_stepper **out) {
    cc_run run = cc_begin(options);
    cc_stepper *self = CC_COPY(&run.arena, &(cc_stepper){.centres = *centres}, 1);
    int32_t *labels = CC_NEW(&run.arena, int32_t, table->n_rows);
    if (!cc_ok(&run)) return cc_end(&run);
    self->lloyd = (cc_lloyd){&run, table, &self->centres, .labels = labels};
    if (!begin(&self->lloyd)) return cc_end(&run);
    self->arena = run.arena;
    *out = self;
    return CATCLUST_OK;
}

void cc_stepper_free(cc_stepper *stepper) {
    if (stepper) cc_arena_free(stepper->arena);
}

catclust_status cc_step(cc_stepper *self, const catclust_options *options, cc_step_result *result) {
    cc_run run = cc_begin(options);
    self->lloyd.run = &run;
    cc_assigner_load(self->lloyd.assigner, self->centres.values);
    result->cost = full_pass(&self->lloyd).cost;
    if (cc_ok(&run)) {
        result->worst_cost = costliest_row(&self->lloyd, result->worst_row);
        summarise(&self->lloyd, result->summaries);
    }
    return cc_end(&run);
}
