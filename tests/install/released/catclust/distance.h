/* Distances between rows. */
#ifndef CATCLUST_DISTANCE_H
#define CATCLUST_DISTANCE_H

#include "catclust/table.h"

/* A distance is a weighted sum of one term per column, and a divisor that sums the weights. A
 * column that is missing in either row joins neither. For levels a and b with scores s: */
typedef enum {
    CATCLUST_MISMATCH,   /* mismatch_cost if a != b; two absences leave the divisor too */
    CATCLUST_JACCARD,    /* items in one row only; the divisor is the items in either */
    CATCLUST_DICE,       /* items in one row only; the divisor is the items of one plus the other */
    CATCLUST_GOODALL,    /* s[a] if a == b, else 1 */
    CATCLUST_OCCURRENCE, /* 0 if a == b, else x / (1 + x) with x = s[a] s[b] */
    CATCLUST_LIN,        /* Lin's information ratio, with s the relative frequencies */
} catclust_level_term;

typedef enum {
    CATCLUST_SUM,   /* sum */
    CATCLUST_MEAN,  /* sum / divisor */
    CATCLUST_TOTAL, /* the sum, scaled up for the columns that dropped out */
    CATCLUST_ROOT,  /* the square root of CATCLUST_TOTAL */
    CATCLUST_ODDS,  /* sum / (divisor - sum), which is 1 / similarity - 1 */
} catclust_finish;

typedef struct {
    catclust_level_term level_term;
    catclust_finish finish;
    double mismatch_cost;
    const double *level_scores; /* per slot, for the last three terms */
    bool squared;               /* numeric terms are (x - y)^2, not |x - y| */
    const double *ranges;       /* per number, or null: each numeric term is divided by it */
    double unrelated;           /* the distance of rows with no observed column in common */
    double ceiling;             /* stands in for an infinite CATCLUST_ODDS */
} catclust_metric_spec;

typedef struct catclust_metric catclust_metric;

/* The layout must outlive the metric; the spec's arrays need not. */
CATCLUST_API catclust_status catclust_metric_create(const catclust_layout *layout,
                                                    const catclust_metric_spec *spec,
                                                    catclust_metric **metric);
CATCLUST_API void catclust_metric_free(catclust_metric *metric);

/* Where an algorithm gets distances from queries to rows: a metric on tables, or a matrix. */
typedef struct {
    const catclust_metric *metric;
    const catclust_table *rows;
    const catclust_table *queries; /* null: the rows themselves, each at 0 from itself */
    const double *matrix;          /* in place of the above: n_queries x n_rows, row-major */
    int64_t n_queries, n_rows;     /* of the matrix */
    bool condensed;                /* the matrix is the strict upper triangle, row by row */
    /* Null, or set by the caller to INT64_MAX: lowered to query * n_rows + row for each pair
     * that was found to have no observed column in common. */
    int64_t *first_unrelated;
} catclust_source;

/* The position of the pair i < j among the n (n - 1) / 2 pairs of a condensed matrix. */
static inline int64_t catclust_pair_index(int64_t n, int64_t i, int64_t j) {
    return i * (2 * n - i - 1) / 2 + (j - i - 1);
}

/* Writes every distance, as CATCLUST_FLOAT64 or CATCLUST_FLOAT32: queries x rows, or condensed. */
CATCLUST_API catclust_status catclust_pairwise(const catclust_source *source, bool condensed,
                                               catclust_dtype dtype, void *out,
                                               const catclust_options *options);

#endif
