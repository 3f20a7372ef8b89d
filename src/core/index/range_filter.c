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
static void enter_strip(cc_range_filter *filter, int64_t strip, int64_t end_tile) {
    const cc_reader *reader = filter->reader;
    const int64_t last = cc_min(strip | (MOST_AHEAD - 1), (end_tile - 1) / CC_STRIP_TILES);
    const bool counts = filter->measures && filter->bitmaps->is_exact;
    uint32_t pending = 0;
    int64_t next = last + 1;
    CC_FOR_BITS(q, filter->open) {
        cc_cursor *own = &filter->cursors[q];
        const int64_t home = cc_reader_is_square(reader) ? reader->queries[q] / CC_STRIP : -1;
        if (strip < filter->strip || own->strip < strip) {
            own->most_then = own->most, own->counters.n_bits = own->seeker.n_bits;
            own->strip = reader->kernels->seek(&own->seeker, strip,
                                               home >= strip ? cc_min(home, last) : last,
                                               &own->passed, counts ? own->counters.bits : NULL);
            if (own->strip == home)
                cc_include_row(own->passed.tiles, reader->queries[q] % CC_STRIP);
            own->tiles = 0;
            for (int t = 0; t < CC_STRIP_TILES; t++)
                own->tiles |= (uint32_t)cc_any_row(own->passed.tiles[t]) << (t * CC_BATCH + q);
        }
        pending |= own->strip == strip ? own->tiles : 0;
        next = cc_min(next, cc_max(own->strip, strip + 1));
    }
    filter->strip = strip, filter->next_strip = next, filter->pending = pending;
}

/* Keeps the candidates that are within the bound, and writes their distances. The counters of exact
 * bitmaps give a few distances sooner than the cells do. */
static cc_row_set measure_rows(cc_range_filter *filter, int q, int64_t tile, cc_row_set rows) {
    const cc_reader *reader = filter->reader;
    const cc_bitmaps *bitmaps = filter->bitmaps;
    double *out = filter->distances[q];
    if (!bitmaps || !bitmaps->is_exact || !cc_has_few_rows(rows, FEW_ROWS)) {
        if (bitmaps) cc_read_rows(reader, q, tile, rows, out);
        return cc_keep_below(reader->kernels, rows, out, &filter->bounds[q], false);
    }
    const int64_t own = reader->source.queries ? -1 : reader->queries[q];
    cc_cursor *cursor = &filter->cursors[q];
    cc_row_set near = {0};
    CC_FOR_ROWS(r, rows) {
        const int64_t row = tile * CC_TILE + r;
        const int64_t mismatches =
            cursor->most_then - cc_mismatches_to_spare(&cursor->counters, row);
        out[r] = row == own ? 0 : bitmaps->floors[mismatches];
        const uint64_t bit = (uint64_t)(out[r] < filter->bounds[q]) << r % 64;
        near.words[0] |= r < 64 ? bit : 0, near.words[1] |= r < 64 ? 0 : bit;
    }
    return near;
}

static unsigned filter_tile(cc_range_filter *filter, int64_t tile, unsigned pending) {
    const cc_reader *reader = filter->reader;
    unsigned found = 0;
    if (!filter->bitmaps) cc_read_distances(reader, tile, filter->distances);
    CC_FOR_BITS(q, pending) {
        cc_row_set near = filter->eligible[tile];
        if (filter->search.skip_self && reader->queries[q] / CC_TILE == tile)
            cc_exclude_row(&near, reader->queries[q] % CC_TILE);
        if (filter->bitmaps)
            near = cc_rows_in_both(near, filter->cursors[q].passed.tiles[tile % CC_STRIP_TILES]);
        if (filter->measures) near = measure_rows(filter, q, tile, near);
        filter->near[q] = near;
        found |= (unsigned)cc_any_row(near) << q;
    }
    return found;
}

bool cc_filter_next(cc_range_filter *filter, int64_t *tile, int64_t end) {
    for (int64_t at = *tile; at < end && filter->open; at++) {
        unsigned pending = filter->open;
        if (filter->bitmaps) {
            if (at / CC_STRIP_TILES != filter->strip) enter_strip(filter, at / CC_STRIP_TILES, end);
            const uint32_t ahead = filter->pending >> at % CC_STRIP_TILES * CC_BATCH;
            if (!ahead) {
                at = filter->next_strip * CC_STRIP_TILES - 1;
                continue;
            }
            const int skipped = __builtin_ctz(ahead) / CC_BATCH;
            at += skipped;
            pending &= ahead >> skipped * CC_BATCH;
        }
        if (at < end && (filter->found = filter_tile(filter, at, pending))) {
            *tile = at;
            return true;
        }
    }
    return false;
}
