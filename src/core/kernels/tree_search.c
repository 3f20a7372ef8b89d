/* The steps of a search in a tree: floors to its boxes, and the list of nearest rows. */
#define CC_SHORT_VECTORS
#include <float.h>
#include <math.h>

#include "kernels/simd.h"
#include "kernels/target.h"

INLINE vreal range_terms(const cc_boxes *boxes, const double *lows, int64_t j, vreal low,
                         vreal high) {
    vreal below = *(const vreal *)(lows + j) - high;
    vreal above = low - *(const vreal *)(lows + boxes->n_ranges + j);
    vreal gap = greater(below, above);
    if (boxes->periods) {
        vreal around = *(const vreal *)(boxes->periods + j) + lesser(below, above);
        gap = choose((vmask)(around < gap), around, gap);
    }
    gap = greater(gap, splat(0));
    if (boxes->squared) gap *= gap;
    return gap;
}

typedef double pair __attribute__((vector_size(16)));

INLINE pair fold_lanes(vreal x) {
    pair halves[LANES / 2];
    memcpy(halves, &x, sizeof x);
    return LANES > 2 ? halves[0] + halves[LANES / 2 - 1] : halves[0];
}

void KERNEL(floors)(const cc_boxes *boxes, const cc_box_query *query, int64_t first,
                    double floors[2]) {
    const int64_t n_words = boxes->n_words, n_ranges = boxes->n_ranges;
    const uint64_t *levels = boxes->levels + first * n_words;
    pair sums = {0};
    int counts[2] = {0};
    for (int64_t w = 0; w < n_words; w++) {
        int a = __builtin_popcountll(query->levels[w] & ~levels[w]);
        int b = __builtin_popcountll(query->levels[w] & ~levels[n_words + w]);
        sums += boxes->word_costs[w] * (pair){a, b};
        counts[0] += a, counts[1] += b;
    }
    if (query->distance_of) {
        floors[0] = query->distance_of[counts[0]], floors[1] = query->distance_of[counts[1]];
        return;
    }
    const double *lows = boxes->ranges + first * 2 * n_ranges;
    vreal a = {0}, b = {0};
    for (int64_t j = 0; j < n_ranges; j += LANES) {
        const vreal low = *(const vreal *)(query->lows + j),
                    high = *(const vreal *)(query->highs + j);
        const vreal coefficients = *(const vreal *)(query->coefficients + j);
        a = multiply_add(range_terms(boxes, lows, j, low, high), coefficients, a);
        b = multiply_add(range_terms(boxes, lows + 2 * n_ranges, j, low, high), coefficients, b);
    }
    const pair x = fold_lanes(a), y = fold_lanes(b);
    sums += (pair){x[0], y[0]} + (pair){x[1], y[1]};
    if (query->growth != 0) sums /= 1 + query->growth * sums;
    sums = sums * query->scale - DBL_MIN; /* below which rounding is not relative */
    sums = (pair)((__typeof__(sums > 0))sums & (sums > 0));
    UNROLLED for (int i = 0; i < 2; i++)
        floors[i] = boxes->rooted ? sqrt(sums[i]) : sums[i];
}

/* No branch depends on where a row goes, which cannot be foreseen. */
INLINE void insert_nearest(cc_short_list *list, const cc_offers *offers, int64_t n_vectors) {
    vreal listed[CC_SHORT_LIST / LANES], listed_rows[CC_SHORT_LIST / LANES];
    UNROLLED for (int64_t v = 0; v < n_vectors; v++)
        listed[v] = ((vreal *)list->distances)[v], listed_rows[v] = ((vreal *)list->rows)[v];
    CC_FOR_ROWS(r, offers->chosen) {
        const vreal distance = splat(offers->distances[r]);
        const vreal row = splat((double)cc_offered_row(offers, r));
        vreal pushed = distance, pushed_rows = row;
        UNROLLED for (int64_t v = 0; v < n_vectors; v++) {
            const vreal own = listed[v], own_rows = listed_rows[v];
            const vmask moves =
                (vmask)(own > distance) | ((vmask)(own == distance) & (vmask)(own_rows > row));
            const vreal later = rotate_up(greater(own, distance));
            const vreal later_rows = rotate_up(choose(moves, own_rows, row));
            listed[v] = lesser(with_first_lane(later, pushed), own);
            listed_rows[v] = choose(moves, with_first_lane(later_rows, pushed_rows), own_rows);
            pushed = later, pushed_rows = later_rows;
        }
    }
    UNROLLED for (int64_t v = 0; v < n_vectors; v++)
        ((vreal *)list->distances)[v] = listed[v], ((vreal *)list->rows)[v] = listed_rows[v];
}

/* The shorter lists stay in registers. */
void KERNEL(insert_nearest)(cc_short_list *list, const cc_offers *offers) {
    if (list->size <= 4)
        insert_nearest(list, offers, 4 / LANES);
    else if (list->size <= 8)
        insert_nearest(list, offers, 8 / LANES);
    else if (list->size <= 12)
        insert_nearest(list, offers, 12 / LANES);
    else if (list->size <= 20)
        insert_nearest(list, offers, 20 / LANES);
    else
        insert_nearest(list, offers, CC_SHORT_LIST / LANES);
}
