/* CACTUS's summary: every two-way table, in one scan. */
#include "algorithms/cactus/cactus.h"
#include "runtime/run.h"
#include "table/table.h"

enum { WAVE_BYTES = 1 << 18 }; /* of tiles, which stay in cache while each column reads them */

typedef struct {
    const catclust_table *table;
    double *counts;
    int64_t first_tile, end_tile;
} counting;

/* A task owns the counts of one column's slots. Successive additions go to different columns, so
 * none waits for the one before. */
static void count_column(cc_worker worker, int64_t column) {
    const counting *self = worker.context;
    const catclust_table *table = self->table;
    const cc_place *places = table->layout->places;
    int64_t n_columns = table->layout->n_columns, n_slots = table->layout->n_slots;
    int64_t end = cc_min(self->end_tile * CC_TILE, table->n_rows);
    for (int64_t row = self->first_tile * CC_TILE; row < end; row++) {
        const uint8_t *codes = cc_row_codes(table, row);
        int64_t slot = places[column].slot + codes[places[column].plane * CC_TILE];
        double *counts = self->counts + slot * n_slots, weight = cc_weight(table->weights, row);
        for (int64_t j = column + 1; j < n_columns; j++)
            counts[places[j].slot + codes[places[j].plane * CC_TILE]] += weight;
    }
}

catclust_status cc_count_pairs(const catclust_table *table, double *counts,
                               const catclust_options *options) {
    if (!table || !counts || table->layout->n_narrow != table->layout->n_columns)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int64_t n_columns = table->layout->n_columns, wave = 1 + WAVE_BYTES / (CC_TILE * n_columns);
    counting self = {table, counts};
    for (; self.first_tile < table->n_tiles && cc_ok(&run); self.first_tile = self.end_tile) {
        self.end_tile = cc_min(self.first_tile + wave, table->n_tiles);
        double cells = (double)((self.end_tile - self.first_tile) * CC_TILE * n_columns);
        cc_parallel_for(&run, (cc_job){n_columns - 1, cells / 2, .context = &self}, count_column);
        run.progress = (double)self.end_tile / (double)table->n_tiles;
    }
    return cc_end(&run);
}
