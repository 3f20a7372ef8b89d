/* Both products of a Lanczos step in one scan, by the E-step's look-ups and their reverse. */
#include "algorithms/projection.h"

#include <string.h>

#include "kernels/kernels.h"
#include "summary/summary.h"

/* One batch of axes. */
typedef struct {
    const catclust_table *table;
    const catclust_table *coded; /* the same without its numbers, which classes would square */
    const double *axes;
    double *terms;       /* [slot][CC_BATCH] */
    const double *zeros; /* as classes and as pivots */
    double *scores;
    int64_t n_axes, width;
    int n;
    bool wants_sums;
} projecting;

static void add_numbers(const projecting *self, int64_t tile, double scores[restrict][CC_TILE]) {
    const catclust_layout *layout = self->table->layout;
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        _Alignas(64) double scratch[CC_TILE], filled[CC_TILE];
        const double *cells = cc_tile_numbers(self->table, tile, j, 1, scratch);
        for (int r = 0; r < CC_TILE; r++) filled[r] = cells[r] == cells[r] ? cells[r] : 0;
        for (int c = 0; c < self->n; c++) {
            const double factor = self->axes[c * self->width + layout->n_slots + j];
            for (int r = 0; r < CC_TILE; r++) scores[c][r] += factor * filled[r];
        }
    }
}

static void project_tile(cc_worker worker, int64_t tile) {
    const projecting *self = worker.context;
    const catclust_table *table = self->table;
    const int64_t start = tile * CC_TILE;
    const int count = cc_rows_in_tile(table->n_rows, tile);
    _Alignas(64) double scores[CC_BATCH][CC_TILE], weights[CC_TILE];
    worker.kernels->neg_log_likelihood(self->zeros, self->terms, self->n, self->coded, tile,
                                       scores);
    add_numbers(self, tile, scores);
    for (int r = 0; self->scores && r < count; r++)
        for (int c = 0; c < self->n; c++)
            self->scores[(start + r) * self->n_axes + c] = scores[c][r];
    if (!self->wants_sums) return;
    for (int r = 0; r < CC_TILE; r++) weights[r] = r < count;
    if (table->weights) memcpy(weights, table->weights + start, (size_t)count * sizeof *weights);
    worker.kernels->accumulate(scores, weights, self->zeros, self->n, table, tile, worker.sums);
}

static void write_sums(const projecting *self, const double *totals, double *sums) {
    const catclust_layout *layout = self->table->layout;
    const cc_summary_parts parts = cc_parts(layout);
    for (int64_t i = 0; i < self->width; i++) {
        const int64_t entry =
            i < layout->n_slots ? parts.slots + i : parts.means + i - layout->n_slots;
        for (int c = 0; c < self->n; c++) sums[c * self->width + i] = totals[entry * CC_BATCH + c];
    }
}

catclust_status cc_project(const catclust_table *table, const double *axes, int32_t n_axes,
                           double *scores, double *sums, const catclust_options *options) {
    if (!table || !axes || n_axes < 1) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    catclust_layout layout = *table->layout;
    catclust_table coded = *table;
    projecting self = {table, &coded, .n_axes = n_axes, .width = layout.n_slots + layout.n_numbers,
                       .wants_sums = sums != NULL};
    const int64_t batch_width = CC_BATCH * cc_parts(&layout).width,
                  n_totals = sums ? batch_width : 0;
    layout.n_numbers = 0;
    coded.layout = &layout;
    self.terms = CC_NEW(&run.arena, double, CC_BATCH *layout.n_slots);
    self.zeros = CC_NEW(&run.arena, double, batch_width);
    double *totals = CC_NEW(&run.arena, double, n_totals);

    /* Each block clears and hands in totals of its own, so it needs the work to be worth that. */
    const double tile_ns = 1000 + 150 * cc_row_cells(table);
    const int64_t size = cc_max(cc_split(table->n_tiles, tile_ns).tiles_per_block,
                                (int64_t)(20 * (double)n_totals / tile_ns));
    const cc_job job = cc_tile_job(cc_blocks_of(table->n_tiles, size, tile_ns), &self);
    for (int64_t first = 0; first < n_axes && cc_ok(&run); first += CC_BATCH) {
        self.n = (int)cc_min(CC_BATCH, n_axes - first);
        self.axes = axes + first * self.width;
        self.scores = scores ? scores + first : NULL;
        for (int64_t slot = 0; slot < layout.n_slots; slot++)
            for (int c = 0; c < self.n; c++)
                self.terms[slot * CC_BATCH + c] = self.axes[c * self.width + slot];
        memset(totals, 0, (size_t)n_totals * sizeof *totals);
        if (cc_parallel_sum(&run, job, project_tile, n_totals, totals) && sums)
            write_sums(&self, totals, sums + first * self.width);
        run.progress = (double)(first + self.n) / n_axes;
    }
    return cc_end(&run);
}
