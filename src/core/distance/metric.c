#include "distance/metric.h"

#include <math.h>

catclust_metric cc_metric(cc_arena *arena, const catclust_layout *layout,
                          catclust_metric_spec spec) {
    double *coefficients = CC_NEW(arena, double, layout->n_numbers);
    catclust_metric metric = {layout, spec, .looks_up = spec.level_term >= CATCLUST_GOODALL,
                              .coefficients = coefficients, .unit_coefficients = true};
    if (spec.level_term != CATCLUST_MISMATCH || spec.finish == CATCLUST_COSINE)
        metric.spec.mismatch_cost = 1;
    for (int64_t j = 0; coefficients && j < layout->n_numbers; j++) {
        double range = spec.ranges ? spec.ranges[j] : 1;
        coefficients[j] = range > 0 ? layout->number_weights[j] / range : 0;
        metric.unit_coefficients &= coefficients[j] == 1;
    }
    metric.spec.ranges = NULL;
    metric.total_weight = layout->total_weight;
    for (int64_t b = 0; b < layout->n_blocks; b++) {
        const cc_block_column *block = &layout->blocks[b];
        metric.total_weight += block->weight * (block->role == CC_SET ? 1 : block->width);
    }
    return metric;
}

static void tabulate_means(cc_arena *arena, catclust_metric *metric) {
    if (!cc_sum_is_count(metric) || metric->spec.finish != CATCLUST_MEAN) return;
    const int64_t n = (cc_counts_items(metric) ? 2 : 1) * metric->layout->n_columns + 1;
    const double weight = metric->layout->groups[0].weight;
    double *means = CC_NEW(arena, double, n *n);
    for (int divisor = 0; means && divisor < n; divisor++)
        for (int sum = 0; sum <= divisor; sum++)
            means[divisor * n + sum] =
                weight * metric->spec.mismatch_cost * sum / (weight * divisor);
    metric->means = means, metric->n_counts = (uint16_t)n;
}

static bool is_valid(const catclust_layout *layout, const catclust_metric_spec *spec,
                     const double *periods) {
    if ((unsigned)spec->level_term > CATCLUST_LIN || (unsigned)spec->finish > CATCLUST_COSINE ||
        !(spec->mismatch_cost >= 0) || isinf(spec->mismatch_cost) ||
        (spec->level_term >= CATCLUST_GOODALL && (!spec->level_scores || layout->n_blocks)))
        return false;
    for (int64_t j = 0; periods && j < layout->n_numbers; j++)
        if (!(periods[j] > 0)) return false;
    return spec->finish != CATCLUST_COSINE ||
           (spec->level_term == CATCLUST_MISMATCH && !periods && !layout->has_asymmetric);
}

catclust_status catclust_metric_create(const catclust_layout *layout,
                                       const catclust_metric_spec *spec, catclust_metric **out) {
    return cc_metric_create(layout, spec, NULL, out);
}

catclust_status cc_metric_create(const catclust_layout *layout, const catclust_metric_spec *spec,
                                 const double *periods, catclust_metric **out) {
    if (!layout || !spec || !out || !is_valid(layout, spec, periods)) return CATCLUST_INVALID;
    cc_arena arena = {0};
    catclust_metric metric = cc_metric(&arena, layout, *spec);
    tabulate_means(&arena, &metric);
    metric.spec.level_scores = (metric.looks_up || layout->n_blocks) && spec->level_scores
                                   ? CC_COPY(&arena, spec->level_scores, layout->n_slots)
                                   : NULL;
    if (periods) metric.periods = CC_COPY(&arena, periods, layout->n_numbers);
    if (!(*out = CC_COPY(&arena, &metric, 1))) {
        cc_arena_free(arena);
        return CATCLUST_NO_MEMORY;
    }
    (*out)->arena = arena;
    return CATCLUST_OK;
}

void catclust_metric_free(catclust_metric *metric) {
    if (metric) cc_arena_free(metric->arena);
}

double cc_mismatch_distance(const catclust_metric *metric, double weight, double count,
                            double n_columns) {
    const catclust_metric_spec *spec = &metric->spec;
    double total = metric->layout->total_weight, divisor = total;
    double sum = weight * spec->mismatch_cost * count;
    if (cc_counts_items(metric)) {
        divisor = weight * (n_columns + (spec->level_term == CATCLUST_JACCARD ? count : n_columns));
        sum *= 2 * (spec->finish >= CATCLUST_TOTAL ? total / divisor : 1);
    }
    return spec->finish == CATCLUST_MEAN   ? sum / divisor
           : spec->finish == CATCLUST_ROOT ? sqrt(sum)
                                           : sum;
}

double cc_tile_ns(const catclust_metric *metric) {
    const catclust_layout *layout = metric->layout;
    int64_t level_ns =
        metric->looks_up ? 7 * layout->n_categories : layout->n_planes + 15 * layout->n_groups;
    return (double)(15 + level_ns + 8 * layout->n_numbers);
}
