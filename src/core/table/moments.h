/* The layout of a summary, and the update of a number's moments. */
#pragma once

#include "table/layout.h"

/* Where the parts of a summary begin; its weight is entry 0. */
typedef struct {
    int64_t slots, observed, means, squares, width;
} cc_summary_parts;

static inline cc_summary_parts cc_parts(const catclust_layout *layout) {
    int64_t observed = 1 + layout->n_slots, m = layout->n_numbers;
    return (cc_summary_parts){1, observed, observed + m, observed + 2 * m, observed + 3 * m};
}

/* Chan's update. A negative weight, with negative squares, takes a part back out. */
static inline void cc_add_moments(double *weight, double *mean, double *squares,
                                  double other_weight, double other_mean, double other_squares) {
    double total = *weight + other_weight, delta = other_mean - *mean;
    if (total <= 0) {
        *weight = *mean = *squares = 0;
        return;
    }
    double share = other_weight / total;
    *squares += other_squares + (*weight > 0 ? delta * delta * *weight * share : 0);
    if (*squares < 0) *squares = 0;
    *mean += delta * share;
    *weight = total;
}
