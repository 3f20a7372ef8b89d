/* Sets and sparse rows, which lie beside the tiles as compressed sparse rows. */
#pragma once

#include "table/table.h"

/* The caller's rows of one block. Row r has the entries from starts[r] to starts[r + 1]. */
typedef struct {
    const int64_t *starts;
    const int32_t *codes; /* as in cc_entries */
    const double *values; /* null unless the role is CC_SPARSE */
} cc_csr;

/* As catclust_table_create, with one cc_csr for each block of the layout. */
catclust_status cc_table_create(const catclust_layout *layout, const catclust_input *inputs,
                                const cc_csr *blocks, int64_t n_rows, const double *weights,
                                const catclust_options *options, catclust_table **table,
                                catclust_cell *bad_cell);

/* Checks the blocks, and copies them into the table. */
catclust_status cc_pack_blocks(catclust_table *table, const cc_csr *blocks);

/* Copies the entries that a table has borrowed. If that fails, the table is freed and null. */
catclust_status cc_own_entries(catclust_table **table);

/* A table's entries as bytes, for table/transport.h. */
int64_t cc_entries_bytes(const catclust_table *table);
void cc_entries_dump(const catclust_table *table, char *bytes);
catclust_status cc_entries_restore(catclust_table *table, const char *bytes, int64_t n_bytes);
