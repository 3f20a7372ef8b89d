#include "index/transposed.h"

#include <math.h>

/* A task reads enough tiles to repay loading every row. More rows would gain nothing. */
enum { TASK_TILES = 16, MOST_ROWS = 8 * CC_TILE };

typedef struct {
    cc_reader *readers;
    cc_probes probes; /* of all the rows, if the source is counted */
    double distance_of[256], radius;
    cc_blocks blocks;
    int64_t *rows;
    double *distances;
} transposing;

bool cc_transposing_pays(const catclust_source *source) {
    return source && !source->matrix && source->queries && source->rows &&
           source->rows->n_rows <= MOST_ROWS &&
           source->queries->n_rows >= cc_max(source->rows->n_rows, CC_TILE / 4);
}

static inline void report(const transposing *self, int64_t query, int64_t row, double distance) {
    bool in_reach = distance <= self->radius && distance < INFINITY;
    self->rows[query] = in_reach ? row : -1;
    self->distances[query] = in_reach ? distance : INFINITY;
}

static void count_block(cc_worker worker, int64_t block) {
    const transposing *self = worker.context;
    const cc_reader *reader = &self->readers[worker.id];
    const catclust_metric *metric = reader->source.metric;
    double per_cost = 1 / (metric->layout->groups[0].weight * metric->spec.mismatch_cost);
    _Alignas(64) double costs[CC_TILE];
    int32_t rows[CC_TILE];
    CC_FOR_TILES(tile, self->blocks, block) {
        reader->kernels->nearest(&self->probes, reader->source.rows, tile, rows, costs, NULL);
        for (int r = 0, n = cc_rows_in_tile(reader->source.n_rows, tile); r < n; r++)
            report(self, tile * CC_TILE + r, rows[r],
                   self->distance_of[(int)(costs[r] * per_cost + 0.5)]);
    }
}

static void measure_block(cc_worker worker, int64_t block) {
    const transposing *self = worker.context;
    cc_reader *reader = &self->readers[worker.id];
    _Alignas(64) double distances[CC_BATCH][CC_TILE], least[TASK_TILES][CC_TILE];
    _Alignas(64) double rows[TASK_TILES][CC_TILE] = {0};
    CC_FOR_TILES(tile, self->blocks, block)
        for (int r = 0; r < CC_TILE; r++) least[tile % TASK_TILES][r] = INFINITY;
    for (int64_t first = 0; first < reader->source.n_queries; first += CC_BATCH) {
        cc_reader_load(reader, NULL, first, reader->source.n_queries);
        CC_FOR_TILES(tile, self->blocks, block) {
            cc_read_distances(reader, tile, distances);
            reader->kernels->keep_least(distances, first, reader->count, least[tile % TASK_TILES],
                                        rows[tile % TASK_TILES]);
        }
    }
    CC_FOR_TILES(tile, self->blocks, block)
        for (int r = 0, n = cc_rows_in_tile(reader->source.n_rows, tile); r < n; r++)
            report(self, tile * CC_TILE + r, (int64_t)rows[tile % TASK_TILES][r],
                   least[tile % TASK_TILES][r]);
}

void cc_nearest_transposed(cc_run *run, const catclust_source *source, double radius, int64_t *rows,
                           double *distances) {
    int64_t unrelated = INT64_MAX;
    catclust_source transposed = {source->metric, source->queries, source->rows,
                                  .first_unrelated = &unrelated};
    transposing self = {cc_readers_new(run, &transposed, run->n_threads), .radius = radius,
                        .rows = rows, .distances = distances};
    if (!self.readers) return;
    int64_t n_rows = source->rows->n_rows, n_queries = source->queries->n_rows;
    bool counted = cc_source_is_counted(&transposed, self.distance_of);
    if (counted) self.probes = cc_probes_new(&run->arena, source->metric, n_rows);
    for (int64_t row = 0; row < self.probes.count && cc_ok(run); row++)
        cc_probe_set_row(&self.probes, row, source->rows, row);

    self.blocks =
        cc_blocks_of(self.readers->n_tiles, TASK_TILES, (double)n_rows * self.readers->tile_ns);
    cc_job job = {self.blocks.n_blocks, self.blocks.block_ns, .context = &self};
    cc_parallel_for(run, job, counted ? count_block : measure_block);
    if (source->first_unrelated && unrelated < INT64_MAX)
        cc_atomic_min(source->first_unrelated,
                      unrelated % n_queries * n_rows + unrelated / n_queries);
}
