/* The trials of fuzz_arguments that run a whole method. */
#include "fuzz.h"

static const double *weights_of(int64_t n) {
    const double *all = weights();
    return all ? all + N_ROWS - n : NULL;
}

static double radius(void) {
    return FORBID(double, ANY(double, 0, 0.3, 2, INFINITY), -1, NAN, -INFINITY);
}

static double least_weight(void) {
    return FORBID(double, STRAIN(double, ANY(double, 1, 2.5, 9, 500), DBL_TRUE_MIN, DBL_MAX), 0,
                  BAD_SIZES);
}

static catclust_status search_rows(const catclust_source *source, int64_t n) {
    catclust_index *index = NULL;
    catclust_neighbours *near = NULL;
    catclust_status status = CATCLUST_OK;
    if (source && !source->matrix && below(2))
        status = catclust_index_create(NEEDED(source->metric), NEEDED(source->rows), NEEDED(&index),
                                       options());
    const catclust_search search = {index, n > 1 && below(2)};
    const int64_t k = 1 + below(n - search.skip_self);
    int64_t *rows = NEW(int64_t, n *k);
    status = status
        ?: catclust_nearest(source, below(4) ? &search : NULL,
                            FORBID(int64_t, k, BAD_COUNTS, n + 1, INT64_MAX),
                            NEEDED(rows), NEEDED(NEW(double, n * k)), options())
        ?: catclust_within(source, &search, radius(), NEEDED(&near), options());
    trial.unsound |= !status != !!near;
    for (int64_t i = 0; !status && i < n * k; i++)
        trial.unsound |= rows[i] >= n || rows[i] < -!!trial.extreme;
    for (int64_t i = 0; near && i < near->starts[n]; i++)
        trial.unsound |= near->rows[i] >= n || near->rows[i] < -!!trial.extreme;
    catclust_neighbours_free(near);
    catclust_index_free(index);
    return status;
}

static catclust_status scan_density(const catclust_source *source, int64_t n) {
    int32_t *labels = NEW(int32_t, n);
    catclust_status status =
        catclust_dbscan(source, weights_of(n), radius(), least_weight(), NEEDED(labels),
                        below(2) ? NEW(bool, n) : NULL, options());
    expect_labels(status, labels, n, (int32_t)n);
    return status;
}

static catclust_status condense(const catclust_source *source, int64_t n) {
    const catclust_hdbscan_spec spec = {least_weight(), least_weight(), below(2), below(2)};
    int32_t *labels = NEW(int32_t, n);
    catclust_condensed_tree *tree = NULL;
    catclust_status status =
        catclust_hdbscan(source, weights_of(n), NEEDED(&spec), NEEDED(labels),
                         below(2) ? NEW(double, n) : NULL, below(2) ? &tree : NULL, options());
    expect_labels(status, labels, n, (int32_t)n);
    trial.unsound |= status && tree;
    if (tree) expect_labels(status, tree->row_clusters, n, (int32_t)tree->n_clusters);
    catclust_condensed_tree_free(tree);
    return status;
}

static catclust_status choose_medoids(const catclust_source *source, int64_t n) {
    const int32_t k = 1 + (int32_t)below(cc_min(n, K));
    catclust_medoid_spec spec = {FORBID(int32_t, k, BAD_COUNTS, (int32_t)n + 1)};
    int64_t given[2] = {0};
    if (k > 1 && below(2)) {
        given[1] = FORBID(int64_t, n - 1, 0, -1, n);
        spec.given = NEEDED(given), spec.n_given = FORBID(int32_t, 2, -1, INT32_MAX);
    }
    spec.first_start = ENUM(catclust_medoid_start, CATCLUST_MEDOIDS_RANDOM);
    spec.later_start = ENUM(catclust_medoid_start, CATCLUST_MEDOIDS_RANDOM);
    spec.n_runs = FORBID(int32_t, 1 + (int32_t)below(2), BAD_COUNTS);
    spec.eager = below(2), spec.seed = cc_random_bits(&trial.random);
    spec.max_iterations = FORBID(int32_t, (int32_t)below(4), -1, INT32_MIN);
    spec.spare_bytes = FORBID(double, ANY(double, 0, 1e6, INFINITY), -1, NAN);
    int32_t *labels = NEW(int32_t, n);
    catclust_medoid_result result = {0};
    catclust_status status =
        catclust_kmedoids(source, weights_of(n), NEEDED(&spec), NEEDED(NEW(int64_t, k)),
                          NEEDED(labels), NEEDED(&result), options());
    expect_labels(status, labels, n, result.n_medoids);
    return status;
}

static catclust_status judge(const catclust_source *source, int64_t n) {
    int32_t *labels = NEW(int32_t, n);
    for (int64_t row = 0; row < n; row++)
        labels[row] = row < 2 ? (int32_t)row : (int32_t)below(3) - 1;
    labels[0] = FORBID(int32_t, 0, -2, 9, INT32_MAX);
    if (n < 2) trial.forbidden = __LINE__;
    const double *given =
        source && source->matrix ? weights_of(n) : FORBID(const double *, NULL, NEW(double, n));
    double mean = 0;
    catclust_status status = catclust_silhouette(
        source, given, NEEDED(labels), FORBID(int32_t, 2, 1, 3, INT32_MAX, BAD_COUNTS),
        below(2) ? NEW(double, n) : NULL, below(2) ? &mean : NULL, options());
    trial.unsound |= !status && !trial.extreme && !(fabs(mean) <= 1);
    return status;
}

catclust_status try_neighbours(void) { return with_source(search_rows); }
catclust_status try_dbscan(void) { return with_source(scan_density); }
catclust_status try_hdbscan(void) { return with_source(condense); }
catclust_status try_kmedoids(void) { return with_source(choose_medoids); }
catclust_status try_silhouette(void) { return with_source(judge); }

static catclust_status predict_from_copy(catclust_classes classes) {
    const sample *data = trial.data;
    const int32_t k = classes.n_classes;
    int32_t *labels = NEW(int32_t, N_ROWS);
    classes.n_classes = FORBID(int32_t, k, BAD_COUNTS);
    classes.shares = NEEDED(strained_copy(classes.shares, k));
    classes.centres = NEEDED(strained_copy(classes.centres, k * data->centre_width));
    classes.variances = strained_copy(classes.variances, k * catclust_layout_numbers(data->layout));
    classes.unseen = FORBID(double, classes.unseen, BAD_SIZES);
    catclust_status status = catclust_classes_predict(
        NEEDED(&classes), FORBID(const catclust_table *, data->table, NULL, trial.foreign), labels,
        below(2) ? NEW(double, N_ROWS *k) : NULL, below(2) ? NEW(double, N_ROWS) : NULL, options());
    expect_labels(status, labels, N_ROWS, k);
    return status;
}

catclust_status try_classes(void) {
    const int32_t k = ANY(int32_t, 1, 2, K);
    catclust_class_spec spec = {
        FORBID(int32_t, k, BAD_COUNTS, N_ROWS + 1),
        FORBID(int32_t, 1 + (int32_t)below(2), BAD_COUNTS),
        FORBID(int32_t, (int32_t)below(3), -1, INT32_MIN),
        FORBID(double, ANY(double, 0, 1e-3, INFINITY), -1, NAN),
        FORBID(double, STRAIN(double, (double)below(2), DBL_TRUE_MIN, DBL_MAX), BAD_SIZES),
        cc_random_bits(&trial.random)};
    int32_t *labels = NEW(int32_t, N_ROWS), *start = NEW(int32_t, N_ROWS);
    if (below(2)) {
        for (int r = 0; r < N_ROWS; r++) start[r] = (int32_t)below(k + 1) - 1;
        start[0] = FORBID(int32_t, 0, -2, k, INT32_MAX);
        spec.start = start;
    }
    catclust_classes *classes = NULL;
    catclust_status status =
        catclust_classes_fit(NEEDED(trial.data->table), NEEDED(&spec), NEEDED(&classes), labels,
                             below(2) ? NEW(catclust_class_result, 1) : NULL, options());
    trial.unsound |= !status != !!classes;
    expect_labels(status, labels, N_ROWS, k);
    if (classes) status = predict_from_copy(*classes);
    catclust_classes_free(classes);
    return status;
}
