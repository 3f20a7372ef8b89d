#include "algorithms/twostep/cf_tree.h"

#include <math.h>
#include <stdlib.h>

#include "algorithms/twostep/twostep.h"

enum { NONE = -1, OVERFULL = CC_BATCH + 1, FEWEST_ENTRIES = 2 };

static cc_feature entry(const cc_cf_tree *tree, const cc_cf_node *node, int i) {
    return cc_feature_at(node->level ? &tree->sums : &tree->leaves, node->entries[i]);
}

void cc_cf_tree_entries(const cc_cf_tree *tree, const cc_cf_node *node, cc_feature features[]) {
    for (int i = 0; i < node->n_entries; i++) features[i] = entry(tree, node, i);
}

static void sum_entries(cc_cf_tree *tree, int32_t index) {
    const cc_cf_node *node = &tree->nodes[index];
    cc_feature sum = cc_feature_at(&tree->sums, index);
    cc_feature_copy(tree->model->layout, sum, entry(tree, node, 0));
    for (int i = 1; i < node->n_entries; i++)
        cc_feature_add(tree->model->layout, sum, entry(tree, node, i));
}

void cc_cf_tree_resum(cc_cf_tree *tree) {
    for (int level = 0; level < tree->nodes[tree->root].level; level++)
        for (int32_t index = 0; index < tree->n_nodes; index++)
            if (tree->nodes[index].level == level) sum_entries(tree, index);
}

static void clear(cc_cf_tree *tree) {
    tree->n_leaves = tree->root = 0;
    tree->n_nodes = 1;
    tree->nodes[0] = (cc_cf_node){0};
}

cc_cf_tree cc_cf_tree_new(cc_run *run, const cc_likelihood *model, int32_t max_leaves,
                          double *leaves) {
    int64_t capacity = (int64_t)max_leaves + 1;
    cc_cf_tree tree = {run, model, .max_leaves = max_leaves};
    tree.leaves = cc_features_over(&run->arena, model->layout, leaves, capacity);
    tree.nodes = CC_NEW(&run->arena, cc_cf_node, capacity);
    tree.sums = cc_features_new(&run->arena, model->layout, capacity);
    tree.separations = CC_NEW(&run->arena, double, capacity);
    if (cc_ok(run)) clear(&tree);
    return tree;
}

static void measure_siblings(const cc_cf_tree *tree, const cc_cf_node *node,
                             double out[][OVERFULL]) {
    cc_feature features[OVERFULL];
    cc_cf_tree_entries(tree, node, features);
    for (int i = 0; i < node->n_entries; i++) {
        if (i > 0) tree->run->kernels->gains(tree->model, features[i], features, i, out[i]);
        for (int j = 0; j < i; j++) out[j][i] = out[i][j];
        out[i][i] = 0;
    }
}

/* Each entry goes with the nearer of the two that are farthest apart. Returns the new node. */
static int32_t split(cc_cf_tree *tree, int32_t index) {
    const cc_cf_node full = tree->nodes[index];
    double distances[OVERFULL][OVERFULL], leaning[OVERFULL];
    measure_siblings(tree, &full, distances);
    int a = 0, b = 1, n_staying = 0;
    for (int i = 0; i < OVERFULL; i++)
        for (int j = i + 1; j < OVERFULL; j++)
            if (distances[i][j] > distances[a][b]) a = i, b = j;

    int order[OVERFULL];
    for (int i = 0; i < OVERFULL; i++) {
        leaning[i] = distances[i][a] - distances[i][b];
        n_staying += leaning[i] <= 0;
        int at = i;
        for (; at > 0 && leaning[order[at - 1]] > leaning[i]; at--) order[at] = order[at - 1];
        order[at] = i;
    }
    n_staying = (int)cc_max(FEWEST_ENTRIES, cc_min(n_staying, OVERFULL - FEWEST_ENTRIES));

    int32_t sibling = tree->n_nodes++;
    tree->nodes[index] = tree->nodes[sibling] = (cc_cf_node){.level = full.level};
    for (int i = 0; i < OVERFULL; i++) {
        cc_cf_node *node = &tree->nodes[i < n_staying ? index : sibling];
        node->entries[node->n_entries++] = full.entries[order[i]];
    }
    sum_entries(tree, index);
    sum_entries(tree, sibling);
    return sibling;
}

static int nearest_entry(const cc_cf_tree *tree, const cc_cf_node *node, cc_feature feature,
                         double *distance) {
    cc_feature features[CC_BATCH];
    double distances[CC_BATCH];
    cc_cf_tree_entries(tree, node, features);
    tree->run->kernels->gains(tree->model, feature, features, node->n_entries, distances);
    int nearest = (int)cc_argmin(distances, node->n_entries);
    *distance = distances[nearest];
    return nearest;
}

/* Returns the node that was split off from this one, or NONE. */
static int32_t insert_below(cc_cf_tree *tree, int32_t index, cc_feature feature, double threshold) {
    cc_cf_node *node = &tree->nodes[index];
    double distance = INFINITY;
    int nearest = node->n_entries ? nearest_entry(tree, node, feature, &distance) : NONE;
    int32_t added = NONE;
    if (node->level > 0 || distance <= threshold) {
        cc_feature_add(tree->model->layout, entry(tree, node, nearest), feature);
        if (node->level > 0) added = insert_below(tree, node->entries[nearest], feature, threshold);
    } else {
        added = tree->n_leaves++;
        cc_feature_copy(tree->model->layout, cc_feature_at(&tree->leaves, added), feature);
    }
    if (added != NONE) node->entries[node->n_entries++] = added;
    return node->n_entries == OVERFULL ? split(tree, index) : NONE;
}

static void insert(cc_cf_tree *tree, cc_feature feature, double threshold) {
    int32_t sibling = insert_below(tree, tree->root, feature, threshold);
    if (sibling == NONE) return;
    tree->nodes[tree->n_nodes] =
        (cc_cf_node){{tree->root, sibling}, 2, tree->nodes[sibling].level + 1};
    tree->root = tree->n_nodes++;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void find_separations(cc_worker worker, int64_t index) {
    const cc_cf_tree *tree = worker.context;
    const cc_cf_node *node = &tree->nodes[index];
    if (node->level > 0) return;
    double distances[OVERFULL][OVERFULL];
    measure_siblings(tree, node, distances);
    for (int i = 0; i < node->n_entries; i++) {
        double separation = INFINITY;
        for (int j = 0; j < node->n_entries; j++)
            if (j != i && distances[i][j] < separation) separation = distances[i][j];
        tree->separations[node->entries[i]] = separation;
    }
}

/* The median distance from a leaf to its nearest sibling, unless that is too small a step. */
static double next_threshold(cc_cf_tree *tree) {
    cc_job job = {tree->n_nodes, 4 * cc_batch_ns(tree->model->layout), .context = tree};
    cc_parallel_for(tree->run, job, find_separations);
    qsort(tree->separations, (size_t)tree->n_leaves, sizeof *tree->separations, ascending);
    double least = tree->threshold > 0 ? 1.5 * tree->threshold : 0x1p-20 * tree->model->row_weight;
    return fmin(fmax(tree->separations[tree->n_leaves / 2], least), 0x1p1000);
}

/* A leaf never moves to a later place, so the new tree can be built over the old one. */
static void rebuild(cc_cf_tree *tree) {
    tree->threshold = next_threshold(tree);
    int32_t n_old = tree->n_leaves;
    clear(tree);
    for (int32_t old = 0; old < n_old && cc_continue(tree->run); old++) {
        bool may_absorb = old - tree->n_leaves < n_old / 2;
        insert(tree, cc_feature_at(&tree->leaves, old), may_absorb ? tree->threshold : -1);
    }
}

void cc_cf_tree_insert(cc_cf_tree *tree, cc_feature feature) {
    insert(tree, feature, tree->threshold);
    while (tree->n_leaves > tree->max_leaves) rebuild(tree);
}

catclust_status cc_twostep_condense(const cc_likelihood *model, const double *summaries,
                                    int64_t n_summaries, cc_leaves *leaves,
                                    const catclust_options *options) {
    if (!cc_summaries_are_valid(model, summaries, n_summaries) || !cc_leaves_are_valid(leaves))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_cf_tree tree = cc_cf_tree_new(&run, model, leaves->most, leaves->summaries);
    cc_features next = cc_features_new(&run.arena, model->layout, 1);
    for (int64_t i = 0; i < n_summaries && cc_continue(&run); i++) {
        cc_feature_set_summary(model->layout, cc_feature_at(&next, 0), summaries + i * next.width);
        cc_cf_tree_insert(&tree, cc_feature_at(&next, 0));
        run.progress = (double)(i + 1) / (double)n_summaries;
    }
    leaves->count = tree.n_leaves;
    return cc_end(&run);
}
