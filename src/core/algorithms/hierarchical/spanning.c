#include "algorithms/hierarchical/spanning.h"

#include <math.h>

/* A rough time. The scan meets each pair once, and bitmaps spare categories most of the work. */
static double scan_ns(const catclust_source *source) {
    if (source->matrix) return 0;
    const catclust_table *table = source->rows;
    const double share = table->layout->n_numbers ? 0.5 : 0.1;
    return share * (double)table->n_rows * (double)table->n_tiles * cc_tile_ns(source->metric);
}

void cc_span(cc_run *run, const catclust_source *source, cc_spanning_spec spec, cc_merge *edges) {
    const int64_t n = cc_count_leaves(source);
    if (!cc_require(run, n > 0 && n <= INT32_MAX) || n == 1) return;
    const cc_arena mark = run->arena;
    const double budget_ns = spec.route == CC_BY_TREE ? INFINITY : scan_ns(source);
    if (!cc_span_by_index(run, source, spec, budget_ns, edges) && cc_ok(run)) {
        cc_arena_rewind(&run->arena, mark);
        cc_span_by_scan(run, source, spec.cores, edges);
    }
    if (!cc_ok(run)) return;
    cc_arena_rewind(&run->arena, mark);
    cc_sort_merges(run, edges, n - 1, true);
}

static bool is_valid(cc_spanning_spec spec, int64_t n) {
    if (spec.n_neighbours < 0 || (spec.n_neighbours && !(spec.neighbours && spec.distances)))
        return false;
    for (int64_t row = 0; spec.cores && row < n; row++)
        if (!(spec.cores[row] >= 0)) return false;
    for (int64_t i = 0; i < n * spec.n_neighbours; i++)
        if (spec.neighbours[i] < -1 || spec.neighbours[i] >= n) return false;
    return true;
}

catclust_status cc_spanning_tree(const catclust_source *source, cc_spanning_spec spec,
                                 cc_merge *edges, const catclust_options *options) {
    if (!edges || !is_valid(spec, cc_count_leaves(source))) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_span(&run, source, spec, edges);
    return cc_end(&run);
}
