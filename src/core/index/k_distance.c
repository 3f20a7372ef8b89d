#include "index/k_distance.h"

#include <math.h>

#include "index/range_filter.h"
#include "index/route.h"
#include "runtime/radix_sort.h"
#include "runtime/stage.h"

enum {
    MOST_ENTRIES = 1 << 23,
    FEW_NEIGHBOURS = 16, /* per row, which may be held for any number of rows */
};

typedef struct {
    cc_run *run;
    const catclust_source *source;
    cc_k_distance_spec spec;
    int64_t n_rows;
    double *found;
} searching;

/* The neighbours that are enough for every row, or for most if some weigh very little. */
static int64_t likely_k(const searching *self) {
    const int64_t n = self->n_rows;
    double count = self->spec.total;
    cc_arena *arena = &self->run->arena, mark = *arena;
    cc_keyed *sorted = self->spec.weights ? CC_NEW(arena, cc_keyed, 2 * n) : NULL;
    if (sorted) {
        for (int64_t row = 0; row < n; row++) sorted[row].key = cc_key_of(self->spec.weights[row]);
        cc_radix_sort(sorted, sorted + n, n);
        count /= fmax(cc_number_of(sorted[0].key), cc_number_of(sorted[n / 2].key) / 2);
        cc_arena_rewind(arena, mark);
    }
    return cc_max(1, (int64_t)ceil(fmin((double)n, count)));
}

/* The place in a list of the neighbour that makes up the total, or k if none does. */
static int64_t last_needed(const searching *self, const int64_t *rows, int64_t k) {
    double sum = 0;
    int64_t place = 0;
    while (place < k && rows[place] >= 0 &&
           (sum += cc_weight(self->spec.weights, rows[place])) < self->spec.total)
        place++;
    return place;
}

static void search_in_batches(const searching *self, const int64_t *queries, int64_t n, int64_t k,
                              double progress);

/* Fills the lists, reads the k-distances off them, and searches on where they are too short. */
static void search_batch(const searching *self, const int64_t *queries, int64_t n,
                         cc_neighbour_lists lists, double progress) {
    cc_run *run = self->run;
    const cc_arena mark = run->arena;
    const int64_t k = lists.width;
    int64_t *starts = CC_NEW(&run->arena, int64_t, n + 1);
    for (int64_t i = 0; starts && i <= n; i++) starts[i] = i * k;
    const cc_search search = {INFINITY, .queries = queries, n, .tree = self->spec.tree};
    CC_STAGE(run, progress, cc_find_nearest, self->source, search, starts, lists.rows,
             lists.distances);
    if (!cc_ok(run)) return;
    int64_t *short_rows = starts, n_short = 0;
    for (int64_t i = 0; i < n; i++) {
        const int64_t row = queries ? queries[i] : i,
                      last = last_needed(self, lists.rows + i * k, k);
        self->found[row] = lists.distances[i * k + cc_min(last, k - 1)];
        if (last == k && k < self->n_rows) short_rows[n_short++] = row;
    }
    if (n_short)
        search_in_batches(self, short_rows, n_short, cc_min(self->n_rows, 4 * k), progress);
    cc_arena_rewind(&run->arena, mark);
}

static void search_in_batches(const searching *self, const int64_t *queries, int64_t n, int64_t k,
                              double progress) {
    cc_run *run = self->run;
    const cc_arena mark = run->arena;
    const int64_t step = cc_min(n, cc_max(1, self->spec.most_entries / k));
    cc_neighbour_lists lists = {k, CC_NEW(&run->arena, int64_t, step *k)};
    lists.distances = CC_NEW(&run->arena, double, step *k);
    const double before = run->progress;
    for (int64_t first = 0; first < n && cc_ok(run); first += step) {
        const int64_t end = cc_min(n, first + step);
        search_batch(self, queries + first, end - first, lists,
                     before + (progress - before) * (double)end / (double)n);
    }
    cc_arena_rewind(&run->arena, mark);
}

catclust_status cc_k_distances(const catclust_source *source, cc_k_distance_spec spec,
                               double *found, cc_neighbour_lists *lists,
                               const catclust_options *options) {
    if (!found || !(spec.total > 0) || spec.most_entries < 0 || (lists && spec.queries))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    const cc_reader *reader = cc_readers_new(&run, source, 1);
    if (!reader || !cc_require(&run, cc_reader_is_square(reader))) return cc_end(&run);
    const int64_t n = reader->source.n_rows;
    if (!spec.queries) spec.n_queries = n;
    if (!spec.most_entries) spec.most_entries = MOST_ENTRIES;
    cc_require(&run, cc_search_is_valid(&(cc_search){.queries = spec.queries, spec.n_queries}, n));
    if (!spec.tree) spec.tree = cc_shared_tree(&run, source, spec.n_queries, CC_QUICKEST);
    const searching self = {&run, source, spec, n, found};
    const int64_t k = cc_min(n, likely_k(&self) + (lists != NULL));
    if (lists && (k <= FEW_NEIGHBOURS || k <= spec.most_entries / n)) {
        lists->width = k;
        lists->rows = CC_NEW(&lists->arena, int64_t, n *k);
        lists->distances = CC_NEW(&lists->arena, double, n *k);
        run.arena.failed |= lists->arena.failed;
        search_batch(&self, NULL, n, *lists, 1);
    } else {
        int64_t *all = spec.queries ? NULL : CC_NEW(&run.arena, int64_t, n);
        for (int64_t row = 0; all && row < n; row++) all[row] = row;
        search_in_batches(&self, all ? all : spec.queries, spec.n_queries, k, 1);
    }
    return cc_end(&run);
}
