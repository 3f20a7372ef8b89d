/* Gower distances, a tree and k-prototypes on a small mixed table, with no Python in sight.
 *
 *     cc cluster.c $(pkg-config --cflags --libs catclust) -lm */
#include <catclust/catclust.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_ROWS = 10, N_PAIRS = N_ROWS * (N_ROWS - 1) / 2, N_CLUSTERS = 3 };

/* Levels are numbered from 1, and 0 is a missing cell. */
static const struct customer {
    uint8_t plan, region;
    double spend;
} CUSTOMERS[N_ROWS] = {{1, 1, 12.5}, {1, 1, 14.0}, {1, 2, 9.25}, {2, 2, 48.0}, {2, 2, 55.5},
                       {2, 0, 41.0}, {3, 3, 97.0}, {3, 1, 88.5}, {3, 3, 120},  {1, 3, 21.75}};

static void check(catclust_status status) {
    if (status == CATCLUST_OK) return;
    fprintf(stderr, "%s\n", catclust_status_message(status));
    exit(EXIT_FAILURE);
}

static void print(const char *name, const double *values, int count) {
    printf("%s", name);
    for (int i = 0; i < count; i++) printf(" %.15g", values[i]);
    printf("\n");
}

/* Columns are read where they lie, at any stride. Spend is standardised on the way in. */
static catclust_table *pack(const catclust_layout *layout, const catclust_options *options) {
    double mean = 0, variance = 0;
    for (int r = 0; r < N_ROWS; r++) mean += CUSTOMERS[r].spend / N_ROWS;
    for (int r = 0; r < N_ROWS; r++) variance += pow(CUSTOMERS[r].spend - mean, 2) / N_ROWS;
    const catclust_input inputs[] = {
        {.values = {&CUSTOMERS->plan, sizeof *CUSTOMERS, CATCLUST_UINT8}},
        {.values = {&CUSTOMERS->region, sizeof *CUSTOMERS, CATCLUST_UINT8}},
        {.values = {&CUSTOMERS->spend, sizeof *CUSTOMERS, CATCLUST_FLOAT64},
         .origin = mean,
         .unit = sqrt(variance)},
    };
    catclust_table *table;
    check(catclust_table_create(layout, inputs, N_ROWS, NULL, options, &table, NULL));
    return table;
}

static void grow_tree(const catclust_layout *layout, const catclust_table *table,
                      const catclust_options *options) {
    double range, distances[N_PAIRS], tree[4 * (N_ROWS - 1)];
    check(catclust_table_ranges(table, &range));
    const catclust_metric_spec gower = {.level_term = CATCLUST_MISMATCH,
                                        .finish = CATCLUST_MEAN,
                                        .mismatch_cost = 1,
                                        .ranges = &range};
    catclust_metric *metric;
    check(catclust_metric_create(layout, &gower, &metric));
    const catclust_source source = {.metric = metric, .rows = table};
    const catclust_linkage_spec average = {.method = CATCLUST_AVERAGE};
    check(catclust_pairwise(&source, true, CATCLUST_FLOAT64, distances, options));
    check(catclust_linkage(&source, &average, tree, options));
    catclust_metric_free(metric);
    print("distances", distances, N_PAIRS);
    print("tree", tree, 4 * (N_ROWS - 1));
}

static void find_prototypes(const catclust_layout *layout, const catclust_table *table,
                            const catclust_options *options) {
    size_t width = (size_t)catclust_centre_width(layout);
    double *background = calloc((1 + N_CLUSTERS) * width, sizeof *background);
    if (!background) check(CATCLUST_NO_MEMORY);
    catclust_centres centres = {CATCLUST_MODES, N_CLUSTERS, background + width, background};
    catclust_fit_result result = {.summaries = NULL};
    int32_t labels[N_ROWS];
    check(catclust_background(table, background, options));
    check(catclust_centres_start(table, CATCLUST_START_CAO, 0, &centres, options));
    check(catclust_centres_fit(table, 100, 0, &centres, labels, &result, options));
    free(background);
    print("cost", &result.cost, 1);
    printf("labels");
    for (int r = 0; r < N_ROWS; r++) printf(" %d", labels[r]);
    printf("\n");
}

int main(void) {
    for (const struct customer *row = CUSTOMERS; row < CUSTOMERS + N_ROWS; row++)
        printf("row %d %d %g\n", row->plan, row->region, row->spend);
    const catclust_options options = {.n_threads = 2};
    const catclust_column columns[] = {
        {.role = CATCLUST_NOMINAL, .n_levels = 3, .weight = 1},
        {.role = CATCLUST_NOMINAL, .n_levels = 3, .weight = 1},
        {.role = CATCLUST_NUMERIC, .weight = 1},
    };
    catclust_layout *layout;
    check(catclust_layout_create(columns, 3, &layout));
    catclust_table *table = pack(layout, &options);
    grow_tree(layout, table, &options);
    find_prototypes(layout, table, &options);
    catclust_table_free(table);
    catclust_layout_free(layout);
    return EXIT_SUCCESS;
}
