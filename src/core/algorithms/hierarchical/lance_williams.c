/* The store that updates distances by the formula of Lance and Williams (1967), with neither a copy
 * of the matrix nor a write down its columns.
 *
 * A cluster's distance row has an entry for every id. A merge writes only the union's, so a
 * distance is current in that of the younger of its two clusters, and the older one copies it over
 * when it is next used. A leaf's distance row is read from the source and kept only for a while.
 * Distance rows are thus held for the live unions alone: at most n / 2, and most often far fewer.
 */
#include <math.h>
#include <string.h>

#include "algorithms/hierarchical/hierarchical.h"

enum { KEPT_LEAVES = 64, COLUMN_BLOCK = 64, MISS_NS = 25, MISSES_AHEAD = 32 };

typedef struct {
    void *distances;    /* or null, for a leaf */
    int64_t first_tile; /* of those that were read into it */
    int64_t born, seen; /* counts of merges: when it was made, and when last brought up to date */
} cluster;

typedef struct {
    void *distances;
    int64_t id, born;
} live_union;

typedef struct {
    cc_run *run;
    cc_active_set *active; /* in id order, and vacant where there is no leaf */
    catclust_linkage_spec spec;
    cc_weights weights;
    double *inner;     /* for CATCLUST_WITHIN: twice the sum of the distances inside */
    double *stretches; /* for CATCLUST_FLEXIBLE: how far merging its copies moves a leaf out */
    cluster *clusters;
    uint8_t *gone;
    int64_t *leaves, n_leaves; /* the live ones in order, if the source is condensed */
    live_union *unions;        /* oldest first */
    int64_t n_unions, n_merges;
    void *column;                       /* an entry of each one's distance row */
    int64_t kept[KEPT_LEAVES], n_reads; /* a ring of the leaves that were read last */
    void **spare_rows;
    int64_t n_spare;
    int64_t query, first_younger;
} row_cache;

static int64_t most_cached(int64_t n_rows) { return n_rows / 2 + KEPT_LEAVES + 2; }

double cc_lance_williams_bytes(int64_t n_rows, bool narrow) {
    return (double)most_cached(n_rows) * (double)(n_rows + CC_TILE) * (narrow ? 1 : sizeof(double));
}

/* Turns distances between rows into those between the clusters of their copies. */
static void to_criterion(const row_cache *self, int64_t first, double *restrict out) {
    const catclust_linkage_method method = self->spec.method;
    if (cc_squares_distances(method))
        for (int r = 0; r < CC_TILE; r++) out[r] *= out[r];
    if (self->weights.are_ones) return;
    const double own = self->weights.of[self->query], *others = self->weights.of + first;
    if (method == CATCLUST_WARD)
        for (int r = 0; r < CC_TILE; r++) out[r] *= 2 * own * others[r] / (own + others[r]);
    if (method == CATCLUST_WITHIN)
        for (int r = 0; r < CC_TILE; r++)
            out[r] *=
                2 * own * others[r] / ((own + others[r]) * (own + others[r] - self->weights.copy));
    if (method == CATCLUST_FLEXIBLE)
        for (int r = 0; r < CC_TILE; r++)
            out[r] *= self->stretches[self->query] * self->stretches[first + r];
}

static int64_t count_leaves_below(const row_cache *self, int64_t id) {
    int64_t first = 0;
    for (int64_t end = self->n_leaves, middle; middle = (first + end) / 2, first < end;)
        if (self->leaves[middle] < id)
            first = middle + 1;
        else
            end = middle;
    return first;
}

/* Down a column of a condensed matrix every load misses the cache. So only live leaves are read,
 * in one loop that keeps many loads in flight. */
static void read_condensed(const row_cache *self, int64_t first, int64_t end, double *out) {
    const double *matrix = self->active->source.matrix;
    const int64_t n = self->active->n_rows, query = self->query, *leaves = self->leaves;
    const int64_t start = count_leaves_below(self, first);
    const int64_t stop = count_leaves_below(self, cc_min(end, query));
    for (int64_t i = start - MISSES_AHEAD; i < stop; i++) {
        if (i + MISSES_AHEAD < stop)
            __builtin_prefetch(matrix + catclust_pair_index(n, leaves[i + MISSES_AHEAD], query), 0,
                               2);
        if (i >= start) out[leaves[i]] = matrix[catclust_pair_index(n, leaves[i], query)];
    }
    first = cc_max(first, query + 1), end = cc_min(end, n);
    if (first < end)
        memcpy(out + first, matrix + catclust_pair_index(n, query, first),
               (size_t)(end - first) * sizeof *out);
}

static cc_least read_tiles(void *context, int64_t first, int64_t end) {
    const row_cache *self = context;
    const cc_active_set *active = self->active;
    void *distances = self->clusters[self->query].distances;
    if (self->leaves) read_condensed(self, first * CC_TILE, end * CC_TILE, distances);
    for (int64_t tile = first; tile < end; tile++) {
        void *out = cc_entry(active, distances, tile * CC_TILE);
        if (!self->leaves) cc_active_read(active, active->readers, tile, out);
        if (!active->narrow) to_criterion(self, tile * CC_TILE, out);
    }
    return CC_NO_LEAST;
}

static void release_row(row_cache *self, cluster *owner) {
    self->spare_rows[self->n_spare++] = owner->distances;
    owner->distances = NULL;
}

static void lend_row(row_cache *self, int64_t leaf) {
    int64_t *oldest = &self->kept[self->n_reads % KEPT_LEAVES];
    if (self->n_reads++ >= KEPT_LEAVES && self->active->rows[*oldest] >= 0)
        release_row(self, &self->clusters[*oldest]);
    *oldest = leaf;
    self->clusters[leaf] = (cluster){self->spare_rows[--self->n_spare], self->active->n_tiles};
}

/* Every load here misses the cache, so each is asked for well ahead. */
static cc_least read_column(void *context, int64_t first_block, int64_t end_block) {
    const row_cache *self = context;
    const cc_active_set active = {.narrow = self->active->narrow};
    const live_union *unions = self->unions;
    const int64_t first = self->first_younger + first_block * COLUMN_BLOCK, query = self->query;
    const int64_t end = cc_min(self->first_younger + end_block * COLUMN_BLOCK, self->n_unions);
    void *column = self->column;
    for (int64_t i = first - MISSES_AHEAD; i < end; i++) {
        if (i + MISSES_AHEAD < end)
            __builtin_prefetch(cc_entry(&active, unions[i + MISSES_AHEAD].distances, query), 0, 2);
        if (i >= first) cc_copy_entry(&active, column, i, unions[i].distances, query);
    }
    return CC_NO_LEAST;
}

/* Copies into a distance row its distances to the unions that are younger than it has seen. */
static void catch_up(row_cache *self, cluster *own) {
    int64_t first = 0;
    for (int64_t end = self->n_unions, middle; middle = (first + end) / 2, first < end;)
        if (self->unions[middle].born > own->seen)
            end = middle;
        else
            first = middle + 1;
    self->first_younger = first;
    cc_sweep(self->run, 0, cc_ceil_div(self->n_unions - first, COLUMN_BLOCK),
             COLUMN_BLOCK * MISS_NS, read_column, self);
    const cc_active_set active = {.narrow = self->active->narrow};
    const live_union *unions = self->unions;
    void *distances = own->distances, *column = self->column;
    for (int64_t i = first, end = self->n_unions; i < end; i++)
        cc_copy_entry(&active, distances, unions[i].id, column, i);
    own->seen = self->n_merges;
}

/* A cluster's distance row, up to date from `first_tile` on. */
static void *current_row(row_cache *self, int64_t id, int64_t first_tile) {
    cluster *own = &self->clusters[id];
    if (!own->distances) lend_row(self, id);
    self->query = id;
    if (first_tile < own->first_tile) {
        cc_reader_load(self->active->readers, &id, 0, 1);
        cc_sweep(self->run, first_tile, own->first_tile, self->active->tile_ns, read_tiles, self);
        own->first_tile = first_tile, own->seen = 0;
    }
    catch_up(self, own);
    return own->distances;
}

static cc_least nearest(void *context, int64_t id, int64_t first, double limit) {
    row_cache *self = context;
    const cc_active_set *active = self->active;
    const void *distances = current_row(self, id, first / CC_TILE);
    self->gone[id] = CC_GONE;
    cc_least least =
        cc_as_distance(active, self->run->kernels->least(distances, active->narrow, self->gone,
                                                         first / CC_TILE, active->n_tiles));
    self->gone[id] = 0;
    return least.value < limit ? least : CC_NO_LEAST;
}

/* Gives the coefficients of a merge, and sets the union's own terms. */
static cc_update plan_update(row_cache *self, cc_merge merge) {
    double *weights = self->weights.of, *inner = self->inner, height = merge.height;
    double both = weights[merge.a] + weights[merge.b], share = weights[merge.b] / both;
    cc_update update = {
        CC_BLEND,         self->active->narrow,         .scale = 1,
        .share = 0.5,     .a_weight = weights[merge.a], .b_weight = weights[merge.b],
        .height = height, .copy = self->weights.copy,   .weights = weights,
        .inner = inner};
    switch (self->spec.method) {
    case CATCLUST_SINGLE: break; /* it has a route of its own */
    case CATCLUST_COMPLETE: update.rule = CC_GREATER; break;
    case CATCLUST_AVERAGE: update.share = share; break;
    case CATCLUST_WEIGHTED: break;
    case CATCLUST_FLEXIBLE:
        update.scale -= self->spec.beta, update.shift = self->spec.beta * height;
        break;
    case CATCLUST_WARD: update.rule = CC_WARD; break;
    case CATCLUST_CENTROID:
        update.share = share, update.shift = -share * (1 - share) * height;
        break;
    case CATCLUST_MEDIAN: update.shift = -height / 4; break;
    case CATCLUST_WITHIN:
        update.rule = CC_WITHIN, update.shift = -inner[merge.a] - inner[merge.b];
        inner[merge.a] = height * both * (both - update.copy);
        update.shift += inner[merge.a];
        break;
    }
    weights[merge.a] = both;
    return update;
}

/* Gives the distance row of a cluster that is about to merge, and takes it off the ring or the
 * unions. */
static void *claim_row(row_cache *self, int64_t id) {
    void *distances = current_row(self, id, 0);
    self->active->rows[id] = -1;
    if (!self->clusters[id].born) {
        if (self->leaves) {
            const int64_t i = count_leaves_below(self, id);
            memmove(self->leaves + i, self->leaves + i + 1,
                    (size_t)(--self->n_leaves - i) * sizeof *self->leaves);
        }
        return distances;
    }
    int64_t i = --self->n_unions;
    while (self->unions[i].id != id) i--;
    memmove(self->unions + i, self->unions + i + 1,
            (size_t)(self->n_unions - i) * sizeof *self->unions);
    return distances;
}

static void merge(void *context, cc_merge merge) {
    row_cache *self = context;
    void *a = claim_row(self, merge.a), *b = claim_row(self, merge.b);
    cc_update update = plan_update(self, merge);
    self->run->kernels->update(&update, a, b, self->active->n_tiles);
    release_row(self, &self->clusters[merge.b]);
    self->gone[merge.b] = CC_GONE;
    self->clusters[merge.a].born = self->clusters[merge.a].seen = ++self->n_merges;
    self->unions[self->n_unions++] = (live_union){a, merge.a, self->n_merges};
}

/* Each copy that joins at height 0 turns a stretch s into alpha (s + 1). */
static double stretch(double beta, double n_copies) {
    double alpha = (1 - beta) / 2, decay = pow(alpha, n_copies - 1);
    return alpha == 1 ? n_copies : decay + (1 - decay) * alpha / (1 - alpha);
}

cc_store cc_lance_williams_store(cc_run *run, cc_active_set *active, catclust_linkage_spec spec,
                                 cc_weights weights) {
    const int64_t n = active->n_rows, size = active->n_tiles * CC_TILE, n_cached = most_cached(n);
    cc_arena *arena = &run->arena;
    row_cache store = {run, active, spec, weights, .n_spare = n_cached};
    store.inner = CC_NEW(arena, double, size);
    store.stretches = CC_NEW(arena, double, size);
    store.clusters = CC_NEW(arena, cluster, n);
    store.gone = cc_gone_new(run, n);
    if (active->source.matrix && active->source.condensed) store.leaves = CC_NEW(arena, int64_t, n);
    store.unions = CC_NEW(arena, live_union, n_cached);
    store.column = CC_NEW(arena, double, n_cached);
    store.spare_rows = CC_NEW(arena, void *, n_cached);
    /* Pages that are never written take no memory. The odd cache line keeps a column of these
     * distance rows from falling into one set of the cache. */
    const size_t row_bytes = (size_t)size * cc_entry_size(active) + 64;
    char *memory = cc_allocate(arena, n_cached, row_bytes);
    row_cache *self = CC_COPY(arena, &store, 1);
    if (!self) return (cc_store){0};
    for (int64_t i = 0; i < n_cached; i++)
        self->spare_rows[n_cached - 1 - i] = memory + (size_t)i * row_bytes;
    for (; self->leaves && self->n_leaves < n; self->n_leaves++)
        self->leaves[self->n_leaves] = self->n_leaves;
    for (int64_t row = 0; row < n && spec.method == CATCLUST_FLEXIBLE; row++)
        self->stretches[row] = stretch(spec.beta, weights.of[row] / weights.copy);
    return (cc_store){n, self, nearest, merge};
}
