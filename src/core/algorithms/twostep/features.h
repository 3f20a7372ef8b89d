/* Making and adding cluster features, in time that follows the levels that they hold. */
#pragma once

#include "kernels/likelihood.h"
#include "table/table.h"

/* Summaries in a row, each with its bitmap. */
typedef struct {
    double *summaries;
    uint64_t *held;
    int64_t width, n_words;
} cc_features;

/* Features over memory for n summaries, which may hold anything. Check the arena before use. */
cc_features cc_features_over(cc_arena *arena, const catclust_layout *layout, double *summaries,
                             int64_t n);

/* Features that are all empty. */
cc_features cc_features_new(cc_arena *arena, const catclust_layout *layout, int64_t n);

static inline cc_feature cc_feature_at(const cc_features *features, int64_t i) {
    return (cc_feature){features->summaries + i * features->width,
                        features->held + i * features->n_words};
}

static inline void cc_feature_count(cc_feature feature, int64_t at, double weight) {
    feature.summary[at] += weight;
    feature.held[at / 64] |= (uint64_t)(weight != 0) << at % 64;
}

/* Each of these replaces all that the feature held. */
void cc_feature_set_summary(const catclust_layout *layout, cc_feature to, const double *summary);
void cc_feature_set_row(cc_feature to, const catclust_table *table, int64_t row);
void cc_feature_copy(const catclust_layout *layout, cc_feature to, cc_feature from);

void cc_feature_add(const catclust_layout *layout, cc_feature to, cc_feature from);

/* Adds each row to the feature of its label, of which there are n. A label of -1 is none. */
void cc_features_add_rows(cc_run *run, const cc_features *features, int32_t n,
                          const catclust_table *table, const int32_t *labels);
