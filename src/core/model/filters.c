#include "model/filters.h"

#include <math.h>

/* With more columns, rounding hides the lead of too many rows' nearest centre. */
enum { MOST_ROUNDED_COLUMNS = 8192 };
enum { MOST_ROUNDED_SLOTS = 1 << 24 }; /* so that a line's offset fits in 32 bits */
enum { MOST_PAIRED_LINES = 128 };

/* With fewer, converting the rows takes as long as floats save. */
enum { FEWEST_FLOATS = 6 };

/* The most that a column of weight 1 costs, if a centre holds frequencies. */
static double highest_term(catclust_centre_kind kind) { return kind == CATCLUST_MEANS ? 2 : 1; }

static int64_t count_codes(const cc_category *column) { return column ? column->n_levels + 2 : 1; }

/* Pairs each column with the next, where their lines are few enough to stay in cache. */
static void plan_look_ups(cc_probes *probes) {
    const catclust_layout *layout = probes->metric->layout;
    const cc_category *column = layout->categories, *end = column + layout->n_categories;
    while (column < end) {
        const bool pairs =
            column + 1 < end && count_codes(column) * count_codes(column + 1) <= MOST_PAIRED_LINES;
        const cc_category *partner = pairs ? column + 1 : NULL;
        probes->look_ups[probes->n_look_ups++] = (cc_look_up){column, partner, probes->n_lines};
        probes->n_lines += count_codes(column) * count_codes(partner);
        column += 1 + pairs;
    }
}

static void prepare_rounding(cc_arena *arena, catclust_assigner *assigner) {
    const catclust_layout *layout = assigner->metric.layout;
    cc_probes *probes = &assigner->probes;
    const int64_t size = cc_ceil_div(probes->count, CC_ROUNDED_BATCH) * CC_ROUNDED_BATCH;
    double heaviest = 0, run_weight = layout->total_weight;
    for (int64_t g = 0; g < layout->n_groups; g++)
        heaviest = fmax(heaviest, layout->groups[g].weight);
    for (; run_weight / 2 >= 2 * CC_ROUNDED_RUN * heaviest && heaviest > 0; run_weight /= 2)
        probes->rounded_shift++;
    probes->rounded_unit = highest_term(assigner->kind) * run_weight / 65000;
    if (!assigner->metric.looks_up || layout->n_numbers || layout->n_blocks ||
        probes->count <= CC_BATCH || size >= UINT16_MAX || layout->n_slots > MOST_ROUNDED_SLOTS ||
        layout->n_categories > MOST_ROUNDED_COLUMNS || !isnormal(probes->rounded_unit) ||
        !(probes->look_ups = CC_NEW(arena, cc_look_up, layout->n_categories)))
        return;
    plan_look_ups(probes);
    probes->rounded = CC_NEW(arena, uint16_t, size * probes->n_lines);
}

static bool holds_frequencies(const catclust_assigner *assigner, const cc_category *column,
                              const double *terms) {
    const double most = 1.001 * highest_term(assigner->kind) * column->weight;
    for (int64_t slot = column->slot; slot < column->slot + count_codes(column); slot++)
        if (!(terms[slot * CC_BATCH] >= 0 && terms[slot * CC_BATCH] <= most)) return false;
    return true;
}

void cc_round_terms(catclust_assigner *assigner, int32_t index) {
    cc_probes *probes = &assigner->probes;
    const int64_t lane = index % CC_ROUNDED_BATCH;
    const double *terms = cc_probe_table(probes, probes->terms, index);
    const double per_unit = 1 / probes->rounded_unit;
    uint16_t *rounded = probes->rounded + (index - lane) * probes->n_lines + lane;
    for (int64_t i = 0; i < probes->n_look_ups; i++) {
        const cc_category *column = probes->look_ups[i].column,
                          *partner = probes->look_ups[i].partner;
        if (!holds_frequencies(assigner, column, terms) ||
            (partner && !holds_frequencies(assigner, partner, terms))) {
            probes->rounded = NULL;
            return;
        }
        for (int64_t code = 0; code < count_codes(column); code++) {
            for (int64_t other = 0; other < count_codes(partner);
                 other++, rounded += CC_ROUNDED_BATCH) {
                const double added = partner ? terms[(partner->slot + other) * CC_BATCH] : 0;
                *rounded = (uint16_t)((terms[(column->slot + code) * CC_BATCH] + added) * per_unit);
            }
        }
    }
}

static void prepare_floats(cc_arena *arena, catclust_assigner *assigner) {
    const catclust_layout *layout = assigner->metric.layout;
    const int64_t m = layout->n_numbers, k = assigner->probes.count;
    if (layout->n_categories || layout->n_blocks || m < FEWEST_FLOATS || m > CC_MOST_FLOATS ||
        k <= CC_BATCH)
        return;
    cc_floats floats = {0};
    floats.origins = CC_NEW(arena, double, m);
    floats.factors = CC_NEW(arena, double, m);
    floats.values = CC_NEW(arena, float, cc_ceil_div(k, CC_FLOAT_BATCH) * CC_FLOAT_BATCH * m);
    floats.halves = CC_NEW(arena, float, k);
    assigner->probes.floats = CC_COPY(arena, &floats, 1);
}

void cc_prepare_filters(cc_arena *arena, catclust_assigner *assigner) {
    prepare_rounding(arena, assigner);
    prepare_floats(arena, assigner);
}

/* Errors grow with the distance from the origin, so it is the centre nearest to the centres' mean:
 * an outlier could drag the mean itself away from all the others. */
static const double *middle_centre(const catclust_assigner *assigner, const double *centres,
                                   double *mean) {
    const int64_t m = assigner->metric.layout->n_numbers, k = assigner->probes.count;
    const double *middle = centres;
    double least = INFINITY;
    for (int64_t j = 0; j < m; j++) mean[j] = 0;
    for (const double *centre = centres; centre < centres + k * m; centre += m)
        for (int64_t j = 0; j < m; j++) mean[j] += centre[j] / (double)k;
    for (const double *centre = centres; centre < centres + k * m; centre += m) {
        const double distance = cc_squared_distance(centre, mean, m);
        if (distance < least) least = distance, middle = centre;
    }
    return middle;
}

void cc_frame_floats(catclust_assigner *assigner, const double *centres) {
    cc_floats *floats = assigner->probes.floats;
    const int64_t m = assigner->metric.layout->n_numbers, k = assigner->probes.count;
    const double *middle = middle_centre(assigner, centres, floats->origins);
    floats->unit = 0;
    for (int64_t j = 0; j < m; j++) {
        double reach = 0;
        for (int64_t c = 0; c < k; c++) reach = fmax(reach, fabs(centres[c * m + j] - middle[j]));
        floats->origins[j] = middle[j];
        floats->factors[j] = sqrt(assigner->metric.coefficients[j]);
        floats->unit = fmax(floats->unit, reach * floats->factors[j]);
    }
    /* Beyond these, the doubles that floats stand for would themselves underflow or overflow. */
    floats->in_use = floats->unit > 1e-100 && floats->unit < 1e100;
    for (int64_t j = 0; floats->in_use && j < m; j++) floats->factors[j] /= floats->unit;
}

void cc_narrow_numbers(catclust_assigner *assigner, int32_t index) {
    cc_floats *floats = assigner->probes.floats;
    const int64_t m = assigner->metric.layout->n_numbers, lane = index % CC_FLOAT_BATCH;
    const double *numbers = assigner->probes.numbers + index * m;
    float *values = floats->values + (index - lane) * m + lane;
    double square = 0;
    for (int64_t j = 0; j < m; j++) {
        const double x = (numbers[j] - floats->origins[j]) * floats->factors[j];
        square += x * x;
        if (!(floats->in_use &= square < CC_LONGEST_FLOATS)) return;
        values[j * CC_FLOAT_BATCH] = (float)x;
    }
    floats->halves[index] = (float)(square * (1 - cc_float_error(m)) / 2);
}
