/* A metric's distances, put together from the primitives. */
#include <math.h>

#include "kernels/blocks.h"
#include "kernels/compare.h"
#include "kernels/cosine.h"
#include "kernels/finish.h"
#include "kernels/overlaps.h"
#include "kernels/target.h"

typedef double (*block)[CC_TILE];

void KERNEL(count)(const cc_probes *probes, int64_t first, int n, const catclust_table *table,
                   int64_t tile, uint8_t out[][CC_TILE]) {
    const uint8_t *planes = cc_row_codes(table, tile * CC_TILE);
    for (int p = 0; p < n; p++) {
        tile_bytes sum = compare_group(probes, first + p, 0, table, planes).sum;
        UNROLLED for (int v = 0; v < TILE_VBYTES; v++)
            ((vbyte *)out[p])[v] = sum.part[v];
    }
}

INLINE void add_scaled(tile_bytes counts, double scale, bool overwrite, double *out) {
    const uint8_t *bytes = (const uint8_t *)&counts;
    vreal *sums = (vreal *)out;
    if (overwrite) {
        UNROLLED for (int v = 0; v < TILE_VREALS; v++)
            sums[v] = scale * widen(bytes + v * LANES);
    } else {
        UNROLLED for (int v = 0; v < TILE_VREALS; v++)
            sums[v] += scale * widen(bytes + v * LANES);
    }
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
        add_term(layout, numbers, probes, layout->number_weights, NULL, OBSERVED, false, n,
                 divisors);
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
        /* Of the rows in the low halves of words, then the high. */
        uint16_t entries[2][CC_TILE / 2];
        UNROLLED for (int v = 0; v < TILE_VBYTES; v++) {
            vbyte sum = counts.sum.part[v], divisor = counts.divisor.part[v];
            doubtful |= (vbyte)(divisor == (doubts_one ? sum : (vbyte){0}));
            ((vword *)entries[0])[v] = ((vword)divisor & 255) * n_counts + ((vword)sum & 255);
            ((vword *)entries[1])[v] = ((vword)divisor >> 8) * n_counts + ((vword)sum >> 8);
        }
        __asm__("" : "+m"(entries)); /* loads from memory beat extractions from vectors */
        UNROLLED for (int pair = 0; pair < CC_TILE / 2; pair++)
            for (int half = 0; half < 2; half++)
                memcpy(&out[p][2 * pair + half], &means[entries[half ^ CC_IS_BIG_ENDIAN][pair]],
                       sizeof *means);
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
        add_numbers(metric, run, probes->numbers + first * layout->n_numbers, number_gaps, n, out,
                    divisors);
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
