/* Sets and sparse rows against other rows. Every term follows from the two rows' sizes and their
 * overlap, which costs one look-up in the scattered probes for each stored cell. Overlaps are
 * summed in the order of the codes, so distances are symmetric to the bit. */
#pragma once

#include "kernels/blocks.h"
#include "kernels/cosine.h"

/* The sum of x y, or of the lesser magnitude where x and y have one sign. */
INLINE batch_reals overlap_with(const cc_scatter *scatter, int64_t slot, cc_entries entries,
                                const double *factors, bool fixed_absolute) {
    const int32_t *line_of = scatter->line_of + slot;
    batch_reals sums = {0};
    for (int64_t i = 0; i < entries.count; i++) {
        const vreal *line = (const vreal *)scatter->lines[line_of[entries.codes[i]]];
        const double y = cc_scaled_entry(&entries, i, factors);
        UNROLLED for (int v = 0; v < BATCH_VREALS; v++) {
            if (fixed_absolute)
                sums.part[v] += lesser(greater(line[v] * copysign(1, y), splat(0)), splat(fabs(y)));
            else
                sums.part[v] += line[v] * y;
        }
    }
    return sums;
}

/* The summed differences of two sparse rows, one by one. */
static double merge_differences(cc_entries a, cc_entries b, const double *factors, bool absolute) {
    double sum = 0;
    for (int64_t i = 0, j = 0; i < a.count || j < b.count;) {
        const int32_t a_code = i < a.count ? a.codes[i] : INT32_MAX;
        const int32_t b_code = j < b.count ? b.codes[j] : INT32_MAX;
        const double x = a_code <= b_code ? cc_scaled_entry(&a, i++, factors) : 0;
        const double y = b_code <= a_code ? cc_scaled_entry(&b, j++, factors) : 0;
        sum += absolute ? fabs(x - y) : (x - y) * (x - y);
    }
    return sum;
}

/* One block of a tile against the probes. A missing cell's size is -1. */
typedef struct {
    _Alignas(64) double shared[CC_BATCH][CC_TILE];
    double sizes[CC_TILE];
} overlaps;

static void find_overlaps(const cc_probes *probes, int64_t b, const catclust_table *table,
                          int64_t tile, overlaps *out) {
    const cc_block_column *block = &table->layout->blocks[b];
    const double *factors = cc_block_factors(probes->metric, block);
    const bool absolute = cc_block_is_absolute(probes->metric, block);
    for (int r = 0; r < CC_TILE; r++) {
        const cc_entries entries = cc_row_entries(table, tile * CC_TILE + r)[b];
        const batch_reals sums =
            absolute ? overlap_with(probes->scatter, block->slot, entries, factors, true)
                     : overlap_with(probes->scatter, block->slot, entries, NULL, false);
        UNROLLED for (int p = 0; p < CC_BATCH; p++)
            out->shared[p][r] = sums.part[p / LANES][p % LANES];
        out->sizes[r] =
            cc_is_missing(&entries) ? -1 : cc_entries_size(probes->metric, block, entries);
    }
}

/* Sizes less twice the overlap. Where that has lost over four digits, the rows are merged. */
static void find_differences(const cc_probes *probes, int64_t b, int64_t probe,
                             const catclust_table *table, int64_t tile, const overlaps *found,
                             double out[CC_TILE]) {
    const cc_block_column *block = &table->layout->blocks[b];
    const double own = probes->scatter->sizes[b * CC_BATCH + probe];
    vmask doubtful = {0};
    for (int v = 0; v < TILE_VREALS; v++) {
        const vreal sizes = own + ((const vreal *)found->sizes)[v];
        ((vreal *)out)[v] = sizes - 2 * ((const vreal *)found->shared[probe])[v];
        doubtful |= (vmask)(((vreal *)out)[v] < 1e-4 * sizes);
    }
    if (block->role != CC_SPARSE || !any(doubtful)) return;
    for (int r = 0; r < CC_TILE; r++)
        if (out[r] < 1e-4 * (own + found->sizes[r]))
            out[r] = merge_differences(probes->scatter->entries[b * CC_BATCH + probe],
                                       cc_row_entries(table, tile * CC_TILE + r)[b],
                                       cc_block_factors(probes->metric, block),
                                       cc_block_is_absolute(probes->metric, block));
}

/* A block's term and its part of the divisor, for a weight of 1. Sets of one item give what a
 * nominal column does: under Jaccard's and Dice's terms, two sets are scaled to two items. */
INLINE vreal block_term(const catclust_metric *metric, const cc_block_column *block, vreal apart,
                        vreal sizes, vreal *divisor) {
    const vreal either = (sizes + apart) / 2;
    const vmask has_items = (vmask)(sizes > 0);
    if (cc_counts_items(metric)) {
        vreal scale = splat(1);
        if (block->role == CC_SET) scale = keep(has_items, 2 / sizes);
        *divisor = scale * sizes;
        if (metric->spec.level_term == CATCLUST_JACCARD) *divisor = scale * either;
        return scale * apart;
    }
    *divisor = splat(block->role == CC_SET ? 1 : block->width);
    if (block->role == CC_SPARSE) return apart;
    if (block->role == CC_SET) apart = keep(has_items, apart / either);
    return metric->spec.mismatch_cost * apart;
}

static void add_block_terms(const cc_probes *probes, int64_t first, int n,
                            const catclust_table *table, int64_t tile, double sums[][CC_TILE],
                            double divisors[][CC_TILE]) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_block_column block = table->layout->blocks[b];
        overlaps found;
        find_overlaps(probes, b, table, tile, &found);
        for (int p = 0; p < n; p++) {
            if (cc_is_missing(&probes->scatter->entries[b * CC_BATCH + first + p])) continue;
            const double own = probes->scatter->sizes[b * CC_BATCH + first + p];
            _Alignas(64) double apart[CC_TILE];
            find_differences(probes, b, first + p, table, tile, &found, apart);
            for (int v = 0; v < TILE_VREALS; v++) {
                const vreal other = ((const vreal *)found.sizes)[v];
                const vmask observed = (vmask)(other >= 0);
                vreal divisor, term = block_term(probes->metric, &block, ((vreal *)apart)[v],
                                                 own + other, &divisor);
                ((vreal *)sums[p])[v] += keep(observed, block.weight * term);
                if (divisors) ((vreal *)divisors[p])[v] += keep(observed, block.weight * divisor);
            }
        }
    }
}

/* A set is the indicators of its items, scaled to a length of 1. */
static void add_block_products(const cc_probes *probes, int64_t first, int n,
                               const catclust_table *table, int64_t tile, products *sums) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_block_column block = table->layout->blocks[b];
        overlaps found;
        find_overlaps(probes, b, table, tile, &found);
        for (int p = 0; p < n; p++) {
            if (cc_is_missing(&probes->scatter->entries[b * CC_BATCH + first + p])) continue;
            _Alignas(64) double apart[CC_TILE];
            find_differences(probes, b, first + p, table, tile, &found, apart);
            for (int v = 0; v < TILE_VREALS; v++) {
                vreal own = splat(probes->scatter->sizes[b * CC_BATCH + first + p]);
                vreal other = ((const vreal *)found.sizes)[v];
                const vmask observed = (vmask)(other >= 0),
                            equal = (vmask)(((vreal *)apart)[v] == 0);
                vreal across = choose(equal, own, ((const vreal *)found.shared[first + p])[v]);
                if (block.role == CC_SET) {
                    across = keep((vmask)(across > 0), across / root(own * other));
                    own = lesser(own, splat(1)), other = lesser(other, splat(1));
                }
                ((vreal *)sums->across[p])[v] += keep(observed, block.weight * across);
                ((vreal *)sums->own[p])[v] += keep(observed, block.weight * own);
                ((vreal *)sums->other[p])[v] += keep(observed, block.weight * other);
            }
        }
    }
}
