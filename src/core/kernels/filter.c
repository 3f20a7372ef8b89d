/* Which rows are nearer than a bound, as bits. */
#include "kernels/simd.h"
#include "kernels/target.h"

enum { STRIP_VECTORS = sizeof(cc_strip) / CC_VECTOR_BYTES, AT_ONCE = STRIP_VECTORS > 1 ? 2 : 1 };

/* Two bits of one weight, as one of them and their parity. In that form two full adders take eight
 * operations and not ten (Demenkov, Kojevnikov, Kulikov and Yaroslavtsev, 2010). */
typedef struct {
    vmask one, parity;
} bit_pair;

/* Adds four bits to a fifth in every position, and returns the two carries. */
INLINE bit_pair add_four(vmask *sum, bit_pair a, bit_pair b) {
    const vmask first = a.parity | (a.one ^ *sum), between = a.parity ^ *sum;
    const vmask second = ~b.parity & (b.one ^ between);
    *sum = between ^ b.parity;
    return (bit_pair){first ^ between, first ^ second};
}

INLINE bit_pair load_pair(const char *bitmaps, const int64_t *chosen) {
    vmask one = *(const vmask *)(bitmaps + chosen[0]);
    return (bit_pair){one, one ^ *(const vmask *)(bitmaps + chosen[1])};
}

/* Adds eight bitmaps to the three lowest bits, and returns the carries. */
INLINE vmask add_eight(vmask low[3], const char *bitmaps, const int64_t *chosen) {
    bit_pair twos[2];
    UNROLLED for (int i = 0; i < 2; i++, chosen += 4)
        twos[i] = add_four(&low[0], load_pair(bitmaps, chosen), load_pair(bitmaps, chosen + 2));
    const bit_pair fours = add_four(&low[1], twos[0], twos[1]);
    const vmask carries = (fours.parity & low[2]) | (~fours.parity & fours.one);
    low[2] ^= fours.parity;
    return carries;
}

/* Writes the rows whose counters do not overflow, for AT_ONCE vectors of a strip. */
INLINE void count_vectors(const cc_seeker *seeker, const vmask *bitmaps, const vmask *starts,
                          int n_high, vmask *passed, vmask *counters) {
    enum { COLUMNS_PER_LOOK = 4 * CC_ADDENDS };
    const char *ahead = (const char *)(bitmaps + CC_STRIPS_AHEAD * seeker->n_bins * STRIP_VECTORS);
    OPAQUE(ahead);
    vmask low[AT_ONCE][3], high[AT_ONCE][CC_MOST_COUNTER_BITS], over[AT_ONCE] = {0};
    UNROLLED for (int v = 0; v < AT_ONCE; v++) {
        UNROLLED for (int bit = 0; bit < 3; bit++)
            low[v][bit] = starts[bit * STRIP_VECTORS + v];
        for (int bit = 0; bit < n_high; bit++) high[v][bit] = starts[(3 + bit) * STRIP_VECTORS + v];
    }
    for (int64_t j = 0; j < seeker->n_chosen; j += CC_ADDENDS) {
        UNROLLED for (int i = 0; i < CC_ADDENDS; i++)
            __builtin_prefetch(ahead + seeker->chosen[j + i]);
        UNROLLED for (int v = 0; v < AT_ONCE; v++) {
            vmask carries = add_eight(low[v], (const char *)(bitmaps + v), seeker->chosen + j);
            for (int bit = 0; bit < n_high; bit++) {
                high[v][bit] ^= carries;
                carries &= ~high[v][bit];
            }
            over[v] |= carries;
        }
        if ((j + CC_ADDENDS) % COLUMNS_PER_LOOK == 0 && !any(~(over[0] & over[AT_ONCE - 1]) != 0))
            break;
    }
    UNROLLED for (int v = 0; v < AT_ONCE; v++)
        passed[v] = ~over[v];
    if (!counters) return;
    UNROLLED for (int v = 0; v < AT_ONCE; v++) {
        UNROLLED for (int bit = 0; bit < 3; bit++)
            counters[bit * STRIP_VECTORS + v] = low[v][bit];
        for (int bit = 0; bit < n_high; bit++)
            counters[(3 + bit) * STRIP_VECTORS + v] = high[v][bit];
    }
}

INLINE int64_t seek_with(const cc_seeker *seeker, int64_t strip, int64_t last, int n_high,
                         cc_strip *found, cc_strip *counters) {
    for (;; strip++) {
        const vmask *bitmaps = (const vmask *)(seeker->strips + strip * seeker->n_bins);
        const vmask *starts = (const vmask *)(seeker->starts + strip * seeker->starts_per_strip);
        vmask passed[STRIP_VECTORS], some = {0};
        UNROLLED for (int v = 0; v < STRIP_VECTORS; v += AT_ONCE)
            count_vectors(seeker, bitmaps + v, starts + v, n_high, passed + v,
                          counters ? (vmask *)counters + v : NULL);
        UNROLLED for (int v = 0; v < STRIP_VECTORS; v++)
            some |= passed[v];
        if (strip < last && !any(some != 0)) continue;
        memcpy(found, passed, sizeof *found);
        return strip;
    }
}

int64_t KERNEL(seek)(const cc_seeker *seeker, int64_t first, int64_t last, cc_strip *found,
                     cc_strip *counters) {
    switch (seeker->n_bits) { /* short counters stay in registers */
    case 3: return seek_with(seeker, first, last, 0, found, counters);
    case 4: return seek_with(seeker, first, last, 1, found, counters);
    case 5: return seek_with(seeker, first, last, 2, found, counters);
    default: return seek_with(seeker, first, last, seeker->n_bits - 3, found, counters);
    }
}

INLINE cc_row_set rows_below(const vreal *values, const double *bounds, bool fixed_per_row) {
    cc_row_set set = {0};
    UNROLLED for (int word = 0; word < CC_TILE_WORDS; word++) {
        UNROLLED for (int r = 0; r < 64; r += LANES) {
            vreal bound = fixed_per_row ? *(const vreal *)(bounds + 64 * word + r) : splat(*bounds);
            set.words[word] |= lane_bits((vmask)(*values++ < bound)) << r;
        }
    }
    return set;
}

cc_row_set KERNEL(below)(const double values[CC_TILE], const double *bounds, bool per_row) {
    return per_row ? rows_below((const vreal *)values, bounds, true)
                   : rows_below((const vreal *)values, bounds, false);
}

void KERNEL(count_shared)(const cc_row_set *set, const cc_row_set *others, int64_t n_others,
                          int64_t n_tiles, double *counts) {
    for (int64_t j = 0; j < n_others; j++, others += n_tiles) {
        int64_t count = 0;
#pragma GCC unroll 2
        for (int64_t tile = 0; tile < n_tiles; tile++)
            count += cc_count_rows(cc_rows_in_both(set[tile], others[tile]));
        counts[j] = (double)count;
    }
}
