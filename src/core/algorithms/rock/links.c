#include "algorithms/rock/links.h"

#include <string.h>

/* The graph's tiles are the source's, so the run's row j is bit j + offset. */
typedef struct {
    const cc_links *links;
    int64_t first, n, offset, n_tiles;
} counting;

cc_links cc_links_new(cc_run *run, const catclust_source *source, double radius, int64_t capacity) {
    cc_links links = {{radius, .skip_self = true}};
    links.walks = cc_choose_walks(run, source, links.search, 0);
    if (!links.walks) links.filters = cc_filters_new(run, source, links.search, false);
    links.graph = CC_NEW(&run->arena, cc_row_set, (capacity / CC_TILE + 2) * capacity);
    links.degrees = CC_NEW(&run->arena, int64_t, capacity);
    links.counts = CC_NEW(&run->arena, double, (capacity - 1) * capacity / 2);
    return links;
}

static cc_row_set *neighbours_of(const counting *self, int64_t i) {
    return self->links->graph + i * self->n_tiles;
}

static void walk_to_neighbours(cc_worker worker, int64_t i) {
    const counting *self = worker.context;
    cc_walk *walk = &self->links->walks[worker.id];
    cc_walk_begin(walk, self->first + i, self->links->search.radius);
    for (uint64_t near; (near = cc_walk_search(walk, &self->links->search));) {
        CC_FOR_BITS(r, near) {
            const int64_t j = walk->rows[r] - self->first;
            if (j < 0 || j >= self->n) continue;
            cc_include_row(neighbours_of(self, i), j + self->offset);
            self->links->degrees[i]++;
        }
    }
}

static void scan_for_neighbours(cc_worker worker, int64_t task) {
    const counting *self = worker.context;
    cc_range_filter *filter = &self->links->filters[worker.id];
    int64_t batch = self->first / CC_BATCH + task;
    cc_filter_load(filter, batch);
    const int64_t first_tile = self->first / CC_TILE;
    CC_FOR_NEAR(q, at, filter, first_tile, first_tile + self->n_tiles) {
        const int64_t i = batch * CC_BATCH + q - self->first, tile = at - first_tile;
        if (i < 0 || i >= self->n) continue;
        cc_row_set near = cc_rows_in_both(filter->near[q],
                                          cc_rows_below(self->offset + self->n - tile * CC_TILE));
        neighbours_of(self, i)[tile] = near = cc_rows_from(near, self->offset - tile * CC_TILE);
        self->links->degrees[i] += cc_count_rows(near);
    }
}

/* For a sparse graph: each neighbour of row i links it to all of its own. */
static void follow_paths(const counting *self, int64_t i, double *counts) {
    int64_t end = self->offset + i, last = end / CC_TILE;
    cc_row_set lower = cc_rows_below(end % CC_TILE);
    memset(counts, 0, (size_t)i * sizeof *counts);
    for (int64_t tile = 0; tile < self->n_tiles; tile++) {
        CC_FOR_ROWS(middle, neighbours_of(self, i)[tile]) {
            const cc_row_set *others = neighbours_of(self, tile * CC_TILE + middle - self->offset);
            for (int64_t t = 0; t <= last; t++) {
                cc_row_set linked = t < last ? others[t] : cc_rows_in_both(others[t], lower);
                CC_FOR_ROWS(r, linked) counts[t * CC_TILE + r - self->offset]++;
            }
        }
    }
}

static void count_row(cc_worker worker, int64_t i) {
    const counting *self = worker.context;
    double *counts = cc_links_of(self->links, i), degree = (double)self->links->degrees[i];
    double n_tiles = (double)self->n_tiles;
    /* Rough times; both routes give the same counts. */
    double paths_ns = degree * (2 * degree + 4 * n_tiles), pairs_ns = (double)self->n * n_tiles / 2;
    if (paths_ns < pairs_ns)
        follow_paths(self, i, counts);
    else
        worker.kernels->count_shared(neighbours_of(self, i), self->links->graph, i, self->n_tiles,
                                     counts);
}

void cc_count_links(cc_run *run, const cc_links *links, int64_t first, int64_t n) {
    counting self = {links, first, n, first % CC_TILE, cc_ceil_div(first % CC_TILE + n, CC_TILE)};
    memset(links->graph, 0, (size_t)(n * self.n_tiles) * sizeof *links->graph);
    memset(links->degrees, 0, (size_t)n * sizeof *links->degrees);
    if (links->walks) {
        const cc_blocks rows = cc_split(n, 500 + 2 * links->walks->query_ns);
        cc_parallel_for(run, cc_tile_job(rows, &self), walk_to_neighbours);
    } else {
        double batch_ns = CC_BATCH * (double)self.n_tiles * links->filters->reader->tile_ns;
        cc_job batches = {cc_ceil_div(first % CC_BATCH + n, CC_BATCH), batch_ns, .context = &self};
        cc_parallel_for(run, batches, scan_for_neighbours);
    }
    cc_parallel_for(run, (cc_job){n, (double)(n * self.n_tiles) / 2, .context = &self}, count_row);
}
