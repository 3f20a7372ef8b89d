#include "algorithms/lloyd/potentials.h"

#include <math.h>
#include <string.h>

enum { NUMBERS_PER_TRIAL = 4 }; /* kept trials add at most a quarter to the table's memory */

cc_potentials cc_potentials_new(cc_run *run, const catclust_table *table,
                                const catclust_centres *centres, catclust_start start) {
    const catclust_layout *layout = table->layout;
    cc_potentials self = {run, table, .priorities = table->weights, .best = -1};
    self.n_trials = (int)cc_min(CC_BATCH, 2 + (int64_t)log(centres->n_centres));
    if (!(self.candidates = cc_assigner_new(&run->arena, layout, CATCLUST_MODES, CC_BATCH)))
        return self;
    catclust_metric *metric = &self.candidates->metric;
    /* Two indicators differ where two levels do. */
    if (centres->kind == CATCLUST_MEANS) metric->spec.mismatch_cost = 2;
    self.candidates->probes.block_kind = centres->kind;
    self.candidates->probes.count = 2;
    self.blocks = cc_assigner_blocks(self.candidates, table);

    const bool is_greedy = start == CATCLUST_START_PLUS_PLUS || start == CATCLUST_START_SWAP;
    if (cc_sum_is_count(metric) && frexp(layout->groups[0].weight, &(int){0}) == 0.5 &&
        (start == CATCLUST_START_CAO || (is_greedy && !table->weights))) {
        self.counts = cc_allocate(&run->arena, table->n_tiles, CC_TILE);
        self.leaders = CC_NEW(&run->arena, uint8_t, table->n_tiles);
    } else {
        self.nearest = cc_allocate(&run->arena, table->n_tiles, CC_TILE * sizeof(double));
    }
    if (start == CATCLUST_START_PLUS_PLUS && !table->scales &&
        layout->n_numbers >= NUMBERS_PER_TRIAL * self.n_trials)
        self.trials = cc_allocate(&run->arena, table->n_tiles * self.n_trials, sizeof *self.trials);
    self.sums = CC_NEW(&run->arena, double, table->n_tiles);
    self.largest = CC_NEW(&run->arena, double, table->n_tiles);
    for (int r = 0; r < CC_TILE; r++) {
        self.full[r] = 1;
        self.last[r] = r < cc_rows_in_tile(table->n_rows, table->n_tiles - 1);
    }
    return self;
}

static const double *priorities_of(const cc_potentials *self, int64_t tile) {
    if (self->priorities) return self->priorities + tile * CC_TILE;
    return tile == self->table->n_tiles - 1 ? self->last : self->full;
}

void cc_tile_potentials(const cc_potentials *self, int64_t tile, double potentials[CC_TILE]) {
    const double *priorities = priorities_of(self, tile);
    if (self->counts)
        for (int r = 0; r < CC_TILE; r++)
            potentials[r] = priorities[r] * self->counts[tile * CC_TILE + r];
    else
        for (int r = 0; r < CC_TILE; r++)
            potentials[r] = priorities[r] * self->nearest[tile * CC_TILE + r];
}

static void record(const cc_potentials *self, int64_t tile, const double *costs) {
    double *nearest = self->nearest + tile * CC_TILE;
    cc_potential potential =
        self->run->kernels->lower(costs, nearest, priorities_of(self, tile), nearest);
    self->sums[tile] = potential.sum;
    self->largest[tile] = potential.largest;
}

/* Lowers the counts to the others, and sums them. */
static int lower_counts(uint8_t *restrict counts, const uint8_t *restrict others) {
    uint16_t sum = 0;
    for (int r = 0; r < CC_TILE; r++) {
        counts[r] = others[r] < counts[r] ? others[r] : counts[r];
        sum = (uint16_t)(sum + counts[r]);
    }
    return sum;
}

static void find_leader(const cc_potentials *self, int64_t tile) {
    _Alignas(64) double potentials[CC_TILE];
    cc_tile_potentials(self, tile, potentials);
    const double largest =
        self->run->kernels->lower(potentials, potentials, self->full, potentials).largest;
    int leader = 0;
    while (leader < CC_TILE - 1 && potentials[leader] != largest) leader++;
    self->largest[tile] = largest, self->leaders[tile] = (uint8_t)leader;
}

static void set_costs(cc_potentials *self, double cost, uint8_t count) {
    if (self->counts) memset(self->counts, count, (size_t)self->table->n_rows);
    for (int64_t i = 0; self->nearest && i < self->table->n_tiles * CC_TILE; i++)
        self->nearest[i] = cost;
}

static void level_tile(cc_worker worker, int64_t tile) {
    const cc_potentials *self = worker.context;
    if (self->nearest)
        record(self, tile, self->full);
    else if (self->priorities)
        find_leader(self, tile);
    else
        self->sums[tile] = cc_rows_in_tile(self->table->n_rows, tile);
}

void cc_level_potentials(cc_potentials *self) {
    set_costs(self, 1, 1);
    cc_parallel_for(self->run, cc_tile_job(self->blocks, self), level_tile);
}

void cc_forget_centres(cc_potentials *self) { set_costs(self, INFINITY, UINT8_MAX); }

void cc_rule_out_row(cc_potentials *self, int64_t row) {
    self->nearest[row] = 0;
    record(self, row / CC_TILE, self->full);
}

void cc_propose(cc_potentials *self, int index, const double *centre) {
    cc_assigner_set(self->candidates, index, centre);
    self->candidates->probes.count = index + 1;
}

static void try_costs(cc_worker worker, int64_t tile) {
    const cc_potentials *self = worker.context;
    const cc_probes *probes = &self->candidates->probes;
    _Alignas(64) double scratch[CC_BATCH][CC_TILE];
    double (*costs)[CC_TILE] = self->trials ? self->trials + tile * self->n_trials : scratch;
    worker.kernels->measure(probes, 0, (int)probes->count, self->table, tile, costs);
    const double *nearest = self->nearest + tile * CC_TILE;
    for (int p = 0; p < probes->count; p++)
        worker.sums[p] +=
            worker.kernels->lower(costs[p], nearest, priorities_of(self, tile), costs[p]).sum;
}

static void try_counts(cc_worker worker, int64_t tile) {
    const cc_potentials *self = worker.context;
    const cc_probes *probes = &self->candidates->probes;
    _Alignas(64) uint8_t counts[CC_BATCH][CC_TILE];
    worker.kernels->count(probes, 0, (int)probes->count, self->table, tile, counts);
    for (int p = 0; p < probes->count; p++)
        worker.sums[p] += lower_counts(counts[p], self->counts + tile * CC_TILE);
}

int cc_best_candidate(cc_potentials *self) {
    const int64_t n = self->candidates->probes.count;
    double totals[CC_BATCH] = {0};
    cc_parallel_sum(self->run, cc_tile_job(self->blocks, self),
                    self->counts ? try_counts : try_costs, n, totals);
    return self->best = (int)cc_argmin(totals, n);
}

static void accept_costs(cc_worker worker, int64_t tile) {
    const cc_potentials *self = worker.context;
    _Alignas(64) double costs[1][CC_TILE];
    if (self->trials && self->best >= 0) {
        record(self, tile, self->trials[tile * self->n_trials + self->best]);
        return;
    }
    worker.kernels->measure(&self->candidates->probes, 0, 1, self->table, tile, costs);
    record(self, tile, costs[0]);
}

/* Potentials only fall, so a tile's largest stands until its own row's does. */
static void accept_counts(cc_worker worker, int64_t tile) {
    const cc_potentials *self = worker.context;
    _Alignas(64) uint8_t counts[1][CC_TILE];
    uint8_t *nearest = self->counts + tile * CC_TILE;
    worker.kernels->count(&self->candidates->probes, 0, 1, self->table, tile, counts);
    const bool leader_falls = counts[0][self->leaders[tile]] < nearest[self->leaders[tile]];
    self->sums[tile] = lower_counts(nearest, counts[0]);
    if (self->priorities && leader_falls) find_leader(self, tile);
}

void cc_accept(cc_potentials *self, const double *centre) {
    cc_propose(self, 0, centre);
    cc_parallel_for(self->run, cc_tile_job(self->blocks, self),
                    self->counts ? accept_counts : accept_costs);
    self->best = -1;
}
