#include "algorithms/hierarchical/prim.h"

#include <math.h>

cc_prim cc_prim_new(cc_run *run, int64_t n_vertices, bool ties_by_vertex) {
    const int64_t n_tiles = cc_ceil_div(n_vertices, CC_TILE), size = n_tiles * CC_TILE;
    cc_prim self = {n_vertices, CC_NEW(&run->arena, int64_t, size),
                    .ties_by_vertex = ties_by_vertex};
    self.distances = CC_NEW(&run->arena, double, size);
    self.minima = CC_NEW(&run->arena, double, n_tiles + CC_TILE);
    self.gone = CC_NEW(&run->arena, uint8_t, size);
    if (!cc_ok(run)) return self;
    for (int64_t place = 0; place < size; place++)
        self.vertices[place] = place, self.distances[place] = INFINITY;
    for (int64_t tile = 0; tile < n_tiles + CC_TILE; tile++) self.minima[tile] = INFINITY;
    return self;
}

static cc_least least_in_tile(const cc_run *run, const cc_prim *self, int64_t tile) {
    return run->kernels->least(self->distances, false, self->gone, tile, tile + 1);
}

/* Place 0 stands in if no distance is finite. */
static int64_t nearest_place(const cc_run *run, const cc_prim *self) {
    const int64_t end = cc_ceil_div(self->n_outside, CC_TILE * CC_TILE);
    const cc_least tile = run->kernels->least(self->minima, false, self->gone, 0, end);
    int64_t best = tile.index < 0 ? 0 : least_in_tile(run, self, tile.index).index;
    for (int64_t place = best + 1; self->ties_by_vertex && place < self->n_outside; place++)
        if (self->distances[place] == tile.value && self->vertices[place] < self->vertices[best])
            best = place;
    return best;
}

void cc_prim_grow(cc_run *run, cc_prim *self, void (*relax)(void *, int64_t, int64_t),
                  void *context, cc_merge *merges) {
    for (int64_t n = self->n_outside, place = 0; self->n_outside > 1 && cc_continue(run);) {
        const int64_t vertex = self->vertices[place], last = --self->n_outside;
        self->vertices[place] = self->vertices[last];
        self->distances[place] = self->distances[last];
        self->distances[last] = INFINITY;
        self->minima[place / CC_TILE] = least_in_tile(run, self, place / CC_TILE).value;
        self->minima[last / CC_TILE] = least_in_tile(run, self, last / CC_TILE).value;
        relax(context, vertex, place);
        place = nearest_place(run, self);
        *merges++ = (cc_merge){vertex, self->vertices[place], self->distances[place]};
        run->progress = cc_merge_progress(n - self->n_outside, n);
    }
}
