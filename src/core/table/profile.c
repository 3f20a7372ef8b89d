#include <math.h>

#include "table/moments.h"
#include "table/scan.h"
#include "table/vector.h"

enum { BATCH = 256 };

typedef struct {
    const catclust_vector *columns;
    const double *weights;
    cc_profile *profiles;
} profiling;

/* Adding 2^52 rounds to a whole number, and from there on all are whole. A gap passes. */
static bool are_whole(const double *values, int count) {
    int n_fractions = 0;
    for (int i = 0; i < count; i++) {
        const double size = fabs(values[i]);
        n_fractions += (size < 0x1p52) & (size + 0x1p52 - 0x1p52 != size);
    }
    return !n_fractions;
}

/* Sums deviations from the batch's first value, so that a large offset costs no precision. */
static void add_batch(cc_profile *profile, const double *values, const double *weights, int count) {
    int first = 0;
    while (first < count && isnan(values[first])) first++;
    if (first == count) return;
    double pivot = values[first], weight = 0, sum = 0, squares = 0;
    double low = profile->low, high = profile->high;
    double observed[BATCH], shares[BATCH];
    int n = 0;
    for (int i = first; i < count; i++) { /* gaps cannot be foreseen, so nothing branches on one */
        observed[n] = values[i], shares[n] = weights ? weights[i] : 1;
        n += !isnan(values[i]);
    }
    for (int i = 0; i < n; i++) {
        const double x = observed[i], w = shares[i];
        low = x < low ? x : low;
        high = x > high ? x : high;
        weight += w;
        sum += w * (x - pivot);
        squares += w * (x - pivot) * (x - pivot);
    }
    profile->low = low;
    profile->high = high;
    profile->whole = profile->whole && are_whole(values, count);
    cc_add_moments(&profile->weight, &profile->mean, &profile->squares, weight,
                   pivot + sum / weight, squares - sum * (sum / weight));
}

static void profile_rows(void *context, int64_t j, int64_t first, int64_t end) {
    const profiling *self = context;
    cc_profile profile = self->profiles[j];
    for (int64_t row = first; row < end; row += BATCH) {
        double values[BATCH];
        int count = (int)cc_min(BATCH, end - row);
        cc_read_vector(self->columns[j], row, count, values);
        add_batch(&profile, values, self->weights ? self->weights + row : NULL, count);
    }
    self->profiles[j] = profile;
}

catclust_status cc_profile_columns(const catclust_vector *columns, int64_t n_columns,
                                   int64_t n_rows, const double *weights, cc_profile *profiles,
                                   const catclust_options *options) {
    for (int64_t j = 0; j < n_columns; j++)
        profiles[j] = (cc_profile){.low = INFINITY, .high = -INFINITY, .whole = true};
    cc_run run = cc_begin(options);
    cc_scan(&run, n_columns, n_rows, &(profiling){columns, weights, profiles}, profile_rows);
    return cc_end(&run);
}
