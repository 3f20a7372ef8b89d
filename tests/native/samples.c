#include "samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/arena.h"
#include "runtime/random.h"

typedef struct {
    int n_nominal, n_asymmetric, n_numeric, n_levels;
    double missing;
    bool weighted, has_byte_numbers;
    cc_block_column block; /* if it has a width */
} shape;

static const shape SHAPES[N_SAMPLES] = {
    {9, 0, 0, 3},
    {9, 0, 0, 3, 0.2},
    {135, 0, 0, 2},
    {0, 0, 7},
    {2, 0, 1, 260, 0.1},
    {5, 6, 3, 3},
    {5, 6, 3, 3, 0.2, true},
    {6, 0, 2, 4, 0, true},
    {3, 0, 0, 3, 0.1}, /* mostly copies */
    {2, 0, 33, 3, .has_byte_numbers = true},
    {2, 0, 2, 3, 0.1, true, .block = {CC_SET, 12, false, 2, 3}},
    {.block = {CC_SET, 70, false, 1, 4}},
    {.block = {CC_FLAGS, 70, false, 1, 1}},
    {.weighted = true, .block = {CC_SPARSE, 40, true, 1, 1}},
    {.block = {CC_SPARSE, 70, false, 1, 1}}, /* last, as TwoStep needs squares */
};

static const catclust_metric_spec SPECS[MATRIX] = {
    [GOWER] = {CATCLUST_MISMATCH, CATCLUST_MEAN, 1},
    [EUCLIDEAN] = {CATCLUST_MISMATCH, CATCLUST_ROOT, 2, .squared = true},
    [JACCARD] = {CATCLUST_JACCARD, CATCLUST_MEAN},
    [DICE] = {CATCLUST_DICE, CATCLUST_MEAN},
    [GOODALL] = {CATCLUST_GOODALL, CATCLUST_MEAN},
    [OCCURRENCE] = {CATCLUST_OCCURRENCE, CATCLUST_ODDS},
    [LIN] = {CATCLUST_LIN, CATCLUST_MEAN},
};

/* These stand in for the metrics that blocks lack. */
static const catclust_metric_spec BLOCK_SPECS[MATRIX] = {
    [GOODALL] = {CATCLUST_MISMATCH, CATCLUST_COSINE, 1},
    [OCCURRENCE] = {CATCLUST_MISMATCH, CATCLUST_ROOT, 2, .squared = true},
    [LIN] = {CATCLUST_MISMATCH, CATCLUST_MEAN, 1},
};

static const catclust_options PORTABLE = {1, CATCLUST_ISA_PORTABLE};

static cc_arena arena;

void require(catclust_status status) {
    if (status == CATCLUST_OK) return;
    printf("%s\n", catclust_status_message(status));
    exit(1);
}

static double *doubles(int64_t count) {
    double *values = CC_NEW(&arena, double, count);
    require(values ? CATCLUST_OK : CATCLUST_NO_MEMORY);
    return values;
}

/* Low codes are the common ones. Some rows are empty, and some sets missing. */
static cc_csr make_entries(cc_random *random, shape size) {
    int64_t *starts = CC_NEW(&arena, int64_t, N_ROWS + 1), count = 0;
    int32_t *codes = CC_NEW(&arena, int32_t, N_ROWS *size.block.width);
    double *values = doubles(N_ROWS * size.block.width);
    for (int r = 0; r < N_ROWS; starts[++r] = count) {
        if (cc_random_unit(random) < size.missing) {
            codes[count++] = CC_MISSING;
            continue;
        }
        for (int32_t code = 1; code <= size.block.width; code++) {
            if (cc_random_unit(random) * (code + 2) > 1.5) continue;
            values[count] = cc_random_unit(random) - 0.2;
            codes[count++] = code;
        }
    }
    return (cc_csr){starts, codes, size.block.role == CC_SPARSE ? values : NULL};
}

static void make_table(sample *self, shape size) {
    cc_random random = {1};
    int n_categories = size.n_nominal + size.n_asymmetric;
    self->n_columns = n_categories + size.n_numeric;
    for (int j = 0; j < self->n_columns; j++) {
        catclust_column column = {CATCLUST_NUMERIC, 0, 1};
        if (j < n_categories) column = (catclust_column){CATCLUST_ASYMMETRIC, 2, 0.5};
        if (j < size.n_nominal) column = (catclust_column){CATCLUST_NOMINAL, size.n_levels, 1};
        double *values = doubles(N_ROWS);
        for (int r = 0; r < N_ROWS; r++) {
            values[r] = j < n_categories ? (double)(1 + cc_random_below(&random, column.n_levels))
                                         : cc_random_unit(&random);
            if (cc_random_unit(&random) < size.missing) values[r] = NAN;
        }
        self->columns[j] = column;
        self->inputs[j] = (catclust_input){{values, sizeof(double), CATCLUST_FLOAT64}};
        if (size.has_byte_numbers && j >= n_categories) /* the first byte of each double */
            self->inputs[j] = (catclust_input){
                {values, sizeof(double), CATCLUST_UINT8}, .origin = 9, .unit = 250};
    }
    double *weights = size.weighted ? doubles(N_ROWS) : NULL;
    for (int r = 0; weights && r < N_ROWS; r++) weights[r] = 0.5 * (1 + r % 5);
    self->weights = weights;
    self->block = size.block;
    self->n_blocks = size.block.width > 0;
    if (self->n_blocks) self->entries = make_entries(&random, size);
    require(cc_layout_create(self->columns, self->n_columns, &self->block, self->n_blocks,
                             &self->layout));
    require(cc_table_create(self->layout, self->inputs, &self->entries, N_ROWS, weights, &PORTABLE,
                            &self->table, NULL));
}

static void make_sources(sample *self) {
    int64_t n_slots = catclust_layout_slots(self->layout);
    double *scores = doubles(n_slots), *matrix = doubles(N_ROWS * (N_ROWS - 1) / 2);
    for (int64_t slot = 0; slot < n_slots; slot++) scores[slot] = 0.1 + 0.05 * (double)(slot % 7);
    for (int m = 0; m < MATRIX; m++) {
        catclust_metric *metric;
        self->specs[m] = (self->n_blocks && m >= GOODALL ? BLOCK_SPECS : SPECS)[m];
        /* A block's scores scale its columns. */
        self->specs[m].level_scores = self->n_blocks && m < OCCURRENCE ? NULL : scores;
        require(catclust_metric_create(self->layout, &self->specs[m], &metric));
        self->sources[m] = (catclust_source){metric, self->table};
    }
    require(catclust_pairwise(&self->sources[GOWER], true, CATCLUST_FLOAT64, matrix, &PORTABLE));
    self->sources[MATRIX] = (catclust_source){.matrix = matrix, N_ROWS, N_ROWS, true};
}

static void make_clusters(sample *self) {
    self->centre_width = catclust_centre_width(self->layout);
    self->summary_width = catclust_summary_width(self->layout);
    self->summaries = doubles(K * self->summary_width);
    self->background = doubles(self->centre_width);
    self->means =
        (catclust_centres){CATCLUST_MEANS, K, doubles(K * self->centre_width), self->background};
    for (int r = 0; r < N_ROWS; r++) self->labels[r] = r % K;
    require(catclust_summarise(self->table, self->labels, K, self->summaries, &PORTABLE));
    require(catclust_background(self->table, self->background, &PORTABLE));
    require(catclust_centres_from_summaries(self->layout, self->summaries, &self->means));
}

const sample *get_sample(int index) {
    static sample samples[N_SAMPLES];
    sample *self = &samples[index];
    if (!self->table) {
        make_table(self, SHAPES[index]);
        make_sources(self);
        make_clusters(self);
    }
    return self;
}
