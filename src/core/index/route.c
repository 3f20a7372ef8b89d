#include "index/route.h"

#include "index/nearest.h"
#include "index/range_filter.h"

enum {
    N_TRIALS = 32,       /* queries that try a tree */
    SCANS_PER_BUILD = 8, /* so a tree that turns out useless adds at most an eighth */
    FEWEST_TILES = 8,    /* a scan of fewer is over before a walk is under way */
    MANY_QUERIES = 1000,
    QUERIES_PER_TASK = 64,
    CACHED_ROWS = 1 << 15, /* a smaller tree is as quick in any order of queries */
};

static bool is_counted(const catclust_source *source) {
    double distance_of[256];
    return cc_source_is_counted(source, distance_of);
}

/* Per query. Bitmaps spare a scan of categories most of its work, and nearly all of it if distances
 * are counts and many queries share the cost of building them. */
static double scan_ns(const catclust_source *source, int64_t n_queries) {
    double share = source->rows->layout->n_numbers ? 1 : 0.4;
    if (n_queries >= MANY_QUERIES && is_counted(source)) share = 0.15;
    return (double)source->rows->n_tiles * cc_tile_ns(source->metric) * share;
}

/* Boxes seldom beat the bitmaps of a counted source, so less is staked on them there. */
bool cc_tree_may_pay(const catclust_source *source, int64_t n_queries) {
    return cc_tree_suits(source) && source->rows->n_tiles >= FEWEST_TILES &&
           (double)n_queries * scan_ns(source, n_queries) >
               (is_counted(source) ? 4 : 1) * SCANS_PER_BUILD * cc_tree_ns(source);
}

const cc_tree *cc_shared_tree(cc_run *run, const catclust_source *source, int64_t n_queries,
                              cc_route route) {
    if (!cc_ok(run) || route == CC_BY_SCAN || !cc_tree_suits(source)) return NULL;
    return route == CC_BY_TREE || cc_tree_may_pay(source, n_queries) ? cc_tree_new(run, source)
                                                                     : NULL;
}

static int64_t query_of(const cc_search *search, int64_t i) {
    return search->queries ? search->queries[i] : i;
}

uint64_t cc_walk_search(cc_walk *walk, const cc_search *search) {
    for (uint64_t near; (near = cc_walk_next(walk));) {
        if (search->skip_self && walk->query < walk->tree->table->n_rows) {
            const uint64_t own =
                (uint64_t)(walk->tree->positions[walk->query] - (walk->rows - walk->tree->rows));
            near &= ~((uint64_t)(own < CC_LEAF) << own % CC_LEAF);
        }
        CC_FOR_BITS(r, search->eligible ? near : 0)
            near ^= (uint64_t)!search->eligible[walk->rows[r]] << r;
        if (near) return near;
    }
    return 0;
}

void cc_walk_nearest(cc_walk *walk, const cc_search *search, cc_heap out) {
    if (!out.size) return;
    cc_nearest nearest;
    cc_nearest_begin(&nearest, out);
    for (uint64_t near; (near = cc_walk_search(walk, search));) {
        cc_nearest_offer(&nearest, walk->reader->kernels,
                         (cc_offers){{{near}}, walk->distances, walk->rows});
        if (nearest.last_row >= 0) walk->limit = nearest.last, walk->last_row = nearest.last_row;
    }
    cc_nearest_end(&nearest);
}

/* The work is counted and not timed, so a call always takes the same route. */
static bool beats_scan(cc_run *run, cc_walk *walk, const cc_search *search, int64_t k) {
    const int64_t n_trials = cc_min(N_TRIALS, search->n_queries / N_TRIALS + 1);
    const double budget = (double)n_trials * scan_ns(&walk->reader->source, search->n_queries);
    cc_heap nearest = {CC_NEW(&run->arena, int64_t, k), CC_NEW(&run->arena, double, k), k};
    for (int64_t i = 0; i < n_trials && cc_continue(run) && cc_walk_ns(walk) < budget; i++) {
        cc_walk_begin(walk, query_of(search, i * search->n_queries / n_trials), search->radius);
        if (k) cc_walk_nearest(walk, search, nearest);
        while (cc_walk_next(walk)) {
        }
    }
    walk->query_ns = cc_walk_ns(walk) / (double)n_trials;
    return cc_ok(run) && cc_walk_ns(walk) < budget;
}

cc_walk *cc_choose_walks(cc_run *run, const catclust_source *source, cc_search search, int64_t k) {
    if (!cc_ok(run) || search.route == CC_BY_SCAN || !cc_tree_suits(source)) return NULL;
    const int64_t n_queries = cc_query_table(source)->n_rows;
    if (!search.queries) search.n_queries = n_queries;
    if (!search.n_queries || !cc_search_is_valid(&search, n_queries)) return NULL;
    const cc_arena mark = run->arena;
    if (!search.tree) search.tree = cc_shared_tree(run, source, search.n_queries, search.route);
    if (!search.tree) return NULL;
    const bool is_forced = search.route == CC_BY_TREE;
    cc_walk *walks = cc_walks_new(run, source, search.tree);
    if (walks && (beats_scan(run, walks, &search, k) || is_forced) && cc_ok(run)) return walks;
    cc_arena_rewind(&run->arena, mark);
    return NULL;
}

typedef struct {
    cc_walk *walks;
    const cc_search *search;
    const int32_t *order; /* or null */
    int32_t *places;      /* per query: a position near it */
    cc_walk_task *task;
    void *context;
} walking;

static void place_query(cc_worker worker, int64_t i) {
    const walking *self = worker.context;
    cc_walk *walk = &self->walks[worker.id];
    const int64_t query = query_of(self->search, i);
    if (cc_reader_is_square(walk->reader)) {
        self->places[i] = walk->tree->positions[query];
        return;
    }
    cc_walk_begin(walk, query, 0);
    const cc_node *node = walk->tree->nodes;
    while (node->child) {
        double floors[2];
        cc_child_floors(walk, node, floors);
        node = walk->tree->nodes + node->child + (floors[1] < floors[0]);
    }
    self->places[i] = node->begin;
}

/* A counting sort by tile. */
static const int32_t *order_queries(cc_run *run, walking *self) {
    const catclust_table *table = self->walks->tree->table;
    const int64_t n = self->search->n_queries;
    if (!self->search->queries && cc_reader_is_square(self->walks->reader))
        return self->walks->tree->rows;
    if (table->n_rows < CACHED_ROWS || n < table->n_tiles || n > INT32_MAX) return NULL;
    self->places = CC_NEW(&run->arena, int32_t, n);
    int32_t *order = CC_NEW(&run->arena, int32_t, n);
    int32_t *starts = CC_NEW(&run->arena, int32_t, table->n_tiles + 1);
    if (!cc_parallel_for(run, cc_tile_job(cc_split(n, 400), self), place_query)) return NULL;
    for (int64_t i = 0; i < n; i++) starts[self->places[i] / CC_TILE + 1]++;
    for (int64_t tile = 0; tile < table->n_tiles; tile++) starts[tile + 1] += starts[tile];
    for (int64_t i = 0; i < n; i++) order[starts[self->places[i] / CC_TILE]++] = (int32_t)i;
    return order;
}

static void walk_query(cc_worker worker, int64_t turn) {
    const walking *self = worker.context;
    const int64_t i = self->order ? self->order[turn] : turn;
    cc_walk_begin(&self->walks[worker.id], query_of(self->search, i), self->search->radius);
    self->task(self->context, worker.id, &self->walks[worker.id], i);
}

void cc_walk_queries(cc_run *run, cc_walk *walks, cc_search search, cc_walk_task *task,
                     void *context) {
    if (!search.queries) search.n_queries = walks->reader->source.n_queries;
    walking self = {walks, &search, .task = task, context};
    self.order = order_queries(run, &self);
    const cc_blocks blocks =
        cc_blocks_of(search.n_queries, QUERIES_PER_TASK, 300 + 2 * walks->query_ns);
    cc_parallel_for(run, cc_only_job(blocks, &self), walk_query);
}
