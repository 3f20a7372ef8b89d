/* Log-likelihood distances in wide columns and blocks, over only the levels that features hold. */
#pragma once

#include "kernels/mixing.h"

/* Words of a bitmap that are not 0, with the entry of each one's first bit. */
enum { CHUNK = 256, LISTED = CHUNK + 64 + LANES };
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

/* Lists the entries of the words from *next on, until the list is full, and pads it to whole
 * vectors. How many bits a word has is unpredictable, so they are taken four at a time. */
INLINE int list_entries(const sparse_bits *bits, int *next, int64_t entries[LISTED]) {
    int n = 0;
    for (; *next < bits->count && n < CHUNK; ++*next) {
        uint64_t word = bits->words[*next];
        const int64_t start = bits->starts[*next];
        do {
            UNROLLED for (int i = 0; i < 4; i++) {
                entries[n] = start + __builtin_ctzll(word | (uint64_t)1 << 63);
                n += word != 0;
                word &= word - 1;
            }
        } while (word);
    }
    UNROLLED for (int r = 0; r < LANES; r++)
        entries[n + r] = entries[0];
    return n;
}

INLINE vreal gather_counts(const double *summary, const int64_t entries[LANES]) {
    vreal counts = {0};
    UNROLLED for (int r = 0; r < LANES; r++)
        counts[r] = summary[entries[r]];
    return counts;
}

/* As `mixing`, where either may be 0. */
INLINE vreal mixing_any(vreal a, vreal b) { return keep((vmask)(b > 0), mixing_lanes(a, b)); }

/* Takes from `gain` the mixing of each level that `other` shares with those bits of `one`. */
static double less_shared(double gain, const double *one, const sparse_bits *bits,
                          cc_feature other) {
    sparse_bits shared;
    int n_words = 0;
    for (int i = 0; i < bits->count; i++)
        append_word(&shared, &n_words, bits->words[i] & other.held[(uint64_t)bits->starts[i] / 64],
                    bits->starts[i]);
    shared.count = n_words;
    for (int next = 0; next < n_words;) {
        int64_t entries[LISTED];
        double counts[LISTED];
        const int n = list_entries(&shared, &next, entries);
        /* A loop of its own lets the cache misses overlap. */
        for (int at = 0; at < n; at += LANES)
            *(vreal *)(counts + at) = gather_counts(other.summary, entries + at);
        for (int at = 0; at < n; at += LANES)
            *(vreal *)(counts + at) =
                mixing_any(*(vreal *)(counts + at), gather_counts(one, entries + at));
        for (int at = 0; at < n; at++) gain -= counts[at];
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

/* Word w of the entries first .. end that a panel must write. */
INLINE uint64_t to_write(const cc_feature *features, int n, const uint64_t *written, int64_t w,
                         int64_t first, int64_t end) {
    uint64_t word = written[w];
    for (int i = 0; i < n; i++) word |= features[i].held[w];
    return word & cc_bits_within(w, first, end);
}

/* For an entry that is not held it reads the first, which is in cache, and not a distant 0. */
INLINE void read_counts(const cc_feature *features, int n, int64_t w, int bit,
                        double counts[CC_BATCH]) {
    for (int i = 0; i < n; i++) {
        int64_t is_held = features[i].held[w] >> bit & 1;
        counts[i] = (double)is_held * features[i].summary[is_held * (64 * w + bit)];
    }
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
        for (uint64_t word = to_write(features, n, written, w, first + 1, end); word;
             word &= word - 1) {
            const int bit = __builtin_ctzll(word);
            double counts[CC_BATCH] = {0};
            read_counts(features, n, w, bit, counts);
            UNROLLED for (int v = 0; v < VECTORS; v++)
                terms[(64 * w + bit - first) * VECTORS + v] =
                    column->weight * mixing(((vreal *)counts)[v], model->row_weight);
        }
    }
}

/* The sums of some sparse numbers over rows of that total weight. */
typedef struct {
    vreal weight, sums, squares;
} raw_moments;

/* What is lost in the rounding of the sums counts as 0. */
INLINE vreal variance_of(raw_moments m) {
    vreal deviations = m.squares - m.sums * per_weight(m.sums, m.weight);
    return keep((vmask)(deviations > 0x1p-40 * m.squares), per_weight(deviations, m.weight));
}

INLINE vreal spread_cost(raw_moments m, double precision) {
    return m.weight / 2 * log_one_plus(precision * variance_of(m));
}

/* A sum may cancel to 0, so sparse numbers are found by their squares. Gives the distance from an
 * item or a number to the entry by which it is found. */
INLINE int64_t marker_offset(const cc_block_column *block) {
    return block->has_squares ? block->width + 1 : 0;
}

/* What block b adds to the distance. A column that neither holds adds nothing. */
static double block_gain(const cc_likelihood *model, int64_t b, cc_feature one, cc_feature other) {
    const cc_block_column *block = &model->layout->blocks[b];
    const int64_t missing = cc_parts(model->layout).slots + block->slot,
                  offset = marker_offset(block);
    const vreal all_x = splat(other.summary[0] - other.summary[missing]);
    const vreal all_y = splat(one.summary[0] - one.summary[missing]);
    if (all_x[0] <= 0 || all_y[0] <= 0) return 0;
    const vreal whole = mixing_lanes(all_x, all_y);
    const double precision = model->precisions[model->layout->n_numbers + b];
    const int64_t first = missing + 1 + offset, end = first + block->width;
    double gain = 0;
    for (int64_t w = first / 64; 64 * w < end;) {
        sparse_bits bits;
        for (bits.count = 0; 64 * w < end && bits.count < CHUNK; w++)
            append_word(&bits, &bits.count,
                        (one.held[w] | other.held[w]) & cc_bits_within(w, first, end), 64 * w);
        for (int next = 0; next < bits.count;) {
            int64_t entries[LISTED];
            double gains[LISTED];
            const int n = list_entries(&bits, &next, entries);
            for (int at = 0; at < n; at += LANES) {
                const vreal x = gather_counts(other.summary, entries + at),
                            y = gather_counts(one.summary, entries + at);
                if (!block->has_squares) {
                    *(vreal *)(gains + at) = whole - mixing_any(x, y) -
                                             mixing_any(greater(all_x - x, splat(0)), all_y - y);
                    continue;
                }
                int64_t sums[LANES];
                UNROLLED for (int r = 0; r < LANES; r++)
                    sums[r] = entries[at + r] - offset;
                const raw_moments p = {all_x, gather_counts(other.summary, sums), x};
                const raw_moments q = {all_y, gather_counts(one.summary, sums), y};
                const raw_moments both = {all_x + all_y, p.sums + q.sums, x + y};
                *(vreal *)(gains + at) = spread_cost(both, precision) -
                                         (spread_cost(p, precision) + spread_cost(q, precision));
            }
            for (int at = 0; at < n; at++) gain += gains[at];
        }
    }
    return cc_item_weight(block) * gain;
}

/* `terms` is the block's first row, and the distance of a row of zeros is added to `zeros`. */
static void prepare_sparse(const cc_likelihood *model, int64_t b, const cc_feature *features, int n,
                           vreal *terms, const uint64_t *written, vreal zeros[VECTORS]) {
    const cc_block_column *block = &model->layout->blocks[b];
    const int64_t missing = cc_parts(model->layout).slots + block->slot,
                  offset = marker_offset(block);
    const int64_t first = missing + 1 + offset, end = first + block->width;
    const double precision = model->precisions[model->layout->n_numbers + b],
                 row = model->row_weight;
    const double *lanes[CC_BATCH];
    pad(features, n, lanes);
    vreal weights[VECTORS], *heights = terms + CC_MISSING * VECTORS,
                            *scales = terms + offset * VECTORS;
    for (int v = 0; v < VECTORS; v++) {
        const vreal weight = weights[v] = field(lanes + v * LANES, 0), total = weight + row;
        heights[v] = block->weight / 2 * total;
        scales[v] = precision * (weight / total) * (row / total);
    }
    for (int64_t w = first / 64; 64 * w < end; w++) {
        for (uint64_t word = to_write(features, n, written, w, first, end); word;
             word &= word - 1) {
            const int64_t at = 64 * w + __builtin_ctzll(word);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                const raw_moments m = {weights[v], field(lanes + v * LANES, at - offset),
                                       field(lanes + v * LANES, at)};
                const vreal mean = per_weight(m.sums, m.weight);
                const row_at_mean joined = join_at_mean(m.weight, row, precision * variance_of(m));
                terms[(at - offset - missing) * VECTORS + v] = mean;
                terms[(at - missing) * VECTORS + v] = joined.spread;
                zeros[v] +=
                    block->weight / 2 * joined.cost +
                    heights[v] * log_one_plus(scales[v] / (1 + joined.spread) * mean * mean);
            }
        }
    }
}

static void prepare_items(const cc_likelihood *model, const cc_block_column *block,
                          const cc_feature *features, int n, vreal *terms,
                          const uint64_t *written) {
    const int64_t first = cc_parts(model->layout).slots + block->slot,
                  end = first + 1 + block->width;
    const double weight = cc_item_weight(block), row = model->row_weight;
    const double *lanes[CC_BATCH];
    pad(features, n, lanes);
    vreal observed[VECTORS], mismatch[VECTORS], *empty = terms + (end - first) * VECTORS;
    for (int v = 0; v < VECTORS; v++) {
        observed[v] = observed_weight(lanes + v * LANES, first);
        mismatch[v] = mixing(observed[v], row);
        terms[CC_MISSING * VECTORS + v] = weight * mismatch[v];
        empty[v] = splat(0);
    }
    for (int64_t w = (first + 1) / 64; 64 * w < end; w++) {
        for (uint64_t word = to_write(features, n, written, w, first + 1, end); word;
             word &= word - 1) {
            const int bit = __builtin_ctzll(word);
            double counts[CC_BATCH] = {0};
            read_counts(features, n, w, bit, counts);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                vreal with = ((vreal *)counts)[v];
                vreal lacking = mismatch[v] - mixing(greater(observed[v] - with, splat(0)), row);
                empty[v] += weight * lacking;
                terms[(64 * w + bit - first) * VECTORS + v] =
                    weight * (lacking + mixing(with, row));
            }
        }
    }
}
