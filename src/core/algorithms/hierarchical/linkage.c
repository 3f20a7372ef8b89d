/* The choice of a route and a driver for each method. */
#include <math.h>

#include "algorithms/hierarchical/hierarchical.h"
#include "algorithms/hierarchical/spanning.h"
#include "index/bitmaps.h"

/* Fails the run unless all are positive and finite. */
static cc_weights weights_new(cc_run *run, const catclust_source *source, const double *given) {
    int64_t n = cc_count_leaves(source);
    cc_weights weights = {CC_NEW(&run->arena, double, n + CC_TILE), .copy = 1, .are_ones = true};
    for (int64_t row = 0; row < n + CC_TILE && cc_ok(run); row++) {
        double weight = weights.of[row] = given && row < n ? given[row] : 1;
        if (!(weight > 0 && weight < INFINITY)) run->status = CATCLUST_INVALID;
        weights.copy = fmin(weights.copy, weight);
        weights.are_ones &= weight == 1;
    }
    return weights;
}

static bool is_valid(const catclust_source *source, const catclust_linkage_spec *spec) {
    return cc_count_leaves(source) > 0 && spec && (unsigned)spec->method <= CATCLUST_MEDIAN &&
           (spec->method != CATCLUST_FLEXIBLE || (spec->beta >= -1 && spec->beta < 1));
}

/* Flexible linkage keeps unions no nearer than their parts too, but its distances depend on the
 * order of the merges, which the chain does not keep. */
static bool allows_chain(catclust_linkage_method method) {
    return method == CATCLUST_COMPLETE || method == CATCLUST_AVERAGE ||
           method == CATCLUST_WEIGHTED || method == CATCLUST_WARD;
}

static void agglomerate(cc_run *run, const catclust_source *source, cc_weights weights,
                        catclust_linkage_spec spec, cc_merge *merges) {
    if (spec.method == CATCLUST_SINGLE) { /* is the spanning tree (Gower and Ross, 1969) */
        cc_span(run, source, (cc_spanning_spec){0}, merges);
        return;
    }
    bool has_centres = cc_centres_suffice(source, spec.method);
    cc_active_set *active =
        has_centres ? NULL : cc_active_open(run, source, spec.method == CATCLUST_COMPLETE);
    if (!cc_ok(run)) return;
    cc_store store = has_centres ? cc_centre_store(run, source, spec.method, weights)
                                 : cc_lance_williams_store(run, active, spec, weights);
    (allows_chain(spec.method) ? cc_nn_chain : cc_generic_linkage)(run, store, merges);
    cc_active_close(active);
    int64_t n = cc_count_leaves(source);
    if (allows_chain(spec.method)) cc_sort_merges(run, merges, n - 1, false);
    for (int64_t i = 0; i < n - 1 && cc_ok(run); i++) {
        double *height = &merges[i].height;
        if (cc_squares_distances(spec.method))
            *height = sqrt(fmax(*height, 0));
        else if (i > 0) /* a fall can only be rounding */
            *height = fmax(*height, merges[i - 1].height);
    }
}

static void deduplicate(cc_run *run, const catclust_source *source,
                        const catclust_linkage_spec *spec, cc_dedup *dedup) {
    bool has_own = !spec->weights && !source->matrix;
    cc_deduplicate(run, source, has_own ? source->rows->weights : spec->weights, dedup);
}

/* Puts the copies' merges before those of the kept rows, which get their given numbers back. */
static void expand(const cc_dedup *dedup, cc_merge *merges) {
    const int64_t *firsts = dedup->firsts, n_copies = dedup->n_given - dedup->n_kept;
    for (int64_t i = dedup->n_kept - 2; i >= 0; i--)
        merges[n_copies + i] =
            (cc_merge){firsts[merges[i].a], firsts[merges[i].b], merges[i].height};
    for (int64_t row = 0; row < dedup->n_given; row++)
        if (firsts[dedup->inverse[row]] != row)
            *merges++ = (cc_merge){firsts[dedup->inverse[row]], row, 0};
}

catclust_status cc_grow_tree(cc_merger route, const catclust_source *source,
                             const catclust_linkage_spec *spec, double *tree,
                             const catclust_options *options) {
    if (!is_valid(source, spec) || !tree) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_dedup dedup;
    deduplicate(&run, source, spec, &dedup);
    cc_merge *merges = CC_NEW(&run.arena, cc_merge, cc_count_leaves(source));
    cc_weights weights = weights_new(&run, &dedup.source, dedup.weights);
    if (cc_ok(&run)) route(&run, &dedup.source, weights, *spec, merges);
    if (cc_ok(&run) && dedup.firsts) expand(&dedup, merges);
    cc_dedup_close(&dedup);
    cc_write_tree(&run, merges, cc_count_leaves(source), tree);
    return cc_end(&run);
}

catclust_status catclust_linkage(const catclust_source *source, const catclust_linkage_spec *spec,
                                 double *tree, const catclust_options *options) {
    return cc_grow_tree(agglomerate, source, spec, tree, options);
}

static double route_bytes(const catclust_source *source, const catclust_linkage_spec *spec) {
    int64_t n = cc_count_leaves(source);
    double row_bytes = 128, distance_of[256]; /* the drivers' arrays */
    if (cc_centres_suffice(source, spec->method))
        return (double)n * row_bytes + cc_centre_store_bytes(source->rows);
    if (!source->matrix)
        row_bytes += (double)(source->rows->layout->n_planes +
                              cc_number_size(source->rows) * source->rows->layout->n_numbers);
    if (spec->method == CATCLUST_SINGLE) return (double)n * row_bytes + cc_bitmaps_bytes(source);
    bool narrow = spec->method == CATCLUST_COMPLETE && cc_source_is_counted(source, distance_of);
    return (double)n * row_bytes + cc_lance_williams_bytes(n, narrow);
}

double catclust_linkage_bytes(const catclust_source *source, const catclust_linkage_spec *spec) {
    if (!is_valid(source, spec)) return 0;
    cc_run run = cc_begin(NULL);
    cc_dedup dedup;
    deduplicate(&run, source, spec, &dedup);
    double bytes = route_bytes(&dedup.source, spec);
    cc_dedup_close(&dedup);
    cc_end(&run);
    return bytes + 160 * (double)cc_count_leaves(source); /* copies, merges and the tree */
}
