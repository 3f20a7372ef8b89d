/* Prototypes that move toward one row at a time: the store of every online method.
 *
 * Values lie [slot or number][prototype], with prototypes across the vector lanes. A step shrinks
 * all of a prototype's level frequencies and raises one per column. So a frequency is kept as a
 * stored value times a scale, beside the prototype's squared norm, and a step touches one slot per
 * column, however many levels there are. */
#pragma once

#include "table/table.h"

/* A cell of the loaded row, with the stored values that it meets. */
typedef struct {
    double *values; /* of its level or number; of the first level if it is missing */
    double weight;
    union {
        double number;   /* of a number or a block */
        int64_t n_slots; /* if it is missing */
    };
} cc_touch;

/* Categorical columns that share a scale. A missing cell must undo the shrinking of its column
 * level by level, so where cells may be missing, a column of many levels is a band by itself.
 * So is a block, whose stored cells are its observed ones, and whose zeros only shrink. */
typedef struct {
    cc_category *columns;
    int64_t n_columns;
    const cc_block_column *block; /* in place of columns, or null */
    double *scales, *norms;       /* per prototype */
    bool has_unit_weights;
    /* Null unless every cell is one byte and is observed. Then a row changes only the `values` of
     * its touches, and this has per column those of code 0, and the offset of its cell. */
    struct cc_byte_column {
        double *values;
        int64_t offset;
    } *bytes;

    /* Of the loaded row: observed cells fill `touches` from the front, missing ones from the back.
     */
    cc_touch *touches;
    int64_t n_observed, n_touches;
    bool takes_part;               /* unless all its cells are missing */
    double observed_weight;        /* the squared norm */
    double *dots, *observed_norms; /* per prototype, left by the search for the pull */
    /* Where no cell can be missing, `observed_norms` is `norms` itself. */
} cc_band;

typedef struct {
    const catclust_table *table;
    const struct cc_kernels *kernels;
    int32_t count;
    int64_t stride; /* at least the capacity, in whole vectors */
    double *values;
    cc_band *bands;
    int64_t n_bands;
    cc_touch *numbers; /* the loaded row's observed ones */
    int64_t n_numbers;
    double *costs;     /* per prototype: of the loaded row */
    double *rates;     /* per prototype: the share of the way that the next pull moves it; else 0 */
    int64_t row_cells; /* on average */
    bool prefetches;   /* whether the table outgrows the cache */
    int64_t work;      /* since the last poll */
} cc_prototypes;

/* The kernels report a scale below this, long before stored values could overflow. */
#define CC_LEAST_SCALE 1e-120
