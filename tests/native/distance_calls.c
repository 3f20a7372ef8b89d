/* The calls that take a source of distances. calls.c lists them. */
#include <math.h>

#include "algorithms/dbscan.h"
#include "algorithms/hdbscan/condense.h"
#include "algorithms/hierarchical/hierarchical.h"
#include "algorithms/hierarchical/spanning.h"
#include "algorithms/kmedoids/kmedoids.h"
#include "algorithms/rock/rock.h"
#include "algorithms/silhouette/silhouette.h"
#include "calls.h"
#include "distance/dedup.h"
#include "distance/metric.h"
#include "index/route.h"

static const double RADIUS = 0.3137; /* no distance is within rounding of it */

/* Each metric of the sample; then Gower's and Euclid's with periods, and the cosine. */
CALL(distances) {
    double periods[MOST_COLUMNS];
    for (int j = 0; j < MOST_COLUMNS; j++) periods[j] = j % 2 ? INFINITY : 1.25;
    catclust_metric_spec spec = data->specs[variant % MATRIX];
    bool is_cosine = variant == MATRIX + 2, is_cyclic = variant >= MATRIX && !is_cosine;
    if (is_cosine && !data->layout->has_asymmetric)
        spec = (catclust_metric_spec){CATCLUST_MISMATCH, CATCLUST_COSINE, 1};
    catclust_metric *metric = NULL;
    catclust_status status =
        cc_metric_create(data->layout, &spec, is_cyclic ? periods : NULL, &metric)
            ?: catclust_pairwise(&(catclust_source){metric, data->table}, false, CATCLUST_FLOAT64,
                                 out, options);
    catclust_metric_free(metric);
    return status;
}

CALL(neighbours) {
    const catclust_source *source = &data->sources[variant];
    int64_t starts[N_ROWS + 1], rows[N_ROWS * K], counts[N_ROWS] = {0};
    int32_t winners[N_ROWS] = {0};
    double votes[K];
    for (int r = 0; r <= N_ROWS; r++) starts[r] = r * K;
    for (int c = 0; c < K; c++) votes[c] = 1;
    catclust_status status =
        cc_find_nearest(source, (cc_search){INFINITY}, starts, rows, out + 2 * N_ROWS, options)
        ?: cc_count_near(source, (cc_search){RADIUS}, counts, options)
        ?: cc_vote(source, (cc_search){RADIUS, true}, data->labels, K, votes, winners, options);
    APPEND(out, counts);
    APPEND(out, winners);
    return status;
}

CALL(distinct_rows) {
    int64_t numbers[N_ROWS] = {0};
    catclust_status status = cc_number_distinct(data->table, numbers, options);
    APPEND(out, numbers);
    return status;
}

CALL(density) {
    const catclust_source *source = &data->sources[GOWER];
    double radius = RADIUS + 0.4 * variant;
    bool is_core[N_ROWS] = {0};
    int32_t labels[N_ROWS] = {0}, parts[N_ROWS] = {0};
    int64_t starts[] = {0, N_ROWS}, leaders[N_ROWS] = {0};
    catclust_status status =
        cc_dbscan(source, data->weights, radius, 3, CC_BY_SCAN, labels, is_core, options)
        ?: cc_find_components(source, radius, CC_BY_SCAN, parts, options)
        ?: cc_rock(source, starts, 1, (cc_rock_settings){radius, 1.5, K, 1}, leaders, options);
    APPEND(out, is_core);
    APPEND(out, labels);
    APPEND(out, parts);
    APPEND(out, leaders);
    return status;
}

/* Each selection, from a path whose tied edges join the rows in twos, then in fours, and so on. */
CALL(condensed_trees) {
    int64_t ends[2 * N_ROWS], n_edges = 0;
    double lengths[N_ROWS], cores[N_ROWS] = {0}, lambdas[N_ROWS];
    for (int step = 1; step < N_ROWS; step *= 2)
        for (int r = step; r < N_ROWS; r += 2 * step, n_edges++) {
            ends[2 * n_edges] = r - 1;
            ends[2 * n_edges + 1] = r;
            lengths[n_edges] = step - 1;
        }
    catclust_condensed_cluster clusters[2 * N_ROWS];
    int32_t row_clusters[N_ROWS], labels[N_ROWS] = {0};
    cc_reachability_tree spanning = {N_ROWS, ends, lengths, cores, data->weights};
    cc_condensed_tree tree = {clusters, 2 * N_ROWS, row_clusters, lambdas};
    cc_cluster_selection selection = {variant % 2, variant / 2};
    catclust_status status =
        cc_condense(&spanning, 2 + variant, &tree, options)
            ?: cc_select_clusters(&tree, N_ROWS, selection, labels, out + N_ROWS, options);
    APPEND(out, labels);
    return status;
}

/* Every search on a tree, kept and then built for the call, where the metric suits one. */
CALL(indexed) {
    const catclust_source *source = &data->sources[variant];
    int64_t starts[N_ROWS + 1], rows[N_ROWS * K], counts[N_ROWS] = {0};
    int32_t winners[N_ROWS] = {0}, labels[N_ROWS] = {0};
    bool is_core[N_ROWS] = {0};
    double votes[K];
    for (int r = 0; r <= N_ROWS; r++) starts[r] = r * K;
    for (int c = 0; c < K; c++) votes[c] = 1;
    cc_tree *tree = NULL;
    catclust_status status = cc_tree_suits(source) ? cc_tree_create(source, &tree, options) : 0;
    cc_search all = {INFINITY, .tree = tree, CC_BY_TREE}, near = {RADIUS, .tree = tree, CC_BY_TREE};
    status = status
                 ?: cc_find_nearest(source, all, starts, rows, out + 3 * N_ROWS, options)
                 ?: cc_count_near(source, near, counts, options)
                 ?: cc_vote(source, near, data->labels, K, votes, winners, options)
                 ?: cc_dbscan(source, data->weights, RADIUS, 3, CC_BY_TREE, labels, is_core,
                              options);
    cc_tree_free(tree);
    APPEND(out, counts);
    APPEND(out, winners);
    APPEND(out, labels);
    return status;
}

/* Each start, with and without room to keep the distances; then each row's distance to a medoid. */
CALL(medoids) {
    const catclust_source *source = &data->sources[variant / 3 ? JACCARD : GOWER];
    int64_t rows[K] = {0}, starts[N_ROWS + 1], nearest[N_ROWS];
    for (int r = 0; r <= N_ROWS; r++) starts[r] = r;
    catclust_medoid_spec plan = {K,
                                 .first_start = (catclust_medoid_start)(variant % 3),
                                 .n_runs = 1,
                                 .eager = variant > 0,
                                 .max_iterations = 2,
                                 .spare_bytes = variant % 2 * 1e6};
    catclust_medoid_result result = {0};
    catclust_table *chosen = NULL;
    catclust_status status =
        cc_find_medoids(source, data->weights, &plan, rows, &result, options)
        ?: catclust_table_take(data->table, rows, result.n_medoids, &chosen)
        ?: cc_find_nearest(&(catclust_source){source->metric, chosen, data->table},
                           (cc_search){INFINITY}, starts, nearest, out + K, options);
    catclust_table_free(chosen);
    APPEND(out, rows);
    return status;
}

CALL(silhouettes) {
    return cc_silhouettes(&data->sources[variant], data->labels, K, data->weights, out, options);
}

/* A route that the samples are too small, and too full of gaps, to be sent down. */
CALL(means_with_gaps) {
    int64_t rows[N_ROWS], n = 0;
    int32_t labels[N_ROWS];
    double sizes[K] = {0};
    for (int64_t row = 0; row < N_ROWS; row++) {
        const int64_t plane = data->layout->groups[0].observed_plane;
        if (cc_row_codes(data->table, row)[plane * CC_TILE] < data->n_columns - 3) continue;
        sizes[labels[n] = (int32_t)(n % K)]++;
        out[N_ROWS + n] = INFINITY;
        rows[n++] = row;
    }
    catclust_table *table = NULL;
    const catclust_status status = catclust_table_take(data->table, rows, n, &table);
    if (status) return status;
    cc_run run = cc_begin(options);
    const cc_means means = {labels, NULL, n, K, sizes, out, out + N_ROWS};
    cc_require(&run, cc_means_with_gaps(&run, table, INFINITY, &means));
    catclust_table_free(table);
    return cc_end(&run);
}

/* Each method on a table, then two on a matrix. */
CALL(trees) {
    catclust_linkage_spec spec = {(catclust_linkage_method)(variant % (CATCLUST_MEDIAN + 1)),
                                  -0.25};
    int source = variant > CATCLUST_MEDIAN ? MATRIX : variant >= CATCLUST_WARD ? EUCLIDEAN : GOWER;
    return catclust_linkage(&data->sources[source], &spec, out, options);
}

CALL(diana) { return cc_diana(&data->sources[variant ? MATRIX : GOWER], NULL, out, options); }

/* On the index where the source suits one: plain, and then with core distances and their lists. */
CALL(spanning_trees) {
    const catclust_source *source = &data->sources[variant];
    int64_t starts[N_ROWS + 1], rows[N_ROWS * K];
    double distances[N_ROWS * K] = {0}, cores[N_ROWS];
    cc_merge plain[N_ROWS] = {0}, reached[N_ROWS] = {0};
    for (int r = 0; r <= N_ROWS; r++) starts[r] = r * K;
    catclust_status status =
        cc_spanning_tree(source, (cc_spanning_spec){.route = CC_BY_TREE}, plain, options)
            ?: cc_find_nearest(source, (cc_search){INFINITY}, starts, rows, distances, options);
    for (int r = 0; r < N_ROWS; r++) cores[r] = distances[r * K + 1];
    const cc_spanning_spec spec = {cores, K, rows, distances, CC_BY_TREE};
    status = status ?: cc_spanning_tree(source, spec, reached, options);
    for (int r = 0; r < N_ROWS - 1; r++) *out++ = plain[r].height, *out++ = reached[r].height;
    /* Gaps can chain all rows at no distance. Then only the order of tied edges is left to show. */
    if (plain[N_ROWS - 2].height == 0) *out = (double)plain[N_ROWS - 2].b;
    return status;
}
