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

static bool are_whole(const double *values, int count) {
    for (int i = 0; i < count; i++)
        if (fabs(values[i]) < 0x1p53 && values[i] != (double)(int64_t)values[i]) return false;
    return true;
}

/* Sums deviations from the batch's first value, so that a large offset costs no precision. */
static void add_batch(cc_profile *profile, const double *values, const double *weights, int count) {
    int first = 0;
    while (first < count && isnan(values[first])) first++;
    if (first == count) return;
    double pivot = values[first], weight = 0, sum = 0, squares = 0;
    double low = profile->low, high = profile->high;
    for (int i = first; i < count; i++) {
        double x = values[i], w = weights ? weights[i] : 1;
        if (isnan(x)) continue;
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
