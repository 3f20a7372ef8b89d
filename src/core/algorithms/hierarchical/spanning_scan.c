/* The spanning tree in quadratic time: each row that joins is measured against those outside. */
#include <math.h>

#include "algorithms/hierarchical/prim.h"
#include "algorithms/hierarchical/spanning.h"
#include "index/bitmaps.h"

typedef struct {
    cc_run *run;
    cc_active_set *active; /* in the places of `prim` */
    cc_prim prim;
    const double *cores;
    double *bounds; /* per place: just above its distance, since a tie can win by its rank */
    double strip_ns;

    cc_bitmaps *bitmaps; /* or null, and then every row is measured */
    cc_seeker seeker;
    int64_t *most; /* per place: the mismatches at which a new member could still come first */
} spanning;

static void set_bound(const spanning *self, int64_t place, int64_t most) {
    self->bounds[place] = nextafter(self->prim.distances[place], INFINITY);
    if (!self->bitmaps) return;
    most = cc_most_mismatches(self->bitmaps, most, self->bounds[place]);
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
    rows = cc_keep_below(self->run->kernels, rows, fresh, self->bounds + first, true);
    const int64_t member = active->readers->queries[0];
    CC_FOR_ROWS(r, rows) {
        const int64_t place = first + r, row = active->rows[place];
        const double length = cc_reachability(self->cores, member, row, fresh[r]);
        if (cc_prim_offer(&self->prim, place, length, cc_edge_rank(member, row)))
            set_bound(self, place, self->most[place]);
    }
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
    set_bound(self, place, self->most[last]);
    if (self->bitmaps) {
        cc_bitmaps_refresh(self->bitmaps, place);
        cc_seeker_aim(&self->seeker, self->bitmaps, active->readers, 0);
    }
    cc_sweep(self->run, 0, cc_ceil_div(last, CC_STRIP), self->strip_ns, sweep_strips, self);
}

static void grow(cc_run *run, cc_active_set *active, const double *cores, cc_merge *edges) {
    const int64_t size = active->n_tiles * CC_TILE;
    spanning self = {run, active, cc_prim_new(run, active->n_rows), cores};
    self.bounds = CC_NEW(&run->arena, double, size);
    self.bitmaps = cc_bitmaps_new(run, active->readers);
    self.most = CC_NEW(&run->arena, int64_t, size);
    if (self.bitmaps) self.seeker = cc_seeker_new(&run->arena, self.bitmaps, true);
    if (!cc_ok(run)) return;
    for (int64_t place = 0; place < size; place++)
        set_bound(&self, place, self.bitmaps ? self.bitmaps->n_columns : 0);

    /* Bitmaps spare a mixed table less than a nominal one. */
    bool is_quick = self.bitmaps && !active->table->layout->n_numbers;
    self.strip_ns = active->tile_ns * (is_quick ? 0.5 : CC_STRIP_TILES);
    cc_prim_grow(run, &self.prim, relax, &self, edges);
    for (int64_t i = 0; i < active->n_rows - 1 && cc_ok(run); i++)
        edges[i] = cc_ranked_edge(edges[i].a, edges[i].height);
}

void cc_span_by_scan(cc_run *run, const catclust_source *source, const double *cores,
                     cc_merge *edges) {
    cc_active_set *active = cc_active_open(run, source, false);
    if (cc_ok(run)) grow(run, active, cores, edges);
    cc_active_close(active);
}
