#include "algorithms/hierarchical/prim.h"

#include <math.h>

cc_prim cc_prim_new(cc_run *run, int64_t n_vertices) {
    const int64_t n_tiles = cc_ceil_div(n_vertices, CC_TILE), size = n_tiles * CC_TILE;
    cc_prim self = {n_vertices, CC_NEW(&run->arena, int64_t, size)};
    self.distances = CC_NEW(&run->arena, double, size);
    self.ranks = CC_NEW(&run->arena, int64_t, size);
    self.minima = CC_NEW(&run->arena, double, n_tiles + CC_TILE);
    self.least_ranks = CC_NEW(&run->arena, int64_t, n_tiles + CC_TILE);
    self.firsts = CC_NEW(&run->arena, int64_t, n_tiles + CC_TILE);
    self.gone = CC_NEW(&run->arena, uint8_t, size);
    if (!cc_ok(run)) return self;
    for (int64_t place = 0; place < size; place++)
        self.vertices[place] = self.ranks[place] = place, self.distances[place] = INFINITY;
    for (int64_t tile = 0; tile < n_tiles + CC_TILE; tile++)
        self.minima[tile] = INFINITY, self.least_ranks[tile] = self.firsts[tile] = tile * CC_TILE;
    return self;
}

/* Which of the values from `first`, the start of a tile, to `end` comes first. */
static int64_t find_first(const cc_run *run, const cc_prim *self, const double *values,
                          const int64_t *ranks, int64_t first, int64_t end) {
    const int64_t end_tile = cc_ceil_div(end, CC_TILE);
    const cc_least least =
        run->kernels->least(values, false, self->gone, first / CC_TILE, end_tile);
    int64_t best = cc_max(least.index, first), rank = ranks[best];
    const double bound = nextafter(values[best], INFINITY);
    for (int64_t tile = best / CC_TILE; tile < end_tile; tile++) {
        const int64_t start = tile * CC_TILE;
        cc_row_set tied = cc_rows_below(end - start);
        if (least.index >= 0)
            tied = cc_rows_in_both(tied, run->kernels->below(values + start, &bound, false));
        /* Ties are dense, and each step of CC_FOR_ROWS waits longer on the last. */
        for (int w = 0; w < CC_TILE_WORDS; w++) {
            CC_FOR_BITS(r, tied.words[w]) {
                const int64_t at = start + 64 * w + r;
                best = ranks[at] < rank ? at : best;
                rank = cc_min(rank, ranks[at]);
            }
        }
    }
    return best;
}

static void refresh_tile(const cc_run *run, const cc_prim *self, int64_t tile) {
    const int64_t end = cc_min((tile + 1) * CC_TILE, self->n_outside);
    const int64_t place = find_first(run, self, self->distances, self->ranks, tile * CC_TILE, end);
    self->firsts[tile] = place;
    self->minima[tile] = self->distances[place], self->least_ranks[tile] = self->ranks[place];
}

static int64_t nearest_place(const cc_run *run, const cc_prim *self) {
    const int64_t n_tiles = cc_ceil_div(self->n_outside, CC_TILE);
    return self->firsts[find_first(run, self, self->minima, self->least_ranks, 0, n_tiles)];
}

double cc_prim_least(const cc_run *run, const cc_prim *self) {
    const int64_t end = cc_ceil_div(self->n_outside, CC_TILE * CC_TILE);
    return run->kernels->least(self->minima, false, self->gone, 0, end).value;
}

void cc_prim_grow(cc_run *run, cc_prim *self, void (*relax)(void *, int64_t, int64_t),
                  void *context, cc_merge *merges) {
    for (int64_t n = self->n_outside, place = 0; self->n_outside > 1 && cc_continue(run);) {
        const int64_t vertex = self->vertices[place], last = --self->n_outside;
        self->vertices[place] = self->vertices[last];
        self->distances[place] = self->distances[last];
        self->ranks[place] = self->ranks[last];
        self->distances[last] = INFINITY;
        refresh_tile(run, self, place / CC_TILE);
        if (self->firsts[last / CC_TILE] == last) refresh_tile(run, self, last / CC_TILE);
        relax(context, vertex, place);
        place = nearest_place(run, self);
        *merges++ = (cc_merge){self->ranks[place], self->vertices[place], self->distances[place]};
        run->progress = cc_merge_progress(n - self->n_outside, n);
    }
}
