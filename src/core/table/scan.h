/* First looks at the caller's columns, before there is a layout: levels and ranges. */
#pragma once

#include "catclust/table.h"
#include "runtime/run.h"

typedef enum {
    CC_FIXED_KEYS, /* `width` bytes each, `stride` bytes apart */
    CC_TEXT_32,    /* the three string layouts of Arrow */
    CC_TEXT_64,
    CC_TEXT_VIEWS,
} cc_key_format;

typedef struct {
    int64_t length;
    const char *data;           /* fixed keys */
    const void *const *buffers; /* text: an Arrow array's buffers and offset */
    int64_t offset;
} cc_key_chunk;

/* A key's first 16 bytes, with any others hashed into `high`. Null text has length -1. */
typedef struct {
    uint64_t low, high;
    int64_t length;
    const char *bytes;
} cc_key;

typedef struct {
    cc_key key;
    int64_t first_row, count;
} cc_distinct;

/* One column to be numbered from 0 by first appearance. The caller zeroes all but the inputs, and
 * frees the arena. */
typedef struct {
    cc_key_format format;
    int64_t width, stride;
    const cc_key_chunk *chunks;
    void *codes; /* a uint8_t per row, or an int32_t if `wide` */
    bool wide;

    bool overflowed; /* the codes do not fit, and the scan of this column stopped */
    cc_distinct *distinct;
    int64_t n_distinct;
    cc_arena arena;

    int32_t *buckets; /* 1 + an index into `distinct`, or 0 */
    int bucket_bits;
    int64_t chunk, chunk_row;
} cc_factor;

catclust_status cc_factorize(cc_factor *columns, int64_t n_columns, int64_t n_rows,
                             const catclust_options *options);

/* Weighted statistics of a column's observed values. */
typedef struct {
    double weight, mean, squares, low, high;
    bool whole;
} cc_profile;

catclust_status cc_profile_columns(const catclust_vector *columns, int64_t n_columns,
                                   int64_t n_rows, const double *weights, cc_profile *profiles,
                                   const catclust_options *options);

/* Calls visit(context, column, first, end) over ascending slabs of rows, with the columns of a
 * slab in parallel. A slab stays in cache, so a row-major array is fetched only once. */
void cc_scan(cc_run *run, int64_t n_columns, int64_t n_rows, void *context,
             void (*visit)(void *, int64_t, int64_t, int64_t));
