/* Columns of the Arrow C data interface, read as raw values. */
#pragma once

#include "scorer/scorer.h"

/* The interface's ABI, under the guard that it prescribes. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

typedef struct cc_arrow_column cc_arrow_column;

/* Null if the type is not one that is read, the array does not match it, or memory ran out. */
const cc_arrow_column *cc_arrow_open(const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, cc_arena *arena);

/* An index or an offset that is out of range gives a value of no valid type. */
void cc_arrow_read(const cc_arrow_column *column, int64_t first, int64_t count,
                   catclust_value *cells, cc_arena *arena);

/* Whether the array's bitmap marks an element as null. */
static inline bool cc_arrow_is_null(const struct ArrowArray *array, int64_t index) {
    const uint8_t *bits = array->null_count ? array->buffers[0] : NULL;
    const int64_t at = array->offset + index;
    return bits && !(bits[at >> 3] >> (at & 7) & 1);
}
