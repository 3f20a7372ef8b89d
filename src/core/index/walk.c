#include "index/walk.h"

#include <string.h>

cc_walk *cc_walks_new(cc_run *run, const catclust_source *source, const cc_tree *tree) {
    cc_reader *readers = cc_readers_new(run, source, run->n_threads);
    if (!readers || !cc_require(run, tree && !source->matrix && tree->metric == source->metric &&
                                         tree->given == source->rows))
        return NULL;
    double distance_of[256];
    const double *exact =
        !cc_counts_items(source->metric) && cc_source_is_counted(source, distance_of)
            ? CC_COPY(&run->arena, distance_of, 256)
            : NULL;
    cc_walk *walks = CC_NEW(&run->arena, cc_walk, run->n_threads);
    for (int i = 0; walks && i < run->n_threads; i++) {
        walks[i].tree = tree, walks[i].reader = &readers[i];
        walks[i].box_query = (cc_box_query){
            CC_NEW(&run->arena, uint64_t, tree->boxes.n_words),
            .numbers = CC_NEW(&run->arena, double, tree->boxes.n_ranges),
            CC_NEW(&run->arena, double, tree->boxes.n_ranges),
            .distance_of = exact,
        };
    }
    return cc_ok(run) ? walks : NULL;
}

static void find_path(cc_walk *walk) {
    const cc_node *nodes = walk->tree->nodes;
    int length = 0;
    int64_t own = 0;
    while (nodes[own].child) {
        const int64_t child = nodes[own].child, side = walk->position >= nodes[child].end;
        walk->path[length++].node = child + !side;
        own = child + side;
    }
    cc_box_query_cover(&walk->box_query, walk->tree, own);
    for (int64_t i = 0, node = 0; i < length; i++) {
        const int64_t beside = walk->path[i].node - nodes[node].child;
        double floors[2];
        cc_child_floors(walk, &nodes[node], floors);
        walk->path[i].floor = floors[beside];
        node = nodes[node].child + !beside;
    }
    walk->path[length] = (cc_branch){0, own};
    walk->path_length = length + 1;
}

static void start_at_own_leaf(cc_walk *walk) {
    if (!walk->path_length ||
        !cc_holds(&walk->tree->nodes[walk->path[walk->path_length - 1].node], walk->position))
        find_path(walk);
    walk->n_pending = walk->path_length;
    memcpy(walk->pending, walk->path, (size_t)walk->path_length * sizeof *walk->path);
}

void cc_walk_begin(cc_walk *walk, int64_t query, double limit) {
    const catclust_table *queries = walk->reader->source.queries;
    walk->query = query;
    walk->position = queries ? -1 : walk->tree->positions[query];
    const catclust_table *table = queries ? queries : walk->tree->table;
    const int64_t row = queries ? query : walk->position;
    cc_probe_set_row(&walk->reader->probes, 0, table, row);
    walk->limit = limit, walk->last_row = INT64_MAX;
    walk->pending[0] = (cc_branch){0, 0}, walk->n_pending = 1;
    if (!queries) start_at_own_leaf(walk);
    cc_box_query_set(&walk->box_query, walk->tree, table, row);
}

/* The kernel takes a window of CC_LEAF rows within a tile, so a leaf that crosses into the next
 * tile takes two. */
uint64_t cc_measure_leaf(cc_walk *walk, const cc_node *leaf, double limit) {
    const cc_reader *reader = walk->reader;
    const int64_t n = leaf->end - leaf->begin;
    const int64_t lead = cc_max(0, leaf->begin % CC_TILE - (CC_TILE - CC_LEAF));
    double *distances = walk->windows + lead, doubt = 0;
    uint64_t near = 0;
    for (int64_t at = 0; at < lead + n; at += CC_LEAF)
        near |= reader->kernels->measure_window(&reader->probes, walk->tree->table,
                                                leaf->begin - lead + at, limit, walk->windows + at,
                                                &doubt)
                << at;
    near = near >> lead & (((uint64_t)1 << n) - 1);
    walk->distances = distances, walk->rows = walk->tree->rows + leaf->begin, walk->n_leaves++;
    for (int64_t r = 0; doubt > 0 && r < n; r++) {
        if (distances[r] < doubt) continue;
        distances[r] =
            cc_resolve_undefined(&reader->source, walk->query, walk->rows[r], distances[r]);
        near = (near & ~((uint64_t)1 << r)) | (uint64_t)(distances[r] <= limit) << r;
    }
    const uint64_t own = (uint64_t)(walk->position - leaf->begin);
    if (own < (uint64_t)n) distances[own] = 0, near |= (uint64_t)(limit >= 0) << own;
    return near;
}

static bool is_ruled_out(const cc_walk *walk, cc_branch branch) {
    return branch.floor >= walk->limit &&
           (branch.floor > walk->limit || walk->tree->nodes[branch.node].lowest > walk->last_row);
}

uint64_t cc_walk_next(cc_walk *walk) {
    const cc_node *nodes = walk->tree->nodes;
    while (walk->n_pending) {
        cc_branch branch = walk->pending[--walk->n_pending];
        while (!is_ruled_out(walk, branch)) {
            const cc_node *node = &nodes[branch.node];
            if (!node->child) {
                uint64_t near = cc_measure_leaf(walk, node, walk->limit);
                if (near) return near;
                break;
            }
            double floors[2];
            cc_child_floors(walk, node, floors);
            int nearer = floors[1] < floors[0];
            if (floors[1] == floors[0])
                nearer = nodes[node->child + 1].lowest < nodes[node->child].lowest;
            walk->pending[walk->n_pending] = (cc_branch){floors[!nearer], node->child + !nearer};
            walk->n_pending += floors[!nearer] <= walk->limit;
            branch = (cc_branch){floors[nearer], node->child + nearer};
        }
    }
    return 0;
}

double cc_walk_ns(const cc_walk *walk) {
    const cc_boxes *boxes = &walk->tree->boxes;
    return (double)walk->n_floors * (double)(12 + 2 * boxes->n_words + boxes->n_ranges / 2) +
           (double)walk->n_leaves * (15 + walk->reader->tile_ns / 3);
}
