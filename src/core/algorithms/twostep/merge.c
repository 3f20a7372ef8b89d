/* TwoStep's second step, which joins the leaves. Distances can fall from one merge to the next,
 * which rules out a chain. Each costs many logarithms, so all are kept. */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchical/agglomerate.h"
#include "algorithms/twostep/features.h"
#include "algorithms/twostep/twostep.h"

typedef struct {
    cc_run *run;
    const cc_likelihood *model;
    int64_t n;
    cc_features clusters; /* per id */
    double *distances;    /* [id][id] */
    int64_t *live;        /* the ids in use, with the last union at the end */
    int64_t n_live;
    uint8_t *gone;
    double *row; /* scratch, in whole tiles */
} joining;

/* Measures a cluster against a batch of live[first .. end). */
static void measure(const joining *self, int64_t id, int64_t first, int64_t end) {
    cc_feature others[CC_BATCH] = {0};
    double gains[CC_BATCH];
    int count = (int)cc_min(CC_BATCH, end - first);
    for (int i = 0; i < count; i++)
        others[i] = cc_feature_at(&self->clusters, self->live[first + i]);
    self->run->kernels->gains(self->model, cc_feature_at(&self->clusters, id), others, count,
                              gains);
    for (int i = 0; i < count; i++) {
        int64_t other = self->live[first + i];
        self->distances[id * self->n + other] = self->distances[other * self->n + id] = gains[i];
    }
}

/* Rows are paired, a long one with a short one, so that tasks are of one size. */
static void measure_leaves(cc_worker worker, int64_t index) {
    const joining *self = worker.context;
    int64_t pair[] = {index, self->n - 1 - index};
    for (int i = 0; i < 1 + (pair[0] != pair[1]); i++)
        for (int64_t first = 0; first < pair[i]; first += CC_BATCH)
            measure(self, pair[i], first, pair[i]);
}

static void measure_union(cc_worker worker, int64_t batch) {
    const joining *self = worker.context;
    measure(self, self->live[self->n_live - 1], batch * CC_BATCH, self->n_live - 1);
}

static void join(void *context, cc_merge merge) {
    joining *self = context;
    self->gone[merge.b] = CC_GONE;
    cc_feature_add(self->model->layout, cc_feature_at(&self->clusters, merge.a),
                   cc_feature_at(&self->clusters, merge.b));
    int64_t n_others = 0;
    for (int64_t i = 0; i < self->n_live; i++)
        if (self->live[i] != merge.a && self->live[i] != merge.b)
            self->live[n_others++] = self->live[i];
    self->live[n_others] = merge.a;
    self->n_live = n_others + 1;
    cc_job job = {cc_ceil_div(n_others, CC_BATCH), cc_batch_ns(self->model->layout),
                  .context = self};
    cc_parallel_for(self->run, job, measure_union);
}

static cc_least nearest(void *context, int64_t id, int64_t first, double limit) {
    const joining *self = context;
    int64_t n = self->n, tile = first / CC_TILE;
    for (int64_t other = tile * CC_TILE; other < first; other++) self->row[other] = INFINITY;
    memcpy(self->row + first, self->distances + id * n + first,
           (size_t)(n - first) * sizeof *self->row);
    self->row[id] = INFINITY;
    cc_least least =
        self->run->kernels->least(self->row, false, self->gone, tile, cc_ceil_div(n, CC_TILE));
    return least.value < limit ? least : CC_NO_LEAST;
}

catclust_status cc_twostep_merge(const cc_likelihood *model, const double *summaries, int32_t n,
                                 double *linkage, const catclust_options *options) {
    if (!cc_summaries_are_valid(model, summaries, n) || !linkage) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    joining self = {&run, model, n, .n_live = n};
    self.clusters = cc_features_new(&run.arena, model->layout, n);
    self.distances = CC_NEW(&run.arena, double, self.n *self.n);
    self.live = CC_NEW(&run.arena, int64_t, n);
    cc_merge *merges = CC_NEW(&run.arena, cc_merge, n);
    self.gone = cc_gone_new(&run, n);
    self.row = CC_NEW(&run.arena, double, self.n + CC_TILE);
    if (!cc_ok(&run)) return cc_end(&run);

    for (int64_t id = 0; id < n; id++) {
        self.live[id] = id;
        cc_feature_set_summary(model->layout, cc_feature_at(&self.clusters, id),
                               summaries + id * self.clusters.width);
    }
    cc_job job = {cc_ceil_div(n, 2), cc_batch_ns(model->layout) * n / CC_BATCH, .context = &self};
    cc_parallel_for(&run, job, measure_leaves);
    cc_generic_linkage(&run, (cc_store){n, &self, nearest, join}, merges);
    cc_write_tree(&run, merges, n, linkage);
    return cc_end(&run);
}
