/* The pass over the rows.
 *
 * Rows come in rounds, each as large as all before it, up to a limit. A round's rows go down the
 * tree as it stood at the start, a tile at a time and on every thread. Most are within the
 * threshold of the leaf that they reach, and are added to it. The rest are inserted one by one.
 *
 * Each round is spread over the whole table, so that sorted input does no harm. Tiles are shuffled,
 * and each is read round from a random row: one row of every tile, then 1, 2, 4, ... more of each.
 * That keeps the cache lines that a full shuffle would waste. */
#include "algorithms/twostep/cf_tree.h"
#include "algorithms/twostep/twostep.h"
#include "runtime/random.h"

enum { LARGEST_ROUND = 1 << 18 };

typedef struct {
    cc_cf_tree tree;
    const catclust_table *table;
    int64_t *starts; /* a row in each tile but the last, shuffled */
    /* The round takes rows skip .. skip + take, counted from the start, of tiles from `first`. */
    int64_t first;
    int skip, take;
    catclust_table *round;
    int32_t *labels;     /* per row of the round: its leaf, or -1 */
    cc_features scratch; /* one */
    /* A panel per node, kept from round to round: to zero a wide column would take longer than to
     * prepare it. They are the newest of the arena, since `mark`. */
    int64_t n_panels;
    double *panels;
    uint64_t *written;
    cc_arena mark;
} growth;

static void shuffle_starts(int64_t *starts, int64_t n_tiles, cc_random random) {
    for (int64_t tile = 0; tile < n_tiles; tile++) {
        int64_t at = cc_random_below(&random, tile + 1);
        starts[tile] = starts[at];
        starts[at] = tile * CC_TILE + cc_random_below(&random, CC_TILE);
    }
}

static void insert_row(growth *self, const catclust_table *table, int64_t row) {
    cc_feature feature = cc_feature_at(&self->scratch, 0);
    cc_feature_set_row(feature, table, row);
    cc_cf_tree_insert(&self->tree, feature);
}

static void prepare_node(cc_worker worker, int64_t index) {
    const growth *self = worker.context;
    const cc_cf_tree *tree = &self->tree;
    cc_feature features[CC_BATCH];
    cc_cf_tree_entries(tree, &tree->nodes[index], features);
    tree->run->kernels->prepare_panel(tree->model, features, tree->nodes[index].n_entries,
                                      self->panels + index * cc_panel_size(self->table->layout),
                                      self->written + index * tree->leaves.n_words);
}

static void gather_tile(const growth *self, int64_t tile) {
    int64_t end = cc_min((tile + 1) * CC_TILE, self->round->n_rows);
    for (int64_t row = tile * CC_TILE; row < end; row += self->take) {
        int64_t start = self->starts[self->first + row / self->take], source = start / CC_TILE;
        uint8_t picks[CC_TILE];
        for (int i = 0; i < self->take; i++) picks[i] = (start + self->skip + i) & (CC_TILE - 1);
        cc_gather_rows(self->round, row, self->table, source, picks, self->take);
        for (int i = 0; self->table->weights && i < self->take; i++)
            self->round->weights[row + i] = self->table->weights[source * CC_TILE + picks[i]];
    }
}

static void route_tile(cc_worker worker, int64_t tile) {
    const growth *self = worker.context;
    const cc_cf_tree *tree = &self->tree;
    gather_tile(self, tile);
    int64_t panel_size = cc_panel_size(self->table->layout);
    int32_t places[CC_TILE], lanes[CC_TILE];
    const double *panels[CC_TILE];
    double distances[CC_TILE];
    for (int r = 0; r < CC_TILE; r++) places[r] = tree->root;
    for (int level = tree->nodes[tree->root].level; level >= 0; level--) {
        for (int r = 0; r < CC_TILE; r++) panels[r] = self->panels + places[r] * panel_size;
        tree->run->kernels->likeliest(panels, self->round, tile, lanes, distances);
        for (int r = 0; r < CC_TILE; r++) places[r] = tree->nodes[places[r]].entries[lanes[r]];
    }
    for (int r = 0; r < CC_TILE; r++)
        self->labels[tile * CC_TILE + r] = distances[r] <= tree->threshold ? places[r] : -1;
}

static void reserve_panels(growth *self) {
    const cc_cf_tree *tree = &self->tree;
    cc_arena *arena = &tree->run->arena;
    if (tree->n_nodes <= self->n_panels || !cc_ok(tree->run)) return;
    cc_arena_rewind(arena, self->mark);
    self->n_panels = 2 * (int64_t)tree->n_nodes;
    self->panels = CC_NEW(arena, double, self->n_panels *cc_panel_size(self->table->layout));
    self->written = CC_NEW(arena, uint64_t, self->n_panels * tree->leaves.n_words);
}

static void absorb_round(growth *self) {
    cc_cf_tree *tree = &self->tree;
    cc_run *run = tree->run;
    const catclust_layout *layout = self->table->layout;
    reserve_panels(self);
    cc_parallel_for(run, (cc_job){tree->n_nodes, cc_batch_ns(layout), .context = self},
                    prepare_node);
    double tile_ns = (tree->nodes[tree->root].level + 2) * cc_panel_tile_ns(layout);
    if (cc_parallel_for(run, (cc_job){self->round->n_tiles, tile_ns, .context = self}, route_tile))
        cc_features_add_rows(run, &tree->leaves, tree->n_leaves, self->round, self->labels);
    if (cc_ok(run)) cc_cf_tree_resum(tree);
}

static void run_round(growth *self, int64_t n_rows) {
    self->round->n_rows = n_rows;
    self->round->n_tiles = cc_ceil_div(n_rows, CC_TILE);
    absorb_round(self);
    for (int64_t row = 0; row < n_rows && cc_ok(self->tree.run); row++)
        if (self->labels[row] < 0 && cc_continue(self->tree.run))
            insert_row(self, self->round, row);
}

static void read_rows(growth *self, uint64_t seed) {
    cc_run *run = self->tree.run;
    int64_t n_full = self->table->n_tiles - 1;
    shuffle_starts(self->starts, n_full, (cc_random){seed});
    /* The last tile, whether full or not, gives the first round a tree to go down. */
    int64_t n_read = 0;
    for (int64_t row = n_full * CC_TILE; row < self->table->n_rows && cc_continue(run); row++) {
        insert_row(self, self->table, row);
        n_read++;
    }
    for (self->skip = 0; self->skip < CC_TILE; self->skip += self->take) {
        self->take = (int)cc_max(1, self->skip);
        for (self->first = 0; self->first < n_full && cc_ok(run);) {
            int64_t wanted = cc_ceil_div(cc_min(n_read, LARGEST_ROUND), self->take);
            int64_t n_tiles = cc_min(wanted, n_full - self->first);
            run_round(self, n_tiles * self->take);
            self->first += n_tiles;
            n_read += n_tiles * self->take;
            run->progress = (double)n_read / (double)self->table->n_rows;
        }
    }
}

catclust_status cc_twostep_grow(const cc_likelihood *model, const catclust_table *table,
                                uint64_t seed, cc_leaves *leaves, const catclust_options *options) {
    if (!cc_likelihood_is_valid(model) || !table || table->layout != model->layout ||
        !cc_leaves_are_valid(leaves))
        return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    growth self = {cc_cf_tree_new(&run, model, leaves->most, leaves->summaries), table};
    const int64_t most = cc_min(table->n_rows, LARGEST_ROUND);
    self.round = cc_table_like(&run.arena, table, most, table->weights);
    self.starts = CC_NEW(&run.arena, int64_t, table->n_tiles);
    self.labels = CC_NEW(&run.arena, int32_t, cc_ceil_div(most, CC_TILE) * CC_TILE);
    self.scratch = cc_features_new(&run.arena, model->layout, 1);
    self.mark = run.arena;
    if (cc_ok(&run)) read_rows(&self, seed);
    leaves->count = self.tree.n_leaves;
    return cc_end(&run);
}
