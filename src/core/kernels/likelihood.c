/* Log-likelihood distances, with clusters across the lanes. Nothing here is fused or reordered, so
 * every target gives the same bits, and a tree's many ties fall the same way on all of them. */
#include <math.h>

#include "kernels/held_levels.h"
#include "kernels/target.h"
#include "table/moments.h"

/* A level that `one` lacks adds nothing. Clusters of one and the same level give exactly 0. */
INLINE void add_level_gains(const catclust_layout *layout, cc_feature feature,
                            const cc_feature *features, int n, const double *const *others,
                            int fixed_vectors, vreal *sums) {
    const double *one = feature.summary;
    vreal whole[VECTORS];
    UNROLLED for (int v = 0; v < fixed_vectors; v++)
        whole[v] = mixing(field(others + v * LANES, 0), one[0]);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        int64_t first = cc_parts(layout).slots + column->slot;
        double observed = one[0] - one[first + CC_MISSING];
        if (observed <= 0) continue;
        vreal gains[VECTORS];
        UNROLLED for (int v = 0; v < fixed_vectors; v++) {
            const double *const *lanes = others + v * LANES;
            bool gaps = observed < one[0] || any((vmask)(field(lanes, first + CC_MISSING) > 0));
            gains[v] = gaps ? mixing(observed_weight(lanes, first), observed) : whole[v];
        }
        const int64_t end = first + 1 + column->n_levels;
        if (column->wide) {
            double each[CC_BATCH];
            UNROLLED for (int v = 0; v < fixed_vectors; v++)
                ((vreal *)each)[v] = gains[v];
            subtract_shared(feature, features, n, first + 1, end, each);
            UNROLLED for (int v = 0; v < fixed_vectors; v++)
                gains[v] = ((vreal *)each)[v];
        } else {
            for (int64_t at = first + 1; at < end; at++) {
                if (one[at] <= 0) continue;
                UNROLLED for (int v = 0; v < fixed_vectors; v++)
                    gains[v] -= mixing(field(others + v * LANES, at), one[at]);
            }
        }
        UNROLLED for (int v = 0; v < fixed_vectors; v++)
            sums[v] += column->weight * gains[v];
    }
}

INLINE vreal number_gains(const cc_likelihood *model, const double *one,
                          const double *const others[LANES]) {
    const cc_summary_parts parts = cc_parts(model->layout);
    vreal sum = {0};
    for (int64_t j = 0; j < model->layout->n_numbers; j++) {
        double b = one[parts.observed + j], b_squares = one[parts.squares + j];
        if (b <= 0) continue;
        vreal a = field(others, parts.observed + j), a_squares = field(others, parts.squares + j);
        vreal delta = field(others, parts.means + j) - one[parts.means + j], share = 1 / (a + b);
        vreal variance = (a_squares + b_squares + delta * delta * (a * share * b)) * share;
        double precision = model->precisions[j];
        vreal gain = (a + b) * log_one_plus(precision * variance) -
                     a * log_one_plus(precision * per_weight(a_squares, a)) -
                     b * log_one_plus(splat(precision * (b_squares / b)));
        sum += model->layout->number_weights[j] / 2 * keep((vmask)(a > 0), gain);
    }
    return sum;
}

INLINE void measure_gains(const cc_likelihood *model, cc_feature one, const cc_feature *others,
                          int n, int fixed_vectors, double *out) {
    const double *lanes[CC_BATCH];
    pad(others, n, lanes);
    vreal sums[VECTORS];
    for (int v = 0; v < fixed_vectors; v++)
        sums[v] = number_gains(model, one.summary, lanes + v * LANES);
    add_level_gains(model->layout, one, others, n, lanes, fixed_vectors, sums);
    for (int64_t b = 0; b < model->layout->n_blocks; b++)
        for (int i = 0; i < n; i++)
            sums[i / LANES][i % LANES] += block_gain(model, b, one, others[i]);
    for (int v = 0; v < fixed_vectors; v++) ((vreal *)out)[v] = greater(sums[v], splat(0));
}

void KERNEL(gains)(const cc_likelihood *model, cc_feature one, const cc_feature *others, int n,
                   double out[CC_BATCH]) {
    if (n <= CC_BATCH / 2)
        measure_gains(model, one, others, n, (VECTORS + 1) / 2, out);
    else
        measure_gains(model, one, others, n, VECTORS, out);
}

/* In both, `terms` points at these lanes' part of the first row to be written. */
static void prepare_levels(const cc_likelihood *model, const cc_category *column,
                           const double *const lanes[LANES], vreal *terms) {
    int64_t first = cc_parts(model->layout).slots + column->slot;
    vreal mismatch = mixing(observed_weight(lanes, first), model->row_weight);
    terms[CC_MISSING * VECTORS] = splat(0);
    for (int64_t code = 1; code <= column->n_levels; code++) {
        vreal counts = field(lanes, first + code), gain = mismatch;
        if (any((vmask)(counts > 0))) gain -= mixing(counts, model->row_weight);
        terms[code * VECTORS] = column->weight * gain;
    }
    terms[(column->n_levels + 1) * VECTORS] = column->weight * mismatch;
}

static void prepare_number(const cc_likelihood *model, int64_t j, const double *const lanes[LANES],
                           vreal *terms) {
    const cc_summary_parts parts = cc_parts(model->layout);
    double row = model->row_weight, half = model->layout->number_weights[j] / 2;
    vreal weight = field(lanes, parts.observed + j), total = weight + row;
    vreal before = model->precisions[j] * per_weight(field(lanes, parts.squares + j), weight);
    const row_at_mean joined = join_at_mean(weight, row, before);
    terms[CC_MEAN * VECTORS] = field(lanes, parts.means + j);
    terms[CC_SCALE * VECTORS] =
        model->precisions[j] * (weight / total) * (row / total) / (1 + joined.spread);
    terms[CC_HEIGHT * VECTORS] = half * total;
    terms[CC_OFFSET * VECTORS] = half * joined.cost;
}

void KERNEL(prepare_panel)(const cc_likelihood *model, const cc_feature *features, int n,
                           double *panel, uint64_t *written) {
    const catclust_layout *layout = model->layout;
    const double *lanes[CC_BATCH];
    pad(features, n, lanes);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (column->wide)
            prepare_wide(model, column, features, n, (vreal *)panel + column->slot * VECTORS,
                         written);
    }
    double *last = panel + cc_panel_size(layout) - CC_BATCH;
    for (int i = 0; i < CC_BATCH; i++) last[i] = i < n ? 0 : INFINITY;
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        vreal *terms = (vreal *)panel + block->slot * VECTORS;
        if (block->has_squares)
            prepare_sparse(model, b, features, n, terms, written, (vreal *)last);
        else
            prepare_items(model, block, features, n, terms, written);
    }
    for (int64_t w = 0; w < cc_held_words(layout); w++) {
        written[w] = 0;
        for (int i = 0; i < n; i++) written[w] |= features[i].held[w];
    }
    for (int v = 0; v < VECTORS; v++) {
        vreal *levels = (vreal *)panel + v, *numbers = levels + layout->n_slots * VECTORS;
        for (int64_t j = 0; j < layout->n_categories; j++) {
            const cc_category *column = &layout->categories[j];
            if (!column->wide)
                prepare_levels(model, column, lanes + v * LANES, levels + column->slot * VECTORS);
        }
        for (int64_t j = 0; j < layout->n_numbers; j++)
            prepare_number(model, j, lanes + v * LANES, numbers + j * CC_NUMBER_TERMS * VECTORS);
    }
}

/* Both add one column to the sums of LANES rows, each against a panel of its own. */
INLINE void add_codes(cc_place place, bool fixed_wide, const uint8_t *codes,
                      const double *const panels[LANES], vreal sums[VECTORS][LANES]) {
    const uint8_t *cells = codes + place.plane * CC_TILE;
    UNROLLED for (int r = 0; r < LANES; r++) {
        int64_t slot = place.slot + (fixed_wide ? cc_read_wide(cells + r, CC_TILE) : cells[r]);
        const vreal *terms = (const vreal *)(panels[r] + slot * CC_BATCH);
        const vreal *mismatch = (const vreal *)(panels[r] + (place.slot + CC_MISSING) * CC_BATCH);
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            if (fixed_wide)
                sums[v][r] += mismatch[v] - terms[v];
            else
                sums[v][r] += terms[v];
        }
    }
}

INLINE void add_numbers(int64_t first_term, const cc_numbers rows[LANES], int64_t j,
                        const double *const panels[LANES], vreal sums[VECTORS][LANES]) {
    UNROLLED for (int r = 0; r < LANES; r++) {
        const double cell = cc_number(rows[r], j);
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            const vreal *terms = (const vreal *)(panels[r] + first_term * CC_BATCH) + v;
            vreal delta = cell - terms[CC_MEAN * VECTORS];
            vreal growth = log_one_plus(terms[CC_SCALE * VECTORS] * delta * delta);
            sums[v][r] += keep((vmask)(delta == delta),
                               terms[CC_OFFSET * VECTORS] + terms[CC_HEIGHT * VECTORS] * growth);
        }
    }
}

INLINE void add_items(const cc_block_column *block, const cc_entries *entries, const double *panel,
                      int r, vreal sums[VECTORS][LANES]) {
    if (cc_is_missing(entries)) return;
    const vreal *terms = (const vreal *)(panel + block->slot * CC_BATCH);
    const int64_t unseen = block->width + 1;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        vreal sum =
            terms[unseen * VECTORS + v] + (double)entries->count * terms[CC_MISSING * VECTORS + v];
        for (int64_t i = 0; i < entries->count && entries->codes[i] < unseen; i++)
            sum -= terms[entries->codes[i] * (int64_t)VECTORS + v];
        sums[v][r] += sum;
    }
}

/* Each stored number takes the place of a zero. */
INLINE void add_sparse(const cc_block_column *block, const cc_entries *entries, const double *panel,
                       int r, vreal sums[VECTORS][LANES]) {
    const int64_t unseen = (block->width + 1) * (int64_t)VECTORS;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        const vreal *terms = (const vreal *)(panel + block->slot * CC_BATCH) + v;
        vreal sum = {0};
        for (int64_t i = 0; i < entries->count; i++) {
            const vreal *own = terms + entries->codes[i] * (int64_t)VECTORS;
            vreal scale = terms[unseen] / (1 + own[unseen]),
                  delta = cc_entry_value(entries, i) - own[0];
            sum += log_one_plus(scale * delta * delta) - log_one_plus(scale * own[0] * own[0]);
        }
        sums[v][r] += terms[CC_MISSING] * sum;
    }
}

/* The terms of a wide column are seldom in cache. */
static void prefetch_wide(const double *const panels[CC_TILE], const catclust_layout *layout,
                          const uint8_t *codes) {
    for (int64_t j = layout->n_narrow; j < layout->n_categories; j++) {
        const cc_place place = layout->places[j];
        for (int r = 0; r < CC_TILE; r++)
            __builtin_prefetch(
                panels[r] +
                (place.slot + cc_read_wide(codes + place.plane * CC_TILE + r, CC_TILE)) * CC_BATCH);
    }
}

void KERNEL(likeliest)(const double *const panels[CC_TILE], const catclust_table *table,
                       int64_t tile, int32_t lanes[CC_TILE], double distances[CC_TILE]) {
    const catclust_layout *layout = table->layout;
    prefetch_wide(panels, layout, cc_row_codes(table, tile * CC_TILE));
    const int count = cc_rows_in_tile(table->n_rows, tile); /* a lone record skips the padding */
    for (int r = count; r < CC_TILE; r++) lanes[r] = 0, distances[r] = 0;
    for (int first = 0; first < count; first += LANES) {
        const uint8_t *codes = cc_row_codes(table, tile * CC_TILE) + first;
        cc_numbers numbers[LANES];
        vreal sums[VECTORS][LANES];
        UNROLLED for (int r = 0; r < LANES; r++) {
            numbers[r] = cc_row_numbers(table, tile * CC_TILE + first + r);
            const vreal *end = (const vreal *)(panels[first + r] + cc_panel_size(layout));
            UNROLLED for (int v = 0; v < VECTORS; v++)
                sums[v][r] = end[v - VECTORS];
        }
        for (int64_t j = 0; j < layout->n_narrow; j++)
            add_codes(layout->places[j], false, codes, panels + first, sums);
        for (int64_t j = layout->n_narrow; j < layout->n_categories; j++)
            add_codes(layout->places[j], true, codes, panels + first, sums);
        for (int64_t j = 0; j < layout->n_numbers; j++)
            add_numbers(layout->n_slots + j * CC_NUMBER_TERMS, numbers, j, panels + first, sums);
        for (int64_t b = 0; b < layout->n_blocks; b++) {
            UNROLLED for (int r = 0; r < LANES; r++) {
                const cc_block_column *block = &layout->blocks[b];
                const cc_entries *entries = cc_row_entries(table, tile * CC_TILE + first + r) + b;
                if (block->has_squares)
                    add_sparse(block, entries, panels[first + r], r, sums);
                else
                    add_items(block, entries, panels[first + r], r, sums);
            }
        }
        vreal best = splat(INFINITY), lane = {0};
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            transpose(sums[v]);
            UNROLLED for (int i = 0; i < LANES; i++) {
                lane = choose((vmask)(sums[v][i] < best), splat(v * LANES + i), lane);
                best = lesser(sums[v][i], best);
            }
        }
        *(vreal *)(distances + first) = best;
        UNROLLED for (int r = 0; r < LANES; r++)
            lanes[first + r] = (int32_t)lane[r];
    }
}
