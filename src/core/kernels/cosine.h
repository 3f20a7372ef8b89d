/* The cosine distance, from three inner products over the columns that both rows have. Every
 * product is made alike, so distances are symmetric to the bit, and equal rows are at exactly 0. */
#pragma once

#include <math.h>

#include "kernels/primitives.h"

/* [probe][row]: the probe with the row, the probe with itself, and the row with itself. */
typedef struct {
    _Alignas(64) double across[CC_BATCH][CC_TILE];
    double own[CC_BATCH][CC_TILE], other[CC_BATCH][CC_TILE];
} products;

/* With mismatches, `own` holds the weight of the categories that both rows have. */
static inline void start_products(double mismatches[][CC_TILE], int n, products *sums) {
    for (int p = 0; p < n; p++)
        for (int r = 0; r < CC_TILE; r++) {
            double shared = mismatches ? sums->own[p][r] : 0;
            sums->across[p][r] = mismatches ? shared - mismatches[p][r] : 0;
            sums->own[p][r] = sums->other[p][r] = shared;
        }
}

static inline void add_observed_products(number_run numbers, const double *probe,
                                         const double *weights, int p, products *sums) {
    vreal across[TILE_VREALS] = {0}, own[TILE_VREALS] = {0}, other[TILE_VREALS] = {0};
    for (int64_t j = 0; j < numbers.count; j++) {
        const vreal *cells = (const vreal *)(numbers.cells + j * CC_TILE);
        const vreal weight = splat(weights[j]);
        for (int v = 0; v < TILE_VREALS && !isnan(probe[j]); v++) {
            vmask observed = (vmask)(cells[v] == cells[v]);
            vreal x = keep(observed, splat(probe[j])), y = keep(observed, cells[v]);
            across[v] = multiply_add(x * y, weight, across[v]);
            own[v] = multiply_add(x * x, weight, own[v]);
            other[v] = multiply_add(y * y, weight, other[v]);
        }
    }
    for (int v = 0; v < TILE_VREALS; v++) {
        ((vreal *)sums->across[p])[v] += across[v];
        ((vreal *)sums->own[p])[v] += own[v];
        ((vreal *)sums->other[p])[v] += other[v];
    }
}

/* Adds the products of a probe's numbers with each row's, or with no probe, the rows' squares. */
INLINE void sum_products(number_run numbers, const double *probe, const double *weights,
                         bool fixed_squares, double out[CC_TILE]) {
    enum { SUMS = 8 };
    for (int first = 0; first < CC_TILE; first += SUMS * LANES) {
        vreal sums[SUMS];
        UNROLLED for (int s = 0; s < SUMS; s++)
            sums[s] = ((const vreal *)&out[first])[s];
        for (int64_t j = 0; j < numbers.count; j++) {
            const vreal *cells = (const vreal *)(numbers.cells + j * CC_TILE + first);
            UNROLLED for (int s = 0; s < SUMS; s++) {
                vreal x = fixed_squares ? cells[s] : splat(probe[j]);
                sums[s] = multiply_add(x * cells[s], splat(weights[j]), sums[s]);
            }
        }
        UNROLLED for (int s = 0; s < SUMS; s++)
            ((vreal *)&out[first])[s] = sums[s];
    }
}

/* Without gaps, a row's square is the same against every probe, and a probe's against every row. */
static inline void add_products(const cc_probes *probes, int64_t first, int n, number_run numbers,
                                bool gaps, products *sums) {
    const double *weights = probes->metric->coefficients + numbers.first;
    _Alignas(64) double squares[CC_TILE] = {0};
    if (!gaps) sum_products(numbers, NULL, weights, true, squares);
    for (int p = 0; p < n; p++) {
        const double *probe =
            probes->numbers + (first + p) * probes->metric->layout->n_numbers + numbers.first;
        _Alignas(64) double across[CC_TILE] = {0};
        if (gaps) {
            add_observed_products(numbers, probe, weights, p, sums);
            continue;
        }
        sum_products(numbers, probe, weights, false, across);
        vreal square = {0};
        for (int64_t j = 0; j < numbers.count; j++)
            square = multiply_add(splat(probe[j] * probe[j]), splat(weights[j]), square);
        for (int r = 0; r < CC_TILE; r++) {
            sums->across[p][r] += across[r];
            sums->own[p][r] += square[0];
            sums->other[p][r] += squares[r];
        }
    }
}

/* With gaps, two rows of zeros may have no column in common. Returns whether it left any such pair
 * as NaN. */
static inline bool finish_angles(const products *sums, int n, bool gaps, double out[][CC_TILE]) {
    vmask doubtful = {0};
    for (int v = 0; v < n * TILE_VREALS; v++) {
        vreal across = ((const vreal *)sums->across)[v], own = ((const vreal *)sums->own)[v];
        vreal other = ((const vreal *)sums->other)[v], lengths = root(own) * root(other);
        vreal distance = 1 - keep((vmask)(lengths > 0), across / lengths);
        vmask equal = (vmask)(across == own) & (vmask)(across == other);
        distance = keep(~equal, lesser(greater(distance, splat(0)), splat(2)));
        vmask zeros = (vmask)(own + other == 0) & -(int64_t)gaps;
        ((vreal *)out)[v] = choose(zeros, splat(NAN), distance);
        doubtful |= zeros;
    }
    return any(doubtful);
}
