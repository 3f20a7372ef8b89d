/* The boxes of a tree's nodes, and what turns a least sum of terms into a floor. */
#include <math.h>
#include <string.h>

#include "index/tree.h"

static const double SLACK = 1 - 1e-9; /* room for all rounding, in any order of the terms */

static uint64_t all_bits(cc_bit_field field) {
    return UINT64_MAX >> (64 - field.n_bins) << field.shift;
}

static uint64_t bit_of(cc_bit_field field, int32_t code) {
    return (uint64_t)1 << (field.shift + cc_box_bin(field, code));
}

static uint64_t *levels_of(const cc_boxes *boxes, int64_t node) {
    return boxes->levels + node * boxes->n_words;
}

static double *ranges_of(const cc_boxes *boxes, int64_t node) {
    return boxes->ranges + node * 2 * boxes->n_ranges;
}

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

static void enclose_leaf(cc_worker worker, int64_t index) {
    const cc_tree *tree = worker.context;
    const catclust_layout *layout = tree->table->layout;
    cc_node *leaf = &tree->nodes[index];
    if (leaf->child) return;
    leaf->lowest = tree->rows[leaf->begin];
    uint64_t *levels = levels_of(&tree->boxes, index);
    double *lows = ranges_of(&tree->boxes, index), *highs = lows + tree->boxes.n_ranges;
    for (int64_t j = 0; j < layout->n_numbers; j++) lows[j] = INFINITY, highs[j] = -INFINITY;
    for (int64_t position = leaf->begin; position < leaf->end; position++) {
        const uint8_t *codes = cc_row_codes(tree->table, position);
        const cc_numbers numbers = cc_row_numbers(tree->table, position);
        for (int64_t j = 0; j < layout->n_categories; j++) {
            const cc_bit_field field = tree->fields[j];
            int32_t code = cc_read_code(&layout->categories[j], codes, CC_TILE);
            levels[field.word] |= code == CC_MISSING ? all_bits(field) : bit_of(field, code);
        }
        for (int64_t j = 0; j < layout->n_numbers; j++) {
            double x = cc_number(numbers, j);
            lows[j] = isnan(x) ? -INFINITY : lesser(lows[j], x);
            highs[j] = isnan(x) ? INFINITY : greater(highs[j], x);
        }
    }
}

static void enclose_children(cc_tree *tree, int64_t index) {
    const cc_boxes *boxes = &tree->boxes;
    const int64_t child = tree->nodes[index].child, n = boxes->n_ranges;
    tree->nodes[index].lowest =
        (int32_t)cc_min(tree->nodes[child].lowest, tree->nodes[child + 1].lowest);
    for (int64_t w = 0; w < boxes->n_words; w++)
        levels_of(boxes, index)[w] = levels_of(boxes, child)[w] | levels_of(boxes, child + 1)[w];
    const double *a = ranges_of(boxes, child), *b = ranges_of(boxes, child + 1);
    for (int64_t j = 0; j < n; j++) {
        ranges_of(boxes, index)[j] = lesser(a[j], b[j]);
        ranges_of(boxes, index)[n + j] = greater(a[n + j], b[n + j]);
    }
}

void cc_tree_enclose(cc_run *run, cc_tree *tree) {
    const catclust_metric *metric = tree->metric;
    const int64_t m = metric->layout->n_numbers;
    cc_boxes *boxes = &tree->boxes;
    boxes->n_ranges = CC_BOX_LANES * cc_ceil_div(m, CC_BOX_LANES);
    boxes->levels = CC_NEW(&run->arena, uint64_t, tree->n_nodes * boxes->n_words);
    boxes->ranges = CC_NEW(&run->arena, double, tree->n_nodes * 2 * boxes->n_ranges);
    boxes->periods = metric->periods ? CC_NEW(&run->arena, double, boxes->n_ranges) : NULL;
    boxes->squared = metric->spec.squared, boxes->rooted = metric->spec.finish == CATCLUST_ROOT;
    const double node_ns = CC_LEAF * (double)metric->layout->n_columns;
    if (!cc_parallel_for(run, cc_tile_job(cc_split(tree->n_nodes, node_ns), tree), enclose_leaf))
        return;
    if (boxes->periods) memcpy(boxes->periods, metric->periods, (size_t)m * sizeof(double));
    for (int64_t index = tree->n_nodes - 1; index >= 0; index--)
        if (tree->nodes[index].child) enclose_children(tree, index);
}

/* The divisor is at most the weight that one row has observed. Where items are counted, Dice's has
 * the shared items twice, and both also have those of the other row alone. These are at most the
 * sum, and without gaps or absences they are half of it and replace as many of the row's own. */
static void set_divisor(cc_box_query *query, const cc_tree *tree, double observed, bool has_gaps) {
    const catclust_metric *metric = tree->metric;
    const catclust_finish finish = metric->spec.finish;
    const bool is_dice = metric->spec.level_term == CATCLUST_DICE;
    query->scale = SLACK, query->growth = 0;
    if (finish == CATCLUST_SUM) return;
    const double divisor = is_dice ? 2 * observed : observed;
    query->scale *=
        divisor > 0 ? (finish == CATCLUST_MEAN ? 1 : metric->total_weight) / divisor : 0;
    if (cc_counts_items(metric) && divisor > 0)
        query->growth = (has_gaps || tree->table->code_gaps || metric->layout->has_asymmetric ? 1
                         : is_dice ? 0
                                   : 0.5) /
                        divisor;
}

void cc_box_query_set(cc_box_query *query, const cc_tree *tree, const catclust_table *table,
                      int64_t row) {
    const catclust_layout *layout = table->layout;
    const uint8_t *codes = cc_row_codes(table, row);
    const cc_numbers numbers = cc_row_numbers(table, row);
    double observed = 0;
    for (int64_t w = 0; w < tree->boxes.n_words; w++) query->levels[w] = 0;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        int32_t code = cc_read_code(&layout->categories[j], codes, CC_TILE);
        if (code == CC_MISSING) continue;
        query->levels[tree->fields[j].word] |= bit_of(tree->fields[j], code);
        observed += layout->categories[j].weight;
    }
    for (int64_t j = 0; j < layout->n_numbers; j++) {
        double x = cc_number(numbers, j);
        query->numbers[j] = isnan(x) ? 0 : x;
        query->coefficients[j] = isnan(x) ? 0 : tree->metric->coefficients[j];
        observed += isnan(x) ? 0 : layout->number_weights[j];
    }
    query->lows = query->highs = query->numbers;
    set_divisor(query, tree, observed, table->code_gaps);
}

void cc_box_query_cover(cc_box_query *query, const cc_tree *tree, int64_t node) {
    const catclust_metric *metric = tree->metric;
    const cc_boxes *boxes = &tree->boxes;
    for (int64_t w = 0; w < boxes->n_words; w++) query->levels[w] = 0;
    for (int64_t j = 0; j < metric->layout->n_categories; j++) {
        const cc_bit_field field = tree->fields[j];
        const uint64_t held = levels_of(boxes, node)[field.word] & all_bits(field);
        if (!(held & (held - 1)) && field.n_bins > 1) query->levels[field.word] |= held;
    }
    query->lows = ranges_of(boxes, node), query->highs = query->lows + boxes->n_ranges;
    for (int64_t j = 0; j < metric->layout->n_numbers; j++)
        query->coefficients[j] = metric->coefficients[j];
    set_divisor(query, tree, metric->total_weight, false);
}
