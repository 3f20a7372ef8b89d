/* Growing cell structures (Fritzke, 1994). */
#include <math.h>

#include "algorithms/gcs/complex.h"
#include "model/centres.h"
#include "model/prototypes.h"

enum { LISTED_PER_CELL = 8 }; /* neighbours, on average */

/* A cell's neighbours, each once. */
typedef struct {
    const int32_t *cells;
    int32_t count, first, last; /* the least and the greatest number, its own included */
    int64_t era;
} neighbours;

typedef struct {
    double counter;
    int64_t last_win; /* the step, or that of its birth */
    int64_t mark;     /* the last walk that met it */
    neighbours around;
} cell_record;

typedef struct {
    catclust_gcs_spec spec;
    cc_prototypes *store;
    cc_complex mesh;
    cell_record *cells;
    int64_t step, n_walks;
    int32_t *lists;         /* of neighbours, end to end */
    int64_t n_listed, era;  /* a list from an earlier era is stale */
    double *centre, *other; /* scratch */
} growth;

static void forget_lists(growth *self) {
    self->era++;
    self->n_listed = 0;
}

/* The mesh seldom changes, so a list is kept until it does, or until the room is needed. */
static neighbours neighbours_of(growth *self, int32_t cell) {
    if (self->cells[cell].around.era == self->era) return self->cells[cell].around;
    if (self->n_listed > (LISTED_PER_CELL - 1) * (int64_t)self->spec.max_cells) forget_lists(self);
    int32_t *list = self->lists + self->n_listed;
    neighbours found = {list, 0, cell, cell, self->era};
    self->cells[cell].mark = ++self->n_walks;
    CC_FOR_STAR(other, &self->mesh, cell) {
        if (self->cells[*other].mark != self->n_walks) list[found.count++] = *other;
        self->cells[*other].mark = self->n_walks;
        found.first = *other < found.first ? *other : found.first;
        found.last = *other > found.last ? *other : found.last;
    }
    self->n_listed += found.count;
    return self->cells[cell].around = found;
}

static void adapt(growth *self, int32_t winner) {
    cc_prototypes *store = self->store;
    self->cells[winner].counter += self->spec.counts_errors ? store->costs[winner] : 1;
    self->cells[winner].last_win = self->step;
    const neighbours around = neighbours_of(self, winner);
    const double rate = self->spec.neighbour_rate;
    for (int32_t i = 0; i < around.count; i++) store->rates[around.cells[i]] = rate;
    store->rates[winner] = self->spec.winner_rate;
    cc_prototypes_pull(store, around.first, around.last + 1);
}

/* Leaves the cell's own values in `centre`. */
static int32_t farthest_neighbour(growth *self, int32_t cell) {
    const catclust_layout *layout = self->store->table->layout;
    const neighbours around = neighbours_of(self, cell);
    int32_t farthest = around.cells[0];
    double longest = -1;
    cc_prototype_get(self->store, cell, self->centre);
    for (const int32_t *other = around.cells; other < around.cells + around.count; other++) {
        cc_prototype_get(self->store, *other, self->other);
        double length = cc_centre_distance(layout, CATCLUST_MEANS, self->centre, self->other);
        if (length < longest || (length == longest && *other > farthest)) continue;
        longest = length;
        farthest = *other;
    }
    return farthest;
}

static void insert(growth *self) {
    cc_prototypes *store = self->store;
    int32_t busiest = 0, middle = store->count;
    for (int32_t cell = 1; cell < store->count; cell++)
        if (self->cells[cell].counter > self->cells[busiest].counter) busiest = cell;
    int32_t farthest = farthest_neighbour(self, busiest);
    cc_prototype_get(store, farthest, self->other);
    for (int64_t i = 0; i < catclust_centre_width(store->table->layout); i++)
        self->centre[i] = (self->centre[i] + self->other[i]) / 2;
    cc_prototype_set(store, store->count++, self->centre);
    cc_complex_split(&self->mesh, busiest, farthest, middle);
    forget_lists(self);

    self->cells[middle] = (cell_record){.last_win = self->step};
    const neighbours around = neighbours_of(self, middle);
    for (int32_t i = 0; i < around.count; i++) {
        double *counter = &self->cells[around.cells[i]].counter, share = *counter / around.count;
        *counter -= share;
        self->cells[middle].counter += share;
    }
}

static bool is_idle(const growth *self, int32_t cell) {
    int64_t most = (int64_t)self->spec.patience * self->store->count;
    return self->step - self->cells[cell].last_win >= most;
}

/* A cell takes with it those that lie in no other simplex, so it waits while one of them is in use.
 * That also keeps the last simplex, since this step's winner is in use. */
static bool may_go(const growth *self, int32_t cell) {
    if (!is_idle(self, cell)) return false;
    CC_FOR_STAR(other, &self->mesh, cell)
    if (!is_idle(self, *other) && !cc_complex_outlasts(&self->mesh, *other, cell)) return false;
    return true;
}

static void prune(growth *self) {
    cc_prototypes *store = self->store;
    for (int32_t cell = 0; cell < store->count; cell++) {
        if (self->mesh.first[cell] < 0 || !may_go(self, cell)) continue;
        cc_complex_remove(&self->mesh, cell);
        forget_lists(self);
    }
    /* The last cell takes the place of each one that is in no simplex. */
    for (int32_t cell = store->count - 1; cell >= 0; cell--) {
        if (self->mesh.first[cell] >= 0 || cell == --store->count) continue;
        cc_prototype_get(store, store->count, self->centre);
        cc_prototype_set(store, cell, self->centre);
        cc_complex_rename(&self->mesh, store->count, cell);
        self->cells[cell] = self->cells[store->count];
    }
}

static void grow(growth *self, cc_run *run, catclust_visits visits) {
    const catclust_gcs_spec spec = self->spec;
    double kept = pow(1 - spec.decay, spec.insert_every);
    for (; self->step < visits.n_steps && cc_ok(run); self->step++) {
        adapt(self, cc_prototypes_visit(self->store, run, visits, self->step));
        if ((self->step + 1) % spec.insert_every || !cc_continue(run)) continue;
        if (spec.patience) prune(self);
        if (self->store->count < spec.max_cells) insert(self);
        for (int32_t cell = 0; cell < self->store->count; cell++) self->cells[cell].counter *= kept;
    }
}

typedef struct {
    catclust_network network;
    cc_arena arena;
} owned_network;

static catclust_network *export_network(const growth *self, const catclust_centres *start) {
    const cc_complex *mesh = &self->mesh;
    int64_t width = catclust_centre_width(self->store->table->layout);
    cc_arena arena = {0};
    catclust_network network = {*start, mesh->size, mesh->n_corners / mesh->size};
    network.cells.values = cc_allocate(&arena, self->store->count, width * sizeof(double));
    network.simplices = CC_COPY(&arena, mesh->cells, mesh->n_corners);
    owned_network *owned = CC_NEW(&arena, owned_network, 1);
    if (!owned) {
        cc_arena_free(arena);
        return NULL;
    }
    cc_prototypes_export(self->store, &network.cells);
    *owned = (owned_network){network, arena};
    return &owned->network;
}

static bool is_share(double value) { return value >= 0 && value <= 1; }

catclust_status catclust_gcs_train(const catclust_table *table, catclust_visits visits,
                                   const catclust_gcs_spec *spec, const catclust_centres *start,
                                   catclust_network **network, const catclust_options *options) {
    if (!spec || !network || !cc_can_train(table, visits, start) || start->n_centres < 2 ||
        spec->max_cells < start->n_centres || spec->insert_every < 1 || spec->patience < 0 ||
        !is_share(spec->winner_rate) || !is_share(spec->neighbour_rate) || !is_share(spec->decay))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    growth self = {*spec, cc_prototypes_new(&run, table, start, spec->max_cells),
                   cc_complex_new(&run.arena, start->n_centres, spec->max_cells)};
    self.cells = CC_NEW(&run.arena, cell_record, spec->max_cells);
    self.lists = cc_allocate(&run.arena, spec->max_cells, LISTED_PER_CELL * sizeof(int32_t));
    forget_lists(&self);
    self.centre = CC_NEW(&run.arena, double, catclust_centre_width(table->layout));
    self.other = CC_NEW(&run.arena, double, catclust_centre_width(table->layout));
    grow(&self, &run, visits);
    *network = cc_ok(&run) ? export_network(&self, start) : NULL;
    if (cc_ok(&run) && !*network) run.status = CATCLUST_NO_MEMORY;
    return cc_end(&run);
}

void catclust_network_free(catclust_network *network) {
    if (network) cc_arena_free(((owned_network *)network)->arena);
}
