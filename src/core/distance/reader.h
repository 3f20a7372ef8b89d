/* Distance tiles from any source. Every algorithm that needs only distances is written on this:
 * load up to CC_BATCH queries, read their distances to a tile of rows, and reduce them in cache. */
#pragma once

#include "distance/metric.h"
#include "kernels/kernels.h"
#include "runtime/run.h"

/* A loaded reader is only read from, so any number of threads may share it. */
typedef struct {
    _Alignas(64) catclust_source source; /* with n_queries and n_rows filled in for tables too */
    const cc_kernels *kernels;
    int64_t n_tiles;
    double tile_ns; /* a rough time per query and tile */
    int count;
    int64_t queries[CC_BATCH];
    cc_probes probes;
} cc_reader;

/* `count` readers, usually one per thread. Null if the run has failed or the source is invalid. */
cc_reader *cc_readers_new(cc_run *run, const catclust_source *source, int count);

static inline const catclust_table *cc_query_table(const catclust_source *source) {
    return source->queries ? source->queries : source->rows;
}

/* Whether the queries are the rows themselves. */
static inline bool cc_reader_is_square(const cc_reader *reader) {
    return !reader->source.queries && reader->source.n_queries == reader->source.n_rows;
}

/* Loads the first batch of queries[first .. end), or of those numbers if `queries` is null. */
void cc_reader_load(cc_reader *reader, const int64_t *queries, int64_t first, int64_t end);

/* Sets only `count` and `queries`, for a caller that will read no distance. */
void cc_reader_list(cc_reader *reader, const int64_t *queries, int64_t first, int64_t end);

/* out[q][r] is the distance from loaded query q to row r of the tile. */
void cc_read_distances(const cc_reader *reader, int64_t tile, double out[][CC_TILE]);

/* The same for one loaded query, and at least these rows. The source is a table whose metric does
 * not look up. */
void cc_read_rows(const cc_reader *reader, int q, int64_t tile, cc_row_set rows,
                  double out[CC_TILE]);

/* The distance of a pair for which a kernel's is undefined or may be. */
double cc_resolve_undefined(const catclust_source *source, int64_t query, int64_t row,
                            double distance);

/* Those of the rows whose value is below their own bound, or below the one bound of all. */
cc_row_set cc_keep_below(const cc_kernels *kernels, cc_row_set rows, const double values[CC_TILE],
                         const double *bounds, bool per_row);

/* A counted source's distances rise strictly with a byte, which is much cheaper to read, store
 * and compare. If the source is one, fills distance_of[count], with infinity for counts that
 * cannot occur, and returns true. */
bool cc_source_is_counted(const catclust_source *source, double distance_of[256]);

static inline void cc_read_counts(const cc_reader *reader, int64_t tile, uint8_t out[][CC_TILE]) {
    reader->kernels->count(&reader->probes, 0, reader->count, reader->source.rows, tile, out);
}
