/* The online pass, on tile kernels. A tile is measured against all the clusters of its cell once.
 * Each row then changes one cluster, and only that one is measured again, so every row sees the
 * costs that a row-by-row pass would give it. */
#include <math.h>
#include <string.h>

#include "algorithms/eccas/eccas.h"
#include "summary/summary.h"

typedef struct {
    cc_run *run;
    const cc_eccas_clusters *given;
    const catclust_table *table;
    const int32_t *row_classes;
    int32_t *labels;
    int32_t n_labels;
    catclust_assigner *changed; /* the cluster that the last row joined */
    double *centre;             /* scratch */

    /* The clusters of the cell in hand. */
    int32_t count, limit;
    int32_t *names, *classes;
    double *summaries;
    catclust_assigner *assigner;
    double (*costs)[CC_TILE];     /* [cluster][row] */
    double (*least)[CC_TILE + 8]; /* [cluster / CC_BATCH][row], padded to spread over the cache */
} scanning;

static int batch_size(const scanning *self, int64_t batch) {
    return (int)cc_min(CC_BATCH, self->count - batch * CC_BATCH);
}

static void reduce_batch(const scanning *self, int64_t batch) {
    cc_eccas_least(self->run->kernels, self->costs + batch * CC_BATCH, batch_size(self, batch),
                   self->least[batch]);
}

/* The first cluster of the class that no other is nearer than, or -1. */
static int32_t nearest_if_own(const scanning *self, int r, int32_t class) {
    int64_t n_batches = cc_ceil_div(self->count, CC_BATCH);
    double least = INFINITY;
    for (int64_t b = 0; b < n_batches; b++)
        least = self->least[b][r] < least ? self->least[b][r] : least;
    for (int32_t b = 0; b < n_batches; b++) {
        if (self->least[b][r] != least) continue;
        for (int32_t c = b * CC_BATCH; c < b * CC_BATCH + batch_size(self, b); c++)
            if (self->classes[c] == class && self->costs[c][r] == least) return c;
    }
    return -1;
}

/* The nearest cluster of the class, or -1. */
static int32_t nearest_own(const scanning *self, int r, int32_t class) {
    int32_t best = -1;
    double least = INFINITY;
    for (int32_t b = 0; b * CC_BATCH < self->count; b++) {
        if (best >= 0 && self->least[b][r] >= least) continue;
        for (int32_t c = b * CC_BATCH; c < b * CC_BATCH + batch_size(self, b); c++) {
            if (self->classes[c] != class || (best >= 0 && self->costs[c][r] >= least)) continue;
            least = self->costs[c][r];
            best = c;
        }
    }
    return best;
}

/* Returns the cluster that the row joined or started. */
static int32_t place_row(scanning *self, int64_t row) {
    const catclust_layout *layout = self->table->layout;
    int32_t class = self->row_classes[row];
    int r = (int)(row % CC_TILE);
    int32_t c = nearest_if_own(self, r, class);
    if (c < 0 && self->count >= self->limit) c = nearest_own(self, r, class);
    if (c < 0) {
        c = self->count++;
        self->names[c] = self->n_labels++;
        self->classes[c] = class;
    }
    self->labels[row] = self->names[c];
    double *summary = self->summaries + c * cc_parts(layout).width;
    cc_summary_add_row(self->table, row, summary);
    cc_centre_from_summary(layout, summary, self->given->centres.background, self->centre);
    cc_assigner_set(self->changed, 0, self->centre);
    cc_assigner_set(self->assigner, c, self->centre);
    return c;
}

/* The rows lie in one tile. */
static void scan_rows(scanning *self, int64_t first, int64_t end) {
    const cc_kernels *kernels = self->run->kernels;
    int64_t tile = first / CC_TILE;
    for (int64_t b = 0; b * CC_BATCH < self->count; b++) {
        kernels->measure(&self->assigner->probes, b * CC_BATCH, batch_size(self, b), self->table,
                         tile, self->costs + b * CC_BATCH);
        reduce_batch(self, b);
    }
    for (int64_t row = first; row < end; row++) {
        int32_t c = place_row(self, row);
        kernels->measure(&self->changed->probes, 0, 1, self->table, tile, self->costs + c);
        reduce_batch(self, c / CC_BATCH);
    }
}

static bool open_cell(scanning *self, const int64_t *members, int32_t n_members, int32_t capacity) {
    const catclust_layout *layout = self->table->layout;
    cc_arena *arena = &self->run->arena;
    int64_t width = cc_parts(layout).width;
    self->count = n_members;
    self->names = CC_NEW(arena, int32_t, capacity);
    self->classes = CC_NEW(arena, int32_t, capacity);
    self->summaries = cc_allocate(arena, capacity, (size_t)width * sizeof(double));
    self->costs = cc_allocate(arena, capacity, sizeof *self->costs);
    self->least = cc_allocate(arena, cc_ceil_div(capacity, CC_BATCH), sizeof *self->least);
    if (!(self->assigner = cc_eccas_assigner(self->run, layout, self->given, capacity)))
        return false;
    for (int32_t c = 0; c < n_members; c++) {
        self->names[c] = (int32_t)members[c];
        self->classes[c] = self->given->classes[members[c]];
        memcpy(self->summaries + c * width, self->given->summaries + members[c] * width,
               (size_t)width * sizeof(double));
        cc_assigner_set(self->assigner, c, cc_centre(layout, &self->given->centres, members[c]));
    }
    return true;
}

static void scan_cell(scanning *self, const cc_cells *cells, int64_t cell, int64_t quota) {
    int64_t row = cells->row_starts[cell], end = cells->row_starts[cell + 1];
    int32_t n_members = (int32_t)(cells->member_starts[cell + 1] - cells->member_starts[cell]);
    int32_t capacity = n_members + (int32_t)cc_min(end - row, quota + self->given->n_classes);
    cc_arena mark = self->run->arena;
    self->limit = n_members + (int32_t)cc_min(end - row, quota);
    if (row < end)
        open_cell(self, cells->members + cells->member_starts[cell], n_members, capacity);
    for (int64_t next; row < end && cc_continue(self->run); row = next) {
        next = cc_min(end, (row / CC_TILE + 1) * CC_TILE);
        scan_rows(self, row, next);
        self->run->progress = (double)next / (double)self->table->n_rows;
    }
    cc_arena_rewind(&self->run->arena, mark);
}

static bool rise_to(const int64_t *starts, int64_t n_cells, int64_t total) {
    for (int64_t cell = 0; cell < n_cells; cell++)
        if (starts[cell] > starts[cell + 1]) return false;
    return starts[0] == 0 && starts[n_cells] == total;
}

catclust_status cc_eccas_scan(const cc_eccas_clusters *clusters, const catclust_table *table,
                              const int32_t *row_classes, const cc_cells *cells, int64_t spare,
                              int32_t *labels, const catclust_options *options) {
    int32_t k = clusters->centres.n_centres;
    if (!cc_eccas_is_valid(clusters) || table->n_rows > INT32_MAX - k ||
        !rise_to(cells->row_starts, cells->n_cells, table->n_rows) ||
        !rise_to(cells->member_starts, cells->n_cells, k))
        return CATCLUST_INVALID;
    for (int32_t c = 0; c < k; c++)
        if (cells->members[c] < 0 || cells->members[c] >= k) return CATCLUST_INVALID;
    for (int64_t row = 0; row < table->n_rows; row++)
        if (row_classes[row] < 0 || row_classes[row] >= clusters->n_classes)
            return CATCLUST_INVALID;

    cc_run run = cc_begin(options);
    scanning self = {&run, clusters, table, row_classes, labels, .n_labels = k};
    self.centre = CC_NEW(&run.arena, double, catclust_centre_width(table->layout));
    self.changed = cc_eccas_assigner(&run, table->layout, clusters, 1);
    for (int64_t cell = 0; cell < cells->n_cells && cc_ok(&run); cell++) {
        int64_t left = cc_max(0, spare - (self.n_labels - k));
        scan_cell(&self, cells, cell, left / (cells->n_cells - cell));
    }
    return cc_end(&run);
}
