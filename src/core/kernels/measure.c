/* A metric's distances, put together from the primitives. */
#include <float.h>
#include <math.h>

#include "kernels/blocks.h"
#include "kernels/compare.h"
#include "kernels/cosine.h"
#include "kernels/overlaps.h"
#include "kernels/target.h"

typedef double (*block)[CC_TILE];

void KERNEL(count)(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                   int64_t tile, uint8_t out[][CC_TILE]) {
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    for (int p = 0; p < n; p++) {
        tile_bytes sum = compare_group(probes, first + p, 0, table, planes).sum;
    UNROLLED for (int v = 0; v < TILE_VBYTES; v++) ((vbyte *)out[p])[v] = sum.part[v];
    }
}

INLINE void add_scaled(tile_bytes counts, double scale, bool overwrite, double *out) {
    const uint8_t *bytes = (const uint8_t *)&counts;
    vreal *sums = (vreal *)out;
    if (overwrite)
        UNROLLED for (int v = 0; v < TILE_VREALS; v++) sums[v] = scale * widen(bytes + v * LANES);
    else
        UNROLLED for (int v = 0; v < TILE_VREALS; v++) sums[v] += scale * widen(bytes + v * LANES);
}

static void count_levels(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                         const uint8_t *planes, block sums, block divisors) {
    for (int64_t g = 0; g < table->layout->n_groups; g++) {
        double weight = table->layout->groups[g].weight;
        for (int p = 0; p < n; p++) {
            group_counts counts = compare_group(probes, first + p, g, table, planes);
            add_scaled(counts.sum, weight * probes->metric->spec.mismatch_cost, g == 0, sums[p]);
            if (divisors) add_scaled(counts.divisor, weight, g == 0, divisors[p]);
        }
    }
}

INLINE void add_term(const catclust_layout *layout, number_run numbers, const double *probes,
                     const double *coefficients, const double *periods, numeric_term fixed_term,
                     bool fixed_gaps, int n, block out) {
    int64_t m = layout->n_numbers;
    bool overwrite = layout->n_categories == 0 && numbers.first == 0;
    probes += numbers.first, coefficients += numbers.first;
    if (periods) periods += numbers.first;
    int p = 0;
    for (; p + 4 <= n; p += 4)
        sum_differences(numbers.cells, numbers.count, probes + p * m, m, coefficients, periods,
                        fixed_term, fixed_gaps, 4, overwrite, out + p);
    for (; p < n; p++)
        sum_differences(numbers.cells, numbers.count, probes + p * m, m, coefficients, periods,
                        fixed_term, fixed_gaps, 1, overwrite, out + p);
}

static numeric_term term_of(const catclust_metric *metric) {
    return !metric->spec.squared ? ABSOLUTE : metric->unit_coefficients ? SQUARE : WEIGHTED_SQUARE;
}

static void add_numbers(const catclust_metric *metric, number_run numbers, const double *probes,
                        bool gaps, int n, block sums, block divisors) {
    const catclust_layout *layout = metric->layout;
    const double *scales = metric->coefficients;
    const numeric_term term = term_of(metric);
    if (metric->periods)
        add_term(layout, numbers, probes, scales, metric->periods, term, true, n, sums);
    else if (term == ABSOLUTE && gaps)
        add_term(layout, numbers, probes, scales, NULL, ABSOLUTE, true, n, sums);
    else if (term == ABSOLUTE)
        add_term(layout, numbers, probes, scales, NULL, ABSOLUTE, false, n, sums);
    else if (term == SQUARE && gaps)
        add_term(layout, numbers, probes, scales, NULL, SQUARE, true, n, sums);
    else if (term == SQUARE)
        add_term(layout, numbers, probes, scales, NULL, SQUARE, false, n, sums);
    else
        add_term(layout, numbers, probes, scales, NULL, WEIGHTED_SQUARE, true, n, sums);
    if (divisors)
        add_term(layout, numbers, probes, layout->number_weights, NULL, OBSERVED, false, n, divisors);
}

INLINE void finish_whole(catclust_finish finish, double total, int n_vectors, vreal *sums) {
    if (finish == CATCLUST_MEAN)
        for (int v = 0; v < n_vectors; v++) sums[v] /= total;
    else if (finish == CATCLUST_ROOT)
        for (int v = 0; v < n_vectors; v++) sums[v] = root(sums[v]);
}

/* Returns whether any distance failed to come out below `limit`. */
INLINE bool finish_partial(catclust_finish finish, double total, double limit, int n_vectors,
                           vreal *sums, const vreal *divisors) {
    vmask doubtful = {0};
    for (int v = 0; v < n_vectors; v++) {
        vreal sum = sums[v], divisor = divisors ? divisors[v] : splat(total);
        if (finish == CATCLUST_MEAN)
            sum /= divisor;
        else if (finish == CATCLUST_ODDS)
            sum /= magnitude(divisor - sum);
        else
            sum *= total / divisor;
        sums[v] = finish == CATCLUST_ROOT ? root(sum) : sum;
        doubtful |= ~(vmask)(sum < limit);
    }
    return any(doubtful);
}

static bool has_gaps(const cc_probes *probes, const catclust_table *table) {
    return table->number_gaps || probes->number_gaps || table->code_gaps || probes->code_gaps;
}

static bool divisor_varies(const catclust_metric *metric, bool gaps) {
    return metric->spec.finish != CATCLUST_SUM &&
           (gaps || cc_counts_items(metric) || metric->layout->has_asymmetric ||
            metric->spec.level_term == CATCLUST_LIN);
}

/* Turns sums into distances, and returns what `measure` does. */
INLINE double finish_sums(const catclust_metric *metric, bool gaps, int n_vectors, vreal *sums,
                          const vreal *divisors) {
    const catclust_finish finish = metric->spec.finish;
    const double total = metric->total_weight;
    if (!divisors && finish != CATCLUST_ODDS) {
        finish_whole(finish, total, n_vectors, sums);
        return 0;
    }
    double limit = cc_counts_items(metric) && gaps ? 1 : INFINITY;
    return finish_partial(finish, total, limit, n_vectors, sums, divisors) ? limit : 0;
}

/* The same for a metric that has its means in a table. */
static double look_up_means(const cc_probes *probes, int64_t first, int n,
                            const catclust_table *table, const uint8_t *planes, block out) {
    const double *means = probes->metric->means;
    const uint16_t n_counts = probes->metric->n_counts;
    const bool doubts_one = cc_counts_items(probes->metric) && has_gaps(probes, table);
    vbyte doubtful = {0};
    for (int p = 0; p < n; p++) {
        group_counts counts = compare_group(probes, first + p, 0, table, planes);
        uint16_t entries[2][CC_TILE / 2]; /* of the rows in the low halves of words, then the high */
        UNROLLED for (int v = 0; v < TILE_VBYTES; v++) {
            vbyte sum = counts.sum.part[v], divisor = counts.divisor.part[v];
            doubtful |= (vbyte)(divisor == (doubts_one ? sum : (vbyte){0}));
            ((vword *)entries[0])[v] = ((vword)divisor & 255) * n_counts + ((vword)sum & 255);
            ((vword *)entries[1])[v] = ((vword)divisor >> 8) * n_counts + ((vword)sum >> 8);
        }
        __asm__("" : "+m"(entries)); /* loads from memory beat extractions from vectors */
        UNROLLED for (int pair = 0; pair < CC_TILE / 2; pair++)
            for (int half = 0; half < 2; half++)
                memcpy(&out[p][2 * pair + half], &means[entries[half ^ CC_IS_BIG_ENDIAN][pair]], sizeof *means);
    }
    return !any((vmask)doubtful) ? 0 : doubts_one ? 1 : INFINITY;
}

static double measure_angles(const cc_probes *probes, int64_t first, int n,
                             const catclust_table *table, int64_t tile, block out) {
    const catclust_layout *layout = table->layout;
    products sums;
    if (layout->n_groups)
        count_levels(probes, first, n, table, cc_row_codes(table, tile * CC_TILE), out, sums.own);
    start_products(layout->n_groups ? out : NULL, n, &sums);
    _Alignas(64) double scratch[WIDENED_NUMBERS * CC_TILE];
    for (number_run run = {0}; run.first < layout->n_numbers; run.first += run.count) {
        run = read_numbers(table, tile, run.first, scratch);
        add_products(probes, first, n, run, table->number_gaps || probes->number_gaps, &sums);
    }
    if (probes->scatter) add_block_products(probes, first, n, table, tile, &sums);
    return finish_angles(&sums, n, has_gaps(probes, table), out) ? INFINITY : 0;
}

double KERNEL(measure)(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                       int64_t tile, double out[][CC_TILE]) {
    const catclust_metric *metric = probes->metric;
    const catclust_layout *layout = table->layout;
    if (metric->spec.finish == CATCLUST_COSINE)
        return measure_angles(probes, first, n, table, tile, out);
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    bool number_gaps = table->number_gaps || probes->number_gaps, gaps = has_gaps(probes, table);
    _Alignas(64) double storage[CC_BATCH][CC_TILE];
    block divisors = divisor_varies(metric, gaps) ? storage : NULL;
    if (divisors && metric->means) return look_up_means(probes, first, n, table, planes, out);

    if (!metric->looks_up) {
        count_levels(probes, first, n, table, planes, out, divisors);
    } else if (layout->n_categories) {
        look_up_levels(layout, planes, cc_probe_table(probes, probes->terms, first), n, out);
        if (divisors)
            look_up_levels(layout, planes, cc_probe_table(probes, probes->divisors, first), n,
                           divisors);
    }
    _Alignas(64) double scratch[WIDENED_NUMBERS * CC_TILE];
    for (number_run run = {0}; run.first < layout->n_numbers; run.first += run.count) {
        run = read_numbers(table, tile, run.first, scratch);
        add_numbers(metric, run, probes->numbers + first * layout->n_numbers, number_gaps, n, out, divisors);
    }
    if (probes->block_terms) {
        if (!layout->n_columns) memset(out, 0, (size_t)n * sizeof *out);
        add_centre_costs(probes, first, n, table, tile, out);
    }
    if (probes->scatter) {
        if (!layout->n_columns) memset(out, 0, (size_t)n * sizeof *out);
        if (!layout->n_columns && divisors) memset(divisors, 0, (size_t)n * sizeof *out);
        add_block_terms(probes, first, n, table, tile, out, divisors);
    }
    return finish_sums(metric, gaps, n * TILE_VREALS, (vreal *)out, (const vreal *)divisors);
}

/* The same operations in the same order as above, so the same bits. */
double KERNEL(measure_row)(const cc_probes *probes, int64_t probe, const catclust_table *table,
                           int64_t row) {
    const catclust_metric *metric = probes->metric;
    const catclust_layout *layout = table->layout;
    if (metric->spec.finish == CATCLUST_COSINE || probes->scatter) return NAN;
    const int64_t lane = row % CC_VECTOR_BYTES;
    const uint8_t *planes = cc_row_codes(table, row - lane);
    vreal sum = {0}, divisor = {0};
    for (int64_t g = 0; g < layout->n_groups; g++) {
        group_counts counts = compare_rows(probes, probe, g, table, planes, 1);
        double weight = layout->groups[g].weight;
        sum += weight * metric->spec.mismatch_cost * counts.sum.part[0][lane];
        divisor += weight * counts.divisor.part[0][lane];
    }
    const double *own = probes->numbers + probe * layout->n_numbers;
    const cc_numbers others = cc_row_numbers(table, row);
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        vreal delta = splat(own[j] - cc_number(others, j));
        if (metric->periods) delta = shorter_way(delta, metric->periods[j]);
        sum = add_difference(sum, delta, splat(metric->coefficients[j]), term_of(metric), true);
        divisor = add_difference(divisor, delta, splat(layout->number_weights[j]), OBSERVED, false);
    }
    bool gaps = has_gaps(probes, table);
    double limit = finish_sums(metric, gaps, 1, &sum, divisor_varies(metric, gaps) ? &divisor : NULL);
    return limit > 0 ? NAN : sum[0];
}

enum { WINDOW_VREALS = CC_LEAF / LANES };

INLINE void add_window_numbers(const cc_probes *probes, const double *cells,
                               const double *coefficients, const double *periods,
                               numeric_term term, bool fixed_gaps, vreal sums[WINDOW_VREALS]) {
    for (int64_t j = 0; j < probes->metric->layout->n_numbers; j++, cells += CC_TILE) {
        UNROLLED for (int v = 0; v < WINDOW_VREALS; v++) {
            vreal delta = splat(probes->numbers[j]) - ((const vreal *)cells)[v];
            if (periods) delta = shorter_way(delta, periods[j]);
            sums[v] = add_difference(sums[v], delta, splat(coefficients[j]), term, fixed_gaps);
        }
    }
}

INLINE uint64_t window_within(const vreal values[WINDOW_VREALS], double limit) {
    uint64_t bits = 0;
    UNROLLED for (int v = 0; v < WINDOW_VREALS; v++)
        bits |= lane_bits((vmask)(values[v] <= limit)) << v * LANES;
    return bits;
}

/* Again the same operations in the same order. */
INLINE uint64_t measure_window(const cc_probes *probes, const catclust_table *table, int64_t row,
                               double limit, bool fixed_plain, vreal *out, double *doubt) {
    const catclust_metric *metric = probes->metric;
    const catclust_layout *layout = table->layout;
    vreal sums[WINDOW_VREALS] = {0}, divisors[WINDOW_VREALS] = {0};
    for (int64_t g = 0; g < layout->n_groups; g++) {
        group_counts counts =
            compare_rows(probes, 0, g, table, cc_row_codes(table, row), CC_LEAF / CC_VECTOR_BYTES);
        const double weight = layout->groups[g].weight, cost = weight * metric->spec.mismatch_cost;
        UNROLLED for (int v = 0; v < WINDOW_VREALS; v++) {
            sums[v] += cost * widen((const uint8_t *)&counts.sum + v * LANES);
            if (!fixed_plain)
                divisors[v] += weight * widen((const uint8_t *)&counts.divisor + v * LANES);
        }
    }
    const double *cells = cc_row_numbers(table, row).first, *scales = metric->coefficients;
    const numeric_term term = term_of(metric);
    if (!fixed_plain) {
        const bool gaps = has_gaps(probes, table), varies = divisor_varies(metric, gaps);
        add_window_numbers(probes, cells, scales, metric->periods, term, true, sums);
        add_window_numbers(probes, cells, layout->number_weights, NULL, OBSERVED, false, divisors);
        UNROLLED for (int v = 0; v < WINDOW_VREALS; v++) out[v] = sums[v];
        double own = finish_sums(metric, gaps, WINDOW_VREALS, out, varies ? divisors : NULL);
        if (own > 0) *doubt = own;
        return window_within(out, limit);
    }
    if (term == ABSOLUTE)
        add_window_numbers(probes, cells, scales, NULL, ABSOLUTE, false, sums);
    else if (term == SQUARE)
        add_window_numbers(probes, cells, scales, NULL, SQUARE, false, sums);
    else
        add_window_numbers(probes, cells, scales, NULL, WEIGHTED_SQUARE, false, sums);

    /* Most windows have no row in reach, and their sums show that without a division or a root. */
    const catclust_finish finish = metric->spec.finish;
    const double factor = finish == CATCLUST_MEAN   ? metric->total_weight
                          : finish == CATCLUST_ROOT ? limit
                                                    : 1;
    vreal least = sums[0];
    UNROLLED for (int v = 1; v < WINDOW_VREALS; v++) least = lesser(least, sums[v]);
    if (!any((vmask)(least <= limit * factor * (1 + 1e-9) + DBL_MIN))) return 0;
    UNROLLED for (int v = 0; v < WINDOW_VREALS; v++) {
        finish_whole(finish, metric->total_weight, 1, &sums[v]);
        out[v] = sums[v];
    }
    return window_within(sums, limit);
}

uint64_t KERNEL(measure_window)(const cc_probes *probes, const catclust_table *table, int64_t row,
                                double limit, double out[CC_LEAF], double *doubt) {
    const catclust_metric *metric = probes->metric;
    return has_gaps(probes, table) || metric->periods || divisor_varies(metric, false)
               ? measure_window(probes, table, row, limit, false, (vreal *)out, doubt)
               : measure_window(probes, table, row, limit, true, (vreal *)out, doubt);
}
