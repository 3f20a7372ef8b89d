/* Single linkage from the minimum spanning tree (Gower and Ross, 1969).
 *
 * A row need not remember its nearest member. Every row added since that member came at no greater
 * distance, so in a stable sort by height the row added last is by then in the member's cluster. */
#include <math.h>

#include "algorithms/hierarchical/hierarchical.h"
#include "algorithms/hierarchical/prim.h"
#include "index/bitmaps.h"

typedef struct {
    cc_run *run;
    cc_active_set *active; /* in the places of `prim` */
    cc_prim prim;
    double strip_ns;

    cc_bitmaps *bitmaps; /* or null, and then every row is measured */
    cc_seeker seeker;
    int64_t *most; /* per place: the mismatches at which a new member could still be nearer */
} spanning;

static void set_distance(const spanning *self, int64_t place, double distance, int64_t most) {
    self->prim.distances[place] = distance;
    if (!self->bitmaps) return;
    most = cc_most_mismatches(self->bitmaps, most, distance);
    if (most != self->most[place]) cc_allow_row(&self->seeker, place, self->most[place] = most);
}

static void draw_nearer(const spanning *self, int64_t tile, cc_row_set rows) {
    const cc_active_set *active = self->active;
    const int64_t first = tile * CC_TILE;
    _Alignas(64) double fresh[CC_TILE];
    rows = cc_rows_in_both(rows, cc_rows_below(self->prim.n_outside - first));
    if (!cc_any_row(rows)) return;
    if (self->bitmaps)
        cc_read_rows(active->readers, 0, tile, rows, fresh);
    else
        cc_active_read(active, active->readers, tile, fresh);
    rows = cc_keep_below(self->run->kernels, rows, fresh, self->prim.distances + first, true);
    double least = self->prim.minima[tile];
    CC_FOR_ROWS(r, rows) {
        set_distance(self, first + r, fresh[r], self->most[first + r]);
        least = fresh[r] < least ? fresh[r] : least;
    }
    self->prim.minima[tile] = least;
}

static cc_least sweep_strips(void *context, int64_t strip, int64_t end) {
    const spanning *self = context;
    cc_strip passed;
    for (int t = 0; t < CC_STRIP_TILES; t++) passed.tiles[t] = cc_rows_below(CC_TILE);
    for (; strip < end; strip++) {
        if (self->bitmaps) strip = self->run->kernels->seek(&self->seeker, strip, end - 1, &passed);
        for (int t = 0; t < CC_STRIP_TILES; t++)
            if (cc_any_row(passed.tiles[t]))
                draw_nearer(self, strip * CC_STRIP_TILES + t, passed.tiles[t]);
    }
    return CC_NO_LEAST;
}

static void relax(void *context, int64_t row, int64_t place) {
    spanning *self = context;
    cc_active_set *active = self->active;
    const int64_t last = self->prim.n_outside;
    cc_reader_load(active->readers, &row, 0, 1);
    cc_active_put(active, place, active->rows[last]);
    active->rows[last] = -1;
    if (self->bitmaps) {
        set_distance(self, place, self->prim.distances[place], self->most[last]);
        cc_bitmaps_refresh(self->bitmaps, place);
        cc_seeker_aim(&self->seeker, self->bitmaps, active->readers, 0);
    }
    cc_sweep(self->run, 0, cc_ceil_div(last, CC_STRIP), self->strip_ns, sweep_strips, self);
}

void cc_single_linkage(cc_run *run, cc_active_set *active, cc_merge *merges) {
    const int64_t size = active->n_tiles * CC_TILE;
    spanning self = {run, active, cc_prim_new(run, active->n_rows, false)};
    self.bitmaps = cc_bitmaps_new(run, active->readers);
    self.most = CC_NEW(&run->arena, int64_t, size);
    if (self.bitmaps) self.seeker = cc_seeker_new(&run->arena, self.bitmaps, true);
    if (!cc_ok(run)) return;
    for (int64_t place = 0; self.bitmaps && place < size; place++)
        set_distance(&self, place, INFINITY, self.bitmaps->n_columns);

    /* Bitmaps spare a mixed table less than a nominal one. */
    bool is_quick = self.bitmaps && !active->table->layout->n_numbers;
    self.strip_ns = active->tile_ns * (is_quick ? 0.5 : CC_STRIP_TILES);
    cc_prim_grow(run, &self.prim, relax, &self, merges);
}
