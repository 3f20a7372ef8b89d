#include "table/blocks.h"

#include <math.h>
#include <string.h>

static const double LARGEST_VALUE = 1e140; /* sums of squares stay finite */

static bool has_values(const catclust_table *table, int64_t block) {
    return table->layout->blocks[block].role == CC_SPARSE;
}

static int64_t count_entries(const catclust_table *table, int64_t block) {
    int64_t count = 0;
    for (int64_t row = 0; row < table->n_rows; row++)
        count += cc_row_entries(table, row)[block].count;
    return count;
}

/* Moves a block's entries, which need not be aligned yet, into the table's arena in row order. */
static bool own_block(catclust_table *table, int64_t block) {
    const int64_t total = count_entries(table, block);
    int32_t *codes = CC_NEW(&table->arena, int32_t, total);
    double *values = has_values(table, block) ? CC_NEW(&table->arena, double, total) : NULL;
    if (table->arena.failed) return false;
    double largest = fmax(table->largest_entry, !values);
    for (int64_t row = 0; row < table->n_rows; row++) {
        cc_entries *entries = cc_row_entries(table, row) + block;
        const int64_t count = entries->count;
        if (count) memcpy(codes, (const char *)entries->codes, (size_t)count * sizeof *codes);
        if (count && values)
            memcpy(values, (const char *)entries->values, (size_t)count * sizeof *values);
        double squares = values ? 0 : (double)count;
        for (int64_t i = 0; values && i < count; i++) {
            squares += values[i] * values[i];
            largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
        }
        *entries = (cc_entries){codes, values, count, squares};
        table->code_gaps |= cc_is_missing(entries);
        codes += count;
        if (values) values += count;
    }
    table->largest_entry = largest;
    table->n_entries += total;
    return true;
}

static catclust_status own_blocks(catclust_table *table) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++)
        if (!own_block(table, b)) return CATCLUST_NO_MEMORY;
    return CATCLUST_OK;
}

catclust_status cc_own_entries(catclust_table **table) {
    catclust_status status = own_blocks(*table);
    if (status) {
        catclust_table_free(*table);
        *table = NULL;
    }
    return status;
}

static bool are_valid(const cc_block_column *block, const cc_entries *entries) {
    if (entries->count < 0) return false;
    if (cc_is_missing(entries)) return block->role == CC_SET && entries->count == 1;
    const int32_t last = block->width + (block->role == CC_SET);
    bool valid = true;
    for (int64_t i = 0, before = 0; i < entries->count; before = entries->codes[i++]) {
        const int32_t code = entries->codes[i];
        valid &= code <= last && (code > before || code > block->width);
        valid &= fabs(cc_entry_value(entries, i)) <= LARGEST_VALUE;
    }
    return valid;
}

catclust_status cc_pack_blocks(catclust_table *table, const cc_csr *blocks) {
    for (int64_t b = 0; b < table->layout->n_blocks; b++) {
        const cc_csr given = blocks[b];
        if (has_values(table, b) != (given.values != NULL) || given.starts[0] != 0)
            return CATCLUST_INVALID;
        for (int64_t row = 0; row < table->n_rows; row++) {
            const int64_t first = given.starts[row], end = given.starts[row + 1];
            cc_entries *entries = cc_row_entries(table, row) + b;
            *entries = (cc_entries){given.codes + first, given.values ? given.values + first : NULL,
                                    end - first};
            if (end > given.starts[table->n_rows] || !are_valid(&table->layout->blocks[b], entries))
                return CATCLUST_INVALID;
        }
    }
    return own_blocks(table);
}

/* As bytes, each row of each block is its count, its codes, and its values if it has any. */
static int64_t entry_size(const catclust_table *table, int64_t block) {
    return (int64_t)(sizeof(int32_t) + (has_values(table, block) ? sizeof(double) : 0));
}

int64_t cc_entries_bytes(const catclust_table *table) {
    int64_t total = 0;
    for (int64_t b = 0; b < table->layout->n_blocks; b++)
        total += table->n_rows * (int64_t)sizeof(int64_t) +
                 count_entries(table, b) * entry_size(table, b);
    return total;
}

static char *append(char *bytes, const void *data, int64_t count, size_t size) {
    return count ? (char *)memcpy(bytes, data, (size_t)count * size) + (size_t)count * size : bytes;
}

void cc_entries_dump(const catclust_table *table, char *bytes) {
    for (int64_t i = 0; i < table->n_rows * table->layout->n_blocks; i++) {
        const cc_entries *entries = &table->entries[i];
        bytes = append(bytes, &entries->count, 1, sizeof entries->count);
        bytes = append(bytes, entries->codes, entries->count, sizeof(int32_t));
        if (entries->values) bytes = append(bytes, entries->values, entries->count, sizeof(double));
    }
}

catclust_status cc_entries_restore(catclust_table *table, const char *bytes, int64_t n_bytes) {
    const char *end = bytes + n_bytes;
    for (int64_t i = 0; i < table->n_rows * table->layout->n_blocks; i++) {
        int64_t count, size = entry_size(table, i % table->layout->n_blocks);
        if (end - bytes < (int64_t)sizeof count) return CATCLUST_INVALID;
        memcpy(&count, bytes, sizeof count);
        bytes += sizeof count;
        if (count < 0 || count > (end - bytes) / size) return CATCLUST_INVALID;
        const void *codes = bytes, *values = bytes + (size_t)count * sizeof(int32_t);
        table->entries[i] = (cc_entries){codes, values, count};
        bytes += count * size;
    }
    return bytes == end ? own_blocks(table) : CATCLUST_INVALID;
}
