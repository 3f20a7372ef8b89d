/* The self-organising map (Kohonen, 1982). A Gaussian on the grid is the product of one along the
 * rows and one across. */
#include <math.h>
#include <string.h>

#include "model/block_centres.h"
#include "model/centres.h"
#include "model/prototypes.h"
#include "summary/summary.h"

static const double LEAST_ONLINE = 1e-3; /* influence */
static const double LEAST_BATCH = 1e-50; /* along one axis; it keeps sums from going subnormal */

/* The influence at each offset from a winner, for one radius. */
typedef struct {
    catclust_grid grid;
    double *down; /* [rows apart] */
    /* [shift][n_columns + columns apart]. The second is for a row that lies half a unit further
     * right than the winner's, and one entry earlier, for a row that lies further left. */
    double *across[2];
} neighbourhood;

static neighbourhood neighbourhood_new(cc_arena *arena, catclust_grid grid) {
    int64_t width = 2 * (int64_t)grid.n_columns;
    return (neighbourhood){grid,
                           CC_NEW(arena, double, grid.n_rows),
                           {CC_NEW(arena, double, width), CC_NEW(arena, double, width)}};
}

/* out[i] = first * ratio^i * growth^(i (i - 1) / 2): a Gaussian without a call of exp each. */
static void fill_bell(double *out, int32_t n, double first, double ratio, double growth) {
    int32_t i = 0;
    for (; i < n && first >= LEAST_BATCH; i++, first *= ratio, ratio *= growth) out[i] = first;
    for (; i < n; i++) out[i] = 0;
}

static void set_radius(const neighbourhood *self, double radius) {
    int32_t n = self->grid.n_columns;
    double half = exp(-0.125 / (radius * radius)); /* the influence half a unit away */
    double one = (half * half) * (half * half),
           down = self->grid.hexagonal ? half * half * half : one;
    fill_bell(self->down, self->grid.n_rows, 1, down, down * down);
    double *level = self->across[0] + n, *shifted = self->across[1] + n;
    fill_bell(level, n, 1, one, one * one);
    for (int32_t i = 1; i < n; i++) level[-i] = level[i];
    if (!self->grid.hexagonal) return;
    fill_bell(shifted, n, half, one * one, one * one);
    for (int32_t i = 0; i < n; i++) shifted[-1 - i] = shifted[i];
}

/* For each column of `row`, the factor across from the unit at (from_row, from_column). */
static const double *across_from(const neighbourhood *self, int32_t from_row, int32_t from_column,
                                 int32_t row) {
    bool shifted = self->grid.hexagonal && (row ^ from_row) & 1;
    return self->across[shifted] + self->grid.n_columns - from_column - (shifted && from_row & 1);
}

static double down_from(const neighbourhood *self, int32_t from_row, int32_t row) {
    return self->down[row > from_row ? row - from_row : from_row - row];
}

static bool fits(catclust_grid grid, const catclust_centres *units) {
    return grid.n_rows > 0 && (int64_t)grid.n_rows * grid.n_columns == units->n_centres;
}

static bool is_positive(double value) { return value > 0 && isfinite(value); }

static void pull_neighbours(cc_prototypes *store, const neighbourhood *around, int32_t winner,
                            double rate) {
    int32_t n = around->grid.n_columns, row = winner / n, column = winner % n, reach = 0;
    while (reach + 1 < around->grid.n_rows && around->down[reach + 1] >= LEAST_ONLINE) reach++;
    int32_t first = (int32_t)cc_max(0, row - reach);
    int32_t end = (int32_t)cc_min(around->grid.n_rows, (int64_t)row + reach + 1);
    for (int32_t r = first; r < end; r++) {
        const double *across = across_from(around, row, column, r),
                     down = down_from(around, row, r);
        double *restrict rates = store->rates + r * n;
        for (int32_t c = 0; c < n; c++) {
            double influence = down * across[c];
            rates[c] = rate * (influence >= LEAST_ONLINE ? influence : 0);
        }
    }
    cc_prototypes_pull(store, first * n, end * n);
}

static double factor_per_step(catclust_decay decay, int64_t n_steps) {
    return exp((log(decay.last) - log(decay.first)) / (double)n_steps);
}

catclust_status catclust_som_train(const catclust_table *table, catclust_visits visits,
                                   catclust_grid grid, catclust_decay rate, catclust_decay radius,
                                   catclust_centres *units, const catclust_options *options) {
    if (!cc_can_train(table, visits, units) || !fits(grid, units) || !is_positive(radius.first) ||
        !is_positive(radius.last) || !(rate.first > 0 && rate.first <= 1) ||
        !(rate.last > 0 && rate.last <= 1))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    neighbourhood around = neighbourhood_new(&run.arena, grid);
    cc_prototypes *store = cc_prototypes_new(&run, table, units, units->n_centres);
    double rate_now = rate.first, rate_factor = factor_per_step(rate, visits.n_steps);
    double radius_now = radius.first, radius_factor = factor_per_step(radius, visits.n_steps);
    for (int64_t step = 0; step < visits.n_steps && cc_ok(&run); step++) {
        set_radius(&around, radius_now);
        pull_neighbours(store, &around, cc_prototypes_visit(store, &run, visits, step), rate_now);
        rate_now *= rate_factor;
        radius_now *= radius_factor;
    }
    if (cc_ok(&run)) cc_prototypes_export(store, units);
    return cc_end(&run);
}

typedef struct {
    const catclust_layout *layout;
    const double *summaries;
    catclust_centres *units;
    neighbourhood around;
    int32_t period;  /* rows this far apart line up */
    double *scratch; /* [worker][n_rows + 1] summaries */
} smoothing;

static void move_to_mean(const catclust_layout *layout, const double *summary, double *unit) {
    const cc_summary_parts parts = cc_parts(layout);
    for (int64_t j = 0; j < layout->n_categories; j++)
        cc_set_frequencies(&layout->categories[j], summary + parts.slots, unit);
    for (int64_t b = 0; b < layout->n_blocks; b++)
        cc_block_from_sums(&layout->blocks[b], summary + parts.slots, summary[0], unit);
    for (int64_t j = 0; j < layout->n_numbers; j++)
        if (summary[parts.observed + j] > 0) unit[layout->n_slots + j] = summary[parts.means + j];
}

static void add_share(const catclust_layout *layout, double *sum, const double *part,
                      double share) {
    if (share > 0 && part[0] > 0) catclust_summary_add(layout, sum, part, share);
}

/* The units on one vertical line share their sums across each row of the grid. */
static void smooth_line(cc_worker worker, int64_t line) {
    const smoothing *self = worker.context;
    const catclust_layout *layout = self->layout;
    int32_t n_rows = self->around.grid.n_rows, n = self->around.grid.n_columns;
    int32_t column = (int32_t)(line % n), top = (int32_t)(line / n);
    int64_t width = catclust_summary_width(layout);
    double *rows = self->scratch + worker.id * width * (n_rows + 1L), *sum = rows + n_rows * width;
    memset(rows, 0, (size_t)(n_rows * width) * sizeof *rows);
    for (int32_t r = 0; r < n_rows; r++) {
        const double *across = across_from(&self->around, top, column, r);
        for (int32_t c = 0; c < n; c++)
            add_share(layout, rows + r * width, self->summaries + (r * n + c) * width, across[c]);
    }
    for (int32_t row = top; row < n_rows; row += self->period) {
        memset(sum, 0, (size_t)width * sizeof *sum);
        for (int32_t r = 0; r < n_rows; r++)
            add_share(layout, sum, rows + r * width, down_from(&self->around, row, r));
        move_to_mean(layout, sum, cc_centre(layout, self->units, row * n + column));
    }
}

catclust_status catclust_som_smooth(const catclust_layout *layout, const double *summaries,
                                    catclust_grid grid, double radius, catclust_centres *units,
                                    const catclust_options *options) {
    if (!layout || !summaries || !cc_centres_are_valid(units) || !fits(grid, units) ||
        !is_positive(radius))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int64_t size = catclust_summary_width(layout) * (grid.n_rows + 1L);
    smoothing self = {layout, summaries, units, neighbourhood_new(&run.arena, grid),
                      grid.hexagonal ? 2 : 1};
    self.scratch = cc_allocate(&run.arena, run.n_threads, size * sizeof(double));
    if (!cc_ok(&run)) return cc_end(&run);
    set_radius(&self.around, radius);
    cc_job job = {(int64_t)self.period * grid.n_columns,
                  0.5 * (double)size * ((double)grid.n_rows + grid.n_columns), .context = &self};
    cc_parallel_for(&run, job, smooth_line);
    return cc_end(&run);
}
