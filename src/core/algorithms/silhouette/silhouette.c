/* Silhouettes (Rousseeuw, 1987). The routes find each row's mean distance to one cluster after
 * another, and keep two of them. */
#include "algorithms/silhouette/silhouette.h"

#include <math.h>
#include <string.h>

#include "catclust/silhouette.h"
#include "distance/checked.h"
#include "distance/dedup.h"
#include "model/centres.h"
#include "runtime/stage.h"
#include "summary/summary.h"

enum {
    MEMBERS_PER_JOB = 1024,
    TILES_PER_TASK = 32, /* enough to repay loading a query */
};

static void keep_means(const cc_means *self, int64_t tile, int32_t cluster, const double *found) {
    const int32_t *labels = self->labels + tile * CC_TILE;
    double *restrict own = self->own + tile * CC_TILE;
    double *restrict nearest = self->nearest + tile * CC_TILE;
    for (int r = 0, count = cc_rows_in_tile(self->n_rows, tile); r < count; r++) {
        double as_own = labels[r] == cluster ? found[r] : 0;
        double as_other = labels[r] == cluster ? INFINITY : found[r];
        own[r] += as_own;
        nearest[r] = as_other < nearest[r] ? as_other : nearest[r];
    }
}

/* From summaries, in O(nk). A row's mean mismatches with a cluster are its cost to the cluster's
 * histogram, and a silhouette does not depend on the unit of distance. */

typedef struct {
    const cc_means *means;
    const catclust_table *table;
    const cc_probes *histograms;
} looking_up;

static bool summaries_suit(const catclust_source *source, int64_t n_clusters) {
    if (source->matrix) return false;
    const catclust_metric_spec *spec = &source->metric->spec;
    const catclust_layout *layout = source->metric->layout;
    int64_t n_rows = source->rows->n_rows;
    bool is_linear = spec->level_term == CATCLUST_MISMATCH && spec->finish <= CATCLUST_TOTAL &&
                     !layout->n_numbers && !layout->has_asymmetric && !layout->n_blocks;
    if (source->rows->code_gaps && spec->finish == CATCLUST_SUM) return false;
    /* A look-up costs as much as several comparisons, and histograms must not outgrow the table. */
    return is_linear && 8 * n_clusters <= n_rows &&
           n_clusters * layout->n_slots <= 4 * n_rows * layout->n_columns;
}

/* An unseen level differs from itself, which a histogram would hold against the row that has it. */
static bool holds_unseen(const catclust_layout *layout, const double *summary) {
    const double *counts = summary + cc_parts(layout).slots;
    for (int64_t j = 0; j < layout->n_categories; j++)
        if (counts[layout->categories[j].slot + layout->categories[j].n_levels + 1] != 0)
            return true;
    return false;
}

static void look_up_tile(cc_worker worker, int64_t tile) {
    const looking_up *self = worker.context;
    for (int32_t first = 0; first < self->means->n_clusters; first += CC_BATCH) {
        _Alignas(64) double costs[CC_BATCH][CC_TILE];
        int count = (int)cc_min(CC_BATCH, self->means->n_clusters - first);
        worker.kernels->measure(self->histograms, first, count, self->table, tile, costs);
        for (int c = 0; c < count; c++) keep_means(self->means, tile, first + c, costs[c]);
    }
}

/* Returns false if the pairs must be measured after all. */
static bool means_from_summaries(cc_run *run, const catclust_table *table, const cc_means *out) {
    const catclust_layout *layout = table->layout;
    int64_t width = catclust_summary_width(layout);
    double *summaries = CC_NEW(&run->arena, double, width * out->n_clusters);
    double *centre = CC_NEW(&run->arena, double, catclust_centre_width(layout));
    catclust_assigner *assigner =
        cc_assigner_new(&run->arena, layout, CATCLUST_HISTOGRAMS, out->n_clusters);
    if (cc_ok(run)) cc_summarise(run, table, out->labels, out->n_clusters, summaries);
    if (!cc_ok(run)) return true;
    for (int32_t c = 0; c < out->n_clusters; c++) {
        if (holds_unseen(layout, summaries + c * width)) return false;
        cc_centre_from_summary(layout, summaries + c * width, centre, centre);
        cc_assigner_set(assigner, c, centre);
    }
    looking_up self = {out, table, &assigner->probes};
    cc_parallel_for(run, cc_only_job(cc_assigner_blocks(assigner, table), &self), look_up_tile);
    return true;
}

/* From pairs. The members of each cluster in turn are the queries, so every row adds up its
 * distances in one order whatever the threads, and needs only one running mean. */

typedef struct {
    const cc_means *means;
    cc_reader *readers;
    int64_t *members, *ends; /* the rows by cluster, and where each cluster's end */
    int64_t first, end;      /* the members of this job */
    int64_t tiles_per_task;
    double *running; /* [tile][CC_TILE] */
} measuring;

static void add_member(const measuring *self, int64_t member, int64_t tile,
                       const double *distances) {
    int64_t row = self->members[member];
    int32_t cluster = self->means->labels[row];
    double share = cc_weight(self->means->weights, row) / self->means->sizes[cluster];
    double *restrict running = self->running + tile * CC_TILE;
    for (int r = 0; r < CC_TILE; r++) running[r] += share * distances[r];
    if (member + 1 < self->ends[cluster]) return;
    keep_means(self->means, tile, cluster, running);
    memset(running, 0, CC_TILE * sizeof *running);
}

static void measure_block(cc_worker worker, int64_t block) {
    const measuring *self = worker.context;
    cc_reader *reader = &self->readers[worker.id];
    cc_blocks blocks = {reader->n_tiles, self->tiles_per_task};
    for (int64_t member = self->first; member < self->end; member += CC_BATCH) {
        cc_reader_load(reader, self->members, member, self->end);
        CC_FOR_TILES(tile, blocks, block) {
            _Alignas(64) double distances[CC_BATCH][CC_TILE];
            cc_read_distances(reader, tile, distances);
            for (int q = 0; q < reader->count; q++)
                add_member(self, member + q, tile, distances[q]);
        }
    }
}

static void means_from_pairs(cc_run *run, cc_reader *readers, const cc_means *out) {
    int64_t n_tiles = readers->n_tiles;
    int64_t n_rounds = cc_ceil_div(n_tiles, (int64_t)TILES_PER_TASK * run->n_threads);
    measuring self = {out, readers, CC_NEW(&run->arena, int64_t, out->n_rows)};
    self.ends = CC_NEW(&run->arena, int64_t, out->n_clusters + (int64_t)1);
    self.tiles_per_task = cc_ceil_div(n_tiles, n_rounds * run->n_threads);
    self.running = CC_NEW(&run->arena, double, CC_TILE *n_tiles);
    if (!cc_ok(run)) return;
    for (int64_t row = 0; row < out->n_rows; row++)
        if (out->labels[row] >= 0) self.ends[out->labels[row] + 1]++;
    for (int32_t c = 0; c < out->n_clusters; c++) self.ends[c + 1] += self.ends[c];
    for (int64_t row = 0; row < out->n_rows; row++)
        if (out->labels[row] >= 0) self.members[self.ends[out->labels[row]]++] = row;

    int64_t n_members = self.ends[out->n_clusters];
    for (; self.end < n_members && cc_ok(run); self.first = self.end) {
        self.end = cc_min(self.first + MEMBERS_PER_JOB, n_members);
        double task_ns = (double)((self.end - self.first) * self.tiles_per_task) * readers->tile_ns;
        cc_job job = {cc_ceil_div(n_tiles, self.tiles_per_task), task_ns, .context = &self};
        job.share = (double)(self.end - self.first) / (double)n_members;
        cc_parallel_for(run, job, measure_block);
        run->progress = (double)self.end / (double)n_members;
    }
}

/* Pairs with gaps take longer than this, but they share out better among threads. */
static double pairs_ns(const cc_reader *reader) {
    return (double)reader->source.n_rows * (double)reader->n_tiles * reader->tile_ns;
}

static void means_from_rows(cc_run *run, const catclust_source *source, const cc_means *out) {
    cc_reader *readers = cc_readers_new(run, source, run->n_threads);
    if (readers && !cc_means_by_columns(run, readers, pairs_ns(readers), out) && cc_ok(run))
        means_from_pairs(run, readers, out);
}

/* Equal rows have equal means, provided that they are in one cluster. */
static void means_from_distinct_rows(cc_run *run, const catclust_source *source,
                                     const cc_means *out) {
    cc_dedup dedup;
    cc_deduplicate(run, source, out->weights, &dedup);
    int32_t *labels = CC_NEW(&run->arena, int32_t, dedup.n_kept);
    bool folds = dedup.firsts && cc_ok(run);
    for (int64_t i = 0; folds && i < dedup.n_kept; i++) labels[i] = out->labels[dedup.firsts[i]];
    for (int64_t row = 0; folds && row < out->n_rows; row++)
        folds = out->labels[row] == labels[dedup.inverse[row]];
    if (folds) {
        cc_means distinct = *out;
        distinct.labels = labels, distinct.weights = dedup.weights, distinct.n_rows = dedup.n_kept;
        means_from_rows(run, &dedup.source, &distinct);
        cc_dedup_expand(&dedup, out->own, sizeof *out->own);
        cc_dedup_expand(&dedup, out->nearest, sizeof *out->nearest);
    } else {
        means_from_rows(run, source, out);
    }
    cc_dedup_close(&dedup);
}

/* A row is left out of its own cluster's mean: one copy of it, or all of it if it weighs less. */
static double silhouette(const cc_means *self, int64_t row) {
    if (self->labels[row] < 0) return NAN;
    double size = self->sizes[self->labels[row]];
    double others = size - fmin(cc_weight(self->weights, row), 1);
    if (others <= 0) return 0;
    double a = self->own[row] * size / others, b = self->nearest[row];
    return a == b ? 0 : (b - a) / (a > b ? a : b);
}

catclust_status cc_silhouettes(const catclust_source *source, const int32_t *labels,
                               int32_t n_clusters, const double *weights, double *silhouettes,
                               const catclust_options *options) {
    if (!labels || n_clusters < 2 || !silhouettes) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_reader *readers = cc_readers_new(&run, source, run.n_threads);
    if (!readers) return cc_end(&run);
    int64_t n = readers->source.n_rows;
    cc_means self = {labels, weights, n, n_clusters, .nearest = silhouettes};
    self.sizes = CC_NEW(&run.arena, double, n_clusters);
    self.own = CC_NEW(&run.arena, double, n);
    cc_require(&run, cc_reader_is_square(readers));
    for (int64_t row = 0; row < n && cc_ok(&run); row++) {
        if (cc_require(&run, labels[row] >= -1 && labels[row] < n_clusters) && labels[row] >= 0)
            self.sizes[labels[row]] += cc_weight(weights, row);
        self.nearest[row] = INFINITY;
    }
    if (!cc_ok(&run)) return cc_end(&run);
    bool is_done =
        summaries_suit(source, n_clusters) &&
        (source->rows->code_gaps ? cc_means_with_gaps(&run, source->rows, pairs_ns(readers), &self)
                                 : means_from_summaries(&run, source->rows, &self));
    if (!is_done) means_from_distinct_rows(&run, source, &self);
    for (int64_t row = 0; row < n; row++) silhouettes[row] = silhouette(&self, row);
    return cc_end(&run);
}

static void require_every_cluster(cc_run *run, const int32_t *labels, int64_t n, int32_t k) {
    bool *occurs = CC_NEW(&run->arena, bool, k);
    for (int64_t row = 0; occurs && row < n; row++)
        if (labels[row] >= 0 && labels[row] < k) occurs[labels[row]] = true;
    for (int32_t c = 0; occurs && c < k; c++) cc_require(run, occurs[c]);
}

catclust_status catclust_silhouette(const catclust_source *source, const double *weights,
                                    const int32_t *labels, int32_t n_clusters, double *silhouettes,
                                    double *mean, const catclust_options *options) {
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, weights);
    const int64_t n = checked.n_rows;
    if (!cc_ok(&run) || !cc_require(&run, labels && n_clusters >= 2 && n_clusters <= n &&
                                              (!weights || source->matrix)))
        return cc_end(&run);
    require_every_cluster(&run, labels, n, n_clusters);
    if (!silhouettes) silhouettes = CC_NEW(&run.arena, double, n);
    CC_STAGE(&run, 1, cc_silhouettes, source, labels, n_clusters, checked.weights, silhouettes);
    if (!mean || !cc_ok(&run)) return cc_end(&run);
    double sum = 0, total = 0;
    for (int64_t row = 0; row < n; row++) {
        if (labels[row] < 0) continue;
        sum += cc_weight(checked.weights, row) * silhouettes[row];
        total += cc_weight(checked.weights, row);
    }
    *mean = sum / total;
    return cc_end(&run);
}
