/* The four rules by which a packed row gets its label: reading each, and applying it. */
#include <math.h>

#include "algorithms/twostep/twostep.h"
#include "catclust/summary.h"
#include "distance/metric.h"
#include "index/neighbours.h"
#include "scorer/document.h"

enum { MOST_UNSEEN_ITEMS = 1024 }; /* in one set of a medoid */

/* Reads the matrix that has a row for each outcome. */
static double *load_rows(cc_document *file, cc_node node, const char *key, int64_t width,
                         cc_rule *rule) {
    int64_t count;
    double *rows = cc_get_array(file, node, key, "<f8", &count);
    if (!cc_expect(file, count > 0 && count % width == 0, key)) return NULL;
    rule->n_outcomes = (int32_t)(count / width);
    return rows;
}

static void load_centres(cc_document *file, cc_node node, const catclust_layout *layout,
                         cc_rule *rule) {
    catclust_centres centres = {cc_get_choice(file, node, "kind", "modes means histograms ")};
    centres.values = load_rows(file, node, "centres", catclust_centre_width(layout), rule);
    centres.n_centres = rule->n_outcomes;
    if (centres.values)
        cc_expect_ok(file, catclust_assigner_create(layout, &centres, &rule->centres), "centres");
}

static bool unpack_items(catclust_table *table, int64_t row, int64_t b, const double *counts) {
    const int32_t unseen = table->layout->blocks[b].width + 1;
    int64_t n = 0;
    for (int32_t code = 0; code <= unseen; code++) {
        if (!(counts[code] >= 0 && counts[code] <= (code == unseen ? MOST_UNSEEN_ITEMS : 1)))
            return false;
        n += (int64_t)counts[code];
    }
    int32_t *codes = CC_NEW(&table->arena, int32_t, n), *next = codes;
    if (!codes || (counts[CC_MISSING] == 1 && n > 1)) return false;
    for (int32_t code = 0; code <= unseen; code++)
        for (int i = 0; i < (int)counts[code]; i++) *next++ = code;
    cc_put_items(table, row, b, codes, n);
    return true;
}

static bool unpack_medoid(catclust_table *table, int64_t row, const double *values) {
    const catclust_layout *layout = table->layout;
    bool valid = true;
    for (int64_t j = 0; j < layout->n_categories; j++) {
        const cc_category *column = &layout->categories[j];
        cc_put_code(table, row, j, (int32_t)cc_argmax(values + column->slot, column->n_levels + 2));
    }
    for (int64_t b = 0; b < layout->n_blocks; b++)
        valid &= unpack_items(table, row, b, values + layout->blocks[b].slot);
    for (int64_t j = 0; j < layout->n_numbers; j++)
        valid &= cc_put_number(table, row, j, values[layout->n_slots + j]);
    return valid;
}

static void load_medoids(cc_document *file, cc_node node, const catclust_layout *layout,
                         cc_rule *rule) {
    catclust_metric_spec spec;
    spec.level_term =
        cc_get_choice(file, node, "level_term", "mismatch jaccard dice goodall occurrence lin ");
    spec.finish = cc_get_choice(file, node, "finish", "sum mean total root odds cosine ");
    spec.mismatch_cost = cc_get_number(file, node, "mismatch_cost", 1);
    spec.level_scores = cc_get_sized(file, node, "level_scores", "<f8", layout->n_slots);
    spec.squared = cc_get_flag(file, node, "squared");
    spec.ranges = cc_get_sized(file, node, "ranges", "<f8", layout->n_numbers);
    spec.unrelated = cc_get_number(file, node, "unrelated", NAN);
    spec.ceiling = cc_get_number(file, node, "ceiling", INFINITY);
    const double *periods = cc_get_sized(file, node, "periods", "<f8", layout->n_numbers);
    const int64_t width = catclust_centre_width(layout);
    const double *rows = load_rows(file, node, "medoids", width, rule);
    if (!rows ||
        !cc_expect_ok(file, cc_metric_create(layout, &spec, periods, &rule->metric), "finish"))
        return;
    catclust_table *table = rule->medoids = cc_table_new(layout, rule->n_outcomes, false, NULL);
    bool valid = table != NULL;
    for (int64_t row = 0; valid && row < rule->n_outcomes; row++)
        valid = unpack_medoid(table, row, rows + row * width);
    file->scratch.failed |= !table || table->arena.failed;
    cc_expect(file, valid, "medoids");
}

static void load_classes(cc_document *file, cc_node node, const catclust_layout *layout,
                         cc_rule *rule) {
    rule->classes.classes = load_rows(file, node, "classes", catclust_summary_width(layout), rule);
    const int64_t k = rule->classes.n_classes = rule->n_outcomes;
    cc_gaussians *joint = &rule->classes.correlated;
    int64_t m;
    joint->numbers = cc_get_array(file, node, "correlated", "<i4", &m);
    if (!cc_expect(file, m <= layout->n_numbers, "correlated") || !m) return;
    joint->count = (int32_t)m;
    joint->means = cc_get_sized(file, node, "means", "<f8", k * m);
    joint->precisions = cc_get_sized(file, node, "precisions", "<f8", k * m * m);
    bool valid = joint->means && joint->precisions;
    for (int64_t j = 0; j < m; j++)
        valid &= joint->numbers[j] >= 0 && joint->numbers[j] < layout->n_numbers;
    cc_expect(file, valid, "correlated");
}

static void load_summaries(cc_document *file, cc_node node, const catclust_layout *layout,
                           cc_rule *rule) {
    cc_likelihood likelihood = {layout, .row_weight = cc_get_number(file, node, "row_weight", 0)};
    likelihood.precisions =
        cc_get_sized(file, node, "precisions", "<f8", layout->n_numbers + layout->n_blocks);
    rule->limits = cc_get_sized(file, node, "limits", "<f8", layout->n_columns + layout->n_blocks);
    const double *rows = load_rows(file, node, "summaries", catclust_summary_width(layout), rule);
    rule->n_panels = (int32_t)cc_ceil_div(rule->n_outcomes, CC_BATCH);
    double *panels = CC_NEW(file->kept, double, rule->n_panels *cc_panel_size(layout));
    rule->panels = panels;
    if (cc_expect(file, likelihood.precisions, "precisions"))
        cc_expect_ok(file, cc_twostep_prepare(&likelihood, rows, rule->n_outcomes, panels, NULL),
                     "summaries");
}

void cc_load_rule(cc_document *file, cc_node node, catclust_model *model) {
    cc_rule *rule = &model->rule;
    rule->kind = cc_get_choice(file, node, "by", "centres medoids classes summaries ");
    switch (rule->kind) {
    case CC_RULE_CENTRES: load_centres(file, node, model->layout, rule); break;
    case CC_RULE_MEDOIDS: load_medoids(file, node, model->layout, rule); break;
    case CC_RULE_CLASSES: load_classes(file, node, model->layout, rule); break;
    case CC_RULE_SUMMARIES: load_summaries(file, node, model->layout, rule); break;
    }
}

static catclust_status nearest_medoids(const cc_rule *rule, const catclust_table *table,
                                       int32_t *labels, const catclust_options *options,
                                       cc_arena *arena) {
    const int64_t n = table->n_rows;
    int64_t *starts = CC_NEW(arena, int64_t, 2 * n + 1);
    double *distances = CC_NEW(arena, double, n);
    if (arena->failed) return CATCLUST_NO_MEMORY;
    int64_t *nearest = starts + n + 1;
    for (int64_t row = 0; row <= n; row++) starts[row] = row;
    const catclust_source source = {rule->metric, rule->medoids, table};
    const cc_search search = {INFINITY, .route = CC_BY_SCAN};
    const catclust_status status =
        cc_find_nearest(&source, search, starts, nearest, distances, options);
    for (int64_t row = 0; row < n; row++)
        labels[row] = cc_row_is_observed(table, row) ? (int32_t)nearest[row] : -1;
    return status;
}

catclust_status cc_apply_rule(const catclust_model *model, const catclust_table *table,
                              int32_t *labels, catclust_isa isa, cc_arena *arena) {
    const cc_rule *rule = &model->rule;
    const catclust_options alone = {1, isa};
    catclust_status status;
    switch (rule->kind) {
    case CC_RULE_CENTRES:
        status = catclust_assign(rule->centres, table, labels, NULL, &alone);
        break;
    case CC_RULE_MEDOIDS: status = nearest_medoids(rule, table, labels, &alone, arena); break;
    case CC_RULE_CLASSES:
        status = cc_e_step(table, &rule->classes, &(cc_e_step_result){.labels = labels}, &alone);
        break;
    default:
        status =
            cc_twostep_assign(rule->panels, rule->n_panels, rule->limits, table, labels, &alone);
    }
    for (int64_t row = 0; !status && row < table->n_rows; row++) {
        /* Costs that are not numbers, as a forged file can give, may pick a lane with no outcome.
         */
        if (labels[row] < 0 || labels[row] >= rule->n_outcomes)
            labels[row] = -1;
        else if (model->numbering)
            labels[row] = model->numbering[labels[row]];
    }
    return status;
}
