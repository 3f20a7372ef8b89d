#include "calls.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "algorithms/cactus/cactus.h"
#include "algorithms/constraints/constraints.h"
#include "algorithms/e_step.h"
#include "algorithms/eccas/eccas.h"
#include "algorithms/genetic.h"
#include "algorithms/leader.h"
#include "algorithms/lloyd/lloyd.h"
#include "algorithms/projection.h"
#include "algorithms/twostep/twostep.h"
#include "table/scan.h"
#include "table/transport.h"

static catclust_centres copy_means(const sample *data, double *values) {
    memcpy(values, data->means.values, (size_t)(K * data->centre_width) * sizeof *values);
    return (catclust_centres){CATCLUST_MEANS, K, values, data->background};
}

static CALL(tables) {
    const int64_t rows[] = {7, 200, 7, N_ROWS - 1};
    char bytes[cc_table_bytes(data->layout, N_ROWS, data->weights) + cc_entries_bytes(data->table)];
    cc_table_dump(data->table, bytes);
    catclust_layout *layout = NULL;
    catclust_table *parts[3] = {NULL}, *whole = NULL;
    catclust_status status =
        cc_layout_create(data->columns, data->n_columns, &data->block, data->n_blocks, &layout)
        ?: cc_table_create(layout, data->inputs, &data->entries, N_ROWS, data->weights, options,
                           parts, NULL)
        ?: catclust_table_take(parts[0], rows, 4, &parts[1])
        ?: cc_table_restore(layout, N_ROWS, data->weights, bytes,
                            (int64_t)sizeof bytes, &parts[2])
        ?: cc_table_concatenate(parts, 3, &whole)
        ?: catclust_table_ranges(whole, out)
        ?: catclust_background(whole, out + MOST_COLUMNS, options);
    for (int i = 0; i < 3; i++) catclust_table_free(parts[i]);
    catclust_table_free(whole);
    catclust_layout_free(layout);
    return status;
}

static CALL(scans) {
    int32_t codes[N_ROWS] = {0};
    catclust_vector last = data->inputs[data->n_columns - 1].values;
    cc_factor factor = {CC_FIXED_KEYS, 8, 8, &(cc_key_chunk){N_ROWS, last.data}, codes, true};
    cc_profile profile = {0};
    catclust_status status =
        cc_factorize(&factor, 1, N_ROWS, options)
            ?: cc_profile_columns(&last, 1, N_ROWS, data->weights, &profile, options);
    cc_arena_free(factor.arena);
    APPEND(out, codes);
    *out = profile.squares;
    return status;
}

/* Each start, and each kind of centre. */
static CALL(centres) {
    int32_t labels[N_ROWS] = {0};
    catclust_centres found = copy_means(data, out + N_ROWS);
    found.kind = (catclust_centre_kind)(variant % 3);
    catclust_fit_result result = {.summaries = found.values + K * data->centre_width};
    catclust_status status =
        catclust_centres_start(data->table, (catclust_start)variant, 7, &found, options)
            ?: catclust_centres_fit(data->table, 10, 0, &found, labels, &result, options);
    for (int r = 0; r < N_ROWS; r++) out[r] = labels[r] + result.cost;
    return status;
}

static CALL(assignment) {
    int32_t labels[N_ROWS] = {0}, runners_up[N_ROWS] = {0};
    double *costs = out + 2 * N_ROWS, *summaries = costs + N_ROWS * (1 + K);
    catclust_centres centres = data->means;
    centres.kind = (catclust_centre_kind)variant;
    catclust_assigner *assigner = NULL;
    catclust_status status =
        catclust_assigner_create(data->layout, &centres, &assigner)
        ?: catclust_assign(assigner, data->table, labels, costs, options)
        ?: catclust_centre_costs(assigner, data->table, costs + N_ROWS, options)
        ?: cc_runners_up(assigner, data->table, labels, runners_up, options)
        ?: catclust_summarise(data->table, labels, K, summaries, options);
    catclust_assigner_free(assigner);
    APPEND(out, labels);
    APPEND(out, runners_up);
    return status;
}

static CALL(steps) {
    cc_stepper *stepper = NULL;
    cc_step_result result = {out + 1 + data->centre_width, out + 1};
    catclust_status status = cc_stepper_create(data->table, &data->means, options, &stepper)
                             ?: cc_step(stepper, options, &result)
                             ?: cc_least_separation(data->layout, &data->means, out, options);
    cc_stepper_free(stepper);
    return status;
}

static CALL(generation) {
    enum { SIZE = 3, MOST = 3 };
    double values[K * data->centre_width], fitness[SIZE];
    int32_t n_centres[2][SIZE] = {{MOST, MOST, MOST}}, n_steps[2][SIZE] = {{1, 1, 1}};
    cc_population parents = {
        SIZE,         MOST - variant, MOST,       copy_means(data, values).values,
        n_centres[0], fitness,        n_steps[0], data->background};
    cc_population children = {SIZE,       MOST - variant,  MOST, out + SIZE, n_centres[1], out,
                              n_steps[1], data->background};
    return cc_genetic_score(data->table, &parents, options)
           ?: cc_genetic_breed(data->table, &parents, (cc_rates){1, 1, 0.5}, 7, &children, options)
           ?: cc_genetic_score(data->table, &children, options);
}

/* An odd ring, which needs three colours. With two, the search must prove that. */
static CALL(colouring) {
    enum { N = 15 };
    int64_t starts[N + 1];
    int32_t others[N][2], colours[N] = {0};
    bool blamed[N] = {0};
    for (int g = 0; g <= N; g++) starts[g] = 2 * g;
    for (int g = 0; g < N; g++) others[g][0] = (g + N - 1) % N, others[g][1] = (g + 1) % N;
    cc_graph ring = {N, 2 + variant, starts, others[0]};
    const double *costs = data->summaries;
    cc_verdict verdict = CC_UNDECIDED;
    catclust_status status = cc_links_colour(&ring, costs, colours, blamed, &verdict, options);
    if (!status && verdict == CC_COLOURED)
        status = cc_links_improve(&ring, costs, colours, options);
    APPEND(out, colours);
    APPEND(out, blamed);
    return status;
}

/* Latent classes, then fuzzy centres at two powers. Arbitrary positive values serve as classes. */
static CALL(e_step) {
    int64_t size = K * data->summary_width;
    double classes[size];
    for (int64_t i = 0; i < size; i++) classes[i] = 0.1 + 0.07 * (double)(i * i % 13);
    catclust_assigner *fuzzy = NULL;
    catclust_status status =
        variant ? catclust_assigner_create(data->layout, &data->means, &fuzzy) : CATCLUST_OK;
    cc_mixture model = {fuzzy, 1 + 0.5 * variant, classes, K};
    double precisions[K][4], scatters[K * 9] = {0};
    for (int c = 0; c < K; c++)
        memcpy(precisions[c], (double[]){2 + c, -0.5, -0.5, 1}, sizeof *precisions);
    const int32_t numbers[] = {1, 0};
    if (!variant && data->layout->n_numbers > 1)
        model.correlated = (cc_gaussians){2, numbers, classes, *precisions};
    cc_e_step_result summed = {.summaries = out, .scatters = scatters};
    cc_e_step_result shared = {.row_costs = out + size, .responsibilities = out + size + N_ROWS};
    status = status ?: cc_e_step(data->table, &model, &summed, options)
             ?: cc_e_step(data->table, &model, &shared, options);
    for (int i = 0; i < K * 9; i++) out[size + i] += scatters[i];
    catclust_assigner_free(fuzzy);
    return status;
}

static CALL(som) {
    const catclust_grid grid = {5, 9, variant == 1};
    catclust_centres units = {CATCLUST_MEANS, 45, out, data->background};
    return catclust_centres_start(data->table, CATCLUST_START_ROWS, 7, &units, options)
               ?: catclust_som_train(data->table, (catclust_visits){2 * N_ROWS}, grid,
                                     (catclust_decay){0.9, 0.1}, (catclust_decay){3, 0.5}, &units,
                                     options);
}

static CALL(batch_som) {
    catclust_centres units = copy_means(data, out);
    units.n_centres = 10;
    return catclust_som_smooth(data->layout, data->summaries, (catclust_grid){5, 2, variant == 1},
                               0.8, &units, options);
}

static CALL(growing_cells) {
    const catclust_gcs_spec spec = {20, 30, 5, 0.1, 0.01, 0.001, true};
    catclust_centres start = data->means;
    start.n_centres = 3;
    catclust_network *network = NULL;
    catclust_status status = catclust_gcs_train(data->table, (catclust_visits){3 * N_ROWS}, &spec,
                                                &start, &network, options);
    for (int64_t i = 0; network && i < network->cells.n_centres * data->centre_width; i++)
        out[i] = network->cells.values[i];
    catclust_network_free(network);
    return status;
}

static CALL(leaders) {
    cc_leaders found = {{CATCLUST_MEANS, 0, out + K, data->background}, out, K};
    return cc_follow_leaders(data->table, 0.8, -1, &found, options);
}

static CALL(twostep) {
    enum { MOST = 3 * K };
    double precisions[MOST_COLUMNS], panels[2 * cc_panel_size(data->layout)];
    double summaries[(K + 1) * data->summary_width];
    int32_t labels[N_ROWS] = {0};
    for (int j = 0; j < MOST_COLUMNS; j++) precisions[j] = 12;
    cc_likelihood model = {data->layout, precisions, 1};
    cc_leaves leaves = {out + N_ROWS + 4 * MOST, MOST}, fewer = {summaries, K};
    catclust_status status =
        cc_twostep_grow(&model, data->table, 7, &leaves, options)
        ?: cc_twostep_merge(&model, leaves.summaries, leaves.count, out + N_ROWS, options)
        ?: cc_twostep_condense(&model, leaves.summaries, leaves.count, &fewer, options)
        ?: cc_twostep_prepare(&model, data->summaries, K, panels, options)
        ?: cc_twostep_assign(panels, 2, NULL, data->table, labels, options);
    APPEND(out, labels);
    return status;
}

static CALL(eccas) {
    double ones[data->centre_width], zeros[MOST_COLUMNS] = {0};
    int32_t classes[N_ROWS], labels[N_ROWS] = {0}, groups[K] = {0};
    int64_t members[K];
    uint64_t hashes[N_ROWS] = {0};
    for (int64_t i = 0; i < data->centre_width; i++) ones[i] = 1;
    for (int r = 0; r < N_ROWS; r++) classes[r] = data->labels[r] % 2;
    for (int c = 0; c < K; c++) members[c] = c;
    cc_eccas_clusters clusters = {data->means, ones, data->summaries, classes, 2};
    clusters.centres.kind = variant ? CATCLUST_HISTOGRAMS : CATCLUST_MEANS;
    cc_cells cells = {1, (int64_t[]){0, N_ROWS}, (int64_t[]){0, K}, members};
    cc_counts sizes = {(int32_t[]){4, K}, 2}, voters = {(int32_t[]){1, 3}, 2};
    catclust_status status =
        cc_grid_rows(&(cc_grid){3, zeros, ones, zeros}, data->table, hashes, options)
        ?: cc_eccas_scan(&clusters, data->table, classes, &cells, 20, labels, options)
        ?: cc_eccas_group(&clusters, data->layout, groups, options)
        ?: cc_eccas_vote(&clusters, data->table, sizes, voters, out + 2 * N_ROWS + K, options);
    APPEND(out, hashes);
    APPEND(out, labels);
    APPEND(out, groups);
    return status;
}

/* It runs on the first two samples, which have few slots and no numbers. */
static CALL(cactus) {
    enum { SLOTS = 45, CAPACITY = 4 };
    double *counts = out + N_ROWS + CAPACITY, needed[CAPACITY] = {0};
    catclust_status status = cc_count_pairs(data->table, counts, options);
    float strengths[SLOTS][SLOTS] = {{0}};
    int64_t seeds[SLOTS * SLOTS], n_seeds = 0, n_regions = 0, allowed[CAPACITY] = {1, 1, 1, 1};
    for (int a = 0; a < SLOTS; a++) {
        for (int b = a + 1; b < SLOTS; b++) {
            if (a % 5 == 0 || b % 5 == 0 || counts[a * SLOTS + b] < 25) continue;
            strengths[a][b] = strengths[b][a] = 1;
            seeds[n_seeds++] = a * SLOTS + b;
        }
    }
    uint8_t regions[CAPACITY * SLOTS] = {0};
    int32_t labels[N_ROWS] = {0};
    status = status
             ?: cc_grow_regions(data->layout, (cc_connections){strengths[0], seeds, n_seeds},
                                CAPACITY, regions, &n_regions, options)
             ?: cc_claim_rows(data->table, (cc_claims){CAPACITY, regions, allowed, needed},
                              out + N_ROWS, labels, options);
    APPEND(out, labels);
    return status;
}

static CALL(projection) {
    return cc_project(data->table, data->means.values, K, out, variant ? out + N_ROWS * K : NULL,
                      options);
}

#define ENTRY(name, n_variants, n_samples) {#name, name, n_variants, n_samples}

static const struct {
    const char *name;
    call_function *function;
    int n_variants, n_samples;
} CALLS[] = {
    ENTRY(tables, 1, N_SAMPLES),
    ENTRY(scans, 1, N_DENSE),
    ENTRY(cells, 1, 1),
    ENTRY(distances, MATRIX + 3, N_SAMPLES),
    ENTRY(distinct_rows, 1, N_SAMPLES),
    ENTRY(neighbours, N_SOURCES, N_SAMPLES),
    ENTRY(indexed, N_SOURCES, N_SAMPLES),
    ENTRY(density, 2, N_SAMPLES),
    ENTRY(condensed_trees, 4, N_SAMPLES),
    ENTRY(medoids, 6, N_SAMPLES),
    ENTRY(silhouettes, N_SOURCES, N_SAMPLES),
    ENTRY(means_with_gaps, 1, 2),
    ENTRY(trees, CATCLUST_MEDIAN + 3, N_SAMPLES),
    ENTRY(spanning_trees, N_SOURCES, N_SAMPLES),
    ENTRY(searches, 2, N_SAMPLES),
    ENTRY(k_distances, 2, 2),
    ENTRY(dense_regions, 2, N_SAMPLES),
    ENTRY(scored_medoids, 2, N_DENSE),
    ENTRY(latent_classes, 2, N_DENSE),
    ENTRY(diana, 2, N_SAMPLES),
    ENTRY(centres, CATCLUST_START_SWAP + 1, N_SAMPLES),
    ENTRY(assignment, 3, N_SAMPLES),
    ENTRY(steps, 1, N_SAMPLES),
    ENTRY(generation, 2, N_SAMPLES),
    ENTRY(colouring, 2, 1),
    ENTRY(e_step, 3, N_SAMPLES),
    ENTRY(projection, 2, N_SAMPLES),
    ENTRY(som, 2, N_SAMPLES),
    ENTRY(batch_som, 2, N_SAMPLES),
    ENTRY(growing_cells, 1, N_SAMPLES),
    ENTRY(leaders, 1, N_SAMPLES),
    ENTRY(twostep, 1, N_SAMPLES - 1),
    ENTRY(eccas, 2, N_SAMPLES),
    ENTRY(cactus, 1, 2),
};

bool next_call(call *current) {
    size_t at = 0;
    if (current->function) {
        while (CALLS[at].function != current->function) at++;
        if (++current->variant < CALLS[at].n_variants) return true;
        current->variant = 0;
        if (++current->sample < CALLS[at].n_samples) return true;
        if (++at == sizeof CALLS / sizeof *CALLS) return false;
    }
    *current = (call){CALLS[at].name, CALLS[at].function};
    return true;
}

catclust_status run_call(call current, const catclust_options *options, double *out) {
    memset(out, 0, MOST_RESULTS * sizeof *out);
    return current.function(get_sample(current.sample), current.variant, options, out);
}

bool complain(call current, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s %d on sample %d: ", current.name, current.variant, current.sample);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
    return false;
}
