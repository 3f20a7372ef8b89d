/* Log-likelihood distances, with clusters across the lanes. Nothing here is fused or reordered, so
 * every target gives the same bits, and a tree's many ties fall the same way on all of them. */
#include <math.h>

#include "kernels/elementary.h"
#include "kernels/target.h"
#include "table/moments.h"

enum { VECTORS = CC_BATCH / LANES };

/* (a + b) ln(a + b) - a ln a - b ln b for a >= 0 and b > 0, in a form that cancels nothing. */
INLINE vreal mixing_lanes(vreal a, vreal b) {
    return a * log_one_plus(b / a) + b * log_one_plus(a * (1 / b));
}

INLINE vreal mixing(vreal a, double b) { return mixing_lanes(a, splat(b)); }

/* 0 where the weight is. */
INLINE vreal per_weight(vreal x, vreal weight) { return keep((vmask)(weight > 0), x / weight); }

INLINE vreal field(const double *const summaries[LANES], int64_t at) {
    vreal values = {0};
    UNROLLED for (int i = 0; i < LANES; i++) values[i] = summaries[i][at];
    return values;
}

INLINE vreal observed_weight(const double *const summaries[LANES], int64_t first_slot) {
    return greater(field(summaries, 0) - field(summaries, first_slot + CC_MISSING), splat(0));
}

/* Repeats the last summary in the lanes that have none. */
INLINE void pad(const cc_feature *features, int n, const double *lanes[CC_BATCH]) {
    for (int i = 0; i < CC_BATCH; i++) lanes[i] = features[i < n ? i : n - 1].summary;
}

/* Words of a bitmap that are not 0, with the entry of each one's first bit. */
enum { CHUNK = 256 };
typedef struct {
    uint64_t words[CHUNK];
    int64_t starts[CHUNK];
    int count;
} sparse_bits;

INLINE void append_word(sparse_bits *bits, int *count, uint64_t word, int64_t start) {
    bits->words[*count] = word;
    bits->starts[*count] = start;
    *count += word != 0;
}

/* Takes from `gain` the mixing of each level that `other` shares with those bits of `one`. Which
 * they share is unpredictable, so they are listed without a branch. */
static double less_shared(double gain, const double *one, const sparse_bits *bits,
                          cc_feature other) {
    sparse_bits shared;
    int n_words = 0;
    for (int i = 0; i < bits->count; i++)
        append_word(&shared, &n_words, bits->words[i] & other.held[(uint64_t)bits->starts[i] / 64],
                    bits->starts[i]);
    for (int i = 0; i < n_words;) {
        int64_t entries[CHUNK];
        double mixings[CHUNK];
        int n = 0;
        for (; i < n_words && n < CHUNK; n++) {
            uint64_t word = shared.words[i], rest = word & (word - 1);
            entries[n] = shared.starts[i] + __builtin_ctzll(word);
            __builtin_prefetch(other.summary + entries[n]);
            shared.words[i] = rest;
            i += rest == 0;
        }
        for (int at = n; at % LANES; at++) entries[at] = entries[0];
        for (int at = 0; at < n; at += LANES) {
            vreal a = {0}, b = {0};
            UNROLLED for (int r = 0; r < LANES; r++) {
                a[r] = other.summary[entries[at + r]];
                b[r] = one[entries[at + r]];
            }
            *(vreal *)(mixings + at) = keep((vmask)(b > 0), mixing_lanes(a, b));
        }
        for (int at = 0; at < n; at++) gain -= mixings[at];
    }
    return gain;
}

/* For the entries first .. end, which are the levels of a wide column. */
static void subtract_shared(cc_feature one, const cc_feature *others, int n, int64_t first,
                            int64_t end, double gains[CC_BATCH]) {
    for (int64_t w = first / 64; 64 * w < end;) {
        sparse_bits bits;
        for (bits.count = 0; 64 * w < end && bits.count < CHUNK; w++)
            append_word(&bits, &bits.count, one.held[w] & cc_bits_within(w, first, end), 64 * w);
        for (int i = 0; i < n; i++) gains[i] = less_shared(gains[i], one.summary, &bits, others[i]);
    }
}

/* A level that `one` lacks adds nothing. Clusters of one and the same level give exactly 0. */
INLINE void add_level_gains(const catclust_layout *layout, cc_feature feature, const cc_feature *features, int n,
                            const double *const *others, int fixed_vectors, vreal *sums) {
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
            UNROLLED for (int v = 0; v < fixed_vectors; v++) ((vreal *)each)[v] = gains[v];
            subtract_shared(feature, features, n, first + 1, end, each);
            UNROLLED for (int v = 0; v < fixed_vectors; v++) gains[v] = ((vreal *)each)[v];
        } else {
            for (int64_t at = first + 1; at < end; at++) {
                if (one[at] <= 0) continue;
                UNROLLED for (int v = 0; v < fixed_vectors; v++)
                    gains[v] -= mixing(field(others + v * LANES, at), one[at]);
            }
        }
        UNROLLED for (int v = 0; v < fixed_vectors; v++) sums[v] += column->weight * gains[v];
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

INLINE void measure_gains(const cc_likelihood *model, cc_feature one, const cc_feature *others, int n,
                          int fixed_vectors, double *out) {
    const double *lanes[CC_BATCH];
    pad(others, n, lanes);
    vreal sums[VECTORS];
    for (int v = 0; v < fixed_vectors; v++) sums[v] = number_gains(model, one.summary, lanes + v * LANES);
    add_level_gains(model->layout, one, others, n, lanes, fixed_vectors, sums);
    for (int v = 0; v < fixed_vectors; v++) ((vreal *)out)[v] = greater(sums[v], splat(0));
}

void KERNEL(gains)(const cc_likelihood *model, cc_feature one, const cc_feature *others,
                   int n, double out[CC_BATCH]) {
    if (n <= CC_BATCH / 2)
        measure_gains(model, one, others, n, VECTORS / 2, out);
    else
        measure_gains(model, one, others, n, VECTORS, out);
}

/* Writes the levels that the features hold, and puts back to 0 those that earlier ones held. */
static void prepare_wide(const cc_likelihood *model, const cc_category *column,
                         const cc_feature *features, int n, vreal *terms, const uint64_t *written) {
    const int64_t first = cc_parts(model->layout).slots + column->slot;
    const int64_t end = first + 1 + column->n_levels;
    const double *lanes[CC_BATCH];
    pad(features, n, lanes);
    for (int v = 0; v < VECTORS; v++)
        terms[CC_MISSING * VECTORS + v] =
            column->weight * mixing(observed_weight(lanes + v * LANES, first), model->row_weight);
    for (int64_t w = (first + 1) / 64; 64 * w < end; w++) {
        uint64_t word = written[w];
        for (int i = 0; i < n; i++) word |= features[i].held[w];
        for (word &= cc_bits_within(w, first + 1, end); word; word &= word - 1) {
            const int bit = __builtin_ctzll(word);
            double counts[CC_BATCH] = {0}; /* the first entry is read for a 0, as it is in cache */
            for (int i = 0; i < n; i++) {
                int64_t is_held = features[i].held[w] >> bit & 1;
                counts[i] = (double)is_held * lanes[i][is_held * (64 * w + bit)];
            }
            UNROLLED for (int v = 0; v < VECTORS; v++)
                terms[(64 * w + bit - first) * VECTORS + v] =
                    column->weight * mixing(((vreal *)counts)[v], model->row_weight);
        }
    }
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
    vreal after = before * (weight / total); /* with a row at the mean */
    vreal shrinking = -before * (row / total) / (1 + before);
    terms[CC_MEAN * VECTORS] = field(lanes, parts.means + j);
    terms[CC_SCALE * VECTORS] =
        model->precisions[j] * (weight / total) * (row / total) / (1 + after);
    terms[CC_HEIGHT * VECTORS] = half * total;
    terms[CC_OFFSET * VECTORS] =
        half * (row * log_one_plus(after) + weight * log_one_plus(shrinking));
}

void KERNEL(prepare_panel)(const cc_likelihood *model, const cc_feature *features, int n, double *panel, uint64_t *written) {
    const catclust_layout *layout = model->layout;
    const double *lanes[CC_BATCH];
    pad(features, n, lanes);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (column->wide)
            prepare_wide(model, column, features, n, (vreal *)panel + column->slot * VECTORS, written);
    }
    for (int64_t w = 0; w < cc_held_words(layout); w++) {
        written[w] = 0;
        for (int i = 0; i < n; i++) written[w] |= features[i].held[w];
    }
    for (int v = 0; v < VECTORS; v++) {
        vreal *levels = (vreal *)panel + v, *numbers = levels + layout->n_slots * VECTORS;
        for (int64_t j = 0; j < layout->n_categories; j++) {
            const cc_category *column = &layout->categories[j];
            if (!column->wide) prepare_levels(model, column, lanes + v * LANES, levels + column->slot * VECTORS);
        }
        for (int64_t j = 0; j < layout->n_numbers; j++)
            prepare_number(model, j, lanes + v * LANES, numbers + j * CC_NUMBER_TERMS * VECTORS);
    }
    for (int i = 0; i < CC_BATCH; i++)
        panel[cc_panel_size(layout) - CC_BATCH + i] = i < n ? 0 : INFINITY;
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
if (fixed_wide) sums[v][r] += mismatch[v] - terms[v]; else sums[v][r] += terms[v];
}
    }
}

INLINE void add_numbers(int64_t first_term, const cc_numbers rows[LANES], int64_t j, const double *const panels[LANES],
                        vreal sums[VECTORS][LANES]) {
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

void KERNEL(likeliest)(const double *const panels[CC_TILE], const catclust_table *table,
                       int64_t tile, int32_t lanes[CC_TILE], double distances[CC_TILE]) {
    const catclust_layout *layout = table->layout;
    for (int first = 0; first < CC_TILE; first += LANES) {
        const uint8_t *codes = cc_row_codes(table, tile * CC_TILE) + first;
        cc_numbers numbers[LANES];
        vreal sums[VECTORS][LANES];
        UNROLLED for (int r = 0; r < LANES; r++) {
            numbers[r] = cc_row_numbers(table, tile * CC_TILE + first + r);
            const vreal *end = (const vreal *)(panels[first + r] + cc_panel_size(layout));
            UNROLLED for (int v = 0; v < VECTORS; v++) sums[v][r] = end[v - VECTORS];
        }
        for (int64_t j = 0; j < layout->n_narrow; j++)
            add_codes(layout->places[j], false, codes, panels + first, sums);
        for (int64_t j = layout->n_narrow; j < layout->n_categories; j++)
            add_codes(layout->places[j], true, codes, panels + first, sums);
        for (int64_t j = 0; j < layout->n_numbers; j++)
            add_numbers(layout->n_slots + j * CC_NUMBER_TERMS, numbers, j,
                        panels + first, sums);
        vreal best = splat(INFINITY), lane = {0};
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            transpose(sums[v]);
            UNROLLED for (int i = 0; i < LANES; i++) {
                lane = choose((vmask)(sums[v][i] < best), splat(v * LANES + i), lane);
                best = lesser(sums[v][i], best);
            }
        }
        *(vreal *)(distances + first) = best;
        UNROLLED for (int r = 0; r < LANES; r++) lanes[first + r] = (int32_t)lane[r];
    }
}
