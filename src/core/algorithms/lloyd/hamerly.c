/* Skipping rows whose centre cannot have changed (after Hamerly, 2010).
 *
 * The root of a cost to modes or means obeys the triangle inequality, over any set of observed
 * cells. So a row keeps its label until the moves of its own centre and of the fastest other one
 * have used up its margin. The remaining rows are gathered into full tiles, unless the kernel can
 * pick them. Costs in blocks are differences of sums, whose roots are too rough for this. */
#include "algorithms/lloyd/lloyd.h"

#include <string.h>

enum { FEWEST_CENTRES = 8, TILES_PER_TASK = 64 };
enum { GATHERING = 16 }; /* gathering a row costs about as much as measuring so many centres */

void cc_prepare_bounds(cc_lloyd *lloyd) {
    const catclust_table *table = lloyd->table;
    if (lloyd->centres->kind == CATCLUST_HISTOGRAMS || cc_sum_is_count(&lloyd->assigner->metric) ||
        lloyd->centres->n_centres < FEWEST_CENTRES || table->layout->n_blocks)
        return;
    cc_arena *arena = &lloyd->run->arena;
    int64_t height = (int64_t)lloyd->run->n_threads * CC_TILE;
    lloyd->margins = CC_NEW(arena, double, table->n_tiles *CC_TILE);
    lloyd->gathered = cc_table_like(arena, table, height, false);
}

typedef struct {
    cc_lloyd *lloyd;
    cc_blocks blocks;
    int64_t n_moved;
} reassigning;

static int relabel(const cc_lloyd *lloyd, int worker, const int64_t *rows, int count,
                   const int32_t *labels, const double *margins) {
    cc_moves moves;
    moves.count = 0;
    for (int r = 0; r < count; r++) {
        cc_note_move(&moves, rows[r], lloyd->labels[rows[r]], labels[r]);
        lloyd->margins[rows[r]] = margins[r], lloyd->labels[rows[r]] = labels[r];
    }
    cc_tally_apply(&lloyd->tally, worker, &moves);
    return (int)moves.count;
}

static int reassign_gathered(const cc_lloyd *lloyd, int worker, const int64_t *rows, int count) {
    _Alignas(64) double margins[CC_TILE];
    int32_t labels[CC_TILE];
    lloyd->run->kernels->nearest(&lloyd->assigner->probes, lloyd->gathered, worker, labels, NULL,
                                 margins);
    return relabel(lloyd, worker, rows, count, labels, margins);
}

static int reassign_tile(const cc_lloyd *lloyd, int worker, int64_t tile) {
    int32_t labels[CC_TILE], *own = lloyd->labels + tile * CC_TILE;
    lloyd->run->kernels->nearest(&lloyd->assigner->probes, lloyd->table, tile, labels, NULL,
                                 lloyd->margins + tile * CC_TILE);
    const int n_moved = cc_tally_move(&lloyd->tally, worker, tile, own, labels);
    if (n_moved)
        memcpy(own, labels, (size_t)cc_rows_in_tile(lloyd->table->n_rows, tile) * sizeof *own);
    return n_moved;
}

/* With more doubtful rows than this, it is quicker to measure their whole tile. */
static int most_gathered(const cc_probes *probes) {
    const int64_t work =
        probes->floats && probes->floats->in_use ? probes->count / 3 : probes->count;
    return (int)cc_min(CC_TILE * 3 / 4, CC_TILE * work / (work + GATHERING));
}

static int reassign_picks(const cc_lloyd *lloyd, int worker, int64_t tile, const uint8_t *picks,
                          int count) {
    _Alignas(64) double margins[CC_TILE];
    int32_t labels[CC_TILE];
    int64_t rows[CC_TILE];
    lloyd->run->kernels->nearest_rounded(&lloyd->assigner->probes, lloyd->table, tile, picks, count,
                                         labels, NULL, margins);
    for (int i = 0; i < count; i++) rows[i] = tile * CC_TILE + picks[i];
    return relabel(lloyd, worker, rows, count, labels, margins);
}

static int find_doubtful(const cc_lloyd *lloyd, int64_t tile, uint8_t *restrict doubtful) {
    double *restrict margins = lloyd->margins + tile * CC_TILE;
    const int32_t *labels = lloyd->labels + tile * CC_TILE;
    const double *losses = lloyd->shifts;
    int count = cc_rows_in_tile(lloyd->table->n_rows, tile), n_doubtful = 0;
#pragma GCC unroll 4
    for (int r = 0; r < count; r++) {
        const double margin = margins[r] -= losses[labels[r]];
        doubtful[n_doubtful] = (uint8_t)r;
        n_doubtful += !(margin > 0);
    }
    return n_doubtful;
}

static void reassign_block(cc_worker worker, int64_t block) {
    reassigning *self = worker.context;
    cc_lloyd *lloyd = self->lloyd;
    int64_t waiting[CC_TILE], n_moved = 0;
    const int most = most_gathered(&lloyd->assigner->probes);
    int n_waiting = 0;
    CC_FOR_TILES(tile, self->blocks, block) {
        uint8_t doubtful[CC_TILE];
        int n_doubtful = find_doubtful(lloyd, tile, doubtful);
        if (lloyd->assigner->probes.rounded) {
            if (n_doubtful) n_moved += reassign_picks(lloyd, worker.id, tile, doubtful, n_doubtful);
            continue;
        }
        if (n_doubtful > most) {
            n_moved += reassign_tile(lloyd, worker.id, tile);
            continue;
        }
        for (int done = 0, count; done < n_doubtful; done += count) {
            count = (int)cc_min(n_doubtful - done, CC_TILE - n_waiting);
            cc_gather_rows(lloyd->gathered, worker.id * CC_TILE + n_waiting, lloyd->table, tile,
                           doubtful + done, count);
            for (int i = 0; i < count; i++)
                waiting[n_waiting++] = tile * CC_TILE + doubtful[done + i];
            if (n_waiting < CC_TILE) continue;
            n_moved += reassign_gathered(lloyd, worker.id, waiting, n_waiting);
            n_waiting = 0;
        }
    }
    if (n_waiting) n_moved += reassign_gathered(lloyd, worker.id, waiting, n_waiting);
    __atomic_fetch_add(&self->n_moved, n_moved, __ATOMIC_RELAXED);
}

/* Turns each centre's shift into what its rows lose of their margins. */
static void add_fastest_other(double *shifts, int32_t n_centres) {
    int32_t fastest = 0;
    double second = 0;
    for (int32_t c = 1; c < n_centres; c++) {
        double slower = shifts[c] > shifts[fastest] ? shifts[fastest] : shifts[c];
        if (slower > second) second = slower;
        if (shifts[c] > shifts[fastest]) fastest = c;
    }
    double first = shifts[fastest];
    for (int32_t c = 0; c < n_centres; c++) shifts[c] += c == fastest ? second : first;
}

int64_t cc_reassign_doubtful(cc_lloyd *lloyd) {
    add_fastest_other(lloyd->shifts, lloyd->centres->n_centres);
    /* Longer tasks than a full pass has, so that few tiles are measured part empty. */
    cc_blocks full = lloyd->blocks;
    double tile_ns = full.block_ns / (double)full.tiles_per_block;
    int64_t size = cc_min(full.n_tiles / (4 * lloyd->run->n_threads), (int64_t)(2e7 / tile_ns));
    size = cc_max(1, cc_min(size, TILES_PER_TASK));
    reassigning self = {lloyd, cc_blocks_of(full.n_tiles, size, tile_ns)};
    cc_job job = {self.blocks.n_blocks, self.blocks.block_ns, lloyd->tally.n_workers,
                  .context = &self};
    cc_parallel_for(lloyd->run, job, reassign_block);
    return self.n_moved;
}
