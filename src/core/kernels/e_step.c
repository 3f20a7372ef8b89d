/* The three stages of an E-step: costs, responsibilities, and the sums that these weight. */
#include <float.h>
#include <string.h>

#include "kernels/blocks.h"
#include "kernels/elementary.h"
#include "kernels/primitives.h"
#include "kernels/target.h"
#include "table/moments.h"

typedef vreal (*block)[TILE_VREALS];

INLINE double sum_lanes(vreal x) {
    double sum = x[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

static void add_gaussians(const double *class, const catclust_layout *layout, number_run run,
                          vreal *costs) {
    enum { SUMS = 8 };
    const vreal *cells = (const vreal *)run.cells;
    const double prior = run.first ? 0 : class[0];
    const cc_summary_parts parts = cc_parts(layout);
    for (int first = 0; first < TILE_VREALS; first += SUMS) {
        vreal sums[SUMS];
        UNROLLED for (int s = 0; s < SUMS; s++)
            sums[s] = costs[first + s] + prior;
        for (int64_t j = run.first; j < run.first + run.count; j++) {
            vreal offset = splat(class[parts.observed + j]),
                  scale = splat(class[parts.squares + j]);
            UNROLLED for (int s = 0; s < SUMS; s++) {
                vreal delta =
                    class[parts.means + j] - cells[(j - run.first) * TILE_VREALS + first + s];
                sums[s] +=
                    keep((vmask)(delta == delta), multiply_add(delta * scale, delta, offset));
            }
        }
        UNROLLED for (int s = 0; s < SUMS; s++)
            costs[first + s] = lesser(sums[s], splat(DBL_MAX));
    }
}

void KERNEL(neg_log_likelihood)(const double *classes, const double *terms, int n,
                                const catclust_table *table, int64_t tile, double out[][CC_TILE]) {
    const catclust_layout *layout = table->layout;
    look_up_levels(layout, cc_row_codes(table, tile * CC_TILE), terms, n, out);
    add_class_costs(terms, n, table, tile, out);
    _Alignas(64) double scratch[WIDENED_NUMBERS * CC_TILE];
    number_run run = {0};
    do { /* at least once, for the priors */
        run = read_numbers(table, tile, run.first + run.count, scratch);
        for (int c = 0; c < n; c++)
            add_gaussians(classes + c * cc_parts(layout).width, layout, run, (vreal *)out[c]);
    } while (run.first + run.count < layout->n_numbers);
}

/* Responsibilities go as exp(-cost). Measuring from the least cost keeps their sum from 1 to n. */
static void to_posteriors(block costs, int64_t n, vreal *least) {
    vreal sums[TILE_VREALS] = {0};
    for (int64_t c = 0; c < n; c++)
        for (int v = 0; v < TILE_VREALS; v++)
            sums[v] += costs[c][v] = exponential(least[v] - costs[c][v]);
    for (int v = 0; v < TILE_VREALS; v++) {
        least[v] -= logarithm(sums[v]);
        sums[v] = 1 / sums[v];
    }
    for (int64_t c = 0; c < n; c++)
        for (int v = 0; v < TILE_VREALS; v++) costs[c][v] *= sums[v];
}

/* With r = least / cost and S the sum of t = r^(1 / (m - 1)), a membership is t / S, its power m
 * is t r / S^m, and the row costs least / S^(m - 1). Centres at cost 0 have r = 1, and leave the
 * others r = 0. Each stage has a loop of its own, so that its long chains of operations overlap. */
static void to_memberships(block costs, int64_t n, double m, bool as_weights, vreal *least) {
    vreal sums[TILE_VREALS] = {0}, terms[TILE_VREALS];
    const vmask raised = (vmask){0} - (int64_t)as_weights;
    for (int64_t c = 0; c < n; c++) {
        vreal *ratios = costs[c];
        for (int v = 0; v < TILE_VREALS; v++)
            terms[v] = ratios[v] =
                choose((vmask)(ratios[v] > least[v]), least[v] / ratios[v], splat(1));
        if (m != 2) {
            for (int v = 0; v < TILE_VREALS; v++) terms[v] = logarithm(terms[v]) * (1 / (m - 1));
            for (int v = 0; v < TILE_VREALS; v++)
                terms[v] = keep((vmask)(ratios[v] > 0), exponential(terms[v]));
        }
        for (int v = 0; v < TILE_VREALS; v++) {
            sums[v] += terms[v];
            costs[c][v] = terms[v] * choose(raised, ratios[v], splat(1));
        }
    }
    for (int v = 0; v < TILE_VREALS; v++) {
        vreal factor = exponential((1 - m) * logarithm(sums[v]));
        least[v] *= factor;
        sums[v] = choose(raised, factor, splat(1)) / sums[v];
    }
    for (int64_t c = 0; c < n; c++)
        for (int v = 0; v < TILE_VREALS; v++) costs[c][v] *= sums[v];
}

void KERNEL(normalise)(double costs[][CC_TILE], int64_t n, double fuzziness, bool as_weights,
                       double overall[CC_TILE]) {
    vreal *least = (vreal *)overall;
    memcpy(overall, costs[0], sizeof costs[0]);
    for (int64_t c = 1; c < n; c++)
        for (int v = 0; v < TILE_VREALS; v++) least[v] = lesser(least[v], ((block)costs)[c][v]);
    if (fuzziness == 0)
        to_posteriors((block)costs, n, least);
    else
        to_memberships((block)costs, n, fuzziness, as_weights, least);
}

/* Rows of one level wait on each other's sums, so only so many are added before the next column. */
enum { ROWS = 2 };

INLINE void add_to_levels(cc_place place, bool fixed_wide, const uint8_t *rows, int fixed_first,
                          int fixed_vectors, vreal responsibilities[][LANES], double *counts) {
    const uint8_t *cells = rows + place.plane * CC_TILE + fixed_first;
    double *levels = counts + place.slot * CC_BATCH;
    vreal *lines[ROWS];
    OPAQUE(cells);
    OPAQUE(levels);
    UNROLLED for (int r = 0; r < ROWS; r++) {
        const int64_t code = fixed_wide ? cc_read_wide(cells + r, CC_TILE) : cells[r];
        lines[r] = (vreal *)(levels + code * CC_BATCH);
        OPAQUE(lines[r]);
    }
    UNROLLED for (int r = 0; r < ROWS; r++) {
        UNROLLED for (int v = 0; v < fixed_vectors; v++)
            lines[r][v] += responsibilities[v][fixed_first + r];
    }
}

/* The reverse of sum_lookups: with clusters across the lanes, a cell costs one add per vector. */
INLINE void accumulate_levels(const catclust_layout *layout, const uint8_t *planes, block weighted,
                              int fixed_vectors, double *counts) {
    const cc_place *wide = layout->places + layout->n_narrow;
    const cc_place *end = layout->places + layout->n_categories;
    for (int at = 0; at < TILE_VREALS; at++) {
        vreal responsibilities[BATCH_VREALS][LANES];
        UNROLLED for (int v = 0; v < fixed_vectors; v++) {
            UNROLLED for (int c = 0; c < LANES; c++)
                responsibilities[v][c] = weighted[v * LANES + c][at];
            transpose(responsibilities[v]);
        }
        const uint8_t *rows = planes + at * LANES;
        UNROLLED for (int first = 0; first < LANES; first += ROWS) {
            for (const cc_place *place = layout->places; place < wide; place++)
                add_to_levels(*place, false, rows, first, fixed_vectors, responsibilities, counts);
            for (const cc_place *place = wide; place < end; place++)
                add_to_levels(*place, true, rows, first, fixed_vectors, responsibilities, counts);
        }
    }
}

/* `totals` is at the first of the three sums, which are `stride` apart. */
INLINE void accumulate_number(const vreal *cells, double pivot, const vreal *weighted,
                              double *totals, int64_t stride) {
    enum { CHAINS = 2 };
    vreal sums[3][CHAINS] = {0};
    for (int first = 0; first < TILE_VREALS; first += CHAINS) {
        UNROLLED for (int c = 0; c < CHAINS; c++) {
            vreal delta = cells[first + c] - pivot;
            vmask observed = (vmask)(delta == delta);
            delta = keep(observed, delta);
            vreal moment = weighted[first + c] * delta;
            sums[0][c] += keep(observed, weighted[first + c]);
            sums[1][c] += moment;
            sums[2][c] = multiply_add(moment, delta, sums[2][c]);
        }
    }
    UNROLLED for (int power = 0; power < 3; power++)
        totals[power * stride] += sum_lanes(sums[power][0] + sums[power][1]);
}

void KERNEL(accumulate)(double responsibilities[][CC_TILE], const double weights[CC_TILE],
                        const double *pivots, int n, const catclust_table *table, int64_t tile,
                        double *totals) {
    const catclust_layout *layout = table->layout;
    const cc_summary_parts parts = cc_parts(layout);
    int64_t m = layout->n_numbers;
    _Alignas(64) vreal weighted[CC_BATCH][TILE_VREALS];
    memset(weighted + n, 0, (size_t)(CC_BATCH - n) * sizeof *weighted);
    for (int c = 0; c < n; c++) {
        vreal sum = {0};
        for (int v = 0; v < TILE_VREALS; v++)
            sum += weighted[c][v] = ((block)responsibilities)[c][v] * ((const vreal *)weights)[v];
        totals[c] += sum_lanes(sum);
    }
    for (int64_t j = 0; j < m; j++) {
        _Alignas(64) double scratch[CC_TILE];
        const vreal *cells = (const vreal *)cc_tile_numbers(table, tile, j, 1, scratch);
        for (int c = 0; c < n; c++)
            accumulate_number(cells, pivots[c * m + j], weighted[c],
                              totals + (parts.observed + j) * CC_BATCH + c, m * CC_BATCH);
    }
    if (layout->n_blocks)
        accumulate_entries((const double *)weighted, table, tile, totals + parts.slots * CC_BATCH);
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    if (n <= LANES)
        accumulate_levels(layout, planes, weighted, 1, totals + parts.slots * CC_BATCH);
    else
        accumulate_levels(layout, planes, weighted, BATCH_VREALS, totals + parts.slots * CC_BATCH);
}

void KERNEL(mahalanobis)(const double *precision, int64_t n, double deviations[][CC_TILE],
                         double costs[CC_TILE]) {
    enum { SUMS = 8 };
    const block x = (block)deviations;
    for (int first = 0; first < TILE_VREALS; first += SUMS) {
        vreal *totals = (vreal *)costs + first;
        for (int64_t i = 0; i < n; i++) {
            vreal sums[SUMS];
            UNROLLED for (int s = 0; s < SUMS; s++)
                sums[s] = x[i][first + s] * (precision[i * n + i] / 2);
            for (int64_t j = 0; j < i; j++) {
                const vreal entry = splat(precision[i * n + j]);
                UNROLLED for (int s = 0; s < SUMS; s++)
                    sums[s] = multiply_add(entry, x[j][first + s], sums[s]);
            }
            UNROLLED for (int s = 0; s < SUMS; s++)
                totals[s] = multiply_add(sums[s], x[i][first + s], totals[s]);
        }
        UNROLLED for (int s = 0; s < SUMS; s++) /* an overflow may have given NaN */
            totals[s] = choose((vmask)(magnitude(totals[s]) < DBL_MAX), totals[s], splat(DBL_MAX));
    }
}

void KERNEL(scatter)(double vectors[][CC_TILE], int64_t n, const double weights[CC_TILE],
                     double *totals) {
    enum { CHAINS = 4 };
    const block x = (block)vectors;
    for (int64_t i = 0; i < n; i++) {
        vreal weighted[TILE_VREALS];
        for (int v = 0; v < TILE_VREALS; v++) weighted[v] = x[i][v] * ((const vreal *)weights)[v];
        for (int64_t j = 0; j <= i; j++) {
            vreal sums[CHAINS] = {0};
            UNROLLED for (int first = 0; first < TILE_VREALS; first += CHAINS) {
                UNROLLED for (int c = 0; c < CHAINS; c++)
                    sums[c] = multiply_add(weighted[first + c], x[j][first + c], sums[c]);
            }
            totals[i * n + j] += sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
        }
    }
}
