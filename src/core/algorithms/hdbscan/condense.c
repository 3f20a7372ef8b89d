/* HDBSCAN* (Campello, Moulavi and Sander, 2013), from the spanning tree on.
 *
 * The tree is condensed from its shortest edges up, so no dendrogram is built. All the edges of one
 * length are joined before any component is judged. The result is therefore that of the graph's
 * level sets, whichever of the minimum spanning trees is given. */
#include "algorithms/hdbscan/condense.h"

#include <math.h>

#include "runtime/run.h"
#include "runtime/union_find.h"

static const double TIE = 1 + 1e-10;       /* values within this factor differ only by rounding */
static const double LEAST_LENGTH = 1e-150; /* keeps weights times lambdas finite */
enum { NONE = -1, EDGES_PER_POLL = 1 << 16 };

/* Each list is a ring, known by any of its members, so that two are joined in one step. */
typedef struct {
    double weight;
    int32_t loose;    /* its rows that are in no cluster yet */
    int32_t clusters; /* its topmost clusters: several only while a level is being joined */
} component;

typedef struct {
    cc_run *run;
    const cc_reachability_tree *spanning;
    cc_condensed_tree *tree;
    double min_cluster_size, least_length;
    int64_t *parents;
    component *components; /* at the roots of `parents` */
    int32_t *next_row, *next_cluster;
} condensing;

static int32_t join_rings(int32_t *next, int32_t a, int32_t b) {
    if (a == NONE || b == NONE) return a == NONE ? b : a;
    int32_t after_a = next[a];
    next[a] = next[b];
    next[b] = after_a;
    return a;
}

static double lambda_of(const condensing *self, double length) {
    return 1 / (length > self->least_length ? length : self->least_length);
}

/* Moves a cluster's birth back to `lambda`. Its weight has not changed in between. */
static void prolong(catclust_condensed_cluster *cluster, double lambda) {
    cluster->stability += cluster->size * (cluster->birth - lambda);
    cluster->birth = lambda;
}

/* Starts a cluster that dies at `lambda`, by splitting into those of the component if any. */
static bool open_cluster(condensing *self, component *whole, double lambda) {
    cc_condensed_tree *tree = self->tree;
    if (!cc_require(self->run, tree->n_clusters < tree->capacity)) return false;
    const int32_t opened = (int32_t)tree->n_clusters++;
    tree->clusters[opened] =
        (catclust_condensed_cluster){lambda, lambda, .parent = NONE, .label = NONE};
    for (int32_t c = whole->clusters; c != NONE && tree->clusters[c].parent == NONE;
         c = self->next_cluster[c]) {
        prolong(&tree->clusters[c], lambda);
        tree->clusters[c].parent = opened;
    }
    whole->clusters = self->next_cluster[opened] = opened;
    return true;
}

/* Makes one cluster of a component as it is at `lambda`. To do so again changes nothing. */
static void settle(condensing *self, component *whole, double lambda) {
    bool goes_on =
        whole->clusters != NONE && self->next_cluster[whole->clusters] == whole->clusters;
    if (!goes_on && !open_cluster(self, whole, lambda)) return;
    catclust_condensed_cluster *cluster = &self->tree->clusters[whole->clusters];
    prolong(cluster, lambda);
    cluster->size = whole->weight;
    if (whole->loose == NONE) return;
    int32_t row = whole->loose;
    do {
        self->tree->row_clusters[row] = whole->clusters;
        self->tree->row_lambdas[row] = lambda;
    } while ((row = self->next_row[row]) != whole->loose);
    whole->loose = NONE;
}

/* The copies that a heavy row stands for are a cluster from their core distance on. */
static void settle_if_heavy(condensing *self, int64_t root, double length) {
    component *own = &self->components[root];
    if (own->weight < self->min_cluster_size || own->clusters != NONE) return;
    const double core = self->spanning->cores[root];
    if (self->next_row[root] == root && core * TIE < length)
        settle(self, own, lambda_of(self, core));
}

static void join(condensing *self, const int64_t ends[2], double length) {
    const int64_t a = cc_find(self->parents, ends[0]), b = cc_find(self->parents, ends[1]);
    if (!cc_require(self->run, a != b)) return;
    settle_if_heavy(self, a, length);
    settle_if_heavy(self, b, length);
    const component first = self->components[a], second = self->components[b];
    self->components[cc_union(self->parents, a, b)] = (component){
        first.weight + second.weight, join_rings(self->next_row, first.loose, second.loose),
        join_rings(self->next_cluster, first.clusters, second.clusters)};
}

/* Takes the edges that are as long as edge `first`, and returns the next. */
static int64_t join_level(condensing *self, int64_t first) {
    const cc_reachability_tree *spanning = self->spanning;
    const double length = spanning->lengths[first];
    int64_t end = first;
    for (; end < spanning->n_rows - 1 && spanning->lengths[end] <= length * TIE; end++)
        join(self, spanning->ends + 2 * end, length);
    for (int64_t edge = first; edge < end; edge++) {
        component *whole = &self->components[cc_find(self->parents, spanning->ends[2 * edge])];
        if (whole->weight >= self->min_cluster_size) settle(self, whole, lambda_of(self, length));
    }
    return end;
}

static bool is_valid(const cc_reachability_tree *spanning) {
    const int64_t n = spanning->n_rows;
    if (n < 1 || n > INT32_MAX / 2 || !spanning->cores) return false;
    if (n > 1 && (!spanning->ends || !spanning->lengths)) return false;
    for (int64_t i = 0; i < 2 * (n - 1); i++)
        if (spanning->ends[i] < 0 || spanning->ends[i] >= n) return false;
    for (int64_t i = 0; i < n - 1; i++)
        if (!(spanning->lengths[i] >= (i ? spanning->lengths[i - 1] : 0))) return false;
    return true;
}

/* The finest difference that the rows show. Equal rows are not known to be any nearer than that,
 * and at an infinite lambda a few of them would outweigh any cluster. */
static double least_length(const cc_reachability_tree *spanning) {
    double least = INFINITY;
    for (int64_t i = 0; i < spanning->n_rows; i++) {
        const double core = spanning->cores[i], length = i ? spanning->lengths[i - 1] : 0;
        if (core > 0 && core < least) least = core;
        if (length > 0 && length < least) least = length;
    }
    return isinf(least) ? 1 : fmax(least, LEAST_LENGTH);
}

catclust_status cc_condense(const cc_reachability_tree *spanning, double min_cluster_size,
                            cc_condensed_tree *tree, const catclust_options *options) {
    if (!spanning || !is_valid(spanning) || !(min_cluster_size > 0) || !tree || !tree->clusters ||
        tree->capacity < 1 || !tree->row_clusters || !tree->row_lambdas)
        return CATCLUST_INVALID;
    const int64_t n = spanning->n_rows;
    cc_run run = cc_begin(options);
    condensing self = {&run, spanning, tree, min_cluster_size, least_length(spanning)};
    self.parents = cc_forest_new(&run.arena, n);
    self.components = CC_NEW(&run.arena, component, n);
    self.next_row = CC_NEW(&run.arena, int32_t, n);
    self.next_cluster = CC_NEW(&run.arena, int32_t, tree->capacity);
    if (!cc_ok(&run)) return cc_end(&run);

    tree->n_clusters = 0;
    for (int32_t row = 0; row < n; row++) {
        self.components[row] =
            (component){spanning->weights ? spanning->weights[row] : 1, row, NONE};
        self.next_row[row] = row;
    }
    for (int64_t edge = 0, next_poll = 0; edge < n - 1 && cc_ok(&run);) {
        if ((edge = join_level(&self, edge)) < next_poll) continue;
        next_poll = edge + EDGES_PER_POLL;
        run.progress = (double)edge / (double)n;
        cc_continue(&run);
    }
    if (cc_ok(&run) && !tree->n_clusters) /* one row, or too few for a cluster */
        settle(&self, self.components,
               lambda_of(&self, n > 1 ? spanning->lengths[n - 2] : spanning->cores[0]));
    if (cc_ok(&run)) prolong(&tree->clusters[tree->n_clusters - 1], 0);
    return cc_end(&run);
}

/* Sets each cluster's owner: the selected cluster that it is or is part of, or NONE. On a tie in
 * stability, a parent wins over its children. */
static void find_owners(cc_arena *arena, const cc_condensed_tree *tree,
                        cc_cluster_selection selection, int32_t *owners) {
    const int32_t root = (int32_t)tree->n_clusters - 1;
    double *best_below = CC_NEW(arena, double, tree->n_clusters);
    bool *splits = CC_NEW(arena, bool, tree->n_clusters);
    if (arena->failed) return;
    for (int32_t c = 0; c <= root; c++) {
        const catclust_condensed_cluster *own = &tree->clusters[c];
        bool wins = selection.leaves ? !splits[c] : own->stability * TIE >= best_below[c];
        owners[c] = wins && (c < root || selection.allow_root) ? c : NONE;
        if (c == root) break;
        best_below[own->parent] += wins ? own->stability : best_below[c];
        splits[own->parent] = true;
    }
    for (int32_t c = root - 1; c >= 0; c--)
        if (owners[tree->clusters[c].parent] != NONE) owners[c] = owners[tree->clusters[c].parent];
}

catclust_status cc_select_clusters(cc_condensed_tree *tree, int64_t n_rows,
                                   cc_cluster_selection selection, int32_t *labels,
                                   double *strengths, const catclust_options *options) {
    if (!tree || tree->n_clusters < 1 || !labels || !strengths) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    int32_t *owners = CC_NEW(&run.arena, int32_t, tree->n_clusters), n_labels = 0;
    find_owners(&run.arena, tree, selection, owners);
    if (!cc_ok(&run)) return cc_end(&run);

    catclust_condensed_cluster *clusters = tree->clusters;
    for (int64_t c = 0; c < tree->n_clusters; c++) clusters[c].label = NONE;
    for (int64_t row = 0; row < n_rows; row++) {
        const int32_t owner = owners[tree->row_clusters[row]];
        labels[row] = NONE;
        strengths[row] = 0;
        if (owner == NONE) continue;
        catclust_condensed_cluster *own = &clusters[owner];
        const double lambda = tree->row_lambdas[row];
        if (own->parent == NONE && lambda < own->death) continue;
        if (own->label == NONE) own->label = n_labels++;
        labels[row] = own->label;
        strengths[row] = lambda < own->death ? lambda / own->death : 1;
    }
    for (int64_t c = 0; c < tree->n_clusters; c++)
        if (owners[c] != NONE) clusters[c].label = clusters[owners[c]].label;
    return cc_end(&run);
}
