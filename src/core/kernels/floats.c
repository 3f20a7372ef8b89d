/* The nearest probe by products in single precision: a quarter of the work of squared differences
 * in doubles.
 *
 * |x - c|^2 = |x|^2 + |c|^2 - 2 x.c, and rounding changes that by less than a known share of
 * |x|^2 + |c|^2. A probe whose upper bound is below all the others' lower bounds is the nearest.
 * The few rows that no probe wins so clearly are measured in doubles. */
#include <math.h>

#include "kernels/primitives.h"
#include "kernels/target.h"

enum {
    FLOATS = CC_VECTOR_BYTES / sizeof(float),
    VECTORS = 2, /* by CC_FLOAT_BATCH probes: twelve sums stay in registers */
    STRIP = VECTORS * FLOATS,
    STRIP_VREALS = STRIP / LANES,
    MOST_DOUBTFUL = CC_TILE / 8, /* more are measured sooner as a whole tile */
};

static const double MOST_UNDERFLOW = 1e-30;

/* Of the scores |c|^2 / 2 - x.c, for each row of a strip. */
typedef struct {
    vfloat least[VECTORS], second[VECTORS];
    vint index[VECTORS];
} ranking;

/* Vector v of a strip's cells in column j. */
INLINE vreal read_cells(cc_numbers strip, int64_t j, int v) {
    if (!strip.scales) return ((const vreal *)((const double *)strip.first + j * CC_TILE))[v];
    const vreal bytes = widen((const uint8_t *)strip.first + j * CC_TILE + v * LANES);
    return (bytes - strip.scales[j].origin) / strip.scales[j].unit;
}

/* Writes a strip in the probes' frame, and its rows' squared lengths. */
static void narrow_strip(const cc_floats *floats, cc_numbers strip, int64_t m,
                         vfloat cells[][VECTORS], vfloat squares[VECTORS]) {
    vfloat sums[VECTORS] = {0};
    for (int64_t j = 0; j < m; j++) {
        const vreal origin = splat(floats->origins[j]), factor = splat(floats->factors[j]);
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            const vfloat x = narrow_reals((read_cells(strip, j, 2 * v) - origin) * factor,
                                          (read_cells(strip, j, 2 * v + 1) - origin) * factor);
            sums[v] = multiply_add_floats(x, x, sums[v]);
            cells[j][v] = x;
        }
    }
    UNROLLED for (int v = 0; v < VECTORS; v++)
        squares[v] = sums[v];
}

/* Inlined, it would have to share the registers that its sums need. */
static __attribute__((noinline)) void rank_batch(const cc_probes *probes, int32_t first,
                                                 vfloat cells[][VECTORS], ranking *rows) {
    const int64_t m = probes->metric->layout->n_numbers;
    const float *values = probes->floats->values + first * m;
    vfloat sums[CC_FLOAT_BATCH][VECTORS] = {0};
    for (int64_t j = 0; j < m; j++, values += CC_FLOAT_BATCH) {
        UNROLLED for (int p = 0; p < CC_FLOAT_BATCH; p++) {
            const vfloat value = splat_float(values[p]);
            UNROLLED for (int v = 0; v < VECTORS; v++)
                sums[p][v] = multiply_add_floats(cells[j][v], value, sums[p][v]);
        }
    }
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        vfloat least = rows->least[v], second = rows->second[v];
        vint index = rows->index[v];
        UNROLLED for (int p = 0; p < CC_FLOAT_BATCH; p++) {
            const float half =
                first + p < probes->count ? probes->floats->halves[first + p] : INFINITY;
            const vfloat score = half - sums[p][v];
            second = lesser_floats(second, greater_floats(score, least));
            index ^= (index ^ (first + p)) & (vint)(score < least);
            least = lesser_floats(score, least);
        }
        rows->least[v] = least, rows->second[v] = second, rows->index[v] = index;
    }
}

/* This and the next add in the order of sum_differences, and so give its bits. */
INLINE vreal add_square(const catclust_metric *metric, int64_t j, vreal delta, vreal sum) {
    return add_difference(sum, delta, splat(metric->coefficients[j]),
                          metric->unit_coefficients ? SQUARE : WEIGHTED_SQUARE, false);
}

static void find_costs(const cc_probes *probes, cc_numbers strip, const int32_t *labels,
                       double *costs) {
    const int64_t m = probes->metric->layout->n_numbers;
    vreal sums[STRIP_VREALS] = {0};
    const double *own[STRIP];
    for (int r = 0; r < STRIP; r++) own[r] = probes->numbers + labels[r] * m;
    for (int64_t j = 0; j < m; j++) {
        UNROLLED for (int v = 0; v < STRIP_VREALS; v++) {
            vreal centres = {0};
            UNROLLED for (int r = 0; r < LANES; r++)
                centres[r] = own[v * LANES + r][j];
            sums[v] = add_square(probes->metric, j, centres - read_cells(strip, j, v), sums[v]);
        }
    }
    UNROLLED for (int v = 0; v < STRIP_VREALS; v++)
        ((vreal *)costs)[v] = sums[v];
}

static int32_t nearest_exactly(const cc_probes *probes, cc_numbers row, double *cost) {
    const int64_t m = probes->metric->layout->n_numbers;
    double cells[CC_MOST_FLOATS], least = INFINITY;
    int32_t label = 0;
    for (int64_t j = 0; j < m; j++) cells[j] = cc_number(row, j);
    for (int32_t first = 0; first < probes->count; first += CC_BATCH) {
        vreal sums[CC_BATCH / LANES] = {0};
        const double *own[CC_BATCH];
        for (int p = 0; p < CC_BATCH; p++)
            own[p] = probes->numbers + cc_min(first + p, probes->count - 1) * m;
        for (int64_t j = 0; j < m; j++) {
            UNROLLED for (int v = 0; v < CC_BATCH / LANES; v++) {
                vreal centres = {0};
                UNROLLED for (int p = 0; p < LANES; p++)
                    centres[p] = own[v * LANES + p][j];
                sums[v] = add_square(probes->metric, j, centres - cells[j], sums[v]);
            }
        }
        for (int p = 0; p < CC_BATCH; p++)
            if (sums[p / LANES][p % LANES] < least)
                least = sums[p / LANES][p % LANES], label = first + p;
    }
    if (cost) *cost = least;
    return label;
}

/* A strip is read down its columns, which no hardware foresees. The next is fetched a part with
 * each batch. */
INLINE void prefetch(const double *strip, int64_t first, int64_t end) {
    for (int64_t j = first; j < end; j++)
        for (int r = 0; r < STRIP; r += 8) __builtin_prefetch(strip + j * CC_TILE + r, 0, 2);
}

bool KERNEL(nearest_floats)(const cc_probes *probes, const catclust_table *table, int64_t tile,
                            int32_t labels[CC_TILE], double *costs, double *margins) {
    const cc_floats *floats = probes->floats;
    const int64_t m = table->layout->n_numbers;
    const int64_t per_batch = cc_ceil_div(m, cc_ceil_div(probes->count, CC_FLOAT_BATCH));
    const int count = cc_rows_in_tile(table->n_rows, tile);
    const double error = cc_float_error(m);
    _Alignas(64) vfloat cells[CC_MOST_FLOATS][VECTORS];
    _Alignas(64) double at_most[CC_TILE], at_least[CC_TILE]; /* nearest and second */
    int doubtful[MOST_DOUBTFUL], n_doubtful = 0;
    for (int at = 0; at < CC_TILE; at += STRIP) {
        if (at >= count) {
            for (int r = at; r < CC_TILE; r++) labels[r] = 0, at_most[r] = at_least[r] = 0;
            for (int r = at; costs && r < CC_TILE; r++) costs[r] = 0;
            break;
        }
        const int64_t row = tile * CC_TILE + at;
        const cc_numbers strip = cc_row_numbers(table, row);
        const bool fetches = !strip.scales && row + STRIP < table->n_rows;
        const double *next = fetches ? cc_row_numbers(table, row + STRIP).first : NULL;
        vfloat squares[VECTORS];
        ranking rows = {0};
        narrow_strip(floats, strip, m, cells, squares);
        for (int v = 0; v < VECTORS; v++) rows.least[v] = rows.second[v] = splat_float(INFINITY);
        for (int32_t first = 0, j = 0; first < probes->count;
             first += CC_FLOAT_BATCH, j += (int32_t)per_batch) {
            if (next) prefetch(next, j, cc_min(j + per_batch, m));
            rank_batch(probes, first, cells, &rows);
        }
        for (int r = 0; r < STRIP; r++) {
            const int v = r / FLOATS, lane = r % FLOATS;
            const double square = squares[v][lane];
            const int32_t label = labels[at + r] = rows.index[v][lane];
            const double most = (1 + error) * square + 2.0 * rows.least[v][lane] +
                                4.1 * error * floats->halves[label] + MOST_UNDERFLOW;
            const double least = (1 - error) * square + 2.0 * rows.second[v][lane];
            const bool is_clear = square < CC_LONGEST_FLOATS && most < least;
            at_most[at + r] = is_clear ? most : 0, at_least[at + r] = is_clear ? least : 0;
            if (is_clear || at + r >= count) continue;
            if (n_doubtful == MOST_DOUBTFUL) return false;
            doubtful[n_doubtful++] = at + r;
        }
        if (costs) find_costs(probes, strip, labels + at, costs + at);
    }
    for (const int *r = doubtful; r < doubtful + n_doubtful; r++)
        labels[*r] = nearest_exactly(probes, cc_row_numbers(table, tile * CC_TILE + *r),
                                     costs ? costs + *r : NULL);
    for (int v = 0; margins && v < TILE_VREALS; v++)
        ((vreal *)margins)[v] =
            (root(((vreal *)at_least)[v]) * (1 - 1e-7) - root(((vreal *)at_most)[v])) *
            floats->unit;
    return true;
}
