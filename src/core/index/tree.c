/* Building the tree, a level at a time. Its shape decides only how quick searches are. */
#include "index/tree.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE = 48,                        /* rows that choose a node's split, or up to twice that */
    DEEPEST_SPLIT = CC_TREE_DEPTH - 32, /* below this, nodes are only halved */
    SMALL_NODE = 8 * CC_LEAF,           /* which is split so as to fill its leaves */
    BISECTIONS = 14,
    GAP = CC_BOX_BINS, /* the bin of a missing cell */
};

/* Splits read a rough, row-major copy of the cells, so that a row costs one cache line. */
typedef struct {
    cc_tree *tree;
    float *numbers; /* [row][number], less the column's origin */
    uint8_t *bins;  /* [row][category] */
    double *origins;
    int32_t *spare;   /* per position */
    int32_t *middles; /* per node of the level: where its second child begins, or 0 */
    int64_t first, depth;
} building;

/* Rows go first if their number is at most `threshold`, or if their bin is in `bins`. */
typedef struct {
    double gain; /* roughly what it adds to the floor between two rows of the node */
    int64_t column;
    bool is_number;
    float threshold;
    uint64_t bins;
} split;

bool cc_tree_suits(const catclust_source *source) {
    return source && !source->matrix && source->metric && source->rows &&
           source->rows->layout == source->metric->layout && !source->metric->looks_up &&
           source->metric->spec.finish < CATCLUST_ODDS && !source->rows->layout->n_blocks &&
           !source->rows->scales && source->rows->n_rows <= INT32_MAX / 2;
}

double cc_tree_ns(const catclust_source *source) {
    return (double)source->rows->n_rows * (80 + 12 * (double)source->rows->layout->n_columns);
}

static void copy_keys(cc_worker worker, int64_t tile) {
    const building *self = worker.context;
    const catclust_table *table = self->tree->given;
    const int64_t m = table->layout->n_numbers, c = table->layout->n_categories;
    const int64_t first = tile * CC_TILE;
    const int count = cc_rows_in_tile(table->n_rows, tile);
    const double *cells = cc_row_numbers(table, first).first;
    const uint8_t *codes = cc_row_codes(table, first);
    for (int64_t j = 0; j < m; j++)
        for (int r = 0; r < count; r++) {
            double x = cells[j * CC_TILE + r] - self->origins[j];
            self->numbers[(first + r) * m + j] = (float)(x > 1e38 ? 1e38 : x < -1e38 ? -1e38 : x);
        }
    for (int64_t j = 0; j < c; j++) {
        const cc_category column = table->layout->categories[j];
        const cc_bit_field field = self->tree->fields[j];
        for (int r = 0; r < count; r++) {
            int32_t code = cc_read_code(&column, codes + r, CC_TILE);
            self->bins[(first + r) * c + j] =
                (uint8_t)(code == CC_MISSING ? GAP : cc_box_bin(field, code));
        }
    }
    for (int r = 0; r < count; r++) self->tree->rows[first + r] = (int32_t)(first + r);
}

/* At the mean, which parts a long tail or a common value from the rest as a median would not. */
static split split_number(const building *self, int64_t j, const int32_t *rows, int64_t n,
                          int64_t step) {
    const catclust_metric *metric = self->tree->metric;
    const int64_t m = metric->layout->n_numbers;
    double sum = 0, deviation = 0;
    int64_t n_observed = 0;
    for (int64_t i = 0; i < n; i += step) {
        float x = self->numbers[rows[i] * m + j];
        sum += isnan(x) ? 0 : x;
        n_observed += !isnan(x);
    }
    const double mean = sum / (double)cc_max(1, n_observed);
    for (int64_t i = 0; i < n; i += step) {
        double x = fabs(self->numbers[rows[i] * m + j] - mean);
        deviation += isnan(x) ? 0 : x;
    }
    deviation /= (double)cc_ceil_div(n, step);
    double term = metric->spec.squared ? deviation * deviation : deviation;
    return (split){metric->coefficients[j] * term / 2, j, true, (float)mean};
}

/* The commonest bin goes first, and each other joins the lighter side. */
static split split_category(const building *self, int64_t j, const int32_t *rows, int64_t n,
                            int64_t step) {
    const cc_tree *tree = self->tree;
    const int64_t c = tree->metric->layout->n_categories;
    const cc_bit_field field = tree->fields[j];
    int32_t counts[GAP + 1] = {0};
    for (int64_t i = 0; i < n; i += step) counts[self->bins[rows[i] * c + j]]++;
    int commonest = 0;
    for (int bin = 1; bin < field.n_bins; bin++)
        if (counts[bin] > counts[commonest]) commonest = bin;
    int64_t first = counts[commonest], second = 0;
    uint64_t bins = (uint64_t)1 << commonest;
    for (int bin = 0; bin < field.n_bins; bin++) {
        int64_t count = bin == commonest ? 0 : counts[bin], is_lighter = first < second;
        bins |= (uint64_t)is_lighter << bin;
        first += count * is_lighter, second += count * !is_lighter;
    }
    const double n_sampled = (double)cc_ceil_div(n, step);
    const double parted = 2 * (double)(first * second) / (n_sampled * n_sampled);
    return (split){tree->boxes.word_costs[field.word] * parted, j, .bins = bins};
}

static split best_split(const building *self, const int32_t *rows, int64_t n, int64_t step) {
    const catclust_layout *layout = self->tree->metric->layout;
    split best = {0};
    for (int64_t j = 0; j < layout->n_columns; j++) {
        split own = j < layout->n_numbers
                        ? split_number(self, j, rows, n, step)
                        : split_category(self, j - layout->n_numbers, rows, n, step);
        if (own.gain > best.gain) best = own;
    }
    return best;
}

/* A leaf takes as long to measure if it is half empty. So the threshold moves to where the first
 * side fills its leaves, unless there is a tie at that place. */
static float fill_leaves(const building *self, split by, const int32_t *rows, int64_t n) {
    const int64_t m = self->tree->metric->layout->n_numbers;
    float values[SMALL_NODE], low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
        const float x = values[i] = self->numbers[rows[i] * m + by.column];
        low = x < low ? x : low, high = x > high ? x : high;
    }
    float threshold = by.threshold;
    for (int step = 0, wanted = 0; step < BISECTIONS; step++, threshold = low / 2 + high / 2) {
        int count = 0;
        for (int64_t i = 0; i < n; i++) count += values[i] <= threshold;
        if (!step)
            wanted = CC_LEAF *
                     (int)cc_max(1, cc_min((count + CC_LEAF / 2) / CC_LEAF, (n - 1) / CC_LEAF));
        if (count == wanted) return threshold;
        *(count < wanted ? &low : &high) = threshold;
    }
    return by.threshold;
}

/* Keeps each side in order, and returns the size of the first. With `by_gaps`, the first side is
 * all rows that have the column. */
static int64_t partition(const building *self, split by, bool by_gaps, cc_node node) {
    const catclust_layout *layout = self->tree->metric->layout;
    const int64_t n = node.end - node.begin, m = layout->n_numbers, c = layout->n_categories;
    int32_t *rows = self->tree->rows + node.begin, *spare = self->spare + node.begin;
    if (by_gaps) by.threshold = INFINITY, by.bins = UINT64_MAX;
    int64_t n_first = 0;
    for (int64_t i = 0; i < n; i++) {
        const int32_t row = rows[i];
        const int bin = by.is_number ? 0 : self->bins[row * c + by.column];
        rows[n_first] = spare[i - n_first] = row;
        n_first += by.is_number ? self->numbers[row * m + by.column] <= by.threshold
                                : (bin != GAP) & (int)(by.bins >> bin % GAP);
    }
    memcpy(rows + n_first, spare, (size_t)(n - n_first) * sizeof *rows);
    return n_first;
}

/* A column bounds nothing in a node where some row lacks it, so such rows are set apart first.
 * Equal rows are halved in order, which lets a search stop at the lowest of them. */
static void split_node(cc_worker worker, int64_t index) {
    const building *self = worker.context;
    const cc_node node = self->tree->nodes[self->first + index];
    const int32_t *rows = self->tree->rows + node.begin;
    const int64_t n = node.end - node.begin;
    self->middles[index] = 0;
    if (n <= CC_LEAF) return;
    int64_t n_first = n;
    for (int64_t step = cc_max(1, n / SAMPLE); step && self->depth < DEEPEST_SPLIT; step /= 16) {
        split by = best_split(self, rows, n, step);
        if (!(by.gain > 0)) continue;
        if (by.is_number && n <= SMALL_NODE) by.threshold = fill_leaves(self, by, rows, n);
        if (catclust_table_has_gaps(self->tree->given)) n_first = partition(self, by, true, node);
        if (n_first == n) n_first = partition(self, by, false, node);
        break;
    }
    self->middles[index] = (int32_t)(node.begin + (n_first % n ? n_first : n / 2));
}

static void grow(cc_run *run, cc_tree *tree) {
    const catclust_table *table = tree->given;
    const catclust_layout *layout = table->layout;
    const int64_t n = table->n_rows;
    const cc_arena mark = run->arena;
    building self = {tree,
                     CC_NEW(&run->arena, float, layout->n_numbers *n),
                     CC_NEW(&run->arena, uint8_t, layout->n_categories *n),
                     CC_NEW(&run->arena, double, layout->n_numbers),
                     CC_NEW(&run->arena, int32_t, n),
                     CC_NEW(&run->arena, int32_t, n)};
    if (!cc_ok(run)) return;
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        int64_t row = 0;
        while (row < n - 1 && isnan(cc_number(cc_row_numbers(table, row), j))) row++;
        self.origins[j] = cc_number(cc_row_numbers(table, row), j);
    }
    const double row_ns = 2 * (double)layout->n_columns;
    cc_parallel_for(run, cc_tile_job(cc_split(table->n_tiles, CC_TILE * row_ns), &self), copy_keys);

    tree->nodes[tree->n_nodes++] = (cc_node){0, (int32_t)n};
    for (int64_t n_open = n; self.first < tree->n_nodes; self.depth++) {
        const int64_t count = tree->n_nodes - self.first;
        const double node_ns = SAMPLE * row_ns + 3 * (double)n_open / (double)count;
        if (!cc_parallel_for(run, cc_tile_job(cc_split(count, node_ns), &self), split_node)) break;
        n_open = 0;
        for (int64_t i = 0; i < count; i++) {
            cc_node *node = &tree->nodes[self.first + i];
            if (!self.middles[i]) continue;
            node->child = (int32_t)tree->n_nodes;
            tree->nodes[tree->n_nodes++] = (cc_node){node->begin, self.middles[i]};
            tree->nodes[tree->n_nodes++] = (cc_node){self.middles[i], node->end};
            n_open += node->end - node->begin;
        }
        self.first += count;
    }
    cc_arena_rewind(&run->arena, mark);
}

/* A word holds columns of one group, so that one count of bits gives their cost. */
static void lay_out_levels(cc_tree *tree) {
    const catclust_metric *metric = tree->metric;
    const catclust_layout *layout = metric->layout;
    for (int64_t g = 0; g < layout->n_groups; g++) {
        const int n_items = cc_counts_items(metric) && !layout->groups[g].asymmetric ? 2 : 1;
        for (int64_t j = 0, shift = 64; j < layout->n_categories; j++) {
            if (layout->categories[j].group != g) continue;
            int64_t n_bins = cc_max(1, cc_min(layout->categories[j].n_levels, CC_BOX_BINS));
            if (shift + n_bins > 64) {
                tree->boxes.word_costs[tree->boxes.n_words++] =
                    n_items * layout->groups[g].weight * metric->spec.mismatch_cost;
                shift = 0;
            }
            tree->fields[j] =
                (cc_bit_field){(int32_t)tree->boxes.n_words - 1, (int32_t)shift, (int32_t)n_bins};
            shift += n_bins;
        }
    }
}

static void sort_tile(cc_worker worker, int64_t tile) {
    const cc_tree *tree = worker.context;
    const int64_t end = cc_min((tile + 1) * CC_TILE, tree->table->n_rows);
    for (int64_t position = tile * CC_TILE; position < end; position++) {
        cc_copy_row(tree->table, position, tree->given, tree->rows[position]);
        tree->positions[tree->rows[position]] = (int32_t)position;
    }
}

cc_tree *cc_tree_new(cc_run *run, const catclust_source *source) {
    if (!cc_require(run, cc_tree_suits(source))) return NULL;
    const catclust_layout *layout = source->rows->layout;
    const int64_t n = source->rows->n_rows;
    cc_arena *arena = &run->arena;
    cc_tree tree = {source->metric, source->rows};
    tree.rows = CC_NEW(arena, int32_t, n);
    tree.positions = CC_NEW(arena, int32_t, n);
    tree.nodes = CC_NEW(arena, cc_node, 2 * n);
    tree.fields = CC_NEW(arena, cc_bit_field, layout->n_categories);
    tree.boxes.word_costs = CC_NEW(arena, double, layout->n_categories);
    if (!cc_ok(run)) return NULL;
    lay_out_levels(&tree);
    grow(run, &tree);
    tree.table = cc_table_like(arena, source->rows, n, false);
    const double tile_ns = CC_TILE * 4 * (double)layout->n_columns;
    cc_parallel_for(run, cc_tile_job(cc_split(source->rows->n_tiles, tile_ns), &tree), sort_tile);
    cc_tree_enclose(run, &tree);
    return cc_ok(run) ? CC_COPY(arena, &tree, 1) : NULL;
}

catclust_status cc_tree_create(const catclust_source *source, cc_tree **tree,
                               const catclust_options *options) {
    if (!tree) return CATCLUST_INVALID;
    cc_run run = cc_begin(options);
    if ((*tree = cc_tree_new(&run, source))) {
        (*tree)->arena = run.arena;
        run.arena = (cc_arena){0};
    }
    return cc_end(&run);
}

void cc_tree_free(cc_tree *tree) {
    if (tree) cc_arena_free(tree->arena);
}
