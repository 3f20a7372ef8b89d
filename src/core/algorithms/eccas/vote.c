/* Classification by the nearest clusters of all cells. */
#include <math.h>
#include <string.h>

#include "algorithms/eccas/eccas.h"
#include "summary/summary.h"

typedef struct {
    double cost;
    int32_t cluster;
} voter;

typedef struct {
    const cc_eccas_clusters *clusters;
    const catclust_table *table;
    const cc_kernels *kernels;
    const cc_probes *probes;
    cc_counts sizes, voters;
    int32_t n_nearest;
    voter *nearest; /* [worker][row][n_nearest], nearest first */
    double *shares;
} voting;

/* Clusters come in order, so the lower stays ahead on a tie. Returns the cost to beat next. */
static double admit(voter *nearest, int32_t n_nearest, voter newcomer) {
    int32_t at = (int32_t)cc_min(newcomer.cluster, n_nearest - 1);
    for (; at > 0 && nearest[at - 1].cost > newcomer.cost; at--) nearest[at] = nearest[at - 1];
    nearest[at] = newcomer;
    return newcomer.cluster < n_nearest - 1 ? NAN : nearest[n_nearest - 1].cost;
}

/* A bound of NaN, which a list that is not full has, lets any cost in. */
static void offer(const voting *self, int64_t tile, int32_t from, int32_t end, voter *nearest,
                  double *bounds) {
    _Alignas(64) double costs[CC_BATCH][CC_TILE], least[CC_TILE];
    int count = cc_rows_in_tile(self->table->n_rows, tile);
    for (int32_t first = from / CC_BATCH * CC_BATCH; first < end; first += CC_BATCH) {
        int n = (int)cc_min(CC_BATCH, end - first), n_open = 0;
        self->kernels->measure(self->probes, first, n, self->table, tile, costs);
        cc_eccas_least(self->kernels, costs, n, least);
        uint8_t open[CC_TILE];
        for (int r = 0; r < count; r++) {
            open[n_open] = (uint8_t)r;
            n_open += !(least[r] >= bounds[r]);
        }
        for (const uint8_t *r = open; r < open + n_open; r++)
            for (int p = (int)cc_max(0, from - first); p < n; p++)
                if (!(costs[p][*r] >= bounds[*r]))
                    bounds[*r] = admit(nearest + (int64_t)*r * self->n_nearest, self->n_nearest,
                                       (voter){costs[p][*r], first + p});
    }
}

/* Votes are relative to the nearest cluster's, so that none overflows. */
static void count_votes(const voting *self, const voter *nearest, int64_t count, double *shares) {
    const cc_eccas_clusters *clusters = self->clusters;
    int64_t width = cc_parts(self->table->layout).width;
    double total = 0;
    memset(shares, 0, (size_t)clusters->n_classes * sizeof *shares);
    for (const voter *v = nearest; v < nearest + count; v++) {
        double vote = v->cost == 0               ? clusters->summaries[v->cluster * width]
                      : v->cost == nearest->cost ? 1
                                                 : nearest->cost / v->cost;
        shares[clusters->classes[v->cluster]] += vote;
        total += vote;
    }
    for (int32_t class = 0; class < clusters->n_classes; class++) shares[class] /= total;
}

static void vote_tile(cc_worker worker, int64_t tile) {
    const voting *self = worker.context;
    voter *nearest = self->nearest + (int64_t)worker.id * CC_TILE * self->n_nearest;
    int64_t n_rows = self->table->n_rows, n_classes = self->clusters->n_classes;
    double bounds[CC_TILE], *shares = self->shares + tile * CC_TILE * n_classes;
    for (int r = 0; r < CC_TILE; r++) bounds[r] = NAN;
    for (int32_t i = 0; i < self->sizes.length; i++) {
        int32_t size = self->sizes.values[i];
        offer(self, tile, i ? self->sizes.values[i - 1] : 0, size, nearest, bounds);
        for (int32_t j = 0; j < self->voters.length; j++, shares += n_rows * n_classes)
            for (int64_t r = 0; r < cc_rows_in_tile(n_rows, tile); r++)
                count_votes(self, nearest + r * self->n_nearest,
                            cc_min(self->voters.values[j], size), shares + r * n_classes);
    }
}

/* The last count, or 0 unless they are positive and ascend. */
static int32_t largest(cc_counts counts) {
    int32_t last = 0;
    for (int32_t i = 0; i < counts.length; last = counts.values[i++])
        if (counts.values[i] <= last) return 0;
    return last;
}

catclust_status cc_eccas_vote(const cc_eccas_clusters *clusters, const catclust_table *table,
                              cc_counts sizes, cc_counts voters, double *shares,
                              const catclust_options *options) {
    int32_t k = largest(sizes), m = (int32_t)cc_min(largest(voters), k);
    if (!cc_eccas_is_valid(clusters) || m < 1 || k > clusters->centres.n_centres)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    voter *nearest = cc_allocate(&run.arena, m, (size_t)run.n_threads * CC_TILE * sizeof(voter));
    catclust_assigner *assigner = cc_eccas_assigner(&run, table->layout, clusters, k);
    if (!assigner) return cc_end(&run);
    cc_assigner_load(assigner, clusters->centres.values);
    voting self = {clusters, table,   run.kernels, &assigner->probes, sizes, voters,
                   m,        nearest, shares};
    double tile_ns = k * cc_tile_ns(&assigner->metric) + CC_TILE * 50.0 * m;
    cc_parallel_for(&run, cc_only_job(cc_split(table->n_tiles, tile_ns), &self), vote_tile);
    return cc_end(&run);
}
