/* The consumers that count, list and poll the rows near each query. Each takes its rows from
 * a scan, a batch of queries at a time, or from a walk through the tree. */
#include <math.h>

#include "index/nearest.h"
#include "index/range_filter.h"
#include "index/route.h"
#include "index/transposed.h"

typedef struct {
    cc_range_filter *filters;
    const cc_search *search;
    int64_t *counts;
} counting;

static void count_batch(cc_worker worker, int64_t batch) {
    const counting *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    int64_t counts[CC_BATCH] = {0};
    int n_loaded = cc_filter_load(filter, batch);
    CC_FOR_NEAR(q, tile, filter, 0, filter->reader->n_tiles)
        counts[q] += cc_count_rows(filter->near[q]);
    for (int q = 0; q < n_loaded; q++) self->counts[batch * CC_BATCH + q] = counts[q];
}

static void count_walk(void *context, int worker, cc_walk *walk, int64_t i) {
    const counting *self = context;
    int64_t count = 0;
    (void)worker;
    for (uint64_t near; (near = cc_walk_search(walk, self->search));)
        count += __builtin_popcountll(near);
    self->counts[i] = count;
}

catclust_status cc_count_near(const catclust_source *source, cc_search search, int64_t *counts,
                              const catclust_options *options) {
    if (!counts) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    counting self = {NULL, &search, counts};
    cc_walk *walks = cc_choose_walks(&run, source, search, 0);
    if (walks)
        cc_walk_queries(&run, walks, search, count_walk, &self);
    else if ((self.filters = cc_filters_new(&run, source, search, false)))
        cc_parallel_for(&run, cc_filter_job(self.filters, &self), count_batch);
    return cc_end(&run);
}

typedef struct {
    cc_range_filter *filters;
    const cc_search *search;
    const int64_t *starts;
    int64_t *rows;
    double *distances;
} finding;

static cc_heap heap_of(const finding *self, int64_t i) {
    const int64_t start = self->starts[i];
    return (cc_heap){self->rows + start, self->distances + start, self->starts[i + 1] - start};
}

/* Rows come in order, so one that only ties with the furthest so far loses. */
static void find_batch(cc_worker worker, int64_t batch) {
    const finding *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    cc_nearest nearest[CC_BATCH];
    const int n_loaded = cc_filter_load(filter, batch);
    for (int q = 0; q < n_loaded; q++) {
        const cc_heap out = heap_of(self, batch * CC_BATCH + q);
        if (out.size)
            cc_nearest_begin(&nearest[q], out);
        else
            cc_filter_close(filter, q);
    }
    const unsigned begun = filter->open;
    CC_FOR_NEAR(q, tile, filter, 0, filter->reader->n_tiles) {
        cc_nearest_offer(&nearest[q], worker.kernels,
                         (cc_offers){filter->near[q], filter->distances[q], NULL, tile * CC_TILE});
        if (nearest[q].last < filter->bounds[q]) cc_filter_tighten(filter, q, nearest[q].last);
    }
    CC_FOR_BITS(q, begun) cc_nearest_end(&nearest[q]);
}

static void find_walk(void *context, int worker, cc_walk *walk, int64_t i) {
    const finding *self = context;
    (void)worker;
    cc_walk_nearest(walk, self->search, heap_of(self, i));
}

static int64_t mean_size(const catclust_source *source, cc_search search, const int64_t *starts) {
    if (!cc_tree_suits(source)) return 1;
    const int64_t n = search.queries ? search.n_queries : cc_query_table(source)->n_rows;
    return n > 0 ? cc_max(1, starts[n] / n) : 1;
}

static bool wants_one_each(const catclust_source *source, cc_search search, const int64_t *starts) {
    if (search.skip_self || search.queries || search.eligible || !(search.radius >= 0))
        return false;
    for (int64_t i = 0; i <= source->queries->n_rows; i++)
        if (starts[i] != i) return false;
    return true;
}

catclust_status cc_find_nearest(const catclust_source *source, cc_search search,
                                const int64_t *starts, int64_t *rows, double *distances,
                                const catclust_options *options) {
    if (!starts || !rows || !distances) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    if (cc_transposing_pays(source) && wants_one_each(source, search, starts)) {
        cc_nearest_transposed(&run, source, search.radius, rows, distances);
        return cc_end(&run);
    }
    finding self = {NULL, &search, starts, rows, distances};
    cc_walk *walks = cc_choose_walks(&run, source, search, mean_size(source, search, starts));
    if (walks) {
        cc_walk_queries(&run, walks, search, find_walk, &self);
        return cc_end(&run);
    }
    if (!(self.filters = cc_filters_new(&run, source, search, true))) return cc_end(&run);
    cc_job job = cc_filter_job(self.filters, &self);
    job.task_ns += 200 * (double)starts[self.filters->search.n_queries] / (double)(job.n_tasks + 1);
    cc_parallel_for(&run, job, find_batch);
    return cc_end(&run);
}

typedef struct {
    cc_range_filter *filters;
    const cc_search *search;
    const int32_t *labels;
    int64_t n_clusters;
    const double *votes;
    int32_t *winners;
    int64_t *voters; /* [worker][query][cluster], zero between tasks */
} voting;

static int32_t take_winner(const voting *self, int64_t *voters) {
    int32_t winner = -1;
    double highest = 0;
    for (int32_t c = 0; c < self->n_clusters; voters[c++] = 0) {
        double vote = (double)voters[c] * self->votes[c];
        if (vote <= highest) continue;
        highest = vote;
        winner = c;
    }
    return winner;
}

static void vote_batch(cc_worker worker, int64_t batch) {
    const voting *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    int64_t k = self->n_clusters, *voters = self->voters + worker.id * CC_BATCH * k;
    int n_loaded = cc_filter_load(filter, batch);
    CC_FOR_NEAR(q, tile, filter, 0, filter->reader->n_tiles)
        CC_FOR_ROWS(r, filter->near[q]) voters[q * k + self->labels[tile * CC_TILE + r]]++;
    for (int q = 0; q < n_loaded; q++)
        self->winners[batch * CC_BATCH + q] = take_winner(self, voters + q * k);
}

static void vote_walk(void *context, int worker, cc_walk *walk, int64_t i) {
    const voting *self = context;
    int64_t *voters = self->voters + worker * CC_BATCH * self->n_clusters;
    for (uint64_t near; (near = cc_walk_search(walk, self->search));)
        CC_FOR_BITS(r, near) voters[self->labels[walk->rows[r]]]++;
    self->winners[i] = take_winner(self, voters);
}

catclust_status cc_vote(const catclust_source *source, cc_search search, const int32_t *labels,
                        int32_t n_clusters, const double *votes, int32_t *winners,
                        const catclust_options *options) {
    if (!labels || n_clusters < 1 || !votes || !winners) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    voting self = {NULL, &search, labels, n_clusters, votes, winners};
    cc_walk *walks = cc_choose_walks(&run, source, search, 0);
    if (!walks) self.filters = cc_filters_new(&run, source, search, false);
    self.voters = CC_NEW(&run.arena, int64_t, self.n_clusters * CC_BATCH * run.n_threads);
    if (!cc_ok(&run)) return cc_end(&run);
    const int64_t n_rows = (walks ? walks->reader : self.filters->reader)->source.n_rows;
    for (int64_t row = 0; row < n_rows; row++)
        if (labels[row] < 0 || labels[row] >= n_clusters) run.status = CATCLUST_INVALID;
    if (walks)
        cc_walk_queries(&run, walks, search, vote_walk, &self);
    else
        cc_parallel_for(&run, cc_filter_job(self.filters, &self), vote_batch);
    return cc_end(&run);
}
