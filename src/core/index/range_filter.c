#include "index/range_filter.h"

#include <math.h>

enum {
    FEWEST_QUERIES = 48, /* that repay building the bitmaps */
    FEW_ROWS = 16,
    MOST_AHEAD = 16, /* strips that a query may run ahead, so that a batch shares them in cache */
};

bool cc_search_is_valid(const cc_search *search, int64_t n_queries) {
    for (int64_t i = 0; search->queries && i < search->n_queries; i++)
        if (search->queries[i] < 0 || search->queries[i] >= n_queries) return false;
    return search->radius >= 0 && search->n_queries >= 0;
}

cc_range_filter *cc_filters_new(cc_run *run, const catclust_source *source, cc_search search,
                                bool measures) {
    cc_reader *readers = cc_readers_new(run, source, run->n_threads);
    if (!readers) return NULL;
    if (!search.queries) search.n_queries = readers->source.n_queries;
    if (!cc_search_is_valid(&search, readers->source.n_queries)) run->status = CATCLUST_INVALID;
    cc_range_filter *filters = CC_NEW(&run->arena, cc_range_filter, run->n_threads);
    cc_row_set *eligible = CC_NEW(&run->arena, cc_row_set, readers->n_tiles);
    if (!cc_ok(run)) return NULL;

    int64_t n_rows = readers->source.n_rows;
    if (search.eligible) {
        for (int64_t row = 0; row < n_rows; row++)
            if (search.eligible[row]) cc_include_row(eligible, row);
    } else {
        for (int64_t tile = 0; tile < readers->n_tiles; tile++)
            eligible[tile] = cc_rows_below(n_rows - tile * CC_TILE);
    }
    cc_bitmaps *bitmaps =
        search.n_queries < FEWEST_QUERIES ? NULL : cc_bitmaps_new(run, readers, 0);
    for (int i = 0; i < run->n_threads; i++) {
        filters[i] = (cc_range_filter){.reader = &readers[i], search, eligible, .bitmaps = bitmaps};
        filters[i].measures = measures || !bitmaps || !bitmaps->is_exact;
        for (int q = 0; bitmaps && q < CC_BATCH; q++)
            filters[i].cursors[q].seeker = cc_seeker_new(&run->arena, bitmaps, false);
    }
    return cc_ok(run) ? filters : NULL;
}

cc_job cc_filter_job(const cc_range_filter *filters, void *context) {
    const cc_reader *reader = filters->reader;
    return (cc_job){cc_ceil_div(filters->search.n_queries, CC_BATCH),
                    CC_BATCH * (double)(reader->n_tiles + 4) * reader->tile_ns,
                    .is_whole_run = true, .context = context};
}

int cc_filter_load(cc_range_filter *filter, int64_t batch) {
    const cc_search *search = &filter->search;
    (filter->measures ? cc_reader_load : cc_reader_list)(filter->reader, search->queries,
                                                         batch * CC_BATCH, search->n_queries);
    const int count = filter->reader->count;
    filter->open = (1u << count) - 1;
    filter->strip = INT64_MAX;
    for (int q = 0; q < count; q++) {
        filter->bounds[q] = nextafter(search->radius, INFINITY);
        if (!filter->bitmaps) continue;
        cc_cursor *own = &filter->cursors[q];
        cc_seeker_aim(&own->seeker, filter->bitmaps, filter->reader, q, 0);
        own->most =
            cc_most_mismatches(filter->bitmaps, filter->bitmaps->n_columns, filter->bounds[q]);
        cc_allow_all(&own->seeker, own->most);
    }
    return count;
}

void cc_filter_tighten(cc_range_filter *filter, int q, double bound) {
    filter->bounds[q] = bound;
    if (bound <= 0) cc_filter_close(filter, q);
    if (!filter->bitmaps) return;
    cc_cursor *own = &filter->cursors[q];
    int64_t most = cc_most_mismatches(filter->bitmaps, own->most, bound);
    if (most < own->most) cc_allow_all(&own->seeker, own->most = most);
}

/* A row is at 0 from itself even if it has an unseen level, so no query skips its own strip. */
static void enter_strip(cc_range_filter *filter, int64_t strip) {
    const cc_reader *reader = filter->reader;
    const int64_t last = cc_min(strip | (MOST_AHEAD - 1), filter->bitmaps->n_strips - 1);
    const bool counts = filter->measures && filter->bitmaps->is_exact;
    for (int t = 0; t < CC_STRIP_TILES; t++) filter->pending[t] = 0;
    CC_FOR_BITS(q, filter->open) {
        cc_cursor *own = &filter->cursors[q];
        int64_t home = cc_reader_is_square(reader) ? reader->queries[q] / CC_STRIP : -1;
        if (strip < filter->strip || own->strip < strip) {
            own->most_then = own->most, own->counters.n_bits = own->seeker.n_bits;
            own->strip = reader->kernels->seek(&own->seeker, strip,
                                               home >= strip ? cc_min(home, last) : last,
                                               &own->passed, counts ? own->counters.bits : NULL);
        }
        if (own->strip != strip) continue;
        if (strip == home) cc_include_row(own->passed.tiles, reader->queries[q] % CC_STRIP);
        for (int t = 0; t < CC_STRIP_TILES; t++)
            filter->pending[t] |= (unsigned)cc_any_row(own->passed.tiles[t]) << q;
    }
    filter->strip = strip;
}

/* The counters of exact bitmaps give a few distances sooner than the cells do. */
static void read_rows(cc_range_filter *filter, int q, int64_t tile, cc_row_set rows) {
    const cc_reader *reader = filter->reader;
    const cc_bitmaps *bitmaps = filter->bitmaps;
    double *out = filter->distances[q];
    if (!bitmaps->is_exact || !cc_has_few_rows(rows, FEW_ROWS)) {
        cc_read_rows(reader, q, tile, rows, out);
        return;
    }
    const int64_t own = reader->source.queries ? -1 : reader->queries[q];
    cc_cursor *cursor = &filter->cursors[q];
    CC_FOR_ROWS(r, rows) {
        const int64_t row = tile * CC_TILE + r;
        out[r] =
            row == own
                ? 0
                : bitmaps
                      ->floors[cursor->most_then - cc_mismatches_to_spare(&cursor->counters, row)];
    }
}

unsigned cc_filter_tile(cc_range_filter *filter, int64_t tile) {
    const cc_reader *reader = filter->reader;
    unsigned pending = filter->open, found = 0;
    if (filter->bitmaps) {
        if (tile / CC_STRIP_TILES != filter->strip) enter_strip(filter, tile / CC_STRIP_TILES);
        pending &= filter->pending[tile % CC_STRIP_TILES];
    } else if (pending) {
        cc_read_distances(reader, tile, filter->distances);
    }
    CC_FOR_BITS(q, pending) {
        cc_row_set near = filter->eligible[tile];
        if (filter->search.skip_self && reader->queries[q] / CC_TILE == tile)
            cc_exclude_row(&near, reader->queries[q] % CC_TILE);
        if (filter->bitmaps) {
            near = cc_rows_in_both(near, filter->cursors[q].passed.tiles[tile % CC_STRIP_TILES]);
            if (filter->measures) read_rows(filter, q, tile, near);
        }
        if (filter->measures)
            near = cc_keep_below(reader->kernels, near, filter->distances[q], &filter->bounds[q],
                                 false);
        filter->near[q] = near;
        found |= (unsigned)cc_any_row(near) << q;
    }
    return found;
}
