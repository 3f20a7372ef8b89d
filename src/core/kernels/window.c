/* Distances to one row, or to the rows of a leaf. These are the operations of measure.c in the same
 * order, and so give its bits. */
#define CC_SHORT_VECTORS
#include <float.h>

#include "kernels/compare.h"
#include "kernels/finish.h"
#include "kernels/target.h"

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
        /* Indexing the vectors in place would send all of `counts` through memory. */
        const vbyte sums = counts.sum.part[0], divisors = counts.divisor.part[0];
        sum += weight * metric->spec.mismatch_cost * sums[lane];
        divisor += weight * divisors[lane];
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
    double limit =
        finish_sums(metric, gaps, 1, &sum, divisor_varies(metric, gaps) ? &divisor : NULL);
    return limit > 0 ? NAN : sum[0];
}

enum { WINDOW_VREALS = CC_LEAF / LANES };

INLINE void add_window_numbers(const cc_probes *probes, const double *cells,
                               const double *coefficients, const double *periods, numeric_term term,
                               bool fixed_gaps, vreal sums[WINDOW_VREALS]) {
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
        UNROLLED for (int v = 0; v < WINDOW_VREALS; v++)
            out[v] = sums[v];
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
    UNROLLED for (int v = 1; v < WINDOW_VREALS; v++)
        least = lesser(least, sums[v]);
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
