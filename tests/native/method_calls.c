/* The public calls that run a whole method. calls.c lists them. */
#include "algorithms/hdbscan/hdbscan.h"
#include "calls.h"
#include "index/k_distance.h"

static const double RADIUS = 0.3137; /* no distance is within rounding of it */

static const catclust_source *table_or_matrix(const sample *data, int variant) {
    return &data->sources[variant % 2 ? MATRIX : GOWER];
}

CALL(searches) {
    const catclust_source *source = table_or_matrix(data, variant);
    int64_t rows[N_ROWS * K];
    catclust_index *index = NULL;
    catclust_neighbours *near = NULL;
    catclust_status status =
        variant ? CATCLUST_OK
                : catclust_index_create(source->metric, source->rows, &index, options);
    const catclust_search search = {index, true};
    status = status ?: catclust_nearest(source, &search, K, rows, out + N_ROWS, options)
                    ?: catclust_within(source, &search, RADIUS, &near, options);
    for (int r = 0; near && r < N_ROWS; r++) out[r] = (double)near->starts[r + 1];
    catclust_neighbours_free(near);
    catclust_index_free(index);
    return status;
}

/* In two batches, which light rows make too short; then with the lists kept. */
CALL(k_distances) {
    double weights[N_ROWS];
    for (int r = 0; r < N_ROWS; r++) weights[r] = r % 3 ? 1 : 0.015625;
    const cc_k_distance_spec spec = {weights, 9, .most_entries = variant ? 0 : N_ROWS * 10};
    cc_neighbour_lists lists = {0};
    catclust_status status = cc_k_distances(&data->sources[MATRIX], spec, out, &lists, options);
    cc_arena_free(lists.arena);
    return status;
}

CALL(dense_regions) {
    const catclust_source *source = table_or_matrix(data, variant);
    const catclust_hdbscan_spec spec = {8, 3, variant, true};
    int32_t labels[N_ROWS] = {0}, lasting[N_ROWS] = {0}, again[N_ROWS] = {0};
    bool is_distinct[N_ROWS] = {0};
    catclust_condensed_tree *tree = NULL;
    catclust_status status =
        catclust_dbscan(source, NULL, RADIUS, 4, labels, NULL, options)
            ?: variant ? cc_hdbscan(source, NULL, &spec, again, NULL, NULL, is_distinct, options)
                       : catclust_hdbscan(source, NULL, &spec, lasting, NULL, &tree, options);
    *out++ = tree ? (double)tree->n_clusters : 0;
    catclust_condensed_tree_free(tree);
    APPEND(out, labels);
    APPEND(out, lasting);
    APPEND(out, again);
    APPEND(out, is_distinct);
    return status;
}

CALL(scored_medoids) {
    const catclust_source *source = table_or_matrix(data, variant);
    const catclust_medoid_spec spec = {K, .first_start = CATCLUST_MEDOIDS_RANDOM, .n_runs = 1};
    int64_t rows[K];
    int32_t labels[N_ROWS];
    catclust_medoid_result result = {0};
    catclust_status status =
        catclust_kmedoids(source, NULL, &spec, rows, labels, &result, options)
            ?: catclust_silhouette(source, NULL, data->labels, K, NULL, out, options);
    out[1] = result.cost;
    return status;
}

/* From given labels, and then from k-means too. */
CALL(latent_classes) {
    const catclust_class_spec spec = {K, 1 + variant, 2, 0, 1, 7, data->labels};
    catclust_classes *classes = NULL;
    catclust_class_result result = {0};
    int32_t labels[N_ROWS];
    catclust_status status =
        catclust_classes_fit(data->table, &spec, &classes, labels, &result, options)
            ?: catclust_classes_predict(classes, data->table, labels, NULL, out + 1, options);
    out[0] = result.log_likelihood;
    catclust_classes_free(classes);
    return status;
}
