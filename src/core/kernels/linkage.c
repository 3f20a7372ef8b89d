/* Distance rows: their least entry, and the Lance-Williams update. And sketches of centres. */
#include <math.h>

#include "kernels/primitives.h"
#include "kernels/target.h"

/* Both find the least value first and its place afterwards, so the long loop carries no index. */
static cc_least least_count(const uint8_t *distances, const uint8_t *gone, int64_t first,
                            int64_t end) {
    const vbyte *values = (const vbyte *)distances, *flags = (const vbyte *)gone;
    vbyte lanes = splat_byte(CC_GONE);
    for (int64_t v = first * TILE_VBYTES; v < end * TILE_VBYTES; v++)
        lanes = lesser_bytes(lanes, values[v] | flags[v]);
    uint8_t least = CC_GONE;
    for (int i = 0; i < CC_VECTOR_BYTES; i++) least = lanes[i] < least ? lanes[i] : least;
    if (least == CC_GONE) return CC_NO_LEAST;
    int64_t v = first * TILE_VBYTES;
    while (!any((vmask)((values[v] | flags[v]) == least))) v++;
    int64_t index = v * CC_VECTOR_BYTES;
    while ((distances[index] | gone[index]) != least) index++;
    return (cc_least){index, least};
}

static cc_least least_real(const double *distances, const uint8_t *gone, int64_t first,
                           int64_t end) {
    double least = INFINITY;
    int64_t index = -1;
    for (int64_t at = first * CC_TILE; at < end * CC_TILE; at += CC_TILE) {
        vreal lanes[4] = {splat(least), splat(least), splat(least), splat(least)};
        UNROLLED for (int v = 0; v < TILE_VREALS; v++) {
            vreal value = ((const vreal *)(distances + at))[v];
            lanes[v % 4] = lesser_unless(gone + at + v * LANES, value, lanes[v % 4]);
        }
        vreal lowest = lesser(lesser(lanes[0], lanes[1]), lesser(lanes[2], lanes[3]));
        if (!any((vmask)(lowest < least))) continue;
        for (int i = 0; i < LANES; i++) least = lowest[i] < least ? lowest[i] : least;
        index = at;
    }
    while (index >= 0 && (gone[index] || distances[index] != least)) index++;
    return (cc_least){index, least};
}

cc_least KERNEL(least)(const void *distances, bool narrow, const uint8_t *gone, int64_t first_tile,
                       int64_t end_tile) {
    return narrow ? least_count(distances, gone, first_tile, end_tile)
                  : least_real(distances, gone, first_tile, end_tile);
}

INLINE vreal twice_the_pairs(vreal weight, double copy) { return weight * (weight - copy); }

void KERNEL(update)(const cc_update *update, void *a_row, const void *b_row, int64_t n_tiles) {
    const cc_update u = *update;
    if (u.narrow) {
        vbyte *a = a_row;
        const vbyte *b = b_row;
        for (int64_t v = 0; v < n_tiles * TILE_VBYTES; v++) a[v] = ~lesser_bytes(~a[v], ~b[v]);
        return;
    }
    vreal *a = a_row;
    const vreal *b = b_row, *weights = (const vreal *)u.weights, *inner = (const vreal *)u.inner;
    const int64_t n = n_tiles * TILE_VREALS;
    const double both = u.a_weight + u.b_weight;
    switch (u.rule) {
    case CC_GREATER:
        for (int64_t v = 0; v < n; v++) a[v] = greater(a[v], b[v]);
        break;
    case CC_BLEND:
        for (int64_t v = 0; v < n; v++) a[v] = u.scale * (a[v] + u.share * (b[v] - a[v])) + u.shift;
        break;
    case CC_WARD:
        for (int64_t v = 0; v < n; v++)
            a[v] = ((u.a_weight + weights[v]) * a[v] + (u.b_weight + weights[v]) * b[v] -
                    weights[v] * u.height) /
                   (both + weights[v]);
        break;
    case CC_WITHIN: /* `shift` is twice the distances across the two, less twice those inside */
        for (int64_t v = 0; v < n; v++)
            a[v] = (twice_the_pairs(u.a_weight + weights[v], u.copy) * a[v] +
                    twice_the_pairs(u.b_weight + weights[v], u.copy) * b[v] + u.shift - inner[v]) /
                   twice_the_pairs(both + weights[v], u.copy);
        break;
    }
}

enum {
    WORD_WHOLE = CC_SKETCH_WHOLE * CC_TERM_WHOLE / 256, /* the most that one term adds */
    TERMS_PER_LOOK = 7, /* at whether any centre of the tile can still be near */
    TERMS_PER_WORD = UINT16_MAX / WORD_WHOLE / TERMS_PER_LOOK * TERMS_PER_LOOK,
};

typedef struct {
    vword part[2 * TILE_VBYTES];
} tile_words;

INLINE tile_words add_terms(tile_words sums, const cc_sketch_query *query, int64_t first,
                            int64_t end, const uint8_t *sketches) {
    const uint8_t *next = sketches + query->n_bins * CC_TILE;
    for (int64_t t = first; t < end; t++) {
        const int64_t offset = (int64_t)query->terms[t].bin * CC_TILE;
        __builtin_prefetch(next + offset);
        __builtin_prefetch(next + offset + 64);
        vword weight = (vword){0} + query->terms[t].weight;
        UNROLLED for (int v = 0; v < TILE_VBYTES; v++) {
            vword pair = ((const vword *)(sketches + offset))[v];
            sums.part[v] += multiply_high(pair << 8, weight);
            sums.part[TILE_VBYTES + v] += multiply_high(pair & 0xff00, weight);
        }
    }
    return sums;
}

INLINE bool any_below(const tile_words *sums, uint16_t cutoff) {
    vword least = sums->part[0];
    UNROLLED for (int v = 1; v < 2 * TILE_VBYTES; v++)
        least = lesser_words(least, sums->part[v]);
    return any((vmask)(least < cutoff));
}

/* Sums the terms that fit in a word, or stops as soon as no centre can be near. */
INLINE bool may_be_near(const cc_sketch_query *query, const uint8_t *sketches, uint16_t cutoff,
                        tile_words *sums) {
    const int64_t end = cc_min(TERMS_PER_WORD, query->n_terms);
    int64_t first = 0;
    for (; first + TERMS_PER_LOOK <= end; first += TERMS_PER_LOOK) {
        *sums = add_terms(*sums, query, first, first + TERMS_PER_LOOK, sketches);
        if (!any_below(sums, cutoff)) return false;
    }
    *sums = add_terms(*sums, query, first, end, sketches);
    return any_below(sums, cutoff);
}

INLINE int pick_centres(const cc_sketch_query *query, const uint8_t *sketches, const double *values,
                        tile_words sums, double limit, cc_candidates *out) {
    const double unit = query->whole_cost / WORD_WHOLE;
    vreal *floors = (vreal *)out->floors;
    const vreal *spreads = (const vreal *)(values + CC_SPREAD * CC_TILE);
    const vreal *lightness = (const vreal *)(values + CC_LIGHTNESS * CC_TILE);
    sum_differences(values + CC_MEANS * CC_TILE, query->n_numbers, query->values + CC_MEANS, 0,
                    query->values + CC_MEANS, NULL, SQUARE, false, 1, true, &out->squares);
    const double spread = query->values[CC_SPREAD], own = query->values[CC_LIGHTNESS];
    for (int v = 0; v < TILE_VREALS; v++)
        floors[v] = ((vreal *)out->squares)[v] - spreads[v] - spread;
    for (int64_t first = 0; first < query->n_terms; first += TERMS_PER_WORD) {
        const tile_words run =
            first ? add_terms((tile_words){0}, query, first,
                              cc_min(first + TERMS_PER_WORD, query->n_terms), sketches)
                  : sums;
        for (int v = 0; v < TILE_VREALS; v++)
            floors[v] += unit * widen_words((const uint8_t *)&run + v * LANES * sizeof(uint16_t));
    }
    int n_picks = 0;
    for (int v = 0; v < TILE_VREALS; v++) {
        vmask near = (vmask)(floors[v] < limit * (own + lightness[v]));
        if (!any(near)) continue;
        for (int i = 0; i < LANES; i++) {
            out->picks[n_picks] = (uint8_t)(v * LANES + i);
            n_picks -= (int)near[i];
        }
    }
    return n_picks;
}

int KERNEL(prune)(const cc_sketch_query *shared, const uint8_t *sketches, const double *values,
                  int64_t *tile, int64_t end, double limit, cc_candidates *out) {
    const cc_sketch_query query = *shared;
    const double units = limit / (query.whole_cost / WORD_WHOLE);
    /* No sum reaches UINT16_MAX. */
    const uint16_t cutoff = query.plain && units < UINT16_MAX ? (uint16_t)ceil(units) : UINT16_MAX;
    for (int64_t at = *tile; at < end; at++) {
        const uint8_t *own = sketches + at * query.n_bins * CC_TILE;
        tile_words sums = {0};
        if (!may_be_near(&query, own, cutoff, &sums)) continue;
        const int n_picks = pick_centres(
            &query, own, values + at * (CC_MEANS + query.n_numbers) * CC_TILE, sums, limit, out);
        *tile = at;
        if (n_picks) return n_picks;
    }
    return 0;
}
