/* The consumers that count, list and poll the rows near each query. */
#include <math.h>

#include "index/range_filter.h"
#include "index/transposed.h"

typedef struct {
    cc_range_filter *filters;
    int64_t *counts;
} counting;

static void count_batch(cc_worker worker, int64_t batch) {
    const counting *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    int64_t counts[CC_BATCH] = {0};
    int n_loaded = cc_filter_load(filter, batch);
    for (int64_t tile = 0; tile < filter->reader->n_tiles; tile++)
        CC_FOR_BITS(q, cc_filter_tile(filter, tile)) counts[q] += cc_count_rows(filter->near[q]);
    for (int q = 0; q < n_loaded; q++) self->counts[batch * CC_BATCH + q] = counts[q];
}

catclust_status cc_count_near(const catclust_source *source, cc_search search, int64_t *counts,
                              const catclust_options *options) {
    if (!counts) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    counting self = {cc_filters_new(&run, source, search, false), counts};
    if (self.filters) cc_parallel_for(&run, cc_filter_job(self.filters, &self), count_batch);
    return cc_end(&run);
}

/* A query's part of the output, with its furthest row on top. That row's distance is the bound. */
typedef struct {
    int64_t *rows;
    double *distances;
} heap;

typedef struct {
    cc_range_filter *filters;
    const int64_t *starts;
    heap out;
} finding;

static bool is_further(heap self, int64_t at, double distance, int64_t row) {
    return self.distances[at] > distance || (self.distances[at] == distance && self.rows[at] > row);
}

static void replace_top(heap self, int64_t size, double distance, int64_t row) {
    int64_t at = 0;
    for (int64_t child = 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size)
            child += is_further(self, child + 1, self.distances[child], self.rows[child]);
        if (!is_further(self, child, distance, row)) break;
        self.distances[at] = self.distances[child];
        self.rows[at] = self.rows[child];
    }
    self.distances[at] = distance;
    self.rows[at] = row;
}

static void sort_heap(heap self, int64_t size) {
    while (--size > 0) {
        double distance = self.distances[0];
        int64_t row = self.rows[0];
        replace_top(self, size, self.distances[size], self.rows[size]);
        self.distances[size] = distance;
        self.rows[size] = row;
    }
}

/* Rows come in order, so one that only ties with the top of the heap loses. */
static void offer_tile(cc_range_filter *filter, int q, int64_t tile, heap nearest, int64_t size) {
    CC_FOR_ROWS(r, filter->near[q]) {
        double distance = filter->distances[q][r];
        if (distance < nearest.distances[0])
            replace_top(nearest, size, distance, tile * CC_TILE + r);
    }
    if (nearest.distances[0] < filter->bounds[q])
        cc_filter_tighten(filter, q, nearest.distances[0]);
}

static void find_batch(cc_worker worker, int64_t batch) {
    const finding *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    const int64_t *starts = self->starts + batch * CC_BATCH;
    heap heaps[CC_BATCH];
    int64_t sizes[CC_BATCH];
    int n_loaded = cc_filter_load(filter, batch);
    for (int q = 0; q < n_loaded; q++) {
        heaps[q] = (heap){self->out.rows + starts[q], self->out.distances + starts[q]};
        sizes[q] = starts[q + 1] - starts[q];
        if (!sizes[q]) cc_filter_close(filter, q);
        for (int64_t i = 0; i < sizes[q]; i++) {
            heaps[q].rows[i] = -1;
            heaps[q].distances[i] = INFINITY;
        }
    }
    for (int64_t tile = 0; tile < filter->reader->n_tiles; tile++)
        CC_FOR_BITS(q, cc_filter_tile(filter, tile))
            offer_tile(filter, q, tile, heaps[q], sizes[q]);
    for (int q = 0; q < n_loaded; q++) sort_heap(heaps[q], sizes[q]);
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
    finding self = {cc_filters_new(&run, source, search, true), starts, {rows, distances}};
    if (!self.filters) return cc_end(&run);
    cc_job job = cc_filter_job(self.filters, &self);
    job.task_ns += 200 * (double)starts[self.filters->search.n_queries] / (double)(job.n_tasks + 1);
    cc_parallel_for(&run, job, find_batch);
    return cc_end(&run);
}

typedef struct {
    cc_range_filter *filters;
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
    for (int64_t tile = 0; tile < filter->reader->n_tiles; tile++)
        CC_FOR_BITS(q, cc_filter_tile(filter, tile))
            CC_FOR_ROWS(r, filter->near[q]) voters[q * k + self->labels[tile * CC_TILE + r]]++;
    for (int q = 0; q < n_loaded; q++)
        self->winners[batch * CC_BATCH + q] = take_winner(self, voters + q * k);
}

catclust_status cc_vote(const catclust_source *source, cc_search search, const int32_t *labels,
                        int32_t n_clusters, const double *votes, int32_t *winners,
                        const catclust_options *options) {
    if (!labels || n_clusters < 1 || !votes || !winners) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    voting self = {cc_filters_new(&run, source, search, false), labels, n_clusters, votes, winners};
    self.voters = CC_NEW(&run.arena, int64_t, self.n_clusters * CC_BATCH * run.n_threads);
    for (int64_t row = 0; cc_ok(&run) && row < self.filters->reader->source.n_rows; row++)
        if (labels[row] < 0 || labels[row] >= n_clusters) run.status = CATCLUST_INVALID;
    if (cc_ok(&run)) cc_parallel_for(&run, cc_filter_job(self.filters, &self), vote_batch);
    return cc_end(&run);
}
