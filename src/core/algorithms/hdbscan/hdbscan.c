/* HDBSCAN* (Campello, Moulavi and Sander, 2013) on the distinct rows: core distances, the spanning
 * tree under mutual reachability, the condensed tree and the selection. */
#include "algorithms/hdbscan/hdbscan.h"

#include <math.h>

#include "algorithms/hdbscan/condense.h"
#include "algorithms/hierarchical/spanning.h"
#include "distance/checked.h"
#include "distance/dedup.h"
#include "index/k_distance.h"
#include "index/route.h"
#include "runtime/stage.h"

static const double SLACK = 1 - 1e-10; /* for the rounding in a sum of weights */

typedef struct {
    catclust_condensed_tree tree;
    cc_arena arena;
} owned_tree;

/* Both searches share one index, which is freed with the neighbours before the tree is condensed.
 */
static cc_reachability_tree span(cc_run *run, const catclust_source *source, const double *weights,
                                 double min_samples) {
    const int64_t n = cc_count_leaves(source);
    double *cores = CC_NEW(&run->arena, double, n), *lengths = CC_NEW(&run->arena, double, n);
    int64_t *ends = CC_NEW(&run->arena, int64_t, 2 * n);
    const cc_arena mark = run->arena;
    cc_merge *edges = CC_NEW(&run->arena, cc_merge, n);
    const cc_tree *index = cc_shared_tree(run, source, n, CC_QUICKEST);
    const cc_k_distance_spec reach = {weights, min_samples * SLACK, .tree = index};
    cc_neighbour_lists lists = {0};
    CC_STAGE(run, 0.5, cc_k_distances, source, reach, cores, &lists);
    const cc_spanning_spec spec = {cores, lists.width, lists.rows, lists.distances, .tree = index};
    CC_STAGE(run, 0.98, cc_spanning_tree, source, spec, edges);
    for (int64_t i = 0; i < n - 1 && cc_ok(run); i++)
        ends[2 * i] = edges[i].a, ends[2 * i + 1] = edges[i].b, lengths[i] = edges[i].height;
    cc_arena_free(lists.arena);
    cc_arena_rewind(&run->arena, mark);
    return (cc_reachability_tree){n, ends, lengths, cores, weights};
}

/* The tree is in `arena`, and its arrays have room for the n given rows. */
static cc_condensed_tree cluster(cc_run *run, cc_arena *arena, const cc_dedup *dedup, int64_t n,
                                 const catclust_hdbscan_spec *spec, int32_t *labels,
                                 double *strengths) {
    const cc_reachability_tree spanning =
        span(run, &dedup->source, dedup->weights, spec->min_samples);
    const double least = spec->min_cluster_size * SLACK;
    double total = 0;
    for (int64_t row = 0; row < spanning.n_rows; row++) total += cc_weight(dedup->weights, row);
    const int64_t capacity = 2 * (int64_t)fmin((double)spanning.n_rows, 1 + total / least);
    cc_condensed_tree tree = {CC_NEW(arena, catclust_condensed_cluster, capacity), capacity};
    tree.row_clusters = CC_NEW(arena, int32_t, n);
    tree.row_lambdas = CC_NEW(arena, double, n);
    run->arena.failed |= arena->failed;
    const cc_cluster_selection selection = {spec->leaves, spec->allow_root && total >= least};
    CC_STAGE(run, 1, cc_condense, &spanning, least, &tree);
    CC_STAGE(run, 1, cc_select_clusters, &tree, spanning.n_rows, selection, labels, strengths);
    return tree;
}

static bool is_valid(const catclust_hdbscan_spec *spec) {
    return spec && spec->min_cluster_size > 0 && spec->min_cluster_size < INFINITY &&
           spec->min_samples > 0 && spec->min_samples < INFINITY;
}

catclust_status cc_hdbscan(const catclust_source *source, const double *weights,
                           const catclust_hdbscan_spec *spec, int32_t *labels, double *strengths,
                           catclust_condensed_tree **tree, bool *is_distinct,
                           const catclust_options *options) {
    if (tree) *tree = NULL;
    const int64_t n = cc_count_leaves(source);
    if (n < 1 || !is_valid(spec) || !labels) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_arena arena = {0};
    owned_tree *made = CC_NEW(&arena, owned_tree, 1);
    run.arena.failed |= arena.failed;
    if (!strengths) strengths = CC_NEW(&run.arena, double, n);
    cc_dedup dedup;
    cc_fold_copies(&run, source, weights, n - 1, &dedup);
    const cc_condensed_tree found = cluster(&run, &arena, &dedup, n, spec, labels, strengths);
    if (cc_ok(&run)) {
        cc_dedup_expand(&dedup, labels, sizeof *labels);
        cc_dedup_expand(&dedup, strengths, sizeof *strengths);
        cc_dedup_expand(&dedup, found.row_clusters, sizeof *found.row_clusters);
        cc_dedup_expand(&dedup, found.row_lambdas, sizeof *found.row_lambdas);
        for (int64_t row = 0; is_distinct && row < n; row++)
            is_distinct[row] = !dedup.firsts || dedup.firsts[dedup.inverse[row]] == row;
    }
    if (cc_ok(&run) && tree) {
        *made = (owned_tree){
            {found.n_clusters, found.clusters, found.row_clusters, found.row_lambdas}, arena};
        *tree = &made->tree;
    } else {
        cc_arena_free(arena);
    }
    cc_dedup_close(&dedup);
    return cc_end(&run);
}

catclust_status catclust_hdbscan(const catclust_source *source, const double *weights,
                                 const catclust_hdbscan_spec *spec, int32_t *labels,
                                 double *strengths, catclust_condensed_tree **tree,
                                 const catclust_options *options) {
    if (tree) *tree = NULL;
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, weights);
    CC_STAGE(&run, 1, cc_hdbscan, source, checked.weights, spec, labels, strengths, tree, NULL);
    return cc_end(&run);
}

void catclust_condensed_tree_free(catclust_condensed_tree *tree) {
    if (tree) cc_arena_free(((owned_tree *)tree)->arena);
}
