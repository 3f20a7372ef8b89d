#include "algorithms/hierarchical/active_set.h"

#include <string.h>

int64_t cc_count_leaves(const catclust_source *source) {
    if (!source) return 0;
    int64_t n = source->n_rows;
    if (source->matrix) return n > 0 && n == source->n_queries && n <= INT64_MAX / 8 / n ? n : 0;
    bool valid = source->metric && source->rows && !source->queries &&
                 source->rows->layout == source->metric->layout;
    return valid ? source->rows->n_rows : 0;
}

cc_active_set *cc_active_open(cc_run *run, const catclust_source *source, bool by_order) {
    int64_t n = cc_count_leaves(source), n_tiles = cc_ceil_div(n, CC_TILE);
    int64_t *rows = CC_NEW(&run->arena, int64_t, n_tiles *CC_TILE);
    cc_active_set *self = CC_NEW(&run->arena, cc_active_set, 1);
    if (!cc_ok(run)) return NULL;
    *self = (cc_active_set){*source, n, n_tiles, rows, .first_unrelated = INT64_MAX};
    for (int64_t place = 0; place < n_tiles * CC_TILE; place++)
        rows[place] = place < n ? place : -1;

    catclust_source placed = *source;
    if (!source->matrix) {
        const catclust_table *from = source->rows;
        if (!(self->table = cc_table_like(&run->arena, from, n, false))) return NULL;
        const size_t height = (size_t)n_tiles * CC_TILE;
        memcpy(self->table->codes, from->codes, height * from->layout->n_planes);
        memcpy(self->table->numbers, from->numbers,
               height * from->layout->n_numbers * cc_number_size(from));
        if (from->layout->n_blocks)
            memcpy(self->table->entries, from->entries,
                   height * from->layout->n_blocks * sizeof *from->entries);
        placed = (catclust_source){source->metric, self->table, from,
                                   .first_unrelated = &self->first_unrelated};
    }
    if (!(self->readers = cc_readers_new(run, &placed, run->n_threads))) return NULL;
    self->narrow = by_order && cc_source_is_counted(source, self->distance_of);
    self->tile_ns = self->readers->tile_ns + (self->narrow ? 0 : CC_TILE / 2);
    return self;
}

void cc_active_close(cc_active_set *self) {
    if (!self || self->first_unrelated == INT64_MAX || !self->source.first_unrelated) return;
    /* The reader noted the query and a place, which may have changed hands since. */
    const catclust_table *table = self->source.rows;
    int64_t n = self->n_rows, query = self->first_unrelated / n, row = 0;
    while (row < n && (row == query || cc_rows_overlap(table, query, table, row))) row++;
    if (row < n)
        cc_atomic_min(self->source.first_unrelated, cc_min(query, row) * n + cc_max(query, row));
}

void cc_active_put(cc_active_set *self, int64_t place, int64_t row) {
    self->rows[place] = row;
    self->rearranged = true;
    if (self->table) cc_copy_row(self->table, place, self->source.rows, row);
}

/* Down a column of a condensed matrix every load misses the cache. So only the rows still needed
 * are read, in a loop that is short and has no branch, which keeps many loads in flight. */
static void gather(const cc_active_set *self, int64_t query, int64_t tile, double *out) {
    const int64_t n = self->n_rows, *rows = self->rows + tile * CC_TILE;
    int64_t indices[CC_TILE];
    uint8_t places[CC_TILE];
    int count = 0;
    for (int r = 0; r < CC_TILE; r++) {
        places[count] = (uint8_t)r;
        count += (rows[r] >= 0) & (rows[r] != query);
    }
    for (int i = 0; i < count; i++) {
        int64_t row = rows[places[i]];
        indices[i] = self->source.condensed
                         ? catclust_pair_index(n, cc_min(row, query), cc_max(row, query))
                         : query * n + row;
        __builtin_prefetch(self->source.matrix + indices[i]);
    }
    memset(out, 0, CC_TILE * sizeof *out);
    for (int i = 0; i < count; i++) out[places[i]] = self->source.matrix[indices[i]];
}

void cc_active_read(const cc_active_set *self, const cc_reader *reader, int64_t tile, void *out) {
    bool gathers = !self->table && self->rearranged;
    for (int q = 0; q < reader->count; q++)
        gathers |= !self->table && self->source.condensed && tile * CC_TILE < reader->queries[q];
    if (self->narrow)
        cc_read_counts(reader, tile, out);
    else if (!gathers)
        cc_read_distances(reader, tile, out);
    else
        for (int q = 0; q < reader->count; q++)
            gather(self, reader->queries[q], tile, (double *)out + q * CC_TILE);
}
