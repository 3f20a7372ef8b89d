/* What the distance kernels read: a metric, and probes, which are rows or centres prepared to be
 * measured against tiles. */
#pragma once

#include <math.h>

#include "catclust/centres.h"
#include "catclust/distance.h"
#include "table/table.h"

enum { CC_BATCH = 8 }; /* probes that one kernel call measures */
enum { CC_ROUNDED_BATCH = 32, CC_ROUNDED_RUN = 32 };
enum { CC_FLOAT_BATCH = 6, CC_MOST_FLOATS = 1024 };

struct catclust_metric {
    const catclust_layout *layout;
    catclust_metric_spec spec;
    bool looks_up;              /* level terms come from the probes' tables, not from counts */
    const double *coefficients; /* per number: weight / range */
    bool unit_coefficients;
    const double *periods; /* per number, or null */
    double total_weight;   /* of the columns, with those of blocks */
    /* [divisor][sum], each a count below n_counts: their mean, where two counts make the whole
     * distance. A look-up is quicker than a division. Null otherwise. */
    const double *means;
    uint16_t n_counts;
    cc_arena arena;
};

/* A probe's codes are two rows of planes. Counting the cells of a tile that equal each gives its
 * matches and its absences; CC_NEVER takes a column out of a count. */
enum { CC_MATCHES, CC_ABSENCES, CC_N_COUNTS };

typedef struct {
    uint8_t observed; /* its observed cells, or its items */
    uint8_t n_gaps;
} cc_probe_group;

/* The entries of a batch of rows, spread out so that another row's entry finds them all in one
 * cache line. Line 0 is zeros, and stands for every slot that none of them has. */
typedef struct {
    int32_t *line_of; /* per slot */
    int64_t *slots;   /* per line */
    double (*lines)[CC_BATCH];
    int32_t n_lines;
    cc_entries *entries; /* [block][CC_BATCH] */
    double *sizes;       /* the same: each one's cc_entries_size */
} cc_scatter;

/* One column, or two of few levels, whose summed terms have a line for each pair of codes. */
typedef struct {
    const cc_category *column, *partner; /* the partner may be null */
    int64_t line; /* the first; add code * (the partner's n_levels + 2) + the partner's code */
} cc_look_up;

/* Centres of numbers alone, in single precision. In their frame a number is (x - origin) * factor,
 * and the root of a cost is `unit` times a Euclidean distance. */
typedef struct {
    bool in_use; /* every centre is set, and its squared length is below CC_LONGEST_FLOATS */
    double *origins, *factors, unit;
    float *values; /* [probe / CC_FLOAT_BATCH][number][probe] */
    float *halves; /* of the squared lengths, less their share of the error */
} cc_floats;

#define CC_LONGEST_FLOATS 1e30

/* Bounds the error of a squared distance over m floats, as a share of the two squared lengths. The
 * row's length and the product each round m times, and all else a few times. */
static inline double cc_float_error(int64_t m) { return (double)(m + 16) * 0x1.01p-23; }

typedef struct {
    const catclust_metric *metric;
    int64_t count;
    uint8_t *codes;         /* [probe][CC_N_COUNTS][plane] */
    cc_probe_group *groups; /* [probe][group] */
    uint16_t *gaps;         /* [probe][plane]: from each group's plane on, its gaps' offsets */
    double *numbers;        /* [probe][number] */
    double *terms;          /* [probe / CC_BATCH][slot][CC_BATCH]: the sum's term for each code */
    double *divisors;       /* the same for the divisor; null under CATCLUST_SUM */
    bool code_gaps, number_gaps;

    /* Null, or the look-ups' terms in whole units, rounded down, as
     * [probe / CC_ROUNDED_BATCH][line][probe]. Then there are no numbers, and these stay below
     * UINT16_MAX: the probes' count, the sum over a run of CC_ROUNDED_RUN look-ups, and the total
     * of those sums once each is shifted right. */
    uint16_t *rounded;
    cc_look_up *look_ups;
    int64_t n_look_ups, n_lines;
    double rounded_unit;
    int rounded_shift;
    cc_floats *floats; /* or null */

    /* Null, or centres' costs in blocks, as kernels/blocks.h reads them. Laid out as `terms`. */
    double *block_terms;
    const double *slot_weights; /* of centres: per slot, or null if all are 1 */
    catclust_centre_kind block_kind;

    cc_scatter *scatter; /* null unless the probes are rows that have blocks */
} cc_probes;

/* Whether a block's term is the absolute difference, and so no sum of products. */
static inline bool cc_block_is_absolute(const catclust_metric *metric,
                                        const cc_block_column *block) {
    return block->role == CC_SPARSE && !metric->spec.squared &&
           metric->spec.finish != CATCLUST_COSINE;
}

/* Null, or by code what an absolute difference is multiplied by: the spec's level scores. */
static inline const double *cc_block_factors(const catclust_metric *metric,
                                             const cc_block_column *block) {
    const double *scores = metric->spec.level_scores;
    return scores && cc_block_is_absolute(metric, block) ? scores + block->slot : NULL;
}

static inline double cc_scaled_entry(const cc_entries *entries, int64_t i, const double *factors) {
    return cc_entry_value(entries, i) * (factors ? factors[entries->codes[i]] : 1);
}

/* The summed terms between a row's entries and an empty row. */
static inline double cc_entries_size(const catclust_metric *metric, const cc_block_column *block,
                                     cc_entries entries) {
    if (!cc_block_is_absolute(metric, block))
        return entries.values ? entries.squares : (double)entries.count;
    const double *factors = cc_block_factors(metric, block);
    double size = 0;
    for (int64_t i = 0; i < entries.count; i++) size += fabs(cc_scaled_entry(&entries, i, factors));
    return size;
}

static inline uint8_t *cc_probe_codes(const cc_probes *probes, int64_t probe, int count) {
    return probes->codes + (probe * CC_N_COUNTS + count) * probes->metric->layout->n_planes;
}

/* A probe's entry for slot 0 in `terms` or `divisors`; slots are CC_BATCH entries apart. */
static inline double *cc_probe_table(const cc_probes *probes, double *tables, int64_t probe) {
    int64_t n_slots = probes->metric->layout->n_slots;
    return tables + probe / CC_BATCH * n_slots * CC_BATCH + probe % CC_BATCH;
}

static inline bool cc_counts_items(const catclust_metric *metric) {
    return metric->spec.level_term == CATCLUST_JACCARD || metric->spec.level_term == CATCLUST_DICE;
}

/* Whether the sum is a positive multiple of a mismatch count that fits in a byte. */
static inline bool cc_sum_is_count(const catclust_metric *metric) {
    const catclust_layout *layout = metric->layout;
    return !metric->looks_up && layout->n_groups == 1 && layout->n_numbers == 0 &&
           metric->spec.finish != CATCLUST_COSINE && !layout->n_blocks &&
           layout->groups[0].weight * metric->spec.mismatch_cost > 0;
}
