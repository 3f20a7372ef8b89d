/* Calls the public API with seeded arguments, a few of which are bad.
 *
 * An argument that the headers forbid must give CATCLUST_INVALID. One that is only extreme may give
 * any status, but no crash, no hang and no label out of range. With neither, the call succeeds.
 * Usage: fuzz_arguments [first seed] [number of seeds] */
#include "fuzz.h"

struct trial trial;

static const int64_t *rows(int64_t count) {
    int64_t *made = NEW(int64_t, count);
    for (int64_t i = 0; i < count; i++) made[i] = below(N_ROWS);
    made[count - 1] = FORBID(int64_t, 0, -1, N_ROWS, INT64_MIN, INT64_MAX);
    return made;
}

static catclust_centres *centres(int32_t count, bool any_kind, bool needs_background) {
    const sample *data = trial.data;
    catclust_centres *made = NEW(catclust_centres, 1);
    made->kind = any_kind
                     ? ENUM(catclust_centre_kind, CATCLUST_HISTOGRAMS)
                     : (catclust_centre_kind)FORBID(int, CATCLUST_MEANS, CATCLUST_MODES, 3, -1);
    made->n_centres = FORBID(int32_t, count, BAD_COUNTS);
    made->values = NEEDED(strained_copy(data->means.values, count * data->centre_width));
    if (needs_background)
        made->background = NEEDED(strained_copy(data->background, data->centre_width));
    return NEEDED(made);
}

static catclust_status try_layout(void) {
    int64_t n = 1 + below(4);
    catclust_column *columns = NEW(catclust_column, n);
    for (catclust_column *column = columns; column < columns + n; column++) {
        column->role = ENUM(catclust_role, CATCLUST_ASYMMETRIC);
        if (column->role == CATCLUST_NOMINAL)
            column->n_levels = FORBID(int32_t, (int32_t)below(300), -1, INT32_MIN, INT32_MAX);
        if (column->role == CATCLUST_ASYMMETRIC) column->n_levels = FORBID(int32_t, 2, 0, 1, 3);
        column->weight = FORBID(double, (double)below(3), BAD_SIZES);
    }
    catclust_layout *layout = NULL;
    catclust_status status = catclust_layout_create(
        NEEDED(columns), FORBID(int64_t, n, BAD_COUNTS, INT64_MAX), NEEDED(&layout));
    trial.unsound |= !status != !!layout;
    catclust_layout_free(layout);
    return status;
}

static void vary_input(catclust_column column, catclust_input *input) {
    input->values.data = NEEDED(strained_copy(input->values.data, N_ROWS));
    if (below(2)) {
        /* Every type is as narrow as a double, so it reads these bytes as some other values. */
        input->values.dtype = ENUM(catclust_dtype, CATCLUST_FLOAT64);
        trial.extreme = __LINE__;
    }
    input->origin = FORBID(double, STRAIN(double, 0, 0.5, -1e300, DBL_MAX), NAN, INFINITY);
    input->unit = FORBID(double, STRAIN(double, 0, -1, DBL_TRUE_MIN, DBL_MAX), NAN, INFINITY);
    if (column.role == CATCLUST_NUMERIC) return;
    input->missing = FORBID(int32_t, 0, -1, column.n_levels + 2, INT32_MAX);
    if (below(2)) return;
    int32_t *codes = NEW(int32_t, 3);
    codes[2] = FORBID(int32_t, column.n_levels + 1, -1, column.n_levels + 2, INT32_MAX);
    input->n_codes = FORBID(int64_t, 3, -1, INT64_MIN);
    input->edges = below(2) ? strained_copy((double[]){1, 2}, 2) : NULL;
    input->codes = input->edges ? NEEDED(codes) : codes;
}

/* A table that is accepted must be fit to compute on. */
static catclust_status try_table(void) {
    const sample *data = trial.data;
    catclust_input *inputs = NEW(catclust_input, data->n_columns);
    memcpy(inputs, data->inputs, (size_t)data->n_columns * sizeof *inputs);
    int64_t j = below(data->n_columns);
    vary_input(data->columns[j], &inputs[j]);
    catclust_table *table = NULL;
    catclust_status status = catclust_table_create(
        NEEDED(data->layout), NEEDED(inputs), FORBID(int64_t, N_ROWS, BAD_COUNTS), weights(),
        options(), NEEDED(&table), below(2) ? NEW(catclust_cell, 1) : NULL);
    trial.unsound |= !status != !!table;
    double *background = NEW(double, data->centre_width);
    if (table) require(catclust_background(table, background, NULL));
    for (int64_t i = 0; i < data->centre_width; i++) trial.unsound |= !isfinite(background[i]);
    catclust_table_free(table);
    return status;
}

static catclust_status try_take(void) {
    int64_t n = 1 + below(200);
    catclust_table *table = NULL;
    catclust_status status = catclust_table_take(NEEDED(trial.data->table), NEEDED(rows(n)),
                                                 FORBID(int64_t, n, BAD_COUNTS), NEEDED(&table));
    trial.unsound |= catclust_table_rows(table) != (status ? 0 : n);
    catclust_table_free(table);
    return status;
}

static catclust_status try_looks(void) {
    const sample *data = trial.data;
    double *ranges = NEW(double, catclust_layout_numbers(data->layout));
    trial.unsound |= catclust_layout_slots(NULL) || catclust_layout_numbers(NULL) ||
                     catclust_centre_width(NULL) || catclust_summary_width(NULL) ||
                     catclust_table_has_gaps(NULL) ||
                     !*catclust_status_message((catclust_status)(below(9) - 2));
    return catclust_table_ranges(NEEDED(data->table), NEEDED(ranges))
           ?: catclust_table_observed(NEEDED(data->table), NEEDED(NEW(bool, N_ROWS)))
           ?: catclust_background(NEEDED(data->table), NEEDED(NEW(double, data->centre_width)),
                                  options());
}

static catclust_status make_metric(catclust_metric **metric) {
    const catclust_layout *layout = trial.data->layout;
    catclust_metric_spec spec = {ENUM(catclust_level_term, CATCLUST_LIN),
                                 ENUM(catclust_finish, CATCLUST_COSINE), .squared = below(2)};
    spec.mismatch_cost = FORBID(double, STRAIN(double, 1, 0, DBL_TRUE_MIN, DBL_MAX), BAD_SIZES);
    spec.unrelated = STRAIN(double, 0.5, EXTREMES);
    spec.ceiling = STRAIN(double, 100, EXTREMES);
    if (spec.level_term >= CATCLUST_GOODALL)
        spec.level_scores = NEEDED(
            strained_copy(trial.data->specs[LIN].level_scores, catclust_layout_slots(layout)));
    double ranges[MOST_COLUMNS];
    for (int j = 0; j < MOST_COLUMNS; j++) ranges[j] = 1 + j % 3;
    if (below(2)) spec.ranges = strained_copy(ranges, catclust_layout_numbers(layout));
    /* Odds are those of a similarity only while no term is above 1. */
    if (spec.finish >= CATCLUST_ODDS) trial.extreme = __LINE__;
    return catclust_metric_create(NEEDED(layout), NEEDED(&spec), NEEDED(metric));
}

catclust_status with_source(catclust_status (*use)(const catclust_source *, int64_t n)) {
    int64_t n = ANY(int64_t, 1, 2, 3, 40, 130), picks[130];
    if (below(3) == 0) {
        const double *matrix = strained_copy(trial.data->sources[MATRIX].matrix, n * (n - 1) / 2);
        catclust_source source = {.matrix = NEEDED(matrix), .condensed = true};
        source.n_rows = FORBID(int64_t, n, BAD_COUNTS, INT64_MAX);
        source.n_queries =
            source.n_rows == n ? FORBID(int64_t, n, BAD_COUNTS, n + 1) : source.n_rows;
        return use(NEEDED(&source), n);
    }
    for (int64_t i = 0; i < n; i++) picks[i] = below(N_ROWS);
    catclust_table *table;
    catclust_metric *metric = NULL;
    require(catclust_table_take(trial.data->table, picks, n, &table));
    catclust_status status = make_metric(&metric);
    if (!status && !trial.forbidden) {
        catclust_source source = {NEEDED(metric),
                                  FORBID(const catclust_table *, table, NULL, trial.foreign),
                                  FORBID(const catclust_table *, NULL, trial.foreign)};
        status = use(NEEDED(&source), n);
    }
    catclust_metric_free(metric);
    catclust_table_free(table);
    return status;
}

static catclust_status measure(const catclust_source *source, int64_t n) {
    bool condensed = below(2), single = below(2);
    void *out = cc_allocate(&trial.arena, condensed ? n * (n - 1) / 2 : n * n, single ? 4 : 8);
    int dtype = FORBID(int, single ? CATCLUST_FLOAT32 : CATCLUST_FLOAT64, CATCLUST_UINT8, -1, 10);
    return catclust_pairwise(source, condensed, (catclust_dtype)dtype, NEEDED(out), options());
}

static catclust_status link_rows(const catclust_source *source, int64_t n) {
    catclust_linkage_spec spec = {ENUM(catclust_linkage_method, CATCLUST_MEDIAN)};
    if (spec.method == CATCLUST_FLEXIBLE) spec.beta = FORBID(double, -0.25, 1, -1.5, NAN);
    const double *given = weights();
    spec.weights = given ? given + N_ROWS - n : NULL;
    const catclust_linkage_spec *passed = NEEDED(&spec);
    double *tree = NEW(double, 4 * (n - 1)), bytes = catclust_linkage_bytes(source, passed);
    catclust_status status = catclust_linkage(source, passed, NEEDED(tree), options());
    int32_t *n_uses = NEW(int32_t, 2 * n);
    for (int64_t i = 0; !status && i < 2 * (n - 1); i++) {
        double node = tree[i / 2 * 4 + i % 2], height = tree[i / 2 * 4 + 2];
        trial.unsound |= !(node >= 0 && node < (double)(n + i / 2)) || n_uses[(int)node]++;
        trial.unsound |= !isfinite(height) || (height < 0 && !trial.extreme) || !(bytes > 0);
    }
    return status;
}

static catclust_status try_pairwise(void) { return with_source(measure); }
static catclust_status try_linkage(void) { return with_source(link_rows); }

static catclust_status try_summaries(void) {
    const sample *data = trial.data;
    int32_t *labels = memcpy(NEW(int32_t, N_ROWS), data->labels, sizeof data->labels);
    labels[below(N_ROWS)] = FORBID(int32_t, -1, -2, K, INT32_MAX, INT32_MIN);
    double *summaries = NEW(double, K * data->summary_width);
    return catclust_summarise(NEEDED(data->table), NEEDED(labels),
                              FORBID(int32_t, K, 1, BAD_COUNTS), NEEDED(summaries), options())
           ?: catclust_summary_add(NEEDED(data->layout), NEEDED(summaries),
                                   NEEDED(strained_copy(summaries, data->summary_width)),
                                   FORBID(double, ANY(double, -1, 0, 2), NAN, INFINITY))
           ?: catclust_centres_from_summaries(NEEDED(data->layout), NEEDED(summaries),
                                              centres(K, true, true));
}

static catclust_status try_start(void) {
    return catclust_centres_start(
        NEEDED(trial.data->table), ENUM(catclust_start, CATCLUST_START_SWAP),
        cc_random_bits(&trial.random), centres(ANY(int32_t, 1, 2, K), true, true), options());
}

static catclust_status try_fit(void) {
    int32_t k = ANY(int32_t, 1, 2, K), *labels = NEW(int32_t, N_ROWS);
    catclust_fit_result result = {0};
    if (below(2)) result.summaries = NEW(double, k *trial.data->summary_width);
    catclust_status status = catclust_centres_fit(
        NEEDED(trial.data->table), FORBID(int32_t, (int32_t)below(5), -1, INT32_MIN),
        FORBID(double, ANY(double, 0, -1, 1e-4, INFINITY), NAN), centres(k, true, true),
        NEEDED(labels), NEEDED(&result), options());
    expect_labels(status, labels, N_ROWS, k);
    return status;
}

static catclust_status try_assign(void) {
    int32_t k = ANY(int32_t, 1, 2, K), *labels = NEW(int32_t, N_ROWS);
    const catclust_table *table = trial.data->table;
    catclust_assigner *assigner = NULL;
    catclust_status status =
        catclust_assigner_create(NEEDED(trial.data->layout), centres(k, true, false),
                                 NEEDED(&assigner))
        ?: catclust_assign(NEEDED(assigner),
                           FORBID(const catclust_table *, table, NULL, trial.foreign),
                           NEEDED(labels), below(2) ? NEW(double, N_ROWS) : NULL, options())
        ?: catclust_centre_costs(NEEDED(assigner),
                                 FORBID(const catclust_table *, table, NULL, trial.foreign),
                                 NEEDED(NEW(double, N_ROWS * k)), options());
    expect_labels(status, labels, N_ROWS, k);
    catclust_assigner_free(assigner);
    return status;
}

static catclust_visits visits(void) {
    catclust_visits made = {FORBID(int64_t, below(200), -1, INT64_MIN)};
    if (below(2)) made = (catclust_visits){made.n_steps, rows(9), FORBID(int64_t, 9, BAD_COUNTS)};
    return made;
}

static catclust_grid grid_of_ten(void) {
    return FORBID(catclust_grid, ANY(catclust_grid, {2, 5, false}, {5, 2, true}, {1, 10, true}),
                  {-2, -5}, {0, 10}, {3, 3}, {INT32_MAX, INT32_MAX});
}

static double radius(void) {
    return FORBID(double, STRAIN(double, 1.5, DBL_TRUE_MIN, DBL_MAX), 0, BAD_SIZES);
}

static double share(void) { return FORBID(double, ANY(double, 1, 0.3, DBL_MIN), 1.5, BAD_SIZES); }

static catclust_status try_som(void) {
    return catclust_som_train(
        NEEDED(trial.data->table), visits(), grid_of_ten(), (catclust_decay){share(), share()},
        (catclust_decay){radius(), radius()}, centres(10, false, false), options());
}

static catclust_status try_batch_som(void) {
    const sample *data = trial.data;
    return catclust_som_smooth(NEEDED(data->layout),
                               NEEDED(strained_copy(data->summaries, 10 * data->summary_width)),
                               grid_of_ten(), radius(), centres(10, true, false), options());
}

static catclust_status try_gcs(void) {
    catclust_gcs_spec spec = {FORBID(int32_t, 4 + (int32_t)below(20), 1, BAD_COUNTS),
                              FORBID(int32_t, ANY(int32_t, 1, 10, INT32_MAX), BAD_COUNTS),
                              FORBID(int32_t, ANY(int32_t, 0, 1, 5, INT32_MAX), -1),
                              share(),
                              share(),
                              share(),
                              below(2)};
    catclust_network *network = NULL;
    catclust_status status =
        catclust_gcs_train(NEEDED(trial.data->table), visits(), NEEDED(&spec),
                           centres(FORBID(int32_t, 2 + (int32_t)below(3), 1), false, false),
                           NEEDED(&network), options());
    trial.unsound |= !status != !!network;
    if (network)
        expect_labels(status, network->simplices, network->n_simplices * network->n_corners,
                      network->cells.n_centres);
    catclust_network_free(network);
    return status;
}

#define ENTRY(name) {#name, try_##name}

static const struct {
    const char *name;
    catclust_status (*run)(void);
} TRIES[] = {ENTRY(layout),   ENTRY(table),      ENTRY(take),      ENTRY(looks),
             ENTRY(pairwise), ENTRY(linkage),    ENTRY(summaries), ENTRY(start),
             ENTRY(fit),      ENTRY(assign),     ENTRY(som),       ENTRY(batch_som),
             ENTRY(gcs),      ENTRY(neighbours), ENTRY(dbscan),    ENTRY(hdbscan),
             ENTRY(kmedoids), ENTRY(silhouette), ENTRY(classes)};

int main(int n_arguments, char **arguments) {
    long first = n_arguments > 1 ? atol(arguments[1]) : 0;
    long count = n_arguments > 2 ? atol(arguments[2]) : 44000, n_refused = 0, n_wrong = 0;
    for (long seed = first; seed < first + count; seed++) {
        memset(&trial, 0, sizeof trial);
        trial.random.state = (uint64_t)seed;
        int index = (int)below(N_DENSE);
        trial.data = get_sample(index);
        trial.foreign = get_sample((index + 1) % N_DENSE)->table;
        catclust_status status = TRIES[seed % COUNT(TRIES)].run();
        cc_arena_free(trial.arena);
        bool right = trial.forbidden ? status == CATCLUST_INVALID : !status || trial.extreme;
        n_refused += status == CATCLUST_INVALID;
        if (right && !trial.unsound) continue;
        n_wrong++;
        printf("%s, seed %ld: %s (forbidden at line %d, extreme at line %d)\n",
               TRIES[seed % COUNT(TRIES)].name, seed,
               trial.unsound ? "A result is out of range." : catclust_status_message(status),
               trial.forbidden, trial.extreme);
    }
    printf("%ld trials: %ld refused, %ld wrong\n", count, n_refused, n_wrong);
    return n_wrong > 0;
}
