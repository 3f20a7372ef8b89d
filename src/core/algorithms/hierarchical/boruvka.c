/* The spanning tree on the index, by Boruvka's algorithm (1926): in each round, components take the
 * first edge that leaves them. A search passes over the nodes that lie within its own component
 * (March, Ram and Gray, 2010), and lists of nearest rows spare most searches.
 *
 * Everything is by position in the tree, but ties go by row. Threads share each component's bound,
 * so their timing changes how much is searched, but not the edge that is found. */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchical/spanning.h"
#include "index/route.h"
#include "runtime/union_find.h"

enum {
    N_LISTED = 6,       /* edges kept for each row */
    LEAST_SEARCHES = 3, /* all the rounds cost at least so many searches for each row's nearest */
    NONE = -1,
};

/* A row's first edges, in order. Past the last, the length is a floor for the others. */
typedef struct {
    double lengths[N_LISTED];
    int32_t ends[N_LISTED];
} edge_list;

/* The first edge from a row to another component; or, with no end, a floor for its length. */
typedef struct {
    double length;
    int32_t end, n_taken; /* from its list */
} way_out;

typedef struct {
    cc_run *run;
    const cc_tree *tree;
    cc_walk *walks;
    cc_spanning_spec spec;
    double budget_ns; /* for each walk */
    bool is_over_budget;

    edge_list *lists;
    way_out *ways;
    double *cores;
    int32_t *components; /* each is named by a position in it */
    int64_t *parents;
    int32_t largest; /* needs no edge of its own, as the others will come to it */

    int64_t *bounds; /* per component: the bits of the least length known to leave it */
    int64_t *ranks;  /* per component: of its first edge */
    int32_t *sizes;  /* per component */

    int32_t *owners;     /* per node: the component of all its rows, or NONE */
    double *least_cores; /* per node */
} boruvka;

/* Lengths are not negative, so their bits are in the same order. */
static int64_t bits_of(double length) {
    int64_t bits;
    length += 0;
    memcpy(&bits, &length, sizeof bits);
    return bits;
}

static double bound_of(const boruvka *self, int32_t component) {
    const int64_t bits = __atomic_load_n(&self->bounds[component], __ATOMIC_RELAXED);
    double length;
    memcpy(&length, &bits, sizeof length);
    return length;
}

static void lower_bounds(const boruvka *self, int64_t position) {
    const way_out way = self->ways[position];
    if (way.end == NONE) return;
    cc_atomic_min(&self->bounds[self->components[position]], bits_of(way.length));
    cc_atomic_min(&self->bounds[self->components[way.end]], bits_of(way.length));
}

/* Of the edges to a row's nearest, keeps those that come before any edge to a further row. */
static void list_edges(const boruvka *self, int64_t position, const int64_t *rows,
                       const double *distances, int64_t count) {
    const int64_t row = self->tree->rows[position];
    edge_list *list = &self->lists[position];
    int64_t kept[N_LISTED], n_kept = 0;
    while (count > 0 && rows[count - 1] < 0) count--;
    const double furthest = count ? distances[count - 1] : 0;
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] == row || rows[i] < 0) continue;
        const double length = cc_reachability(self->spec.cores, row, rows[i], distances[i]);
        if (cc_comes_before(furthest, rows[count - 1], length, rows[i])) continue;
        int64_t at = n_kept;
        for (; at > 0 && cc_comes_before(length, rows[i], list->lengths[at - 1], kept[at - 1]); at--)
            if (at < N_LISTED) list->lengths[at] = list->lengths[at - 1], kept[at] = kept[at - 1];
        if (at < N_LISTED) list->lengths[at] = length, kept[at] = rows[i];
        n_kept += n_kept < N_LISTED;
    }
    for (int64_t i = 0; i < N_LISTED; i++) {
        list->ends[i] = i < n_kept ? self->tree->positions[kept[i]] : NONE;
        if (i >= n_kept) list->lengths[i] = cc_greater(furthest, self->cores[position]);
    }
    self->ways[position] = (way_out){list->lengths[0], list->ends[0], 1};
}

static void start_list(cc_worker worker, int64_t position) {
    const boruvka *self = worker.context;
    const int64_t row = self->tree->rows[position], k = self->spec.n_neighbours;
    if (k) {
        list_edges(self, position, self->spec.neighbours + row * k, self->spec.distances + row * k, k);
        return;
    }
    int64_t rows[N_LISTED];
    double distances[N_LISTED];
    cc_walk *walk = &self->walks[worker.id];
    cc_walk_begin(walk, row, INFINITY);
    cc_walk_nearest(walk, &(cc_search){INFINITY, true}, (cc_heap){rows, distances, N_LISTED});
    list_edges(self, position, rows, distances, N_LISTED);
}

/* An edge that now lies within a component gives way to the next of its list. */
static void renew_way(cc_worker worker, int64_t position) {
    const boruvka *self = worker.context;
    const edge_list *list = &self->lists[position];
    way_out *way = &self->ways[position];
    while (way->end != NONE && self->components[way->end] == self->components[position]) {
        const int32_t next = way->n_taken;
        way->end = NONE;
        if (next < N_LISTED) *way = (way_out){list->lengths[next], list->ends[next], next + 1};
    }
    lower_bounds(self, position);
}

/* Writes a branch with its floor raised to the core distances, and says if it leads out. */
static bool note_branch(const boruvka *self, int64_t position, cc_branch branch, cc_branch *noted) {
    const double least = cc_greater(self->cores[position], self->least_cores[branch.node]);
    *noted = (cc_branch){cc_greater(branch.floor, least), branch.node};
    return self->owners[branch.node] != self->components[position];
}

/* Finds a row's way out if it is no longer than `bound`, and else as high a floor as comes free. */
static way_out search(const boruvka *self, cc_walk *walk, int64_t position, double bound) {
    const cc_tree *tree = self->tree;
    const int32_t component = self->components[position];
    const double core = self->cores[position];
    way_out best = {INFINITY, NONE, N_LISTED};
    int64_t best_row = INT64_MAX;
    double unsearched = INFINITY;
    cc_walk_begin(walk, tree->rows[position], bound);
    cc_branch *pending = walk->pending;
    int n_pending = 0;
    for (int i = 0; i < walk->path_length; i++)
        n_pending += note_branch(self, position, walk->path[i], pending + n_pending);
    while (n_pending) {
        const cc_branch branch = pending[--n_pending];
        const cc_node *node = &tree->nodes[branch.node];
        if (!cc_comes_before(branch.floor, node->lowest, best.length, best_row)) continue;
        if (branch.floor > bound) {
            unsearched = branch.floor < unsearched ? branch.floor : unsearched;
        } else if (node->child) {
            double floors[2];
            cc_child_floors(walk, node, floors);
            const int nearer = floors[1] < floors[0];
            for (int turn = 0, side = !nearer; turn < 2; turn++, side = !side) {
                const cc_branch child = {floors[side], node->child + side};
                n_pending += note_branch(self, position, child, pending + n_pending);
            }
        } else {
            uint64_t foreign = 0;
            for (int32_t r = 0; r < node->end - node->begin; r++)
                foreign |= (uint64_t)(self->components[node->begin + r] != component) << r;
            CC_FOR_BITS(r, foreign & cc_measure_leaf(walk, node, best.length)) {
                const int32_t end = node->begin + r;
                const double length = cc_greater(walk->distances[r], cc_greater(core, self->cores[end]));
                if (cc_comes_before(length, tree->rows[end], best.length, best_row))
                    best.length = length, best.end = end, best_row = tree->rows[end];
            }
        }
    }
    return best.length <= bound || best.length < unsearched ? best
                                                            : (way_out){unsearched, NONE, N_LISTED};
}

static void search_rows(cc_worker worker, int64_t block) {
    boruvka *self = worker.context;
    cc_walk *walk = &self->walks[worker.id];
    if (cc_walk_ns(walk) > self->budget_ns) {
        __atomic_store_n(&self->is_over_budget, true, __ATOMIC_RELAXED);
        return;
    }
    const int64_t end = cc_min((block + 1) * CC_LEAF, self->tree->table->n_rows);
    for (int64_t position = block * CC_LEAF; position < end; position++) {
        const int32_t component = self->components[position];
        way_out *way = &self->ways[position];
        if (way->end != NONE || component == self->largest) continue;
        const double bound = bound_of(self, component);
        if (way->length > bound) continue;
        *way = search(self, walk, position, bound);
        lower_bounds(self, position);
    }
}

static void name_components(boruvka *self) {
    const cc_tree *tree = self->tree;
    const int64_t n = tree->table->n_rows;
    memset(self->sizes, 0, (size_t)n * sizeof *self->sizes);
    for (int64_t position = 0; position < n; position++) {
        const int32_t component = (int32_t)cc_find(self->parents, self->components[position]);
        self->components[position] = component;
        if (++self->sizes[component] > self->sizes[self->largest]) self->largest = component;
        if (component == position)
            self->bounds[component] = bits_of(INFINITY), self->ranks[component] = INT64_MAX;
    }
    for (int64_t i = tree->n_nodes - 1; i >= 0; i--) {
        const cc_node *node = &tree->nodes[i];
        const int32_t *parts = node->child ? self->owners + node->child : self->components + node->begin;
        int32_t differences = 0;
        for (int32_t p = 1; p < (node->child ? 2 : node->end - node->begin); p++)
            differences |= parts[p] ^ parts[0];
        self->owners[i] = differences ? NONE : parts[0];
    }
}

/* Writes the edges that join components, and returns their number. */
static int64_t join(const boruvka *self, cc_merge *edges) {
    const cc_tree *tree = self->tree;
    int64_t n_edges = 0;
    for (int64_t position = 0; position < tree->table->n_rows; position++) {
        const way_out way = self->ways[position];
        const int32_t component = self->components[position];
        if (way.end != NONE && way.length == bound_of(self, component))
            self->ranks[component] = cc_min(
                self->ranks[component], cc_edge_rank(tree->rows[position], tree->rows[way.end]));
    }
    for (int32_t component = 0; component < tree->table->n_rows; component++) {
        if (self->components[component] != component || component == self->largest ||
            self->ranks[component] == INT64_MAX)
            continue;
        const cc_merge edge = cc_ranked_edge(self->ranks[component], bound_of(self, component));
        const int64_t a = cc_find(self->parents, tree->positions[edge.a]);
        const int64_t b = cc_find(self->parents, tree->positions[edge.b]);
        if (a == b) continue; /* both took this edge */
        cc_union(self->parents, a, b);
        edges[n_edges++] = edge;
    }
    return n_edges;
}

static void place_cores(const boruvka *self) {
    const cc_tree *tree = self->tree;
    for (int64_t position = 0; position < tree->table->n_rows; position++)
        self->cores[position] = self->spec.cores[tree->rows[position]];
    for (int64_t i = tree->n_nodes - 1; i >= 0; i--) {
        const cc_node *node = &tree->nodes[i];
        const double *parts = node->child ? self->least_cores + node->child : self->cores + node->begin;
        self->least_cores[i] = parts[cc_argmin(parts, node->child ? 2 : node->end - node->begin)];
    }
}

static void prepare(boruvka *self) {
    cc_arena *arena = &self->run->arena;
    const int64_t n = self->tree->table->n_rows;
    self->lists = CC_NEW(arena, edge_list, n);
    self->ways = CC_NEW(arena, way_out, n);
    self->cores = CC_NEW(arena, double, n);
    self->components = CC_NEW(arena, int32_t, n);
    self->parents = cc_forest_new(arena, n);
    self->bounds = CC_NEW(arena, int64_t, n);
    self->ranks = CC_NEW(arena, int64_t, n);
    self->sizes = CC_NEW(arena, int32_t, n);
    self->owners = CC_NEW(arena, int32_t, self->tree->n_nodes);
    self->least_cores = CC_NEW(arena, double, self->tree->n_nodes);
    if (!cc_ok(self->run)) return;
    for (int32_t position = 0; position < n; position++) self->components[position] = position;
    if (self->spec.cores) place_cores(self);
    const double row_ns = self->spec.n_neighbours ? 20 * (double)self->spec.n_neighbours
                                                  : 300 + 2 * self->walks->query_ns;
    cc_parallel_for(self->run, cc_tile_job(cc_split(n, row_ns), self), start_list);
}

bool cc_span_by_index(cc_run *run, const catclust_source *source, cc_spanning_spec spec,
                      double budget_ns, cc_merge *edges) {
    const int64_t n = cc_count_leaves(source);
    cc_walk *walks = cc_choose_walks(run, source, (cc_search){INFINITY, true, .route = spec.route}, N_LISTED);
    if (!walks || LEAST_SEARCHES * (double)n * walks->query_ns > budget_ns) return false;
    boruvka self = {run, walks->tree, walks, spec, budget_ns / run->n_threads};
    prepare(&self);
    const cc_blocks blocks = cc_split(cc_ceil_div(n, CC_LEAF), CC_LEAF * (300 + 2 * walks->query_ns));
    for (int64_t n_edges = 0, n_new; n_edges < n - 1 && cc_continue(run); n_edges += n_new) {
        run->progress = 1 - log((double)(n - n_edges)) / log((double)n);
        name_components(&self);
        cc_parallel_for(run, cc_tile_job(cc_split(n, 10), &self), renew_way);
        cc_parallel_for(run, cc_tile_job(blocks, &self), search_rows);
        if (!cc_ok(run) || self.is_over_budget || !(n_new = join(&self, edges + n_edges))) return false;
    }
    return true;
}
