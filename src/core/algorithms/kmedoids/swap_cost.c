#include "algorithms/kmedoids/swap_cost.h"

#include <math.h>
#include <string.h>

enum {
    PIECE_ROWS = 256, /* so that sums of counts fit in 16 bits */
    FEWEST_STRIPES = 16,
    MOST_STRIPE_TILES = 16,
};

/* A tile of doubles comes back from memory in about this time, so cheaper ones are not kept. */
static const double RECALL_NS = 100;

/* Threads that write within one fresh huge page both stall on its fault. */
static const double FILL_BYTES = 4 << 20, FILL_NS = 2e7;

static void fill_batch(cc_worker worker, int64_t batch) {
    const cc_swap_costs *swaps = worker.context;
    const cc_assignment *assignment = swaps->assignment;
    cc_reader *reader = &assignment->readers[worker.id];
    const int64_t row = batch * CC_BATCH;
    cc_reader_load(reader, NULL, row, assignment->n_rows);
    for (int64_t tile = 0; tile < reader->n_tiles; tile++) {
        int64_t at = row * assignment->stride + tile * CC_TILE;
        if (swaps->counts) {
            _Alignas(64) uint8_t counts[CC_BATCH][CC_TILE];
            cc_read_counts(reader, tile, counts);
            for (int q = 0; q < reader->count; q++)
                memcpy(swaps->counts + at + q * assignment->stride, counts[q], sizeof *counts);
        } else {
            _Alignas(64) double block[CC_BATCH][CC_TILE];
            cc_read_distances(reader, tile, block);
            for (int q = 0; q < reader->count; q++)
                memcpy(swaps->distances + at + q * assignment->stride, block[q], sizeof *block);
        }
    }
}

static void keep_distances(cc_swap_costs *swaps, double spare_bytes) {
    const cc_assignment *assignment = swaps->assignment;
    const cc_reader *reader = assignment->readers;
    cc_run *run = assignment->run;
    double row_bytes = (double)assignment->stride * (assignment->counted ? 1 : sizeof(double));
    bool saves_time = assignment->counted || reader->tile_ns > RECALL_NS ||
                      swaps->stripe_tiles < CC_BATCH / 2; /* too few to repay loading a query */
    if (!saves_time || row_bytes * (double)assignment->n_rows > spare_bytes) return;
    if (assignment->counted)
        swaps->counts = CC_NEW(&run->arena, uint8_t, assignment->n_rows * assignment->stride);
    else
        swaps->distances = CC_NEW(&run->arena, double, assignment->n_rows * assignment->stride);

    double row_ns = (double)reader->n_tiles * reader->tile_ns;
    double rows = fmin(FILL_BYTES / row_bytes, FILL_NS / row_ns);
    rows = fmin(rows, (double)assignment->n_rows / (4 * run->n_threads));
    cc_blocks batches = cc_blocks_of(cc_ceil_div(assignment->n_rows, CC_BATCH),
                                     1 + (int64_t)rows / CC_BATCH, CC_BATCH * row_ns);
    cc_parallel_for(run, cc_tile_job(batches, swaps), fill_batch);
}

cc_swap_costs cc_swap_costs_new(cc_assignment *assignment, int32_t capacity, double spare_bytes) {
    cc_arena *arena = &assignment->run->arena;
    int64_t n_tiles = assignment->readers->n_tiles,
            most_pieces = capacity + assignment->n_rows / PIECE_ROWS;
    cc_swap_costs swaps = {assignment, .n_changes = -1};
    swaps.stripe_tiles = cc_min(cc_ceil_div(n_tiles, FEWEST_STRIPES), MOST_STRIPE_TILES);
    swaps.n_stripes = cc_ceil_div(n_tiles, swaps.stripe_tiles);
    swaps.order = CC_NEW(arena, int64_t, assignment->n_rows);
    swaps.ends = CC_NEW(arena, int64_t, capacity);
    swaps.pieces = CC_NEW(arena, cc_piece, most_pieces);
    swaps.sums = CC_NEW(arena, cc_swap_sums, most_pieces * swaps.stripe_tiles);
    swaps.if_added = CC_NEW(arena, double, swaps.stripe_tiles *CC_TILE);
    swaps.if_swapped = CC_NEW(arena, double, swaps.stripe_tiles *CC_TILE);
    keep_distances(&swaps, spare_bytes);
    return swaps;
}

/* Before there is a medoid, all rows form one group. */
static int32_t count_groups(const cc_assignment *assignment) {
    return assignment->n_medoids ? assignment->n_medoids : 1;
}

static void group_rows(cc_swap_costs *swaps) {
    const cc_assignment *assignment = swaps->assignment;
    int64_t *ends = swaps->ends, first = 0;
    memset(ends, 0, (size_t)count_groups(assignment) * sizeof *ends);
    for (int64_t row = 0; row < assignment->n_rows; row++) ends[assignment->labels[row]]++;
    swaps->n_pieces = 0;
    for (int32_t m = 0; m < count_groups(assignment); m++) {
        int64_t end = first + ends[m];
        for (int64_t at = first; at < end; at += PIECE_ROWS)
            swaps->pieces[swaps->n_pieces++] = (cc_piece){at, cc_min(at + PIECE_ROWS, end)};
        ends[m] = first;
        first = end;
    }
    for (int64_t row = 0; row < assignment->n_rows; row++)
        swaps->order[ends[assignment->labels[row]]++] = row;
    swaps->n_changes = assignment->n_changes;
}

static int64_t count_tiles(const cc_swap_costs *swaps) {
    return cc_ceil_div(swaps->count, CC_TILE);
}

/* Gets the rows from `at` on ready to be read, and describes them to the kernels. */
static cc_swap_rows load_batch(const cc_swap_costs *swaps, cc_reader *reader, int64_t at,
                               int64_t end) {
    const cc_assignment *assignment = swaps->assignment;
    const int64_t *rows = swaps->order + at;
    bool is_kept = swaps->counts || swaps->distances;
    cc_swap_rows batch;
    batch.count = (int)cc_min(CC_BATCH, end - at);
    for (int q = 0; q < batch.count; q++) {
        batch.offsets[q] = is_kept ? rows[q] * assignment->stride : q * CC_TILE;
        batch.nearest[q] = assignment->nearest[rows[q]];
        batch.second[q] = assignment->second[rows[q]];
        batch.weights[q] = cc_weight(assignment->weights, rows[q]);
    }
    if (!is_kept) cc_reader_load(reader, swaps->order, at, end);
    return batch;
}

/* A tile of counts for the batch at `at`. A cluster's rows are scattered, so the processor cannot
 * foresee the next batch; asking for it a tile at a time lets the sums go on meanwhile. */
static const uint8_t *counts_of(const cc_swap_costs *swaps, const cc_reader *reader, int64_t at,
                                int64_t tile, uint8_t scratch[][CC_TILE]) {
    const cc_assignment *assignment = swaps->assignment;
    const int64_t end = cc_min(at + 3 * CC_BATCH, assignment->n_rows);
    for (int64_t i = at + 2 * CC_BATCH; swaps->counts && i < end; i++)
        for (int64_t c = tile * CC_TILE; c < (tile + 1) * CC_TILE; c += 64)
            __builtin_prefetch(swaps->counts + swaps->order[i] * assignment->stride + c, 0, 2);
    if (swaps->counts) return swaps->counts + tile * CC_TILE;
    cc_read_counts(reader, tile, scratch);
    return (const uint8_t *)scratch;
}

static void sum_counts(cc_worker worker, int64_t index) {
    const cc_swap_costs *swaps = worker.context;
    cc_reader *reader = &swaps->assignment->readers[worker.id];
    cc_piece piece = swaps->pieces[index];
    int64_t n_tiles = count_tiles(swaps), first_tile = swaps->first / CC_TILE;
    _Alignas(64) uint8_t scratch[CC_BATCH][CC_TILE];
    _Alignas(64) cc_swap_counts totals[MOST_STRIPE_TILES];
    memset(totals, 0, (size_t)n_tiles * sizeof *totals);
    for (int64_t at = piece.first; at < piece.end; at += CC_BATCH) {
        cc_swap_rows batch = load_batch(swaps, reader, at, piece.end);
        for (int64_t t = 0; t < n_tiles; t++)
            reader->kernels->swap_counts(counts_of(swaps, reader, at, first_tile + t, scratch),
                                         &batch, &totals[t]);
    }
    for (int64_t t = 0; t < n_tiles; t++) {
        cc_swap_sums *sums = &swaps->sums[index * swaps->stripe_tiles + t];
        for (int pair = 0; pair < CC_TILE / 2; pair++) {
            for (int odd = 0; odd < 2; odd++) {
                sums->kept[2 * pair + odd] = totals[t].kept[odd][pair];
                sums->loss[2 * pair + odd] = totals[t].loss[odd][pair];
            }
        }
    }
}

static void sum_distances(cc_worker worker, int64_t index) {
    const cc_swap_costs *swaps = worker.context;
    const cc_assignment *assignment = swaps->assignment;
    cc_reader *reader = &assignment->readers[worker.id];
    cc_piece piece = swaps->pieces[index];
    int64_t n_tiles = count_tiles(swaps), first_tile = swaps->first / CC_TILE;
    _Alignas(64) uint8_t scratch[CC_BATCH][CC_TILE];
    _Alignas(64) double block[CC_BATCH][CC_TILE];
    cc_swap_sums *sums = swaps->sums + index * swaps->stripe_tiles;
    memset(sums, 0, (size_t)n_tiles * sizeof *sums);
    for (int64_t at = piece.first; at < piece.end; at += CC_BATCH) {
        cc_swap_rows batch = load_batch(swaps, reader, at, piece.end), in_block = batch;
        for (int q = 0; q < batch.count; q++) in_block.offsets[q] = q * CC_TILE;
        for (int64_t t = 0, tile = first_tile; t < n_tiles; t++, tile++) {
            if (swaps->distances) {
                reader->kernels->swap_costs(swaps->distances + tile * CC_TILE, &batch, &sums[t]);
                continue;
            }
            if (assignment->counted) {
                const uint8_t *counts = counts_of(swaps, reader, at, tile, scratch);
                for (int q = 0; q < batch.count; q++)
                    for (int r = 0; r < CC_TILE; r++)
                        block[q][r] = assignment->distance_of[counts[batch.offsets[q] + r]];
            } else {
                cc_read_distances(reader, tile, block);
            }
            reader->kernels->swap_costs((const double *)block, &in_block, &sums[t]);
        }
    }
}

/* Pieces are added in order, so the sums do not depend on the threads. */
static void total_tile(cc_worker worker, int64_t t) {
    const cc_swap_costs *swaps = worker.context;
    double kept[CC_TILE] = {0}, least[CC_TILE];
    for (int r = 0; r < CC_TILE; r++) least[r] = INFINITY;
    int64_t index = 0;
    for (int32_t m = 0; m < count_groups(swaps->assignment); m++) {
        double loss[CC_TILE] = {0};
        for (; index < swaps->n_pieces && swaps->pieces[index].end <= swaps->ends[m]; index++) {
            const cc_swap_sums *sums = &swaps->sums[index * swaps->stripe_tiles + t];
            for (int r = 0; r < CC_TILE; r++) {
                kept[r] += sums->kept[r];
                loss[r] += sums->loss[r];
            }
        }
        for (int r = 0; r < CC_TILE; r++) least[r] = loss[r] < least[r] ? loss[r] : least[r];
    }
    for (int r = 0; r < CC_TILE; r++) {
        swaps->if_added[t * CC_TILE + r] = kept[r];
        swaps->if_swapped[t * CC_TILE + r] = kept[r] + least[r];
    }
}

bool cc_evaluate_stripe(cc_swap_costs *swaps, int64_t stripe, double share) {
    const cc_assignment *assignment = swaps->assignment;
    if (swaps->n_changes != assignment->n_changes) group_rows(swaps);
    swaps->first = stripe * swaps->stripe_tiles * CC_TILE;
    swaps->count = cc_min(swaps->stripe_tiles * CC_TILE, assignment->n_rows - swaps->first);

    double n_tiles = (double)count_tiles(swaps), n_pieces = (double)swaps->n_pieces;
    double piece_ns =
        (double)assignment->n_rows / n_pieces * n_tiles * assignment->readers->tile_ns;
    cc_job pieces = {swaps->n_pieces, piece_ns, .context = swaps, .share = share};
    cc_parallel_for(assignment->run, pieces,
                    assignment->linear && !assignment->weights ? sum_counts : sum_distances);
    cc_job totals = {count_tiles(swaps), n_pieces * CC_TILE, .context = swaps};
    return cc_parallel_for(assignment->run, totals, total_tile);
}
