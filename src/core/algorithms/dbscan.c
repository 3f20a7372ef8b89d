/* DBSCAN (Ester, Kriegel, Sander and Xu, 1996), in three passes over one index: core rows, their
 * components, and border rows. Each measures the pairs afresh, so memory is linear at any radius.
 */
#include "algorithms/dbscan.h"

#include <math.h>

#include "catclust/density.h"
#include "distance/checked.h"
#include "distance/dedup.h"
#include "index/range_filter.h"
#include "index/route.h"
#include "runtime/stage.h"
#include "runtime/union_find.h"

/* The first two passes stop early where rows are dense, so they cost about what a search for this
 * many nearest rows does. */
enum { TRIAL_NEIGHBOURS = 16 };

static const double SLACK = 1 - 1e-12; /* ten weights of 0.1 make 1, however their sum rounds */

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

/* The search starts at the queries' own strip, where a sorted table has their neighbours, and ends
 * once all are core. */
static void weigh_batch(cc_worker worker, int64_t batch) {
    const weighing *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    double sums[CC_BATCH] = {0};
    int n_loaded = cc_filter_load(filter, batch);
    const int64_t own = batch * CC_BATCH / CC_STRIP * CC_STRIP_TILES;
    const int64_t spans[2][2] = {{own, filter->reader->n_tiles}, {0, own}};
    for (int span = 0; span < 2; span++) {
        CC_FOR_NEAR(q, tile, filter, spans[span][0], spans[span][1]) {
            sums[q] += weigh(self, tile, filter->near[q]);
            if (sums[q] >= self->least) cc_filter_close(filter, q);
        }
    }
    for (int q = 0; q < n_loaded; q++) self->is_core[batch * CC_BATCH + q] = sums[q] >= self->least;
}

static void weigh_walk(void *context, int worker, cc_walk *walk, int64_t row) {
    const weighing *self = context;
    double sum = 0;
    (void)worker;
    for (uint64_t near; sum < self->least && (near = cc_walk_next(walk));)
        CC_FOR_BITS(r, near) sum += cc_weight(self->weights, walk->rows[r]);
    self->is_core[row] = sum >= self->least;
}

static catclust_status find_cores(const catclust_source *source, cc_search search,
                                  const double *weights, double least, bool *is_core,
                                  const catclust_options *options) {
    cc_run run = cc_begin(options);
    weighing self = {NULL, weights, least, is_core};
    cc_walk *walks = cc_choose_walks(&run, source, search, TRIAL_NEIGHBOURS);
    if (walks)
        cc_walk_queries(&run, walks, search, weigh_walk, &self);
    else if ((self.filters = cc_filters_new(&run, source, search, false)))
        cc_parallel_for(&run, cc_filter_job(self.filters, &self), weigh_batch);
    return cc_end(&run);
}

typedef struct {
    cc_range_filter *filters;
    int64_t *parents;
    const bool *is_member;
    int32_t *joined; /* per node of a tree: 1 + a member that all its members are joined to */
} joining;

enum { NOT_JOINED = 0, NO_MEMBERS = -1 };

/* A pair is seen from its higher row, so the tiles past the last query's are not read. */
static void join_batch(cc_worker worker, int64_t batch) {
    const joining *self = worker.context;
    cc_range_filter *filter = &self->filters[worker.id];
    int64_t roots[CC_BATCH];
    int n_loaded = cc_filter_load(filter, batch);
    for (int q = 0; q < n_loaded; q++) roots[q] = filter->reader->queries[q];
    const int64_t end = roots[n_loaded - 1] / CC_TILE + 1;
    CC_FOR_NEAR(q, tile, filter, 0, end) {
        int64_t root = roots[q], first = tile * CC_TILE;
        CC_FOR_ROWS(r, filter->near[q])
            if (cc_parent(self->parents, first + r) != root)
                root = cc_union(self->parents, root, first + r);
        roots[q] = root;
    }
}

static int32_t joined_to(const joining *self, int64_t node) {
    return __atomic_load_n(&self->joined[node], __ATOMIC_RELAXED);
}

/* What `joined` holds for two sets of rows together. */
static int32_t combine(const joining *self, int32_t a, int32_t b) {
    if (a == NOT_JOINED || b == NOT_JOINED) return NOT_JOINED;
    if (a == NO_MEMBERS || b == NO_MEMBERS) return a == NO_MEMBERS ? b : a;
    return cc_find(self->parents, a - 1) == cc_find(self->parents, b - 1) ? a : NOT_JOINED;
}

static bool takes_part(const joining *self, int64_t row) {
    return !self->is_member || self->is_member[row];
}

static int32_t join_leaf(const joining *self, cc_walk *walk, const cc_node *leaf, int32_t joined) {
    const uint64_t near = cc_measure_leaf(walk, leaf, walk->limit);
    int64_t root = walk->query;
    CC_FOR_BITS(r, near)
        if (takes_part(self, walk->rows[r]) && cc_parent(self->parents, walk->rows[r]) != root)
            root = cc_union(self->parents, root, walk->rows[r]);
    if (joined != NOT_JOINED) return joined;
    joined = NO_MEMBERS;
    for (int r = 0; r < leaf->end - leaf->begin && joined != NOT_JOINED; r++)
        if (takes_part(self, walk->rows[r])) joined = combine(self, joined, walk->rows[r] + 1);
    return joined;
}

/* Whether a node may hold a member that the query has yet to be joined to. A pair is seen from the
 * later of its positions. */
static bool is_worth_visit(const joining *self, const cc_walk *walk, int64_t node) {
    const int32_t joined = joined_to(self, node);
    return walk->tree->nodes[node].begin <= walk->position && joined != NO_MEMBERS &&
           combine(self, joined, (int32_t)walk->query + 1) == NOT_JOINED;
}

/* A node within the radius is joined by its first visit, and from then on costs one look. Sets only
 * grow, so whatever any thread has noted of a node stays true. */
static void join_node(const joining *self, cc_walk *walk, int64_t index, int depth) {
    const cc_node *node = &walk->tree->nodes[index];
    int32_t joined = joined_to(self, index);
    const bool was_joined = joined != NOT_JOINED;
    if (!node->child) {
        joined = join_leaf(self, walk, node, joined);
    } else {
        double floors[2];
        if (cc_holds(node, walk->position)) {
            const int64_t beside = walk->path[depth].node - node->child;
            floors[beside] = walk->path[depth].floor, floors[!beside] = -1;
        } else {
            cc_child_floors(walk, node, floors);
        }
        for (int turn = 0, side = floors[1] < floors[0]; turn < 2; turn++, side = !side)
            if (floors[side] <= walk->limit && is_worth_visit(self, walk, node->child + side))
                join_node(self, walk, node->child + side, depth + 1);
        if (!was_joined)
            joined = combine(self, joined_to(self, node->child), joined_to(self, node->child + 1));
    }
    if (!was_joined && joined != NOT_JOINED)
        __atomic_store_n(&self->joined[index], joined, __ATOMIC_RELAXED);
}

static void join_walk(void *context, int worker, cc_walk *walk, int64_t row) {
    (void)worker;
    if (takes_part(context, row)) join_node(context, walk, 0, 0);
}

static bool join_members(cc_run *run, const catclust_source *source, cc_search search,
                         int64_t *parents) {
    joining self = {NULL, parents, search.eligible};
    cc_walk *walks = cc_choose_walks(run, source, search, TRIAL_NEIGHBOURS);
    if (walks) {
        self.joined = CC_NEW(&run->arena, int32_t, walks->tree->n_nodes);
        cc_walk_queries(run, walks, (cc_search){search.radius}, join_walk, &self);
    } else if ((self.filters = cc_filters_new(run, source, search, false))) {
        cc_parallel_for(run, cc_filter_job(self.filters, &self), join_batch);
    }
    return cc_ok(run);
}

/* The members are the search's eligible rows, among n. */
static catclust_status label_components(const catclust_source *source, int64_t n, cc_search search,
                                        int32_t *labels, const catclust_options *options) {
    cc_run run = cc_begin(options);
    int64_t *members = CC_NEW(&run.arena, int64_t, n), *parents = cc_forest_new(&run.arena, n);
    if (!cc_ok(&run)) return cc_end(&run);
    for (int64_t row = 0; row < n; row++) {
        labels[row] = -1;
        if (!search.eligible || search.eligible[row]) members[search.n_queries++] = row;
    }
    search.queries = members;
    if (join_members(&run, source, search, parents)) {
        int32_t n_found = 0;
        for (int64_t i = 0; i < search.n_queries; i++) {
            int64_t row = members[i];
            labels[row] = parents[row] == row ? n_found++ : labels[parents[row]];
        }
    }
    return cc_end(&run);
}

/* Gives each row that is not eligible the label of the nearest one in reach that is. */
static void attach_borders(cc_run *run, const catclust_source *source, int64_t n, cc_search search,
                           int32_t *labels) {
    int64_t *others = CC_NEW(&run->arena, int64_t, n), count = 0;
    if (!cc_ok(run)) return;
    for (int64_t row = 0; row < n; row++)
        if (!search.eligible[row]) others[count++] = row;
    if (count == 0 || count == n) return;
    int64_t *starts = CC_NEW(&run->arena, int64_t, count + 1);
    int64_t *nearest = CC_NEW(&run->arena, int64_t, count);
    double *distances = CC_NEW(&run->arena, double, count);
    for (int64_t i = 0; starts && i <= count; i++) starts[i] = i;
    search.queries = others, search.n_queries = count;
    CC_STAGE(run, 1, cc_find_nearest, source, search, starts, nearest, distances);
    for (int64_t i = 0; i < count && cc_ok(run); i++)
        if (nearest[i] >= 0) labels[others[i]] = labels[nearest[i]];
}

/* Folds the copies of a square source if they are many, and counts the rows that are left. */
static int64_t open_rows(cc_run *run, const catclust_source *source, const double *weights,
                         cc_dedup *dedup) {
    const cc_reader *reader = cc_readers_new(run, source, 1);
    const int64_t n = reader ? reader->source.n_rows : 0;
    *dedup = (cc_dedup){0};
    if (cc_require(run, reader && cc_reader_is_square(reader) && n <= INT32_MAX))
        cc_fold_copies(run, source, weights, n / 2, dedup);
    return dedup->firsts ? dedup->n_kept : n;
}

catclust_status cc_find_components(const catclust_source *source, double radius, cc_route route,
                                   int32_t *labels, const catclust_options *options) {
    if (!labels) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup;
    const int64_t n = open_rows(&run, source, NULL, &dedup);
    const cc_search search = {radius, .route = route};
    CC_STAGE(&run, 1, label_components, &dedup.source, n, search, labels);
    if (cc_ok(&run)) cc_dedup_expand(&dedup, labels, sizeof *labels);
    cc_dedup_close(&dedup);
    return cc_end(&run);
}

catclust_status cc_dbscan(const catclust_source *source, const double *weights, double radius,
                          double min_samples, cc_route route, int32_t *labels, bool *is_core,
                          const catclust_options *options) {
    if (!(radius >= 0) || !(min_samples > 0 && min_samples < INFINITY) || !labels || !is_core)
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup;
    const int64_t n = open_rows(&run, source, weights, &dedup);
    const catclust_source *kept = &dedup.source;
    cc_search search = {radius, .tree = cc_shared_tree(&run, kept, n, route), route};
    CC_STAGE(&run, 0.5, find_cores, kept, search, dedup.weights, min_samples * SLACK, is_core);
    search.eligible = is_core;
    CC_STAGE(&run, 0.8, label_components, kept, n, search, labels);
    attach_borders(&run, kept, n, search, labels);
    if (cc_ok(&run)) {
        cc_dedup_expand(&dedup, labels, sizeof *labels);
        cc_dedup_expand(&dedup, is_core, sizeof *is_core);
    }
    cc_dedup_close(&dedup);
    return cc_end(&run);
}

catclust_status catclust_dbscan(const catclust_source *source, const double *weights, double radius,
                                double min_samples, int32_t *labels, bool *is_core,
                                const catclust_options *options) {
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, weights);
    if (!is_core) is_core = CC_NEW(&run.arena, bool, checked.n_rows);
    CC_STAGE(&run, 1, cc_dbscan, source, checked.weights, radius, min_samples, CC_QUICKEST, labels,
             is_core);
    return cc_end(&run);
}
