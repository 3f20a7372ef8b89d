#include "algorithms/twostep/features.h"

#include <math.h>
#include <string.h>

#include "summary/summary.h"

cc_features cc_features_over(cc_arena *arena, const catclust_layout *layout, double *summaries,
                             int64_t n) {
    const int64_t n_words = cc_held_words(layout), n_counts = cc_parts(layout).observed;
    uint64_t *held = CC_NEW(arena, uint64_t, n *n_words);
    for (int64_t i = 0; held && i < n; i++)
        for (int64_t w = 0; w < n_words; w++)
            held[i * n_words + w] = cc_bits_within(w, 0, n_counts);
    return (cc_features){summaries, held, cc_parts(layout).width, n_words};
}

cc_features cc_features_new(cc_arena *arena, const catclust_layout *layout, int64_t n) {
    cc_features features = {.width = cc_parts(layout).width, .n_words = cc_held_words(layout)};
    features.summaries = CC_NEW(arena, double, n *features.width);
    features.held = CC_NEW(arena, uint64_t, n *features.n_words);
    return features;
}

/* Whether a word has so many bits that a loop over all its entries is the faster. */
static inline bool is_crowded(uint64_t word) {
    for (int i = 0; i < 6; i++) word &= word - 1;
    return word != 0;
}

static void clear(const catclust_layout *layout, cc_feature feature) {
    const cc_summary_parts parts = cc_parts(layout);
    for (int64_t w = 0; w < cc_held_words(layout); w++) {
        if (!feature.held[w]) continue;
        size_t count = (size_t)cc_min(64, parts.observed - 64 * w);
        memset(feature.summary + 64 * w, 0, count * sizeof(double));
        feature.held[w] = 0;
    }
    for (int64_t at = parts.observed; at < parts.width; at++) feature.summary[at] = 0;
}

/* The summaries may be of layouts that differ in their categories. */
static void add_moments(double *to, cc_summary_parts parts, const double *moments) {
    const int64_t m = parts.means - parts.observed;
    for (int64_t j = 0; j < m; j++)
        cc_add_moments(&to[parts.observed + j], &to[parts.means + j], &to[parts.squares + j],
                       moments[j], moments[m + j], moments[2 * m + j]);
}

static void add_counts(const catclust_layout *layout, cc_feature to, cc_feature from) {
    for (int64_t w = 0; w < cc_held_words(layout); w++) {
        double *restrict sums = to.summary + 64 * w;
        const double *restrict counts = from.summary + 64 * w;
        uint64_t word = from.held[w];
        if (!word) continue;
        to.held[w] |= word;
        if (is_crowded(word))
            for (int i = 0, end = 64 - __builtin_clzll(word); i < end; i++) sums[i] += counts[i];
        else
            for (; word; word &= word - 1)
                sums[__builtin_ctzll(word)] += counts[__builtin_ctzll(word)];
    }
}

void cc_feature_add(const catclust_layout *layout, cc_feature to, cc_feature from) {
    add_counts(layout, to, from);
    add_moments(to.summary, cc_parts(layout), from.summary + cc_parts(layout).observed);
}

void cc_feature_copy(const catclust_layout *layout, cc_feature to, cc_feature from) {
    if (to.summary == from.summary) return;
    const cc_summary_parts parts = cc_parts(layout);
    clear(layout, to);
    add_counts(layout, to, from);
    for (int64_t at = parts.observed; at < parts.width; at++) to.summary[at] = from.summary[at];
}

void cc_feature_set_summary(const catclust_layout *layout, cc_feature to, const double *summary) {
    const cc_summary_parts parts = cc_parts(layout);
    memcpy(to.summary, summary, (size_t)parts.width * sizeof *summary);
    for (int64_t w = 0; w < cc_held_words(layout); w++) {
        uint64_t word = 0;
        for (int64_t i = 0; i < cc_min(64, parts.observed - 64 * w); i++)
            word |= (uint64_t)(summary[64 * w + i] != 0) << i;
        to.held[w] = word;
    }
}

static int64_t entry_of(const catclust_table *table, int64_t row, const cc_category *column) {
    return cc_parts(table->layout).slots + column->slot +
           cc_read_code(column, cc_row_codes(table, row), CC_TILE);
}

static void add_entries(cc_feature to, const catclust_table *table, int64_t row) {
    const double weight = cc_weight(table->weights, row);
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_block_column *block = &table->layout->blocks[b];
        const cc_entries *entries = cc_row_entries(table, row) + b;
        for (int64_t i = 0; i < entries->count; i++) {
            const int64_t at = cc_parts(table->layout).slots + block->slot + entries->codes[i];
            const double x = cc_entry_value(entries, i);
            cc_feature_count(to, at, weight * x);
            if (block->has_squares) cc_feature_count(to, at + block->width + 1, weight * x * x);
        }
    }
}

void cc_feature_set_row(cc_feature to, const catclust_table *table, int64_t row) {
    const catclust_layout *layout = table->layout;
    const cc_summary_parts parts = cc_parts(layout);
    const double weight = cc_weight(table->weights, row);
    clear(layout, to);
    cc_feature_count(to, 0, weight);
    for (int64_t j = 0; j < layout->n_categories; j++)
        cc_feature_count(to, entry_of(table, row, &layout->categories[j]), weight);
    add_entries(to, table, row);
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        const double x = cc_number(cc_row_numbers(table, row), j);
        if (isnan(x) || weight == 0) continue;
        to.summary[parts.observed + j] = weight;
        to.summary[parts.means + j] = x;
    }
}

/* The layout as a tally would see it if the same tiles had no wide column or block. */
static catclust_layout without_wide(cc_arena *arena, const catclust_layout *layout) {
    catclust_layout narrow = *layout;
    narrow.places = CC_NEW(arena, cc_place, layout->n_narrow);
    narrow.n_categories = narrow.n_blocks = narrow.n_slots = 0;
    for (int64_t j = 0; narrow.places && j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (column->wide) continue;
        narrow.places[narrow.n_categories++] = (cc_place){column->plane, narrow.n_slots};
        narrow.n_slots += column->n_levels + 2;
    }
    return narrow;
}

static void add_narrow_summary(const catclust_layout *layout, cc_feature to, const double *from) {
    const cc_summary_parts parts = cc_parts(layout);
    cc_feature_count(to, 0, *from++);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        for (int64_t code = 0; !column->wide && code < column->n_levels + 2; code++)
            cc_feature_count(to, parts.slots + column->slot + code, *from++);
    }
    add_moments(to.summary, parts, from);
}

/* Threads tally the narrow columns and the numbers. A tally of a wide column or a block would be
 * mostly zeros, so its cells are counted straight into the features. */
void cc_features_add_rows(cc_run *run, const cc_features *features, int32_t n,
                          const catclust_table *table, const int32_t *labels) {
    const catclust_layout *layout = table->layout;
    cc_arena mark = run->arena;
    const catclust_layout narrow = without_wide(&run->arena, layout);
    const int64_t width = cc_parts(&narrow).width;
    catclust_table view = *table;
    view.layout = &narrow;
    view.entries = NULL;
    view.n_entries = 0;
    double *summaries = CC_NEW(&run->arena, double, n *width);
    if (cc_ok(run)) cc_summarise(run, &view, labels, n, summaries);
    for (int32_t i = 0; i < n && cc_ok(run); i++)
        add_narrow_summary(layout, cc_feature_at(features, i), summaries + i * width);
    cc_arena_rewind(&run->arena, mark);

    for (int64_t row = 0; layout->n_blocks && row < table->n_rows; row++)
        if (labels[row] >= 0) add_entries(cc_feature_at(features, labels[row]), table, row);
    for (int64_t j = 0; j < layout->n_categories && cc_continue(run); j++) {
        const cc_category *column = &layout->categories[j];
        for (int64_t row = 0; column->wide && row < table->n_rows; row++)
            if (labels[row] >= 0)
                cc_feature_count(cc_feature_at(features, labels[row]), entry_of(table, row, column),
                                 cc_weight(table->weights, row));
    }
}
