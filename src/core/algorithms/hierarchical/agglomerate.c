/* The nearest-neighbour chain (Murtagh, 1983) and the generic algorithm (Mullner, 2011). */
#include "algorithms/hierarchical/agglomerate.h"

#include <math.h>
#include <string.h>

#include "runtime/radix_sort.h"
#include "runtime/union_find.h"

uint8_t *cc_gone_new(cc_run *run, int64_t n) {
    int64_t size = cc_ceil_div(n, CC_TILE) * CC_TILE;
    uint8_t *gone = CC_NEW(&run->arena, uint8_t, size);
    if (gone) memset(gone + n, CC_GONE, (size_t)(size - n));
    return gone;
}

enum { MOST_BLOCKS = 256 };
static const double BLOCK_NS = 5e3, PARALLEL_NS = 2e4;

typedef struct {
    cc_least (*scan)(void *, int64_t, int64_t);
    void *context;
    int64_t first_tile, n_tiles, n_blocks;
    cc_least *found;
} sweeping;

static void sweep_block(cc_worker worker, int64_t block) {
    const sweeping *self = worker.context;
    int64_t first = self->first_tile + block * self->n_tiles / self->n_blocks;
    int64_t end = self->first_tile + (block + 1) * self->n_tiles / self->n_blocks;
    self->found[block] = self->scan(self->context, first, end);
}

cc_least cc_sweep(cc_run *run, int64_t first_tile, int64_t end_tile, double tile_ns,
                  cc_least (*scan)(void *, int64_t, int64_t), void *context) {
    int64_t n_tiles = end_tile - first_tile;
    double total_ns = (double)n_tiles * tile_ns;
    if (total_ns < PARALLEL_NS) return scan(context, first_tile, end_tile);
    cc_least found[MOST_BLOCKS], least = CC_NO_LEAST;
    int64_t n_blocks = cc_min(cc_min(MOST_BLOCKS, n_tiles), (int64_t)(total_ns / BLOCK_NS));
    sweeping self = {scan, context, first_tile, n_tiles, n_blocks, found};
    cc_job job = {n_blocks, total_ns / (double)n_blocks, .context = &self};
    if (!cc_parallel_for(run, job, sweep_block)) return least;
    for (int64_t block = 0; block < n_blocks; block++)
        if (found[block].value < least.value) least = found[block];
    return least;
}

/* Each cluster remembers the nearest one that its last search found. Every live pair was seen by
 * such a search: a union looks at all others, and a leaf at those above it. So the least bound is
 * the least distance if its partner has not changed since, and otherwise is searched again. */
void cc_generic_linkage(cc_run *run, cc_store store, cc_merge *merges) {
    const int64_t n = store.n_clusters, n_tiles = cc_ceil_div(n, CC_TILE);
    uint8_t *gone = cc_gone_new(run, n);
    double *bounds = CC_NEW(&run->arena, double, n + CC_TILE);
    struct {
        int64_t partner, searched, changed; /* the last two count merges */
    } *clusters = cc_allocate(&run->arena, n, sizeof *clusters);

    for (int64_t a = 0; a < n && cc_continue(run); a++) {
        cc_least nearest = store.nearest(store.context, a, a + 1, INFINITY);
        clusters[a].partner = nearest.index, bounds[a] = nearest.value;
        run->progress = 0.25 * cc_merge_progress(a, n);
    }
    for (int64_t n_merged = 0; n_merged < n - 1 && cc_continue(run);) {
        int64_t a = run->kernels->least(bounds, false, gone, 0, n_tiles).index;
        if (a < 0) {
            run->status = CATCLUST_BAD_CELL;
            return;
        }
        int64_t b = clusters[a].partner;
        if (clusters[b].changed <= clusters[a].searched) {
            cc_merge merge = merges[n_merged++] = (cc_merge){cc_min(a, b), cc_max(a, b), bounds[a]};
            store.merge(store.context, merge);
            clusters[a].changed = clusters[b].changed = n_merged;
            gone[merge.b] = CC_GONE;
            a = merge.a;
            run->progress = 0.25 + 0.75 * cc_merge_progress(n_merged, n);
        }
        cc_least nearest =
            store.nearest(store.context, a, clusters[a].changed ? 0 : a + 1, INFINITY);
        clusters[a].partner = nearest.index, bounds[a] = nearest.value;
        clusters[a].searched = n_merged;
    }
}

void cc_nn_chain(cc_run *run, cc_store store, cc_merge *merges) {
    const int64_t n = store.n_clusters;
    cc_least *chain = CC_NEW(&run->arena, cc_least, n); /* ids, and how far from the one before */
    bool *chained = CC_NEW(&run->arena, bool, n);
    double *heights = CC_NEW(&run->arena, double, n);
    for (int64_t n_merged = 0, length = 0; n_merged < n - 1 && cc_continue(run);) {
        if (length == 0) chain[length++] = (cc_least){0, INFINITY};
        const cc_least top = chain[length - 1];
        chained[top.index] = true;
        cc_least next =
            top.value > 0 ? store.nearest(store.context, top.index, 0, top.value) : CC_NO_LEAST;
        if (next.index >= 0 && !chained[next.index]) { /* only rounding leads back to the chain */
            chain[length++] = next;
            continue;
        }
        if (length == 1 && cc_ok(run)) run->status = CATCLUST_BAD_CELL;
        if (!cc_ok(run)) return;
        length -= 2;
        int64_t a = cc_min(top.index, chain[length].index);
        int64_t b = cc_max(top.index, chain[length].index);
        store.merge(store.context, (cc_merge){a, b, top.value});
        chained[a] = false;
        heights[a] = fmax(top.value, fmax(heights[a], heights[b])); /* so that parts sort first */
        merges[n_merged++] = (cc_merge){a, b, heights[a]};
        run->progress = cc_merge_progress(n_merged, n);
    }
}

void cc_sort_merges(cc_run *run, cc_merge *merges, int64_t n_merges, bool ties_by_rows) {
    const cc_arena mark = run->arena;
    const cc_merge *given = CC_COPY(&run->arena, merges, n_merges);
    cc_keyed *order = CC_NEW(&run->arena, cc_keyed, 2 * n_merges);
    if (!cc_ok(run)) return;
    for (int64_t i = 0; i < n_merges; i++)
        order[i] = (cc_keyed){ties_by_rows ? (uint64_t)given[i].a << 32 | given[i].b : 0, i};
    cc_radix_sort(order, order + n_merges, n_merges);
    for (int64_t i = 0; i < n_merges; i++)
        order[i].key = cc_key_of(given[order[i].item].height + 0);
    cc_radix_sort(order, order + n_merges, n_merges);
    for (int64_t i = 0; i < n_merges; i++) merges[i] = given[order[i].item];
    cc_arena_rewind(&run->arena, mark);
}

void cc_write_tree(cc_run *run, const cc_merge *merges, int64_t n_leaves, double *tree) {
    int64_t *parents = cc_forest_new(&run->arena, n_leaves);
    struct {
        int64_t node, size;
    } *roots = cc_allocate(&run->arena, n_leaves, sizeof *roots);
    if (!cc_ok(run)) return;
    for (int64_t leaf = 0; leaf < n_leaves; leaf++) roots[leaf].node = leaf, roots[leaf].size = 1;
    for (int64_t node = n_leaves; node < 2 * n_leaves - 1; node++, merges++, tree += 4) {
        int64_t a = cc_find(parents, merges->a), b = cc_find(parents, merges->b);
        int64_t size = roots[a].size + roots[b].size, root = cc_union(parents, a, b);
        tree[0] = (double)cc_min(roots[a].node, roots[b].node);
        tree[1] = (double)cc_max(roots[a].node, roots[b].node);
        tree[2] = merges->height, tree[3] = (double)size;
        roots[root].node = node, roots[root].size = size;
        if (!isfinite(merges->height)) run->status = CATCLUST_BAD_CELL;
    }
}
