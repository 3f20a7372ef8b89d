/* Grid cells. They are far too many to number, so each is known by a hash of its intervals. */
#include <math.h>

#include "algorithms/eccas/eccas.h"
#include "runtime/random.h"

static const double NUDGE = 1e-9; /* a value on a border is above it, however it was rounded */

static uint64_t cell_of(const cc_grid *grid, int64_t n_numbers, cc_numbers numbers) {
    uint64_t cell = 0;
    for (int64_t j = 0; j < n_numbers; j++) {
        double x = isnan(cc_number(numbers, j)) ? grid->fills[j] : cc_number(numbers, j);
        double position = (x - grid->lows[j]) / grid->spans[j] * grid->n_intervals + NUDGE;
        if (!(grid->spans[j] > 0 && position > 0)) position = 0;
        int64_t interval = position < grid->n_intervals ? (int64_t)position : grid->n_intervals - 1;
        cell = cc_random_bits(&(cc_random){cell + (uint64_t)interval});
    }
    return cell;
}

typedef struct {
    const cc_grid *grid;
    const catclust_table *table;
    uint64_t *cells;
} locating;

static void locate_tile(cc_worker worker, int64_t tile) {
    const locating *self = worker.context;
    const catclust_table *table = self->table;
    for (int64_t row = tile * CC_TILE; row < cc_min((tile + 1) * CC_TILE, table->n_rows); row++)
        self->cells[row] =
            cell_of(self->grid, table->layout->n_numbers, cc_row_numbers(table, row));
}

catclust_status cc_grid_rows(const cc_grid *grid, const catclust_table *table, uint64_t *cells,
                             const catclust_options *options) {
    if (grid->n_intervals < 1) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    double tile_ns = CC_TILE * (1 + 4 * (double)table->layout->n_numbers);
    locating self = {grid, table, cells};
    cc_parallel_for(&run, cc_tile_job(cc_split(table->n_tiles, tile_ns), &self), locate_tile);
    return cc_end(&run);
}

void cc_grid_centres(const cc_grid *grid, const catclust_layout *layout,
                     const catclust_centres *centres, uint64_t *cells) {
    for (int32_t c = 0; c < centres->n_centres; c++)
        cells[c] = cell_of(grid, layout->n_numbers,
                           cc_plain_numbers(cc_centre(layout, centres, c) + layout->n_slots));
}
