/* The public searches, and the index that is kept between them. */
#include <math.h>

#include "catclust/neighbours.h"
#include "distance/checked.h"
#include "index/route.h"
#include "runtime/stage.h"

struct catclust_index {
    const catclust_metric *metric;
    const catclust_table *rows;
    const cc_tree *tree; /* null if none could pay */
    cc_arena arena;
};

catclust_status catclust_index_create(const catclust_metric *metric, const catclust_table *rows,
                                      catclust_index **index, const catclust_options *options) {
    if (!index) return CATCLUST_INVALID;
    *index = NULL;
    cc_run run = cc_begin(options);
    const catclust_source source = {metric, rows};
    cc_check_source(&run, &source, NULL);
    const cc_tree *tree = cc_shared_tree(&run, &source, INT64_MAX, CC_QUICKEST);
    catclust_index *made = CC_NEW(&run.arena, catclust_index, 1);
    if (!cc_ok(&run)) return cc_end(&run);
    *made = (catclust_index){metric, rows, tree, run.arena};
    *index = made;
    return CATCLUST_OK;
}

void catclust_index_free(catclust_index *index) {
    if (index) cc_arena_free(index->arena);
}

static cc_search open_search(cc_run *run, const catclust_source *source, cc_checked checked,
                             const catclust_search *given, double radius) {
    if (!given || !cc_ok(run)) return (cc_search){radius};
    const catclust_index *index = given->index;
    cc_require(run, !given->skip_self || checked.is_square);
    cc_require(run, !index || (!source->matrix && index->metric == source->metric &&
                               index->rows == source->rows));
    return (cc_search){radius, given->skip_self, .tree = index ? index->tree : NULL};
}

catclust_status catclust_nearest(const catclust_source *source, const catclust_search *given,
                                 int64_t k, int64_t *rows, double *distances,
                                 const catclust_options *options) {
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, NULL);
    const cc_search search = open_search(&run, source, checked, given, INFINITY);
    if (!cc_require(&run, k > 0 && k <= checked.n_rows - search.skip_self)) return cc_end(&run);
    int64_t *starts = CC_NEW(&run.arena, int64_t, checked.n_queries + 1);
    for (int64_t i = 0; starts && i <= checked.n_queries; i++) starts[i] = i * k;
    CC_STAGE(&run, 1, cc_find_nearest, source, search, starts, rows, distances);
    return cc_end(&run);
}

typedef struct {
    catclust_neighbours lists;
    cc_arena arena;
} owned_neighbours;

catclust_status catclust_within(const catclust_source *source, const catclust_search *given,
                                double radius, catclust_neighbours **neighbours,
                                const catclust_options *options) {
    if (!neighbours) return CATCLUST_INVALID;
    *neighbours = NULL;
    cc_run run = cc_begin(options);
    const cc_checked checked = cc_check_source(&run, source, NULL);
    cc_search search = open_search(&run, source, checked, given, radius);
    if (!cc_require(&run, radius >= 0)) return cc_end(&run);
    const int64_t n = checked.n_queries;
    if (!search.tree) search.tree = cc_shared_tree(&run, source, n, CC_QUICKEST);

    cc_arena arena = {0};
    owned_neighbours *made = CC_NEW(&arena, owned_neighbours, 1);
    int64_t *starts = CC_NEW(&arena, int64_t, n + 1);
    run.arena.failed |= arena.failed;
    CC_STAGE(&run, 0.5, cc_count_near, source, search, starts + 1);
    if (cc_ok(&run)) {
        for (int64_t i = 0; i < n; i++) starts[i + 1] += starts[i];
        made->lists = (catclust_neighbours){n, starts, CC_NEW(&arena, int64_t, starts[n])};
        made->lists.distances = CC_NEW(&arena, double, starts[n]);
        made->arena = arena;
        run.arena.failed |= arena.failed;
    }
    CC_STAGE(&run, 1, cc_find_nearest, source, search, starts, made->lists.rows,
             made->lists.distances);
    if (cc_ok(&run))
        *neighbours = &made->lists;
    else
        cc_arena_free(arena);
    return cc_end(&run);
}

void catclust_neighbours_free(catclust_neighbours *neighbours) {
    if (neighbours) cc_arena_free(((owned_neighbours *)neighbours)->arena);
}
