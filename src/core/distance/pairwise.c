/* The consumer that stores every distance. */
#include <string.h>

#include "distance/reader.h"

/* Threads that write within one fresh huge page both stall on its fault, so a task fills several
 * pages. The time limit keeps it short enough to cancel. */
static const double TASK_PAIRS = 1 << 20, TASK_NS = 2e7;

typedef struct {
    cc_reader *readers;
    bool condensed, single;
    void *out;
    int64_t queries_per_task, tiles_per_task, tasks_across;
} storing;

static void store_tile(const storing *self, int64_t n, int64_t query, int64_t tile,
                       const double *distances) {
    int64_t first = tile * CC_TILE;
    int64_t skipped = self->condensed ? cc_max(0, query + 1 - first) : 0;
    int64_t count = cc_rows_in_tile(n, tile) - skipped;
    if (count <= 0) return;
    int64_t at =
        self->condensed ? catclust_pair_index(n, query, first + skipped) : query * n + first;
    if (self->single)
        for (int64_t r = 0; r < count; r++)
            ((float *)self->out)[at + r] = (float)distances[skipped + r];
    else
        memcpy((double *)self->out + at, distances + skipped, (size_t)count * sizeof(double));
}

static void store_block(cc_worker worker, int64_t task) {
    const storing *self = worker.context;
    cc_reader *reader = &self->readers[worker.id];
    int64_t first = task / self->tasks_across * self->queries_per_task;
    int64_t end = cc_min(first + self->queries_per_task, reader->source.n_queries);
    int64_t first_tile = task % self->tasks_across * self->tiles_per_task;
    int64_t end_tile = cc_min(first_tile + self->tiles_per_task, reader->n_tiles);
    for (int64_t query = first; query < end; query += CC_BATCH) {
        int64_t tile = self->condensed ? cc_max(first_tile, query / CC_TILE) : first_tile;
        if (tile < end_tile) cc_reader_load(reader, NULL, query, end);
        for (; tile < end_tile; tile++) {
            _Alignas(64) double distances[CC_BATCH][CC_TILE];
            cc_read_distances(reader, tile, distances);
            for (int q = 0; q < reader->count; q++)
                store_tile(self, reader->source.n_rows, query + q, tile, distances[q]);
        }
    }
}

catclust_status catclust_pairwise(const catclust_source *source, bool condensed,
                                  catclust_dtype dtype, void *out,
                                  const catclust_options *options) {
    if (!out || (dtype != CATCLUST_FLOAT64 && dtype != CATCLUST_FLOAT32)) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    cc_reader *readers = cc_readers_new(&run, source, run.n_threads);
    if (!readers) return cc_end(&run);
    int64_t n_queries = readers->source.n_queries, n_tiles = readers->n_tiles;
    if (condensed && n_queries != readers->source.n_rows) run.status = CATCLUST_INVALID;

    double batch_ns = CC_BATCH * (readers->tile_ns + CC_TILE / 2);
    int64_t n_batches = cc_ceil_div(n_queries, CC_BATCH);
    int64_t size =
        cc_min((int64_t)(TASK_PAIRS / CC_BATCH / CC_TILE), (int64_t)(TASK_NS / batch_ns));
    size = cc_max(1, cc_min(size, n_batches * n_tiles / (8 * run.n_threads)));
    storing self = {readers, condensed, dtype == CATCLUST_FLOAT32, out};
    self.queries_per_task = CC_BATCH * cc_max(1, size / n_tiles);
    self.tiles_per_task = cc_min(size, n_tiles);
    self.tasks_across = cc_ceil_div(n_tiles, self.tiles_per_task);
    cc_job job = {cc_ceil_div(n_queries, self.queries_per_task) * self.tasks_across,
                  (double)size * batch_ns, .is_whole_run = true, .context = &self};
    cc_parallel_for(&run, job, store_block);
    return cc_end(&run);
}
