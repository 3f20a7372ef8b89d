/* Starting centres: greedy k-means++ (Arthur and Vassilvitskii, 2007), Huang's (1998), Cao's (Cao,
 * Liang and Bai, 2009) and random ones. All but the random partition choose rows, one at a time. */
#include <math.h>
#include <string.h>

#include "algorithms/lloyd/potentials.h"
#include "model/block_centres.h"
#include "runtime/random.h"
#include "summary/summary.h"

typedef struct {
    cc_run *run;
    const catclust_table *table;
    catclust_centres *centres;
    cc_random random;
    cc_potentials potentials;
    double *scratch; /* one centre */
} seeding;

static cc_job pass(seeding *self) { return cc_tile_job(self->potentials.blocks, self); }

/* Row 0 stands in when no row has any potential; the fit then leaves that centre empty. */
static int64_t draw_row(seeding *self) {
    const double *sums = self->potentials.sums;
    double target = 0, potentials[CC_TILE];
    for (int64_t tile = 0; tile < self->table->n_tiles; tile++) target += sums[tile];
    target *= cc_random_unit(&self->random);
    int64_t tile = cc_locate(sums, self->table->n_tiles, &target);
    if (tile < 0) return 0;
    cc_tile_potentials(&self->potentials, tile, potentials);
    return cc_min(tile * CC_TILE + cc_max(0, cc_locate(potentials, CC_TILE, &target)),
                  self->table->n_rows - 1);
}

static int64_t highest_potential(seeding *self) {
    double potentials[CC_TILE];
    int64_t tile = cc_argmax(self->potentials.largest, self->table->n_tiles);
    cc_tile_potentials(&self->potentials, tile, potentials);
    return tile * CC_TILE + cc_argmax(potentials, cc_rows_in_tile(self->table->n_rows, tile));
}

static int64_t best_of_draws(seeding *self) {
    int64_t rows[CC_BATCH] = {0};
    for (int p = 0; p < self->potentials.n_trials; p++) {
        rows[p] = draw_row(self);
        cc_centre_from_row(self->table, rows[p], self->centres->background, self->scratch);
        cc_propose(&self->potentials, p, self->scratch);
    }
    return rows[cc_best_candidate(&self->potentials)];
}

/* For each tile, the cost of its closest row that is not yet a centre, negated, and that row. */
static void closest_tile(cc_worker worker, int64_t tile) {
    const cc_potentials *self = &((const seeding *)worker.context)->potentials;
    _Alignas(64) double costs[1][CC_TILE];
    worker.kernels->measure(&self->candidates->probes, 0, 1, self->table, tile, costs);
    for (int r = 0; r < CC_TILE; r++)
        costs[0][r] = self->nearest[tile * CC_TILE + r] > 0 ? -costs[0][r] : -INFINITY;
    int64_t best = cc_argmax(costs[0], cc_rows_in_tile(self->table->n_rows, tile));
    self->largest[tile] = costs[0][best];
    self->sums[tile] = (double)(tile * CC_TILE + best);
}

/* Items are drawn by their shares. Sparse numbers are those of one random row. */
static void draw_block(seeding *self, int64_t b) {
    const cc_block_column *block = &self->table->layout->blocks[b];
    if (block->role == CC_SPARSE) {
        int64_t row = cc_random_below(&self->random, self->table->n_rows);
        cc_block_from_entries(block, cc_row_entries(self->table, row) + b, self->scratch);
        return;
    }
    for (int64_t slot = block->slot + 1; slot <= block->slot + block->width; slot++)
        self->scratch[slot] = cc_random_unit(&self->random) < self->centres->background[slot];
}

/* Huang: the row closest to levels drawn by frequency, and to numbers drawn from random rows. */
static int64_t closest_to_draw(seeding *self) {
    const catclust_layout *layout = self->table->layout;
    memset(self->scratch, 0, (size_t)layout->n_slots * sizeof(double));
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        double target = cc_random_unit(&self->random);
        int64_t code =
            cc_locate(self->centres->background + column->slot, column->n_levels + 1, &target);
        self->scratch[column->slot + cc_max(code, CC_MISSING)] = 1;
    }
    for (int64_t b = 0; b < layout->n_blocks; b++) draw_block(self, b);
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        int64_t row = cc_random_below(&self->random, self->table->n_rows);
        self->scratch[layout->n_slots + j] = cc_number(cc_row_numbers(self->table, row), j);
    }
    cc_propose(&self->potentials, 0, self->scratch);
    if (!cc_parallel_for(self->run, pass(self), closest_tile)) return 0;
    return (int64_t)
        self->potentials.sums[cc_argmax(self->potentials.largest, self->table->n_tiles)];
}

/* Cao's density sums the frequencies of a row's levels; numbers play no part. No density is 0, so
 * that any row can be chosen. */
static void density_tile(cc_worker worker, int64_t tile) {
    const seeding *self = worker.context;
    const catclust_layout *layout = self->table->layout;
    const uint8_t *codes = cc_row_codes(self->table, tile * CC_TILE);
    double *restrict densities = self->potentials.priorities + tile * CC_TILE;
    int count = cc_rows_in_tile(self->table->n_rows, tile);
    for (int first = 0; first < count; first += CC_BATCH) {
        double sums[CC_BATCH];
        for (int r = 0; r < CC_BATCH; r++) sums[r] = 0x1p-30;
        for (int64_t j = 0; j < layout->n_categories; j++) {
            const uint8_t *cells = codes + layout->places[j].plane * CC_TILE + first;
            const double *counts = self->scratch + layout->places[j].slot;
            if (j < layout->n_narrow) {
                for (int r = 0; r < CC_BATCH; r++) sums[r] += counts[cells[r]];
                continue;
            }
            for (int r = 0; r < CC_BATCH; r++) sums[r] += counts[cc_read_wide(cells + r, CC_TILE)];
        }
        for (int r = 0; r < CC_BATCH; r++) densities[first + r] = first + r < count ? sums[r] : 0;
    }
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        const double *counts = self->scratch + block->slot;
        for (int r = 0; block->role != CC_SPARSE && r < count; r++) {
            const cc_entries *entries = cc_row_entries(self->table, tile * CC_TILE + r) + b;
            if (cc_is_missing(entries)) continue;
            double sum = counts[CC_MISSING];
            for (int64_t i = 0; i < entries->count; i++) sum += counts[entries->codes[i]];
            densities[r] +=
                block->weight * sum / (block->role == CC_SET ? fmax(1, entries->squares) : 1);
        }
    }
}

/* Frequencies are rounded to counts of 2^-32 of the weight, so that equal densities tie exactly. */
static void prioritise_by_density(seeding *self) {
    const catclust_layout *layout = self->table->layout;
    double total = self->table->total_weight, scale = ldexp(total, 32 - ilogb(total));
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        for (int64_t slot = column->slot; slot < column->slot + column->n_levels + 2; slot++)
            self->scratch[slot] = column->weight * rint(self->centres->background[slot] * scale);
    }
    /* A set has its items' mean frequency. Flags start from all absent, which slot 0 holds. */
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        double *counts = self->scratch + block->slot;
        for (int32_t code = 1; code <= block->width; code++) {
            double present = rint(self->centres->background[block->slot + code] * scale);
            double absent = block->role == CC_FLAGS ? rint(scale) - present : 0;
            counts[code] = present - absent;
            counts[CC_MISSING] += absent;
        }
    }
    self->potentials.priorities = CC_NEW(&self->run->arena, double, self->table->n_tiles *CC_TILE);
    cc_parallel_for(self->run, pass(self), density_tile);
}

static void choose_rows(seeding *self, catclust_start start) {
    const catclust_table *table = self->table;
    if (start == CATCLUST_START_CAO) prioritise_by_density(self);
    if (!cc_ok(self->run)) return;
    cc_level_potentials(&self->potentials);

    for (int32_t c = 0; c < self->centres->n_centres && cc_continue(self->run); c++) {
        int64_t row = start == CATCLUST_START_CAO                  ? highest_potential(self)
                      : start == CATCLUST_START_HUANG              ? closest_to_draw(self)
                      : start == CATCLUST_START_PLUS_PLUS && c > 0 ? best_of_draws(self)
                                                                   : draw_row(self);
        double *centre = cc_centre(table->layout, self->centres, c);
        cc_centre_from_row(table, row, self->centres->background, centre);
        if (start == CATCLUST_START_ROWS) {
            cc_rule_out_row(&self->potentials, row);
        } else if (c + 1 < self->centres->n_centres) {
            if (c == 0) cc_forget_centres(&self->potentials);
            cc_accept(&self->potentials, centre);
        }
    }
}

static void swap_one(seeding *self) {
    const catclust_layout *layout = self->table->layout;
    int64_t moved = cc_random_below(&self->random, self->centres->n_centres);
    cc_forget_centres(&self->potentials);
    for (int32_t c = 0; c < self->centres->n_centres && cc_ok(self->run); c++)
        cc_accept(&self->potentials, cc_centre(layout, self->centres, c));
    if (cc_ok(self->run))
        cc_centre_from_row(self->table, best_of_draws(self), self->centres->background,
                           cc_centre(layout, self->centres, moved));
}

static bool has_sets(const catclust_layout *layout) {
    for (int64_t b = 0; b < layout->n_blocks; b++)
        if (layout->blocks[b].role == CC_SET) return true;
    return false;
}

static void partition(cc_run *run, const catclust_table *table, cc_random random,
                      catclust_centres *centres, const catclust_options *options) {
    int32_t k = centres->n_centres, *labels = CC_NEW(&run->arena, int32_t, table->n_rows);
    double *summaries = CC_NEW(&run->arena, double, k *catclust_summary_width(table->layout));
    if (!cc_ok(run)) return;
    for (int64_t row = 0; row < table->n_rows; row++)
        labels[row] = (int32_t)cc_random_below(&random, k);
    cc_summarise(run, table, labels, k, summaries);
    catclust_centres_from_summaries(table->layout, summaries, centres);
    if (centres->kind != CATCLUST_MODES || !has_sets(table->layout) || !cc_ok(run)) return;
    /* Random parts all have the same modal set, so every row would tie. Their shares differ. */
    catclust_centres means = *centres;
    means.kind = CATCLUST_MEANS;
    catclust_fit_result result = {.summaries = summaries};
    run->status = catclust_centres_fit(table, 1, 0, &means, labels, &result, options);
}

catclust_status catclust_centres_start(const catclust_table *table, catclust_start start,
                                       uint64_t seed, catclust_centres *centres,
                                       const catclust_options *options) {
    if (!table || !cc_centres_are_valid(centres) || !centres->background ||
        (unsigned)start > CATCLUST_START_SWAP)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    if (start == CATCLUST_START_PARTITION) {
        partition(&run, table, (cc_random){seed}, centres, options);
        return cc_end(&run);
    }
    seeding self = {&run, table, centres, {seed}, cc_potentials_new(&run, table, centres, start)};
    self.scratch = CC_NEW(&run.arena, double, catclust_centre_width(table->layout));
    if (!cc_ok(&run)) return cc_end(&run);
    if (start == CATCLUST_START_SWAP)
        swap_one(&self);
    else
        choose_rows(&self, start);
    return cc_end(&run);
}
