/* Sets and sparse rows against centres and classes. These lie across the lanes, so that a stored
 * cell costs one cache line. A block's terms are [code][CC_BATCH], and those of CC_MISSING hold the
 * constant: what a row with no entry costs. */
#pragma once

#include <string.h>

#include "kernels/block_costs.h"
#include "kernels/simd.h"

enum { BATCH_VREALS = CC_BATCH / LANES };

typedef struct __attribute__((may_alias)) {
    vreal part[BATCH_VREALS];
} batch_reals;

/* The sum of each value, or its square, times its code's terms. Two sums take turns, so that no
 * addition waits for the last. */
INLINE batch_reals sum_entries(cc_entries entries, const double *terms, bool fixed_squares) {
    const batch_reals *by_code = (const batch_reals *)terms;
    batch_reals sums[2] = {0};
    int64_t i = 0;
    for (; i + 2 <= entries.count; i += 2) {
        UNROLLED for (int turn = 0; turn < 2; turn++) {
            const double x = cc_entry_value(&entries, i + turn), factor = fixed_squares ? x * x : x;
            UNROLLED for (int v = 0; v < BATCH_VREALS; v++)
                sums[turn].part[v] += factor * by_code[entries.codes[i + turn]].part[v];
        }
    }
    if (i < entries.count) {
        const double x = cc_entry_value(&entries, i), factor = fixed_squares ? x * x : x;
        UNROLLED for (int v = 0; v < BATCH_VREALS; v++)
            sums[0].part[v] += factor * by_code[entries.codes[i]].part[v];
    }
    UNROLLED for (int v = 0; v < BATCH_VREALS; v++)
        sums[0].part[v] += sums[1].part[v];
    return sums[0];
}

INLINE void add_to_row(batch_reals costs, int first, int n, int r, double out[][CC_TILE]) {
    for (int p = 0; p < n; p++) out[p][r] += costs.part[(first + p) / LANES][(first + p) % LANES];
}

/* `weights` is indexed by code. */
INLINE double weighted_squares(const cc_entries *entries, const double *weights) {
    double sum = 0;
    for (int64_t i = 0; i < entries->count; i++)
        sum += weights[entries->codes[i]] * cc_entry_value(entries, i) * cc_entry_value(entries, i);
    return sum;
}

/* |x - c|^2 is |x|^2 + |c|^2 - 2 x.c. What is lost in the rounding of that sum counts as 0. */
static inline void add_centre_costs(const cc_probes *probes, int64_t first, int n,
                                    const catclust_table *table, int64_t tile,
                                    double out[][CC_TILE]) {
    const catclust_layout *layout = table->layout;
    const int lane = (int)(first % CC_BATCH);
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        const double *terms =
            cc_probe_table(probes, probes->block_terms, first - lane) + block->slot * CC_BATCH;
        const double scale = cc_block_scale(block, probes->block_kind);
        const bool jaccard = cc_is_jaccard(block, probes->block_kind);
        for (int r = 0; r < CC_TILE; r++) {
            const cc_entries entries = cc_row_entries(table, tile * CC_TILE + r)[b];
            if (cc_is_missing(&entries)) continue;
            const double squares =
                probes->slot_weights
                    ? weighted_squares(&entries, probes->slot_weights + block->slot)
                    : entries.squares;
            batch_reals costs = sum_entries(entries, terms, false);
            UNROLLED for (int v = 0; v < BATCH_VREALS; v++) {
                vreal sizes = ((const vreal *)terms)[v] + squares, cost = sizes + costs.part[v];
                vmask differs = (vmask)(cost > 0x1p-44 * sizes);
                if (jaccard) cost = 2 * cost / (sizes + cost);
                costs.part[v] = scale * keep(differs, cost);
            }
            add_to_row(costs, lane, n, r, out);
        }
    }
}

/* `terms` is [slot][CC_BATCH]. */
static inline void add_class_costs(const double *terms, int n, const catclust_table *table,
                                   int64_t tile, double out[][CC_TILE]) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_block_column *block = &table->layout->blocks[b];
        const double *own = terms + block->slot * CC_BATCH;
        for (int r = 0; r < CC_TILE; r++) {
            const cc_entries entries = cc_row_entries(table, tile * CC_TILE + r)[b];
            if (cc_is_missing(&entries)) continue;
            batch_reals costs = sum_entries(entries, own, false), squares = {0};
            if (block->has_squares)
                squares = sum_entries(entries, own + (block->width + 1) * (int64_t)CC_BATCH, true);
            UNROLLED for (int v = 0; v < BATCH_VREALS; v++)
                costs.part[v] += squares.part[v] + ((const vreal *)own)[v];
            add_to_row(costs, 0, n, r, out);
        }
    }
}

/* The reverse: adds each value, times its row's weight in each cluster, to [slot][CC_BATCH]. */
static inline void accumulate_entries(const double *weights, const catclust_table *table,
                                      int64_t tile, double *totals) {
    for (int r = 0; r < CC_TILE; r++) {
        double lanes[CC_BATCH];
        batch_reals weight = {0};
        for (int c = 0; c < CC_BATCH; c++) lanes[c] = weights[c * CC_TILE + r];
        memcpy(&weight, lanes, sizeof weight);
        for (int64_t b = 0; b < table->layout->n_blocks; b++) {
            const cc_block_column block = table->layout->blocks[b];
            const cc_entries entries = cc_row_entries(table, tile * CC_TILE + r)[b];
            for (int64_t i = 0; i < entries.count; i++) {
                batch_reals *sums = (batch_reals *)totals + block.slot + entries.codes[i];
                const double x = cc_entry_value(&entries, i);
                UNROLLED for (int v = 0; v < BATCH_VREALS; v++) {
                    sums->part[v] += x * weight.part[v];
                    if (block.has_squares) sums[block.width + 1].part[v] += x * x * weight.part[v];
                }
            }
        }
    }
}
