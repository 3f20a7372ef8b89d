/* Layouts describe columns; tables hold rows packed to a layout. */
#ifndef CATCLUST_TABLE_H
#define CATCLUST_TABLE_H

#include "catclust/options.h"

/* A categorical cell is a code: 0 is missing, 1..n_levels are the levels, and n_levels + 1 is an
 * unseen level, which equals nothing. A numeric cell is a double, and NaN is missing. */
typedef enum {
    CATCLUST_NUMERIC,
    CATCLUST_NOMINAL,
    CATCLUST_ASYMMETRIC, /* code 1 is absence, code 2 is presence */
} catclust_role;

typedef struct {
    catclust_role role;
    int32_t n_levels;
    double weight;
} catclust_column;

/* Per-level arrays are indexed by slot. Each categorical column, in the order given, owns
 * n_levels + 2 consecutive slots, one per code. Per-number arrays follow the order given too. */
typedef struct catclust_layout catclust_layout;

CATCLUST_API catclust_status catclust_layout_create(const catclust_column *columns,
                                                    int64_t n_columns, catclust_layout **layout);
CATCLUST_API void catclust_layout_free(catclust_layout *layout);
CATCLUST_API int64_t catclust_layout_slots(const catclust_layout *layout);
CATCLUST_API int64_t catclust_layout_numbers(const catclust_layout *layout);

typedef enum {
    CATCLUST_UINT8,
    CATCLUST_INT8,
    CATCLUST_UINT16,
    CATCLUST_INT16,
    CATCLUST_UINT32,
    CATCLUST_INT32,
    CATCLUST_UINT64,
    CATCLUST_INT64,
    CATCLUST_FLOAT32,
    CATCLUST_FLOAT64,
} catclust_dtype;

/* One column of the caller's values, `stride` bytes apart. */
typedef struct {
    const void *data;
    int64_t stride;
    catclust_dtype dtype;
} catclust_vector;

/* How a value x becomes a cell. NaN stays NaN, or gets the code `missing`.
 *   numeric column       (x - origin) / unit, where a unit of 0 stands for 1
 *   with `edges`         codes[number of edges below x], for n_codes - 1 ascending edges
 *   with `codes` alone   codes[x - origin], or unseen if there is no such entry
 *   with neither         x is the code, or unseen if it is not a valid one */
typedef struct {
    catclust_vector values;
    double origin, unit;
    const double *edges;
    const int32_t *codes;
    int64_t n_codes;
    int32_t missing;
} catclust_input;

typedef struct {
    int64_t row, column;
} catclust_cell;

typedef struct catclust_table catclust_table;

/* Packs one input per column. The layout must outlive the table; the inputs need not.
 * `weights` is null or one positive number per row. Weights are rounded to 2^-52 of their total,
 * so that sums of them are exact. `bad_cell`, if not null, is set on CATCLUST_BAD_CELL. */
CATCLUST_API catclust_status catclust_table_create(const catclust_layout *layout,
                                                   const catclust_input *inputs, int64_t n_rows,
                                                   const double *weights,
                                                   const catclust_options *options,
                                                   catclust_table **table, catclust_cell *bad_cell);

/* A new table of the given rows, with their weights. */
CATCLUST_API catclust_status catclust_table_take(const catclust_table *table, const int64_t *rows,
                                                 int64_t n_rows, catclust_table **taken);
CATCLUST_API void catclust_table_free(catclust_table *table);
CATCLUST_API int64_t catclust_table_rows(const catclust_table *table);
CATCLUST_API bool catclust_table_has_gaps(const catclust_table *table);

/* Writes each number's highest value less its lowest, as Gower's metric needs; 0 if it has none. */
CATCLUST_API catclust_status catclust_table_ranges(const catclust_table *table, double *ranges);

/* Flags, for each row, whether it has any observed cell. */
CATCLUST_API catclust_status catclust_table_observed(const catclust_table *table, bool *observed);

#endif
