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
    LEAST_SHARING = 3,  /* rows of a leaf that repay a common frontier */
    WIDEST_FRONTIER = CC_TREE_DEPTH,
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
    int32_t *leaves;     /* in order of position */
    int64_t n_leaves;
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
        for (; at > 0 && cc_comes_before(length, rows[i], list->lengths[at - 1], kept[at - 1]);
             at--)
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
        const int64_t soon = self->tree->rows[cc_min(position + 8, self->tree->table->n_rows - 1)];
        __builtin_prefetch(self->spec.neighbours + soon * k),
            __builtin_prefetch(self->spec.distances + soon * k);
        list_edges(self, position, self->spec.neighbours + row * k, self->spec.distances + row * k,
                   k);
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

/* A search for ways out of a component, from rows whose core distances are at least `core`. */
typedef struct {
    int32_t component;
    double core, bound;
    double unsearched; /* a floor for all that was beyond the bound */
    cc_branch pending[WIDEST_FRONTIER + CC_TREE_DEPTH];
    int n_pending;
} searching;

static void push(const boruvka *self, searching *search, double floor, int64_t node) {
    floor = cc_greater(floor, cc_greater(search->core, self->least_cores[node]));
    const bool leads_out = self->owners[node] != search->component;
    const double passed_over = (leads_out & (floor > search->bound)) ? floor : INFINITY;
    search->unsearched = passed_over < search->unsearched ? passed_over : search->unsearched;
    search->pending[search->n_pending] = (cc_branch){floor, node};
    search->n_pending += leads_out & (floor <= search->bound);
}

static void push_children(const boruvka *self, cc_walk *walk, searching *search,
                          const cc_node *node) {
    double floors[2];
    cc_child_floors(walk, node, floors);
    const int nearer = floors[1] < floors[0];
    push(self, search, floors[!nearer], node->child + !nearer);
    push(self, search, floors[nearer], node->child + nearer);
}

/* The small nodes that any row of a leaf could find a way out in, with the nearest first. */
typedef struct {
    cc_branch branches[WIDEST_FRONTIER];
    int count;
    double unsearched;
} frontier;

/* Returns false if it would be too wide to be of use. */
static bool find_frontier(const boruvka *self, cc_walk *walk, int32_t leaf, int32_t component,
                          frontier *found) {
    searching search;
    search.component = component, search.core = self->least_cores[leaf];
    search.bound = bound_of(self, component), search.unsearched = INFINITY, search.n_pending = 0;
    cc_box_query_cover(&walk->box_query, self->tree, leaf);
    push(self, &search, 0, 0);
    for (found->count = 0; search.n_pending;) {
        const cc_branch branch = search.pending[--search.n_pending];
        const cc_node *node = &self->tree->nodes[branch.node];
        if (node->end - node->begin > 2 * CC_LEAF)
            push_children(self, walk, &search, node);
        else if (found->count < WIDEST_FRONTIER)
            found->branches[found->count++] = branch;
        else
            return false;
    }
    found->unsearched = search.unsearched;
    return true;
}

/* Finds a row's way out if it is within the bound, and else as high a floor as comes free. It
 * starts from the frontier, if there is one. */
static way_out find_way(const boruvka *self, cc_walk *walk, int64_t position,
                        const frontier *from) {
    if (from && !from->count) return (way_out){from->unsearched, NONE, N_LISTED};
    const cc_tree *tree = self->tree;
    searching search;
    search.component = self->components[position], search.core = self->cores[position];
    search.bound = bound_of(self, search.component), search.n_pending = 0;
    search.unsearched = from ? from->unsearched : INFINITY;
    cc_walk_begin(walk, tree->rows[position], search.bound);
    for (int i = 0; i < (from ? from->count : walk->path_length); i++) {
        const cc_branch start = from ? from->branches[from->count - 1 - i] : walk->path[i];
        push(self, &search, start.floor, start.node);
    }
    way_out best = {INFINITY, NONE, N_LISTED};
    for (int64_t best_row = INT64_MAX; search.n_pending;) {
        const cc_branch branch = search.pending[--search.n_pending];
        const cc_node *node = &tree->nodes[branch.node];
        if (!cc_comes_before(branch.floor, node->lowest, best.length, best_row)) continue;
        if (node->child) {
            push_children(self, walk, &search, node);
            continue;
        }
        CC_FOR_BITS(r, cc_measure_leaf(walk, node, best.length)) {
            const int32_t end = node->begin + r;
            const double length =
                cc_greater(walk->distances[r], cc_greater(search.core, self->cores[end]));
            if (cc_comes_before(length, tree->rows[end], best.length, best_row) &&
                self->components[end] != search.component)
                best.length = length, best.end = end, best_row = tree->rows[end];
        }
    }
    return best.length <= search.bound || best.length < search.unsearched
               ? best
               : (way_out){search.unsearched, NONE, N_LISTED};
}

static bool needs_search(const boruvka *self, int64_t position) {
    const int32_t component = self->components[position];
    return self->ways[position].end == NONE && component != self->largest &&
           self->ways[position].length <= bound_of(self, component);
}

/* The rows of a leaf that are in one component share the top of their searches. */
static void search_leaf(cc_worker worker, int64_t index) {
    boruvka *self = worker.context;
    cc_walk *walk = &self->walks[worker.id];
    if (cc_walk_ns(walk) > self->budget_ns) {
        __atomic_store_n(&self->is_over_budget, true, __ATOMIC_RELAXED);
        return;
    }
    const int32_t leaf = self->leaves[index], begin = self->tree->nodes[leaf].begin;
    uint64_t waiting = 0;
    for (int32_t r = 0; r < self->tree->nodes[leaf].end - begin; r++)
        waiting |= (uint64_t)needs_search(self, begin + r) << r;
    while (waiting) {
        const int32_t component = self->components[begin + __builtin_ctzll(waiting)];
        uint64_t sharing = 0;
        CC_FOR_BITS(r, waiting)
            sharing |= (uint64_t)(self->components[begin + r] == component) << r;
        if (isinf(bound_of(self, component))) sharing &= -sharing; /* one row will set a bound */
        waiting ^= sharing;
        frontier shared;
        const bool is_shared = __builtin_popcountll(sharing) >= LEAST_SHARING &&
                               find_frontier(self, walk, leaf, component, &shared);
        CC_FOR_BITS(r, sharing) {
            if (!needs_search(self, begin + r)) continue;
            self->ways[begin + r] = find_way(self, walk, begin + r, is_shared ? &shared : NULL);
            lower_bounds(self, begin + r);
        }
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
        const int32_t *parts =
            node->child ? self->owners + node->child : self->components + node->begin;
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
        const double *parts =
            node->child ? self->least_cores + node->child : self->cores + node->begin;
        self->least_cores[i] = parts[cc_argmin(parts, node->child ? 2 : node->end - node->begin)];
    }
}

static void list_leaves(boruvka *self, int32_t index) {
    const int32_t child = self->tree->nodes[index].child;
    if (!child) self->leaves[self->n_leaves++] = index;
    for (int side = 0; child && side < 2; side++) list_leaves(self, child + side);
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
    self->leaves = CC_NEW(arena, int32_t, self->tree->n_nodes);
    if (!cc_ok(self->run)) return;
    list_leaves(self, 0);
    for (int32_t position = 0; position < n; position++) self->components[position] = position;
    if (self->spec.cores) place_cores(self);
    const double row_ns = self->spec.n_neighbours ? 20 * (double)self->spec.n_neighbours
                                                  : 300 + 2 * self->walks->query_ns;
    cc_parallel_for(self->run, cc_tile_job(cc_split(n, row_ns), self), start_list);
}

bool cc_span_by_index(cc_run *run, const catclust_source *source, cc_spanning_spec spec,
                      double budget_ns, cc_merge *edges) {
    const int64_t n = cc_count_leaves(source);
    cc_walk *walks = cc_choose_walks(
        run, source, (cc_search){INFINITY, true, .tree = spec.tree, spec.route}, N_LISTED);
    if (!walks || LEAST_SEARCHES * (double)n * walks->query_ns > budget_ns) return false;
    boruvka self = {run, walks->tree, walks, spec, budget_ns / run->n_threads};
    prepare(&self);
    const cc_blocks blocks = cc_split(self.n_leaves, CC_LEAF * (300 + 2 * walks->query_ns));
    for (int64_t n_edges = 0, n_new; n_edges < n - 1 && cc_continue(run); n_edges += n_new) {
        run->progress = 1 - log((double)(n - n_edges)) / log((double)n);
        name_components(&self);
        cc_parallel_for(run, cc_tile_job(cc_split(n, 10), &self), renew_way);
        cc_parallel_for(run, cc_tile_job(blocks, &self), search_leaf);
        if (!cc_ok(run) || self.is_over_budget || !(n_new = join(&self, edges + n_edges)))
            return false;
    }
    return true;
}
