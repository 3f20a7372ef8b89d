#include "distance/reader.h"

#include <math.h>
#include <string.h>

enum { FEW_ROWS = 4 }; /* that are quicker to take one by one than with their whole tile */

static bool is_valid(const catclust_source *source) {
    if (source->matrix)
        return source->n_rows > 0 && source->n_queries > 0 &&
               source->n_rows <= INT64_MAX / 8 / source->n_queries &&
               (!source->condensed || source->n_queries == source->n_rows);
    return source->metric && source->rows && source->rows->layout == source->metric->layout &&
           cc_query_table(source)->layout == source->metric->layout;
}

cc_reader *cc_readers_new(cc_run *run, const catclust_source *source, int count) {
    if (!source || !is_valid(source)) run->status = CATCLUST_INVALID;
    cc_reader *readers = CC_NEW(&run->arena, cc_reader, count);
    for (int i = 0; i < count && cc_ok(run); i++) {
        cc_reader *reader = &readers[i];
        *reader = (cc_reader){*source, run->kernels, .tile_ns = source->condensed ? 400 : 50};
        if (!source->matrix) {
            reader->source.n_rows = source->rows->n_rows;
            reader->source.n_queries = cc_query_table(source)->n_rows;
            reader->tile_ns = cc_tile_ns(source->metric);
            reader->probes = cc_probes_new(&run->arena, source->metric, CC_BATCH);
            if (source->rows->layout->n_blocks) {
                reader->probes.scatter = cc_scatter_new(&run->arena, cc_query_table(source));
                reader->tile_ns += CC_TILE * (1 + cc_row_cells(source->rows) / 2);
            }
        }
        reader->n_tiles = cc_ceil_div(reader->source.n_rows, CC_TILE);
    }
    return cc_ok(run) ? readers : NULL;
}

void cc_reader_list(cc_reader *reader, const int64_t *queries, int64_t first, int64_t end) {
    reader->count = (int)cc_min(CC_BATCH, end - first);
    for (int q = 0; q < reader->count; q++)
        reader->queries[q] = queries ? queries[first + q] : first + q;
}

void cc_reader_load(cc_reader *reader, const int64_t *queries, int64_t first, int64_t end) {
    cc_reader_list(reader, queries, first, end);
    for (int q = 0; q < reader->count && !reader->source.matrix; q++)
        cc_probe_set_row(&reader->probes, q, cc_query_table(&reader->source), reader->queries[q]);
    if (reader->probes.scatter)
        cc_scatter_rows(reader->probes.scatter, reader->source.metric,
                        cc_query_table(&reader->source), reader->queries, reader->count);
}

static void read_matrix(const catclust_source *source, int64_t query, int64_t tile, double *out) {
    int64_t n = source->n_rows, first = tile * CC_TILE;
    int count = cc_rows_in_tile(n, tile), r = 0;
    int64_t start = query * n + first;
    if (source->condensed) {
        for (; r < count && first + r <= query; r++)
            out[r] =
                first + r < query ? source->matrix[catclust_pair_index(n, first + r, query)] : 0;
        start = catclust_pair_index(n, query, first);
    }
    if (r < count) memcpy(out + r, source->matrix + (start + r), (size_t)(count - r) * sizeof *out);
    memset(out + count, 0, (size_t)(CC_TILE - count) * sizeof *out);
}

static bool has_gaps(const catclust_source *source) {
    return catclust_table_has_gaps(cc_query_table(source)) || catclust_table_has_gaps(source->rows);
}

/* The kernel leaves 0 / 0 as NaN and x / 0 as infinity; sets of items that have no column in
 * common come out at 1. */
static double resolve_related(const catclust_source *source, double distance) {
    return isnan(distance) ? 0 : isinf(distance) ? source->metric->spec.ceiling : distance;
}

static void note_unrelated(const catclust_source *source, int64_t query, int64_t row) {
    bool swap = !source->queries && row < query;
    if (source->first_unrelated)
        cc_atomic_min(source->first_unrelated,
                      swap ? row * source->n_rows + query : query * source->n_rows + row);
}

double cc_resolve_undefined(const catclust_source *source, int64_t query, int64_t row,
                            double distance) {
    if (!source->queries && query == row) return 0;
    if (!has_gaps(source) || cc_rows_overlap(cc_query_table(source), query, source->rows, row))
        return resolve_related(source, distance);
    note_unrelated(source, query, row);
    return source->metric->spec.unrelated;
}

/* The same for every other row of a tile whose distance is not below the limit. */
static void resolve_tile(const cc_reader *reader, int64_t query, int64_t tile, double limit,
                         double out[CC_TILE]) {
    const catclust_source *source = &reader->source;
    const cc_row_set sure = reader->kernels->below(out, &limit, false);
    cc_row_set doubtful = cc_rows_below(source->n_rows - tile * CC_TILE);
    for (int word = 0; word < CC_TILE_WORDS; word++) doubtful.words[word] &= ~sure.words[word];
    if (!source->queries && query / CC_TILE == tile) cc_exclude_row(&doubtful, query % CC_TILE);
    if (!cc_any_row(doubtful)) return;
    uint8_t overlaps[CC_TILE];
    if (has_gaps(source))
        cc_tile_overlaps(cc_query_table(source), query, source->rows, tile, overlaps);
    else
        memset(overlaps, 1, sizeof overlaps);
    const double unrelated = source->metric->spec.unrelated;
    bool is_noted = false;
    CC_FOR_ROWS(r, doubtful) {
        out[r] = overlaps[r] ? resolve_related(source, out[r]) : unrelated;
        if (is_noted || overlaps[r]) continue;
        note_unrelated(source, query, tile * CC_TILE + r);
        is_noted = true;
    }
}

static void measure_tile(const cc_reader *reader, int first_query, int n, int64_t tile,
                         double out[][CC_TILE]) {
    const catclust_source *source = &reader->source;
    double limit =
        reader->kernels->measure(&reader->probes, first_query, n, source->rows, tile, out);
    int64_t first = tile * CC_TILE;
    for (int q = 0; q < n; q++) {
        int64_t query = reader->queries[first_query + q];
        if (limit > 0) resolve_tile(reader, query, tile, limit, out[q]);
        if (!source->queries && query / CC_TILE == tile) out[q][query - first] = 0;
    }
}

void cc_read_distances(const cc_reader *reader, int64_t tile, double out[][CC_TILE]) {
    if (!reader->source.matrix)
        measure_tile(reader, 0, reader->count, tile, out);
    else
        for (int q = 0; q < reader->count; q++)
            read_matrix(&reader->source, reader->queries[q], tile, out[q]);
}

void cc_read_rows(const cc_reader *reader, int q, int64_t tile, cc_row_set rows,
                  double out[CC_TILE]) {
    const catclust_source *source = &reader->source;
    bool is_done = cc_has_few_rows(rows, FEW_ROWS);
    if (is_done) {
        CC_FOR_ROWS(r, rows) {
            int64_t row = tile * CC_TILE + r;
            out[r] = !source->queries && row == reader->queries[q]
                         ? 0
                         : reader->kernels->measure_row(&reader->probes, q, source->rows, row);
            is_done &= !isnan(out[r]);
        }
    }
    if (!is_done) measure_tile(reader, q, 1, tile, (double (*)[CC_TILE])out);
}

cc_row_set cc_keep_below(const cc_kernels *kernels, cc_row_set rows, const double values[CC_TILE],
                         const double *bounds, bool per_row) {
    if (!cc_has_few_rows(rows, FEW_ROWS))
        return cc_rows_in_both(rows, kernels->below(values, bounds, per_row));
    CC_FOR_ROWS(r, rows)
        rows.words[r / 64] ^= (uint64_t)!(values[r] < bounds[per_row ? r : 0]) << r % 64;
    return rows;
}

bool cc_source_is_counted(const catclust_source *source, double distance_of[256]) {
    const catclust_metric *metric = source->metric;
    if (source->matrix || !cc_sum_is_count(metric) || metric->layout->has_asymmetric ||
        source->rows->code_gaps || cc_query_table(source)->code_gaps ||
        metric->spec.finish == CATCLUST_ODDS)
        return false;
    const double n_columns = (double)metric->layout->n_columns;
    const double step = cc_counts_items(metric) ? 0.5 : 1; /* a mismatch is two unshared items */
    for (int count = 0; count < 256; count++)
        distance_of[count] = count * step > n_columns
                                 ? INFINITY
                                 : cc_mismatch_distance(metric, metric->layout->groups[0].weight,
                                                        count * step, n_columns);
    return true;
}
