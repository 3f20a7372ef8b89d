/* What a few rows would cost with each row of a tile as a medoid. */
#include "kernels/simd.h"
#include "kernels/target.h"

void KERNEL(swap_costs)(const double *distances, const cc_swap_rows *rows, cc_swap_sums *sums) {
    enum { CHAINS = 4 };
    for (int at = 0; at < TILE_VREALS; at += CHAINS) {
        vreal kept[CHAINS], loss[CHAINS];
        UNROLLED for (int v = 0; v < CHAINS; v++) {
            kept[v] = ((vreal *)sums->kept)[at + v];
            loss[v] = ((vreal *)sums->loss)[at + v];
        }
        for (int q = 0; q < rows->count; q++) {
            const vreal *row = (const vreal *)(distances + rows->offsets[q]) + at;
            vreal nearest = splat(rows->nearest[q]), second = splat(rows->second[q]);
            vreal weight = splat(rows->weights[q]);
            UNROLLED for (int v = 0; v < CHAINS; v++) {
                vreal with = lesser(row[v], nearest);
                kept[v] = multiply_add(with, weight, kept[v]);
                loss[v] = multiply_add(lesser(row[v], second) - with, weight, loss[v]);
            }
        }
        UNROLLED for (int v = 0; v < CHAINS; v++) {
            ((vreal *)sums->kept)[at + v] = kept[v];
            ((vreal *)sums->loss)[at + v] = loss[v];
        }
    }
}

INLINE vbyte splat_count(double count) { return splat_byte(count < 255 ? (uint8_t)count : 255); }

/* Two bytes are added as one 16-bit lane, and the high ones alone beside that. Taking those back
 * out leaves the sum of the low ones, whatever has wrapped round. */
INLINE void add_pairs(uint16_t sums[2][CC_TILE / 2], int v, vword both, vword high) {
    ((vword *)sums[0])[v] += both - (high << 8);
    ((vword *)sums[1])[v] += high;
}

void KERNEL(swap_counts)(const uint8_t *counts, const cc_swap_rows *rows, cc_swap_counts *sums) {
    vbyte nearest[CC_BATCH], second[CC_BATCH];
    for (int q = 0; q < rows->count; q++) {
        nearest[q] = splat_count(rows->nearest[q]);
        second[q] = splat_count(rows->second[q]);
    }
    for (int v = 0; v < TILE_VBYTES; v++) {
        vword with = {0}, with_high = {0}, without = {0}, without_high = {0};
        for (int q = 0; q < rows->count; q++) {
            vbyte count = ((const vbyte *)(counts + rows->offsets[q]))[v];
            vword near = (vword)lesser_bytes(count, nearest[q]);
            vword far = (vword)lesser_bytes(count, second[q]);
            with += near;
            with_high += near >> 8;
            without += far;
            without_high += far >> 8;
        }
        add_pairs(sums->kept, v, with, with_high);
        add_pairs(sums->loss, v, without - with, without_high - with_high);
    }
}
