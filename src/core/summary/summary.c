#include "summary/summary.h"

#include <math.h>
#include <string.h>

typedef struct {
    cc_tally tally;
    cc_blocks blocks;
    const int32_t *labels;
    const double *summaries;
} summarising;

static void tally_block(cc_worker worker, int64_t block) {
    const summarising *self = worker.context;
    int32_t unassigned[CC_TILE];
    memset(unassigned, -1, sizeof unassigned);
    CC_FOR_TILES(tile, self->blocks, block)
        cc_tally_move(&self->tally, worker.id, tile, unassigned, self->labels + tile * CC_TILE);
}

static void add_squares(cc_worker worker, int64_t block) {
    const summarising *self = worker.context;
    const catclust_table *table = self->tally.table;
    int64_t m = table->layout->n_numbers, height = self->blocks.tiles_per_block * CC_TILE;
    for (int64_t row = block * height; row < cc_min((block + 1) * height, table->n_rows); row++) {
        int32_t label = self->labels[row];
        if (label < 0) continue;
        const cc_numbers numbers = cc_row_numbers(table, row);
        const double *summary = self->summaries + label * self->tally.parts.width;
        for (int64_t j = 0; j < m; j++) {
            double delta = cc_number(numbers, j) - summary[self->tally.parts.means + j];
            if (!isnan(delta))
                worker.sums[label * m + j] += cc_weight(table->weights, row) * delta * delta;
        }
    }
}

void cc_summarise(cc_run *run, const catclust_table *table, const int32_t *labels,
                  int32_t n_clusters, double *summaries) {
    cc_arena mark = run->arena;
    int64_t m = table->layout->n_numbers;
    summarising self = {cc_tally_new(run, table, n_clusters),
                        cc_split(table->n_tiles, CC_TILE * cc_row_cells(table)), labels, summaries};
    const cc_summary_parts parts = self.tally.parts;
    double *squares = CC_NEW(&run->arena, double, n_clusters *m);
    cc_job job = {self.blocks.n_blocks, self.blocks.block_ns, self.tally.n_workers,
                  .context = &self};
    if (cc_parallel_for(run, job, tally_block))
        for (int32_t c = 0; c < n_clusters; c++)
            cc_tally_read(&self.tally, c, summaries + c * parts.width);
    if (m > 0 && cc_parallel_sum(run, job, add_squares, n_clusters * m, squares))
        for (int32_t c = 0; c < n_clusters; c++)
            memcpy(summaries + c * parts.width + parts.squares, squares + c * m,
                   (size_t)m * sizeof *squares);
    cc_arena_rewind(&run->arena, mark);
}

void cc_summary_add_row(const catclust_table *table, int64_t row, double *summary) {
    const catclust_layout *layout = table->layout;
    const cc_summary_parts parts = cc_parts(layout);
    const uint8_t *codes = cc_row_codes(table, row);
    const cc_numbers numbers = cc_row_numbers(table, row);
    const double weight = cc_weight(table->weights, row);
    summary[0] += weight;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        summary[parts.slots + column->slot + cc_read_code(column, codes, CC_TILE)] += weight;
    }
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        const cc_entries *entries = cc_row_entries(table, row) + b;
        for (int64_t i = 0; i < entries->count; i++) {
            double x = cc_entry_value(entries, i),
                   *sum = summary + parts.slots + block->slot + entries->codes[i];
            *sum += weight * x;
            if (block->has_squares) sum[block->width + 1] += weight * x * x;
        }
    }
    for (int64_t j = 0; j < layout->n_numbers; j++)
        if (!isnan(cc_number(numbers, j)))
            cc_add_moments(&summary[parts.observed + j], &summary[parts.means + j],
                           &summary[parts.squares + j], weight, cc_number(numbers, j), 0);
}

int64_t catclust_summary_width(const catclust_layout *layout) {
    return layout ? cc_parts(layout).width : 0;
}

catclust_status catclust_summarise(const catclust_table *table, const int32_t *labels,
                                   int32_t n_clusters, double *summaries,
                                   const catclust_options *options) {
    if (!table || !labels || !summaries || n_clusters < 1) return CATCLUST_INVALID;
    for (int64_t row = 0; row < table->n_rows; row++)
        if (labels[row] < -1 || labels[row] >= n_clusters) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_summarise(&run, table, labels, n_clusters, summaries);
    return cc_end(&run);
}

catclust_status catclust_summary_add(const catclust_layout *layout, double *summary,
                                     const double *other, double times) {
    if (!layout || !summary || !other || !isfinite(times)) return CATCLUST_INVALID;
    const cc_summary_parts parts = cc_parts(layout);
    for (int64_t i = 0; i < parts.observed; i++) summary[i] += times * other[i];
    for (int64_t j = 0; j < layout->n_numbers; j++)
        cc_add_moments(&summary[parts.observed + j], &summary[parts.means + j],
                       &summary[parts.squares + j], times * other[parts.observed + j],
                       other[parts.means + j], times * other[parts.squares + j]);
    return CATCLUST_OK;
}
