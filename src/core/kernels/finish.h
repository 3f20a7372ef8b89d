/* Which terms a metric sums, and how its sums become distances. */
#pragma once

#include <math.h>

#include "kernels/primitives.h"

static inline numeric_term term_of(const catclust_metric *metric) {
    return !metric->spec.squared ? ABSOLUTE : metric->unit_coefficients ? SQUARE : WEIGHTED_SQUARE;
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

static inline bool has_gaps(const cc_probes *probes, const catclust_table *table) {
    return table->number_gaps || probes->number_gaps || table->code_gaps || probes->code_gaps;
}

static inline bool divisor_varies(const catclust_metric *metric, bool gaps) {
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
