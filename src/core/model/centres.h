/* Centres as rows of doubles, and as probes. */
#pragma once

#include "catclust/centres.h"
#include "distance/metric.h"
#include "kernels/kernels.h"
#include "runtime/run.h"

struct catclust_assigner {
    catclust_centre_kind kind;
    catclust_metric metric;
    cc_probes probes; /* one per centre */
    cc_arena arena;   /* empty unless the assigner owns its memory */
};

/* Null if the arena fails. */
catclust_assigner *cc_assigner_new(cc_arena *arena, const catclust_layout *layout,
                                   catclust_centre_kind kind, int32_t n_centres);

/* Multiplies each level's and number's part of the cost by its entry in `weights`, which is laid
 * out like a centre and is borrowed. Call it before setting any centre. Not for modes. */
void cc_assigner_weigh(cc_arena *arena, catclust_assigner *assigner, const double *weights);

void cc_assigner_set(catclust_assigner *assigner, int32_t index, const double *centre);
void cc_assigner_load(catclust_assigner *assigner, const double *centres); /* sets them all */

/* Blocks for a pass that measures every centre. */
cc_blocks cc_assigner_blocks(const catclust_assigner *assigner, const catclust_table *table);

static inline double *cc_centre(const catclust_layout *layout, const catclust_centres *centres,
                                int64_t index) {
    return centres->values + index * (layout->n_slots + layout->n_numbers);
}

bool cc_centres_are_valid(const catclust_centres *centres);

/* The code of a centre's most frequent level, or CC_MISSING if it has none. */
int32_t cc_mode(const cc_category *column, const double *centre);

/* No row's root cost to the two centres differs by more than this. Not for histograms. */
double cc_centre_distance(const catclust_layout *layout, catclust_centre_kind kind, const double *a,
                          const double *b);

/* The summed squared differences, passing over NaN. */
double cc_squared_distance(const double *a, const double *b, int64_t n);

/* Both take from the global centroid what they lack. */
void cc_centre_from_summary(const catclust_layout *layout, const double *summary,
                            const double *global_centroid, double *centre);
void cc_centre_from_row(const catclust_table *table, int64_t row, const double *global_centroid,
                        double *centre);

/* Writes each row's nearest centre other than its winner, the lowest on a tie; -1 if none. */
catclust_status cc_runners_up(const catclust_assigner *assigner, const catclust_table *table,
                              const int32_t *winners, int32_t *runners_up,
                              const catclust_options *options);
