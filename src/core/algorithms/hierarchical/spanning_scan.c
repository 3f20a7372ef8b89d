/* The spanning tree in quadratic time: each row that joins is measured against those outside. */
#include <math.h>
#include <string.h>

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
    bool is_exact;       /* there are exact bitmaps */
    cc_seeker seeker;
    int64_t *most; /* per place: the mismatches at which a new member could still come first */

    /* Most edges that bring a place nearer are far longer than any in the tree. So none with more
     * mismatches than the horizon is offered, until the tree needs one. */
    int64_t horizon;
    cc_row_set *members; /* per tile of the source */
    cc_reader *in_order; /* of the source, whose rows keep their places */
    double spare_pairs;  /* that may yet be met again, to widen the horizon by small steps */

    /* Counts tie often, and a tie goes to the lower member. So there is a spare bitmap for each
     * octave of members, of the places that it cannot win by a tie. It adds a mismatch to those. */
    int n_octaves, octave; /* in all, and of the new member */
    uint8_t *first_losers; /* per place: the lowest octave that has it, or n_octaves */
} spanning;

static int octave_of(int64_t row) { return 63 - __builtin_clzll((uint64_t)row + 1); }

static int64_t bin_of_octave(const spanning *self, int octave) {
    return self->bitmaps->n_bins - self->n_octaves + octave;
}

static void set_losers(const spanning *self, int64_t place) {
    const cc_bitmaps *bitmaps = self->bitmaps;
    int first = self->n_octaves;
    const double distance = self->prim.distances[place];
    if (self->is_exact && distance < INFINITY && bitmaps->floors[self->most[place]] >= distance) {
        const cc_merge edge = cc_ranked_edge(self->prim.ranks[place], 0);
        first = 1 + octave_of(edge.a + edge.b - self->active->rows[place]);
    }
    const int old = self->first_losers[place];
    cc_strip *strips = bitmaps->strips + place / CC_STRIP * bitmaps->n_bins;
    for (int64_t octave = cc_min(first, old); octave < cc_max(first, old); octave++)
        *cc_strip_word(&strips[bin_of_octave(self, (int)octave)], place) ^= (uint64_t)1
                                                                            << place % 64;
    self->first_losers[place] = (uint8_t)first;
}

/* The next double above a distance, without the cost of a call to nextafter. */
static double just_above(double distance) {
    uint64_t bits;
    distance += 0;
    memcpy(&bits, &distance, sizeof bits);
    bits += distance < 0 ? UINT64_MAX : distance < INFINITY;
    memcpy(&distance, &bits, sizeof bits);
    return distance;
}

static void set_bound(const spanning *self, int64_t place, int64_t most) {
    self->bounds[place] = just_above(self->prim.distances[place]);
    if (!self->bitmaps) return;
    most = cc_most_mismatches(self->bitmaps, most, self->bounds[place]);
    if (most != self->most[place]) cc_allow_row(&self->seeker, place, self->most[place] = most);
    set_losers(self, place);
}

static inline void offer(const spanning *self, int64_t member, int64_t place, double distance) {
    const int64_t row = self->active->rows[place];
    const double length = cc_reachability(self->cores, member, row, distance);
    if (cc_prim_offer(&self->prim, place, length, cc_edge_rank(member, row)))
        set_bound(self, place, self->most[place]);
}

/* Exact bitmaps give the distances themselves. Few words have a row, and no branch asks which. */
static void draw_counted_nearer(const spanning *self, int64_t strip, cc_strip *passed,
                                cc_counters *counters) {
    uint64_t words = 0;
    for (int w = 0; w < CC_STRIP / 64; w++)
        words |= (uint64_t)(*cc_strip_word(passed, 64 * w) != 0) << w;
    CC_FOR_BITS(w, words) {
        CC_FOR_BITS(r, *cc_strip_word(passed, 64 * w)) {
            const int64_t place = strip * CC_STRIP + 64 * w + r;
            if (place >= self->prim.n_outside) return;
            const int64_t added = self->octave >= self->first_losers[place];
            const int64_t mismatches =
                self->most[place] - cc_mismatches_to_spare(counters, place) - added;
            offer(self, self->active->readers->queries[0], place,
                  self->bitmaps->floors[mismatches]);
        }
    }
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
    CC_FOR_ROWS(r, rows) offer(self, active->readers->queries[0], first + r, fresh[r]);
}

static cc_least sweep_strips(void *context, int64_t strip, int64_t end) {
    const spanning *self = context;
    cc_strip passed;
    cc_counters counters;
    counters.n_bits = self->seeker.n_bits;
    for (int t = 0; t < CC_STRIP_TILES; t++) passed.tiles[t] = cc_rows_below(CC_TILE);
    for (; strip < end; strip++) {
        if (self->bitmaps)
            strip = self->run->kernels->seek(&self->seeker, strip, end - 1, &passed,
                                             self->is_exact ? counters.bits : NULL);
        if (self->is_exact) {
            draw_counted_nearer(self, strip, &passed, &counters);
            continue;
        }
        for (int t = 0; t < CC_STRIP_TILES; t++)
            if (cc_any_row(passed.tiles[t]))
                draw_nearer(self, strip * CC_STRIP_TILES + t, passed.tiles[t]);
    }
    return CC_NO_LEAST;
}

static void offer_edges(spanning *self, int64_t member) {
    cc_reader *reader = self->active->readers;
    (self->is_exact ? cc_reader_list : cc_reader_load)(reader, &member, 0, 1);
    self->octave = octave_of(member);
    if (self->bitmaps)
        cc_seeker_aim(&self->seeker, self->bitmaps, reader, 0,
                      self->is_exact ? bin_of_octave(self, self->octave) : 0);
    cc_sweep(self->run, 0, cc_ceil_div(self->prim.n_outside, CC_STRIP), self->strip_ns,
             sweep_strips, self);
}

static bool may_lie_past_horizon(const spanning *self) {
    return self->bitmaps && self->horizon < self->bitmaps->n_columns &&
           cc_prim_least(self->run, &self->prim) >= self->bitmaps->floors[self->horizon + 1];
}

/* The edges from every member to a batch of places. */
static void collect_edges(const spanning *self, int64_t first) {
    cc_reader *reader = self->in_order;
    _Alignas(64) double distances[CC_BATCH][CC_TILE];
    cc_reader_load(reader, self->active->rows, first, self->prim.n_outside);
    for (int64_t tile = 0; tile < reader->n_tiles; tile++) {
        if (!cc_any_row(self->members[tile])) continue;
        cc_read_distances(reader, tile, distances);
        for (int q = 0; q < reader->count; q++)
            CC_FOR_ROWS(r, cc_keep_below(reader->kernels, self->members[tile], distances[q],
                                         self->bounds + first + q, false))
                offer(self, tile * CC_TILE + r, first + q, distances[q][r]);
    }
}

/* Every member offers its edges again, unless the places are so few that they are quicker to
 * collect them. Then, or once offering has cost too much, the horizon goes for good. */
static void widen_horizon(spanning *self) {
    const int64_t n_outside = self->prim.n_outside, widest = self->bitmaps->n_columns;
    const bool collects = n_outside <= CC_STRIP;
    self->spare_pairs -=
        (double)(self->active->n_rows - n_outside) * (double)(n_outside + 4 * CC_STRIP);
    self->horizon =
        collects || self->spare_pairs < 0 ? widest : cc_min(widest, self->horizon * 9 / 8 + 1);
    for (int64_t place = 0; place < n_outside; place++) set_bound(self, place, self->horizon);
    if (collects)
        for (int64_t first = 0; first < n_outside && cc_continue(self->run); first += CC_BATCH)
            collect_edges(self, first);
    else
        for (int64_t tile = 0; tile < self->active->n_tiles && cc_continue(self->run); tile++)
            CC_FOR_ROWS(r, self->members[tile]) offer_edges(self, tile * CC_TILE + r);
}

static void relax(void *context, int64_t row, int64_t place) {
    spanning *self = context;
    cc_active_set *active = self->active;
    const int64_t last = self->prim.n_outside;
    if (self->bitmaps) cc_bitmaps_copy_row(self->bitmaps, place, last);
    cc_active_put(active, place, active->rows[last]);
    active->rows[last] = -1;
    set_bound(self, place, self->most[last]);
    cc_include_row(self->members, row);
    offer_edges(self, row);
    while (may_lie_past_horizon(self) && cc_ok(self->run)) widen_horizon(self);
}

static void grow(cc_run *run, cc_active_set *active, const double *cores, cc_merge *edges) {
    const int64_t size = active->n_tiles * CC_TILE;
    spanning self = {run, active, cc_prim_new(run, active->n_rows), cores};
    self.bounds = CC_NEW(&run->arena, double, size);
    self.n_octaves = 1 + octave_of(active->n_rows);
    self.first_losers = CC_NEW(&run->arena, uint8_t, size);
    self.bitmaps = cc_bitmaps_new(run, active->readers, self.n_octaves);
    self.is_exact = self.bitmaps && self.bitmaps->is_exact;
    self.most = CC_NEW(&run->arena, int64_t, size);
    self.members = CC_NEW(&run->arena, cc_row_set, active->n_tiles);
    self.spare_pairs = (double)size * (double)size / 4;
    if (self.bitmaps) {
        catclust_source in_order = active->source;
        in_order.first_unrelated = &active->first_unrelated;
        self.in_order = cc_readers_new(run, &in_order, 1);
        self.seeker = cc_seeker_new(&run->arena, self.bitmaps, true);
    }
    if (!cc_ok(run)) return;
    memset(self.first_losers, self.n_octaves, (size_t)size);
    memset(self.most, 255, (size_t)size * sizeof *self.most); /* -1: none has been set */
    for (int64_t place = 0; place < size; place++) set_bound(&self, place, self.horizon);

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
