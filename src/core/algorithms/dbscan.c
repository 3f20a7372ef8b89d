/* DBSCAN (Ester, Kriegel, Sander and Xu, 1996), in two passes. Each measures the pairs afresh, so
 * that memory is linear at any radius. */
#include "algorithms/dbscan.h"
#include "distance/dedup.h"
#include "index/range_filter.h"
#include "runtime/union_find.h"

typedef struct {
    cc_range_filter *filters;
    const double *weights;
    double least;
    bool *is_core;
} weighing;

static double weigh(const weighing *self, int64_t tile, cc_row_set rows) {
    if (!self->weights) return cc_count_rows(rows);
    double sum = 0;
    CC_FOR_ROWS(r, rows) sum += self->weights[tile * CC_TILE + r];
    return sum;
}

/* The search starts at the queries' own tile, where a sorted table has their neighbours, and ends
 * once all are core. */
static void weigh_batch(cc_worker worker, int64_t batch) {
    const weighing *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    double sums[CC_BATCH] = {0};
    int n_loaded = cc_filter_load(filter, batch);
    int64_t n_tiles = filter->reader->n_tiles, tile = batch * CC_BATCH / CC_TILE;
    for (int64_t step = 0; step < n_tiles && filter->open; step++) {
        CC_FOR_BITS(q, cc_filter_tile(filter, tile)) {
            sums[q] += weigh(self, tile, filter->near[q]);
            if (sums[q] >= self->least) cc_filter_close(filter, q);
        }
        if (++tile == n_tiles) tile = 0;
    }
    for (int q = 0; q < n_loaded; q++) self->is_core[batch * CC_BATCH + q] = sums[q] >= self->least;
}

catclust_status cc_find_cores(const catclust_source *source, double radius, const double *weights,
                              double least, bool *is_core, const catclust_options *options) {
    if (!source || !is_core || !(least > 0)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup;
    cc_deduplicate(&run, source, weights, &dedup);
    weighing self = {cc_filters_new(&run, &dedup.source, (cc_search){radius}, false), dedup.weights,
                     least, is_core};
    if (self.filters && cc_require(&run, cc_reader_is_square(self.filters->reader)))
        cc_parallel_for(&run, cc_filter_job(self.filters, &self), weigh_batch);
    if (cc_ok(&run)) cc_dedup_expand(&dedup, is_core, sizeof *is_core);
    cc_dedup_close(&dedup);
    return cc_end(&run);
}

typedef struct {
    cc_range_filter *filters;
    int64_t *parents;
} joining;

/* A pair is seen from its higher row, so the tiles past the last query's are not read. */
static void join_batch(cc_worker worker, int64_t batch) {
    const joining *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    int64_t roots[CC_BATCH];
    int n_loaded = cc_filter_load(filter, batch);
    for (int q = 0; q < n_loaded; q++) roots[q] = filter->reader->queries[q];
    for (int64_t tile = 0, last = roots[n_loaded - 1] / CC_TILE; tile <= last; tile++) {
        CC_FOR_BITS(q, cc_filter_tile(filter, tile)) {
            int64_t root = roots[q], first = tile * CC_TILE;
            CC_FOR_ROWS(r, filter->near[q])
                if (cc_parent(self->parents, first + r) != root)
                    root = cc_union(self->parents, root, first + r);
            roots[q] = root;
        }
    }
}

static void label_components(cc_run *run, const catclust_source *source, double radius,
                             const bool *is_member, int32_t *labels) {
    const cc_reader *reader = cc_readers_new(run, source, 1);
    if (!reader) return;
    int64_t n = reader->source.n_rows, n_members = 0;
    if (!cc_require(run, cc_reader_is_square(reader) && n <= INT32_MAX)) return;
    int64_t *members = CC_NEW(&run->arena, int64_t, n), *parents = cc_forest_new(&run->arena, n);
    if (!cc_ok(run)) return;
    for (int64_t row = 0; row < n; row++) {
        labels[row] = -1;
        if (!is_member || is_member[row]) members[n_members++] = row;
    }
    cc_search search = {radius, .queries = members, n_members, is_member};
    joining self = {cc_filters_new(run, source, search, false), parents};
    if (self.filters && cc_parallel_for(run, cc_filter_job(self.filters, &self), join_batch)) {
        int32_t n_found = 0;
        for (int64_t i = 0; i < n_members; i++) {
            int64_t row = members[i];
            labels[row] = parents[row] == row ? n_found++ : labels[parents[row]];
        }
    }
}

catclust_status cc_find_components(const catclust_source *source, double radius,
                                   const bool *is_member, int32_t *labels,
                                   const catclust_options *options) {
    if (!source || !labels) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup;
    cc_deduplicate(&run, source, NULL, &dedup);
    bool *flags = is_member && dedup.firsts ? CC_NEW(&run.arena, bool, dedup.n_kept) : NULL;
    for (int64_t i = 0; flags && i < dedup.n_kept; i++) flags[i] = is_member[dedup.firsts[i]];
    label_components(&run, &dedup.source, radius, flags ? flags : is_member, labels);
    if (cc_ok(&run)) cc_dedup_expand(&dedup, labels, sizeof *labels);
    cc_dedup_close(&dedup);
    return cc_end(&run);
}
