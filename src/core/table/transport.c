#include "table/transport.h"

#include <math.h>
#include <string.h>

#include "table/blocks.h"

enum { NUMBERS = 1, N_FIELDS = 7 };

typedef struct {
    void *data;
    int64_t size;
} field;

static void list_fields(catclust_table *table, bool weighted, field fields[N_FIELDS]) {
    int64_t height = cc_ceil_div(table->n_rows, CC_TILE) * CC_TILE, real = sizeof(double);
    fields[0] = (field){table->codes, height * table->layout->n_planes};
    fields[NUMBERS] = (field){table->numbers, height * table->layout->n_numbers * real};
    fields[2] = (field){table->weights, weighted ? height * real : 0};
    fields[3] = (field){table->magnitudes, table->layout->n_numbers * real};
    fields[4] = (field){&table->total_weight, real};
    fields[5] = (field){&table->code_gaps, sizeof(bool)};
    fields[6] = (field){&table->number_gaps, sizeof(bool)};
}

int64_t cc_table_bytes(const catclust_layout *layout, int64_t n_rows, bool weighted) {
    field fields[N_FIELDS];
    list_fields(&(catclust_table){layout, n_rows}, weighted, fields);
    int64_t total = 0;
    for (int i = 0; i < N_FIELDS; i++) total += fields[i].size;
    return total;
}

/* Numbers always travel as doubles. */
static void dump_numbers(const catclust_table *table, char *bytes) {
    double scratch[CC_TILE];
    for (int64_t tile = 0; tile < table->n_tiles; tile++)
        for (int64_t j = 0; j < table->layout->n_numbers; j++, bytes += sizeof scratch)
            memcpy(bytes, cc_tile_numbers(table, tile, j, 1, scratch), sizeof scratch);
}

void cc_table_dump(const catclust_table *table, char *bytes) {
    field fields[N_FIELDS];
    catclust_table copy = *table;
    list_fields(&copy, cc_table_is_weighted(table), fields);
    for (int i = 0; i < N_FIELDS; bytes += fields[i++].size)
        if (i == NUMBERS)
            dump_numbers(table, bytes);
        else if (fields[i].size)
            memcpy(bytes, fields[i].data, (size_t)fields[i].size);
    cc_entries_dump(table, bytes);
}

catclust_status cc_table_restore(const catclust_layout *layout, int64_t n_rows, bool weighted,
                                 const char *bytes, int64_t n_bytes, catclust_table **out) {
    n_bytes -= cc_table_bytes(layout, n_rows, weighted);
    if (n_bytes < 0) return CATCLUST_INVALID;
    if (!(*out = cc_table_new(layout, n_rows, weighted, NULL))) return CATCLUST_NO_MEMORY;
    field fields[N_FIELDS];
    list_fields(*out, weighted, fields);
    for (int i = 0; i < N_FIELDS; bytes += fields[i++].size)
        if (fields[i].size) memcpy(fields[i].data, bytes, (size_t)fields[i].size);
    catclust_status status = cc_entries_restore(*out, bytes, n_bytes);
    if (status) {
        catclust_table_free(*out);
        *out = NULL;
    }
    return status;
}

catclust_status cc_table_concatenate(catclust_table *const *parts, int64_t n_parts,
                                     catclust_table **out) {
    const catclust_layout *layout = parts[0]->layout;
    int64_t n_rows = 0;
    bool weighted = false;
    for (int64_t i = 0; i < n_parts; i++) {
        if (parts[i]->layout != layout) return CATCLUST_INVALID;
        n_rows += parts[i]->n_rows;
        weighted |= cc_table_is_weighted(parts[i]);
    }
    catclust_table *whole = *out = cc_table_new(layout, n_rows, weighted, NULL);
    if (!whole) return CATCLUST_NO_MEMORY;
    for (int64_t i = 0, at = 0; i < n_parts; i++) {
        for (int64_t row = 0; row < parts[i]->n_rows; row++)
            cc_copy_row(whole, at++, parts[i], row);
        for (int64_t j = 0; j < layout->n_numbers; j++)
            whole->magnitudes[j] = fmax(whole->magnitudes[j], parts[i]->magnitudes[j]);
        whole->code_gaps |= parts[i]->code_gaps;
        whole->number_gaps |= parts[i]->number_gaps;
    }
    cc_table_seal_weights(whole);
    return cc_own_entries(out);
}
