/* One row against a store of moving prototypes. An online method magnifies the least difference,
 * so nothing here is fused, and every target gives the same bits. */
#include <math.h>

#include "kernels/simd.h"
#include "kernels/target.h"

/* Each function below takes `fixed_n` vectors of prototypes, which begin at at[0], at[1] ... */
enum { MOST = 9 };
#define EACH_VECTOR UNROLLED for (int v = 0; v < fixed_n; v++)
#define AT(array) (*(vreal *)((array) + at[v]))
#define EACH_COUNT(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)

/* |x - f|^2 = |x|^2 - 2 x.f + |f|^2, over the observed columns. */
INLINE void add_band_costs(const cc_band *band, int64_t stride, const int64_t *at, int fixed_n,
                           double *costs) {
    const cc_touch *touch = band->touches, *end = touch + band->n_touches;
    vreal sums[MOST] = {0};
    const cc_touch *gaps = touch + band->n_observed;
    if (band->has_unit_weights) {
#pragma GCC unroll 2
        for (; touch < gaps; touch++) {
            const double *values = touch->values + at[0];
            OPAQUE(values);
            EACH_VECTOR sums[v] += ((const vreal *)values)[v];
        }
    }
    for (; touch < gaps; touch++) EACH_VECTOR sums[v] += touch->weight * AT(touch->values);
    double *dots = band->dots, *observed_norms = band->observed_norms;
    const double *scales = band->scales, *norms = band->norms, weight = band->observed_weight;
    if (observed_norms == norms) {
        EACH_VECTOR {
            const vreal dot = AT(dots) = sums[v] * AT(scales);
            AT(costs) += weight - 2 * dot + AT(norms);
        }
        return;
    }
    EACH_VECTOR {
        AT(dots) = sums[v] * AT(scales);
        sums[v] = AT(norms);
    }
    for (; touch < end; touch++) {
        for (int64_t slot = 0; slot < touch->n_slots; slot++) {
            EACH_VECTOR {
                vreal frequency = AT(touch->values + slot * stride) * AT(scales);
                sums[v] -= touch->weight * frequency * frequency;
            }
        }
    }
    EACH_VECTOR {
        AT(observed_norms) = sums[v];
        AT(costs) += weight - 2 * AT(dots) + sums[v];
    }
}

/* The vectors are adjacent. Returns the least cost in each lane. */
INLINE vreal set_costs(const cc_prototypes *store, int64_t first, int fixed_n) {
    int64_t at[MOST];
    EACH_VECTOR at[v] = first + v * LANES;
    vreal sums[MOST] = {0};
    for (const cc_touch *touch = store->numbers; touch < store->numbers + store->n_numbers;
         touch++) {
        EACH_VECTOR {
            vreal delta = touch->number - AT(touch->values);
            sums[v] += touch->weight * delta * delta;
        }
    }
    double *costs = store->costs;
    EACH_VECTOR AT(costs) = sums[v];
    for (const cc_band *band = store->bands; band < store->bands + store->n_bands; band++)
        if (band->takes_part) add_band_costs(band, store->stride, at, fixed_n, costs);

    EACH_VECTOR sums[v] = AT(costs);
    vreal index, *last = &sums[fixed_n - 1];
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        index[lane] = lane;
    const double n_left = (double)(store->count - at[fixed_n - 1]);
    *last = choose((vmask)(index < n_left), *last, splat(INFINITY));
    UNROLLED for (int v = 1; v < fixed_n; v++)
        sums[v / 2 % 2] = lesser(sums[v / 2 % 2], sums[v]);
    return fixed_n > 2 ? lesser(sums[0], sums[1]) : sums[0];
}

int32_t KERNEL(search)(const cc_prototypes *store) {
    const int64_t end = LANES * cc_ceil_div(store->count, LANES);
    vreal least = splat(INFINITY);
    for (int64_t at = 0, n; at < end; at += n * LANES) {
        /* A few vectors alone would wait on their sums, so the last two runs are made even. */
        n = (end - at) / LANES;
        n = n > 2 * MOST ? MOST : n > MOST ? n / 2 : n;
#define SEARCH(fixed_n)                                                                            \
    case fixed_n: least = lesser(least, set_costs(store, at, fixed_n)); break;
        switch (n) { EACH_COUNT(SEARCH) }
    }
    least = splat_least(least);

    /* Nothing here branches on a cost. A lane past the count comes after the winner. */
    int64_t winner = 0;
    for (int64_t first = (end - 1) / 64 * 64; first >= 0; first -= 64) {
        uint64_t ties = 0;
#pragma GCC unroll 4
        for (int64_t at = cc_min(first + 64, end) - LANES; at >= first; at -= LANES)
            ties = ties << LANES | lane_bits((vmask)(*(vreal *)(store->costs + at) == least));
        const int64_t found = first + __builtin_ctzll(ties | (uint64_t)1 << 63);
        winner += (found - winner) & -(int64_t)(ties != 0);
    }
    return (int32_t)cc_min(winner, store->count - 1);
}

/* What a frequency keeps. It is never 0, which no scale could recover from. */
INLINE vreal remainder_of(vreal rate) { return greater(1 - rate, splat(0x1p-100)); }

/* f becomes (1 - rate) f + rate x in the observed columns. Flags the scales that are too small. */
INLINE vmask pull_band(const cc_band *band, int64_t stride, const double *rates, const int64_t *at,
                       int fixed_n) {
    const cc_band own = *band; /* a copy, which the stores below cannot alias */
    vreal changes[MOST];
    vmask shrunk = {0};
    EACH_VECTOR {
        vreal rate = AT(rates), kept = remainder_of(rate), scale = AT(own.scales) * kept;
        AT(own.norms) += rate * (rate * own.observed_weight + 2 * kept * AT(own.dots) -
                                 (1 + kept) * AT(own.observed_norms));
        AT(own.scales) = scale;
        shrunk |= (vmask)(scale < CC_LEAST_SCALE);
        changes[v] = rate / scale;
    }
    const cc_touch *touch = own.touches, *end = touch + own.n_touches;
    for (; own.block && touch < end; touch++) {
        const cc_touch entry = *touch;
        EACH_VECTOR AT(entry.values) += entry.number * changes[v];
    }
    int64_t offsets[MOST]; /* in bytes, so that an address is one addition */
    EACH_VECTOR {
        offsets[v] = at[v] * (int64_t)sizeof(double);
        OPAQUE(offsets[v]);
    }
#pragma GCC unroll 2
    for (; touch < own.touches + own.n_observed; touch++) {
        char *values = (char *)touch->values;
        EACH_VECTOR *(vreal *)(values + offsets[v]) += changes[v];
    }
    if (touch < end) EACH_VECTOR changes[v] = 1 / remainder_of(AT(rates));
    for (; touch < end; touch++) {
        const cc_touch gap = *touch;
        for (int64_t slot = 0; slot < gap.n_slots; slot++)
            EACH_VECTOR AT(gap.values + slot * stride) *= changes[v];
    }
    return shrunk;
}

INLINE vmask pull_all(const cc_prototypes *store, const int64_t *moving, int fixed_n) {
    int64_t at[MOST];
    EACH_VECTOR at[v] = moving[v];
    double *rates = store->rates;
    vmask shrunk = {0};
    for (const cc_band *band = store->bands; band < store->bands + store->n_bands; band++)
        if (band->takes_part) shrunk |= pull_band(band, store->stride, rates, at, fixed_n);
    for (int64_t j = 0; j < store->n_numbers; j++) {
        const cc_touch touch = store->numbers[j];
        EACH_VECTOR AT(touch.values) += AT(rates) * (touch.number - AT(touch.values));
    }
    EACH_VECTOR AT(rates) = splat(0);
    return shrunk;
}

/* Only the vectors in which some prototype moves are touched. */
bool KERNEL(pull)(const cc_prototypes *store, int32_t first, int32_t end) {
    vmask shrunk = {0};
    for (int64_t at = first / LANES * LANES; at < end;) {
        int64_t moving[MOST], n = 0;
        for (; at < end && n < MOST; at += LANES) {
            moving[n] = at;
            n += any((vmask)(*(vreal *)(store->rates + at) != 0));
        }
#define PULL(fixed_n)                                                                              \
    case fixed_n: shrunk |= pull_all(store, moving, fixed_n); break;
        switch (n) { EACH_COUNT(PULL) }
    }
    return any(shrunk);
}
