/* Moving packed tables between processes of one build. The bytes are trusted, and are no format. */
#pragma once

#include "table/table.h"

static inline bool cc_table_is_weighted(const catclust_table *table) { return table->weights; }

/* A dump takes these bytes, and then cc_entries_bytes. */
int64_t cc_table_bytes(const catclust_layout *layout, int64_t n_rows, bool weighted);
void cc_table_dump(const catclust_table *table, char *bytes);
catclust_status cc_table_restore(const catclust_layout *layout, int64_t n_rows, bool weighted,
                                 const char *bytes, int64_t n_bytes, catclust_table **table);

catclust_status cc_table_concatenate(catclust_table *const *parts, int64_t n_parts,
                                     catclust_table **table);
