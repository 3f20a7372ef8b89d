#include "table/table.h"

#include <math.h>
#include <string.h>

#include "table/blocks.h"

catclust_table *cc_table_like(cc_arena *arena, const catclust_table *table, int64_t n_rows,
                              bool weighted) {
    const catclust_layout *layout = table->layout;
    const int64_t n_tiles = n_rows / CC_TILE + (n_rows % CC_TILE > 0);
    catclust_table like = *table;
    like.n_rows = n_rows, like.n_tiles = n_tiles, like.arena = (cc_arena){0};
    like.codes = cc_allocate(arena, n_tiles, CC_TILE * (size_t)layout->n_planes);
    like.numbers = cc_allocate(arena, n_tiles, CC_TILE * cc_number_size(table) * layout->n_numbers);
    like.weights = weighted ? cc_allocate(arena, n_tiles, CC_TILE * sizeof(double)) : NULL;
    if (layout->n_blocks)
        like.entries = cc_allocate(arena, n_tiles, CC_TILE * sizeof(cc_entries) * layout->n_blocks);
    return CC_COPY(arena, &like, 1);
}

catclust_table *cc_table_new(const catclust_layout *layout, int64_t n_rows, bool weighted,
                             const cc_scale *scales) {
    cc_arena arena = {0};
    catclust_table model = {layout, .total_weight = (double)n_rows};
    if (scales) model.scales = CC_COPY(&arena, scales, layout->n_numbers);
    model.magnitudes = CC_NEW(&arena, double, layout->n_numbers);
    catclust_table *table = cc_table_like(&arena, &model, n_rows, weighted);
    if (table)
        table->arena = arena;
    else
        cc_arena_free(arena);
    return table;
}

void cc_table_seal_weights(catclust_table *table) {
    if (!table->weights) return;
    double total = 0;
    for (int64_t row = 0; row < table->n_rows; row++) total += table->weights[row];
    double grid = ldexp(1, ilogb(total) - 51);
    table->total_weight = 0;
    for (int64_t row = 0; row < table->n_rows; row++) {
        table->weights[row] = grid * fmax(1, rint(table->weights[row] / grid));
        table->total_weight += table->weights[row];
    }
}

static inline void borrow_entries(catclust_table *to, int64_t to_row, const catclust_table *from,
                                  int64_t from_row) {
    for (int64_t b = 0; b < from->layout->n_blocks; b++)
        cc_row_entries(to, to_row)[b] = cc_row_entries(from, from_row)[b];
}

void cc_copy_row(catclust_table *to, int64_t to_row, const catclust_table *from, int64_t from_row) {
    int64_t n_planes = from->layout->n_planes, n_numbers = from->layout->n_numbers;
    uint8_t *codes = cc_row_codes(to, to_row);
    const uint8_t *from_codes = cc_row_codes(from, from_row);
    const cc_numbers numbers = cc_row_numbers(to, to_row), given = cc_row_numbers(from, from_row);
    for (int64_t j = 0; j < n_planes; j++) codes[j * CC_TILE] = from_codes[j * CC_TILE];
    for (int64_t j = 0; j < n_numbers; j++) {
        if (numbers.scales)
            ((uint8_t *)numbers.first)[j * CC_TILE] = ((const uint8_t *)given.first)[j * CC_TILE];
        else
            ((double *)numbers.first)[j * CC_TILE] = cc_number(given, j);
    }
    borrow_entries(to, to_row, from, from_row);
    if (to->weights) to->weights[to_row] = cc_weight(from->weights, from_row);
}

static inline void gather(void *restrict to, const void *from, size_t size, int64_t n_columns,
                          const uint8_t *picks, int count) {
    enum { ROWS = 4 }; /* whose picks stay in registers */
    int i = 0;
    for (; i + ROWS <= count; i += ROWS) {
        int64_t rows[ROWS];
        for (int r = 0; r < ROWS; r++) rows[r] = picks[i + r];
        for (int64_t at = 0; at < n_columns * CC_TILE; at += CC_TILE)
            for (int r = 0; r < ROWS; r++)
                memcpy((char *)to + (at + i + r) * size, (const char *)from + (at + rows[r]) * size,
                       size);
    }
    for (; i < count; i++)
        for (int64_t at = 0; at < n_columns * CC_TILE; at += CC_TILE)
            memcpy((char *)to + (at + i) * size, (const char *)from + (at + picks[i]) * size, size);
}

void cc_gather_rows(catclust_table *to, int64_t to_row, const catclust_table *from, int64_t tile,
                    const uint8_t *picks, int count) {
    const catclust_layout *layout = from->layout;
    void *numbers = cc_row_numbers(to, to_row).first;
    const void *given = cc_row_numbers(from, tile * CC_TILE).first;
    gather(cc_row_codes(to, to_row), cc_row_codes(from, tile * CC_TILE), 1, layout->n_planes, picks,
           count);
    if (from->scales)
        gather(numbers, given, 1, layout->n_numbers, picks, count);
    else
        gather(numbers, given, sizeof(double), layout->n_numbers, picks, count);
    for (int i = 0; layout->n_blocks && i < count; i++)
        borrow_entries(to, to_row + i, from, tile * CC_TILE + picks[i]);
}

bool cc_rows_overlap(const catclust_table *a, int64_t a_row, const catclust_table *b,
                     int64_t b_row) {
    const catclust_layout *layout = a->layout;
    const uint8_t *a_codes = cc_row_codes(a, a_row), *b_codes = cc_row_codes(b, b_row);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (column->weight > 0 && cc_read_code(column, a_codes, CC_TILE) != CC_MISSING &&
            cc_read_code(column, b_codes, CC_TILE) != CC_MISSING)
            return true;
    }
    for (int64_t j = 0; j < layout->n_blocks; j++)
        if (layout->blocks[j].weight > 0 && !cc_is_missing(cc_row_entries(a, a_row) + j) &&
            !cc_is_missing(cc_row_entries(b, b_row) + j))
            return true;
    const cc_numbers a_numbers = cc_row_numbers(a, a_row), b_numbers = cc_row_numbers(b, b_row);
    for (int64_t j = 0; j < layout->n_numbers; j++)
        if (layout->number_weights[j] > 0 &&
            !isunordered(cc_number(a_numbers, j), cc_number(b_numbers, j)))
            return true;
    return false;
}

static bool has_no_zero(const uint8_t bytes[CC_TILE]) { return !memchr(bytes, 0, CC_TILE); }

void cc_tile_overlaps(const catclust_table *a, int64_t a_row, const catclust_table *b, int64_t tile,
                      uint8_t *restrict overlaps) {
    const catclust_layout *layout = a->layout;
    const int count = cc_rows_in_tile(b->n_rows, tile);
    memset(overlaps, 0, CC_TILE);
    memset(overlaps + count, 1, (size_t)(CC_TILE - count));
    const uint8_t *a_codes = cc_row_codes(a, a_row), *b_codes = cc_row_codes(b, tile * CC_TILE);
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        if (cc_read_code(column, a_codes, CC_TILE) == CC_MISSING || column->weight <= 0) continue;
        for (int plane = 0; plane < (column->wide ? CC_WIDE_PLANES : 1); plane++) {
            const uint8_t *cells = b_codes + (column->plane + plane) * CC_TILE;
            for (int r = 0; r < CC_TILE; r++) overlaps[r] |= cells[r];
        }
        if (has_no_zero(overlaps)) return;
    }
    for (int64_t j = 0; j < layout->n_blocks; j++) {
        if (layout->blocks[j].weight <= 0 || cc_is_missing(cc_row_entries(a, a_row) + j)) continue;
        for (int r = 0; r < count; r++)
            overlaps[r] |= (uint8_t)!cc_is_missing(cc_row_entries(b, tile * CC_TILE + r) + j);
    }
    const cc_numbers a_numbers = cc_row_numbers(a, a_row);
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        if (isnan(cc_number(a_numbers, j)) || layout->number_weights[j] <= 0) continue;
        double scratch[CC_TILE];
        const double *cells = cc_tile_numbers(b, tile, j, 1, scratch);
        for (int r = 0; r < CC_TILE; r++) overlaps[r] = isnan(cells[r]) ? overlaps[r] : 1;
        if (has_no_zero(overlaps)) return;
    }
}

bool cc_row_is_observed(const catclust_table *table, int64_t row) {
    return !catclust_table_has_gaps(table) || cc_rows_overlap(table, row, table, row);
}

bool cc_row_has_unseen(const catclust_table *table, int64_t row) {
    for (int64_t j = 0; j < table->layout->n_categories; j++) {
        const cc_category *column = &table->layout->categories[j];
        if (cc_read_code(column, cc_row_codes(table, row), CC_TILE) > column->n_levels) return true;
    }
    return false;
}

catclust_status catclust_table_take(const catclust_table *table, const int64_t *rows,
                                    int64_t n_rows, catclust_table **out) {
    if (!table || !rows || !out || n_rows < 1) return CATCLUST_INVALID;
    for (int64_t i = 0; i < n_rows; i++)
        if (rows[i] < 0 || rows[i] >= table->n_rows) return CATCLUST_INVALID;
    catclust_table *taken = *out =
        cc_table_new(table->layout, n_rows, table->weights != NULL, table->scales);
    if (!taken) return CATCLUST_NO_MEMORY;
    for (int64_t i = 0; i < n_rows; i++) cc_copy_row(taken, i, table, rows[i]);
    cc_table_seal_weights(taken);
    memcpy(taken->magnitudes, table->magnitudes, (size_t)table->layout->n_numbers * sizeof(double));
    taken->code_gaps = table->code_gaps;
    taken->number_gaps = table->number_gaps;
    return cc_own_entries(out);
}

void catclust_table_free(catclust_table *table) {
    if (table) cc_arena_free(table->arena);
}

int64_t catclust_table_rows(const catclust_table *table) { return table ? table->n_rows : 0; }

bool catclust_table_has_gaps(const catclust_table *table) {
    return table && (table->code_gaps || table->number_gaps);
}

catclust_status catclust_table_ranges(const catclust_table *table, double *ranges) {
    if (!table || !ranges) return CATCLUST_INVALID;
    for (int64_t j = 0; j < table->layout->n_numbers; j++) {
        double low = NAN, high = NAN;
        for (int64_t row = 0; row < table->n_rows; row++) {
            low = fmin(low, cc_number(cc_row_numbers(table, row), j));
            high = fmax(high, cc_number(cc_row_numbers(table, row), j));
        }
        ranges[j] = fmax(high - low, 0);
    }
    return CATCLUST_OK;
}

catclust_status catclust_table_observed(const catclust_table *table, bool *observed) {
    if (!table || !observed) return CATCLUST_INVALID;
    for (int64_t row = 0; row < table->n_rows; row++)
        observed[row] = cc_row_is_observed(table, row);
    return CATCLUST_OK;
}
