/* One row against a store of moving prototypes. An online method magnifies the least difference,
 * so nothing here is fused, and every target gives the same bits. */
#include <math.h>

#include "kernels/simd.h"
#include "kernels/target.h"

/* Each function below takes `fixed_n` vectors of prototypes, from prototype `at` on. */
enum { MOST = 8 };
#define EACH_VECTOR UNROLLED for (int v = 0; v < fixed_n; v++)
#define AT(array) ((vreal *)((array) + at))[v]

/* |x - f|^2 = |x|^2 - 2 x.f + |f|^2, over the observed columns. */
INLINE void add_band_costs(const cc_band *band, int64_t stride, int64_t at, int fixed_n,
                           double *costs) {
    const cc_touch *touch = band->touches, *end = touch + band->n_touches;
    vreal sums[MOST] = {0};
    for (; touch < band->touches + band->n_observed; touch++)
        EACH_VECTOR sums[v] += touch->weight * AT(touch->values);
    double *dots = band->dots, *observed_norms = band->observed_norms;
    const double *scales = band->scales, *norms = band->norms, weight = band->observed_weight;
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

INLINE void set_costs(const cc_prototypes *store, int64_t at, int fixed_n) {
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
}

int32_t KERNEL(search)(const cc_prototypes *store) {
    const int32_t count = store->count;
    int64_t end = LANES * cc_ceil_div(count, LANES), at = 0;
    for (; at + MOST * LANES <= end; at += MOST * LANES) set_costs(store, at, MOST);
    for (; at + 3 * LANES <= end; at += 3 * LANES) set_costs(store, at, 3);
    for (; at < end; at += LANES) set_costs(store, at, 1);

    vreal index, winners = {0}, least = splat(INFINITY);
    UNROLLED for (int lane = 0; lane < LANES; lane++) index[lane] = lane;
    for (at = 0; at < end; at += LANES, index += (double)LANES) {
        vreal cost = choose((vmask)(index < (double)count), *(vreal *)(store->costs + at),
                            splat(INFINITY));
        winners = greater(winners, keep((vmask)(cost < least), index));
        least = lesser(cost, least);
    }
    double lowest = least[0];
    UNROLLED for (int lane = 1; lane < LANES; lane++)
        lowest = least[lane] < lowest ? least[lane] : lowest;
    winners = choose((vmask)(least > lowest), splat(INFINITY), winners);
    double winner = count - 1;
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        winner = winners[lane] < winner ? winners[lane] : winner;
    return (int32_t)winner;
}

/* What a frequency keeps. It is never 0, which no scale could recover from. */
INLINE vreal remainder_of(vreal rate) { return greater(1 - rate, splat(0x1p-100)); }

/* f becomes (1 - rate) f + rate x in the observed columns. Flags the scales that are too small. */
INLINE vmask pull_band(const cc_band *band, int64_t stride, const double *rates, int64_t at,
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
    for (; touch < own.touches + own.n_observed; touch++) {
        double *values = touch->values;
        EACH_VECTOR AT(values) += changes[v];
    }
    if (touch < end) EACH_VECTOR changes[v] = 1 / remainder_of(AT(rates));
    for (; touch < end; touch++) {
        const cc_touch gap = *touch;
        for (int64_t slot = 0; slot < gap.n_slots; slot++)
            EACH_VECTOR AT(gap.values + slot * stride) *= changes[v];
    }
    return shrunk;
}

INLINE vmask pull_all(const cc_prototypes *store, int64_t at, int fixed_n) {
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

bool KERNEL(pull)(const cc_prototypes *store, int32_t first, int32_t end) {
    int64_t at = first / LANES * LANES, stop = LANES * cc_ceil_div(end, LANES);
    vmask shrunk = {0};
    for (; at + MOST * LANES <= stop; at += MOST * LANES) shrunk |= pull_all(store, at, MOST);
    for (; at + 3 * LANES <= stop; at += 3 * LANES) shrunk |= pull_all(store, at, 3);
    for (; at < stop; at += LANES) shrunk |= pull_all(store, at, 1);
    return any(shrunk);
}
