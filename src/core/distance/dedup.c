#include "distance/dedup.h"

#include <math.h>
#include <string.h>

/* The same for both zeros, and for every NaN. */
static uint64_t bits_of(double x) {
    uint64_t bits;
    x = isnan(x) ? INFINITY : x + 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

static void hash_tile(const catclust_table *table, int64_t tile, uint64_t hashes[CC_TILE]) {
    const uint8_t *codes = cc_row_codes(table, tile * CC_TILE);
    double scratch[CC_TILE];
    memset(hashes, 0, CC_TILE * sizeof *hashes);
    for (int64_t j = 0; j < table->layout->n_planes; j++, codes += CC_TILE)
        for (int r = 0; r < CC_TILE; r++) hashes[r] = mix(hashes[r], codes[r]);
    for (int64_t j = 0; j < table->layout->n_numbers; j++) {
        const double *numbers = cc_tile_numbers(table, tile, j, 1, scratch);
        for (int r = 0; r < CC_TILE; r++) hashes[r] = mix(hashes[r], bits_of(numbers[r]));
    }
    for (int64_t b = 0; b < table->layout->n_blocks; b++)
        for (int r = 0; r < CC_TILE; r++) {
            const cc_entries *entries = cc_row_entries(table, tile * CC_TILE + r) + b;
            for (int64_t i = 0; i < entries->count; i++)
                hashes[r] =
                    mix(mix(hashes[r], entries->codes[i]), bits_of(cc_entry_value(entries, i)));
        }
}

static bool have_equal_entries(const cc_entries *a, const cc_entries *b) {
    if (a->count != b->count) return false;
    for (int64_t i = 0; i < a->count; i++)
        if (a->codes[i] != b->codes[i] || cc_entry_value(a, i) != cc_entry_value(b, i))
            return false;
    return true;
}

static bool are_equal(const catclust_table *table, int64_t a, int64_t b) {
    const uint8_t *a_codes = cc_row_codes(table, a), *b_codes = cc_row_codes(table, b);
    const cc_numbers a_numbers = cc_row_numbers(table, a), b_numbers = cc_row_numbers(table, b);
    for (int64_t at = 0; at < table->layout->n_planes * CC_TILE; at += CC_TILE)
        if (a_codes[at] != b_codes[at]) return false;
    for (int64_t j = 0; j < table->layout->n_numbers; j++)
        if (bits_of(cc_number(a_numbers, j)) != bits_of(cc_number(b_numbers, j))) return false;
    for (int64_t j = 0; j < table->layout->n_blocks; j++)
        if (!have_equal_entries(cc_row_entries(table, a) + j, cc_row_entries(table, b) + j))
            return false;
    return true;
}

/* Copies of an empty row are unrelated, and an unseen level differs even from itself. */
static bool is_at_zero_from_copies(const catclust_table *table, int64_t row) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_entries *entries = cc_row_entries(table, row) + b;
        if (entries->count && entries->codes[entries->count - 1] > table->layout->blocks[b].width)
            return false;
    }
    return cc_row_is_observed(table, row) && !cc_row_has_unseen(table, row);
}

/* Sets `firsts`, `inverse` and `n_kept`. Returns false as soon as there are more than `most`. */
static bool find_copies(cc_run *run, const catclust_table *table, int64_t most, cc_dedup *self) {
    const uint64_t mask = UINT64_MAX >> __builtin_clzll((uint64_t)table->n_rows);
    /* Within the mask, 1 + a kept row; above it, the rest of its hash, which spares a look at it.
     */
    uint64_t *buckets = CC_NEW(&run->arena, uint64_t, (int64_t)mask + 1);
    for (int64_t tile = 0; tile < table->n_tiles && cc_continue(run); tile++) {
        uint64_t hashes[CC_TILE];
        hash_tile(table, tile, hashes);
        for (int r = 0; r < CC_TILE; r++) __builtin_prefetch(buckets + (hashes[r] & mask));
        for (int r = 0; r < cc_rows_in_tile(table->n_rows, tile); r++) {
            int64_t row = tile * CC_TILE + r;
            uint64_t at = hashes[r] & mask;
            const uint64_t mark = hashes[r] & ~mask;
            while (buckets[at] && !((buckets[at] & ~mask) == mark &&
                                    are_equal(table, self->firsts[(buckets[at] & mask) - 1], row)))
                at = (at + 1) & mask;
            if (!buckets[at] && self->n_kept == most) return false;
            self->inverse[row] = buckets[at] ? (int64_t)(buckets[at] & mask) - 1 : self->n_kept;
            if (buckets[at]) continue;
            self->firsts[self->n_kept++] = row;
            if (is_at_zero_from_copies(table, row)) buckets[at] = mark | self->n_kept;
        }
    }
    return cc_ok(run);
}

void cc_deduplicate(cc_run *run, const catclust_source *source, const double *weights,
                    cc_dedup *self) {
    int64_t n = source->rows && !source->matrix ? source->rows->n_rows : 0;
    for (int64_t row = 0; weights && row < n; row++)
        if (!(weights[row] >= 1)) n = 0;
    cc_fold_copies(run, source, weights, n / 2, self);
}

void cc_fold_copies(cc_run *run, const catclust_source *source, const double *weights, int64_t most,
                    cc_dedup *self) {
    *self = (cc_dedup){*source, weights};
    if (most < 1 || source->matrix || source->queries || !source->rows || !source->metric ||
        source->metric->spec.level_term == CATCLUST_GOODALL)
        return;
    const int64_t n = source->rows->n_rows;
    const cc_arena mark = run->arena;
    cc_dedup distinct = {.n_given = n, .first_unrelated = INT64_MAX};
    distinct.firsts = CC_NEW(&run->arena, int64_t, most);
    distinct.inverse = CC_NEW(&run->arena, int64_t, n);
    double *totals = CC_NEW(&run->arena, double, most);
    if (!find_copies(run, source->rows, most, &distinct)) {
        cc_arena_rewind(&run->arena, mark);
        return;
    }
    if (catclust_table_take(source->rows, distinct.firsts, distinct.n_kept, &distinct.table)) {
        run->arena.failed = true;
        return;
    }
    for (int64_t row = 0; row < n; row++) totals[distinct.inverse[row]] += cc_weight(weights, row);
    *self = distinct;
    self->weights = totals;
    self->given_unrelated = source->first_unrelated;
    self->source =
        (catclust_source){source->metric, self->table, .first_unrelated = &self->first_unrelated};
}

/* No row's kept row is above it, so going down overwrites nothing that is still needed. */
void cc_dedup_expand(const cc_dedup *self, void *values, size_t size) {
    for (int64_t row = self->n_given - 1; row >= 0; row--)
        memmove((char *)values + row * size, (char *)values + self->inverse[row] * size, size);
}

void cc_dedup_close(cc_dedup *self) {
    catclust_table_free(self->table);
    if (!self->given_unrelated || self->first_unrelated == INT64_MAX) return;
    int64_t a = self->first_unrelated / self->n_kept, b = self->first_unrelated % self->n_kept;
    cc_atomic_min(self->given_unrelated, self->firsts[a] * self->n_given + self->firsts[b]);
}

catclust_status cc_number_distinct(const catclust_table *table, int64_t *numbers,
                                   const catclust_options *options) {
    if (!table || !numbers) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup distinct = {.firsts = CC_NEW(&run.arena, int64_t, table->n_rows), .inverse = numbers};
    if (table->n_rows) find_copies(&run, table, table->n_rows, &distinct);
    return cc_end(&run);
}
